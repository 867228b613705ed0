//! Carries a stop through to its restore point.

use std::time::Duration;

use weir_api::JobState;
use weir_core::config::{keys, settings};
use weir_core::flink::{Operation, SavepointRequest};
use weir_core::render::Role;

use super::restart::{Restart, StateRequirement};
use super::stop_method::{self, StopMethod};
use crate::engine::{Ask, FlinkStep, Step, Wait, backoff};
use crate::job::describe::{cancelling, savepointing};
use crate::job::doubt::{Doubt, unknown_restore_point};
use crate::job::observed::{Observed, ha_mismatch, is_disowned};
use crate::job::obstacle::{Obstacle, rewound_during_savepoint, savepoint_failed};
use crate::job::recovery::{self, Recovery};
use crate::job::stored_point::StoredPoint;
use crate::job::view::JobView;
use crate::reach::Silence;
use crate::reason::root_cause;
use crate::snapshot_attempt::MAX_REQUESTS;
use crate::state::{Spec, Stop};
use crate::time::{self, Millis};

/// Flink expires a savepoint by itself; this is how much longer to wait for it to say so.
const EXPIRY_ALLOWANCE: Duration = Duration::from_mins(1);
const QUICK_POLL: Duration = Duration::from_millis(40);

#[derive(Clone, Debug)]
pub enum Progress {
    /// Something has to be noted first. [`after`] goes on from there.
    Step(StopStep),
    Waiting(Wait),
    /// The run is over, and can add nothing to this restore point. The time is that of the savepoint which ended it.
    Done(StoredPoint, Option<Millis>),
    /// The run is over, and only storage can tell its restore point.
    Recovery(Recovery),
}

#[derive(Clone, Debug)]
pub enum StopStep {
    /// The intent, which is stored before Flink hears of it.
    Begin(Stop),
    /// A cancellation has taken too long, so the JobManager is shut down instead.
    Escalate,
    /// Waits for what has been asked of Flink.
    Await(Wait),
    /// The same with a JobManager that does not answer, for as long as the patience lasts.
    AwaitAnswer(Wait),
    /// The job runs on. This is how many savepoints have failed now, and why the last did.
    SavepointFailed(u32, String),
    /// If it is `timed`, the patience starts to run.
    Blocked { obstacle: Obstacle, timed: bool },
}

pub fn progress<S: Spec>(seen: &Observed<S>, restart: &Restart) -> Ask<Progress> {
    let is_stateful = restart.requires.is_stateful();
    let (progress, failures) = match seen.job.state.stop() {
        Some(Stop::Savepoint { trigger_id, since, failures }) if is_stateful => {
            (of_savepoint(seen, restart, trigger_id, *since, *failures)?, *failures)
        }
        Some(Stop::Retry { failures, generation, .. }) if *generation == seen.ctx.generation => {
            let retry = retry_at(seen).filter(|_| is_stateful && seen.view.is_working());
            (retry.map(|end| awaiting(Wait::from(savepointing(seen, *failures)).until(end))), *failures)
        }
        Some(Stop::Cancel { since }) => (of_cancellation(seen, restart, *since)?, 0),
        Some(Stop::Shutdown { untouched, registered })
            if !is_stateful || seen.view.is_gone() || seen.host.is_shut_down(seen.job)? =>
        {
            (Some(of_shutdown(seen, *untouched, *registered)?.map_or_else(awaiting, |it| Progress::Done(it, None))), 0)
        }
        _ => (None, 0),
    };
    progress.map_or_else(|| begin(seen, restart, failures), Ok)
}

