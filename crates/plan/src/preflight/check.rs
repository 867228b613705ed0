//! The check of one generation, whatever a host tries out for it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use weir_core::config::settings;

use super::failure::{Failure, Finding};
use crate::context::Context;
use crate::engine::{Effects, poll_interval};
use crate::event::{Component, Event};
use crate::inspection::Series;
use crate::reason::{Readiness, Reason, cut};
use crate::specs::{Class, Target};
use crate::state::{Spec, State};
use crate::time::{self, Millis};

/// The delay before what has failed is tried again. It grows with the time that it has failed for.
const RETRY_DELAY: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(30));

/// How far a host has got.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Passed,
    /// Completes "Waiting for".
    Pending(&'static str),
    /// The first of these is reported, unless status has another already.
    Failed(Vec<Finding>),
    Inconclusive(String),
    /// It has failed, and this is why it cannot be repeated.
    Unrepeatable(String),
}

/// What is remembered of the check between reconciles.
#[derive(Clone, Debug)]
pub struct Preflight {
    generation: i64,
    began: Millis,
    cleared: bool,
    /// Outlives a status that reports something else for a while.
    failure: Option<Failure>,
    /// When the host last tried what it has to wait to repeat.
    pub tried: Option<Millis>,
    /// When the dry run, or after it the trial pods, began to be waited for.
    pub waiting_since: Option<Millis>,
    /// The trial pods, once the dry run has passed.
    pub pods: Option<Arc<[Arc<Value>]>>,
    /// The host has nothing more to try, and only an inspection is left.
    pub(super) is_tried_out: bool,
    /// When the first inspection was begun.
    pub(super) inspected_since: Option<Millis>,
}

/// What a check needs of trial pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TrialPods {
    #[default]
    Unwanted,
    /// Any that exist are left alone.
    Kept,
    /// It creates or waits for some.
    Wanted,
}

/// What a host has made of it in this reconcile.
pub struct Attempt {
    pub check: Check,
    pub preflight: Preflight,
    pub effects: Effects,
    pub trial_pods: TrialPods,
    pub series: Option<Series>,
}

/// An attempt, judged.
#[derive(Clone, Debug)]
pub struct Checked {
    /// `None` lets the restart through.
    pub hold: Option<Readiness>,
    pub preflight: Preflight,
    pub effects: Effects,
    pub trial_pods: TrialPods,
    pub series: Option<Series>,
}

impl Preflight {
    /// The check of this generation: the one that is remembered, or a new one that knows what status says.
    pub fn resume<S: Spec>(ctx: &Context<S>, remembered: Option<&Self>) -> Self {
        remembered.filter(|it| it.generation == ctx.generation).cloned().unwrap_or_else(|| Self {
            generation: ctx.generation,
            began: ctx.now,
            // Only an edit that has passed joins the queue.
            cleared: !ctx.is_new_generation() && ctx.previous.readiness().is_some_and(|it| it.reason.is_queued()),
            failure: ctx.current_stall(&[Reason::PreflightFailed]).and_then(|stall| Failure::decode(&stall.message)),
            tried: None,
            waiting_since: None,
            pods: None,
            is_tried_out: false,
            inspected_since: None,
        })
    }

    /// Only a new spec is checked: not a suspension, a rollback or a recovery, and not once the job may have been told
    /// to stop.
    pub fn is_due<S: Spec>(&self, ctx: &Context<S>, state: &State<S>, target: Target) -> bool {
        let is_upgrade = ctx.specs.effect > Class::Record
            && !ctx.specs.is_rollback(target)
            && !ctx.specs[target].spec.is_suspended();
        is_upgrade && state.is_unstopped() && !self.cleared && ctx.setting(&settings::PREFLIGHT_ENABLED)
    }

    /// What the last check found, if it failed.
    pub fn finding(&self) -> Option<&Finding> {
        self.failure.as_ref().map(|failure| &failure.finding)
    }

    pub fn failure(&self) -> Option<Readiness> {
        self.failure.as_ref().map(Failure::readiness)
    }

    pub fn retry_delay(&self, now: Millis) -> Duration {
        (time::between(self.began, now) / 10).clamp(RETRY_DELAY.0, RETRY_DELAY.1)
    }

    /// Until when it is too soon to repeat what was last tried.
    pub fn retry_at(&self, now: Millis) -> Option<Millis> {
        Some(time::after(self.tried?, self.retry_delay(now))).filter(|end| now < *end)
    }

    /// Whatever the earlier stages had found is mended.
    pub(super) fn tried_out(self) -> Self {
        let failure =
            self.failure.filter(|failure| matches!(failure.finding, Finding::Inspected(_) | Finding::Uninspected(_)));
        Self { is_tried_out: true, failure, ..self }
    }

    pub fn attempt(self, check: Check) -> Attempt {
        Attempt { check, preflight: self, effects: Effects::none(), trial_pods: TrialPods::Unwanted, series: None }
    }
}

impl Attempt {
    pub fn until(self, deadline: Option<Millis>) -> Self {
        Self { effects: self.effects.until(deadline), ..self }
    }

    pub fn judge<S: Spec>(self, ctx: &Context<S>) -> Checked {
        let Self { check, preflight, effects, trial_pods, series } = self;
        let earlier = preflight.failure.clone();
        let (failure, pending, warning) = match check {
            Check::Passed => (None, None, None),
            Check::Inconclusive(why) => (None, None, Some(inconclusive(&why))),
            Check::Pending(what) => (earlier, Some(what), None),
            Check::Failed(findings) => (Failure::among(&findings, earlier), None, None),
            Check::Unrepeatable(why) => (earlier.map(|failure| failure.unconfirmed(&why)), None, None),
        };
        // No watch reports that the cause is mended.
        let poll =
            poll_interval(&ctx.specs.process, time::between(preflight.began, ctx.now)).max(Duration::from_secs(1));
        let effects = effects.events(warning).until(failure.as_ref().map(|_| time::after(ctx.now, poll)));
        let waiting = pending.map(|what| Readiness::reconciling(Reason::Preflight, format!("Waiting for {what}")));
        let hold = failure.as_ref().map(Failure::readiness).or(waiting);
        Checked {
            preflight: Preflight { cleared: hold.is_none(), failure, ..preflight },
            hold,
            effects,
            trial_pods,
            series,
        }
    }
}

fn inconclusive(why: &str) -> Event {
    let message = format!("The upgrade goes ahead with its check unfinished: {}", cut(why, 1024));
    Event::warning(Component::Operator, Reason::PreflightInconclusive, message)
}
