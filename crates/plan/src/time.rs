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

/// How far apart two times are. Where a short span proves something, a clock that has stepped back must not pass for one.
pub fn distance(one: Millis, other: Millis) -> Duration {
    Duration::from_millis(one.abs_diff(other))
}

/// RFC 3339 in whole seconds, as conditions have it.
pub fn format(time: Millis) -> String {
    Timestamp::from_second(time / 1000).unwrap_or_default().to_string()
}

/// From RFC 3339.
pub fn parse(text: &str) -> Option<Millis> {
    text.parse().ok().map(Timestamp::as_millisecond)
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

/// A span of time, as it stands at one reconcile. Asking it anything starts nothing and schedules nothing.
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    end: Millis,
    now: Millis,
}

impl Timer {
    pub fn new(start: Millis, duration: Duration, now: Millis) -> Self {
        Self { end: after(start, duration), now }
    }

    pub fn has_expired(self) -> bool {
        self.now >= self.end
    }

    /// When it expires, unless it has.
    pub fn pending(self) -> Option<Millis> {
        (!self.has_expired()).then_some(self.end)
    }
}
