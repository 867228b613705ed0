//! What to do about a pair of sides, from what has been read. Nothing is changed here.

mod decision;

mod savepoint;

mod active;

mod in_place;
mod switch;

pub use self::decision::Decision;
pub use self::savepoint::WAY_OUT;
use super::context::Context;
use super::record::{Move, Way};
use super::state::{Phase, State};
use crate::engine::Ask;

pub fn decide(ctx: &Context, state: &State) -> Ask<Decision> {
    match &state.phase {
        Phase::Initial => Ok(in_place::first_start(ctx, state)),
        Phase::Active(colour) => active::decide(ctx, state, *colour),
        Phase::Moving(to, Move { id, way: Way::Switch(switch) }) => switch::decide(ctx, state, *to, id, switch),
        Phase::Moving(colour, Move { id, way: Way::InPlace(scope) }) => {
            in_place::decide(ctx, state, *colour, id, *scope)
        }
    }
}
