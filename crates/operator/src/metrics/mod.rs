//! Metrics about the resources of one kind and their reconciles.
//!
//! Counts and states are added up at each scrape, from a record of each resource that goes when the resource does.

mod journey;
mod kinds;
mod record;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jiff::Timestamp;
use kube::{Resource, ResourceExt};
use weir_api::JobState;
use weir_core::config::{FlinkConfig, settings};
use weir_runtime::{Key, Metrics, Page, Samples};

use self::journey::Span;
pub use self::kinds::Measurable;
pub use self::record::Gauge;
use self::record::Record;
use crate::controller::{Outcome, Reconciler, Related};
use crate::election::Leadership;
use crate::lock::lock;

/// Which metrics are wanted.
#[derive(Clone, Copy)]
pub struct Options {
    resources: bool,
    lifecycle: bool,
    lifecycle_by_namespace: bool,
    reconciles: bool,
    samples: usize,
}

impl Options {
    pub fn read(config: &FlinkConfig) -> Self {
        let resources = config.get(&settings::RESOURCE_METRICS_ENABLED);
        Self {
            resources,
            lifecycle: resources && config.get(&settings::LIFECYCLE_METRICS_ENABLED),
            lifecycle_by_namespace: config.get(&settings::LIFECYCLE_NAMESPACE_HISTOGRAMS_ENABLED),
            reconciles: config.get(&settings::RECONCILE_METRICS_ENABLED),
            samples: config.get(&settings::HISTOGRAM_SAMPLE_SIZE),
        }
    }
}

/// Reports on the resources that `reconciler` is given, for as long as it lives.
pub struct Measured<R: Reconciler<Resource: Measurable>> {
    reconciler: R,
    book: Arc<Mutex<Book<R::Resource>>>,
}

impl<R: Reconciler<Resource: Measurable>> Measured<R> {
    pub fn new(reconciler: R, metrics: &Metrics, options: Options, leadership: Leadership) -> Self {
        let book = Arc::new(Mutex::new(Book { options, namespaces: BTreeMap::new(), timings: Timings::new() }));
        let reported = Arc::downgrade(&book);
        metrics.report(move |page| {
            // A standby watches too, and would double every sum.
            if !leadership.is_held() {
                return;
            }
            // Writing takes far longer than copying, and reconciles wait for the lock.
            let Some(copy) = reported.upgrade().map(|book| lock(&book).clone()) else { return };
            copy.write(page, Timestamp::now());
        });
        Self { reconciler, book }
    }
}

impl<R: Reconciler<Resource: Measurable>> Reconciler for Measured<R> {
    type Resource = R::Resource;
    type Memory = R::Memory;

    fn notice(&self, key: &Key, resource: Option<&R::Resource>) {
        lock(&self.book).see(key, resource, Instant::now());
        self.reconciler.notice(key, resource);
    }

    async fn reconcile(
        &self,
        resource: Arc<R::Resource>,
        memory: &mut R::Memory,
        related: Related,
    ) -> Outcome<R::Resource> {
        let mut timed = TimedReconcile { book: &self.book, resource: &*resource, began: Instant::now(), ending: None };
        let mut outcome = self.reconciler.reconcile(resource.clone(), memory, related).await;
        timed.ending = Some((result(&*resource, &outcome), outcome.gauges.take()));
        drop(timed);
        outcome
    }
}

const FAILED: &str = "failed";

/// How a reconcile ended, in the words that Apache's operator puts into the timer's name.
fn result<K: Resource>(before: &K, outcome: &Outcome<K>) -> &'static str {
    let after = outcome.written.as_deref().unwrap_or(before);
    let deleting = before.meta().deletion_timestamp.is_some();
    let patched = after.finalizers() != before.finalizers() || after.labels() != before.labels();
    match (outcome.stored.is_some(), patched) {
        _ if outcome.failed => FAILED,
        (_, true) if deleting => "delete",
        _ if deleting => "finalizerNotRemoved",
        (true, true) => "both",
        (true, false) => "status",
        (false, _) => "resource",
    }
}

