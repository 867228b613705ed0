//! What the operator would do next to the resources of a namespace.
//!
//! Nothing is decided here. The real planners are run, reconcile after reconcile, in a world that starts as the [`Dump`] shows it
//! and in which every request succeeds, and a [`Forecast`] sums up what they did. So it assumes that:
//!
//! - Flink would say of each job what its status says, and a running job completes checkpoints, though a session
//!   job must show [a sign of them](takes_checkpoints) to outlive its cluster;
//! - savepoints, new clusters and, unless the dump has [`Findings`], the checks before an upgrade all work;
//! - the autoscaler makes no new decision meanwhile.
//!
//! What else it had to assume, for lack of objects in the dump, is in [`Forecast::assumptions`].

mod cluster;
mod dry_run;
mod flink;
mod group;
mod index;
mod inspections;
mod outcome;
mod position;
mod queue;
mod world;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob};
use weir_core::config::OperatorConfig;
use weir_core::flink::{Release, Vertex};
use weir_core::inspection::{Inspection, Report};

use self::group::Group;
use self::index::Index;
pub use self::position::takes_checkpoints;

/// The objects of one namespace. To ask about an edit, make it here, and raise the resource's generation.
#[derive(Clone, Debug, Default)]
pub struct Dump {
    pub deployments: Vec<FlinkDeployment>,
    pub session_jobs: Vec<FlinkSessionJob>,
    pub blue_greens: Vec<FlinkBlueGreenDeployment>,
    /// `None` if they were not read, which is not to say that there are none.
    pub workloads: Option<Vec<Deployment>>,
    /// Those of high availability and of the autoscaler, likewise.
    pub config_maps: Option<Vec<ConfigMap>>,
    /// By the kind and name of a resource. One that has none is taken to pass its checks.
    pub findings: BTreeMap<(String, String), Findings>,
}

/// What has really been found out for one resource's checks.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// What Flink says of the job that runs.
    pub release: Option<Release>,
    pub vertices: Vec<Vertex>,
    /// That of the inspection which an earlier forecast asked for, or why it has none.
    pub report: Option<Result<Arc<Report>, String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub kind: &'static str,
    pub name: String,
    pub course: Course,
    /// What the job starts from or, if it is being suspended, will resume from.
    pub origin: Option<Origin>,
    /// The job has state, and does not go on from the newest.
    pub loses_state: bool,
    /// An inspection has found state that no operator takes, and the user allows it to be dropped.
    pub drops_state: bool,
    /// A running job is stopped or replaced, and that is not yet under way.
    pub interrupts: bool,
    /// Where the spec differs from the one last acted on, as paths below it.
    pub fields: BTreeSet<String>,
    /// Why the resource would not end up ready.
    pub obstacle: Option<String>,
    /// Each completes "this assumes that ...".
    pub assumptions: BTreeSet<&'static str>,
    /// The first that the operator would run for it.
    pub inspection: Option<Arc<Inspection>>,
    /// What its check would warn of and let through.
    pub warnings: Vec<String>,
    /// Why its restart would not begin at once, as far as this namespace tells.
    pub wait: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Course {
    /// The job and its cluster are left as they are.
    #[default]
    Nothing,
    /// The first deployment.
    Start,
    Rescale,
    Restart,
    /// The other side of a blue/green deployment takes over.
    Switch,
    Suspend,
    Resume,
    /// A job that is down is started again, with no edit.
    Recover,
    /// An upgrade, rollback or switch that is under way is completed.
    Finish,
    /// A deletion that is under way is carried on.
    Delete,
    /// The spec is invalid.
    Refused,
    /// The spec cannot be reached without help.
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Empty,
    NewSavepoint,
    LastCheckpoint,
    /// A savepoint or checkpoint that exists already.
    Path(String),
}

/// One forecast for each resource, but for the sides of a blue/green deployment, which their parent's covers.
pub fn forecast(dump: &Dump, operator: &Arc<OperatorConfig>, now: Timestamp) -> Vec<Forecast> {
    let index = Index::of(dump);
    let mut all: Vec<_> =
        Group::all(dump).into_iter().flat_map(|group| dry_run::run(&group, &index, operator, now)).collect();
    if all.iter().any(|(_, request)| request.is_some()) {
        queue::add_waits(&mut all, &index, operator, now);
    }
    all.into_iter().map(|(forecast, _)| forecast).collect()
}
