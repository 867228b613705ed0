//! Histories in which a soak once found a broken promise. A fault is tied to a named call, so that no other call moves it.

use weir_api::FlinkVersion::V2_2;
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_plan::StepKind;
use weir_sim::Action::{self, *};
use weir_sim::InjectedFault::{Crash, Fail, LandLate, SlowRequest};
use weir_sim::{Build, Call, Manifest, Outcome, Scenario, Transcript};

use crate::endings::release;

const RESTARTING: Action = Edit(|it| it.build = Build::Restarts);
const REFUSED: Action = Edit(|it| it.refused = true);
const NO_HA: Action = Edit(|it| it.high_availability = false);
/// Only a slow operator misses the restarts for long enough to switch.
const RESTARTING_GREEN: [Action; 3] =
    [Latency(3000), RESTARTING, Until(|it| it.blue_green.starts_with("ACTIVE_GREEN"))];

fn scenario(manifest: Manifest, story: impl IntoIterator<Item = Action>) -> Scenario {
    Scenario::new(manifest).then(story)
}

#[track_caller]
fn told(scenario: &Scenario) -> Transcript {
    scenario.transcript().expect("every promise is kept")
}

/// With the spec corrected, and the help that status asks for, the job runs on its first lineage.
#[track_caller]
fn recovers(scenario: Scenario) -> Outcome {
    let outcome = told(&scenario.then([Repair])).outcome;
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)), "{outcome:?}");
    outcome
}

#[test]
fn a_side_that_keeps_restarting_is_corrected_in_place() {
    let restarting = scenario(Manifest::blue_green(Savepoint).with_ha(), RESTARTING_GREEN);
    assert_eq!(told(&restarting).outcome.reason, "Restarting");
    let outcome = told(&restarting.then([Edit(release)])).outcome;
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)), "{outcome:?}");
}

#[test]
fn a_hand_over_whose_savepoint_fails_stalls_with_a_way_out() {
    let waiting = Scenario::new(Manifest::blue_green(Savepoint).with_ha()).then([SavepointsFail(true), Edit(release)]);
    assert!(told(&waiting).messages("SavepointError").iter().any(|it| it.contains("To switch without it")));
    recovers(waiting);
}

#[test]
fn a_side_that_its_health_check_keeps_restarting_can_be_replaced() {
    let manifest = Manifest::blue_green(LastState).with(Manifest::HEALTH_CHECK).with(Manifest::PREFER_CANCEL);
    recovers(scenario(Manifest { elastic: true, ..manifest }, RESTARTING_GREEN.into_iter().chain([Edit(release)])));
}

#[test]
fn a_side_that_can_take_no_last_savepoint_holds_no_deletion_up_for_good() {
    let manifest = Manifest::blue_green(LastState).with(Manifest::SAVEPOINT_ON_DELETION);
    let green_runs = Until(|it| it.running.as_ref().is_some_and(|(image, _)| image.contains("Restarts")));
    assert_eq!(told(&scenario(manifest, [RESTARTING, green_runs, Delete, Wait(120)])).outcome.running, None);
}

#[test]
fn a_failed_side_that_has_lost_its_checkpoints_can_be_replaced() {
    let manifest = Manifest::blue_green(Savepoint).with_ha().with(Manifest::NO_RETENTION);
    let failed = scenario(manifest, [Edit(|it| it.build = Build::Fails), Wait(120)]);
    assert_eq!(told(&failed.then([Repair])).outcome.reason, "Running");
}

#[test]
fn the_ingress_may_flee_from_a_new_side_that_is_deleted() {
    let is_routed = Until(|it| it.blue_green.ends_with("Ingress: green"));
    let story = [Edit(release), is_routed, DeleteJobManager(true), Wait(1), Revert];
    let outcome = told(&scenario(Manifest::blue_green(Stateless).with_ha(), story).then([Repair])).outcome;
    assert_eq!(outcome.reason, "Running");
}

