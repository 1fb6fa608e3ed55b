name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu, tuning: --pgo -i python }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, tuning: --pgo -i python }
          - { os: macos-latest, target: aarch64-apple-darwin, tuning: --pgo -i python }
          # A cross build, whose binary cannot be run for a profile.
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, tuning: --pgo -i python }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          rustup-components: llvm-tools
          args: --locked --out dist ${{ matrix.tuning }}
      - name: Archive the wheel's binary
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: |
          python -m zipfile --extract dist/*.whl wheel
          cp wheel/*.data/scripts/launchlint* .
          chmod +x launchlint*
          tar -czf "dist/launchlint-$TARGET.tar.gz" launchlint* README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
