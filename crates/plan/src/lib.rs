//! The planners: what to do next for a resource, with no I/O.
//!
//! A planner is a pure function from a resource, a time and some [`Facts`] to a [`Plan`]. It starts with no facts and
//! asks for each one that it needs by returning a [`Query`], so a pass observes only what its decision rests on.
//! [`reconcile`] joins a planner to a [`World`], which is the cluster in the operator and a model in the simulator.

pub mod blue_green;
mod change;
pub mod cluster;
pub mod deployment;
mod engine;
mod event;
pub mod forecast;
mod job;
mod ledger;
mod neighbours;
mod savepoint_path;
pub mod session_job;
pub mod snapshot;
mod status_error;
mod time;
pub mod trial;
mod verdict;

pub use engine::{
    Answer, Ask, Blueprint, Endpoint, Facts, Fault, FlinkAnswer, FlinkQuery, FlinkStep, HaStore, Plan, Planner, Query,
    Retries, Step, StepKind, World, reconcile,
};
pub use event::{Component, Event};
pub use job::ScalingFigures;
pub use neighbours::Neighbours;
pub use time::Uptime;
