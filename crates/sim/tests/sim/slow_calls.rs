//! Time that passes unseen while the job moves on: in slow calls, or behind a clock that steps back.

use weir_api::UpgradeMode::LastState;
use weir_plan::StepKind;
use weir_sim::Action::*;
use weir_sim::InjectedFault::{LoseReply, SlowReply, SlowRequest};
use weir_sim::{Call, Manifest, Scenario};

/// The job takes its first checkpoint and loses its JobManager, all while Weir waits for one answer.
#[test]
fn a_run_is_not_taken_to_have_no_state_after_a_slow_answer() {
    let reason = |slow, after, lost_after| {
        let story = [
            Edit(|it| it.suspended = false),
            Wait(after),
            Inject(Call::JOBS, slow),
            In(lost_after, &DeleteJobManager(false)),
            Wait(30),
        ];
        let unstarted =
            Scenario::new(Manifest { suspended: true, ..Manifest::job(LastState).with(Manifest::NO_SEARCH) });
        unstarted.then(story).calm().expect("every promise is kept").reason
    };
    for slow in [SlowRequest(9_900), SlowReply(9_900)] {
        let reasons: Vec<_> = (4..10).flat_map(|after| (5..10).map(move |lost| reason(slow, after, lost))).collect();
        assert!(reasons.contains(&"UpgradeFailed".into()), "{reasons:?}");
    }
}

/// By the wall clock, no time passes between the submission and the next reconcile.
#[test]
fn a_submission_is_not_taken_to_have_failed_after_the_clock_steps_back() {
    let reason = |lost_after| {
        let story = [
            Latency(30_000),
            Inject(Call::Step(StepKind::Submit), LoseReply),
            Edit(|it| it.suspended = false),
            In(lost_after, &KillJobManagerPod),
            In(lost_after, &StepClock(-30)),
            In(lost_after, &Latency(400)),
            Wait(300),
        ];
        let unstarted = Scenario::new(Manifest { suspended: true, ..Manifest::session_job(LastState) });
        unstarted.then(story).calm().expect("every promise is kept").reason
    };
    let reasons: Vec<_> = (25..150).step_by(10).map(reason).collect();
    assert!(reasons.contains(&"RestoreFailed".into()), "{reasons:?}");
}