/// What follows a step, once it has been noted.
pub fn after<S: Spec>(seen: &Observed<S>, restart: &Restart, step: StopStep) -> Ask<Progress> {
    Ok(Progress::Waiting(match step {
        StopStep::Begin(Stop::Savepoint { trigger_id, failures, .. }) => {
            let request = savepoint_request(seen, restart, &trigger_id);
            Wait::from(savepointing(seen, failures)).steps(request).until(quick_poll(seen, seen.ctx.now))
        }
        StopStep::Begin(Stop::Shutdown { untouched, registered }) => match of_shutdown(seen, untouched, registered)? {
            Ok(point) => return Ok(Progress::Done(point, None)),
            Err(wait) => wait,
        },
        StopStep::Begin(Stop::Cancel { .. } | Stop::Retry { .. }) => {
            Wait::from(cancelling()).steps([cancel_request(seen)])
        }
        StopStep::Escalate => return after(seen, restart, StopStep::Begin(Stop::FORCED)),
        StopStep::Await(wait) => wait,
        StopStep::AwaitAnswer(wait) => wait.until(seen.patience().pending()),
        StopStep::SavepointFailed(_, cause) => Wait::from(savepoint_failed(seen, &cause)).until(seen.ctx.now),
        StopStep::Blocked { obstacle, timed } => {
            let patience = seen.patience().pending().filter(|_| timed);
            obstacle.explain(seen)?.until(patience).until(retry_at(seen))
        }
    }))
}

fn awaiting(wait: Wait) -> Progress {
    Progress::Step(StopStep::Await(wait))
}

/// Until when the savepoint that has failed for this generation is not tried again.
fn retry_at<S: Spec>(seen: &Observed<S>) -> Option<Millis> {
    let (ctx, Some(Stop::Retry { since, failures, generation })) = (seen.ctx, seen.job.state.stop()) else {
        return None;
    };
    ctx.timer(*since, backoff(&ctx.specs.process, *failures)).pending().filter(|_| *generation == ctx.generation)
}

fn begin<S: Spec>(seen: &Observed<S>, restart: &Restart, failures: u32) -> Ask<Progress> {
    let ctx = seen.ctx;
    if seen.job.is_inert() {
        // A cache of pods may have said so. Once they are read live, the plan is made again from that.
        drop(ctx.facts.pods(Role::JobManager)?);
    }
    let stop = match stop_method::choose(seen, restart, failures)? {
        StopMethod::AlreadyStopped(point) => return Ok(Progress::Done(point, None)),
        StopMethod::NoneYet(Obstacle::Unknown(doubt, None)) if is_beyond_help(seen, doubt)? => {
            return recover(seen, doubt);
        }
        StopMethod::NoneYet(obstacle) => {
            // An untouched job that is out of sight is shut down once it has had its time, whatever else is in the way.
            let is_starting = seen.view.is_unseen() && seen.job.is_untouched() && !seen.job.is_inert();
            let timed = obstacle.is_timed() || is_starting || !restart.requires.is_stateful();
            return Ok(Progress::Step(StopStep::Blocked { timed, obstacle }));
        }
        StopMethod::Savepoint => {
            Stop::Savepoint { trigger_id: ctx.fresh_id("stop").simple().to_string(), since: ctx.now, failures }
        }
        StopMethod::Cancel => match seen.job.state.stop() {
            Some(begun @ Stop::Cancel { .. }) => begun.clone(),
            _ => Stop::Cancel { since: ctx.now },
        },
        StopMethod::Shutdown { untouched } => {
            let registered = untouched && !seen.job.is_inert() && seen.ha()?.is_ok_and(|ha| ha.job);
            Stop::Shutdown { untouched, registered }
        }
    };
    Ok(Progress::Step(StopStep::Begin(stop)))
}

/// Whether storage is to be searched for a restore point that is in doubt. The JobManager is shut down for that, so it must
/// have no job that runs, or that it could bring back.
fn is_beyond_help<S: Spec>(seen: &Observed<S>, doubt: Doubt) -> Ask<bool> {
    let can_recover = || Ok(!seen.ha()?.is_ok_and(|ha| ha.newest_checkpoint.is_none() && !ha.job_graph));
    // One that has got nowhere needs no search, once it has had its time.
    Ok(recovery::is_enabled(seen)
        && (!seen.job.is_untouched() || seen.patience().has_expired())
        && match seen.view {
            view if view.is_gone() => true,
            JobView::Ended { state, .. } => *state != JobState::Finished && doubt == Doubt::Ended(None),
            _ if !S::OWNS_CLUSTER => false,
            JobView::Silent(Silence::Down(_)) if seen.job.progress.fenced.is_some() => true,
            JobView::Silent(Silence::Down(_)) => {
                !seen.ctx.facts.pods(Role::JobManager)?.any(|pod| pod.started) && !can_recover()?
            }
            JobView::Absent => seen.patience().has_expired() && is_disowned(seen.ctx, seen.job)? && !can_recover()?,
            _ => false,
        })
}

