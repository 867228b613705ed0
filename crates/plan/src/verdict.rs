//! Where a resource stands, and the conditions that say so.

use std::borrow::Cow;

use weir_api::Condition;
use weir_core::flink::Failure;

use crate::time::{self, Millis};
use crate::{Component, Event};

/// The longest message that a condition holds, in characters.
const MAX_MESSAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The desired state is reached.
    Ready,
    /// It will be reached with no help.
    Working,
    /// It will not, or is overdue.
    Stalled,
}

/// The outcome of every decision: no path through a planner can end without saying what it waits for.
///
/// Messages hold no clock or counter, or each pass would write a new status.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub standing: Standing,
    pub reason: Cow<'static, str>,
    pub message: Cow<'static, str>,
    /// Flink's own account, for `status.error`.
    pub failure: Option<Box<Failure>>,
}

impl Verdict {
    fn new(standing: Standing, reason: impl Into<Cow<'static, str>>, message: impl Into<Cow<'static, str>>) -> Self {
        let mut message = message.into();
        if message.len() > MAX_MESSAGE {
            message = cut(&message, MAX_MESSAGE).to_owned().into();
        }
        Self { standing, reason: reason.into(), message, failure: None }
    }

    pub fn ready(reason: &'static str, message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Standing::Ready, reason, message)
    }

    pub fn working(reason: impl Into<Cow<'static, str>>, message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Standing::Working, reason, message)
    }

    pub fn stalled(reason: impl Into<Cow<'static, str>>, message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Standing::Stalled, reason, message)
    }

    pub fn caused_by(self, failure: Failure) -> Self {
        Self { failure: Some(Box::new(failure)), ..self }
    }

    pub fn is_stalled(&self) -> bool {
        self.standing == Standing::Stalled
    }

    /// The stored verdict, if it was `Stalled`.
    pub fn stored_stall(conditions: &Option<Vec<Condition>>) -> Option<Self> {
        let stalled = Condition::find(conditions, "Stalled").filter(|stalled| stalled.is_true())?;
        Some(Self::stalled(stalled.reason.clone()?, stalled.message.clone()?))
    }

    /// `Ready`, `Reconciling` and `Stalled`, as kstatus defines them.
    pub fn conditions<'a>(&'a self, stamp: &'a Stamp) -> impl Iterator<Item = Condition> + 'a {
        let types = [("Ready", Standing::Ready), ("Reconciling", Standing::Working), ("Stalled", Standing::Stalled)];
        types.into_iter().map(|(type_, standing)| {
            let holds = self.standing == standing;
            let message = (holds || standing == Standing::Ready).then_some(&*self.message);
            stamp.condition(type_, holds, &self.reason, message)
        })
    }

    pub fn event(&self) -> Event {
        let (component, reason) = match &*self.reason {
            reason @ ("ValidationError" | "UnsupportedFlinkVersion" | "IngressManagement" | "PreflightFailed") => {
                (Component::Operator, reason)
            }
            "DeletionBlocked" => (Component::Operator, "CleanupFailed"),
            "JobFailed" | "SubmissionFailed" => (Component::Job, "Error"),
            "JobIdChanged" => (Component::Job, "JobIdChanged"),
            "JobMissing" => (Component::Job, "Missing"),
            reason => (Component::JobManagerDeployment, reason),
        };
        Event::warning(component, reason, &*self.message)
    }
}

/// What every condition of one status has in common.
pub struct Stamp<'a> {
    pub before: &'a Option<Vec<Condition>>,
    pub generation: i64,
    pub now: Millis,
}

impl Stamp<'_> {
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

/// The first `limit` characters.
pub fn cut(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// The innermost cause, which is the one that a person can act on.
pub fn root_cause(failure: &Failure) -> String {
    let (class, message) = failure.causes.last().map_or((&failure.class, &failure.message), |(c, m)| (c, m));
    let line = cut(message.lines().next().unwrap_or_default(), 1024);
    if line.is_empty() { class.clone() } else { format!("{class}: {line}") }
}
