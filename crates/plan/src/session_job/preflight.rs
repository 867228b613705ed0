//! Has the new jar fetched before the job that it replaces is stopped.

use std::task::Poll;

use weir_api::{Condition, FlinkDeployment, FlinkSessionJobSpec};

use super::host::Session;
use crate::Ask;
use crate::job::{CHECKING, Check, Finding, Goal, Pass};

impl Pass<'_, Session<'_>> {
    pub(super) fn fetch_jar(&mut self, goal: &Goal<FlinkSessionJobSpec>) -> Ask<Check> {
        let uri = goal.spec.job.as_ref().and_then(|job| job.jar_uri.as_deref()).map(str::trim);
        let Some(uri) = uri.filter(|uri| !uri.is_empty()) else { return Ok(Check::Passed) };
        let pending = Check::Pending("the new jar to be fetched");
        if self.is_pausing_preflight() {
            return Ok(pending);
        }
        Ok(match self.facts.jar(uri, &goal.config)? {
            Poll::Pending => pending,
            Poll::Ready(Ok(())) => Check::Passed,
            Poll::Ready(Err(why)) => {
                self.preflight_recall().tried = Some(self.now);
                Check::Failed(vec![Finding { cause: "the new jar is not to be had".into(), detail: Some(why.clone()) }])
            }
        })
    }
}

/// Whether the cluster's successor is being checked, so that it may be replaced at any moment.
pub(super) fn is_about_to_go(cluster: &FlinkDeployment) -> bool {
    let ready = cluster.status.as_ref().and_then(|status| Condition::find(&status.conditions, "Ready"));
    ready.is_some_and(|ready| ready.reason.as_deref() == Some(CHECKING))
}