fn recover<S: Spec>(seen: &Observed<S>, doubt: Doubt) -> Ask<Progress> {
    Ok(match seen.host.shut_down(seen.job)? {
        Some(wait) => awaiting(wait),
        None => Progress::Recovery(recovery::after_loss(seen, doubt)?),
    })
}

/// `None` if the savepoint can no longer come.
fn of_savepoint<S: Spec>(
    seen: &Observed<S>,
    restart: &Restart,
    id: &str,
    since: Millis,
    failures: u32,
) -> Ask<Option<Progress>> {
    let (ctx, waiting) = (seen.ctx, Wait::from(savepointing(seen, failures)).until(quick_poll(seen, since)));
    let failed = |cause| Progress::Step(StopStep::SavepointFailed(failures + 1, cause));
    // It may have completed, and then every checkpoint is older than output that has been committed.
    let lost = || Wait::from(unknown_restore_point(ctx, seen.job, Doubt::LostDuringSavepoint));
    let operation = match seen.view {
        JobView::Ended { listed: false, .. } => return Ok(None),
        // Nothing is started from a deletion's restore point, so that need not be certain.
        view if view.is_gone() && ctx.deleted.is_some() => return Ok(None),
        _ if is_beyond_help(seen, Doubt::LostDuringSavepoint)? => {
            return recover(seen, Doubt::LostDuringSavepoint).map(Some);
        }
        view if view.is_gone() => return Ok(Some(awaiting(lost()))),
        view if view.is_unseen() => {
            let wait = if seen.patience().has_expired() { lost() } else { waiting };
            return Ok(Some(Progress::Step(StopStep::AwaitAnswer(wait))));
        }
        _ => ctx.flink().savepoint(seen.job.id(), id)?.ok(),
    };
    let request = savepoint_request(seen, restart, id);
    let expiry = ctx.timer(since, ctx.setting(&keys::CHECKPOINT_TIMEOUT).saturating_add(EXPIRY_ALLOWANCE));
    Ok(Some(match (operation, seen.view) {
        (Some(Operation::Completed(path)), _) => Progress::Done(StoredPoint::Path(path.clone()), Some(since)),
        (_, JobView::Ended { .. }) => return Ok(None),
        (_, JobView::Ending) => awaiting(waiting),
        (Some(Operation::Failed(failure)), _) => failed(root_cause(failure)),
        // Flink has begun the job again from its origin or, by a standby, from a checkpoint that the savepoint may have
        // outdated. So a savepoint now would be of older state.
        (Some(Operation::Unknown), JobView::Live { job, .. })
            if job.start_time > since
                && (seen.job.progress.fenced.is_some()
                    || (restart.requires != StateRequirement::LastState && seen.may_have_rewound()?)) =>
        {
            match recovery::is_enabled(seen) {
                true => recover(seen, Doubt::LostDuringSavepoint)?,
                false => awaiting(rewound_during_savepoint(ctx).into()),
            }
        }
        (Some(Operation::Unknown), view) if !view.is_working() => return Ok(None),
        (Some(Operation::Unknown), _) => {
            match request.iter().filter_map(|step| ctx.retries.of(step)).find(|it| it.count >= MAX_REQUESTS) {
                Some(refusal) => failed(refusal.cause.clone()),
                None => awaiting(waiting.steps(request)),
            }
        }
        _ if expiry.has_expired() => failed(format!("it did not complete within {}", keys::CHECKPOINT_TIMEOUT.name())),
        _ => awaiting(waiting.until(expiry.pending())),
    }))
}

