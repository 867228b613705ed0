//! Time as status stores it.

use std::time::Duration;

use jiff::Timestamp;

/// Milliseconds since the epoch.
pub type Millis = i64;

/// Saturates, since a user may configure any duration.
pub fn after(time: Millis, duration: Duration) -> Millis {
    time.saturating_add(duration.as_millis().try_into().unwrap_or(Millis::MAX))
}

/// Zero if `to` comes first.
pub fn between(from: Millis, to: Millis) -> Duration {
    Duration::from_millis(to.saturating_sub(from).try_into().unwrap_or(0))
}

/// RFC 3339 in whole seconds, as conditions have it.
pub fn format(time: Millis) -> String {
    Timestamp::from_second(time / 1000).unwrap_or_default().to_string()
}

/// A time on a clock that never steps, counted from any fixed moment of the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uptime(pub Duration);

impl Uptime {
    /// Zero if `earlier` is not.
    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration))
    }
}
