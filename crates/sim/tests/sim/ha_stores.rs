//! High-availability stores that cannot be read, or that go by several names.

use weir_api::LifecycleState::{Stable, Suspended};
use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Manifest, Scenario};

use crate::endings::{ends, keeps_state, release};

fn in_an_outage(manifest: Manifest) -> Scenario {
    Scenario::launched(manifest.with_zookeeper()).then([ZooKeeperOutage(1500), Wait(60)]).calmly()
}

#[test]
fn an_upgrade_waits_with_the_job_running_until_its_store_can_be_read() {
    for (mode, savepoints) in [(Savepoint, 1), (LastState, 0)] {
        let held = in_an_outage(Manifest::job(mode)).then_edit(release);
        assert_eq!(keeps_state(held.clone(), 1, 1, 0).reason, "HaUnreadable");
        keeps_state(held.calmly().then([Wait(1500)]), 2, 2, savepoints);
    }
    assert_eq!(keeps_state(in_an_outage(Manifest::job(Stateless)).then_edit(release), 1, 1, 0).reason, "HaUnreadable");
}

#[test]
fn so_does_a_session_cluster_with_its_jobs() {
    let restart =
        in_an_outage(Manifest::session_job(Savepoint)).then([Edit(|it| it.cluster_nonce = Some(1)), Wait(300)]);
    let transcript = restart.transcript().unwrap();
    assert_eq!((transcript.outcome.reason.as_str(), transcript.messages("HaUnreadable").len()), ("Running", 1));
    ends(in_an_outage(Manifest::session()).then_edit(release), Some(Stable), "HaUnreadable");
}

#[test]
fn a_suspension_a_deletion_and_a_move_to_another_store_do_not_wait() {
    let job = || in_an_outage(Manifest::job(LastState));
    ends(job().then_edit(|it| it.suspended = true), Some(Suspended), "Suspended");
    assert_eq!(job().then([Delete, Wait(400)]).calm().unwrap().lifecycle, None);
    keeps_state(job().then_edit(|it| (it.quorum, it.release) = (None, 2)), 2, 2, 0);
}

#[test]
fn a_session_cluster_keeps_its_jobs_when_its_quorum_is_reordered_or_renamed() {
    let edits: [fn(&mut Manifest); 2] = [|it| it.quorum = Some(1), |it| it.quorum = Some(2)];
    for edit in edits {
        keeps_state(Scenario::launched(Manifest::session_job(Savepoint).with_zookeeper()).then_edit(edit), 1, 1, 0);
    }
}

#[test]
fn its_jobs_do_not_come_back_from_a_store_that_it_has_left() {
    let moved =
        Scenario::launched(Manifest::session_job(Stateless).with_zookeeper()).then_edit(|it| it.quorum = Some(3));
    assert_eq!(ends(moved.then_edit(|it| it.quorum = Some(0)), Some(Stable), "Running").runs, 3);
}

#[test]
fn a_session_cluster_that_leaves_an_unreadable_store_says_what_stays_in_it() {
    let moved = in_an_outage(Manifest::session_job(Stateless)).then_edit(|it| it.quorum = None).transcript().unwrap();
    assert!(matches!(moved.messages("CleanupFailed")[..], [message] if message.contains("run again")), "{moved:?}");
    assert_eq!(moved.outcome.reason, "Running");
}

/// The outage begins after the check that would have left the cluster running.
#[test]
fn a_session_cluster_keeps_its_jobs_in_the_old_store_while_the_new_one_cannot_be_read() {
    let outcome = |after| {
        let story = [Edit(|it| it.quorum = Some(0)), In(after, &ZooKeeperOutage(1500)), Wait(120)];
        Scenario::launched(Manifest::session_job(Stateless).with_ha()).then(story).calm().unwrap()
    };
    let outcomes: Vec<_> = (1..8).map(outcome).collect();
    assert!(outcomes.iter().any(|it| it.running.is_none() && it.has_ha_metadata), "{outcomes:?}");
}

#[test]
fn a_job_keeps_its_state_under_any_name_of_any_store() {
    let edits: [fn(&mut Manifest); 3] = [|it| it.quorum = Some(1), |it| it.quorum = Some(2), |it| it.quorum = Some(3)];
    for edit in edits {
        keeps_state(Scenario::launched(Manifest::job(LastState).with_zookeeper()).then_edit(edit), 1, 2, 0);
    }
}