/// `None` if the method has to be chosen again.
fn of_cancellation<S: Spec>(seen: &Observed<S>, restart: &Restart, since: Millis) -> Ask<Option<Progress>> {
    let (ctx, JobView::Live { job, .. }) = (seen.ctx, seen.view) else { return Ok(None) };
    // On a session cluster only Flink can end tasks that hang, which it does by killing their TaskManager.
    let timeout = S::OWNS_CLUSTER.then(|| ctx.timer(since, ctx.operator_setting(&settings::CANCEL_TIMEOUT)));
    let is_overdue = timeout.is_some_and(|timeout| timeout.has_expired());
    let waiting = Wait::from(cancelling()).until(timeout.and_then(|timeout| timeout.pending()));
    let shutdown = Progress::Step(StopStep::Escalate);
    Ok(Some(match job.state {
        _ if is_overdue && !restart.requires.is_stateful() => shutdown,
        JobState::Cancelling if !is_overdue => awaiting(waiting),
        // Its tasks hang, but a job that is being cancelled completes no more checkpoints.
        JobState::Cancelling => {
            let is_in_ha = seen.ha()?.is_ok_and(|ha| ha.newest_checkpoint.is_some());
            if is_in_ha && ha_mismatch(ctx, restart.target).is_none() {
                return Ok(Some(shutdown));
            }
            let newest = ctx.flink().checkpoints(&job.id)?.ok().and_then(|all| all.newest());
            match newest.filter(|newest| !newest.discarded).and_then(|newest| newest.path.clone()) {
                Some(path) => Progress::Done(StoredPoint::Path(path), None),
                None => awaiting(unknown_restore_point(ctx, seen.job, Doubt::HangsInCancelling).into()),
            }
        }
        // The request was lost, or the JobManager restarted. Cancelling may no longer be safe.
        _ if restart.requires != StateRequirement::Nothing => return Ok(None),
        _ => awaiting(waiting.steps([cancel_request(seen)])),
    }))
}

/// The restore point is read only once the JobManager is down, since until then the job could still move it.
fn of_shutdown<S: Spec>(seen: &Observed<S>, untouched: bool, registered: bool) -> Ask<Result<StoredPoint, Wait>> {
    let job = seen.job;
    if let Some(wait) = seen.host.shut_down(job)? {
        return Ok(Err(wait));
    }
    if let Some(gate) = job.closed_gate() {
        return Ok(Ok(StoredPoint::Path(gate.into())));
    }
    // Had someone else removed the JobManager, it could have run for any time since `untouched` was noted.
    let untouched = (untouched && (seen.host.is_shut_down(job)? || job.has_ended())) || job.is_untouched();
    Ok(Ok(match seen.ha()? {
        _ if !S::OWNS_CLUSTER && job.has_ended() => job.stored_point(),
        // Someone has erased the evidence.
        Ok(ha) if registered && !ha.anything => StoredPoint::Unresolved,
        Ok(ha) if ha.newest_checkpoint.is_none() && (untouched || seen.ha_vouches_for_origin(ha)) => job.origin(),
        // A registered job may have been about to run, so only the store can say that it did not.
        Err(_) if untouched && !registered && job.stored_point() != StoredPoint::Unresolved => job.origin(),
        _ => StoredPoint::Unresolved,
    }))
}

/// A successor waits, so the time between two polls is downtime.
fn quick_poll<S: Spec>(seen: &Observed<S>, since: Millis) -> Option<Millis> {
    let now = seen.ctx.now;
    seen.job.progress.fenced.map(|_| time::after(now, QUICK_POLL + time::between(since, now) / 50))
}

