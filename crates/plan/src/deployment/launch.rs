//! Creates a cluster, in two halves.
//!
//! The Deployment comes first, and its pod waits for a ConfigMap that is only created once the run is recorded. So
//! while status says that no job runs, none has, however long the operator was away in between.

use std::sync::Arc;

use weir_api::{FlinkDeploymentSpec, JobManagerStatus};
use weir_core::config::keys;
use weir_core::render;

use super::host::Cluster;
use crate::job::{Goal, Pass, Restore, ha_unreadable};
use crate::ledger::{Gap, Launch, Phase, Spec};
use crate::verdict::Verdict;
use crate::{Ask, Blueprint, Step, cluster};

impl Pass<'_, Cluster<'_>> {
    /// What an earlier resource of this name left, if a first launch would destroy it.
    pub(super) fn inheritance(&mut self) -> Ask<Option<Verdict>> {
        let desired = &self.brief.desired;
        let is_new = self.ledger.phase == Phase::New;
        let unlaunched =
            self.ledger.recorded.first && matches!(self.ledger.phase, Phase::Stopped(Gap { launch: None, .. }));
        if !(is_new || unlaunched) || desired.spec.is_suspended() {
            return Ok(None);
        }
        let name = &self.owner.name;
        let deployed = self.job_manager()?.is_some_and(|workload| !workload.deleting);
        if deployed && is_new {
            let message = format!(
                "Deployment {name} runs a Flink cluster, but this resource has no status to say in what state. Stop \
                 its job with a savepoint, set spec.job.initialSavepointPath to that, and delete the Deployment."
            );
            return Ok(Some(Verdict::stalled("NameTaken", message)));
        }
        let starts_empty = self.has_job() && !self.brief.is_stateless() && self.initial_restore() == Restore::Empty;
        if deployed || !starts_empty {
            return Ok(None);
        }
        let ha = match self.facts.ha(&desired.config)? {
            Ok(ha) => ha,
            Err(cause) => return Ok(Some(ha_unreadable(cause))),
        };
        if ha.newest_checkpoint.is_some() {
            let message = format!(
                "The high-availability metadata holds a checkpoint of an earlier job named {name}. To go on from it, \
                 set spec.job.initialSavepointPath to its path. To start empty, delete the metadata: its ZooKeeper \
                 nodes, or the ConfigMaps named {name}-cluster-config-map and {name}-<job id>-config-map."
            );
            return Ok(Some(Verdict::stalled("RestoreFailed", message)));
        }
        Ok(None)
    }

    /// Flink prefers what it finds in the metadata to anything that it is told.
    pub(super) fn prepare_ha(&mut self, goal: &Goal<FlinkDeploymentSpec>, restore: &Restore) -> Ask<()> {
        if self.has_job() {
            let ha = self.facts.ha(&goal.config)?;
            if *restore != Restore::Ha && !ha.is_ok_and(|ha| !ha.anything) {
                self.out.steps.push(Step::DeleteHa(goal.config.clone()));
            } else if ha.is_ok_and(|ha| ha.job_graph) {
                self.out.steps.push(Step::RemoveJobGraphs(goal.config.clone()));
            }
        }
        Ok(())
    }

    pub(super) fn create_cluster(&mut self, goal: &Goal<FlinkDeploymentSpec>, restore: &Restore) -> Verdict {
        let (launch, is_fresh) = self.begin_launch();
        if is_fresh && self.has_job() {
            // The metadata is filed under the job's id. Any other run needs a new one, or its checkpoints would
            // overwrite its predecessor's.
            let kept = self.job.job_id.take().filter(|_| *restore == Restore::Ha);
            let chosen = goal.config.text(&keys::JOB_ID).map(Into::into).or(kept);
            self.job.job_id = Some(chosen.unwrap_or_else(|| self.fresh_id("job").simple().to_string()));
            self.announce_launch(restore);
        }
        self.out.steps.push(Step::CreateJobManager(self.blueprint(&goal.spec, &launch)));
        self.out.due = Some(self.now);
        starting()
    }

    pub(super) fn adopt_cluster(&mut self, gap: &Gap) -> Ask<Option<Verdict>> {
        // The predecessor can carry the same generation, so this is proof only once that is known to be gone.
        if self.host.job_manager != JobManagerStatus::Missing {
            return Ok(None);
        }
        let generation = gap.launch.as_ref().map(|launch| launch.generation).or(self.before.generation);
        let Some(workload) = self.job_manager()?.filter(|it| it.is_live() && it.generation == generation) else {
            return Ok(None);
        };
        self.record_run(&workload.uid, gap.launch.clone());
        self.host.job_manager = JobManagerStatus::Deploying;
        self.host.registered = Some(0);

        Ok(Some(starting()))
    }

    /// Creates the rest of the cluster, until that is known to have worked.
    pub(super) fn finish_launch(&mut self) -> Ask<()> {
        // A cluster that is being stopped needs no more objects, and one that fails must not hold the stop up.
        let Some(launch) = self.run().filter(|run| run.stop.is_none()).and_then(|run| run.launch.clone()) else {
            return Ok(());
        };
        let Some(workload) = self.job_manager()?.filter(|workload| workload.is_live()) else {
            return Ok(());
        };
        let blueprint = self.blueprint(self.ledger.deployed(), &launch);
        let step = Step::CreateDependents { blueprint, job_manager_uid: workload.uid.clone() };
        if self.retries.just_did(step.kind()) {
            self.host.recall.launched = Some(launch.id.clone());
        }
        if self.host.recall.launched != Some(launch.id) {
            self.out.steps.push(step);
        } else if workload.life != cluster::Life::Unstarted {
            // The status changes now in any case, so the note costs no write of its own.
            self.edit_run(|run| run.launch = None);
        }
        Ok(())
    }

    fn blueprint(&self, spec: &FlinkDeploymentSpec, launch: &Launch) -> Blueprint {
        Blueprint {
            spec: Arc::new(spec.with_job(|job| job.upgrade_mode = Some(launch.upgrade_mode))),
            launch: render::Launch {
                generation: launch.generation,
                job_id: self.job.job_id.clone().filter(|_| self.has_job()),
                savepoint: self.stored_restore().savepoint(),
                result_store_id: launch.id.clone(),
            },
        }
    }
}

pub(super) fn starting() -> Verdict {
    Verdict::working("JobManagerStarting", "Waiting for the JobManager to start")
}
