name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_TERM_COLOR: always
  # The oldest release that Cargo.toml allows, so that a new lint does not fail an unrelated change.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  run:
    name: just ${{ matrix.recipe }} ${{ matrix.filter }}
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ matrix.minutes }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { recipe: check, minutes: 30 }
          - { recipe: test, minutes: 45 }
          - { recipe: e2e, minutes: 300 }
          - { recipe: e2e, filter: matrix, minutes: 180 }
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # release/semver needs the released commit
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.recipe }}
          save-if: ${{ github.ref == 'refs/heads/main' }}
      # The scripts fetch their other tools with micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: ci
          create-args: just=1.48
          condarc: "channels: [conda-forge]"
          cache-environment: true
          init-shell: none
      - name: Allow the user namespaces that the test environment runs in
        if: matrix.recipe == 'e2e'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: micromamba run --name ci just "$RECIPE" ${FILTER:+"$FILTER"}
        env:
          RECIPE: ${{ matrix.recipe }}
          FILTER: ${{ matrix.filter }}
      - name: Keep the logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.filter || matrix.recipe }}
          path: target/*-logs
          if-no-files-found: ignore
          retention-days: 7
