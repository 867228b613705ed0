//! The ConfigMap that holds the job's history.

use k8s_openapi::api::core::v1::ConfigMap;
use weir_core::history::History;
use weir_plan::Fault;

#[derive(Default)]
pub struct Revisions {
    pub map: Option<Box<ConfigMap>>,
    pub writes: u32,
}

impl Revisions {
    pub fn put(&mut self, map: &ConfigMap) -> Result<(), Fault> {
        if map.metadata.resource_version != self.map.as_ref().and_then(|it| it.metadata.resource_version.clone()) {
            return Err(Fault::Conflict);
        }
        self.writes += 1;
        self.map.insert(map.clone().into()).metadata.resource_version = Some(self.writes.to_string());
        Ok(())
    }

    pub fn history(&self) -> History {
        self.map.as_deref().and_then(History::read).unwrap_or_default()
    }
}