fn savepoint_request<S: Spec>(seen: &Observed<S>, restart: &Restart, trigger_id: &str) -> Vec<Step> {
    let ctx = seen.ctx;
    let request = SavepointRequest {
        trigger_id: trigger_id.into(),
        directory: ctx.config().text(&keys::SAVEPOINT_DIR).unwrap_or_default().into(),
        format: ctx.setting(&settings::SAVEPOINT_FORMAT),
    };
    // Draining fires every timer, which would corrupt state that is going to be resumed.
    let drain =
        restart.requires == StateRequirement::FinalSavepoint && ctx.setting(&settings::DRAIN_ON_SAVEPOINT_DELETION);
    let stop = ctx.flink().step(FlinkStep::Stop { job: seen.job.id().into(), request, drain });
    seen.job.progress.fenced.map(|_| Step::Fence).into_iter().chain([stop]).collect()
}

fn cancel_request<S: Spec>(seen: &Observed<S>) -> Step {
    seen.ctx.flink().step(FlinkStep::Cancel { job: seen.job.id().into() })
}

#[cfg(test)]
mod tests {
    use weir_api::JobState::{Cancelling, Failed, Finished};
    use weir_api::{SavepointFormat, UpgradeMode};
    use weir_core::flink::{Failure, HaContents};

    use super::*;
    use crate::job::decide::restart::{for_deletion, for_edit};
    use crate::job::fixture::Given::*;
    use crate::job::fixture::*;

    const STATELESS: Given = Mode(UpgradeMode::Stateless);
    const LAST_STATE: Given = Mode(UpgradeMode::LastState);

    fn outline_progress(progress: Progress) -> String {
        match progress {
            Progress::Waiting(wait) => outline_wait(&wait),
            Progress::Done(point, None) => format!("done at {point:?}"),
            Progress::Done(point, Some(_)) => format!("saved at {point:?}"),
            Progress::Step(step) => format!("{step:?}"),
            Progress::Recovery(Recovery::NotYet(searching)) => outline_wait(&searching.wait),
            Progress::Recovery(Recovery::Found(point, _)) => format!("found {point:?}"),
        }
    }

    /// The next step of an edit's stop, and what follows it.
    fn next<S: Spec>(seen: &Observed<S>) -> Ask<String> {
        let restart = for_edit(seen);
        let step = match progress(seen, &restart)? {
            Progress::Step(step) => step,
            other => return Ok(outline_progress(other)),
        };
        let noted = match &step {
            StopStep::Begin(Stop::Savepoint { failures, .. }) => format!("savepoint {}: ", failures + 1),
            StopStep::Begin(Stop::Cancel { since }) => format!("cancel {} s old: ", (NOW - since) / 1000),
            StopStep::Begin(Stop::Shutdown { registered: true, .. }) => "shutdown of a registered job: ".into(),
            StopStep::Begin(_) | StopStep::Escalate => "shutdown: ".into(),
            StopStep::SavepointFailed(failures, _) => format!("failure {failures}: "),
            StopStep::Blocked { timed: true, .. } | StopStep::AwaitAnswer(_) => "timed: ".into(),
            StopStep::Blocked { .. } | StopStep::Await(_) => String::new(),
        };
        Ok(noted + &outline_progress(after(seen, &restart, step)?))
    }

    fn saving(seconds: i64) -> Given {
        Stopping(Stop::Savepoint { trigger_id: "trigger".into(), since: ago(seconds), failures: 1 })
    }

    fn cancelled(seconds: i64) -> Given {
        Stopping(Stop::Cancel { since: ago(seconds) })
    }

    fn shutdown(untouched: bool, registered: bool) -> Given {
        Stopping(Stop::Shutdown { untouched, registered })
    }

