//! The edits that steer a job, as a user would write them.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use weir_api::{DesiredState, JobSpec, JobState, UpgradeMode};
use weir_core::config::{FlinkConfig, HandOver, settings};
use weir_core::history::Revision;
use weir_core::record::deployed_spec;
use weir_forecast::takes_checkpoints;

use super::rollback;
use super::workload::{Controls, Family, Workload};
use crate::kind::Kind;

/// Labels and annotations of the tools that put an edited spec back.
const MANAGERS: [(&str, &str); 4] = [
    ("argocd.argoproj.io/", "Argo CD"),
    ("kustomize.toolkit.fluxcd.io/", "Flux"),
    ("helm.toolkit.fluxcd.io/", "Flux"),
    ("meta.helm.sh/", "Helm"),
];

pub enum Action {
    Suspend,
    Resume { discard_state: bool },
    Restart { discard_state: bool },
    Restore { path: String },
    Rollback { to: Revision, with_state: bool },
}

#[derive(Debug)]
pub struct Edit {
    /// A merge patch of the resource's `spec`.
    pub spec: Value,
    /// What follows from it.
    pub effect: String,
    pub warnings: Vec<String>,
}

impl Edit {
    /// `guests` are the namespace's session jobs, which matter only to the restart of a session cluster.
    pub fn of(action: &Action, family: &Family, guests: &[Workload]) -> Result<Self> {
        let head = family.head;
        ensure!(head.meta().deletion_timestamp.is_none(), "{head} is being deleted");
        head.ensure_not_a_side()?;
        let job = || head.controls().job.with_context(|| format!("{head} has no job of its own"));
        let mut edit = match action {
            Action::Restart { discard_state } if head.is_session_cluster() => {
                restart_session(head, guests, *discard_state)?
            }
            Action::Suspend => suspend(head, &job()?),
            Action::Resume { discard_state } => resume(family, &job()?, *discard_state)?,
            Action::Restart { .. } => restart(head, &job()?)?,
            Action::Restore { path } => restore(head, &job()?, path)?,
            Action::Rollback { to, with_state } => roll_back(head, &job()?, to, *with_state)?,
        };
        if let Some(path) = family.pending_restore() {
            edit = edit.behind_restore(head, action, &path)?;
        }
        edit.spec = head.nest(edit.spec);
        edit.warnings
            .extend(manager(head).map(|tool| format!("{tool} manages {head}; make this edit at its source too")));
        Ok(edit)
    }

    fn new(spec: Value, effect: impl Into<String>) -> Self {
        Self { spec, effect: effect.into(), warnings: Vec::new() }
    }

    fn warn(mut self, warning: Option<impl Into<String>>) -> Self {
        self.warnings.extend(warning.map(Into::into));
        self
    }

    /// A restore that is paused, queued or held by a check still happens, whatever this edit would do with the state.
    fn behind_restore(self, head: &Workload, action: &Action, path: &str) -> Result<Self> {
        const WITHDRAW: &str = "revert job.savepointRedeployNonce and job.initialSavepointPath";
        match action {
            Action::Restore { .. } | Action::Rollback { with_state: true, .. } => Ok(self),
            Action::Rollback { .. } => {
                bail!("{head} has yet to restore {path}, so it would not keep today's state; first {WITHDRAW}")
            }
            Action::Suspend | Action::Resume { .. } | Action::Restart { .. } => {
                let effect = format!("a restore is pending, so the job gives up its state and next starts from {path}");
                Ok(Self { effect, ..self }.warn(Some(format!("to withdraw the restore, {WITHDRAW}"))))
            }
        }
    }

    /// Whether the spec has what this edit sets.
    pub fn holds(&self, workload: &Workload) -> bool {
        contains(&workload.nest(workload.job_spec()), &self.spec)
    }

    /// The edit as a partial manifest, which is also a patch for Kustomize.
    pub fn manifest(&self, workload: &Workload) -> Value {
        let mut manifest = workload.identity();
        manifest["spec"] = self.spec.clone();
        manifest
    }
}

fn contains(whole: &Value, part: &Value) -> bool {
    part.as_object().map_or(whole == part, |fields| fields.iter().all(|(key, part)| contains(&whole[key], part)))
}

fn manager(workload: &Workload) -> Option<&'static str> {
    let meta = workload.meta();
    let keys = || meta.labels.iter().chain(&meta.annotations).flat_map(|map| map.keys());
    MANAGERS.into_iter().find(|(prefix, _)| keys().any(|key| key.starts_with(prefix))).map(|(_, tool)| tool)
}

