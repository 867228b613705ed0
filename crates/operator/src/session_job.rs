//! The FlinkSessionJob reconciler: joins its planner to the session cluster.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::ResourceExt;
use tracing::warn;
use weir_api::FlinkSessionJob;
use weir_plan::session_job::{FINALIZER, Memory, SessionJobPlanner, cluster_of};
use weir_plan::{Retries, reconcile};
use weir_runtime::Key;

use crate::cluster::{Access, Live, NextJar};
use crate::controller::{Notifier, Outcome, Reconciler, Related};
use crate::metrics::Gauge;

const AFTER_OUTAGE: Duration = Duration::from_secs(5);

pub struct SessionJobs {
    pub access: Access,
    pub cluster_notifier: Notifier,
}

impl Reconciler for SessionJobs {
    type Resource = FlinkSessionJob;
    type Memory = (Memory, Retries, NextJar);

    fn notice(&self, key: &Key, resource: Option<&FlinkSessionJob>) {
        self.access.rollouts.notice(key, resource);
    }

    async fn reconcile(
        &self,
        resource: Arc<FlinkSessionJob>,
        (memory, retries, next_jar): &mut Self::Memory,
        related: Related,
    ) -> Outcome<FlinkSessionJob> {
        let key = Key::new(resource.namespace().unwrap_or_default(), cluster_of(&resource, memory));
        let mut world = Live::new(&self.access, &*resource, FINALIZER).on_cluster(&key.name).counted();
        // A miss in the cache does not prove that there is no cluster.
        let cluster = match self.access.deployments.get(&key) {
            Some(cluster) => Some(cluster),
            None => match world.named(&key.name).await {
                Ok(cluster) => cluster,
                Err(fault) => {
                    warn!("cannot read FlinkDeployment {key}: {fault}");
                    return Outcome { failed: true, ..Outcome::after(Some(AFTER_OUTAGE)) };
                }
            },
        };

        let operator = world.operator.clone();
        let planner = SessionJobPlanner::new(&resource, cluster.as_deref(), &operator, memory, Timestamp::now());
        world.next_jar = std::mem::take(next_jar).keep_for(resource.metadata.generation);
        let (remembered, requeue_after) = reconcile(&planner, &mut world, retries).await;
        *next_jar = std::mem::take(&mut world.next_jar);
        if let Some(remembered) = remembered {
            *memory = remembered;
            memory.shed();
        }
        // The cluster's own deletion may be waiting for this one.
        if cluster.is_some_and(|cluster| cluster.metadata.deletion_timestamp.is_some()) && world.newest.is_some() {
            self.cluster_notifier.notify(key);
        }
        self.access.rollouts.finish(&*resource, world.newest.as_deref().or(related.is_news().then_some(&*resource)));
        let gauges = Gauge::of_job(memory.checkpointed(), memory.scaling());
        Outcome { gauges: Some(gauges), ..world.outcome(requeue_after, retries) }
    }
}
