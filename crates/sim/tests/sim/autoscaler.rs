//! What becomes of the autoscaler's decisions.

use weir_api::FlinkVersion::{V1_15, V1_16, V1_17, V2_2};
use weir_api::UpgradeMode::Savepoint;
use weir_sim::Action::*;
use weir_sim::{Manifest, Outcome, Scenario};

use crate::endings::{keeps_state, release};

fn decided(manifest: Manifest, elastic: bool) -> Scenario {
    Scenario::new(Manifest { elastic, ..manifest }.with(Manifest::AUTOSCALER)).then([Decide("4"), Wait(40)])
}

/// A job for which the autoscaler wants four tasks, and later six.
fn outgrown(manifest: Manifest) -> Scenario {
    const MOST: &str = "job.autoscaler.vertex.max-parallelism";
    let quick = [("job.autoscaler.stabilization.interval", "0s"), ("job.autoscaler.metrics.window", "40s")];
    let manifest = quick.into_iter().fold(manifest, Manifest::with).with(Manifest::AUTOSCALER).with((MOST, "4"));
    let raise = Edit(|it| it.settings.push((MOST, "6")));
    Scenario::launched(manifest).then([Overload, Wait(150)]).then([raise, KillOperator(5), Wait(150)])
}

/// How many runs it took, and the parallelism of the last.
fn growth(manifest: Manifest) -> (u32, Option<i32>) {
    // A job that stays overloaded is advised on again and again, so it never falls silent.
    let outcome = outgrown(manifest).transcript().expect("every promise is kept").outcome;
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)));
    (outcome.runs, parallelism(outcome))
}

#[track_caller]
fn advises(manifest: Manifest, why: &str) {
    let transcript = outgrown(manifest).transcript().expect("every promise is kept");
    let last = *transcript.messages("ScalingReport").last().expect("a report");
    assert!(last.starts_with("Not rescaling") && last.contains(why) && last.contains("from 1 to 6"), "{last}");
}

fn parallelism(outcome: Outcome) -> Option<i32> {
    outcome.running.map(|(_, parallelism)| parallelism)
}

#[test]
fn a_decision_is_applied_in_place_where_flink_can_and_outlives_an_upgrade() {
    let upgraded = decided(Manifest::job(Savepoint), true).then_edit(release);
    assert_eq!(parallelism(keeps_state(upgraded, 2, 2, 1)), Some(4));
    assert_eq!(parallelism(keeps_state(decided(Manifest::session_job(Savepoint), true), 1, 1, 0)), Some(4));
    assert_eq!(parallelism(keeps_state(decided(Manifest::job(Savepoint), false), 1, 2, 1)), Some(4));
}

#[test]
fn where_flink_has_no_overrides_it_only_advises() {
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        for version in [V1_15, V1_16] {
            assert_eq!(growth(manifest.clone().on(version)), (1, Some(1)));
            advises(manifest.clone().on(version), "1.17");
        }
    }
    assert_eq!(growth(Manifest::job(Savepoint).on(V1_17)), (3, Some(6)));
}

#[test]
fn a_decision_that_an_older_weir_applied_there_stays() {
    let applied = Manifest::job(Savepoint).on(V1_16).with(Manifest::AUTOSCALER);
    keeps_state(Scenario::launched(applied).then([Decide("4"), Wait(40)]).then([KillOperator(5), Wait(40)]), 1, 2, 1);
}

#[test]
fn once_a_restart_has_not_resized_the_job_it_only_advises() {
    for manifest in [Manifest::job(Savepoint).on(V2_2), Manifest::session_job(Savepoint).on(V2_2)] {
        assert_eq!(growth(manifest.clone()), (2, Some(1)));
        advises(manifest.clone(), "jobmanager.scheduler");
        assert_eq!(growth(Manifest { elastic: true, ..manifest }), (1, Some(6)));
    }
}

#[test]
fn a_standalone_cluster_still_grows_to_fit_its_widest_vertex() {
    // Rendering sets that size, and the simulator renders nothing, so only the runs tell.
    assert_eq!(growth(Manifest { standalone: true, ..Manifest::job(Savepoint).on(V2_2) }).0, 3);
}

#[test]
fn an_unreadable_decision_restarts_nothing() {
    let garbled = decided(Manifest::job(Savepoint), true).then([Decide("many"), KillOperator(5), Wait(40)]);
    assert_eq!(parallelism(keeps_state(garbled, 1, 1, 0)), Some(4));
}

#[test]
fn a_reset_or_a_pause_wipes_the_decision_for_good() {
    let reset = decided(Manifest::job(Savepoint), true).then_edit(|it| it.autoscaler_reset_nonce = Some(1));
    assert_eq!(parallelism(keeps_state(reset, 1, 1, 0)), Some(1));
    let paused = decided(Manifest::job(Savepoint), true)
        .then_edit(|it| it.settings.clear())
        .then_edit(|it| it.settings.push(Manifest::AUTOSCALER));
    assert_eq!(parallelism(keeps_state(paused, 1, 1, 0)), Some(1));
}
