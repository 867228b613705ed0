//! A job's part in a rollout: asking for its turn, and saying how its restart went.

use std::cmp::Reverse;

use jiff::Timestamp;
use weir_api::Condition;
use weir_core::config::settings;

use crate::context::Context;
use crate::engine::{Ask, Wait};
use crate::reason::{Readiness, Reason};
use crate::state::{Spec, Standing, State};
use crate::time::{self, Millis};
use crate::turn::{LAST_COUNTED_PLACE, Rank, Turn, TurnRequest};

/// Status gives a place by these bands, so that a queue moves on without a write for each job in it.
const BANDS: [usize; 6] = [1, 2, 3, 10, 30, LAST_COUNTED_PLACE];

#[derive(Clone, Debug)]
pub enum Admission {
    /// The restart goes ahead once the job is on record as holding a slot.
    Granted,
    Waiting(Wait),
}

/// For a restart by choice of something that runs. `None` lets it through.
pub fn admit<S: Spec>(ctx: &Context<S>, state: &State<S>, scales_up: bool) -> Ask<Option<Admission>> {
    let is_exempt = ctx.specs.desired.spec.is_suspended() || !state.is_unstopped();
    if is_exempt || state.rollout.is_some_and(Standing::holds_slot) {
        return Ok(None);
    }
    let (windows, now) = (ctx.setting(&settings::ROLLOUT_WINDOWS), Timestamp::from_millisecond(ctx.now));
    let opening = match now {
        Ok(now) if !windows.is_empty() => windows.opening(now, ctx.facts.time_zone()?).map(Timestamp::as_millisecond),
        _ => Some(ctx.now),
    };
    let rank = Rank {
        mends: Reverse(state.rollout.is_some()),
        priority: Reverse(ctx.setting(&settings::ROLLOUT_PRIORITY)),
        scales_up: Reverse(scales_up),
        since: unready_since(ctx).unwrap_or(ctx.now),
    };
    let turn = ctx.facts.turn(TurnRequest { rank, is_in_window: opening == Some(ctx.now) })?;
    let deadline = if let Turn::Resuming { at } = turn { Some(*at) } else { opening.filter(|at| *at > ctx.now) };
    Ok(match explain(turn, opening) {
        Some(readiness) => Some(Admission::Waiting(Wait::from(readiness).watched().until(deadline))),
        None => (*turn == Turn::Granted).then_some(Admission::Granted),
    })
}

/// The age of the edit, in a form that outlasts the operator.
fn unready_since<S>(ctx: &Context<S>) -> Option<Millis> {
    let ready = Condition::find(ctx.previous.conditions, "Ready").filter(|ready| !ready.is_true())?;
    time::parse(ready.last_transition_time.as_deref()?)
}

/// What a job says while it waits. `opening` is that of its next window, if that is known.
pub fn explain(turn: &Turn, opening: Option<Millis>) -> Option<Readiness> {
    let queued = |message| Some(Readiness::reconciling(Reason::Queued, message));
    match turn {
        Turn::Unlimited | Turn::Granted => None,
        Turn::OutOfWindow => {
            let next = opening.map(|at| format!(", which opens at {}", time::format(at))).unwrap_or_default();
            queued(format!("The restart waits for a window of {}{next}", settings::ROLLOUT_WINDOWS.name()))
        }
        Turn::Queued { group, limit, place } => queued(format!(
            "The restart waits its turn, {} in the rollout group {group}, which restarts {limit} at a time",
            band(*place)
        )),
        Turn::Resuming { at } => queued(format!("The halt is over, and the rollout goes on at {}", time::format(*at))),
        Turn::Halted { group, failed, more } => {
            let more = if *more > 0 { format!(" and {more} more") } else { String::new() };
            let message = format!(
                "The rollout group {group} has halted, because the restart of {}{more} failed. What runs here is left \
                 running. The rollout goes on once those are mended, reverted, suspended or deleted.",
                failed.join(", ")
            );
            Some(Readiness::stalled(Reason::RolloutHalted, message))
        }
    }
}

fn band(place: usize) -> String {
    let first = BANDS.into_iter().rfind(|last| *last < place).map_or(1, |last| last + 1);
    match BANDS.into_iter().find(|last| *last >= place) {
        Some(last) if last == first => format!("at place {place}"),
        Some(last) => format!("at place {first} to {last}"),
        None => format!("beyond place {LAST_COUNTED_PLACE}"),
    }
}

/// How the restart stands after a reconcile. A failure holds until the job works, so that a crash loop cannot let the
/// next job through between two crashes. `found` is what the planner saw, before a long wait became a stall.
pub fn standing_after<S: Spec>(
    ctx: &Context<S>,
    state: &State<S>,
    found: &Readiness,
    reported: &Readiness,
) -> Option<Standing> {
    let standing = state.rollout.filter(|_| ctx.deleted.is_none() && !ctx.specs.desired.spec.is_suspended())?;
    // These are about a later edit, and say nothing of the run.
    let is_held = matches!(reported.reason, Reason::PreflightFailed | Reason::Paused);
    let is_stalled = match is_held {
        true => ctx.readiness_timer(state).has_expired(),
        false => reported.is_stalled() && found.reason != Reason::Error,
    };
    match standing {
        _ if (found.is_ready() || (is_held && state.is_stable())) && state.stop().is_none() => {
            state.rollback.then_some(Standing::RolledBack)
        }
        Standing::Restarting if is_stalled || state.rollback => Some(Standing::Failed),
        standing => Some(standing),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_exact_only_at_the_front() {
        let expected = ["1", "3", "4 to 10", "4 to 10", "11 to 30", "31 to 100"].map(|it| format!("at place {it}"));
        assert_eq!([1, 3, 4, 10, 11, 100].map(band), expected);
        assert_eq!(band(101), "beyond place 100");
    }
}
