//! The check of a job's upgrade, in stages from the cheapest: what Flink already knows, what the host tries out, and an
//! inspection.

use std::sync::Arc;

use weir_api::FlinkDeploymentSpec;
use weir_core::config::settings;
use weir_core::flink::Vertex;
use weir_core::version::metadata_format;

use super::check::{Attempt, Check, Preflight};
use super::failure::Finding;
use super::parallelism;
use super::upgrade::Upgrade;
use super::verdict::{self, Running, Verdict};
use crate::engine::Ask;
use crate::event::{Component, Event};
use crate::inspection::{InspectionSpec, Purpose, Series};
use crate::reason::Reason;
use crate::state::Spec;

/// `cluster` gives the spec of the JobManager that would run the new job.
pub fn check_job<S: Spec>(
    upgrade: &Upgrade<S>,
    mut preflight: Preflight,
    series: Option<&Series>,
    try_out: impl FnOnce(Preflight) -> Ask<Attempt>,
    cluster: impl FnOnce() -> Option<Arc<FlinkDeploymentSpec>>,
) -> Ask<Attempt> {
    if !preflight.is_tried_out {
        if let Some(check) = without_a_pod(upgrade, &preflight)? {
            return Ok(preflight.attempt(check));
        }
        let attempt = try_out(preflight)?;
        let was_inspected = matches!(attempt.preflight.finding(), Some(Finding::Inspected(_)));
        preflight = match attempt.check {
            Check::Passed => attempt.preflight.tried_out(),
            // Otherwise a job would be stopped for a known fault as soon as a trial pod found no room.
            Check::Inconclusive(_) if was_inspected => attempt.preflight.tried_out(),
            _ => return Ok(attempt),
        };
    }
    let Some((request, cluster)) = upgrade.request().and_then(|request| Some((request, cluster()?))) else {
        return Ok(preflight.attempt(upgrade.unbuilt_graph().map_or(Check::Passed, Check::Inconclusive)));
    };
    let ctx = upgrade.ctx;
    let spec = InspectionSpec {
        cluster,
        request,
        timeout: upgrade.hand_over.unwrap_or_else(|| ctx.setting(&settings::PREFLIGHT_TIMEOUT)),
    };
    // An inspection is called off whenever the job is down.
    let is_overdue = |since| ctx.timer(since, spec.timeout).has_expired();
    if series.is_none() && preflight.finding().is_none() && preflight.inspected_since.is_some_and(is_overdue) {
        return Ok(preflight.attempt(Check::Inconclusive("the job did not stay up for an inspection".into())));
    }
    preflight.inspected_since.get_or_insert(ctx.now);
    let purpose = if upgrade.hand_over.is_some() { Purpose::HandOver } else { Purpose::Preflight };
    let (series, effects) = Series::resume(ctx, series, purpose).advance(ctx, spec, |_| None)?;
    let verdict = match series.last.as_ref().map(|last| (last, &last.report)) {
        None => None,
        // A pod that is made like the new JobManager's does not run, so little is lost by waiting until one does.
        Some((_, Err(why))) if purpose == Purpose::HandOver => {
            let check = Check::Failed(vec![Finding::Uninspected(why.clone())]);
            return Ok(Attempt { effects, series: Some(series), ..preflight.attempt(check) });
        }
        Some((_, Err(why))) => Some(Verdict { doubt: Some(why.clone()), ..Verdict::default() }),
        Some((last, Ok(report))) => {
            let needs_vertices = report.graph.is_some() || !report.snapshots.is_empty();
            let vertices = if needs_vertices { vertices(upgrade)? } else { &[] };
            let running = Running { release: ctx.flink().release()?.ok(), vertices };
            Some(verdict::judge(upgrade, &running, &last.inspection.request, report))
        }
    };
    let (check, dropped) =
        verdict.map_or((Check::Pending("an inspection of the new spec"), None), |it| conclude(it, &preflight));
    let dropped = dropped.map(|state| {
        let message = format!("No operator of the new job takes the state of {state}, so that is dropped");
        Event::warning(Component::Job, Reason::StateDiscarded, message)
    });
    Ok(Attempt { effects: effects.events(dropped), series: Some(series), ..preflight.attempt(check) })
}

/// Also returns the state that is dropped.
fn conclude(Verdict { findings, doubt, dropped }: Verdict, preflight: &Preflight) -> (Check, Option<String>) {
    match doubt.map(|why| format!("the inspection gave no definite answer, because {why}")) {
        _ if !findings.is_empty() => (Check::Failed(findings.into_iter().map(Finding::Inspected).collect()), None),
        Some(why) if preflight.finding().is_some_and(|it| !matches!(it, Finding::Uninspected(_))) => {
            (Check::Unrepeatable(why), None)
        }
        Some(why) => (Check::Inconclusive(why), dropped),
        None => (Check::Passed, dropped),
    }
}

fn without_a_pod<S: Spec>(upgrade: &Upgrade<S>, preflight: &Preflight) -> Ask<Option<Check>> {
    if !upgrade.carries_state() {
        return Ok(None);
    }
    if let Some(finding) = downgrade(upgrade) {
        return Ok(Some(Check::Failed(vec![finding])));
    }
    if !upgrade.changes_parallelism() || upgrade.request().is_some_and(|request| request.graph.is_some()) {
        return Ok(None);
    }
    Ok(match vertices(upgrade)? {
        // Silence does not show that a known cause is mended.
        [] => matches!(preflight.finding(), Some(Finding::Parallelism(_))).then_some(Check::Pending("Flink to answer")),
        running => {
            parallelism::by_settings(upgrade, running, None).map(|it| Check::Failed(vec![Finding::Parallelism(it)]))
        }
    })
}

fn downgrade<S: Spec>(upgrade: &Upgrade<S>) -> Option<Finding> {
    let (old, new) = (&upgrade.ctx.specs.deployed, upgrade.next);
    let (from, to) = old.version.zip(new.version)?;
    // With the same image, only the label changes.
    let [before, after] = [old, new].map(|it| it.spec.own_cluster().and_then(|cluster| cluster.image.as_ref()));
    (metadata_format(to) < metadata_format(from) && (before.is_none() || before != after)).then(|| {
        Finding::State(format!(
            "Flink {from} writes it in {}. Name a savepoint from before {from} with spec.job.initialSavepointPath and a \
             new spec.job.savepointRedeployNonce or, to give the state up, set spec.job.upgradeMode to stateless",
            verdict::unreadable_format(metadata_format(from).into(), to)
        ))
    })
}

/// Empty if Flink does not say.
fn vertices<'a, S: Spec>(upgrade: &Upgrade<'a, S>) -> Ask<&'a [Vertex]> {
    Ok(upgrade.ctx.flink().vertices(upgrade.job_id)?.map_or(&[], Vec::as_slice))
}
