//! Keeping a series of calls on one JobManager.
//!
//! A standby serves REST too, behind the same Service. It passes most calls on to the leader, but an uploaded jar and
//! the id of a disposal are known only to the pod that took them.

use std::net::SocketAddr;

use futures::future::select_ok;
use serde::de::IgnoredAny;
use weir_core::flink::RestError;

use super::Rest;

/// One of the pods behind a cluster's REST Service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobManagerPod {
    pub name: String,
    /// Where it serves REST.
    pub address: SocketAddr,
}

impl Rest {
    /// A client whose calls all go to the first of `pods` that answers. Given none, it goes on using the Service.
    pub async fn pinned(self, pods: Vec<JobManagerPod>) -> Result<Self, RestError> {
        if pods.is_empty() {
            return Ok(self);
        }
        // A pod counts as ready before its port is open, and for a while after its node is lost.
        let attempts = pods.into_iter().map(|pod| {
            let rest = Self { pod: Some(pod), ..self.clone() };
            Box::pin(async move {
                rest.get::<IgnoredAny>("/config".into()).await?;
                Ok::<_, RestError>(rest)
            })
        });
        select_ok(attempts).await.map(|(rest, _)| rest)
    }
}
