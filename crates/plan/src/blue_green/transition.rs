//! What each decision does to the state, and which event announces it.

use weir_core::render::Colour;

use super::context::{Check, Context};
use super::decide::Decision;
use super::record::{Backlog, Move, Scope, Stage, Switch, SwitchPhase, Way};
use super::state::{Phase, State};
use crate::engine::{Effects, Wait};
use crate::event::{Component, Event};
use crate::reason::Reason;

pub enum Next {
    /// The new state is decided on in the same reconcile.
    Decide(Effects),
    Wait(Wait),
    /// The same, with a check to remember.
    Check(Box<Check>, Wait),
}

pub fn transition(ctx: &Context, state: State, decision: Decision) -> (State, Next) {
    let event = |reason, message| Event::normal(Component::Operator, reason, message);
    let announce = |reason, message| Next::Decide(Effects::none().events([event(reason, message)]));
    let silent = Next::Decide(Effects::none());
    match decision {
        Decision::ApplyInPlace(colour, scope) => {
            let next = match scope {
                Scope::First => announce(Reason::Submit, format!("Starting {}", ctx.name(colour))),
                _ => announce(Reason::SpecChanged, format!("Applying the template to {} in place", ctx.name(colour))),
            };
            (begin(ctx, state, colour, Way::InPlace(scope)), next)
        }
        Decision::Amend(colour) => {
            let edited = ctx.edit(&state).into_iter().flat_map(|edit| &edit.fields);
            let (amended, backlog) = (state.amended.iter().chain(edited).cloned().collect(), state.backlog.clone());
            (State { amended, backlog, ..begin(ctx, state, colour, Way::InPlace(Scope::Patch)) }, silent)
        }
        Decision::BeginSwitch { to, from } => {
            let message = format!("Starting {} from {}", ctx.name(to), from.as_deref().unwrap_or("no state"));
            (
                begin(ctx, state, to, Way::Switch(Switch { from, ..Switch::default() })),
                announce(Reason::Switching, message),
            )
        }
        Decision::BeginHandOver { to, gate, notices } => {
            let switch = Switch { from: Some(gate.to_string()), hand_over: Some(Stage::Starting), ..Switch::default() };
            let message = format!("Starting {}, which waits at a gate until the old job has stopped", ctx.name(to));
            (
                begin(ctx, state, to, Way::Switch(switch)),
                Next::Decide(notices.events([event(Reason::Switching, message)])),
            )
        }
        Decision::Advance(stage, from) => {
            let path = from.as_deref().unwrap_or_default();
            let notice = match &stage {
                Stage::Opened => {
                    Some(event(Reason::HandingOver, format!("The old job has stopped; opening the gate with {path}")))
                }
                Stage::Recalling { cause, .. } => Some(Event::warning(
                    Component::Operator,
                    Reason::FallingBack,
                    format!("The new side has failed. {cause}"),
                )),
                _ => None,
            };
            (advance(ctx, state, stage, from), Next::Decide(Effects::none().events(notice)))
        }
        Decision::Enter(phase) => (enter(state, phase), silent),
        Decision::CallOff(phase) => {
            (enter(State { backlog: state.backlog.or(Some(Backlog::Pending)), ..state }, phase), silent)
        }
        Decision::Abort { back_to, cause } => {
            (enter(State { backlog: Some(Backlog::Aborted(cause)), ..state }, Phase::Active(back_to)), silent)
        }
        Decision::Retire { ready_at } => {
            (switching(State { ready_at: Some(ready_at), ..state }, SwitchPhase::Retiring), silent)
        }
        Decision::FinishSwitch(to) => (
            enter(state, Phase::Active(to)),
            announce(Reason::Switched, format!("{} is now the active side", ctx.name(to))),
        ),

        Decision::Stay(wait) => {
            let replaces_record = state.replaces_record || (ctx.specs.outdated && !ctx.has_work(&state));
            (State { trigger_id: None, attempts: None, replaces_record, ..state }, Next::Wait(wait))
        }
        Decision::Wait(wait) => (state, Next::Wait(wait)),
        Decision::AwaitCheck(check, wait) => {
            (State { trigger_id: None, attempts: None, ..state }, Next::Check(check, wait))
        }
        Decision::AwaitSavepoint { trigger_id, attempts, wait } => {
            (State { trigger_id, attempts: Some(attempts), ..state }, Next::Wait(wait))
        }
        Decision::AwaitSide { abort_at, wait } => (
            switching(State { abort_at: Some(abort_at), ready_at: None, ..state }, SwitchPhase::Starting),
            Next::Wait(wait),
        ),
        Decision::Overlap { ready_at, phase, wait } => {
            (switching(State { ready_at: Some(ready_at), ..state }, phase), Next::Wait(wait))
        }
    }
}

/// Records the spec, along with how it is going to be applied.
fn begin(ctx: &Context, state: State, colour: Colour, way: Way) -> State {
    let phase = Phase::Moving(colour, Move { id: Some(ctx.fresh_id("move")), way });
    enter(State { replaces_record: true, backlog: None, amended: Default::default(), ..state }, phase)
}

fn advance(ctx: &Context, state: State, stage: Stage, from: Option<String>) -> State {
    let Phase::Moving(to, _) = state.phase else { return state };
    let id = ctx.fresh_id(&format!("{:?}", std::mem::discriminant(&stage)));
    let way = Way::Switch(Switch { from, hand_over: Some(stage), ..Switch::default() });
    enter(state, Phase::Moving(to, Move { id: Some(id), way }))
}

/// Nothing that was measured or triggered in one phase holds in the next.
fn enter(state: State, phase: Phase) -> State {
    State { phase, abort_at: None, ready_at: None, trigger_id: None, attempts: None, ..state }
}

fn switching(mut state: State, phase: SwitchPhase) -> State {
    if let Phase::Moving(_, Move { way: Way::Switch(switch), .. }) = &mut state.phase {
        switch.phase = phase;
    }
    state
}
