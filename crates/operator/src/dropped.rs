//! Makes up for CRDs that lack some of Weir's status fields, as those of Apache's operator do.
//!
//! The API server drops such fields without complaint. A planner would miss them and store them again on every reconcile, so
//! they are remembered here and put back before it looks.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Once};

use kube::Resource;
use kube::core::object::HasStatus;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing::warn;
use weir_runtime::Key;

use crate::controller::{Outcome, Reconciler, Related};

const UPGRADE: &str = "kubectl weir crds | kubectl apply --server-side --force-conflicts -f -";

/// A kind whose status can be taken apart and put together.
pub trait Reported: HasStatus<Status: Serialize + DeserializeOwned> + Clone {}

impl<K: HasStatus<Status: Serialize + DeserializeOwned> + Clone> Reported for K {}

/// What the API server left out of a status that it stored.
pub struct Dropped {
    /// A hash of what it kept. The fields belong to that status, and to no other.
    kept: u64,
    fields: Vec<Field>,
}

struct Field {
    /// The JSON pointer of the object that had it.
    parent: String,
    name: String,
    value: Value,
}

impl Dropped {
    pub fn between(meant: &Value, stored: &impl Reported) -> Self {
        let (kept, mut fields) = (status_of(stored), Vec::new());
        find_missing(meant, &kept, "", &mut fields);
        Self { kept: if fields.is_empty() { 0 } else { hash(&kept) }, fields }
    }

    /// `None` if someone has written another status since.
    fn restore<K: Reported>(&self, resource: &K) -> Option<K> {
        let mut status = Some(status_of(resource)).filter(|status| hash(status) == self.kept)?;
        for Field { parent, name, value } in &self.fields {
            status.pointer_mut(parent)?.as_object_mut()?.insert(name.clone(), value.clone());
        }
        let mut restored = resource.clone();
        *restored.status_mut() = Some(serde_json::from_value(status).ok()?);
        Some(restored)
    }
}

fn status_of(resource: &impl Reported) -> Value {
    let status = resource.status().and_then(|status| serde_json::to_value(status).ok());
    status.unwrap_or_else(|| Value::Object(Default::default()))
}

fn hash(status: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    status.hash(&mut hasher);
    hasher.finish()
}

fn find_missing(meant: &Value, kept: &Value, at: &str, found: &mut Vec<Field>) {
    match (meant, kept) {
        _ if meant == kept => {}
        (Value::Object(meant), Value::Object(kept)) => {
            for (name, value) in meant {
                match kept.get(name) {
                    // Only a struct can lose fields, and its names need no escaping.
                    Some(kept) => find_missing(value, kept, &format!("{at}/{name}"), found),
                    None => found.push(Field { parent: at.into(), name: name.clone(), value: value.clone() }),
                }
            }
        }
        (Value::Array(meant), Value::Array(kept)) => {
            for (index, (meant, kept)) in meant.iter().zip(kept).enumerate() {
                find_missing(meant, kept, &format!("{at}/{index}"), found);
            }
        }
        _ => {}
    }
}

/// Gives `reconciler` each resource with the status that it meant to store.
pub struct WithDroppedFields<R> {
    pub reconciler: R,
    /// Shared by every kind, since one command upgrades them all.
    pub warning: Arc<Once>,
}

impl<R: Reconciler<Resource: Reported>> Reconciler for WithDroppedFields<R> {
    type Resource = R::Resource;
    type Memory = (Option<Dropped>, R::Memory);

    fn notice(&self, key: &Key, resource: Option<&R::Resource>) {
        self.reconciler.notice(key, resource);
    }

    async fn reconcile(
        &self,
        resource: Arc<R::Resource>,
        (dropped, memory): &mut Self::Memory,
        related: Related,
    ) -> Outcome<R::Resource> {
        let restored = dropped.as_ref().and_then(|dropped| dropped.restore(&*resource));
        let mut outcome = self.reconciler.reconcile(restored.map_or(resource, Arc::new), memory, related).await;
        if let Some(Dropped { kept, fields }) = &mut outcome.stored {
            if let Some(Field { parent, name, .. }) = fields.first() {
                self.warning.call_once(|| {
                    warn!(
                        "the installed CRDs are not Weir's: the API server drops fields such as status{}.{name} of a \
                         {}. Jobs are just as safe, but say less about themselves. Run `{UPGRADE}`, then restart Weir",
                        parent.replace('/', "."),
                        R::Resource::kind(&()),
                    );
                });
            }
            *dropped = (!fields.is_empty()).then(|| Dropped { kept: *kept, fields: std::mem::take(fields) });
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use weir_api::FlinkSessionJob;

    use super::*;

    fn job(status: Value) -> FlinkSessionJob {
        serde_json::from_value(json!({"metadata": {}, "status": status})).unwrap()
    }

    #[test]
    fn fields_come_back_at_any_depth_but_only_into_the_status_that_lost_them() {
        let meant = json!({"error": "e", "restorePoint": "p", "conditions": [{"type": "Ready", "reason": "R"}]});
        let kept = job(json!({"error": "e", "conditions": [{"type": "Ready"}]}));
        let dropped = Dropped::between(&meant, &kept);

        assert_eq!(dropped.restore(&kept), Some(job(meant.clone())));
        assert_eq!(dropped.restore(&job(json!({"error": "edited", "conditions": [{"type": "Ready"}]}))), None);
        assert!(Dropped::between(&meant, &job(meant.clone())).fields.is_empty());
    }
}
