//! A real S3 server, and session jobs whose jar is in it.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Request;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::api::DeleteParams;
use serde_json::{Value, json};
use weir_api::{FlinkSessionJob, UpgradeMode};

use crate::{Deployment, Handle, JAR, MAIN_CONTAINER, Namespace, Operator, Progress, exec, wait_for};

const STORE: &str = "store";
const KEY: &str = "weir-e2e";
pub const SECRET: &str = "not-a-real-secret";

pub type SessionJob<'a> = Handle<'a, FlinkSessionJob>;

/// Runs the test job on the cluster named `shared`.
pub async fn submit<'a>(namespace: &'a Namespace, name: &str) -> Result<SessionJob<'a>> {
    let job = json!({
        "jarURI": "s3://jars/counter.jar",
        "parallelism": 1,
        "args": ["--name", name],
        "upgradeMode": UpgradeMode::Savepoint,
    });
    let resource = json!({ "metadata": { "name": name }, "spec": { "deploymentName": "shared", "job": job } });
    namespace.create::<FlinkSessionJob>(resource).await?;
    Ok(namespace.handle(name))
}

/// Runs `steps` with an S3 server that the operator may read. They end by deleting everything, and nothing may stick.
pub async fn with_object_store(namespace: &Namespace, steps: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
    Operator::new(namespace)
        .with_settings(&start(namespace).await?, async || {
            steps().await?;
            namespace.api::<Pod>().delete(STORE, &DeleteParams::default()).await?;
            namespace.api::<Service>().delete(STORE, &DeleteParams::default()).await?;
            namespace.emptied().await
        })
        .await
}

/// Starts the server, and returns the settings with which an operator reads it.
pub async fn start(namespace: &Namespace) -> Result<[String; 4]> {
    let metadata = json!({ "name": STORE, "labels": { "app": STORE } });
    let ports: Vec<Value> =
        [("s3", 8333), ("files", 8888)].map(|(name, port)| json!({ "name": name, "port": port })).into();
    let service = json!({ "selector": { "app": STORE }, "ports": ports });
    namespace.create::<Service>(json!({ "metadata": metadata, "spec": service })).await?;
    let pod = json!({
        "serviceAccountName": "flink",
        "terminationGracePeriodSeconds": 1,
        "containers": [{
            "name": STORE,
            "image": "seaweedfs:dev",
            "args": ["server", "-dir=/tmp", "-s3", "-ip.bind=0.0.0.0", "-master.volumeSizeLimitMB=16", "-master.raftHashicorp", "-master.telemetry=false"],
            "env": [{ "name": "AWS_ACCESS_KEY_ID", "value": KEY }, { "name": "AWS_SECRET_ACCESS_KEY", "value": SECRET }],
            "volumeMounts": [{ "name": "data", "mountPath": "/tmp" }],
            "readinessProbe": { "tcpSocket": { "port": 8333 }, "periodSeconds": 1 },
        }],
        "volumes": [{ "name": "data", "emptyDir": {} }],
    });
    namespace.create::<Pod>(json!({ "metadata": metadata, "spec": pod })).await?;

    Ok([
        "kubernetes.operator.user.artifacts.allowed-schemes: s3".into(),
        format!("s3.endpoint: http://{STORE}.{}:8333", namespace.name),
        format!("s3.access-key: {KEY}"),
        format!("s3.secret-key: {SECRET}"),
    ])
}

/// Copies the test job from the cluster's image into the bucket.
pub async fn upload_jar(namespace: &Namespace, cluster: &Deployment<'_>) -> Result<()> {
    let text = exec(&cluster.pod("jobmanager").await?, MAIN_CONTAINER, &["base64", "--wrap=0", JAR]).await?;
    let jar = BASE64_STANDARD.decode(text)?;
    let uri = format!("/api/v1/namespaces/{}/services/{STORE}:files/proxy/buckets/jars/counter.jar", namespace.name);
    wait_for("the jar in the bucket", async || {
        Ok(match namespace.client.request_text(Request::put(&uri).body(jar.clone())?).await {
            Ok(_) => Progress::Done(()),
            Err(error) => Progress::Waiting(error.to_string()),
        })
    })
    .await
}
