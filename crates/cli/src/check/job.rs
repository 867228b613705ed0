//! The job of a resource of any kind, as JSON.

use serde_json::Value;
use weir_api::{FlinkDeploymentSpec, JobSpec, UpgradeMode};
use weir_core::config::{FlinkConfig, OperatorConfig};
use weir_core::validate::admission::Object;
use weir_core::validate::in_template;

use crate::kind::Kind;

/// The image's name, the jar and the class, and the arguments.
pub type Program<'a> = (Option<&'a str>, [&'a Value; 2], &'a [Value]);
/// The configuration, the session cluster and the pod templates.
pub type Setting<'a> = (&'a Value, &'a Value, [&'a Value; 3]);

pub struct Job<'a> {
    pub spec: JobSpec,
    object: &'a Value,
}

impl<'a> Job<'a> {
    /// `None` for a session cluster or a snapshot.
    pub fn of(object: &'a Value) -> Option<Self> {
        Some(Self { spec: serde::Deserialize::deserialize(&host_spec(object)["job"]).ok()?, object })
    }

    pub fn is_stateful(&self) -> bool {
        self.spec.upgrade_mode() != UpgradeMode::Stateless
    }

    /// Whether an operator has ever acted on it.
    pub fn has_been_deployed(&self) -> bool {
        self.object.record().is_some()
    }

    pub fn initial_path(&self) -> Option<&str> {
        self.spec.initial_savepoint_path.as_deref().map(str::trim).filter(|path| !path.is_empty())
    }

    /// What it runs, its image's tag aside.
    pub fn program(&self) -> Program<'a> {
        let image = host_spec(self.object)["image"].as_str().unwrap_or_default();
        let name = image.rsplit('/').next().and_then(|name| name.split([':', '@']).next());
        let job = &host_spec(self.object)["job"];
        (name, [&job["jarURI"], &job["entryClass"]], job["args"].as_array().map(Vec::as_slice).unwrap_or_default())
    }

    /// What else tells apart the jobs that share a program.
    pub fn setting(&self) -> Setting<'a> {
        let spec = host_spec(self.object);
        let pods = [spec, &spec["jobManager"], &spec["taskManager"]].map(|owner| &owner["podTemplate"]);
        (&spec["flinkConfiguration"], &spec["deploymentName"], pods)
    }
}

/// The spec that has the job and the configuration.
fn host_spec(object: &Value) -> &Value {
    if is_blue_green(object) { &object["spec"]["template"]["spec"] } else { &object["spec"] }
}

fn is_blue_green(object: &Value) -> bool {
    object["kind"] == Kind::BlueGreen.as_str()
}

/// Where this resource has a field that a FlinkDeployment has at `path`.
pub fn field(object: &Value, path: &str) -> String {
    if is_blue_green(object) { in_template(path) } else { path.into() }
}

/// That of a resource with a cluster of its own.
pub fn config(operator: &OperatorConfig, namespace: &str, object: &Value) -> FlinkConfig {
    let spec: FlinkDeploymentSpec = serde::Deserialize::deserialize(host_spec(object)).unwrap_or_default();
    operator.for_deployment(namespace, &spec)
}

/// That of a session job, which inherits its cluster's.
pub fn session_config(
    operator: &OperatorConfig,
    namespace: &str,
    object: &Value,
    cluster: Option<Value>,
) -> FlinkConfig {
    let cluster = cluster.and_then(|cluster| serde_json::from_value(cluster).ok());
    let spec = serde::Deserialize::deserialize(&object["spec"]).unwrap_or_default();
    operator.for_session_job(namespace, cluster.as_ref(), &spec)
}
