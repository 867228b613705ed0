//! The harness for scenarios that run against a real cluster, which they reach only through its kubeconfig.
//!
//! A [`Scenario`] gets a [`Namespace`] of its own, creates a [`Manifest`] in it, and drives the resulting
//! [`Deployment`]. The test job's output, as [`Run`]s, shows what became of its state.

pub mod advice;
mod background;
mod deployment;
mod expectations;
mod handle;
mod manifest;
mod manual;
mod namespace;
pub mod object_store;
mod operator;
mod pair;
mod probe;
mod programs;
mod recorder;
mod release;
mod runner;
mod runs;
mod wait;

pub use background::Background;
pub use deployment::Deployment;
pub use expectations::MAIN_CONTAINER;
pub use handle::Handle;
pub use manifest::{Flink, JAR, Manifest};
pub use namespace::{Kind, Namespace};
pub use operator::{CHART, Operator};
pub use pair::Pair;
pub use probe::{Probe, Verdict};
pub use programs::{command, exec, signal, try_command};
pub use release::Release;
pub use runner::{Scenario, kubeconfig, run, run_trials};
pub use runs::{Continuity, Run};
pub use wait::{Progress, say, wait_for, wait_up_to};
