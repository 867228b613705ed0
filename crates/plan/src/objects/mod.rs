//! Kubernetes objects, reduced to what the planners read. Kubernetes' own words are turned into types here.

mod dry_run;
mod ha_maps;
mod inspection;
mod log;
mod meta;
mod neighbours;
mod pod;
mod trial;
mod workload;

pub use self::dry_run::Objection;
pub(crate) use self::dry_run::Weight;
pub use self::ha_maps::{ha_contents, ha_selector, is_ha_map, is_job_graph, release_lease};
pub use self::inspection::{InspectionPod, InspectionState};
pub use self::log::Log;
pub use self::neighbours::{Guest, Neighbours};
pub use self::pod::{Pod, PodTrouble, mount_failure};
pub use self::trial::{Lack, TrialPod, TrialState};
pub use self::workload::{Budgets, Configuration, Life, Workload};
