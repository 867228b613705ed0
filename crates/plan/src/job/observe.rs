//! Looks at the job of a run, and brings its status up to date.

use weir_api::JobState;
use weir_core::config::keys;
use weir_core::flink::{Checkpoints, Job, RestError};
use weir_core::version::Feature;

use super::{Host, Pass, Reach, Restore, overrides, stray};
use crate::cluster::Life;
use crate::ledger::Stop;
use crate::verdict::Verdict;
use crate::{Ask, Component, Event};

/// The name under which Flink lists a job whose `main` threw before submitting it.
const FAILED_MAIN: &str = "(application driver)";
const FAILED_SETUP: &str = ".JobInitializationException";

/// The job, as far as can be told. Unknown is not absent.
#[derive(Debug)]
pub enum Seen<'a> {
    Live {
        job: &'a Job,
        batch: bool,
    },
    /// It has ended, but Flink has yet to say with which checkpoint.
    Ending,
    /// It has ended, and status holds its restore point. `listed` is false if only status says so.
    Ended {
        state: JobState,
        listed: bool,
    },
    /// The JobManager answers, and does not list the job. A session cluster that is up is always seen like this.
    Absent,
    /// It denies having the job, and lists this one in its place.
    Displaced(&'a Job),
    Blip,
    Down(Verdict),
    Gone,
}

impl Seen<'_> {
    /// Whether every task runs or has finished or, in a batch job, whose stages take turns, any has.
    pub fn is_working(&self) -> bool {
        let Self::Live { job, batch } = self else { return false };
        let started = job.tasks.running.saturating_add(job.tasks.finished);
        job.state == JobState::Running && started > 0 && (*batch || started >= job.tasks.total)
    }
}

