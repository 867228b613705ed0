//! FlinkStateSnapshots: whose they are, whether a job can start from one, and the one that `savepoint` creates.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use kube::ResourceExt;
use weir_api::{
    FlinkStateSnapshot, FlinkStateSnapshotSpec, JobKind, JobReference, JobState, SavepointSpec, SnapshotState,
};

use super::readiness::{Readiness, ReadyState};
use super::target::is_type;
use super::workload::{Family, Workload, error_text};
use crate::connection;
use crate::kind::{Kind, SNAPSHOT};

pub const SHORT: &str = "flinksnp";

/// What `--from` names.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Snapshot(String),
    Path(String),
}

impl std::str::FromStr for Source {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.starts_with('/') || text.contains(":/") {
            return Ok(Self::Path(text.into()));
        }
        let typed = text.split_once('/').filter(|(type_, _)| is_type(type_, SNAPSHOT, SHORT));
        let name = connection::name(typed.map_or(text, |(_, name)| name));
        name.map(Self::Snapshot)
            .map_err(|_| "expected a FlinkStateSnapshot's name, or a path such as s3://bucket/savepoint-1")
    }
}

fn job_kind(workload: &Workload) -> JobKind {
    if workload.kind() == Kind::SessionJob { JobKind::FlinkSessionJob } else { JobKind::FlinkDeployment }
}

/// Whether it was taken of this job or, for a blue/green one, of either side.
pub fn is_of(snapshot: &FlinkStateSnapshot, workload: &Workload) -> bool {
    let names = if workload.kind() == Kind::BlueGreen { workload.needs() } else { vec![workload.name().into()] };
    snapshot.spec.job_reference.as_ref().is_some_and(|job| {
        job.kind.is_none_or(|kind| kind == job_kind(workload)) && job.name.as_ref().is_some_and(|it| names.contains(it))
    })
}

pub fn state(snapshot: &FlinkStateSnapshot) -> SnapshotState {
    snapshot.status.as_ref().and_then(|status| status.state).unwrap_or_default()
}

pub fn path(snapshot: &FlinkStateSnapshot) -> Option<&str> {
    snapshot.status.as_ref()?.path.as_deref().filter(|path| !path.trim().is_empty())
}

/// The path to restore `workload` from. A restore gives up the current state first, so any doubt refuses it.
pub fn restore_path(snapshot: &FlinkStateSnapshot, workload: &Workload) -> Result<String> {
    let (name, state) = (format!("{SHORT}/{}", snapshot.name_any()), state(snapshot));
    ensure!(state == SnapshotState::Completed, "{name} is {state}, and only a COMPLETED snapshot can be restored");
    let path = path(snapshot).with_context(|| format!("{name} has no status.path"))?;
    ensure!(snapshot.metadata.deletion_timestamp.is_none(), "{name} is being deleted, and its files may go with it");
    let other = snapshot.spec.job_reference.as_ref().filter(|_| !is_of(snapshot, workload));
    if let Some(JobReference { name: Some(job), kind }) = other {
        let kind = kind.map_or("job", JobKind::as_str);
        bail!("{name} belongs to the {kind} {job}, not to {workload}; if you mean that, pass its path: --from {path}");
    }
    ensure!(
        snapshot.spec.checkpoint.is_none(),
        "{name} is a checkpoint, which Flink deletes once it has newer ones; if it is still there, pass its path: --from {path}"
    );
    Ok(path.into())
}

/// The resource that asks for one savepoint, with no retries.
pub fn request(
    family: &Family,
    name: Option<&str>,
    savepoint: SavepointSpec,
    now: Timestamp,
) -> Result<FlinkStateSnapshot> {
    let head = family.head;
    ensure!(!head.is_session_cluster(), "{head} is a session cluster; name one of its jobs");
    let runner = family.runner().with_context(|| format!("{head} has no active side"))?;
    match runner.job_state() {
        Some(JobState::Running) => {}
        _ if runner.controls().is_suspended() => {
            bail!("{head} is suspended; kubectl weir status shows where its state is")
        }
        state => bail!("the job of {runner} is {}, not RUNNING", state.map_or("not started", JobState::as_str)),
    }
    let name = name.map_or_else(|| format!("{}-savepoint-manual-{}", runner.name(), now.as_millisecond()), Into::into);
    let spec = FlinkStateSnapshotSpec {
        job_reference: Some(JobReference { kind: Some(job_kind(runner)), name: Some(runner.name().into()) }),
        savepoint: Some(savepoint),
        backoff_limit: Some(0),
        ..Default::default()
    };
    let mut snapshot = FlinkStateSnapshot::new(&name, spec);
    snapshot.metadata.namespace = Some(head.namespace().into());
    Ok(snapshot)
}

