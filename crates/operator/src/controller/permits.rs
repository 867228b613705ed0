//! The limit on reconciles that run together. A reconcile that a JobManager keeps waiting gives its permit up meanwhile, or a
//! few that hang would take every permit from the healthy ones.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

/// Far longer than a healthy JobManager takes to answer.
const PATIENCE: Duration = Duration::from_millis(200);

tokio::task_local! {
    static HELD: Cell<Option<OwnedSemaphorePermit>>;
}

pub(super) struct Permits(Arc<Semaphore>);

pub(super) struct Permit(OwnedSemaphorePermit);

impl Permits {
    pub(super) fn new(count: usize) -> Self {
        Self(Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS))))
    }

    pub(super) fn take(&self) -> Option<Permit> {
        self.0.clone().try_acquire_owned().ok().map(Permit)
    }

    /// Waits until there is a permit that no reconcile is waiting to come back to.
    pub(super) async fn available(&self) {
        drop(self.0.acquire().await);
    }
}

impl Permit {
    pub(super) fn hold<F: Future>(self, reconcile: F) -> impl Future<Output = F::Output> {
        HELD.scope(Cell::new(Some(self.0)), reconcile)
    }
}

/// Waits for something outside Kubernetes. If that takes long, another reconcile gets this one's permit until it is over.
pub async fn aside<T>(wait: impl Future<Output = T>) -> T {
    let mut wait = pin!(wait);
    if let Ok(done) = timeout(PATIENCE, &mut wait).await {
        return done;
    }
    let Some(permits) = HELD.try_with(Cell::take).ok().flatten().map(|permit| permit.semaphore().clone()) else {
        return wait.await;
    };
    let done = wait.await;
    let permit = permits.acquire_owned().await.ok();
    HELD.with(|held| held.set(permit));
    done
}
