name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-22.04, program: prognomics }
          - { system: windows-latest, program: prognomics.exe }
          - { system: macos-latest, program: Prognomics.app/Contents/MacOS/prognomics }
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && xargs sudo apt-get install -y < packaging/debian-packages.txt
      - run: python -m pip install -c packaging/constraints.txt -e ".[bundle]"
      - run: python packaging/build.py
      - run: build/out/prognomics/${{ matrix.program }} self-test --out dist
      - run: build/out/prognomics/${{ matrix.program }} demo --out build/demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist
