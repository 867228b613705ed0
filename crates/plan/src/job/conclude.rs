//! The end of a job's reconcile: from its draft, to what its status is built from.

use weir_core::hand_over::is_gate;

use super::doubt::{Doubt, unknown_restore_point};
use super::draft::Draft;
use super::known::KnownJob;
use super::observed::ha_mismatch;
use super::stored_point::StoredPoint;
use crate::context::Context;
use crate::engine::Effects;
use crate::specs::Target;
use crate::state::Spec;
use crate::summary::{JobFindings, RestorePoints, rollback};

/// What is to be stored of the job, what it adds to the summary, and what is to be done.
pub fn conclude<S: Spec>(ctx: &Context<S>, draft: Draft<S>) -> (KnownJob<S>, JobFindings, Effects) {
    let Draft { mut job, effects, rolling_back, withheld, .. } = draft;
    let stored = job.progress.rollback_cause.take();
    let rollback_cause =
        (rolling_back || job.state.rollback).then(|| rollback::cause(ctx, stored.as_deref())).flatten();
    job.progress.rollback_cause = rollback_cause.as_deref().map(Into::into);

    // While the old spec is being started only to hand its state on, correcting the new one does not help it start.
    let is_restoring = job.state.stopped().is_some() && job.stored_point() == StoredPoint::Unresolved;
    let mismatch = is_restoring.then(|| ha_mismatch(ctx, Target::Desired)).flatten();
    let kept = match job.state.run() {
        _ if ctx.specs.is_stateless() => StoredPoint::Empty,
        Some(_) if job.has_ended() => job.stored_point(),
        Some(_) if job.progress.advanced => StoredPoint::Unresolved,
        Some(_) => job.origin(),
        None => job.stored_point(),
    };
    let kept = if let StoredPoint::Path(path) = kept { Some(path).filter(|path| !is_gate(path)) } else { None };
    let findings = JobFindings {
        state: job.status.state,
        points: RestorePoints { kept, given_up: job.progress.given_up.as_deref().map(Into::into) },
        way_out: mismatch.map(|mismatch| unknown_restore_point(ctx, &job, Doubt::OldSpecFirst(mismatch))),
        rolling_back,
        rollback_cause,
        withheld,
    };
    (job, findings, effects)
}
