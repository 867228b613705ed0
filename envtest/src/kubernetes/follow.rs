//! A watch that misses no deletion, even across a restart of the API server.

use std::collections::HashMap;
use std::fmt::Debug;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

pub(crate) enum Change<K> {
    Applied(K),
    Gone(Gone),
}

pub(crate) struct Gone {
    pub namespace: String,
    pub name: String,
}

/// Never ends. An object that was replaced unseen is reported as gone before its successor is reported.
pub(crate) async fn follow<K>(api: Api<K>, selector: &str, mut tell: impl FnMut(Change<K>))
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let key = |object: &K| (object.namespace().unwrap_or_default(), object.name_any());
    let gone = |(namespace, name)| Change::Gone(Gone { namespace, name });
    // Each object's uid, and the last listing that it was known in.
    let (mut known, mut listing) = (HashMap::new(), 0);
    let mut events = watcher::watcher(api, watcher::Config::default().labels(selector)).boxed();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => listing += 1,
            Ok(Event::InitApply(object) | Event::Apply(object)) => {
                if known.insert(key(&object), (object.uid(), listing)).is_some_and(|(uid, _)| uid != object.uid()) {
                    tell(gone(key(&object)));
                }
                tell(Change::Applied(object));
            }
            Ok(Event::InitDone) => {
                known.extract_if(|_, (_, listed)| *listed != listing).for_each(|(key, _)| tell(gone(key)));
            }
            Ok(Event::Delete(object)) => {
                known.remove(&key(&object));
                tell(gone(key(&object)));
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(250)).await,
        }
    }
}
