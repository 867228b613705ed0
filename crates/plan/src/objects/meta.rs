//! The parts of an object's metadata that may be missing.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};

pub fn label<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.labels.as_ref()?.get(key).map(String::as_str)
}

pub fn millis(time: &Option<Time>) -> i64 {
    time.as_ref().map_or(0, |time| time.0.as_millisecond())
}
