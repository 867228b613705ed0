//! Lets reconciles share a costly read. Unlike a cache, it never gives an answer that is older than the question.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep_until};
use weir_runtime::Key;

use crate::lock::lock;

/// The items go into one URL.
const MAX_ITEMS: usize = 100;
/// Before a read, so that reconciles which were started together can all join it.
const LEAST_PAUSE: Duration = Duration::from_millis(5);
/// After a read comes a pause of so many times its length, so that a server spends little of its time on them.
const PAUSE_FACTOR: u32 = 9;
const MOST_PAUSE: Duration = Duration::from_millis(1500);

/// Whatever is in use under each key. An entry goes with its last user.
pub struct InUse<T>(Mutex<HashMap<Key, Weak<T>>>);

impl<T> Default for InUse<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> InUse<T> {
    pub fn share(&self, key: Key, new: impl FnOnce() -> T) -> Arc<T> {
        let mut all = lock(&self.0);
        all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let shared = Arc::new(new());
            all.retain(|_, it| it.strong_count() > 0);
            all.insert(key, Arc::downgrade(&shared));
            shared
        })
    }
}

/// Each key has one read in flight, and those who come meanwhile share the next. So the slower a server is, the less
/// it is asked.
pub struct Batches<Item, Answer>(InUse<Queue<Item, Answer>>);

struct Queue<Item, Answer> {
    /// The earliest time for it. The lock is held while one is in flight.
    next_read: tokio::sync::Mutex<Instant>,
    /// The batch that can still be joined.
    open: Mutex<Weak<Batch<Item, Answer>>>,
}

struct Batch<Item, Answer> {
    items: Mutex<BTreeSet<Item>>,
    answer: OnceCell<Answer>,
}

impl<Item, Answer> Default for Batches<Item, Answer> {
    fn default() -> Self {
        Self(InUse::default())
    }
}

impl<Item: Ord + Clone + Send + 'static, Answer: Clone + Send + Sync + 'static> Batches<Item, Answer> {
    /// One caller's `read` gets the items of all, and answers for all.
    pub async fn read<F: Future<Output = Answer>>(
        &self,
        key: Key,
        item: Item,
        read: impl FnOnce(BTreeSet<Item>) -> F,
    ) -> Answer {
        let queue = self.0.share(key, || Queue { next_read: Instant::now().into(), open: Mutex::default() });
        let batch = queue.join(item);
        let lead = || async {
            let mut next = queue.next_read.lock().await;
            sleep_until((*next).max(Instant::now() + LEAST_PAUSE)).await;
            let began = Instant::now();
            let answer = read(queue.close(&batch)).await;
            *next = Instant::now() + (began.elapsed() * PAUSE_FACTOR).min(MOST_PAUSE);
            // The pause also holds for those who have yet to come.
            let (kept, pause) = (queue.clone(), sleep_until(*next));
            tokio::spawn(pause.map(move |()| drop(kept)));
            answer
        };
        batch.answer.get_or_init(lead).await.clone()
    }
}

impl<Item: Ord + Clone, Answer> Queue<Item, Answer> {
    fn join(&self, item: Item) -> Arc<Batch<Item, Answer>> {
        let mut open = lock(&self.open);
        let batch = open.upgrade().filter(|batch| lock(&batch.items).len() < MAX_ITEMS);
        let batch = batch.unwrap_or_else(|| Arc::new(Batch { items: Mutex::default(), answer: OnceCell::new() }));
        *open = Arc::downgrade(&batch);
        lock(&batch.items).insert(item);
        batch
    }

    fn close(&self, batch: &Arc<Batch<Item, Answer>>) -> BTreeSet<Item> {
        let mut open = lock(&self.open);
        if open.as_ptr() == Arc::as_ptr(batch) {
            *open = Weak::new();
        }
        lock(&batch.items).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures::future::join_all;
    use futures::poll;
    use tokio::sync::Semaphore;
    use tokio::time::timeout;

    use super::*;

    /// Answers with the items that it was asked for, once it is let.
    struct Server {
        batches: Batches<usize, BTreeSet<usize>>,
        answers: Semaphore,
    }

    impl Server {
        fn new() -> Self {
            Self { batches: Batches::default(), answers: Semaphore::new(0) }
        }

        async fn ask(&self, name: &str, item: usize) -> BTreeSet<usize> {
            let read = |items| async move {
                self.answers.acquire().await.unwrap().forget();
                items
            };
            self.batches.read(Key::new("streams", name), item, read).await
        }
    }

    #[tokio::test(start_paused = true)]
    async fn those_who_come_during_a_read_share_the_next() {
        let server = Server::new();
        let mut early = pin!(join_all([1, 2].map(|item| server.ask("a", item))));
        assert!(timeout(MOST_PAUSE, &mut early).await.is_err());
        let mut late = pin!(join_all([3, 4].map(|item| server.ask("a", item))));
        assert!(poll!(&mut late).is_pending());
        server.answers.add_permits(2);
        assert_eq!(early.await, [[1, 2], [1, 2]].map(BTreeSet::from));
        assert_eq!(late.await, [[3, 4], [3, 4]].map(BTreeSet::from));
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_read_is_followed_by_a_pause() {
        let batches = Batches::<(), Instant>::default();
        let read = |millis| {
            batches.read(Key::new("streams", "a"), (), move |_| async move {
                let began = Instant::now();
                tokio::time::sleep(Duration::from_millis(millis)).await;
                began
            })
        };
        let began = [read(100).await, read(1000).await, read(0).await];
        assert_eq!([began[1] - began[0], began[2] - began[1]], [1000, 2500].map(Duration::from_millis));
    }

    #[tokio::test(start_paused = true)]
    async fn a_batch_is_bounded() {
        let server = Server::new();
        let mut all = pin!(join_all((0..251).map(|item| server.ask("a", item))));
        assert!(poll!(&mut all).is_pending());
        server.answers.add_permits(4);
        assert!((0..).zip(all.await).all(|(item, answer)| answer.contains(&item) && answer.len() <= MAX_ITEMS));
    }

    #[tokio::test(start_paused = true)]
    async fn another_reads_for_a_caller_that_is_cancelled() {
        let server = Server::new();
        let [mut first, mut second, mut third] = [1, 2, 3].map(|item| Box::pin(server.ask("a", item)));
        assert!(timeout(MOST_PAUSE, &mut first).await.is_err());
        assert!(poll!(&mut second).is_pending() && poll!(&mut third).is_pending());
        drop(first);
        assert!(poll!(&mut second).is_pending());
        drop(second);
        server.answers.add_permits(1);
        assert_eq!(third.await, [2, 3].into());
    }

    #[tokio::test(start_paused = true)]
    async fn keys_do_not_wait_for_each_other_and_leave_nothing() {
        let server = Server::new();
        let mut hanging = Box::pin(server.batches.read(Key::new("streams", "a"), 1, |_| std::future::pending()));
        assert!(poll!(&mut hanging).is_pending());
        server.answers.add_permits(2);
        assert_eq!(server.ask("b", 2).await, [2].into());
        drop(hanging);
        tokio::time::sleep(MOST_PAUSE).await;
        server.ask("c", 3).await;
        assert_eq!(lock(&server.batches.0.0).len(), 1);
    }
}
