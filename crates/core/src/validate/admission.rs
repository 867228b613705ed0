//! The rules that hold when a resource is written, for the webhook and for the CLI, which predicts its answer.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use weir_api::{
    FlinkBlueGreenDeploymentSpec, FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJobSpec, FlinkStateSnapshot,
    FlinkStateSnapshotSpec, JobKind, JobSpec, SnapshotState,
};

use super::earlier_state::{INITIAL_PATH, is_searched_for, passed_over};
use super::{Report, SnapshotTarget};
use crate::config::{FlinkConfig, OperatorConfig};
use crate::record::spec_in;
use crate::render::Colour;

pub const CANARY_LABEL: &str = "flink.apache.org/canary";
pub const SESSION_LABEL: &str = "target.session";
/// What is said of a spec that cannot be read, when no more can be.
pub const MISFIT: &str = "does not fit the CRD's schema; compare it with what `kubectl explain` shows";

/// What the canary label means on one resource, as the operator sees it.
#[derive(Clone, Copy, Debug)]
pub struct Canary {
    is_labelled: bool,
    is_possible: bool,
}

impl Canary {
    pub fn of(kind: &str, object: &impl Object) -> Self {
        Self {
            is_labelled: object.label(CANARY_LABEL).is_some_and(|value| value.eq_ignore_ascii_case("true")),
            is_possible: matches!(kind, "FlinkDeployment" | "FlinkSessionJob") && object.record().is_none(),
        }
    }

    /// A canary never gets a cluster, so only the [nesting](super::nesting) of its spec is checked.
    pub fn holds(self) -> bool {
        self.is_labelled && self.is_possible
    }

    /// `before` is for an update that leaves the spec alone, which is warned only if it adds the label.
    fn warn_if_ignored(self, report: &mut Report, before: Option<Self>) {
        if self.is_labelled && !self.is_possible && before.is_none_or(|before| !before.is_labelled) {
            report.ignore(
                format!("metadata.labels[{CANARY_LABEL}]"),
                "is ignored: only a FlinkDeployment or FlinkSessionJob that was never deployed can be a canary; remove it",
            );
        }
    }
}

/// A resource of any kind, however its reader holds it.
pub trait Object {
    fn label(&self, key: &str) -> Option<&str>;
    /// An error completes "spec ...".
    fn spec<S: DeserializeOwned + Default>(&self) -> Result<S, String>;
    fn has_spec_of(&self, other: &Self) -> bool;
    /// The text of the spec that the operator last acted on.
    fn record(&self) -> Option<&str>;
    /// A snapshot's `status.state`.
    fn state(&self) -> Option<&str>;
}

impl Object for Value {
    fn label(&self, key: &str) -> Option<&str> {
        self["metadata"]["labels"][key].as_str()
    }

    fn spec<S: DeserializeOwned + Default>(&self) -> Result<S, String> {
        Option::deserialize(&self["spec"]).map(Option::unwrap_or_default).map_err(|_| MISFIT.into())
    }

    fn has_spec_of(&self, other: &Self) -> bool {
        self["spec"] == other["spec"]
    }

    fn record(&self) -> Option<&str> {
        let status = &self["status"];
        status["reconciliationStatus"]["lastReconciledSpec"].as_str().or(status["lastReconciledSpec"].as_str())
    }

    fn state(&self) -> Option<&str> {
        self["status"]["state"].as_str()
    }
}

pub enum Found<T> {
    Yes(T),
    No,
    /// Rules that need it are left to the operator.
    Unknown,
}

impl<T> Found<T> {
    pub fn map<U>(self, read: impl FnOnce(T) -> U) -> Found<U> {
        match self {
            Self::Yes(found) => Found::Yes(read(found)),
            Self::No => Found::No,
            Self::Unknown => Found::Unknown,
        }
    }
}

