//! Lists, creates and labels FlinkStateSnapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::ResourceExt;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::json;
use weir_api::FlinkStateSnapshot;
use weir_plan::Fault;
use weir_runtime::Kind;

use super::{Live, changed_or_gone, code, fault};

impl<K: Kind> Live<'_, K> {
    pub(super) fn snapshots(&self, term: &str) -> Option<Vec<Arc<FlinkStateSnapshot>>> {
        Some(self.access.snapshots.as_ref()?.find(&self.owner.namespace, term))
    }

    /// That it exists already is no failure.
    pub(super) async fn create_snapshot(&self, snapshot: &FlinkStateSnapshot) -> Result<(), Fault> {
        let mut snapshot = snapshot.clone();
        snapshot.labels_mut().extend(self.operator.selecting_labels(self.planned_from.labels()));
        match self.api().create(&PostParams::default(), &snapshot).await {
            Err(error) if code(&error) != Some(409) => Err(fault(error)),
            _ => Ok(()),
        }
    }

    pub(super) async fn label(&mut self, labels: &BTreeMap<String, String>) -> Result<(), Fault> {
        let patch = json!({ "metadata": { "resourceVersion": self.current().resource_version(), "labels": labels } });
        let patched = self.api().patch(&self.owner.name, &PatchParams::default(), &Patch::Merge(patch)).await;
        self.newest = Some(Box::new(patched.map_err(changed_or_gone)?));
        Ok(())
    }
}
