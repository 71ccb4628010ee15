# Copy this to .github/workflows/drift-sentinel.yml, and replace VERSION with the version that you deployed.
name: Drift Sentinel

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      applied:
        description: All of this revision has been applied
        type: boolean
        default: false

# One run at a time, so that two merges do not race.
concurrency:
  group: drift-sentinel-sync
  cancel-in-progress: false

jobs:
  sync:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: read-code@acme-sentinel.iam.gserviceaccount.com
      - uses: driftsentinel/drift-sentinel@VERSION
        with:
          store: firestore://acme-sentinel/drift-sentinel
          applied: ${{ inputs.applied || false }}
