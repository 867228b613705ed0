//! Each scenario is swept: told again with a crash after every write, and with every call going wrong.

use weir_api::FlinkVersion;
use weir_api::LifecycleState::{Deleting, Failed, RolledBack, Stable, Suspended};
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Outcome, Scenario};

use crate::endings::{ends, keeps_state, release};

#[test]
fn a_stateless_upgrade_starts_over() {
    let outcome = ends(Scenario::new(Manifest::job(Stateless).with_ha()).then_edit(release), Some(Stable), "Running");
    assert_eq!((outcome.lineage, outcome.runs, outcome.savepoints), (Some(2), 2, 0));
}

#[test]
fn a_savepoint_upgrade_takes_one_savepoint() {
    keeps_state(Scenario::new(Manifest::job(Savepoint)).then_edit(release), 2, 2, 1);
    keeps_state(
        Scenario::new(Manifest { standalone: true, ..Manifest::job(Savepoint).with_ha() }).then_edit(release),
        2,
        2,
        1,
    );
}

#[test]
fn a_last_state_upgrade_takes_none() {
    for manifest in [
        Manifest::job(LastState).with_ha(),
        Manifest::job(LastState),
        Manifest::job(LastState).with_ha().with(Manifest::PREFER_CANCEL),
    ] {
        keeps_state(Scenario::new(manifest).then_edit(release), 2, 2, 0);
    }
}

#[test]
fn a_job_that_would_lose_its_checkpoints_is_not_cancelled() {
    keeps_state(Scenario::new(Manifest::job(LastState).with(Manifest::NO_RETENTION)).then_edit(release), 2, 2, 1);
}

#[test]
fn a_suspended_job_resumes_with_its_state() {
    for (mode, savepoints) in [(Savepoint, 1), (LastState, 0)] {
        let suspended = || Scenario::new(Manifest::job(mode).with_ha()).then_edit(|it| it.suspended = true);
        assert_eq!(ends(suspended(), Some(Suspended), "Suspended").running, None);
        keeps_state(suspended().then_edit(|it| (it.suspended, it.release) = (false, 2)), 2, 2, savepoints);
    }
}

#[test]
fn a_new_flink_version_gets_a_savepoint() {
    keeps_state(
        Scenario::new(Manifest::job(LastState).with_ha()).then_edit(|it| it.version = FlinkVersion::V2_2),
        1,
        2,
        1,
    );
}

#[test]
fn failing_savepoints_fall_back_only_if_allowed() {
    let failing = |manifest| Scenario::new(manifest).then([SavepointsFail(true), Edit(release)]);
    keeps_state(failing(Manifest::job(Savepoint)), 2, 2, 0);
    let strict = || failing(Manifest::job(Savepoint).with(Manifest::NO_FALLBACK));
    assert_eq!(keeps_state(strict(), 1, 1, 0).reason, "SavepointError");
    keeps_state(strict().then([SavepointsFail(false), Wait(330)]), 2, 2, 1);
}

#[test]
fn a_job_that_ignores_cancellation_is_still_upgraded() {
    keeps_state(
        Scenario::new(Manifest { build: Build::Hangs, ..Manifest::job(LastState) }).then_edit(release),
        2,
        2,
        0,
    );
}

#[test]
fn a_corrected_spec_follows_any_bad_build() {
    let bad: [fn(&mut Manifest); 3] =
        [|it| it.build = Build::Missing, |it| it.build = Build::Throws, |it| it.build = Build::Crashes];
    for bad in bad {
        let unchecked = Scenario::new(Manifest::job(Savepoint).with(Manifest::NO_PREFLIGHT));
        keeps_state(unchecked.then_edit(bad).then_edit(release), 2, 2, 1);
    }
}

#[test]
fn a_bad_build_is_rolled_back_with_or_without_metadata() {
    let bad: [(fn(&mut Manifest), _); 4] = [
        (|it| it.build = Build::Missing, 2),
        (|it| it.build = Build::Throws, 2),
        (|it| it.build = Build::Crashes, 2),
        (|it| it.build = Build::Restarts, 3),
    ];
    for (mode, savepoints) in [(Savepoint, 1), (LastState, 0)] {
        for (bad, runs) in bad {
            let manifest = Manifest::job(mode).with_ha().with(Manifest::ROLLBACK).with(Manifest::NO_PREFLIGHT);
            let scenario = Scenario::new(manifest).then_edit(bad);
            assert_eq!(keeps_state(scenario, 1, runs, savepoints).lifecycle, Some(RolledBack));
        }
    }
}

#[test]
fn reverting_after_a_rollback_restarts_nothing() {
    let manifest = Manifest::job(LastState).with_ha().with(Manifest::ROLLBACK).with(Manifest::NO_PREFLIGHT);
    let scenario = Scenario::new(manifest).then_edit(|it| it.build = Build::Missing).then([Revert]);
    assert_eq!(keeps_state(scenario, 1, 2, 0).lifecycle, Some(Stable));
}

