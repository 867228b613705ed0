//! Removes a cluster, and confirms that it is gone. A timeout is not a confirmation.

use weir_api::{DeploymentMode, FlinkDeploymentSpec};
use weir_core::config::{HighAvailability, Propagation, settings};
use weir_core::render::Role;

use super::known::{ClusterContext, job_manager};
use crate::engine::{Ask, Effects, Source, Step, Wait};
use crate::event::{Component, Event};
use crate::objects::Pod;
use crate::reason::{Readiness, Reason};
use crate::state::State;
use crate::summary::Pacing;
use crate::time::Millis;

const ROLES: [Role; 2] = [Role::JobManager, Role::TaskManager];

/// Each method returns `None` once its work is confirmed done.
pub struct Teardown<'a> {
    pub ctx: &'a ClusterContext<'a>,
    pub state: &'a State<FlinkDeploymentSpec>,
    pub pacing: &'a Pacing,
}

impl Teardown<'_> {
    pub fn shut_down_job_manager(&self) -> Ask<Option<Wait>> {
        let step = match job_manager(self.ctx)?.filter(|workload| workload.is_live()) {
            Some(workload) => {
                let resource_version = workload.resource_version.clone();
                Some(Step::Scale { role: Role::JobManager, resource_version, replicas: 0 })
            }
            None if !has_pods(self.ctx, &[Role::JobManager])? => return Ok(None),
            None => None,
        };
        self.await_removal(step.into_iter().collect()).map(Some)
    }

    /// Removes everything but the high-availability metadata, which Flink itself may erase meanwhile.
    pub fn remove(&self) -> Ask<Option<Wait>> {
        leftovers(self.ctx)?.map(|steps| self.await_removal(steps)).transpose()
    }

    /// Stops the JobManager before its TaskManagers. Were they to go first, the job could fail for good, and Flink
    /// would then erase its high-availability metadata.
    pub fn remove_keeping_ha(&self) -> Ask<Option<Wait>> {
        self.shut_down_job_manager()?.map_or_else(|| self.remove(), |wait| Ok(Some(wait)))
    }

    fn await_removal(&self, steps: Vec<Step>) -> Ask<Wait> {
        let (ctx, waiting) = (self.ctx, Wait::from(removing()).watched());
        if !steps.is_empty() {
            return Ok(waiting.steps(steps));
        }
        let timer = self.pacing.attempt_timer(ctx, self.state, ctx.operator_setting(&settings::CLEANUP_TIMEOUT));
        if !timer.has_expired() && ctx.current_stall(&[Reason::CleanupFailed]).is_none() {
            return Ok(waiting.until(timer.pending()));
        }
        let pods: Vec<_> = pods(ctx, Source::Cache, &ROLES)?.into_iter().map(|pod| pod.name.as_str()).take(5).collect();
        let holder = if pods.is_empty() {
            format!("Deployment {} still exists. See what its finalizers wait for", ctx.owner.name)
        } else {
            format!(
                "pods still exist, and may be running the job. Once sure that they are not, as when their node is \
                 off, run: kubectl delete pod --force -n {} {}",
                ctx.owner.namespace,
                pods.join(" ")
            )
        };
        Ok(waiting.map(|_| Readiness::stalled(Reason::CleanupFailed, format!("The old cluster's {holder}"))))
    }
}

/// Whether this reconcile has read that nothing is left. It asks for nothing.
pub fn is_confirmed_gone(ctx: &ClusterContext) -> bool {
    matches!(leftovers(ctx), Ok(None))
}

/// `None` if nothing is left, and otherwise the deletions that have yet to be asked for.
fn leftovers(ctx: &ClusterContext) -> Ask<Option<Vec<Step>>> {
    let own = |role| Ok(ctx.facts.workload(role)?.filter(|workload| !workload.foreign).map(|it| (role, it)));
    let standalone = ctx.specs.deployed.spec.mode() == DeploymentMode::Standalone;
    let workloads = [own(Role::JobManager)?, if standalone { own(Role::TaskManager)? } else { None }];
    if workloads.iter().any(Option::is_some) {
        // Orphaned pods would be a second copy of the job, so "Orphan" only means not to wait in the foreground.
        let foreground = ctx.operator_setting(&settings::DELETION_PROPAGATION) == Propagation::Foreground;
        let undeleted = workloads.into_iter().flatten().filter(|(_, workload)| !workload.deleting);
        return Ok(Some(undeleted.map(|(role, it)| Step::Delete { role, uid: it.uid.clone(), foreground }).collect()));
    }
    if has_pods(ctx, &ROLES)? {
        return Ok(Some(Vec::new()));
    }
    // A new pod would mount the old configuration, and start from the savepoint named there.
    Ok(ctx.facts.config_map()?.map(|map| vec![Step::DeleteConfigMap { uid: map.uid.clone() }]))
}

/// A cache can say that they are still there, but not that they have gone.
fn has_pods(ctx: &ClusterContext, roles: &[Role]) -> Ask<bool> {
    Ok(!pods(ctx, Source::Cache, roles)?.is_empty() || !pods(ctx, Source::Live, roles)?.is_empty())
}

fn pods<'a>(ctx: &ClusterContext<'a>, source: Source, roles: &[Role]) -> Ask<Vec<&'a Pod>> {
    let by_role = roles.iter().map(|role| ctx.facts.pods_from(source, *role));
    Ok(by_role.collect::<Ask<Vec<_>>>()?.into_iter().flatten().collect())
}

/// For a resource that is being deleted, once its cluster has gone.
pub fn delete_ha(ctx: &ClusterContext, deleted: Millis) -> Effects {
    let step = Step::DeleteHa(ctx.config().clone());
    // The ZooKeeper may have been in this very namespace.
    let is_away = ctx.retries.of(&step).is_some() && ctx.config().high_availability() == HighAvailability::ZooKeeper;
    if is_away && ctx.timer(deleted, ctx.operator_setting(&settings::CLEANUP_TIMEOUT)).has_expired() {
        let message = "ZooKeeper cannot be reached, so the cluster's nodes are left in it";
        return Effects::none().events([Event::warning(Component::Operator, Reason::CleanupFailed, message)]);
    }
    Effects::none().steps([step])
}

pub fn removing() -> Readiness {
    Readiness::reconciling(Reason::RemovingCluster, "Waiting for the old cluster to go")
}
