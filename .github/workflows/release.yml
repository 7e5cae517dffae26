# Builds the command and the wheels. A tag such as v0.2.0 also puts them in a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-14, target: aarch64-apple-darwin }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - name: Build the wheel, which serves every Python from 3.10 on
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python -c "import mendov; assert len(mendov.cpg.find('examples/chr20_slice.fa.gz').start) > 0"
      - name: Build, try and pack the command
        run: |
          cargo install --locked --path crates/mendov-cli --root "mendov-$TARGET" --no-track --target-dir command
          "mendov-$TARGET/bin/mendov" cpg find examples/chr20_slice.fa.gz
          cp -r README.md CHANGELOG.md LICENSE-* docs examples "mendov-$TARGET"
          tar -czf "mendov-$TARGET.tar.gz" "mendov-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            dist/*.whl
            mendov-*.tar.gz

  source:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist/*.tar.gz

  draft:
    if: github.ref_type == 'tag'
    needs: [build, source]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: files
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: find files -type f -exec gh release create "$GITHUB_REF_NAME" --draft --generate-notes {} +
