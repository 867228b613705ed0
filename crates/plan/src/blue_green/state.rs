//! The state machine as status stores it: in the fields of Apache's operator, and in the record's note.

use std::collections::BTreeSet;

use jiff::Timestamp;
use weir_api::{BlueGreenState, FlinkBlueGreenDeploymentSpec, FlinkBlueGreenDeploymentStatus, JobState};
use weir_core::render::Colour::{self, Blue, Green};

use super::amendment::Field;
use super::record::{Backlog, Move, Note, SavepointAttempts, Scope, Switch, Way};
use super::side::Sides;
use super::specs::Specs;
use super::template::is_suspended;
use crate::specs::{Change, Class};
use crate::time::{self, Millis};

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// No side has been ready yet.
    Initial,
    Active(Colour),
    /// The recorded template is being applied to this side.
    Moving(Colour, Move),
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub phase: Phase,
    pub backlog: Option<Backlog>,
    /// What has been edited since the abort, and so is all that the active side gets of the template.
    pub amended: BTreeSet<Field>,
    pub trigger_id: Option<String>,
    pub attempts: Option<SavepointAttempts>,
    pub abort_at: Option<Millis>,
    pub ready_at: Option<Millis>,
    /// The spec is to replace the recorded one.
    pub replaces_record: bool,
}

impl State {
    pub fn decode(status: &FlinkBlueGreenDeploymentStatus, specs: &Specs, sides: &Sides) -> Self {
        use BlueGreenState::*;
        let note = specs.record.as_ref().and_then(|record| record.weir.clone());
        let is_inherited = note.is_none();
        let Note { move_, mut backlog, savepoint, amended } = note.unwrap_or_default();
        let mut moving = |to| match &move_ {
            Some(move_) => Phase::Moving(to, move_.clone()),
            None => inherited_move(to, sides, &mut backlog),
        };
        let phase = match status.blue_green_state {
            None | Some(InitializingBlue) => Phase::Initial,
            Some(ActiveBlue | SavepointingBlue) => Phase::Active(Blue),
            Some(ActiveGreen | SavepointingGreen) => Phase::Active(Green),
            Some(TransitioningToBlue) => moving(Blue),
            Some(TransitioningToGreen) => moving(Green),
        };
        // The record was lost in a hand-over whose gate had yet to open, so the other side still has the state.
        let phase = match phase {
            Phase::Active(colour) | Phase::Moving(colour, Move { id: None, .. })
                if sides.live(colour).is_some_and(|side| side.is_gated()) =>
            {
                backlog = Some(Backlog::Pending);
                Phase::Active(colour.other())
            }
            phase => phase,
        };
        let mut state = Self {
            phase,
            backlog: backlog.or(specs.record.is_none().then_some(Backlog::Pending)),
            trigger_id: status.savepoint_trigger_id.clone().filter(|id| !id.is_empty()),
            attempts: savepoint,
            amended,
            abort_at: parse_time(&status.abort_timestamp),
            ready_at: parse_time(&status.deployment_ready_timestamp),
            replaces_record: false,
        };
        if is_inherited && is_failing(status) {
            state.inherit_failure(status, specs, sides);
        }
        state
    }

    /// Apache's operator records a template whether or not it could apply it.
    fn inherit_failure(&mut self, status: &FlinkBlueGreenDeploymentStatus, specs: &Specs, sides: &Sides) {
        let Phase::Active(colour) = self.phase else { return };
        let (Some(active), Some(template)) = (sides.live(colour), specs.record.as_ref().and_then(|it| it.spec.side()))
        else {
            return;
        };
        let has_other = sides.live(colour.other()).is_some();
        // When it aborts a patch, it calls the side active that it had abandoned before.
        if has_other && is_suspended(active.spec()) && !is_suspended(template) {
            self.phase = Phase::Active(colour.other());
        } else if !has_other && Change::of_deployment(active.spec(), template).class <= Class::Record {
            return;
        }
        self.backlog = Some(Backlog::Aborted(status.error.clone().unwrap_or_default()));
    }

    pub fn is_aborted(&self) -> bool {
        matches!(self.backlog, Some(Backlog::Aborted(_)))
    }

    pub fn encode(
        &self,
        status: &mut FlinkBlueGreenDeploymentStatus,
        specs: &Specs,
        spec: &FlinkBlueGreenDeploymentSpec,
        now: Millis,
    ) {
        use BlueGreenState::*;
        status.blue_green_state = Some(match (&self.phase, &self.trigger_id) {
            (Phase::Initial, _) => InitializingBlue,
            (Phase::Active(Blue), None) => ActiveBlue,
            (Phase::Active(Green), None) => ActiveGreen,
            (Phase::Active(Blue), Some(_)) => SavepointingBlue,
            (Phase::Active(Green), Some(_)) => SavepointingGreen,
            (Phase::Moving(Blue, _), _) => TransitioningToBlue,
            (Phase::Moving(Green, _), _) => TransitioningToGreen,
        });
        status.savepoint_trigger_id.clone_from(&self.trigger_id);
        store_time(&mut status.abort_timestamp, self.abort_at);
        store_time(&mut status.deployment_ready_timestamp, self.ready_at);

        let move_ = if let Phase::Moving(_, move_) = &self.phase { Some(move_.clone()) } else { None };
        let note = Note {
            move_,
            backlog: self.backlog.clone(),
            savepoint: self.attempts.clone(),
            amended: self.amended.clone(),
        };
        let spec = match &specs.record {
            _ if self.replaces_record => spec,
            Some(record) if record.weir.clone().unwrap_or_default() != note => &record.spec,
            _ => return,
        };
        status.last_reconciled_spec = Some(note.before(spec));
        if self.replaces_record {
            store_time(&mut status.last_reconciled_timestamp, Some(now));
        }
    }
}

/// Gives a record of Apache's a note, so that a failure which Weir reports is not later taken for an inherited one.
pub fn claim_failure(status: &mut FlinkBlueGreenDeploymentStatus, specs: &Specs) {
    if let Some(record) = specs.record.as_ref().filter(|record| record.weir.is_none()) {
        status.last_reconciled_spec = Some(Note::default().before(&record.spec));
    }
}

pub fn is_failing(status: &FlinkBlueGreenDeploymentStatus) -> bool {
    status.job_status.as_ref().and_then(|job| job.state) == Some(JobState::Failing)
}

/// Apache's operator stores a first start, a patch and a switch alike. It leaves an abandoned side suspended.
fn inherited_move(to: Colour, sides: &Sides, backlog: &mut Option<Backlog>) -> Phase {
    let has_old = sides.live(to.other()).is_some_and(|old| !is_suspended(old.spec()));
    let way = match sides.live(to) {
        Some(_) if has_old => Way::Switch(Switch::default()),
        Some(side) if to == Blue && !side.has_been_stable() => Way::InPlace(Scope::First),
        Some(_) => Way::InPlace(Scope::Whole),
        None => {
            *backlog = Some(Backlog::Pending);
            return Phase::Active(if has_old { to.other() } else { to });
        }
    };
    Phase::Moving(to, Move { id: None, way })
}

/// The epoch means unset.
fn parse_time(text: &Option<String>) -> Option<Millis> {
    time::parse(text.as_deref()?).filter(|time| *time != 0)
}

fn store_time(text: &mut Option<String>, time: Option<Millis>) {
    // A configured period may end after the last time that can be written.
    let stamp = Timestamp::from_millisecond(time.unwrap_or(0)).unwrap_or(Timestamp::MAX);
    if text.is_none() || parse_time(text) != time {
        *text = Some(stamp.to_string());
    }
}
