//! When the autoscaler's state is read, wiped or advanced.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use weir_autoscaler::{Cluster, Outcome, Report, State};
use weir_core::config::settings;
use weir_core::flink::JobMetrics;
use weir_core::render::{Colour, names};

use super::advice;
use super::config_map::Stored;
use crate::context::Context;
use crate::engine::{Ask, Effects, StepKind};
use crate::event::{Component, Event};
use crate::job::known::KnownJob;
use crate::job::memory::AutoscalerMemory;
use crate::job::observed::Observed;
use crate::job::overrides::Overrides;
use crate::job::tasks::proposal::{Change, Proposal};
use crate::specs::{Autoscaling, ScalingDecision, TUNED_FROM};
use crate::state::{Phase, Spec};
use crate::time::{self, Millis};

/// After this many failures, the state counts as wiped.
const MAX_WIPES: u32 = 3;

type Data = BTreeMap<String, String>;

/// Reads the decision, or wipes it, if that is due.
pub fn consult<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>) -> Ask<Option<Proposal>> {
    let (specs, memory) = (ctx.specs, &job.memory.autoscaler);
    let is_unread = memory.decision == ScalingDecision::Unread;
    let is_turned_off = specs.autoscaler.is_none() && (specs.was_autoscaled || !is_unread);
    let wipes = (is_turned_off || is_resetting(ctx, job)) && memory.wiped != Some(ctx.generation);
    if specs.refusal.is_some() || !(wipes || (is_unread && specs.autoscaler.is_some())) {
        return Ok(None);
    }
    let stored = Stored::read(ctx.facts, S::KIND, ctx.owner)?;
    let has_given_up = ctx.retries.of_kind(StepKind::PutAutoscalerState).is_some_and(|it| it.count >= MAX_WIPES);
    let is_blank = job.state.phase == Phase::New && stored.data().is_empty() && !stored.foreign && !has_given_up;
    Ok(Some(
        if is_blank
            && !wipes
            && let Some(data) = of_other_side(ctx)?
        {
            Effects::none().steps([stored.with(data.clone())]).into()
        } else if !wipes {
            publish(
                ctx,
                AutoscalerMemory { decision: ScalingDecision::read(stored.data()), ..memory.clone() },
                unstored(ctx),
            )
        } else if stored.data().is_empty() || has_given_up {
            let (decision, wiped) = (ScalingDecision::none(), Some(ctx.generation));
            Change::Autoscaler(AutoscalerMemory { decision, wiped, ..Default::default() }).into()
        } else {
            Effects::none().steps([stored.with(Data::new())]).into()
        },
    ))
}

/// A new side goes on with the size and the history of the one that it replaces, unless the user resets them.
fn of_other_side<'a, S: Spec>(ctx: &Context<'a, S>) -> Ask<Option<&'a Data>> {
    let parent = ctx.subject.name;
    let Some(own) = Colour::ALL.into_iter().find(|colour| colour.name(parent) == ctx.owner.name) else {
        return Ok(None);
    };
    let name = own.other().name(parent);
    let Some(other) = ctx.facts.deployment(&name)? else { return Ok(None) };
    let nonce = ctx.specs.desired.spec.job().and_then(|job| job.autoscaler_reset_nonce);
    if nonce.is_some() && nonce != other.spec.job.as_ref().and_then(|job| job.autoscaler_reset_nonce) {
        return Ok(None);
    }
    let is_others = |map: &&ConfigMap| {
        map.metadata.owner_references.iter().flatten().all(|it| Some(&it.uid) == other.metadata.uid.as_ref())
    };
    let map = ctx.facts.autoscaler_state_of(&name)?.filter(is_others);
    Ok(map.and_then(|map| map.data.as_ref()).filter(|data| !data.is_empty()))
}

fn is_resetting<S: Spec>(ctx: &Context<S>, job: &KnownJob<S>) -> bool {
    let nonce = |spec: &S| spec.job()?.autoscaler_reset_nonce;
    nonce(&ctx.specs.desired.spec).is_some_and(|wanted| Some(wanted) != nonce(&job.state.recorded.spec))
}

