//! How a search of storage stands, and what all searches have in common.

use std::time::Duration;

use weir_core::config::{FlinkConfig, keys};
use weir_core::inspection::{Report, Request, Search};

use super::evidence::{self, Evidence, Unsure};
use crate::engine::{Ask, Effects, Wait};
use crate::event::{Component, Event};
use crate::inspection::{Finished, InspectionSpec, Purpose, Series};
use crate::job::observed::Observed;
use crate::job::stored_point::StoredPoint;
use crate::reason::{Readiness, Reason};
use crate::specs::Target;
use crate::state::Spec;

/// Enough for a node to be added, an image to be pulled and thousands of savepoints to be read.
const TIMEOUT: Duration = Duration::from_mins(10);
/// After this, the user is told how to go on without it.
const PATIENCE: Duration = Duration::from_mins(1);
pub const SLOW: &str =
    "Weir is still waiting for the pod that inspects storage, and goes on by itself if that settles it.";

#[derive(Clone, Debug)]
pub enum Recovery {
    /// With the event that names it.
    Found(StoredPoint, Event),
    NotYet(Box<Searching>),
}

#[derive(Clone, Debug)]
pub struct Searching {
    /// `None` if no inspection is needed.
    pub series: Option<Series>,
    pub wait: Wait,
}

impl Recovery {
    pub(super) fn found<S: Spec>(seen: &Observed<S>, report: &Report, path: &str) -> Self {
        let hide = |message: String| seen.ctx.specs.deployed.secrets().hide(&message);
        let mut checkpoints = report.searches.iter().flat_map(|listing| &listing.checkpoints);
        let event = match checkpoints.find(|checkpoint| checkpoint.missing_file.is_some()) {
            None => {
                let message = format!("The job goes on from the newest snapshot in storage: {path}");
                Event::normal(Component::Job, Reason::StateRecovered, hide(message))
            }
            Some(damaged) => {
                let message =
                    format!("{} has lost a file. The job goes on from the newest whole snapshot: {path}", damaged.path);
                Event::warning(Component::Job, Reason::StateRecovered, hide(message))
            }
        };
        Self::Found(StoredPoint::Path(path.into()), event)
    }

    pub(super) fn waiting(series: Option<Series>, readiness: Readiness, effects: Effects) -> Self {
        Self::NotYet(Box::new(Searching { series, wait: Wait { readiness, effects } }))
    }
}

/// For a job's id, or the beginning of one.
pub fn search(config: &FlinkConfig, job: &str, checkpoints: Option<&str>, after: i64) -> Search {
    let savepoints = config.text(&keys::SAVEPOINT_DIR).map(Into::into);
    Search { job: job.to_lowercase(), checkpoints: checkpoints.map(Into::into), savepoints, after }
}

/// `None` if there is no cluster to make the pod like.
pub fn advance<S: Spec>(
    seen: &Observed<S>,
    request: Request,
    delay: impl Fn(&Finished) -> Option<Duration>,
) -> Ask<Option<(Series, Effects)>> {
    let Some(cluster) = seen.host.cluster_spec(Target::Deployed) else { return Ok(None) };
    let spec = InspectionSpec { cluster, request: Request { verify_files: true, ..request }, timeout: TIMEOUT };
    let series = Series::resume(seen.ctx, seen.job.memory.inspection.series.as_deref(), Purpose::Recovery);
    series.advance(seen.ctx, spec, delay).map(Some)
}

pub fn is_slow<S: Spec>(seen: &Observed<S>, series: &Series) -> bool {
    seen.ctx.timer(series.began, PATIENCE).has_expired()
}

/// While the first inspection runs. A stall from before the operator restarted stands until it has ended.
pub fn searching<S: Spec>(seen: &Observed<S>, stalls: &[Reason]) -> Readiness {
    let searching =
        || Readiness::reconciling(Reason::SearchingStorage, "Looking in storage for the job's newest snapshot");
    seen.ctx.current_stall(stalls).unwrap_or_else(searching)
}

/// The listings of a report, one for each search that was asked for.
pub fn listings<'a>(config: &FlinkConfig, report: &'a Report, asked: usize) -> Result<Vec<Evidence<'a>>, Unsure> {
    if report.problem.is_some() || report.searches.len() != asked {
        return Err(Unsure::Unreadable(report.problem.clone().unwrap_or_default()));
    }
    if let Some(problem) = report.snapshots.iter().find_map(|snapshot| snapshot.doubt()) {
        return Err(Unsure::Unreadable(problem.clone()));
    }
    let has_loose = report.searches.iter().any(|listing| !listing.loose_checkpoints.is_empty());
    if !config.get(&keys::CHECKPOINT_SUBDIRECTORY) && has_loose {
        return Err(Unsure::NoFolders);
    }
    report.searches.iter().map(|listing| Evidence::of(listing, config.is_set(&keys::JOB_ID))).collect()
}

/// The sentences that say why a search has come to nothing, and what it found.
pub fn explain<S: Spec>(seen: &Observed<S>, failure: Result<(&Report, &Unsure), &str>) -> String {
    let secrets = seen.ctx.specs.deployed.secrets();
    secrets.hide(&match failure {
        Err(why) => format!("Storage could not be inspected, because {why}. Weir tries again."),
        Ok((_, unsure @ Unsure::Unreadable(_))) => {
            format!("Storage does not settle it, because {}. Weir tries again.", unsure.words(&secrets))
        }
        Ok((report, unsure)) => {
            let found = evidence::list(report.searches.iter());
            format!("Storage does not settle it, because {}. {found}", unsure.words(&secrets))
        }
    })
}
