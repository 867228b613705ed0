//! The upgrade planner, shared by every kind that runs a job.
//!
//! Every change of a job is the same three moves: stop it and settle its [`Restore`] point, record the gap, start its
//! successor. Upgrades, suspension, rollback and recovery differ only in their [`Order`], and kinds only in their
//! [`Host`].

mod autoscaler;
mod brief;
mod diagnosis;
mod exceptions;
mod farewell;
mod frame;
mod gap;
mod kept;
mod memory;
mod observe;
mod order;
mod overrides;
mod preflight;
mod report;
mod rescale;
mod restore;
mod snapshots;
mod stability;
mod stop;
mod stop_choice;
mod stray;
mod watch;

use std::time::Duration;

use weir_api::{JobKind, JobState, JobStatus};
use weir_core::config::{ConfigValue, FlinkConfig, Key};
use weir_core::flink::Job;
use weir_core::render::Owner;

pub use self::autoscaler::{Decision, ScalingFigures};
pub use self::brief::{Brief, Goal, Reader};
pub(crate) use self::frame::subject;
pub use self::frame::{Frame, Subject};
pub use self::kept::Kept;
pub use self::memory::{Recall, RunRecall};
pub use self::observe::Seen;
pub use self::order::{Need, Order};
pub use self::preflight::{CHECKING, Check, Finding};
pub use self::report::{Before, Summary, backoff, poll_interval};
pub use self::rescale::Scaling;
pub use self::restore::{Restore, Trail};
pub use self::snapshots::{NEWEST_POINT, may_be_claimed, restore_paths};
pub use self::stop::{Progress, cancelling, ha_unreadable};
use crate::cluster::{Life, Pod};
use crate::ledger::{Gap, Ledger, Phase, Run, Spec};
use crate::time::{self, Millis};
use crate::verdict::{Standing, Verdict};
use crate::{Ask, Endpoint, Event, Facts, FlinkStep, Retries, Step};

/// Where a job runs.
pub trait Host: Sized {
    type Spec: Spec;
    const KIND: JobKind;
    /// The job has a JobManager to itself, which can be shut down under it and runs its `main` at every start.
    const OWNS_CLUSTER: bool;

    /// The name of the FlinkDeployment whose cluster runs the job.
    fn cluster<'a>(pass: &Pass<'a, Self>) -> &'a str;

    fn reach<'a>(pass: &mut Pass<'a, Self>) -> Ask<Reach<'a>>;

    /// What is known of the JobManager's past.
    fn life(pass: &Pass<Self>) -> Ask<Life>;

    fn job_manager_pods<'a>(pass: &Pass<'a, Self>) -> Ask<impl Iterator<Item = &'a Pod>>;

    /// Tries out what would replace the run, without disturbing it.
    fn check(pass: &mut Pass<Self>, goal: &Goal<Self::Spec>) -> Ask<Check>;

    /// Ends the run without asking for its state: by shutting its JobManager down, if it has its own. `None` once it
    /// is confirmed over.
    fn halt(pass: &mut Pass<Self>) -> Ask<Option<Verdict>>;

    /// Whether the run is down because of [`Host::halt`].
    fn is_halted(pass: &Pass<Self>) -> Ask<bool>;

    /// Applies a change of the number of TaskManagers. `None` if that needs a restart.
    fn scale(pass: &Pass<Self>, seen: &Seen) -> Ask<Option<Scaling>>;

    /// Whether a launch sets the default parallelism to that of the widest override.
    fn fits_widest_vertex(_: &Pass<Self>) -> bool {
        false
    }

    /// Why a job that still runs should be restarted, if it should.
    fn sickness(pass: &mut Pass<Self>) -> Ask<Option<String>>;

    /// Why a job is not getting its tasks to run, if its pods tell.
    fn hindrance(pass: &Pass<Self>) -> Ask<Option<Verdict>>;

    /// Whether a launch that was begun in this gap has taken place. If so, the run is recorded.
    fn adopt_launch(pass: &mut Pass<Self>, gap: &Gap) -> Ask<Option<Verdict>>;

    /// Removes what is left of the last run. `None` once it is confirmed gone.
    fn retire(pass: &mut Pass<Self>, restore: &Restore) -> Ask<Option<Verdict>>;

    fn launch(pass: &mut Pass<Self>, goal: &Goal<Self::Spec>, restore: &Restore) -> Ask<Verdict>;
}

/// Whether Flink answers.
pub enum Reach<'a> {
    Up(&'a [Job]),
    /// It did not answer this once, which is not yet news.
    Blip,
    Down(Verdict),
    /// No JobManager has the job, and none is coming.
    Gone,
}

/// One run of the planner: its inputs, and the plan as far as it has got.
pub struct Pass<'a, H: Host> {
    pub owner: &'a Owner,
    pub generation: i64,
    /// When the resource was created.
    pub created: Millis,
    pub now: Millis,
    pub brief: &'a Brief<H::Spec>,
    pub before: Before<'a>,
    pub facts: &'a Facts,
    pub retries: &'a Retries,

    pub host: H,
    pub ledger: Ledger<H::Spec>,
    pub job: JobStatus,
    pub trail: Trail,
    pub recall: Recall,
    pub out: Effects,
}

