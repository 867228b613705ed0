//! Each promise's check can fail: a story that keeps every promise breaks one once the operator has a flaw.

use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_plan::StepKind;
use weir_sim::Action::*;
use weir_sim::Sabotage::{self, *};
use weir_sim::promises::*;
use weir_sim::{Manifest, Scenario, SnapshotAction};

use crate::endings::release;

fn job() -> Scenario {
    Scenario::new(Manifest::job(Savepoint))
}

#[track_caller]
fn breaks(scenario: Scenario, sabotage: Sabotage, promise: &str) {
    scenario.calm().expect("with no flaw, every promise is kept");
    let broken = scenario.sabotaged(sabotage).sweep().expect_err("the flaw is found");
    assert_eq!(broken.promise(), promise, "{broken}");
}

#[test]
fn starting_from_a_savepoint_that_a_checkpoint_has_outdated_loses_state() {
    let saved = Scenario::new(Manifest::job(LastState)).then([Snapshot(SnapshotAction::Savepoint(0)), Wait(30)]);
    breaks(saved.then_edit(release), PreferSavepoint, NO_LOSS);
}

#[test]
fn not_waiting_for_the_old_cluster_makes_a_second_copy() {
    let cut_off = Scenario::new(Manifest::job(Stateless)).then([Partition(400), DeleteJobManager(false), Wait(400)]);
    breaks(cut_off, TrustDeletion, NO_SECOND_COPY);
}

#[test]
fn an_intent_that_is_not_stored_ends_differently_after_a_crash() {
    breaks(job().then_edit(release), ForgetStop, CRASH_ANYWHERE);
}

#[test]
fn a_wait_with_no_requeue_is_a_dead_end() {
    breaks(job().then_edit(release), NeverRequeue, NO_DEAD_END);
}

#[test]
fn a_write_that_repeats_is_not_silent() {
    breaks(job(), Miscount, SILENT);
}

#[test]
fn what_apaches_operator_would_misread_prevents_a_way_back() {
    breaks(job(), OwnFinalizer, TAKEOVER);
}

#[test]
fn a_stop_after_a_failed_check_is_found() {
    breaks(job().then_edit(|it| it.mounts_secret = true), ForgiveTrialPod, LEFT_RUNNING);
}

#[test]
fn a_stop_during_an_outage_of_the_store_is_needless() {
    let outage = Scenario::new(Manifest::job(Savepoint).with_zookeeper()).then([ZooKeeperOutage(1500), Wait(60)]);
    breaks(outage.then_edit(release), UnreadableIsEmpty, NO_NEEDLESS_STOP);
}

#[test]
fn retries_that_are_not_counted_never_slow_down() {
    breaks(
        job().then([Deny(StepKind::CreateJobManager), Edit(|it| it.restart_nonce = Some(1))]),
        ForgetRetries,
        BACKOFF,
    );
}
