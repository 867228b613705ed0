//! Reading a job's topology and metrics, for the autoscaler.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use regex::Regex;
use serde::Deserialize;
use weir_core::flink::{Input, JobMetrics, MemoryMetrics, RestError, SourceMetrics, Spread, VertexMetrics};

use super::{Rest, job_path, segment};

const BUSY: &str = "busyTimeMsPerSecond";
const BACK_PRESSURE: &str = "backPressuredTimeMsPerSecond";
const INPUT_RATE: &str = "numRecordsInPerSecond";
/// Only the last is optional.
const MEMORY: [&str; 5] = [
    "Status.JVM.Memory.Heap.Max",
    "Status.JVM.Memory.Heap.Used",
    "Status.JVM.Memory.Metaspace.Used",
    "Status.Flink.Memory.Managed.Used",
    "Status.JVM.GarbageCollector.All.TimeMsPerSecond",
];
/// Flink refuses a request line of more than 4096 bytes.
const MAX_QUERY: usize = 3500;
const VERTICES_AT_ONCE: usize = 4;

/// The groups of a match identify a partition.
static PARTITION: LazyLock<Regex> = LazyLock::new(|| {
    let kafka = r"(?:\.kafkaCluster\.(.+))?\.KafkaSourceReader\.topic\.(.+)\.partition\.([0-9]+)\.currentOffset$";
    let pulsar = r"\.PulsarConsumer\.(.+)-partition-([0-9]+)\..*\.numMsgsReceived$";
    Regex::new(&format!("{kafka}|{pulsar}")).expect("a fixed pattern")
});

#[derive(Deserialize)]
struct Details {
    state: String,
    timestamps: BTreeMap<String, i64>,
    #[serde(default)]
    vertices: Vec<Vertex>,
    plan: Option<Plan>,
}

#[derive(Deserialize)]
struct Plan {
    #[serde(default)]
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    parallelism: i64,
    #[serde(default)]
    inputs: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    id: String,
    #[serde(default)]
    ship_strategy: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vertex {
    id: String,
    max_parallelism: i64,
    slot_sharing_group_id: Option<String>,
    status: String,
    tasks: BTreeMap<String, u32>,
    metrics: Counters,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Counters {
    read_records: Number,
    write_records: Number,
    accumulated_busy_time: Number,
}

/// Without the aggregates or the value that were not asked for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Metric {
    id: String,
    value: Number,
    min: Number,
    avg: Number,
    max: Number,
    sum: Number,
}

/// Flink writes some numbers as text, NaN among them.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "serde_json::Value")]
struct Number(f64);

impl Default for Number {
    fn default() -> Self {
        Self(f64::NAN)
    }
}

impl From<serde_json::Value> for Number {
    fn from(value: serde_json::Value) -> Self {
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).map_or_else(Self::default, Self)
    }
}

impl Vertex {
    fn is_up(&self) -> bool {
        let is_up = |state: &str| matches!(state, "RUNNING" | "FINISHED");
        is_up(&self.status) && self.tasks.iter().all(|(state, count)| *count == 0 || is_up(state))
    }
}

impl Rest {
    /// Reads a job, if all of it is up. `timeout` is for each request, in place of the client's own.
    pub async fn job_metrics(&self, job: &str, timeout: Option<Duration>) -> Result<JobMetrics, RestError> {
        let rest = &Self { timeout: timeout.unwrap_or(self.timeout), ..self.clone() };
        let details: Details = rest.get_large(job_path(job, "")).await?;
        let nodes = details.plan.map(|plan| plan.nodes).unwrap_or_default();
        if details.state != "RUNNING" || nodes.is_empty() || !details.vertices.iter().all(Vertex::is_up) {
            return Ok(JobMetrics::default());
        }
        let listed: BTreeMap<_, _> = details.vertices.into_iter().map(|vertex| (vertex.id.clone(), vertex)).collect();
        let readings: Vec<_> = nodes.into_iter().map(|node| rest.vertex(job, node, &listed)).collect();
        Ok(JobMetrics {
            running_since: details.timestamps.get("RUNNING").copied(),
            vertices: stream::iter(readings).buffered(VERTICES_AT_ONCE).try_collect().await?,
            slots_used: rest.slots_used().await?,
            memory: rest.memory().await?,
        })
    }

