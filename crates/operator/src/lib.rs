//! The Weir operator: observes, asks the planners, and carries out their steps.

mod blue_green;
mod canary;
mod cluster;
mod collector;
mod controller;
mod controllers;
mod deployment;
mod dropped;
mod election;
mod index;
mod lock;
mod metrics;
mod related;
mod rollouts;
mod session_job;
mod snapshot;
mod startup;

pub use startup::start;
