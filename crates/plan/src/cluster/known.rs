//! What is known of a cluster.

use weir_api::{FlinkDeploymentSpec, JobManagerStatus};
use weir_core::flink::Release;
use weir_core::render::Role;

use crate::context::Context;
use crate::engine::Ask;
use crate::last_read::LastRead;
use crate::objects::Workload;
use crate::time::Millis;

pub type ClusterContext<'a> = Context<'a, FlinkDeploymentSpec>;

#[derive(Clone, Debug)]
pub struct KnownCluster {
    pub job_manager: JobManagerStatus,
    /// The TaskManagers registered with it, where that is news.
    pub registered: Option<u32>,
    /// Its Flink, where that is news.
    pub release: Option<Release>,
    pub status_has_release: bool,
    pub memory: ClusterMemory,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterMemory {
    /// No object of the cluster has changed since its Deployment was last read.
    pub examined: bool,
    pub unreachable_since: Option<Millis>,
    /// When its TaskManagers were counted, if none of its objects has changed since.
    pub counted: Option<LastRead>,
    pub ingress: IngressMemory,
    /// When the job ended, if its cluster is known to have gone since.
    pub expired: Option<Millis>,
    /// The same, if its JobManager is known to be unable to start again.
    pub start_forbidden: Option<Millis>,
    pub repair: RepairMemory,
    pub budget: BudgetMemory,
    /// The UID of the Deployment whose objects are known to exist.
    pub launched: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct IngressMemory {
    /// The generation whose Ingress is known to be in place.
    pub checked: Option<i64>,
    pub absent: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RepairMemory {
    pub checked: Option<Millis>,
    /// It lacked nothing then, and none of its objects has been deleted since.
    pub is_whole: bool,
    /// Until when it is left unchecked after a start, if nothing speaks against that.
    pub deferred: Option<Millis>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BudgetMemory {
    /// The value of the setting that the budget is known to be right for.
    pub checked: Option<bool>,
    /// Since when no standby runs.
    pub alone_since: Option<Millis>,
}

impl KnownCluster {
    /// Once it is confirmed gone.
    pub fn gone(self) -> Self {
        Self { job_manager: JobManagerStatus::Missing, registered: Some(0), ..self }
    }

    /// Once a launch has made its Deployment.
    pub fn created(self) -> Self {
        let memory = ClusterMemory { unreachable_since: None, launched: None, ..self.memory };
        Self { job_manager: JobManagerStatus::Deploying, registered: Some(0), memory, ..self }
    }
}

/// The JobManager's Deployment, unless there is none or it is someone else's.
pub fn job_manager<'a>(ctx: &ClusterContext<'a>) -> Ask<Option<&'a Workload>> {
    Ok(ctx.facts.workload(Role::JobManager)?.filter(|workload| !workload.foreign))
}
