//! A dump's objects by name, so that no resource's forecast has to go through the whole namespace.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{FlinkDeployment, FlinkSessionJob};
use weir_core::flink::HaContents;
use weir_plan::objects::{ha_contents, is_ha_map};

use crate::Dump;

pub struct Index<'a> {
    pub dump: &'a Dump,
    pub deployments: BTreeMap<&'a str, &'a FlinkDeployment>,
    pub session_jobs: BTreeMap<&'a str, &'a FlinkSessionJob>,
    pub workloads: Option<BTreeMap<&'a str, &'a Deployment>>,
    pub config_maps: Option<BTreeMap<&'a str, &'a ConfigMap>>,
    /// The ids of the jobs whose high-availability metadata lists a checkpoint.
    pub checkpointed: BTreeSet<&'a str>,
    /// By the name of their cluster.
    ha_maps: BTreeMap<&'a str, Vec<&'a ConfigMap>>,
}

impl<'a> Index<'a> {
    pub fn of(dump: &'a Dump) -> Self {
        let maps = dump.config_maps.as_deref().unwrap_or_default();
        let mut ha_maps = BTreeMap::<&str, Vec<&ConfigMap>>::new();
        for map in maps {
            let app = map.metadata.labels.as_ref().and_then(|labels| labels.get("app"));
            if let Some(cluster) = app.filter(|cluster| is_ha_map(cluster, map)) {
                ha_maps.entry(cluster.as_str()).or_default().push(map);
            }
        }
        Self {
            dump,
            deployments: by_name(&dump.deployments, |it| &it.metadata),
            session_jobs: by_name(&dump.session_jobs, |it| &it.metadata),
            workloads: dump.workloads.as_deref().map(|all| by_name(all, |it| &it.metadata)),
            config_maps: dump.config_maps.as_deref().map(|all| by_name(all, |it| &it.metadata)),
            checkpointed: maps.iter().filter_map(checkpointed_job).collect(),
            ha_maps,
        }
    }

    /// `None` if the ConfigMaps were not read.
    pub fn ha(&self, cluster: &str) -> Option<HaContents> {
        let own: Vec<ConfigMap> = self.ha_maps.get(cluster).into_iter().flatten().copied().cloned().collect();
        self.config_maps.is_some().then(|| ha_contents(&own))
    }
}

/// Of two with one name, the first counts.
fn by_name<T>(all: &[T], meta: fn(&T) -> &ObjectMeta) -> BTreeMap<&str, &T> {
    all.iter().rev().filter_map(|it| Some((meta(it).name.as_deref()?, it))).collect()
}

fn checkpointed_job(map: &ConfigMap) -> Option<&str> {
    let (_, id) = map.metadata.name.as_deref()?.strip_suffix("-config-map")?.rsplit_once('-')?;
    ha_contents(std::slice::from_ref(map)).newest_checkpoint.map(|_| id)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn metadata_is_found_by_its_cluster_and_by_its_job() {
        let id = "0123456789abcdef0123456789abcdef";
        let metadata = json!({ "name": format!("my-app-{id}-config-map"), "labels": { "app": "my-app" } });
        let map = serde_json::from_value(json!({ "metadata": metadata, "data": { "checkpointID-7": "" } })).unwrap();
        let dump = Dump { config_maps: Some(vec![map]), ..Dump::default() };
        let index = Index::of(&dump);
        let newest = |cluster: &str| index.ha(cluster).unwrap().newest_checkpoint;
        assert_eq!((newest("my-app"), newest("my")), (Some(7), None));
        assert_eq!(index.checkpointed, BTreeSet::from([id]));
        assert!(Index::of(&Dump::default()).ha("my-app").is_none());
    }
}
