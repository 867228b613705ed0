//! A session cluster, as a job's host.

use std::sync::Arc;
use std::task::Poll;

use weir_api::{
    DeploymentMode, FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJobSpec, JobManagerStatus, JobSpec, JobState,
    LifecycleState,
};
use weir_core::config::{FlinkConfig, settings};
use weir_core::{flink, record, render, validate};

use super::submissions::{Failure, SessionContext, Submissions};
use crate::cluster::diagnosis;
use crate::engine::{Ask, Effects, Endpoint, FlinkStep, Step, Wait, backoff};
use crate::job::{Host, Intent, KnownJob, LaunchAttempt, Launching, StoredPoint, cancelling, is_disowned};
use crate::objects::Life;
use crate::preflight::{Attempt, Check, Finding, Preflight, new_mistakes};
use crate::reach::{BLIP, Sighting, Silence};
use crate::reason::{Readiness, Reason, one_line};
use crate::specs::{Resolved, Target};
use crate::state::Spec;
use crate::time::{Millis, Timer};

pub type Job = KnownJob<FlinkSessionJobSpec>;

#[derive(Clone, Copy)]
pub struct Session<'a> {
    pub ctx: &'a SessionContext<'a>,
    pub cluster: Option<&'a FlinkDeployment>,
    /// The cluster's configuration, without the job's own.
    pub inherited: &'a FlinkConfig,
    pub submissions: &'a Submissions,
    pub unreachable_since: Option<Millis>,
}

impl<'a> Session<'a> {
    pub fn is_ready(&self) -> bool {
        let status = self.cluster.filter(|it| it.spec.job.is_none()).and_then(|it| it.status.as_ref());
        status.is_some_and(|status| {
            status.job_manager_deployment_status == Some(JobManagerStatus::Ready)
                && !matches!(status.lifecycle_state, Some(LifecycleState::Upgrading | LifecycleState::RollingBack))
        })
    }

    /// Whether it may be replaced at any moment: it has an edit that has yet to be looked at, or is being checked.
    fn is_about_to_go(&self) -> bool {
        let Some((cluster, status)) = self.cluster.and_then(|it| Some((it, it.status.as_ref()?))) else { return true };
        status.observed_generation != cluster.metadata.generation
            || Readiness::stored(&status.conditions).is_some_and(|it| it.reason == Reason::Preflight)
    }

    pub fn away(&self) -> Wait {
        let name = self.ctx.cluster();
        let (reason, message) = match self.cluster {
            None => (Reason::ClusterMissing, format!("Waiting for FlinkDeployment {name}, which does not exist")),
            Some(_) => (Reason::ClusterNotReady, format!("Waiting for the session cluster {name}")),
        };
        Wait::from(Readiness::reconciling(reason, message)).watched()
    }

