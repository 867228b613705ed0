//! The job's own cluster, as its host.

use std::sync::Arc;

use weir_api::{DeploymentMode, FlinkDeploymentSpec, FlinkDeploymentStatus};
use weir_core::config::{OperatorConfig, keys};
use weir_core::render::{self, Role};

use crate::cluster::launch::{self, JobStart};
use crate::cluster::teardown::{self, Teardown};
use crate::cluster::{ClusterContext, diagnosis, job_manager, scale, trial_pods};
use crate::engine::{Ask, Step, Wait};
use crate::job::{Health, Host, Intent, KnownJob, LaunchAttempt, Launching, StoredPoint};
use crate::objects::Life;
use crate::preflight::{Attempt, Preflight};
use crate::reason::Readiness;
use crate::scaling::Scaling;
use crate::specs::Target;
use crate::state::Spec;
use crate::summary::Pacing;

/// The key in `clusterInfo`.
pub const HEALTH: &str = "ClusterHealthInfo";

pub type Job = KnownJob<FlinkDeploymentSpec>;

pub struct Application<'a> {
    pub ctx: &'a ClusterContext<'a>,
    pub operator: &'a OperatorConfig,
    pub stored: &'a FlinkDeploymentStatus,
    pub pacing: &'a Pacing,
}

impl Application<'_> {
    pub(super) fn teardown<'t>(&'t self, job: &'t Job) -> Teardown<'t> {
        Teardown { ctx: self.ctx, state: &job.state, pacing: self.pacing }
    }

    fn is_standalone(&self) -> bool {
        self.ctx.specs.deployed.spec.mode() == DeploymentMode::Standalone
    }

    /// Flink prefers what it finds in the store to anything that it is told.
    fn prepare_ha(&self, target: Target, from: &StoredPoint) -> Ask<Option<Step>> {
        let config = &self.ctx.specs[target].config;
        let ha = self.ctx.facts.ha(config)?;
        Ok(match from {
            StoredPoint::Unresolved => ha.is_ok_and(|ha| ha.job_graph).then(|| Step::RemoveJobGraphs(config.clone())),
            _ => (!ha.is_ok_and(|ha| !ha.anything)).then(|| Step::DeleteHa(config.clone())),
        })
    }
}

impl Host<FlinkDeploymentSpec> for Application<'_> {
    fn life(&self, _: &Job) -> Ask<Life> {
        Ok(match job_manager(self.ctx)?.map_or(Life::Later, |workload| workload.life) {
            // A sidecar can keep a pod from being available while Flink runs in it. The Deployment's own status is made
            // from a cache of pods too.
            Life::Unstarted if self.ctx.facts.cached_pods(Role::JobManager)?.any(|pod| pod.started) => Life::Later,
            life => life,
        })
    }

    fn diagnose_task_managers(&self, lacks_slots: bool) -> Ask<Option<Readiness>> {
        let deployed = &self.ctx.specs.deployed;
        let replicas = self.is_standalone().then(|| render::task_manager_replicas(&deployed.config, &deployed.spec));
        diagnosis::of_task_managers(self.ctx, replicas, lacks_slots)
    }

    fn stored_health(&self) -> Option<Health> {
        serde_json::from_str(self.stored.cluster_info.as_ref()?.get(HEALTH)?).ok()
    }

    fn scale_task_managers(&self, job: &Job) -> Ask<Option<Scaling>> {
        if self.ctx.config().is_reactive() && !job.has_ended() { scale::task_managers(self.ctx) } else { Ok(None) }
    }

    fn fits_widest_vertex(&self) -> bool {
        self.is_standalone() && self.ctx.specs.deployed.spec.task_manager.as_ref().and_then(|it| it.replicas).is_none()
    }

    fn check(&self, target: Target, preflight: Preflight) -> Ask<Attempt> {
        trial_pods::check(self.ctx, self.operator, target, preflight)
    }

    fn cluster_spec(&self, target: Target) -> Option<Arc<FlinkDeploymentSpec>> {
        Some(self.ctx.specs[target].spec.clone())
    }

    fn shut_down(&self, job: &Job) -> Ask<Option<Wait>> {
        self.teardown(job).shut_down_job_manager()
    }

    fn is_shut_down(&self, _: &Job) -> Ask<bool> {
        Ok(job_manager(self.ctx)?.is_some_and(|workload| workload.replicas == 0))
    }

    fn tear_down(&self, job: &Job) -> Ask<Option<Wait>> {
        let ctx = self.ctx;
        if job.stored_point() == StoredPoint::Unresolved {
            return self.teardown(job).remove_keeping_ha();
        }
        if let Some(wait) = self.teardown(job).remove()? {
            return Ok(Some(wait));
        }
        // Apache's operator would resume on top of outdated metadata. That is not worth holding a suspension up for.
        let step = Step::DeleteHa(ctx.config().clone());
        let is_worth_trying = ctx.specs.desired.spec.is_suspended() && ctx.retries.count(&step) < 2;
        let is_outdated = is_worth_trying && ctx.facts.ha(ctx.config())?.is_ok_and(|ha| ha.anything);
        Ok(is_outdated.then(|| Wait::from(teardown::removing()).steps([step])))
    }

    fn launch(&self, job: &Job, target: Target, from: &StoredPoint) -> Ask<Launching> {
        let (ctx, next) = (self.ctx, &self.ctx.specs[target]);
        if let Some(readiness) = launch::name_taken(ctx)? {
            return Ok(Launching::NotYet(readiness.into()));
        }
        let is_first = launch::begun(ctx, &job.state).is_none();
        // The metadata is filed under the job's id. Any other run needs a new one, or its checkpoints would overwrite
        // its predecessor's.
        let chosen = next.config.text(&keys::JOB_ID).filter(|_| is_first);
        let kept = job.status.job_id.as_deref().filter(|_| !is_first || *from == StoredPoint::Unresolved);
        let job_id = chosen.or(kept).map_or_else(|| job.next_id(ctx, &next.spec, from), Into::into);

        let launch = launch::current(ctx, &job.state);
        let start = JobStart { id: Some(job_id.clone()), savepoint: from.savepoint(), gate: None };
        let create = launch::first_half(&next.spec, &launch, start);
        let wait = Wait::from(launch::starting()).steps(self.prepare_ha(target, from)?).steps([create]).until(ctx.now);
        let wait = if *from == StoredPoint::Unresolved { wait.and(launch::release_lease(&next.config)) } else { wait };
        Ok(Launching::Now(LaunchAttempt { intent: Intent::Cluster(launch), job_id, is_first, wait }))
    }
}