    async fn vertex(
        &self,
        job: &str,
        node: Node,
        listed: &BTreeMap<String, Vertex>,
    ) -> Result<VertexMetrics, RestError> {
        let unlisted = || RestError::Unreadable("the job's plan has a vertex that the job does not list".into());
        let listed = listed.get(&node.id).ok_or_else(unlisted)?;
        let path = job_path(job, format_args!("/vertices/{}/subtasks/metrics", segment(&node.id)));
        let mut vertex = VertexMetrics {
            id: node.id,
            parallelism: node.parallelism.try_into().unwrap_or(0),
            max_parallelism: listed.max_parallelism.try_into().unwrap_or(0),
            slot_group: listed.slot_sharing_group_id.clone(),
            inputs: node.inputs.into_iter().map(|edge| Input { from: edge.id, strategy: edge.ship_strategy }).collect(),
            finished: listed.status == "FINISHED",
            records_in: listed.metrics.read_records.0,
            records_out: listed.metrics.write_records.0,
            busy_total: listed.metrics.accumulated_busy_time.0,
            ..VertexMetrics::default()
        };
        if vertex.finished {
            return Ok(vertex);
        }
        if vertex.inputs.is_empty() {
            self.source(&path, &mut vertex).await?;
        } else {
            let values = self.metrics(&path, &[BUSY, INPUT_RATE]).await?;
            vertex.busy = values.get(BUSY).map(spread);
            vertex.input_rate = values.get(INPUT_RATE).map(|metric| metric.sum.0);
        }
        Ok(vertex)
    }

    /// A source's metrics are named after its operator, so they are listed first.
    async fn source(&self, path: &str, vertex: &mut VertexMetrics) -> Result<(), RestError> {
        let listed: Vec<Metric> = self.get_large(path.into()).await?;
        let names: BTreeSet<&str> = listed.iter().map(|metric| metric.id.as_str()).collect();
        let operators = [".numRecordsInPerSecond", ".numRecordsIn", ".numRecordsOut"]
            .map(|end| names.iter().copied().find(|name| name.starts_with("Source__") && name.ends_with(end)));
        let pending: Vec<_> = names.iter().copied().filter(|name| name.ends_with(".pendingRecords")).collect();
        let wanted = [BUSY, BACK_PRESSURE].into_iter().chain(operators.into_iter().flatten());
        let wanted: Vec<_> = wanted.chain(pending.iter().copied()).collect();
        let values = self.metrics(path, &wanted).await?;

        let sum = |name: &str| values.get(name).map(|metric| metric.sum.0);
        let [rate, read, written] = operators.map(|name| sum(name?));
        vertex.busy = values.get(BUSY).map(spread);
        vertex.input_rate = rate;
        let pending: Option<f64> = pending.into_iter().map(sum).sum();
        if let (Some(back_pressure), Some(read), Some(pending)) = (values.get(BACK_PRESSURE), read, pending) {
            let counts = [vertex.records_in, read, written.unwrap_or(0.0)];
            vertex.records_in = counts.into_iter().find(|count| *count != 0.0).unwrap_or(0.0);
            let (back_pressure, partitions) = (back_pressure.avg.0, partitions(&names));
            // An empty sum is -0.
            vertex.source = Some(SourceMetrics { back_pressure, pending: pending + 0.0, partitions });
        }
        Ok(())
    }

    async fn slots_used(&self) -> Result<Option<f64>, RestError> {
        let names = ["taskSlotsTotal", "taskSlotsAvailable"];
        let values = self.metrics("/jobmanager/metrics", &names).await?;
        let [total, available] = names.map(|name| values.get(name).map(|metric| metric.value.0));
        Ok(total.zip(available).map(|(total, available)| total - available))
    }

    async fn memory(&self) -> Result<Option<MemoryMetrics>, RestError> {
        let path = "/taskmanagers/metrics";
        let mut values = self.metrics(path, &MEMORY).await?;
        if values.is_empty() {
            values = self.metrics(path, &MEMORY[..MEMORY.len() - 1]).await?;
        }
        Ok(match MEMORY.map(|name| values.get(name).map(|metric| metric.max.0)) {
            [Some(heap_limit), Some(heap), Some(metaspace), Some(managed), garbage_collection] => {
                Some(MemoryMetrics { heap_limit, heap, metaspace, managed, garbage_collection })
            }
            _ => None,
        })
    }

    /// Where Flink aggregates, one name that it does not know empties the whole reply.
    async fn metrics(&self, path: &str, names: &[&str]) -> Result<BTreeMap<String, Metric>, RestError> {
        let mut queries: Vec<String> = Vec::new();
        for name in names.iter().map(|name| segment(name).to_string()) {
            match queries.last_mut().filter(|query| query.len() + name.len() < MAX_QUERY) {
                Some(query) => query.extend([",", &name]),
                None => queries.push(name),
            }
        }
        let mut values = BTreeMap::new();
        for query in queries {
            let metrics: Vec<Metric> = self.get(format!("{path}?get={query}")).await?;
            values.extend(metrics.into_iter().map(|metric| (metric.id.clone(), metric)));
        }
        Ok(values)
    }
}

fn spread(metric: &Metric) -> Spread {
    Spread { min: metric.min.0, avg: metric.avg.0, max: metric.max.0 }
}

fn partitions(names: &BTreeSet<&str>) -> u32 {
    let found = names.iter().filter_map(|name| PARTITION.captures(name));
    let distinct: BTreeSet<Vec<_>> =
        found.map(|groups| groups.iter().skip(1).map(|group| group.map(|it| it.as_str())).collect()).collect();
    distinct.len().try_into().unwrap_or(u32::MAX)
}
