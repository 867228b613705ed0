//! What has been learned about a vertex, and the capacity that this predicts at another parallelism.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::estimate::Estimate;
use crate::job::Vertex;
use crate::number::seconds;

const HOUR: f64 = 3600.0;
/// Long enough to span a weekend.
const MEMORY: f64 = 96.0 * HOUR;
const MAX_POINTS: usize = 8;
/// Below this share of busy time, overhead outweighs work and says little about either capacity or skew.
const LEAST_LOAD: f64 = 0.1;
/// A busiest subtask that is less far above its fair share is put down to noise.
const LEAST_SKEW: f64 = 1.2;
/// The weight of the newest reading of skew.
const SKEW_WEIGHT: f64 = 0.4;
/// Growing is futile where 1% more subtasks gives less than this many percent more capacity.
const LEAST_RETURN: f64 = 0.15;
/// Bounds how much more than in proportion a vertex is resized on the word of its curve.
const LOWEST_EXPONENT: f64 = 0.6;
/// How strongly the fit leans to linear scaling, so that two points close together cannot tilt it.
const LINEAR_PRIOR: f64 = 0.02;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    /// The last measurement at each parallelism.
    points: BTreeMap<u32, Point>,
    /// The share of the work, in millionths, that stays on one subtask however many there are.
    hot: u32,
    /// Set when growing to this parallelism gave next to nothing.
    plateau: Option<(u32, Point)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    time: Timestamp,
    /// The logarithm, in thousandths, of the capacity that the vertex would have if its work were spread evenly.
    level: i32,
}

impl Point {
    fn log(self) -> f64 {
        f64::from(self.level) / 1000.0
    }
}

/// The share of the work that falls to the busiest of `parallelism` subtasks.
fn busiest_share(shards: Option<u32>, hot: f64, parallelism: u32) -> f64 {
    let shards = shards.unwrap_or(parallelism);
    hot + (1.0 - hot) * f64::from(shards.div_ceil(parallelism)) / f64::from(shards)
}

impl Profile {
    fn hot(&self) -> f64 {
        (f64::from(self.hot) / 1e6).min(1.0)
    }

    /// Compares the busiest subtask with the average one.
    pub fn note_skew(&mut self, vertex: &Vertex) {
        let fair = busiest_share(vertex.shards(), 0.0, vertex.parallelism);
        let Some(busy) = vertex.busy.filter(|busy| busy.max >= LEAST_LOAD * 1000.0 && busy.avg > 0.0) else { return };
        if vertex.shards().is_some() && fair < 1.0 {
            let share = (busy.max / (busy.avg * f64::from(vertex.parallelism))).min(1.0);
            let hot = if share > fair * LEAST_SKEW { (share - fair) / (1.0 - fair) } else { 0.0 };
            self.hot = ((self.hot() + SKEW_WEIGHT * (hot - self.hot())) * 1e6) as u32;
        }
    }

    pub fn note_capacity(&mut self, vertex: &Vertex, estimate: &Estimate, now: Timestamp) {
        self.points.retain(|parallelism, point| *parallelism > 0 && seconds(point.time, now) < MEMORY);
        let parallelism = vertex.parallelism;
        let share = busiest_share(vertex.shards(), self.hot(), parallelism);
        let log = (estimate.capacity * share * f64::from(parallelism)).ln();
        if !(log.is_finite() && estimate.load >= LEAST_LOAD) {
            return;
        }
        let point = Point { time: now, level: (log * 1000.0).round() as i32 };

        // Judged only just after growing: a later comparison could be between different data, or different code.
        if let Some((before, last)) = self.points.iter().max_by_key(|(_, point)| point.time) {
            let grown = (f64::from(parallelism) / f64::from(*before)).ln();
            if grown > 0.3 && seconds(last.time, now) < 2.0 * HOUR && log - last.log() < LEAST_RETURN * grown {
                self.plateau = Some((parallelism, point));
            }
        }
        self.plateau = self.plateau.filter(|(at, then)| {
            *at == parallelism && (log - then.log()).abs() < 0.25 && seconds(then.time, now) < 24.0 * HOUR
        });

        self.points.insert(parallelism, point);
        if self.points.len() > MAX_POINTS {
            let oldest = self.points.values().map(|point| point.time).min();
            self.points.retain(|_, point| Some(point.time) != oldest);
        }
    }

    /// The lowest parallelism that the vertex is known to have worked at.
    pub fn narrowest(&self) -> Option<u32> {
        self.points.keys().next().copied()
    }

    /// The `b` in `capacity = a × parallelism^b`, by least squares.
    fn exponent(&self) -> f64 {
        let points = || self.points.iter().map(|(parallelism, point)| (f64::from(*parallelism).ln(), point.log()));
        let mean = points().map(|(x, _)| x).sum::<f64>() / self.points.len().max(1) as f64;
        let together: f64 = points().map(|(x, y)| (x - mean) * y).sum();
        let spread: f64 = points().map(|(x, _)| (x - mean).powi(2)).sum();
        let exponent = (together + LINEAR_PRIOR) / (spread + LINEAR_PRIOR);
        if exponent.is_nan() { 1.0 } else { exponent.clamp(LOWEST_EXPONENT, 1.0) }
    }

    /// Only the shape is remembered. The curve passes through the `capacity` that the vertex has now.
    pub fn curve(&self, vertex: &Vertex, capacity: f64) -> Curve {
        let (shards, hot, exponent, parallelism) = (vertex.shards(), self.hot(), self.exponent(), vertex.parallelism);
        // A subtask more only relieves the busiest one of work that is not hot. This much of its work must be such.
        let movable = LEAST_RETURN + 1.0 - exponent;
        let by_skew = ((1.0 - hot) * (1.0 - movable) / (hot * movable)).ceil() as u32;
        let stuck = self.plateau.is_some_and(|(at, _)| at == parallelism);
        let useful = if stuck { parallelism } else { by_skew.min(shards.unwrap_or(u32::MAX)).max(parallelism) };
        Curve { parallelism, capacity, exponent, shards, hot, useful }
    }
}

pub struct Curve {
    parallelism: u32,
    capacity: f64,
    exponent: f64,
    shards: Option<u32>,
    hot: f64,
    /// Growing beyond this is futile.
    pub useful: u32,
}

impl Curve {
    pub fn at(&self, parallelism: u32) -> f64 {
        let per_subtask = (f64::from(parallelism) / f64::from(self.parallelism)).powf(self.exponent - 1.0);
        let share = |parallelism| busiest_share(self.shards, self.hot, parallelism);
        self.capacity * per_subtask * (share(self.parallelism) / share(parallelism))
    }

    /// Whether one key is a good part of the busiest subtask's work.
    pub fn has_hot_key(&self) -> bool {
        self.hot * f64::from(self.parallelism) > 0.5
    }
}
