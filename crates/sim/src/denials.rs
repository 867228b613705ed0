//! Writes that keep failing, as for a missing permission, and the check that their retries slow down.

use std::collections::BTreeMap;

use weir_plan::{Step, StepKind};

use crate::promises::BACKOFF;
use crate::trace::Trace;
use crate::{SECOND, Time};

#[derive(Default)]
pub struct Denials {
    pub kinds: Vec<StepKind>,
    /// By resource and write, how often it has been tried since there was last any news, and when.
    attempts: BTreeMap<(String, StepKind, Option<String>), (u32, Time)>,
}

impl Denials {
    /// Something has changed, which may be why the next attempt comes early.
    pub fn note_news(&mut self) {
        self.attempts.clear();
    }

    pub fn refuses(&mut self, resource: &str, step: &Step, now: Time, trace: &mut Trace) -> bool {
        if !self.kinds.contains(&step.kind()) {
            return false;
        }
        let key = (resource.into(), step.kind(), step.target().map(Into::into));
        let (count, last) = self.attempts.entry(key).or_insert((0, now));
        let least = match *count {
            0..3 => 0,
            3..6 => 6 * SECOND,
            _ => 15 * SECOND,
        };
        if now - *last < least {
            let (action, pause) = (step.action(), now - *last);
            trace.fail(BACKOFF, format_args!("after {count} attempts to {action}, the next came in {pause} ms"));
        }
        (*count, *last) = (*count + 1, now);
        true
    }
}
