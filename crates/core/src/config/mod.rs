//! Flink's and the operator's configuration: the layers, typed keys, and the syntax of values.

pub mod autoscaler;
mod collections;
mod file;
mod flink_config;
pub(crate) mod flink_options;
mod key;
pub mod keys;
mod limit;
mod operator_config;
mod ownership;
pub mod settings;
mod units;

pub use collections::{TextMap, format_list, format_map, parse_list, parse_map, parse_maps};
pub use file::{FileError, FileFormat, unreadable_settings};
pub use flink_config::{FlinkConfig, HighAvailability, is_operator_key};
pub(crate) use flink_config::{KUBERNETES_HA_FACTORY, MAX_FLAT_BYTES, flat_bytes};
pub use key::{ConfigValue, GroupName, HandOver, Key, OnCreate, Propagation, ValueError};
pub use limit::Limit;
pub use operator_config::{HADOOP_FILES, LOG_FILES, OperatorConfig};
pub use ownership::is_read_by_weir;
pub use units::{MemorySize, parse_duration, parse_quantity};
