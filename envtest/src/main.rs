//! The test environment's scenarios and benchmarks. `envtest/run` gives them a network of their own.

mod bench;
mod figures;
mod scenarios;
mod stress;

fn main() -> std::process::ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("bench") => bench::run(),
        _ => weir_envtest::run(scenarios::all()),
    }
}
