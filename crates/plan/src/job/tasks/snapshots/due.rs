//! Whether a nonce or a schedule asks for a snapshot.

use std::sync::Arc;

use jiff::Timestamp;
use weir_api::TriggerType;
use weir_core::config::settings;
use weir_core::schedule::Schedule;
use weir_core::version::Feature;

use super::catalog::{self, is_taking, poll_since, wanted_nonce};
use crate::engine::{Ask, Effects};
use crate::event::{Component, Event};
use crate::job::memory::Slot;
use crate::job::observed::Observed;
use crate::job::snapshot_trigger::{last_periodic, nonce};
use crate::job::tasks::proposal::{Change, Proposal};
use crate::snapshot_resource::{Kind, Resource};
use crate::state::Spec;
use crate::time::{self, Millis};

/// Why one is due, if one is. The proposal keeps track of the schedule.
pub fn cause<S: Spec>(seen: &Observed<S>, kind: Kind) -> Ask<(Option<TriggerType>, Proposal)> {
    if kind == Kind::Checkpoint && !Feature::CheckpointTrigger.is_in(seen.ctx.specs.deployed.version) {
        return Ok((None, Proposal::default()));
    }
    let wanted = wanted_nonce(seen, kind);
    if wanted.is_some() && wanted != nonce(seen.job.state.recorded.spec.job(), kind) {
        return Ok((Some(TriggerType::Manual), Proposal::default()));
    }
    Ok(match next_slot(seen, kind)? {
        (None, schedule) => (None, schedule),
        (Some(next), schedule) if seen.ctx.now < next => (None, schedule.and(Effects::none().until(next))),
        (Some(next), schedule) if is_taking(seen, kind)? => (None, schedule.and(poll_since(seen, next))),
        (Some(_), schedule) => (Some(TriggerType::Periodic), schedule),
    })
}

fn next_slot<S: Spec>(seen: &Observed<S>, kind: Kind) -> Ask<(Option<Millis>, Proposal)> {
    let key = match kind {
        Kind::Savepoint => &settings::PERIODIC_SAVEPOINT_INTERVAL,
        Kind::Checkpoint => &settings::PERIODIC_CHECKPOINT_INTERVAL,
    };
    let Some(text) = seen.ctx.config().text(key) else { return Ok((None, Proposal::default())) };
    // Apache's operator stores no time for a snapshot that has a resource.
    let periodic = catalog::own(seen, kind)?.filter(|it| it.is_by(TriggerType::Periodic)).map(Resource::created);
    let baseline = periodic.chain(last_periodic(&seen.job.status, kind)).fold(seen.ctx.created, Millis::max);
    let known = seen.job.memory.snapshots.slots[kind as usize].as_ref();
    if let Some(slot) = known.filter(|slot| slot.schedule == text && slot.baseline == baseline) {
        return Ok((slot.next, Proposal::default()));
    }

    let schedule = Schedule::parse(text);
    let next = match &schedule {
        None | Some(Schedule::Never) => None,
        Some(Schedule::Every(interval)) => Some(time::after(baseline, *interval)),
        Some(Schedule::At(cron)) => {
            let baseline = Timestamp::from_millisecond(baseline).unwrap_or_default();
            cron.after(baseline, seen.ctx.facts.time_zone()?).map(Timestamp::as_millisecond)
        }
    };
    let warning = schedule.is_none().then(|| {
        let message = format!(
            "No periodic {kind} is taken: {} must be a duration such as 6h, or a Quartz cron expression such as \
             \"0 0 3 * * ?\"",
            key.name()
        );
        Event::warning(Component::Snapshot, kind.error(), message)
    });
    let slot = Change::Schedule(kind, Arc::new(Slot { schedule: text.into(), baseline, next }));
    Ok((next, Proposal::from(slot).and(Effects::none().events(warning))))
}
