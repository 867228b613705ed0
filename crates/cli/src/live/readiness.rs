//! A resource's readiness: from Weir's conditions or, where Apache's operator or CRDs leave none, from the rest of status.

use anstyle::Style;
use jiff::Timestamp;
use serde::Serialize;
use weir_api::{BlueGreenState, Condition, JobManagerStatus, JobState, LifecycleState};
use weir_plan::reason::Reason;

use super::words;
use super::workload::{Controls, Workload};
use crate::kind::Kind;
use crate::output;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ReadyState {
    Ready,
    Reconciling,
    Stalled,
    /// Status is about an earlier spec.
    Pending,
}

impl ReadyState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ready => "Ready",
            Self::Reconciling => "Reconciling",
            Self::Stalled => "Stalled",
            Self::Pending => "Pending",
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Ready => output::GOOD,
            Self::Reconciling | Self::Pending => output::WARN,
            Self::Stalled => output::BAD,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Readiness {
    pub state: ReadyState,
    pub reason: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl Readiness {
    /// The two parts of a message that spells its ways out.
    pub fn cause_and_ways_out(&self) -> Option<(&str, &str)> {
        let has_them = self.state == ReadyState::Stalled && Reason::from(self.reason.as_str()).has_ways_out();
        self.message.split_once('\n').filter(|_| has_them)
    }

    pub fn of(workload: &Workload) -> Self {
        let readiness = if workload.is_canary() {
            let message = "A canary deploys nothing, and gets no status".into();
            Self { state: ReadyState::Ready, reason: "Canary".into(), message, since: None }
        } else if is_observed(workload) {
            reported(workload).unwrap_or_else(|| inferred(workload))
        } else {
            pending(workload)
        };
        match &workload.meta().deletion_timestamp {
            Some(deleted) if matches!(readiness.state, ReadyState::Ready | ReadyState::Pending) => Self {
                reason: "DeletionNotObserved".into(),
                message: "The resource is deleted, and waits for its finalizers".into(),
                since: Some(deleted.0),
                state: ReadyState::Pending,
            },
            _ => readiness,
        }
    }

    /// With no generation in status, an error that stood before an edit is not about it until the edit is recorded.
    pub fn after_edit(workload: &Workload, has_old_error: bool) -> Self {
        let is_stale = has_old_error && workload.observed_generation().is_none() && !is_recorded(workload);
        if is_stale { pending(workload) } else { Self::of(workload) }
    }

    /// The one of the three conditions that holds.
    pub fn from_conditions(conditions: &[Condition]) -> Option<Self> {
        let named = |state: ReadyState| conditions.iter().find(|it| it.type_.as_deref() == Some(state.as_str()));
        let states = [ReadyState::Stalled, ReadyState::Reconciling, ReadyState::Ready];
        let (state, holds) = states.into_iter().find_map(|it| Some((it, named(it).filter(|it| it.is_true())?)))?;
        Some(Self {
            state,
            reason: holds.reason.clone().unwrap_or_default(),
            message: holds.message.clone().unwrap_or_default(),
            // A wait that is overdue began before it became a stall.
            since: words::time(named(ReadyState::Ready).unwrap_or(holds).last_transition_time.as_deref()),
        })
    }

    pub fn painted(&self) -> String {
        output::paint(self.state.style(), self.state.as_str())
    }
}

/// Conditions that another operator has carried along are about an earlier spec.
fn reported(workload: &Workload) -> Option<Readiness> {
    let is_stale =
        |it: &Condition| it.observed_generation.is_some() && it.observed_generation < workload.meta().generation;
    Readiness::from_conditions(workload.conditions()).filter(|_| !workload.conditions().iter().any(is_stale))
}

fn is_observed(workload: &Workload) -> bool {
    match workload.observed_generation() {
        Some(observed) => Some(observed) >= workload.meta().generation,
        None => {
            is_recorded(workload) || is_switching(workload) || is_failing(workload) || is_created_suspended(workload)
        }
    }
}

/// Whether the operator's record has the spec's state and nonces.
fn is_recorded(workload: &Workload) -> bool {
    let wanted = workload.controls();
    workload.recorded_controls().is_some_and(|recorded| {
        let has = |nonce: fn(&Controls) -> Option<i64>| nonce(&wanted).is_none() || nonce(&wanted) == nonce(&recorded);
        // A nonce that changes while the job is suspended is not recorded until it runs.
        let restarted = wanted.is_suspended() || has(|it| it.restart_nonce);
        wanted.is_suspended() == recorded.is_suspended() && restarted && has(Controls::redeploy_nonce)
    })
}

fn is_switching(workload: &Workload) -> bool {
    use BlueGreenState::*;
    !matches!(workload.blue_green_state(), None | Some(InitializingBlue | ActiveBlue | ActiveGreen))
}

/// How a blue/green deployment says that it is stalled, over a spec that may never be recorded.
fn is_failing(workload: &Workload) -> bool {
    workload.kind() == Kind::BlueGreen && workload.job_state() == Some(JobState::Failing) && workload.error().is_some()
}

fn is_created_suspended(workload: &Workload) -> bool {
    workload.lifecycle() == Some(LifecycleState::Created) && workload.controls().is_suspended()
}

fn pending(workload: &Workload) -> Readiness {
    let meta = workload.meta();
    let writes =
        meta.managed_fields.iter().flatten().filter(|write| write.subresource.as_deref().unwrap_or("").is_empty());
    let since = writes.filter_map(|write| write.time.as_ref()).chain(&meta.creation_timestamp).map(|time| time.0).max();
    let generation = meta.generation.unwrap_or(0);
    let mut message = match workload.observed_generation() {
        Some(observed) => {
            format!("No operator has acted on generation {generation}; status is about generation {observed}")
        }
        None => format!("No operator has acted on generation {generation}"),
    };
    // Apache's operator reports an invalid spec without advancing the generation.
    message.extend(workload.error().map(|error| format!(". The last error was: {error}")));
    Readiness { state: ReadyState::Pending, reason: "NotObserved".into(), message, since }
}

fn inferred(workload: &Workload) -> Readiness {
    use LifecycleState::{Failed, RolledBack, Stable, Suspended};
    let (lifecycle, job) = (workload.lifecycle(), workload.job_state());
    let job_manager = workload.deployment().and_then(|it| it.status.as_ref()?.job_manager_deployment_status);
    let active = matches!(workload.blue_green_state(), Some(BlueGreenState::ActiveBlue | BlueGreenState::ActiveGreen));
    let settled = (active || matches!(lifecycle, Some(Stable | Suspended))) && is_recorded(workload);
    let is_suspended = lifecycle == Some(Suspended) || (active && job == Some(JobState::Suspended));
    let phase = lifecycle.map(LifecycleState::as_str).or(workload.blue_green_state().map(BlueGreenState::as_str));
    let error = workload.error();

    let (state, reason) = match job {
        _ if lifecycle == Some(RolledBack) => (ReadyState::Stalled, "RolledBack".into()),
        Some(JobState::Failed) if !is_suspended => (ReadyState::Stalled, "JobFailed".into()),
        _ if error.is_some() || lifecycle == Some(Failed) => (ReadyState::Stalled, "Error".into()),
        _ if is_created_suspended(workload) || (settled && is_suspended) => (ReadyState::Ready, "Suspended".into()),
        Some(job @ (JobState::Running | JobState::Finished)) if settled => (ReadyState::Ready, camel(job.as_str())),
        _ if settled && workload.is_session_cluster() && job_manager == Some(JobManagerStatus::Ready) => {
            (ReadyState::Ready, "JobManagerReady".into())
        }
        Some(job) if settled => (ReadyState::Reconciling, camel(job.as_str())),
        _ if lifecycle == Some(Stable) || active => (ReadyState::Reconciling, "Waiting".into()),
        _ => (ReadyState::Reconciling, camel(phase.unwrap_or("Waiting"))),
    };
    let facts = [
        ("the resource", phase),
        ("the job", job.map(JobState::as_str)),
        ("the JobManager", job_manager.map(JobManagerStatus::as_str)),
    ];
    let facts: Vec<_> = facts.iter().filter_map(|(what, is)| Some(format!("{what} is {}", (*is)?))).collect();
    let job_moved = workload.job_status().and_then(|job| job.update_time.as_ref()?.parse().ok());
    let recorded = workload.reconciliation().and_then(|it| it.reconciliation_timestamp);
    let message = error.unwrap_or_else(|| format!("Status says that {}", facts.join(", ")));
    Readiness { state, reason, message, since: job_moved.max(recorded).and_then(words::millis) }
}

/// `ROLLING_BACK` as `RollingBack`.
fn camel(text: &str) -> String {
    text.split('_').filter_map(|word| word.split_at_checked(1)).map(|(a, b)| a.to_owned() + &b.to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::live::fixtures::{conditions, stored};

    fn said(fixture: &str, edit: Value) -> String {
        let Readiness { state, reason, .. } = Readiness::of(&stored(fixture, edit));
        format!("{state:?} {reason}")
    }

    #[test]
    fn what_apaches_operator_left_is_understood() {
        for (fixture, expected) in [
            ("savepoint-running", "Ready Running"),
            ("savepoint-suspended", "Ready Suspended"),
            ("last-state-suspended", "Ready Suspended"),
            ("savepoint-mid-upgrade", "Reconciling Upgrading"),
            ("session-cluster", "Ready JobManagerReady"),
            ("blue-green-parent", "Ready Running"),
        ] {
            assert_eq!(said(fixture, json!({})), expected, "{fixture}");
        }
        let restarting = json!({ "status": { "jobStatus": { "state": "RESTARTING" } } });
        assert_eq!(said("savepoint-running", restarting), "Reconciling Restarting");
        let error = json!({ "status": { "error": r#"{"message":"a","throwableList":[{"type":"B"}]}"# } });
        let readiness = Readiness::of(&stored("savepoint-running", error));
        assert_eq!((readiness.state, &*readiness.message), (ReadyState::Stalled, "a\nCaused by: B"));
    }

    #[test]
    fn an_old_ready_never_passes_for_a_new_specs() {
        let ready = json!({ "conditions": conditions("Ready", "Running", 3) });
        let edited = json!({ "metadata": { "generation": 4 }, "status": ready });
        assert_eq!(said("savepoint-running", edited), "Pending NotObserved");
        // With no observedGeneration, or no conditions, the record tells.
        let restart = json!({ "restartNonce": 77 });
        assert_eq!(
            said("blue-green-parent", json!({ "spec": { "template": { "spec": restart } } })),
            "Pending NotObserved"
        );
        assert_eq!(said("savepoint-running", json!({ "spec": restart })), "Reconciling Waiting");
    }

    #[test]
    fn a_failing_pair_is_stalled_whether_or_not_its_spec_is_recorded() {
        let status = json!({ "error": "invalid", "jobStatus": { "state": "FAILING" }, "lastReconciledSpec": null });
        assert_eq!(said("blue-green-parent", json!({ "status": status })), "Stalled Error");
    }

    #[test]
    fn conditions_win_only_while_they_are_current() {
        let stalled =
            |generation| json!({ "status": { "conditions": conditions("Stalled", "OOMKilled", generation) } });
        assert_eq!(said("savepoint-running", stalled(3)), "Stalled OOMKilled");
        assert_eq!(said("savepoint-running", stalled(2)), "Ready Running");
    }

    #[test]
    fn a_deleted_resource_is_not_ready() {
        let deleted = json!({ "metadata": { "deletionTimestamp": "2026-12-25T09:00:00Z" } });
        assert_eq!(said("savepoint-running", deleted), "Pending DeletionNotObserved");
    }
}