fn is_stateless(job: &JobSpec) -> bool {
    job.upgrade_mode() == UpgradeMode::Stateless
}

/// The operator compares a nonce with its record, which may still hold one that the spec has dropped.
fn next_nonce(workload: &Workload, nonce: fn(&Controls) -> Option<i64>) -> i64 {
    let used = [nonce(&workload.controls()), workload.recorded_controls().as_ref().and_then(nonce)];
    let next = used.into_iter().flatten().max().unwrap_or(0).checked_add(1);
    next.unwrap_or(if used.contains(&Some(1)) { 2 } else { 1 })
}

/// Whether no savepoint can be taken of it. A blue/green deployment's own status does not say.
fn is_down(head: &Workload) -> bool {
    head.kind() != Kind::BlueGreen && head.job_state() != Some(JobState::Running)
}

fn suspend(head: &Workload, job: &JobSpec) -> Edit {
    let effect = match job.upgrade_mode() {
        UpgradeMode::Savepoint | UpgradeMode::LastState if is_down(head) => {
            "the job is not running, so it keeps its newest restore point"
        }
        UpgradeMode::Stateless => "the job is cancelled",
        UpgradeMode::Savepoint => "the job stops with a savepoint",
        UpgradeMode::LastState => "the job stops, and keeps its newest checkpoint",
    };
    let warning =
        is_stateless(job).then_some("upgradeMode is stateless, so the job keeps no state and will resume empty");
    Edit::new(json!({ "job": { "state": DesiredState::Suspended } }), effect).warn(warning)
}

fn resume(family: &Family, job: &JobSpec, discard_state: bool) -> Result<Edit> {
    let (head, runner) = (family.head, family.runner().unwrap_or(family.head));
    let recorded = runner.recorded_controls();
    // The recorded mode says whether the stop kept anything.
    let kept = recorded
        .as_ref()
        .filter(|it| it.is_suspended())
        .and_then(|it| it.job.as_ref())
        .filter(|job| !is_stateless(job));
    let kept = kept.and_then(|_| runner.restore_point());
    let effect = match kept {
        _ if recorded.is_none() => "the job starts for the first time".into(),
        Some(kept) if !is_stateless(job) => format!("the job starts from {kept}"),
        Some(kept) if job.state() == DesiredState::Suspended && !discard_state => bail!(
            "{head} has state in {kept}, but its upgradeMode is stateless, so it would start empty; \
             set upgradeMode to savepoint or last-state first, or pass --discard-state"
        ),
        _ if is_stateless(job) => "the job starts empty, since upgradeMode is stateless".into(),
        _ => "the job starts with whatever state it was suspended with".into(),
    };
    Ok(Edit::new(json!({ "job": { "state": DesiredState::Running } }), effect))
}

fn restart(head: &Workload, job: &JobSpec) -> Result<Edit> {
    ensure!(job.state() == DesiredState::Running, "{head} is suspended; start it with kubectl weir resume");
    let is_exact = matches!(head, Workload::BlueGreen(pair) if {
        let own: FlinkConfig = pair.spec.configuration.iter().flatten().collect();
        own.get(&settings::BLUE_GREEN_HAND_OVER) == HandOver::Exact
    });
    // With no state to hand over, it is restarted in place.
    let is_pair = head.kind() == Kind::BlueGreen && !(is_exact && is_stateless(job));
    let effect = match job.upgrade_mode() {
        _ if is_pair => "the job switches to its other colour",
        UpgradeMode::Stateless if is_down(head) => "the job is not running, and is started again",
        UpgradeMode::Stateless => "the job is cancelled and started again",
        _ if is_down(head) => {
            "the job is not running, so it starts again from its newest restore point, if Weir can tell which that is"
        }
        UpgradeMode::Savepoint => "the job stops with a savepoint and starts from it",
        UpgradeMode::LastState => "the job starts again from its newest checkpoint",
    };
    let start = job.initial_savepoint_path.as_deref().filter(|_| is_pair);
    let start = start.map_or("empty".into(), |path| format!("from {path}"));
    let warning = is_stateless(job).then(|| format!("upgradeMode is stateless, so the job starts {start}"));
    Ok(Edit::new(json!({ "restartNonce": next_nonce(head, |it| it.restart_nonce) }), effect).warn(warning))
}

