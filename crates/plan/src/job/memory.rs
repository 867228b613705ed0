//! What the planner remembers of a job between reconciles. Losing it makes the planner wait longer or assume less.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use weir_autoscaler::Gauge;
use weir_core::flink::{Checkpoints, Failure};
use weir_core::history::Revision;

use super::health::Health;
use super::last_look::LastLook;
use super::progress::Point;
use crate::inspection::InspectionMemory;
use crate::last_read::LastRead;
use crate::preflight::Preflight;
use crate::specs::ScalingDecision;
use crate::time::{self, Millis};

#[derive(Clone, Debug, Default)]
pub struct JobMemory {
    pub snapshots: SnapshotMemory,
    pub autoscaler: AutoscalerMemory,
    pub inspection: InspectionMemory,
    /// What has yet to be seen in the stored history.
    pub history: Vec<Arc<Entry>>,
    pub run: RunMemory,
}

/// What is to be noted of one run.
#[derive(Debug)]
pub struct Entry {
    pub revision: Revision,
    /// Otherwise it only completes one that the history has.
    pub is_revision: bool,
    /// The resource is being deleted.
    pub is_last: bool,
}

/// What holds for one run only.
#[derive(Clone, Debug, Default)]
pub struct RunMemory {
    /// Which run this is about, as its progress names it.
    pub id: Option<Arc<str>>,
    /// Fresher than the stored one, which is written sparingly.
    pub newest: Option<Point>,
    /// Likewise.
    pub health: Option<Arc<Health>>,
    /// For metrics alone: when the newest completed checkpoint or savepoint was triggered.
    pub checkpointed: Option<Millis>,
    pub last_look: Option<LastLook>,
    pub preflight: Option<Arc<Preflight>>,
    pub batch: Option<bool>,
    /// Since when a stop or a rescale has been waiting for a better way to become possible.
    pub waiting_since: Option<Millis>,
    /// While it waits for its turn: when it last worked, or else when that wait was first seen.
    pub worked_in_queue: Option<Millis>,
    pub calm: Calm,
    pub failure: Option<Arc<Failure>>,
    pub exceptions: ExceptionMemory,
    pub exit: Option<Arc<Exit>>,
    /// Since when the JobManager has answered without listing the job.
    pub absent_since: Option<Millis>,
    /// When its gate was last opened.
    pub opened: Option<Millis>,
}

/// How a JobManager's container exited.
#[derive(Debug)]
pub struct Exit {
    pub pod: String,
    /// Which of that pod's exits it was.
    pub count: i32,
    pub cause: Option<Arc<Failure>>,
    /// Flink could not set the job up.
    pub in_setup: bool,
}

impl RunMemory {
    /// Until the run has one of its own, the time of its first restore stands in.
    pub fn note_checkpoints(&mut self, checkpoints: &Checkpoints) {
        let own = [&checkpoints.completed, &checkpoints.savepoint].into_iter().flatten().map(|own| own.time).max();
        self.checkpointed = self.checkpointed.max(own).or(checkpoints.restored.as_ref().map(|restored| restored.time));
    }
}

/// For how long a job has run with no restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calm {
    /// Since when all tasks have run, and Flink's count of restarts then.
    pub current: Option<(Millis, Option<u64>)>,
    /// When all tasks were first seen running.
    pub first: Option<Millis>,
}

#[derive(Clone, Debug, Default)]
pub struct ExceptionMemory {
    pub read: Option<LastRead>,
    /// The time of the newest exception that has an event.
    pub watermark: Option<Millis>,
    /// When a new exception was last noticed, and its root cause.
    pub last: Option<(Millis, Arc<str>)>,
    pub streak: Option<Streak>,
}

/// Failures that follow each other as restarts do.
#[derive(Clone, Copy, Debug)]
pub struct Streak {
    first: Millis,
    last: Millis,
    count: u32,
}

impl Streak {
    /// Flink's default pause between restarts grows to a minute.
    const GAP: Duration = Duration::from_mins(2);
    const SPAN: Duration = Duration::from_secs(15);

    pub fn extend(streak: Option<Self>, time: Millis) -> Self {
        match streak.filter(|streak| time::between(streak.last, time) < Self::GAP) {
            Some(streak) => Self { last: time, count: streak.count.saturating_add(1), ..streak },
            None => Self { first: time, last: time, count: 1 },
        }
    }

    /// Whether it is more than a hiccup, and may still go on.
    pub fn persists(self, now: Millis) -> bool {
        self.count >= 3
            && time::between(self.first, self.last) >= Self::SPAN
            && time::between(self.last, now) < Self::GAP
    }
}

#[derive(Clone, Debug, Default)]
pub struct SnapshotMemory {
    /// The upgrade savepoint that was last given a resource, by its time.
    pub registered: Option<Millis>,
    /// By kind, to save working them out on every reconcile.
    pub slots: [Option<Arc<Slot>>; 2],
    /// By kind, when a trigger last failed in legacy mode.
    pub failed: [Option<Millis>; 2],
    pub disposals: Disposals,
}

/// When a schedule next fires after its baseline.
#[derive(Debug)]
pub struct Slot {
    pub schedule: String,
    pub baseline: Millis,
    pub next: Option<Millis>,
}

/// Of savepoints in the legacy history.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disposals {
    /// The one that the last reconcile had Flink dispose of.
    pub asked: Option<String>,
    /// Those that it could not dispose of, and when.
    pub failed: Vec<(String, Millis)>,
}

#[derive(Clone, Debug, Default)]
pub struct AutoscalerMemory {
    pub decision: ScalingDecision,
    pub figures: Option<Arc<ScalingFigures>>,
    /// The generation for which the state is known to be wiped.
    pub wiped: Option<i64>,
    pub cycled: Option<Millis>,
    /// When each series of events was last sent, and with which label.
    pub sent: BTreeMap<(&'static str, String), (Millis, Option<String>)>,
}

/// What a job's autoscaler has done since the operator started, and last measured.
#[derive(Clone, Debug, Default)]
pub struct ScalingFigures {
    pub scalings: u64,
    pub errors: u64,
    pub balanced: u64,
    pub gauges: Arc<[Gauge]>,
}

#[cfg(test)]
mod tests {
    use weir_core::flink::Snapshot;

    use super::*;

    #[test]
    fn a_streak_takes_three_failures_and_some_time() {
        let persists = |seconds: &[i64], now: i64| {
            let streak = seconds.iter().fold(None, |streak, time| Some(Streak::extend(streak, time * 1000)));
            streak.is_some_and(|streak| streak.persists(now * 1000))
        };
        assert!(persists(&[0, 5, 15], 20) && persists(&[0, 60, 120], 239));
        assert!(!persists(&[0, 15], 20) && !persists(&[0, 5, 14], 20));
        assert!(!persists(&[0, 5, 125], 130) && !persists(&[0, 60, 120], 240));
    }

    #[test]
    fn a_job_that_keeps_restoring_does_not_seem_to_checkpoint() {
        let at = |time| Some(Snapshot { id: 1, path: None, time, size: 0, discarded: false });
        let mut memory = RunMemory::default();
        for (restored, completed, expected) in
            [(None, None, None), (at(10), None, Some(10)), (at(20), None, Some(10)), (at(40), at(30), Some(30))]
        {
            memory.note_checkpoints(&Checkpoints { restored, completed, ..Checkpoints::default() });
            assert_eq!(memory.checkpointed, expected);
        }
    }
}
