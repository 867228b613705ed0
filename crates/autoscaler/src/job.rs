//! The job that a cycle is about: its vertices in order, the limits on each, and the cluster under it.

use std::collections::BTreeMap;
use std::ops::{Deref, RangeInclusive};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::{JobMetrics, VertexMetrics};
use weir_core::render::PodSize;

use crate::Settings;
use crate::decided::MAX_PARALLELISM;

/// Where a job runs, as the user specified it, with nothing that the autoscaler decided.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// Every layer of the configuration.
    pub config: FlinkConfig,
    /// `None` for a session job, whose TaskManagers are not its own.
    pub task_manager: Option<PodSize>,
    /// The zone of `excluded.periods`.
    pub zone: TimeZone,
}

impl Cluster {
    pub(crate) fn slots_per_task_manager(&self) -> u64 {
        self.config.get(&keys::SLOTS).max(1).unsigned_abs().into()
    }
}

pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    pub cluster: &'a Cluster,
    pub now: Timestamp,
    /// Each comes after its inputs. Whatever else a cycle keeps per vertex is in this order.
    pub vertices: Vec<Vertex<'a>>,
}

pub(crate) struct Vertex<'a> {
    metrics: &'a VertexMetrics,
    /// Positions in [`Job::vertices`], each once.
    pub upstream: Vec<usize>,
    pub consumers: usize,
    pub excluded: bool,
}

impl Deref for Vertex<'_> {
    type Target = VertexMetrics;

    fn deref(&self) -> &VertexMetrics {
        self.metrics
    }
}

impl Vertex<'_> {
    pub fn partitions(&self) -> u32 {
        self.source.map_or(0, |source| source.partitions)
    }

    /// How many partitions or key groups its subtasks share out, if its work is divided so.
    pub fn shards(&self) -> Option<u32> {
        match self.partitions() {
            0 => self.inputs.iter().any(|input| input.strategy == "HASH").then_some(self.max_parallelism),
            partitions => Some(partitions),
        }
    }

    /// What it may be given. That always includes what it has, so that a limit alone forces no rescale.
    pub fn limits(&self, settings: &Settings) -> RangeInclusive<u32> {
        let most = self.max_parallelism.min(self.parallelism.max(settings.max_parallelism));
        self.parallelism.min(settings.min_parallelism)..=most
    }
}

impl<'a> Job<'a> {
    pub fn new(
        settings: &'a Settings,
        cluster: &'a Cluster,
        metrics: &'a JobMetrics,
        now: Timestamp,
    ) -> Result<Self, String> {
        let mut waiting: Vec<_> = metrics.vertices.iter().collect();
        let mut vertices: Vec<Vertex> = Vec::with_capacity(waiting.len());
        while !waiting.is_empty() {
            let before = waiting.len();
            waiting.retain(|metrics| {
                let place = |from: &String| vertices.iter().position(|vertex| vertex.id == *from);
                let upstream: Option<Vec<_>> = metrics.inputs.iter().map(|input| place(&input.from)).collect();
                let (Some(mut upstream), None) = (upstream, place(&metrics.id)) else { return true };
                upstream.sort_unstable();
                upstream.dedup();
                upstream.iter().for_each(|index| vertices[*index].consumers += 1);
                let excluded = metrics.finished
                    || !metrics.busy.is_some_and(|busy| busy.avg.is_finite() && busy.max.is_finite())
                    || settings.excluded_vertices.contains(&metrics.id);
                vertices.push(Vertex { metrics, upstream, consumers: 0, excluded });
                false
            });
            if waiting.len() == before {
                return Err("the job's plan has a cycle, a vertex twice, or an input that is no vertex".into());
            }
        }
        let fits =
            |it: &&Vertex| (1..=it.max_parallelism).contains(&it.parallelism) && it.max_parallelism <= MAX_PARALLELISM;
        match vertices.iter().find(|vertex| !fits(vertex)) {
            Some(vertex) => Err(format!("Flink reports no usable parallelism for vertex {}", vertex.id)),
            None => Ok(Self { settings, cluster, now, vertices }),
        }
    }

    pub fn parallelism(&self) -> Vec<u32> {
        self.vertices.iter().map(|vertex| vertex.parallelism).collect()
    }

    pub fn has(&self, id: &str) -> bool {
        self.vertices.iter().any(|vertex| vertex.id == id)
    }

    /// The slots taken at this parallelism. Vertices whose slot sharing group is unknown count as one group.
    pub fn slots(&self, parallelism: &[u32]) -> u64 {
        let mut widest = BTreeMap::new();
        for (vertex, parallelism) in self.vertices.iter().zip(parallelism) {
            let width = widest.entry(&vertex.slot_group).or_insert(0);
            *width = u64::from(*parallelism).max(*width);
        }
        widest.values().sum()
    }

    pub fn task_managers(&self, parallelism: &[u32]) -> u64 {
        self.slots(parallelism).div_ceil(self.cluster.slots_per_task_manager())
    }
}
