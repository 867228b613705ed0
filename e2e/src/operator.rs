//! The installed operator, for scenarios that reconfigure or kill it. Each puts it back as it was.

use anyhow::{Context, Result};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use crate::{Flink, Namespace, Progress, command, say, signal, wait_for};

const NAME: &str = "weir-operator";
pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../charts/weir");
const SIDECAR: &str = "shell";
const WEBHOOK: &str = "weir-webhook";
/// The exit code of a process that got SIGKILL.
const KILLED: i32 = 137;

pub struct Operator {
    deployments: Api<Deployment>,
    pods: Api<Pod>,
}

impl Operator {
    /// The release, and its namespace.
    pub const RELEASE: &str = "weir";
    pub const LEASE: &str = "weir-operator-leadership-token";

    pub fn new(namespace: &Namespace) -> Self {
        let client = &namespace.client;
        Self {
            deployments: Api::namespaced(client.clone(), Self::RELEASE),
            pods: Api::namespaced(client.clone(), Self::RELEASE),
        }
    }

    /// Runs `steps` with chart values, written as for `helm --set`.
    pub async fn with_values(&self, values: &str, steps: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
        say(format_args!("upgrading the chart with {values}"));
        // Scenarios also patch the Deployment, which takes fields from Helm.
        let helm = async |args: &[&str]| {
            command("helm", Self::RELEASE, &[args, &["--force-conflicts"]].concat()).await.map(drop)
        };
        let outcome = async {
            helm(&["upgrade", Self::RELEASE, CHART, "--reuse-values", "--wait", "--set", values]).await?;
            self.settled().await?;
            steps().await
        };
        let outcome = outcome.await;
        outcome.and(helm(&["rollback", Self::RELEASE, "--wait"]).await).and(self.settled().await)
    }

    /// Runs `steps` with these lines as the operator's configuration. None may hold a comma.
    pub async fn with_settings(&self, lines: &[String], steps: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
        // The annotation replaces the pods, so that they need not wait for the kubelet to bring them the new file.
        let values =
            format!("operatorPod.annotations.settings=own,defaultConfiguration.flink-conf\\.yaml={}", lines.join("\n"));
        self.with_values(&values, steps).await
    }

    /// Runs `steps` with a shell beside the operator, which [`Self::kill`] needs.
    pub async fn killable(&self, steps: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
        let shell = json!({
            "name": SIDECAR,
            "image": Flink::V1_20.spec()["image"],
            "command": ["sleep", "infinity"],
            "securityContext": {
                "runAsNonRoot": true,
                "allowPrivilegeEscalation": false,
                "capabilities": { "drop": ["ALL"] },
            },
        });
        let spec = |shared: Value, sidecar: Value| {
            let pod = json!({ "shareProcessNamespace": shared, "containers": [{ "name": "operator" }, sidecar] });
            json!({ "template": { "spec": pod } })
        };
        let outcome = async {
            self.patch(spec(true.into(), shell)).await?;
            steps().await
        };
        let outcome = outcome.await;
        outcome.and(self.patch(spec(Value::Null, json!({ "name": SIDECAR, "$patch": "delete" }))).await)
    }

    /// Signals the operator in one of its pods, within [`Self::killable`].
    pub async fn signal(&self, pod: &Pod, name: &str) -> Result<()> {
        signal(pod, SIDECAR, NAME, name).await
    }

    /// Sends the operator SIGKILL, and keeps it away until [`Self::start`].
    pub async fn kill(&self) -> Result<()> {
        let pod = self.pods_of(NAME).await?.pop().context("the operator has no pod")?;
        self.signal(&pod, "KILL").await?;
        wait_for("the operator die of SIGKILL", async || {
            let status = self.pods.get(&pod.name_any()).await?.status.unwrap_or_default();
            let containers = status.container_statuses.into_iter().flatten();
            let mut exits = containers.flat_map(|it| [it.state, it.last_state]).filter_map(|state| state?.terminated);
            Ok(Progress::when(exits.any(|exit| exit.exit_code == KILLED), "no such exit"))
        })
        .await?;
        self.stop().await
    }

    pub async fn stop(&self) -> Result<()> {
        self.patch(json!({ "replicas": 0 })).await
    }

    pub async fn start(&self) -> Result<()> {
        self.patch(json!({ "replicas": 1 })).await
    }

    async fn patch(&self, spec: Value) -> Result<()> {
        self.deployments.patch(NAME, &PatchParams::default(), &Patch::Strategic(json!({ "spec": spec }))).await?;
        self.settled().await
    }

    /// Waits until it has exactly the pods that it should, all ready. So must the webhook: a pod that is on its way out
    /// goes on answering the API server's open connection, by the settings that it had.
    pub async fn settled(&self) -> Result<()> {
        for name in [NAME, WEBHOOK] {
            wait_for(&format!("{name} settle"), async || {
                let Deployment { metadata, spec, status } = self.deployments.get(name).await?;
                let replicas = json!(spec)["replicas"].as_i64().unwrap_or(1) as i32;
                let status = status.unwrap_or_default();
                let pods = self.pods_of(name).await?.len().try_into().ok();
                let counts = [pods, status.updated_replicas, status.ready_replicas].map(Option::unwrap_or_default);
                let settled = status.observed_generation == metadata.generation && counts == [replicas; 3];
                Ok(Progress::when(settled, format!("pods, updated and ready: {counts:?}")))
            })
            .await?;
        }
        Ok(())
    }

    async fn pods_of(&self, name: &str) -> Result<Vec<Pod>> {
        Ok(self.pods.list(&ListParams::default().labels(&format!("app.kubernetes.io/name={name}"))).await?.items)
    }
}
