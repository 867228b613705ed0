//! Holds an upgrade back, with the job still running, until what replaces it has been checked.
//!
//! Nothing of a check is stored but its verdict. An operator that restarts checks again.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use weir_api::JobState;
use weir_core::config::settings;

use super::{Host, Order, Pass, Seen, poll_interval};
use crate::change::Class;
use crate::ledger::{Spec, Stop};
use crate::time::{self, Millis};
use crate::verdict::{Verdict, cut};
use crate::{Ask, Component, Event};

pub const CHECKING: &str = "Preflight";
const FAILED: &str = "PreflightFailed";

const OPENING: &str = "The upgrade has not begun, because ";
/// Follows a failure that may have been mended since.
const POSTSCRIPT: &str = " Weir cannot tell whether that has been mended, because ";
/// The pause before what has failed is tried again. It grows with the time that it has failed for.
const PAUSE: (Duration, Duration) = (Duration::from_secs(5), Duration::from_secs(30));

/// How far a host has got with its check.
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

/// Why the new spec would not start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Stays the same while the cause does.
    pub cause: String,
    /// May be reworded with each attempt, so the first wording stays.
    pub detail: Option<String>,
}

/// The check of one generation.
#[derive(Clone, Debug, Default)]
pub struct PreflightRecall {
    generation: i64,
    began: Millis,
    cleared: bool,
    /// Outlives a status that reports something else for a while.
    failure: Option<Verdict>,
    /// When the host last tried what it has to pause between.
    pub tried: Option<Millis>,
    /// When the present stage, the dry run or the probes, began to wait.
    pub waiting_since: Option<Millis>,
    /// The pods to probe with, once the dry run has passed.
    pub probes: Option<Arc<[Arc<Value>]>>,
}

