//! Finds the job among those that Flink lists.

use std::sync::Arc;
use std::time::Duration;

use weir_api::JobState;
use weir_core::config::{FlinkConfig, keys, settings};
use weir_core::flink::{Checkpoints, Failure, Job, RestError};
use weir_core::version::Feature;

use super::startup::{self, Finding};
use super::{ending, exceptions, exit};
use crate::context::Context;
use crate::engine::{Ask, Effects};
use crate::event::{Component, Event};
use crate::job::health::Health;
use crate::job::host::Host;
use crate::job::known::KnownJob;
use crate::job::observed::{CALM, Observed, is_disowned};
use crate::job::progress::{Point, RunProgress};
use crate::job::view::JobView;
use crate::job::{overrides, stray};
use crate::reach::{Sighting, Silence};
use crate::reason::{Reason, root_cause};
use crate::specs::Class;
use crate::state::{Spec, Stop};
use crate::summary::redeploy;
use crate::time;

/// How long after its job has failed a JobManager's exit can still explain that.
const EXIT_ALLOWANCE: Duration = Duration::from_mins(5);

type Observation<'a, S> = (KnownJob<S>, JobView<'a>, Effects);

pub fn observe<'a, S: Spec>(
    ctx: &Context<'a, S>,
    host: &dyn Host<S>,
    mut job: KnownJob<S>,
    sighting: Sighting<'a>,
) -> Ask<Observation<'a, S>> {
    if let Some(run) = sighting.run.filter(|run| job.progress.run.as_deref() != Some(run)) {
        // Another operator made this cluster.
        job.begin_run(RunProgress::of_run(Some(run.into())));
    }
    let (mut effects, view) = (sighting.effects, identify(ctx, &job, sighting.jobs)?);
    let (job, view, more) = match view {
        Ok(listed) => {
            let is_stray = job.status.job_id.as_ref().is_some_and(|id| *id != listed.id);
            effects.events.extend(is_stray.then(|| stray::followed(job.id(), listed)));
            job.status.job_id = Some(listed.id.clone());
            if listed.state.is_terminal() { ended(ctx, host, job, listed)? } else { live(ctx, host, job, listed)? }
        }
        Err(view) => unlisted(ctx, host, job, view)?,
    };
    Ok((job, view, effects.and(more)))
}

/// The job to follow, or how the run looks without one.
fn identify<'a, S: Spec>(
    ctx: &Context<S>,
    job: &KnownJob<S>,
    listed: Result<&'a [Job], Silence>,
) -> Ask<Result<&'a Job, JobView<'a>>> {
    let listed = match listed {
        Ok(listed) => listed,
        Err(silence) => return Ok(Err(JobView::Silent(silence))),
    };
    // The oldest releases of Apache's operator stored no id.
    if let Some(own) = listed.iter().find(|it| job.status.job_id.as_ref().is_none_or(|id| *id == it.id)) {
        return Ok(Ok(own));
    }
    let may_have_strays = Feature::JobIdsByName.is_in(ctx.specs.deployed.version) && !job.has_ended();
    Ok(match stray::find(job.id(), listed).filter(|_| may_have_strays) {
        Some(_) if !is_disowned(ctx, job)? => Err(JobView::Absent),
        Some(stray) if stray::may_follow(stray, ctx.specs.is_stateless()) => Ok(stray),
        Some(stray) => Err(JobView::Displaced(stray)),
        None => Err(JobView::Absent),
    })
}

fn unlisted<'a, S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    mut job: KnownJob<S>,
    view: JobView<'a>,
) -> Ask<Observation<'a, S>> {
    if let Some(state) = job.status.state.filter(|state| state.is_terminal()) {
        // The JobManager exited between listing the job as failed and saying why.
        let is_unexplained = state == JobState::Failed && job.progress.failure.is_none() && !job.progress.advanced;
        if is_unexplained && time::distance(job.state_since(), ctx.now) < EXIT_ALLOWANCE {
            let exit = exit::last(&Observed { ctx, host, job: &job, view: &view })?;
            note_failure(&mut job, exit.and_then(|exit| exit.cause.clone()));
        }
        return Ok((job, JobView::Ended { state, listed: false }, Effects::none()));
    }
    if view.is_blip() {
        return Ok((job, view, Effects::none()));
    }
    job.set_state(JobState::Reconciling, ctx.now);
    let finding = startup::of_unlisted(&Observed { ctx, host, job: &job, view: &view })?;
    let (mut job, effects) = startup::note(ctx, job, finding);
    let is_absent = matches!(view, JobView::Absent);
    job.memory.run.absent_since = job.memory.run.absent_since.or(Some(ctx.now)).filter(|_| is_absent);
    if !job.progress.advanced {
        job.memory.run.exit = exit::last(&Observed { ctx, host, job: &job, view: &view })?;
    }
    if is_absent && let Some(failure) = exit::setup_failure(&Observed { ctx, host, job: &job, view: &view })? {
        job.store_point(&job.origin());
        note_failure(&mut job, Some(failure).filter(|failure| !failure.class.is_empty()));
        let change = job.report_state(JobState::Failed, ctx.now);
        return Ok((job, JobView::Ended { state: JobState::Failed, listed: false }, Effects::none().events(change)));
    }
    if matches!(view, JobView::Displaced(_))
        && let Ok(ha) = (Observed { ctx, host, job: &job, view: &view }).ha()?
    {
        job.follow_checkpoint(ha.newest_checkpoint);
    }
    Ok((job, view, effects))
}

