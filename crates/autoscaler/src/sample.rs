//! What is kept of one reading.

use std::collections::BTreeMap;

use jiff::Timestamp;
use weir_core::config::autoscaler::Aggregator;
use weir_core::flink::JobMetrics;

use crate::job::{Job, Vertex};
use crate::number::{Number, average, not_negative, rounded};

/// Declares a set of values, each with its stored name. One that is absent is NaN.
macro_rules! values {
    ($type:ident { $($(#[$doc:meta])* $field:ident: $name:literal,)* }) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $type {
            $($(#[$doc])* pub $field: f64,)*
        }

        impl $type {
            pub fn from_named(value: impl Fn(&str) -> f64) -> Self {
                Self { $($field: value($name),)* }
            }

            pub fn named(&self) -> impl Iterator<Item = (&'static str, Number)> + use<> {
                [$(($name, Number(self.$field)),)*].into_iter()
            }
        }

        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.named().eq(other.named())
            }
        }
    };
}

values!(VertexSample {
    /// The share of time that it was busy.
    load: "LOAD",
    busy_total: "ACCUMULATED_BUSY_TIME",
    records_in: "NUM_RECORDS_IN",
    records_out: "NUM_RECORDS_OUT",
    input_rate: "NUM_RECORDS_IN_PER_SECOND",
    lag: "LAG",
    /// What a source could read, judged by what it did read while it had a backlog.
    observed: "OBSERVED_TPR",
});

values!(ClusterSample {
    slots_used: "NUM_TASK_SLOTS_USED",
    gc_pressure: "GC_PRESSURE",
    heap: "HEAP_MEMORY_USED",
    managed: "MANAGED_MEMORY_USED",
    metaspace: "METASPACE_MEMORY_USED",
    heap_ratio: "HEAP_MAX_USAGE_RATIO",
});

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub time: Timestamp,
    pub vertices: BTreeMap<String, VertexSample>,
    pub cluster: ClusterSample,
}

impl Sample {
    /// An error says which metric is missing.
    pub fn take(job: &Job, metrics: &JobMetrics, earlier: &[Self]) -> Result<Self, String> {
        let mut vertices = BTreeMap::new();
        for vertex in &job.vertices {
            let missing = |what| format!("Flink has no {what} for vertex {}", vertex.id);
            vertices.insert(vertex.id.clone(), VertexSample::take(job, vertex, earlier).map_err(missing)?);
        }
        let memory = metrics.memory.ok_or("Flink has no metrics of the TaskManagers' memory")?;
        let cluster = ClusterSample {
            slots_used: metrics.slots_used.unwrap_or(f64::NAN),
            gc_pressure: memory.garbage_collection.map_or(f64::NAN, |time| time / 1000.0),
            heap: memory.heap,
            managed: memory.managed,
            metaspace: memory.metaspace,
            heap_ratio: memory.heap / memory.heap_limit,
        };
        Ok(Self { time: job.now, vertices, cluster })
    }

    pub fn of(&self, vertex: &Vertex) -> &VertexSample {
        self.vertices.get(&vertex.id).unwrap_or(&VertexSample::UNKNOWN)
    }
}

impl VertexSample {
    const UNKNOWN: Self = {
        let nan = f64::NAN;
        Self { load: nan, busy_total: nan, records_in: nan, records_out: nan, input_rate: nan, lag: nan, observed: nan }
    };

    fn take(job: &Job, vertex: &Vertex, earlier: &[Sample]) -> Result<Self, &'static str> {
        if vertex.finished {
            return Ok(Self { observed: f64::NAN, ..Self::from_named(|_| 0.0) });
        }
        let settings = job.settings;
        let busy = vertex.busy.ok_or("busy time")?;
        let busy = match settings.aggregator {
            Aggregator::Max => busy.max,
            Aggregator::Avg => busy.avg,
            Aggregator::Min => busy.min,
        };
        let sample = Self {
            load: rounded(not_negative(busy) / 1000.0),
            busy_total: rounded(vertex.busy_total),
            records_in: rounded(vertex.records_in),
            records_out: rounded(vertex.records_out),
            ..Self::UNKNOWN
        };
        if !vertex.inputs.is_empty() {
            return Ok(Self { input_rate: rounded(vertex.input_rate.unwrap_or(f64::NAN)), ..sample });
        }

        let (source, rate) = vertex.source.zip(vertex.input_rate).ok_or("record counts or back pressure")?;
        let observed = if rate == 0.0 {
            f64::INFINITY
        } else if source.pending >= settings.observed_lag * rate && source.back_pressure < 1000.0 {
            rate / (1.0 - source.back_pressure / 1000.0)
        } else {
            average(earlier.iter().map(|sample| sample.of(vertex).observed), settings.observed_samples)
        };
        Ok(Self { lag: rounded(source.pending), observed: rounded(observed), ..sample })
    }
}
