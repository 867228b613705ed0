//! The scenarios. `e2e/run` gives them a cluster with Weir installed.

mod scenarios;
mod upgrade_benchmark;

fn main() -> std::process::ExitCode {
    let mut all = scenarios::all();
    all.push(upgrade_benchmark::scenario());
    weir_e2e::run(all)
}
