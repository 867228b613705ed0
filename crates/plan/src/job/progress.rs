//! Whether a run has got beyond the state that it started from. Every assumption about how quickly it could is here.
//!
//! One that has not can be replaced from where it started, even when Flink cannot be asked. That is what lets a fix, or
//! a rollback, follow a build that does not start.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use weir_core::flink::Checkpoints;

use super::overrides::Overrides;
use crate::engine::ReadWindow;
use crate::state::Launch;
use crate::time::{Millis, Uptime};

/// Too short for a job to be submitted, to complete a checkpoint, and to be forgotten or set up again.
pub const UNSEEN_MARGIN: Duration = Duration::from_secs(4);
/// Too short for the same, with a JobManager that has yet to start.
const COLD_MARGIN: Duration = Duration::from_secs(10);
/// Flink lists an ended job for an hour, so within this time a job that is not listed has not been submitted.
pub const LISTING_WINDOW: Duration = Duration::from_mins(30);

/// How far a run has got, while none of its tasks has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartupPhase {
    NoProcess,
    /// The JobManager is up, and the job is not yet being scheduled.
    SettingUp,
    /// Its tasks can start at any moment.
    Scheduling,
}

impl StartupPhase {
    /// How long it takes at the least to get from here to a checkpoint, unseen, and then to `next`.
    pub fn margin(self, next: Self) -> Duration {
        match (self, next) {
            (Self::NoProcess, _) => COLD_MARGIN,
            (Self::SettingUp, _) | (Self::Scheduling, Self::Scheduling) => UNSEEN_MARGIN,
            (Self::Scheduling, _) => Duration::ZERO,
        }
    }
}

/// The last of an unbroken series of looks, none of which has seen a task run.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    asked: Uptime,
    phase: StartupPhase,
}

impl Watch {
    pub fn new(phase: StartupPhase, reads: ReadWindow) -> Self {
        Self { asked: reads.asked, phase }
    }

    /// Whether a later look continues the series. A read shows some moment between its request and its reply, so the
    /// gap is measured from the earlier request to the later reply.
    pub fn extends_to(self, phase: StartupPhase, reads: ReadWindow) -> bool {
        reads.answered.since(self.asked) < self.phase.margin(phase)
    }
}

/// What has been seen of a job's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunProgress {
    /// Identifies the run that the other fields are about, but for `newest`, `given_up` and `rollback_cause`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub newest: Option<Point>,
    /// The run has completed a checkpoint or savepoint of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub advanced: bool,
    /// The run was watched from its start, and its JobManager broke down before any task ran. This names the pod that
    /// did, and is empty once there is none.
    #[serde(rename = "barren", skip_serializing_if = "Option::is_none")]
    pub failed_before_start: Option<String>,
    /// For a run that started from high-availability metadata, the path of the checkpoint that was in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The path that the run was launched with. A JobManager that restarts may read it again, even after the job has
    /// ended and status has moved on to a later one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched_from: Option<String>,
    /// The gate that the run began at, once that is to be open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<String>,
    /// Since then its JobManager may be unable to restart, and a savepoint may have stopped the job for a hand-over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fenced: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Overrides>,
    /// What its cluster's objects were rendered from, for putting them back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<Arc<Launch>>,
    /// The root cause, once the job has failed. Flink keeps it only while its JobManager runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<str>>,
    /// The job has ended, and a new JobManager would not know that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub could_rerun: bool,
    /// The restore point that a redeploy gave up, until a run has state of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given_up: Option<Arc<str>>,
    /// How the spec that is rolled back stood.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback_cause: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub id: Option<i64>,
    pub path: Arc<str>,
}

impl RunProgress {
    pub fn of_run(run: Option<Arc<str>>) -> Self {
        Self { run, ..Self::default() }
    }

    /// Whether it has to be stored at once. The newest checkpoint is not worth a write of its own.
    pub fn is_news(&self, stored: Option<&Self>) -> bool {
        let findings = |progress: &Self| Self { newest: None, ..progress.clone() };
        findings(self) != stored.map(findings).unwrap_or_default()
            || stored.is_some_and(|it| self.has_left_savepoint(it))
    }

    pub fn newest_path(&self) -> Option<&str> {
        self.newest.as_ref().map(|newest| &*newest.path)
    }

    /// `None` while there is nothing to store.
    pub fn encode(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Self::default())
    }

    pub fn follow(&mut self, checkpoints: &Checkpoints) {
        self.advanced |= checkpoints.completed.is_some() || checkpoints.savepoint.is_some();
        self.given_up.take_if(|_| self.advanced);
        if let Some((id, Some(path))) = checkpoints.newest().map(|newest| (newest.id, &newest.path)) {
            self.newest = Some(Point { id: Some(id), path: path.as_str().into() });
        }
    }

    /// Whether `stored` ends at a savepoint that is no longer the newest. It cannot be disposed of until that is stored.
    fn has_left_savepoint(&self, stored: &Self) -> bool {
        let left = stored.newest.as_ref().filter(|old| self.newest.as_ref().is_none_or(|new| new.path != old.path));
        left.is_some_and(|old| !old.path.contains("/chk-"))
    }

    /// The path of a job's checkpoint, which Flink puts beside the job's others.
    pub fn locate(&self, id: i64, job_id: &str) -> Option<Point> {
        let newest = self.newest.as_ref()?;
        if newest.id == Some(id) {
            return Some(newest.clone());
        }
        let (directory, _) = newest.path.rsplit_once("/chk-").filter(|(directory, _)| directory.ends_with(job_id))?;
        Some(Point { id: Some(id), path: format!("{directory}/chk-{id}").into() })
    }
}

#[cfg(test)]
mod tests {
    use super::StartupPhase::*;
    use super::*;

    #[test]
    fn a_watch_is_measured_from_the_earlier_request_to_the_later_reply() {
        let reads = |(asked, answered)| {
            let [asked, answered] = [asked, answered].map(|seconds| Uptime(Duration::from_secs(seconds)));
            ReadWindow { asked, answered, delay: Duration::ZERO }
        };
        for (first, phase, second, next, unbroken) in [
            ((0, 0), SettingUp, (3, 3), Scheduling, true),
            ((0, 0), SettingUp, (4, 4), Scheduling, false),
            ((0, 0), SettingUp, (1, 9), SettingUp, false),
            ((0, 9), SettingUp, (9, 9), SettingUp, false),
            ((0, 0), NoProcess, (1, 9), SettingUp, true),
            ((0, 0), Scheduling, (1, 1), Scheduling, true),
            ((0, 0), Scheduling, (0, 0), NoProcess, false),
        ] {
            let watch = Watch::new(phase, reads(first));
            assert_eq!(
                watch.extends_to(next, reads(second)),
                unbroken,
                "{phase:?} at {first:?}, {next:?} at {second:?}"
            );
        }
    }
}
