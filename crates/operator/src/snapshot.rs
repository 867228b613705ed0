//! The FlinkStateSnapshot reconciler: joins its planner to the cluster.

use std::sync::Arc;

use jiff::Timestamp;
use weir_api::FlinkStateSnapshot;
use weir_plan::snapshot::{FINALIZER, Memory, SnapshotPlanner};
use weir_plan::{Retries, reconcile};

use crate::cluster::{Access, Live};
use crate::controller::{Outcome, Reconciler, Related};

pub struct Snapshots(pub Access);

impl Reconciler for Snapshots {
    type Resource = FlinkStateSnapshot;
    type Memory = (Memory, Retries);

    async fn reconcile(
        &self,
        resource: Arc<FlinkStateSnapshot>,
        (memory, retries): &mut Self::Memory,
        _related: Related,
    ) -> Outcome<FlinkStateSnapshot> {
        let mut world = Live::new(&self.0, &*resource, FINALIZER);
        let operator = world.operator.clone();
        let planner = SnapshotPlanner::new(&resource, &operator, memory, Timestamp::now());
        let (remembered, requeue_after) = reconcile(&planner, &mut world, retries).await;
        if let Some(remembered) = remembered {
            *memory = remembered;
        }
        world.outcome(requeue_after, retries)
    }
}