fn restart_session(head: &Workload, guests: &[Workload], discard_state: bool) -> Result<Edit> {
    let is_at_risk = |guest: &&Workload| {
        guest.needs() == [head.name()]
            && guest.controls().job.is_some_and(|job| !is_stateless(&job))
            && guest.job_state().is_some_and(|state| !state.is_terminal() && state != JobState::Suspended)
    };
    let (has_ha, deployed) = (head.config().high_availability().is_on(), head.deployment().map(deployed_spec));
    let inherited = FlinkConfig::from_spec(deployed.as_ref().and_then(|spec| spec.flink_configuration.as_ref()));
    let is_recovered =
        |guest: &Workload| has_ha && matches!(guest, Workload::SessionJob(job) if takes_checkpoints(job, &inherited));
    let at_risk = guests.iter().filter(is_at_risk).filter(|guest| !is_recovered(guest));
    let at_risk: Vec<_> = at_risk.map(Workload::to_string).collect();
    let cause: String = if has_ha {
        "high availability recovers only checkpoints, and neither an interval nor a checkpoint is on record".into()
    } else {
        format!("the spec of {head} has no high availability")
    };
    ensure!(
        at_risk.is_empty() || discard_state,
        "{cause}, so a restart may lose the state of {}; suspend those first, or pass --discard-state",
        at_risk.join(", ")
    );
    let spec = json!({ "restartNonce": next_nonce(head, |it| it.restart_nonce) });
    Ok(Edit::new(spec, "the cluster is replaced, and its jobs get no savepoints"))
}

fn restore(head: &Workload, job: &JobSpec, path: &str) -> Result<Edit> {
    let is_suspended = job.state() == DesiredState::Suspended;
    ensure!(
        !(is_suspended && is_stateless(job)),
        "{head} is suspended and its upgradeMode is stateless, so it would resume empty; \
         set upgradeMode to savepoint or last-state first"
    );
    let when = if is_suspended { ", once it is resumed" } else { "" };
    let nonce = next_nonce(head, Controls::redeploy_nonce);
    let spec = json!({ "job": { "initialSavepointPath": path, "savepointRedeployNonce": nonce } });
    let stateless = is_stateless(job).then_some("upgradeMode is stateless, so the next restart drops this state");
    let undone = job.savepoint_redeploy_nonce.map(|old| {
        format!("applying a manifest that still has savepointRedeployNonce: {old} would restore its old path again")
    });
    Ok(Edit::new(spec, format!("the job gives up its state and starts from {path}{when}")).warn(stateless).warn(undone))
}

