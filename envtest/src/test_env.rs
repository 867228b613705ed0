//! The test environment as a whole, and the resources in it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch};
use serde_json::{Value, json};

use crate::{ClusterId, ControlPlane, JobManagers, Progress, Workloads, say, wait_for};

/// Where the methods that take only a name look.
pub const NAMESPACE: &str = "default";

/// A path in the source tree.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The folder in memory that `envtest/run` provides. Without it, the test environment's fixed ports would be the machine's.
pub(crate) fn enclosure() -> Result<PathBuf> {
    env::var_os("WEIR_ENVTEST").map(PathBuf::from).context("WEIR_ENVTEST is unset; use envtest/run")
}

pub(crate) fn flink_kind(kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("flink.apache.org", "v1beta1", kind))
}

pub struct Setup {
    /// A folder of CRDs to install.
    pub crds: PathBuf,
    /// Whether Kubernetes' own garbage collector runs. Without it, a deletion in the foreground never ends.
    pub collect_garbage: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self { crds: repository("charts/weir/crds"), collect_garbage: true }
    }
}

pub struct TestEnv {
    pub control: ControlPlane,
    pub workloads: Workloads,
    pub flink: JobManagers,
    /// Outlives the test environment.
    pub logs: PathBuf,
}

impl TestEnv {
    /// Builds a test environment, takes the steps in it, and ends everything that they or it started.
    pub fn run<T>(name: &str, setup: Setup, steps: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        enclosure()?;
        let logs = env::var_os("WEIR_ENVTEST_LOGS").context("WEIR_ENVTEST_LOGS is unset; use envtest/run")?;
        let logs = Path::new(&logs).join(name.replace("::", "."));
        if logs.exists() {
            fs::remove_dir_all(&logs)?;
        }
        fs::create_dir_all(&logs)?;

        // The fake parts have a thread of their own, so that no step holds them up.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let outcome = runtime.block_on(async {
            let control = ControlPlane::start(&setup, &logs).await?;
            let flink = JobManagers::serve()?;
            let workloads = Workloads::start(control.client(), flink.clone());
            let mut env = Self { control, workloads, flink, logs: logs.clone() };
            let outcome = steps(&mut env).await;
            if outcome.is_err() {
                env.save_resources().await;
            }
            outcome
        });
        outcome.inspect_err(|_| say(format_args!("logs are in {}", logs.display())))
    }

    async fn save_resources(&self) {
        let kinds = "flinkdeployments,flinksessionjobs,deployments,pods,events";
        if let Ok(text) = self.control.kubectl(&["get", kinds, "--all-namespaces", "--output=yaml"]).await {
            fs::write(self.logs.join("resources.yaml"), text).ok();
        }
    }

    /// The resources of one of the operator's kinds, such as `FlinkDeployment`.
    pub fn api(&self, kind: &str) -> Api<DynamicObject> {
        self.api_in(NAMESPACE, kind)
    }

    fn api_in(&self, namespace: &str, kind: &str) -> Api<DynamicObject> {
        Api::namespaced_with(self.control.client(), namespace, &flink_kind(kind))
    }

    /// Creates an object of any namespaced kind, and returns it as stored.
    pub async fn create(&self, manifest: Value) -> Result<Value> {
        let object: DynamicObject = serde_json::from_value(manifest)?;
        let kind = GroupVersionKind::try_from(object.types.as_ref().context("the manifest has no kind")?)?;
        let namespace = object.metadata.namespace.as_deref().unwrap_or(NAMESPACE);
        let api = Api::namespaced_with(self.control.client(), namespace, &ApiResource::from_gvk(&kind));
        Ok(serde_json::to_value(api.create(&Default::default(), &object).await?)?)
    }

    /// Merges `spec` into a resource's, and returns its new generation.
    pub async fn edit(&self, kind: &str, resource: impl Into<ClusterId>, spec: Value) -> Result<i64> {
        let (ClusterId { namespace, name }, patch) = (resource.into(), Patch::Merge(json!({ "spec": spec })));
        let edited = self.api_in(&namespace, kind).patch(&name, &Default::default(), &patch).await?;
        edited.metadata.generation.context("the resource has no generation")
    }

    /// Waits until a resource's status is about its current spec and passes `test`, and returns that status.
    pub async fn status(&self, kind: &str, name: &str, goal: &str, test: impl Fn(&Value) -> bool) -> Result<Value> {
        wait_for(&format!("{name} {goal}"), async || {
            let resource = self.api(kind).get(name).await?;
            let status = &resource.data["status"];
            let is_current =
                status["observedGeneration"].as_i64().is_none_or(|seen| Some(seen) == resource.metadata.generation);
            Ok(match is_current && test(status) {
                true => Progress::Done(status.clone()),
                false => Progress::Waiting(format!(
                    "{}, job {}, error {}",
                    status["lifecycleState"], status["jobStatus"]["state"], status["error"]
                )),
            })
        })
        .await
    }

    pub async fn stable(&self, kind: &str, name: &str) -> Result<Value> {
        self.status(kind, name, "stable", |status| status["lifecycleState"] == "STABLE").await
    }
}
