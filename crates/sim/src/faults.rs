//! What goes wrong with the operator and its calls.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use weir_plan::{FlinkQuery, Query, StepKind};

use crate::{MINUTE, SECOND, Time};

/// The operator gives up on a call after this long.
const CLIENT_TIMEOUT: Time = 10 * SECOND;

/// Times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InjectedFault {
    /// The call has no effect.
    Fail,
    /// The call takes effect, and its reply is lost.
    LoseReply,
    /// The call times out, and takes effect afterwards.
    LandLate,
    /// The call takes effect, and the operator is gone for this long.
    Crash(Time),
    /// The world moves on for this long before the call arrives.
    SlowRequest(Time),
    /// The same, after it has been answered.
    SlowReply(Time),
}

/// One of the operator's calls, by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    StoreStatus,
    Step(StepKind),
    /// The read that proves a plan to be of the newest version.
    Confirm,
    Read(&'static str),
}

impl Call {
    pub const JOBS: Self = Self::Read("jobs");

    pub(crate) fn of(query: &Query) -> Self {
        match query {
            Query::Flink(_, FlinkQuery::Jobs) => Self::JOBS,
            Query::Flink(_, FlinkQuery::Checkpoints(_) | FlinkQuery::FinalCheckpoints(_)) => Self::Read("checkpoints"),
            Query::Flink(_, FlinkQuery::Checkpointing(_)) => Self::Read("checkpoint settings"),
            Query::Flink(_, FlinkQuery::Savepoint { .. } | FlinkQuery::Checkpoint { .. }) => Self::Read("operation"),
            Query::Flink(_, FlinkQuery::Failure(_)) => Self::Read("failure"),
            Query::Flink(_, FlinkQuery::Counters(_)) => Self::Read("counters"),
            Query::Flink(_, FlinkQuery::Requirements(_)) => Self::Read("requirements"),
            Query::Flink(..) => Self::Read("the rest of Flink"),
            Query::Workload(_) => Self::Read("Deployment"),
            Query::Pods(_) => Self::Read("pods"),
            Query::Ha { .. } => Self::Read("HA store"),
            Query::Inspections(_) | Query::Report { .. } => Self::Read("inspection"),
            Query::History(_) => Self::Read("history"),
            Query::DryRun(_) => Self::Read("dry run"),
            _ => Self::Read("the rest of Kubernetes"),
        }
    }

    fn is_write(self) -> bool {
        matches!(self, Self::StoreStatus | Self::Step(_))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Faults {
    #[default]
    None,
    /// At the call, or the write, with this number.
    Once { at: u32, writes_only: bool, fault: InjectedFault },
    /// At one write in this many, and at fewer reads.
    Random { one_in: u32 },
}

#[derive(Default)]
pub struct Calls {
    pub seed: u64,
    pub faults: Faults,
    /// Each strikes the next call of its name.
    pub armed: Vec<(Call, InjectedFault)>,
    all: u32,
    pub writes: u32,
    reconciles: u32,
    /// The reads of this reconcile.
    reads: Vec<Call>,
    /// The numbers of the calls so far, without those of reconciles that only repeat a poll.
    pub distinct: Vec<u32>,
    /// `all` and `writes` when the last reconcile ended, and how many in a row have written nothing.
    last_reconcile: (u32, u32, u32),
}

impl Calls {
    pub fn end_reconcile(&mut self) {
        let (all, writes, idle) = self.last_reconcile;
        let idle = if writes == self.writes { idle + 1 } else { 0 };
        if idle <= 2 && matches!(self.faults, Faults::None) {
            self.distinct.extend(all + 1..=self.all);
        }
        self.last_reconcile = (self.all, self.writes, idle);
        self.reconciles += 1;
        self.reads.clear();
    }

    /// Random numbers for one purpose in this reconcile. No stream is shared, so a new read moves no other fault.
    pub fn rng(&self, purpose: impl Hash) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.seed, self.reconciles, purpose).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }

    pub fn next(&mut self, call: Call) -> Option<InjectedFault> {
        self.all += 1;
        self.writes += u32::from(call.is_write());
        if let Some(index) = self.armed.iter().position(|(armed, _)| *armed == call) {
            return Some(self.armed.remove(index).1);
        }
        match self.faults {
            Faults::None => None,
            Faults::Once { at, writes_only: true, fault } => (call.is_write() && self.writes == at).then_some(fault),
            Faults::Once { at, fault, .. } => (self.all == at).then_some(fault),
            Faults::Random { one_in } => self.random(call, one_in),
        }
    }

    fn random(&mut self, call: Call, one_in: u32) -> Option<InjectedFault> {
        let repeats = self.reads.iter().filter(|earlier| **earlier == call).count();
        let (mut rng, one_in) = match call {
            Call::StoreStatus | Call::Step(_) => (self.rng(self.writes), one_in),
            Call::Confirm => (self.rng("confirm"), 4 * one_in),
            Call::Read(name) => (self.rng((name, repeats)), 4 * one_in),
        };
        self.reads.push(call);
        (rng.u32(..one_in) == 0).then(|| match rng.u8(..13) {
            0..=2 => InjectedFault::Fail,
            3..=4 => InjectedFault::LoseReply,
            5 => InjectedFault::LandLate,
            6..=7 => InjectedFault::Crash(rng.i64(SECOND..10 * SECOND)),
            8 => InjectedFault::Crash(rng.i64(20 * SECOND..7 * MINUTE)),
            9..=10 => InjectedFault::SlowRequest(rng.i64(0..CLIENT_TIMEOUT)),
            _ => InjectedFault::SlowReply(rng.i64(0..CLIENT_TIMEOUT)),
        })
    }
}
