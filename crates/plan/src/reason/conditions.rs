//! A resource's conditions, as they are read and written.

use weir_api::{Condition, LifecycleState};

use super::name::Reason;
use super::readiness::{Readiness, ReadyState};
use crate::time::{self, Millis};

/// The status that a reconcile starts from.
#[derive(Clone, Copy)]
pub struct PreviousStatus<'a> {
    pub generation: Option<i64>,
    pub conditions: &'a Option<Vec<Condition>>,
    pub error: Option<&'a str>,
    pub lifecycle: Option<LifecycleState>,
}

impl PreviousStatus<'_> {
    pub fn readiness(&self) -> Option<Readiness> {
        Readiness::stored(self.conditions)
    }

    /// The same, if it was `Stalled` for one of these reasons.
    pub fn stall(&self, reasons: &[Reason]) -> Option<Readiness> {
        Readiness::stored_stall(self.conditions).filter(|stall| reasons.contains(&stall.reason))
    }
}

/// What every condition of one status has in common.
pub struct Stamp<'a> {
    pub before: &'a Option<Vec<Condition>>,
    pub generation: i64,
    pub now: Millis,
}

impl Stamp<'_> {
    /// `Ready`, `Reconciling` and `Stalled`, as kstatus defines them.
    pub fn conditions(&self, readiness: &Readiness) -> [Condition; 3] {
        use ReadyState::*;
        [("Ready", Ready), ("Reconciling", Reconciling), ("Stalled", Stalled)].map(|(type_, state)| {
            let holds = readiness.state == state;
            let message = (holds || state == Ready).then_some(&*readiness.message);
            self.condition(type_, holds, readiness.reason.as_str(), message)
        })
    }

    pub fn condition(&self, type_: &str, holds: bool, reason: &str, message: Option<&str>) -> Condition {
        let unchanged = Condition::find(self.before, type_).filter(|before| before.is_true() == holds);
        let since = unchanged.and_then(|before| before.last_transition_time.clone());
        Condition {
            type_: Some(type_.into()),
            status: Some(if holds { "True" } else { "False" }.into()),
            reason: Some(reason.into()),
            message: message.map(Into::into),
            last_transition_time: Some(since.unwrap_or_else(|| time::format(self.now))),
            observed_generation: Some(self.generation),
        }
    }
}
