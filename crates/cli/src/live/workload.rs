//! The three kinds that run something, behind one set of accessors.

use std::fmt;

use anyhow::{Result, bail};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};
use weir_api::{
    BlueGreenState, Condition, DesiredState, FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentSpec,
    FlinkBlueGreenDeploymentStatus, FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJob, JobSpec, JobState,
    JobStatus, LifecycleState, ReconciliationStatus, UpgradeMode,
};
use weir_core::config::FlinkConfig;
use weir_core::history::normalize;
use weir_core::record::spec_in;
use weir_core::render::{API_VERSION, Colour};
use weir_core::validate::admission::Canary;
use weir_forecast::Origin;

use crate::kind::Kind;

#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
pub enum Workload {
    Deployment(Box<FlinkDeployment>),
    SessionJob(Box<FlinkSessionJob>),
    BlueGreen(Box<FlinkBlueGreenDeployment>),
}

/// A status field that every kind has.
macro_rules! status {
    ($workload:expr, $field:ident) => {
        match $workload {
            Workload::Deployment(it) => it.status.as_ref().and_then(|status| status.$field.as_ref()),
            Workload::SessionJob(it) => it.status.as_ref().and_then(|status| status.$field.as_ref()),
            Workload::BlueGreen(it) => it.status.as_ref().and_then(|status| status.$field.as_ref()),
        }
    };
}

/// The fields that the plugin edits, of a spec or of the operator's record of one.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controls {
    pub job: Option<JobSpec>,
    pub restart_nonce: Option<i64>,
}

impl Controls {
    fn of(spec: &FlinkDeploymentSpec) -> Self {
        Self { job: spec.job.clone(), restart_nonce: spec.restart_nonce }
    }

    pub fn redeploy_nonce(&self) -> Option<i64> {
        self.job.as_ref()?.savepoint_redeploy_nonce
    }

    pub fn is_suspended(&self) -> bool {
        self.job.as_ref().is_some_and(|job| job.state() == DesiredState::Suspended)
    }
}

