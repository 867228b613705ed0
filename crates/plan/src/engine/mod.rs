//! How a planner is run: it asks for facts, and its plan is stored and carried out. Nothing is decided here.

mod blueprint;
mod effects;
mod facts;
mod fault;
mod flink;
mod ha_store;
mod intervals;
mod query;
mod reconcile;
mod retries;
mod step;

pub use self::blueprint::Blueprint;
pub(crate) use self::effects::{Effects, Wait};
pub(crate) use self::facts::ReadWindow;
pub use self::facts::{Ask, Facts};
pub use self::fault::Fault;
pub(crate) use self::flink::Flink;
pub use self::ha_store::HaStore;
pub(crate) use self::intervals::{FAST_POLL, backoff, poll_interval};
pub use self::query::{Answer, Endpoint, FlinkAnswer, FlinkQuery, Query, Source};
pub use self::reconcile::{Plan, Planner, World, reconcile};
pub use self::retries::Retries;
pub use self::step::{FlinkStep, Step, StepKind};
