//! Calls that take up to the client's timeout, while the job moves on.

use weir_api::UpgradeMode::LastState;
use weir_sim::Action::*;
use weir_sim::InjectedFault::{SlowReply, SlowRequest};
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
        let unstarted = Scenario::new(Manifest { suspended: true, ..Manifest::job(LastState) });
        unstarted.then(story).calm().expect("every promise is kept").reason
    };
    for slow in [SlowRequest(9_900), SlowReply(9_900)] {
        let reasons: Vec<_> = (4..10).flat_map(|after| (5..10).map(move |lost| reason(slow, after, lost))).collect();
        assert!(reasons.contains(&"UpgradeFailed".into()), "{reasons:?}");
    }
}
