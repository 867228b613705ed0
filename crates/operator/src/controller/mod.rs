//! Reconciles every resource of one kind.

mod jitter;
mod permits;
mod queue;
mod rate;
mod schedule;
#[cfg(test)]
mod tests;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use weir_core::config::{FlinkConfig, settings};
use weir_lifecycle::{Resource, Supervisor, Task};
use weir_runtime::{Key, Kind, Store, Watch, Watches};

pub use self::permits::aside;
use self::rate::RateLimit;
use self::schedule::Backoff;
use self::worker::Worker;
use crate::dropped::Dropped;
use crate::election::Leadership;
use crate::metrics::Gauge;

/// The longest pause after a panic, if `retry.max.interval` is unset.
const LONGEST_RETRY: Duration = Duration::from_secs(300);

/// Moves the resources of one kind towards their specs, one reconcile at a time.
pub trait Reconciler: Send + Sync + 'static {
    /// The kind.
    type Resource: Kind;
    /// What one resource's reconciles hand on to each other. It starts afresh after a restart or a
    /// panic, and is dropped with the resource.
    type Memory: Default + Send + 'static;

    /// Hears of each change to a resource, and of its end, whether or not a reconcile follows.
    fn notice(&self, _key: &Key, _resource: Option<&Self::Resource>) {}

    /// Runs one reconcile, on a version no older than the last one `written`.
    fn reconcile(
        &self,
        resource: Arc<Self::Resource>,
        memory: &mut Self::Memory,
        related: Related,
    ) -> impl Future<Output = Outcome<Self::Resource>> + Send;
}

/// The most that may have happened to a resource's related objects since its last reconcile began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Related {
    #[default]
    Unchanged,
    Changed,
    /// Also whenever that is not known, as when the memory is fresh.
    Deleted,
}

impl Related {
    pub fn is_news(self) -> bool {
        self != Self::Unchanged
    }
}

/// What a reconcile leaves behind.
pub struct Outcome<K> {
    /// How soon to run again if nothing happens. `None` waits for a change.
    pub requeue_after: Option<Duration>,
    /// The newest version that the reconcile wrote or read live. Its echo causes no reconcile.
    pub written: Option<Box<K>>,
    /// Set if the reconcile stored a status, with whatever the API server did not keep of it.
    pub stored: Option<Dropped>,
    /// One of its requests failed.
    pub failed: bool,
    /// If set, these replace the resource's gauges.
    pub gauges: Option<Vec<Gauge>>,
}

impl<K> Outcome<K> {
    /// The outcome of a reconcile that did nothing.
    pub fn after(requeue_after: Option<Duration>) -> Self {
        Self { requeue_after, written: None, stored: None, failed: false, gauges: None }
    }
}

enum Notice {
    Changed(Key),
    Related(Key, Related),
    AllRelated { namespace: Option<String> },
}

/// Tells a controller that objects related to its resources have changed.
#[derive(Clone)]
pub struct Notifier(mpsc::UnboundedSender<Notice>);

impl Notifier {
    /// Asks for a reconcile of one resource, if there is such a resource.
    pub fn notify(&self, key: Key) {
        self.send(Notice::Related(key, Related::Changed));
    }

    /// The same, for an object that has gone.
    pub fn notify_deleted(&self, key: Key) {
        self.send(Notice::Related(key, Related::Deleted));
    }

    /// Asks for a reconcile of every resource of a namespace, or of them all.
    pub fn notify_all(&self, namespace: Option<&str>) {
        self.send(Notice::AllRelated { namespace: namespace.map(Into::into) });
    }

    fn send(&self, notice: Notice) {
        // The watches outlive the controller for a moment at shutdown.
        let _ = self.0.send(notice);
    }
}

/// The resources of one kind and the news about them, gathered for a controller.
pub struct Inbox<K> {
    store: Store<K>,
    notices: mpsc::UnboundedReceiver<Notice>,
    notifier: Notifier,
}