impl<'a, H: Host> Pass<'a, H> {
    pub fn look(&mut self) -> Ask<Seen<'a>> {
        let unseen = match H::reach(self)? {
            Reach::Up(jobs) if self.has_job() => {
                // The oldest releases of Apache's operator stored no id.
                match jobs.iter().find(|job| self.job.job_id.as_ref().is_none_or(|id| *id == job.id)) {
                    Some(job) => return self.found(job),
                    None => match self.stray(jobs)? {
                        Some(stray) if stray::may_follow(stray, self.brief.is_stateless()) => {
                            self.out.events.push(stray::followed(&self.job_id(), stray));
                            return self.found(stray);
                        }
                        Some(stray) => Seen::Displaced(stray),
                        None => Seen::Absent,
                    },
                }
            }
            Reach::Up(_) => Seen::Absent,
            Reach::Blip => Seen::Blip,
            Reach::Down(verdict) => Seen::Down(verdict),
            Reach::Gone => Seen::Gone,
        };
        if let Some(state) = self.job.state.filter(|state| state.is_terminal() && self.has_job()) {
            return Ok(Seen::Ended { state, listed: false });
        }
        if self.has_job() && !matches!(unseen, Seen::Blip) {
            self.set_job_state(JobState::Reconciling);
            self.watch_unseen(&unseen)?;
        }
        if matches!(unseen, Seen::Displaced(_))
            && let Ok(ha) = self.ha(self.config())?
        {
            self.follow_ha(ha);
        }
        Ok(unseen)
    }

    fn stray(&self, listed: &'a [Job]) -> Ask<Option<&'a Job>> {
        let possible = Feature::JobIdsByName.is_in(self.brief.deployed.version) && !self.has_ended();
        let stray = stray::find(&self.job_id(), listed).filter(|_| possible);
        Ok(if stray.is_some() && self.is_disowned()? { stray } else { None })
    }

    /// Whether Flink denies having the job. Its list alone proves nothing: a job whose master fails to answer is left out.
    pub fn is_disowned(&self) -> Ask<bool> {
        if self.job.job_id.is_none() {
            return Ok(true);
        }
        Ok(self.flink().failure(&self.job_id())?.is_err_and(|error| error.status() == Some(404)))
    }

    fn found(&mut self, job: &'a Job) -> Ask<Seen<'a>> {
        self.job.job_id = Some(job.id.clone());
        let start_time = Some(job.start_time.to_string());
        let cancelling = self.run().is_some_and(|run| matches!(run.stop, Some(Stop::Cancel { .. })))
            && self.job.state == Some(JobState::Cancelling);
        // A request that has yet to reach Flink must not make status go back and forth.
        let state = if cancelling && !job.state.is_terminal() { JobState::Cancelling } else { job.state };
        let is_news = self.job.state != Some(state) || self.job.start_time != start_time;

        if !job.state.is_terminal() {
            if self.job.start_time != start_time {
                self.warn_of_rewind()?;
                self.trail.overrides = overrides::at_start(self.config(), self.brief.deployed.version);
            }
            self.watch_job(job)?;
            self.report_exceptions(is_news)?;
        } else if is_news {
            self.watch_job(job)?;
            // A terminal state is only ever stored together with its restore point.
            let restore = match self.flink().final_checkpoints(&self.job_id())? {
                Ok(checkpoints) => self.final_restore(job, checkpoints)?,
                Err(RestError::Forgotten) => self.final_restore(job, &Checkpoints::default())?,
                Err(_) => return Ok(Seen::Ending),
            };
            self.store_restore(&restore);
            self.report_exceptions(true)?;
        }

        self.report_job_state(state);
        self.job.job_name = Some(job.name.clone());
        self.job.start_time = start_time;
        let batch = self.is_batch(job)?;
        Ok(if job.state.is_terminal() {
            Seen::Ended { state: job.state, listed: true }
        } else {
            Seen::Live { job, batch }
        })
    }

    fn is_batch(&mut self, job: &Job) -> Ask<bool> {
        // A job that checkpoints is not one, which spares most jobs the question.
        if self.recall.run.batch.is_none()
            && job.state == JobState::Running
            && job.tasks.running > 0
            && !self.trail.advanced
        {
            self.recall.run.batch = self.flink().is_batch(&self.job_id())?.ok().copied();
        }
        let configured = self.config().text(&keys::RUNTIME_MODE).is_some_and(|mode| mode.eq_ignore_ascii_case("batch"));
        Ok(configured || self.recall.run.batch == Some(true))
    }

    /// Without high availability, a JobManager that restarts runs `main` again, from where the run first started.
    pub(super) fn may_have_rewound(&self) -> Ask<bool> {
        Ok(H::OWNS_CLUSTER && !self.config().high_availability().is_on() && H::life(self)? != Life::First)
    }

    fn warn_of_rewind(&mut self) -> Ask<()> {
        if self.trail.advanced && self.may_have_rewound()? {
            let newest = self.trail.newest.as_ref().map_or("unknown", |newest| &newest.path);
            let message = format!(
                "The JobManager restarted with no high availability, so Flink began the job again and its progress is lost. Its newest restore point was {newest}; to go back to it, set spec.job.initialSavepointPath to that and change spec.job.savepointRedeployNonce."
            );
            self.out.events.push(Event::warning(Component::Job, "StateRewound", message));
        }
        Ok(())
    }

    fn final_restore(&mut self, job: &Job, checkpoints: &Checkpoints) -> Ask<Restore> {
        self.trail.follow(checkpoints);
        if let Some(newest) = checkpoints.newest() {
            if let Some(path) = newest.path.clone().filter(|_| !newest.discarded) {
                return Ok(Restore::Path(path));
            }
            // Flink has deleted it, so a message must not send the user there.
            let savepoint = checkpoints.savepoint.clone().filter(|savepoint| !savepoint.discarded);
            self.trail.newest = None;
            self.trail.follow(&Checkpoints { savepoint, restored: checkpoints.restored.clone(), ..Default::default() });
            return Ok(Restore::Ha);
        }
        let untouched = self.is_untouched() || (!self.trail.advanced && self.never_had_checkpoints(job)?);
        Ok(if untouched { self.origin() } else { Restore::Ha })
    }

    /// Whether an ended job for which Flink names no checkpoint really had none. Flink forgets them along with its tasks.
    fn never_had_checkpoints(&self, job: &Job) -> Ask<bool> {
        // A batch job never checkpoints, and it takes a run from start to end to finish.
        if job.state == JobState::Finished {
            return Ok(true);
        }
        let remembers = job.tasks.total > 0 || job.name == FAILED_MAIN;
        if H::OWNS_CLUSTER {
            // A new JobManager may have run `main` afresh.
            return Ok(remembers && H::life(self)? == Life::First);
        }
        if remembers || job.state == JobState::Canceled {
            return Ok(
                remembers || self.run().is_some_and(|run| matches!(run.stop, Some(Stop::Halt { untouched: true, .. })))
            );
        }
        // A recovered job that fails like this takes its JobManager down, so this one was newly submitted.
        let failure = self.flink().failure(&self.job_id())?.ok().and_then(Option::as_ref);
        Ok(failure.is_some_and(|failure| failure.class.ends_with(FAILED_SETUP)))
    }

    pub(super) fn report_job_state(&mut self, state: JobState) {
        let change = match self.job.state {
            Some(before) if before == state => return,
            Some(before) => format!("The job went from {before} to {state}"),
            None => format!("The job is {state}"),
        };
        self.out.events.push(Event::normal(Component::Job, "JobStatusChanged", change));
        self.set_job_state(state);
    }

    pub fn set_job_state(&mut self, state: JobState) {
        if self.job.state != Some(state) {
            self.job.state = Some(state);
            self.job.update_time = Some(self.now.to_string());
        }
    }
}
