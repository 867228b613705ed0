//! Whether a run has to end, why, and what comes after it.

use weir_api::{JobState, UpgradeMode};
use weir_core::config::settings;
use weir_core::hand_over::Order;

use super::{restore_point, stability};
use crate::engine::Ask;
use crate::job::observed::Observed;
use crate::job::view::JobView;
use crate::specs::{Class, Target};
use crate::state::{Spec, Stop};
use crate::time::Millis;

#[derive(Clone, Debug, PartialEq)]
pub struct Restart {
    pub cause: Cause,
    pub target: Target,
    pub requires: StateRequirement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The user's or the autoscaler's. A suspension is one too.
    Edit,
    Rollback,
    /// The JobManager is gone, or a session cluster has lost the job.
    Lost,
    CancelledFromOutside,
    Failed,
    /// The health check has found this.
    Unhealthy(String),
    /// A stop has begun whose cause has gone since.
    Revoked,
    Deletion,
}

/// What a stop has to leave behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateRequirement {
    /// The state is given up.
    Nothing,
    /// No state is needed, but none is destroyed: the user names a savepoint, or a stateless job is only being revived.
    Anything,
    /// The newest checkpoint or savepoint.
    LastState,
    /// A savepoint or, if the settings allow and none can be had, the last state.
    Savepoint,
    /// A savepoint, since the checkpoints are about to lose their job.
    FinalSavepoint,
}

impl StateRequirement {
    pub fn is_stateful(self) -> bool {
        !matches!(self, Self::Nothing | Self::Anything)
    }
}

#[derive(Debug, PartialEq)]
pub enum Due {
    Now(Restart),
    /// With no time, it takes news to make one due.
    NotBefore(Option<Millis>),
}

/// Whether a stop may have reached Flink. It is then finished even if its cause has gone, or the job would stay down.
pub fn is_committed<S: Spec>(seen: &Observed<S>) -> Ask<bool> {
    Ok(match seen.job.state.stop() {
        Some(Stop::Savepoint { .. } | Stop::Cancel { .. }) => true,
        Some(Stop::Shutdown { .. }) => seen.view.is_gone() || seen.host.is_shut_down(seen.job)?,
        Some(Stop::Retry { .. }) | None => false,
    })
}

pub fn for_edit<S: Spec>(seen: &Observed<S>) -> Restart {
    let specs = seen.ctx.specs;
    let requires = match specs.desired.spec.upgrade_mode() {
        _ if specs.effect == Class::Redeploy => StateRequirement::Anything,
        _ if seen.ctx.order == Some(Order::StopWithSavepoint) => StateRequirement::Savepoint,
        _ if seen.ctx.order == Some(Order::Stop) => StateRequirement::LastState,
        UpgradeMode::Stateless => StateRequirement::Nothing,
        UpgradeMode::Savepoint => StateRequirement::Savepoint,
        UpgradeMode::LastState => StateRequirement::LastState,
    };
    Restart { cause: Cause::Edit, target: Target::Desired, requires }
}

pub fn for_deletion<S: Spec>(seen: &Observed<S>) -> Restart {
    let saves = seen.ctx.setting(&settings::SAVEPOINT_ON_DELETION);
    let requires = if saves { StateRequirement::FinalSavepoint } else { StateRequirement::Nothing };
    Restart { cause: Cause::Deletion, target: Target::Deployed, requires }
}

