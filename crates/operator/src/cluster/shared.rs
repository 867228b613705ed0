//! Calls whose cost grows with a namespace or a session cluster, and that its resources therefore share.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use tokio::sync::Semaphore;
use weir_core::flink::{Job, RestError};
use weir_flink::Rest;
use weir_plan::{Fault, Source, objects};
use weir_runtime::Key;

use super::batches::{Batches, InUse};
use super::{fault, selecting};
use crate::controller::aside;

const MAX_LABEL: usize = 63;
/// For one session cluster. Each may have a jar on the operator's disk.
const SUBMISSIONS_AT_ONCE: usize = 10;

type PodsByCluster = HashMap<String, Vec<objects::Pod>>;

#[derive(Default)]
pub struct SharedCalls {
    cached_pods: Batches<String, Result<Arc<PodsByCluster>, Fault>>,
    live_pods: Batches<String, Result<Arc<PodsByCluster>, Fault>>,
    jobs: Batches<(), Result<Vec<Job>, RestError>>,
    submissions: InUse<Semaphore>,
}

impl SharedCalls {
    /// The API server goes through all of a namespace's pods for any selector, so one list serves many clusters.
    pub(super) async fn pods(&self, api: Api<Pod>, cluster: Key, source: Source) -> Result<Vec<objects::Pod>, Fault> {
        let Key { namespace, name } = cluster;
        // No pod has such a label, and the selector would fail for the whole batch.
        if !weir_runtime::is_name(&name) || name.len() > MAX_LABEL || name.ends_with(['-', '.']) {
            return Ok(Vec::new());
        }
        let batches = match source {
            Source::Cache => &self.cached_pods,
            Source::Live => &self.live_pods,
        };
        let all = batches.read(Key::new(namespace, ""), name.clone(), |names| list_pods(api, names, source)).await?;
        Ok(all.get(&name).cloned().unwrap_or_default())
    }

    pub(super) async fn jobs(&self, rest: &Rest, cluster: Key) -> Result<Vec<Job>, RestError> {
        self.jobs.read(cluster, (), |_| rest.jobs()).await
    }

    /// A cluster whose submissions hang holds up only its own.
    pub(super) async fn in_line<T>(&self, cluster: Key, submission: impl Future<Output = T>) -> T {
        let line = self.submissions.share(cluster, || Semaphore::new(SUBMISSIONS_AT_ONCE));
        let _place = aside(line.acquire()).await;
        submission.await
    }
}

async fn list_pods(api: Api<Pod>, clusters: BTreeSet<String>, source: Source) -> Result<Arc<PodsByCluster>, Fault> {
    let clusters = Vec::from_iter(clusters).join(",");
    let selector = format!("app in ({clusters}),type in (flink-native-kubernetes,flink-standalone-kubernetes)");
    let mut all = PodsByCluster::new();
    for pod in api.list(&selecting(&selector, source)).await.map_err(fault)? {
        let cluster = pod.labels().get("app").cloned().unwrap_or_default();
        all.entry(cluster).or_default().extend(objects::Pod::new(&pod));
    }
    Ok(Arc::new(all))
}
