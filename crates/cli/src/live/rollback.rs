//! Which revision a rollback goes to, and the patch that puts its spec back.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use weir_core::history::{History, Revision, steered_as};

use super::workload::Workload;
use crate::kind::Kind;

/// Without a number, the latest whose spec is not today's.
pub fn choose(history: &History, number: Option<u32>, workload: &Workload) -> Result<Revision> {
    let kept: Vec<_> = history.revisions.iter().map(|revision| revision.number.to_string()).collect();
    let mut latest_first = history.revisions.iter().rev();
    let chosen = match number {
        Some(number) => {
            latest_first.find(|it| it.number == number).with_context(|| format!("has no revision {number}"))
        }
        None => latest_first.find(|it| patch(workload, it) != json!({})).context("has no revision with another spec"),
    };
    chosen.cloned().map_err(|why| anyhow::anyhow!("{workload} {why}; --to takes one of: {}", kept.join(", ")))
}

/// The snapshot that a revision ended with.
pub fn state(revision: &Revision) -> Result<&str> {
    let number = revision.number;
    let ending = revision.ending.as_ref();
    let ending =
        ending.with_context(|| format!("revision {number} has not been seen to end, so it has left no snapshot"))?;
    ending.path.as_deref().with_context(|| format!("revision {number} ended with no snapshot that Weir knew of"))
}

/// A merge patch of the job's spec. What steers the job stays as it is, since an old nonce would fire again.
pub fn patch(workload: &Workload, revision: &Revision) -> Value {
    let today = workload.job_spec();
    let mut patch = difference(&today, &steered_as(&revision.spec, &today));
    // A side's Ingress is made from its parent's.
    patch.as_object_mut().filter(|_| workload.kind() == Kind::BlueGreen).and_then(|fields| fields.remove("ingress"));
    patch
}

fn difference(old: &Value, new: &Value) -> Value {
    let (Some(before), Some(after)) = (old.as_object(), new.as_object()) else { return new.clone() };
    let added = after.keys().filter(|key| !before.contains_key(key.as_str()));
    let changed = before.keys().chain(added).filter(|key| old[key] != new[key]);
    changed.map(|key| (key.clone(), difference(&old[key], &new[key]))).collect()
}

#[cfg(test)]
mod tests {
    use weir_core::history::Ending;

    use super::*;
    use crate::live::fixtures::stored;

    fn job(spec: &Value) -> Workload {
        stored("savepoint-running", json!({ "spec": spec }))
    }

    fn revision(number: u32, spec: &Value) -> Revision {
        Revision { number, spec: job(spec).job_spec(), ..Revision::default() }
    }

    #[test]
    fn the_patch_undoes_what_the_job_is_and_leaves_what_steers_it() {
        let old = json!({ "image": "job:1", "restartNonce": 1, "job": { "savepointRedeployNonce": 1, "args": ["a"] } });
        let today = job(&json!({
            "image": "job:2",
            "restartNonce": 7,
            "flinkConfiguration": { "added": "1" },
            "job": { "args": ["a", "b"], "state": "suspended", "upgradeMode": "last-state" },
        }));
        let expected = json!({ "image": "job:1", "flinkConfiguration": { "added": null }, "job": { "args": ["a"] } });
        assert_eq!(patch(&today, &revision(1, &old)), expected);
    }

    #[test]
    fn neither_spelling_nor_the_autoscalers_decisions_are_put_back() {
        let config = |entries: Value| json!({ "flinkConfiguration": entries });
        let old =
            config(json!({ "job.autoscaler.enabled": "true", "pipeline.jobvertex-parallelism-overrides": "a:9" }));
        let today = job(&config(json!({ "job": { "autoscaler.enabled": true } })));
        assert_eq!(patch(&today, &revision(1, &old)), json!({}));
    }

    #[test]
    fn a_deeply_nested_field_is_visited_once() {
        let nested = |leaf: &str| (0..64).fold(json!(leaf), |inner, _| json!({ "a": inner }));
        assert_eq!(difference(&nested("old"), &nested("new")), nested("new"));
    }

    #[test]
    fn tuned_memory_is_not_put_back() {
        let tuning = json!({ "job.autoscaler.enabled": "true", "job.autoscaler.memory.tuning.enabled": "true" });
        let mut tuned =
            json!({ "flinkConfiguration": tuning, "taskManager": { "resource": { "memory": "123456789" } } });
        tuned["flinkConfiguration"]["taskmanager.memory.managed.fraction"] = "0.1".into();
        assert_eq!(patch(&job(&json!({ "flinkConfiguration": tuning })), &revision(1, &tuned)), json!({}));
    }

    #[test]
    fn the_default_is_the_latest_revision_with_another_spec() {
        let specs = [json!({ "image": "job:1" }), json!({ "image": "job:2" }), json!({ "restartNonce": 5 })];
        let history = History { revisions: (4..).zip(&specs).map(|(n, it)| revision(n, it)).collect(), left: None };
        let chosen = |history, number| choose(history, number, &job(&json!({}))).map_err(|error| error.to_string());
        assert_eq!([None, Some(4)].map(|number| chosen(&history, number).unwrap().number), [5, 4]);
        assert!(chosen(&history, Some(1)).unwrap_err().ends_with("has no revision 1; --to takes one of: 4, 5, 6"));
        let restarted = History { revisions: history.revisions[2..].into(), left: None };
        assert!(chosen(&restarted, None).unwrap_err().contains("no revision with another spec"));
    }

    #[test]
    fn only_a_revision_that_ended_with_a_snapshot_has_state() {
        let ended = |path: Option<&str>| Revision {
            ending: Some(Ending { path: path.map(Into::into), ..Ending::default() }),
            ..Revision::default()
        };
        assert_eq!(state(&ended(Some("/sp/1"))).unwrap(), "/sp/1");
        assert!(state(&ended(None)).unwrap_err().to_string().contains("no snapshot that Weir knew of"));
        assert!(state(&Revision::default()).unwrap_err().to_string().contains("has not been seen to end"));
    }
}
