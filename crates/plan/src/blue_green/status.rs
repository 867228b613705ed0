//! What a FlinkBlueGreenDeployment says of itself, and when it is next reconciled.

use std::time::Duration;

use weir_api::{FlinkBlueGreenDeploymentStatus as Status, JobState};
use weir_core::config::settings;

use super::context::Context;
use super::decide::WAY_OUT;
use super::specs::Specs;
use crate::engine::{Wait, poll_interval};
use crate::reason::{Readiness, ReadyState, Reason, Stamp};
use crate::time::{self, Millis};

/// A side writes its own status meanwhile, so a write to it may well conflict twice.
const REPORTED_FAILURES: u32 = 3;

/// A side that keeps restarting is fit for a savepoint only for moments. That is no progress, so a stall stands, and
/// waiting becomes one. It takes and returns the time since which a switch has been waiting for its savepoint.
pub fn escalate(ctx: &Context, wait: Wait, since: Option<Millis>) -> (Wait, Option<Millis>) {
    use Reason::{AwaitingActiveSide, SavepointError, Savepointing};
    if wait.readiness.is_stalled() || !matches!(wait.readiness.reason, AwaitingActiveSide | Savepointing) {
        return (wait, None);
    }
    let is_same_generation = ctx.previous.generation == Some(ctx.specs.generation);
    let stall = ctx.previous.stall(&[SavepointError, AwaitingActiveSide]).filter(|_| is_same_generation);
    let since = since.unwrap_or(ctx.now);
    let wait = match (stall, ctx.timer(since, &settings::BLUE_GREEN_ABORT_GRACE_PERIOD).pending()) {
        (Some(stall), _) => wait.map(|_| stall),
        _ if wait.readiness.reason == Savepointing => wait,
        (None, Some(end)) => wait.until(end),
        (None, None) => wait.map(|it| Readiness::stalled(it.reason, format!("{}. {WAY_OUT}", it.message))),
    };
    (wait, Some(since))
}

/// Failing steps come before what was decided, and an invalid spec before both.
pub fn summarize(ctx: &Context, wait: Wait) -> Wait {
    let Wait { readiness, effects } = wait;
    let is_awaited = readiness.is_ready() || readiness.reason == Reason::Routing;
    let steps = effects.steps.iter().chain(effects.best_effort.iter().filter(|_| is_awaited));
    let failing = ctx.retries.describe(steps, REPORTED_FAILURES);
    let readiness = failing.map_or(readiness, |message| Readiness::stalled(Reason::Error, message));
    Wait { readiness: ctx.specs.refusal.clone().map(|it| it.besides(&readiness)).unwrap_or(readiness), effects }
}

pub fn with_readiness(mut status: Status, readiness: &Readiness, stamp: &Stamp) -> Status {
    (status.observed_generation, status.conditions) =
        (Some(stamp.generation), Some(stamp.conditions(readiness).into()));
    status.job_status.get_or_insert_default().state = Some(match (readiness.state, &readiness.reason) {
        (ReadyState::Ready, Reason::Suspended) => JobState::Suspended,
        (ReadyState::Ready, Reason::Finished) => JobState::Finished,
        (ReadyState::Ready, _) => JobState::Running,
        (ReadyState::Reconciling, _) => JobState::Reconciling,
        (ReadyState::Stalled, _) => JobState::Failing,
    });
    Status { error: readiness.is_stalled().then(|| readiness.message.to_string()), ..status }
}

/// Watches report the sides and the Ingress, so polling is only a safety net.
pub fn requeue_after(specs: &Specs, wait: &Wait, now: Millis) -> Duration {
    let fastest = poll_interval(&specs.process, Duration::ZERO);
    let poll = match wait.readiness.state {
        _ if !wait.effects.steps.is_empty() => fastest,
        ReadyState::Reconciling => specs.settings.get(&settings::BLUE_GREEN_RESCHEDULE_INTERVAL),
        _ => specs.process.get(&settings::RECONCILE_INTERVAL),
    };
    wait.effects.deadline.map_or(Duration::MAX, |deadline| time::between(now, deadline)).min(poll.max(fastest))
}