    #[test]
    fn a_stop_is_noted_before_flink_hears_of_it() {
        table! { |seen| next(seen);
            [] => "savepoint 1: Savepointing Stop",
            [STATELESS] => "cancel 0 s old: Cancelling Cancel",
            [LAST_STATE, HA, HA_HAS_CHECKPOINT, PodsRemain] => "shutdown: RemovingCluster",
            [down(), HA, HA_HAS_JOB, INERT, PodsRemain] => "shutdown: RemovingCluster",
            [down(), HA, STARTING, IMPATIENT, PodsRemain] => "shutdown: RemovingCluster",
            [down(), HA, HA_HAS_JOB, STARTING, IMPATIENT, PodsRemain] => "shutdown of a registered job: RemovingCluster",
            [ended(Finished)] => r#"done at Path("/sp/1")"#,
            [RESTARTING, Waited(10)] => "timed: AwaitingJob +20s",
            [crashing()] => "UpgradeFailed",
            [crashing(), STARTING] => "timed: UpgradeFailed +30s",
            [crashing(), INERT, FROM_HA] => "UpgradeFailed",
            [ENDING, STARTING] => "Ending",
        }
    }

    #[test]
    fn a_savepoint_is_followed_to_its_end() {
        let request = SavepointRequest {
            trigger_id: "trigger".into(),
            directory: "/sp".into(),
            format: SavepointFormat::Canonical,
        };
        let refused =
            |times| Refused(FlinkStep::Stop { job: "id".into(), request: request.clone(), drain: false }, times);
        let failed = || Savepoint(Operation::Failed(Failure::default()));
        table! { |seen| next(seen);
            [saving(5), Savepoint(Operation::Completed("/sp/2".into())), ENDING] => r#"saved at Path("/sp/2")"#,
            [saving(5), Savepoint(Operation::InProgress)] => "Savepointing +655s",
            [saving(660), Savepoint(Operation::InProgress)] => "failure 2: SavepointError +0s",
            [saving(5), failed()] => "failure 2: SavepointError +0s",
            [saving(5), failed(), ENDING] => "Savepointing",
            [saving(5), failed(), ended(Failed)] => r#"done at Path("/sp/1")"#,
            [saving(5), Seen(JobView::Ended { state: Finished, listed: false })] => r#"done at Path("/sp/1")"#,
            [saving(5)] => "Savepointing Stop",
            [saving(5), refused(2)] => "Savepointing Stop",
            [saving(5), refused(3)] => "failure 2: SavepointError +0s",
            [saving(5), RESTARTING] => "timed: AwaitingJob +30s",
            [saving(5), STATELESS] => "cancel 0 s old: Cancelling Cancel",
        }
    }

    #[test]
    fn a_savepoint_whose_job_manager_was_lost_may_have_completed() {
        table! { |seen| next(seen);
            [saving(5), GONE, HA, HA_HAS_CHECKPOINT] => "UpgradeFailed",
            [saving(5), GONE, HA, HA_HAS_CHECKPOINT, Deleted] => "shutdown: done at Unresolved",
            [saving(5), down(), Inspectable] => "SearchingStorage +0s",
            [saving(5), down(), Inspectable, PodsRemain] => "RemovingCluster",
            [saving(5), down(), HA, HA_HAS_CHECKPOINT] => "timed: Savepointing +30s",
            [saving(5), down(), HA, HA_HAS_CHECKPOINT, IMPATIENT] => "timed: UpgradeFailed",
            [saving(5), JobManagerRestarted, Started(4)] => "UpgradeFailed",
            [saving(5), JobManagerRestarted, Started(5)] => "Savepointing Stop",
            [saving(5), JobManagerRestarted, Started(4), LAST_STATE] => "Savepointing Stop",
            [saving(5), JobManagerRestarted, Started(4), HA] => "Savepointing Stop",
        }
    }

    #[test]
    fn a_failed_savepoint_is_tried_again_after_a_backoff() {
        let failed = |seconds, generation| Stopping(Stop::Retry { since: ago(seconds), failures: 1, generation });
        table! { |seen| next(seen);
            [failed(2, GENERATION)] => "Savepointing +3s",
            [failed(5, GENERATION)] => "savepoint 2: Savepointing Stop",
            [failed(2, GENERATION - 1)] => "savepoint 1: Savepointing Stop",
            [failed(2, GENERATION), STATELESS] => "cancel 0 s old: Cancelling Cancel",
            [failed(2, GENERATION), RESTARTING] => "timed: AwaitingJob +3s",
            [failed(2, GENERATION - 1), RESTARTING] => "timed: AwaitingJob +30s",
        }
    }

