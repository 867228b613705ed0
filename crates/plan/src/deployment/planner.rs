//! Hands a FlinkDeployment to the machine for its sort, and sees to what both sorts have.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkDeploymentStatus};
use weir_core::config::{FlinkConfig, OperatorConfig};

use super::reader::DeploymentReader;
use super::status::{self, Findings};
use crate::application::{self, Application, Reconciled};
use crate::cluster::{ClusterContext, ClusterMemory, KnownCluster, budget, ingress, repair, teardown, trial_pods};
use crate::engine::{Ask, Facts, Planner, Retries, Wait};
use crate::job::{self, Draft, JobMemory, KnownJob, RunProgress, ScalingFigures};
use crate::prologue::{Prologue, subject};
use crate::session_cluster::{self, SessionCluster};
use crate::specs::{Change, SpecCache, Specs};
use crate::summary::{self, Pacing};

pub const FINALIZER: &str = "flinkdeployments.flink.apache.org/finalizer";

static NO_STATUS: LazyLock<FlinkDeploymentStatus> = LazyLock::new(Default::default);

type Plan = crate::engine::Plan<FlinkDeploymentStatus, Memory>;

/// What is kept between one resource's reconciles.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    specs: Option<(Arc<OperatorConfig>, SpecCache<FlinkDeploymentSpec>)>,
    /// The stored progress and its text, to save parsing it every time.
    progress: Option<Arc<(String, RunProgress)>>,
    job: JobMemory,
    cluster: ClusterMemory,
    pacing: Pacing,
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
        self.specs.iter_mut().for_each(|(_, specs)| specs.shed());
    }

    /// Notes that one of the cluster's objects may have changed or gone.
    pub fn notify(&mut self) {
        (self.cluster.repair.is_whole, self.cluster.repair.deferred) = (false, None);
        self.notify_changed();
    }

    /// The same, where none has gone.
    pub fn notify_changed(&mut self) {
        self.cluster.examined = false;
        self.cluster.ingress.checked = None;
        self.cluster.budget.checked.take_if(|was_enabled| *was_enabled);
    }
}

pub struct DeploymentPlanner<'a> {
    prologue: Prologue<'a, FlinkDeploymentSpec>,
    status: &'a FlinkDeploymentStatus,
    operator: &'a Arc<OperatorConfig>,
    memory: &'a Memory,
    progress: Option<Arc<(String, RunProgress)>>,
}

impl<'a> DeploymentPlanner<'a> {
    pub fn new(
        resource: &'a FlinkDeployment,
        operator: &'a Arc<OperatorConfig>,
        memory: &'a Memory,
        now: Timestamp,
    ) -> Self {
        let status = resource.status.as_ref().unwrap_or(&NO_STATUS);
        let subject = subject!(resource, status, FINALIZER, &memory.job.autoscaler.decision);
        let cache = memory.specs.as_ref().filter(|(config, _)| Arc::ptr_eq(config, operator)).map(|(_, cache)| cache);
        let prologue = Prologue::new(subject, cache, now, |owner, state, basis| {
            let known_to_render = cache.is_some_and(|cache| cache.has_accepted(basis.generation));
            Specs::new(
                &DeploymentReader { operator, owner, known_to_render, is_successor: false },
                &resource.spec,
                state,
                basis,
            )
        });
        Self { prologue, status, operator, memory, progress: status::cached_progress(status, &memory.progress) }
    }

    /// From the recorded spec to the desired one.
    pub fn change(&self) -> &Change {
        &self.prologue.specs().edit
    }

    /// Where the reconcile starts from. A session cluster has only a state, a run and a preflight in the job's place.
    fn known(&self) -> (Draft<FlinkDeploymentSpec>, KnownCluster) {
        let progress = self.progress.as_ref().map(|stored| stored.1.clone()).unwrap_or_default();
        let status = self.status.job_status.clone().unwrap_or_default();
        let job = KnownJob::new(self.prologue.state.clone(), status, progress, self.memory.job.clone());
        (Draft::new(job), status::known_cluster(self.status, self.memory.cluster.clone()))
    }

    fn reconcile_session_cluster(
        &self,
        ctx: &ClusterContext,
        mut draft: Draft<FlinkDeploymentSpec>,
        cluster: KnownCluster,
    ) -> Ask<Reconciled> {
        let job = &mut draft.job;
        let (run, preflight) = (job.progress.run.take(), job.memory.run.preflight.take());
        let session = SessionCluster { state: job.state.clone(), run, preflight };
        let done = session_cluster::reconcile(ctx, self.operator, &self.memory.pacing, session, cluster)?;
        let rollback_cause = job.progress.rollback_cause.take();
        job.progress = RunProgress { rollback_cause, ..RunProgress::of_run(done.session.run.clone()) };
        job.state = done.session.state;
        let rolling_back = job.state.stop().is_some() && ctx.specs.fallback.is_some() && !ctx.specs.is_edited();
        (job.memory.run.id, job.memory.run.preflight) = (done.session.run, done.session.preflight);
        let draft = Draft { trial_pods: done.trial_pods, rolling_back, ..draft }.and(done.wait.effects);
        Ok(Reconciled { draft, cluster: done.cluster, readiness: done.wait.readiness })
    }