impl<H: Host> Pass<'_, H> {
    /// Why the order has to wait, if it has to.
    pub(super) fn preflight(&mut self, seen: &Seen, order: &Order<H::Spec>) -> Ask<Option<Verdict>> {
        let failure = self.failed_preflight();
        if !self.is_checked(order) || !self.may_be_running(seen, failure.is_some()) {
            return Ok(None);
        }
        let fresh = PreflightRecall {
            generation: self.generation,
            began: self.now,
            failure: failure.clone(),
            ..Default::default()
        };
        self.recall.run.preflight.take_if(|recall| recall.generation != fresh.generation);
        if self.recall.run.preflight.get_or_insert(fresh).cleared {
            return Ok(None);
        }

        let verdict = match H::check(self, order.goal)? {
            Check::Passed => None,
            Check::Inconclusive(why) => {
                let message = format!("The upgrade goes ahead with its check unfinished: {}", cut(&why, 1024));
                self.out.events.push(Event::warning(Component::Operator, "PreflightInconclusive", message));
                None
            }
            Check::Pending(what) => {
                Some(failure.unwrap_or_else(|| Verdict::working(CHECKING, format!("Waiting for {what}"))))
            }
            Check::Failed(findings) => {
                let is_told = |stall: &Verdict| findings.iter().any(|it| stall.message.starts_with(&it.opening()));
                failure.filter(is_told).map(without_postscript).or_else(|| findings.first().map(Finding::verdict))
            }
            Check::Unrepeatable(why) => failure.map(|failure| match failure.message.contains(POSTSCRIPT) {
                true => failure,
                false => {
                    let why = cut(why.trim_end_matches('.'), 1024);
                    Verdict::stalled(FAILED, format!("{}{POSTSCRIPT}{why}.", failure.message))
                }
            }),
        };
        let recall = self.preflight_recall();
        recall.cleared = verdict.is_none();
        recall.failure = verdict.clone().filter(Verdict::is_stalled);
        if let Some(verdict) = &verdict {
            self.set_stop(None);
            if verdict.is_stalled() {
                // No watch reports that the cause is mended.
                let poll = poll_interval(&self.brief.process, self.time_in_preflight());
                self.elapsed(self.now, poll.max(Duration::from_secs(1)));
                self.keep_snapshots(seen)?;
            }
        }
        Ok(verdict)
    }

    /// Only a new spec is: not a suspension, a rollback or a recovery, and not once the job may have been told to stop.
    fn is_checked(&self, order: &Order<H::Spec>) -> bool {
        let unstopped = matches!(self.run().and_then(|run| run.stop.as_ref()), None | Some(Stop::Retry { .. }));
        let is_upgrade = self.brief.effect > Class::Record && !order.goal.rollback && !order.goal.spec.is_suspended();
        unstopped && is_upgrade && self.setting(&settings::PREFLIGHT_ENABLED)
    }

    /// A job that is down has nothing to lose. But one that recovers by itself is not given up for a spec that has `failed`.
    pub(super) fn may_be_running(&self, seen: &Seen, failed: bool) -> bool {
        match seen {
            Seen::Live { job, .. } if job.state == JobState::Cancelling => false,
            Seen::Live { .. } => seen.is_working() || self.trail.advanced || failed,
            Seen::Absent | Seen::Displaced(_) => !self.has_job() || self.trail.advanced || failed,
            Seen::Blip => true,
            Seen::Down(verdict) => !verdict.is_stalled() && (failed || verdict.reason == "Unreachable"),
            Seen::Ending | Seen::Ended { .. } | Seen::Gone => false,
        }
    }

    /// Time in which the check cannot go on does not count against it.
    pub(super) fn interrupt_preflight(&mut self) -> Option<Verdict> {
        if let Some(recall) = &mut self.recall.run.preflight {
            recall.waiting_since = None;
        }
        self.failed_preflight()
    }

    /// The verdict on this generation, if its last check failed.
    fn failed_preflight(&self) -> Option<Verdict> {
        match self.recall.run.preflight.as_ref().filter(|recall| recall.generation == self.generation) {
            Some(recall) => recall.failure.clone(),
            None => self.before.stall(&[FAILED]).filter(|_| self.before.generation == Some(self.generation)),
        }
    }

    pub fn preflight_recall(&mut self) -> &mut PreflightRecall {
        self.recall.run.preflight.get_or_insert_default()
    }

    /// Whether the last check failed for a cause that starts like this.
    pub fn has_failed_for(&self, cause: &str) -> bool {
        self.failed_preflight()
            .is_some_and(|it| it.message.strip_prefix(OPENING).is_some_and(|rest| rest.starts_with(cause)))
    }

    pub fn preflight_pause(&mut self) -> Duration {
        (self.time_in_preflight() / 10).clamp(PAUSE.0, PAUSE.1)
    }

    /// Whether it is too soon to repeat what was last tried.
    pub fn is_pausing_preflight(&mut self) -> bool {
        let pause = self.preflight_pause();
        self.preflight_recall().tried.is_some_and(|tried| !self.elapsed(tried, pause))
    }

    fn time_in_preflight(&mut self) -> Duration {
        time::between(self.preflight_recall().began, self.now)
    }
}

fn without_postscript(failure: Verdict) -> Verdict {
    match failure.message.split_once(POSTSCRIPT) {
        Some((message, _)) => Verdict::stalled(FAILED, message.to_owned()),
        None => failure,
    }
}

impl Finding {
    fn opening(&self) -> String {
        format!("{OPENING}{}", cut(self.cause.trim_end_matches('.'), 2048))
    }

    fn verdict(&self) -> Verdict {
        let detail = self.detail.as_deref().map(|it| format!(": {}", cut(it.trim_end_matches('.'), 1024)));
        let message = format!(
            "{}{}. What runs is left running. Mend the cause and the upgrade goes on by itself, or correct or revert \
             the spec. To upgrade unchecked, set {} to false in spec.flinkConfiguration.",
            self.opening(),
            detail.unwrap_or_default(),
            settings::PREFLIGHT_ENABLED.name()
        );
        Verdict::stalled(FAILED, message)
    }
}
