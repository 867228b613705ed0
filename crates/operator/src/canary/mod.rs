//! Canaries: resources that deploy nothing, and prove that an edit still leads to a reconcile.

mod probe;

use std::sync::Arc;

use kube::ResourceExt;
use weir_api::{FlinkDeployment, FlinkSessionJob, ReconciliationStatus};
use weir_core::validate::admission::CANARY_LABEL;
use weir_runtime::{Key, Kind};

pub use self::probe::Canaries;
use self::probe::Registration;
use crate::controller::{Outcome, Reconciler, Related};

/// A kind whose resources can be canaries.
pub trait Canary: Kind {
    fn restart_nonce(&self) -> Option<i64>;
    fn record(&self) -> Option<&ReconciliationStatus>;

    /// A label cannot turn a live resource into a canary, which would abandon its job. One that
    /// is being deleted goes to the reconciler too: Apache's operator gives canaries a finalizer.
    fn is_canary(&self) -> bool {
        self.labels().get(CANARY_LABEL).is_some_and(|value| value.eq_ignore_ascii_case("true"))
            && self.record().is_none_or(|record| record.last_reconciled_spec.is_none())
            && self.meta().deletion_timestamp.is_none()
    }
}

impl Canary for FlinkDeployment {
    fn restart_nonce(&self) -> Option<i64> {
        self.spec.restart_nonce
    }

    fn record(&self) -> Option<&ReconciliationStatus> {
        self.status.as_ref()?.reconciliation_status.as_ref()
    }
}

impl Canary for FlinkSessionJob {
    fn restart_nonce(&self) -> Option<i64> {
        self.spec.restart_nonce
    }

    fn record(&self) -> Option<&ReconciliationStatus> {
        self.status.as_ref()?.reconciliation_status.as_ref()
    }
}

/// Answers for the canaries itself, and hands every other resource to `reconciler`.
pub struct WithCanaries<R> {
    pub reconciler: R,
    pub canaries: Canaries,
}

impl<R: Reconciler<Resource: Canary>> Reconciler for WithCanaries<R> {
    type Resource = R::Resource;
    type Memory = (Option<Registration>, R::Memory);

    fn notice(&self, key: &Key, resource: Option<&R::Resource>) {
        self.reconciler.notice(key, resource);
    }

    async fn reconcile(
        &self,
        resource: Arc<R::Resource>,
        (registration, memory): &mut Self::Memory,
        related: Related,
    ) -> Outcome<R::Resource> {
        if resource.is_canary() {
            registration.get_or_insert_with(|| self.canaries.register(&*resource)).saw(&*resource);
            return Outcome::after(None);
        }
        let was_canary = registration.take().is_some();
        self.reconciler.reconcile(resource, memory, if was_canary { Related::Deleted } else { related }).await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn is_canary(label: &str, deleted: Option<&str>, last_spec: Value) -> bool {
        let resource = json!({
            "metadata": {"labels": {CANARY_LABEL: label}, "deletionTimestamp": deleted},
            "status": {"reconciliationStatus": {"lastReconciledSpec": last_spec}},
        });
        serde_json::from_value::<FlinkDeployment>(resource).unwrap().is_canary()
    }

    #[test]
    fn only_a_labelled_resource_with_nothing_to_lose_is_a_canary() {
        assert!(is_canary("True", None, Value::Null));
        assert!(!is_canary("false", None, Value::Null));
        assert!(!is_canary("true", None, json!("{}")));
        assert!(!is_canary("true", Some("2026-01-01T00:00:00Z"), Value::Null));
    }
}
