//! Runs the planners on what each released Weir left behind, until they have nothing more to do.

#![cfg(test)]

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, from_value};
use weir_core::config::{FlinkConfig, OperatorConfig, settings};
use weir_forecast::{Course, Dump, Origin, forecast};

const RELEASES: &str = "../../testdata/stored-by-weir";

/// The dump, and a time soon after it was made.
fn open(text: &str) -> (Dump, Timestamp) {
    let list: Value = serde_saphyr::from_str(text).unwrap();
    let items = list["items"].as_array().unwrap();
    let all = |kind: &str| items.iter().filter(|it| it["kind"] == kind).cloned().collect::<Value>();
    let dump = Dump {
        deployments: from_value(all("FlinkDeployment")).unwrap(),
        session_jobs: from_value(all("FlinkSessionJob")).unwrap(),
        blue_greens: from_value(all("FlinkBlueGreenDeployment")).unwrap(),
        workloads: from_value(all("Deployment")).unwrap(),
        config_maps: from_value(all("ConfigMap")).unwrap(),
        ..Dump::default()
    };
    let recorded =
        items.iter().filter_map(|it| it["status"]["reconciliationStatus"]["reconciliationTimestamp"].as_i64());
    (dump, Timestamp::from_millisecond(recorded.max().unwrap()).unwrap() + SignedDuration::from_mins(1))
}

#[test]
fn nothing_is_restarted_and_what_was_under_way_is_finished() {
    // The session job's jar was served over plain HTTP, from a private address.
    let mut operator = OperatorConfig::chart_defaults();
    let allowed = [
        (settings::ARTIFACTS_ALLOWED_SCHEMES.name(), "http"),
        (settings::ARTIFACTS_DISALLOW_RESTRICTED_HOSTS.name(), "false"),
    ];
    operator.overlay(&FlinkConfig::from_iter(allowed).into());
    let (operator, mut found) = (operator.into(), BTreeMap::new());
    let releases = std::fs::read_dir(RELEASES).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir());
    for file in releases.flat_map(|release| std::fs::read_dir(release).unwrap()).map(|it| it.unwrap().path()) {
        let (dump, now) = open(&std::fs::read_to_string(&file).unwrap());
        for it in forecast(&dump, &operator, now) {
            assert!(!it.loses_state && it.obstacle.is_none(), "{file:?}: {it:?}");
            let case = format!("{} {}", file.strip_prefix(RELEASES).unwrap().with_extension("").display(), it.kind);
            found.insert(case, (it.course, it.origin));
        }
    }

    let savepoint = Origin::Path("file:/flink-data/savepoints/savepoint-bb6d52-4ebadebf6d11".into());
    let expected = [
        ("6acebab/blue-green FlinkBlueGreenDeployment", Course::Nothing, None),
        ("6acebab/halfway-through-an-upgrade FlinkDeployment", Course::Finish, Some(savepoint)),
        // Its edit was waiting for an image, and here every image can be pulled.
        ("6acebab/preflight-failed FlinkDeployment", Course::Restart, Some(Origin::NewSavepoint)),
        ("6acebab/running-with-autoscaler FlinkDeployment", Course::Nothing, None),
        ("6acebab/session-job FlinkDeployment", Course::Nothing, None),
        ("6acebab/session-job FlinkSessionJob", Course::Nothing, None),
        ("6acebab/suspended FlinkDeployment", Course::Nothing, None),
    ];
    assert_eq!(found, expected.map(|(case, course, origin)| (case.into(), (course, origin))).into());
}
