# Runs on real Windows and macOS what is otherwise only run under Wine, or on Linux with the
# back end of macOS. See docs/systems.md.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  components:
    name: The tests' components
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.96.0 --profile minimal --target wasm32-unknown-unknown
      - run: |
          built=$(scripts/build-faulty-modules)
          cp -r "$built" components
      - uses: actions/upload-artifact@v4
        with:
          name: components
          path: components

  test:
    needs: components
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: windows-latest
            tests: tests/systems tests/windows/test_hub.py tests/windows/test_hub_paths.py
          - system: macos-latest
            tests: tests/systems
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      LIBREMODULAR_TEST_COMPONENTS: ${{ github.workspace }}/components
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: components
          path: components
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.96.0 --profile minimal
      - run: cargo +1.96.0 build --release --locked --workspace
      - run: python -m pip install -r tests/requirements.txt
      - run: python -m pytest ${{ matrix.tests }}
