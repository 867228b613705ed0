//! The time between two runs: records what comes next and where it starts from, then has it started.

use weir_api::{DesiredState, JobState};
use weir_core::config::settings;

use super::order::rollback_notice;
use super::stop::ha_unreadable;
use super::{Goal, Host, Pass, Restore, RunRecall, Trail};
use crate::HaStore;
use crate::change::Class;
use crate::ledger::{Gap, Launch, Phase, Run, Spec};
use crate::verdict::Verdict;
use crate::{Ask, Component, Event, Step};

impl<'a, H: Host> Pass<'a, H> {
    pub(super) fn first_launch(&mut self) -> Ask<Verdict> {
        if self.brief.desired.spec.is_suspended() {
            return Ok(Verdict::ready("Suspended", "The job is suspended, and has never run"));
        }
        self.cross(&self.brief.desired, self.initial_restore(), Gap::default())
    }

    pub(super) fn suspended(&mut self) -> Ask<Verdict> {
        let desired = &self.brief.desired;
        if desired.spec.is_suspended() && self.brief.edit.class < Class::Redeploy {
            return Ok(suspended());
        }
        let restore = match (self.stored_restore(), &self.job.upgrade_savepoint_path) {
            _ if self.brief.is_stateless() => Restore::Empty,
            // Apache's operator records a job that was cancelled from outside with the mode of its last start.
            (Restore::Empty, Some(path)) if self.job.state == Some(JobState::Canceled) => Restore::Path(path.clone()),
            (restore, _) => restore,
        };
        self.cross(desired, restore, Gap::default())
    }

    pub(super) fn stopped(&mut self, gap: Gap) -> Ask<Verdict> {
        if let Some(verdict) = H::adopt_launch(self, &gap)? {
            return Ok(verdict);
        }
        let gap = if let Phase::Stopped(revised) = &self.ledger.phase { revised.clone() } else { gap };
        let stuck = self.retries.is_stuck() || self.before.stall(&["SubmissionFailed"]).is_some();
        let goal = match &self.brief.fallback {
            _ if self.is_edited() => &self.brief.desired,
            // A spec that cannot even be launched is no better than one that does not become stable.
            Some(fallback) if stuck && self.elapsed(self.ledger.since, self.setting(&settings::READINESS_TIMEOUT)) => {
                self.out.events.push(rollback_notice());
                fallback
            }
            _ => self.unedited_goal(),
        };
        let restore = match self.stored_restore() {
            // Nothing has run yet, so the user may still change their mind.
            _ if self.ledger.recorded.first => self.initial_restore(),
            _ if self.brief.is_stateless() && self.brief.edit.class > Class::Record => Restore::Empty,
            restore => restore,
        };
        self.cross(goal, restore, gap)
    }

    /// Whether the user no longer wants what the gap would launch.
    pub fn is_edited(&self) -> bool {
        self.brief.edit.class > Class::Record || self.brief.desired.spec.is_suspended()
    }

    pub fn initial_restore(&self) -> Restore {
        initial_restore(&*self.brief.desired.spec)
    }

    /// A new `initialSavepointPath` for a first run that has no state of its own yet.
    pub(super) fn corrected_initial_restore(&self) -> Option<Restore> {
        let unused = self.ledger.recorded.first && self.ledger.stable.is_none() && !self.trail.advanced;
        Some(self.initial_restore())
            .filter(|it| unused && *it != Restore::Empty && *it != initial_restore(&*self.ledger.recorded.spec))
    }

