//! A cluster of the resource's own, as the upgrade planner sees it.

use std::sync::Arc;
use std::time::Duration;

use weir_api::{DeploymentMode, FlinkDeploymentSpec, FlinkDeploymentStatus, JobKind, JobManagerStatus};
use weir_core::config::{OperatorConfig, keys};
use weir_core::flink::Release;
use weir_core::render::{self, Role};

use super::health::Health;
use super::launch::starting;
use super::preflight::{PROBING, Probing};
use super::teardown::removing;
use crate::cluster::{Life, Pod, Workload};
use crate::job::{self, Check, Goal, Host, Reach, Restore, Scaling, Seen, Trail};
use crate::ledger::{Gap, Spec};
use crate::time::Millis;
use crate::verdict::Verdict;
use crate::{Ask, Step};

/// How long a JobManager that looks healthy may fail to answer before status says so.
const BLIP: Duration = Duration::from_secs(5);

pub struct Cluster<'a> {
    pub stored: &'a FlinkDeploymentStatus,
    pub operator: &'a OperatorConfig,
    pub probing: Probing,
    pub job_manager: JobManagerStatus,
    /// The TaskManagers registered with it, where that is news.
    pub registered: Option<u32>,
    pub release: Option<Release>,
    pub recall: ClusterRecall,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterRecall {
    /// No object of the cluster has changed since its Deployment was last read.
    pub examined: bool,
    /// The generation whose Ingress is known to be in place.
    pub ingress_checked: Option<i64>,
    pub ingress_absent: bool,
    /// When the job ended, if its cluster is known to have gone since.
    pub expired: Option<Millis>,
    /// The launch whose objects are known to exist.
    pub launched: Option<String>,
    /// Fresher than the stored one, which is written sparingly. The text identifies its run.
    pub health: Option<(Option<Arc<str>>, Health)>,
    /// The stored trail and its text, to save parsing it on every pass.
    pub trail: Option<Arc<(String, Trail)>>,
}

impl<'a> Cluster<'a> {
    pub fn new(stored: &'a FlinkDeploymentStatus, operator: &'a OperatorConfig, recall: ClusterRecall) -> Self {
        let job_manager = stored.job_manager_deployment_status.unwrap_or_default();
        let probing = if super::status::info(stored, PROBING).is_some() { Probing::Left } else { Probing::No };
        Self { stored, operator, probing, job_manager, registered: None, release: None, recall }
    }

    /// Notes that the cluster is confirmed gone.
    pub fn vanish(&mut self) {
        (self.job_manager, self.registered) = (JobManagerStatus::Missing, Some(0));
    }
}

type Pass<'a, 'b> = job::Pass<'a, Cluster<'b>>;

impl<'a> Pass<'a, '_> {
    /// The JobManager's Deployment, unless there is none or it is someone else's.
    pub(super) fn job_manager(&self) -> Ask<Option<&'a Workload>> {
        Ok(self.facts.workload(Role::JobManager)?.filter(|workload| !workload.foreign))
    }

    pub(super) fn mode(&self) -> DeploymentMode {
        self.ledger.recorded.spec.mode()
    }

    /// Reads the Deployment. `None` if Flink ought to answer.
    fn examine(&mut self) -> Ask<Option<Reach<'a>>> {
        self.host.recall.examined = true;
        let Some(workload) = self.job_manager()?.filter(|workload| !workload.deleting) else {
            self.host.vanish();
            return Ok(Some(Reach::Gone));
        };
        if self.trail.run.as_deref() != Some(&workload.uid) {
            // Another operator made this cluster.
            self.trail = Trail { run: Some(workload.uid.as_str().into()), ..Trail::default() };
            self.resume_run();
        }
        if workload.replicas == 0 {
            self.host.job_manager = JobManagerStatus::Deploying;
            return Ok(Some(Reach::Gone));
        }
        if workload.available {
            return Ok(None);
        }
        let verdict = self.diagnose(workload, Role::JobManager)?;
        let verdict = verdict.unwrap_or_else(starting);
        self.host.job_manager =
            if verdict.is_stalled() { JobManagerStatus::Error } else { JobManagerStatus::Deploying };
        self.out.watched = true;
        Ok(Some(Reach::Down(verdict)))
    }

    fn read_cluster_info(&mut self) -> Ask<()> {
        let known =
            self.host.stored.cluster_info.as_ref().is_some_and(|info| info.contains_key(super::status::VERSION));
        if !known || self.host.job_manager != JobManagerStatus::Ready {
            self.host.release = self.flink().release()?.ok().cloned();
        }
        self.host.registered = self.flink().registered()?.ok().copied();
        Ok(())
    }
}

