//! What an inspection finds before an upgrade, swept.

use weir_api::FlinkVersion::{V1_20, V2_2};
use weir_api::UpgradeMode::{LastState, Savepoint};
use weir_plan::StepKind::CreateInspection;
use weir_sim::Action::*;
use weir_sim::Circumstance::StorageAway;
use weir_sim::{Build, Manifest, Scenario};

use crate::endings::{keeps_state, release};

fn mistype(manifest: &mut Manifest) {
    (manifest.initial_savepoint, manifest.redeploy_nonce) = (Some("/sp/typo".into()), Some(1));
}

#[test]
fn an_edit_that_could_not_restore_leaves_the_job_running() {
    let mistakes: [(fn(&mut Manifest), _); _] = [
        (mistype, "no _metadata at /sp/typo"),
        (|it| it.settings.push(Manifest::UNWRITABLE_SAVEPOINTS), "cannot be written"),
        (|it| it.parallelism = 200, "maximum parallelism is 128"),
        (|it| it.build = Build::Throws, "main throws"),
        (|it| it.build = Build::Crashes, "allowNonRestoredState"),
    ];
    for manifest in [Manifest::job(Savepoint), Manifest::session_job(LastState)] {
        for (index, (mistake, words)) in mistakes.into_iter().enumerate() {
            let manifest = if index > 2 { manifest.clone().with(Manifest::RUN_MAIN) } else { manifest.clone() };
            let told = Scenario::launched(manifest).then_edit(mistake).transcript().unwrap();
            assert!(
                told.message.contains(words) && told.outcome.runs == 1 && told.outcome.running.is_some(),
                "{told:?}"
            );
        }
    }
    let held = Scenario::launched(Manifest::job(Savepoint)).then([Edit(mistype), Wait(30), Revert]);
    assert_eq!(keeps_state(held, 1, 1, 0).reason, "Running");
}

#[test]
fn a_flink_that_cannot_read_the_state_is_not_started() {
    let downgrade =
        Scenario::launched(Manifest::job(Savepoint).on(V2_2)).then_edit(|it| (it.version, it.release) = (V1_20, 2));
    let told = downgrade.transcript().unwrap();
    assert!(told.message.contains("format version 6") && told.outcome.runs == 1, "{told:?}");
}

#[test]
fn an_inspection_with_no_answer_holds_nothing_and_clears_nothing() {
    for trouble in [Arrange(StorageAway), Deny(CreateInspection)] {
        let job = || Scenario::launched(Manifest::job(Savepoint));
        let told = job().then([trouble, Edit(release)]).transcript().unwrap();
        assert_eq!((told.outcome.runs, told.messages("PreflightInconclusive").len()), (2, 1), "{told:?}");
        let known = job().then_edit(mistype).then([trouble, Wait(600)]).calm().unwrap();
        assert_eq!((known.reason.as_str(), known.runs), ("PreflightFailed", 1));
    }
}

#[test]
fn no_pod_is_run_for_a_first_start_a_restart_or_the_autoscaler() {
    let job = Scenario::new(Manifest::job(Savepoint).with(Manifest::AUTOSCALER).with(Manifest::RUN_MAIN));
    let told = job.then_edit(|it| it.restart_nonce = Some(1)).then([Overload, Wait(1800)]).transcript().unwrap();
    assert!(told.outcome.runs > 2 && told.inspections == 0, "{told:?}");
}
