//! Whether a nonce or a schedule asks for a snapshot.

use std::sync::Arc;

use jiff::Timestamp;
use weir_api::TriggerType;
use weir_core::config::settings;
use weir_core::schedule::Schedule;
use weir_core::version::Feature;

use super::trigger::{last_periodic, nonce};
use crate::job::{Host, Pass};
use crate::ledger::Spec;
use crate::snapshot::{Kind, Resource};
use crate::time::{self, Millis};
use crate::{Ask, Component, Event};

/// When a schedule next fires after its baseline.
#[derive(Debug)]
pub struct Slot {
    schedule: String,
    baseline: Millis,
    next: Option<Millis>,
}

impl<H: Host> Pass<'_, H> {
    pub(super) fn due(&mut self, kind: Kind) -> Ask<Option<TriggerType>> {
        if kind == Kind::Checkpoint && !Feature::CheckpointTrigger.is_in(self.brief.deployed.version) {
            return Ok(None);
        }
        let wanted = self.wanted_nonce(kind);
        if wanted.is_some() && wanted != nonce(self.ledger.recorded.spec.job(), kind) {
            return Ok(Some(TriggerType::Manual));
        }
        let Some(next) = self.next_slot(kind)? else { return Ok(None) };
        if !self.elapsed(next, Default::default()) {
            return Ok(None);
        }
        if self.is_taking(kind)? {
            self.poll_since(next);
            return Ok(None);
        }
        Ok(Some(TriggerType::Periodic))
    }

    fn next_slot(&mut self, kind: Kind) -> Ask<Option<Millis>> {
        let key = match kind {
            Kind::Savepoint => &settings::PERIODIC_SAVEPOINT_INTERVAL,
            Kind::Checkpoint => &settings::PERIODIC_CHECKPOINT_INTERVAL,
        };
        let Some(text) = self.config().text(key) else { return Ok(None) };
        // Apache's operator stores no time for a snapshot that has a resource.
        let periodic = self.snapshots(kind)?.filter(|it| it.is_by(TriggerType::Periodic)).map(Resource::created);
        let baseline = periodic.chain(last_periodic(&self.job, kind)).fold(self.created, Millis::max);
        let known = self.recall.snapshots.slots[kind as usize].as_ref();
        if let Some(slot) = known.filter(|slot| slot.schedule == text && slot.baseline == baseline) {
            return Ok(slot.next);
        }

        let next = match Schedule::parse(text) {
            Some(Schedule::Never) => None,
            Some(Schedule::Every(interval)) => Some(time::after(baseline, interval)),
            Some(Schedule::At(cron)) => {
                let zone = self.facts.time_zone()?;
                cron.after(Timestamp::from_millisecond(baseline).unwrap_or_default(), zone)
                    .map(Timestamp::as_millisecond)
            }
            None => {
                let message = format!(
                    "No periodic {kind} is taken: {} must be a duration such as 6h, or a Quartz cron expression such as \
                     \"0 0 3 * * ?\"",
                    key.name()
                );
                self.out.events.push(Event::warning(Component::Snapshot, kind.error(), message));
                None
            }
        };
        self.recall.snapshots.slots[kind as usize] = Some(Arc::new(Slot { schedule: text.into(), baseline, next }));
        Ok(next)
    }
}
