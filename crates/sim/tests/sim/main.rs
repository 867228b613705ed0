mod autoscaler;
mod blue_green;
mod deployment;
mod endings;
mod forecast;
mod launches;
mod preflight;
mod session_job;
mod snapshot;

#[test]
fn random_histories_keep_every_promise() {
    for seed in 0..2000 {
        weir_sim::run_history(seed).unwrap();
    }
}

/// Rare ones that a soak has found. They stay what they are for as long as histories are drawn in the same way.
#[test]
fn histories_that_once_broke_a_promise_keep_it() {
    for seed in [17_550, 18_200, 66_670, 167_736, 171_395, 250_560, 395_080, 880_234, 991_029, 1_078_358] {
        weir_sim::run_history_without_preflight(seed).unwrap();
    }
    for seed in [57_069, 57_245, 58_676, 59_698, 71_866, 133_427, 932_950] {
        weir_sim::run_history(seed).unwrap();
    }
}
