//! How a planner is run: it asks for facts, and its plan is stored and carried out. Nothing is decided here.

mod facts;
mod flink;
mod ha_store;
mod query;
mod reconcile;
mod retries;
mod step;

pub use self::facts::{Ask, Facts};
pub(crate) use self::flink::Flink;
pub use self::ha_store::HaStore;
pub use self::query::{Answer, Endpoint, FlinkAnswer, FlinkQuery, Query};
pub use self::reconcile::{Plan, Planner, World, reconcile};
pub use self::retries::{Fault, Retries};
pub use self::step::{Blueprint, FlinkStep, Step, StepKind};
