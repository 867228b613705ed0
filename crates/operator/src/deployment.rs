//! The FlinkDeployment reconciler: joins its planner to the cluster.

use std::sync::Arc;

use jiff::Timestamp;
use weir_api::FlinkDeployment;
use weir_plan::deployment::{DeploymentPlanner, FINALIZER, Memory};
use weir_plan::{Retries, reconcile};
use weir_runtime::Key;

use crate::cluster::{Access, Live};
use crate::controller::{Outcome, Reconciler, Related};
use crate::metrics::Gauge;

pub struct Deployments(pub Access);

impl Reconciler for Deployments {
    type Resource = FlinkDeployment;
    type Memory = (Memory, Retries);

    fn notice(&self, key: &Key, resource: Option<&FlinkDeployment>) {
        self.0.rollouts.notice(key, resource);
    }

    async fn reconcile(
        &self,
        resource: Arc<FlinkDeployment>,
        (memory, retries): &mut Self::Memory,
        related: Related,
    ) -> Outcome<FlinkDeployment> {
        match related {
            Related::Unchanged => {}
            Related::Changed => memory.notify_changed(),
            Related::Deleted => memory.notify(),
        }
        let mut world = Live::new(&self.0, &*resource, FINALIZER).counted();
        let operator = world.operator.clone();
        let planner = DeploymentPlanner::new(&resource, &operator, memory, Timestamp::now());
        let (remembered, requeue_after) = reconcile(&planner, &mut world, retries).await;
        if let Some(remembered) = remembered {
            *memory = remembered;
            memory.shed();
        }
        self.0.rollouts.finish(&*resource, world.newest.as_deref());
        let gauges = Gauge::of_job(memory.checkpointed(), memory.scaling());
        Outcome { gauges: Some(gauges), ..world.outcome(requeue_after, retries) }
    }
}