    pub(super) fn cross(&mut self, goal: &'a Goal<H::Spec>, restore: Restore, gap: Gap) -> Ask<Verdict> {
        // A session's jobs do not follow it to other metadata, and must not come back as second copies if it returns.
        let given_up = self.retries.of_kind(crate::StepKind::RemoveJobGraphs).is_some_and(|it| it.count > 1);
        let moves = !self.has_job() && HaStore::of(self.config()) != HaStore::of(&goal.config) && !given_up;
        let abandons = moves
            && self.ha(self.config())?.is_ok_and(|ha| ha.job_graph)
            && match self.ha(&goal.config)? {
                Ok(new) => !new.job_graph,
                Err(cause) => return Ok(ha_unreadable(cause)),
            };
        if abandons {
            self.out.steps.push(Step::RemoveJobGraphs(self.config().clone()));
            return Ok(Verdict::working("RemovingCluster", "Removing the old cluster's jobs"));
        }
        if !self.has_job()
            && HaStore::of(self.config()) != HaStore::of(&goal.config)
            && (given_up || self.ha(self.config())?.is_err())
        {
            self.out.events.push(Event::warning(Component::Operator, "CleanupFailed", "The cluster's jobs cannot be removed from the high-availability metadata that it leaves. Delete that before you go back to it, or they will run again."));
        }
        let (goal, restore) = self.settle(goal, restore)?;
        self.record_gap(goal, &restore, gap)?;
        if let Some(verdict) = H::retire(self, &restore)? {
            return Ok(verdict);
        }

        if self.brief.desired.spec.is_suspended() {
            self.ledger.phase = Phase::Suspended;
            self.ledger.since = self.now;
            self.ledger.mark_stable();
            return Ok(suspended());
        }
        if restore == Restore::Ha && self.has_job() {
            match self.ha(&goal.config)?.map(|ha| ha.newest_checkpoint) {
                Ok(Some(id)) => {
                    let origin = self.trail.locate(id, &self.job_id());
                    self.trail.origin = origin.as_ref().map(|origin| origin.path.to_string());
                    self.trail.newest = origin.or(self.trail.newest.take());
                }
                Ok(None) => {
                    return Ok(self.uncertain("RestoreFailed", "no high-availability metadata holds a checkpoint"));
                }
                Err(cause) => return Ok(ha_unreadable(cause)),
            }
        }
        H::launch(self, goal, &restore)
    }

    /// Applies what the user has said about the restore point, and makes sure that the goal can use it.
    fn settle(&mut self, goal: &'a Goal<H::Spec>, restore: Restore) -> Ask<(&'a Goal<H::Spec>, Restore)> {
        if !self.has_job() {
            return Ok((goal, Restore::Ha));
        }
        if self.brief.edit.class == Class::Redeploy {
            // The stable spec belongs to state that the user has just given up.
            self.ledger.stable = None;
            return Ok((goal, self.initial_restore()));
        }
        let just_stopped = self.run().is_some();
        if let Some(corrected) =
            self.corrected_initial_restore().filter(|_| restore == initial_restore(&*self.ledger.recorded.spec))
        {
            return Ok((goal, corrected));
        }
        if restore != Restore::Ha {
            let given_up = self.brief.is_stateless() && just_stopped;
            return Ok((goal, if given_up { Restore::Empty } else { restore }));
        }

        let ha = self.ha(self.config())?;
        if self.brief.is_stateless() {
            // A stateless job that is only being revived keeps its checkpoint, but never waits for one.
            let revived = !goal.rollback && self.brief.edit.class <= Class::Record && !goal.spec.is_suspended();
            let usable = ha.is_ok_and(|ha| ha.newest_checkpoint.is_some());
            return Ok((goal, if revived && usable { Restore::Ha } else { Restore::Empty }));
        }
        // Apache's operator records last-state, and no path at all, for a job that has yet to complete a checkpoint.
        let pathless = !just_stopped && self.stored_path().is_none();
        if pathless && ha.is_ok_and(|ha| ha.job && ha.newest_checkpoint.is_none()) {
            return Ok((goal, Restore::Empty));
        }
        Ok((if self.ha_obstacle(goal).is_some() { &self.brief.deployed } else { goal }, Restore::Ha))
    }

    /// While the old spec is being started only to hand its state on, correcting the new one does not help it start.
    pub(super) fn way_round_detour(&self) -> Option<Verdict> {
        let is_restoring = matches!(self.ledger.phase, Phase::Stopped(_)) && self.stored_restore() == Restore::Ha;
        let obstacle = self.ha_obstacle(&self.brief.desired).filter(|_| is_restoring && self.has_job())?;
        Some(self.uncertain("RestoreFailed", &format!("{obstacle}, so the old spec has to run first")))
    }

