//! What each kind's status says, and the counts of a namespace that follow from it.

use std::collections::BTreeMap;
use std::fmt::Display;

use weir_api::{
    BlueGreenState, Condition, FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot,
    JobManagerStatus, JobState, LifecycleState, ReconciliationState, ReconciliationStatus, SnapshotState,
};
use weir_runtime::{Group, Kind};

use super::Options;
use super::journey::Start::{Entered, JustLeft, LastChange};
use super::journey::{Routes, Transition};

/// A kind that has metrics.
pub trait Measurable: Kind {
    /// What else the kind's counts are made from.
    type Details: Clone + Send;

    const ROUTES: &'static Routes;
    const REPORTS_FAILURES: bool = false;

    fn summary(&self) -> Summary<Self::Details>;

    /// The state as far as timings go, if this version of the resource has a bearing on them.
    fn timed_state(&self) -> Option<&'static str>;

    /// Writes the series about one namespace.
    fn tally(resources: &[&Summary<Self::Details>], group: &mut Group, options: Options);
}

/// Where a resource stands.
#[derive(Clone)]
pub struct Summary<Details> {
    pub(super) state: &'static str,
    pub(super) job: Option<JobState>,
    /// The one that holds, and its reason.
    pub(super) condition: (&'static str, Box<str>),
    details: Details,
}

/// The statuses have these fields in common, but no type.
macro_rules! summary {
    ($resource:ident, $state:ident or $initial:expr $(, $job:ident)?; $details:expr) => {{
        let status = $resource.status.as_ref();
        Summary {
            state: status.and_then(|status| status.$state).unwrap_or($initial).as_str(),
            job: None$(.or(status.and_then(|status| status.$job.as_ref()?.state)))?,
            condition: condition(status.map(|it| &it.conditions), status.and_then(|it| it.error.as_deref())),
            details: $details,
        }
    }};
}

/// Apache's CRDs drop most kinds' conditions, but keep the error.
fn condition(conditions: Option<&Option<Vec<Condition>>>, error: Option<&str>) -> (&'static str, Box<str>) {
    let holding = ["Stalled", "Reconciling", "Ready"].into_iter().find_map(|type_| {
        let condition = Condition::find(conditions?, type_).filter(|condition| condition.is_true())?;
        Some((type_, condition.reason.as_deref().unwrap_or_default().into()))
    });
    holding.unwrap_or((if error.is_some_and(|error| !error.is_empty()) { "Stalled" } else { "Unknown" }, "".into()))
}

const LIFECYCLE: Routes = Routes {
    resting: &["STABLE", "ROLLED_BACK", "SUSPENDED"],
    transitions: &[
        Transition { name: "Resume", start: LastChange, from: &["SUSPENDED"], to: &["STABLE"] },
        Transition { name: "Upgrade", start: LastChange, from: &["STABLE"], to: &["STABLE"] },
        Transition {
            name: "Suspend",
            start: JustLeft,
            from: &["DEPLOYED", "STABLE", "ROLLED_BACK"],
            to: &["UPGRADING", "SUSPENDED"],
        },
        Transition { name: "Submission", start: JustLeft, from: &["UPGRADING"], to: &["DEPLOYED"] },
        Transition { name: "Submission", start: JustLeft, from: &["ROLLING_BACK"], to: &["ROLLED_BACK"] },
        Transition { name: "Stabilization", start: Entered, from: &["DEPLOYED"], to: &["STABLE"] },
        Transition { name: "Rollback", start: Entered, from: &["DEPLOYED"], to: &["ROLLED_BACK"] },
    ],
};

/// Apache's operator shows no state for a job that it is stopping, so that time belongs to the transition `Suspend`.
fn unless_stopping(state: &'static str, record: Option<&ReconciliationStatus>) -> Option<&'static str> {
    let runs = record.is_some_and(|record| {
        matches!(record.state, Some(ReconciliationState::Deployed | ReconciliationState::RolledBack))
    });
    (!(runs && matches!(state, "UPGRADING" | "ROLLING_BACK"))).then_some(state)
}

/// One series for each of `all`, zeros included.
fn count_by<K, T: Display + PartialEq>(
    group: &mut Group,
    prefix: &str,
    all: impl IntoIterator<Item = T>,
    resources: &[&K],
    value_of: impl Fn(&K) -> Option<T>,
) {
    let values = Vec::from_iter(resources.iter().filter_map(|resource| value_of(resource)));
    for value in all {
        group.count(format_args!("{prefix}_{value}_Count"), values.iter().filter(|it| **it == value).count() as u64);
    }
}

fn count_lifecycles<Details>(resources: &[&Summary<Details>], group: &mut Group, options: Options) {
    group.count("Count", resources.len() as u64);
    if options.lifecycle {
        let all = LifecycleState::ALL.iter().map(|state| state.as_str());
        count_by(group, "Lifecycle_State", all, resources, |resource| Some(resource.state));
    }
}

fn cluster_info<'a>(deployment: &'a FlinkDeployment, key: &str) -> Option<&'a str> {
    deployment.status.as_ref()?.cluster_info.as_ref()?.get(key).map(String::as_str).filter(|value| !value.is_empty())
}

fn minor_version(version: &str) -> &str {
    let mut parts = version.split(['.', '-']);
    match (parts.next(), parts.next()) {
        (Some(major), Some(minor)) => &version[..=major.len() + minor.len()],
        _ => "MALFORMED",
    }
}

