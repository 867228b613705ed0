//! Kubernetes' own types inside a record, as the Java client that Apache's operator uses writes them.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// Maps of quantities, which are written as text.
const QUANTITY_MAPS: [&str; 3] = ["limits", "requests", "overhead"];
const QUANTITIES: [&str; 2] = ["sizeLimit", "divisor"];
/// An empty map is left out, but an empty object such as `emptyDir` is not.
const TEXT_MAPS: [&str; 6] = ["labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes", "options"];

/// The fields that come before the alphabet.
const LEADING: &[&str] = &["apiVersion", "kind", "metadata"];
/// A pod template has no other fields, so the `apiVersion` and `kind` that many manifests give it come last.
const TEMPLATE: &[&str] = &["metadata", "spec"];

pub(super) struct Embedded {
    value: Value,
    leading: &'static [&'static str],
}

impl Embedded {
    pub fn new(value: &impl Serialize) -> Self {
        let mut value = json!(value);
        normalise(&mut value);
        Self { value, leading: LEADING }
    }

    pub fn template(template: &impl Serialize) -> Self {
        Self { leading: TEMPLATE, ..Self::new(template) }
    }
}

impl Serialize for Embedded {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        Ordered(&self.value, self.leading).serialize(serializer)
    }
}

struct Ordered<'a>(&'a Value, &'static [&'static str]);

impl Serialize for Ordered<'_> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        let Self(value, leading) = *self;
        match value {
            Value::Object(fields) => {
                let mut fields = Vec::from_iter(fields);
                fields.sort_by_key(|&(name, _)| (leading.iter().position(|it| it == name).unwrap_or(usize::MAX), name));
                serializer.collect_map(fields.into_iter().map(|(name, value)| (name, Ordered(value, LEADING))))
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(|item| Ordered(item, LEADING))),
            scalar => scalar.serialize(serializer),
        }
    }
}

/// Changes only spellings: nothing here alters a pod, or counts as an edit.
fn normalise(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, value| {
            let name = name.as_str();
            normalise(value);
            if QUANTITIES.contains(&name) {
                quote(value);
            }
            match value {
                Value::Null => false,
                Value::Array(items) => !items.is_empty(),
                Value::Object(entries) if QUANTITY_MAPS.contains(&name) => {
                    entries.values_mut().for_each(quote);
                    !entries.is_empty()
                }
                Value::Object(entries) => !(entries.is_empty() && TEXT_MAPS.contains(&name)),
                _ => true,
            }
        }),
        Value::Array(items) => items.iter_mut().for_each(normalise),
        _ => {}
    }
}

fn quote(quantity: &mut Value) {
    if quantity.is_number() {
        *quantity = quantity.to_string().into();
    }
}