#[derive(Default)]
pub struct Effects {
    pub steps: Vec<Step>,
    pub best_effort: Vec<Step>,
    pub events: Vec<Event>,
    /// The earliest time at which a decision would change with no other news.
    pub due: Option<Millis>,
    /// Something is in flight.
    pub busy: bool,
    /// A watch will report what the pass waits for, so there is no need to poll fast.
    pub watched: bool,
    /// The run is being stopped in order to roll back.
    pub rolling_back: bool,
}

impl<'a, H: Host> Pass<'a, H> {
    /// Moves the resource one step towards its spec.
    pub fn converge(&mut self) -> Ask<Verdict> {
        self.announce_edit();
        match self.ledger.phase.clone() {
            Phase::Running(_) => self.running(),
            Phase::Stopped(gap) => self.stopped(gap),
            Phase::Suspended => self.suspended(),
            Phase::New => self.first_launch(),
        }
    }

    /// Lines the trail and the memory up: what is remembered of another run says nothing about this one.
    pub fn resume_run(&mut self) {
        if self.recall.run.id != self.trail.run {
            self.recall.run = RunRecall { id: self.trail.run.clone(), ..RunRecall::default() };
        }
        if let Some(newest) = self.recall.run.newest.clone().filter(|_| self.run().is_some()) {
            self.trail.newest = Some(newest);
        }
    }

    fn running(&mut self) -> Ask<Verdict> {
        let seen = self.look()?;
        if let Some(verdict) = self.follow_snapshots(&seen)? {
            return Ok(self.interrupt_preflight().unwrap_or(verdict));
        }
        let Some(order) = self.order(&seen)? else {
            self.set_stop(None);
            self.recall.run.preflight = None;
            if !self.run().is_some_and(|run| run.rescaling) {
                self.recall.run.waiting_since = None;
            }
            self.keep_snapshots(&seen)?;
            self.check_overrides(&seen)?;
            let verdict = self.steady(&seen)?;
            // Last, since the planner starts over after each query and a cycle is the costly part.
            self.autoscale(&seen)?;
            return Ok(verdict);
        };
        if let Some(verdict) = self.preflight(&seen, &order)? {
            return Ok(verdict);
        }
        let unstopped =
            matches!(self.run().and_then(|run| run.stop.as_ref()), None | Some(crate::ledger::Stop::Retry { .. }));
        if H::OWNS_CLUSTER
            && unstopped
            && !order.goal.spec.is_suspended()
            && self.may_be_running(&seen, true)
            && let Err(cause) = self.facts.ha(&order.goal.config)?
        {
            self.set_stop(None);
            self.keep_snapshots(&seen)?;
            return Ok(Verdict::stalled(
                "HaUnreadable",
                format!(
                    "The restart has not begun, because the next cluster's high-availability metadata cannot be read: {cause}. What runs is left running, and Weir tries again."
                ),
            ));
        }
        self.out.rolling_back = order.goal.rollback;
        match self.stop(&seen, &order)? {
            Progress::Waiting(verdict) => {
                debug_assert!(verdict.standing != Standing::Ready, "whoever waits for the edit would think it done");
                Ok(verdict)
            }
            Progress::Done(restore, gap) => self.cross(order.goal, restore, gap),
        }
    }

    pub fn run(&self) -> Option<&Run> {
        match &self.ledger.phase {
            Phase::Running(run) => Some(run),
            _ => None,
        }
    }

    pub fn edit_run(&mut self, edit: impl FnOnce(&mut Run)) {
        if let Phase::Running(run) = &mut self.ledger.phase {
            edit(run);
        }
    }

    /// The configuration of what runs, with today's operator settings.
    pub fn config(&self) -> &'a FlinkConfig {
        &self.brief.deployed.config
    }

    pub fn setting<T: ConfigValue>(&self, key: &Key<T>) -> T {
        self.config().get(key)
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint { cluster: H::cluster(self).into(), config: self.config().clone() }
    }

    pub fn flink(&self) -> crate::engine::Flink<'a> {
        crate::engine::Flink { facts: self.facts, cluster: H::cluster(self), config: self.config() }
    }

    pub fn tell_flink(&mut self, step: impl FnOnce(String) -> FlinkStep) {
        self.out.steps.push(Step::Flink(self.endpoint(), step(self.job_id())));
    }

    pub fn job_id(&self) -> String {
        self.job.job_id.clone().unwrap_or_default()
    }

    pub fn has_job(&self) -> bool {
        self.ledger.recorded.spec.job().is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.job.state.is_some_and(JobState::is_terminal)
    }

    /// Whether `duration` has passed since `start`. If not, the planner is woken when it has.
    pub fn elapsed(&mut self, start: Millis, duration: Duration) -> bool {
        let end = time::after(start, duration);
        if self.now < end {
            self.out.due = Some(self.out.due.map_or(end, |due| due.min(end)));
        }
        self.now >= end
    }

    /// An id that is unique to this resource, moment and purpose, so that planning needs no randomness.
    pub fn fresh_id(&self, purpose: &str) -> uuid::Uuid {
        let seed = format!("{}/{}/{}/{purpose}", self.owner.uid, self.generation, self.now);
        uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.as_bytes())
    }
}
