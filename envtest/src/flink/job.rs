//! A fake job. It has no timer: its checkpoints are worked out when someone looks.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Configuration;

/// As many checkpoints as Flink remembers.
const HISTORY: i64 = 10;

pub(super) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(super) fn new_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum JobState {
    Running,
    Restarting,
    Finished,
    Canceled,
    Failed,
}

impl JobState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::Restarting)
    }
}

/// Where a job's state came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Nothing,
    Path(String),
    HighAvailability { checkpoint: i64 },
}

/// What high availability keeps, by job id.
pub(crate) type Metadata = BTreeMap<String, Stored>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Stored {
    pub graph: Option<Graph>,
    pub checkpoint: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Graph {
    pub name: Option<String>,
    pub restore_path: Option<String>,
}

#[derive(Clone)]
pub(super) struct Snapshot {
    pub id: i64,
    pub time: i64,
    /// Where it is, if it is a savepoint.
    pub savepoint: Option<String>,
}

pub(super) struct Job {
    pub id: String,
    pub graph: Graph,
    pub configuration: Arc<Configuration>,
    pub state: JobState,
    pub started: i64,
    pub changed: i64,
    pub restored: Option<Snapshot>,
    /// Newest first.
    pub history: VecDeque<Snapshot>,
    pub checkpoint: Option<Snapshot>,
    pub savepoint: Option<Snapshot>,
    pub completed: i64,
    /// The outcome of each savepoint or checkpoint that was asked for, by trigger id.
    pub triggers: HashMap<String, Result<Snapshot, &'static str>>,
    last_periodic: i64,
}

impl Job {
    pub fn start(id: String, graph: Graph, origin: &Origin, configuration: Arc<Configuration>) -> Self {
        let time = now();
        let restored = match origin {
            Origin::Nothing => None,
            Origin::HighAvailability { checkpoint } => Some(Snapshot { id: *checkpoint, time, savepoint: None }),
            Origin::Path(path) => {
                // The paths that the test environment makes end in their snapshot's id.
                let id = path.rsplit('-').next().and_then(|id| id.parse::<u32>().ok()).map_or(1, i64::from);
                Some(Snapshot { id, time, savepoint: Some(path.clone()) })
            }
        };
        Self {
            id,
            graph,
            configuration,
            state: JobState::Running,
            started: time,
            changed: time,
            restored,
            history: VecDeque::new(),
            checkpoint: None,
            savepoint: None,
            completed: 0,
            triggers: HashMap::new(),
            last_periodic: time,
        }
    }

    /// Takes the periodic checkpoints that have fallen due.
    pub fn catch_up(&mut self, time: i64) {
        let Some(interval) = self.configuration.checkpoint_interval else { return };
        let due = (time - self.last_periodic).max(0) / interval;
        self.last_periodic += due * interval;
        if self.state == JobState::Running {
            let remembered = due.min(HISTORY);
            self.completed += due - remembered;
            for age in (0..remembered).rev() {
                self.complete(self.last_periodic - age * interval, None);
            }
        }
    }

    /// A savepoint if there is a directory for one, and otherwise a checkpoint.
    pub fn complete(&mut self, time: i64, directory: Option<&str>) -> Snapshot {
        self.completed += 1;
        let id = self.restored.as_ref().map_or(0, |restored| restored.id) + self.completed;
        let path = |directory: &str| format!("{}/savepoint-{:.6}-{id:012}", directory.trim_end_matches('/'), self.id);
        let snapshot = Snapshot { id, time, savepoint: directory.map(path) };
        *(if directory.is_some() { &mut self.savepoint } else { &mut self.checkpoint }) = Some(snapshot.clone());
        self.history.push_front(snapshot.clone());
        self.history.truncate(HISTORY as usize);
        snapshot
    }

    pub fn enter(&mut self, state: JobState) {
        self.changed = now();
        self.catch_up(self.changed);
        self.state = state;
    }

    pub fn path(&self, snapshot: &Snapshot) -> String {
        match (&snapshot.savepoint, &self.configuration.checkpoint_directory) {
            (Some(path), _) => path.clone(),
            (None, Some(directory)) => format!("{directory}/{}/chk-{}", self.id, snapshot.id),
            (None, None) => "<checkpoint-not-externally-addressable>".into(),
        }
    }

    pub fn is_discarded(&self, snapshot: &Snapshot) -> bool {
        let is_newest = self.checkpoint.as_ref().is_some_and(|newest| newest.id == snapshot.id);
        let is_retained = self.configuration.retains_checkpoints && self.state != JobState::Finished;
        snapshot.savepoint.is_none() && !(is_newest && (is_retained || !self.state.has_ended()))
    }

    /// Flink removes the metadata of a job that has ended.
    pub fn stored(&self) -> Option<Stored> {
        let checkpoint = self.checkpoint.as_ref().or(self.restored.as_ref()).map(|snapshot| snapshot.id);
        (!self.state.has_ended()).then(|| Stored { graph: Some(self.graph.clone()), checkpoint })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_go_on_from_the_restored_one_however_rarely_anyone_looks() {
        let file = ("config.yaml".into(), "execution:\n  checkpointing.interval: 2 s".into());
        let configuration = Arc::new(Configuration::read(&[file].into()).unwrap());
        let mut job = Job::start(new_id(), Graph::default(), &Origin::Path("s3://b/chk-7".into()), configuration);

        job.catch_up(job.started + 1999);
        assert_eq!((job.completed, job.stored().unwrap().checkpoint), (0, Some(7)));
        job.catch_up(job.started + 61_000);
        assert_eq!((job.completed, job.stored().unwrap().checkpoint), (30, Some(37)));
        assert_eq!(job.history.iter().map(|it| it.id).collect::<Vec<_>>(), (28..=37).rev().collect::<Vec<_>>());
        assert_eq!(job.history[0].time, job.started + 60_000);
    }
}
