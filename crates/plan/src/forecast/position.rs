//! Where a resource stands according to its status, and what it means to have got from one position to another.

use weir_api::{
    Condition, FlinkDeployment, FlinkSessionJob, FlinkSessionJobSpec, JobState, JobStatus, ReconciliationState,
    ReconciliationStatus, UpgradeMode,
};
use weir_core::config::{FlinkConfig, keys};
use weir_core::record::Record;

use super::flink::{History, Run};
use super::{Course, Origin};
use crate::job::Trail;
use crate::ledger::{Ledger, Phase, Spec};
use crate::verdict::Verdict;
use crate::{deployment, session_job};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stand {
    #[default]
    New,
    Running,
    /// In the middle of an upgrade or rollback.
    Moving,
    Suspended,
}

#[derive(Clone, Debug, Default)]
pub struct Position {
    pub stand: Stand,
    pub has_job: bool,
    pub wants_suspension: bool,
    /// Its first spec has yet to work.
    pub unproven: bool,
    /// The job, if its JobManager would list it.
    pub run: Option<Run>,
    pub trail: Trail,
    /// The job is down, and may have state that status does not name.
    unaccounted: bool,
    /// The restore point in status, and the newest that is known.
    stored: Option<Origin>,
    newest: Option<Origin>,
    pub stall: Option<Verdict>,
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
        let trail = deployment::stored_trail(&status);
        let stall = stall(&status.conditions, &status.error);
        Self::new(&resource.spec, status.reconciliation_status, status.job_status, trail, stall)
    }
}

impl From<&FlinkSessionJob> for Position {
    fn from(resource: &FlinkSessionJob) -> Self {
        let status = resource.status.clone().unwrap_or_default();
        let trail = session_job::stored_trail(&status);
        let stall = stall(&status.conditions, &status.error);
        Self::new(&resource.spec, status.reconciliation_status, status.job_status, trail, stall)
    }
}

/// Whether a session job is known to take checkpoints: it runs with an interval, or one has been seen. `cluster` is the
/// configuration that its cluster runs with.
pub fn takes_checkpoints(job: &FlinkSessionJob, cluster: &FlinkConfig) -> bool {
    let status = job.status.as_ref();
    let text = status.and_then(|status| status.reconciliation_status.as_ref()?.last_reconciled_spec.as_deref());
    let record = text.and_then(|text| Record::<FlinkSessionJobSpec>::parse(text).ok());
    let spec = record.as_ref().map_or(&job.spec, |record| &record.spec);
    let mut config = cluster.clone();
    config.overlay(&FlinkConfig::from_spec(spec.flink_configuration.as_ref()));

    let trail = status.and_then(session_job::stored_trail).unwrap_or_default();
    // A savepoint advances the trail too, but Flink does not recover from one.
    let seen = trail.advanced && trail.newest.is_some_and(|newest| newest.path.contains("/chk-"));
    seen || config.get(&keys::CHECKPOINT_INTERVAL).is_some_and(|interval| !interval.is_zero())
}

/// Apache's operator has only the error to say it with.
fn stall(conditions: &Option<Vec<Condition>>, error: &Option<String>) -> Option<Verdict> {
    let inherited = error.as_ref().filter(|error| !error.is_empty());
    Verdict::stored_stall(conditions).or_else(|| inherited.map(|_| Verdict::stalled("Error", "See status.error")))
}

