//! Turns a decision into what every kind's status says, and into the time of the next pass.

use std::time::Duration;

use weir_api::{Condition, JobState, LifecycleState};
use weir_core::config::{FlinkConfig, settings};

use super::memory::Effort;
use super::{Effects, Host, Pass, Recall, Trail};
use crate::ledger::{Phase, Stop};
use crate::verdict::{Standing, Verdict};
use crate::{Plan, status_error, time};

/// The quickest poll, while something is in flight.
const FAST_POLL: Duration = Duration::from_millis(250);
/// Polling eases off to this fraction of the time since anything moved.
const EASING: u32 = 20;
/// Retries slow down to this, unless the settings say otherwise, and never stop.
const MAX_BACKOFF: Duration = Duration::from_mins(5);
/// How often figures that move on a healthy job are stored when nothing else is.
const FIGURES_INTERVAL: Duration = Duration::from_mins(10);
/// A JobManager in a crash loop is up for moments at a time, which is no recovery.
const CRASHES: [&str; 2] = ["CrashLoopBackOff", "OOMKilled"];

const OTHER_RESTORE_POINT: &str = "\nIf its restore point is the cause, set spec.job.initialSavepointPath to another and change spec.job.savepointRedeployNonce; to start empty, set spec.job.upgradeMode to stateless and change spec.restartNonce.";

/// The status that the pass started from.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub generation: Option<i64>,
    pub conditions: &'a Option<Vec<Condition>>,
    pub error: Option<&'a str>,
    pub lifecycle: Option<LifecycleState>,
}

impl Before<'_> {
    /// The stored verdict, if it was `Stalled` for one of these reasons.
    pub fn stall(&self, reasons: &[&str]) -> Option<Verdict> {
        Verdict::stored_stall(self.conditions).filter(|stall| reasons.contains(&&*stall.reason))
    }

    /// The stored verdict on the job itself, whatever it was.
    pub fn verdict(&self) -> Option<Verdict> {
        let ready = Condition::find(self.conditions, "Ready")?;
        let standing = if ready.is_true() { Standing::Ready } else { Standing::Working };
        let verdict = Verdict { standing, ..Verdict::working(ready.reason.clone()?, ready.message.clone()?) };
        Some(Verdict::stored_stall(self.conditions).unwrap_or(verdict))
    }
}

pub struct Summary {
    pub verdict: Verdict,
    pub error: Option<String>,
    pub lifecycle: LifecycleState,
}

#[derive(Clone, Copy)]
pub struct Pace {
    /// The pass has news.
    moved: bool,
    /// Figures that move on a healthy job, the newest checkpoint among them, are to be brought up to date.
    pub stores_figures: bool,
}

pub fn backoff(config: &FlinkConfig, retry: u32) -> Duration {
    let growth = config.get(&settings::RETRY_INTERVAL_MULTIPLIER).max(1.0).powf(retry.saturating_sub(1).into());
    let cap = config.get(&settings::RETRY_MAX_INTERVAL).unwrap_or(MAX_BACKOFF);
    let delay = config.get(&settings::RETRY_INITIAL_INTERVAL).as_secs_f64() * growth;
    Duration::try_from_secs_f64(delay).map_or(cap, |delay| delay.min(cap)).max(FAST_POLL)
}

/// The pause between looks at something in flight, which has not moved for `still`.
pub fn poll_interval(config: &FlinkConfig, still: Duration) -> Duration {
    let slowest = config.get(&settings::PROGRESS_CHECK_INTERVAL).min(config.get(&settings::RECONCILE_INTERVAL));
    (still / EASING).min(slowest).max(FAST_POLL)
}

