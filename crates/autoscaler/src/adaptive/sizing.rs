//! The parallelism that each vertex should have, by its own curve and by what the rest of the job can pass on.

use std::ops::RangeInclusive;

use super::Learned;
use super::profile::{Curve, Profile};
use crate::alignment::Alignment;
use crate::estimate::Estimate;
use crate::job::{Job, Vertex};

pub struct Size {
    pub parallelism: u32,
    pub curve: Curve,
}

pub fn sizes(job: &Job, learned: &Learned, estimates: &[Estimate]) -> Vec<Size> {
    let unknown = Profile::default();
    let options = |(vertex, estimate): (&Vertex, &Estimate)| {
        let profile = learned.vertices.get(&vertex.id).unwrap_or(&unknown);
        let curve = profile.curve(vertex, estimate.capacity);
        let fixed = vertex.excluded || estimate.capacity.is_nan() || estimate.needed.is_nan();
        let range = if fixed { vertex.parallelism..=vertex.parallelism } else { range(job, vertex, profile, &curve) };
        (curve, range)
    };
    let options: Vec<_> = job.vertices.iter().zip(estimates).map(options).collect();
    let most: Vec<_> =
        options.iter().map(|(curve, range)| curve.at(*range.end()).max(curve.at(*range.start()))).collect();
    let catch_up = attainable_catch_up(job, estimates, &most);

    let size = |(index, (curve, range)): (usize, (Curve, RangeInclusive<u32>))| {
        let (vertex, estimate) = (&job.vertices[index], &estimates[index]);
        let goal = (estimate.needed - estimate.catch_up + catch_up[index]).min(most[index]);
        let enough = range.clone().find(|parallelism| curve.at(*parallelism) >= goal).unwrap_or(vertex.parallelism);
        // The curve already knows how shards fall to subtasks, so only a wish for divisors is left to honour.
        let parallelism = match job.settings.alignment {
            Alignment::On { even: true, .. } => {
                let divisors = Alignment::On { even: true, falls_back: false };
                divisors.apply(vertex, enough, &range, &mut Vec::new())
            }
            _ => enough,
        };
        Size { parallelism, curve }
    };
    options.into_iter().enumerate().map(size).collect()
}

fn range(job: &Job, vertex: &Vertex, profile: &Profile, curve: &Curve) -> RangeInclusive<u32> {
    let settings = job.settings;
    let times = |factor: f64| (f64::from(vertex.parallelism) * factor).ceil() as u32;
    // The default limit guards against a size that is untried. One that the user set is a limit outright.
    let tried = profile.narrowest().filter(|_| !settings.scale_down_factor_is_set).unwrap_or(u32::MAX);
    let limits = vertex.limits(settings);
    let least = times(1.0 - settings.scale_down_factor).min(tried).max(*limits.start());
    least..=times(1.0 + settings.scale_up_factor).min(curve.useful).min(*limits.end())
}

/// A backlog drains no faster than the tightest vertex below its source allows, given the `most` that each can do.
/// Sizing the others for more would waste them.
fn attainable_catch_up(job: &Job, estimates: &[Estimate], most: &[f64]) -> Vec<f64> {
    let share = |(estimate, most): (&Estimate, &f64)| {
        let share = (most - estimate.demand) / estimate.catch_up;
        if estimate.catch_up > 0.0 && share < 1.0 { share.max(0.0) } else { 1.0 }
    };
    let mut shares: Vec<f64> = estimates.iter().zip(most).map(share).collect();
    for (index, vertex) in job.vertices.iter().enumerate().rev() {
        vertex.upstream.iter().for_each(|from| shares[*from] = shares[*from].min(shares[index]));
    }
    let mut rates: Vec<f64> = Vec::with_capacity(shares.len());
    for ((vertex, estimate), share) in job.vertices.iter().zip(estimates).zip(shares) {
        let passed_on = vertex.upstream.iter().zip(&estimate.ratios).map(|(from, ratio)| rates[*from] * ratio).sum();
        rates.push(if vertex.upstream.is_empty() { estimate.catch_up * share } else { passed_on });
    }
    rates
}
