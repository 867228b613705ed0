//! Whether the recorded spec has been seen working. This is where a spec becomes stable.

use std::time::Duration;

use weir_api::JobState;
use weir_core::config::settings;

use crate::engine::Ask;
use crate::job::hand_over_gate::{self, Passage};
use crate::job::memory::Calm;
use crate::job::observed::{CALM, Observed};
use crate::job::view::JobView;
use crate::state::Spec;
use crate::time::{self, Millis};

/// The time allowed for a checkpoint to complete, when judging whether one is due before the deadline.
const CHECKPOINT_ALLOWANCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trial {
    pub passed: bool,
    pub calm: Calm,
    /// When it will have passed, if nothing happens.
    pub deadline: Option<Millis>,
}

impl Trial {
    pub fn is_news<S>(&self, seen: &Observed<S>) -> bool {
        self.passed || self.calm != seen.job.memory.run.calm
    }
}

/// `None` for a spec that is not on trial.
pub fn assess<S: Spec>(seen: &Observed<S>) -> Ask<Option<Trial>> {
    let (state, calm) = (&seen.job.state, seen.job.memory.run.calm);
    if state.is_stable() || state.rollback || !state.is_undisturbed() {
        return Ok(None);
    }
    // A wrong "stable" would cost the way back, or let a bad build on to the next job, so running tasks are not enough.
    let needs_proof =
        seen.ctx.setting(&settings::ROLLBACK_ENABLED) || state.rollout.is_some() || seen.job.progress.gate.is_some();
    let trial = |passed, calm| Trial { passed, calm, deadline: None };
    Ok(Some(match seen.view {
        JobView::Absent => trial(false, calm),
        _ if hand_over_gate::passage(seen)? != Passage::Proper => trial(false, Calm { current: None, ..calm }),
        JobView::Ended { state, .. } => trial(*state == JobState::Finished, calm),
        view if !view.is_working() || seen.recent_exception().is_some() => trial(false, Calm { current: None, ..calm }),
        _ if !needs_proof || has_checkpointed(seen)? => trial(true, calm),
        _ => by_calm(seen)?,
    }))
}

fn has_checkpointed<S: Spec>(seen: &Observed<S>) -> Ask<bool> {
    let job = seen.job;
    let completed = seen.ctx.flink().checkpoints(job.id())?.ok().and_then(|all| all.completed.as_ref());
    // A rescale in place has checkpoints from before it.
    let is_new_run = job.state.since <= job.status.start_time.as_deref().and_then(|it| it.parse().ok()).unwrap_or(0);
    Ok(completed.is_some_and(|completed| is_new_run || completed.time >= job.state.since))
}

/// A spell with no restart will do, unless a checkpoint is to be expected before the time is up.
fn by_calm<S: Spec>(seen: &Observed<S>) -> Ask<Trial> {
    let (ctx, job, calm) = (seen.ctx, seen.job, seen.job.memory.run.calm);
    let restarts = ctx.flink().counters(job.id())?.ok().map(|counters| counters.restarts);
    let (since, restarts) = match calm.current {
        Some((since, before)) if before.zip(restarts).is_none_or(|(before, now)| before == now) => {
            (since, restarts.or(before))
        }
        _ => (ctx.now, restarts),
    };
    let calm = Calm { current: Some((since, restarts)), first: calm.first.or(Some(since)) };

    let deadline = time::after(job.state.since, ctx.setting(&settings::READINESS_TIMEOUT));
    let started = job.state_since().max(job.state.since);
    let is_expected =
        |interval| time::after(started, Duration::from_millis(interval) + CHECKPOINT_ALLOWANCE) <= deadline;
    let will_do = ctx.flink().checkpointing(job.id())?.is_ok_and(|it| !it.interval.is_some_and(is_expected));
    let spell = ctx.timer(since, CALM);
    Ok(Trial { passed: will_do && spell.has_expired(), calm, deadline: spell.pending().filter(|_| will_do) })
}

/// Whether a job is working, but has not been watched for long enough to be judged, as after an operator restart.
pub fn is_too_soon_to_judge<S: Spec>(seen: &Observed<S>) -> bool {
    let Calm { current, first } = seen.job.memory.run.calm;
    current.is_some() && first.is_some_and(|first| !seen.ctx.timer(first, CALM).has_expired())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::FlinkQuery;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;

    /// All its tasks have run for this many seconds, and it had restarted once by then.
    fn calm_for(seconds: i64) -> Calm {
        Calm { current: Some((ago(seconds), Some(1))), first: Some(ago(seconds)) }
    }

    #[test]
    fn a_spec_is_stable_once_it_is_seen_working() {
        table! { |seen| Ok(assess(seen)?.map(|trial| trial.passed));
            [] => None,
            [RolledBack] => None,
            [NeverStable, Rescaling] => None,
            [NeverStable, NoCheckpointYet] => Some(true),
            [NeverStable, ended(JobState::Finished)] => Some(true),
            [NeverStable, ended(JobState::Failed)] => Some(false),
            [NeverStable, ABSENT] => Some(false),
            [NeverStable, RESTARTING] => Some(false),
            [NeverStable, JustThrew] => Some(false),
        }
    }

    #[test]
    fn with_rollback_on_that_takes_a_checkpoint_or_a_calm_spell() {
        let never = || CheckpointsEvery(None);
        let calm = |seconds| WasCalm(calm_for(seconds));
        let no_counters = FlinkFails(|query| matches!(query, FlinkQuery::Counters(_)));
        table! { |seen| Ok(assess(seen)?.map(|trial| (trial.passed, trial.deadline)));
            [OnTrial] => Some((true, None)),
            [OnTrial, Recorded(50), Checkpoints(checkpoint(55))] => Some((true, None)),
            [OnTrial, Recorded(10)] => Some((true, None)),
            [OnTrial, Recorded(5)] => Some((false, None)),
            [OnTrial, NoCheckpointYet, calm(15), Restarts(1)] => Some((false, None)),
            [OnTrial, NoCheckpointYet, calm(15), Restarts(1), CheckpointsEvery(Some(290))] => Some((false, None)),
            [OnTrial, NoCheckpointYet, calm(15), Restarts(1), CheckpointsEvery(Some(291))] => Some((true, None)),
            [OnTrial, NoCheckpointYet, calm(15), Restarts(1), never()] => Some((true, None)),
            [OnTrial, NoCheckpointYet, calm(15), no_counters, never()] => Some((true, None)),
            [OnTrial, NoCheckpointYet, calm(10), Restarts(1), never()] => Some((false, Some(ago(-5)))),
            [OnTrial, NoCheckpointYet, calm(15), Restarts(2), never()] => Some((false, Some(ago(-15)))),
            [OnTrial, calm(15), FLINK_AWAY] => Some((false, None)),
        }
    }

    #[test]
    fn a_job_that_has_only_just_been_seen_working_is_not_judged() {
        table! { |seen| Ok(is_too_soon_to_judge(seen));
            [] => false,
            [WasCalm(calm_for(14))] => true,
            [WasCalm(calm_for(15))] => false,
            [WasCalm(Calm { current: None, ..calm_for(14) })] => false,
        }
    }
}