/// Runs one cycle for a run that nothing has to stop, if one is due.
pub fn cycle<S: Spec>(seen: &Observed<S>) -> Ask<Proposal> {
    let (ctx, job, memory) = (seen.ctx, seen.job, &seen.job.memory.autoscaler);
    let Some(autoscaling) = ctx.specs.autoscaler.as_ref().filter(|_| ctx.specs.refusal.is_none()) else {
        return Ok(Proposal::default());
    };
    let interval = ctx.operator_setting(&settings::RECONCILE_INTERVAL);
    // After a rollback a decision would count as an edit of the spec that failed, and bring that back.
    let is_settled = !job.state.is_rescaling() && !job.state.rollback && !is_resetting(ctx, job);
    let is_at_rest = seen.view.is_working() && is_settled && job.progress.overrides != Some(Overrides::Unchecked);
    let next_cycle = memory.cycled.and_then(|cycled| ctx.timer(cycled, interval).pending()).filter(|_| is_at_rest);
    if !is_at_rest || next_cycle.is_some() {
        let failure = unstored(ctx).map(|report| publish(ctx, memory.clone(), [report]));
        return Ok(failure.unwrap_or_default().and(Effects::none().until(next_cycle)));
    }

    let metrics = ctx.flink().metrics(job.id(), autoscaling.settings.rest_timeout)?;
    let stored = Stored::read(ctx.facts, S::KIND, ctx.owner)?;
    let (mut report, data) = match metrics {
        _ if stored.foreign => {
            let name = names::autoscaler_state(&ctx.owner.name);
            (Report::failed(format!("ConfigMap {name} belongs to another resource; rename one of the two")), None)
        }
        Ok(metrics) => advance(seen, autoscaling, metrics, stored.data()).map(|(report, data)| (report, Some(data)))?,
        Err(error) => (Report::failed(error.to_string()), None),
    };
    report.events.extend(autoscaling.settings.notices.iter().map(|notice| weir_autoscaler::Event {
        reason: "AutoscalerError",
        warning: true,
        message: notice.clone(),
        key: None,
        always: false,
        parallelism_map: None,
    }));

    let has_decided = ScalingDecision::read(data.as_ref().unwrap_or(stored.data())) != memory.decision;
    let decision = if has_decided { ScalingDecision::Unread } else { memory.decision.clone() };
    let memory = AutoscalerMemory { decision, cycled: Some(ctx.now), wiped: None, ..memory.clone() };
    let write = data.filter(|data| data != stored.data()).map(|data| stored.with(data));
    let effects =
        Effects::none().best_effort(write).until(if has_decided { ctx.now } else { time::after(ctx.now, interval) });
    Ok(publish(ctx, memory, unstored(ctx).into_iter().chain([report])).and(effects))
}

/// A cycle that fails keeps its sample too, or a bad one would never leave the window.
fn advance<S: Spec>(
    seen: &Observed<S>,
    autoscaling: &Autoscaling,
    metrics: &JobMetrics,
    data: &Data,
) -> Ask<(Report, Data)> {
    let (ctx, zone) = (seen.ctx, seen.ctx.facts.time_zone()?.clone());
    let cluster = Cluster { config: autoscaling.config.clone(), task_manager: autoscaling.task_manager, zone };
    let now = jiff::Timestamp::from_millisecond(ctx.now).unwrap_or_default();
    let deployed = advice::Deployed {
        config: ctx.config(),
        version: ctx.specs.deployed.version,
        overrides: seen.job.progress.overrides,
        fits_widest_vertex: seen.host.fits_widest_vertex(),
    };
    let (report, state) = advice::decide(&deployed, &autoscaling.settings, metrics, |settings| {
        let mut state = State::decode(data);
        (weir_autoscaler::cycle(settings, &mut state, metrics, &cluster, now), state)
    });
    let mut data = state.encode();
    let is_new = report.outcome == Outcome::Scaled || !data.contains_key(TUNED_FROM);
    if let Some(memory) = autoscaling.memory().filter(|_| is_new && !state.memory().is_empty()) {
        data.insert(TUNED_FROM.into(), memory.to_string());
    }
    Ok((report, data))
}

fn unstored<S>(ctx: &Context<S>) -> Option<Report> {
    let failed = ctx.retries.of_kind(StepKind::PutAutoscalerState)?;
    Some(Report::failed(format!("its state cannot be stored: {}", failed.cause)))
}

/// Counts the reports, and sends those of their events that have not been sent lately.
fn publish<S>(ctx: &Context<S>, mut memory: AutoscalerMemory, reports: impl IntoIterator<Item = Report>) -> Proposal {
    let quiet = ctx.specs.autoscaler.as_ref().map(|it| it.settings.event_interval).unwrap_or_default();
    let is_recent = |at: Millis| time::between(at, ctx.now) < quiet;
    let mut events = Vec::new();
    for report in reports {
        let figures = Arc::make_mut(memory.figures.get_or_insert_default());
        match report.outcome {
            Outcome::Scaled => figures.scalings += 1,
            Outcome::Balanced => figures.balanced += 1,
            Outcome::Failed(_) => figures.errors += 1,
            Outcome::WarmingUp => {}
        }
        if !report.gauges.is_empty() {
            figures.gauges = report.gauges.into();
        }
        memory.sent.retain(|_, (at, _)| is_recent(*at));
        for event in report.events {
            let series = (event.reason, event.key.unwrap_or_else(|| event.message.clone()));
            if event.always || memory.sent.get(&series).is_none_or(|(_, label)| *label != event.parallelism_map) {
                memory.sent.insert(series, (ctx.now, event.parallelism_map.clone()));
                events.push(Event {
                    warning: event.warning,
                    labels: event.parallelism_map.map(|hash| ("parallelismMap".into(), hash)).into_iter().collect(),
                    ..Event::normal(Component::Operator, event.reason.into(), event.message)
                });
            }
        }
    }
    Proposal::from(Change::Autoscaler(memory)).and(Effects::none().events(events))
}
