name: Drift Sentinel
description: Tell Drift Sentinel what the code on the default branch intends, or check a pull request's plan for required labels.

inputs:
  store:
    description: The sentinel's store, such as firestore://PROJECT/DATABASE. A check needs it only for its policy and acceptances.
    default: ""
  plan:
    description: The JSON of a plan. With it, the action checks that plan and changes nothing.
    default: ""
  policy:
    description: The policy file for a check, in place of the store's.
    default: ""
  stack:
    description: The name of the plan's stack, if the policy matches by stack.
    default: ""
  fail-on:
    description: What fails a check. "new" is a breach that the plan brings in, and "drift" is any.
    default: new
  directory:
    description: The directory whose root modules are read, or the plan's root module, from the top of the workspace.
    default: "."
  applied:
    description: Set to true, once, if all of this revision has been applied. Drift that the states have absorbed then opens.
    default: "false"
  allow-any-ref:
    description: Set to true to read code that is not the default branch's. Never set it for a pull request.
    default: "false"

outputs:
  sarif:
    description: The file of a check's findings, for code scanning.
    value: ${{ steps.check.outputs.sarif }}

# Inputs reach a script only through env, so that none is run as shell code.
runs:
  using: composite
  steps:
    - name: Check that the code is the default branch's
      if: inputs.plan == ''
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
      if: inputs.plan == ''
      shell: bash
      env:
        DRIFT_STORE: ${{ inputs.store }}
        DIRECTORY: ${{ inputs.directory }}
        APPLIED: ${{ inputs.applied }}
      run: |
        "$RUNNER_TEMP/drift-sentinel" sync --repo="$DIRECTORY" --applied="$APPLIED"

    - name: Check the plan
      id: check
      if: inputs.plan != ''
      shell: bash
      env:
        PLAN: ${{ inputs.plan }}
        POLICY: ${{ inputs.policy }}
        STORE: ${{ inputs.store }}
        STACK: ${{ inputs.stack }}
        DIRECTORY: ${{ inputs.directory }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        check=("$RUNNER_TEMP/drift-sentinel" check --from="$PLAN" --config="$POLICY" --store="$STORE" --stack="$STACK" --fail-on="$FAIL_ON")
        # A Pulumi project has no Terraform code, and its preview gives the lines.
        if ! compgen -G "$DIRECTORY/Pulumi.y*ml" >/dev/null; then
          check+=(--code="$DIRECTORY")
        fi
        sarif=$(mktemp -d "$RUNNER_TEMP/check.XXXXXX")/labels.sarif
        "${check[@]}" --format=sarif >"$sarif" || [[ $? == 2 ]]
        echo "sarif=$sarif" >>"$GITHUB_OUTPUT"
        "${check[@]}" --format=markdown 2>/dev/null | tee -a "$GITHUB_STEP_SUMMARY"