impl Workload {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Deployment(_) => Kind::Deployment,
            Self::SessionJob(_) => Kind::SessionJob,
            Self::BlueGreen(_) => Kind::BlueGreen,
        }
    }

    pub fn meta(&self) -> &ObjectMeta {
        match self {
            Self::Deployment(it) => &it.metadata,
            Self::SessionJob(it) => &it.metadata,
            Self::BlueGreen(it) => &it.metadata,
        }
    }

    pub fn name(&self) -> &str {
        self.meta().name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.meta().namespace.as_deref().unwrap_or_default()
    }

    /// The beginning of a manifest for it.
    pub fn identity(&self) -> Value {
        json!({
            "apiVersion": API_VERSION,
            "kind": self.kind(),
            "metadata": { "name": self.name(), "namespace": self.namespace() },
        })
    }

    pub fn job_status(&self) -> Option<&JobStatus> {
        status!(self, job_status)
    }

    pub fn job_state(&self) -> Option<JobState> {
        self.job_status()?.state
    }

    pub fn observed_generation(&self) -> Option<i64> {
        status!(self, observed_generation).copied()
    }

    pub fn conditions(&self) -> &[Condition] {
        status!(self, conditions).map_or(&[], Vec::as_slice)
    }

    pub fn error(&self) -> Option<String> {
        error_text(status!(self, error)?)
    }

    pub fn lifecycle(&self) -> Option<LifecycleState> {
        match self {
            Self::Deployment(it) => it.status.as_ref()?.lifecycle_state,
            Self::SessionJob(it) => it.status.as_ref()?.lifecycle_state,
            Self::BlueGreen(_) => None,
        }
    }

    pub fn reconciliation(&self) -> Option<&ReconciliationStatus> {
        match self {
            Self::Deployment(it) => it.status.as_ref()?.reconciliation_status.as_ref(),
            Self::SessionJob(it) => it.status.as_ref()?.reconciliation_status.as_ref(),
            Self::BlueGreen(_) => None,
        }
    }

    pub fn deployment(&self) -> Option<&FlinkDeployment> {
        if let Self::Deployment(it) = self { Some(it) } else { None }
    }

    fn blue_green_status(&self) -> Option<&FlinkBlueGreenDeploymentStatus> {
        if let Self::BlueGreen(it) = self { it.status.as_ref() } else { None }
    }

    pub fn blue_green_state(&self) -> Option<BlueGreenState> {
        self.blue_green_status()?.blue_green_state
    }

    pub fn is_session_cluster(&self) -> bool {
        self.deployment().is_some_and(|it| it.spec.job.is_none())
    }

    pub fn is_canary(&self) -> bool {
        // Only one with no status is worth serialising.
        self.reconciliation().is_none() && Canary::of(self.kind().as_str(), &json!(self)).holds()
    }

    pub fn controls(&self) -> Controls {
        match self {
            Self::Deployment(it) => Controls::of(&it.spec),
            Self::SessionJob(it) => Controls { job: it.spec.job.clone(), restart_nonce: it.spec.restart_nonce },
            Self::BlueGreen(it) => it.spec.side().map(Controls::of).unwrap_or_default(),
        }
    }

    /// The spec that has the job, which for a blue/green deployment is its template's, as a revision would hold it.
    pub fn job_spec(&self) -> Value {
        match self {
            Self::Deployment(it) => normalize(&it.spec),
            Self::SessionJob(it) => normalize(&it.spec),
            Self::BlueGreen(it) => it.spec.side().map(normalize).unwrap_or_default(),
        }
    }

    /// As the operator last acted on them.
    pub fn recorded_controls(&self) -> Option<Controls> {
        match self.blue_green_status() {
            Some(it) => {
                spec_in::<FlinkBlueGreenDeploymentSpec>(it.last_reconciled_spec.as_deref())?.side().map(Controls::of)
            }
            None => spec_in(self.reconciliation()?.last_reconciled_spec.as_deref()),
        }
    }

    /// The path of a restore that the spec asks for and the operator has not begun.
    fn pending_restore(&self) -> Option<String> {
        let (wanted, recorded) = (self.controls(), self.recorded_controls()?);
        wanted.redeploy_nonce().filter(|nonce| Some(*nonce) != recorded.redeploy_nonce())?;
        wanted.job?.initial_savepoint_path
    }

    /// The stored restore point, in words if it is no path.
    pub fn restore_point(&self) -> Option<String> {
        const HA: &str = "the checkpoint in the high-availability metadata";
        let recorded = self.recorded_controls().and_then(|it| it.job).map(|job| (job.upgrade_mode(), job.state()));
        let has_ended = self.job_state().is_some_and(JobState::is_terminal);
        // The record has the mode of the last start or stop, which says whether a stored path still counts.
        match (recorded, Origin::stored(self.job_status()?)) {
            (Some((UpgradeMode::Stateless, _)), _) if !has_ended => None,
            (Some((UpgradeMode::LastState, DesiredState::Suspended)), _) => Some(HA.into()),
            (_, Some(Origin::Path(path))) => Some(path),
            (_, origin) => origin.map(|_| HA.into()),
        }
    }

    /// The spec's own settings. The operator's defaults are not known here.
    pub fn config(&self) -> FlinkConfig {
        FlinkConfig::from_spec(match self {
            Self::Deployment(it) => it.spec.flink_configuration.as_ref(),
            Self::SessionJob(it) => it.spec.flink_configuration.as_ref(),
            Self::BlueGreen(it) => it.spec.side().and_then(|side| side.flink_configuration.as_ref()),
        })
    }

    /// Nests fields of a job's spec where this kind has them, below `spec`.
    pub fn nest(&self, fields: Value) -> Value {
        if self.kind() == Kind::BlueGreen { json!({ "template": { "spec": fields } }) } else { fields }
    }

    /// The name of the FlinkBlueGreenDeployment that this is a side of.
    pub fn parent(&self) -> Option<&str> {
        let mut owners = self.meta().owner_references.iter().flatten();
        owners.find(|owner| owner.kind == Kind::BlueGreen.as_str()).map(|owner| owner.name.as_str())
    }

    /// A side is edited only through its parent.
    pub fn ensure_not_a_side(&self) -> Result<()> {
        if let Some(parent) = self.parent() {
            bail!("{self} is a side of a blue/green deployment; name {}/{parent} instead", Kind::BlueGreen.short());
        }
        Ok(())
    }

    /// The names that the FlinkDeployments it depends on would have: its session cluster, or its sides.
    pub fn needs(&self) -> Vec<String> {
        match self {
            Self::Deployment(_) => Vec::new(),
            Self::SessionJob(it) => it.spec.deployment_name.iter().cloned().collect(),
            Self::BlueGreen(_) => Colour::ALL.map(|colour| colour.name(self.name())).into(),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind().short(), self.name())
    }
}

