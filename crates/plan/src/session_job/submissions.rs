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
            None => (submitted, until_reply(ctx, submitted)),
        }
    }

    /// Once this reconcile has found that no attempt has led to a job.
    pub fn fruitless(self, ctx: &SessionContext) -> Self {
        Self { fruitless_until: Some((ctx.now, ctx.facts.job_window().asked)), ..self }
    }
}

/// From `time` to the last reply of this reconcile.
pub fn until_reply(ctx: &SessionContext, time: Millis) -> Duration {
    time::distance(time, time::after(ctx.now, ctx.facts.job_window().delay))
}