/// The metrics that add up a key of `clusterInfo`.
const USAGE: [(&str, &str); 3] = [("Cpu", "total-cpu"), ("Memory", "total-memory"), ("StateSize", "state-size")];

#[derive(Clone)]
pub struct Cluster {
    job_manager: JobManagerStatus,
    version: Box<str>,
    usage: [f64; USAGE.len()],
}

impl Measurable for FlinkDeployment {
    type Details = Cluster;

    const ROUTES: &'static Routes = &LIFECYCLE;

    fn summary(&self) -> Summary<Self::Details> {
        let figure = |key| cluster_info(self, key)?.parse::<f64>().ok().filter(|figure| figure.is_finite());
        let cluster = Cluster {
            job_manager: self.status.as_ref().and_then(|it| it.job_manager_deployment_status).unwrap_or_default(),
            version: cluster_info(self, "flink-version").unwrap_or("UNKNOWN").into(),
            usage: USAGE.map(|(_, key)| figure(key).unwrap_or(0.0)),
        };
        summary!(self, lifecycle_state or LifecycleState::Created, job_status; cluster)
    }

    fn timed_state(&self) -> Option<&'static str> {
        unless_stopping(self.summary().state, self.status.as_ref().and_then(|it| it.reconciliation_status.as_ref()))
    }

    fn tally(resources: &[&Summary<Self::Details>], group: &mut Group, options: Options) {
        count_lifecycles(resources, group, options);
        count_by(group, "JmDeploymentStatus", JobManagerStatus::ALL.iter().copied(), resources, |deployment| {
            Some(deployment.details.job_manager)
        });

        let mut versions = BTreeMap::<_, u64>::new();
        for deployment in resources {
            let version = &*deployment.details.version;
            *versions.entry(("FlinkVersion", version)).or_default() += 1;
            *versions.entry(("FlinkMinorVersion", minor_version(version))).or_default() += 1;
        }
        for ((label, version), count) in versions {
            group.labelled([(label, version)]).count(format_args!("{label}_Count"), count);
        }

        for (index, (name, _)) in USAGE.into_iter().enumerate() {
            let sum = resources.iter().fold(0.0, |sum, deployment| sum + deployment.details.usage[index]);
            group.gauge(format_args!("ResourceUsage_{name}"), sum);
        }
    }
}

impl Measurable for FlinkSessionJob {
    type Details = ();

    const ROUTES: &'static Routes = &LIFECYCLE;

    fn summary(&self) -> Summary<Self::Details> {
        summary!(self, lifecycle_state or LifecycleState::Created, job_status; ())
    }

    fn timed_state(&self) -> Option<&'static str> {
        unless_stopping(self.summary().state, self.status.as_ref().and_then(|it| it.reconciliation_status.as_ref()))
    }

    fn tally(resources: &[&Summary<Self::Details>], group: &mut Group, options: Options) {
        count_lifecycles(resources, group, options);
    }
}

impl Measurable for FlinkStateSnapshot {
    /// Whether it is a savepoint.
    type Details = bool;

    const ROUTES: &'static Routes = &Routes { resting: &[], transitions: &[] };

    fn summary(&self) -> Summary<Self::Details> {
        summary!(self, state or SnapshotState::TriggerPending; self.spec.savepoint.is_some())
    }

    fn timed_state(&self) -> Option<&'static str> {
        None
    }

    fn tally(resources: &[&Summary<Self::Details>], group: &mut Group, _: Options) {
        let (savepoints, checkpoints): (Vec<&Summary<bool>>, Vec<_>) =
            resources.iter().copied().partition(|snapshot| snapshot.details);
        for (name, snapshots) in [("Savepoint", savepoints), ("Checkpoint", checkpoints)] {
            group.count(format_args!("{name}_Count"), snapshots.len() as u64);
            let all = SnapshotState::ALL.iter().map(|state| state.as_str());
            count_by(group, &format!("{name}_State"), all, &snapshots, |snapshot| Some(snapshot.state));
        }
    }
}

impl Measurable for FlinkBlueGreenDeployment {
    type Details = ();

    const ROUTES: &'static Routes = &Routes {
        resting: &["ACTIVE_BLUE", "ACTIVE_GREEN"],
        transitions: &[
            Transition {
                name: "InitialDeployment",
                start: LastChange,
                from: &["INITIALIZING_BLUE"],
                to: &["ACTIVE_BLUE"],
            },
            Transition { name: "BlueToGreen", start: LastChange, from: &["ACTIVE_BLUE"], to: &["ACTIVE_GREEN"] },
            Transition { name: "GreenToBlue", start: LastChange, from: &["ACTIVE_GREEN"], to: &["ACTIVE_BLUE"] },
        ],
    };
    const REPORTS_FAILURES: bool = true;

    fn summary(&self) -> Summary<Self::Details> {
        summary!(self, blue_green_state or BlueGreenState::InitializingBlue, job_status; ())
    }

    fn timed_state(&self) -> Option<&'static str> {
        Some(self.summary().state)
    }

    fn tally(resources: &[&Summary<Self::Details>], group: &mut Group, _: Options) {
        group.count("Count", resources.len() as u64);
        let all = BlueGreenState::ALL.iter().map(|state| state.as_str());
        count_by(group, "BlueGreenState", all, resources, |resource| Some(resource.state));
        count_by(group, "JobStatus", JobState::ALL.iter().copied(), resources, |resource| resource.job);
    }
}
