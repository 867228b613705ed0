//! Assembles a FlinkDeployment's status, and decides whether it is worth a write.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use weir_api::{Condition, FlinkDeploymentStatus, JobManagerStatus, JobState, TaskManagerInfo};
use weir_core::render::{self, Role};

use super::host::ClusterRecall;
use super::preflight::{PROBING, Probing};
use super::{DeploymentPlanner, Pass, Plan};
use crate::job::{Summary, Trail};
use crate::ledger::Phase;

use crate::verdict::{Stamp, Verdict};

pub static NONE: LazyLock<FlinkDeploymentStatus> = LazyLock::new(Default::default);

pub const VERSION: &str = "flink-version";
pub const HEALTH: &str = "ClusterHealthInfo";
const STATE_SIZE: &str = "state-size";
const TRAIL: &str = "weir-restore-point";

type Info = BTreeMap<String, String>;

pub fn info<'a>(status: &'a FlinkDeploymentStatus, key: &str) -> Option<&'a str> {
    status.cluster_info.as_ref()?.get(key).map(String::as_str)
}

/// Parses the stored trail, unless `recall` has it.
pub fn trail(status: &FlinkDeploymentStatus, recall: &ClusterRecall) -> Option<Arc<(String, Trail)>> {
    let text = info(status, TRAIL)?;
    let known = recall.trail.clone().filter(|known| known.0 == text);
    known.or_else(|| Some(Arc::new((text.into(), serde_json::from_str(text).ok()?))))
}

pub fn stored_trail(status: &FlinkDeploymentStatus) -> Option<Trail> {
    serde_json::from_str(info(status, TRAIL)?).ok()
}

impl DeploymentPlanner<'_> {
    pub(super) fn conclude(&self, mut pass: Pass, verdict: Verdict) -> Plan {
        let stored = self.status;
        let Summary { verdict, error, lifecycle } = pass.summarize(verdict, self.frame.deleted_at().is_some());
        let stamp = Stamp { before: &stored.conditions, generation: pass.generation, now: pass.now };
        let recorded = pass.ledger.phase != Phase::New;
        let running = recorded.then(|| running_condition(&pass, &stamp));
        let mut status = FlinkDeploymentStatus {
            job_status: Some(pass.job.clone()),
            error,
            observed_generation: Some(pass.generation),
            lifecycle_state: Some(lifecycle),
            cluster_info: Some(cluster_info(&pass)).filter(|info| !info.is_empty()),
            job_manager_deployment_status: Some(pass.host.job_manager),
            reconciliation_status: pass.ledger.encode().or_else(|| stored.reconciliation_status.clone()),
            task_manager: task_managers(&pass).or_else(|| stored.task_manager.clone()),
            conditions: Some(running.into_iter().chain(verdict.conditions(&stamp)).collect()),
        };

        let pace = pass.pace(status != *stored, self.trail.as_ref().map(|trail| &trail.1));
        if pace.stores_figures {
            add_figures(&pass, status.cluster_info.get_or_insert_default());
            status.cluster_info.take_if(|info| info.is_empty());
        }
        pass.host.recall.trail = self.trail.clone();
        pass.into_plan((status != *stored).then_some(status), pace, |job, host| self.remember(job, host.recall))
    }
}

fn cluster_info(pass: &Pass) -> Info {
    let mut info = pass.host.stored.cluster_info.clone().unwrap_or_default();
    if pass.run().is_none() {
        info.remove(HEALTH);
    }
    match pass.host.probing {
        Probing::No => info.remove(PROBING),
        Probing::Left | Probing::Wanted => info.insert(PROBING.into(), "true".into()),
    };
    if let Some(release) = &pass.host.release {
        info.insert(VERSION.into(), release.version.clone());
        info.insert("flink-revision".into(), release.revision.clone());
    }

    let counted = pass.host.stored.task_manager.as_ref().and_then(|counted| counted.replicas);
    let is_news = |count: &u32| pass.host.release.is_some() || counted != i32::try_from(*count).ok();
    let deployed = &pass.brief.deployed;
    if let Some(task_managers) =
        pass.host.registered.filter(is_news).filter(|_| pass.host.job_manager == JobManagerStatus::Ready)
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

fn add_figures(pass: &Pass, info: &mut Info) {
    let mut put = |key: &str, value: Option<String>| value.map(|value| info.insert(key.into(), value));
    put(TRAIL, pass.trail.encode());
    let checkpoints = pass.flink().checkpoints(&pass.job_id()).ok().and_then(Result::ok);
    put(STATE_SIZE, checkpoints.and_then(|all| all.completed.as_ref()).map(|completed| completed.size.to_string()));
    let health = pass.host.recall.health.as_ref().filter(|(run, _)| *run == pass.trail.run && pass.run().is_some());
    put(HEALTH, health.and_then(|(_, health)| serde_json::to_string(health).ok()));
}

/// `None` where there is no news, so that a failed observation keeps the last count.
fn task_managers(pass: &Pass) -> Option<TaskManagerInfo> {
    let (selector, count) = match pass.ledger.phase {
        Phase::New => return None,
        Phase::Running(_) => (format!("component=taskmanager,app={}", pass.owner.name), pass.host.registered?),
        Phase::Stopped(_) | Phase::Suspended => (String::new(), 0),
    };
    Some(TaskManagerInfo { label_selector: Some(selector), replicas: count.try_into().ok() })
}

fn running_condition(pass: &Pass, stamp: &Stamp) -> Condition {
    if pass.has_job() {
        let state = pass.job.state.unwrap_or(JobState::Reconciling);
        let (initial, rest) = state.as_str().split_at(1);
        let reason = format!("{initial}{}", rest.to_lowercase());
        return stamp.condition("Running", state == JobState::Running, &reason, Some(&format!("The job is {state}")));
    }
    let status = pass.host.job_manager;
    let reason = match status {
        JobManagerStatus::Ready => "JobManagerReady",
        JobManagerStatus::DeployedNotReady => "DeployedNotReady",
        JobManagerStatus::Deploying => "JobManagerIsDeploying",
        JobManagerStatus::Missing => "JobManagerDeploymentMissing",
        JobManagerStatus::Error => "Error",
    };
    stamp.condition("Running", status == JobManagerStatus::Ready, reason, Some(&format!("The JobManager is {status}")))
}
