//! Prints docs/settings.md. Run it with `just generate`.

use weir_core::config::settings::{ALL, PREFIX, Scope};

const SECTIONS: [(Scope, &str, &str); 5] = [
    (
        Scope::Resource,
        "For each resource",
        "Set these in `spec.flinkConfiguration`, or as defaults in the operator's file.",
    ),
    (
        Scope::Namespace,
        "For each namespace or Flink version",
        "Set these in the operator's file, for all resources or under `default-configuration`.",
    ),
    (Scope::Global, "For the operator", "Set these in the operator's file. A change applies within seconds."),
    (
        Scope::Startup,
        "Read at start-up",
        "Set these in the operator's file. A change needs a restart, which `helm upgrade` does.",
    ),
    (Scope::BlueGreen, "For blue/green deployments", "Set these in a FlinkBlueGreenDeployment's `spec.configuration`."),
];

fn main() {
    println!("<!-- Generated from crates/core/src/config/settings.rs by `just generate`. -->\n\n# Settings\n");
    println!("Every key follows `{PREFIX}`, unless it says otherwise. [Configuration](configuration.md) explains");
    println!("the files, the types of value, and which value wins.");
    for (scope, title, place) in SECTIONS {
        println!("\n## {title}\n\n{place}\n\n| Key | Default | Meaning |\n|---|---|---|");
        let mut settings = Vec::from_iter(ALL.iter().filter(|setting| setting.scope == scope));
        settings.sort_by_key(|setting| setting.names[0]);
        for setting in settings {
            let default = setting.default.map(|text| format!("`{text}`")).unwrap_or_default();
            let mut meaning = setting.description.replace('|', "\\|");
            if let Some(why) = setting.ignored_because {
                meaning = format!("{}: {why}.", meaning.trim_end_matches('.'));
            }
            for old in &setting.names[1..] {
                meaning += &format!(" Formerly {}.", key(old));
            }
            println!("| {} | {default} | {meaning} |", key(setting.names[0]));
        }
    }
}

fn key(name: &str) -> String {
    name.strip_prefix(PREFIX).map_or_else(|| format!("`{name}`, with no prefix"), |rest| format!("`{rest}`"))
}