/// The other resources of the namespace.
pub trait Lookup {
    /// It may miss one. There is almost never one, so a live read would slow every creation down for a warning.
    fn knows_deployment(&self, name: &str) -> bool;
    /// Those whose job has this name. It may miss some, for the same reason.
    fn snapshots(&self, job: &str) -> Vec<Arc<FlinkStateSnapshot>>;
    /// With `live`, no cache may answer.
    fn cluster(&self, name: &str, live: bool) -> impl Future<Output = Found<FlinkDeploymentSpec>> + Send;
    /// Whether the resource has a `spec.job`.
    fn has_job(&self, kind: JobKind, name: &str) -> impl Future<Output = Found<bool>> + Send;
}

/// `object` is to replace `old`.
pub struct Request<'a, O> {
    pub operator: &'a OperatorConfig,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub object: &'a O,
    pub old: Option<&'a O>,
}

impl<O: Object> Request<'_, O> {
    /// An update that leaves the spec alone is let through, or a resource that has become invalid could not even lose
    /// its finalizer.
    pub async fn review(&self, lookup: &impl Lookup) -> Report {
        let Some(old) = self.old.filter(|old| self.object.has_spec_of(old)) else { return self.validate(lookup).await };
        let mut report = Report::default();
        Canary::of(self.kind, self.object).warn_if_ignored(&mut report, Some(Canary::of(self.kind, old)));
        report
    }

    /// Checks the spec, whether or not it has changed.
    pub async fn validate(&self, lookup: &impl Lookup) -> Report {
        let canary = Canary::of(self.kind, self.object);
        let checked = match self.kind {
            _ if canary.holds() => self.canary(),
            "FlinkDeployment" => self.deployment(lookup),
            "FlinkSessionJob" => self.session_job(lookup).await,
            "FlinkStateSnapshot" => self.snapshot(lookup).await,
            "FlinkBlueGreenDeployment" => self.blue_green(lookup),
            _ => Ok(Report::default()),
        };
        let mut report = checked.unwrap_or_else(|problem| {
            let mut report = Report::default();
            report.refuse("spec", problem);
            report
        });
        canary.warn_if_ignored(&mut report, None);
        report
    }

    /// A record that cannot be read is for the operator to report. It must not block the edit that mends things.
    fn last_spec<S: DeserializeOwned>(&self) -> Option<S> {
        spec_in(self.object.record())
    }

    fn canary(&self) -> Result<Report, String> {
        let mut report = Report::default();
        super::nesting(&mut report, "spec", &self.object.spec()?);
        Ok(report)
    }

    fn deployment(&self, lookup: &impl Lookup) -> Result<Report, String> {
        let (name, spec) = (self.name, self.object.spec()?);
        let mut report = super::renderable(self.operator, self.namespace, name, &spec, self.last_spec().as_ref());
        if report.is_valid() && self.old.is_none() {
            for rival in service_rivals(name).filter(|rival| lookup.knows_deployment(rival)) {
                let service = if rival.len() > name.len() { &rival } else { name };
                let message =
                    format!("the FlinkDeployment {rival} may need the Service {service} too; choose another name");
                report.warn("metadata.name", message);
            }
            super::deprecated_fields(&mut report, &spec);
        }
        let config = || self.operator.for_deployment(self.namespace, &spec);
        Ok(self.beside_earlier_state(report, spec.job.as_ref(), config, lookup))
    }

    fn beside_earlier_state(
        &self,
        mut report: Report,
        job: Option<&JobSpec>,
        config: impl FnOnce() -> FlinkConfig,
        lookup: &impl Lookup,
    ) -> Report {
        let Some(job) = job.filter(|_| self.old.is_none() && report.is_valid()) else { return report };
        let is_pair = self.kind == "FlinkBlueGreenDeployment";
        let snapshots = match is_pair {
            true => Colour::ALL.iter().flat_map(|colour| lookup.snapshots(&colour.name(self.name))).collect(),
            false => lookup.snapshots(self.name),
        };
        if let Some(passed) = passed_over(self.kind, self.name, job, snapshots.iter().map(Arc::as_ref))
            && !is_searched_for(job, &config())
        {
            report.warn(if is_pair { super::in_template(INITIAL_PATH) } else { INITIAL_PATH.into() }, passed.message);
        }
        report
    }

    fn blue_green(&self, lookup: &impl Lookup) -> Result<Report, String> {
        let spec: FlinkBlueGreenDeploymentSpec = self.object.spec()?;
        let report = super::blue_green(self.operator, self.namespace, self.name, &spec, self.last_spec().as_ref());
        let Some(side) = spec.side() else { return Ok(report) };
        let config = || self.operator.for_deployment(self.namespace, side);
        Ok(self.beside_earlier_state(report, side.job.as_ref(), config, lookup))
    }

    /// Holds a job against its cluster's newest spec, so that an edit to both can be applied at once.
    async fn session_job(&self, lookup: &impl Lookup) -> Result<Report, String> {
        let (spec, last): (FlinkSessionJobSpec, _) = (self.object.spec()?, self.last_spec());
        let name = spec.deployment_name.as_deref().unwrap_or_default();
        let check = |cluster: Option<FlinkDeploymentSpec>| {
            let cluster = cluster.map(|cluster| FlinkDeployment::new(name, cluster));
            let report = super::session_job(self.operator, self.namespace, &spec, last.as_ref(), cluster.as_ref());
            let config = || self.operator.for_session_job(self.namespace, cluster.as_ref(), &spec);
            self.beside_earlier_state(report, spec.job.as_ref(), config, lookup)
        };
        Ok(match lookup.cluster(name, false).await {
            Found::Yes(cluster) => match check(Some(cluster)) {
                report if report.is_valid() => report,
                // A cache may be behind such an edit.
                report => match lookup.cluster(name, true).await {
                    Found::Yes(cluster) => check(Some(cluster)),
                    Found::No => check(None),
                    Found::Unknown => report,
                },
            },
            Found::No => {
                let mut report = check(None);
                if report.is_valid() {
                    report.warn(
                        "spec.deploymentName",
                        format!("there is no FlinkDeployment {name} yet; the job will wait"),
                    );
                }
                report
            }
            Found::Unknown => check(None),
        })
    }

    async fn snapshot(&self, lookup: &impl Lookup) -> Result<Report, String> {
        let spec: FlinkStateSnapshotSpec = self.object.spec()?;
        let is_triggered = |state: &str| state != SnapshotState::TriggerPending.as_str();
        let triggered = self.old.filter(|old| old.state().is_some_and(is_triggered));
        // One that has been triggered no longer needs its job.
        let job = spec.job_reference.as_ref().filter(|_| triggered.is_none());
        let target = match job.and_then(|job| job.kind.zip(job.name.as_deref())) {
            Some((kind, name)) => match lookup.has_job(kind, name).await {
                Found::Yes(false) if kind == JobKind::FlinkDeployment => SnapshotTarget::SessionCluster,
                Found::Yes(_) => SnapshotTarget::Job,
                Found::No => SnapshotTarget::Missing,
                Found::Unknown => SnapshotTarget::Unknown,
            },
            None => SnapshotTarget::Unknown,
        };
        let mut report = super::snapshot(&spec, target);
        if let Some(old) = triggered.and_then(|old| old.spec().ok()) {
            super::triggered_snapshot(&mut report, &spec, &old);
        }
        Ok(report)
    }
}

/// A cluster's Services are named `<name>` and `<name>-rest`, so `a` and `a-rest` want the same one.
fn service_rivals(name: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let longer: Cow<'_, str> = format!("{name}-rest").into();
    std::iter::once(longer).chain(name.strip_suffix("-rest").map(Cow::Borrowed))
}

/// The value of a session job's [`SESSION_LABEL`]. Kubernetes would refuse a bad name there, and so hide what
/// validation has to say of it.
pub fn session_label(deployment_name: Option<&str>) -> Option<&str> {
    deployment_name.filter(|name| super::is_cluster_name(name))
}
