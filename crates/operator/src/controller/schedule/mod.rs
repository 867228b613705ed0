//! What the controller knows of each resource, and when it is due. No I/O, and time is an argument.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;
use weir_runtime::{Key, Kind, Packed};

use super::jitter;
use super::queue::{Lane, News, Queue};
use super::rate::{Allowance, RateLimit};
use super::{Outcome, Related};

/// The pauses after reconciles that panic.
#[derive(Clone, Copy)]
pub(super) struct Backoff {
    pub(super) first: Duration,
    pub(super) factor: f64,
    pub(super) longest: Duration,
}

impl Backoff {
    fn after(self, earlier_panics: u16) -> Duration {
        let growth = self.factor.max(1.0).powi(earlier_panics.into());
        let pause = Duration::try_from_secs_f64(self.first.as_secs_f64() * growth);
        pause.unwrap_or(self.longest).min(self.longest)
    }
}

/// A reconcile to run now.
pub(super) struct Work<K, M> {
    pub(super) key: Key,
    pub(super) resource: Packed<K>,
    pub(super) memory: M,
    pub(super) related: Related,
}

/// A reconcile that has ended. One that panicked has no result.
pub(super) struct Finished<K, M> {
    pub(super) key: Key,
    pub(super) result: Option<(Outcome<K>, M)>,
}

struct Slot<K, M> {
    /// The newest version known.
    resource: Packed<K>,
    /// `resource` came from a reconcile, and the watch has yet to deliver it.
    ahead_of_cache: bool,
    /// Lent to the reconcile while one is running, so there cannot be two.
    memory: Option<M>,
    related: Related,
    panics: u16,
    allowance: Allowance,
    /// The pause that its last reconcile asked for.
    pause: Option<Duration>,
}

pub(super) struct Schedule<K, M> {
    /// Boxed, since up to half of a map is empty, and it stays as large as it has ever been.
    slots: HashMap<Key, Box<Slot<K, M>>>,
    queue: Queue,
    backoff: Backoff,
    rate: RateLimit,
    /// What the moments of routine polls are counted from.
    origin: Instant,
}

impl<K: Kind, M: Default> Schedule<K, M> {
    pub(super) fn new(backoff: Backoff, rate: RateLimit, origin: Instant) -> Self {
        Self { slots: HashMap::new(), queue: Queue::default(), backoff, rate, origin }
    }

    /// Takes in what the cache now holds for `key`.
    pub(super) fn observe(&mut self, key: Key, cached: Option<Packed<K>>, now: Instant) {
        match (self.slots.get_mut(&key), cached) {
            // Only the end of the reconcile can tell its own writes from other people's.
            (Some(slot), _) if slot.memory.is_none() => {}
            (_, None) => {
                self.slots.remove(&key);
                self.queue.remove(&key);
            }
            (Some(slot), Some(cached)) if slot.resource.uid() == cached.uid() => {
                let (known, seen) = (slot.resource.version(), cached.version());
                if slot.ahead_of_cache && seen < known {
                    return;
                }
                if seen != known {
                    self.queue.tell(key, News::Edit, now);
                }
                slot.resource = cached;
                slot.ahead_of_cache = false;
            }
            (_, Some(resource)) => {
                let (memory, allowance) = (Some(M::default()), Allowance::default());
                let slot = Slot {
                    resource,
                    ahead_of_cache: false,
                    memory,
                    related: Related::Deleted,
                    panics: 0,
                    allowance,
                    pause: None,
                };
                self.slots.insert(key.clone(), Box::new(slot));
                self.queue.tell(key, News::Event, now);
            }
        }
    }

    pub(super) fn notify(&mut self, key: Key, related: Related, now: Instant) {
        let Some(slot) = self.slots.get_mut(&key) else { return };
        slot.related = slot.related.max(related);
        if slot.memory.is_some() {
            slot.queue_notified(key, &mut self.queue, self.rate, now);
        }
    }

