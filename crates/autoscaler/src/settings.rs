//! The autoscaler's settings, read once a cycle.

use std::collections::BTreeSet;
use std::time::Duration;

use weir_core::config::autoscaler::*;
use weir_core::config::{FlinkConfig, Key, MemorySize, settings};
use weir_core::schedule::Period;

use crate::alignment::Alignment;

/// Spans of time that enter formulas are in seconds.
#[derive(Clone, Debug)]
pub struct Settings {
    pub enabled: bool,
    /// How long the repeats of an event are held back.
    pub event_interval: Duration,
    pub rest_timeout: Option<Duration>,
    /// What is set but ignored, for the log.
    pub notices: Vec<String>,

    /// Why nothing can be decided with these settings.
    pub(crate) fault: Option<String>,
    pub(crate) policy: Policy,
    /// Why decisions are only advice, if they are.
    pub(crate) advises: Option<&'static str>,
    pub(crate) excluded_periods: Vec<Period>,
    pub(crate) history_count: usize,
    pub(crate) history_age: f64,

    pub(crate) window: f64,
    pub(crate) stabilization: f64,
    pub(crate) aggregator: Aggregator,
    pub(crate) observed_lag: f64,
    pub(crate) observed_switch: f64,
    pub(crate) observed_samples: usize,

    pub(crate) utilization: Utilization,
    pub(crate) catch_up: f64,
    pub(crate) backlog: f64,
    pub(crate) restart_time: f64,
    /// The most that a measured restart counts for, if they count.
    pub(crate) restart_limit: Option<f64>,
    /// How many decisions are needed to correct for sublinear scaling, and the lowest coefficient, if that is on.
    pub(crate) scalability: Option<(usize, f64)>,
    pub(crate) alignment: Alignment,

    pub(crate) scale_down_interval: f64,
    pub(crate) scale_down_factor: f64,
    pub(crate) scale_down_factor_is_set: bool,
    pub(crate) scale_up_factor: f64,
    pub(crate) min_parallelism: u32,
    pub(crate) max_parallelism: u32,
    pub(crate) excluded_vertices: BTreeSet<String>,
    pub(crate) blocks_ineffective: bool,
    pub(crate) effectiveness: f64,
    pub(crate) gc_threshold: f64,
    pub(crate) heap_threshold: f64,
    pub(crate) cpu_quota: Option<f64>,
    pub(crate) memory_quota: Option<MemorySize>,
    pub(crate) tuning: Tuning,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Utilization {
    pub min: f64,
    pub target: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub enabled: bool,
    pub overhead: f64,
    pub maximize_managed: bool,
    pub compensate: bool,
}

impl Settings {
    /// The same with scaling off. `why` completes "Not rescaling, because".
    pub fn advising(&self, why: &'static str) -> Self {
        Self { advises: Some(why), ..self.clone() }
    }

    pub fn tunes_memory(&self) -> bool {
        self.tuning.enabled
    }

    /// `config` has every layer of a resource's configuration.
    pub fn read(config: &FlinkConfig) -> Self {
        let whole_seconds = |key: &Key<Duration>| config.get(key).as_secs() as f64;
        let seconds = |key: &Key<Duration>| config.get(key).as_secs_f64();
        let count = |key: &Key<i32>| config.get(key).max(1).unsigned_abs();
        let (target, boundary) = (config.get(&UTILIZATION_TARGET), config.get(&UTILIZATION_BOUNDARY));
        let periods = config.get(&EXCLUDED_PERIODS);
        let periods: Option<Vec<_>> = periods.iter().map(|text| Period::parse(text)).collect();
        let bad_period =
            || periods.is_none().then(|| format!("{} has an entry that is no period", EXCLUDED_PERIODS.name()));

        let mut notices = Vec::new();
        for key in [CUSTOM_EVALUATORS, CUSTOM_EXECUTORS].iter().filter(|key| !config.get(*key).is_empty()) {
            notices.push(format!("{} is ignored, because Weir cannot load Java plugins", key.name()));
        }
        let alignment = Alignment::named(config.text(&ALIGNMENT), config.text(&OLD_ALIGNMENT)).unwrap_or_else(|| {
            notices.push(format!("{} is not BALANCED, EVENLY_SPREAD or OFF, so BALANCED is used", ALIGNMENT.name()));
            Alignment::BALANCED
        });

        Self {
            enabled: config.get(&ENABLED),
            event_interval: config.get(&EVENT_INTERVAL),
            rest_timeout: config.get(&REST_TIMEOUT),
            notices,
            fault: unreadable(config).map(|error| error.to_string()).or_else(bad_period),
            policy: config.get(&settings::AUTOSCALER_POLICY),
            advises: (!config.get(&SCALING_ENABLED)).then_some("job.autoscaler.scaling.enabled is false"),
            excluded_periods: periods.unwrap_or_default(),
            history_count: config.get(&HISTORY_COUNT),
            history_age: seconds(&HISTORY_AGE),
            window: seconds(&WINDOW),
            stabilization: seconds(&STABILIZATION),
            aggregator: config.get(&BUSY_AGGREGATOR),
            observed_lag: whole_seconds(&OBSERVED_LAG_THRESHOLD),
            observed_switch: config.get(&OBSERVED_SWITCH_THRESHOLD),
            observed_samples: config.get(&OBSERVED_MIN_SAMPLES),
            utilization: Utilization {
                min: config.get(&UTILIZATION_MIN).unwrap_or(target - boundary),
                target,
                max: config.get(&UTILIZATION_MAX).unwrap_or(target + boundary),
            },
            catch_up: whole_seconds(&CATCH_UP_DURATION),
            backlog: whole_seconds(&BACKLOG_THRESHOLD),
            restart_time: whole_seconds(&RESTART_TIME),
            restart_limit: config.get(&RESTART_TRACKING).then(|| whole_seconds(&RESTART_TRACKING_LIMIT)),
            scalability: config
                .get(&SCALABILITY_ENABLED)
                .then(|| (config.get(&SCALABILITY_MIN_DECISIONS), config.get(&SCALABILITY_MIN).clamp(0.01, 1.0))),
            alignment,
            scale_down_interval: seconds(&SCALE_DOWN_INTERVAL),
            scale_down_factor: config.get(&SCALE_DOWN_FACTOR).max(0.0),
            scale_down_factor_is_set: config.is_set(&SCALE_DOWN_FACTOR),
            scale_up_factor: config.get(&SCALE_UP_FACTOR).max(0.0),
            min_parallelism: count(&MIN_PARALLELISM),
            max_parallelism: count(&MAX_PARALLELISM),
            excluded_vertices: config.get(&EXCLUDED_VERTICES).into_iter().collect(),
            blocks_ineffective: config.get(&EFFECTIVENESS_ENABLED),
            effectiveness: config.get(&EFFECTIVENESS_THRESHOLD),
            gc_threshold: config.get(&GC_THRESHOLD),
            heap_threshold: config.get(&HEAP_THRESHOLD),
            cpu_quota: config.get(&CPU_QUOTA),
            memory_quota: config.get(&MEMORY_QUOTA),
            tuning: Tuning {
                enabled: config.get(&TUNING_ENABLED),
                overhead: config.get(&TUNING_OVERHEAD).max(0.0),
                maximize_managed: config.get(&TUNING_MAXIMIZE_MANAGED),
                compensate: config.get(&TUNING_COMPENSATION),
            },
        }
    }
}
