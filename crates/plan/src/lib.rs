//! The planners: what to do next for a resource, with no I/O.
//!
//! A planner is a pure function from a resource, a time and some [`Facts`] to a [`Plan`]. It starts with no facts and
//! asks for each one that it needs by returning a [`Query`], so a reconcile reads only what its decision rests on.
//! [`reconcile`] joins a planner to a [`World`], which is the cluster in the operator and a model in the simulator.
//!
//! To learn what Weir does with a job in a given case, start at `job/decide`.

// In layers, lowest first. A test fails if any modules import each other in a circle.
mod time;

mod last_read;
mod turn;

pub mod reason;

mod event;
pub mod objects;

mod engine;

mod snapshot_attempt;
mod snapshot_resource;
pub mod state;

pub mod specs;

mod context;

mod inspection;
mod pause;
pub mod rollout;

mod preflight;
mod prologue;
mod reach;
mod scaling;
mod summary;

mod cluster;

mod job;

mod application;
mod session_cluster;

pub mod deployment;
pub mod session_job;

pub mod blue_green;
pub mod snapshot;

pub use engine::{
    Answer, Ask, Blueprint, Endpoint, Facts, Fault, FlinkAnswer, FlinkQuery, FlinkStep, HaStore, Plan, Planner, Query,
    Retries, Source, Step, StepKind, World, reconcile,
};
pub use event::{Component, Event};
pub use job::{HA_PLACEHOLDER, RunProgress, ScalingFigures};
pub use time::{Millis, Uptime};
pub use turn::{Turn, TurnRequest};
