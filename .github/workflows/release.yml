name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  CARGO_TERM_COLOR: always
  # The Dockerfile's release, so that each SBOM names the standard library that is in its program.
  RUSTUP_TOOLCHAIN: "1.95"

# No job restores a cache: a release is built from the tag alone.
jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: release/check-version "$GITHUB_REF_NAME"
      - name: Refuse to replace a release
        run: |
          published=$(gh api --paginate "repos/$GITHUB_REPOSITORY/releases" --jq '.[].tag_name')
          if grep --line-regexp --fixed-strings "$GITHUB_REF_NAME" <<<"$published"; then
            echo "::error::$GITHUB_REF_NAME is released already; choose a new version"
            exit 1
          fi
        env:
          GH_TOKEN: ${{ github.token }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # The scripts fetch their other tools with micromamba.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: release/deny

  plugin:
    needs: check
    strategy:
      matrix:
        include:
          # In Debian 12, since a program needs a glibc as new as the one that it was built on.
          - { platform: linux-amd64, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { platform: darwin-amd64, runner: macos-15-intel, container: "" }
          - { platform: darwin-arm64, runner: macos-15, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --release --locked --package weir-cli
      - run: target/release/kubectl-weir lint -f examples/basic.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: plugin-${{ matrix.platform }}
          path: target/release/kubectl-weir
          if-no-files-found: error
          retention-days: 7

  linux:
    needs: plugin
    strategy:
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v5
        with:
          name: plugin-${{ matrix.platform }}
          path: target/plugin
      - run: release/dist --binaries target/plugin plugin
      - run: release/dist images chart index
      - run: release/verify plugin images cluster cargo
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: target/dist/*-${{ matrix.platform }}.*
          if-no-files-found: error
          retention-days: 7

  assemble:
    needs: linux
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: target/dist
      - uses: actions/download-artifact@v5
        with:
          pattern: plugin-darwin-*
          path: target
      - run: release/dist --binaries target/plugin-darwin-amd64 --platform darwin-amd64 plugin
      - run: release/dist --binaries target/plugin-darwin-arm64 --platform darwin-arm64 plugin
      - run: release/dist chart index
      - run: release/verify index plugin chart publish
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist
          if-no-files-found: error
          retention-days: 7

  # The only job that can write. It compiles nothing, and runs nothing that was compiled.
  publish:
    needs: assemble
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: target/dist
      # crane and Helm both read Docker's credentials.
      - name: Log in to the registry
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
        env:
          TOKEN: ${{ github.token }}
      - run: release/publish
      - name: Create the release
        run: gh release create "$GITHUB_REF_NAME" target/dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
