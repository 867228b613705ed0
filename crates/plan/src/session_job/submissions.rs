//! What is remembered of a job's submissions.

use std::sync::Arc;
use std::time::Duration;

use weir_api::FlinkSessionJobSpec;

use crate::context::Context;
use crate::engine::StepKind;
use crate::time::{self, Millis, Uptime};

pub type SessionContext<'a> = Context<'a, FlinkSessionJobSpec>;

#[derive(Clone, Debug, Default)]
pub struct Submissions {
    pub attempt: Option<Attempt>,
    pub failure: Option<Failure>,
    /// Until when no attempt is known to have led to a job, on both clocks.
    pub fruitless_until: Option<(Millis, Uptime)>,
    /// When the first attempt that is still in doubt was made, on both clocks.
    pub first_sent: Option<(Millis, Uptime)>,
    /// The start time of a job that was seen as soon as it was submitted.
    pub born: Option<Millis>,
}

/// The last attempt, until the cluster has been asked what came of it.
#[derive(Clone, Copy, Debug)]
pub struct Attempt {
    /// The time of the attempt before it, if that was still in doubt.
    pub earlier: Option<Millis>,
    /// When it returned, and how.
    pub outcome: Option<(Millis, Reply)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Accepted,
    Refused,
    Lost,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub generation: i64,
    pub at: Millis,
    pub count: u32,
    pub cause: Arc<str>,
}

impl Submissions {
    /// With the reply to the last reconcile's attempt. Until the run is recorded, that counts as a failure.
    pub fn with_reply(self, ctx: &SessionContext) -> Self {
        let Some(attempt) = self.attempt.filter(|attempt| attempt.outcome.is_none()) else { return self };
        let (generation, failed) = (ctx.previous.generation.unwrap_or_default(), ctx.retries.of_kind(StepKind::Submit));
        let reply = match failed {
            Some(failed) if failed.refused => Reply::Refused,
            None if ctx.retries.just_did(StepKind::Submit) => Reply::Accepted,
            _ => Reply::Lost,
        };
        let cause = failed.map_or("Flink did not answer", |failed| &failed.cause).into();
        let earlier = self.failure.filter(|it| it.generation == generation).map_or(0, |it| it.count);
        let failure = Some(Failure { generation, at: ctx.now, count: earlier + 1, cause });
        Self { attempt: Some(Attempt { outcome: Some((ctx.now, reply)), ..attempt }), failure, ..self }
    }

    /// Since when a job could have come of the attempt that was `submitted` then, unseen, and for how long up to the
    /// last reply.
    pub fn unseen(&self, ctx: &SessionContext, submitted: Millis) -> (Millis, Duration) {
        match self.fruitless_until.filter(|(until, _)| *until >= submitted) {
            Some((until, asked)) => (until, ctx.facts.job_window().answered.since(asked)),
            None => (submitted, self.until_reply(ctx, submitted)),
        }
    }

    /// Once this reconcile has found that no attempt has led to a job.
    pub fn fruitless(self, ctx: &SessionContext) -> Self {
        Self { fruitless_until: Some((ctx.now, ctx.facts.job_window().asked)), ..self }
    }

    /// With an attempt that this reconcile makes. `earlier` is the time of one that is still in doubt.
    pub fn with_attempt(self, ctx: &SessionContext, earlier: Option<Millis>) -> Self {
        let first_sent = self.first_sent.filter(|_| earlier.is_some()).or(Some((ctx.now, ctx.facts.began())));
        Self { attempt: Some(Attempt { earlier, outcome: None }), first_sent, ..self }
    }

    /// At most how long it is from `time` to the last reply of this reconcile. Status has only wall-clock times, so any
    /// step that the wall clock has made since the first attempt is added.
    pub fn until_reply(&self, ctx: &SessionContext, time: Millis) -> Duration {
        let expected = self.first_sent.map(|(wall, uptime)| time::after(wall, ctx.facts.began().since(uptime)));
        let step = time::distance(expected.unwrap_or(ctx.now), ctx.now);
        time::distance(time, time::after(ctx.now, ctx.facts.job_window().delay)).saturating_add(step)
    }
}
