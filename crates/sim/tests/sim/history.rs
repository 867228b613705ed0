//! A job's revisions.

use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_plan::StepKind::PutHistory;
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Scenario};

use crate::endings::release;

#[test]
fn each_revision_begins_where_the_one_before_ended_and_costs_two_writes() {
    let kinds = [Manifest::job(Savepoint), Manifest::job(LastState).with_ha(), Manifest::session_job(Savepoint)];
    for manifest in kinds {
        let told = Scenario::new(manifest).then_edit(release).then_edit(release).then([Delete]).transcript().unwrap();
        let revisions = &told.history.revisions;
        assert_eq!(Vec::from_iter(revisions.iter().map(|it| it.number)), [1, 2, 3], "{revisions:?}");
        let endings: Vec<_> = revisions.iter().map(|it| it.ending.clone().unwrap().path).collect();
        assert_eq!(Vec::from_iter(revisions[1..].iter().map(|it| it.from.clone())), endings[..2]);
        assert!(endings.iter().all(Option::is_some) && told.history_writes <= 6, "{told:?}");
    }
}

#[test]
fn a_blue_green_deployments_sides_share_one() {
    let told = Scenario::new(Manifest::blue_green(Savepoint)).then_edit(release).transcript().unwrap();
    assert_eq!(Vec::from_iter(told.history.revisions.iter().map(|it| it.ending.is_some())), [true, false]);
}

#[test]
fn only_a_stateful_spec_that_has_worked_is_a_revision() {
    let writes = Scenario::new(Manifest::job(Stateless)).then_edit(release).transcript().unwrap().history_writes;
    let broken = Scenario::new(Manifest::job(Savepoint)).then_edit(|it| it.build = Build::Throws).then_edit(release);
    assert_eq!((writes, broken.transcript().unwrap().history.revisions.len()), (0, 2));
}

#[test]
fn nothing_waits_for_it() {
    let refused = Scenario::launched(Manifest::job(Savepoint)).then([Deny(PutHistory), Edit(release)]);
    let told = refused.clone().transcript().unwrap();
    assert!(told.outcome.reason == "Running" && told.outcome.runs == 2 && told.events.iter().all(|it| !it.warning));
    assert_eq!(refused.then([Delete]).calm().unwrap().lifecycle, None);
}
