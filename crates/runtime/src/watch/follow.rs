//! One stream of events per watched namespace, restarted when it fails.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::future::{AbortHandle, abortable};
use futures::stream::FuturesUnordered;
use kube::Client;
use kube::runtime::watcher::{self, Event, watcher};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::Watched;
use crate::client::DEADLINE;
use crate::namespaces::Scope;
use crate::{Namespaces, describe};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);
/// A watch that reconnects says nothing, but one that cannot would have failed again by now.
const QUIET_MEANS_WELL: Duration = DEADLINE.saturating_add(Duration::from_secs(1));

/// Where a watch's events go.
pub(super) trait Sink<K>: Send + Sync + 'static {
    /// What to remember between the start and the end of a list.
    type Listing: Default + Send;

    fn receive(&self, scope: &Scope, listing: &mut Self::Listing, event: Event<K>);

    /// The scope is no longer watched.
    fn leave(&self, scope: &Scope);
}

/// How each stream of a watch fares.
pub(super) struct Progress(BTreeMap<Scope, State>);

enum State {
    Starting,
    Working,
    Failing { since: Instant, cause: String },
}

impl Progress {
    pub(super) fn waiting_for(namespaces: &Namespaces) -> Self {
        Self(namespaces.scopes().into_iter().map(|scope| (scope, State::Starting)).collect())
    }

    pub(super) fn is_settled(&self) -> bool {
        !self.0.values().any(|state| matches!(state, State::Starting))
    }

    pub(super) fn failure(&self) -> Option<String> {
        self.0.values().find_map(|state| match state {
            State::Failing { cause, .. } => Some(cause.clone()),
            _ => None,
        })
    }

    pub(super) fn all_failed_for(&self, time: Duration) -> bool {
        let long = |state: &State| matches!(state, State::Failing { since, .. } if since.elapsed() >= time);
        self.0.values().all(long)
    }
}

pub(super) struct Follower<S> {
    pub(super) client: Client,
    pub(super) config: watcher::Config,
    pub(super) sink: S,
    pub(super) progress: watch::Sender<Progress>,
}

impl<S> Follower<S> {
    /// Runs for ever. All streams share this one future, so none can write after it has left.
    pub(super) async fn follow<K: Watched>(self, mut namespaces: watch::Receiver<Namespaces>)
    where
        S: Sink<K>,
    {
        let mut streams = FuturesUnordered::new();
        let mut running = BTreeMap::<Scope, AbortHandle>::new();
        loop {
            let wanted = namespaces.borrow_and_update().scopes();
            for (scope, stream) in running.extract_if(.., |scope, _| !wanted.contains(scope)) {
                stream.abort();
                self.sink.leave(&scope);
            }
            self.progress.send_modify(|Progress(states)| {
                states.retain(|scope, _| wanted.contains(scope));
                for scope in &wanted {
                    states.entry(scope.clone()).or_insert(State::Starting);
                }
            });
            for scope in wanted {
                running.entry(scope).or_insert_with_key(|scope| {
                    let (stream, handle) = abortable(self.stream::<K>(scope.clone()));
                    streams.push(stream);
                    handle
                });
            }
            tokio::select! {
                Ok(()) = namespaces.changed() => {}
                Some(_aborted) = streams.next() => {}
                else => std::future::pending().await,
            }
        }
    }

    async fn stream<K: Watched>(&self, scope: Scope)
    where
        S: Sink<K>,
    {
        let mut events = pin!(watcher(scope.api::<K>(self.client.clone()), self.config.clone()));
        let mut listing = S::Listing::default();
        let mut retry = FIRST_RETRY;
        loop {
            let next = match retry {
                FIRST_RETRY => Ok(events.next().await),
                _ => timeout(QUIET_MEANS_WELL, events.next()).await,
            };
            let works = match next {
                Ok(None) => return,
                Ok(Some(Ok(event))) => {
                    let works = !matches!(event, Event::Init | Event::InitApply(_));
                    self.sink.receive(&scope, &mut listing, event);
                    works
                }
                Ok(Some(Err(error))) => {
                    if !is_routine(&error) || retry == SLOWEST_RETRY {
                        self.failed::<K>(&scope, &error);
                    }
                    sleep(retry.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
                    retry = (retry * 2).min(SLOWEST_RETRY);
                    false
                }
                Err(_quiet) => true,
            };
            if works {
                retry = FIRST_RETRY;
                self.working::<K>(&scope);
            }
        }
    }

    fn working<K: Watched>(&self, scope: &Scope) {
        self.progress.send_if_modified(|Progress(states)| {
            let Some(state) = states.get_mut(scope) else { return false };
            if matches!(state, State::Failing { .. }) {
                info!("watching {} {scope} again", K::plural(&()));
            }
            !matches!(std::mem::replace(state, State::Working), State::Working)
        });
    }

    fn failed<K: Watched>(&self, scope: &Scope, error: &watcher::Error) {
        let reason = match error {
            watcher::Error::WatchError(status) => status.message.clone(),
            other => call_error(other).map_or_else(|| other.to_string(), describe),
        };
        let cause = format!("cannot watch {} {scope}: {reason}", K::plural(&()));
        self.progress.send_modify(|Progress(states)| {
            let since = match states.get(scope) {
                Some(State::Failing { since, .. }) => *since,
                _ => {
                    warn!("{cause}; retrying until it works");
                    Instant::now()
                }
            };
            states.insert(scope.clone(), State::Failing { since, cause });
        });
    }
}

fn call_error(error: &watcher::Error) -> Option<&kube::Error> {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => Some(error),
        _ => None,
    }
}

/// An expired resource version and throttling are part of a healthy watch's life.
fn is_routine(error: &watcher::Error) -> bool {
    match (error, call_error(error)) {
        (watcher::Error::WatchError(status), _) | (_, Some(kube::Error::Api(status))) => {
            matches!(status.code, 410 | 429)
        }
        _ => false,
    }
}