impl<K: Kind> Inbox<K> {
    /// Starts watching the resources that match a label selector.
    pub fn watch(watches: &Watches, selector: Option<&str>) -> (Self, Watch) {
        Self::watch_and_tell(watches, selector, |_| {})
    }

    /// The same, also telling `dependents` of each change, once it is in the store.
    pub fn watch_and_tell(
        watches: &Watches,
        selector: Option<&str>,
        dependents: impl Fn(&Key) + Send + Sync + 'static,
    ) -> (Self, Watch) {
        let (sender, notices) = mpsc::unbounded_channel();
        let notifier = Notifier(sender);
        let own = notifier.clone();
        let (store, watch) = watches.cache(selector, move |key| {
            own.send(Notice::Changed(key.clone()));
            dependents(key);
        });
        (Self { store, notices, notifier }, watch)
    }

    pub fn store(&self) -> Store<K> {
        self.store.clone()
    }

    /// A handle for the watches on related objects.
    pub fn notifier(&self) -> Notifier {
        self.notifier.clone()
    }
}

/// The settings that a controller reads at start-up.
#[derive(Clone)]
pub struct Limits {
    leadership: Leadership,
    /// Shared by the controllers, so that they drain together and within one timeout.
    closing: CancellationToken,
    parallelism: usize,
    drain: Duration,
    backoff: Backoff,
    rate: RateLimit,
}

impl Limits {
    /// Fails on a value under which no reconcile would ever run.
    pub fn read(config: &FlinkConfig) -> anyhow::Result<Self> {
        let key = &settings::RECONCILE_PARALLELISM;
        let parallelism = config.get(key);
        ensure!(parallelism > 0 || parallelism == -1, "{} must be 1 or more, or -1 for no limit", key.name());
        Ok(Self {
            leadership: Leadership::default(),
            closing: CancellationToken::new(),
            parallelism: usize::try_from(parallelism).unwrap_or(usize::MAX),
            drain: config.get(&settings::TERMINATION_TIMEOUT),
            backoff: Backoff {
                first: config.get(&settings::RETRY_INITIAL_INTERVAL),
                factor: config.get(&settings::RETRY_INTERVAL_MULTIPLIER),
                longest: config.get(&settings::RETRY_MAX_INTERVAL).unwrap_or(LONGEST_RETRY),
            },
            rate: RateLimit {
                reconciles: config.get(&settings::RATE_LIMIT).try_into().unwrap_or(0),
                period: config.get(&settings::RATE_LIMIT_PERIOD),
                routine: config.get(&settings::RECONCILE_INTERVAL),
            },
        })
    }

    pub fn leadership(&self) -> Leadership {
        self.leadership.clone()
    }

    /// Runs reconciles only while this replica leads.
    pub fn under(self, leadership: Leadership) -> Self {
        Self { leadership, ..self }
    }
}

/// A running controller. Closing it starts no more reconciles, of any kind, and lets those in flight finish.
pub struct Controller {
    task: Task,
    closing: CancellationToken,
    drain: Duration,
}

impl Controller {
    /// Starts reconciling the resources in `inbox`.
    pub fn start<R: Reconciler>(
        reconciler: R,
        inbox: Inbox<R::Resource>,
        limits: &Limits,
        supervisor: &Supervisor,
    ) -> Self {
        let worker = Worker::new(reconciler, inbox, limits.clone());
        let task = supervisor.spawn("a controller", |stop| worker.run(stop));
        Self { task, closing: limits.closing.clone(), drain: limits.drain }
    }
}

impl Resource for Controller {
    async fn close(self) -> anyhow::Result<()> {
        self.closing.cancel();
        self.task.close().await
    }

    fn close_timeout(&self) -> Duration {
        // The worker bounds the drain itself; this is for reconciles that will not be aborted.
        self.drain.saturating_add(Duration::from_secs(2))
    }
}
