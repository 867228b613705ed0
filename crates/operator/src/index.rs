//! What the cached resources are looked up by, so that no reconcile goes through a namespace.

use weir_api::{FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::savepoint_path;
use weir_plan::objects::Neighbours;
use weir_plan::session_job::cluster_of;

/// Any other term is the name of a resource, which has no slash.
pub fn path(path: &str) -> String {
    format!("/{}", savepoint_path::canonical(path))
}

/// The paths that its job starts from.
pub fn of_deployment(deployment: &FlinkDeployment) -> Vec<String> {
    Neighbours::of([deployment], []).paths().map(path).collect()
}

/// The same, the cluster that it names, and the one that it runs on.
pub fn of_session_job(job: &FlinkSessionJob) -> Vec<String> {
    let clusters = job.spec.deployment_name.clone().into_iter().chain([cluster_of(job, &Default::default())]);
    Neighbours::of([], [job]).paths().map(path).chain(clusters).collect()
}

/// Its job and its path.
pub fn of_snapshot(snapshot: &FlinkStateSnapshot) -> Vec<String> {
    let job = snapshot.spec.job_reference.as_ref().and_then(|job| job.name.clone());
    job.into_iter().chain(weir_plan::snapshot::path_of(snapshot).map(path)).collect()
}
