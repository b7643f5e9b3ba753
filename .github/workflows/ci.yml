name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Pinned, so that a new release's lints do not fail an unrelated change.
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt \
            --target aarch64-unknown-linux-gnu,wasm32-unknown-unknown
          rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  armv7:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: rustup target add armv7-unknown-linux-gnueabihf
      - run: .ci/armv7 --skip malformed
