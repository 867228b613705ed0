//! Where a resource stands according to its status, and what it means to have got from one position to another.

use weir_api::{
    Condition, FlinkDeployment, FlinkSessionJob, JobState, JobStatus, ReconciliationState, ReconciliationStatus,
    UpgradeMode,
};
use weir_core::config::{FlinkConfig, keys};
use weir_core::hand_over::is_gate;
use weir_core::record::recorded_session_job;
use weir_plan::reason::{Readiness, Reason};
use weir_plan::state::{Phase, Spec, State};
use weir_plan::{RunProgress, deployment, session_job};

use crate::flink::{History, Run};
use crate::{Course, Origin};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lifecycle {
    #[default]
    New,
    Running,
    /// In the middle of an upgrade or rollback.
    Moving,
    Suspended,
}

#[derive(Clone, Debug, Default)]
pub struct Position {
    pub lifecycle: Lifecycle,
    pub has_job: bool,
    pub wants_suspension: bool,
    /// Its first spec has yet to work.
    pub unproven: bool,
    /// The job, if its JobManager would list it.
    pub run: Option<Run>,
    pub progress: RunProgress,
    /// The job is down, and may have state that status does not name.
    unaccounted: bool,
    /// The restore point in status, and the newest that is known.
    stored: Option<Origin>,
    newest: Option<Origin>,
    pub stall: Option<Readiness>,
}

impl Origin {
    /// What a job's status names. The oldest releases of Apache's operator kept it in `savepointInfo`.
    pub fn stored(job: &JobStatus) -> Option<Self> {
        let legacy = || job.savepoint_info.as_ref()?.last_savepoint.as_ref()?.location.clone();
        let path = job.upgrade_savepoint_path.clone().filter(|path| !path.is_empty()).or_else(legacy);
        path.map(|path| Self::of(Some(path)))
    }
}

impl From<&FlinkDeployment> for Position {
    fn from(resource: &FlinkDeployment) -> Self {
        let status = resource.status.clone().unwrap_or_default();
        let progress = deployment::stored_progress(&status);
        let stall = stall(&status.conditions, &status.error);
        Self::new(&resource.spec, status.reconciliation_status, status.job_status, progress, stall)
    }
}

impl From<&FlinkSessionJob> for Position {
    fn from(resource: &FlinkSessionJob) -> Self {
        let status = resource.status.clone().unwrap_or_default();
        let progress = session_job::stored_progress(&status);
        let stall = stall(&status.conditions, &status.error);
        Self::new(&resource.spec, status.reconciliation_status, status.job_status, progress, stall)
    }
}

/// Whether a session job is known to take checkpoints: it runs with an interval, or one has been seen. `cluster` is the
/// configuration that its cluster runs with.
pub fn takes_checkpoints(job: &FlinkSessionJob, cluster: &FlinkConfig) -> bool {
    let recorded = recorded_session_job(job);
    let spec = recorded.as_ref().unwrap_or(&job.spec);
    let mut config = cluster.clone();
    config.overlay(&FlinkConfig::from_spec(spec.flink_configuration.as_ref()));

    let progress = job.status.as_ref().and_then(session_job::stored_progress).unwrap_or_default();
    // A savepoint counts as progress too, but Flink does not recover from one.
    let seen = progress.advanced && progress.newest.is_some_and(|newest| newest.path.contains("/chk-"));
    seen || config.get(&keys::CHECKPOINT_INTERVAL).is_some_and(|interval| !interval.is_zero())
}

/// Apache's operator has only the error to say it with.
fn stall(conditions: &Option<Vec<Condition>>, error: &Option<String>) -> Option<Readiness> {
    let inherited = error.as_ref().filter(|error| !error.is_empty());
    Readiness::stored_stall(conditions)
        .or_else(|| inherited.map(|_| Readiness::stalled(Reason::Error, "See status.error")))
}

