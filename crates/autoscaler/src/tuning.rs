//! Fitting a TaskManager's memory to what it uses, never beyond what the user gave it.

use weir_core::config::{Key, MemorySize};
use weir_core::validate::task_manager_memory;

use crate::job::Job;
use crate::number::average;
use crate::sample::{ClusterSample, Sample};
use crate::{Event, MemoryChanges, Settings};

const BUFFERS_PER_CHANNEL: Key<usize> = Key::new(&["taskmanager.network.memory.buffers-per-channel"]).or("2");
const FLOATING_BUFFERS: Key<usize> = Key::new(&["taskmanager.network.memory.floating-buffers-per-gate"]).or("8");

/// The bytes that are not yet granted.
struct Budget(u64);

impl Budget {
    fn grant(&mut self, wanted: f64) -> u64 {
        let granted = (wanted as u64).min(self.0);
        self.0 -= granted;
        granted
    }
}

/// `None` if the job's TaskManagers are shared, their use is unknown, or Flink could not start before or after.
pub fn tune(job: &Job, samples: &[Sample], parallelism: &[u32]) -> Option<MemoryChanges> {
    let (tuning, config) = (job.settings.tuning, &job.cluster.config);
    let declared = job.cluster.task_manager?.memory;
    let given = task_manager_memory(config, declared)?;
    let mean = |value: fn(&ClusterSample) -> f64| average(samples.iter().map(|sample| value(&sample.cluster)), 1);
    let needed = |value| Some(mean(value) * (1.0 + tuning.overhead)).filter(|bytes| bytes.is_finite() && *bytes > 0.0);

    let mut budget = Budget(declared.bytes().checked_sub(given.off_heap + given.overhead)?);
    let slots = job.cluster.slots_per_task_manager() as f64;
    let network = budget.grant(slots * given.segment as f64 * buffers(job, parallelism));
    // Before the heap, since a JVM that is short of metaspace does not even start.
    let metaspace = budget.grant(needed(|it| it.metaspace)?);
    let heap = budget.grant(needed(|it| it.heap)?);
    let managed = budget.grant(if mean(|it| it.managed) == 0.0 {
        0.0
    } else if tuning.maximize_managed {
        f64::INFINITY
    } else {
        given.managed as f64
    });
    if tuning.compensate {
        budget.grant(heap as f64 * (crowding(job, samples.last()?.cluster.slots_used, parallelism) - 1.0));
    }

    let process = declared.bytes() - budget.0;
    let bytes = |count: u64| format!("{count} bytes");
    let fraction = |part: u64, whole: u64| ((part as f64 / whole as f64 * 1000.0).ceil() / 1000.0).to_string();
    let key = |name: &str| format!("taskmanager.memory.{name}");
    let overrides = [
        ("process.size", bytes(process)),
        ("framework.heap.size", bytes(0)),
        ("network.min", bytes(network)),
        ("network.max", bytes(network)),
        ("jvm-metaspace.size", bytes(metaspace)),
        ("managed.fraction", fraction(managed, process - metaspace - given.overhead)),
        ("jvm-overhead.fraction", fraction(given.overhead, process)),
    ];
    let changes = MemoryChanges {
        overrides: overrides.map(|(name, value)| (key(name), value)).into(),
        removals: ["flink.size", "task.heap.size", "managed.size", "size"].map(key).into(),
    };
    let mut tuned = config.clone();
    changes.apply(&mut tuned);
    task_manager_memory(&tuned, MemorySize(process)).filter(|_| heap > 0).map(|_| changes)
}

/// The network buffers of one slot that holds a subtask of every vertex.
fn buffers(job: &Job, parallelism: &[u32]) -> f64 {
    let [per_channel, floating] =
        [BUFFERS_PER_CHANNEL, FLOATING_BUFFERS].map(|key| job.cluster.config.get(&key) as f64);
    let mut buffers = 0.0;
    for (vertex, own) in job.vertices.iter().zip(parallelism) {
        for input in &vertex.inputs {
            let Some(from) = job.place(&input.from) else { continue };
            let pointwise = matches!(input.strategy.as_str(), "FORWARD" | "RESCALE");
            for (own, peer) in [(*own, parallelism[from]), (parallelism[from], *own)] {
                let channels = if pointwise { peer.div_ceil(own) } else { peer };
                buffers += f64::from(channels) * per_channel + floating;
            }
        }
    }
    buffers
}

/// How many times more of the job each TaskManager is to hold; at least 1.
fn crowding(job: &Job, slots_used: f64, parallelism: &[u32]) -> f64 {
    let widest = |parallelism: &[u32]| f64::from(parallelism.iter().copied().max().unwrap_or(0));
    let shares_slots = slots_used == widest(&job.parallelism());
    let slots = if shares_slots { widest(parallelism) } else { parallelism.iter().copied().map(f64::from).sum() };
    let task_managers = |slots: f64| (slots / job.cluster.slots_per_task_manager() as f64).ceil();
    (task_managers(slots_used) / task_managers(slots)).max(1.0)
}

pub fn event(settings: &Settings, changes: &MemoryChanges) -> Event {
    let heading = if settings.tuning.enabled {
        "Tuned memory for the TaskManagers"
    } else {
        "With job.autoscaler.memory.tuning.enabled, the TaskManagers would get"
    };
    let entries: Vec<_> = changes.overrides.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    let message = format!("{heading}: {}; without {}", entries.join(", "), changes.removals.join(", "));
    Event::normal("Configuration recommendation", "MemoryTuning", message)
}
