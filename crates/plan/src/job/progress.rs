//! Whether a run has got beyond the state that it started from.
//!
//! One that has not can be replaced from where it started, even when Flink cannot be asked. That is what lets a fix, or
//! a rollback, follow a build that does not start.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weir_core::flink::Checkpoints;

use super::overrides::Overrides;
use crate::state::Launch;
use crate::time::Millis;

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