impl Position {
    fn new<S: Spec>(
        spec: &S,
        record: Option<ReconciliationStatus>,
        job: Option<JobStatus>,
        progress: Option<RunProgress>,
        stall: Option<Readiness>,
    ) -> Self {
        let job = job.unwrap_or_default();
        let machine = State::<S>::decode(record.as_ref(), job.state, None).ok().flatten();
        let machine = machine.unwrap_or_else(|| State::new(spec));
        let rolling_back = record.is_some_and(|record| record.state == Some(ReconciliationState::RollingBack));
        let lifecycle = match &machine.phase {
            Phase::New => Lifecycle::New,
            Phase::Suspended => Lifecycle::Suspended,
            Phase::Running(run) if run.stop.is_none() && !rolling_back => Lifecycle::Running,
            Phase::Running(_) | Phase::Stopped(_) => Lifecycle::Moving,
        };

        let in_metadata = machine.phase != Phase::New && machine.recorded.spec.upgrade_mode() == UpgradeMode::LastState;
        let ended = job.state.is_some_and(JobState::is_terminal);
        let unended = matches!(machine.phase, Phase::Running(_)) && !ended;
        let stored = match Origin::stored(&job) {
            Some(origin) if !in_metadata || (ended && matches!(machine.phase, Phase::Running(_))) => Some(origin),
            _ => in_metadata.then_some(Origin::LastCheckpoint),
        };
        let seen =
            progress.as_ref().and_then(|progress| Some(Origin::of(Some(progress.newest.as_ref()?.path.to_string()))));
        let newest = match &stored {
            Some(Origin::Path(_)) if !unended => stored.clone(),
            _ => seen.or(stored.clone()),
        };

        // A job that has yet to be seen is taken to start, unless status says what is wrong.
        let state = match job.state {
            Some(JobState::Reconciling) => stall.is_none().then_some(JobState::Running),
            // That is stored before the request is sent.
            Some(JobState::Cancelling) if lifecycle == Lifecycle::Moving => Some(JobState::Running),
            Some(state) if state.is_terminal() => job.start_time.as_ref().map(|_| state),
            state => state,
        };
        let run = state.filter(|_| machine.recorded.spec.job().is_some() && lifecycle != Lifecycle::New).map(|state| {
            let checkpointed = state == JobState::Running || progress.as_ref().is_none_or(|progress| progress.advanced);
            let start_time = job.start_time.as_ref().and_then(|time| time.parse().ok()).unwrap_or(machine.since);
            let (id, path) = (job.job_id.clone().unwrap_or_default(), job.upgrade_savepoint_path.clone());
            if state == JobState::Running && path.as_deref().is_some_and(is_gate) {
                return Run::new(id, JobState::Initializing, start_time, false);
            }
            let mut run = Run::new(id, state, start_time, checkpointed);
            run.restored = path.filter(|_| progress.as_ref().is_some_and(|progress| progress.gate.is_some()));
            run
        });
        let unproven = machine.recorded.first && machine.stable.is_none();
        // The progress of a run that was taken over starts blank, which shows nothing if that run had worked.
        let stayed = progress.as_ref().is_some_and(|progress| {
            let watched =
                progress.launched_from.is_some() || progress.origin.is_some() || progress.failed_before_start.is_some();
            !progress.advanced && (watched || !machine.is_stable())
        });
        let progress = progress.unwrap_or_default();
        let untold = run.as_ref().is_none_or(|run| run.job.state == JobState::Failed && newest.is_none());
        Self {
            lifecycle,
            has_job: spec.job().is_some(),
            wants_suspension: spec.is_suspended(),
            unproven,
            run,
            unaccounted: lifecycle == Lifecycle::Running && untold && !stayed && (!unproven || progress.advanced),
            progress,
            stored,
            newest,
            stall,
        }
    }

    pub fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(Run::is_live) || (!self.has_job && self.lifecycle == Lifecycle::Running)
    }

    /// Whether the job is getting beyond any restore point that has a path by now.
    fn is_advancing(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_live() && run.checkpointed)
    }

    /// Whether its high-availability metadata, if it has any, ought to hold a checkpoint.
    pub fn relies_on_metadata(&self) -> bool {
        let unended = self.lifecycle == Lifecycle::Running && self.run.as_ref().is_none_or(Run::is_live);
        self.is_advancing()
            || self.stored == Some(Origin::LastCheckpoint)
            || (unended && (self.progress.advanced || !self.unproven))
    }

    /// Whether going on from `origin` would lose state.
    pub fn would_lose(&self, origin: &Origin) -> bool {
        let is_ahead = self.is_advancing() || self.unaccounted;
        let has_state = is_ahead || (self.newest.is_some() && (!self.unproven || self.progress.advanced));
        match origin {
            Origin::NewSavepoint | Origin::LastCheckpoint => false,
            Origin::Empty => has_state,
            Origin::Path(_) => has_state && (is_ahead || self.newest.as_ref() != Some(origin)),
        }
    }

    /// What a suspended job would resume from.
    pub fn kept(&self) -> Origin {
        self.stored.clone().unwrap_or(Origin::Empty)
    }

    /// `None` if the job was left alone. `edited` says whether the spec differed from the one last acted on.
    pub fn course_to(&self, end: &Self, history: &History, edited: bool) -> Option<Course> {
        let started = !history.starts.is_empty();
        Some(match (self.lifecycle, end.lifecycle) {
            (Lifecycle::Moving, Lifecycle::Running | Lifecycle::Suspended) => Course::Finish,
            (Lifecycle::New, Lifecycle::Running) => Course::Start,
            (Lifecycle::Suspended, Lifecycle::Running) => Course::Resume,
            (Lifecycle::Running, Lifecycle::Suspended) => Course::Suspend,
            _ if started && (edited || history.stopped) => Course::Restart,
            _ if started => Course::Recover,
            _ if history.rescaled => Course::Rescale,
            _ => return None,
        })
    }

    pub fn is_where_wanted(&self) -> bool {
        self.lifecycle == if self.wants_suspension { Lifecycle::Suspended } else { Lifecycle::Running }
    }
}
