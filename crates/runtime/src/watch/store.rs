//! The cache behind a watch.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use kube::Resource;
use kube::core::{DeserializeGuard, ObjectMeta};
use kube::runtime::watcher::Event;
use tokio::sync::watch;
use tracing::error;

use super::follow::Sink;
use super::{Kind, Packed};
use crate::namespaces::Scope;

/// Names an object of a known kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl Key {
    /// The key of `name` in `namespace`.
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// The key of an object that came from the API server.
    pub fn of(metadata: &ObjectMeta) -> Self {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        Self::new(text(&metadata.namespace), text(&metadata.name))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// What an object is looked up by, within its namespace.
type Terms<K> = fn(&K) -> Vec<String>;

struct Objects<K> {
    all: BTreeMap<Key, Packed<K>>,
    terms: Option<Terms<K>>,
    /// Each term with its namespace, and the name of an object that has it.
    index: BTreeSet<(Key, Box<str>)>,
    unreadable: BTreeSet<Key>,
}

impl<K: Kind> Objects<K> {
    fn entries(&self, key: &Key, object: &Packed<K>) -> Vec<(Key, Box<str>)> {
        let entry = |term| (Key::new(&key.namespace, term), key.name.as_str().into());
        self.terms.iter().flat_map(|terms| terms(&object.unpack())).map(entry).collect()
    }

    fn insert(&mut self, key: Key, object: Packed<K>) {
        self.remove(&key);
        self.index.extend(self.entries(&key, &object));
        self.all.insert(key, object);
    }

    fn remove(&mut self, key: &Key) -> Option<Packed<K>> {
        self.unreadable.remove(key);
        let object = self.all.remove(key)?;
        for entry in self.entries(key, &object) {
            self.index.remove(&entry);
        }
        Some(object)
    }
}

/// The objects that a watch has seen, without their `managedFields`.
///
/// A miss does not prove absence: the watch may lag, and an object that cannot be parsed is left out.
pub struct Store<K> {
    objects: Arc<RwLock<Objects<K>>>,
    /// For each scope that is held whole, a resource version that the store has reached.
    versions: watch::Sender<BTreeMap<Scope, u128>>,
}

impl<K> Clone for Store<K> {
    fn clone(&self) -> Self {
        Self { objects: self.objects.clone(), versions: self.versions.clone() }
    }
}

impl<K> Default for Store<K> {
    fn default() -> Self {
        let objects =
            Objects { all: BTreeMap::new(), terms: None, index: BTreeSet::new(), unreadable: BTreeSet::new() };
        Self { objects: Arc::new(RwLock::new(objects)), versions: watch::Sender::default() }
    }
}

impl<K: Kind> Store<K> {
    /// The newest version seen of one object.
    pub fn get(&self, key: &Key) -> Option<Arc<K>> {
        self.packed(key).map(|object| object.unpack().into())
    }

    /// The same, to keep.
    pub fn packed(&self, key: &Key) -> Option<Packed<K>> {
        self.read().all.get(key).cloned()
    }

    /// Indexes the objects for [`find`](Self::find), in place of any earlier index.
    pub fn index_by(&self, terms: Terms<K>) {
        let mut objects = self.write();
        (objects.terms, objects.index) = (Some(terms), BTreeSet::new());
        std::mem::take(&mut objects.all).into_iter().for_each(|(key, object)| objects.insert(key, object));
    }

    /// The objects that have a term, by name, at a cost that does not grow with their namespace.
    pub fn find(&self, namespace: &str, term: &str) -> Vec<Arc<K>> {
        self.keys(namespace, term).iter().filter_map(|key| self.get(key)).collect()
    }

    /// Only their keys.
    pub fn keys(&self, namespace: &str, term: &str) -> Vec<Key> {
        let (objects, term) = (self.read(), Key::new(namespace, term));
        let entries = objects.index.range((term.clone(), Box::default())..).take_while(|(found, _)| *found == term);
        entries.map(|(_, name)| Key::new(namespace, &**name)).collect()
    }

    /// Waits until a miss in `namespace` proves that the object was absent at this resource version of a list. That takes
    /// a later change to some object. Returns `false` if a selector or a parse error leaves objects out.
    pub async fn reach(&self, namespace: &str, version: &str) -> bool {
        let Ok(version) = version.parse::<u128>() else { return false };
        let reached = |all: &BTreeMap<Scope, u128>| Some(*all.iter().find(|(scope, _)| scope.contains(namespace))?.1);
        let mut versions = self.versions.subscribe();
        let settled = versions.wait_for(|all| reached(all).is_none_or(|reached| reached >= version)).await;
        settled.is_ok_and(|all| reached(&all).is_some())
            && !self.read().unreadable.iter().any(|key| key.namespace == namespace)
    }

    /// The objects of every namespace, unpacked one at a time.
    pub fn all(&self) -> impl Iterator<Item = K> + use<K> {
        Vec::from_iter(self.read().all.values().cloned()).into_iter().map(|object| object.unpack())
    }

    fn read(&self) -> RwLockReadGuard<'_, Objects<K>> {
        self.objects.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Objects<K>> {
        self.objects.write().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Writer<K, F> {
    store: Store<K>,
    has_selector: bool,
    changed: F,
}

impl<K: Kind, F: Fn(&Key)> Writer<K, F> {
    pub(super) fn new(store: Store<K>, has_selector: bool, changed: F) -> Self {
        Self { store, has_selector, changed }
    }

    fn apply(&self, object: DeserializeGuard<K>) -> Key {
        let key = Key::of(object.meta());
        match object.0 {
            Ok(object) => {
                let object = Packed::new(object);
                if self.store.packed(&key).is_none_or(|known| known.version() != object.version()) {
                    self.store.write().insert(key.clone(), object);
                    (self.changed)(&key);
                }
            }
            Err(invalid) => {
                let (kind, fault) = (K::kind(&()), without_value(&invalid.error));
                error!("{kind} {key} cannot be read, and is left alone until corrected: {fault}");
                // Its older version is no longer what the user wants.
                self.remove(&key);
                self.store.write().unreadable.insert(key.clone());
            }
        }
        key
    }

    fn remove(&self, key: &Key) {
        let removed = self.store.write().remove(key);
        if removed.is_some() {
            (self.changed)(key);
        }
    }

    fn keep_only(&self, scope: &Scope, listed: &HashSet<Key>) {
        let is_gone = |key: &&Key| scope.contains(&key.namespace) && !listed.contains(key);
        let objects = self.store.read();
        let gone: Vec<Key> = objects.all.keys().chain(&objects.unreadable).filter(is_gone).cloned().collect();
        drop(objects);
        gone.iter().for_each(|key| self.remove(key));
    }
}

/// Serde quotes a string of the wrong type, and that may be a password.
fn without_value(error: &str) -> String {
    match (error.find('"'), error.rfind('"')) {
        (Some(open), Some(close)) => format!("{}\"...{}", &error[..open], &error[close..]),
        _ => error.to_owned(),
    }
}

impl<K: Kind, F: Fn(&Key) + Send + Sync + 'static> Sink<DeserializeGuard<K>> for Writer<K, F> {
    type Listing = HashSet<Key>;

    fn receive(&self, scope: &Scope, listed: &mut HashSet<Key>, event: Event<DeserializeGuard<K>>) {
        let reached = match &event {
            Event::Apply(object) | Event::Delete(object) => {
                object.meta().resource_version.as_deref().and_then(|version| version.parse().ok())
            }
            // The list's own version is not passed on.
            Event::InitDone => Some(0),
            Event::Init | Event::InitApply(_) => None,
        };
        match event {
            Event::Apply(object) => drop(self.apply(object)),
            Event::Delete(object) => self.remove(&Key::of(object.meta())),
            Event::Init => listed.clear(),
            Event::InitApply(object) => drop(listed.insert(self.apply(object))),
            Event::InitDone => self.keep_only(scope, &std::mem::take(listed)),
        }
        if let Some(version) = reached.filter(|_| !self.has_selector) {
            self.store.versions.send_modify(|all| _ = all.insert(scope.clone(), version));
        }
    }

    fn leave(&self, scope: &Scope) {
        self.store.versions.send_modify(|all| _ = all.remove(scope));
        self.keep_only(scope, &HashSet::new());
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use kube::ResourceExt;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_index_follows_its_objects() {
        let store = Store::<ConfigMap>::default();
        let put = |namespace, name: &str, terms| {
            let map = json!({ "metadata": { "name": name }, "data": { "terms": terms } });
            store.write().insert(Key::new(namespace, name), Packed::new(serde_json::from_value(map).unwrap()));
        };
        let found = |term| store.find("streams", term).iter().map(|it| it.name_any()).collect::<String>();
        put("streams", "b", "orders");
        store.index_by(|map| map.data.as_ref().unwrap()["terms"].split(' ').map(Into::into).collect());
        put("streams", "a", "orders orders-eu");
        put("other", "c", "orders");
        assert_eq!((found("orders"), found("orders-eu")), ("ab".into(), "a".into()));

        put("streams", "a", "fraud");
        store.write().remove(&Key::new("streams", "b"));
        assert_eq!((found("orders"), found("fraud")), ("".into(), "a".into()));
        assert_eq!(store.read().index.len(), 2);
    }

    #[test]
    fn a_parse_error_does_not_repeat_the_value() {
        let error = r#"invalid type: string "hunter\"2", expected a map"#;
        assert_eq!(super::without_value(error), r#"invalid type: string "...", expected a map"#);
    }
}