#[test]
fn a_lost_job_manager_is_recovered_from_its_metadata() {
    let scenario = |action| Scenario::new(Manifest::job(Savepoint).with_ha()).then([action]);
    keeps_state(scenario(KillJobManagerPod), 1, 1, 0);
    keeps_state(scenario(DeleteJobManager(false)), 1, 2, 0);
    keeps_state(scenario(CancelFromOutside), 1, 2, 0);
}

#[test]
fn an_invalid_spec_does_not_make_a_job_stateless() {
    let scenario = Scenario::new(Manifest::job(Savepoint)).then_edit(|it| it.invalid = true).then([CancelFromOutside]);
    assert_eq!(keeps_state(scenario, 1, 2, 0).reason, "ValidationError");
}

#[test]
fn with_no_metadata_status_names_the_edit_that_resumes() {
    let lost = || Scenario::new(Manifest::job(Savepoint).with(Manifest::NO_SEARCH)).then([DeleteJobManager(false)]);
    assert_eq!(ends(lost(), Some(Failed), "UpgradeFailed").running, None);
    let outcome = ends(lost().then([Redeploy]), Some(Stable), "Running");
    assert_eq!((outcome.lineage, outcome.runs), (Some(1), 2));
    keeps_state(
        Scenario::new(Manifest::job(LastState).with_ha().with(Manifest::NO_SEARCH))
            .then_edit(|it| it.suspended = true)
            .then([DeleteHaMetadata, Edit(|it| it.suspended = false)])
            .then([FollowAdvice]),
        1,
        2,
        0,
    );
}

#[test]
fn a_stateless_job_never_waits_for_state() {
    ends(Scenario::new(Manifest::job(Stateless)).then([DeleteJobManager(false)]), Some(Stable), "Running");
}

#[test]
fn a_node_that_is_cut_off_holds_the_successor_back() {
    keeps_state(
        Scenario::new(Manifest::job(LastState).with_ha()).then([Partition(400), Edit(release), Wait(400)]),
        2,
        2,
        0,
    );
}

#[test]
fn a_failed_job_goes_on_from_its_last_checkpoint() {
    let failed =
        || Scenario::new(Manifest { build: Build::Fails, ..Manifest::job(LastState).with_ha() }).then([Wait(60)]);
    ends(failed(), Some(Failed), "JobFailed");
    keeps_state(failed().then_edit(release), 2, 2, 0);
}

#[test]
fn a_batch_job_finishes_and_runs_again_when_edited() {
    let batch = || Scenario::new(Manifest { build: Build::Batch, ..Manifest::job(Savepoint).with_ha() });
    assert_eq!(
        ends(batch().then([Wait(30), KillJobManagerPod]).then([DeleteJobManager(false)]), Some(Stable), "Finished")
            .runs,
        1
    );
    assert_eq!(ends(batch().then([Edit(|it| it.release = 2), Wait(60)]), Some(Stable), "Finished").runs, 2);
}

#[test]
fn rescaling_and_ingress_edits_restart_nothing() {
    for standalone in [false, true] {
        let scenario = Scenario::new(Manifest { elastic: true, standalone, ..Manifest::job(Savepoint) })
            .then_edit(|it| it.parallelism = 3)
            .then_edit(|it| (it.ingress, it.mode) = (Some("a.example.com"), Some(LastState)));
        let outcome = keeps_state(scenario, 1, 1, 0);
        assert_eq!((outcome.running.map(|(_, parallelism)| parallelism), outcome.has_ingress), (Some(3), true));
    }
}

#[test]
fn a_session_cluster_is_upgraded_and_recovered() {
    let scenario = Scenario::new(Manifest::session()).then_edit(release).then([DeleteJobManager(false)]);
    ends(scenario, Some(Stable), "JobManagerReady");
}

#[test]
fn deletion_leaves_nothing_but_the_savepoint_asked_for() {
    let deleted = |manifest| ends(Scenario::new(manifest).then([Delete]), None, "");
    assert_eq!(deleted(Manifest::job(LastState).with_ha()), Outcome { runs: 1, ..Default::default() });
    let careful = Manifest::job(LastState).with_ha().with(Manifest::SAVEPOINT_ON_DELETION);
    let snapshots = vec!["UPGRADE SAVEPOINT COMPLETED".into()];
    assert_eq!(
        deleted(careful.clone()),
        Outcome { runs: 1, savepoints: 1, savepoints_kept: 1, snapshots, ..Default::default() }
    );

    ends(Scenario::new(careful.clone()).then([SavepointsFail(true), Delete]), Some(Deleting), "SavepointError");
    assert!(ends(Scenario::new(careful).then([DeleteJobManager(false), Delete]), None, "").has_ha_metadata);
}
