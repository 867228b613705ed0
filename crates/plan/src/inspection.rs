//! Runs inspections, one after another, for as long as a rule wants to know what they find.
//!
//! Nothing of them is stored. Each pod has a name of its own, so no report is ever taken from before it was asked for.
//! One that a killed operator leaves goes with the next inspection, or is collected at its deadline.

use std::sync::Arc;
use std::time::Duration;

use weir_api::FlinkDeploymentSpec;
use weir_core::inspection::{Inspection, Report, Request};

use crate::context::Context;
use crate::engine::{Ask, Effects, Facts, Retries, Source, Step, StepKind, poll_interval};
use crate::objects::InspectionState;
use crate::reason::{cut, one_line};
use crate::state::Spec;
use crate::time::{self, Millis};

/// The delay before the next inspection is half the time since the first, within these bounds.
const BACKOFF: (Duration, Duration) = (Duration::from_secs(20), Duration::from_mins(10));
const AFTER_DELETION: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An upgrade waits, and can do without.
    Preflight,
    /// A job runs on meanwhile, and its successor needs a node too.
    HandOver,
    /// A job is down, so it is worth waiting for a node to be added.
    Recovery,
}

/// What is to be inspected.
pub struct InspectionSpec {
    /// The spec whose JobManager the pod is made like.
    pub cluster: Arc<FlinkDeploymentSpec>,
    pub request: Request,
    pub timeout: Duration,
}

/// The inspections for one purpose and one generation.
#[derive(Clone, Debug)]
pub struct Series {
    purpose: Purpose,
    generation: i64,
    pub began: Millis,
    running: Option<Running>,
    /// It stands while the next one runs.
    pub last: Option<Finished>,
}

#[derive(Clone, Debug)]
struct Running {
    inspection: Arc<Inspection>,
    began: Millis,
    is_created: bool,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub inspection: Arc<Inspection>,
    /// The error completes "the inspection showed nothing, because".
    pub report: Result<Arc<Report>, String>,
    began: Millis,
    ended: Millis,
    /// When the first of the inspections ended that have all found the same in storage as this one.
    unchanged_since: Millis,
    /// Storage has been seen to change, in this series.
    pub has_changed: bool,
}

impl Finished {
    /// For how long at least nothing was written where it searched.
    pub fn quiet_for(&self) -> Duration {
        time::between(self.unchanged_since, self.began)
    }
}

impl Series {
    /// The one that is remembered, if it is for the same.
    pub fn resume<S: Spec>(ctx: &Context<S>, remembered: Option<&Self>, purpose: Purpose) -> Self {
        let is_same = |series: &&Self| series.purpose == purpose && series.generation == ctx.generation;
        let new = || Self { purpose, generation: ctx.generation, began: ctx.now, running: None, last: None };
        remembered.filter(is_same).cloned().unwrap_or_else(new)
    }

    /// Follows the inspection that runs, or starts one if that is due. `delay` may choose the time after the last.
    pub fn advance<S: Spec>(
        mut self,
        ctx: &Context<S>,
        spec: InspectionSpec,
        delay: impl Fn(&Finished) -> Option<Duration>,
    ) -> Ask<(Self, Effects)> {
        let next_due = |series: &Self| {
            let last = series.last.as_ref()?;
            let backoff = (time::between(series.began, last.ended) / 2).clamp(BACKOFF.0, BACKOFF.1);
            ctx.timer(last.ended, delay(last).unwrap_or(backoff)).pending()
        };
        let mut running = match (self.running.take(), next_due(&self)) {
            (Some(running), _) => running,
            (None, Some(due)) => return Ok((self, Effects::none().until(due))),
            (None, None) => Running::new(ctx, spec),
        };
        running.is_created |= ctx.retries.just_did_to(StepKind::CreateInspection, &running.inspection.name);
        let Some(report) = running.outcome(ctx, self.purpose)? else {
            let create = (!running.is_created).then(|| running.creation());
            // No watch reports on its pod.
            let poll = poll_interval(&ctx.specs.process, time::between(running.began, ctx.now));
            let effects = Effects::none().best_effort(create).until(time::after(ctx.now, poll));
            return Ok((Self { running: Some(running), ..self }, effects));
        };
        self.last = Some(running.finish(report, self.last.as_ref(), ctx.now));
        let due = next_due(&self);
        Ok((self, Effects::none().until(due)))
    }
}

