//! Keeps track of whether a run has yet run a task. One that has not can be replaced from where it started, even when
//! Flink cannot be asked: that is what lets a fix, or a rollback, follow a build that does not start.

use std::time::Duration;

use weir_api::JobState;
use weir_core::flink::Job;

use super::{Host, Pass, Seen};
use crate::Ask;
use crate::cluster::{Life, Pod, PodTrouble};
use crate::time::{self, Millis};

/// Flink lists an ended job for an hour, so within this time of the launch an unlisted job has not been submitted.
const SUBMISSION_WINDOW: Duration = Duration::from_mins(30);

/// The last of an unbroken series of looks, none of which has seen a task run.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    /// The reconcile that made it, unless its reads took too long to tell.
    at: Option<Millis>,
    asked: crate::Uptime,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    NoProcess,
    /// The JobManager is up, and the job is not yet being scheduled.
    SettingUp,
    /// Its tasks can start at any moment.
    Scheduling,
}

impl Stage {
    /// How long it takes at the least to get from here to a checkpoint, unseen, and then to `next`.
    fn margin(self, next: Self) -> Duration {
        match (self, next) {
            (Self::NoProcess, _) => Duration::from_secs(10),
            (Self::SettingUp, _) | (Self::Scheduling, Self::Scheduling) => Duration::from_secs(4),
            (Self::Scheduling, _) => Duration::ZERO,
        }
    }
}

impl<H: Host> Pass<'_, H> {
    /// Whether this pass has found that the run has not got beyond the state that it started from.
    pub fn is_untouched(&self) -> bool {
        !self.trail.advanced && self.recall.run.watch.is_some_and(|watch| watch.at == Some(self.now))
    }

    /// Whether it is untouched, and could not complete a checkpoint in the time that its JobManager takes to shut down.
    pub(super) fn is_inert(&self) -> bool {
        self.is_untouched() && self.recall.run.watch.is_some_and(|watch| watch.stage == Stage::NoProcess)
    }

    /// Extends the unbroken watch, or starts one if there is `proof` that no task has run.
    fn keep_watch(&mut self, stage: Stage, proof: impl FnOnce(&Self) -> Ask<bool>) -> Ask<bool> {
        let last = self.recall.run.watch;
        let window = self.facts.job_window();
        let unbroken = last.is_some_and(|last| window.answered.since(last.asked) < last.stage.margin(stage));
        if self.trail.advanced || !(unbroken || proof(self)?) {
            self.end_watch();
            return Ok(false);
        }
        self.recall.run.watch = Some(Watch {
            at: (window.answered.since(window.asked) < stage.margin(stage)).then_some(self.now),
            asked: window.asked,
            stage,
        });
        if self.trail.barren.is_none() {
            self.elapsed(self.now, stage.margin(stage) / 2);
        }
        Ok(true)
    }

    fn end_watch(&mut self) {
        self.recall.run.watch = None;
        self.trail.barren = None;
    }

    fn witness(&self) -> Ask<&str> {
        Ok(H::job_manager_pods(self)?.find(|pod| !pod.terminating).map_or("", |pod| &pod.name))
    }

    /// Whether the pod that broke down under watch is still the one.
    fn is_still_barren(&self) -> Ask<bool> {
        Ok(match &self.trail.barren {
            Some(pod) => pod == self.witness()?,
            None => false,
        })
    }

    pub(super) fn watch_unseen(&mut self, seen: &Seen) -> Ask<()> {
        if self.trail.advanced || !H::OWNS_CLUSTER {
            return Ok(());
        }
        let life = H::life(self)?;
        if matches!(seen, Seen::Absent) {
            if !self.is_disowned()? {
                return Ok(());
            }
            let is_early =
                life == Life::First && Duration::from_millis(self.ledger.since.abs_diff(self.now)) < SUBMISSION_WINDOW;
            self.keep_watch(Stage::SettingUp, |pass| Ok(is_early || pass.is_still_barren()?))?;
            return Ok(());
        }
        // A JobManager that runs and cannot be asked may be doing anything.
        if life == Life::First || H::job_manager_pods(self)?.any(|pod| pod.started) {
            return Ok(());
        }
        let proof = |pass: &Self| Ok(matches!(life, Life::Unstarted | Life::Brief) || pass.is_still_barren()?);
        let crashed = |pod: &Pod| matches!(pod.trouble, Some(PodTrouble::Crashed { .. }));
        // Nothing in the cluster could prove it again, so it is stored, to outlive the operator.
        if self.keep_watch(Stage::NoProcess, proof)?
            && life != Life::Unstarted
            && (matches!(seen, Seen::Gone) || H::job_manager_pods(self)?.any(crashed))
        {
            self.trail.barren = Some(self.witness()?.into());
        }
        Ok(())
    }

    pub(super) fn watch_job(&mut self, job: &Job) -> Ask<()> {
        let is_new = |pass: &Self| Ok(H::life(pass)? == Life::First || pass.is_still_barren()?);
        let young =
            Duration::from_millis(job.start_time.abs_diff(time::after(self.now, self.facts.job_window().delay)))
                < Stage::SettingUp.margin(Stage::SettingUp);
        let is_newborn = |pass: &Self| Ok(young && is_new(pass)?);
        match job.state {
            JobState::Initializing => drop(self.keep_watch(Stage::SettingUp, is_new)?),
            JobState::Failed if job.tasks.total == 0 => drop(self.keep_watch(Stage::SettingUp, is_newborn)?),
            JobState::Created | JobState::Running if job.tasks.running == 0 && job.tasks.finished == 0 => {
                self.trail.barren = None;
                self.keep_watch(Stage::Scheduling, is_newborn)?;
            }
            state => {
                self.end_watch();
                if !state.is_terminal()
                    && let Ok(checkpoints) = self.flink().checkpoints(&self.job_id())?
                {
                    self.trail.follow(checkpoints);
                    self.recall.run.note_checkpoints(checkpoints);
                }
            }
        }
        Ok(())
    }
}
