//! Everything that can be decided about a snapshot.

use std::time::Duration;

use weir_core::flink::Failure;

use crate::engine::Step;
use crate::event::Event;
use crate::reason::Readiness;
use crate::snapshot::context::Awaited;
use crate::time::Millis;

const FIRST_RETRY: Duration = Duration::from_secs(10);
const SLOWEST_RETRY: Duration = Duration::from_mins(5);

#[derive(Debug)]
pub enum Decision {
    /// Its state is final.
    Settled,
    Wait(Readiness, Option<Awaited>),
    /// The last attempt failed, and the next is at this time.
    AwaitRetry(Millis),
    /// The spec is invalid.
    Refuse(Readiness),
    /// It names a savepoint that exists.
    Adopt,
    /// Stores the id and the time of an attempt, then sends it.
    Request {
        id: String,
        since: Millis,
        step: Step,
    },
    Complete(String),
    /// A checkpoint has completed, and this says why its path is unknown.
    CompleteWithoutPath(String),
    Abandon(String),
    Fail(Failure),
    /// Lets the resource go, and leaves its files.
    Release(Option<Event>),
    /// Lets the resource go once Flink has deleted its files.
    Dispose(Step),
}

pub fn retry_delay(failures: i32) -> Duration {
    (FIRST_RETRY * (1 << (failures.clamp(1, 16) - 1))).min(SLOWEST_RETRY)
}

#[cfg(test)]
mod tests {
    #[test]
    fn retries_slow_down_to_a_limit() {
        assert_eq!(
            [1, 2, 5, 6, i32::MAX].map(|failures| super::retry_delay(failures).as_secs()),
            [10, 20, 160, 300, 300]
        );
    }
}
