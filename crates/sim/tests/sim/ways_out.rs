//! A job that cannot start or stop as it should names the cause, and what it offers works.

use weir_api::UpgradeMode::{LastState, Savepoint, Stateless};
use weir_sim::Action::*;
use weir_sim::{Build, Manifest, Scenario, Transcript};

use crate::endings::{keeps_state, release};

const CAUSE: &str = "Cannot map checkpoint/savepoint state";

fn told(scenario: Scenario) -> Transcript {
    scenario.transcript().expect("every promise is kept")
}

/// An upgrade to a build whose state does not restore, for each way in which Flink shows that.
fn unrestorable() -> impl Iterator<Item = (Scenario, u32)> {
    let standalone = Manifest { standalone: true, ..Manifest::job(LastState).with_ha() };
    [(Manifest::job(Savepoint).with_ha(), 1), (Manifest::job(Savepoint), 1), (standalone, 0)].into_iter().map(
        |(manifest, savepoints)| (Scenario::launched(manifest).then_edit(|it| it.build = Build::Crashes), savepoints),
    )
}

#[test]
fn a_job_that_cannot_restore_names_the_cause_the_edit_and_its_state() {
    for (scenario, _) in unrestorable() {
        let Transcript { message, .. } = told(scenario);
        let lines: Vec<_> = message.lines().collect();
        assert!(lines[0].contains(CAUSE) && lines[1].contains("revert the edit of spec.image"), "{message}");
        assert!(lines[2].contains("allowNonRestoredState") && lines[3].contains("state is safe in /"), "{message}");
    }
}

#[test]
fn a_nonce_is_no_edit_to_revert() {
    let lost = Scenario::launched(Manifest { build: Build::Fails, ..Manifest::job(LastState) }).then([Wait(60)]);
    let message = told(lost.then([Edit(|it| (it.restart_nonce, it.build) = (Some(1), Build::Throws))])).message;
    assert!(message.contains("revert the edit of spec.image."), "{message}");
}

#[test]
fn a_job_manager_that_comes_back_with_no_job_is_noticed_at_once() {
    let started = |manifest: Manifest| Scenario::new(Manifest { build: Build::Crashes, ..manifest.with_ha() });
    let transcript = told(started(Manifest::job(Savepoint)));
    assert_eq!((transcript.outcome.reason.as_str(), transcript.messages("Missing")), ("JobFailed", vec![]));

    // The pod, and with it the log, is gone by the time that an edit has put other words in status.
    let forgotten = started(Manifest::job(Savepoint)).then([KillJobManagerPod, Edit(|it| it.invalid = true)]);
    let message = told(forgotten.then([KillOperator(5), Revert])).message;
    assert!(message.contains(CAUSE), "{message}");
}

#[test]
fn a_job_manager_that_exits_before_it_is_first_ready_is_explained_alike() {
    let running = Scenario::launched(Manifest::job(Savepoint).with_ha());
    let unready = running.then([MissProbes, Edit(|it| it.build = Build::Crashes)]);
    let Transcript { outcome, message, .. } = told(unready.clone());
    assert!(outcome.reason == "JobFailed" && message.contains(CAUSE), "{message}");
    keeps_state(unready.then([Revert]), 1, 2, 1);
}

#[test]
fn reverting_or_dropping_the_state_that_does_not_restore_starts_the_job() {
    for (scenario, savepoints) in unrestorable() {
        keeps_state(scenario.clone().then([Revert]), 1, 2, savepoints);
        let outcome = scenario.calmly().then_edit(|it| it.allows_dropping_state = true).sweep().unwrap();
        assert_eq!((outcome.reason.as_str(), outcome.lineage, outcome.runs), ("Running", Some(1), 2), "{outcome:?}");
    }
}

#[test]
fn an_edit_that_tries_nothing_leaves_a_stall_as_it_is() {
    let idle = Edit(|it| it.settings.push(Manifest::KEEP_ONE));
    let crashing = Scenario::new(Manifest { build: Build::Restarts, ..Manifest::job(Stateless) });
    let cut_off = Scenario::launched(Manifest::job(Stateless)).then([Partition(3000), Wait(100)]);
    for stalled in [crashing, cut_off] {
        let (before, after) = (told(stalled.clone()), told(stalled.then([idle])));
        let warnings = |it: &Transcript| it.messages(&it.outcome.reason).len();
        assert_eq!((warnings(&before), &before.message), (warnings(&after), &after.message));
    }
}

