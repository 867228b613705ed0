//! What a running cluster needs is put back, and what has ended stays so.

use weir_api::LifecycleState::{Failed, Stable};
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Scenario};

use crate::endings::{ends, keeps_state, release};

#[test]
fn deleted_task_managers_are_put_back() {
    let manifest = Manifest { standalone: true, ..Manifest::job(Savepoint) };
    keeps_state(Scenario::launched(manifest).then([DeleteTaskManagers, Wait(20)]), 1, 1, 0);
}

#[test]
fn a_deleted_configuration_is_put_back_as_it_was() {
    let upgraded = Scenario::launched(Manifest::job(Savepoint).with_ha()).then_edit(release).calmly();
    keeps_state(upgraded.then([DeleteConfigMap]).then([KillJobManagerPod]), 2, 2, 1);

    // With another result store, the next JobManager would not know that the job has finished.
    let batch = Scenario::new(Manifest { build: Build::Batch, ..Manifest::job(Stateless).with_ha() });
    let running = Edit(|it| it.release = 2);
    let repaired = batch.then([running, Until(|it| it.runs == 2), DeleteConfigMap]).then([KillJobManagerPod, Wait(60)]);
    assert_eq!(repaired.calm().unwrap().runs, 2);
}

#[test]
fn a_configuration_deleted_while_the_operator_was_away_is_put_back_within_minutes() {
    // The moment of the start decides the jitter.
    for away in 1..=20 {
        let launched = Scenario::launched(Manifest::job(Savepoint));
        let lost = [KillOperator(away), DeleteConfigMap];
        assert_eq!(launched.clone().then(lost).calm().expect("it is silent afterwards").runs, 1);
        let told = launched.then(lost.into_iter().chain([Wait(away + 300)])).transcript().unwrap();
        assert_eq!(told.messages("RecoverDeployment").len(), 1, "after {away} s away");
    }
}

#[test]
fn a_job_that_has_ended_does_not_run_again_without_high_availability() {
    for restart in [KillJobManagerPod, CrashJobManager] {
        for operator in [Wait(0), KillOperator(200)] {
            let after = |build, mode| {
                let ended = Scenario::launched(Manifest { build, ..Manifest::job(mode) }).then([Wait(120)]);
                ended.calmly().then([operator, restart, Wait(220)])
            };
            assert_eq!(ends(after(Build::Batch, Stateless), Some(Stable), "Finished").runs, 1);
            assert_eq!(ends(after(Build::Fails, LastState), Some(Failed), "JobFailed").runs, 1);
            keeps_state(after(Build::Fails, LastState).calmly().then_edit(release), 2, 2, 0);
        }
    }
}
