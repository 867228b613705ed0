//! A snapshot's conditions and labels, and when it is next reconciled.

use std::collections::BTreeMap;
use std::time::Duration;

use weir_api::{FlinkStateSnapshotStatus as Status, SnapshotState, TriggerType};
use weir_core::config::settings;

use super::context::Context;
use crate::engine::{Step, Wait, poll_interval};
use crate::event::{Component, Event};
use crate::reason::{Readiness, Reason, Stamp};
use crate::snapshot_resource::TRIGGER_TYPE_LABEL;
use crate::time::{self, Millis};

const MAX_LABEL: usize = 63;

pub fn with_conditions(ctx: &Context, stored: &Status, status: Status, readiness: &Readiness) -> Status {
    let generation = ctx.snapshot.0.metadata.generation.unwrap_or(0);
    let conditions = Stamp { before: &stored.conditions, generation, now: ctx.now }.conditions(readiness);
    Status { observed_generation: Some(generation), conditions: Some(conditions.into()), ..status }
}

/// Failures and abandonment have had their event, when they happened.
pub fn warning(stored: &Status, readiness: &Readiness) -> Option<Event> {
    let is_obstacle = matches!(readiness.reason, Reason::ValidationError | Reason::DeletionBlocked);
    (is_obstacle && Readiness::stored_stall(&stored.conditions).as_ref() != Some(readiness))
        .then(|| Event { component: Component::Snapshot, ..Event::of_stall(readiness) })
}

/// Polling eases off from when the status last `changed`.
pub fn requeue_after(
    ctx: &Context,
    stored: &Status,
    status: &Status,
    wait: &Wait,
    changed: Millis,
) -> Option<Duration> {
    let (is_deleting, still) = (ctx.snapshot.is_deleting(), time::between(changed, ctx.now));
    let is_final = !matches!(status.state, Some(SnapshotState::TriggerPending | SnapshotState::InProgress));
    match wait.effects.deadline {
        _ if is_deleting && status.state != stored.state => Some(Duration::ZERO),
        Some(deadline) => Some(time::between(ctx.now, deadline)),
        None if is_final && !is_deleting => None,
        None if wait.readiness.is_stalled() => {
            Some(still.max(Duration::from_secs(1)).min(ctx.process.get(&settings::RECONCILE_INTERVAL)))
        }
        None => Some(poll_interval(ctx.process, still)),
    }
}

pub fn relabel(ctx: &Context, status: &Status) -> Option<Step> {
    let label = |key| ctx.snapshot.0.metadata.labels.as_ref()?.get(key).map(String::as_str);
    let kind = ctx.snapshot.kind().to_string().to_uppercase();
    let job = ctx.snapshot.job();
    let wanted = [
        ("snapshot.type", Some(kind.as_str())),
        (TRIGGER_TYPE_LABEL, label(TRIGGER_TYPE_LABEL).or(Some(TriggerType::Manual.as_str()))),
        ("snapshot.state", status.state.map(SnapshotState::as_str)),
        ("job-reference.kind", job.map(|(kind, _)| kind.as_str())),
        ("job-reference.name", job.map(|(_, name)| name).filter(|name| is_label(name))),
    ];
    let stale = wanted.into_iter().filter(|(key, value)| label(key) != *value);
    let stale: BTreeMap<_, _> = stale.filter_map(|(key, value)| Some((key.into(), value?.into()))).collect();
    (!stale.is_empty() && !ctx.snapshot.is_deleting()).then_some(Step::Label(stale))
}

fn is_label(text: &str) -> bool {
    text.len() <= MAX_LABEL
        && text.trim_matches(['-', '.']) == text
        && text.chars().all(|it| it.is_ascii_alphanumeric() || ['-', '.'].contains(&it))
}