impl Position {
    fn new<S: Spec>(
        spec: &S,
        record: Option<ReconciliationStatus>,
        job: Option<JobStatus>,
        trail: Option<Trail>,
        stall: Option<Verdict>,
    ) -> Self {
        let job = job.unwrap_or_default();
        let ledger = Ledger::<S>::decode(record.as_ref(), job.state, None).ok().flatten();
        let ledger = ledger.unwrap_or_else(|| Ledger::new(spec));
        let rolling_back = record.is_some_and(|record| record.state == Some(ReconciliationState::RollingBack));
        let stand = match &ledger.phase {
            Phase::New => Stand::New,
            Phase::Suspended => Stand::Suspended,
            Phase::Running(run) if run.stop.is_none() && !rolling_back => Stand::Running,
            Phase::Running(_) | Phase::Stopped(_) => Stand::Moving,
        };

        let in_metadata = ledger.phase != Phase::New && ledger.recorded.spec.upgrade_mode() == UpgradeMode::LastState;
        let ended = job.state.is_some_and(JobState::is_terminal);
        let unended = matches!(ledger.phase, Phase::Running(_)) && !ended;
        let stored = match Origin::stored(&job) {
            Some(origin) if !in_metadata || (ended && matches!(ledger.phase, Phase::Running(_))) => Some(origin),
            _ => in_metadata.then_some(Origin::LastCheckpoint),
        };
        let seen = trail.as_ref().and_then(|trail| Some(Origin::of(Some(trail.newest.as_ref()?.path.to_string()))));
        let newest = match &stored {
            Some(Origin::Path(_)) if !unended => stored.clone(),
            _ => seen.or(stored.clone()),
        };

        // A job that has yet to be seen is taken to start, unless status says what is wrong.
        let state = match job.state {
            Some(JobState::Reconciling) => stall.is_none().then_some(JobState::Running),
            // That is stored before the request is sent.
            Some(JobState::Cancelling) if stand == Stand::Moving => Some(JobState::Running),
            Some(state) if state.is_terminal() => job.start_time.as_ref().map(|_| state),
            state => state,
        };
        let run = state.filter(|_| ledger.recorded.spec.job().is_some() && stand != Stand::New).map(|state| {
            let checkpointed = state == JobState::Running || trail.as_ref().is_none_or(|trail| trail.advanced);
            let start_time = job.start_time.as_ref().and_then(|time| time.parse().ok()).unwrap_or(ledger.since);
            Run::new(job.job_id.clone().unwrap_or_default(), state, start_time, checkpointed)
        });
        let unproven = ledger.recorded.first && ledger.stable.is_none();
        // The trail of a run that was taken over starts blank, which shows nothing if that run had worked.
        let stayed = trail.as_ref().is_some_and(|trail| {
            let watched = trail.launched_from.is_some() || trail.origin.is_some() || trail.barren.is_some();
            !trail.advanced && (watched || !ledger.is_stable())
        });
        let trail = trail.unwrap_or_default();
        let untold = run.as_ref().is_none_or(|run| run.job.state == JobState::Failed && newest.is_none());
        Self {
            stand,
            has_job: spec.job().is_some(),
            wants_suspension: spec.is_suspended(),
            unproven,
            run,
            unaccounted: stand == Stand::Running && untold && !stayed && (!unproven || trail.advanced),
            trail,
            stored,
            newest,
            stall,
        }
    }

    pub fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(Run::is_live) || (!self.has_job && self.stand == Stand::Running)
    }

    /// Whether the job is getting beyond any restore point that has a path by now.
    fn is_advancing(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_live() && run.checkpointed)
    }

    /// Whether its high-availability metadata, if it has any, ought to hold a checkpoint.
    pub fn relies_on_metadata(&self) -> bool {
        let unended = self.stand == Stand::Running && self.run.as_ref().is_none_or(Run::is_live);
        self.is_advancing()
            || self.stored == Some(Origin::LastCheckpoint)
            || (unended && (self.trail.advanced || !self.unproven))
    }

    /// Whether going on from `origin` would lose state.
    pub fn would_lose(&self, origin: &Origin) -> bool {
        let is_ahead = self.is_advancing() || self.unaccounted;
        let has_state = is_ahead || (self.newest.is_some() && (!self.unproven || self.trail.advanced));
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
        Some(match (self.stand, end.stand) {
            (Stand::Moving, Stand::Running | Stand::Suspended) => Course::Finish,
            (Stand::New, Stand::Running) => Course::Start,
            (Stand::Suspended, Stand::Running) => Course::Resume,
            (Stand::Running, Stand::Suspended) => Course::Suspend,
            _ if started && (edited || history.stopped) => Course::Restart,
            _ if started => Course::Recover,
            _ if history.rescaled => Course::Rescale,
            _ => return None,
        })
    }

    pub fn is_where_wanted(&self) -> bool {
        self.stand == if self.wants_suspension { Stand::Suspended } else { Stand::Running }
    }
}
