//! Watches over a changing set of namespaces.

mod follow;
mod packed;
mod store;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::bail;
use k8s_openapi::NamespaceResourceScope;
use kube::Client;
use kube::core::{DeserializeGuard, ObjectMeta, PartialObjectMeta};
use kube::runtime::watcher::{self, Event};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use weir_lifecycle::{Resource, Supervisor, Task};

use self::follow::{Follower, Progress, Sink};
pub use self::packed::Packed;
pub use self::store::{Key, Store};
use crate::Namespaces;
use crate::namespaces::Scope;

/// How long every watch must have been failing before a restart is worth a try.
const HOPELESS_AFTER: Duration = Duration::from_secs(300);
/// A page is held whole while it is parsed, and must arrive in time however large its objects.
const OBJECTS_IN_A_PAGE: u32 = 50;
const METADATA_IN_A_PAGE: u32 = 500;

/// What a watch can deliver: a kind, or its metadata, or either if it can be parsed.
pub trait Watched:
    kube::Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + DeserializeOwned
    + Clone
    + Debug
    + Send
    + Sync
    + 'static
{
}

impl<K> Watched for K where
    K: kube::Resource<DynamicType = (), Scope = NamespaceResourceScope>
        + DeserializeOwned
        + Clone
        + Debug
        + Send
        + Sync
        + 'static
{
}

/// A kind whose objects live in a namespace.
pub trait Kind: Watched + Serialize {}

impl<K: Watched + Serialize> Kind for K {}

/// What a watch without a cache has noticed.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// This object was created or changed.
    Applied(&'a ObjectMeta),
    /// This one was deleted, or has left the selection.
    Deleted(&'a ObjectMeta),
    /// The watch has just begun or had a gap, so anything may have changed.
    Anything {
        /// Where, if not in the whole cluster.
        namespace: Option<&'a str>,
    },
}

/// Starts watches that follow the watched namespaces, and knows how they fare.
#[derive(Clone)]
pub struct Watches {
    client: Client,
    namespaces: watch::Receiver<Namespaces>,
    supervisor: Supervisor,
    started: Arc<Mutex<Vec<watch::Receiver<Progress>>>>,
}

impl Watches {
    /// Starts nothing yet.
    pub fn new(client: Client, namespaces: watch::Receiver<Namespaces>, supervisor: Supervisor) -> Self {
        Self { client, namespaces, supervisor, started: Arc::default() }
    }

    /// Starts watches whose failures are only logged, and count for neither [`failing`](Self::failing) nor
    /// [`hopeless`](Self::hopeless).
    pub fn optional(&self) -> Self {
        Self { started: Arc::default(), ..self.clone() }
    }

    /// Keeps the objects that match a label selector in a store, and calls `changed` after each
    /// one enters it, changes or leaves it.
    pub fn cache<K: Kind>(
        &self,
        selector: Option<&str>,
        changed: impl Fn(&Key) + Send + Sync + 'static,
    ) -> (Store<K>, Watch) {
        let store = Store::default();
        let writer = store::Writer::new(store.clone(), selector.is_some(), changed);
        (store, self.start::<DeserializeGuard<K>>(selector, OBJECTS_IN_A_PAGE, writer))
    }

    /// Calls `changed` for the objects that match a label selector. It fetches only their
    /// metadata, and keeps nothing.
    pub fn notify<K: Kind>(
        &self,
        selector: Option<&str>,
        changed: impl Fn(Change<'_>) + Send + Sync + 'static,
    ) -> Watch {
        self.start::<PartialObjectMeta<K>>(selector, METADATA_IN_A_PAGE, Notifier(changed))
    }

    fn start<K: Watched>(&self, selector: Option<&str>, page: u32, sink: impl Sink<K>) -> Watch {
        let mut config = watcher::Config::default().page_size(page);
        config.label_selector = selector.map(str::to_owned);
        let (sender, progress) = watch::channel(Progress::waiting_for(&self.namespaces.borrow()));
        self.started.lock().unwrap_or_else(PoisonError::into_inner).push(progress.clone());

        let follower = Follower { client: self.client.clone(), config, sink, progress: sender };
        let namespaces = self.namespaces.clone();
        let task = self.supervisor.spawn("a watch", |stop| async move {
            stop.run_until_cancelled(follower.follow(namespaces)).await;
            Ok(())
        });
        Watch { task, progress }
    }

    /// Why one of the watches is failing, if any is.
    pub fn failing(&self) -> Option<String> {
        let started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        started.iter().find_map(|progress| progress.borrow().failure())
    }

    /// Like [`failing`](Self::failing), but only once no watch has worked for five minutes.
    pub fn hopeless(&self) -> Option<String> {
        let failure = self.failing()?;
        let started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        started.iter().all(|watch| watch.borrow().all_failed_for(HOPELESS_AFTER)).then_some(failure)
    }
}

/// A running watch of one kind in all the watched namespaces. It retries for ever.
#[must_use = "dropping a watch ends it"]
pub struct Watch {
    task: Task,
    progress: watch::Receiver<Progress>,
}

impl Watch {
    /// Waits until each namespace has been listed or has failed, and reports the first failure.
    pub fn listed(&self) -> impl Future<Output = anyhow::Result<()>> + Send + use<> {
        let mut progress = self.progress.clone();
        async move {
            match progress.wait_for(Progress::is_settled).await?.failure() {
                Some(failure) => bail!(failure),
                None => Ok(()),
            }
        }
    }
}

impl Resource for Watch {
    async fn close(self) -> anyhow::Result<()> {
        self.task.close().await
    }
}

struct Notifier<F>(F);

impl<K: Kind, F: Fn(Change<'_>) + Send + Sync + 'static> Sink<K> for Notifier<F> {
    type Listing = ();

    fn receive(&self, scope: &Scope, (): &mut (), event: Event<K>) {
        match event {
            Event::Apply(object) => self.0(Change::Applied(object.meta())),
            Event::Delete(object) => self.0(Change::Deleted(object.meta())),
            // A list does not show what was deleted during the gap.
            Event::InitDone => self.0(Change::Anything { namespace: scope.namespace() }),
            Event::Init | Event::InitApply(_) => {}
        }
    }

    fn leave(&self, _: &Scope) {}
}
