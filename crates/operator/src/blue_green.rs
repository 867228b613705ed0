//! The FlinkBlueGreenDeployment reconciler: joins its planner to the cluster.

use std::sync::Arc;

use jiff::Timestamp;
use weir_api::FlinkBlueGreenDeployment;
use weir_plan::blue_green::{BlueGreenPlanner, Memory};
use weir_plan::{Retries, reconcile};

use crate::cluster::{Access, Live};
use crate::controller::{Outcome, Reconciler, Related};

pub struct BlueGreens(pub Access);

impl Reconciler for BlueGreens {
    type Resource = FlinkBlueGreenDeployment;
    type Memory = (Memory, Retries);

    async fn reconcile(
        &self,
        resource: Arc<FlinkBlueGreenDeployment>,
        (memory, retries): &mut Self::Memory,
        _related: Related,
    ) -> Outcome<FlinkBlueGreenDeployment> {
        // This kind has no finalizer.
        let mut world = Live::new(&self.0, &*resource, "");
        let planner = BlueGreenPlanner::new(&resource, &world.operator, memory, Timestamp::now());
        let (remembered, requeue_after) = reconcile(&planner, &mut world, retries).await;
        if let Some(remembered) = remembered {
            *memory = remembered;
        }
        world.outcome(requeue_after, retries)
    }
}