/// Whether a job that could not start has had a field corrected that is otherwise no reason to restart.
pub fn is_start_corrected<S: Spec>(seen: &Observed<S>) -> bool {
    let (ctx, job) = (seen.ctx, seen.job);
    let could_not_start = match seen.view {
        JobView::Ended { state, .. } => *state == JobState::Failed && !job.progress.advanced,
        _ if seen.keeps_failing() => true,
        _ => job.is_untouched() && ctx.previous.readiness().is_some_and(|it| it.is_stalled()),
    };
    let is_lenient = |spec: &S| spec.job().is_some_and(|job| job.allow_non_restored_state == Some(true));
    let is_more_lenient = is_lenient(&ctx.specs.desired.spec) && !is_lenient(&job.state.recorded.spec);
    // The stable spec runs, and the user has changed only this in the one that failed.
    let was_rolled_back = job.state.rollback && job.progress.rollback_cause.is_some() && !ctx.specs.is_edited();
    (was_rolled_back && is_more_lenient)
        || (could_not_start && (is_more_lenient || restore_point::corrected_initial(seen).is_some()))
}

/// The restart that no edit asks for: a rollback, or the same spec again.
pub fn unasked<S: Spec>(seen: &Observed<S>, committed: bool) -> Due {
    let (ctx, state) = (seen.ctx, &seen.job.state);
    let requires = if ctx.specs.is_stateless() { StateRequirement::Anything } else { StateRequirement::LastState };
    let again = |cause| Due::Now(Restart { cause, target: ctx.specs.unedited(), requires });

    // The fallback dates from the start of the reconcile, during which the spec may have become stable.
    let trial = (ctx.specs.fallback.is_some() && !state.is_stable()).then(|| ctx.readiness_timer(state));
    if trial.is_some_and(|trial| trial.has_expired()) && (committed || !stability::is_too_soon_to_judge(seen)) {
        return Due::Now(Restart { cause: Cause::Rollback, target: Target::Fallback, requires });
    }
    // Restarting a spec that can still be rolled back would renew its time for ever.
    let may_retry = ctx.specs.fallback.is_none();
    let has_failed = matches!(seen.view, JobView::Ended { state: JobState::Failed, .. });
    // The delay keeps a job that fails at once from making clusters as fast as they start.
    let delay = (has_failed && may_retry && ctx.setting(&settings::RESTART_FAILED_JOB))
        .then(|| ctx.timer(seen.job.state_since(), ctx.operator_setting(&settings::RECONCILE_INTERVAL)));
    match (seen.view, &seen.job.latest.unhealthy) {
        (view, _) if view.is_gone() && (!S::OWNS_CLUSTER || ctx.setting(&settings::JM_RECOVERY_ENABLED)) => {
            again(Cause::Lost)
        }
        (JobView::Ended { state: JobState::Canceled, .. }, _) => again(Cause::CancelledFromOutside),
        _ if delay.is_some_and(|delay| delay.has_expired()) => again(Cause::Failed),
        (_, Some(problem)) if may_retry => again(Cause::Unhealthy(problem.clone())),
        _ if committed => again(Cause::Revoked),
        _ => Due::NotBefore(trial.or(delay).and_then(|timer| timer.pending())),
    }
}

#[cfg(test)]
mod tests {
    use weir_api::JobState::{Canceled, Failed, Finished};

    use super::StateRequirement::{Anything, LastState};
    use super::*;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;
    use crate::job::memory::Calm;
    use crate::job::stored_point::StoredPoint;
    use crate::reason::{Readiness, Reason};

    fn again(cause: Cause) -> Due {
        Due::Now(Restart { cause, target: Target::Desired, requires: LastState })
    }

    #[test]
    fn an_edit_requires_what_its_upgrade_mode_says() {
        table! { |seen| Ok(for_edit(seen).requires);
            [] => StateRequirement::Savepoint,
            [Mode(UpgradeMode::LastState)] => LastState,
            [Mode(UpgradeMode::Stateless)] => StateRequirement::Nothing,
            [REDEPLOY] => Anything,
        }
    }

    #[test]
    fn a_stop_that_may_have_reached_flink_is_committed() {
        let shutdown = || Stopping(Stop::Shutdown { untouched: false, registered: false });
        table! { |seen| is_committed(seen);
            [] => false,
            [Stopping(Stop::Retry { since: NOW, failures: 1, generation: GENERATION })] => false,
            [Stopping(Stop::Cancel { since: NOW })] => true,
            [shutdown()] => false,
            [shutdown(), GONE] => true,
            [shutdown(), JobManagerShutDown] => true,
        }
    }

