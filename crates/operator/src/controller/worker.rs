//! The controller's loop: feeds the schedule, and runs each pass that it hands out as a task.

use std::sync::Arc;

use futures::future::OptionFuture;
use kube::Resource;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, debug, error, error_span, info, warn};
use weir_lifecycle::catch_panic;

use super::places::Places;
use super::schedule::{Finished, Pass, Schedule};
use super::{Inbox, Limits, Notice, Reconciler};
use crate::election::Mandate;

pub(super) struct Worker<R: Reconciler> {
    reconciler: Arc<R>,
    inbox: Inbox<R::Resource>,
    limits: Limits,
    places: Places,
    schedule: Schedule<R::Resource, R::Memory>,
    running: JoinSet<Finished<R::Resource, R::Memory>>,
}

impl<R: Reconciler> Worker<R> {
    pub(super) fn new(reconciler: R, inbox: Inbox<R::Resource>, limits: Limits) -> Self {
        let (reconciler, schedule) = (Arc::new(reconciler), Schedule::new(limits.backoff, limits.rate, Instant::now()));
        Self { reconciler, inbox, places: Places::new(limits.parallelism), limits, schedule, running: JoinSet::new() }
    }

    pub(super) async fn run(mut self, stop: CancellationToken) -> anyhow::Result<()> {
        let closing = self.limits.closing.clone();
        while !closing.is_cancelled() {
            // All the news first, so that the most urgent pass is among the candidates.
            while let Ok(notice) = self.inbox.notices.try_recv() {
                self.note(notice);
            }
            let leads = self.limits.mandate.is_held();
            while leads
                && let Some(place) = self.places.take()
                && let Some(pass) = self.schedule.begin(Instant::now())
            {
                self.running.spawn(place.hold(reconcile(self.reconciler.clone(), self.limits.mandate.clone(), pass)));
            }
            let places = &self.places;
            let turn = self.schedule.next_due().filter(|_| leads).map(|due| async move {
                sleep_until(due).await;
                places.vacancy().await;
            });
            tokio::select! {
                () = closing.cancelled() => {}
                () = self.limits.mandate.granted(), if !leads => {}
                Some(()) = OptionFuture::from(turn) => {}
                Some(notice) = self.inbox.notices.recv() => self.note(notice),
                Some(finished) = self.running.join_next() => {
                    let finished = finished?;
                    let cached = self.inbox.store.get(&finished.key);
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
                let cached = self.inbox.store.get(&key);
                self.reconciler.notice(&key, cached.as_ref());
                self.schedule.observe(key, cached, now);
            }
            Notice::Poked(key) => self.schedule.poke(key, now),
            Notice::AllPoked { namespace } => self.schedule.poke_all(namespace.as_deref(), now),
        }
    }

    async fn drain(mut self) {
        if !self.running.is_empty() {
            info!(passes = self.running.len(), "waiting for passes in flight");
        }
        let all = async { while self.running.join_next().await.is_some() {} };
        if timeout(self.limits.drain, all).await.is_err() {
            warn!(passes = self.running.len(), "abandoning passes; the next start resumes them");
            self.running.shutdown().await;
        }
    }
}

async fn reconcile<R: Reconciler>(
    reconciler: Arc<R>,
    mandate: Mandate,
    Pass { key, resource, mut memory, poked }: Pass<R::Resource, R::Memory>,
) -> Finished<R::Resource, R::Memory> {
    // At this level, the span names the resource under any log filter.
    let kind = R::Resource::kind(&());
    let span = error_span!("pass", %kind, resource = %key);
    debug!(parent: &span, poked, "a pass begins");
    let pass = async { reconciler.pass(resource, &mut memory, poked).await };
    let result = match catch_panic(mandate.guard(pass)).instrument(span.clone()).await {
        Ok(outcome) => outcome.map(|outcome| (outcome, memory)),
        Err(panic) => {
            error!(parent: &span, "this is a bug in Weir; the pass will be retried. It {panic}");
            None
        }
    };
    Finished { key, result }
}
