//! Finds out which webhook and which operator look after a namespace, without starting Flink.

use anyhow::{Result, bail, ensure};
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use weir_api::FlinkDeployment;

use crate::{Progress, wait_for};

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Admitted,
    /// Because of [`Probe::SETTING`].
    Refused,
    Unanswered(String),
}

pub struct Probe {
    api: Api<DynamicObject>,
    kind: ApiResource,
    namespace: String,
}

impl Probe {
    /// A default that refuses the probe. Give it to one release, to tell that release's answers from another's.
    pub const SETTING: &str = "kubernetes.operator.deployment.rollback.enabled";

    pub fn new(client: &Client, namespace: &str) -> Self {
        let kind = ApiResource::erase::<FlinkDeployment>(&());
        Self { api: Api::namespaced_with(client.clone(), namespace, &kind), kind, namespace: namespace.into() }
    }

    async fn dry_run(&self, memory: &str) -> kube::Result<()> {
        let pods = json!({ "resources": { "requests": { "cpu": "1", "memory": memory } } });
        let spec =
            json!({ "flinkVersion": "v1_20", "serviceAccount": "flink", "jobManager": pods, "taskManager": pods });
        let object = DynamicObject::new("probe", &self.kind).data(json!({ "spec": spec }));
        self.api.create(&PostParams { dry_run: true, ..Default::default() }, &object).await.map(drop)
    }

    /// A new Service lags its ready pod, and meanwhile everything is admitted or nothing is.
    pub async fn until_a_webhook_answers(&self) -> Result<()> {
        wait_for("a webhook refuse a mistake", async || {
            let answer = self.dry_run("-1").await.err().map_or_else(|| "admitted".into(), |error| error.to_string());
            Ok(Progress::when(answer.contains("denied the request"), answer))
        })
        .await
    }

    pub async fn ask(&self) -> Result<Verdict> {
        match self.dry_run("1Gi").await {
            Ok(()) => Ok(Verdict::Admitted),
            Err(kube::Error::Api(status)) if status.message.contains(Self::SETTING) => Ok(Verdict::Refused),
            Err(kube::Error::Api(status)) if status.code == 500 => Ok(Verdict::Unanswered(status.message)),
            Err(error) => bail!(error),
        }
    }

    pub async fn until(&self, expected: Verdict) -> Result<()> {
        wait_for(&format!("the verdict {expected:?} in {}", self.namespace), async || {
            let verdict = self.ask().await?;
            Ok(Progress::when(verdict == expected, format!("{verdict:?}")))
        })
        .await
    }

    pub async fn add_canary(&self) -> Result<()> {
        let mut canary = DynamicObject::new("canary", &self.kind).data(json!({}));
        canary.labels_mut().insert("flink.apache.org/canary".into(), "true".into());
        self.api.create(&PostParams::default(), &canary).await?;
        Ok(())
    }

    /// How often an operator has touched the canary.
    pub async fn canary(&self) -> Result<i64> {
        let canary = self.api.get("canary").await?;
        ensure!(canary.data["status"].is_null() && canary.finalizers().is_empty(), "the canary is being deployed");
        Ok(canary.data["spec"]["restartNonce"].as_i64().unwrap_or(0))
    }

    pub async fn canary_reaches(&self, nonce: i64) -> Result<()> {
        wait_for(&format!("the canary in {} reach {nonce}", self.namespace), async || {
            let now = self.canary().await?;
            Ok(Progress::when(now >= nonce, now.to_string()))
        })
        .await
    }
}
