//! What `status` shows of one resource.

use jiff::Timestamp;
use kube::ResourceExt;
use serde::Serialize;
use serde_json::Value;
use weir_api::{FlinkStateSnapshot, SnapshotState, UpgradeMode};
use weir_core::config::{TextMap, autoscaler, keys, parse_map};

use super::figures::{Figures, Newest};
use super::snapshot;
use super::summary::{Figure, Summary, stored_json};
use super::words::{self, age, age_or_dash, or_dash};
use super::workload::{Family, Workload};
use crate::kind::Kind;
use crate::output;

const SNAPSHOTS_SHOWN: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    #[serde(flatten)]
    pub summary: Summary,
    job_id: Option<String>,
    job_started: Option<Timestamp>,
    upgrade_mode: Option<UpgradeMode>,
    session_cluster: Option<String>,
    checkpoint_path: Figure<String>,
    /// Where the run started from or, once it has ended, where the next will.
    restore_point: Option<String>,
    scaling: Option<Scaling>,
    /// Newest first; unset if they cannot be read.
    snapshots: Option<Vec<Snapshot>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Scaling {
    parallelism: Option<i32>,
    autoscaler: &'static str,
    /// By vertex id.
    overrides: TextMap,
}

#[derive(Serialize)]
struct Snapshot {
    name: Option<String>,
    #[serde(rename = "type")]
    type_: &'static str,
    state: SnapshotState,
    time: Option<Timestamp>,
    path: Option<String>,
}

impl Detail {
    /// `decisions` is the data of the autoscaler's ConfigMap.
    pub fn of(
        family: &Family,
        figures: &Figures,
        snapshots: Option<&[FlinkStateSnapshot]>,
        decisions: Option<&TextMap>,
    ) -> Self {
        let head = family.head;
        let runner = family.runner().unwrap_or(head);
        let job = runner.job_status().filter(|_| !head.is_session_cluster());
        let summary = Summary::of(family, figures);
        let progress = match head {
            Workload::SessionJob(it) => {
                it.status.as_ref().and_then(|it| serde_json::from_str(it.restore_point.as_ref()?).ok())
            }
            _ => stored_json(family, "weir-restore-point"),
        };
        let stored_path = progress.and_then(|progress: Value| Some(progress["newest"]["path"].as_str()?.to_owned()));
        let checkpoint_path = match &figures.checkpoint {
            Some(Newest::At { path: Some(path), .. }) => Figure::Flink(path.clone()),
            Some(_) => Figure::None,
            None => Figure::of(summary.checkpoint_time.is_stale(), None, stored_path),
        };
        Self {
            summary,
            job_id: job.and_then(|job| job.job_id.clone()),
            job_started: job.and_then(|job| words::millis(job.start_time.as_ref()?.parse().ok()?)),
            upgrade_mode: head.controls().job.map(|job| job.upgrade_mode()),
            session_cluster: head.needs().pop().filter(|_| head.kind() == Kind::SessionJob),
            checkpoint_path,
            restore_point: runner.restore_point(),
            scaling: Scaling::of(runner, decisions),
            snapshots: snapshots.map(|all| Snapshot::all(head, runner, all)),
        }
    }

    pub fn text(&self, now: Timestamp) -> String {
        let it = &self.summary;
        let since = it.readiness.since.map(|since| format!(", for {}", age(since, now))).unwrap_or_default();
        let started = self.job_started.map(|time| format!("started {} ago", age(time, now)));
        let job = [it.job_state.map(|it| it.to_string()), self.job_id.clone(), started];
        let shown = |cell: String| Some(cell).filter(|cell| cell != "-");
        let path = shown(self.checkpoint_path.cell(|path| output::plain(path))).filter(|path| path != "?");
        let plain = |text: &Option<String>| text.as_deref().map(output::plain);
        let fields = [
            ("Name", Some(it.title())),
            ("Namespace", Some(it.namespace.clone())),
            ("State", Some(format!("{} ({}){since}", it.readiness.painted(), words::line(&it.readiness.reason)))),
            ("Message", Some(words::line(&it.readiness.message))),
            ("Colour", it.colours()),
            ("Job", Some(output::plain(&job.into_iter().flatten().collect::<Vec<_>>().join(", ")))),
            ("Upgrade mode", self.upgrade_mode.map(|mode| mode.to_string())),
            ("Cluster", plain(&self.session_cluster)),
            ("Flink", plain(&it.flink_version)),
            ("Image", plain(&it.image)),
            ("TaskManagers", shown(it.task_managers.cell(u64::to_string))),
            ("Restarts", shown(it.restarts.cell(u64::to_string))),
            ("Checkpoint", shown(it.checkpoint_age(now, " ago"))),
            ("Checkpoint path", path),
            ("Restore point", plain(&self.restore_point)),
            ("Scaling", self.scaling.as_ref().map(Scaling::text)),
        ];
        let rows = fields
            .into_iter()
            .filter_map(|(label, value)| Some(vec![format!("{label}:"), value.filter(|value| !value.is_empty())?]));
        output::table(rows)
            + &words::section("Snapshots:", &Snapshot::table(self.snapshots.as_deref().unwrap_or_default(), now))
    }
}

