//! The calls that run an inspection.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Pod;
use weir_core::inspection::{Inspection, LABEL, Report};
use weir_core::render;
use weir_plan::objects::InspectionPod;
use weir_plan::{Fault, Source};
use weir_runtime::Kind;

use super::{Live, fault, refused, selecting};

impl<K: Kind> Live<'_, K> {
    pub(super) async fn inspections(&self, source: Source) -> Result<Vec<InspectionPod>, Fault> {
        let own = selecting(&format!("{LABEL}={}", self.owner.uid), source);
        Ok(self.api::<Pod>().list(&own).await.map_err(fault)?.iter().filter_map(InspectionPod::new).collect())
    }

    pub(super) async fn create_inspection(&self, inspection: &Inspection) -> Result<(), Fault> {
        let objects = render::inspection(&self.operator, &self.owner, &K::kind(&()), inspection);
        let objects = objects.map_err(|error| Fault::Refused(error.to_string()))?;
        weir_inspector::create(&self.access.client, &self.owner.namespace, objects).await.map_err(refused)
    }

    pub(super) async fn report(&self, pod: &str) -> Option<Result<Arc<Report>, String>> {
        weir_inspector::report(&self.api(), pod).await.ok().map(|report| report.map(Arc::new))
    }
}
