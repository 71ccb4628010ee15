# Copy this to .github/workflows/labels.yml, and replace VERSION with the version that you use.
name: Labels

on: pull_request

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: plan@acme-seed.iam.gserviceaccount.com
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan && terraform show -json tfplan > plan.json
      - uses: driftsentinel/drift-sentinel@VERSION
        id: labels
        with:
          plan: plan.json
          policy: policy.yaml
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() && steps.labels.outputs.sarif != '' }}
        with:
          sarif_file: ${{ steps.labels.outputs.sarif }}
