//! What is kept, and reported, for one resource.

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;
use weir_plan::ScalingFigures;
use weir_runtime::Group;

use super::journey::Journey;
use super::kinds::Summary;
use super::{Measurable, Options};

/// A figure about one resource that its status does not hold. A reconcile hands these over in its outcome.
#[derive(Clone)]
pub struct Gauge {
    /// What follows the prefix of a resource's metrics.
    pub name: Cow<'static, str>,
    /// Tells apart the gauges of one name.
    pub label: Option<(&'static str, Arc<str>)>,
    /// Turns `value` into the figure at the time of a scrape.
    pub read: fn(f64, Timestamp) -> f64,
    pub value: f64,
}

impl Gauge {
    /// The gauge for a job whose newest checkpoint is from this time, in epoch milliseconds.
    pub fn checkpoint_age(time: i64) -> Self {
        // Flink's clock may be ahead of ours.
        let read = |time: f64, now: Timestamp| (now.as_millisecond() as f64 - time).max(0.0) / 1000.0;
        Self { name: "Checkpoint_AgeSeconds".into(), label: None, read, value: time as f64 }
    }

    pub fn of_job(checkpointed: Option<i64>, scaling: Option<&ScalingFigures>) -> Vec<Self> {
        let mut gauges: Vec<_> = checkpointed.map(Self::checkpoint_age).into_iter().collect();
        let Some(ScalingFigures { scalings, errors, balanced, gauges: vertices }) = scaling else { return gauges };
        let mut add =
            |name: String, label, value| gauges.push(Self { name: name.into(), label, read: |value, _| value, value });
        for (name, count) in [("scalings", scalings), ("errors", errors), ("balanced", balanced)] {
            add(format!("AutoScaler_{name}"), None, *count as f64);
        }
        for gauge in vertices.iter() {
            let vertex = Some(("jobVertexID", gauge.vertex.as_str().into()));
            for (ending, value) in [("Current", Some(gauge.current)), ("Average", gauge.average)] {
                if let Some(value) = value {
                    add(format!("AutoScaler_jobVertexID_{}_{ending}", gauge.name), vertex.clone(), value);
                }
            }
        }
        gauges
    }
}

#[derive(Clone)]
pub(super) struct Record<K: Measurable> {
    uid: Option<String>,
    pub(super) summary: Summary<K::Details>,
    pub(super) journey: Journey,
    gauges: Box<[Gauge]>,
    counts: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    finished: u64,
    failed: u32,
    retries: u32,
    cleanups: u32,
    updates: u32,
    last_failed: bool,
}

impl<K: Measurable> Record<K> {
    pub(super) fn new(resource: &K) -> Self {
        Self {
            uid: resource.meta().uid.clone(),
            summary: resource.summary(),
            journey: Journey::default(),
            gauges: Box::default(),
            counts: Counts::default(),
        }
    }

    /// A namesake starts from nothing.
    pub(super) fn is_of(&self, resource: &K) -> bool {
        self.uid == resource.meta().uid
    }

    pub(super) fn updated(mut self, resource: &K) -> Self {
        bump(&mut self.counts.updates, true);
        Self { summary: resource.summary(), ..self }
    }

    pub(super) fn count_reconcile(&mut self, failed: bool, deleting: bool, gauges: Option<Vec<Gauge>>) {
        let counts = &mut self.counts;
        counts.finished += u64::from(!failed);
        bump(&mut counts.failed, failed);
        bump(&mut counts.retries, counts.last_failed);
        bump(&mut counts.cleanups, deleting);
        counts.last_failed = failed;
        if let Some(gauges) = gauges {
            self.gauges = gauges.into();
        }
    }

    pub(super) fn write(&self, group: &mut Group, options: Options, now: Timestamp) {
        if options.resources {
            let (summary, (condition, reason)) = (&self.summary, &self.summary.condition);
            let job = summary.job.map_or("", |job| job.as_str());
            let labels =
                [("state", summary.state), ("jobstate", job), ("condition", *condition), ("reason", &**reason)];
            group.labelled(labels.into_iter().filter(|(_, value)| !value.is_empty())).count("State", 1);
            for Gauge { name, label, read, value } in &self.gauges {
                group.labelled(label.as_ref().map(|(label, value)| (*label, &**value))).gauge(name, read(*value, now));
            }
        }
        if options.reconciles {
            let Counts { finished, failed, retries, cleanups, updates, .. } = self.counts;
            let counts = [
                ("Reconciliation", finished + u64::from(failed)),
                ("Reconciliation_finished", finished),
                ("Reconciliation_failed", failed.into()),
                ("Reconciliation_retries", retries.into()),
                ("Reconciliation_cleanup", cleanups.into()),
                ("Resource_Event", u64::from(updates) + 1),
                ("Resource_Event_ADDED", 1),
                ("Resource_Event_UPDATED", updates.into()),
            ];
            for (name, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
                group.count(format_args!("JOSDK_{name}_Count"), count);
            }
        }
    }
}

fn bump(count: &mut u32, happened: bool) {
    *count = count.saturating_add(happened.into());
}
