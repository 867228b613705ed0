//! Whether a run that nothing has to stop is working.

use std::sync::Arc;
use std::time::Duration;

use weir_api::JobState;
use weir_core::config::settings;
use weir_core::flink::Job;

use super::overrides::{self, Overrides};
use super::{Host, Pass, Seen, stray};
use crate::Ask;
use crate::time;
use crate::verdict::{Standing, Verdict, root_cause};

/// How long a job must run with no restart to count as working, where no checkpoint shows it.
const CALM: Duration = Duration::from_secs(15);
/// The time allowed for a checkpoint to complete, when judging whether one is due before the deadline.
const CHECKPOINT_ALLOWANCE: Duration = Duration::from_secs(10);
/// How long tasks may take to start before their pods are examined.
const START_ALLOWANCE: Duration = Duration::from_secs(15);

impl<H: Host> Pass<'_, H> {
    /// Whether the recorded spec has been seen working. This is where a spec becomes stable.
    pub(super) fn is_proven(&mut self, seen: &Seen) -> Ask<bool> {
        if self.ledger.is_stable() || self.ledger.rollback {
            return Ok(true);
        }
        let proven = match seen {
            _ if self.run().is_some_and(|run| run.stop.is_some() || run.rescaling) => false,
            Seen::Absent => !self.has_job(),
            Seen::Ended { state, .. } => *state == JobState::Finished,
            _ if !seen.is_working() || self.recent_exception().is_some() => {
                self.recall.run.calm = None;
                false
            }
            _ => !self.setting(&settings::ROLLBACK_ENABLED) || self.has_passed_trial()?,
        };
        if proven {
            self.ledger.mark_stable();
        }
        Ok(proven)
    }

    /// With rollback on, a wrong "stable" costs the way back, so running tasks are not enough.
    fn has_passed_trial(&mut self) -> Ask<bool> {
        let checkpoints = self.flink().checkpoints(&self.job_id())?;
        let completed = checkpoints.ok().and_then(|checkpoints| checkpoints.completed.as_ref());
        // A rescale in place has checkpoints from before it.
        let is_new_run =
            self.ledger.since <= self.job.start_time.as_deref().and_then(|it| it.parse().ok()).unwrap_or(0);
        if completed.is_some_and(|completed| is_new_run || completed.time >= self.ledger.since) {
            return Ok(true);
        }

        let restarts = self.flink().counters(&self.job_id())?.ok().map(|counters| counters.restarts);
        let since = match self.recall.run.calm {
            Some((since, before)) if before.is_none() || restarts.is_none() || before == restarts => {
                self.recall.run.calm = Some((since, restarts.or(before)));
                since
            }
            _ => self.recall.run.calm.insert((self.now, restarts)).0,
        };
        self.recall.run.first_calm.get_or_insert(since);
        let Ok(checkpointing) = self.flink().checkpointing(&self.job_id())? else {
            return Ok(false);
        };
        let deadline = time::after(self.ledger.since, self.setting(&settings::READINESS_TIMEOUT));
        let expected = checkpointing.interval.is_some_and(|interval| {
            time::after(self.state_since().max(self.ledger.since), Duration::from_millis(interval))
                <= deadline - CHECKPOINT_ALLOWANCE.as_millis() as i64
        });
        Ok(!expected && self.elapsed(since, CALM))
    }

    /// Whether a job is working, but has not been watched for long enough to be judged, as after an operator restart.
    pub(super) fn is_on_probation(&self) -> bool {
        self.recall.run.calm.is_some()
            && self.recall.run.first_calm.is_some_and(|it| time::between(it, self.now) < CALM)
    }

    pub(super) fn recent_exception(&mut self) -> Option<Arc<str>> {
        let (noticed, cause) = self.recall.run.last_exception.clone()?;
        (!self.elapsed(noticed, CALM)).then_some(cause)
    }

    /// Describes a run that nothing has to stop.
    pub(super) fn steady(&mut self, seen: &Seen) -> Ask<Verdict> {
        let verdict = self.describe(seen)?;
        if !self.ledger.rollback || verdict.is_stalled() {
            return Ok(verdict);
        }
        Ok(match verdict.standing {
            Standing::Ready => Verdict::stalled(
                "RolledBack",
                "The spec did not become stable in time, so the last stable spec runs in its place. Correct the spec, \
                 or change spec.restartNonce to try it again.",
            ),
            _ => verdict,
        })
    }

    pub(super) fn describe(&mut self, seen: &Seen) -> Ask<Verdict> {
        Ok(match seen {
            Seen::Live { job, .. } => self.describe_live(job, seen.is_working())?,
            Seen::Ending => {
                Verdict::working("Ending", "The job has ended; waiting for Flink to name its last checkpoint")
            }
            Seen::Ended { state: JobState::Failed, listed } => self.describe_failure(*listed)?,
            Seen::Ended { .. } => Verdict::ready("Finished", "The job has finished"),
            Seen::Absent if !self.has_job() => Verdict::ready("JobManagerReady", "The session cluster is ready"),
            Seen::Absent => Verdict::working("JobMissing", "Waiting for the JobManager to list the job"),
            Seen::Displaced(by) => stray::stalled(&self.job_id(), by, self.trail.newest.as_ref().map(|it| &*it.path)),
            Seen::Blip => {
                self.elapsed(self.now, Duration::from_secs(2));
                self.before.verdict().unwrap_or_else(|| Verdict::working("Unreachable", "Flink does not answer"))
            }
            Seen::Down(verdict) => verdict.clone(),
            Seen::Gone => Verdict::stalled(
                "Missing",
                format!(
                    "The JobManager is gone, and {} is off. Turn it on, or change spec.restartNonce.",
                    settings::JM_RECOVERY_ENABLED.name()
                ),
            ),
        })
    }

    fn describe_live(&mut self, job: &Job, working: bool) -> Ask<Verdict> {
        if self.run().is_some_and(|run| run.rescaling) {
            return Ok(Verdict::working("Scaling", "Rescaling in place"));
        }
        if let Some(cause) = self.recent_exception() {
            return Ok(Verdict::working("Restarting", format!("The job is recovering from {cause}")));
        }
        if working {
            return Ok(match self.trail.overrides {
                Some(Overrides::Unchecked) => {
                    Verdict::working("Scaling", "Waiting for Flink to confirm the job's parallelism overrides")
                }
                _ if !self.ledger.is_stable() && !self.ledger.rollback => Verdict::working(
                    "Stabilizing",
                    "The job is running; waiting for a checkpoint or a spell with no restart",
                ),
                Some(Overrides::Ignored) => Verdict::ready("Running", overrides::IGNORED),
                None => Verdict::ready("Running", "The job is running"),
            });
        }
        if self.elapsed(self.state_since(), START_ALLOWANCE)
            && let Some(verdict) = H::hindrance(self)?
        {
            return Ok(verdict);
        }
        Ok(match (job.state, &self.recall.run.last_exception) {
            (JobState::Restarting | JobState::Failing, Some((_, cause))) => {
                Verdict::working("Restarting", format!("The job is recovering from {cause}"))
            }
            _ => Verdict::working("TasksStarting", "Waiting for all the job's tasks to run"),
        })
    }

    fn describe_failure(&mut self, listed: bool) -> Ask<Verdict> {
        if listed
            && self.recall.run.failure.is_none()
            && let Ok(Some(failure)) = self.flink().failure(&self.job_id())?
        {
            self.recall.run.failure = Some(Arc::new(failure.clone()));
        }
        let way_out = "Correct the spec, or change spec.restartNonce to start it again.";
        Ok(match (self.recall.run.failure.as_deref(), self.before.stall(&["JobFailed"])) {
            (Some(failure), _) => {
                Verdict::stalled("JobFailed", format!("The job failed with {}. {way_out}", root_cause(failure)))
                    .caused_by(failure.clone())
            }
            (None, Some(stored)) => stored,
            (None, None) => Verdict::stalled("JobFailed", format!("The job failed. {way_out}")),
        })
    }
}