impl Scaling {
    fn of(runner: &Workload, decisions: Option<&TextMap>) -> Option<Self> {
        let (job, config) = (runner.controls().job?, runner.config());
        // The operator's defaults can turn it on too, which only its ConfigMap betrays.
        let is_on =
            if config.is_set(&autoscaler::ENABLED) { config.get(&autoscaler::ENABLED) } else { decisions.is_some() };
        let decided = decisions.filter(|_| is_on).and_then(|data| parse_map(data.get("parallelismOverrides")?));
        let mut overrides = config.get(&keys::PARALLELISM_OVERRIDES);
        overrides.extend(decided.into_iter().flatten());
        let autoscaler = match (is_on, config.get(&autoscaler::SCALING_ENABLED)) {
            (false, _) => "off",
            (true, false) => "advising",
            (true, true) => "on",
        };
        Some(Self { parallelism: job.parallelism.filter(|count| *count > 0), autoscaler, overrides })
    }

    fn text(&self) -> String {
        let vertex = |(id, count): (&String, &String)| format!("{}={count}", id.get(..8).unwrap_or(id));
        let vertices: Vec<_> = self.overrides.iter().map(vertex).collect();
        let parts = [
            self.parallelism.map(|count| format!("parallelism {count}")),
            Some(format!("autoscaler {}", self.autoscaler)),
            (!vertices.is_empty()).then(|| format!("vertices {}", vertices.join(" "))),
        ];
        output::plain(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl Snapshot {
    /// The resources, and the history that status holds when those are off.
    fn all(head: &Workload, runner: &Workload, resources: &[FlinkStateSnapshot]) -> Vec<Self> {
        let resources = resources.iter().filter(|it| snapshot::is_of(it, head)).map(|it| Self {
            name: Some(it.name_any()),
            type_: if it.spec.checkpoint.is_some() { "checkpoint" } else { "savepoint" },
            state: snapshot::state(it),
            time: it.creation_timestamp().map(|time| time.0),
            path: snapshot::path(it).map(Into::into),
        });
        let history = runner.job_status().and_then(|job| job.savepoint_info.as_ref()?.savepoint_history.as_ref());
        let history = history.into_iter().flatten().map(|it| Self {
            name: None,
            type_: "savepoint",
            state: SnapshotState::Completed,
            time: it.time_stamp.and_then(words::millis),
            path: it.location.clone(),
        });
        let mut all: Vec<_> = resources.chain(history).collect();
        all.sort_by_key(|it| std::cmp::Reverse(it.time));
        all
    }

    fn table(all: &[Self], now: Timestamp) -> String {
        if all.is_empty() {
            return String::new();
        }
        let header = ["NAME", "TYPE", "STATE", "AGE", "PATH"].map(String::from).to_vec();
        let rows = all.iter().take(SNAPSHOTS_SHOWN).map(|it| {
            let (name, path) = (or_dash(it.name.as_ref()), or_dash(it.path.as_ref()));
            vec![name, it.type_.into(), it.state.to_string(), age_or_dash(it.time, now), path]
        });
        let more = (all.len() > SNAPSHOTS_SHOWN).then(|| format!("and {} older", all.len() - SNAPSHOTS_SHOWN));
        output::table([header].into_iter().chain(rows)) + &more.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use serde_json::json;

    use super::*;
    use crate::live::fixtures::{figures, now, snapshot, stored};

    #[test]
    fn the_detail_has_the_jobs_own_snapshots_and_its_scaling() {
        let orders = stored("autoscaled-last-state-2-2", json!({}));
        let decisions = [("parallelismOverrides".into(), "46114d370e18a7da:2,b71731f1c0df9c30:3".into())].into();
        let snapshots = [snapshot("orders", json!({})), snapshot("other", json!({}))];
        let detail = Detail::of(&Family::new(&orders, []), &figures(), Some(&snapshots), Some(&decisions));
        let expected = "\
Name:              flinkdep/orders
Namespace:         streams
State:             Ready (Running), for 25m
Message:           Status says that the resource is STABLE, the job is RUNNING, the JobManager is READY
Job:               RUNNING, f08192b830c56b1ff543630c9cca1946, started 27m ago
Upgrade mode:      last-state
Flink:             2.2.0
Image:             flink:2.2
TaskManagers:      2
Restarts:          0
Checkpoint:        12s ago
Checkpoint path:   s3://b/chk-9
Scaling:           parallelism 4, autoscaler on, vertices 46114d37=2 b71731f1=3

Snapshots:
  NAME   TYPE        STATE       AGE   PATH
  kept   savepoint   COMPLETED   60m   s3://b/savepoint-1
";
        assert_eq!(strip_str(&detail.text(now())).to_string(), expected);
    }
}
