//! The delays between retries, and between polls.

use std::time::Duration;

use weir_core::config::{FlinkConfig, settings};

/// The quickest poll, while something is in flight.
pub const FAST_POLL: Duration = Duration::from_millis(250);
/// Polling eases off to this fraction of the time since anything moved.
const EASING: u32 = 20;
/// Retries slow down to this, unless the settings say otherwise, and never stop.
const MAX_BACKOFF: Duration = Duration::from_mins(5);

pub fn backoff(config: &FlinkConfig, retry: u32) -> Duration {
    let growth = config.get(&settings::RETRY_INTERVAL_MULTIPLIER).max(1.0).powf(retry.saturating_sub(1).into());
    let cap = config.get(&settings::RETRY_MAX_INTERVAL).unwrap_or(MAX_BACKOFF);
    let delay = config.get(&settings::RETRY_INITIAL_INTERVAL).as_secs_f64() * growth;
    Duration::try_from_secs_f64(delay).map_or(cap, |delay| delay.min(cap)).max(FAST_POLL)
}

/// The delay between looks at something in flight, which has not moved for `still`.
pub fn poll_interval(config: &FlinkConfig, still: Duration) -> Duration {
    let slowest = config.get(&settings::PROGRESS_CHECK_INTERVAL).min(config.get(&settings::RECONCILE_INTERVAL));
    (still / EASING).min(slowest).max(FAST_POLL)
}
