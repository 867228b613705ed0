//! Flink's REST API, its ZooKeeper metadata, and the jars that it runs.
//!
//! [`Clients`] owns the connections, and hands out a [`Rest`] for each cluster. Every call has a deadline and a limit
//! on the size of its reply, and none turns a failure into "nothing there".

mod clients;
mod connector;
mod download;
mod jar;
mod pool;
mod rest;
mod tls;
pub mod zookeeper;

pub use clients::{Clients, Route};
pub use download::Download;
pub use jar::Jar;
pub use rest::{JobManagerPod, Rest};
pub use tls::OperatorStores;
