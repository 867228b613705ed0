//! The rate limit. It holds back only the reconciles that related objects ask of a settled resource.

use std::time::Duration;

use tokio::time::Instant;

#[derive(Clone, Copy)]
pub(super) struct RateLimit {
    /// For each period; 0 for no limit.
    pub(super) reconciles: u32,
    pub(super) period: Duration,
    /// A resource that asks for its next reconcile sooner than this has something in flight.
    pub(super) routine: Duration,
}

/// What one resource has used of the limit.
#[derive(Default)]
pub(super) struct Allowance {
    period_ends: Option<Instant>,
    used: u32,
    in_flight: bool,
}

impl Allowance {
    /// When the next reconcile that a related object asks for may run, if not now.
    pub(super) fn postponed(&self, limit: RateLimit, now: Instant) -> Option<Instant> {
        self.period_ends.filter(|end| *end > now && !self.in_flight && (1..=self.used).contains(&limit.reconciles))
    }

    pub(super) fn is_in_flight(&self) -> bool {
        self.in_flight
    }

    pub(super) fn spend(&mut self, limit: RateLimit, now: Instant) {
        if self.period_ends.is_none_or(|end| end <= now) {
            (self.period_ends, self.used) = (now.checked_add(limit.period), 0);
        }
        self.used = self.used.saturating_add((!self.in_flight).into());
    }

    pub(super) fn note_requeue(&mut self, limit: RateLimit, requeue_after: Option<Duration>) {
        self.in_flight = requeue_after.is_some_and(|requeue_after| requeue_after < limit.routine);
    }
}
