//! A job whose restore point only storage can tell, swept.

use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_plan::StepKind::CreateJobManager;
use weir_sim::Action::*;
use weir_sim::Circumstance::{Room, SlowPulls, StorageAway};
use weir_sim::Debris::*;
use weir_sim::{Action, Manifest, Scenario};

use crate::endings::{keeps_state, release};

const LOST: Action = DeleteJobManager(false);

fn job() -> Manifest {
    Manifest::job(Savepoint).with(Manifest::INTERVAL)
}

#[test]
fn a_lost_job_goes_on_by_itself() {
    keeps_state(Scenario::launched(job()).then([LOST]), 1, 2, 0);
    keeps_state(Scenario::launched(Manifest::session_job(LastState)).then([KillJobManagerPod]), 1, 2, 0);
    let both = [KillOperator(60), LOST, In(20, &DeleteHaMetadata), Wait(70)];
    keeps_state(Scenario::launched(job().with_ha()).then(both), 1, 2, 0);
}

#[test]
fn a_savepoint_that_nobody_saw_complete_is_found() {
    let unseen = [Edit(release), Until(|it| it.reason == "Savepointing"), KillOperator(60), In(10, &LOST), Wait(70)];
    for store in [Wait(0), UseObjectStore] {
        let told = Scenario::launched(job().with_ha()).then([store]).then(unseen).transcript().unwrap();
        assert!(told.messages("StateRecovered")[0].ends_with("/sp/savepoint-1"), "{told:?}");
        assert_eq!((told.outcome.running.unwrap().0.as_str(), told.outcome.lineage), ("0-Good:2", Some(1)));
    }
}

#[test]
fn debris_is_passed_over() {
    for debris in [HalfWritten, Foreign] {
        let outcome = Scenario::launched(job()).then([Store(debris), LOST]).calm().unwrap();
        assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)), "{debris:?}");
    }
}

#[test]
fn a_search_that_settles_nothing_starts_nothing_and_says_why() {
    for (trouble, words) in [
        (Store(MissingFile), "not whole"),
        (Arrange(StorageAway), "Connection refused"),
        (Arrange(SlowPulls), "still waiting"),
    ] {
        let told = Scenario::launched(job()).then([trouble, LOST]).transcript().unwrap();
        assert!(told.outcome.running.is_none() && told.message.contains(words), "{told:?}");
    }
    let mended = Scenario::launched(job()).then([Arrange(StorageAway), LOST]).then([Arrange(Room), Wait(600)]);
    assert_eq!(mended.calm().unwrap().lineage, Some(1));
    let told = Scenario::launched(job().with(Manifest::NO_SEARCH)).then([LOST]).transcript().unwrap();
    assert_eq!((told.outcome.reason.as_str(), told.inspections), ("UpgradeFailed", 0));
}

#[test]
fn the_manifest_and_storage_are_enough_to_resume() {
    let resuming = |manifest: Manifest| Scenario::launched(manifest.with(Manifest::INTERVAL).with(Manifest::RESUME));
    keeps_state(resuming(Manifest::job(Savepoint)).then_edit(release).calmly().then([LoseKubernetes]), 2, 3, 1);
    for manifest in [Manifest::job(LastState).with_ha(), Manifest::session_job(Savepoint)] {
        for loss in [&[LoseKubernetes][..], &[UseObjectStore, LoseKubernetes], &[Delete, Wait(60), Reapply]] {
            let outcome = resuming(manifest.clone()).then(loss.to_vec()).calm().unwrap();
            assert_eq!((outcome.reason.as_str(), outcome.lineage, outcome.runs), ("Running", Some(1), 2), "{loss:?}");
        }
    }
}

#[test]
fn a_history_that_names_state_is_not_overruled_by_a_search_that_finds_none() {
    let unretained = Manifest::job(Savepoint).with(Manifest::NO_RETENTION).with(Manifest::RESUME);
    let outcome = Scenario::launched(unretained).then([UseObjectStore, Delete, Wait(60), Reapply]).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.runs), ("EarlierState", 1));
}

#[test]
fn a_path_that_is_withdrawn_before_the_first_start_does_not_skip_the_search() {
    let named = Edit(|it| it.initial_savepoint = Some("/sp/typo".into()));
    let again = [named, Deny(CreateJobManager), LoseKubernetes, Wait(30), Edit(|it| it.initial_savepoint = None)];
    let scenario = Scenario::launched(job().with(Manifest::RESUME)).then(again.into_iter().chain([Wait(30), AllowAll]));
    assert_eq!(scenario.calm().unwrap().lineage, Some(1));
}

#[test]
fn a_run_that_began_empty_ends_the_line() {
    let emptied =
        Scenario::launched(job().with(Manifest::RESUME)).then_edit(|it| (it.mode, it.release) = (Some(Stateless), 2));
    let outcome = emptied.then_edit(|it| it.mode = Some(Savepoint)).then([LoseKubernetes]).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(2)));
}

#[test]
fn ask_starts_only_a_job_that_has_no_earlier_state() {
    for loss in [&[LoseKubernetes][..], &[Delete, Wait(60), Reapply]] {
        let asked = Scenario::launched(job().with(Manifest::ASK)).then(loss.to_vec());
        let told = asked.transcript().unwrap();
        assert!(
            told.outcome.reason == "EarlierState" && told.outcome.runs == 1 && told.message.contains("/chk-"),
            "{told:?}"
        );
        assert_eq!(asked.then_edit(|it| it.settings.push(Manifest::RESUME)).calm().unwrap().lineage, Some(1));
    }
}
