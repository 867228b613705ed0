//! Deletion: stop the job as the settings ask, remove the cluster, release the finalizer.

use std::time::Duration;

use weir_core::config::{HighAvailability, settings};

use super::host::Cluster;
use super::teardown::removing;
use crate::job::{Host, Pass, Reach, Restore};
use crate::time::Millis;
use crate::verdict::Verdict;
use crate::{Ask, Component, Event, Step};

/// How long a session cluster that does not answer is taken to have jobs.
const UNREACHABLE_SESSION: Duration = Duration::from_mins(1);

impl Pass<'_, Cluster<'_>> {
    pub(super) fn clean_up(&mut self, deleted_at: Millis) -> Ask<Verdict> {
        self.announce_deletion("Removing the cluster");
        if !self.has_job()
            && let Some(verdict) = self.session_holds(deleted_at)?
        {
            return Ok(verdict);
        }

        if let Some(verdict) = self.stop_for_good()? {
            return Ok(verdict);
        }

        let kept = if self.keeps_state() { self.stored_restore() } else { Restore::Empty };
        if let Some(verdict) = self.remove_cluster(kept == Restore::Ha)? {
            return Ok(verdict);
        }
        self.bequeath(&kept);
        if kept != Restore::Ha {
            self.delete_ha(deleted_at);
        }
        self.out.steps.push(Step::RemoveFinalizer);
        Ok(removing())
    }

    fn delete_ha(&mut self, deleted_at: Millis) {
        let step = Step::DeleteHa(self.config().clone());
        // The ZooKeeper may have been in this very namespace.
        let hopeless = self.retries.of(&step).is_some()
            && self.config().high_availability() == HighAvailability::ZooKeeper
            && self.elapsed(deleted_at, self.brief.process.get(&settings::CLEANUP_TIMEOUT));
        if hopeless {
            let message = "ZooKeeper cannot be reached, so the cluster's nodes are left in it";
            self.out.events.push(Event::warning(Component::Operator, "CleanupFailed", message));
        } else {
            self.out.steps.push(step);
        }
    }

    /// The jobs that keep a session cluster from being deleted.
    fn session_holds(&mut self, deleted_at: Millis) -> Ask<Option<Verdict>> {
        if !self.setting(&settings::BLOCK_ON_SESSION_JOBS) {
            return Ok(None);
        }
        // Session jobs need the cluster's status to be current, in order to stop.
        let reach = if self.run().is_some() { Cluster::reach(self)? } else { Reach::Gone };
        let held = |what: &str, names: Vec<&str>, key: &str| {
            let message = format!(
                "Deletion waits for {what}: {}. Remove them, or set {key} to false in spec.flinkConfiguration.",
                names.join(", ")
            );
            (!names.is_empty()).then(|| Verdict::stalled("DeletionBlocked", message))
        };

        let managed = self.facts.session_jobs()?.iter().map(String::as_str).collect();
        let verdict = held("the cluster's FlinkSessionJobs", managed, settings::BLOCK_ON_SESSION_JOBS.name());
        self.elapsed(self.now, self.brief.process.get(&settings::PROGRESS_CHECK_INTERVAL));
        if verdict.is_some() || !self.setting(&settings::BLOCK_ON_UNMANAGED_JOBS) {
            return Ok(verdict);
        }
        Ok(match reach {
            Reach::Up(jobs) => {
                let running = jobs.iter().filter(|job| !job.state.is_terminal()).map(|job| job.id.as_str()).collect();
                held(
                    "jobs that were submitted to the cluster directly",
                    running,
                    settings::BLOCK_ON_UNMANAGED_JOBS.name(),
                )
            }
            Reach::Down(verdict) if verdict.reason != "Unreachable" => None,
            Reach::Gone => None,
            Reach::Blip | Reach::Down(_) => (!self.elapsed(deleted_at, UNREACHABLE_SESSION))
                .then(|| Verdict::working("Unreachable", "Waiting for the JobManager to say whether it runs jobs")),
        })
    }
}
