//! The check before an upgrade, swept. One run and no savepoint mean that the job was never disturbed.

use weir_api::LifecycleState::{RolledBack, Stable, Suspended};
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::Circumstance::*;
use weir_sim::{Build, Manifest, Scenario};

use crate::endings::{ends, keeps_state, release};

fn job() -> Scenario {
    Scenario::launched(Manifest::job(Savepoint))
}

fn typo(manifest: &mut Manifest) {
    manifest.build = Build::Missing;
}

#[track_caller]
fn is_held(scenario: Scenario) {
    assert_eq!(keeps_state(scenario, 1, 1, 0).reason, "PreflightFailed");
}

#[test]
fn a_spec_that_cannot_start_leaves_the_job_running_until_it_is_corrected() {
    let bad: [fn(&mut Manifest); 2] = [typo, |it| it.refused = true];
    for bad in bad {
        is_held(job().then_edit(bad));
        keeps_state(job().then([Edit(bad), Wait(10), Edit(|it| it.refused = false), Edit(release)]), 2, 2, 1);
    }
}

#[test]
fn a_new_mistake_in_the_settings_is_held_and_one_that_runs_is_not() {
    const MISTAKE: (&str, &str) = ("execution.checkpointing.min-pause", "ten");
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        let held = Scenario::launched(manifest.clone()).then_edit(|it| it.settings.push(MISTAKE));
        is_held(held.clone());
        assert_eq!(held.then([Revert]).calm().unwrap().runs, 1);
        assert_eq!(Scenario::launched(manifest.with(MISTAKE)).then_edit(release).calm().unwrap().runs, 2);
    }
}

#[test]
fn a_job_is_not_stopped_for_state_that_would_go_with_its_pod() {
    for (mode, key) in [(Savepoint, "state.savepoints.dir"), (LastState, "state.checkpoints.dir")] {
        let held = Scenario::launched(Manifest::job(mode).with((key, "file:///tmp/state"))).then_edit(release);
        is_held(held.clone());
        let kept = held.clone().then_edit(|it| (it.mode, it.settings) = (Some(Savepoint), Vec::new())).calm().unwrap();
        assert_eq!((kept.runs, kept.lineage), (2, Some(1)));
        let given_up = held.then_edit(|it| it.mode = Some(Stateless)).calm().unwrap();
        assert_eq!((given_up.runs, given_up.lineage), (2, Some(2)));
    }
}

#[test]
fn the_upgrade_goes_on_soon_after_its_secret_is_created() {
    let held = job().then_edit(|it| (it.mounts_secret, it.release) = (true, 2));
    is_held(held.clone());
    keeps_state(held.calmly().then([Arrange(SecretExists), Wait(140)]), 2, 2, 1);
}

#[test]
fn an_edit_that_is_being_checked_is_not_called_stable() {
    let checking = Until(|it| {
        assert!(it.reason != "Preflight" || it.lifecycle != Some(Stable));
        it.reason == "Savepointing"
    });
    assert_eq!(job().then([Edit(release), checking]).calm().unwrap().runs, 2);
}

#[test]
fn a_revert_restarts_nothing_and_leaves_no_pod() {
    for wait in [1, 10] {
        assert_eq!(keeps_state(job().then([Edit(typo), Wait(wait), Revert]), 1, 1, 0).reason, "Running");
    }
}

#[test]
fn suspension_deletion_and_the_setting_are_not_held() {
    let held = |action| job().then([Edit(typo), Wait(10), action]);
    ends(held(Edit(|it| it.suspended = true)), Some(Suspended), "Suspended");
    ends(held(Delete), None, "");
    let unchecked = held(Edit(|it| it.settings.push(Manifest::NO_PREFLIGHT))).calm().unwrap();
    assert_eq!((unchecked.reason.as_str(), unchecked.running), ("ImagePullBackOff", None));
}

#[test]
fn an_inconclusive_check_holds_nothing() {
    for circumstance in [NoRoom, FullQuota, SlowPulls] {
        keeps_state(job().then([Arrange(circumstance), Edit(release)]), 2, 2, 1);
    }
}

#[test]
fn a_known_failure_outlasts_a_full_cluster_and_a_failover() {
    let held = Scenario::launched(Manifest::job(LastState).with_ha()).then_edit(typo).calmly();
    is_held(held.clone().then([Arrange(NoRoom), Wait(200)]));
    is_held(held.then([KillJobManagerPod]));
}

#[test]
fn an_edit_made_during_a_savepoint_that_fails_is_checked() {
    let savepointing = [SavepointsFail(true), Edit(release), Until(|it| it.reason == "Savepointing")];
    let failed = [Edit(typo), Until(|it| it.reason == "SavepointError"), SavepointsFail(false)];
    let outcome = job().then(savepointing.into_iter().chain(failed)).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.runs, outcome.running.is_some()), ("PreflightFailed", 1, true));
}

#[test]
fn a_job_that_is_down_is_not_checked_and_neither_is_its_rollback() {
    let failed = Scenario::launched(Manifest { build: Build::Fails, ..Manifest::job(LastState).with_ha() });
    assert_eq!(failed.then([Wait(60)]).then_edit(typo).calm().unwrap().reason, "ImagePullBackOff");
    let guarded = Scenario::launched(Manifest::job(Savepoint).with_ha().with(Manifest::ROLLBACK));
    let outcome = keeps_state(guarded.then([Arrange(NoRoom), Edit(typo)]), 1, 2, 1);
    assert_eq!(outcome.lifecycle, Some(RolledBack));
}

#[test]
fn savepoints_are_still_taken_while_an_upgrade_is_held() {
    let outcome = job().then_edit(typo).then_edit(|it| it.savepoint_nonce = Some(1)).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.runs, outcome.savepoints), ("PreflightFailed", 1, 1));
}

#[test]
fn a_session_cluster_is_checked_too() {
    ends(Scenario::launched(Manifest::session()).then_edit(typo), Some(Stable), "PreflightFailed");
}

#[test]
fn a_session_job_runs_on_until_its_new_jar_has_been_fetched() {
    let held = Scenario::launched(Manifest::session_job(Savepoint)).then_edit(typo);
    is_held(held.clone());
    keeps_state(held.calmly().then_edit(release), 2, 2, 1);
}
