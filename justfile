set positional-arguments

# List the recipes
default:
    @just --list --unsorted

# Run the tests that need nothing installed
test *args:
    cargo test --workspace "$@"

# Run random histories in the simulator, optimised: a million, or `just soak [hand-over] COUNT [FIRST_SEED]`
soak *args:
    cargo run --release --package weir-sim --bin soak -- "$@"

# Write all that the operator does in the simulator's scenarios to a new folder, for `diff -r` with another commit's
traces folder:
    mkdir "$1"
    WEIR_TRACES=$(realpath "$1") cargo test --workspace --test sim

# Run a benchmark: `just bench fleet`, `launch`, `session`, `stress`, `webhook`, `upgrade` or `autoscaler`
bench name *args:
    #!/usr/bin/env bash
    set -euo pipefail
    case $1 in
      fleet | launch | session | stress | webhook) exec envtest/run --release bench "$@" ;;
      upgrade) exec e2e/run --release bench::upgrade "${@:2}" ;;
    esac
    cargo build --quiet --workspace --example "$1"
    "${CARGO_TARGET_DIR:-target}/debug/examples/$1" "${@:2}"

# Check formatting, lints, dependencies, the chart and the generated files
check:
    e2e/check

# Write the files that are generated from the code
generate root=".":
    companion/build "$1/crates/core/src/companion/companion.jar"
    @# With an example, this shares the build of `cargo test --workspace`; `cargo run` would make a second.
    cargo build --quiet --workspace --bin kubectl-weir --example settings_page --example versions_page --example start_up_settings
    "${CARGO_TARGET_DIR:-target}/debug/kubectl-weir" crds --output-dir "$1/charts/weir/crds"
    "${CARGO_TARGET_DIR:-target}/debug/examples/start_up_settings" >"$1/charts/weir/start-up-settings.yaml"
    mkdir -p "$1/docs"
    "${CARGO_TARGET_DIR:-target}/debug/examples/settings_page" >"$1/docs/settings.md"
    "${CARGO_TARGET_DIR:-target}/debug/examples/versions_page" >"$1/docs/flink-versions.md"

# Run the scenarios in a new cluster; with filters, only those whose name contains one; `matrix` runs every Flink
e2e *args:
    e2e/run "$@"

# The same in a cluster that stays up between runs; `e2e/cluster down` removes it
dev *args:
    e2e/run --keep "$@"

# Watch Weir refuse a bad manifest, hold a bad edit, and upgrade a real job with its state
demo *args:
    e2e/demo "$@"

# Make what a release publishes, in target/dist
dist *args:
    release/dist "$@"
