//! The autoscaler's settings: every key under `job.autoscaler.`.

use std::time::Duration;

use super::{FlinkConfig, Key, MemorySize, ValueError};

pub const PREFIX: &str = "job.autoscaler.";

/// Under these, the rest of a key is a plugin's to choose.
pub const PLUGIN_PREFIXES: [&str; 3] =
    ["metrics.custom-evaluator.", "scaling.custom-executor.", "scaling.parallelism-alignment.mode."];

/// How decisions are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// As Apache's operator makes them.
    #[default]
    Compatible,
    Adaptive,
}

/// Which subtask's busy time stands for its vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aggregator {
    #[default]
    Max,
    Avg,
    Min,
}

macro_rules! keys {
    ($($constant:ident: $type:ty = $name:literal $(, default $default:literal)?;)*) => {
        $(pub const $constant: Key<$type> = Key::new(&[
            concat!("job.autoscaler.", $name),
            concat!("kubernetes.operator.job.autoscaler.", $name),
        ])$(.or($default))?;)*

        /// Every key after the prefix.
        pub const NAMES: &[&str] =
            &[$($name,)* "utilization.target", "target.utilization", "scale-down.interval", "scale-up.grace-period"];

        /// The first value that cannot be read. Nothing is decided then, since its default may be far from what is meant.
        pub fn unreadable(config: &FlinkConfig) -> Option<ValueError> {
            let others = || config.error_in(&UTILIZATION_TARGET).or(config.error_in(&SCALE_DOWN_INTERVAL));
            None$(.or_else(|| config.error_in(&$constant)))*.or_else(others)
        }
    };
}

pub const UTILIZATION_TARGET: Key<f64> = Key::new(&[
    "job.autoscaler.utilization.target",
    "kubernetes.operator.job.autoscaler.utilization.target",
    "kubernetes.operator.job.autoscaler.target.utilization",
    "job.autoscaler.target.utilization",
])
.or("0.7");

pub const SCALE_DOWN_INTERVAL: Key<Duration> = Key::new(&[
    "job.autoscaler.scale-down.interval",
    "kubernetes.operator.job.autoscaler.scale-up.grace-period",
    "kubernetes.operator.job.autoscaler.scale-down.interval",
    "job.autoscaler.scale-up.grace-period",
])
.or("1h");

keys! {
    ENABLED: bool = "enabled", default "false";
    SCALING_ENABLED: bool = "scaling.enabled", default "true";
    EXCLUDED_PERIODS: Vec<String> = "excluded.periods";
    EVENT_INTERVAL: Duration = "scaling.event.interval", default "30min";
    REST_TIMEOUT: Option<Duration> = "flink.rest-client.timeout";
    HISTORY_COUNT: usize = "history.max.count", default "3";
    HISTORY_AGE: Duration = "history.max.age", default "24h";

    // Measuring
    WINDOW: Duration = "metrics.window", default "15min";
    STABILIZATION: Duration = "stabilization.interval", default "5min";
    BUSY_AGGREGATOR: Aggregator = "metrics.busy-time.aggregator", default "MAX";
    OBSERVED_LAG_THRESHOLD: Duration = "observed-true-processing-rate.lag-threshold", default "30s";
    OBSERVED_SWITCH_THRESHOLD: f64 = "observed-true-processing-rate.switch-threshold", default "0.15";
    OBSERVED_MIN_SAMPLES: usize = "observed-true-processing-rate.min-observations", default "2";

    // Sizing
    UTILIZATION_MAX: Option<f64> = "utilization.max";
    UTILIZATION_MIN: Option<f64> = "utilization.min";
    UTILIZATION_BOUNDARY: f64 = "target.utilization.boundary", default "0.3";
    CATCH_UP_DURATION: Duration = "catch-up.duration", default "30min";
    BACKLOG_THRESHOLD: Duration = "backlog-processing.lag-threshold", default "5min";
    RESTART_TIME: Duration = "restart.time", default "5min";
    RESTART_TRACKING: bool = "restart.time-tracking.enabled", default "false";
    RESTART_TRACKING_LIMIT: Duration = "restart.time-tracking.limit", default "15min";
    SCALABILITY_ENABLED: bool = "observed-scalability.enabled", default "false";
    SCALABILITY_MIN_DECISIONS: usize = "observed-scalability.min-observations", default "3";
    SCALABILITY_MIN: f64 = "observed-scalability.coefficient-min", default "0.5";
    ALIGNMENT: Option<String> = "scaling.parallelism-alignment.mode";
    OLD_ALIGNMENT: Option<String> = "scaling.key-group.partitions.adjust.mode";

    // Limits
    SCALE_DOWN_FACTOR: f64 = "scale-down.max-factor", default "0.6";
    SCALE_UP_FACTOR: f64 = "scale-up.max-factor", default "100000";
    MIN_PARALLELISM: i32 = "vertex.min-parallelism", default "1";
    MAX_PARALLELISM: i32 = "vertex.max-parallelism", default "200";
    EXCLUDED_VERTICES: Vec<String> = "vertex.exclude.ids";
    EFFECTIVENESS_ENABLED: bool = "scaling.effectiveness.detection.enabled", default "false";
    EFFECTIVENESS_THRESHOLD: f64 = "scaling.effectiveness.threshold", default "0.1";
    GC_THRESHOLD: f64 = "memory.gc-pressure.threshold", default "1.0";
    HEAP_THRESHOLD: f64 = "memory.heap-usage.threshold", default "1.0";
    CPU_QUOTA: Option<f64> = "quota.cpu";
    MEMORY_QUOTA: Option<MemorySize> = "quota.memory";

    // Memory tuning
    TUNING_ENABLED: bool = "memory.tuning.enabled", default "false";
    TUNING_OVERHEAD: f64 = "memory.tuning.overhead", default "0.2";
    TUNING_MAXIMIZE_MANAGED: bool = "memory.tuning.maximize-managed-memory", default "false";
    TUNING_COMPENSATION: bool = "memory.tuning.scale-down-compensation.enabled", default "true";

    // Java plugins, which are not loaded
    CUSTOM_EVALUATORS: Vec<String> = "metrics.custom-evaluators";
    CUSTOM_EXECUTORS: Vec<String> = "scaling.custom-executors";
}
