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
      - if: always()
        # Gates of the other shards appear with their committed evidence.
        run: gate-check report --strict --base "$BASE" >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: gates-${{ matrix.shard }}
          path: ${{ runner.temp }}/gates.xml
