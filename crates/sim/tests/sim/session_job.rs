//! Session jobs, swept like FlinkDeployments.

use weir_api::JobState::{Cancelling, Running};
use weir_api::LifecycleState::{Created, Deleting, Failed, RolledBack, Stable, Suspended, Upgrading};
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Scenario};

use crate::endings::{ends, keeps_state, release};

#[test]
fn each_mode_upgrades_the_job_once() {
    keeps_state(Scenario::new(Manifest::session_job(Savepoint)).then_edit(release), 2, 2, 1);
    keeps_state(Scenario::new(Manifest::session_job(LastState).with_ha()).then_edit(release), 2, 2, 0);
    let outcome = ends(Scenario::new(Manifest::session_job(Stateless)).then_edit(release), Some(Stable), "Running");
    assert_eq!((outcome.lineage, outcome.runs), (Some(2), 2));
}

#[test]
fn status_shows_a_cancellation_however_quick() {
    for manifest in [Manifest::session_job(LastState), Manifest::job(LastState)] {
        let scenario = Scenario::launched(manifest).then([CancelAtOnce, Edit(release)]);
        let states = scenario.transcript().unwrap().job_states;
        assert!(states.windows(2).any(|states| states == [Running, Cancelling]), "{states:?}");
        keeps_state(scenario, 2, 2, 0);
    }
}

#[test]
fn a_suspended_job_resumes_with_its_state() {
    for (mode, savepoints) in [(Savepoint, 1), (LastState, 0)] {
        let suspended = || Scenario::new(Manifest::session_job(mode)).then_edit(|it| it.suspended = true);
        assert_eq!(ends(suspended(), Some(Suspended), "Suspended").running, None);
        keeps_state(suspended().then_edit(|it| it.suspended = false), 1, 2, savepoints);
    }
}

#[test]
fn overrides_rescale_it_in_place() {
    let elastic = Manifest { elastic: true, ..Manifest::session_job(Savepoint) };
    let outcome = keeps_state(Scenario::new(elastic).then_edit(|it| it.parallelism = 3), 1, 1, 0);
    assert_eq!(outcome.running.map(|(_, parallelism)| parallelism), Some(3));
}

#[test]
fn it_waits_for_its_cluster_to_exist() {
    let early = || Scenario::new(Manifest { cluster_absent: true, ..Manifest::session_job(Savepoint) });
    assert_eq!(ends(early(), Some(Failed), "ClusterMissing").runs, 0);
    keeps_state(early().then_edit(|it| it.cluster_absent = false), 1, 1, 0);
    let unwanted = Manifest { cluster_absent: true, suspended: true, ..Manifest::session_job(Savepoint) };
    ends(Scenario::new(unwanted), Some(Created), "Suspended");
}

#[test]
fn with_ha_it_outlives_its_job_manager() {
    let restart = Edit(|it| it.cluster_nonce = Some(1));
    let scenario = Scenario::new(Manifest::session_job(Savepoint).with_ha()).then([KillJobManagerPod]).then([restart]);
    keeps_state(scenario, 1, 1, 0);
}

#[test]
fn without_ha_only_a_stateless_job_is_submitted_again() {
    let lost = |mode| Scenario::new(Manifest::session_job(mode).with(Manifest::NO_SEARCH)).then([KillJobManagerPod]);
    assert_eq!(ends(lost(Stateless), Some(Stable), "Running").runs, 2);
    assert_eq!(ends(lost(Savepoint), Some(Failed), "Missing").running, None);
    keeps_state(lost(Savepoint).then([Redeploy]), 1, 2, 0);
}

#[test]
fn a_job_that_flink_leaves_out_of_its_list_is_not_submitted_again() {
    keeps_state(Scenario::new(Manifest::session_job(Stateless)).then([Unlist(40), Wait(45)]), 1, 1, 0);
}

#[test]
fn a_finished_job_that_flink_has_forgotten_stays_finished() {
    let batch = Manifest { build: Build::Batch, ..Manifest::session_job(Stateless) };
    assert_eq!(ends(Scenario::new(batch).then([KillJobManagerPod]), Some(Stable), "Finished").runs, 1);
}

#[test]
fn a_job_cancelled_from_outside_goes_on_from_its_checkpoint() {
    keeps_state(Scenario::new(Manifest::session_job(Savepoint)).then([CancelFromOutside]), 1, 2, 0);
}

#[test]
fn a_jar_that_cannot_run_costs_no_state() {
    let broken = || Scenario::new(Manifest::session_job(Savepoint)).then_edit(|it| it.build = Build::Throws);
    ends(broken(), Some(Upgrading), "SubmissionFailed");
    keeps_state(broken().then_edit(release), 2, 2, 1);
    let crashed = Scenario::new(Manifest::session_job(Savepoint)).then_edit(|it| it.build = Build::Crashes);
    keeps_state(crashed.then_edit(release), 2, 2, 1);
}

#[test]
fn a_jar_that_is_missing_is_rolled_back() {
    let guarded = Scenario::new(Manifest::session_job(Savepoint).with(Manifest::ROLLBACK).with(Manifest::NO_PREFLIGHT));
    let outcome = keeps_state(guarded.then([Edit(|it| it.build = Build::Missing), Wait(800)]), 1, 2, 1);
    assert_eq!(outcome.lifecycle, Some(RolledBack));
}

#[test]
fn job_and_cluster_are_deleted_in_either_order() {
    let job = || Scenario::new(Manifest::session_job(Savepoint).with_ha().with(Manifest::SAVEPOINT_ON_DELETION));
    for scenario in [
        job().then([Delete]),
        job().then([Delete, DeleteSessionCluster]),
        job().then([DeleteSessionCluster]).then([Delete]),
    ] {
        let outcome = ends(scenario, None, "");
        assert_eq!((outcome.running, outcome.savepoints), (None, 1));
    }
}

#[test]
fn deletion_waits_for_a_cluster_that_would_recover_the_job() {
    let cut_off = || Scenario::new(Manifest::session_job(Stateless).with_ha()).then([Partition(3000), Delete]);
    ends(cut_off(), Some(Deleting), "DeletionBlocked");
    assert_eq!(ends(cut_off().then([Wait(3000)]), None, "").running, None);
}
