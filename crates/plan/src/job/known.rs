//! All that is known of a job: what its status holds, what is remembered, and what this reconcile has found.

use std::sync::Arc;

use weir_api::{JobState, JobStatus, UpgradeMode};
use weir_core::config::{FlinkConfig, keys};
use weir_core::hand_over::is_gate;
use weir_core::job_id::{self, Beginning};

use super::last_look::StartupPhase;
use super::memory::{JobMemory, RunMemory};
use super::progress::{Point, RunProgress};
use super::stored_point::{HA_PLACEHOLDER, StoredPoint};
use crate::context::Context;
use crate::event::{Component, Event};
use crate::reason::Reason;
use crate::state::{Spec, State};
use crate::time::Millis;

#[derive(Clone, Debug)]
pub struct KnownJob<S> {
    pub state: State<S>,
    pub status: JobStatus,
    pub progress: RunProgress,
    pub memory: JobMemory,
    pub latest: Latest,
}

/// What is good for one reconcile only.
#[derive(Clone, Debug, Default)]
pub struct Latest {
    /// Set if no task of the run has ever run.
    pub startup: Option<StartupPhase>,
    /// That of the newest checkpoint, in bytes.
    pub state_size: Option<u64>,
    /// What the health check has found wrong.
    pub unhealthy: Option<String>,
}

impl<S: Spec> KnownJob<S> {
    /// What is remembered of another run says nothing about this one.
    pub fn new(state: State<S>, status: JobStatus, mut progress: RunProgress, mut memory: JobMemory) -> Self {
        if memory.run.id != progress.run {
            memory.run = RunMemory { id: progress.run.clone(), ..RunMemory::default() };
        }
        if let Some(newest) = memory.run.newest.take().filter(|_| state.run().is_some()) {
            progress.newest = Some(newest);
        }
        Self { state, status, progress, memory, latest: Latest::default() }
    }

    pub fn into_memory(self) -> JobMemory {
        let is_running = self.state.run().is_some() && !self.has_ended();
        let checkpointed = self.memory.run.checkpointed.filter(|_| is_running);
        JobMemory { run: RunMemory { newest: self.progress.newest, checkpointed, ..self.memory.run }, ..self.memory }
    }

    /// Empty while it has none.
    pub fn id(&self) -> &str {
        self.status.job_id.as_deref().unwrap_or_default()
    }

    pub fn has_ended(&self) -> bool {
        self.status.state.is_some_and(JobState::is_terminal)
    }

    /// When the job's state last changed.
    pub fn state_since(&self) -> Millis {
        self.status.update_time.as_deref().and_then(|time| time.parse().ok()).unwrap_or(self.state.since)
    }

    /// Whether this reconcile has found that the run has not got beyond the state that it started from.
    pub fn is_untouched(&self) -> bool {
        !self.progress.advanced && self.latest.startup.is_some()
    }

    /// Whether it is untouched, and could not complete a checkpoint in the time that its JobManager takes to shut down.
    pub fn is_inert(&self) -> bool {
        self.is_untouched() && self.latest.startup == Some(StartupPhase::NoProcess)
    }

    /// The gate that the run has been started at, until a savepoint is named for it.
    pub fn closed_gate(&self) -> Option<&str> {
        self.state.run()?;
        [self.stored_path(), self.progress.launched_from.as_deref()].into_iter().flatten().find(|path| is_gate(path))
    }

    /// The restore point in status: where an ended run ended, and otherwise where the run started or will start.
    pub fn stored_point(&self) -> StoredPoint {
        let ended = self.state.run().is_some() && self.has_ended();
        match self.state.recorded.spec.upgrade_mode() {
            UpgradeMode::Stateless if !ended => StoredPoint::Empty,
            UpgradeMode::LastState if !ended => StoredPoint::Unresolved,
            _ => match self.stored_path() {
                None => StoredPoint::Empty,
                Some(HA_PLACEHOLDER) => StoredPoint::Unresolved,
                Some(path) => StoredPoint::Path(path.into()),
            },
        }
    }

