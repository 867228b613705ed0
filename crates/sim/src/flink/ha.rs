//! The high-availability metadata that outlives a JobManager, and the stores that can hold it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use weir_api::FlinkVersion;
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::HaContents;

use super::Program;
use crate::storage::Record;

/// Three ways to name one ZooKeeper ensemble, and then another ensemble.
pub const QUORUMS: [&str; 4] = ["zk-0:2181,zk-1:2181", "zk-1:2181, zk-0:2181", "zk.example.com:2181", "other:2181"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    ConfigMaps,
    ZooKeeper,
    OtherZooKeeper,
}

impl Store {
    /// Where the metadata is, if high availability is on.
    pub fn of(config: &FlinkConfig) -> Self {
        match config.text(&keys::ZOOKEEPER_QUORUM) {
            None => Self::ConfigMaps,
            Some(quorum) if quorum == QUORUMS[3] => Self::OtherZooKeeper,
            Some(_) => Self::ZooKeeper,
        }
    }
}

/// One cluster's part of each store.
#[derive(Default)]
pub struct Stores([Ha; 3]);

impl Stores {
    pub fn hold_anything(&self) -> bool {
        self.0.iter().any(|ha| ha.contents().anything)
    }

    pub fn erase(&mut self) {
        self.0.iter_mut().for_each(Ha::erase);
    }
}

impl Index<Store> for Stores {
    type Output = Ha;

    fn index(&self, store: Store) -> &Ha {
        &self.0[store as usize]
    }
}

impl IndexMut<Store> for Stores {
    fn index_mut(&mut self, store: Store) -> &mut Ha {
        &mut self.0[store as usize]
    }
}

#[derive(Default)]
pub struct Ha {
    /// The cluster's own ConfigMap, for leader election.
    pub exists: bool,
    pub jobs: BTreeMap<String, HaJob>,
    /// The result store is on the file system, so it survives the deletion of the rest.
    pub(super) results: BTreeSet<(String, String)>,
}

#[derive(Default)]
pub struct HaJob {
    pub graph: Option<Arc<Program>>,
    pub checkpoint: Option<Record>,
    /// The Flink that wrote it.
    pub(super) version: Option<FlinkVersion>,
}

impl Ha {
    pub fn contents(&self) -> HaContents {
        HaContents {
            job: !self.jobs.is_empty(),
            newest_checkpoint: self.jobs.values().filter_map(|job| Some(job.checkpoint.as_ref()?.id)).max(),
            job_graph: self.jobs.values().any(|job| job.graph.is_some()),
            anything: self.exists || !self.jobs.is_empty(),
        }
    }

    pub fn contents_of(&self, job: &str) -> HaContents {
        let entry = self.jobs.get(job);
        let newest_checkpoint = entry.and_then(|entry| Some(entry.checkpoint.as_ref()?.id));
        HaContents { job: entry.is_some(), newest_checkpoint, ..self.contents() }
    }

    pub fn erase(&mut self) {
        self.exists = false;
        self.jobs.clear();
    }
}
