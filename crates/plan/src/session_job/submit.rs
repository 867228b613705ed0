//! What has come of a submission, so that a job runs once whatever reply is lost.
//!
//! The job's id and the time are stored before each attempt. While an attempt may still reach Flink, only the same spec
//! is sent again.

use weir_api::JobState;
use weir_core::config::settings;
use weir_core::render::Role;

use super::host::{Job, Session, submitting};
use super::submissions::{Attempt, Reply, Submissions};
use crate::engine::{Ask, Wait};
use crate::job::{Decision, Doubt, LISTING_WINDOW, StoredPoint, Submission, UNSEEN_MARGIN, unknown_restore_point};
use crate::reason::{Readiness, Reason};
use crate::specs::Class;
use crate::time::{self, Millis};

pub struct Resolution {
    pub decision: Decision,
    pub then: Then,
    pub submissions: Submissions,
}

pub enum Then {
    /// No attempt has led to a job or still can, so anything may be submitted next.
    GoOn,
    Wait(Wait),
    SendAgain,
}

/// `None` unless there may have been an attempt.
pub fn resolve(host: &Session, job: &Job) -> Ask<Option<Resolution>> {
    let (ctx, submissions) = (host.ctx, host.submissions.clone());
    let Some(stopped) = job.state.stopped().filter(|_| job.status.job_id.is_some() && !job.has_ended()) else {
        return Ok(None);
    };
    // Apache's operator marks an attempt by the job's state alone.
    let submitted = stopped.submitted.or(job.status.state.map(|_| job.state.since));
    let (listing, outcome) = (host.listing(job)?, submissions.attempt.and_then(|attempt| attempt.outcome));
    let listed = listing.as_ref().ok().copied().flatten();
    let is_cancelled = listed.is_some_and(|job| matches!(job.state, JobState::Cancelling | JobState::Canceled));
    if is_cancelled && stopped.submitted.is_none() && submitted.is_some() {
        return Ok(Some(resolution(Submission::OfPredecessor, Then::GoOn, submissions)));
    }
    if listed.is_some() || outcome.is_some_and(|(_, reply)| reply == Reply::Accepted) {
        let is_prompt = outcome.is_some_and(|(at, _)| submissions.until_reply(ctx, at) < UNSEEN_MARGIN);
        let submissions =
            Submissions { born: listed.filter(|_| is_prompt).map(|job| job.start_time), ..Default::default() };
        let then = Then::Wait(Wait::from(submitting()).until(ctx.now));
        return Ok(Some(Resolution { decision: Decision::Release(job.id().into()), then, submissions }));
    }

    Ok(Some(match (listing, submitted) {
        (Err(_), None) => resolution(Submission::Void, Then::GoOn, submissions),
        (Err(wait), Some(submitted)) => during_outage(host, submitted, wait)?,
        (Ok(_), submitted) => {
            let submitted = match submissions.attempt {
                Some(Attempt { earlier, outcome: Some((_, Reply::Refused)) }) => earlier,
                _ => submitted,
            };
            let lost_at = outcome.filter(|(_, reply)| *reply == Reply::Lost).map(|(at, _)| at);
            let submissions = Submissions { attempt: None, ..submissions };
            match submitted {
                Some(submitted) => in_doubt(&Session { submissions: &submissions, ..*host }, job, submitted, lost_at)?,
                None => resolution(Submission::Void, Then::GoOn, submissions),
            }
        }
    }))
}

fn resolution(submission: Submission, then: Then, submissions: Submissions) -> Resolution {
    Resolution { decision: Decision::Submission(submission), then, submissions }
}

/// No job runs while no JobManager does.
fn during_outage(host: &Session, submitted: Millis, wait: Wait) -> Ask<Resolution> {
    let (ctx, submissions) = (host.ctx, host.submissions.clone());
    let is_watched = submissions.unseen(ctx, submitted).1 < UNSEEN_MARGIN;
    let is_down = is_watched && !ctx.facts.pods(Role::JobManager)?.any(|pod| pod.started);
    let wait = wait.until(is_watched.then(|| time::after(ctx.now, UNSEEN_MARGIN / 4)));
    let submissions = if is_down { submissions.fruitless(ctx) } else { submissions };
    Ok(resolution(Submission::InDoubt(submitted), Then::Wait(wait), submissions))
}

/// The cluster does not have the job. `lost_at` is when the last attempt returned with no answer, if it did.
fn in_doubt(host: &Session, job: &Job, submitted: Millis, lost_at: Option<Millis>) -> Ask<Resolution> {
    let (ctx, specs, submissions) = (host.ctx, host.ctx.specs, host.submissions.clone());
    let may_have_run = !is_fruitless(host, submitted)?;
    let submissions = if may_have_run { submissions } else { submissions.fruitless(ctx) };
    // The request went out only after the download, so it has its full time from when the attempt returned.
    let submitted = lost_at.filter(|_| !may_have_run).unwrap_or(submitted);
    let timeout = host.submission_timer(submitted);

    let needs_state = ctx.deleted.is_none() && !specs.is_stateless() && specs.edit.class != Class::Redeploy;
    let may_repeat =
        ctx.deleted.is_none() && !specs.is_edited() && (!may_have_run || job.stored_point() == StoredPoint::Empty);
    let (submission, then) = match timeout.pending() {
        _ if may_have_run && needs_state => {
            let unknown = unknown_restore_point(ctx, job, Doubt::SubmissionUnanswered);
            (Submission::InDoubt(submitted), Then::Wait(unknown.into()))
        }
        Some(_) if may_repeat => (Submission::InDoubt(submitted), Then::SendAgain),
        Some(end) => {
            let key = settings::SUBMISSION_TIMEOUT.name();
            let message =
                format!("A submission got no answer and may yet start the job, so Weir waits until {key} has passed");
            let wait = Wait::from(Readiness::reconciling(Reason::AwaitingSubmission, message)).until(end);
            (Submission::InDoubt(submitted), Then::Wait(wait))
        }
        None if may_have_run => (Submission::Forgotten, Then::GoOn),
        None => (Submission::Void, Then::GoOn),
    };
    Ok(resolution(submission, then, submissions))
}

/// Whether a job that is not listed now has never been.
fn is_fruitless(host: &Session, submitted: Millis) -> Ask<bool> {
    let (since, unseen) = host.submissions.unseen(host.ctx, submitted);
    if unseen < UNSEEN_MARGIN {
        return Ok(true);
    }
    let mut pods = host.ctx.facts.pods(Role::JobManager)?.peekable();
    let is_same_process = pods.peek().is_some() && pods.all(|pod| pod.running_since.is_some_and(|it| it <= since));
    Ok(unseen < LISTING_WINDOW && is_same_process)
}