    #[test]
    fn a_cancellation_that_hangs_ends_in_a_shutdown_if_that_loses_nothing() {
        let hangs = || Listed(Cancelling);
        let mut discarded = checkpoint(10);
        discarded.completed.iter_mut().for_each(|it| it.discarded = true);
        table! { |seen| next(seen);
            [cancelled(10), hangs()] => "Cancelling +50s",
            [cancelled(60), hangs(), SessionJob] => "Cancelling",
            [cancelled(60), hangs()] => r#"done at Path("/cp/chk-7")"#,
            [cancelled(60), hangs(), Checkpoints(discarded)] => "UpgradeFailed",
            [cancelled(60), hangs(), HA, HA_HAS_CHECKPOINT, PodsRemain] => "shutdown: RemovingCluster",
            [cancelled(60), hangs(), HA, HA_HAS_CHECKPOINT, NEW_FLINK] => r#"done at Path("/cp/chk-7")"#,
            [cancelled(60), STATELESS, PodsRemain] => "shutdown: RemovingCluster",
            [cancelled(10), STATELESS] => "Cancelling Cancel +50s",
            [cancelled(10), LAST_STATE] => "cancel 10 s old: Cancelling Cancel",
            [cancelled(10)] => "savepoint 1: Savepointing Stop",
        }
    }

    #[test]
    fn after_a_shutdown_the_origin_holds_only_if_nothing_can_have_moved_it() {
        const DOWN: Given = JobManagerShutDown;
        let (origin, unresolved) = (r#"done at Path("/sp/1")"#, "done at Unresolved");
        let erased = InHa(Ok(HaContents::default()));
        table! { |seen| next(seen);
            [shutdown(false, false)] => "savepoint 1: Savepointing Stop",
            [shutdown(false, false), STATELESS] => unresolved,
            [shutdown(false, false), DOWN, PodsRemain] => "RemovingCluster",
            [shutdown(false, false), DOWN] => unresolved,
            [shutdown(true, false), DOWN] => origin,
            [shutdown(true, false), GONE] => unresolved,
            [shutdown(true, false), STATELESS, ended(Failed)] => origin,
            [shutdown(false, false), STATELESS, ended(Failed)] => unresolved,
            [shutdown(false, false), STATELESS, ended(Failed), SessionJob] => origin,
            [shutdown(false, false), STATELESS, SessionJob] => unresolved,
            [shutdown(false, false), GONE, INERT] => origin,
            [shutdown(false, false), DOWN, HA, HA_HAS_JOB, NoCheckpointYet] => origin,
            [shutdown(true, true), DOWN, HA, HA_HAS_JOB] => origin,
            [shutdown(true, true), DOWN, HA, erased] => unresolved,
            [shutdown(true, false), DOWN, HA, HA_HAS_CHECKPOINT] => unresolved,
            [shutdown(true, false), DOWN, HA, HA_UNREADABLE] => origin,
            [shutdown(true, true), DOWN, HA, HA_UNREADABLE] => unresolved,
            [shutdown(false, false), DOWN, HA, HA_UNREADABLE] => unresolved,
            [shutdown(true, false), DOWN, HA, HA_UNREADABLE, FROM_HA, Known(|_, it| it.origin = Some("/cp/1".into()))] => unresolved,
        }
    }

    #[test]
    fn only_a_final_savepoint_drains() {
        let drains = |step| matches!(step, Step::Flink(_, FlinkStep::Stop { drain: true, .. }));
        let saves = || set(&settings::SAVEPOINT_ON_DELETION, "true");
        table! { |seen| Ok([for_edit(seen), for_deletion(seen)].map(|restart| drains(savepoint_request(seen, &restart, "").remove(0))));
            [saves()] => [false, false],
            [saves(), set(&settings::DRAIN_ON_SAVEPOINT_DELETION, "true")] => [false, true],
        }
    }
}
