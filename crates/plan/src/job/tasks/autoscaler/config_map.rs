//! The ConfigMap that holds the autoscaler's state.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use weir_api::JobKind;
use weir_core::render::{Owner, names};

use crate::engine::{Ask, Facts, Step};

/// As it is or would be created.
pub struct Stored {
    map: ConfigMap,
    /// A resource of another kind has the same name, and uses it.
    pub foreign: bool,
}

impl Stored {
    pub fn read(facts: &Facts, kind: JobKind, owner: &Owner) -> Ask<Self> {
        let found = facts.autoscaler_state()?;
        let mut map = found.cloned().unwrap_or_default();
        let owners = map.metadata.owner_references.get_or_insert_default();
        let foreign = owners.iter().any(|it| it.kind != kind.as_str());
        if !owners.iter().any(|it| it.uid == owner.uid) {
            // What an earlier resource of this name left is about another job.
            map.data.take_if(|_| !owners.is_empty());
            *owners = vec![OwnerReference {
                api_version: "flink.apache.org/v1beta1".into(),
                kind: kind.to_string(),
                name: owner.name.clone(),
                uid: owner.uid.clone(),
                ..Default::default()
            }];
        }
        map.metadata.name = Some(names::autoscaler_state(&owner.name));
        let labels = map.metadata.labels.get_or_insert_default();
        labels.insert("component".into(), "autoscaler".into());
        // A session job's name can be too long for a label.
        labels.extend((owner.name.len() <= 63).then(|| ("app".into(), owner.name.clone())));
        Ok(Self { map, foreign })
    }

    pub fn data(&self) -> &BTreeMap<String, String> {
        static EMPTY: BTreeMap<String, String> = BTreeMap::new();
        self.map.data.as_ref().unwrap_or(&EMPTY)
    }

    pub fn with(self, data: BTreeMap<String, String>) -> Step {
        Step::PutAutoscalerState(Box::new(ConfigMap { data: Some(data), ..self.map }))
    }
}
