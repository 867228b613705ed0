//! An object of any kind, as JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value;
use weir_core::validate::admission::Canary;

/// Objects in order of namespace, so that one namespace's lie together.
pub type Objects = BTreeMap<Id, Value>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Id {
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Id {
    /// `namespace` is for an object that names none.
    pub fn of(object: &Value, namespace: &str) -> Self {
        let text = |value: &Value| value.as_str().map(String::from);
        Self {
            namespace: self::namespace(object).unwrap_or(namespace).into(),
            kind: text(&object["kind"]).unwrap_or_default(),
            name: text(&object["metadata"]["name"]).unwrap_or_default(),
        }
    }

    pub fn beside(&self, kind: &str, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), kind: kind.into(), name: name.into() }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

pub fn namespace(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
}

pub fn in_namespace<'a>(objects: &'a Objects, namespace: &'a str) -> impl Iterator<Item = (&'a Id, &'a Value)> {
    let first = Id { namespace: namespace.into(), kind: String::new(), name: String::new() };
    objects.range(first..).take_while(move |(id, _)| id.namespace == namespace)
}

/// Whether something in the cluster made it, as a blue/green deployment makes its sides.
pub fn is_owned(object: &Value) -> bool {
    object["metadata"]["ownerReferences"].as_array().is_some_and(|owners| !owners.is_empty())
}

/// Whether Weir's chart made it.
pub fn is_weirs(object: &Value) -> bool {
    object["metadata"]["labels"]["app.kubernetes.io/part-of"] == "weir"
}

pub fn canary(object: &Value) -> Canary {
    Canary::of(object["kind"].as_str().unwrap_or_default(), object)
}
