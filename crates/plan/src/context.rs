//! All that stays the same throughout one reconcile of a FlinkDeployment or FlinkSessionJob.

use std::time::Duration;

use weir_core::config::{ConfigValue, FlinkConfig, Key, settings};
use weir_core::hand_over::Order;
use weir_core::history::Subject;
use weir_core::job_id;
use weir_core::pause::Pause;
use weir_core::render::Owner;

use crate::engine::{Facts, Flink, Retries};
use crate::reason::{PreviousStatus, Readiness, Reason};
use crate::specs::Specs;
use crate::state::{Spec, State};
use crate::time::{Millis, Timer};

/// What sets a deletion apart from the usual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// The resource is protected, and is managed as before.
    Refused,
    /// Kubernetes is deleting the cluster already.
    Foreground,
}

pub struct Context<'a, S> {
    pub owner: &'a Owner,
    /// Whose state the job has: the resource's own or, for a side, its parent's.
    pub subject: Subject<'a>,
    pub generation: i64,
    pub created: Millis,
    /// When a deletion that is carried out was asked for.
    pub deleted: Option<Millis>,
    pub deletion: Option<Deletion>,
    /// Never for a resource that is being deleted.
    pub pause: Option<Pause>,
    /// For a side, from its parent. An order to stop holds only along with a suspension.
    pub order: Option<Order<'a>>,
    pub now: Millis,
    /// As they were when the reconcile began: `deployed` is still the old spec once its successor has been recorded.
    pub specs: &'a Specs<S>,
    pub previous: PreviousStatus<'a>,
    pub facts: &'a Facts,
    pub retries: &'a Retries,
}

impl<'a, S: Spec> Context<'a, S> {
    /// The configuration of what runs, with today's operator settings.
    pub fn config(&self) -> &'a FlinkConfig {
        &self.specs.deployed.config
    }

    pub fn setting<T: ConfigValue>(&self, key: &Key<T>) -> T {
        self.config().get(key)
    }

    /// One that no resource overrides.
    pub fn operator_setting<T: ConfigValue>(&self, key: &Key<T>) -> T {
        self.specs.process.get(key)
    }

    /// The name of the FlinkDeployment that has the cluster.
    pub fn cluster(&self) -> &'a str {
        self.specs.deployed.spec.session_cluster().unwrap_or(&self.owner.name)
    }

    pub fn flink(&self) -> Flink<'a> {
        Flink { facts: self.facts, cluster: self.cluster(), config: self.config() }
    }

    pub fn timer(&self, start: Millis, duration: Duration) -> Timer {
        Timer::new(start, duration, self.now)
    }

    /// The time that the recorded spec has to become stable.
    pub fn readiness_timer(&self, state: &State<S>) -> Timer {
        self.timer(state.since, self.setting(&settings::READINESS_TIMEOUT))
    }

    /// Whether status has yet to say anything of this generation.
    pub fn is_new_generation(&self) -> bool {
        self.previous.generation != Some(self.generation)
    }

    /// What status says, if this generation is stalled for one of these reasons.
    pub fn current_stall(&self, reasons: &[Reason]) -> Option<Readiness> {
        self.previous.stall(reasons).filter(|_| !self.is_new_generation())
    }

    /// The same, also if an edit has come since that restarts nothing.
    pub fn standing_stall(&self, reasons: &[Reason]) -> Option<Readiness> {
        self.previous.stall(reasons).filter(|_| !self.is_new_generation() || !self.specs.is_edited())
    }

    /// How the ids of the jobs of this name begin, whichever resource started them.
    pub fn job_id_prefix(&self) -> String {
        job_id::prefix(&self.owner.namespace, self.subject.name)
    }

    /// An id that is unique to this resource, moment and purpose, so that planning needs no randomness.
    pub fn fresh_id(&self, purpose: &str) -> uuid::Uuid {
        let seed = format!("{}/{}/{}/{purpose}", self.owner.uid, self.generation, self.now);
        uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.as_bytes())
    }

    /// A part of `most` that differs between resources as if drawn at random.
    pub fn jitter(&self, purpose: &str, most: Duration) -> Duration {
        most.mul_f64(f64::from(self.fresh_id(purpose).as_fields().0) / f64::from(u32::MAX))
    }
}
