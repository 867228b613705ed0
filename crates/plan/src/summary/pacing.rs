//! How long a resource has been at something, and so when it is overdue and how often it is polled.

use std::time::Duration;

use weir_core::config::settings;

use crate::context::Context;
use crate::engine::{Effects, FAST_POLL, poll_interval};
use crate::state::{Spec, State};
use crate::time::{self, Millis, Timer};

/// How often figures that move on a healthy job are stored when nothing else is.
const FIGURES_INTERVAL: Duration = Duration::from_mins(10);
/// The first such interval has jitter above this, or a fleet would keep in step from the operator's start onwards.
const FIGURES_SOONEST: Duration = Duration::from_mins(2);

#[derive(Clone, Copy, Debug, Default)]
pub struct Pacing {
    /// When the status last changed. Polling eases off from then.
    changed: Option<Millis>,
    figures_due: Option<Millis>,
    /// The current attempt to become ready, and when it began.
    attempt: Option<(Attempt, Millis)>,
}

/// A new spec, a new run or the start of a stop is a new attempt, which gets its full time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Attempt {
    generation: i64,
    recorded: Millis,
    stopping: bool,
}

impl Pacing {
    /// Runs from the start of the current attempt to become ready.
    pub fn attempt_timer<S: Spec>(&self, ctx: &Context<S>, state: &State<S>, limit: Duration) -> Timer {
        ctx.timer(self.attempt(ctx, state).1, limit)
    }

    fn attempt<S: Spec>(&self, ctx: &Context<S>, state: &State<S>) -> (Attempt, Millis) {
        let attempt = Attempt { generation: ctx.generation, recorded: state.since, stopping: state.stop().is_some() };
        self.attempt.filter(|(known, _)| *known == attempt).unwrap_or((attempt, ctx.now))
    }

    pub(super) fn attempting<S: Spec>(self, ctx: &Context<S>, state: &State<S>) -> Self {
        Self { attempt: Some(self.attempt(ctx, state)), ..self }
    }

    pub(super) fn ready(self) -> Self {
        Self { attempt: None, ..self }
    }

    /// Whether figures that move on a healthy job are to be brought up to date, in a status that has `changed` or not.
    pub fn stores_figures(&self, changed: bool, now: Millis) -> bool {
        changed || self.figures_due.is_some_and(|due| now >= due)
    }

    /// After a reconcile that leaves the status for the next one.
    pub fn looked(self, now: Millis) -> Self {
        Self { changed: self.changed.or(Some(now)), ..self }
    }

    /// After a reconcile whose status has `changed` or not.
    pub fn after<S: Spec>(self, ctx: &Context<S>, changed: bool) -> Self {
        let due = match self.figures_due.filter(|_| !changed) {
            Some(due) if ctx.now < due => due,
            Some(_) => time::after(ctx.now, FIGURES_INTERVAL),
            None => time::after(ctx.now, FIGURES_SOONEST + ctx.jitter("figures", FIGURES_INTERVAL - FIGURES_SOONEST)),
        };
        Self { changed: self.changed.filter(|_| !changed).or(Some(ctx.now)), figures_due: Some(due), ..self }
    }

    pub(super) fn requeue_after<S: Spec>(&self, ctx: &Context<S>, effects: &Effects, in_flight: bool) -> Duration {
        let routine = ctx.operator_setting(&settings::RECONCILE_INTERVAL);
        let poll = if !effects.steps.is_empty() || (in_flight && !effects.watched) {
            poll_interval(&ctx.specs.process, time::between(self.changed.unwrap_or(ctx.now), ctx.now))
        } else if in_flight {
            ctx.operator_setting(&settings::PROGRESS_CHECK_INTERVAL).min(routine)
        } else {
            routine
        };
        effects.deadline.map_or(Duration::MAX, |deadline| time::between(ctx.now, deadline)).min(poll.max(FAST_POLL))
    }
}