impl Running {
    fn new<S: Spec>(ctx: &Context<S>, InspectionSpec { cluster: spec, request, timeout }: InspectionSpec) -> Self {
        // A pod's name is also its host's, which has at most 63 characters.
        let stem = cut(&ctx.owner.name, 43).trim_end_matches(['.', '-']);
        let name = format!("{stem}-inspection-{:08x}", ctx.fresh_id("inspection").as_fields().0);
        let inspection = Inspection { name, cluster: ctx.cluster().into(), spec, request, timeout };
        Self { inspection: inspection.into(), began: ctx.now, is_created: false }
    }

    fn creation(&self) -> Step {
        Step::CreateInspection(self.inspection.clone())
    }

    /// `None` while there is none.
    fn outcome<S: Spec>(&self, ctx: &Context<S>, purpose: Purpose) -> Ask<Option<Result<Arc<Report>, String>>> {
        let (name, is_overdue) = (&self.inspection.name, ctx.timer(self.began, self.inspection.timeout).has_expired());
        if !self.is_created {
            let failed = ctx.retries.of(&self.creation()).filter(|failed| failed.refused || is_overdue);
            // The name differs each time, and a message must not.
            let cause = failed.map(|failed| one_line(&failed.cause).replace(name, &ctx.owner.name));
            return Ok(cause.map(|cause| Err(format!("its pod cannot be created: {cause}"))));
        }
        let find = |source| Ok(ctx.facts.inspections(source)?.iter().find(|pod| pod.name == *name));
        let Some(pod) = find(Source::Cache)?.map_or_else(|| find(Source::Live), |pod| Ok(Some(pod)))? else {
            return Ok(Some(Err("its pod was deleted".into())));
        };
        Ok(match &pod.state {
            InspectionState::NoRoom(why) if is_overdue || purpose == Purpose::Preflight => Some(Err(why.clone())),
            InspectionState::Stuck(why) => Some(Err(why.clone())),
            InspectionState::Ended(how) => match ctx.facts.report(name)? {
                Some(report) => Some(report.clone().map_err(|why| format!("{why}, and {how}"))),
                None => is_overdue.then(|| Err("its pod's log cannot be read".into())),
            },
            // What it found before it ran the job's `main` still holds.
            InspectionState::Pending if is_overdue => {
                let early = ctx.facts.report(name)?.and_then(|report| report.clone().ok());
                Some(early.ok_or_else(|| format!("it took longer than {:?}", self.inspection.timeout)))
            }
            InspectionState::Pending | InspectionState::NoRoom(_) => None,
        })
    }

    fn finish(self, report: Result<Arc<Report>, String>, before: Option<&Finished>, now: Millis) -> Finished {
        let is_same = before.and_then(|it| Some(it.report.as_ref().ok()?.searches == report.as_ref().ok()?.searches));
        Finished {
            inspection: self.inspection,
            report,
            began: self.began,
            ended: now,
            unchanged_since: before.filter(|_| is_same == Some(true)).map_or(now, |before| before.unchanged_since),
            has_changed: is_same == Some(false) || before.is_some_and(|before| before.has_changed),
        }
    }
}

/// What is remembered of a resource's inspections.
#[derive(Clone, Debug, Default)]
pub struct InspectionMemory {
    pub series: Option<Arc<Series>>,
    may_have_pods: bool,
}

impl InspectionMemory {
    /// Keeps the series only if this reconcile `wants` it, and deletes every pod but the one that it waits for.
    pub fn sweep(self, facts: &Facts, retries: &Retries, now: Millis, wants: bool) -> Ask<(Self, Effects)> {
        let series = self.series.filter(|_| wants);
        let awaited = series.as_ref().and_then(|series| series.running.as_ref()).map(|it| &it.inspection.name);
        // Only the last look must miss none.
        let source = if awaited.is_some() { Source::Cache } else { Source::Live };
        let pods = if self.may_have_pods { facts.inspections(source)? } else { &[] };
        let unwanted = pods.iter().filter(|pod| Some(&pod.name) != awaited);
        let deletions: Vec<_> =
            unwanted.map(|pod| Step::DeleteInspection { name: pod.name.clone(), uid: pod.uid.clone() }).collect();
        let look_again =
            deletions.first().filter(|it| retries.of(it).is_none()).map(|_| time::after(now, AFTER_DELETION));
        let may_have_pods = awaited.is_some() || !deletions.is_empty();
        Ok((Self { series, may_have_pods }, Effects::none().best_effort(deletions).until(look_again)))
    }
}
