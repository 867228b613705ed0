//! Where a job runs: on a cluster of its own, or on a session cluster. A host reads facts and builds steps, and changes
//! nothing.

use std::sync::Arc;

use weir_api::FlinkDeploymentSpec;

use super::health::Health;
use super::known::KnownJob;
use super::stored_point::StoredPoint;
use crate::engine::{Ask, Wait};
use crate::objects::Life;
use crate::preflight::{self, Preflight};
use crate::reason::Readiness;
use crate::scaling::Scaling;
use crate::specs::Target;
use crate::state::Launch;

pub trait Host<S> {
    /// What is known of the JobManager's past.
    fn life(&self, job: &KnownJob<S>) -> Ask<Life>;

    /// Why a job is not getting its tasks to run, if its pods tell. `lacks_slots` says that some wait for one.
    fn diagnose_task_managers(&self, lacks_slots: bool) -> Ask<Option<Readiness>>;

    /// What status holds of the health check.
    fn stored_health(&self) -> Option<Health> {
        None
    }

    /// Applies a change of size by the number of TaskManagers. `None` if that is not how it is done here.
    fn scale_task_managers(&self, _: &KnownJob<S>) -> Ask<Option<Scaling>> {
        Ok(None)
    }

    /// Whether a launch sets the default parallelism to that of the widest override.
    fn fits_widest_vertex(&self) -> bool {
        false
    }

    /// Tries out what would replace the run, without disturbing it.
    fn check(&self, target: Target, preflight: Preflight) -> Ask<preflight::Attempt>;

    /// The spec of the JobManager that would run `target`, with the job's configuration. `None` if there is none.
    fn cluster_spec(&self, target: Target) -> Option<Arc<FlinkDeploymentSpec>>;

    /// Ends the run without asking for its state: by shutting its JobManager down, if it has its own. `None` once it
    /// is confirmed over.
    fn shut_down(&self, job: &KnownJob<S>) -> Ask<Option<Wait>>;

    /// Whether the run is down because of [`Host::shut_down`].
    fn is_shut_down(&self, job: &KnownJob<S>) -> Ask<bool>;

    /// Removes what is left of the last run. `None` once it is confirmed gone.
    fn tear_down(&self, job: &KnownJob<S>) -> Ask<Option<Wait>>;

    fn launch(&self, job: &KnownJob<S>, target: Target, from: &StoredPoint) -> Ask<Launching>;
}

#[derive(Clone, Debug)]
pub enum Launching {
    NotYet(Wait),
    Now(LaunchAttempt),
}

/// An attempt to start a job. Its intent and the job's id are stored before its steps are taken.
#[derive(Clone, Debug)]
pub struct LaunchAttempt {
    pub intent: Intent,
    pub job_id: String,
    /// It is no repeat, and so is announced.
    pub is_first: bool,
    pub wait: Wait,
}

#[derive(Clone, Debug)]
pub enum Intent {
    Cluster(Launch),
    Submission,
}
