//! A job as a fluid: it runs at the pace of its tightest vertex, and holds back the others.

use weir_core::flink::{Input, JobMetrics, MemoryMetrics, SourceMetrics, Spread, VertexMetrics};

use crate::load::{Shape, noise};

pub const SLOTS_PER_TASK_MANAGER: u32 = 2;
const KEY_GROUPS: u32 = 360;
const PARTITIONS: u32 = 120;
const CEILING: u32 = 200;
const HOT_SHARE: f64 = 0.3;

/// Inputs, records in and out a second at a load of 1, and how many subtasks that keeps busy.
type Row = (&'static [usize], f64, f64, f64);

const CHAIN: &[Row] = &[(&[], 1e4, 1e4, 3.0), (&[0], 1e4, 5e3, 8.0), (&[1], 5e3, 0.0, 2.0)];
const DIAMOND: &[Row] =
    &[(&[], 1e4, 2e4, 3.0), (&[0], 1e4, 2e3, 8.0), (&[0], 1e4, 1e4, 5.0), (&[1, 2], 12e3, 0.0, 4.0)];
const JOIN: &[Row] = &[(&[], 1e4, 1e4, 3.0), (&[], 4e3, 4e3, 1.5), (&[0, 1], 14e3, 6e3, 8.0), (&[2], 6e3, 0.0, 2.0)];

struct Vertex {
    id: String,
    inputs: &'static [usize],
    reads: f64,
    writes: f64,
    width: f64,
    hot: f64,
}

pub struct Job {
    vertices: Vec<Vertex>,
    /// Capacity grows with this power of the parallelism.
    exponent: f64,
    /// The seconds that a rescale takes.
    pub downtime: usize,
}

/// How a run of the job stands, in units of load.
pub struct Progress {
    pub since_millis: i64,
    pub processed: f64,
    /// Over the last minute.
    pub pace: f64,
    pub backlog: f64,
}

impl Job {
    /// Any twelve seeds in a row have every pairing of topology, exponent and downtime.
    pub fn new(shape: Shape, seed: u64, random: &mut fastrand::Rng) -> Self {
        let rows = [CHAIN, DIAMOND, JOIN][seed as usize % 3];
        let vertex = |(index, &(inputs, reads, writes, width)): (usize, &Row)| Vertex {
            id: format!("{index:032x}"),
            inputs,
            reads,
            writes,
            width: width * (0.85 + 0.3 * random.f64()),
            hot: if shape == Shape::HotKey && width == 8.0 { HOT_SHARE } else { 0.0 },
        };
        let vertices = rows.iter().enumerate().map(vertex).collect();
        Self { vertices, exponent: [1.0, 0.8][seed as usize % 2], downtime: [30, 180][seed as usize / 2 % 2] }
    }

    /// The load that keeps a vertex's average subtask busy, and that which keeps its busiest one so.
    fn capacities(&self, vertex: &Vertex, parallelism: u32) -> (f64, f64) {
        let shards = if vertex.inputs.is_empty() { PARTITIONS } else { KEY_GROUPS };
        let share = vertex.hot + (1.0 - vertex.hot) * f64::from(shards.div_ceil(parallelism)) / f64::from(shards);
        let even = (f64::from(parallelism) / vertex.width).powf(self.exponent);
        (even, even / (share * f64::from(parallelism)))
    }

    pub fn capacity(&self, parallelism: &[u32]) -> f64 {
        let each = self.vertices.iter().zip(parallelism).map(|(vertex, count)| self.capacities(vertex, *count).1);
        each.fold(f64::INFINITY, f64::min)
    }

    /// The least that carries `load` at 70% busy or, where nothing does, comes within a tenth of the best.
    pub fn sized_for(&self, load: f64) -> Vec<u32> {
        let size = |vertex| {
            let capacity = |count| self.capacities(vertex, count).1;
            let goal = (load / 0.7).min(0.9 * (1..=CEILING).map(capacity).fold(0.0, f64::max));
            (1..=CEILING).find(|count| capacity(*count) >= goal).unwrap_or(CEILING)
        };
        self.vertices.iter().map(size).collect()
    }

    /// What Flink would report. Counters are exact, and gauges are noisy.
    pub fn metrics(&self, parallelism: &[u32], progress: &Progress, random: &mut fastrand::Rng) -> JobMetrics {
        let strain = progress.pace / self.capacity(parallelism);
        let vertex = |(vertex, &parallelism): (&Vertex, &u32)| {
            let (even, tightest) = self.capacities(vertex, parallelism);
            let mut gauge = |share: f64| (1000.0 * share * noise(random)).min(1000.0);
            let (avg, max) = (gauge(progress.pace / even), gauge(progress.pace / tightest));
            let held_back = if strain > 0.999 { gauge((1.0 - progress.pace / tightest).max(0.0)) } else { 0.0 };
            let input = |from: &usize| Input { from: self.vertices[*from].id.clone(), strategy: "HASH".into() };
            VertexMetrics {
                id: vertex.id.clone(),
                parallelism,
                max_parallelism: KEY_GROUPS,
                slot_group: None,
                inputs: vertex.inputs.iter().map(input).collect(),
                finished: false,
                records_in: (progress.processed * vertex.reads).floor(),
                records_out: (progress.processed * vertex.writes).floor(),
                busy_total: 1000.0 * f64::from(parallelism) * progress.processed / even,
                busy: Some(Spread { min: avg.min(max), avg: avg.min(max), max }),
                input_rate: Some(progress.pace * vertex.reads * noise(random)),
                source: vertex.inputs.is_empty().then_some(SourceMetrics {
                    back_pressure: held_back,
                    pending: (progress.backlog * vertex.reads).floor(),
                    partitions: PARTITIONS,
                }),
            }
        };
        JobMetrics {
            running_since: Some(progress.since_millis),
            vertices: self.vertices.iter().zip(parallelism).map(vertex).collect(),
            slots_used: Some(slots(parallelism).into()),
            memory: Some(MemoryMetrics { heap_limit: 1e9, heap: 4e8, metaspace: 1e8, ..MemoryMetrics::default() }),
        }
    }
}

/// The slots of the TaskManagers that it takes. All vertices share slots.
pub fn slots(parallelism: &[u32]) -> u32 {
    parallelism.iter().max().map_or(0, |widest| widest.next_multiple_of(SLOTS_PER_TASK_MANAGER))
}
