//! Mistakes in where state is kept: an address that Flink cannot use, or a disk that goes with its pod.

use std::path::Path;

use serde_json::Value;
use weir_api::{FlinkDeploymentSpec, JobSpec};

use super::check::Check;
use super::report::excerpt;
use crate::config::{FlinkConfig, HighAvailability, Key, keys};
use crate::render::{Role, names};

const DIRECTORIES: [Key<Option<String>>; 3] = [keys::CHECKPOINT_DIR, keys::SAVEPOINT_DIR, keys::HA_STORAGE_DIR];
/// Their addresses start with a bucket or a container.
const OBJECT_STORES: [&str; 9] = ["s3", "s3a", "s3p", "gs", "oss", "abfs", "abfss", "wasb", "wasbs"];

/// `cluster` is the spec whose pods write the state, if it is known.
pub(super) fn check(check: &mut Check, job: Option<&JobSpec>, cluster: Option<&FlinkDeploymentSpec>) {
    for key in &DIRECTORIES {
        let Some(address) = check.config.text(key) else { continue };
        let lost = |cluster| {
            let why = |role| Some((role, own_disk(&check.config, address, cluster, role)?));
            why(Role::JobManager).or_else(|| why(Role::TaskManager))
        };
        if let Some(message) = malformed(address) {
            check.cannot_start(check.field(check.name(key)), message);
        } else if !address.contains(":/") && key.name() == keys::CHECKPOINT_DIR.name() {
            check.cannot_start(
                check.field(check.name(key)),
                "has no scheme; start it with one, such as s3:// or file://",
            );
        } else if let Some((role, why)) = cluster.and_then(lost) {
            let pod = if role == Role::JobManager { "JobManager" } else { "TaskManager" };
            check.warn(
                key,
                format!("is lost with the {pod}'s pod, since {why}; use durable storage or a shared volume"),
            );
        }
    }
    if let Some(message) = job.and_then(|job| malformed(job.initial_savepoint_path.as_deref()?.trim())) {
        // Only a first start or a redeploy reads it, and a job that has a state of its own need not wait for that.
        check.report.warn("spec.job.initialSavepointPath", message);
    }
}

pub(super) fn high_availability(check: &mut Check) {
    let kind = check.config.high_availability();
    if matches!(kind, HighAvailability::Kubernetes | HighAvailability::ZooKeeper) {
        require(check, &keys::HA_STORAGE_DIR, "durable storage, such as s3://bucket/ha");
    }
    if kind == HighAvailability::ZooKeeper {
        require(check, &keys::ZOOKEEPER_QUORUM, "the servers, such as zk-0:2181,zk-1:2181");
    }
}

fn require(check: &mut Check, key: &Key<Option<String>>, what: &str) {
    if check.config.text(key).is_none() {
        let message = format!("is missing, and high availability cannot start without it; set it to {what}");
        check.cannot_start(check.field(check.name(key)), message);
    }
}

fn malformed(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once(':')?;
    let has_authority = rest.strip_prefix("//").is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'));
    match scheme {
        "file" if has_authority => Some("names a host, which a local path cannot have; start it with file:///".into()),
        _ if OBJECT_STORES.contains(&scheme) && !has_authority => {
            Some(format!("names no bucket; start it with {scheme}:// and the bucket, with two slashes"))
        }
        _ => None,
    }
}

/// Why what a pod of this role writes to `address` is gone with that pod, if it is. It completes "since ...".
pub fn own_disk(config: &FlinkConfig, address: &str, cluster: &FlinkDeploymentSpec, role: Role) -> Option<String> {
    let directory = Path::new(address.strip_prefix("file:")?);
    // A template in the image may mount anything.
    if config.with_prefix("kubernetes.pod-template-file").next().is_some() {
        return None;
    }
    let own = if role == Role::JobManager { &cluster.job_manager } else { &cluster.task_manager };
    let templates = [cluster.pod_template.as_ref(), own.as_ref().and_then(|it| it.pod_template.as_ref())];
    let all = |list: &'static str| {
        templates.into_iter().flatten().filter_map(move |it| it.0.get("spec")?[list].as_array()).flatten()
    };
    let mounts = all("containers").flat_map(|container| {
        // One with no name is merged into another by its position.
        let name = container["name"].as_str().unwrap_or(names::MAIN_CONTAINER);
        container["volumeMounts"].as_array().into_iter().flatten().filter_map(move |mount| {
            let path = mount["mountPath"].as_str().filter(|path| directory.starts_with(path))?;
            Some((name == names::MAIN_CONTAINER, path.len(), name, &mount["name"]))
        })
    });
    // Of equals this takes the last, which is the role's own.
    match mounts.max_by_key(|(is_flinks, depth, ..)| (*is_flinks, *depth)) {
        None => Some("no volume is mounted there".into()),
        Some((false, _, container, _)) => {
            Some(format!("its volume is mounted in {}, and not in {}", excerpt(container), names::MAIN_CONTAINER))
        }
        Some((true, .., name)) => {
            let mut volumes = all("volumes").filter(|volume| volume["name"] == *name).peekable();
            (volumes.peek().is_some() && volumes.all(is_ephemeral)).then(|| "its volume is an ephemeral one".into())
        }
    }
}

/// A volume with no source is an `emptyDir`.
fn is_ephemeral(volume: &Value) -> bool {
    let mut fields = volume.as_object().into_iter().flatten();
    fields.all(|(field, value)| value.is_null() || ["name", "emptyDir", "ephemeral"].contains(&field.as_str()))
}
