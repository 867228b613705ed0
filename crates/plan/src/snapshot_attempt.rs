//! One request for a snapshot, and what has become of it. Its id is stored before it is sent, and Flink takes one
//! snapshot for each id, so sending it again is idempotent for as long as Flink remembers.

use std::time::Duration;

use weir_api::{CheckpointType, SavepointFormat};
use weir_core::config::keys;
use weir_core::flink::{Failure, Operation, RestError, SavepointRequest};
use weir_core::savepoint_path;

use crate::engine::{Ask, Flink, FlinkStep, Retries, Step};
use crate::reason::root_cause;
use crate::snapshot_resource::Kind;
use crate::time::{self, Millis};

/// After this many refused requests in a row, an attempt has failed.
pub const MAX_REQUESTS: u32 = 3;
/// How far the stored time of an attempt may be from Flink's time for it: the two clocks, and the way there.
const LEEWAY: Duration = Duration::from_secs(15);

pub struct Attempt<'a> {
    pub flink: Flink<'a>,
    pub job: &'a str,
    pub kind: Kind,
    pub id: &'a str,
    pub since: Millis,
    pub directory: &'a str,
    pub format: SavepointFormat,
    /// Unset, that of the job's periodic checkpoints.
    pub checkpoint_type: Option<CheckpointType>,
}

pub enum Outcome {
    /// The request has not arrived.
    NotReceived,
    Pending,
    Unreachable(String),
    Savepoint(String),
    Checkpoint(i64),
    Failed(Failure),
}

impl Attempt<'_> {
    pub fn request(&self) -> Step {
        let (job, trigger_id) = (self.job.into(), self.id.into());
        let step = match self.kind {
            Kind::Savepoint => FlinkStep::Savepoint {
                job,
                request: SavepointRequest { trigger_id, directory: self.directory.into(), format: self.format },
            },
            Kind::Checkpoint => FlinkStep::Checkpoint { job, trigger_id, type_: self.checkpoint_type },
        };
        self.flink.step(step)
    }

    /// The time to store before the request is sent again.
    pub fn resent(&self, now: Millis) -> Millis {
        if time::between(self.since, now) > LEEWAY / 2 { now } else { self.since }
    }

    /// `started` is when Flink started the job that runs now.
    pub fn outcome(&self, retries: &Retries, started: Option<Millis>, now: Millis) -> Ask<Outcome> {
        let known = match self.kind {
            Kind::Savepoint => known(self.flink.savepoint(self.job, self.id)?, Outcome::Savepoint),
            Kind::Checkpoint => known(self.flink.checkpoint(self.job, self.id)?, Outcome::Checkpoint),
        };
        if let Some(outcome) = known {
            return Ok(outcome);
        }
        if let Some(failed) = retries.of(&self.request()).filter(|failed| failed.count >= MAX_REQUESTS) {
            return Ok(Outcome::Failed(failure(failed.cause.clone())));
        }
        // One checkpoint too many leaves nothing behind.
        if self.kind == Kind::Checkpoint {
            return Ok(Outcome::NotReceived);
        }
        if started.is_some_and(|started| started > self.since) {
            return Ok(self.lost("Flink has started the job again"));
        }
        if time::between(self.since, now) < self.flink.config.get(&keys::RESULT_EXPIRY) {
            return Ok(Outcome::NotReceived);
        }
        self.recollect()
    }

    /// Flink may have forgotten the result by now, but it still names the job's newest savepoint.
    fn recollect(&self) -> Ask<Outcome> {
        let newest = match self.flink.checkpoints(self.job)? {
            Ok(checkpoints) => checkpoints.savepoint.as_ref().filter(|it| time::after(it.time, LEEWAY) >= self.since),
            Err(error) => return Ok(Outcome::Unreachable(error.to_string())),
        };
        let Some(newest) = newest else { return Ok(Outcome::NotReceived) };
        let is_ours = |it: &String| {
            newest.time <= time::after(self.since, LEEWAY) && savepoint_path::is_within(it, self.directory)
        };
        Ok(newest
            .path
            .clone()
            .filter(is_ours)
            .map_or_else(|| self.lost("Flink has forgotten its result"), Outcome::Savepoint))
    }

    fn lost(&self, why: &str) -> Outcome {
        Outcome::Failed(failure(format!("{why}, so it may or may not have completed in {}", self.directory)))
    }
}

fn known<T: Clone>(answer: Result<&Operation<T>, &RestError>, taken: fn(T) -> Outcome) -> Option<Outcome> {
    Some(match answer {
        Ok(Operation::Unknown) => return None,
        Ok(Operation::InProgress) => Outcome::Pending,
        Ok(Operation::Completed(result)) => taken(result.clone()),
        Ok(Operation::Failed(failure)) => Outcome::Failed(failure.clone()),
        Err(error) => Outcome::Unreachable(error.to_string()),
    })
}

/// A failure that Flink did not report, and so has no class.
pub fn failure(message: impl Into<String>) -> Failure {
    Failure { message: message.into(), ..Failure::default() }
}

/// Completes "it failed: ...".
pub fn cause(failure: &Failure) -> String {
    if failure.class.is_empty() { failure.message.clone() } else { root_cause(failure) }
}
