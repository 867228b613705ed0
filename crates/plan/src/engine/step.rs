//! What a planner can ask to have done. Every step is harmless to repeat.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use serde_json::Value;
use weir_api::{CheckpointType, FlinkDeployment, FlinkDeploymentSpec, FlinkStateSnapshot};
use weir_core::config::FlinkConfig;
use weir_core::flink::{Requirements, SavepointRequest, Submission};
use weir_core::render::{Launch, Role};

use crate::Endpoint;

/// One write. A step that destroys something names the UID that the planner saw.
#[derive(Clone, Debug)]
pub enum Step {
    AddFinalizer,
    RemoveFinalizer,
    /// The Deployment alone. Its pod cannot start until [`Step::CreateDependents`] has given it a configuration.
    CreateJobManager(Blueprint),
    CreateDependents {
        blueprint: Blueprint,
        job_manager_uid: String,
    },
    /// Conditional on the resource version, because the decision may rest on the Deployment's status.
    Scale {
        role: Role,
        resource_version: String,
        replicas: i32,
    },
    Delete {
        role: Role,
        uid: String,
        foreground: bool,
    },
    DeleteConfigMap {
        uid: String,
    },
    /// A pod that tries a spec out.
    CreateProbe(Arc<Value>),
    DeleteProbe {
        name: String,
        uid: String,
    },
    DeleteHa(FlinkConfig),
    RemoveJobGraphs(FlinkConfig),
    /// Creates the Ingress or, if it has a resource version, replaces it.
    PutIngress(Box<Ingress>),
    DeleteIngress {
        uid: String,
    },
    /// Creates a side of a blue/green deployment or, if it has a resource version, replaces it.
    PutSide(Box<FlinkDeployment>),
    DeleteSide {
        name: String,
        uid: String,
    },
    CreateSnapshot(Box<FlinkStateSnapshot>),
    DeleteSnapshot {
        name: String,
        uid: String,
    },
    /// Sets these labels of the resource itself, and keeps its others.
    Label(BTreeMap<String, String>),
    Flink(Endpoint, FlinkStep),
    /// Creates the ConfigMap or, if it has a resource version, replaces it.
    PutAutoscalerState(Box<ConfigMap>),
    /// Fetches a jar and runs it on a session cluster.
    Submit(Endpoint, Box<Submission>),
}

#[derive(Clone, Debug)]
pub enum FlinkStep {
    Stop {
        job: String,
        request: SavepointRequest,
        drain: bool,
    },
    Cancel {
        job: String,
    },
    Savepoint {
        job: String,
        request: SavepointRequest,
    },
    Checkpoint {
        job: String,
        trigger_id: String,
        type_: CheckpointType,
    },
    /// Succeeds only once the savepoint is gone.
    Dispose {
        path: String,
    },
    Rescale {
        job: String,
        requirements: Requirements,
    },
}

/// All that a cluster's objects are rendered from.
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub spec: Arc<FlinkDeploymentSpec>,
    pub launch: Launch,
}

impl Step {
    pub(crate) const SUBMIT: &str = "submit the job";
    pub(crate) const STORE_AUTOSCALER_STATE: &str = "store the autoscaler's state";

    /// What the step does, completing "cannot ...". It also tells kinds of step apart.
    pub fn action(&self) -> &'static str {
        match self {
            Self::AddFinalizer => "add the finalizer",
            Self::RemoveFinalizer => "remove the finalizer",
            Self::CreateJobManager(_) => "create the JobManager's Deployment",
            Self::CreateDependents { .. } => "create the cluster's objects",
            Self::Scale { role: Role::JobManager, .. } => "stop the JobManager",
            Self::Scale { role: Role::TaskManager, .. } => "scale the TaskManagers",
            Self::Delete { role: Role::JobManager, .. } => "delete the JobManager's Deployment",
            Self::Delete { role: Role::TaskManager, .. } => "delete the TaskManagers' Deployment",
            Self::DeleteConfigMap { .. } => "delete the old cluster's ConfigMap",
            Self::CreateProbe(_) => "create a trial pod",
            Self::DeleteProbe { .. } => "delete a trial pod",
            Self::DeleteHa(_) => "delete the high-availability metadata",
            Self::RemoveJobGraphs(_) => "remove the stored job graph",
            Self::PutIngress(_) => "write the Ingress",
            Self::DeleteIngress { .. } => "delete the Ingress",
            Self::PutSide(_) => "write a FlinkDeployment",
            Self::DeleteSide { .. } => "delete a FlinkDeployment",
            Self::CreateSnapshot(_) => "create a FlinkStateSnapshot",
            Self::PutAutoscalerState(_) => Self::STORE_AUTOSCALER_STATE,
            Self::Submit(..) => Self::SUBMIT,
            Self::DeleteSnapshot { .. } => "delete an old FlinkStateSnapshot",
            Self::Label(_) => "write the labels",
            Self::Flink(_, FlinkStep::Savepoint { .. }) => "ask Flink for a savepoint",
            Self::Flink(_, FlinkStep::Checkpoint { .. }) => "ask Flink for a checkpoint",
            Self::Flink(_, FlinkStep::Dispose { .. }) => "have Flink dispose of a savepoint",
            Self::Flink(_, FlinkStep::Stop { .. }) => "ask Flink to stop the job",
            Self::Flink(_, FlinkStep::Cancel { .. }) => "ask Flink to cancel the job",
            Self::Flink(_, FlinkStep::Rescale { .. }) => "ask Flink to rescale the job",
        }
    }
}
