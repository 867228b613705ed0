//! Where a decision would restart the job at its old size, the autoscaler only advises.

use weir_api::FlinkVersion;
use weir_autoscaler::{Report, Settings};
use weir_core::config::{FlinkConfig, autoscaler::SCALING_ENABLED};
use weir_core::flink::JobMetrics;
use weir_core::version::Feature;

use crate::job::overrides::{self, Overrides};
use crate::job::rescale::is_adaptive;

/// Why Flink would not follow a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoOverrides,
    IgnoredOverrides,
}

/// What runs, as far as it bears on that.
pub struct Deployed<'a> {
    pub config: &'a FlinkConfig,
    pub version: Option<FlinkVersion>,
    pub overrides: Option<Overrides>,
    /// The default parallelism follows the widest override, so a restart resizes the job even if Flink ignores them.
    pub fits_widest_vertex: bool,
}

/// The metrics also tell of a job whose start Weir did not see.
pub fn obstacle(deployed: &Deployed, metrics: &JobMetrics) -> Option<Obstacle> {
    if !Feature::ParallelismOverrides.is_in(deployed.version) {
        return Some(Obstacle::NoOverrides);
    }
    let vertices = metrics.vertices.iter().map(|vertex| (&vertex.id, vertex.parallelism.into()));
    let ignored = deployed.overrides == Some(Overrides::Ignored)
        || (!is_adaptive(deployed.config) && overrides::differ(deployed.config, vertices));
    (ignored && !deployed.fits_widest_vertex).then_some(Obstacle::IgnoredOverrides)
}

impl Obstacle {
    /// Runs a `cycle` as if the user had turned scaling off, and has its report give the true cause.
    pub fn advise(self, config: &FlinkConfig, cycle: impl FnOnce(&Settings) -> Report) -> Report {
        let mut config = config.clone();
        config.set(SCALING_ENABLED.name(), "false");
        let mut report = cycle(&Settings::read(&config));
        let turned_off = format!("{} is false", SCALING_ENABLED.name());
        let cause = match self {
            Self::NoOverrides => "Flink can size a single vertex only from 1.17",
            Self::IgnoredOverrides => {
                "Flink ignores the job's parallelism overrides; set jobmanager.scheduler to adaptive on its cluster"
            }
        };
        report.events.iter_mut().for_each(|event| event.message = event.message.replace(&turned_off, cause));
        report
    }
}

#[cfg(test)]
mod tests {
    use weir_core::flink::VertexMetrics;

    use super::*;

    #[test]
    fn a_job_that_was_taken_over_is_judged_by_its_vertices() {
        for (scheduler, parallelism, expected) in
            [("default", 2, None), ("default", 1, Some(Obstacle::IgnoredOverrides)), ("adaptive", 1, None)]
        {
            let settings = [("pipeline.jobvertex-parallelism-overrides", "a:2"), ("jobmanager.scheduler", scheduler)];
            let (config, version) = (&settings.into_iter().collect(), Some(FlinkVersion::V2_2));
            let vertices = vec![VertexMetrics { id: "a".into(), parallelism, ..Default::default() }];
            let deployed = Deployed { config, version, overrides: None, fits_widest_vertex: false };
            assert_eq!(obstacle(&deployed, &JobMetrics { vertices, ..Default::default() }), expected);
        }
    }
}
