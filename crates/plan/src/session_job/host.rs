//! A session cluster, as the upgrade planner sees it.

use std::time::Duration;

use weir_api::{FlinkDeployment, FlinkSessionJobSpec, JobKind, JobManagerStatus, JobState, LifecycleState};
use weir_core::config::FlinkConfig;
use weir_core::flink::Job;
use weir_core::render::Role;

use super::submit::Submissions;
use crate::cluster::{Life, Pod};
use crate::job::{self, Check, Goal, Host, Reach, Restore, Scaling, Seen, cancelling};
use crate::ledger::{Gap, Phase, Spec};
use crate::verdict::Verdict;
use crate::{Ask, FlinkStep};

/// How long a cluster that is said to be ready may fail to answer before status says so.
const BLIP: Duration = Duration::from_secs(5);

pub struct Session<'a> {
    pub cluster: Option<&'a FlinkDeployment>,
    /// The cluster's configuration, without the job's own.
    pub inherited: &'a FlinkConfig,
    pub submissions: Submissions,
}

impl Session<'_> {
    pub fn is_ready(&self) -> bool {
        let status = self.cluster.filter(|it| it.spec.job.is_none()).and_then(|it| it.status.as_ref());
        status.is_some_and(|status| {
            status.job_manager_deployment_status == Some(JobManagerStatus::Ready)
                && !matches!(status.lifecycle_state, Some(LifecycleState::Upgrading | LifecycleState::RollingBack))
        })
    }
}

type Pass<'a, 'b> = job::Pass<'a, Session<'b>>;

impl<'a> Pass<'a, '_> {
    /// A spec cannot be judged without its cluster, so nothing is recorded until there is one.
    pub(super) fn await_cluster(&mut self) -> Option<Verdict> {
        let idle = matches!(self.ledger.phase, Phase::New | Phase::Suspended) && self.brief.desired.spec.is_suspended();
        if self.host.cluster.is_some() || idle {
            return None;
        }
        if self.run().is_some() && !self.has_ended() {
            self.set_job_state(JobState::Reconciling);
        }
        Some(self.cluster_away())
    }

    pub(super) fn cluster_away(&mut self) -> Verdict {
        self.out.watched = true;
        let name = Session::cluster(self);
        match self.host.cluster {
            None => {
                Verdict::working("ClusterMissing", format!("Waiting for FlinkDeployment {name}, which does not exist"))
            }
            Some(_) => Verdict::working("ClusterNotReady", format!("Waiting for the session cluster {name}")),
        }
    }

    /// The job as its cluster lists it, or why the cluster cannot say. A JobManager recovers its jobs before it answers,
    /// so one that it denies having is gone.
    pub(super) fn listing(&mut self) -> Ask<Result<Option<&'a Job>, Verdict>> {
        if !self.host.is_ready() {
            return Ok(Err(self.cluster_away()));
        }
        let error = match self.flink().jobs()? {
            Ok(jobs) => {
                let listed = jobs.iter().find(|job| self.job.job_id.as_ref() == Some(&job.id));
                if listed.is_some() || self.is_disowned()? {
                    self.recall.run.unreachable_since = None;
                    return Ok(Ok(listed));
                }
                "it neither lists the job nor denies having it".into()
            }
            Err(error) => error.to_string(),
        };
        // One missed answer does not displace a known cause.
        let blip = self.is_blip() && self.before.generation == Some(self.generation);
        let stored = self.before.verdict().filter(|it| it.reason == "Unreachable" || (blip && it.is_stalled()));
        let message = || format!("The session cluster's REST API cannot be used: {error}");
        Ok(Err(stored.unwrap_or_else(|| Verdict::working("Unreachable", message()))))
    }

    fn is_blip(&mut self) -> bool {
        let since = *self.recall.run.unreachable_since.get_or_insert(self.now);
        !self.elapsed(since, BLIP)
    }

    /// Cancels the job. `None` once the cluster has answered, and does not run it.
    fn end_job(&mut self) -> Ask<Option<Verdict>> {
        Ok(match self.listing()? {
            Err(verdict) => Some(verdict),
            Ok(Some(job)) if !job.state.is_terminal() => {
                if job.state != JobState::Cancelling {
                    self.tell_flink(|job| FlinkStep::Cancel { job });
                }
                Some(cancelling())
            }
            Ok(_) => None,
        })
    }
}

impl Host for Session<'_> {
    type Spec = FlinkSessionJobSpec;
    const KIND: JobKind = JobKind::FlinkSessionJob;
    const OWNS_CLUSTER: bool = false;

    fn cluster<'a>(pass: &job::Pass<'a, Self>) -> &'a str {
        pass.brief.deployed.spec.deployment_name.as_deref().unwrap_or_default()
    }

    fn reach<'a>(pass: &mut job::Pass<'a, Self>) -> Ask<Reach<'a>> {
        Ok(match pass.listing()? {
            Ok(Some(job)) => Reach::Up(std::slice::from_ref(job)),
            Ok(None) => Reach::Gone,
            Err(_) if pass.host.is_ready() && pass.is_blip() => Reach::Blip,
            Err(verdict) => Reach::Down(verdict),
        })
    }

    /// Only high availability gives a job a second life, and that has a new start time.
    fn life(pass: &job::Pass<Self>) -> Ask<Life> {
        let listed =
            pass.flink().jobs().into_iter().flatten().flatten().find(|job| pass.job.job_id.as_ref() == Some(&job.id));
        let as_born = listed.is_some_and(|job| pass.host.submissions.born == Some(job.start_time));
        Ok(if as_born || !pass.host.inherited.high_availability().is_on() { Life::First } else { Life::Later })
    }

    fn job_manager_pods<'a>(pass: &job::Pass<'a, Self>) -> Ask<impl Iterator<Item = &'a Pod>> {
        pass.facts.pods(Role::JobManager)
    }

    fn check(pass: &mut job::Pass<Self>, goal: &Goal<Self::Spec>) -> Ask<Check> {
        pass.fetch_jar(goal)
    }

    fn halt(pass: &mut job::Pass<Self>) -> Ask<Option<Verdict>> {
        if pass.has_ended() {
            return Ok(None);
        }
        // A job that is listed as ended has yet to have its last checkpoint read.
        let listed = pass.listing()?.is_ok_and(|job| job.is_some());
        Ok(pass.end_job()?.or_else(|| listed.then(cancelling)))
    }

    fn is_halted(pass: &job::Pass<Self>) -> Ask<bool> {
        Ok(matches!(pass.job.state, Some(JobState::Cancelling | JobState::Canceled)))
    }

    fn scale(_: &job::Pass<Self>, _: &Seen) -> Ask<Option<Scaling>> {
        Ok(None)
    }

    fn sickness(_: &mut job::Pass<Self>) -> Ask<Option<String>> {
        Ok(None)
    }

    fn hindrance(pass: &job::Pass<Self>) -> Ask<Option<Verdict>> {
        pass.diagnose_task_managers()
    }

    fn adopt_launch(pass: &mut job::Pass<Self>, gap: &Gap) -> Ask<Option<Verdict>> {
        pass.resolve_submission(gap, false)
    }

    fn retire(pass: &mut job::Pass<Self>, _: &Restore) -> Ask<Option<Verdict>> {
        if let Some(verdict) = pass.await_registration() {
            return Ok(Some(verdict));
        }
        if pass.job.job_id.is_none() || !pass.has_ended() { Ok(None) } else { pass.end_job() }
    }

    fn launch(pass: &mut job::Pass<Self>, goal: &Goal<Self::Spec>, restore: &Restore) -> Ask<Verdict> {
        pass.submit(goal, restore)
    }
}
