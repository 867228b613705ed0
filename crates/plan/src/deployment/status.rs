//! A FlinkDeployment's status: what is read back from it, how it is built, and whether it is worth a write.

use std::collections::BTreeMap;
use std::sync::Arc;

use weir_api::{Condition, FlinkDeploymentSpec, FlinkDeploymentStatus, JobManagerStatus, JobState, TaskManagerInfo};
use weir_core::render::{self, Role};

use crate::application::HEALTH;
use crate::cluster::{ClusterContext, ClusterMemory, KnownCluster};
use crate::job::{KnownJob, RunProgress};
use crate::reason::Stamp;
use crate::state::Phase;
use crate::summary::Summary;

const VERSION: &str = "flink-version";
const STATE_SIZE: &str = "state-size";
const PROGRESS: &str = "weir-restore-point";
/// Says that trial pods may exist.
const TRIAL_PODS: &str = "weir-preflight";

type Info = BTreeMap<String, String>;

pub struct Findings<'a> {
    pub job: &'a KnownJob<FlinkDeploymentSpec>,
    pub cluster: &'a KnownCluster,
    pub summary: &'a Summary,
    pub has_trial_pods: bool,
}

fn info<'a>(status: &'a FlinkDeploymentStatus, key: &str) -> Option<&'a str> {
    status.cluster_info.as_ref()?.get(key).map(String::as_str)
}

pub fn stored_progress(status: &FlinkDeploymentStatus) -> Option<RunProgress> {
    serde_json::from_str(info(status, PROGRESS)?).ok()
}

/// The same with its text, which is parsed unless it is `known`.
pub fn cached_progress(
    status: &FlinkDeploymentStatus,
    known: &Option<Arc<(String, RunProgress)>>,
) -> Option<Arc<(String, RunProgress)>> {
    let text = info(status, PROGRESS)?;
    known.clone().filter(|known| known.0 == text).or_else(|| Some(Arc::new((text.into(), stored_progress(status)?))))
}

pub fn has_trial_pods(status: &FlinkDeploymentStatus) -> bool {
    info(status, TRIAL_PODS).is_some()
}

pub fn known_cluster(status: &FlinkDeploymentStatus, memory: ClusterMemory) -> KnownCluster {
    let job_manager = status.job_manager_deployment_status.unwrap_or_default();
    KnownCluster {
        job_manager,
        registered: None,
        release: None,
        status_has_release: info(status, VERSION).is_some(),
        memory,
    }
}

/// The status to store, if any, and whether more than its figures has changed.
pub fn next(
    ctx: &ClusterContext,
    stored: &FlinkDeploymentStatus,
    stored_progress: Option<&RunProgress>,
    found: &Findings,
) -> (Option<FlinkDeploymentStatus>, bool) {
    let (job, summary, stamp) = (found.job, found.summary, Summary::stamp(ctx));
    let running = (job.state.phase != Phase::New).then(|| running_condition(found, &stamp));
    let mut status = FlinkDeploymentStatus {
        job_status: Some(job.status.clone()),
        error: summary.error.clone(),
        observed_generation: Some(ctx.generation),
        lifecycle_state: Some(summary.lifecycle),
        cluster_info: Some(cluster_info(ctx, stored, found)).filter(|info| !info.is_empty()),
        job_manager_deployment_status: Some(found.cluster.job_manager),
        reconciliation_status: job.state.encode().or_else(|| stored.reconciliation_status.clone()),
        task_manager: task_managers(ctx, found).or_else(|| stored.task_manager.clone()),
        conditions: Some(running.into_iter().chain(stamp.conditions(&summary.readiness)).collect()),
    };
    let changed = status != *stored || job.progress.is_news(stored_progress);
    if !summary.pacing.stores_figures(changed, ctx.now) {
        return (None, false);
    }
    status.cluster_info.get_or_insert_default().extend(figures(job));
    status.cluster_info.take_if(|info| info.is_empty());
    ((status != *stored).then_some(status), changed)
}

