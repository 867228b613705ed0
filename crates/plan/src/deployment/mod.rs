//! The planner for FlinkDeployment: the shared upgrade planner, hosted on a cluster of the resource's own.

mod cleanup;

mod health;
mod host;
mod ingress;
mod launch;
mod preflight;
mod reader;
mod status;
mod teardown;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkDeploymentStatus};
use weir_core::config::OperatorConfig;

use self::host::{Cluster, ClusterRecall};
pub(crate) use self::ingress::{ingress_step, ingress_taken};
use self::reader::Specs;
pub(crate) use self::status::stored_trail;
use crate::change::Change;
use crate::job::{self, Brief, Frame, Kept, Recall, Trail};
use crate::{Ask, Facts, Planner, Retries, ScalingFigures};

pub const FINALIZER: &str = "flinkdeployments.flink.apache.org/finalizer";

type Pass<'a> = job::Pass<'a, Cluster<'a>>;
type Plan = crate::Plan<FlinkDeploymentStatus, Memory>;

/// What is kept between one resource's passes.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    brief: Option<(Arc<OperatorConfig>, Kept<FlinkDeploymentSpec>)>,
    job: Recall,
    cluster: ClusterRecall,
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

    /// Notes that one of the cluster's objects has changed.
    pub fn poke(&mut self) {
        self.cluster.examined = false;
        self.cluster.ingress_checked = None;
    }
}

pub struct DeploymentPlanner<'a> {
    frame: Frame<'a, FlinkDeploymentSpec>,
    status: &'a FlinkDeploymentStatus,
    operator: &'a Arc<OperatorConfig>,
    memory: &'a Memory,
    trail: Option<Arc<(String, Trail)>>,
}

impl<'a> DeploymentPlanner<'a> {
    pub fn new(
        resource: &'a FlinkDeployment,
        operator: &'a Arc<OperatorConfig>,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let status = resource.status.as_ref().unwrap_or(&status::NONE);
        let subject = job::subject!(resource, status, FINALIZER, &memory.job.autoscaler.decision);
        let earlier = memory.brief.as_ref().filter(|(config, _)| Arc::ptr_eq(config, operator)).map(|(_, brief)| brief);
        let frame = Frame::new(subject, earlier, now, |owner, ledger, basis| {
            let known_to_render = earlier.is_some_and(|brief| brief.has_accepted(basis.generation));
            Brief::new(&Specs { operator, owner, known_to_render }, &resource.spec, ledger, basis)
        });
        Self { frame, status, operator, memory, trail: status::trail(status, &memory.cluster) }
    }

    /// From the recorded spec to the desired one.
    pub(crate) fn change(&self) -> &Change {
        &self.frame.brief().edit
    }

    fn pass<'p>(&'p self, facts: &'p Facts, retries: &'p Retries) -> Pass<'p> {
        let trail = self.trail.as_ref().map(|trail| trail.1.clone()).unwrap_or_default();
        let host = Cluster::new(self.status, self.operator, self.memory.cluster.clone());
        self.frame.pass(host, trail, self.memory.job.clone(), facts, retries)
    }

    fn remember(&self, job: Recall, cluster: ClusterRecall) -> Memory {
        Memory { brief: Some((self.operator.clone(), self.frame.keep())), job, cluster }
    }
}

impl Planner for DeploymentPlanner<'_> {
    type Status = FlinkDeploymentStatus;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan> {
        let unchanged = || self.remember(self.memory.job.clone(), self.memory.cluster.clone());
        if let Some(plan) = self.frame.formalities(unchanged) {
            return Ok(plan);
        }
        let mut pass = self.pass(facts, retries);
        let verdict = if let Some(verdict) = self.frame.impasse() {
            verdict
        } else if let Some(deleted_at) = self.frame.deleted_at() {
            pass.clean_up(deleted_at)?
        } else if pass.consult_autoscaler()? {
            return Ok(pass.into_interlude(|job, host| self.remember(job, host.recall)));
        } else if let Some(obstacle) = pass.inheritance()? {
            obstacle
        } else {
            let verdict = pass.converge()?;
            pass.finish_launch()?;
            pass.expire_cluster()?;
            pass.keep_ingress()?;
            verdict
        };
        pass.sweep_probes()?;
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
