//! Submits a job once, whatever reply is lost.
//!
//! The job's id and the time are stored before each attempt. While an attempt may still reach Flink, only the same spec
//! is sent again, under the same id, which Flink refuses to run twice.

use std::sync::Arc;
use std::time::Duration;

use weir_api::{FlinkDeployment, FlinkSessionJobSpec, JobSpec, JobState, UpgradeMode};
use weir_core::config::settings;
use weir_core::render::{self, Role};

use super::host::Session;
use super::preflight::is_about_to_go;
use crate::change::Class;
use crate::job::{Goal, Pass, Restore, backoff};
use crate::ledger::{Gap, Phase, Spec};
use crate::time::{self, Millis};
use crate::verdict::Verdict;
use crate::{Ask, Endpoint, Step};

/// Too short for a job to be submitted, complete a checkpoint and be forgotten.
const UNSEEN_MARGIN: Duration = Duration::from_secs(4);
/// A JobManager lists an ended job for an hour.
const LISTING_WINDOW: Duration = Duration::from_mins(30);

#[derive(Clone, Debug, Default)]
pub struct Submissions {
    attempt: Option<Attempt>,
    failure: Option<Failure>,
    /// Until when no attempt is known to have led to a job.
    fruitless_until: Option<(Millis, crate::Uptime)>,
    /// The start time of a job that was seen as soon as it was submitted.
    pub born: Option<Millis>,
}

/// The last attempt, until the cluster has been asked what came of it.
#[derive(Clone, Copy, Debug)]
struct Attempt {
    /// The time of the attempt before it, if that was still in doubt.
    earlier: Option<Millis>,
    /// When it returned, and how.
    outcome: Option<(Millis, Reply)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reply {
    Accepted,
    Refused,
    Lost,
}

#[derive(Clone, Debug)]
struct Failure {
    generation: i64,
    at: Millis,
    count: u32,
    cause: Arc<str>,
}

impl Pass<'_, Session<'_>> {
    /// Notes how the last pass's attempt went. Until the run is recorded, it counts as a failure.
    pub(super) fn note_outcome(&mut self) {
        let (generation, submissions) = (self.before.generation.unwrap_or_default(), &mut self.host.submissions);
        if let Some(attempt) = submissions.attempt.as_mut().filter(|attempt| attempt.outcome.is_none()) {
            let failed = self.retries.of_kind(crate::StepKind::Submit);
            let reply = match failed {
                Some(failed) if failed.refused => Reply::Refused,
                None if self.retries.just_did(crate::StepKind::Submit) => Reply::Accepted,
                _ => Reply::Lost,
            };
            attempt.outcome = Some((self.now, reply));
            let cause = failed.map_or("Flink did not answer", |failed| &failed.cause).into();
            let earlier = submissions.failure.take().filter(|it| it.generation == generation).map_or(0, |it| it.count);
            submissions.failure = Some(Failure { generation, at: self.now, count: earlier + 1, cause });
        }
    }

    /// `None` once no attempt has led to a job or still can, so that anything may be submitted next.
    pub(super) fn resolve_submission(&mut self, gap: &Gap, deleting: bool) -> Ask<Option<Verdict>> {
        if self.job.job_id.is_none() || self.has_ended() {
            return Ok(None);
        }
        // Apache's operator marks an attempt by this state alone.
        let mut submitted = gap.submitted.or(self.job.state.map(|_| self.ledger.since));
        self.set_submitted(submitted);
        let (listing, outcome) = (self.listing()?, self.host.submissions.attempt.and_then(|attempt| attempt.outcome));
        let listed = listing.as_ref().ok().copied().flatten();
        let cancelled = listed.is_some_and(|job| matches!(job.state, JobState::Cancelling | JobState::Canceled));
        if cancelled && gap.submitted.is_none() && submitted.is_some() {
            // Apache's operator had yet to replace the id of the job that it was giving up.
            self.set_submitted(None);
            self.set_job_state(JobState::Canceled);
            return Ok(None);
        }
        if listed.is_some() || outcome.is_some_and(|(_, reply)| reply == Reply::Accepted) {
            let prompt = outcome.is_some_and(|(at, _)| self.unseen_since(at) < UNSEEN_MARGIN);
            let born = listed.filter(|_| prompt).map(|job| job.start_time);
            self.host.submissions = Submissions { born, ..Default::default() };
            self.record_run(&self.job_id(), None);
            self.out.due = Some(self.now);
            return Ok(Some(submitting()));
        }
        if let Err(verdict) = listing {
            let Some(submitted) = submitted else { return Ok(None) };
            self.watch_outage(submitted)?;
            return Ok(Some(verdict));
        }

        if let Some(Attempt { earlier, outcome: Some((_, Reply::Refused)) }) = self.host.submissions.attempt.take() {
            submitted = earlier;
            self.set_submitted(submitted);
        }
        let Some(mut submitted) = submitted else { return Ok(None) };
        let may_have_run = !self.is_fruitless(submitted)?;
        // The request went out only after the download, so it has its full time from when the attempt returned.
        if let Some((returned, Reply::Lost)) = outcome.filter(|_| !may_have_run) {
            submitted = returned;
            self.set_submitted(Some(submitted));
        }
        let stateless = self.brief.is_stateless();
        if may_have_run && !(deleting || stateless || self.brief.edit.class == Class::Redeploy) {
            let why = "its submission got no answer, and the cluster may since have run the job and forgotten it";
            return Ok(Some(self.uncertain("RestoreFailed", why)));
        }

        let restore = self.stored_restore();
        if !self.elapsed(submitted, self.host.inherited.get(&settings::SUBMISSION_TIMEOUT)) {
            if !(deleting || self.is_edited() || (may_have_run && restore != Restore::Empty)) {
                return self.submit(self.unedited_goal(), &restore).map(Some);
            }
            let message = format!(
                "A submission got no answer and may yet start the job, so Weir waits until {} has passed",
                settings::SUBMISSION_TIMEOUT.name()
            );
            return Ok(Some(Verdict::working("AwaitingSubmission", message)));
        }
        if may_have_run {
            // Its successor must neither write over its checkpoints nor repeat its start.
            self.job.job_id = None;
            if stateless {
                self.store_restore(&Restore::Empty);
                self.ledger.record_restore_mode(UpgradeMode::Stateless);
            }
        }
        self.set_submitted(None);
        Ok(None)
    }

