//! Weir's own policy. It grows as soon as overload is plain, sizes by what it has learned of each vertex, and restarts
//! a job only for a gain.

mod profile;
mod sizing;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_core::config::autoscaler::Aggregator;

use self::profile::Profile;
use self::sizing::{Size, sizes};
use crate::cycle::Proposal;
use crate::delay::Advice;
use crate::estimate::{Estimate, estimate};
use crate::job::{Job, Vertex};
use crate::number::seconds;
use crate::sample::Sample;
use crate::{Event, State};

/// Overload must show in this many samples in a row,
const RECENT_SAMPLES: usize = 3;
/// over this many seconds, however often they are taken.
const RECENT_SPAN: f64 = 90.0;
/// The share of busy time from which a vertex counts as saturated.
const SATURATED: f64 = 0.85;
/// A source is behind once this many seconds of input wait for it.
const BEHIND: f64 = 5.0;
/// Growth must add this much to the capacity of a vertex that lacks it, unless less will do.
const LEAST_GAIN: f64 = 1.1;
/// Shrinking waits while one more window would take the job below this share of the size in view.
const STEEP_FALL: f64 = 0.85;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Learned {
    vertices: BTreeMap<String, Profile>,
    trial: Option<Trial>,
    shrunk_at: Option<Timestamp>,
}

/// The last growth may have been for a burst or a backlog. Once the job has caught up, there are two chances to undo
/// it without the usual delay; this is the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Trial {
    FirstSamples,
    FirstWindow,
}

impl Learned {
    pub(crate) fn note_decision(&mut self, job: &Job, parallelism: &[u32]) {
        let grows = job.slots(parallelism) >= job.slots(&job.parallelism());
        // Load that came back this soon will come back again.
        let returned = self.shrunk_at.is_some_and(|time| seconds(time, job.now) < job.settings.scale_down_interval);
        self.trial = (grows && !returned).then_some(Trial::FirstSamples);
        if !grows {
            self.shrunk_at = Some(job.now);
        }
    }

    fn each(&mut self, job: &Job, mut note: impl FnMut(&mut Profile, usize)) {
        for (index, vertex) in job.vertices.iter().enumerate().filter(|(_, vertex)| !vertex.excluded) {
            note(self.vertices.entry(vertex.id.clone()).or_default(), index);
        }
    }

    fn note_capacity(&mut self, job: &Job, estimates: &[Estimate]) {
        self.each(job, |profile, index| profile.note_capacity(&job.vertices[index], &estimates[index], job.now));
    }
}

/// `window` is there once it is full.
pub fn propose(
    job: &Job,
    state: &mut State,
    running_since: Timestamp,
    window: Option<&[Estimate]>,
    events: &mut Vec<Event>,
) -> Option<Proposal> {
    let settings = job.settings;
    state.learned.vertices.retain(|id, _| job.has(id));
    // A decision that is still being applied must not be made again from the samples that led to it.
    let since =
        state.history.last_decision().filter(|time| *time <= job.now).unwrap_or(running_since).max(running_since);
    let early = |sample: &Sample| sample.time <= since || seconds(since, sample.time) < settings.stabilization;
    let stable = &state.samples[state.samples.partition_point(early)..];
    if !stable.is_empty() && settings.aggregator == Aggregator::Max {
        state.learned.each(job, |profile, index| profile.note_skew(&job.vertices[index]));
    }
    let window = window.filter(|_| since == running_since || stable.len() == state.samples.len());
    let long_enough = |first: &Sample| seconds(first.time, job.now) >= RECENT_SPAN;
    let first = stable[..stable.len().saturating_sub(RECENT_SAMPLES - 1)].iter().rposition(long_enough);
    let recent = first.map(|first| &stable[first..]).or(window.map(|_| &state.samples[..]))?;
    let fresh = estimate(job, recent, state.history.restart_time(settings)).ok()?;

    let saturated = |sample: &Sample| job.vertices.iter().any(|vertex| sample.of(vertex).load >= SATURATED);
    let behind = fresh.iter().any(|source| source.lag > BEHIND * source.demand);
    let strained = behind && recent.last().is_some_and(saturated);
    if behind && recent.iter().all(saturated) && fresh.iter().any(|it| it.capacity < it.grow_below) {
        state.learned.note_capacity(job, &fresh);
        return grow(job, state, &fresh, &fresh, events);
    }
    let calm = !strained && !fresh.iter().any(|source| source.lag > settings.observed_lag * source.demand);
    let Some(window) = window else {
        if !calm || state.learned.trial != Some(Trial::FirstSamples) {
            return None;
        }
        state.learned.trial = Some(Trial::FirstWindow);
        return shrink(job, state, &fresh, true);
    };
    state.learned.note_capacity(job, window);
    // At the onset of overload the window still understates it, and the next samples will tell its size.
    if window.iter().any(|it| it.capacity < it.grow_below)
        && (!strained || recent.iter().all(saturated))
        && let Some(proposal) = grow(job, state, window, &fresh, events)
    {
        return Some(proposal);
    }
    let at_once = calm && state.learned.trial.take().is_some();
    shrink(job, state, window, at_once).filter(|_| !strained)
}

