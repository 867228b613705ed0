//! Where a cluster keeps its high-availability metadata.

use std::collections::BTreeSet;

use weir_core::config::{FlinkConfig, keys};

/// Two that are equal are one store. Two that differ may be one as well, under different names: only reading tells.
#[derive(Clone, Debug)]
pub struct HaStore(FlinkConfig);

impl HaStore {
    /// `None` if high availability is off.
    pub fn of(config: &FlinkConfig) -> Option<Self> {
        config.high_availability().is_on().then(|| Self(config.clone()))
    }

    /// The configuration that says how to reach it.
    pub fn config(&self) -> &FlinkConfig {
        &self.0
    }

    fn quorum(&self) -> BTreeSet<&str> {
        self.0.text(&keys::ZOOKEEPER_QUORUM).into_iter().flat_map(|quorum| quorum.split(',')).map(str::trim).collect()
    }
}

impl PartialEq for HaStore {
    fn eq(&self, other: &Self) -> bool {
        self.0.high_availability() == other.0.high_availability()
            && self.0.text(&keys::ZOOKEEPER_ROOT) == other.0.text(&keys::ZOOKEEPER_ROOT)
            && self.quorum() == other.quorum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_and_spacing_of_a_quorum_mean_nothing() {
        let store = |quorum, root| {
            let keys = [keys::HA_TYPE.name(), keys::ZOOKEEPER_QUORUM.name(), keys::ZOOKEEPER_ROOT.name()];
            HaStore::of(&keys.into_iter().zip(["zookeeper", quorum, root]).collect())
        };
        assert_eq!(store("a:1,b:1", "/flink"), store("b:1, a:1", "/flink"));
        assert_ne!(store("a:1,b:1", "/flink"), store("a:1,b:1,c:1", "/flink"));
        assert_ne!(store("a:1,b:1", "/flink"), store("a:1,b:1", "/other"));
        assert_eq!(HaStore::of(&FlinkConfig::default()), None);
    }
}