    /// The oldest releases of Apache's operator kept it in `savepointInfo`.
    pub fn stored_path(&self) -> Option<&str> {
        let legacy = || self.status.savepoint_info.as_ref()?.last_savepoint.as_ref()?.location.as_deref();
        self.status.upgrade_savepoint_path.as_deref().filter(|path| !path.is_empty()).or_else(legacy)
    }

    /// The newest restore point that has been seen, which need not be the newest that there is.
    pub fn newest_path(&self) -> Option<&str> {
        self.progress.newest_path().or(self.stored_path().filter(|path| *path != HA_PLACEHOLDER && !is_gate(path)))
    }

    /// The directory that holds the folder of its checkpoints, if the newest restore point seen is one of those.
    pub fn own_checkpoints(&self) -> Option<&str> {
        let (folder, _) = self.progress.newest_path()?.rsplit_once("/chk-")?;
        folder.strip_suffix(self.id())?.strip_suffix('/')
    }

    /// A job's code can choose another than its configuration names.
    pub fn checkpoint_directory<'a>(&'a self, config: &'a FlinkConfig) -> Option<&'a str> {
        self.own_checkpoints().or(config.text(&keys::CHECKPOINT_DIR))
    }

    /// The id for a run of `spec` that starts from there.
    pub fn next_id(&self, ctx: &Context<S>, spec: &S, from: &StoredPoint) -> String {
        let beginning = match from {
            StoredPoint::Empty => Beginning::Empty,
            StoredPoint::Path(_) if *from == StoredPoint::initial(spec) => Beginning::Named,
            StoredPoint::Path(_) | StoredPoint::Unresolved => Beginning::Continued,
        };
        job_id::next(&ctx.job_id_prefix(), self.status.job_id.as_deref(), ctx.now, beginning)
    }

    /// What the run started from, as a path if at all possible.
    pub fn origin(&self) -> StoredPoint {
        match (self.stored_point(), &self.progress.origin) {
            (StoredPoint::Unresolved, Some(path)) => StoredPoint::Path(path.clone()),
            (point, _) => point,
        }
    }
}

/// The changes that both observing and a transition make.
impl<S: Spec> KnownJob<S> {
    pub(super) fn begin_run(&mut self, progress: RunProgress) {
        self.memory.run = RunMemory { id: progress.run.clone(), ..RunMemory::default() };
        (self.progress, self.latest) = (progress, Latest::default());
    }

    pub fn set_state(&mut self, state: JobState, now: Millis) {
        if self.status.state != Some(state) {
            (self.status.state, self.status.update_time) = (Some(state), Some(now.to_string()));
        }
    }

    /// The same, for a change that is worth an event.
    pub(super) fn report_state(&mut self, state: JobState, now: Millis) -> Option<Event> {
        let change = match self.status.state {
            Some(before) if before == state => return None,
            Some(before) => format!("The job went from {before} to {state}"),
            None => format!("The job is {state}"),
        };
        self.set_state(state, now);
        Some(Event::normal(Component::Job, Reason::JobStatusChanged, change))
    }

    pub(super) fn store_point(&mut self, point: &StoredPoint) {
        let unnumbered = |path: &str| Point { id: None, path: Arc::from(path) };
        match point {
            StoredPoint::Empty => {
                self.progress.newest = None;
                // Or a savepoint from before the state was given up would come back as the fallback.
                self.status.savepoint_info.iter_mut().for_each(|info| info.last_savepoint = None);
            }
            StoredPoint::Path(path) if self.progress.newest_path() != Some(path) && !is_gate(path) => {
                self.progress.newest = Some(unnumbered(path));
            }
            StoredPoint::Unresolved if self.progress.newest.is_none() => {
                self.progress.newest = self.newest_path().map(unnumbered);
            }
            _ => {}
        }
        self.status.upgrade_savepoint_path = point.savepoint();
    }

    /// Takes the checkpoint with this id for the newest, if its path can be told.
    pub(super) fn follow_checkpoint(&mut self, id: Option<i64>) {
        if let Some(point) = id.and_then(|id| self.progress.locate(id, self.id())) {
            self.progress.newest = Some(point);
        }
    }
}