    #[test]
    fn a_start_that_failed_is_retried_once_what_it_starts_from_is_corrected() {
        const LENIENT: &str = r#"{"job": {"allowNonRestoredState": true}}"#;
        let new_path = Edit(r#"{"job": {"initialSavepointPath": "/sp/other"}}"#);
        table! { |seen| Ok(is_start_corrected(seen));
            [ended(Failed), NoCheckpointYet, Edit(LENIENT)] => true,
            [ended(Failed), NoCheckpointYet, FirstRun, new_path] => true,
            [ended(Failed), NoCheckpointYet] => false,
            [ended(Failed), NoCheckpointYet, Always(LENIENT)] => false,
            [ended(Failed), Edit(LENIENT)] => false,
            [ended(Finished), NoCheckpointYet, Edit(LENIENT)] => false,
            [crashing(), INERT, stalled(Reason::CrashLoopBackOff), Edit(LENIENT)] => true,
            [crashing(), stalled(Reason::CrashLoopBackOff), Edit(LENIENT)] => false,
            [down(), INERT, Reported(Readiness::reconciling(Reason::JobManagerStarting, "")), Edit(LENIENT)] => false,
        }
    }

    #[test]
    fn a_job_that_is_down_is_started_again_if_the_settings_allow() {
        let no_recovery = || set(&settings::JM_RECOVERY_ENABLED, "false");
        let restarts = || set(&settings::RESTART_FAILED_JOB, "true");
        let revived = Restart { cause: Cause::Lost, target: Target::Desired, requires: Anything };
        let stable = Restart { cause: Cause::Lost, target: Target::Deployed, requires: LastState };
        table! { |seen| Ok(unasked(seen, is_committed(seen)?));
            [] => Due::NotBefore(None),
            [restarts()] => Due::NotBefore(None),
            [GONE] => again(Cause::Lost),
            [GONE, Mode(UpgradeMode::Stateless), Stored(StoredPoint::Empty)] => Due::Now(revived),
            [GONE, RolledBack] => Due::Now(stable),
            [GONE, no_recovery()] => Due::NotBefore(None),
            [GONE, no_recovery(), SessionJob] => again(Cause::Lost),
            [ended(Canceled)] => again(Cause::CancelledFromOutside),
            [ended(Failed)] => Due::NotBefore(None),
            [ended(Failed), restarts()] => again(Cause::Failed),
            [ended(Failed), restarts(), Recorded(10)] => Due::NotBefore(Some(ago(-50))),
            [Unhealthy] => again(Cause::Unhealthy("it is sick".into())),
            [Stopping(Stop::Cancel { since: NOW })] => again(Cause::Revoked),
        }
    }

    #[test]
    fn a_spec_on_trial_is_rolled_back_when_its_time_is_up_and_not_restarted_before() {
        let rollback = || Due::Now(Restart { cause: Cause::Rollback, target: Target::Fallback, requires: LastState });
        let just_seen = || WasCalm(Calm { current: Some((NOW, None)), first: Some(NOW) });
        table! { |seen| Ok(unasked(seen, is_committed(seen)?));
            [OnTrial] => Due::NotBefore(Some(ago(-240))),
            [OnTrial, Unhealthy] => Due::NotBefore(Some(ago(-240))),
            [OnTrial, ended(Failed), set(&settings::RESTART_FAILED_JOB, "true")] => Due::NotBefore(Some(ago(-240))),
            [OnTrial, Recorded(300)] => rollback(),
            [OnTrial, Recorded(300), just_seen()] => Due::NotBefore(None),
            [OnTrial, Recorded(300), just_seen(), Stopping(Stop::Cancel { since: NOW })] => rollback(),
            [NeverStable, Recorded(300)] => Due::NotBefore(None),
        }
    }
}