fn roll_back(head: &Workload, job: &JobSpec, to: &Revision, with_state: bool) -> Result<Edit> {
    let (mut spec, back) = (rollback::patch(head, to), format!("the spec of revision {} is put back", to.number));
    if !with_state {
        let stateless = is_stateless(job).then_some("upgradeMode is stateless, so a restart drops the job's state");
        let state = if stateless.is_some() { "" } else { ", and the job keeps today's state" };
        return Ok(Edit::new(spec, format!("{back}{state}")).warn(stateless));
    }
    let restore = restore(head, job, rollback::state(to)?)?;
    for (field, value) in restore.spec["job"].as_object().into_iter().flatten() {
        spec["job"][field] = value.clone();
    }
    let is_uncertain = to.ending.as_ref().is_some_and(|ending| !ending.is_certain);
    let uncertain = is_uncertain.then_some("that revision may have written a later snapshot, which Weir did not see");
    Ok(Edit { spec, effect: format!("{back}; {}", restore.effect), ..restore }.warn(uncertain))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::fixtures::{session_job, stored};

    const RESUME: Action = Action::Resume { discard_state: false };
    const RESTART: Action = Action::Restart { discard_state: false };

    fn edit(action: &Action, fixture: &str, change: Value) -> Result<Edit> {
        Edit::of(action, &Family::new(&stored(fixture, change), []), &[])
    }

    fn stateless() -> Value {
        json!({ "spec": { "job": { "upgradeMode": "stateless" } } })
    }

    fn restore() -> Action {
        Action::Restore { path: "s3://b/s".into() }
    }

    fn rollback(fixture: &str, with_state: bool) -> Action {
        let ending = weir_core::history::Ending { path: Some("s3://b/s".into()), ..Default::default() };
        let mut spec = stored(fixture, json!({})).job_spec();
        (spec["image"], spec["job"]["args"]) = (json!("job:0"), json!(["old"]));
        Action::Rollback { to: Revision { spec, ending: Some(ending), ..Revision::default() }, with_state }
    }

    #[test]
    fn a_rollback_names_a_snapshot_only_when_asked() {
        let job = |with_state| {
            edit(&rollback("savepoint-running", with_state), "savepoint-running", json!({})).unwrap().spec["job"].take()
        };
        assert_eq!(job(false), json!({ "args": ["old"] }));
        assert_eq!(
            job(true),
            json!({ "args": ["old"], "initialSavepointPath": "s3://b/s", "savepointRedeployNonce": 1 })
        );
    }

    #[test]
    fn an_edit_holds_once_it_is_applied_and_not_before() {
        for fixture in ["savepoint-running", "blue-green-parent"] {
            for action in [Action::Suspend, RESTART, restore(), rollback(fixture, false), rollback(fixture, true)] {
                let edit = edit(&action, fixture, json!({})).unwrap();
                assert!(!edit.holds(&stored(fixture, json!({}))), "{edit:?}");
                assert!(edit.holds(&stored(fixture, json!({ "spec": edit.spec }))), "{edit:?}");
            }
            assert!(edit(&RESUME, fixture, json!({})).unwrap().holds(&stored(fixture, json!({}))));
        }
    }

    #[test]
    fn a_nonce_differs_from_the_specs_and_the_records() {
        for (in_spec, expected) in [(json!(null), 2), (json!(0), 2), (json!(9), 10), (json!(i64::MAX), 2)] {
            let edit = edit(&RESTART, "savepoint-running", json!({ "spec": { "restartNonce": in_spec } }));
            assert_eq!(edit.unwrap().spec, json!({ "restartNonce": expected }));
        }
    }

    #[test]
    fn state_is_not_lost_unasked() {
        for fixture in ["savepoint-suspended", "last-state-suspended"] {
            let refusal = edit(&RESUME, fixture, stateless()).unwrap_err().to_string();
            assert!(refusal.contains("would start empty"), "{refusal}");
            assert!(edit(&Action::Resume { discard_state: true }, fixture, stateless()).is_ok());
            assert!(edit(&RESUME, fixture, json!({})).unwrap().effect.starts_with("the job starts from "));
            assert!(edit(&restore(), fixture, stateless()).unwrap_err().to_string().contains("would resume empty"));
        }
        for action in [Action::Suspend, RESTART, restore()] {
            assert!(edit(&action, "savepoint-running", stateless()).unwrap().warnings[0].contains("stateless"));
            assert!(edit(&action, "savepoint-running", json!({})).unwrap().warnings.is_empty());
        }
    }

    #[test]
    fn no_state_is_promised_while_a_restore_is_pending() {
        let asked = |fixture| json!({ "spec": edit(&restore(), fixture, json!({})).unwrap().spec });
        for fixture in ["savepoint-running", "blue-green-parent"] {
            let refusal = edit(&rollback(fixture, false), fixture, asked(fixture)).unwrap_err().to_string();
            assert!(refusal.contains("has yet to restore s3://b/s"), "{refusal}");
            for action in [Action::Suspend, RESUME, RESTART] {
                let edit = edit(&action, fixture, asked(fixture)).unwrap();
                assert!(
                    edit.effect.contains("gives up its state") && edit.warnings[0].contains("withdraw"),
                    "{edit:?}"
                );
            }
            for action in [restore(), rollback(fixture, true)] {
                assert!(!edit(&action, fixture, asked(fixture)).unwrap().effect.contains("pending"));
            }
        }

        let pair = stored("blue-green-parent", json!({}));
        let side = stored("blue-green-child", asked("savepoint-running"));
        assert!(Edit::of(&rollback("blue-green-parent", false), &Family::new(&pair, [&side]), &[]).is_err());

        let mut done = asked("savepoint-running");
        done["status"] = json!({ "reconciliationStatus": { "lastReconciledSpec": done.to_string() } });
        let effect = edit(&rollback("savepoint-running", false), "savepoint-running", done).unwrap().effect;
        assert!(effect.ends_with("keeps today's state"), "{effect}");
    }

    #[test]
    fn no_savepoint_is_promised_of_a_job_that_does_not_run() {
        for action in [Action::Suspend, RESTART] {
            let effect = |state| {
                let status = json!({ "status": { "jobStatus": { "state": state } } });
                edit(&action, "savepoint-running", status).unwrap().effect
            };
            assert!(effect("RUNNING").contains("with a savepoint"));
            assert!(["RECONCILING", "FAILED"].map(effect).iter().all(|it| it.contains("is not running")));
        }
    }

    #[test]
    fn a_savepoint_in_the_oldest_format_is_state_too() {
        let job =
            json!({ "upgradeSavepointPath": null, "savepointInfo": { "lastSavepoint": { "location": "s3://old" } } });
        let mut change = stateless();
        change["status"] = json!({ "jobStatus": job });
        for (fixture, kept) in [("savepoint-suspended", "s3://old"), ("last-state-suspended", "the checkpoint in")] {
            let refusal = edit(&RESUME, fixture, change.clone()).unwrap_err().to_string();
            assert!(refusal.contains(&format!("has state in {kept}")), "{refusal}");
        }
    }

    #[test]
    fn a_session_cluster_with_stateful_jobs_needs_high_availability_to_restart() {
        let restart = |ha: &str, mode| {
            let shared = stored(
                "session-cluster",
                json!({ "spec": { "flinkConfiguration": { "high-availability.type": ha } } }),
            );
            Edit::of(&RESTART, &Family::new(&shared, []), &[session_job(mode)])
        };
        assert!(restart("NONE", "savepoint").unwrap_err().to_string().contains("the state of sessionjob/clicks"));
        assert!(restart("NONE", "stateless").is_ok() && restart("kubernetes", "savepoint").is_ok());
    }

    #[test]
    fn high_availability_keeps_only_a_job_that_takes_checkpoints() {
        let record = json!({ "spec": { "flinkConfiguration": { "high-availability.type": "kubernetes" } } });
        let status = json!({ "reconciliationStatus": { "lastReconciledSpec": record.to_string() } });
        let shared = stored("session-cluster", json!({ "status": status }));
        let restart = |discard_state: bool, change: Value| {
            let Workload::SessionJob(job) = session_job("savepoint") else { unreachable!() };
            let mut job = json!(job);
            json_patch::merge(&mut job, &change);
            let guests = [Workload::SessionJob(serde_json::from_value(job).unwrap())];
            Edit::of(&Action::Restart { discard_state }, &Family::new(&shared, []), &guests)
        };
        let every = |interval: &str| {
            let config = json!({ "execution.checkpointing.interval": interval });
            json!({ "spec": { "flinkConfiguration": config } })
        };
        let seen = |path: &str| {
            let progress = json!({ "advanced": true, "newest": { "id": 3, "path": path } });
            json!({ "status": { "restorePoint": progress.to_string() } })
        };
        for change in [json!({}), every("0s"), seen("s3://b/savepoint-1")] {
            let refusal = restart(false, change.clone()).unwrap_err().to_string();
            assert!(refusal.contains("only checkpoints") && refusal.contains("sessionjob/clicks"), "{refusal}");
            assert!(restart(true, change).is_ok());
        }
        assert!(restart(false, every("1 min")).is_ok() && restart(false, seen("s3://b/chk-3")).is_ok());
    }

    #[test]
    fn an_edit_that_would_do_nothing_is_refused() {
        let deleted = json!({ "metadata": { "deletionTimestamp": "2026-12-25T09:00:00Z" } });
        for (action, fixture, change, expected) in [
            (RESTART, "savepoint-suspended", json!({}), "kubectl weir resume"),
            (RESTART, "blue-green-child", json!({}), "name flinkbgdep/pair instead"),
            (Action::Suspend, "session-cluster", json!({}), "no job of its own"),
            (Action::Suspend, "savepoint-running", deleted, "being deleted"),
        ] {
            let refusal = edit(&action, fixture, change).unwrap_err().to_string();
            assert!(refusal.contains(expected), "{refusal}");
        }
    }

    #[test]
    fn whatever_could_undo_a_restore_is_named() {
        let managed = json!({
            "metadata": { "labels": { "kustomize.toolkit.fluxcd.io/name": "apps" } },
            "spec": { "job": { "savepointRedeployNonce": 4 } },
        });
        let warnings = edit(&restore(), "savepoint-running", managed).unwrap().warnings.join("\n");
        assert!(warnings.contains("savepointRedeployNonce: 4") && warnings.contains("Flux manages"), "{warnings}");
    }
}
