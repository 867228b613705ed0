//! Whether a job runs with its parallelism overrides. Flink 2 starts jobs without them, but a patch may end that, so
//! what runs decides and the version does not.
//!
//! Each start of the job is checked once. A job that was running before Weir came is left at its size, since a rescale
//! restarts its tasks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_api::{FlinkVersion, JobState};
use weir_core::config::{FlinkConfig, keys};
use weir_core::flink::{Bounds, Requirements};
use weir_core::version::Feature;

use super::rescale::{is_adaptive, is_reactive};
use super::{Host, Pass, Seen};
use crate::{Ask, Component, Event, FlinkStep};

pub const IGNORED: &str = "The job is running, but Flink started it without pipeline.jobvertex-parallelism-overrides. \
                           For Weir to apply them, set jobmanager.scheduler to adaptive on the job's cluster";

/// What keeps a job from being known to run with its overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Overrides {
    Unchecked,
    /// Flink left them out, and cannot apply them in place.
    Ignored,
}

#[derive(Debug, PartialEq)]
enum Finding {
    Applied,
    Missing(Requirements),
    Ignored,
    Unknown,
}

/// For a job that has just started. `None` if there is nothing to check.
pub fn at_start(config: &FlinkConfig, version: Option<FlinkVersion>) -> Option<Overrides> {
    let comparable = match is_adaptive(config) {
        // The slots decide how many tasks run, so only the requirements tell, and reactive mode has none of its own.
        true => Feature::InPlaceRescaling.is_in(version) && !is_reactive(config),
        false => Feature::ParallelismOverrides.is_in(version),
    };
    (comparable && !wanted(config).is_empty()).then_some(Overrides::Unchecked)
}

/// Whether any of these vertices has an override, and another parallelism.
pub fn differ<'a>(config: &FlinkConfig, vertices: impl IntoIterator<Item = (&'a String, i64)>) -> bool {
    let wanted = wanted(config);
    vertices.into_iter().any(|(vertex, tasks)| wanted.get(vertex).is_some_and(|wanted| i64::from(*wanted) != tasks))
}

fn wanted(config: &FlinkConfig) -> BTreeMap<String, i32> {
    let count = |(vertex, text): (String, String)| Some((vertex, text.trim().parse().ok().filter(|it| *it > 0)?));
    config.get(&keys::PARALLELISM_OVERRIDES).into_iter().filter_map(count).collect()
}

fn by_requirements(config: &FlinkConfig, current: &Requirements) -> Finding {
    let wanted = wanted(config);
    let bounds = |(vertex, bounds): (&String, &Bounds)| {
        (vertex.clone(), wanted.get(vertex).map_or(*bounds, |upper| super::rescale::capped(*bounds, *upper)))
    };
    let requirements: Requirements = current.iter().map(bounds).collect();
    if requirements == *current { Finding::Applied } else { Finding::Missing(requirements) }
}

fn by_parallelism(config: &FlinkConfig, vertices: &BTreeMap<String, i32>) -> Finding {
    match differ(config, vertices.iter().map(|(vertex, tasks)| (vertex, i64::from(*tasks)))) {
        _ if vertices.is_empty() => Finding::Unknown,
        true => Finding::Ignored,
        false => Finding::Applied,
    }
}

impl<H: Host> Pass<'_, H> {
    /// For a run that nothing has to stop. It never leads to a restart, which would only drop them again.
    pub(super) fn check_overrides(&mut self, seen: &Seen) -> Ask<()> {
        if self.trail.overrides != Some(Overrides::Unchecked) || self.run().is_some_and(|run| run.rescaling) {
            return Ok(());
        }
        match self.find_overrides(seen)? {
            Finding::Applied => self.trail.overrides = None,
            Finding::Missing(requirements) => {
                if !self.retries.any() {
                    let message =
                        "Applying the parallelism overrides in place, since Flink started the job without them";
                    self.out.events.push(Event::normal(Component::Job, "Scaling", message));
                }
                self.tell_flink(|job| FlinkStep::Rescale { job, requirements });
            }
            Finding::Ignored => {
                self.trail.overrides = Some(Overrides::Ignored);
                self.out.events.push(Event::warning(Component::Job, "ParallelismOverridesIgnored", IGNORED));
            }
            Finding::Unknown => {}
        }
        Ok(())
    }

    fn find_overrides(&self, seen: &Seen) -> Ask<Finding> {
        let config = self.config();
        match seen {
            // Its scheduler sizes each stage as it comes to it.
            Seen::Live { batch: true, .. } => return Ok(Finding::Applied),
            // As early as Flink allows: a job that still waits for its slots is resized with no restart of its tasks.
            Seen::Live { job, .. } if matches!(job.state, JobState::Created | JobState::Running) => {}
            _ => return Ok(Finding::Unknown),
        }
        if is_adaptive(config) {
            match self.flink().requirements(&self.job_id())? {
                Ok(Some(current)) => return Ok(by_requirements(config, current)),
                Ok(None) => {}
                Err(_) => return Ok(Finding::Unknown),
            }
        }
        if !seen.is_working() {
            return Ok(Finding::Unknown);
        }
        let vertices = self.flink().parallelism(&self.job_id())?;
        Ok(vertices.map_or(Finding::Unknown, |vertices| by_parallelism(config, vertices)))
    }
}

#[cfg(test)]
mod tests {
    use weir_api::FlinkVersion::{V1_16, V1_17, V2_2};

    use super::*;

    fn config(overrides: &str, more: &[(&str, &str)]) -> FlinkConfig {
        more.iter().copied().chain([(keys::PARALLELISM_OVERRIDES.name(), overrides)]).collect()
    }

    #[test]
    fn a_start_is_checked_only_where_flinks_answer_would_mean_something() {
        let (adaptive, reactive) = ([("jobmanager.scheduler", "adaptive")], [("scheduler-mode", "reactive")]);
        for (config, version, checked) in [
            (config("a:2", &[]), V2_2, true),
            (config("a:2", &[]), V1_17, true),
            (config("a:2", &adaptive), V2_2, true),
            (config("a:2", &adaptive), V1_17, false),
            (config("a:2", &reactive), V2_2, false),
            (config("a:2", &[]), V1_16, false),
            (config("a:many", &[]), V2_2, false),
            (FlinkConfig::default(), V2_2, false),
        ] {
            assert_eq!(at_start(&config, Some(version)).is_some(), checked, "{config:?} on {version:?}");
        }
    }

    #[test]
    fn only_the_jobs_own_vertices_are_compared() {
        let config = config("a:2,gone:9", &[]);
        let sized = |a| [("a".to_owned(), a), ("b".to_owned(), 4)];
        assert_eq!(by_parallelism(&config, &sized(2).into()), Finding::Applied);
        assert_eq!(by_parallelism(&config, &sized(4).into()), Finding::Ignored);
        assert_eq!(by_parallelism(&config, &BTreeMap::new()), Finding::Unknown);

        let bounded = |a| Requirements::from(sized(a).map(|(id, upper)| (id, Bounds { lower: 1, upper })));
        assert_eq!(by_requirements(&config, &bounded(2)), Finding::Applied);
        assert_eq!(by_requirements(&config, &bounded(4)), Finding::Missing(bounded(2)));
    }
}