/// Books a reconcile when it is dropped, so that one that panics counts as failed.
struct TimedReconcile<'a, K: Measurable> {
    book: &'a Mutex<Book<K>>,
    resource: &'a K,
    began: Instant,
    ending: Option<(&'static str, Option<Vec<Gauge>>)>,
}

impl<K: Measurable> Drop for TimedReconcile<'_, K> {
    fn drop(&mut self) {
        let (result, gauges) = self.ending.take().unwrap_or((FAILED, None));
        let (mut book, key) = (lock(self.book), Key::of(self.resource.meta()));
        let options = book.options;
        let Some(namespace) = book.namespaces.get_mut(&key.namespace) else { return };
        let deleting = self.resource.meta().deletion_timestamp.is_some();
        if options.reconciles {
            let name = format!("JOSDK_{}_{result}", if deleting { "cleanup" } else { "reconcile" });
            add(&mut namespace.timings, name, self.began.elapsed().as_secs_f32(), options);
        }
        if let Some(record) = namespace.records.get_mut(&key.name).filter(|record| record.is_of(self.resource)) {
            record.count_reconcile(result == FAILED, deleting, gauges);
        }
    }
}

/// Seconds, by the metric's name without its ending.
type Timings = BTreeMap<String, Samples>;

fn add(timings: &mut Timings, name: String, seconds: f32, options: Options) {
    timings.entry(name).or_insert_with(|| Samples::new(options.samples)).add(seconds);
}

#[derive(Clone)]
struct Book<K: Measurable> {
    options: Options,
    namespaces: BTreeMap<String, Namespace<K>>,
    timings: Timings,
}

#[derive(Clone)]
struct Namespace<K: Measurable> {
    records: BTreeMap<String, Record<K>>,
    timings: Timings,
    /// How often a job has begun to fail.
    failures: u64,
}

impl<K: Measurable> Book<K> {
    fn see(&mut self, key: &Key, resource: Option<&K>, now: Instant) {
        let empty = || Namespace { records: BTreeMap::new(), timings: Timings::new(), failures: 0 };
        let namespace = self.namespaces.entry(key.namespace.clone()).or_insert_with(empty);
        let known = namespace.records.remove(&key.name);
        let Some(resource) = resource else {
            if namespace.records.is_empty() {
                self.namespaces.remove(&key.namespace);
            }
            return;
        };

        let is_failing = |record: &Record<K>| record.summary.job == Some(JobState::Failing);
        let mut record = match known.filter(|known| known.is_of(resource)) {
            Some(known) => {
                let (was_failing, updated) = (is_failing(&known), known.updated(resource));
                namespace.failures += u64::from(is_failing(&updated) && !was_failing);
                updated
            }
            None => Record::new(resource),
        };
        if let Some(state) = resource.timed_state().filter(|_| self.options.lifecycle) {
            for Span { name, seconds } in record.journey.see(state, K::ROUTES, now) {
                if self.options.lifecycle_by_namespace {
                    add(&mut namespace.timings, name.clone(), seconds, self.options);
                }
                add(&mut self.timings, name, seconds, self.options);
            }
        }
        namespace.records.insert(key.name.clone(), record);
    }

    fn write(&self, page: &mut Page, now: Timestamp) {
        let kind = K::kind(&());
        for (name, samples) in &self.timings {
            page.system().summary(format_args!("{kind}_{name}_TimeSeconds"), samples);
        }
        for (name, namespace) in &self.namespaces {
            let mut group = page.namespace(name, &kind);
            for (name, samples) in &namespace.timings {
                group.summary(format_args!("{name}_TimeSeconds"), samples);
            }
            if self.options.resources {
                let resources = Vec::from_iter(namespace.records.values().map(|record| &record.summary));
                K::tally(&resources, &mut group, self.options);
                if K::REPORTS_FAILURES {
                    group.count("Failures", namespace.failures);
                }
            }
            for (name, record) in &namespace.records {
                record.write(&mut group.resource(name), self.options, now);
            }
        }
    }
}
