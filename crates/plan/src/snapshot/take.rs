//! From a new resource to a final state: trigger, poll, and retry.

use std::time::Duration;

use jiff::Timestamp;
use weir_api::{CheckpointType, JobState, SnapshotState};
use weir_core::config::keys;
use weir_core::flink::{Failure, Job, RestError};
use weir_core::validate::{self, SnapshotTarget};
use weir_core::version::Feature;

use super::attempt::{Attempt, Fate, cause, failure};
use super::target::{Presence, Target};
use super::{Kind, Pass};
use crate::time::{self, Millis};
use crate::verdict::Verdict;
use crate::{Ask, Component, Event, status_error};

const FIRST_RETRY: Duration = Duration::from_secs(10);
const SLOWEST_RETRY: Duration = Duration::from_mins(5);
/// After this many failures, the next attempt is unlikely to succeed with no help.
const HOPEFUL_FAILURES: i32 = 3;
/// How long tasks get to start, and a JobManager to answer again.
const PATIENCE: Duration = Duration::from_secs(30);
/// Flink's statistics are cached, so they lack a checkpoint for some seconds after it has completed.
const PATH_PATIENCE: Duration = Duration::from_secs(10);

impl Pass<'_> {
    pub(super) fn trigger(&mut self) -> Ask<Verdict> {
        let (snapshot, kind) = (self.snapshot, self.snapshot.kind());
        let retry = (snapshot.ended().filter(|_| snapshot.failures() > 0))
            .map(|failed| time::after(failed, retry_delay(snapshot.failures())));
        if retry.is_some_and(|retry| self.now < retry) {
            self.due = retry;
            return Ok(self.retrying(None));
        }

        let target = if snapshot.already_exists() { None } else { self.target()? };
        let found = match &target {
            Some(Target { spec: None, .. }) => SnapshotTarget::SessionCluster,
            Some(_) => SnapshotTarget::Job,
            None if snapshot.already_exists() => SnapshotTarget::Unknown,
            None => SnapshotTarget::Missing,
        };
        let report = validate::snapshot(&snapshot.0.spec, found);
        if !report.is_valid() {
            let verdict = Verdict::stalled("ValidationError", report.to_string());
            self.status.error = Some(status_error::encode(&verdict, &self.planner.process));
            return Ok(verdict);
        }
        if snapshot.failures() == 0 {
            self.status.error = None;
        }
        let Some(target) = target else {
            self.status.trigger_timestamp = Some(stamp(self.now));
            return Ok(self.complete(snapshot.given_path().unwrap_or_default()));
        };

        match target.presence(self.facts)? {
            Presence::NotRunning => return Ok(self.abandon(&not_running(&target))),
            Presence::Running(job) if has_all_tasks(job) || !self.is_patient("tasks", PATIENCE) => {}
            _ => return Ok(awaiting_job(&target)),
        }
        let seed = format!("{}/{}", snapshot.uid(), snapshot.failures());
        let id = uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.as_bytes()).simple().to_string();
        let attempt = self.attempt(&target, &id, self.now);
        if kind == Kind::Savepoint && attempt.directory.is_empty() {
            let key = keys::SAVEPOINT_DIR.name();
            return Ok(self.fail(failure(format!("it has no directory; set spec.savepoint.path, or the job's {key}"))));
        }
        if kind == Kind::Checkpoint && !Feature::CheckpointTrigger.is_in(target.version()) {
            return Ok(self.fail(failure("Flink takes checkpoints on request from 1.17 on; ask for a savepoint")));
        }
        self.steps.push(attempt.request());
        self.status.state = Some(SnapshotState::InProgress);
        self.status.trigger_id = Some(id);
        self.status.trigger_timestamp = Some(stamp(self.now));
        Ok(self.in_progress())
    }

    pub(super) fn follow(&mut self) -> Ask<Verdict> {
        let Some(target) = self.target()? else { return Ok(self.abandon("its job has been deleted")) };
        let Some(id) = self.status.trigger_id.clone().filter(|id| !id.is_empty() && target.id().is_some()) else {
            return Ok(self.abandon("nothing says which of Flink's snapshots it is"));
        };
        let presence = target.presence(self.facts)?;
        let started = if let Presence::Running(job) = presence { Some(job.start_time) } else { None };
        let attempt = self.attempt(&target, &id, self.snapshot.triggered().unwrap_or(0));
        Ok(match (attempt.fate(self.facts, self.retries, started, self.now)?, presence) {
            (Fate::Savepoint(path), _) => self.complete(&path),
            (Fate::Checkpoint(id), _) => self.locate(&target, id)?,
            (Fate::Pending, _) => self.in_progress(),
            (Fate::Unreachable(_), Presence::NotRunning)
                if target.state().is_some_and(JobState::is_terminal) || !self.is_patient("an answer", PATIENCE) =>
            {
                self.abandon(&format!("{}, and Flink cannot say whether it completed", not_running(&target)))
            }
            (Fate::Unreachable(_), Presence::NotRunning) => self.in_progress(),
            (Fate::Unreachable(_), _) if self.is_patient("an answer", PATIENCE) => self.in_progress(),
            (Fate::Unreachable(error), _) => {
                Verdict::working("Unreachable", format!("Waiting for Flink to say how it went: {error}"))
            }
            (Fate::Unheard | Fate::Failed(_), Presence::NotRunning) => self.abandon(&not_running(&target)),
            (Fate::Failed(failure), _) => self.fail(failure),
            (Fate::Unheard, _) if self.snapshot.is_deleting() => self.abandon("it was deleted before Flink began it"),
            (Fate::Unheard, Presence::Unsure) => awaiting_job(&target),
            (Fate::Unheard, Presence::Running(_)) => {
                self.status.trigger_timestamp = Some(stamp(attempt.resent(self.now)));
                self.steps.push(attempt.request());
                self.in_progress()
            }
        })
    }

    fn attempt<'t>(&self, target: &'t Target, id: &'t str, since: Millis) -> Attempt<'t>
    where
        Self: 't,
    {
        let format = self.snapshot.0.spec.savepoint.as_ref().and_then(|savepoint| savepoint.format_type);
        Attempt {
            endpoint: target.endpoint.clone(),
            job: target.id().unwrap_or_default(),
            kind: self.snapshot.kind(),
            id,
            since,
            directory: (self.snapshot.given_path().or(target.endpoint.config.text(&keys::SAVEPOINT_DIR)))
                .unwrap_or_default(),
            format: format.unwrap_or_default(),
            checkpoint_type: CheckpointType::Full,
        }
    }

    fn locate(&mut self, target: &Target, id: i64) -> Ask<Verdict> {
        let why = match target.flink(self.facts).checkpoint_path(target.id().unwrap_or_default(), id)? {
            Ok(Some(path)) => return Ok(self.complete(path)),
            Ok(None) => format!("it is in the JobManager's memory; set {}", keys::CHECKPOINT_DIR.name()),
            Err(_) if self.is_patient("the path", PATH_PATIENCE) => return Ok(self.in_progress()),
            Err(RestError::Refused { status: 404, .. }) => {
                "Flink no longer lists it; raise web.checkpoints.history".into()
            }
            Err(error) => error.to_string(),
        };
        let message = format!("Checkpoint {id} has completed, but has no known path: {why}");
        self.events.push(Event::warning(Component::Snapshot, Kind::Checkpoint.error(), message));
        Ok(self.complete(""))
    }

    fn in_progress(&self) -> Verdict {
        Verdict::working("InProgress", format!("Waiting for Flink to write the {}", self.snapshot.kind()))
    }

    fn complete(&mut self, path: &str) -> Verdict {
        self.end(SnapshotState::Completed, None);
        self.status.path = Some(path.into());
        self.outcome()
    }

    fn abandon(&mut self, why: &str) -> Verdict {
        let message = format!("The {} was abandoned, because {why}", self.snapshot.kind());
        self.events.push(Event::warning(Component::Snapshot, "SnapshotAbandoned", &message));
        self.end(SnapshotState::Abandoned, Some(message));
        self.outcome()
    }

    fn fail(&mut self, failure: Failure) -> Verdict {
        let (kind, failures) = (self.snapshot.kind(), self.snapshot.failures().saturating_add(1));
        let message = format!("The {kind} failed: {}", cause(&failure));
        self.events.push(Event::warning(Component::Snapshot, kind.error(), &message));
        let mut error = Verdict::stalled("Error", message.clone());
        if !failure.class.is_empty() {
            error = error.caused_by(failure);
        }
        let error = Some(status_error::encode(&error, &self.planner.process));
        self.status.failures = Some(failures);
        if self.snapshot.0.spec.backoff_limit.is_some_and(|limit| (0..failures).contains(&limit)) {
            self.end(SnapshotState::Failed, error);
            return Verdict::stalled(kind.error(), format!("{message}. {}", Self::WAY_OUT));
        }
        self.end(SnapshotState::TriggerPending, error);
        self.due = Some(time::after(self.now, retry_delay(failures)));
        self.retrying(Some(message))
    }

    fn retrying(&self, failure: Option<String>) -> Verdict {
        let kind = self.snapshot.kind();
        let message = match (failure, self.stored_message(kind.error())) {
            (Some(failure), _) => format!("{failure}. Weir tries again."),
            (None, Some(stored)) => stored,
            (None, None) => format!("The {kind} failed, as status.error says. Weir tries again."),
        };
        match self.status.failures {
            Some(HOPEFUL_FAILURES..) => Verdict::stalled(kind.error(), message),
            _ => Verdict::working(kind.error(), message),
        }
    }

    fn end(&mut self, state: SnapshotState, error: Option<String>) {
        let status = &mut self.status;
        (status.state, status.error, status.path) = (Some(state), error, None);
        status.result_timestamp = Some(stamp(self.now));
    }
}

fn retry_delay(failures: i32) -> Duration {
    (FIRST_RETRY * (1 << (failures.clamp(1, 16) - 1))).min(SLOWEST_RETRY)
}

fn has_all_tasks(job: &Job) -> bool {
    job.tasks.running > 0 && job.tasks.running.saturating_add(job.tasks.finished) >= job.tasks.total
}

fn awaiting_job(target: &Target) -> Verdict {
    Verdict::working("AwaitingJob", format!("Waiting for Flink to show all the tasks of {} running", target.name))
}

fn not_running(target: &Target) -> String {
    format!("{} is not running", target.name)
}

fn stamp(time: Millis) -> String {
    Timestamp::from_millisecond(time).unwrap_or_default().to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn retries_slow_down_to_a_limit() {
        assert_eq!(
            [1, 2, 5, 6, i32::MAX].map(|failures| super::retry_delay(failures).as_secs()),
            [10, 20, 160, 300, 300]
        );
    }
}
