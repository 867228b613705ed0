//! Custom resources in the API server: resource versions, generations, finalizers, and the versions that a lagging
//! cache may still hold.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{self as meta, ObjectMeta};
use kube::Resource;
use weir_plan::Fault;

use crate::Time;

/// The finalizer that the garbage collector removes once an object's dependents are gone.
pub const FOREGROUND: &str = "foregroundDeletion";

/// How many versions a cache can lag.
const MAX_LAG: usize = 5;

pub struct Store<K> {
    /// Newest first.
    objects: BTreeMap<Arc<str>, VecDeque<Arc<K>>>,
    revision: u64,
    /// How many objects have gone.
    pub removed: usize,
}

impl<K> Default for Store<K> {
    fn default() -> Self {
        Self { objects: BTreeMap::new(), revision: 0, removed: 0 }
    }
}

impl<K: Resource<DynamicType = ()> + Clone> Store<K> {
    pub fn get(&self, name: &str) -> Option<&Arc<K>> {
        self.cached(name, 0)
    }

    pub fn cached(&self, name: &str, lag: usize) -> Option<&Arc<K>> {
        let versions = self.objects.get(name)?;
        versions.get(lag).or(versions.back())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Arc<K>)> {
        self.objects.iter().filter_map(|(name, versions)| Some((name, versions.front()?)))
    }

    pub fn create(&mut self, mut object: K) {
        let meta = object.meta_mut();
        meta.namespace = Some("streams".into());
        meta.uid = Some(format!("{}-{}", K::kind(&()), self.revision));
        meta.generation = Some(1);
        self.put(object);
    }

    /// Edits the newest version, as a patch does.
    pub fn edit(&mut self, name: &str, edit: impl FnOnce(&mut K)) -> Option<Arc<K>> {
        let mut object = K::clone(self.get(name)?);
        edit(&mut object);
        Some(self.put(object))
    }

    /// Edits `seen`, if that is still the newest version.
    pub fn update(&mut self, seen: &K, edit: impl FnOnce(&mut K)) -> Result<Arc<K>, Fault> {
        self.confirm(seen)?;
        self.edit(name_of(seen.meta()), edit).ok_or(Fault::Conflict)
    }

    pub fn confirm(&self, seen: &K) -> Result<(), Fault> {
        let newest = self.get(name_of(seen.meta())).ok_or(Fault::Conflict)?;
        if newest.meta().resource_version == seen.meta().resource_version { Ok(()) } else { Err(Fault::Conflict) }
    }

    pub fn delete(&mut self, name: &str, now: Time) {
        if self.get(name).is_some_and(|object| object.meta().deletion_timestamp.is_none()) {
            self.edit(name, |object| {
                object.meta_mut().deletion_timestamp = stamp(now);
                bump_generation(object.meta_mut());
            });
        }
    }

    /// With no heed to finalizers. No UID is used again.
    pub fn clear(&mut self) {
        self.objects.clear();
    }

    fn put(&mut self, mut object: K) -> Arc<K> {
        self.revision += 1;
        object.meta_mut().resource_version = Some(self.revision.to_string());
        let object = Arc::new(object);
        let meta = object.meta();
        if meta.deletion_timestamp.is_some() && meta.finalizers.iter().flatten().next().is_none() {
            self.objects.remove(name_of(meta));
            self.removed += 1;
        } else {
            let versions = self.objects.entry(name_of(meta).into()).or_default();
            versions.push_front(object.clone());
            versions.truncate(MAX_LAG + 1);
        }
        object
    }
}

/// Metadata has whole seconds.
pub fn stamp(time: Time) -> Option<meta::Time> {
    jiff::Timestamp::from_second(time / 1000).ok().map(meta::Time)
}

pub fn bump_generation(meta: &mut ObjectMeta) {
    meta.generation = meta.generation.map(|generation| generation + 1);
}

pub fn name_of(meta: &ObjectMeta) -> &str {
    meta.name.as_deref().unwrap_or_default()
}
