//! However a job is deleted, the deletion ends and its newest restore point is named.

use weir_api::LifecycleState::Stable;
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Action, Manifest, Scenario};

use crate::endings::{ends, keeps_state};

/// The last event of a resource that is gone.
#[track_caller]
fn last_event(scenario: Scenario) -> String {
    let mut transcript = scenario.transcript().expect("every promise is kept");
    assert_eq!(transcript.outcome.lifecycle, None, "{transcript:?}");
    let message = transcript.events.pop().expect("a deletion has events").message;
    let newest = transcript.newest_restore_point.expect("the job has state");
    assert!(message.split([' ', ',', ';']).any(|word| word.trim_end_matches('.') == newest), "{newest}: {message}");
    message
}

#[test]
fn a_job_that_was_sent_to_a_mistyped_path_names_the_state_that_it_gave_up() {
    let mistyped = Edit(|it| (it.initial_savepoint, it.redeploy_nonce) = (Some("/sp/typo".into()), Some(1)));
    for manifest in [Manifest::job(Savepoint).with_ha(), Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        let message = last_event(
            Scenario::launched(manifest.with(Manifest::NO_PREFLIGHT))
                .then([mistyped])
                .then([KillOperator(5)])
                .then([Delete]),
        );
        assert!(message.contains("gave that up for /sp/typo"), "{message}");
    }
}

#[test]
fn every_deletion_names_the_last_restore_point() {
    let suspend = Edit(|it| it.suspended = true);
    for manifest in [Manifest::job(Savepoint), Manifest::job(LastState).with_ha(), Manifest::session_job(Savepoint)] {
        for before in [Wait(0), suspend] {
            last_event(Scenario::launched(manifest.clone()).then([before]).then([Delete]));
        }
    }
    for trouble in [DeleteJobManager(false), KillJobManagerPod] {
        last_event(Scenario::launched(Manifest::job(Savepoint).with_ha()).then([trouble, Delete]));
    }
}

#[test]
fn a_deletion_that_loses_its_job_manager_ends_and_keeps_the_metadata() {
    const LOST: Action = DeleteJobManager(false);
    let careful = || Scenario::launched(Manifest::job(Savepoint).with_ha().with(Manifest::SAVEPOINT_ON_DELETION));
    last_event(careful().then([DeleteInForeground]));
    let mut unseen = careful().then([Delete, In(1, &LOST)]).transcript().unwrap();
    let message = unseen.events.pop().unwrap().message;
    assert!(unseen.outcome.lifecycle.is_none() && message.contains("in /sp, as savepoint-"), "{message}");
    assert!(ends(careful().then([DeleteInForeground]), None, "").has_ha_metadata);
}

#[test]
fn a_protected_job_outlives_its_deletion() {
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        let refused = Scenario::launched(manifest).then([Protect(true), Delete]);
        assert_eq!(keeps_state(refused.clone(), 1, 1, 0).reason, "DeletionBlocked");
        last_event(refused.then([Protect(false)]));
    }
    let collected = Scenario::launched(Manifest::job(Savepoint).with_ha()).then([Protect(true), DeleteInForeground]);
    assert_eq!(keeps_state(collected, 1, 2, 0).reason, "DeletionBlocked");
}

#[test]
fn a_session_job_that_is_applied_again_runs_once() {
    let recreated = |mode| Scenario::launched(Manifest::session_job(mode)).then([Recreate]);
    keeps_state(recreated(Savepoint), 1, 2, 1);
    keeps_state(recreated(LastState), 1, 2, 0);
    assert_eq!(ends(recreated(Stateless), Some(Stable), "Running").runs, 2);
}

#[test]
fn a_session_job_is_not_started_beside_a_namesake_that_belongs_to_nobody() {
    let suspended = Scenario::launched(Manifest { suspended: true, ..Manifest::session_job(Stateless) });
    let held = suspended.then([Wait(30), SubmitByHand]).then_edit(|it| it.suspended = false);
    assert_eq!(held.calm().unwrap().reason, "NameTaken");
    assert_eq!(held.clone().then([CancelFromOutside]).calm().unwrap().running, Some(("0-Good:1".into(), 1)));

    let suspended = held.then_edit(|it| it.suspended = true).then([CancelFromOutside]);
    let resumed = suspended.then([Edit(|it| it.mode = Some(Savepoint)), Redeploy, Edit(|it| it.suspended = false)]);
    assert_eq!(resumed.calm().unwrap().lineage, Some(1));
}
