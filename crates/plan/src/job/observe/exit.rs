//! A job that Flink could not set up. Before 2.3 the JobManager then exits, and with high availability the next one
//! finds a result for the job and does not list it. Only the log of the one that exited says why.

use std::sync::Arc;

use weir_core::flink::Failure;
use weir_core::quoting::Quoting;
use weir_core::render::Role;

use crate::engine::Ask;
use crate::job::last_look::LISTING_WINDOW;
use crate::job::memory::Exit;
use crate::job::observed::{Observed, is_disowned};
use crate::state::Spec;
use crate::time;

/// How the JobManager last exited, if it has. The log is read at once and remembered, since the kubelet may soon drop it.
pub fn last<S: Spec>(seen: &Observed<S>) -> Ask<Option<Arc<Exit>>> {
    if !S::OWNS_CLUSTER || seen.view.is_gone() || !seen.may_have_restarted()? {
        return Ok(None);
    }
    let facts = seen.ctx.facts;
    let Some(pod) = facts.cached_pods(Role::JobManager)?.find(|pod| pod.exits > 0 && !pod.terminating) else {
        return Ok(None);
    };
    let known = seen.job.memory.run.exit.as_ref().filter(|exit| exit.pod == pod.name && exit.count == pod.exits);
    if known.is_some() {
        return Ok(known.cloned());
    }
    let log = facts.crash_log(&pod.name)?;
    let (cause, in_setup) =
        (log.root_cause().map(|it| Arc::new(Quoting::of(seen.ctx.config()).failure(it))), log.has_setup_failure());
    Ok((!log.is_empty()).then(|| Arc::new(Exit { pod: pod.name.clone(), count: pod.exits, cause, in_setup })))
}

/// Why a job that is not listed has failed for good, with no task run, if it has.
pub fn setup_failure<S: Spec>(seen: &Observed<S>) -> Ask<Option<Arc<Failure>>> {
    let (ctx, job) = (seen.ctx, seen.job);
    let Some(exit) = job.memory.run.exit.as_ref().filter(|exit| exit.in_setup) else { return Ok(None) };
    // Had the job run since, Flink would still list it.
    let is_last_word = job.is_untouched() || time::distance(job.state.since, ctx.now) < LISTING_WINDOW;
    let is_final = is_last_word
        && ctx.config().high_availability().is_on()
        && is_disowned(ctx, job)?
        && seen.ha()?.is_ok_and(|ha| !ha.job_graph);
    Ok(is_final.then(|| exit.cause.clone().unwrap_or_default()))
}
