//! A FlinkDeployment with no job. It has no state of its own to keep, so a restart is a shutdown and a launch.

mod decide;
mod finalize;
mod reconcile;
mod transition;

pub use self::decide::SessionCluster;
pub use self::reconcile::reconcile;