fn cluster_info(ctx: &ClusterContext, stored: &FlinkDeploymentStatus, found: &Findings) -> Info {
    let (cluster, mut info) = (found.cluster, stored.cluster_info.clone().unwrap_or_default());
    if found.job.state.run().is_none() {
        info.remove(HEALTH);
    }
    match found.has_trial_pods {
        true => info.insert(TRIAL_PODS.into(), "true".into()),
        false => info.remove(TRIAL_PODS),
    };
    if let Some(release) = &cluster.release {
        info.insert(VERSION.into(), release.version.clone());
        info.insert("flink-revision".into(), release.revision.clone());
    }

    let counted = stored.task_manager.as_ref().and_then(|counted| counted.replicas);
    let is_news = |count: &u32| cluster.release.is_some() || counted != i32::try_from(*count).ok();
    let deployed = &ctx.specs.deployed;
    if let Some(task_managers) =
        cluster.registered.filter(is_news).filter(|_| cluster.job_manager == JobManagerStatus::Ready)
        && let Ok(job_manager) = render::pod_size(&deployed.config, &deployed.spec, Role::JobManager)
        && let Ok(task_manager) = render::pod_size(&deployed.config, &deployed.spec, Role::TaskManager)
    {
        let job_managers = render::job_manager_replicas(&deployed.config, &deployed.spec).unsigned_abs();
        let pods = [(job_manager, job_managers), (task_manager, task_managers)];
        let cpu: f64 = pods.iter().map(|(size, count)| size.cpu_limit * f64::from(*count)).sum();
        let memory: u128 =
            pods.iter().map(|(size, count)| u128::from(size.memory_limit.bytes()) * u128::from(*count)).sum();
        info.insert("total-cpu".into(), format!("{:?}", (cpu * 1000.0).round() / 1000.0));
        info.insert("total-memory".into(), memory.to_string());
    }
    info
}

/// What moves on a healthy job.
fn figures(job: &KnownJob<FlinkDeploymentSpec>) -> impl Iterator<Item = (String, String)> {
    let health = job.memory.run.health.as_ref().filter(|_| job.state.run().is_some());
    let figures = [
        (PROGRESS, job.progress.encode()),
        (STATE_SIZE, job.latest.state_size.map(|size| size.to_string())),
        (HEALTH, health.and_then(|health| serde_json::to_string(health).ok())),
    ];
    figures.into_iter().filter_map(|(key, value)| Some((key.into(), value?)))
}

/// `None` where there is no news, so that a failed observation keeps the last count.
fn task_managers(ctx: &ClusterContext, found: &Findings) -> Option<TaskManagerInfo> {
    let (selector, count) = match found.job.state.phase {
        Phase::New => return None,
        Phase::Running(_) => (format!("component=taskmanager,app={}", ctx.owner.name), found.cluster.registered?),
        Phase::Stopped(_) | Phase::Suspended => (String::new(), 0),
    };
    Some(TaskManagerInfo { label_selector: Some(selector), replicas: count.try_into().ok() })
}

fn running_condition(found: &Findings, stamp: &Stamp) -> Condition {
    if found.job.state.has_job() {
        let state = found.job.status.state.unwrap_or(JobState::Reconciling);
        let (initial, rest) = state.as_str().split_at(1);
        let reason = format!("{initial}{}", rest.to_lowercase());
        return stamp.condition("Running", state == JobState::Running, &reason, Some(&format!("The job is {state}")));
    }
    let status = found.cluster.job_manager;
    let reason = match status {
        JobManagerStatus::Ready => "JobManagerReady",
        JobManagerStatus::DeployedNotReady => "DeployedNotReady",
        JobManagerStatus::Deploying => "JobManagerIsDeploying",
        JobManagerStatus::Missing => "JobManagerDeploymentMissing",
        JobManagerStatus::Error => "Error",
    };
    stamp.condition("Running", status == JobManagerStatus::Ready, reason, Some(&format!("The JobManager is {status}")))
}
