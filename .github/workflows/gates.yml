name: gates
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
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
      # A pull request is judged by its own copy of gate-check, so read any change to that.
      - uses: ./
        with:
          require-ledger: true
