//! Spreads polls over their interval. After a start they would otherwise come all at once, and stay together.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use tokio::time::Instant;
use weir_runtime::Key;

/// Polls come in batches. One that finds the processor's caches cold costs twice as much, and session jobs that are polled
/// together share their cluster's list of jobs.
const BATCH: Duration = Duration::from_secs(1);
/// Anything quicker is not routine.
const SHORTEST: Duration = Duration::from_secs(2);

/// When a resource that polls at `interval` is next due: at its own moment of each interval, counted from `origin`. That
/// is never later than a whole interval from `now`.
pub(super) fn next_poll(key: &Key, interval: Duration, origin: Instant, now: Instant) -> Option<Instant> {
    if interval < SHORTEST {
        return now.checked_add(interval);
    }
    let (period, batch) = (interval.as_nanos(), BATCH.as_nanos());
    let moment = u128::from(BuildHasherDefault::<DefaultHasher>::default().hash_one(key)) % (period / batch) * batch;
    let since_last = (now.duration_since(origin).as_nanos() + period - moment) % period;
    now.checked_add(interval.saturating_sub(Duration::from_nanos(since_last.try_into().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_secs(15);

    #[test]
    fn resources_that_start_together_are_spread_within_one_interval() {
        let (origin, mut per_second) = (Instant::now(), [0; 15]);
        for number in 0..15_000 {
            let due = next_poll(&Key::new("ns", format!("job-{number}")), INTERVAL, origin, origin).unwrap();
            assert!(due > origin && due <= origin + INTERVAL);
            per_second[(due - origin).as_secs() as usize % 15] += 1;
        }
        assert!(per_second.iter().all(|polls| (850..1150).contains(polls)), "{per_second:?}");
    }

    #[test]
    fn a_resource_keeps_its_moment_however_long_its_reconcile_takes() {
        let (origin, key) = (Instant::now(), Key::new("ns", "orders"));
        let first = next_poll(&key, INTERVAL, origin, origin).unwrap();
        for reconcile in [Duration::ZERO, Duration::from_millis(3), Duration::from_secs(14)] {
            assert_eq!(next_poll(&key, INTERVAL, origin, first + reconcile), Some(first + INTERVAL));
        }
    }
}