    fn set_submitted(&mut self, submitted: Option<Millis>) {
        if let Phase::Stopped(gap) = &mut self.ledger.phase {
            gap.submitted = submitted;
        }
        match submitted {
            Some(_) => self.set_job_state(JobState::Reconciling),
            None => self.job.state = None,
        }
    }

    fn fruitless_until(&self, submitted: Millis) -> Millis {
        self.host.submissions.fruitless_until.map_or(submitted, |(until, _)| until.max(submitted))
    }

    fn unseen_since(&self, since: Millis) -> Duration {
        let window = self.facts.job_window();
        match self.host.submissions.fruitless_until {
            Some((until, asked)) if until == since => window.answered.since(asked),
            _ => Duration::from_millis(since.abs_diff(time::after(self.now, window.delay))),
        }
    }

    /// Whether a job that is not listed now has never been.
    fn is_fruitless(&mut self, submitted: Millis) -> Ask<bool> {
        let since = self.fruitless_until(submitted);
        let unseen = self.unseen_since(since);
        let fruitless = unseen < UNSEEN_MARGIN || {
            let mut pods = self.facts.pods(Role::JobManager)?.peekable();
            unseen < LISTING_WINDOW
                && pods.peek().is_some()
                && pods.all(|pod| pod.running_since.is_some_and(|started| started <= since))
        };
        if fruitless {
            self.host.submissions.fruitless_until = Some((self.now, self.facts.job_window().asked));
        }
        Ok(fruitless)
    }

    /// No job runs while no JobManager does.
    fn watch_outage(&mut self, submitted: Millis) -> Ask<()> {
        if self.unseen_since(self.fruitless_until(submitted)) < UNSEEN_MARGIN {
            self.elapsed(self.now, UNSEEN_MARGIN / 4);
            if !self.facts.pods(Role::JobManager)?.any(|pod| pod.started) {
                self.host.submissions.fruitless_until = Some((self.now, self.facts.job_window().asked));
            }
        }
        Ok(())
    }

    pub(super) fn submit(&mut self, goal: &Goal<FlinkSessionJobSpec>, restore: &Restore) -> Ask<Verdict> {
        if let Err(verdict) = self.listing()? {
            return Ok(verdict);
        }
        // An edit of the cluster that has yet to be looked at may replace it.
        let looked_at = |cluster: &FlinkDeployment| {
            cluster.status.as_ref().is_some_and(|status| status.observed_generation == cluster.metadata.generation)
                && !is_about_to_go(cluster)
        };
        let Some(job) = goal.spec.job().filter(|_| self.host.cluster.is_some_and(looked_at)) else {
            return Ok(self.cluster_away());
        };

        let failure = self.host.submissions.failure.clone().filter(|it| it.generation == self.generation);
        let stored =
            self.before.stall(&["SubmissionFailed"]).filter(|_| self.before.generation == Some(self.generation));
        // A failure keeps its first wording, since each attempt can name another temporary file.
        let verdict = match (stored, &failure) {
            (Some(stored), _) => stored,
            (None, Some(Failure { count: 2.., cause, .. })) => {
                Verdict::stalled("SubmissionFailed", format!("The job cannot be submitted: {cause}. Weir tries again."))
            }
            _ => submitting(),
        };
        match failure {
            Some(Failure { at, count, .. }) if !self.elapsed(at, backoff(&self.brief.process, count - 1)) => {
                return Ok(verdict);
            }
            Some(_) => {}
            None => self.announce_launch(restore),
        }

        let id = self.job.job_id.clone().filter(|_| !self.has_ended());
        let id = id.unwrap_or_else(|| self.fresh_id("job").simple().to_string());
        self.job.job_id = Some(id.clone());
        let earlier = if let Phase::Stopped(gap) = &self.ledger.phase { gap.submitted } else { None };
        self.host.submissions.attempt = Some(Attempt { earlier, outcome: None });
        self.set_submitted(Some(self.now));
        // The record holds the mode of the restore in place of the user's.
        let job = JobSpec { upgrade_mode: Some(self.brief.desired.spec.upgrade_mode()), ..job.clone() };
        let submission =
            render::submission(&self.owner.name, &job, goal.config.clone(), goal.version, id, restore.savepoint());
        let endpoint = Endpoint { config: self.host.inherited.clone(), ..self.endpoint() };
        self.out.steps.push(Step::Submit(endpoint, Box::new(submission)));
        self.out.due = Some(self.now);
        Ok(verdict)
    }
}

fn submitting() -> Verdict {
    Verdict::working("Submitting", "Submitting the job")
}
