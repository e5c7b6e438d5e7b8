name: gates
on: pull_request
permissions:
  contents: read
jobs:
  gates:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SOURCE: ${{ vars.GATE_CHECK_SOURCE }}
      SHARD: ${{ matrix.shard }}/2
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "$SOURCE"
      # Install the project's own dependencies here.
      - run: gate-check --approve --reverify --shard "$SHARD" --junit "$RUNNER_TEMP/gates.xml"
      - name: Rerun the tasks that this branch finished
        if: always()
        run: |
          failed=0
          for task in gates/closed/*/; do
            if git diff --quiet "$BASE...HEAD" -- ":(literal)$task"; then continue; fi
            # Each file there is a ledger, except for a plan that holds no gates.
            find "$task" -type f \( ! -name PLAN.md -o -exec grep -q '^ *EVIDENCE:' {} \; \) -print0 |
              xargs -0 gate-check --approve --reverify --shard "$SHARD" || failed=1
          done
          exit "$failed"
      - if: always()
        # Gates of the other shards appear with their committed evidence.
        run: gate-check report --strict --base "$BASE" >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gates-${{ matrix.shard }}
          path: ${{ runner.temp }}/gates.xml
