//! The planner for FlinkSessionJob: the shared upgrade planner, hosted on a cluster that others use too.

mod cleanup;
mod host;
mod preflight;
mod reader;
mod submit;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use weir_api::{FlinkDeployment, FlinkSessionJob, FlinkSessionJobSpec, FlinkSessionJobStatus};
use weir_core::config::OperatorConfig;
use weir_core::record::Record;

use self::host::Session;
use self::reader::{Inheritance, Specs};
use self::submit::Submissions;
use crate::change::Change;
use crate::job::{self, Brief, Frame, Kept, Recall, Summary, Trail};
use crate::verdict::{Stamp, Verdict};
use crate::{Ask, Facts, Planner, Retries, ScalingFigures};

pub const FINALIZER: &str = "flinksessionjobs.flink.apache.org/finalizer";

/// Apache's operator looks for exactly this in `status.error`, to know that there is no job to cancel.
const MISSING_MARKER: &str = "Job Not Found";

static NO_STATUS: LazyLock<FlinkSessionJobStatus> = LazyLock::new(Default::default);

type Pass<'a> = job::Pass<'a, Session<'a>>;
type Plan = crate::Plan<FlinkSessionJobStatus, Memory>;

/// What is kept between one resource's passes.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    brief: Option<(Arc<Inheritance>, Kept<FlinkSessionJobSpec>)>,
    job: Recall,
    submissions: Submissions,
}

impl Memory {
    /// When the running job's newest completed checkpoint was triggered, in epoch milliseconds.
    pub fn checkpointed(&self) -> Option<i64> {
        self.job.run.checkpointed
    }

    pub fn scaling(&self) -> Option<&ScalingFigures> {
        self.job.autoscaler.figures.as_deref()
    }

    /// Lets go of what is large and quick to get back. It changes no decision.
    pub fn shed(&mut self) {
        self.brief.iter_mut().for_each(|(_, brief)| brief.shed());
    }
}

pub struct SessionJobPlanner<'a> {
    frame: Frame<'a, FlinkSessionJobSpec>,
    status: &'a FlinkSessionJobStatus,
    cluster: Option<&'a FlinkDeployment>,
    inheritance: Arc<Inheritance>,
    memory: &'a Memory,
    trail: Option<Trail>,
}

/// The name of the FlinkDeployment that runs a job. An edit cannot move a job that has been submitted.
pub fn cluster_of(resource: &FlinkSessionJob, memory: &Memory) -> String {
    let brief = memory.brief.as_ref().and_then(|(_, kept)| kept.whole());
    let brief = brief.filter(|(brief, _)| Some(brief.basis.generation) == resource.metadata.generation);
    let known = brief.and_then(|(brief, _)| brief.deployed.spec.deployment_name.clone());
    let recorded = || {
        let text = resource.status.as_ref()?.reconciliation_status.as_ref()?.last_reconciled_spec.as_deref()?;
        Record::<FlinkSessionJobSpec>::parse(text).ok()?.spec.deployment_name
    };
    known.or_else(recorded).or_else(|| resource.spec.deployment_name.clone()).unwrap_or_default()
}

pub(crate) fn stored_trail(status: &FlinkSessionJobStatus) -> Option<Trail> {
    serde_json::from_str(status.restore_point.as_deref()?).ok()
}

impl<'a> SessionJobPlanner<'a> {
    /// `cluster` is the one that [`cluster_of`] names. `None` must mean that it does not exist, not that a cache lacks it.
    pub fn new(
        resource: &'a FlinkSessionJob,
        cluster: Option<&'a FlinkDeployment>,
        operator: &'a Arc<OperatorConfig>,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let status = resource.status.as_ref().unwrap_or(&NO_STATUS);
        let subject = job::subject!(resource, status, FINALIZER, &memory.job.autoscaler.decision);
        let namespace = resource.metadata.namespace.as_deref().unwrap_or_default();
        let earlier = memory.brief.as_ref().filter(|(inheritance, _)| inheritance.still_holds(operator, cluster));
        let inheritance = earlier.map_or_else(
            || Arc::new(Inheritance::new(operator, namespace, cluster)),
            |(inheritance, _)| inheritance.clone(),
        );
        let frame = Frame::new(subject, earlier.map(|(_, brief)| brief), now, |_, ledger, basis| {
            Brief::new(&Specs { inheritance: &inheritance, namespace, cluster }, &resource.spec, ledger, basis)
        });
        Self { frame, status, cluster, inheritance, memory, trail: stored_trail(status) }
    }

    /// From the recorded spec to the desired one.
    pub(crate) fn change(&self) -> &Change {
        &self.frame.brief().edit
    }

    fn pass<'p>(&'p self, facts: &'p Facts, retries: &'p Retries) -> Pass<'p> {
        let host = Session {
            cluster: self.cluster,
            inherited: &self.inheritance.config,
            submissions: self.memory.submissions.clone(),
        };
        self.frame.pass(host, self.trail.clone().unwrap_or_default(), self.memory.job.clone(), facts, retries)
    }

    fn remember(&self, job: Recall, submissions: Submissions) -> Memory {
        Memory { brief: Some((self.inheritance.clone(), self.frame.keep())), job, submissions }
    }

    fn conclude(&self, mut pass: Pass, verdict: Verdict) -> Plan {
        let stored = self.status;
        let Summary { verdict, error, lifecycle } = pass.summarize(verdict, self.frame.deleted_at().is_some());
        let stamp = Stamp { before: &stored.conditions, generation: pass.generation, now: pass.now };
        let mut status = FlinkSessionJobStatus {
            job_status: Some(pass.job.clone()),
            error: if verdict.reason == "Missing" { Some(MISSING_MARKER.into()) } else { error },
            observed_generation: Some(pass.generation),
            lifecycle_state: Some(lifecycle),
            reconciliation_status: pass.ledger.encode().or_else(|| stored.reconciliation_status.clone()),
            restore_point: stored.restore_point.clone(),
            conditions: Some(verdict.conditions(&stamp).collect()),
        };
        let pace = pass.pace(status != *stored, self.trail.as_ref());
        if pace.stores_figures {
            status.restore_point = pass.trail.encode();
        }
        pass.into_plan((status != *stored).then_some(status), pace, |job, host| self.remember(job, host.submissions))
    }
}

impl Planner for SessionJobPlanner<'_> {
    type Status = FlinkSessionJobStatus;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan> {
        let unchanged = || self.remember(self.memory.job.clone(), self.memory.submissions.clone());
        if let Some(plan) = self.frame.formalities(unchanged) {
            return Ok(plan);
        }
        let mut pass = self.pass(facts, retries);
        pass.note_outcome();
        let verdict = if let Some(verdict) = self.frame.impasse() {
            verdict
        } else if let Some(deleted_at) = self.frame.deleted_at() {
            pass.clean_up(deleted_at)?
        } else if pass.consult_autoscaler()? {
            return Ok(pass.into_interlude(|job, host| self.remember(job, host.submissions)));
        } else if let Some(verdict) = pass.await_cluster() {
            verdict
        } else {
            pass.converge()?
        };
        Ok(self.conclude(pass, verdict))
    }

    fn plan_blind(&self, cause: &str) -> Plan {
        let (facts, retries) = Default::default();
        let mut pass = self.pass(&facts, &retries);
        let verdict = pass.go_blind(cause);
        self.conclude(pass, verdict)
    }

    fn backoff(&self, retry: u32) -> Duration {
        self.frame.backoff(retry)
    }
}
