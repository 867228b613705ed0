//! Reads and writes a job's history. A role that does not allow it costs one warning, and nothing else.

use std::sync::Once;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::PostParams;
use tracing::warn;
use weir_plan::Fault;
use weir_runtime::Kind;

use super::{Live, code, refused};

static WARNING: Once = Once::new();

impl<K: Kind> Live<'_, K> {
    pub(super) async fn history(&self, name: &str) -> Result<Option<Box<ConfigMap>>, Fault> {
        Ok(self.api().get_opt(name).await.map_err(warn_once)?.map(Box::new))
    }

    pub(super) async fn put_history(&self, map: &ConfigMap) -> Result<(), Fault> {
        let (api, params) = (self.api(), PostParams::default());
        let written = match map.metadata.resource_version {
            Some(_) => api.replace(&map.name_any(), &params, map).await,
            None => api.create(&params, map).await,
        };
        written.map(drop).map_err(warn_once)
    }
}

fn warn_once(error: kube::Error) -> Fault {
    // A namespace that is being deleted refuses too, and takes the history with it.
    let is_forbidden = code(&error) == Some(403) && !error.to_string().contains("being terminated");
    let fault = refused(error);
    if is_forbidden {
        WARNING.call_once(|| warn!("jobs get no history wherever its ConfigMap is refused, as here: {fault}"));
    }
    fault
}
