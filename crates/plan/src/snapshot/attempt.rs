//! One request for a snapshot, and what has become of it. Its id is stored before it is sent, and Flink takes one
//! snapshot for each id, so sending it again is harmless for as long as Flink remembers.

use std::time::Duration;

use weir_api::{CheckpointType, SavepointFormat};
use weir_core::config::keys;
use weir_core::flink::{Failure, Operation, RestError, SavepointRequest};

use super::{Kind, path};
use crate::time::{self, Millis};
use crate::{Ask, Endpoint, Facts, FlinkStep, Retries, Step};

/// After this many refused requests in a row, an attempt has failed.
const MAX_REQUESTS: u32 = 3;
/// How far the stored time of an attempt may be from Flink's time for it: the two clocks, and the way there.
const LEEWAY: Duration = Duration::from_secs(15);

pub struct Attempt<'a> {
    pub endpoint: Endpoint,
    pub job: &'a str,
    pub kind: Kind,
    pub id: &'a str,
    pub since: Millis,
    pub directory: &'a str,
    pub format: SavepointFormat,
    pub checkpoint_type: CheckpointType,
}

pub enum Fate {
    /// The request has not arrived.
    Unheard,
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
        Step::Flink(self.endpoint.clone(), step)
    }

    /// The time to store before the request is sent again.
    pub fn resent(&self, now: Millis) -> Millis {
        if time::between(self.since, now) > LEEWAY / 2 { now } else { self.since }
    }

    /// `started` is when Flink started the job that runs now.
    pub fn fate(&self, facts: &Facts, retries: &Retries, started: Option<Millis>, now: Millis) -> Ask<Fate> {
        let flink = crate::engine::Flink { facts, cluster: &self.endpoint.cluster, config: &self.endpoint.config };
        let known = match self.kind {
            Kind::Savepoint => known(flink.savepoint(self.job, self.id)?, Fate::Savepoint),
            Kind::Checkpoint => known(flink.checkpoint(self.job, self.id)?, Fate::Checkpoint),
        };
        if let Some(fate) = known {
            return Ok(fate);
        }
        if let Some(failed) = retries.of(&self.request()).filter(|failed| failed.count >= MAX_REQUESTS) {
            return Ok(Fate::Failed(failure(failed.cause.clone())));
        }
        // One checkpoint too many leaves nothing behind.
        if self.kind == Kind::Checkpoint {
            return Ok(Fate::Unheard);
        }
        if started.is_some_and(|started| started > self.since) {
            return Ok(self.lost("Flink has started the job again"));
        }
        if time::between(self.since, now) < self.endpoint.config.get(&keys::RESULT_EXPIRY) {
            return Ok(Fate::Unheard);
        }
        self.recollect(flink)
    }

    /// Flink may have forgotten the result by now, but it still names the job's newest savepoint.
    fn recollect(&self, flink: crate::engine::Flink) -> Ask<Fate> {
        let newest = match flink.checkpoints(self.job)? {
            Ok(checkpoints) => checkpoints.savepoint.as_ref().filter(|it| time::after(it.time, LEEWAY) >= self.since),
            Err(error) => return Ok(Fate::Unreachable(error.to_string())),
        };
        let Some(newest) = newest else { return Ok(Fate::Unheard) };
        let is_ours =
            |it: &String| newest.time <= time::after(self.since, LEEWAY) && path::is_within(it, self.directory);
        Ok(newest
            .path
            .clone()
            .filter(is_ours)
            .map_or_else(|| self.lost("Flink has forgotten its result"), Fate::Savepoint))
    }

    fn lost(&self, why: &str) -> Fate {
        Fate::Failed(failure(format!("{why}, so it may or may not have completed in {}", self.directory)))
    }
}

fn known<T: Clone>(answer: Result<&Operation<T>, &RestError>, taken: fn(T) -> Fate) -> Option<Fate> {
    Some(match answer {
        Ok(Operation::Unknown) => return None,
        Ok(Operation::InProgress) => Fate::Pending,
        Ok(Operation::Completed(result)) => taken(result.clone()),
        Ok(Operation::Failed(failure)) => Fate::Failed(failure.clone()),
        Err(error) => Fate::Unreachable(error.to_string()),
    })
}

/// A failure that Flink did not report, and so has no class.
pub fn failure(message: impl Into<String>) -> Failure {
    Failure { message: message.into(), ..Failure::default() }
}

/// Completes "it failed: ...".
pub fn cause(failure: &Failure) -> String {
    if failure.class.is_empty() { failure.message.clone() } else { crate::verdict::root_cause(failure) }
}
