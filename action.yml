name: gate-check
description: One verdict on a pull request, from its gates and from those of its base branch.
inputs:
  base:
    description: The ref to judge against. The default is the branch that is merged into.
    default: ""
  root:
    description: Check only the projects in this folder.
    default: ""
  require-ledger:
    description: Set it to true to fail when there is no gate to check.
    default: "false"
  shard:
    description: I/N, to run every Nth ledger in a matrix.
    default: ""
  jobs:
    description: How many checks may run at once.
    default: ""
  timeout:
    description: The limit for a check that has no TIMEOUT line.
    default: ""
  junit:
    description: Also write the result to this file, as JUnit XML.
    default: ""
runs:
  using: composite
  steps:
    # The runner has checked this repository out at the version that was asked for, and the
    # launcher installs its libraries. So there is no variable or secret for a fork to lack.
    - name: gate-check ci
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        INPUT_BRANCH: ${{ github.base_ref || github.event.repository.default_branch }}
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_REQUIRE_LEDGER: ${{ inputs.require-ledger }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_JUNIT: ${{ inputs.junit }}
      run: |
        options=(--approve --base "${INPUT_BASE:-origin/$INPUT_BRANCH}")
        if [ -n "$INPUT_ROOT" ]; then options+=(--root "$INPUT_ROOT"); fi
        if [ -n "$INPUT_SHARD" ]; then options+=(--shard "$INPUT_SHARD"); fi
        if [ -n "$INPUT_JOBS" ]; then options+=(--jobs "$INPUT_JOBS"); fi
        if [ -n "$INPUT_TIMEOUT" ]; then options+=(--timeout "$INPUT_TIMEOUT"); fi
        if [ -n "$INPUT_JUNIT" ]; then options+=(--junit "$INPUT_JUNIT"); fi
        case "$INPUT_REQUIRE_LEDGER" in
          true) options+=(--require-ledger) ;;
          false) ;;
          *) echo "gate-check: require-ledger must be true or false" >&2; exit 2 ;;
        esac
        python=python3
        if [ "$RUNNER_OS" = Windows ]; then python=python; fi
        "$python" -I "$GITHUB_ACTION_PATH/scripts/gate-check" ci "${options[@]}"
