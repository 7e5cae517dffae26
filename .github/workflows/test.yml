name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Lints, tests and peers on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: Swatinem/rust-cache@v2
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends chromhmm
      - run: .ci/run

  others:
    name: Tests on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, windows-2022]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: Swatinem/rust-cache@v2
      - name: Put GNU's tools first, since the command's tests are shell scripts
        if: runner.os == 'macOS'
        run: |
          brew install bash coreutils gnu-sed grep
          echo "$(brew --prefix)/bin" >> "$GITHUB_PATH"
          for tool in coreutils gnu-sed grep; do echo "$(brew --prefix "$tool")/libexec/gnubin" >> "$GITHUB_PATH"; done
      - if: runner.os == 'macOS'
        run: ./run-tests
      # The command's own tests need a Unix shell and file system. On Windows, Python's tests drive the command.
      - if: runner.os == 'Windows'
        run: |
          cargo test --locked --workspace --exclude mendov-cli --exclude mendov-py
          cargo run --locked -- cpg find examples/chr20_slice.fa.gz
          python -m pip install -r python/requirements-test.txt
          python -m pip install --editable .
          python -m pytest -q

  oldest-rust:
    name: The oldest Rust that is promised
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          cargo "+$version" check --locked
