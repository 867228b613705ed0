use std::process::ExitCode;

use clap::Parser;

/// A poll is mostly small allocations, which cost more CPU with glibc's allocator. That one also keeps what a rush has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs Apache Flink on Kubernetes.
///
/// Settings come from flink-conf.yaml or config.yaml in FLINK_CONF_DIR. The cluster is the one in
/// KUBECONFIG, or else the one that this runs in.
#[derive(Parser)]
#[command(name = "weir-operator", version)]
struct Arguments {}

fn main() -> ExitCode {
    Arguments::parse();
    weir_runtime::run(weir_operator::start)
}