impl<H: Host> Pass<'_, H> {
    pub fn summarize(&mut self, verdict: Verdict, deleting: bool) -> Summary {
        if verdict.standing == Standing::Ready {
            self.recall.effort = None;
        }
        self.out.busy = verdict.standing == Standing::Working || self.run().is_some_and(|run| run.stop.is_some());
        let mut verdict = self.escalate(verdict);
        let restoring = self.run().is_some() && !self.trail.advanced && self.job.upgrade_savepoint_path.is_some();
        let cannot_start =
            verdict.is_stalled() && ["CrashLoopBackOff", "JobFailed", "JobMissing"].contains(&&*verdict.reason);
        if restoring && cannot_start && !verdict.message.ends_with(OTHER_RESTORE_POINT) {
            verdict.message = format!("{}{OTHER_RESTORE_POINT}", verdict.message).into();
        }
        if let Some(refusal) = self.brief.refusal.clone().filter(|_| !deleting) {
            let also = verdict.is_stalled() && verdict.reason != refusal.reason;
            let message = if also {
                format!("{}\nBesides: {}", refusal.message, verdict.message).into()
            } else {
                refusal.message
            };
            verdict = Verdict::stalled(refusal.reason, message);
        }

        let stored = Verdict::stored_stall(self.before.conditions);
        let is_news = stored
            .is_none_or(|stored| (stored.reason, stored.message) != (verdict.reason.clone(), verdict.message.clone()));
        let error = verdict.is_stalled().then(|| match self.before.error {
            Some(error) if !is_news => error.to_owned(),
            _ => status_error::encode(&verdict, &self.brief.process),
        });
        if verdict.is_stalled() && is_news {
            self.out.events.push(verdict.event());
        }
        let lifecycle = if deleting { LifecycleState::Deleting } else { self.lifecycle(&verdict) };
        Summary { verdict, error, lifecycle }
    }

    /// Turns a wait into a stall when its step keeps failing, or when it has gone on for too long.
    fn escalate(&mut self, verdict: Verdict) -> Verdict {
        let best_effort = self.out.best_effort.iter().filter(|_| verdict.standing == Standing::Ready);
        let mut failing: Vec<_> = self
            .out
            .steps
            .iter()
            .chain(best_effort)
            .filter_map(|step| self.retries.of(step))
            .filter(|it| it.count > 1)
            .collect();
        failing.dedup_by_key(|it| it.kind);
        if !failing.is_empty() {
            let way_out = self.way_round_detour().map(|advice| format!(" {}", advice.message)).unwrap_or_default();
            let causes: String =
                failing.iter().map(|it| format!("Cannot {}: {}. ", it.kind.action(), it.cause)).collect();
            return Verdict::stalled("Error", format!("{causes}Weir tries again.{way_out}"));
        }
        if verdict.standing != Standing::Working {
            return verdict;
        }
        let idle = self.run().is_some_and(|run| run.stop.is_none() && run.launch.is_none());
        if let Some(crash) =
            self.before.stall(&CRASHES).filter(|_| idle && self.before.generation == Some(self.generation))
        {
            return crash;
        }
        // These have time limits of their own.
        if ["AwaitingSubmission", super::CHECKING].contains(&&*verdict.reason)
            || self.run().is_some_and(|run| matches!(run.stop, Some(Stop::Savepoint { .. })))
        {
            return verdict;
        }
        let overdue = self.is_overdue(&verdict.reason, self.setting(&settings::READINESS_TIMEOUT));
        if !overdue {
            return verdict;
        }
        let advice = match &*verdict.reason {
            "Unreachable" => ". Check its Service, network policies and TLS settings.",
            "ClusterMissing" => ". Create it, or correct spec.deploymentName.",
            "ClusterNotReady" => ". Its own conditions say why.",
            "Unschedulable" => ". Make room for it, or change what it asks for.",
            _ => ". This is overdue: read the JobManager's log, then correct the spec or change spec.restartNonce.",
        };
        Verdict::stalled(verdict.reason, format!("{}{advice}", verdict.message.trim_end_matches(advice)))
    }

    /// Whether the current effort has lasted for `limit`, or status already says that it is stalled for `reason`.
    pub fn is_overdue(&mut self, reason: &str, limit: Duration) -> bool {
        let stopping = self.run().is_some_and(|run| run.stop.is_some());
        let effort = Effort { generation: self.generation, recorded: self.ledger.since, stopping };
        let since = self.recall.effort.filter(|(known, _)| *known == effort).map_or(self.now, |(_, since)| since);
        self.recall.effort = Some((effort, since));
        let stored = self.before.generation == Some(self.generation) && self.before.stall(&[reason]).is_some();
        stored || self.elapsed(since, limit)
    }

    fn lifecycle(&self, verdict: &Verdict) -> LifecycleState {
        let needs_help = verdict.is_stalled() && ["UpgradeFailed", "Missing"].contains(&&*verdict.reason);
        match &self.ledger.phase {
            Phase::New if verdict.is_stalled() => LifecycleState::Failed,
            Phase::New => LifecycleState::Created,
            Phase::Stopped(_) if self.ledger.rollback => LifecycleState::RollingBack,
            Phase::Stopped(_) => LifecycleState::Upgrading,
            Phase::Suspended => LifecycleState::Suspended,
            Phase::Running(_) if needs_help && self.job.state != Some(JobState::Running) => LifecycleState::Failed,
            Phase::Running(run) if run.stop.is_some() && self.out.rolling_back => LifecycleState::RollingBack,
            Phase::Running(run) if run.stop.is_some() => LifecycleState::Upgrading,
            // Scripts take a stable state to mean that the observed generation runs. A session cluster that says it is
            // upgrading would have its jobs report an outage.
            Phase::Running(_) if verdict.reason == super::CHECKING => match self.has_job() {
                true => LifecycleState::Upgrading,
                false => LifecycleState::Deployed,
            },
            Phase::Running(_) if self.job.state == Some(JobState::Failed) => LifecycleState::Failed,
            Phase::Running(_) if self.ledger.rollback => LifecycleState::RolledBack,
            Phase::Running(_) if self.ledger.is_stable() => LifecycleState::Stable,
            Phase::Running(_) => LifecycleState::Deployed,
        }
    }

    /// The verdict of a pass that cannot observe what it needs.
    pub fn go_blind(&mut self, cause: &str) -> Verdict {
        // The launch's proof rests on the generation, so a pass that cannot check it must not advance it.
        self.generation = self.before.generation.unwrap_or(self.generation);
        Verdict::stalled("Error", format!("Cannot observe the cluster: {cause}. Weir tries again."))
    }

    /// `changed` says whether the status changes, its figures aside.
    pub fn pace(&mut self, changed: bool, stored: Option<&Trail>) -> Pace {
        let findings = |trail: &Trail| Trail { newest: None, ..trail.clone() };
        let moved = changed
            || findings(&self.trail) != stored.map(findings).unwrap_or_default()
            || stored.is_some_and(|stored| self.trail.has_left_savepoint(stored));
        let stored_at = *self.recall.figures_stored.get_or_insert(self.now);
        let stores_figures = moved || time::between(stored_at, self.now) >= FIGURES_INTERVAL;
        if stores_figures {
            self.recall.figures_stored = Some(self.now);
        }
        Pace { moved, stores_figures }
    }

    /// A plan that leaves the status alone, and has the next pass follow at once.
    pub fn into_interlude<Status, Memory>(
        mut self,
        remember: impl FnOnce(Recall, H) -> Memory,
    ) -> Plan<Status, Memory> {
        self.out.due = Some(self.now);
        self.into_plan(None, Pace { moved: false, stores_figures: false }, remember)
    }

    pub fn into_plan<Status, Memory>(
        mut self,
        status: Option<Status>,
        pace: Pace,
        remember: impl FnOnce(Recall, H) -> Memory,
    ) -> Plan<Status, Memory> {
        let requeue_after = Some(self.requeue_after(pace.moved));
        if self.run().is_none() || self.has_ended() {
            self.recall.run.checkpointed = None;
        }
        self.recall.run.newest = self.trail.newest;
        let Effects { steps, best_effort, events, .. } = self.out;
        Plan { status, steps, best_effort, events, requeue_after, memory: remember(self.recall, self.host) }
    }

    fn requeue_after(&mut self, moved: bool) -> Duration {
        let process = &self.brief.process;
        let routine = process.get(&settings::RECONCILE_INTERVAL);
        let progress = process.get(&settings::PROGRESS_CHECK_INTERVAL).min(routine);
        if moved {
            self.recall.stirred = Some(self.now);
        }
        let stirred = *self.recall.stirred.get_or_insert(self.now);
        let eased = poll_interval(process, time::between(stirred, self.now));
        let poll = match (self.out.busy, self.out.watched) {
            _ if !self.out.steps.is_empty() => eased,
            (true, false) => eased,
            (true, true) => progress,
            (false, _) => routine,
        };
        self.out.due.map_or(poll.max(FAST_POLL), |due| time::between(self.now, due).min(poll.max(FAST_POLL)))
    }
}
