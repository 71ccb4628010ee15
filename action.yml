name: Drift Sentinel
description: Tell Drift Sentinel what the Terraform or OpenTofu code on the default branch intends.

inputs:
  store:
    description: The sentinel's store, such as firestore://PROJECT/DATABASE.
    required: true
  directory:
    description: The directory whose root modules are read, from the top of the workspace.
    default: "."
  applied:
    description: Set to true, once, if all of this revision has been applied. Drift that the states have absorbed then opens.
    default: "false"
  allow-any-ref:
    description: Set to true to read code that is not the default branch's. Never set it for a pull request.
    default: "false"

# Inputs reach a script only through env, so that none is run as shell code.
runs:
  using: composite
  steps:
    - name: Check that the code is the default branch's
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        ALLOW_ANY_REF: ${{ inputs.allow-any-ref }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        refuse() {
          echo "::error::$1 Only merged code is intent. If you apply from this code, set allow-any-ref: true."
          exit 1
        }
        if [[ $ALLOW_ANY_REF == true ]]; then
          exit 0
        fi
        if [[ $GITHUB_REF != "refs/heads/$DEFAULT_BRANCH" ]]; then
          refuse "$GITHUB_REF is not the default branch."
        fi
        # Events such as pull_request_target have the default branch's ref, whatever the job checks out.
        if ! commit=$(git -C "$DIRECTORY" rev-parse HEAD); then
          echo "::error::The directory is in no git checkout. Run actions/checkout first, and name a directory in it."
          exit 1
        fi
        if [[ $commit != "$GITHUB_SHA" ]]; then
          refuse "The checkout is at $commit, and the default branch at $GITHUB_SHA."
        fi

    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # its key can be made only from files in the workspace

    - name: Build the CLI
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/drift-sentinel" ./cmd/drift-sentinel

    - name: Read the code
      shell: bash
      env:
        DRIFT_STORE: ${{ inputs.store }}
        DIRECTORY: ${{ inputs.directory }}
        APPLIED: ${{ inputs.applied }}
      run: |
        "$RUNNER_TEMP/drift-sentinel" sync --repo="$DIRECTORY" --applied="$APPLIED"
