//! Prints charts/weir/start-up-settings.yaml. Run it with `just generate`.

use weir_core::config::settings::{ALL, REPORTERS, is_read_at_start};

fn main() {
    println!("# Generated from crates/core/src/config/settings.rs by `just generate`.");
    println!("# The settings that are read only at start-up, so that a change to one must replace the pods.");
    println!("prefixes:\n  - {REPORTERS}\nkeys:");
    for name in ALL.iter().flat_map(|setting| setting.names).filter(|name| is_read_at_start(name)) {
        println!("  - {name}");
    }
}