impl Host for Cluster<'_> {
    type Spec = FlinkDeploymentSpec;
    const KIND: JobKind = JobKind::FlinkDeployment;
    const OWNS_CLUSTER: bool = true;

    fn cluster<'a>(pass: &job::Pass<'a, Self>) -> &'a str {
        &pass.owner.name
    }

    /// A JobManager that answers and whose objects have not changed costs no call to Kubernetes.
    fn reach<'a>(pass: &mut job::Pass<'a, Self>) -> Ask<Reach<'a>> {
        let was_ready = pass.host.job_manager == JobManagerStatus::Ready;
        let trusted = was_ready && pass.host.recall.examined && pass.run().is_some_and(|run| run.stop.is_none());
        if !trusted && let Some(reach) = pass.examine()? {
            return Ok(reach);
        }
        let error = match pass.flink().jobs()? {
            Ok(jobs) => {
                pass.read_cluster_info()?;
                pass.host.job_manager = JobManagerStatus::Ready;
                pass.recall.run.unreachable_since = None;
                return Ok(Reach::Up(jobs));
            }
            Err(error) => error,
        };
        if let Some(reach) = pass.examine()? {
            return Ok(reach);
        }
        let since = *pass.recall.run.unreachable_since.get_or_insert(pass.now);
        let brief = !pass.elapsed(since, BLIP);
        if was_ready && brief {
            return Ok(Reach::Blip);
        }
        // A new pod takes a moment to be reachable through its Service.
        if brief && pass.host.job_manager == JobManagerStatus::Deploying {
            return Ok(Reach::Down(starting()));
        }
        pass.host.job_manager = JobManagerStatus::DeployedNotReady;
        let stored = pass.before.verdict().filter(|verdict| verdict.reason == "Unreachable").map(|it| it.message);
        let message =
            stored.unwrap_or_else(|| format!("The JobManager runs, but its REST API cannot be used: {error}").into());
        Ok(Reach::Down(Verdict::working("Unreachable", message)))
    }

    fn life(pass: &job::Pass<Self>) -> Ask<Life> {
        Ok(match pass.job_manager()?.map_or(Life::Later, |workload| workload.life) {
            // A sidecar can keep a pod from being available while Flink runs in it.
            Life::Unstarted if pass.facts.pods(Role::JobManager)?.any(|pod| pod.started) => Life::Later,
            life => life,
        })
    }

    fn job_manager_pods<'a>(pass: &job::Pass<'a, Self>) -> Ask<impl Iterator<Item = &'a Pod>> {
        pass.facts.pods(Role::JobManager)
    }

    fn check(pass: &mut job::Pass<Self>, goal: &Goal<Self::Spec>) -> Ask<Check> {
        pass.try_out(goal)
    }

    fn halt(pass: &mut job::Pass<Self>) -> Ask<Option<Verdict>> {
        pass.halt_job_manager()
    }

    fn is_halted(pass: &job::Pass<Self>) -> Ask<bool> {
        Ok(pass.job_manager()?.is_some_and(|workload| workload.replicas == 0))
    }

    fn scale(pass: &job::Pass<Self>, seen: &Seen) -> Ask<Option<Scaling>> {
        let desired = &pass.brief.desired;
        let reactive = pass.config().text(&keys::SCHEDULER_MODE).is_some_and(|it| it.eq_ignore_ascii_case("reactive"));
        let elastic = !pass.has_job() || (reactive && !pass.has_ended());
        if pass.mode() != DeploymentMode::Standalone || !elastic || matches!(seen, Seen::Gone) {
            return Ok(None);
        }
        let replicas = render::task_manager_replicas(&desired.config, &desired.spec);
        let workload = pass.facts.workload(Role::TaskManager)?.filter(|it| !it.foreign && !it.deleting);
        Ok(workload.map(|workload| {
            let resource_version = workload.resource_version.clone();
            let step = Step::Scale { role: Role::TaskManager, resource_version, replicas };
            if workload.replicas == replicas { Scaling::Done } else { Scaling::By(step) }
        }))
    }

    fn fits_widest_vertex(pass: &job::Pass<Self>) -> bool {
        let replicas = pass.brief.deployed.spec.task_manager.as_ref().and_then(|component| component.replicas);
        pass.mode() == DeploymentMode::Standalone && replicas.is_none()
    }

    fn sickness(pass: &mut job::Pass<Self>) -> Ask<Option<String>> {
        pass.check_health()
    }

    fn hindrance(pass: &job::Pass<Self>) -> Ask<Option<Verdict>> {
        let standalone = pass.mode() == DeploymentMode::Standalone;
        match if standalone { pass.facts.workload(Role::TaskManager)? } else { None } {
            Some(workload) => pass.diagnose(workload, Role::TaskManager),
            None => pass.diagnose_task_managers(),
        }
    }

    fn adopt_launch(pass: &mut job::Pass<Self>, gap: &Gap) -> Ask<Option<Verdict>> {
        pass.adopt_cluster(gap)
    }

    fn retire(pass: &mut job::Pass<Self>, restore: &Restore) -> Ask<Option<Verdict>> {
        if let Some(verdict) = pass.remove_cluster(*restore == Restore::Ha)? {
            return Ok(Some(verdict));
        }
        // Apache's operator would resume on top of outdated metadata. That is not worth holding a suspension up for.
        let step = Step::DeleteHa(pass.config().clone());
        let outdated =
            *restore != Restore::Ha && pass.brief.desired.spec.is_suspended() && pass.retries.count(&step) < 2;
        if outdated && pass.facts.ha(pass.config())?.is_ok_and(|ha| ha.anything) {
            pass.out.steps.push(step);
            return Ok(Some(removing()));
        }
        Ok(None)
    }

    fn launch(pass: &mut job::Pass<Self>, goal: &Goal<Self::Spec>, restore: &Restore) -> Ask<Verdict> {
        if let Some(verdict) = pass.usurper()? {
            return Ok(verdict);
        }
        pass.prepare_ha(goal, restore)?;
        Ok(pass.create_cluster(goal, restore))
    }
}
