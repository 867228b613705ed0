//! Configuration, validation and cluster objects, with no I/O.

pub mod companion;
pub mod config;
pub mod flink;
pub mod hand_over;
pub mod history;
pub mod inspection;
pub mod jar;
pub mod job_id;
mod json;
pub mod json_outline;
pub mod pause;
pub mod protection;
pub mod quoting;
pub mod record;
pub mod redact;
pub mod render;
pub mod savepoint_path;
pub mod schedule;
pub mod secret;
pub mod sql;
pub mod validate;
pub mod version;
pub mod window;
