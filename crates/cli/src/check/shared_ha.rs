//! Flink files high-availability data under a cluster's name alone, so namesakes in two namespaces can collide.

use std::collections::BTreeMap;

use serde_json::Value;
use weir_core::config::{HighAvailability, OperatorConfig, keys};
use weir_core::validate::Problem;

use super::job;
use super::resource::Id;
use crate::kind::Kind;

/// The position of each resource that collides with another, and the warning for it.
pub fn collisions(operator: &OperatorConfig, resources: &[(&Id, &Value)]) -> Vec<(usize, Problem)> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (index, (id, _)) in resources.iter().enumerate() {
        if matches!(Kind::named(&id.kind), Some(Kind::Deployment | Kind::BlueGreen)) {
            by_name.entry((&id.kind, &id.name)).or_default().push(index);
        }
    }
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (name, namesakes) in by_name.into_iter().filter(|(_, namesakes)| namesakes.len() > 1) {
        for index in namesakes {
            for place in places(operator, resources[index]) {
                by_place.entry((name, place)).or_default().push(index);
            }
        }
    }
    let mut found = Vec::new();
    for ((_, (key, _)), sharers) in by_place {
        for &index in &sharers {
            let (id, object) = resources[index];
            if let Some(other) = sharers.iter().map(|other| resources[*other].0).find(|other| *other != id) {
                let message = format!(
                    "is also that of {other}, which has the same name, so each would overwrite and delete the other's \
                     high-availability data; give each its own"
                );
                found.push((
                    index,
                    Problem::new(job::field(object, &format!("spec.flinkConfiguration[{key}]")), message),
                ));
            }
        }
    }
    found
}

/// Whether a manifest names a place that its resource does not use yet.
pub fn moves(id: &Id, old: &Value, manifest: &Value) -> bool {
    let [old, new] = [old, manifest].map(|object| places(&OperatorConfig::default(), (id, object)));
    new.iter().any(|place| !old.contains(place))
}

/// Each key that says where its data goes, and where that is.
fn places(operator: &OperatorConfig, (id, object): (&Id, &Value)) -> Vec<(&'static str, String)> {
    let config = job::config(operator, &id.namespace, object);
    let kind = config.high_availability();
    // A local path is on a volume, which may well be the namespace's own.
    let directory = config.text(&keys::HA_STORAGE_DIR).filter(|it| kind.is_on() && !it.starts_with("file:"));
    let directory = directory.map(|it| (keys::HA_STORAGE_DIR.name(), it.trim_end_matches('/').to_owned()));
    // A name with no dot is looked up in the pod's own namespace.
    let quorum =
        config.text(&keys::ZOOKEEPER_QUORUM).filter(|it| kind == HighAvailability::ZooKeeper && it.contains('.'));
    let root =
        quorum.map(|quorum| (keys::ZOOKEEPER_ROOT.name(), format!("{quorum}{}", config.get(&keys::ZOOKEEPER_ROOT))));
    directory.into_iter().chain(root).collect()
}