    fn conclude(&self, ctx: &ClusterContext, reconciled: Reconciled, has_trial_pods: bool) -> Plan {
        let Reconciled { draft, cluster, readiness } = reconciled;
        let (mut job, findings, effects) = job::conclude(ctx, draft);
        let summary = summary::summarize(ctx, &job.state, findings, Wait { readiness, effects }, self.memory.pacing);
        job.state.rollout = summary.rollout;
        let findings = Findings { job: &job, cluster: &cluster, summary: &summary, has_trial_pods };
        let (status, changed) = status::next(ctx, self.status, self.progress.as_ref().map(|it| &it.1), &findings);
        summary.into_plan(ctx, status, changed, |pacing| self.remember(job.into_memory(), cluster.memory, pacing))
    }

    fn remember(&self, job: JobMemory, cluster: ClusterMemory, pacing: Pacing) -> Memory {
        let specs = Some((self.operator.clone(), self.prologue.cache()));
        Memory { specs, progress: self.progress.clone(), job, cluster, pacing }
    }
}

/// Sees to the objects around a cluster, none of which is worth a restart.
fn keep_objects(ctx: &ClusterContext, Reconciled { mut draft, mut cluster, readiness }: Reconciled) -> Ask<Reconciled> {
    let (memory, effects) = ingress::keep(ctx, &draft.job.state, cluster.memory.ingress)?;
    if draft.allows(ctx, &effects) {
        (cluster.memory.ingress, draft) = (memory, draft.and(effects));
    }
    if !draft.job.has_ended() {
        let job = &draft.job;
        let (launch, start) = (job.progress.launch.as_deref(), || application::job_start(job));
        let (memory, effects) = repair::check(ctx, &job.state, &cluster, launch, start)?;
        if draft.allows(ctx, &effects) {
            (cluster.memory.repair, draft) = (memory, draft.and(effects));
        }
    }
    // Also under a pause, which must not make a budget block a drain for ever.
    let (memory, effects) = budget::keep(ctx, &draft.job.state, cluster.memory.budget)?;
    cluster.memory.budget = memory;
    Ok(Reconciled { draft: draft.and(effects), cluster, readiness })
}

impl Planner for DeploymentPlanner<'_> {
    type Status = FlinkDeploymentStatus;
    type Memory = Memory;

    fn plan(&self, facts: &Facts, retries: &Retries) -> Ask<Plan> {
        let Memory { job, cluster, pacing, .. } = self.memory;
        if let Some(plan) = self.prologue.finalizer_plan(|| self.remember(job.clone(), cluster.clone(), *pacing)) {
            return Ok(plan);
        }
        let ctx = &self.prologue.context(facts, retries);
        let (draft, cluster) = self.known();
        let impasse = self.prologue.impasse();
        let is_managed = impasse.is_none() && ctx.deleted.is_none();
        let (draft, is_consulting) = if is_managed { job::consult_autoscaler(ctx, draft)? } else { (draft, false) };
        if is_consulting {
            let memory = self.remember(draft.job.into_memory(), cluster.memory, pacing.looked(ctx.now));
            return Ok(Plan::new(None, draft.effects, Some(Duration::ZERO), memory));
        }

        let mut done = match impasse {
            Some(readiness) => Reconciled { draft, cluster, readiness },
            None if draft.job.state.has_job() => application::reconcile(
                &Application { ctx, operator: self.operator, stored: self.status, pacing },
                draft,
                cluster,
            )?,
            None => self.reconcile_session_cluster(ctx, draft, cluster)?,
        };
        if teardown::is_confirmed_gone(ctx) {
            done.cluster = done.cluster.gone();
        }
        if is_managed {
            done = keep_objects(ctx, done)?;
        }
        done.draft = job::tidy(ctx, done.draft, &done.readiness)?;
        let (has_trial_pods, effects) =
            trial_pods::sweep(ctx, status::has_trial_pods(self.status), done.draft.trial_pods)?;
        Ok(self.conclude(ctx, Reconciled { draft: done.draft.and(effects), ..done }, has_trial_pods))
    }

    fn plan_blind(&self, cause: &str) -> Plan {
        let (facts, retries) = Default::default();
        let ((ctx, readiness), (draft, cluster)) = (self.prologue.blind(&facts, &retries, cause), self.known());
        self.conclude(&ctx, Reconciled { draft, cluster, readiness }, status::has_trial_pods(self.status))
    }

    fn process_config(&self) -> &FlinkConfig {
        &self.prologue.specs().process
    }
}
