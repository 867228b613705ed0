//! Reading and editing Kubernetes objects that are held as JSON.

use serde_json::{Map, Value};

/// Anything but a list has none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A null becomes a list.
pub fn push(list: &mut Value, item: Value) {
    *list = items(list).cloned().chain([item]).collect();
}

/// A copy of the members whose keys pass.
pub fn entries(object: &Value, keep: impl Fn(&str) -> bool) -> Map<String, Value> {
    object.as_object().into_iter().flatten().filter(|(key, _)| keep(key)).map(|(k, v)| (k.clone(), v.clone())).collect()
}

/// A copy of those of these members that it has.
pub fn pick(object: &Value, fields: &[&str]) -> Map<String, Value> {
    fields.iter().filter_map(|&field| Some((field.into(), object.get(field)?.clone()))).collect()
}

pub fn remove(object: &mut Value, fields: &[&str]) {
    object.as_object_mut().into_iter().for_each(|object| object.retain(|key, _| !fields.contains(&key.as_str())));
}

/// The API server treats a null field as an absent one.
pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
