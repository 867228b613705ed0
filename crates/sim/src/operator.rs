//! The operator process: one worker for each resource, running the real planner's passes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use weir_api::{FlinkDeployment, FlinkDeploymentStatus};
use weir_plan::deployment::{self, DeploymentPlanner};
use weir_plan::{Retries, reconcile};

use crate::api::{Store, name_of};

use crate::sabotage::Sabotage;
use crate::sim::Sim;
use crate::subject::Subject;
use crate::world::View;
use crate::{SECOND, Time};

/// A kind of resource, as the model runs it.
pub trait Kind: kube::Resource<DynamicType = ()> + Clone + serde::Serialize + Send + Sync + Sized {
    type Status: Send;
    type Memory: Default;
    const FINALIZER: &str;

    fn store(sim: &mut Sim) -> &mut Store<Self>;
    fn workers(sim: &mut Sim) -> &mut Workers<Self>;
    fn set_status(&mut self, status: Self::Status);
    /// Checks the promises that concern a status which has just been stored.
    fn check_status(&self, before: &Self, sim: &mut Sim);
    /// Runs one pass, and returns when the next is due.
    fn pass(sim: &mut Sim, seen: Arc<Self>, worker: &mut Worker<Self>) -> Option<Duration>;
}

pub type Workers<K> = BTreeMap<Arc<str>, Worker<K>>;

pub struct Worker<K: Kind> {
    pub due: Option<Time>,
    pub poked: bool,
    pub memory: K::Memory,
    pub retries: Retries,
}

impl<K: Kind> Default for Worker<K> {
    fn default() -> Self {
        Self { due: None, poked: false, memory: Default::default(), retries: Default::default() }
    }
}

impl Sim {
    /// The operator sheds memory after each pass. Doing so after some covers that, in less time.
    pub fn sheds(&self) -> bool {
        self.ground.now / SECOND % 7 == 0
    }

    /// Has the resource looked at, as a watch would.
    pub fn wake<K: Kind>(&mut self, name: &str) -> &mut Worker<K> {
        self.denials.note_news();
        let soon = self.ground.now + self.latency;
        let worker = K::workers(self).entry(name.into()).or_default();
        worker.due = Some(worker.due.map_or(soon, |due| due.min(soon)));
        worker
    }

    pub fn next_pass<K: Kind>(&mut self) -> Option<Time> {
        K::workers(self).values().filter_map(|worker| worker.due).min()
    }

    /// Runs one pass that is due, if there is one.
    pub fn work<K: Kind>(&mut self) -> Option<()> {
        let now = self.ground.now;
        let (name, _) = K::workers(self).iter().find(|(_, worker)| worker.due.is_some_and(|due| due <= now))?;
        let name = name.clone();
        let mut worker = K::workers(self).remove(&name)?;
        let lag = self.lag("own");
        let seen = K::store(self).cached(&name, lag)?.clone();
        if lag > 0 {
            self.ground.trace.note(now, format_args!("fault     the cache of {name} is {lag} behind"));
        }

        self.passes += 1;
        if self.sabotage == Some(Sabotage::ForgetRetries) {
            worker.retries = Default::default();
        }
        let wake = K::pass(self, seen, &mut worker).filter(|_| self.sabotage != Some(Sabotage::NeverRequeue));
        self.calls.end_reconcile();
        self.golden.requeue(self.ground.now, &name, wake);
        if self.is_operator_down() {
            return Some(());
        }
        // The cache catching up is itself an event.
        let wake = wake.map(|wake| wake.as_millis() as Time).into_iter().chain((lag > 0).then_some(SECOND)).min();
        let woken = K::workers(self).remove(&name).unwrap_or_default();
        worker.poked = woken.poked;
        worker.due = wake.map(|wake| self.ground.now + wake.max(self.latency)).into_iter().chain(woken.due).min();
        K::workers(self).insert(name, worker);
        Some(())
    }

    /// How many versions a cache is behind, this time.
    pub fn lag(&mut self, cache: &str) -> usize {
        let Some(mut rng) = self.stale_reads.then(|| self.calls.rng(cache)) else { return 0 };
        if rng.u8(..12) > 0 {
            return 0;
        }
        self.denials.note_news();
        rng.usize(1..=5)
    }

    /// Forgets everything about a kind, and lists it afresh.
    pub fn relist<K: Kind>(&mut self) {
        K::workers(self).clear();
        let names: Vec<_> = K::store(self).iter().map(|(name, _)| name.clone()).collect();
        for name in names {
            self.wake::<K>(&name);
        }
    }

    pub fn timestamp(&self) -> Timestamp {
        Timestamp::from_millisecond(self.ground.now).unwrap_or_default()
    }
}

impl Kind for FlinkDeployment {
    type Status = FlinkDeploymentStatus;
    type Memory = deployment::Memory;
    const FINALIZER: &str = deployment::FINALIZER;

    fn store(sim: &mut Sim) -> &mut Store<Self> {
        &mut sim.deployments
    }

    fn workers(sim: &mut Sim) -> &mut Workers<Self> {
        &mut sim.deployment_workers
    }

    fn set_status(&mut self, status: Self::Status) {
        self.status = Some(status);
    }

    fn check_status(&self, before: &Self, sim: &mut Sim) {
        Subject::from(self).check(&before.into(), &mut sim.ground);
        sim.check_left_running(&self.into(), &before.into());
        sim.check_stop_is_of_use(self, before);
        sim.wake_session_jobs();
        sim.wake_pair();
    }

    fn pass(sim: &mut Sim, seen: Arc<Self>, worker: &mut Worker<Self>) -> Option<Duration> {
        if worker.poked {
            worker.memory.notify();
        }
        let config = sim.config.clone();
        let planner = DeploymentPlanner::new(&seen, &config, &worker.memory, sim.timestamp());
        let mut view = View { sim, seen: seen.clone(), cluster: name_of(&seen.metadata).into() };
        let (memory, wake) = reconcile(&planner, &mut view, &mut worker.retries).now_or_never()?;
        if let Some(memory) = memory {
            worker.memory = memory;
            if sim.sheds() {
                worker.memory.shed();
            }
        }
        wake
    }
}
