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
  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The last is the default. The launcher's tests need the older one.
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.13
      - run: python scripts/test
  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    steps:
      # The tests compare their data byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        id: old
        with:
          python-version: "3.10"
          update-environment: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Git Bash has the `sh` and `grep` that the tests' checks call.
      - run: python scripts/test
        shell: bash
        env:
          OLD_PYTHON: ${{ steps.old.outputs.python-path }}
