//! Changes the number of a standalone cluster's TaskManagers.

use weir_api::DeploymentMode;
use weir_core::render::{self, Role};

use super::known::ClusterContext;
use crate::engine::{Ask, Step};
use crate::scaling::Scaling;

/// `None` unless they have a Deployment.
pub fn task_managers(ctx: &ClusterContext) -> Ask<Option<Scaling>> {
    let desired = &ctx.specs.desired;
    if ctx.specs.deployed.spec.mode() != DeploymentMode::Standalone {
        return Ok(None);
    }
    let replicas = render::task_manager_replicas(&desired.config, &desired.spec);
    let workload = ctx.facts.workload(Role::TaskManager)?.filter(|it| !it.foreign && !it.deleting);
    Ok(workload.map(|workload| {
        let resource_version = workload.resource_version.clone();
        let step = Step::Scale { role: Role::TaskManager, resource_version, replicas };
        if workload.replicas == replicas { Scaling::Done } else { Scaling::by(step, ctx.retries) }
    }))
}