    pub fn record_gap(&mut self, goal: &Goal<H::Spec>, restore: &Restore, mut gap: Gap) -> Ask<()> {
        let (text, was_stopped) = (self.ledger.recorded.text.clone(), matches!(self.ledger.phase, Phase::Stopped(_)));
        let suspend = self.brief.desired.spec.is_suspended();
        let first =
            self.ledger.recorded.first && !suspend && (self.run().is_none() || self.is_false_start(goal, restore));
        let rollback = goal.rollback && !suspend;
        if rollback {
            self.ledger.record(&self.ledger.recorded.spec.clone(), DesiredState::Running, restore.mode(), false);
        } else {
            self.ledger.record(&goal.spec, DesiredState::Suspended, restore.mode(), first);
        }

        let stored = self.job.upgrade_savepoint_path == restore.savepoint() || !self.has_job();
        if text != self.ledger.recorded.text || !was_stopped || !stored || rollback != self.ledger.rollback {
            self.ledger.since = self.now;
            gap.launch = None;
        }
        if self.has_job() {
            if self.run().is_some() && !self.has_ended() {
                self.set_job_state(JobState::Finished);
            }
            gap.savepoint_time.take_if(|_| was_stopped && !stored);
            if let (Some(time), Restore::Path(path)) = (gap.savepoint_time, restore) {
                self.register_savepoint(path, time)?;
            }
            self.store_restore(restore);
        }
        self.ledger.rollback = rollback;
        self.ledger.phase = Phase::Stopped(gap);
        Ok(())
    }

    /// Whether a first run ends where it began, so that its `initialSavepointPath` can still be corrected.
    fn is_false_start(&self, goal: &Goal<H::Spec>, restore: &Restore) -> bool {
        let named = *restore != Restore::Empty && *restore == initial_restore(&*goal.spec);
        // A redeploy also names its path and has no stable spec, but is no first run.
        named && self.brief.edit.class < Class::Redeploy && self.ledger.stable.is_none() && !self.trail.advanced
    }

    /// Holds the gap open for a few passes while its savepoint is given a resource, since only the gap remembers to.
    pub fn await_registration(&mut self) -> Option<Verdict> {
        let step = self.out.best_effort.iter().find(|step| matches!(step, Step::CreateSnapshot(_)))?;
        if self.retries.of(step).is_some_and(|failed| failed.count > 2) {
            return None;
        }
        self.out.due = Some(self.now);
        Some(Verdict::working("Savepointing", "Recording the savepoint"))
    }

    pub fn announce_launch(&mut self, restore: &Restore) {
        let message = match restore {
            Restore::Empty => "Starting the job with no state".into(),
            Restore::Path(path) => format!("Starting the job from {path}"),
            Restore::Ha => "Starting the job from its high-availability metadata".into(),
        };
        self.out.events.push(Event::normal(Component::JobManagerDeployment, "Submit", message));
    }

    /// The launch of this gap, begun now unless this generation has begun one.
    pub fn begin_launch(&mut self) -> (Launch, bool) {
        let fresh = Launch {
            generation: self.generation,
            id: self.fresh_id("launch").to_string(),
            upgrade_mode: self.brief.desired.spec.upgrade_mode(),
        };
        let Phase::Stopped(gap) = &mut self.ledger.phase else { return (fresh, true) };
        let begun = gap.launch.take().filter(|launch| launch.generation == fresh.generation);
        let is_fresh = begun.is_none();
        (gap.launch.insert(begun.unwrap_or(fresh)).clone(), is_fresh)
    }

    /// Records that the successor, identified by `run`, exists.
    pub fn record_run(&mut self, run: &str, launch: Option<Launch>) {
        if !self.ledger.rollback {
            let recorded = self.ledger.recorded.clone();
            self.ledger.record(&recorded.spec, DesiredState::Running, recorded.spec.upgrade_mode(), recorded.first);
        }
        self.ledger.phase = Phase::Running(Run { launch, ..Run::default() });
        self.ledger.since = self.now;
        if self.has_job() {
            self.set_job_state(JobState::Reconciling);
        }
        let origin = self.trail.origin.take().filter(|_| self.stored_restore() == Restore::Ha);
        let launched_from = self.stored_restore().savepoint().filter(|_| self.stored_restore() != Restore::Ha);
        self.trail = Trail {
            run: Some(run.into()),
            newest: self.trail.newest.take(),
            origin,
            launched_from,
            ..Trail::default()
        };
        self.recall.run = RunRecall { id: self.trail.run.clone(), ..RunRecall::default() };
    }
}

fn suspended() -> Verdict {
    Verdict::ready("Suspended", "The job is suspended")
}

fn initial_restore(spec: &impl Spec) -> Restore {
    let path = spec.job().and_then(|job| job.initial_savepoint_path.as_deref());
    path.map(str::trim).filter(|path| !path.is_empty()).map_or(Restore::Empty, |path| Restore::Path(path.into()))
}
