//! What each decision does to a snapshot's status, and which steps and events go with it.

use jiff::Timestamp;
use weir_api::{FlinkStateSnapshotStatus as Status, SnapshotState};
use weir_core::flink::Failure;

use super::context::Context;
use super::decide::{Decision, retry_delay};
use crate::engine::{Effects, Step, Wait};
use crate::event::{Component, Event};
use crate::reason::{Readiness, Reason, status_error};
use crate::snapshot_attempt::cause;
use crate::snapshot_resource::deletion_blocked;
use crate::time::{self, Millis};

/// After this many failures, the next attempt is unlikely to succeed with no help.
const HOPEFUL_FAILURES: i32 = 3;
const WAY_OUT: &str = "To try again, create another FlinkStateSnapshot.";

pub fn transition(ctx: &Context, mut status: Status, decision: Decision) -> (Status, Wait) {
    let kind = ctx.snapshot.kind();
    let warn = |reason, message| Effects::none().events([Event::warning(Component::Snapshot, reason, message)]);
    let deleting = Readiness::reconciling(Reason::Deleting, "Deleting the snapshot");
    // The only error that it can have so far is that of a spec.
    if status.state == Some(SnapshotState::TriggerPending) && ctx.snapshot.failures() == 0 {
        status.error = None;
    }
    match decision {
        Decision::Settled => settled(ctx, status, Effects::none()),
        Decision::Wait(readiness, _) => (status, readiness.into()),
        Decision::AwaitRetry(at) => {
            let unknown = || format!("The {kind} failed, as status.error says. Weir tries again.");
            let wait = retrying(ctx, &status, stored_failure(ctx).unwrap_or_else(unknown)).until(at);
            (status, wait)
        }
        Decision::Refuse(readiness) => {
            (Status { error: Some(status_error::encode(&readiness, ctx.process)), ..status }, readiness.into())
        }
        Decision::Adopt => {
            status.trigger_timestamp = Some(stamp(ctx.now));
            complete(ctx, status, ctx.snapshot.given_path().unwrap_or_default().into(), Effects::none())
        }
        Decision::Request { id, since, step } => {
            status.state = Some(SnapshotState::InProgress);
            (status.trigger_id, status.trigger_timestamp) = (Some(id), Some(stamp(since)));
            (status, Wait::from(kind.in_progress()).steps([step]))
        }
        Decision::Complete(path) => complete(ctx, status, path, Effects::none()),
        Decision::CompleteWithoutPath(why) => complete(ctx, status, String::new(), warn(Reason::CheckpointError, why)),
        Decision::Abandon(why) => {
            let message = format!("The {kind} was abandoned, because {why}");
            let status = ended(ctx, status, SnapshotState::Abandoned, Some(message.clone()));
            settled(ctx, status, warn(Reason::SnapshotAbandoned, message))
        }
        Decision::Fail(failure) => fail(ctx, status, failure),
        Decision::Release(event) => {
            (status, Wait::from(deleting).steps([Step::RemoveFinalizer]).and(Effects::none().events(event)))
        }
        Decision::Dispose(step) => {
            let readiness = match ctx.retries.of(&step).filter(|failed| failed.count > 1) {
                Some(failed) => deletion_blocked(&format!("Flink cannot dispose of the savepoint: {}", failed.cause)),
                None => deleting,
            };
            (status, Wait::from(readiness).steps([step, Step::RemoveFinalizer]))
        }
    }
}

fn ended(ctx: &Context, status: Status, state: SnapshotState, error: Option<String>) -> Status {
    Status { state: Some(state), error, path: None, result_timestamp: Some(stamp(ctx.now)), ..status }
}

fn complete(ctx: &Context, status: Status, path: String, effects: Effects) -> (Status, Wait) {
    settled(ctx, Status { path: Some(path), ..ended(ctx, status, SnapshotState::Completed, None) }, effects)
}

fn settled(ctx: &Context, status: Status, effects: Effects) -> (Status, Wait) {
    let kind = ctx.snapshot.kind();
    let readiness = match (status.state, status.path.as_deref().unwrap_or_default()) {
        (Some(SnapshotState::Completed), "") => {
            Readiness::ready(Reason::Completed, format!("The {kind} has completed"))
        }
        (Some(SnapshotState::Completed), path) => {
            Readiness::ready(Reason::Completed, format!("The {kind} is in {path}"))
        }
        (Some(SnapshotState::Abandoned), _) => {
            let why = status.error.as_deref().unwrap_or("It was abandoned").trim_end_matches('.');
            Readiness::stalled(Reason::SnapshotAbandoned, format!("{why}. {WAY_OUT}"))
        }
        _ => {
            let unknown = || format!("The {kind} failed, as status.error says. {WAY_OUT}");
            Readiness::stalled(kind.error(), stored_failure(ctx).unwrap_or_else(unknown))
        }
    };
    (status, Wait { readiness, effects })
}

fn fail(ctx: &Context, status: Status, failure: Failure) -> (Status, Wait) {
    let (kind, failures) = (ctx.snapshot.kind(), ctx.snapshot.failures().saturating_add(1));
    let message = format!("The {kind} failed: {}", cause(&failure));
    let effects = Effects::none().events([Event::warning(Component::Snapshot, kind.error(), &message)]);
    let error = Readiness::stalled(Reason::Error, message.clone());
    let error = if failure.class.is_empty() { error } else { error.caused_by(failure) };
    let error = Some(status_error::encode(&error, ctx.process));
    let status = Status { failures: Some(failures), ..status };

    if ctx.snapshot.0.spec.backoff_limit.is_some_and(|limit| (0..failures).contains(&limit)) {
        let readiness = Readiness::stalled(kind.error(), format!("{message}. {WAY_OUT}"));
        return (ended(ctx, status, SnapshotState::Failed, error), Wait { readiness, effects });
    }
    let wait = retrying(ctx, &status, format!("{message}. Weir tries again."));
    let wait = wait.and(effects).until(time::after(ctx.now, retry_delay(failures)));
    (ended(ctx, status, SnapshotState::TriggerPending, error), wait)
}

fn retrying(ctx: &Context, status: &Status, message: String) -> Wait {
    let reason = ctx.snapshot.kind().error();
    Wait::from(match status.failures {
        Some(HOPEFUL_FAILURES..) => Readiness::stalled(reason, message),
        _ => Readiness::reconciling(reason, message),
    })
}

/// What status says of the last failure.
fn stored_failure(ctx: &Context) -> Option<String> {
    let stored = Readiness::stored(&ctx.snapshot.0.status.as_ref()?.conditions)?;
    (stored.reason == ctx.snapshot.kind().error()).then(|| stored.message.into())
}

fn stamp(time: Millis) -> String {
    Timestamp::from_millisecond(time).unwrap_or_default().to_string()
}
