//! The controller's loop: feeds the schedule, and runs each reconcile that it hands out as a task.

use std::sync::Arc;

use futures::future::OptionFuture;
use kube::Resource;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, debug, error, error_span, info, warn};
use weir_lifecycle::catch_panic;
use weir_runtime::Packed;

use super::permits::Permits;
use super::queue::Lane;
use super::schedule::{Finished, Schedule, Work};
use super::{Inbox, Limits, Notice, Reconciler};
use crate::election::Leadership;

pub(super) struct Worker<R: Reconciler> {
    reconciler: Arc<R>,
    inbox: Inbox<R::Resource>,
    limits: Limits,
    lanes: [(Lane, Permits); 2],
    schedule: Schedule<R::Resource, R::Memory>,
    running: JoinSet<Finished<R::Resource, R::Memory>>,
}

impl<R: Reconciler> Worker<R> {
    pub(super) fn new(reconciler: R, inbox: Inbox<R::Resource>, limits: Limits) -> Self {
        let (reconciler, schedule) = (Arc::new(reconciler), Schedule::new(limits.backoff, limits.rate, Instant::now()));
        let lanes = [Lane::Changes, Lane::Polls].map(|lane| (lane, Permits::new(limits.parallelism)));
        Self { reconciler, inbox, lanes, limits, schedule, running: JoinSet::new() }
    }

    pub(super) async fn run(mut self, stop: CancellationToken) -> anyhow::Result<()> {
        let closing = self.limits.closing.clone();
        while !closing.is_cancelled() {
            // All the news first, so that the most urgent reconcile is among the candidates.
            while let Ok(notice) = self.inbox.notices.try_recv() {
                self.note(notice);
            }
            let leads = self.limits.leadership.is_held();
            for (lane, permits) in self.lanes.iter().filter(|_| leads) {
                while let Some(permit) = permits.take()
                    && let Some(work) = self.schedule.begin(*lane, Instant::now())
                {
                    self.running.spawn(permit.hold(run(self.reconciler.clone(), self.limits.leadership.clone(), work)));
                }
            }
            let [change, poll] = self.lanes.each_ref().map(|(lane, permits)| {
                OptionFuture::from(self.schedule.next_requeue(*lane).filter(|_| leads).map(|due| async move {
                    sleep_until(due).await;
                    permits.available().await;
                }))
            });
            tokio::select! {
                () = closing.cancelled() => {}
                () = self.limits.leadership.granted(), if !leads => {}
                Some(()) = change => {}
                Some(()) = poll => {}
                Some(notice) = self.inbox.notices.recv() => self.note(notice),
                Some(finished) = self.running.join_next() => {
                    let finished = finished?;
                    let cached = self.inbox.store.packed(&finished.key);
                    self.schedule.finish(finished, cached, Instant::now());
                }
            }
        }
        self.drain().await;
        stop.cancelled().await;
        Ok(())
    }

    fn note(&mut self, notice: Notice) {
        let now = Instant::now();
        match notice {
            Notice::Changed(key) => {
                let cached = self.inbox.store.packed(&key);
                self.reconciler.notice(&key, cached.as_ref().map(Packed::unpack).as_ref());
                self.schedule.observe(key, cached, now);
            }
            Notice::Related(key, related) => self.schedule.notify(key, related, now),
            Notice::AllRelated { namespace } => self.schedule.notify_all(namespace.as_deref(), now),
        }
    }

    async fn drain(mut self) {
        if !self.running.is_empty() {
            info!(reconciles = self.running.len(), "waiting for reconciles in flight");
        }
        let all = async { while self.running.join_next().await.is_some() {} };
        if timeout(self.limits.drain, all).await.is_err() {
            warn!(reconciles = self.running.len(), "abandoning reconciles; the next start resumes them");
            self.running.shutdown().await;
        }
    }
}

async fn run<R: Reconciler>(
    reconciler: Arc<R>,
    leadership: Leadership,
    Work { key, resource, mut memory, related }: Work<R::Resource, R::Memory>,
) -> Finished<R::Resource, R::Memory> {
    // At this level, the span names the resource under any log filter.
    let kind = R::Resource::kind(&());
    let span = error_span!("reconcile", %kind, resource = %key);
    debug!(parent: &span, notified = related.is_news(), "a reconcile begins");
    // Unboxed, this large future would be copied into each of the wrappers below, and into the task.
    let reconcile = async { Box::pin(reconciler.reconcile(resource.unpack().into(), &mut memory, related)).await };
    let result = match catch_panic(leadership.guard(reconcile)).instrument(span.clone()).await {
        Ok(outcome) => outcome.map(|outcome| (outcome, memory)),
        Err(panic) => {
            error!(parent: &span, "this is a bug in Weir; the reconcile will be retried. It {panic}");
            None
        }
    };
    Finished { key, result }
}
