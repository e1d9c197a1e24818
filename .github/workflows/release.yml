name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the commands
        env:
          NAME: inreg-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          cargo install --locked --path crates/inreg --root "$NAME" --no-track
          cp README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          "$NAME/bin/inreg" opt --promote examples/sum.mlir | grep iter_args
          mkdir dist
          tar --create --gzip --file "dist/$NAME.tar.gz" "$NAME"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --locked --out dist
      - name: Try the wheel
        run: |
          pip install --no-index --find-links dist inreg
          inreg opt --promote examples/sum.mlir | grep iter_args
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - run: gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
