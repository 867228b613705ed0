//! An object at rest.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Kind;

/// One version of an object, as JSON. Parsed, it would take three times the memory, and it is used for a moment in each
/// interval. Clones share their contents.
pub struct Packed<K>(Arc<Contents>, PhantomData<fn() -> K>);

struct Contents {
    uid: Box<str>,
    version: Box<str>,
    json: Box<str>,
}

impl<K> Clone for Packed<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K: Kind> Packed<K> {
    /// Drops its `managedFields`.
    pub fn new(mut object: K) -> Self {
        object.meta_mut().managed_fields = None;
        let text = |field: &Option<String>| field.as_deref().unwrap_or_default().into();
        // Copied, since a buffer that is cut to size leaves a hole in the heap.
        let json = serde_json::to_string(&object).expect("it was read from JSON").as_str().into();
        let contents = Contents { uid: text(&object.meta().uid), version: text(&object.meta().resource_version), json };
        Self(Arc::new(contents), PhantomData)
    }

    /// A copy of the object.
    pub fn unpack(&self) -> K {
        serde_json::from_str(&self.0.json).expect("a type reads what it writes")
    }

    /// What tells it from a namesake.
    pub fn uid(&self) -> &str {
        &self.0.uid
    }

    /// Its resource version, in a form that orders those of one object: they are decimal numbers of any length.
    pub fn version(&self) -> (usize, &str) {
        (self.0.version.len(), &self.0.version)
    }
}
