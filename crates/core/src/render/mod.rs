//! The Kubernetes objects of a Flink cluster, as a pure function of its spec.
//!
//! Objects are JSON, so that pod fields from a newer Kubernetes than this build knows reach the API server.

mod budget;
mod companion;
mod conf_file;
mod effective;
mod fence;
mod gate;
mod ingress;
mod inspection;
mod mounts;
pub mod names;
mod pod;
mod precheck;
mod preflight;
mod services;
mod sides;
mod sizing;
mod submission;
mod template;
mod workloads;

use serde_json::{Value, json};
use weir_api::{DeploymentMode, FlinkDeploymentSpec, FlinkVersion};

pub use budget::disruption_budget;
pub use fence::{allow_start, forbid_start, forbids_start};
pub use ingress::{IngressTarget, ingress};
pub use inspection::{InspectionObjects, inspection};
pub use names::Role;
pub use preflight::{Rehearsal, TRIAL_COMMAND, TRIAL_LABEL, rehearsals, trial_pods};
pub use sides::{Colour, copy_metadata, side};
pub use sizing::{MAX_PARALLELISM, PodSize, job_manager_replicas, parallelism, pod_size, task_manager_replicas};
pub use submission::submission;
pub use workloads::USER_LIB;

use self::companion::Companion;
use self::gate::GatedStart;
use crate::config::{FlinkConfig, OperatorConfig, ValueError, keys};

pub const API_VERSION: &str = "flink.apache.org/v1beta1";

/// The resource that objects are made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl Owner {
    pub fn of(meta: &k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta) -> Self {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        Self { namespace: text(&meta.namespace), name: text(&meta.name), uid: text(&meta.uid) }
    }
}

/// What differs between two starts of the same spec.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The resource's generation, recorded on the JobManager's Deployment as proof of this start.
    pub generation: i64,
    /// The job's id, unless the configuration fixes one.
    pub job_id: Option<String>,
    /// Where the job restores from. A path in the configuration never counts.
    pub savepoint: Option<String>,
    /// The gate that the job was started at, once `savepoint` has opened it. Until then, `savepoint` is the gate.
    pub gate: Option<String>,
    /// A directory name that no earlier start has used, so that an old job's result cannot block this one.
    pub result_store_id: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The JobManager's Deployment.
    pub job_manager: Value,
    /// The TaskManagers' Deployment, in standalone mode.
    pub task_managers: Option<Value>,
    /// Services, ConfigMaps and Secrets. Pass each to [`adopt`] once the JobManager's Deployment exists.
    pub dependents: Vec<Value>,
}

/// Why no objects can be made. It never quotes a configuration value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {problem}")]
pub struct RenderError {
    /// A path such as `spec.job.args`, or a configuration key.
    pub field: String,
    /// Continues a sentence that starts with the field.
    pub problem: String,
}

impl RenderError {
    fn new(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }
}

impl From<ValueError> for RenderError {
    fn from(error: ValueError) -> Self {
        Self::new(error.key, format!("must be {}", error.expected))
    }
}

type Result<T, E = RenderError> = std::result::Result<T, E>;

/// What every object is made from.
struct Context<'a> {
    owner: &'a Owner,
    spec: &'a FlinkDeploymentSpec,
    version: FlinkVersion,
    config: FlinkConfig,
    companion: Companion,
    gate: Option<GatedStart>,
    /// What Flink is given as the job's arguments.
    args: Vec<String>,
}

impl<'a> Context<'a> {
    fn new(
        operator: &OperatorConfig,
        owner: &'a Owner,
        spec: &'a FlinkDeploymentSpec,
        launch: &Launch,
    ) -> Result<Self> {
        Self::with(operator.for_deployment(&owner.namespace, spec), owner, spec, launch)
    }

    fn with(mut config: FlinkConfig, owner: &'a Owner, spec: &'a FlinkDeploymentSpec, launch: &Launch) -> Result<Self> {
        let version =
            spec.flink_version.ok_or_else(|| RenderError::new("spec.flinkVersion", "is required, such as v1_20"))?;
        sizing::check_counts(spec)?;
        config.unset(&keys::HAS_SECRETS);
        let companion = Companion::for_settings(&owner.name, &mut config);
        let gate = GatedStart::of(launch);
        let mut context = Context { owner, spec, version, config, companion, gate, args: Vec::new() };
        context.apply_spec(launch)?;
        Ok(context)
    }

    fn is_native(&self) -> bool {
        self.spec.mode() == DeploymentMode::Native
    }

    /// An object of the core API group that shares the fate of the JobManager's Deployment.
    fn dependent(&self, kind: &str, name: &str, field: &str, contents: Value) -> Value {
        let labels = names::cluster_labels(&self.owner.name, self.spec.mode());
        json!({
            "apiVersion": "v1",
            "kind": kind,
            "metadata": { "name": name, "namespace": self.owner.namespace, "labels": labels },
            field: contents,
        })
    }
}

/// The objects that start a cluster. The same arguments always give the same objects.
pub fn cluster(
    operator: &OperatorConfig,
    owner: &Owner,
    spec: &FlinkDeploymentSpec,
    launch: &Launch,
) -> Result<Cluster> {
    build(operator, owner, spec, launch, false)
}

/// The error that [`cluster`] would give, at a fraction of its cost. `config` is [`OperatorConfig::for_deployment`].
pub fn check(
    operator: &OperatorConfig,
    config: FlinkConfig,
    owner: &Owner,
    spec: &FlinkDeploymentSpec,
    launch: &Launch,
) -> Result<()> {
    match Context::with(config, owner, spec, launch)?.surely_renders() {
        true => Ok(()),
        false => cluster(operator, owner, spec, launch).map(drop),
    }
}

/// With `both_roles`, a native cluster gets a Deployment of TaskManagers too, with pods like those that Flink makes.
fn build(
    operator: &OperatorConfig,
    owner: &Owner,
    spec: &FlinkDeploymentSpec,
    launch: &Launch,
    both_roles: bool,
) -> Result<Cluster> {
    let mut context = Context::new(operator, owner, spec, launch)?;
    let mut task_manager_template = context.template(Role::TaskManager)?;
    // A template that is named as a file is refused below, unless the spec has one.
    let has_no_file = !context.config.is_set(&keys::TASK_MANAGER_TEMPLATE_FILE);
    if task_manager_template.is_some() || (context.companion.is_needed_by(Role::TaskManager) && has_no_file) {
        context.companion.add_to(task_manager_template.get_or_insert_default(), Role::TaskManager);
    }
    let mounts = context.mounts(operator, task_manager_template.as_ref())?;
    let job_manager = context.job_manager(&mounts)?;
    let task_managers = (both_roles || !context.is_native())
        .then(|| context.task_managers(task_manager_template, &mounts))
        .transpose()?;

    let mut dependents = mounts.objects;
    dependents.extend(context.services()?);
    Ok(Cluster { job_manager, task_managers, dependents })
}

/// Makes the JobManager's Deployment, by its name and UID, the owner of one of [`Cluster::dependents`], and labels that
/// for the operator's watch.
pub fn adopt(dependent: &mut Value, name: &str, uid: &str) {
    if let Some(Value::Object(metadata)) = dependent.get_mut("metadata") {
        let owner = json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "name": name,
            "uid": uid,
            "controller": true,
            "blockOwnerDeletion": true,
        });
        metadata.insert("ownerReferences".into(), json!([owner]));
        metadata.entry("labels").or_insert_with(|| json!({}))[names::DEPENDENT_LABEL] = "true".into();
    }
}