#[test]
fn a_restored_side_whose_savepoint_fails_is_sent_back_to_where_it_started() {
    let manifest = Manifest::job(Savepoint).with(Manifest::NO_FALLBACK).with(Manifest::NO_PREFLIGHT);
    let restored = scenario(manifest, [RESTARTING, Wait(40)]).then([SavepointsFail(true), Edit(release)]);
    let errors = told(&restored).messages("SavepointError").join("\n");
    assert!(errors.contains("initialSavepointPath to \"/sp/savepoint-1") && !errors.contains("stateless"), "{errors}");
    recovers(restored);
}

#[test]
fn a_rollback_that_loses_its_job_manager_can_still_move_to_another_flink() {
    let manifest = Manifest::job(LastState).with_ha().with(Manifest::ROLLBACK).with(Manifest::NO_RETENTION);
    let story = [
        Edit(|it| it.build = Build::Throws),
        Until(|it| it.lifecycle == Some(weir_api::LifecycleState::RollingBack)),
        Wait(8),
        DeleteJobManager(false),
        Wait(15),
        Inject(Call::StoreStatus, Crash(370_000)),
        Edit(|it| it.version = V2_2),
    ];
    recovers(scenario(Manifest { elastic: true, ..manifest }, story));
}

#[test]
fn a_release_that_proves_itself_while_the_operator_is_down_is_not_rolled_back() {
    let manifest = Manifest::job(LastState).with_ha().with(Manifest::ROLLBACK);
    let is_on_trial = Until(|it| it.lifecycle == Some(weir_api::LifecycleState::Deployed));
    let outcome = told(&scenario(manifest, [Edit(release), is_on_trial, KillOperator(600), Wait(700)])).outcome;
    assert_eq!((outcome.lifecycle, outcome.runs), (Some(weir_api::LifecycleState::Stable), 2));
}

/// The job completes its first checkpoint while its JobManager shuts down, and the only record of that is then erased.
#[test]
fn metadata_that_was_erased_during_a_shutdown_is_not_trusted() {
    let reason = |seconds| {
        let manifest = Manifest { suspended: true, ..Manifest::job(LastState).with_ha().with(Manifest::NO_PREFLIGHT) };
        let story = [
            Edit(|it| it.suspended = false),
            Wait(seconds),
            Inject(Call::Step(StepKind::StopJobManager), Crash(230_000)),
            Edit(release),
            Wait(100),
            DeleteHaMetadata,
        ];
        told(&scenario(manifest, story)).outcome.reason
    };
    let reasons: Vec<_> = (4..12).map(reason).collect();
    assert!(reasons.contains(&"RestoreFailed".into()), "{reasons:?}");
}

#[test]
fn a_redeploy_that_is_reverted_across_a_crash_of_the_job_manager_keeps_the_state() {
    let manifest = Manifest::job(LastState).with_ha().with(Manifest::PREFER_CANCEL);
    recovers(scenario(manifest, [Redeploy, CrashJobManager, Wait(7), Revert]));
}

#[test]
fn a_session_job_whose_metadata_is_erased_as_it_recovers_is_flinks_own_rewind() {
    let story = [KillJobManagerPod, Wait(4), DeleteHaMetadata, Wait(2), Edit(release)];
    let erased = scenario(Manifest::session_job(LastState).with_ha().with(Manifest::NO_RETENTION), story);
    assert_eq!(told(&erased.then([Repair])).outcome.reason, "Running");
}

#[test]
fn a_sessions_jobs_are_removed_from_a_store_that_it_leaves_between_two_runs() {
    let restart = [Deny(StepKind::CreateJobManager), Edit(|it| it.cluster_nonce = Some(1)), Wait(8), NO_HA, AllowAll];
    let returned =
        scenario(Manifest::session_job(Stateless).with_ha(), restart).then_edit(|it| it.high_availability = true);
    assert_eq!(told(&returned).outcome.runs, 3);
}

