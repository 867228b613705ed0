//! How large a jar may be, and how long its download may take.
//!
//! Weir and Apache's operator each have a key for both. Weir's wins where it is set, and gives the default.

use std::time::Duration;

use weir_core::config::{ConfigValue, FlinkConfig, Key, MemorySize, settings};
use weir_core::jar::Address;

#[derive(Debug)]
pub(super) struct Limit<T> {
    pub value: T,
    /// The setting that raises it.
    pub key: &'static str,
}

pub(super) fn size(operator: &FlinkConfig) -> Limit<MemorySize> {
    either(operator, &settings::ARTIFACTS_MAX_SIZE, Some(&settings::USER_ARTIFACTS_MAX_SIZE))
}

pub(super) fn time(operator: &FlinkConfig, address: &Address) -> Limit<Duration> {
    let apaches = matches!(address, Address::Web(_)).then_some(&settings::ARTIFACTS_HTTP_TOTAL_TIMEOUT);
    either(operator, &settings::ARTIFACTS_TIMEOUT, apaches)
}

fn either<T: ConfigValue>(operator: &FlinkConfig, own: &Key<T>, apaches: Option<&Key<Option<T>>>) -> Limit<T> {
    let apaches = apaches.filter(|_| !operator.is_set(own));
    let limit = apaches.and_then(|key| Some(Limit { value: operator.get(key)?, key: key.name() }));
    limit.unwrap_or_else(|| Limit { value: operator.get(own), key: own.name() })
}
