//! The client against fake JobManagers on loopback, with replies recorded from real ones.
#![allow(clippy::unwrap_used)]

mod checkpoints;
mod jobs;
mod metrics;
mod pods;
mod server;
mod snapshots;
mod submit;
mod tls;
mod transport;
mod zookeeper;