    /// The job as its cluster lists it, or why the cluster cannot say. A JobManager recovers its jobs before it answers,
    /// so one that it denies having is gone.
    pub fn listing(&self, job: &Job) -> Ask<Result<Option<&'a flink::Job>, Wait>> {
        let ctx = self.ctx;
        if !self.is_ready() {
            return Ok(Err(self.away()));
        }
        let error = match ctx.flink().jobs()? {
            Ok(jobs) => match jobs.iter().find(|listed| listed.id == job.id()) {
                None if !is_disowned(ctx, job)? => "it neither lists the job nor denies having it".into(),
                listed => return Ok(Ok(listed)),
            },
            Err(error) => error.to_string(),
        };
        // One missed answer does not displace a known cause.
        let is_blip = !self.blip().has_expired() && !ctx.is_new_generation();
        let stored =
            ctx.previous.readiness().filter(|it| it.reason == Reason::Unreachable || (is_blip && it.is_stalled()));
        let unreachable = || {
            Readiness::reconciling(
                Reason::Unreachable,
                format!("The session cluster's REST API cannot be used: {error}"),
            )
        };
        Ok(Err(Wait::from(stored.unwrap_or_else(unreachable)).until(self.blip().pending())))
    }

    /// The time in which a submission may still reach Flink.
    pub fn submission_timer(&self, submitted: Millis) -> Timer {
        self.ctx.timer(submitted, self.inherited.get(&settings::SUBMISSION_TIMEOUT))
    }

    fn blip(&self) -> Timer {
        self.ctx.timer(self.unreachable_since.unwrap_or(self.ctx.now), BLIP)
    }

    /// Since when the cluster has not answered, given what this reconcile has read. It asks for nothing.
    pub fn next_unreachable_since(&self, job: &Job) -> Option<Millis> {
        match self.listing(job) {
            Ok(Ok(_)) => None,
            Ok(Err(_)) if self.is_ready() => self.unreachable_since.or(Some(self.ctx.now)),
            _ => self.unreachable_since,
        }
    }

    pub fn sighting(&self, job: &Job) -> Ask<Sighting<'a>> {
        if job.state.run().is_none() {
            return Ok(Sighting::gone());
        }
        let (jobs, effects) = match self.listing(job)? {
            Ok(listed) => (listed.map(std::slice::from_ref).ok_or(Silence::Gone), Effects::none()),
            Err(wait) if self.is_ready() && !self.blip().has_expired() => (Err(Silence::Blip), wait.effects),
            Err(wait) => (Err(Silence::Down(wait.readiness)), wait.effects),
        };
        Ok(Sighting { jobs, run: None, effects })
    }

    /// Cancels the job. `None` once the cluster has answered, and does not run it.
    fn end(&self, job: &Job) -> Ask<Option<Wait>> {
        Ok(match self.listing(job)? {
            Err(wait) => Some(wait),
            Ok(listed) => listed.filter(|listed| !listed.state.is_terminal()).map(|listed| {
                let cancel = || self.ctx.flink().step(FlinkStep::Cancel { job: listed.id.clone() });
                Wait::from(cancelling()).steps((listed.state != JobState::Cancelling).then(cancel))
            }),
        })
    }
}