    /// Most will find nothing changed, so they wait as timers, behind any that is known to have news.
    pub(super) fn notify_all(&mut self, namespace: Option<&str>, now: Instant) {
        let inside = |key: &Key| namespace.is_none_or(|namespace| key.namespace == namespace);
        for (key, slot) in self.slots.iter_mut().filter(|(key, _)| inside(key)) {
            slot.related = Related::Deleted;
            if slot.memory.is_some() {
                self.queue.set_timer(key.clone(), slot.allowance.postponed(self.rate, now).unwrap_or(now));
            }
        }
    }

    pub(super) fn next_requeue(&self, lane: Lane) -> Option<Instant> {
        self.queue.next_requeue(lane)
    }

    /// Hands out the most urgent reconcile that is due.
    pub(super) fn begin(&mut self, lane: Lane, now: Instant) -> Option<Work<K, M>> {
        let key = self.queue.pop(lane, now)?;
        let slot = self.slots.get_mut(&key)?;
        let (memory, related) = (slot.memory.take()?, std::mem::take(&mut slot.related));
        if related.is_news() {
            slot.allowance.spend(self.rate, now);
        }
        Some(Work { key, resource: slot.resource.clone(), memory, related })
    }

    /// Takes a reconcile back, along with what the cache holds by now.
    pub(super) fn finish(&mut self, reconcile: Finished<K, M>, cached: Option<Packed<K>>, now: Instant) {
        let Finished { key, result } = reconcile;
        let Some(slot) = self.slots.get_mut(&key) else { return };
        slot.allowance.note_requeue(self.rate, result.as_ref().and_then(|(outcome, _)| outcome.requeue_after));
        if slot.related.is_news() {
            slot.queue_notified(key.clone(), &mut self.queue, self.rate, now);
        }
        let due = match result {
            Some((Outcome { requeue_after, written, .. }, memory)) => {
                slot.memory = Some(memory);
                slot.panics = 0;
                if written.is_some_and(|written| slot.adopt(*written)) {
                    self.queue.tell(key.clone(), News::Edit, now);
                }
                // A namespace can have an interval of its own, which shows as the same pause twice.
                let is_routine = std::mem::replace(&mut slot.pause, requeue_after) == requeue_after
                    || requeue_after == Some(self.rate.routine);
                requeue_after.and_then(|requeue_after| match is_routine {
                    true => jitter::next_poll(&key, requeue_after, self.origin, now),
                    false => now.checked_add(requeue_after),
                })
            }
            None => {
                let pause = self.backoff.after(slot.panics);
                slot.memory = Some(M::default());
                slot.related = Related::Deleted;
                slot.panics = slot.panics.saturating_add(1);
                now.checked_add(pause)
            }
        };
        match due {
            Some(at) if slot.panics == 0 && !slot.allowance.is_in_flight() => self.queue.set_poll(key.clone(), at),
            Some(at) => self.queue.set_timer(key.clone(), at),
            None => {}
        }
        self.observe(key, cached, now);
    }
}

impl<K: Kind, M> Slot<K, M> {
    /// A notification that is postponed becomes a timer, and any earlier reconcile serves it too.
    fn queue_notified(&self, key: Key, queue: &mut Queue, rate: RateLimit, now: Instant) {
        match self.allowance.postponed(rate, now) {
            Some(at) => queue.set_timer(key, at),
            None => queue.tell(key, News::Event, now),
        }
    }

    /// Keeps what a reconcile wrote, and says whether it also holds an edit that the reconcile began without.
    /// That edit's own event will look stale, so this is the only chance to notice it.
    fn adopt(&mut self, written: K) -> bool {
        let planned_from = self.resource.unpack();
        let (before, after) = (planned_from.meta(), written.meta());
        // A namesake arrives through the watch, with a memory of its own.
        if before.uid != after.uid {
            return false;
        }
        let edited = before.generation != after.generation
            || before.deletion_timestamp != after.deletion_timestamp
            || before.labels != after.labels
            || before.annotations != after.annotations;
        self.resource = Packed::new(written);
        self.ahead_of_cache = true;
        edited
    }
}

#[cfg(test)]
mod tests;
