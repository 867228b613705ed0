//! Blue/green deployments, swept like the other kinds.

use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Outcome, Scenario};

use crate::endings::release;

const BLUE: &str = "ACTIVE_BLUE, sides: blue, Ingress: blue";
const GREEN: &str = "ACTIVE_GREEN, sides: green, Ingress: green";
const ABORTED: &str = "ACTIVE_BLUE, sides: blue green, Ingress: blue";

fn pair() -> Scenario {
    Scenario::launched(Manifest::blue_green(Savepoint))
}

fn aborted() -> Scenario {
    pair().then_edit(|it| it.build = Build::Missing)
}

fn is_starting_green(outcome: &Outcome) -> bool {
    outcome.blue_green.starts_with("TRANSITIONING_TO_GREEN, sides: blue green")
}

/// Sweeps a scenario that ends with this release of the good build active, on its first lineage.
#[track_caller]
fn ends(scenario: Scenario, sides: &str, reason: &str, release: u32) -> Outcome {
    let outcome = scenario.sweep().expect("every promise is kept");
    assert_eq!((outcome.blue_green.as_str(), outcome.reason.as_str()), (sides, reason), "{outcome:?}");
    assert_eq!(outcome.running, Some((format!("0-Good:{release}"), 1)), "{outcome:?}");
    assert_eq!(outcome.lineage, Some(1), "{outcome:?}");
    outcome
}

#[test]
fn the_state_goes_from_blue_to_green_and_back() {
    assert_eq!(ends(pair().then_edit(release).calmly().then_edit(release), BLUE, "Running", 3).savepoints, 2);
    let last_state = Scenario::launched(Manifest::blue_green(LastState).with_ha()).then_edit(release);
    assert_eq!(ends(last_state, GREEN, "Running", 2).savepoints, 1);
}

#[test]
fn a_stateless_switch_and_a_redeploy_take_no_savepoint() {
    let outcome = Scenario::launched(Manifest::blue_green(Stateless)).then_edit(release).sweep().unwrap();
    assert_eq!((outcome.blue_green.as_str(), outcome.lineage, outcome.savepoints), (GREEN, Some(2), 0));
    let redeploy = pair()
        .then_edit(release)
        .calmly()
        .then_edit(|it| (it.initial_savepoint, it.redeploy_nonce) = (Some("/sp/savepoint-1".into()), Some(1)));
    assert_eq!(ends(redeploy, BLUE, "Running", 2).savepoints, 1);
}

#[test]
fn an_abort_leaves_blue_alone_and_the_next_edit_takes_a_new_savepoint() {
    assert_eq!(ends(aborted(), ABORTED, "Aborted", 1).runs, 1);
    assert_eq!(ends(aborted().calmly().then_edit(release), GREEN, "Running", 2).savepoints, 2);
}

#[test]
fn an_aborted_template_never_reaches_the_active_side() {
    let patched = aborted().calmly().then_edit(|it| it.settings.push(Manifest::RESTART_FAILED));
    assert_eq!(ends(patched.clone(), ABORTED, "Aborted", 1).runs, 1);
    assert_eq!(ends(patched.calmly().then_edit(|it| it.build = Build::Good), BLUE, "Running", 1).runs, 1);
}

#[test]
fn an_edit_during_a_switch_starts_it_afresh() {
    let during = |edit| pair().then([Edit(|it| it.build = Build::Missing), Until(is_starting_green), edit]);
    assert_eq!(ends(during(Edit(release)), GREEN, "Running", 2).savepoints, 2);
    assert_eq!(ends(during(Revert), BLUE, "Running", 1).runs, 1);
}

#[test]
fn an_edit_after_the_ingress_has_moved_waits_for_the_switch() {
    let is_routed = |it: &Outcome| it.blue_green.ends_with("Ingress: green");
    ends(pair().then([Edit(release), Until(is_routed), Edit(release)]), BLUE, "Running", 3);
}

#[test]
fn a_suspension_keeps_the_colour_and_waits_for_a_switch() {
    let suspended = pair().then([Edit(release), Until(is_starting_green), Edit(|it| it.suspended = true)]);
    ends(suspended.then_edit(release).calmly().then_edit(|it| it.suspended = false), GREEN, "Running", 3);
}

#[test]
fn a_switch_that_has_begun_is_carried_through_a_pause() {
    for has_begun in [Until(|it| it.reason == "Savepointing"), Until(is_starting_green)] {
        let is_unfinished = Until(|it| {
            assert!(it.blue_green.ends_with("Ingress: blue"), "{it:?}");
            true
        });
        let outcome = pair().then([Edit(release), has_begun, is_unfinished, Pause(true)]).calm().unwrap();
        assert_eq!((outcome.blue_green.as_str(), outcome.lineage), (GREEN, Some(1)), "{outcome:?}");
        assert_eq!(outcome.running, Some(("0-Good:2".into(), 1)));
    }
}

#[test]
fn a_failed_savepoint_is_tried_again() {
    let failing = pair().then([SavepointsFail(true), Edit(release), Wait(20), SavepointsFail(false)]);
    ends(failing, GREEN, "Running", 2);
}

#[test]
fn a_broken_side_is_corrected_in_place() {
    let first = |build| Scenario::new(Manifest { build, ..Manifest::blue_green(Savepoint) });
    ends(first(Build::Missing).then_edit(release), BLUE, "Running", 2);
    ends(first(Build::Fails).then([Wait(60)]).calmly().then_edit(release), BLUE, "Running", 2);
}

#[test]
fn a_lost_side_is_reported_and_not_started_empty() {
    let outcome = pair().then([DeleteSide]).then_edit(release).sweep().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.running), ("Missing", None));
}

#[test]
fn deletion_in_the_middle_of_a_switch_removes_everything() {
    let outcome = pair().then([Edit(release), Until(is_starting_green), Delete]).sweep().unwrap();
    assert_eq!((outcome.blue_green.as_str(), outcome.running), ("", None));
}