pub fn readiness(snapshot: &FlinkStateSnapshot) -> Readiness {
    let status = snapshot.status.clone().unwrap_or_default();
    let inferred = || {
        let (state, reason, message) = match status.state {
            None => (ReadyState::Pending, "NotObserved", "No operator has acted on it"),
            Some(SnapshotState::TriggerPending) => {
                (ReadyState::Reconciling, "TriggerPending", "It is not triggered yet")
            }
            Some(SnapshotState::InProgress) => (ReadyState::Reconciling, "InProgress", "Flink is writing it"),
            Some(SnapshotState::Completed) => (ReadyState::Ready, "Completed", "It is written"),
            Some(SnapshotState::Failed) => (ReadyState::Stalled, "Failed", "It has failed"),
            Some(SnapshotState::Abandoned) => (ReadyState::Stalled, "Abandoned", "The job is not running"),
        };
        let error = status.error.as_deref().and_then(error_text).filter(|_| state != ReadyState::Ready);
        Readiness { state, reason: reason.into(), message: error.unwrap_or(message.into()), since: None }
    };
    Readiness::from_conditions(status.conditions.as_deref().unwrap_or_default()).unwrap_or_else(inferred)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::live::fixtures::{now, snapshot, stored};

    #[test]
    fn a_source_is_a_name_or_a_path() {
        for path in ["s3://b/s", "file:/data/s", "/data/s"] {
            assert_eq!(path.parse(), Ok(Source::Path(path.into())));
        }
        for name in ["kept", "flinksnp/kept", "flinkstatesnapshot.flink.apache.org/kept"] {
            assert_eq!(name.parse(), Ok(Source::Snapshot("kept".into())));
        }
        assert!("".parse::<Source>().is_err() && "savepoints/s".parse::<Source>().is_err());
    }

    #[test]
    fn only_a_jobs_own_completed_savepoint_is_restored() {
        let orders = stored("savepoint-running", json!({}));
        let restore = |edit| restore_path(&snapshot("orders", edit), &orders).unwrap_or_else(|error| error.to_string());
        assert_eq!(restore(json!({})), "s3://b/savepoint-1");
        assert_eq!(restore(json!({ "spec": { "jobReference": null } })), "s3://b/savepoint-1");
        for (edit, expected) in [
            (json!({ "status": null }), "is TRIGGER_PENDING"),
            (json!({ "status": { "state": "ABANDONED" } }), "is ABANDONED"),
            (json!({ "status": { "path": " " } }), "has no status.path"),
            (json!({ "metadata": { "deletionTimestamp": now() } }), "being deleted"),
            (json!({ "spec": { "jobReference": { "name": "other" } } }), "belongs to the FlinkDeployment other"),
            (json!({ "spec": { "jobReference": { "kind": "FlinkSessionJob" } } }), "the FlinkSessionJob orders"),
            (json!({ "spec": { "savepoint": null, "checkpoint": {} } }), "is a checkpoint"),
        ] {
            let refusal = restore(edit);
            assert!(refusal.contains(expected), "{refusal}");
        }
    }

    #[test]
    fn a_blue_green_job_is_saved_by_its_active_side_and_restored_from_either() {
        let (pair, green) = (stored("blue-green-parent", json!({})), stored("blue-green-child", json!({})));
        let asked = request(&Family::new(&pair, [&green]), None, SavepointSpec::default(), now()).unwrap();
        assert_eq!(asked.spec.job_reference.unwrap().name.unwrap(), "pair-green");
        assert!(restore_path(&snapshot("pair-blue", json!({})), &pair).is_ok());
    }

    #[test]
    fn a_savepoint_needs_a_running_job() {
        for (fixture, expected) in [
            ("savepoint-suspended", "is suspended"),
            ("savepoint-mid-upgrade", "is FINISHED"),
            ("session-cluster", "name one of its jobs"),
            ("blue-green-parent", "no active side"),
        ] {
            let workload = stored(fixture, json!({}));
            let refusal = request(&Family::new(&workload, []), None, SavepointSpec::default(), now()).unwrap_err();
            assert!(refusal.to_string().contains(expected), "{refusal}");
        }
    }
}
