//! The job that a cycle is about: its vertices in order, the limits on each, and the cluster under it.

use std::collections::{BTreeMap, BTreeSet};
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
    places: BTreeMap<&'a str, usize>,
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
        let ordered = in_order(&metrics.vertices);
        let places: BTreeMap<&str, usize> = ordered.iter().copied().map(|it| it.id.as_str()).zip(0..).collect();
        if places.len() < metrics.vertices.len() {
            return Err("the job's plan has a cycle, a vertex twice, or an input that is no vertex".into());
        }
        let mut vertices: Vec<Vertex> = Vec::with_capacity(ordered.len());
        for metrics in ordered {
            let mut upstream: Vec<usize> = metrics.inputs.iter().map(|input| places[input.from.as_str()]).collect();
            upstream.sort_unstable();
            upstream.dedup();
            upstream.iter().for_each(|index| vertices[*index].consumers += 1);
            let excluded = metrics.finished
                || !metrics.busy.is_some_and(|busy| busy.avg.is_finite() && busy.max.is_finite())
                || settings.excluded_vertices.contains(&metrics.id);
            vertices.push(Vertex { metrics, upstream, consumers: 0, excluded });
        }
        let fits =
            |it: &&Vertex| (1..=it.max_parallelism).contains(&it.parallelism) && it.max_parallelism <= MAX_PARALLELISM;
        match vertices.iter().find(|vertex| !fits(vertex)) {
            Some(vertex) => Err(format!("Flink reports no usable parallelism for vertex {}", vertex.id)),
            None => Ok(Self { settings, cluster, now, vertices, places }),
        }
    }

    pub fn parallelism(&self) -> Vec<u32> {
        self.vertices.iter().map(|vertex| vertex.parallelism).collect()
    }

    pub fn has(&self, id: &str) -> bool {
        self.places.contains_key(id)
    }

    /// A vertex's position in [`Self::vertices`].
    pub fn place(&self, id: &str) -> Option<usize> {
        self.places.get(id).copied()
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

/// The vertices as repeated passes over the plan would take them, each once its inputs are taken. Those that never are
/// get left out. Events list vertices in this order, and are told apart by a hash that depends on it.
fn in_order(plan: &[VertexMetrics]) -> Vec<&VertexMetrics> {
    let mut consumers = BTreeMap::<&str, Vec<usize>>::new();
    for (index, vertex) in plan.iter().enumerate() {
        for input in &vertex.inputs {
            consumers.entry(input.from.as_str()).or_default().push(index);
        }
    }
    let mut missing: Vec<usize> = plan.iter().map(|vertex| vertex.inputs.len()).collect();
    let sources = (0..plan.len()).filter(|index| missing[*index] == 0);
    let mut ready: BTreeSet<(usize, usize)> = sources.map(|index| (0, index)).collect();
    let mut ordered = Vec::with_capacity(plan.len());
    while let Some((pass, index)) = ready.pop_first() {
        ordered.push(&plan[index]);
        for consumer in consumers.remove(plan[index].id.as_str()).unwrap_or_default() {
            missing[consumer] -= 1;
            if missing[consumer] == 0 {
                ready.insert((pass + usize::from(consumer < index), consumer));
            }
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use weir_core::flink::Input;

    use super::*;

    fn vertex(id: usize, inputs: &[usize]) -> VertexMetrics {
        let inputs = inputs.iter().map(|from| Input { from: from.to_string(), strategy: "HASH".into() }).collect();
        VertexMetrics { id: id.to_string(), parallelism: 1, max_parallelism: 1, inputs, ..VertexMetrics::default() }
    }

    fn order(vertices: Vec<VertexMetrics>) -> Option<Vec<usize>> {
        let config = FlinkConfig::default();
        let settings = Settings::read(&config);
        let cluster = Cluster { config, task_manager: None, zone: TimeZone::UTC };
        let metrics = JobMetrics { vertices, ..JobMetrics::default() };
        let job = Job::new(&settings, &cluster, &metrics, Timestamp::UNIX_EPOCH).ok()?;
        job.vertices.iter().map(|vertex| vertex.id.parse().ok()).collect()
    }

    #[test]
    fn vertices_follow_their_inputs_and_otherwise_the_plan() {
        let plan = vec![vertex(3, &[0]), vertex(0, &[]), vertex(1, &[0, 0]), vertex(4, &[1, 3]), vertex(2, &[])];
        assert_eq!(order(plan), Some(vec![0, 1, 2, 3, 4]));
    }

    #[test]
    fn a_long_chain_may_be_listed_backwards() {
        let chain = (1..20_000).rev().map(|id| vertex(id, &[id - 1])).chain([vertex(0, &[])]);
        assert_eq!(order(chain.collect()), Some(Vec::from_iter(0..20_000)));
    }

    #[test]
    fn a_cycle_a_repeat_and_an_unknown_input_are_refused() {
        for last in [vertex(1, &[1]), vertex(0, &[]), vertex(0, &[0]), vertex(1, &[7])] {
            assert_eq!(order(vec![vertex(0, &[]), last]), None);
        }
    }
}
