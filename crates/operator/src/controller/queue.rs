//! Which resource gets the next reconcile.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::Instant;
use weir_runtime::Key;

/// A timer that has waited this long is behind a rush of news, which must not hold up what is already under way.
const LATE: Duration = Duration::from_secs(1);
/// How many late timers go between two pieces of news, each of which leads to many.
pub(super) const CATCH_UP: usize = 20;

/// Why a reconcile is wanted at once, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum News {
    /// Someone changed the resource.
    Edit,
    /// The resource is new to us, or a related object changed.
    Event,
}

/// Each has permits of its own. A routine poll needs no API server, so it must not wait behind reconciles that do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Changes,
    Polls,
}

/// A key can wait for news, for a timer and for a poll. Whichever has its turn first serves them all.
#[derive(Default)]
pub(super) struct Queue {
    news: Line<(News, Instant)>,
    timers: Line<Instant>,
    polls: Line<Instant>,
    /// The turns that late timers may take before the next news.
    owed: usize,
}

impl Queue {
    pub(super) fn tell(&mut self, key: Key, news: News, now: Instant) {
        self.news.push(key, (news, now));
    }

    pub(super) fn set_timer(&mut self, key: Key, at: Instant) {
        self.timers.push(key, at);
    }

    pub(super) fn set_poll(&mut self, key: Key, at: Instant) {
        self.polls.push(key, at);
    }

    pub(super) fn remove(&mut self, key: &Key) {
        self.news.remove(key);
        self.polls.remove(key);
        self.timers.remove(key);
    }

    /// When [`pop`](Self::pop) will next have something.
    pub(super) fn next_requeue(&self, lane: Lane) -> Option<Instant> {
        match lane {
            Lane::Changes => self.news.first().map(|((_, at), _)| *at).or(self.timers.first().map(|(at, _)| *at)),
            Lane::Polls => self.polls.first().map(|(at, _)| *at),
        }
    }

    pub(super) fn pop(&mut self, lane: Lane, now: Instant) -> Option<Key> {
        let key = match lane {
            Lane::Changes => self.next_change(now)?,
            Lane::Polls => self.polls.first().filter(|(at, _)| *at <= now)?.1.clone(),
        };
        self.remove(&key);
        Some(key)
    }

    fn next_change(&mut self, now: Instant) -> Option<Key> {
        let timer = self.timers.first().filter(|(at, _)| *at <= now);
        let is_late = timer.is_some_and(|(at, _)| now - *at >= LATE);
        Some(match self.news.first() {
            Some((_, key)) if !is_late || self.owed == 0 => {
                self.owed = if is_late { CATCH_UP } else { 0 };
                key.clone()
            }
            _ => {
                self.owed = self.owed.saturating_sub(1);
                timer?.1.clone()
            }
        })
    }
}

/// Holds each key once, at the best rank that it was given.
struct Line<P> {
    order: BTreeSet<(P, Key)>,
    ranks: HashMap<Key, P>,
}

impl<P> Default for Line<P> {
    fn default() -> Self {
        Self { order: BTreeSet::new(), ranks: HashMap::new() }
    }
}

impl<P: Copy + Ord> Line<P> {
    fn push(&mut self, key: Key, rank: P) {
        if self.ranks.get(&key).is_none_or(|known| rank < *known) {
            self.remove(&key);
            self.ranks.insert(key.clone(), rank);
            self.order.insert((rank, key));
        }
    }

    fn remove(&mut self, key: &Key) {
        if let Some((key, rank)) = self.ranks.remove_entry(key) {
            self.order.remove(&(rank, key));
        }
    }

    fn first(&self) -> Option<&(P, Key)> {
        self.order.first()
    }
}
