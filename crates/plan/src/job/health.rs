//! The health check: too many restarts, or no checkpoint for too long.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use weir_core::config::{FlinkConfig, keys, settings};
use weir_core::flink::JobCounters;

use crate::time::{self, Millis};

/// `clusterInfo.ClusterHealthInfo`, in the format of Apache's operator.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Health {
    time_stamp: Millis,
    /// The count at the start of the current window.
    num_restarts: u64,
    num_restarts_evaluation_time_stamp: Millis,
    num_completed_checkpoints: u64,
    num_completed_checkpoints_increased_time_stamp: Millis,
    health_result: Finding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Finding {
    healthy: bool,
    error: Option<String>,
}

impl Default for Finding {
    fn default() -> Self {
        Self { healthy: true, error: None }
    }
}

impl Health {
    /// Why the job should be restarted, if it should.
    pub fn problem(&self) -> Option<&str> {
        self.health_result.error.as_deref()
    }

    pub fn start(counters: JobCounters, now: Millis) -> Self {
        Self {
            time_stamp: now,
            num_restarts: counters.restarts,
            num_restarts_evaluation_time_stamp: now,
            num_completed_checkpoints: counters.completed_checkpoints,
            num_completed_checkpoints_increased_time_stamp: now,
            health_result: Finding::default(),
        }
    }

    pub fn next(
        mut self,
        counters: JobCounters,
        config: &FlinkConfig,
        interval: Option<Duration>,
        now: Millis,
    ) -> Self {
        self.time_stamp = now;
        let mut problem = None;

        let window = config.get(&settings::HEALTH_RESTARTS_WINDOW);
        let elapsed = time::between(self.num_restarts_evaluation_time_stamp, now);
        let share = if elapsed > window { window.div_duration_f64(elapsed) } else { 1.0 };
        let restarts = counters.restarts.saturating_sub(self.num_restarts) as f64 * share;
        if restarts > config.get(&settings::HEALTH_RESTARTS_THRESHOLD).into() {
            problem = Some("it restarts more often than the health check allows");
        } else if elapsed > window || counters.restarts < self.num_restarts {
            self.num_restarts = counters.restarts;
            self.num_restarts_evaluation_time_stamp = now;
        }

        // A count that falls belongs to a new JobManager, which gets a new window.
        if counters.completed_checkpoints != self.num_completed_checkpoints {
            self.num_completed_checkpoints = counters.completed_checkpoints;
            self.num_completed_checkpoints_increased_time_stamp = now;
        }
        let idle = time::between(self.num_completed_checkpoints_increased_time_stamp, now);
        if checkpoint_window(config, interval).is_some_and(|window| idle > window) {
            problem = problem.or(Some("it has completed no checkpoint for longer than the health check allows"));
        }
        self.health_result = Finding { healthy: problem.is_none(), error: problem.map(Into::into) };
        self
    }
}

/// Never shorter than the time that Flink itself would give the job.
fn checkpoint_window(config: &FlinkConfig, interval: Option<Duration>) -> Option<Duration> {
    let configured = config.get(&settings::HEALTH_CHECKPOINT_PROGRESS_WINDOW);
    let attempts = config.get(&keys::TOLERABLE_FAILED_CHECKPOINTS).max(0).unsigned_abs().saturating_add(2);
    let least = interval.map(|interval| interval.max(config.get(&keys::CHECKPOINT_TIMEOUT)).saturating_mul(attempts));
    configured.max(least).filter(|_| config.get(&settings::HEALTH_CHECKPOINT_PROGRESS_ENABLED))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Millis = 60_000;

    fn healthy_after(samples: &[(Millis, u64, u64)], interval: Option<Duration>) -> bool {
        let start = Health::start(JobCounters::default(), 0);
        let last = samples.iter().fold(start, |health, &(minutes, restarts, completed_checkpoints)| {
            health.next(
                JobCounters { restarts, completed_checkpoints },
                &FlinkConfig::default(),
                interval,
                minutes * MINUTE,
            )
        });
        last.health_result.healthy
    }

    #[test]
    fn restarts_are_counted_per_window() {
        assert!(healthy_after(&[(1, 64, 0)], None));
        assert!(!healthy_after(&[(1, 65, 0)], None));
        assert!(healthy_after(&[(4, 128, 0)], None), "scaled down to the window");
        assert!(healthy_after(&[(3, 60, 0), (4, 120, 0)], None), "the baseline renews");
        assert!(!healthy_after(&[(3, 60, 0), (4, 1, 0), (5, 66, 0)], None), "a falling count resets it");
    }

    #[test]
    fn checkpoints_must_progress_only_where_there_are_any() {
        let interval = Some(Duration::from_secs(10));
        assert!(healthy_after(&[(1, 0, 5), (21, 0, 5)], interval));
        assert!(!healthy_after(&[(1, 0, 5), (22, 0, 5)], interval));
        assert!(healthy_after(&[(1, 0, 5), (22, 0, 6)], interval));
        assert!(healthy_after(&[(600, 0, 0)], None));
    }

    #[test]
    fn the_stored_form_is_apaches() {
        assert_eq!(
            serde_json::to_string(&Health::start(JobCounters { restarts: 1, completed_checkpoints: 2 }, 3)).unwrap(),
            concat!(
                r#"{"timeStamp":3,"numRestarts":1,"numRestartsEvaluationTimeStamp":3,"numCompletedCheckpoints":2,"#,
                r#""numCompletedCheckpointsIncreasedTimeStamp":3,"healthResult":{"healthy":true,"error":null}}"#
            )
        );
    }
}
