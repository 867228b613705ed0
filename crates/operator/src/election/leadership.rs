//! The right to write, as the controllers see it.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use tokio::sync::watch;
use tokio::time::Instant;

/// Whether this replica leads.
#[derive(Clone, Default)]
pub struct Leadership(Option<watch::Receiver<Option<Instant>>>);

impl Leadership {
    /// Leadership that holds until the time last sent. The default one always does.
    pub(crate) fn until(end: watch::Receiver<Option<Instant>>) -> Self {
        Self(Some(end))
    }

    pub fn is_held(&self) -> bool {
        self.0.as_ref().is_none_or(|end| end.borrow().is_some_and(|end| Instant::now() < end))
    }

    /// Returns once it is held.
    pub async fn granted(&self) {
        let Some(mut end) = self.0.clone() else { return };
        if end.wait_for(|end| end.is_some_and(|end| Instant::now() < end)).await.is_err() {
            std::future::pending().await
        }
    }

    /// Runs `work` only while leadership holds. The clock is read before each of its moves, because a process that was
    /// frozen wakes its timers and its sockets in any order.
    pub async fn guard<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        poll_fn(|cx| if self.is_held() { work.as_mut().poll(cx).map(Some) } else { Poll::Ready(None) }).await
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_that_wakes_after_leadership_has_lapsed_makes_no_further_move() {
        let (_sender, end) = watch::channel(Some(Instant::now() + Duration::from_secs(10)));
        let leadership = Leadership::until(end);
        let mut writes = 0;
        let work = async {
            loop {
                writes += 1;
                tokio::time::sleep(Duration::from_secs(4)).await;
            }
        };
        assert_eq!(leadership.guard(work).await, None::<()>);
        assert_eq!(writes, 3);
    }
}