impl Host<FlinkSessionJobSpec> for Session<'_> {
    /// Only high availability gives a job a second life, and that has a new start time.
    fn life(&self, job: &Job) -> Ask<Life> {
        let listed = self.ctx.flink().jobs()?.into_iter().flatten().find(|listed| listed.id == job.id());
        let is_as_born = listed.is_some_and(|listed| self.submissions.born == Some(listed.start_time));
        Ok(if is_as_born || !self.inherited.high_availability().is_on() { Life::First } else { Life::Later })
    }

    fn diagnose_task_managers(&self, lacks_slots: bool) -> Ask<Option<Readiness>> {
        let standalone = self.cluster.map(record::deployed_spec).filter(|it| it.mode() == DeploymentMode::Standalone);
        diagnosis::of_task_managers(
            self.ctx,
            standalone.map(|spec| render::task_manager_replicas(self.inherited, &spec)),
            lacks_slots,
        )
    }

    /// Has the new jar fetched before the job that it replaces is stopped.
    fn check(&self, target: Target, mut preflight: Preflight) -> Ask<Attempt> {
        let (ctx, next) = (self.ctx, &self.ctx.specs[target]);
        let fatal = |it: &Resolved<_>| validate::fatal_to_session_job(&it.config, &it.spec, it.version);
        if let Some(check) = new_mistakes(ctx, target, fatal) {
            return Ok(preflight.attempt(check));
        }
        let uri = next.spec.job().and_then(|job| job.jar_uri.as_deref()).map(str::trim);
        let Some(uri) = uri.filter(|uri| !uri.is_empty()) else { return Ok(preflight.attempt(Check::Passed)) };
        let retry_at = preflight.retry_at(ctx.now);
        let check = match if retry_at.is_some() { &Poll::Pending } else { ctx.facts.jar(uri, &next.config)? } {
            Poll::Pending => Check::Pending("the new jar to be fetched"),
            Poll::Ready(Ok(())) => Check::Passed,
            Poll::Ready(Err(why)) => {
                preflight.tried = Some(ctx.now);
                Check::Failed(vec![Finding::Jar(why.clone())])
            }
        };
        Ok(preflight.attempt(check).until(retry_at))
    }

    fn cluster_spec(&self, target: Target) -> Option<Arc<FlinkDeploymentSpec>> {
        let mut cluster = record::deployed_spec(self.cluster?);
        let mut config = FlinkConfig::from_spec(cluster.configuration());
        config.overlay(&without_pod_settings(FlinkConfig::from_spec(self.ctx.specs[target].spec.configuration())));
        cluster.set_configuration(config.iter().collect());
        Some(Arc::new(cluster))
    }

    fn shut_down(&self, job: &Job) -> Ask<Option<Wait>> {
        if job.has_ended() {
            return Ok(None);
        }
        // A job that is listed as ended has yet to have its last checkpoint read.
        let is_listed = self.listing(job)?.is_ok_and(|listed| listed.is_some());
        Ok(self.end(job)?.or_else(|| is_listed.then(|| cancelling().into())))
    }

    fn is_shut_down(&self, job: &Job) -> Ask<bool> {
        Ok(matches!(job.status.state, Some(JobState::Cancelling | JobState::Canceled)))
    }

    fn tear_down(&self, job: &Job) -> Ask<Option<Wait>> {
        if job.status.job_id.is_some() && job.has_ended() { self.end(job) } else { Ok(None) }
    }

    /// While an attempt may still reach Flink, the job keeps its id, which Flink refuses to run twice.
    fn launch(&self, job: &Job, target: Target, from: &StoredPoint) -> Ask<Launching> {
        let (ctx, next) = (self.ctx, &self.ctx.specs[target]);
        if let Err(wait) = self.listing(job)? {
            return Ok(Launching::NotYet(wait));
        }
        let Some(spec) = next.spec.job().filter(|_| !self.is_about_to_go()) else {
            return Ok(Launching::NotYet(self.away()));
        };

        let failure = self.submissions.failure.as_ref().filter(|it| it.generation == ctx.generation);
        // A failure keeps its first wording, since each attempt can name another temporary file.
        let wait = Wait::from(match (ctx.current_stall(&[Reason::SubmissionFailed]), failure) {
            (Some(stored), _) => stored,
            (None, Some(Failure { count: 2.., cause, .. })) => {
                let message = format!("The job cannot be submitted: {}. Weir tries again.", one_line(cause));
                Readiness::stalled(Reason::SubmissionFailed, message)
            }
            _ => submitting(),
        });
        if let Some(end) = failure.and_then(|it| ctx.timer(it.at, backoff(&ctx.specs.process, it.count - 1)).pending())
        {
            return Ok(Launching::NotYet(wait.until(end)));
        }

        let job_id = job.status.job_id.clone().filter(|_| !job.has_ended());
        let job_id = job_id.unwrap_or_else(|| job.next_id(ctx, &next.spec, from));
        // The record holds the mode of the restore in place of the user's.
        let spec = JobSpec { upgrade_mode: Some(ctx.specs.desired.spec.upgrade_mode()), ..spec.clone() };
        let submission = render::submission(
            &ctx.owner.name,
            &spec,
            next.config.clone(),
            next.version,
            job_id.clone(),
            from.savepoint(),
        );
        let endpoint = Endpoint { cluster: ctx.cluster().into(), config: self.inherited.clone() };
        let wait = wait.steps([Step::Submit(endpoint, Box::new(submission))]).until(ctx.now);
        Ok(Launching::Now(LaunchAttempt { intent: Intent::Submission, job_id, is_first: failure.is_none(), wait }))
    }
}

pub fn submitting() -> Readiness {
    Readiness::reconciling(Reason::Submitting, "Submitting the job")
}

/// Whoever may create a session job must not thereby choose a pod's account, Secrets or command.
fn without_pod_settings(mut config: FlinkConfig) -> FlinkConfig {
    const OF_PODS: [&str; 7] =
        ["kubernetes.", "env.", "containerized.", "yarn.", "security.", "jobmanager.", "user.artifacts."];
    config.retain(|key| !OF_PODS.iter().any(|prefix| key.starts_with(prefix)));
    config
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_has_no_say_in_its_inspections_pod() {
        let keys = ["kubernetes.jobmanager.service-account", "env.java.opts.all", "state.checkpoints.dir"];
        let config = without_pod_settings(keys.into_iter().map(|key| (key, "own")).collect());
        assert_eq!(Vec::from_iter(config.iter()), [("state.checkpoints.dir", "own")]);
    }
}
