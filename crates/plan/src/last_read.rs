//! Spares the calls to Flink whose answers change only along with a job's tasks.

use std::time::Duration;

use weir_api::JobState;
use weir_core::flink::Job;

use crate::time::{self, Millis};

/// Longer than Flink's caches, by default, lag behind its list of jobs.
const SETTLING: Duration = Duration::from_secs(10);
/// For whatever changes with no sign in that list.
const REFRESH: Duration = Duration::from_mins(5);

/// When such a call was last answered, and how the job stood.
#[derive(Clone, Copy, Debug)]
pub struct LastRead {
    pub at: Millis,
    modified: i64,
    /// Since when it had stood so.
    since: Millis,
}

impl LastRead {
    /// For a call that has just been answered.
    pub fn next(last: Option<Self>, job: &Job, now: Millis) -> Self {
        let since = last.filter(|last| last.is_of(job)).map_or(now, |last| last.since);
        Self { at: now, modified: job.modified, since }
    }

    /// Whether the answer would be the same.
    pub fn still_holds(self, job: &Job, now: Millis) -> bool {
        self.is_of(job) && time::between(self.since, self.at) >= SETTLING && time::distance(self.at, now) < REFRESH
    }

    fn is_of(self, job: &Job) -> bool {
        let all_run =
            job.state == JobState::Running && job.tasks.running.saturating_add(job.tasks.finished) >= job.tasks.total;
        all_run && job.modified == self.modified
    }
}

#[cfg(test)]
mod tests {
    use weir_core::flink::Tasks;

    use super::*;

    /// The seconds at which the call is made, with a poll every 15.
    fn reads(until: i64, job_at: impl Fn(i64) -> (i64, u32)) -> Vec<i64> {
        let mut last = None;
        let reads = |second: &i64| {
            let ((modified, running), now) = (job_at(*second), second * 1000);
            let tasks = Tasks { total: 2, running, ..Tasks::default() };
            let job =
                Job { id: "id".into(), name: "job".into(), state: JobState::Running, start_time: 0, modified, tasks };
            let is_due = !last.is_some_and(|last: LastRead| last.still_holds(&job, now));
            last = if is_due { Some(LastRead::next(last, &job, now)) } else { last };
            is_due
        };
        (0..=until).step_by(15).filter(reads).collect()
    }

    #[test]
    fn a_change_is_read_at_once_and_again_when_flinks_cache_has_it() {
        assert_eq!(reads(400, |_| (1, 2)), [0, 15, 315]);
        assert_eq!(reads(200, |second| (if second < 100 { 1 } else { 2 }, 2)), [0, 15, 105, 120]);
    }

    #[test]
    fn a_job_that_lacks_a_task_is_always_read() {
        assert_eq!(reads(60, |_| (1, 1)), [0, 15, 30, 45, 60]);
    }
}
