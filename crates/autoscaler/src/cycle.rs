//! One cycle: sample, estimate, ask the policy, and hold its proposal against the guards.

use jiff::Timestamp;
use weir_core::config::autoscaler::Policy;
use weir_core::flink::JobMetrics;

use crate::decided::{MEMORY_KEY, PARALLELISM_KEY};
use crate::delay::Delays;
use crate::estimate::{Estimate, estimate, gauges};
use crate::job::{Job, Vertex};
use crate::number::{average, seconds};
use crate::sample::Sample;
use crate::{
    Cluster, Decided, Event, Gauge, MemoryChanges, Outcome, Report, Settings, State, adaptive, compatible, quota,
    tuning,
};

/// What a policy wants for each vertex, and on what grounds.
pub struct Proposal {
    pub parallelism: Vec<u32>,
    /// The capacity that this should give.
    pub expected: Vec<f64>,
    pub estimates: Vec<Estimate>,
}

/// Adds a reading to the state, and decides. What is decided changes only if the outcome is [`Outcome::Scaled`].
pub fn cycle(
    settings: &Settings,
    state: &mut State,
    metrics: &JobMetrics,
    cluster: &Cluster,
    now: Timestamp,
) -> Report {
    let mut report = Report { outcome: Outcome::WarmingUp, events: Vec::new(), gauges: Vec::new() };
    let running_since = metrics.running_since.and_then(|time| Timestamp::from_millisecond(time).ok());
    let Some(running_since) = running_since.filter(|_| !metrics.vertices.is_empty()) else { return report };
    if let Some(fault) = &settings.fault {
        return Report::failed(fault);
    }
    let job = Job::new(settings, cluster, metrics, now);
    match job.and_then(|job| run(&job, state, metrics, running_since, &mut report)) {
        Ok(outcome) => Report { outcome, ..report },
        Err(cause) => Report::failed(cause),
    }
}

fn run(
    job: &Job,
    state: &mut State,
    metrics: &JobMetrics,
    running_since: Timestamp,
    report: &mut Report,
) -> Result<Outcome, String> {
    let settings = job.settings;
    state.history.trim(job);
    state.history.time_restart(job, running_since);
    state.delays.0.retain(|id, _| job.has(id));
    let full = collect(job, &mut state.samples, metrics, running_since)?;
    if state.samples.len() < 2 {
        report.gauges = job.vertices.iter().flat_map(|vertex| gauges(vertex, None, None)).collect();
        return Ok(Outcome::WarmingUp);
    }

    let window = estimate(job, &state.samples, state.history.restart_time(settings))?;
    let events = &mut report.events;
    let proposal = match (memory_pressure(settings, &state.samples), settings.policy) {
        (Some(event), _) => {
            events.extend(full.then_some(event));
            None
        }
        (None, Policy::Compatible) if full => compatible::propose(job, state, &window, events),
        (None, Policy::Compatible) => None,
        (None, Policy::Adaptive) => adaptive::propose(job, state, running_since, full.then_some(&window), events),
    };
    let Some(proposal) = proposal else {
        let unchanged =
            |(vertex, it): (&Vertex, _)| gauges(vertex, Some(it), full.then_some((vertex.parallelism, f64::NAN)));
        report.gauges = job.vertices.iter().zip(&window).flat_map(unchanged).collect();
        return Ok(if full { Outcome::Balanced } else { Outcome::WarmingUp });
    };
    report.gauges = (0..job.vertices.len()).flat_map(|index| proposal.gauges(job, index)).collect();
    Ok(decide(job, state, proposal, events))
}

/// Whether the samples now fill a window, without any from the warm-up.
fn collect(job: &Job, samples: &mut Vec<Sample>, metrics: &JobMetrics, since: Timestamp) -> Result<bool, String> {
    let (settings, now) = (job.settings, job.now);
    if samples.first().is_some_and(|oldest| oldest.time < since) {
        samples.clear();
    }
    // The clock may have been set back.
    samples.retain(|sample| sample.time < now);
    let is_stable = |time| seconds(since, time) >= settings.stabilization;
    match Sample::take(job, metrics, samples) {
        Ok(sample) => {
            // A region's failover resets its counters, and after a rescale Flink shows the old ones for a moment.
            let fell = |last: &Sample, it: &Vertex| !it.finished && sample.of(it).records_in < last.of(it).records_in;
            if samples.last().is_some_and(|last| job.vertices.iter().any(|vertex| fell(last, vertex))) {
                samples.clear();
            }
            samples.push(sample);
        }
        Err(cause) if is_stable(now) => return Err(cause),
        Err(_) => return Ok(false),
    }
    let first = samples.iter().find(|sample| is_stable(sample.time));
    let full = first.is_some_and(|first| seconds(first.time, now) >= settings.window);
    if full {
        samples.retain(|sample| seconds(sample.time, now) <= settings.window);
    }
    Ok(full)
}

