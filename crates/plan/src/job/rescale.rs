//! Changes of parallelism that need no new cluster.

use weir_core::config::{FlinkConfig, keys, settings};
use weir_core::flink::{Bounds, Requirements};
use weir_core::version::Feature;

use super::{Host, Pass, Seen};
use crate::{Ask, FlinkStep, Step};

/// After this many refusals, the job is restarted instead.
const MAX_ATTEMPTS: u32 = 3;

/// What it takes to bring the cluster to the desired parallelism.
pub enum Scaling {
    Done,
    By(Step),
    /// Flink cannot be asked at the moment.
    Unknown,
    Impossible,
}

impl<H: Host> Pass<'_, H> {
    pub(super) fn can_rescale(&self, seen: &Seen) -> Ask<bool> {
        let complete = self.run().is_some_and(|run| run.launch.is_none());
        Ok(complete && !matches!(self.scaling(seen)?, Scaling::Impossible))
    }

    /// Brings the cluster to the recorded parallelism, and returns false if that needs a restart after all. The record
    /// comes first, so that an edit which is reverted after a crash is still seen as an edit.
    pub(super) fn rescale(&mut self, seen: &Seen) -> Ask<bool> {
        if !self.run().is_some_and(|run| run.rescaling) {
            return Ok(true);
        }
        match self.scaling(seen)? {
            Scaling::Done => self.edit_run(|run| run.rescaling = false),
            Scaling::By(step) if self.retries.of(&step).is_none_or(|failed| failed.count < MAX_ATTEMPTS) => {
                self.out.steps.push(step);
            }
            Scaling::Unknown if self.is_patient() => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn scaling(&self, seen: &Seen) -> Ask<Scaling> {
        if let Some(scaling) = H::scale(self, seen)? {
            return Ok(scaling);
        }
        let (deployed, desired) = (&self.brief.deployed, &self.brief.desired);
        let by_vertex = self.setting(&settings::INPLACE_SCALING_ENABLED)
            && Feature::InPlaceRescaling.is_in(deployed.version)
            && is_adaptive(&deployed.config)
            && self.brief.edit.fields.iter().all(|field| {
                field.starts_with("flinkConfiguration")
                    || ["ingress", "job.autoscalerResetNonce"].contains(&field.as_str())
            });
        let current = match seen {
            _ if !by_vertex => return Ok(Scaling::Impossible),
            Seen::Ended { .. } | Seen::Ending | Seen::Gone => return Ok(Scaling::Impossible),
            Seen::Live { .. } => self.flink().requirements(&self.job_id())?.ok().and_then(Option::as_ref),
            _ => None,
        };
        let Some(current) = current else {
            let (old, new) =
                (deployed.config.get(&keys::PARALLELISM_OVERRIDES), desired.config.get(&keys::PARALLELISM_OVERRIDES));
            return Ok(if old.keys().all(|vertex| new.contains_key(vertex)) {
                Scaling::Unknown
            } else {
                Scaling::Impossible
            });
        };
        Ok(match requirements(current, &deployed.config, &desired.config) {
            None => Scaling::Impossible,
            Some(requirements) if requirements == *current => Scaling::Done,
            Some(requirements) => {
                Scaling::By(Step::Flink(self.endpoint(), FlinkStep::Rescale { job: self.job_id(), requirements }))
            }
        })
    }
}

pub(super) fn is_adaptive(config: &FlinkConfig) -> bool {
    config.text(&keys::SCHEDULER).is_some_and(|text| text.eq_ignore_ascii_case("adaptive")) || is_reactive(config)
}

pub(super) fn is_reactive(config: &FlinkConfig) -> bool {
    config.text(&keys::SCHEDULER_MODE).is_some_and(|text| text.eq_ignore_ascii_case("reactive"))
}

/// Raising the lower bound would fail a job that cannot get the slots.
pub(super) fn capped(bounds: Bounds, upper: i32) -> Bounds {
    Bounds { lower: bounds.lower.min(upper), upper }
}

/// `None` if a vertex lost its override, since only a new job graph knows its own parallelism.
fn requirements(current: &Requirements, old: &FlinkConfig, new: &FlinkConfig) -> Option<Requirements> {
    let (old, new) = (old.get(&keys::PARALLELISM_OVERRIDES), new.get(&keys::PARALLELISM_OVERRIDES));
    let bounds = |(vertex, bounds): (&String, &Bounds)| {
        let bounds = match new.get(vertex) {
            Some(parallelism) => capped(*bounds, parallelism.trim().parse().ok().filter(|upper| *upper > 0)?),
            None if old.contains_key(vertex) => return None,
            None => *bounds,
        };
        Some((vertex.clone(), bounds))
    };
    current.iter().map(bounds).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wanted(old: &str, new: &str) -> Option<Vec<(i32, i32)>> {
        let config = |overrides| {
            let mut config = FlinkConfig::default();
            config.set(keys::PARALLELISM_OVERRIDES.name(), overrides);
            config
        };
        let current = [("a".into(), Bounds { lower: 2, upper: 4 }), ("b".into(), Bounds { lower: 1, upper: 4 })].into();
        let wanted = requirements(&current, &config(old), &config(new))?;
        Some(wanted.values().map(|bounds| (bounds.lower, bounds.upper)).collect())
    }

    #[test]
    fn a_lower_bound_only_ever_falls() {
        assert_eq!(wanted("", "a:1,b:8"), Some(vec![(1, 1), (1, 8)]));
    }

    #[test]
    fn only_removing_a_live_vertexs_override_needs_a_restart() {
        assert_eq!(wanted("a:4", "b:2"), None);
        assert_eq!(wanted("gone:4", "b:2"), Some(vec![(2, 4), (1, 2)]));
    }
}