fn live<'a, S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    mut job: KnownJob<S>,
    listed: &'a Job,
) -> Ask<Observation<'a, S>> {
    // A cancellation that has yet to reach Flink must not make status go back and forth.
    let is_cancelling =
        matches!(job.state.stop(), Some(Stop::Cancel { .. })) && job.status.state == Some(JobState::Cancelling);
    let state = if is_cancelling { JobState::Cancelling } else { listed.state };
    let (has_restarted, view) = (has_new_start(&job, listed), JobView::Live { job: listed, batch: false });
    let mut effects = Effects::none();
    (job.progress.failure, job.progress.could_rerun) = (None, false);
    (job.memory.run.failure, job.memory.run.exit, job.memory.run.absent_since) = (None, None, None);
    if has_restarted {
        effects.events.extend(rewind_warning(&Observed { ctx, host, job: &job, view: &view })?);
        job.progress.overrides = overrides::at_start(ctx.config(), ctx.specs.deployed.version);
    }

    let finding = startup::of_listed(&Observed { ctx, host, job: &job, view: &view }, listed)?;
    let checkpoints = read_checkpoints(ctx, listed, &finding)?;
    let (mut job, watching) = startup::note(ctx, job, finding);
    if let Some(checkpoints) = checkpoints {
        let before = job.progress.newest.clone();
        job.progress.follow(checkpoints);
        // A JobManager that restarts during the stop counts again, but the state to keep is that from before.
        let id = |point: &Option<Point>| point.as_ref().and_then(|point| point.id);
        if matches!(job.state.stop(), Some(Stop::Savepoint { .. })) && id(&job.progress.newest) < id(&before) {
            job.progress.newest = before;
        }
        job.memory.run.note_checkpoints(checkpoints);
        job.latest.state_size = checkpoints.completed.as_ref().map(|completed| completed.size);
    }
    let is_news = has_restarted || job.status.state != Some(state);
    let (mut job, reports) = report(ctx, job, listed, state, is_news)?;

    // A job that checkpoints is no batch job, which spares most jobs the question.
    let may_be_batch = listed.state == JobState::Running && listed.tasks.running > 0 && !job.progress.advanced;
    if job.memory.run.batch.is_none() && may_be_batch {
        job.memory.run.batch = ctx.flink().is_batch(job.id())?.ok().copied();
    }
    let view = JobView::Live { job: listed, batch: ctx.config().is_batch() || job.memory.run.batch == Some(true) };

    let recovering = job.memory.run.exceptions.last.as_ref().and_then(|(at, _)| ctx.timer(*at, CALM).pending());
    if job.state.stop().is_some() && view.is_working() && recovering.is_none() {
        // Whatever the stop waited for has come.
        job.memory.run.waiting_since = None;
    }
    Ok((check_health(ctx, host, job)?, view, effects.and(watching).events(reports).until(recovering)))
}

fn read_checkpoints<'a, S: Spec>(
    ctx: &Context<'a, S>,
    listed: &Job,
    finding: &Finding,
) -> Ask<Option<&'a Checkpoints>> {
    let read = || Ok(ctx.flink().checkpoints(&listed.id)?.ok());
    Ok(match finding {
        Finding::HasRun => read()?,
        // Its tasks wait for slots, perhaps after a failure, and it may have got further than the last poll saw. What it
        // has merely restored must not replace a newer point.
        Finding::Unknown if listed.state != JobState::Initializing => read()?.filter(|all| all.completed.is_some()),
        _ => None,
    })
}

fn ended<'a, S: Spec>(
    ctx: &Context<S>,
    host: &dyn Host<S>,
    mut job: KnownJob<S>,
    listed: &Job,
) -> Ask<Observation<'a, S>> {
    let (view, mut effects) = (JobView::Ended { state: listed.state, listed: true }, Effects::none());
    if has_new_start(&job, listed) || job.status.state != Some(listed.state) {
        let finding = startup::of_listed(&Observed { ctx, host, job: &job, view: &view }, listed)?;
        (job, effects) = startup::note(ctx, job, finding);
        // A terminal state is only ever stored together with its restore point.
        let checkpoints = match ctx.flink().final_checkpoints(job.id())? {
            Ok(checkpoints) => checkpoints,
            Err(RestError::Forgotten) => &Checkpoints::default(),
            Err(_) => return Ok((job, JobView::Ending, effects)),
        };
        job.progress = ending::final_progress(job.progress, checkpoints);
        let point = ending::restore_point(&Observed { ctx, host, job: &job, view: &view }, listed, checkpoints)?;
        job.store_point(&point);
        let reports;
        (job, reports) = report(ctx, job, listed, listed.state, true)?;
        effects = effects.events(reports);
    }
    job.status.job_name = Some(listed.name.clone());
    if listed.state == JobState::Failed
        && job.memory.run.failure.is_none()
        && let Ok(Some(failure)) = ctx.flink().failure(job.id())?
    {
        note_failure(&mut job, Some(Arc::new(failure.clone())));
    }
    // A job that never had tasks is left to try again.
    let has_run = listed.state == JobState::Finished || listed.tasks.total > 0 || job.progress.advanced;
    job.progress.could_rerun = S::OWNS_CLUSTER && has_run && !keeps_results(ctx.config());
    Ok((job, view, effects))
}