/// Grows every vertex that `basis` finds too small, if that relieves one which is short now.
fn grow(
    job: &Job,
    state: &mut State,
    basis: &[Estimate],
    fresh: &[Estimate],
    events: &mut Vec<Event>,
) -> Option<Proposal> {
    let sizes = sizes(job, &state.learned, basis);
    let (mut parallelism, mut relieves) = (job.parallelism(), false);
    for (index, (vertex, size)) in job.vertices.iter().zip(&sizes).enumerate() {
        let estimate = &basis[index];
        let short = [estimate, &fresh[index]].iter().all(|it| it.capacity < it.grow_below);
        if size.parallelism >= vertex.parallelism {
            state.delays.0.remove(&vertex.id);
        }
        if size.parallelism > vertex.parallelism && state.history.allows_growth(job, vertex, estimate, events) {
            parallelism[index] = size.parallelism;
            let worthwhile = (estimate.capacity * LEAST_GAIN).min(estimate.needed);
            let at_limit = size.parallelism == *vertex.limits(job.settings).end();
            let capped = job.settings.scale_up_factor < LEAST_GAIN - 1.0;
            relieves |= short && (size.curve.at(size.parallelism) >= worthwhile || at_limit || capped);
        } else if short && !vertex.excluded && size.curve.useful == vertex.parallelism {
            events.push(futile(vertex, size));
        }
    }
    relieves.then(|| proposal(parallelism, &sizes, basis))
}

fn shrink(job: &Job, state: &mut State, basis: &[Estimate], at_once: bool) -> Option<Proposal> {
    let sizes = sizes(job, &state.learned, basis);
    let current = job.parallelism();
    // What may be done now, the part of it that is worth a restart, and what may be done a window from now.
    let (mut allowed, mut worthwhile, mut soon) = (current.clone(), current.clone(), current.clone());
    for (index, (vertex, size)) in job.vertices.iter().zip(&sizes).enumerate() {
        // Around a hot key, spare subtasks do not show as spare capacity.
        let idle = size.curve.has_hot_key() && size.parallelism * 2 <= vertex.parallelism;
        let outside = idle || basis[index].capacity > basis[index].shrink_above;
        let mut advice = Advice { parallelism: size.parallelism.min(vertex.parallelism), outside };
        if !at_once {
            advice = state.delays.pass(job, vertex, advice);
        }
        allowed[index] = advice.parallelism;
        soon[index] = state.delays.widest_in(job, vertex, job.settings.window).unwrap_or(advice.parallelism);
        if advice.outside {
            worthwhile[index] = advice.parallelism;
        }
    }
    // A session job's slots go back to a cluster that others use, so there each one counts.
    let cost = |it: &[u32]| if job.cluster.task_manager.is_some() { job.task_managers(it) } else { job.slots(it) };
    // A window smears a sudden drop into a slope. Stopping halfway down it would cost a second restart.
    let still_falling = !at_once && (cost(&soon) as f64) < STEEP_FALL * cost(&allowed) as f64;
    (cost(&worthwhile) < cost(&current) && !still_falling).then(|| proposal(allowed, &sizes, basis))
}

fn proposal(parallelism: Vec<u32>, sizes: &[Size], estimates: &[Estimate]) -> Proposal {
    let expected = sizes.iter().zip(&parallelism).map(|(size, to)| size.curve.at(*to)).collect();
    Proposal { parallelism, expected, estimates: estimates.to_vec() }
}

fn futile(vertex: &Vertex, size: &Size) -> Event {
    let why = if vertex.shards().is_some_and(|shards| shards <= vertex.parallelism) {
        "it already has a subtask for each partition or key group"
    } else if size.curve.has_hot_key() {
        "much of its work falls on one subtask; spread its keys"
    } else {
        "its last growth gained next to nothing; look for a limit outside Flink"
    };
    let message = format!("Vertex {} cannot keep up, but is not grown, because {why}", vertex.id);
    Event { key: Some(vertex.id.clone()), ..Event::warning("ScalingLimited", message) }
}
