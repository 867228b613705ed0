//! Whether a run has to end, why, and what comes after it.

use weir_api::{JobState, UpgradeMode};
use weir_core::config::settings;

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
        _ => job.is_untouched() && ctx.previous.readiness().is_some_and(|it| it.is_stalled()),
    };
    let is_lenient = |spec: &S| spec.job().is_some_and(|job| job.allow_non_restored_state == Some(true));
    let is_more_lenient = is_lenient(&ctx.specs.desired.spec) && !is_lenient(&job.state.recorded.spec);
    could_not_start && (is_more_lenient || restore_point::corrected_initial(seen).is_some())
}

/// The restart that no edit asks for: a rollback, or the same spec again.
pub fn unasked<S: Spec>(seen: &Observed<S>, committed: bool) -> Due {
    let (ctx, state) = (seen.ctx, &seen.job.state);
    let requires = if ctx.specs.is_stateless() { StateRequirement::Anything } else { StateRequirement::LastState };
    let again = |cause| Due::Now(Restart { cause, target: ctx.specs.unedited(), requires });

    let trial = (ctx.specs.fallback.is_some() && !state.is_stable()).then(|| ctx.readiness_timer(state));
    if trial.is_some_and(|trial| trial.has_expired()) && (committed || !stability::is_too_soon_to_judge(seen)) {
        return Due::Now(Restart { cause: Cause::Rollback, target: Target::Fallback, requires });
    }
    // Restarting a spec that can still be rolled back would renew its time for ever.
    let may_retry = ctx.specs.fallback.is_none();
    let has_failed = matches!(seen.view, JobView::Ended { state: JobState::Failed, .. });
    // The pause keeps a job that fails at once from making clusters as fast as they start.
    let pause = (has_failed && may_retry && ctx.setting(&settings::RESTART_FAILED_JOB))
        .then(|| ctx.timer(seen.job.state_since(), ctx.operator_setting(&settings::RECONCILE_INTERVAL)));
    match (seen.view, &seen.job.latest.unhealthy) {
        (view, _) if view.is_gone() && (!S::OWNS_CLUSTER || ctx.setting(&settings::JM_RECOVERY_ENABLED)) => {
            again(Cause::Lost)
        }
        (JobView::Ended { state: JobState::Canceled, .. }, _) => again(Cause::CancelledFromOutside),
        _ if pause.is_some_and(|pause| pause.has_expired()) => again(Cause::Failed),
        (_, Some(problem)) if may_retry => again(Cause::Unhealthy(problem.clone())),
        _ if committed => again(Cause::Revoked),
        _ => Due::NotBefore(trial.or(pause).and_then(|timer| timer.pending())),
    }
}