/// A workload, and the FlinkDeployments that it [needs](Workload::needs) and that exist.
#[derive(Clone)]
pub struct Family<'a> {
    pub head: &'a Workload,
    pub needed: Vec<&'a Workload>,
}

impl<'a> Family<'a> {
    pub fn new(head: &'a Workload, needed: impl IntoIterator<Item = &'a Workload>) -> Self {
        let belongs = |it: &&Workload| head.kind() != Kind::BlueGreen || it.parent() == Some(head.name());
        Self { head, needed: needed.into_iter().filter(belongs).collect() }
    }

    pub fn members(&self) -> Vec<&'a Workload> {
        [self.head].into_iter().chain(self.needed.iter().copied()).collect()
    }

    /// A blue/green deployment may have passed it on to a side, where it waits.
    pub fn pending_restore(&self) -> Option<String> {
        self.members().into_iter().find_map(Workload::pending_restore)
    }

    fn side(&self, colour: Colour) -> Option<&'a Workload> {
        self.needed.iter().copied().find(|side| side.name() == colour.name(self.head.name()))
    }

    /// The colour that serves and, during a switch, the one that is to.
    pub fn colours(&self) -> Option<(Colour, Option<Colour>)> {
        use BlueGreenState::*;
        let towards =
            |new: Colour| if self.side(new.other()).is_some() { (new.other(), Some(new)) } else { (new, None) };
        Some(match self.head.blue_green_state()? {
            InitializingBlue | ActiveBlue => (Colour::Blue, None),
            ActiveGreen => (Colour::Green, None),
            SavepointingBlue => (Colour::Blue, Some(Colour::Green)),
            SavepointingGreen => (Colour::Green, Some(Colour::Blue)),
            TransitioningToBlue => towards(Colour::Blue),
            TransitioningToGreen => towards(Colour::Green),
        })
    }

    /// The resource whose status has the job: the active side, or else the head.
    pub fn runner(&self) -> Option<&'a Workload> {
        if self.head.kind() == Kind::BlueGreen { self.side(self.colours()?.0) } else { Some(self.head) }
    }

    /// The Flink cluster that the job is on.
    pub fn cluster(&self) -> Option<&'a FlinkDeployment> {
        if self.head.kind() == Kind::SessionJob {
            self.needed.first()?.deployment()
        } else {
            self.runner()?.deployment()
        }
    }
}

/// A `status.error`, which is JSON or plain text, as its message and causes.
pub fn error_text(stored: &str) -> Option<String> {
    let error: Value = serde_json::from_str(stored).unwrap_or_default();
    let causes = error["throwableList"].as_array().into_iter().flatten();
    let said = std::iter::once(&error).chain(causes).filter_map(|it| it["message"].as_str().or(it["type"].as_str()));
    let said = said.collect::<Vec<_>>().join("\nCaused by: ");
    Some(if said.is_empty() { stored.to_owned() } else { said }).filter(|text| !text.trim().is_empty())
}
