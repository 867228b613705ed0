//! A cluster's Deployments, the ConfigMap that they start from, and the budgets that cover their pods.

use k8s_openapi::api::apps::v1::{Deployment, DeploymentCondition};
use weir_core::render::names;

use super::meta::{label, millis};

/// The Deployment of the JobManager, or of a standalone cluster's TaskManagers.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub uid: String,
    pub resource_version: String,
    /// It has the cluster's name, but is not Flink's or belongs to another resource.
    pub foreign: bool,
    pub deleting: bool,
    pub replicas: i32,
    pub available: bool,
    /// The generation of the resource that it was made from.
    pub generation: Option<i64>,
    pub life: Life,
    /// Why its pods cannot be created, such as a quota.
    pub refusal: Option<String>,
}

/// The ConfigMap that holds Flink's configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    pub uid: String,
    /// No JobManager can start from it.
    pub forbids_start: bool,
}

/// What a Deployment's conditions prove about its past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// It has never been available.
    Unstarted,
    /// It has been available once, and still is: what its JobManager remembers is all that has happened.
    First,
    /// It is not available, and all the time since it first was is too short for a job to complete a checkpoint.
    Brief,
    Later,
}

impl Life {
    /// In milliseconds. Running `main`, starting tasks and completing a checkpoint take longer.
    pub const BRIEF: i64 = 5000;
}

/// The PodDisruptionBudgets that cover the JobManager's pods.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Budgets {
    /// The UID of the one that Weir has made.
    pub own: Option<String>,
    pub has_other: bool,
}

impl Workload {
    pub fn new(deployment: &Deployment, owner_uid: &str) -> Self {
        let meta = &deployment.metadata;
        let condition = |type_: &str| {
            deployment
                .status
                .as_ref()?
                .conditions
                .as_ref()?
                .iter()
                .find(|condition| condition.type_.as_deref() == Some(type_))
        };
        let holds = |condition: &&DeploymentCondition| condition.status.as_deref() == Some("True");
        let available = condition("Available").filter(holds);
        // This reason appears with the first availability, and neither it nor its time changes afterwards.
        let rolled_out = condition("Progressing").filter(|c| c.reason.as_deref() == Some("NewReplicaSetAvailable"));
        let life = match (meta.generation, available, rolled_out) {
            (Some(1), None, None) => Life::Unstarted,
            (Some(1), Some(available), Some(rolled_out))
                if millis(&available.last_transition_time).abs_diff(millis(&rolled_out.last_update_time)) <= 1000 =>
            {
                Life::First
            }
            (Some(1), None, Some(rolled_out))
                if condition("Available").is_some_and(|lost| {
                    millis(&lost.last_transition_time) - millis(&rolled_out.last_update_time) <= Life::BRIEF
                }) =>
            {
                Life::Brief
            }
            _ => Life::Later,
        };

        let owners = meta.owner_references.as_deref().unwrap_or_default();
        Self {
            uid: meta.uid.clone().unwrap_or_default(),
            resource_version: meta.resource_version.clone().unwrap_or_default(),
            foreign: !label(meta, "type").is_some_and(|type_| type_.starts_with("flink-"))
                || !(owners.is_empty() || owners.iter().any(|owner| owner.uid == owner_uid)),
            deleting: meta.deletion_timestamp.is_some(),
            replicas: deployment.spec.replicas.unwrap_or(1),
            available: deployment.status.as_ref().and_then(|status| status.available_replicas).unwrap_or(0) > 0,
            generation: meta.annotations.as_ref().and_then(|all| all.get(names::GENERATION_ANNOTATION)?.parse().ok()),
            life,
            refusal: condition("ReplicaFailure").filter(holds).and_then(|condition| condition.message.clone()),
        }
    }

    /// Whether it is ours, and meant to run.
    pub fn is_live(&self) -> bool {
        !self.foreign && !self.deleting && self.replicas > 0
    }
}
