//! High-availability metadata, in ConfigMaps or in ZooKeeper.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams, PostParams};
use weir_core::config::{FlinkConfig, HighAvailability};
use weir_core::flink::HaContents;
use weir_flink::zookeeper;
use weir_plan::{Fault, objects};
use weir_runtime::Kind;

use super::apply::{delete, put};
use super::{Live, changed_or_gone, fault};

impl<K: Kind> Live<'_, K> {
    /// ZooKeeper being away is a fact for the planner; the API server being away ends the reconcile.
    pub(super) async fn ha_contents(
        &self,
        config: &FlinkConfig,
        job: Option<&str>,
    ) -> Result<Result<HaContents, String>, Fault> {
        if in_zookeeper(config) {
            return Ok(zookeeper::contents(&self.owner.name, config, job).await.map_err(|error| error.to_string()));
        }
        let mut maps = self.ha_maps().await?;
        maps.retain(|map| job.is_none_or(|job| map.name_any().contains(job)));
        Ok(Ok(objects::ha_contents(&maps)))
    }

    pub(super) async fn delete_ha(&self, config: &FlinkConfig) -> Result<(), Fault> {
        if in_zookeeper(config) {
            return zookeeper::delete(&self.owner.name, config).await.map_err(failed);
        }
        for map in self.ha_maps().await? {
            let uid = map.uid().unwrap_or_default();
            delete(&self.api::<ConfigMap>(), &map.name_any(), &uid, DeleteParams::background()).await?;
        }
        Ok(())
    }

    pub(super) async fn remove_job_graphs(&self, config: &FlinkConfig) -> Result<(), Fault> {
        if in_zookeeper(config) {
            return zookeeper::remove_job_graphs(&self.owner.name, config).await.map_err(failed);
        }
        for mut map in self.ha_maps().await? {
            let data = map.data.get_or_insert_default();
            if data.extract_if(.., |key, _| objects::is_job_graph(key)).count() > 0 {
                self.api().replace(&map.name_any(), &PostParams::default(), &map).await.map_err(changed_or_gone)?;
            }
        }
        Ok(())
    }

    pub(super) async fn release_lease(&self) -> Result<(), Fault> {
        for mut map in self.ha_maps().await? {
            if objects::release_lease(&mut map) {
                put(&self.api(), &map).await?;
            }
        }
        Ok(())
    }

    async fn ha_maps(&self) -> Result<Vec<ConfigMap>, Fault> {
        let params = ListParams::default().labels(&objects::ha_selector(&self.owner.name));
        let maps = self.api().list(&params).await.map_err(fault)?;
        Ok(maps.into_iter().filter(|map| objects::is_ha_map(&self.owner.name, map)).collect())
    }
}

fn in_zookeeper(config: &FlinkConfig) -> bool {
    config.high_availability() == HighAvailability::ZooKeeper
}

fn failed(error: zookeeper::Error) -> Fault {
    Fault::Failed(error.to_string())
}
