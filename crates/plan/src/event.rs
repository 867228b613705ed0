//! Kubernetes events, named as Apache's operator names them so that repeats are counted across a takeover.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::reason::{Readiness, Reason, cut};

/// A URI's user and password. With no password, that place may name a container or a bucket.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^\s/]*:[^\s/]*@").expect("the pattern is tested"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    JobManagerDeployment,
    Job,
    Operator,
    Snapshot,
}

impl Component {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::JobManagerDeployment => "JobManagerDeployment",
            Self::Job => "Job",
            Self::Operator => "Operator",
            Self::Snapshot => "Snapshot",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub component: Component,
    pub warning: bool,
    pub reason: Reason,
    pub message: String,
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
}

impl Event {
    /// The annotation that holds the time of a job exception, in RFC 3339.
    pub const EXCEPTION_TIME: &str = "exception-timestamp";

    pub(crate) fn normal(component: Component, reason: Reason, message: impl Into<String>) -> Self {
        Self {
            component,
            warning: false,
            reason,
            message: message.into(),
            annotations: BTreeMap::new(),
            labels: BTreeMap::new(),
        }
    }

    pub(crate) fn warning(component: Component, reason: Reason, message: impl Into<String>) -> Self {
        Self { warning: true, ..Self::normal(component, reason, message) }
    }

    /// The warning that the API server has refused a status.
    pub fn of_unstored_status(cause: &str) -> Self {
        let cause = cut(cause, 1024);
        let message = format!("Status is out of date, and Weir does nothing until it can store it: {cause}");
        Self::warning(Component::Operator, Reason::StatusNotStored, message)
    }

    /// The warning that a job or cluster has stalled, under the reason that Apache's operator gives it.
    pub(crate) fn of_stall(stall: &Readiness) -> Self {
        use Reason::*;
        let (component, reason) = match stall.reason.clone() {
            reason @ (ValidationError | UnsupportedFlinkVersion | PreflightFailed | RolloutHalted | Paused) => {
                (Component::Operator, reason)
            }
            DeletionBlocked => (Component::Operator, CleanupFailed),
            JobFailed | SubmissionFailed => (Component::Job, Error),
            reason @ (JobIdChanged | EarlierState | RunningElsewhere) => (Component::Job, reason),
            JobMissing => (Component::Job, Missing),
            reason => (Component::JobManagerDeployment, reason),
        };
        Self::warning(component, reason, &*stall.message)
    }

    /// It hides less than `Secrets` does, since an event may be the only record of a path to restore from.
    pub(crate) fn without_logins(self) -> Self {
        let message = LOGIN.replace_all(&self.message, "://***@").into_owned();
        Self { message, ..self }
    }

    pub fn type_(&self) -> &'static str {
        if self.warning { "Warning" } else { "Normal" }
    }

    /// The same for every repeat of this event on one resource.
    pub fn name(&self, kind: &str, name: &str, uid: &str) -> String {
        let units = [self.reason.as_str(), &self.message, self.type_(), kind, name, uid]
            .into_iter()
            .flat_map(str::encode_utf16);
        let hash = units.fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        format!("{}.{}", self.component.as_str(), hash & 0x7FFF_FFFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_holds_javas_string_hash() {
        let event = Event::normal(Component::Job, Reason::Submit, "Starting é");
        assert_eq!(event.name("FlinkDeployment", "orders", "u-1"), "Job.1772897527");
    }
}
