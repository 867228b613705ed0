//! A new resource beside the savepoints of an earlier one of its name, whose FlinkStateSnapshots outlive it.

use weir_api::{FlinkStateSnapshot, JobKind, JobSpec, SnapshotState, UpgradeMode};

use crate::config::{FlinkConfig, OnCreate, settings};
use crate::render::Colour;
use crate::savepoint_path::is_same;

pub const INITIAL_PATH: &str = "spec.job.initialSavepointPath";

pub struct PassedOver {
    /// Continues [`INITIAL_PATH`].
    pub message: String,
    /// The job starts from older state, or none. Otherwise its path is one that no snapshot has.
    pub is_certain: bool,
}

fn named_path(job: &JobSpec) -> Option<&str> {
    job.initial_savepoint_path.as_deref().map(str::trim).filter(|path| !path.is_empty())
}

/// Whether the operator looks for a new job's state before it starts it, so that nothing is passed over unasked.
pub fn is_searched_for(job: &JobSpec, config: &FlinkConfig) -> bool {
    named_path(job).is_none()
        && job.upgrade_mode() != UpgradeMode::Stateless
        && config.get(&settings::RECOVERY_ON_CREATE) != OnCreate::Empty
}

/// `snapshots` may be those of other jobs too. Checkpoints do not count, since their files have mostly been deleted.
pub fn passed_over<'a>(
    kind: &str,
    name: &str,
    job: &JobSpec,
    snapshots: impl IntoIterator<Item = &'a FlinkStateSnapshot>,
) -> Option<PassedOver> {
    let named = named_path(job);
    if named.is_none() && job.upgrade_mode() == UpgradeMode::Stateless {
        return None;
    }
    let savepoint = |snapshot: &'a FlinkStateSnapshot| {
        let (of, status) = (snapshot.spec.job_reference.as_ref()?, snapshot.status.as_ref()?);
        let is_own = match (kind, of.kind?) {
            ("FlinkBlueGreenDeployment", JobKind::FlinkDeployment) => {
                Colour::parent_of(of.name.as_deref()?) == Some(name)
            }
            (kind, of_kind) => of_kind.as_str() == kind && of.name.as_deref() == Some(name),
        };
        let is_completed = snapshot.spec.savepoint.is_some() && status.state == Some(SnapshotState::Completed);
        // Creation times have whole seconds.
        let order = (snapshot.metadata.creation_timestamp.as_ref().map(|time| time.0), &status.trigger_timestamp);
        (is_own && is_completed).then_some((order, snapshot.metadata.name.as_deref()?, status.path.as_deref()?))
    };
    let savepoints: Vec<_> = snapshots.into_iter().filter_map(savepoint).collect();
    let (_, snapshot, newest) = savepoints.iter().max()?;
    let is_named = |path: &str| named.is_some_and(|named| is_same(named, path));
    let is_certain = named.is_none() || savepoints.iter().any(|(.., path)| is_named(path));
    let verdict = match named {
        None => "is unset, so the job starts empty and passes over",
        Some(_) if is_certain => "passes over",
        Some(_) => "may be older than",
    };
    let message = format!(
        "{verdict} the newest savepoint of an earlier job of this name, {newest} (FlinkStateSnapshot {snapshot}); \
         that job's Cleanup event may name a later checkpoint"
    );
    (!is_named(newest)).then_some(PassedOver { message, is_certain })
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_blue_green_deployments_savepoints_are_those_of_its_sides() {
        let spec = json!({ "jobReference": { "kind": "FlinkDeployment", "name": "pair-green" }, "savepoint": {} });
        let status = json!({ "state": "COMPLETED", "path": "/sp/1" });
        let snapshot = from_value(json!({ "metadata": { "name": "one" }, "spec": spec, "status": status })).unwrap();
        let job = JobSpec { upgrade_mode: Some(UpgradeMode::Savepoint), ..JobSpec::default() };
        let warns = |kind, name| passed_over(kind, name, &job, [&snapshot]).is_some();
        assert!(warns("FlinkBlueGreenDeployment", "pair") && warns("FlinkDeployment", "pair-green"));
        assert!(!warns("FlinkDeployment", "pair") && !warns("FlinkSessionJob", "pair-green"));
    }
}
