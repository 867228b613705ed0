//! The default policy, which decides as Apache's operator does: capacity is taken to be linear in parallelism.

use crate::cycle::Proposal;
use crate::delay::Advice;
use crate::estimate::Estimate;
use crate::job::{Job, Vertex};
use crate::{Event, State};

pub fn propose(job: &Job, state: &mut State, window: &[Estimate], events: &mut Vec<Event>) -> Option<Proposal> {
    let advice: Vec<_> = job.vertices.iter().zip(window).map(|(it, own)| advise(job, state, it, own, events)).collect();
    let worth_it = |(vertex, advice): (&Vertex, &Advice)| advice.outside && advice.parallelism != vertex.parallelism;
    job.vertices.iter().zip(&advice).any(worth_it).then(|| {
        let per_subtask = job.vertices.iter().zip(window).map(|(it, own)| own.capacity / f64::from(it.parallelism));
        Proposal {
            parallelism: advice.iter().map(|advice| advice.parallelism).collect(),
            expected: per_subtask.zip(&advice).map(|(rate, advice)| rate * f64::from(advice.parallelism)).collect(),
            estimates: window.to_vec(),
        }
    })
}

fn advise(job: &Job, state: &mut State, vertex: &Vertex, estimate: &Estimate, events: &mut Vec<Event>) -> Advice {
    let settings = job.settings;
    let factor = estimate.needed / estimate.capacity / state.history.scalability(settings, vertex);
    if vertex.excluded || factor.is_nan() {
        return Advice::keep(vertex);
    }
    let factor = factor.clamp(1.0 - settings.scale_down_factor, 1.0 + settings.scale_up_factor);
    let limits = vertex.limits(settings);
    let wanted = ((factor * f64::from(vertex.parallelism)).ceil() as u32).clamp(*limits.start(), *limits.end());
    let parallelism = settings.alignment.apply(vertex, wanted, &limits, events);
    let advice = state.delays.pass(job, vertex, Advice { parallelism, outside: estimate.is_outside() });
    if parallelism > vertex.parallelism && !state.history.allows_growth(job, vertex, estimate, events) {
        return Advice::keep(vertex);
    }
    advice
}
