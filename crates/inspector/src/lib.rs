//! The calls to Kubernetes that run an inspection, for the operator and the plugin.

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use kube::api::{Api, ApiResource, DynamicObject, LogParams, PostParams};
use kube::{Client, ResourceExt};
use serde_json::Value;
use weir_core::inspection::{MAX_REPORT, Report};
use weir_core::render::{InspectionObjects, names};

/// Container runtimes store a long line in parts of this size, and each counts as a line of the tail.
const LOG_PART: usize = 16 << 10;

/// The pod comes first, so that its files can go when it does. It is idempotent.
pub async fn create(client: &Client, namespace: &str, objects: InspectionObjects) -> kube::Result<()> {
    let (pods, pod) = dynamic(client, namespace, objects.pod)?;
    let pod = match pods.create(&PostParams::default(), &pod).await {
        Err(error) if exists(&error) => pods.get(&pod.name_any()).await?,
        created => created?,
    };
    let (name, uid) = (&pod.name_any(), &pod.uid().unwrap_or_default());
    let create_file = |mut file| async move {
        InspectionObjects::adopt(&mut file, name, uid);
        let (api, file) = dynamic(client, namespace, file)?;
        match api.create(&PostParams::default(), &file).await {
            Err(error) if !exists(&error) => Err(error),
            _ => Ok(()),
        }
    };
    try_join_all(objects.files.into_iter().map(create_file)).await.map(drop)
}

/// The last report in a pod's log, or why that has none.
pub async fn report(pods: &Api<Pod>, name: &str) -> kube::Result<Result<Report, String>> {
    let params = LogParams {
        container: Some(names::MAIN_CONTAINER.into()),
        tail_lines: (MAX_REPORT / LOG_PART).try_into().ok(),
        limit_bytes: MAX_REPORT.try_into().ok(),
        ..LogParams::default()
    };
    Ok(Report::in_log(&pods.logs(name, &params).await?))
}

fn exists(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 409)
}

/// Untyped, so that pod fields newer than this build survive.
fn dynamic(client: &Client, namespace: &str, object: Value) -> kube::Result<(Api<DynamicObject>, DynamicObject)> {
    let kind = match object["kind"].as_str() {
        Some("Pod") => ApiResource::erase::<Pod>(&()),
        Some("Secret") => ApiResource::erase::<Secret>(&()),
        _ => ApiResource::erase::<ConfigMap>(&()),
    };
    let object = serde_json::from_value(object).map_err(kube::Error::SerdeError)?;
    Ok((Api::namespaced_with(client.clone(), namespace, &kind), object))
}
