//! Prints docs/flink-versions.md. Run it with `just generate`.

use weir_api::FlinkVersion;
use weir_core::version::{Feature, OLDEST_RECOMMENDED, OLDEST_SUPPORTED, metadata_format};

/// What `just e2e matrix` runs.
const TESTED: &str = include_str!("../../../e2e/flink/releases");

fn main() {
    let (oldest, recommended) = (minor(OLDEST_SUPPORTED), minor(OLDEST_RECOMMENDED));
    println!(
        "<!-- Generated from crates/core/src/version.rs by `just generate`. -->

# Flink versions

Name the release that is in the image. To move a job to another, change both lines; Weir then
[takes a savepoint](upgrades.md), even in `last-state` mode.

```yaml
spec:
  image: flink:2.3
  flinkVersion: v2_3
```

Releases before {oldest} are refused, and those before {recommended} get a warning.

## What is tested

`just e2e matrix` takes each release below through a deployment, a savepoint upgrade and a last-state upgrade, as an
application and as a session job. It also takes one job's state through every release from 1.20 on. The other scenarios
run on 1.20 and 2.3.

A release cannot restore state of a higher format, so admission warns of a downgrade to a lower one.

| `flinkVersion` | Tested with | Format of its state |
|---|---|---|"
    );
    for &version in FlinkVersion::ALL.iter().filter(|version| **version >= OLDEST_SUPPORTED) {
        let row = TESTED.lines().find(|row| row.starts_with(&format!("{}.", minor(version))));
        match row.map(|row| Vec::from_iter(row.split(' '))).as_deref() {
            Some([release, java, ..]) => {
                println!("| `{version}` | {release}, on Java {java} | {} |", metadata_format(version));
            }
            _ => println!("| `{version}` | Admitted, but not run | |"),
        }
    }

    println!("\n## What differs\n\n| Releases | Flink | Weir |\n|---|---|---|");
    for &feature in Feature::ALL {
        let last = FlinkVersion::ALL.iter().rfind(|version| feature.is_in(**version));
        let releases = match last.filter(|last| Some(*last) != FlinkVersion::ALL.last()) {
            Some(last) => format!("Up to {}", minor(*last)),
            None => format!("From {}", minor(feature.first())),
        };
        let (what, effect) = feature.description();
        println!("| {releases} | {what} | {effect} |");
    }
}

fn minor(version: FlinkVersion) -> String {
    version.as_str()[1..].replace('_', ".")
}