fn memory_pressure(settings: &Settings, samples: &[Sample]) -> Option<Event> {
    let collecting = samples.last()?.cluster.gc_pressure;
    let heap = average(samples.iter().map(|sample| sample.cluster.heap_ratio), 1);
    let (key, what) = if collecting > settings.gc_threshold {
        ("gcPressure", format!("spends {:.0}% of its time collecting garbage", collecting * 100.0))
    } else if heap > settings.heap_threshold {
        ("heapUsage", format!("uses {:.0}% of its heap", heap * 100.0))
    } else {
        return None;
    };
    let message = format!("Scaling is paused, because a TaskManager {what}; give the TaskManagers more memory");
    Some(Event::normal("MemoryPressure", key, message))
}

fn decide(job: &Job, state: &mut State, mut proposal: Proposal, events: &mut Vec<Event>) -> Outcome {
    let settings = job.settings;
    let excluded = settings.excluded_periods.iter().any(|period| period.contains(job.now, &job.cluster.zone));
    let held_by = settings.advises.or(excluded.then_some("this is an excluded period"));
    if let Some(why) = held_by {
        let event = proposal.event(job, &format!("Not rescaling, because {why}. Advice"));
        events.push(Event { parallelism_map: Some(proposal.hash(job).to_string()), ..event });
        return Outcome::Balanced;
    }

    let tune = |parallelism: &[u32]| tuning::tune(job, &state.samples, parallelism);
    let memory = |parallelism: &[u32]| tune(parallelism).filter(|_| settings.tuning.enabled).unwrap_or_default();
    let allowed = quota::allow(job, &mut proposal, &|parallelism| memory(parallelism).process_size(), events);
    events.extend(tune(&proposal.parallelism).map(|changes| tuning::event(settings, &changes)));
    if !allowed {
        return Outcome::Balanced;
    }
    let memory = memory(&proposal.parallelism);
    events.push(Event { always: true, ..proposal.event(job, "Rescaling") });
    record(job, state, &proposal, memory);
    Outcome::Scaled
}

fn record(job: &Job, state: &mut State, proposal: &Proposal, memory: MemoryChanges) {
    for index in proposal.changing(job) {
        state.history.record(job.now, &job.vertices[index], proposal.parallelism[index], &proposal.gauges(job, index));
    }
    state.history.trim(job);
    state.delays = Delays::default();
    if job.settings.policy == Policy::Adaptive {
        state.learned.note_decision(job, &proposal.parallelism);
    }
    let ids = job.vertices.iter().map(|vertex| vertex.id.clone());
    state.decided = Decided { parallelism: ids.zip(proposal.parallelism.iter().copied()).collect(), memory };
    state.foreign.retain(|key, _| key != PARALLELISM_KEY && key != MEMORY_KEY);
}

impl Proposal {
    pub fn changing(&self, job: &Job) -> impl Iterator<Item = usize> {
        (0..job.vertices.len()).filter(|index| self.parallelism[*index] != job.vertices[*index].parallelism)
    }

    fn gauges(&self, job: &Job, index: usize) -> [Gauge; 12] {
        let (vertex, to) = (&job.vertices[index], self.parallelism[index]);
        let expected = if to == vertex.parallelism { f64::NAN } else { self.expected[index] };
        gauges(vertex, Some(&self.estimates[index]), Some((to, expected)))
    }

    fn event(&self, job: &Job, heading: &str) -> Event {
        let change = |index: usize| {
            let (vertex, Estimate { capacity, demand, .. }) = (&job.vertices[index], &self.estimates[index]);
            let (to, expected) = (self.parallelism[index], self.expected[index]);
            let (id, from) = (&vertex.id, vertex.parallelism);
            format!(
                "vertex {id} from {from} to {to} (capacity {capacity:.1} to {expected:.1} records/s, demand {demand:.1})"
            )
        };
        let changes: Vec<_> = self.changing(job).map(change).collect();
        Event::normal("ScalingReport", "ScalingExecutor", format!("{heading}: {}", changes.join("; ")))
    }

    /// FNV-1a, which is the same in every build.
    fn hash(&self, job: &Job) -> u32 {
        let change = |index: usize| job.vertices[index].id.bytes().chain(self.parallelism[index].to_be_bytes());
        let bytes = self.changing(job).flat_map(change);
        bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    }
}
