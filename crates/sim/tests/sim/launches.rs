//! Jobs that Flink starts otherwise than it was asked to: at another size, or under another id.

use weir_api::FlinkVersion::{V1_20, V2_2, V2_3};
use weir_api::LifecycleState::Stable;
use weir_api::UpgradeMode::{self, LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Outcome, Scenario};

use crate::endings::{ends, keeps_state, release};

fn both_kinds() -> [Manifest; 2] {
    [Manifest::job(Savepoint), Manifest::session_job(Savepoint)]
}

fn adaptive(manifest: Manifest) -> Manifest {
    Manifest { elastic: true, parallelism: 3, ..manifest.on(V2_2) }
}

fn parallelism(outcome: Outcome) -> Option<i32> {
    outcome.running.map(|(_, parallelism)| parallelism)
}

#[test]
fn dropped_overrides_are_applied_in_place_after_each_launch() {
    for manifest in both_kinds().map(adaptive) {
        assert_eq!(parallelism(keeps_state(Scenario::new(manifest.clone()), 1, 1, 0)), Some(3));
        assert_eq!(parallelism(keeps_state(Scenario::launched(manifest).then_edit(release), 2, 2, 1)), Some(3));
    }
}

#[test]
fn they_are_applied_again_when_a_new_job_manager_drops_them() {
    let scenario = Scenario::launched(adaptive(Manifest::job(Stateless))).then([KillJobManagerPod]);
    assert_eq!(parallelism(ends(scenario, Some(Stable), "Running")), Some(3));
}

#[test]
fn a_job_that_already_runs_is_not_resized_by_a_new_operator() {
    let running = Scenario::launched(adaptive(Manifest::job(Savepoint))).then([RescaleFromOutside(1)]);
    assert_eq!(parallelism(keeps_state(running.then([KillOperator(5), Wait(40)]), 1, 1, 0)), Some(1));
}

#[test]
fn without_the_adaptive_scheduler_they_get_one_warning_and_no_restart() {
    let in_name_only = Manifest::session_job(Savepoint).with(("jobmanager.scheduler", "adaptive"));
    for manifest in both_kinds().into_iter().chain([in_name_only]) {
        let scenario = Scenario::new(manifest.on(V2_2).with(Manifest::FOUR_TASKS)).then([KillOperator(5), Wait(40)]);
        let transcript = scenario.transcript().unwrap();
        assert_eq!(transcript.messages("ParallelismOverridesIgnored"), [&transcript.message]);
        assert!(transcript.message.contains("jobmanager.scheduler"), "{}", transcript.message);
        assert_eq!(parallelism(keeps_state(scenario, 1, 1, 0)), Some(1));
    }
}

#[test]
fn a_flink_that_applies_them_is_left_alone() {
    for elastic in [false, true] {
        let manifest = Manifest { elastic, ..Manifest::job(Savepoint).on(V1_20).with(Manifest::FOUR_TASKS) };
        let transcript = Scenario::new(manifest).transcript().unwrap();
        assert!(
            transcript.events.iter().all(|event| !event.warning && event.reason.as_str() != "Scaling"),
            "{transcript:?}"
        );
        assert_eq!(parallelism(transcript.outcome), Some(4));
    }
}

/// After the failover, the new job goes on to have more checkpoints than the old one.
fn renamed(mode: UpgradeMode) -> Scenario {
    let manifest = Manifest { build: Build::Renames, ..Manifest::job(mode).on(V2_3).with_ha() };
    Scenario::launched(manifest.with(Manifest::NO_PREFLIGHT)).then([KillJobManagerPod, Wait(200)])
}

#[test]
fn a_stateless_job_is_followed_to_each_new_id() {
    let twice = renamed(Stateless).then([KillJobManagerPod]);
    assert_eq!(twice.transcript().unwrap().messages("JobIdChanged").len(), 2);
    assert_eq!(ends(twice, Some(Stable), "Running").runs, 1);
    assert_eq!(ends(renamed(Stateless).calmly().then([DeleteJobManager(false)]), Some(Stable), "Running").runs, 2);
}

#[test]
fn a_stateful_job_stalls_and_names_both_ids_and_its_own_checkpoint() {
    ends(renamed(Savepoint), Some(Stable), "JobIdChanged");
    let message = renamed(Savepoint).transcript().unwrap().message;
    let ids: Vec<_> = message.split([' ', '.', ',']).filter(|word| word.len() == 32).collect();
    let [stray, own] = ids[..] else { panic!("{message}") };
    assert!(stray != own && message.contains(&format!("/cp/{own}/chk-")), "{message}");
    assert!(message.contains("constant name"), "{message}");
}

#[test]
fn a_constant_name_brings_its_own_state_back() {
    for mode in [Savepoint, LastState] {
        keeps_state(renamed(mode).calmly().then_edit(release), 2, 2, 0);
    }
}

#[test]
fn the_other_jobs_checkpoints_never_stand_in_for_its_restore_point() {
    let unstarted = renamed(LastState).then_edit(|it| it.build = Build::Missing).calmly();
    keeps_state(unstarted.then([DeleteHaMetadata, Edit(release)]), 2, 2, 0);
}

#[test]
fn its_user_can_keep_the_new_job_instead() {
    let kept = renamed(Savepoint).then_edit(|it| it.mode = Some(Stateless));
    assert_eq!(ends(kept.calmly(), Some(Stable), "Running").lineage, Some(2));
}

#[test]
fn a_job_whose_name_changes_is_recovered_before_2_3() {
    let manifest = Manifest { build: Build::Renames, ..Manifest::job(Savepoint).on(V2_2).with_ha() };
    let outcome = Scenario::new(manifest).then([KillJobManagerPod]).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)));
}
