name: gates
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  gates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install the project's own dependencies here.
      # Then name gate-check's repository, and the commit or tag that you have chosen.
      - uses: OWNER/gate-check@COMMIT
