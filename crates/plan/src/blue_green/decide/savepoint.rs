//! The savepoint that carries the state to the new side. The old side runs on.

use std::time::Duration;

use weir_core::config::{keys, settings};

use crate::blue_green::context::Context;
use crate::blue_green::record::SavepointAttempts;
use crate::blue_green::side::Side;
use crate::blue_green::state::State;
use crate::engine::{Ask, Effects, Flink, Wait, backoff, poll_interval};
use crate::reason::{Readiness, Reason};
use crate::snapshot_attempt::{Attempt, Outcome, cause, failure};
use crate::snapshot_resource::Kind;
use crate::time::{self, Timer};

/// How long after Flink's own timeout a savepoint is given up.
const MARGIN: Duration = Duration::from_mins(1);

pub const WAY_OUT: &str = "To switch without it, set spec.template.spec.job.initialSavepointPath to an earlier restore \
                           point and change spec.template.spec.job.savepointRedeployNonce, or set its upgradeMode to \
                           stateless.";

pub enum Progress {
    Taken(String),
    NotBegun(Wait),
    /// With no `trigger_id`, the attempt is over and another follows.
    Attempted {
        trigger_id: Option<String>,
        attempts: SavepointAttempts,
        wait: Wait,
    },
}

pub fn take(ctx: &Context, state: &State, side: Side) -> Ask<Progress> {
    let (name, now, process) = (side.name(), ctx.now, &ctx.specs.process);
    let (config, wanted) =
        (ctx.specs.operator.for_session(&ctx.owner.namespace, Some(side.resource)), ctx.config(ctx.template));
    let earlier = state.attempts.clone().unwrap_or(SavepointAttempts { since: now, ..Default::default() });
    // The directory may be what is wrong, and the template is the only place to correct it.
    let [own, new] = [&config, &wanted].map(|config| config.text(&keys::SAVEPOINT_DIR));
    let Some(directory) = (if earlier.failures == 0 { own.or(new) } else { new.or(own) }) else {
        let key = keys::SAVEPOINT_DIR.name();
        let message = format!("A switch needs a savepoint. Set {key} in spec.template.spec.flinkConfiguration.");
        return Ok(Progress::NotBegun(Readiness::stalled(Reason::SavepointError, message).into()));
    };

    let id = state.trigger_id.clone().unwrap_or_else(|| ctx.fresh_id("savepoint"));
    let attempt = Attempt {
        flink: Flink { facts: ctx.facts, cluster: name, config: &config },
        job: side.job().and_then(|job| job.job_id.as_deref()).unwrap_or_default(),
        kind: Kind::Savepoint,
        id: &id,
        // So that a forgotten result is not guessed at: a new savepoint is better than an old one.
        since: now,
        directory,
        format: config.get(&settings::SAVEPOINT_FORMAT),
        checkpoint_type: Default::default(),
    };
    let attempted = |trigger_id, attempts: SavepointAttempts, effects| Progress::Attempted {
        trigger_id,
        wait: waiting(name, &attempts).and(effects),
        attempts,
    };
    let in_flight = |attempts: SavepointAttempts, effects: Effects| {
        let poll = time::after(now, poll_interval(process, time::between(attempts.since, now)));
        attempted(Some(id.clone()), attempts, effects.until(poll))
    };
    let request = || Effects::none().steps([attempt.request()]);

    if state.trigger_id.is_none() {
        let delay = Timer::new(earlier.since, backoff(process, earlier.failures), now);
        return Ok(match delay.pending().filter(|_| earlier.failures > 0) {
            Some(end) => Progress::NotBegun(waiting(name, &earlier).until(end)),
            None => in_flight(SavepointAttempts { since: now, ..earlier }, request()),
        });
    }

    // Also a savepoint that did complete is dropped by then: the older it is, the more output is repeated.
    let timeout = Timer::new(earlier.since, config.get(&keys::CHECKPOINT_TIMEOUT).saturating_add(MARGIN), now);
    let outcome = match timeout.has_expired() {
        true => Outcome::Failed(failure("Flink did not report it in time")),
        false => attempt.outcome(ctx.retries, None, now)?,
    };
    let effects = Effects::none().until(timeout.pending());
    Ok(match outcome {
        Outcome::Savepoint(path) => Progress::Taken(path.strip_prefix("file:").unwrap_or(&path).into()),
        Outcome::Failed(failure) => {
            let failures = earlier.failures.saturating_add(1);
            let attempts = SavepointAttempts { since: now, failures, cause: Some(cause(&failure)) };
            attempted(None, attempts, effects.until(time::after(now, backoff(process, failures))))
        }
        Outcome::NotReceived if Timer::new(earlier.since, config.get(&keys::RESULT_EXPIRY), now).has_expired() => {
            attempted(None, earlier, effects.until(now))
        }
        Outcome::NotReceived => in_flight(earlier, effects.and(request())),
        Outcome::Pending | Outcome::Unreachable(_) | Outcome::Checkpoint(_) => in_flight(earlier, effects),
    })
}

fn waiting(name: &str, attempts: &SavepointAttempts) -> Wait {
    Wait::from(match &attempts.cause {
        None => Readiness::reconciling(Reason::Savepointing, format!("Taking a savepoint of {name} for the new side")),
        Some(cause) => Readiness::stalled(
            Reason::SavepointError,
            format!("The savepoint for the switch failed: {cause}. {name} runs on, and Weir tries again. {WAY_OUT}"),
        ),
    })
}
