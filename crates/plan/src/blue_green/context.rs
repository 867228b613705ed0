//! All that stays the same throughout one reconcile of a FlinkBlueGreenDeployment.

use std::sync::Arc;
use std::time::Duration;

use weir_api::{FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentSpec, FlinkDeploymentSpec};
use weir_core::config::{FlinkConfig, HandOver, Key, settings};
use weir_core::pause::Pause;
use weir_core::render::{Colour, Owner};

use super::record::Backlog;
use super::side::Sides;
use super::specs::{Edit, Specs};
use super::state::State;
use crate::engine::{Facts, Retries};
use crate::inspection::Series;
use crate::preflight::Preflight;
use crate::reason::PreviousStatus;
use crate::specs::SpecCache;
use crate::time::{self, Millis, Timer};

/// How long a side has to bring its status up to date after the operator has been away.
const CATCH_UP: Duration = Duration::from_secs(30);

pub struct Context<'a> {
    pub resource: &'a FlinkBlueGreenDeployment,
    pub owner: &'a Owner,
    pub specs: &'a Specs,
    /// The user's spec or, while that is invalid, the recorded one.
    pub spec: &'a FlinkBlueGreenDeploymentSpec,
    pub template: &'a FlinkDeploymentSpec,
    pub sides: Sides<'a>,
    pub pause: Option<Pause>,
    pub now: Millis,
    /// When this process first looked at the resource.
    pub first_seen: Millis,
    pub previous: PreviousStatus<'a>,
    /// What is remembered of the check before a hand-over.
    pub check: Option<&'a Check>,
    pub facts: &'a Facts,
    pub retries: &'a Retries,
}

/// How far the check of one generation has got.
#[derive(Clone, Debug)]
pub struct Check {
    pub specs: SpecCache<FlinkDeploymentSpec>,
    pub preflight: Preflight,
    pub series: Option<Arc<Series>>,
}

/// The time that a side has to become ready.
pub struct GracePeriod {
    /// As status stores it.
    pub abort_at: Millis,
    pub timer: Timer,
}

impl<'a> Context<'a> {
    /// How the template differs from the recorded one, if it does.
    pub fn edit(&self, state: &State) -> Option<&'a Edit> {
        self.specs.edit.as_ref().filter(|_| !state.replaces_record)
    }

    /// Whether a side that could not start might now.
    pub fn is_worth_a_start(&self, state: &State) -> bool {
        self.edit(state).is_some_and(|edit| edit.worth_a_start)
    }

    pub fn has_work(&self, state: &State) -> bool {
        self.edit(state).is_some() || state.backlog == Some(Backlog::Pending)
    }

    /// Whether the sides must never process at once.
    pub fn is_exact(&self) -> bool {
        self.specs.settings.get(&settings::BLUE_GREEN_HAND_OVER) == HandOver::Exact
    }

    pub fn name(&self, colour: Colour) -> String {
        colour.name(&self.owner.name)
    }

    pub fn config(&self, spec: &FlinkDeploymentSpec) -> FlinkConfig {
        self.specs.operator.for_deployment(&self.owner.namespace, spec)
    }

    /// A delay in `spec.configuration`, counted from `start`.
    pub fn timer(&self, start: Millis, key: &Key<Duration>) -> Timer {
        Timer::new(start, self.specs.settings.get(key), self.now)
    }

    /// The one that ends at `abort_at`, or else one that starts now.
    pub fn grace_period(&self, abort_at: Option<Millis>) -> GracePeriod {
        let grace = self.specs.settings.get(&settings::BLUE_GREEN_ABORT_GRACE_PERIOD);
        let abort_at = abort_at.unwrap_or(time::after(self.now, grace));
        let end = abort_at.max(time::after(self.first_seen, CATCH_UP.min(grace)));
        GracePeriod { abort_at, timer: Timer::new(end, Duration::ZERO, self.now) }
    }

    /// 32 hex digits that are unique to this resource, moment and purpose, so that planning needs no randomness.
    pub fn fresh_id(&self, purpose: &str) -> String {
        let seed = format!("{}/{}/{}/{purpose}", self.owner.uid, self.specs.generation, self.now);
        uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, seed.as_bytes()).simple().to_string()
    }
}
