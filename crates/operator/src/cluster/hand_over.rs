//! Edits of mounted ConfigMaps that have to reach a running JobManager at once.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
use kube::api::{ListParams, Patch, PatchParams};
use serde_json::json;
use weir_core::render::{self, names};
use weir_plan::Fault;
use weir_runtime::Kind;

use super::apply::put;
use super::{Live, code, fault};

impl<K: Kind> Live<'_, K> {
    pub(super) async fn fence(&self) -> Result<(), Fault> {
        let name = names::config_map(&self.owner.name);
        match self.edit_mounted(&name, render::forbid_start).await? {
            true => Ok(()),
            false => Err(Fault::Failed(format!("ConfigMap {name} is missing"))),
        }
    }

    /// A ConfigMap that is missing is put back with no fence.
    pub(super) async fn unfence(&self) -> Result<(), Fault> {
        self.edit_mounted(&names::config_map(&self.owner.name), render::allow_start).await.map(drop)
    }

    /// A ConfigMap that is missing is put back with the savepoint.
    pub(super) async fn open_gate(&self, id: &str, savepoint: &str) -> Result<(), Fault> {
        let open = |map: &mut ConfigMap| drop(map.data.get_or_insert_default().insert(id.into(), savepoint.into()));
        self.edit_mounted(&names::gate(&self.owner.name), open).await.map(drop)
    }

    /// Returns whether the ConfigMap exists.
    async fn edit_mounted(&self, name: &str, edit: impl FnOnce(&mut ConfigMap)) -> Result<bool, Fault> {
        let (maps, pods) = (self.api::<ConfigMap>(), self.api::<Pod>());
        let selector = format!(
            "app={},component=jobmanager,type in (flink-native-kubernetes,flink-standalone-kubernetes)",
            self.owner.name
        );
        let selector = ListParams::default().labels(&selector);
        let Some(mut map) = maps.get_opt(name).await.map_err(fault)? else { return Ok(false) };
        edit(&mut map);
        put(&maps, &map).await?;

        let annotations = json!({ names::REFRESH_ANNOTATION: jiff::Timestamp::now().to_string() });
        let patch = Patch::Merge(json!({ "metadata": { "annotations": annotations } }));
        let refresh = async |name: String| match pods.patch_metadata(&name, &PatchParams::default(), &patch).await {
            Err(error) if code(&error) != Some(404) => Err(fault(error)),
            _ => Ok(true),
        };
        let names: Vec<_> =
            pods.list_metadata(&selector).await.map_err(fault)?.iter().map(|it| it.name_any()).collect();
        try_join_all(names.into_iter().map(refresh)).await.map(|_| true)
    }
}