#[test]
fn a_rollback_names_the_cause_and_its_remedy_applies() {
    let manifest = Manifest::job(Savepoint).with_ha().with(Manifest::ROLLBACK);
    let rolled_back = Scenario::launched(manifest).then_edit(|it| it.build = Build::Crashes);
    let lenient = told(rolled_back.clone().then_edit(|it| it.allows_dropping_state = true)).outcome;
    assert_eq!((lenient.reason.as_str(), lenient.lineage, lenient.runs), ("Running", Some(1), 3), "{lenient:?}");

    let transcript = told(rolled_back.then([KillOperator(5), KillJobManagerPod]));
    assert_eq!(transcript.outcome.reason, "RolledBack");
    assert!(transcript.message.contains(CAUSE) && transcript.messages("Rollback")[0].contains(CAUSE), "{transcript:?}");
}

#[test]
fn an_edit_that_breaks_savepoints_is_held() {
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(Savepoint)] {
        let held = Scenario::launched(manifest.with(Manifest::NO_PREFLIGHT))
            .then_edit(|it| it.settings.push(Manifest::UNWRITABLE_SAVEPOINTS));
        assert_eq!(keeps_state(held.clone(), 1, 1, 0).reason, "SavepointError");
        assert_eq!(keeps_state(held.clone().calmly().then([Revert]), 1, 1, 0).reason, "Running");
        keeps_state(held.calmly().then_edit(|it| it.mode = Some(LastState)), 1, 2, 0);
    }
}

#[test]
fn a_fallback_is_announced_before_and_reported_after() {
    let upgrade = |trouble| told(Scenario::launched(Manifest::job(Savepoint).with_ha()).then([trouble, Edit(release)]));
    let failed = upgrade(SavepointsFail(true));
    assert!(failed.messages("SavepointError")[0].contains("after 3 failures"), "{failed:?}");
    for transcript in [failed, upgrade(Partition(60))] {
        assert_eq!(transcript.messages("SavepointFallback").len(), 1, "{transcript:?}");
    }
    assert_eq!(upgrade(Wait(0)).messages("SavepointFallback"), [""; 0]);
}

#[test]
fn state_that_is_given_up_is_named_and_can_be_taken_back() {
    let mistyped = Edit(|it| (it.initial_savepoint, it.redeploy_nonce) = (Some("/sp/typo".into()), Some(1)));
    let again = Edit(|it| (it.initial_savepoint, it.redeploy_nonce) = (Some("/sp/slip".into()), Some(2)));
    let unretained = Manifest::job(LastState).with_ha().with(Manifest::NO_RETENTION);
    for manifest in [Manifest::job(Savepoint), unretained, Manifest::session_job(Savepoint)] {
        let scenario = Scenario::launched(manifest.with(Manifest::NO_PREFLIGHT))
            .then([mistyped])
            .then([again])
            .then([FollowAdvice]);
        let transcript = told(scenario);
        assert_eq!((transcript.outcome.reason.as_str(), transcript.outcome.lineage), ("Running", Some(1)));
        let [named] = transcript.messages("StateDiscarded")[..] else { panic!("{transcript:?}") };
        let resumed = transcript.messages("Submit").pop().unwrap().trim_start_matches("Starting the job from ");
        assert!(named.contains(resumed), "{named} does not name {resumed}");
    }
    let emptied =
        Scenario::launched(Manifest::job(Savepoint)).then_edit(|it| (it.mode, it.release) = (Some(Stateless), 2));
    assert!(told(emptied).messages("StateDiscarded")[0].contains("/chk-"));
}

#[test]
fn a_job_that_ended_unseen_says_where_to_go_on_from() {
    let unseen = [KillOperator(60), CancelFromOutside, In(5, &KillJobManagerPod), Wait(70)];
    let scenario = Scenario::launched(Manifest::job(Savepoint).with_ha()).then(unseen);
    assert_eq!(told(scenario.clone()).outcome.reason, "JobMissing");
    let outcome = told(scenario.then([FollowAdvice])).outcome;
    assert_eq!((outcome.reason.as_str(), outcome.lineage), ("Running", Some(1)));
}