fn note_failure<S>(job: &mut KnownJob<S>, failure: Option<Arc<Failure>>) {
    job.progress.failure = failure.as_ref().map(|failure| root_cause(failure).into());
    job.memory.run.failure = failure;
}

/// Whether a new JobManager knows which jobs have ended. Weir turns Flink's default for the second key off.
fn keeps_results(config: &FlinkConfig) -> bool {
    let key = &keys::RESULT_STORE_DELETE_ON_COMMIT;
    config.high_availability().is_on() && !(config.is_set(key) && config.get(key))
}

fn has_new_start<S>(job: &KnownJob<S>, listed: &Job) -> bool {
    job.status.start_time != Some(listed.start_time.to_string())
}

/// Copies what Flink lists into status, with events for what is new.
fn report<S: Spec>(
    ctx: &Context<S>,
    mut job: KnownJob<S>,
    listed: &Job,
    state: JobState,
    is_news: bool,
) -> Ask<(KnownJob<S>, Vec<Event>)> {
    let (memory, mut events) = exceptions::read(ctx, listed, &job.memory.run.exceptions, is_news)?;
    job.memory.run.exceptions = memory;
    events.extend(job.report_state(state, ctx.now));
    (job.status.job_name, job.status.start_time) = (Some(listed.name.clone()), Some(listed.start_time.to_string()));
    Ok((job, events))
}

fn rewind_warning<S: Spec>(seen: &Observed<S>) -> Ask<Option<Event>> {
    Ok((seen.job.progress.advanced && seen.may_have_rewound()?).then(|| {
        let way_back = match seen.job.progress.newest_path() {
            Some(path) => format!("To go back to the newest restore point seen, {}", redeploy(seen.ctx, &seen.job.state, path)),
            None => "Weir saw no restore point of it".into(),
        };
        let message = format!(
            "The JobManager restarted with no high availability, so Flink began the job again and its progress is lost. \
             {way_back}."
        );
        Event::warning(Component::Job, Reason::StateRewound, message)
    }))
}

fn check_health<S: Spec>(ctx: &Context<S>, host: &dyn Host<S>, mut job: KnownJob<S>) -> Ask<KnownJob<S>> {
    if !S::OWNS_CLUSTER || !ctx.setting(&settings::HEALTH_CHECK_ENABLED) {
        job.memory.run.health = None;
        return Ok(job);
    }
    let last = job.memory.run.health.as_deref().cloned().or_else(|| host.stored_health());
    let is_queued = ctx.previous.readiness().is_some_and(|it| it.reason.is_queued());
    // Its bad health takes a job out of the queue, and has to keep it out for as long as its stop takes.
    let was_unhealthy = last.as_ref().is_some_and(|last| last.problem().is_some());
    let is_leaving = ctx.specs.desired.spec.is_suspended() || ctx.deleted.is_some();
    if (ctx.specs.effect == Class::None || is_queued || was_unhealthy)
        && !is_leaving
        && let Ok(&counters) = ctx.flink().counters(job.id())?
        && let Ok(checkpointing) = ctx.flink().checkpointing(job.id())?
    {
        let interval = checkpointing.interval.map(Duration::from_millis);
        let health = match last {
            Some(last) => last.next(counters, ctx.config(), interval, ctx.now),
            None => Health::start(counters, ctx.now),
        };
        job.latest.unhealthy = health.problem().map(Into::into);
        job.memory.run.health = Some(Arc::new(health));
    }
    Ok(job)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;

    fn newest_read<S: Spec>(seen: &Observed<S>) -> Ask<String> {
        let JobView::Live { job: listed, .. } = seen.view else { panic!("the job is not listed") };
        let checkpoints = read_checkpoints(seen.ctx, listed, &startup::of_listed(seen, listed)?)?;
        Ok(checkpoints.and_then(|all| all.newest()?.path.clone()).unwrap_or_default())
    }

    #[test]
    fn a_job_that_waits_for_slots_still_shows_its_own_checkpoints() {
        let restored = || {
            Given::Checkpoints(weir_core::flink::Checkpoints {
                restored: checkpoint(10).completed,
                ..Default::default()
            })
        };
        table! { |seen| newest_read(seen);
            [] => "/cp/chk-7",
            [WithTasks(2, 0)] => "/cp/chk-7",
            [WithTasks(2, 0), NoCheckpointYet, Given::Checkpoints(checkpoint(10))] => "/cp/chk-7",
            [restored()] => "/cp/chk-7",
            [WithTasks(2, 0), restored()] => "",
            [Listed(JobState::Initializing)] => "",
        }
    }
}
