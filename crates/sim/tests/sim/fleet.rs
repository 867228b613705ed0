//! Rollouts and pauses.

use weir_api::LifecycleState::{Created, Deployed, RolledBack, Stable};
use weir_api::UpgradeMode::{LastState, Savepoint};
use weir_sim::Action::*;
use weir_sim::promises::WITHIN_LIMIT;
use weir_sim::{Build, Manifest, Sabotage, Scenario, run_rollouts};

use crate::endings::{ends, keeps_state, release};

const PAUSED: (&str, &str) = ("kubernetes.operator.weir.paused", "true");

fn job() -> Scenario {
    Scenario::launched(Manifest::job(Savepoint))
}

#[test]
fn no_rollout_has_more_jobs_down_than_its_limit() {
    for seed in 0..30 {
        run_rollouts(seed, None).unwrap();
    }
}

#[test]
fn an_operator_that_does_not_read_who_restarts_breaks_the_limit() {
    assert_eq!(run_rollouts(0, Some(Sabotage::ForgetSlots)).unwrap_err().promise(), WITHIN_LIMIT);
}

#[test]
fn a_counted_restart_ends_like_any_other() {
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        keeps_state(Scenario::launched(manifest.with(Manifest::ONE_AT_A_TIME)).then_edit(release), 2, 2, 1);
    }
    let cluster = Scenario::launched(Manifest::session().with(Manifest::ONE_AT_A_TIME)).then_edit(release);
    ends(cluster, Some(Stable), "JobManagerReady");
}

#[test]
fn a_job_that_was_rolled_back_is_not_halted_by_its_own_failure() {
    let manifest = Manifest::job(LastState).with_ha().with(Manifest::ROLLBACK).with(Manifest::ONE_AT_A_TIME);
    let failed = Scenario::launched(manifest).then_edit(|it| it.build = Build::Restarts);
    assert_eq!(failed.calm().unwrap().lifecycle, Some(RolledBack));
    assert_eq!(failed.then_edit(release).calm().unwrap().running, Some(("0-Good:2".into(), 1)));
}

#[test]
fn a_restart_waits_for_its_window_without_stalling_and_a_revert_restarts_nothing() {
    // The model's day begins at 08:00.
    let windowed = Manifest::job(Savepoint).with(("kubernetes.operator.weir.rollout.windows", "08:25-09:00 UTC"));
    let waits = [
        Edit(release),
        Wait(900),
        Until(|it| {
            assert_eq!((it.reason.as_str(), it.lifecycle, it.runs), ("Queued", Some(Deployed), 1));
            true
        }),
    ];
    assert_eq!(Scenario::launched(windowed.clone()).then(waits).calm().unwrap().runs, 2);
    let reverted = Scenario::launched(windowed).then(waits.into_iter().chain([Revert])).calm().unwrap();
    assert_eq!((reverted.reason.as_str(), reverted.runs), ("Running", 1));
}

#[test]
fn a_job_that_turns_unhealthy_leaves_the_queue_even_if_its_savepoints_fail() {
    let manifest = Manifest::job(Savepoint)
        .with(("kubernetes.operator.weir.rollout.windows", "20:00-21:00 UTC"))
        .with(Manifest::HEALTH_CHECK)
        .with(("kubernetes.operator.cluster.health-check.restarts.threshold", "0"));
    for savepoints_fail in [false, true] {
        let scenario = Scenario::launched(manifest.clone()).then([
            Edit(release),
            Wait(600),
            Until(|it| {
                assert_eq!((it.reason.as_str(), it.runs), ("Queued", 1));
                true
            }),
            SavepointsFail(savepoints_fail),
            KillTaskManager,
            Until(|it| it.runs == 2),
        ]);
        let outcome = scenario.transcript().unwrap().outcome;
        assert_eq!((outcome.running, outcome.lineage), (Some(("0-Good:2".into(), 1)), Some(1)));
    }
}

#[test]
fn a_pause_holds_everything_until_it_ends() {
    let edits = [Edit(release), Edit(|it| it.suspended = true), Edit(|it| it.savepoint_nonce = Some(1))];
    for action in edits.into_iter().chain([DeleteJobManager(false), Edit(|it| it.ingress = Some("a.example.com"))]) {
        let paused = Scenario::launched(Manifest::job(Savepoint).with_ha()).then([Pause(true), action, Wait(600)]);
        let held = paused.calm().unwrap();
        assert_eq!(
            (held.reason.as_str(), held.runs, held.savepoints, held.has_ingress),
            ("Paused", 1, 0, false),
            "{action:?}"
        );
        let resumed = paused.then([Pause(false), Wait(60)]).calm().unwrap();
        assert!(resumed.runs > 1 || resumed.savepoints > 0 || resumed.has_ingress, "{action:?}: {resumed:?}");
    }
    assert_eq!(job().then([Pause(true)]).calm().unwrap().reason, "Running");
}

#[test]
fn every_kind_can_be_paused_before_its_first_start_and_before_an_upgrade() {
    let pair = Manifest { blue_green: true, ..Manifest::job(Savepoint) };
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint), Manifest::session(), pair] {
        let unborn = Scenario::new(manifest.clone().with(PAUSED)).calm().unwrap();
        assert!(unborn.reason == "Paused" && unborn.runs == 0 && unborn.lifecycle.is_none_or(|it| it == Created));
        let held = Scenario::launched(manifest).then([Pause(true), Edit(release), Wait(600)]);
        assert_eq!(held.calm().unwrap().reason, "Paused");
        assert_ne!(held.then([Pause(false), Wait(60)]).calm().unwrap().reason, "Paused");
    }
}

#[test]
fn a_stop_that_has_begun_is_carried_through_a_pause_and_so_is_a_deletion() {
    let begun = job().then([Edit(release), Until(|it| it.reason == "Savepointing"), Pause(true)]).calm().unwrap();
    assert_eq!((begun.reason.as_str(), begun.runs, begun.lineage), ("Running", 2, Some(1)));
    ends(job().then([Pause(true), Delete]), None, "");
}
