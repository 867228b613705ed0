//! The ConfigMaps of Flink's Kubernetes high availability.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, ObjectMeta};
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use super::unless_gone;
use crate::ClusterId;
use crate::flink::{Metadata, Stored};

const GRAPH: &str = "jobGraph-";
const CHECKPOINT: &str = "checkpointID-";

fn labels(cluster: &ClusterId) -> BTreeMap<String, String> {
    let labels =
        [("app", &*cluster.name), ("type", "flink-native-kubernetes"), ("configmap-type", "high-availability")];
    labels.map(|(key, value)| (key.into(), value.into())).into()
}

pub(super) async fn read(client: &Client, cluster: &ClusterId) -> kube::Result<Metadata> {
    let selector = format!("app={},type=flink-native-kubernetes", cluster.name);
    let api = Api::<ConfigMap>::namespaced(client.clone(), &cluster.namespace);
    let mut metadata = Metadata::new();
    for map in api.list(&ListParams::default().labels(&selector)).await? {
        let name = map.name_any();
        let subject = name.strip_suffix("-config-map").and_then(|rest| rest.rsplit('-').next());
        for (key, value) in map.data.into_iter().flatten() {
            if let Some(job) = key.strip_prefix(GRAPH).or(key.strip_prefix("executionPlan-")) {
                // A graph that the test environment did not write names no savepoint.
                metadata.entry(job.into()).or_default().graph = Some(serde_json::from_str(&value).unwrap_or_default());
            } else if let Some((job, id)) = subject.zip(key.strip_prefix(CHECKPOINT)) {
                let stored = metadata.entry(job.into()).or_default();
                stored.checkpoint = stored.checkpoint.max(id.parse().ok());
            }
        }
    }
    Ok(metadata)
}

/// Writes what differs between the two. A JobManager that has just started has written nothing.
pub(super) async fn write(
    client: &Client,
    cluster: &ClusterId,
    before: Option<&Metadata>,
    after: &Metadata,
) -> kube::Result<()> {
    let api = Api::<ConfigMap>::namespaced(client.clone(), &cluster.namespace);
    let name = |subject: &str| format!("{}-{subject}-config-map", cluster.name);
    let put = async |subject: &str, data: BTreeMap<String, String>| {
        let metadata = ObjectMeta { name: Some(name(subject)), labels: Some(labels(cluster)), ..Default::default() };
        let map = ConfigMap { metadata, data: Some(data), ..Default::default() };
        match unless_gone(api.replace(&name(subject), &Default::default(), &map).await)? {
            Some(_) => Ok(()),
            None => api.create(&Default::default(), &map).await.map(drop),
        }
    };
    let graphs = |metadata: &Metadata| -> BTreeMap<_, _> {
        let graph =
            |(job, stored): (_, &Stored)| Some((format!("{GRAPH}{job}"), json!(stored.graph.as_ref()?).to_string()));
        metadata.iter().filter_map(graph).collect()
    };

    if before.map(graphs) != Some(graphs(after)) {
        put("cluster", graphs(after)).await?;
    }
    for (job, stored) in after.iter().filter(|(job, stored)| before.and_then(|all| all.get(*job)) != Some(stored)) {
        let counter = ("counter".into(), (stored.checkpoint.unwrap_or(0) + 1).to_string());
        let pointer = stored.checkpoint.map(|id| (format!("{CHECKPOINT}{id:019}"), "fake".into()));
        put(job, pointer.into_iter().chain([counter]).collect()).await?;
    }
    for job in before.into_iter().flat_map(Metadata::keys).filter(|job| !after.contains_key(*job)) {
        unless_gone(api.delete(&name(job), &Default::default()).await)?;
    }
    Ok(())
}