#[test]
fn an_old_spec_that_has_to_run_first_and_cannot_names_the_way_out() {
    let suspend = Edit(|it| it.suspended = true);
    let resume = Edit(|it| (it.suspended, it.refused) = (false, false));
    for story in [
        vec![DeleteJobManager(false), REFUSED, Wait(60), NO_HA],
        vec![REFUSED, Wait(30), DeleteJobManager(false), Wait(30), NO_HA, Wait(30), resume],
        vec![REFUSED, Wait(5), suspend, Wait(60), NO_HA, resume],
        vec![Edit(|it| it.settings.push(Manifest::NO_PREFLIGHT)), REFUSED, Wait(30), NO_HA],
    ] {
        let blocked = scenario(Manifest::job(LastState).with_ha(), story);
        let message = told(&blocked).message;
        assert!(message.contains("the old spec has to run first"), "{message}");
        recovers(blocked);
    }
}

#[test]
fn one_failed_call_does_not_repeat_a_failed_checks_result_for_a_later_edit() {
    let held = scenario(Manifest::session_job(Savepoint), [Edit(|it| it.build = Build::Missing)]);
    let suspended = held.then([Inject(Call::JOBS, Fail), Edit(|it| it.suspended = true)]);
    assert_eq!(told(&suspended).outcome.reason, "Suspended");
    recovers(suspended);
}

#[test]
fn a_held_job_that_fails_by_itself_is_not_held_any_longer() {
    let story = [Edit(|it| it.build = Build::Fails), Until(|it| it.runs == 2), Wait(5), REFUSED, Wait(60)];
    let failed = scenario(Manifest::job(LastState).with_ha(), story);
    assert_eq!(told(&failed).outcome.reason, "Error");
    recovers(failed);
}

/// Its JobManager would run `main` again if it restarted, and get beyond the recorded restore point.
#[test]
fn a_job_that_is_cancelled_before_it_has_run_is_shut_down_before_its_restore_point_is_recorded() {
    let starting = [Edit(release), Until(|it| it.reason == "Savepointing"), Until(|it| it.reason == "TasksStarting")];
    let cancelled = [Deny(StepKind::DeleteJobManager), Edit(release), Until(|it| it.reason == "RemovingCluster")];
    let story = starting.into_iter().chain(cancelled).chain([CrashJobManager, Wait(60), AllowAll]);
    let manifest = Manifest::job(Savepoint).with(Manifest::NO_PREFLIGHT);
    recovers(scenario(manifest, story));
}

/// Only the store could show that the job took no checkpoint while its JobManager went down.
#[test]
fn a_starting_job_that_is_shut_down_keeps_a_checkpoint_that_an_outage_hides() {
    let starting = [Edit(|it| it.suspended = false), Until(|it| it.reason == "TasksStarting"), Wait(3)];
    let stopped = [Edit(release), Until(|it| it.reason == "RemovingCluster"), ZooKeeperOutage(100), Wait(150)];
    let manifest =
        Manifest { suspended: true, ..Manifest::job(LastState).with_zookeeper().with(Manifest::NO_PREFLIGHT) };
    let outcome = told(&scenario(manifest, starting.into_iter().chain(stopped))).outcome;
    assert_eq!((outcome.reason.as_str(), outcome.runs, outcome.lineage), ("Running", 2, Some(1)));
}

#[test]
fn a_deployment_that_lands_late_in_place_of_a_deleted_one_gets_its_own_objects() {
    let late = [Inject(Call::Step(StepKind::CreateJobManager), LandLate), Edit(|it| it.suspended = false)];
    let slow = Inject(Call::StoreStatus, SlowRequest(3500));
    let replaced = [Until(|it| it.reason == "JobManagerStarting"), slow, In(2, &DeleteJobManager(false))];
    let manifest = Manifest { suspended: true, ..Manifest::job(Stateless) };
    assert_eq!(told(&scenario(manifest, late.into_iter().chain(replaced))).outcome.reason, "Running");
}
