//! Removes a cluster, and confirms that it is gone. A timeout is not a confirmation.

use weir_api::DeploymentMode;
use weir_core::config::{Propagation, settings};
use weir_core::render::{Role, names};

use super::host::Cluster;
use crate::cluster::Workload;
use crate::job::Pass;
use crate::ledger::Phase;
use crate::verdict::Verdict;
use crate::{Ask, Step};

impl Pass<'_, Cluster<'_>> {
    /// Stops the JobManager before its TaskManagers. Were they to go first, the job could fail for good, and Flink
    /// would then erase its high-availability metadata.
    pub(super) fn halt_job_manager(&mut self) -> Ask<Option<Verdict>> {
        if let Some(workload) = self.job_manager()?.filter(|workload| workload.is_live()) {
            let resource_version = workload.resource_version.clone();
            self.out.steps.push(Step::Scale { role: Role::JobManager, resource_version, replicas: 0 });
        } else if self.facts.pods(Role::JobManager)?.next().is_none() {
            return Ok(None);
        }
        self.awaiting_removal().map(Some)
    }

    /// `None` once nothing of the cluster is left but its high-availability metadata, which `gently` keeps intact.
    pub(super) fn remove_cluster(&mut self, gently: bool) -> Ask<Option<Verdict>> {
        if gently && let Some(verdict) = self.halt_job_manager()? {
            return Ok(Some(verdict));
        }
        let mut left = false;
        let standalone = self.mode() == DeploymentMode::Standalone;
        for role in [Role::JobManager].into_iter().chain(standalone.then_some(Role::TaskManager)) {
            if let Some(workload) = self.facts.workload(role)?.filter(|workload| !workload.foreign) {
                left = true;
                self.delete(role, workload);
            }
        }
        if !left {
            left = self.facts.pods(Role::JobManager)?.chain(self.facts.pods(Role::TaskManager)?).next().is_some();
            // A new pod would mount the old configuration, and start from the savepoint named there.
            if let Some(uid) = self.facts.config_map()?.filter(|_| !left) {
                self.out.steps.push(Step::DeleteConfigMap { uid: uid.into() });
                left = true;
            }
        }
        if left {
            return self.awaiting_removal().map(Some);
        }
        self.host.vanish();
        Ok(None)
    }

    fn delete(&mut self, role: Role, workload: &Workload) {
        if !workload.deleting {
            // Orphaned pods would be a second copy of the job, so "Orphan" only means not to wait in the foreground.
            let foreground = self.brief.process.get(&settings::DELETION_PROPAGATION) == Propagation::Foreground;
            self.out.steps.push(Step::Delete { role, uid: workload.uid.clone(), foreground });
        }
    }

    fn awaiting_removal(&mut self) -> Ask<Verdict> {
        self.out.watched = true;
        if !self.out.steps.is_empty()
            || !self.is_overdue("CleanupFailed", self.brief.process.get(&settings::CLEANUP_TIMEOUT))
        {
            return Ok(removing());
        }
        let pods = self.facts.pods(Role::JobManager)?.chain(self.facts.pods(Role::TaskManager)?);
        let pods: Vec<_> = pods.map(|pod| pod.name.as_str()).take(5).collect();
        let holder = if pods.is_empty() {
            format!("Deployment {} still exists. See what its finalizers wait for", self.owner.name)
        } else {
            format!(
                "pods still exist, and may be running the job. Once sure that they are not, as when their node is \
                 off, run: kubectl delete pod --force -n {} {}",
                self.owner.namespace,
                pods.join(" ")
            )
        };
        Ok(Verdict::stalled("CleanupFailed", format!("The old cluster's {holder}")))
    }

    /// Removes the cluster of a job that ended long enough ago. Status keeps the job's state and restore point.
    pub(super) fn expire_cluster(&mut self) -> Ask<()> {
        let at_rest = self.ledger.phase == Phase::Suspended || self.run().is_some_and(|run| run.stop.is_none());
        if !(at_rest && self.has_job() && self.has_ended()) || self.host.recall.expired == Some(self.state_since()) {
            return Ok(());
        }
        let expired = self.elapsed(self.state_since(), self.setting(&settings::JM_SHUTDOWN_TTL));
        let examined = std::mem::replace(&mut self.host.recall.examined, true);
        if (expired || (!examined && self.job_manager()?.is_none())) && self.remove_cluster(false)?.is_none() {
            self.host.recall.expired = Some(self.state_since());
        }
        Ok(())
    }

    /// The Deployment of someone else's that has a name which the cluster needs.
    pub(super) fn usurper(&self) -> Ask<Option<Verdict>> {
        let name = &self.owner.name;
        let is_foreign = |role| Ok(self.facts.workload(role)?.is_some_and(|workload| workload.foreign));
        let taken = if is_foreign(Role::JobManager)? {
            name.clone()
        } else if self.mode() == DeploymentMode::Standalone && is_foreign(Role::TaskManager)? {
            names::task_manager_deployment(name)
        } else {
            return Ok(None);
        };
        let message = format!("Deployment {taken} exists, and is not this resource's. Remove it, or use another name.");
        Ok(Some(Verdict::stalled("NameTaken", message)))
    }
}

pub(super) fn removing() -> Verdict {
    Verdict::working("RemovingCluster", "Waiting for the old cluster to go")
}
