//! What costs a job its state although the operator does just as it is told, and so is in no forecast.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use weir_api::FlinkStateSnapshot;
use weir_core::config::FlinkConfig;
use weir_core::render::Colour;
use weir_core::validate::Problem;
use weir_core::validate::earlier_state::{INITIAL_PATH, is_searched_for, passed_over};
use weir_forecast::Course;

use super::job::{self, Job, Program, Setting};
use super::outlook::Outlook;
use super::resource::{self, Id, Objects};
use crate::kind::{Kind, SNAPSHOT};

pub struct Hazard {
    pub problem: Problem,
    pub loses_state: bool,
}

impl Hazard {
    fn new(object: &Value, field: &str, message: String, loses_state: bool) -> Self {
        Self { problem: Problem::new(job::field(object, field), message), loses_state }
    }
}

pub fn of_edit(old: &Value, new: &Value, outlook: &Outlook) -> Vec<Hazard> {
    let Some((before, after)) = Job::of(old).filter(Job::has_been_deployed).zip(Job::of(new)) else {
        return Vec::new();
    };
    let stateless = (before.is_stateful() && !after.is_stateful() && !outlook.state_lost).then(|| {
        let message = format!(
            "is no longer {}, so every later restart starts with no state; put it back, unless that is meant",
            before.spec.upgrade_mode()
        );
        Hazard::new(new, "spec.job.upgradeMode", message, true)
    });
    let named = after.initial_path().filter(|path| before.initial_path() != Some(path));
    let ignored = named.filter(|path| !outlook.starts_from(path) && outlook.action != Course::Blocked).map(|_| {
        let message = "is ignored, since the job has run; to start from it, also change savepointRedeployNonce";
        Hazard::new(new, INITIAL_PATH, message.into(), false)
    });
    stateless.into_iter().chain(ignored).collect()
}

/// A job that has been deployed and has no manifest, and its initial path.
type Former<'a> = (&'a Id, Option<String>);

/// What exists before the manifests are applied, by what a new resource looks for. Each list is in the order of ids.
#[derive(Default)]
pub struct Surroundings<'a> {
    by_setting: HashMap<(Program<'a>, Setting<'a>), Vec<Former<'a>>>,
    by_name: HashMap<(Program<'a>, &'a str), Vec<Former<'a>>>,
    /// By their namespace and the name of their job.
    snapshots: HashMap<(String, String), Vec<&'a Value>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(objects: &'a Objects, has_manifest: impl Fn(&Id) -> bool) -> Self {
        let mut all = Self::default();
        for (id, object) in objects {
            if id.kind == SNAPSHOT {
                let job = object["spec"]["jobReference"]["name"].as_str().unwrap_or_default();
                all.snapshots.entry((id.namespace.clone(), job.to_owned())).or_default().push(object);
            } else if Kind::named(&id.kind).is_some()
                && !has_manifest(id)
                && !resource::is_owned(object)
                && let Some(job) = Job::of(object).filter(Job::has_been_deployed)
            {
                let former = (id, job.initial_path().map(String::from));
                all.by_setting.entry((job.program(), job.setting())).or_default().push(former.clone());
                all.by_name.entry((job.program(), id.name.as_str())).or_default().push(former);
            }
        }
        all
    }

    pub fn of_creation(&self, id: &Id, new: &Value, config: impl FnOnce() -> FlinkConfig) -> Option<Hazard> {
        let job = Job::of(new).filter(|job| job.is_stateful() || job.initial_path().is_some())?;
        let is_unnoticed = |_: &Hazard| !is_searched_for(&job.spec, &config());
        self.former_self(id, new, &job).or_else(|| self.newer_savepoint(id, new, &job).filter(is_unnoticed))
    }

    /// To Kubernetes, a manifest under another name or namespace is another resource.
    fn former_self(&self, id: &Id, new: &Value, job: &Job) -> Option<Hazard> {
        let same = left_behind(self.by_setting.get(&(job.program(), job.setting())), job);
        let namesake = left_behind(self.by_name.get(&(job.program(), id.name.as_str())), job);
        let (is_same, former) = (same.is_some(), same.or(namesake)?);
        let field = if former.namespace == id.namespace { "metadata.name" } else { "metadata.namespace" };
        let message = format!(
            "{former} {}, but its state does not follow it here; to move it, suspend it and set {} to its savepoint",
            if is_same { "is the same job" } else { "runs the same program" },
            job::field(new, INITIAL_PATH)
        );
        Some(Hazard::new(new, field, message, is_same))
    }

    /// Snapshots outlive their job's resource.
    fn newer_savepoint(&self, id: &Id, new: &Value, job: &Job) -> Option<Hazard> {
        // Those of a blue/green deployment name its sides.
        let names = Colour::ALL.into_iter().map(|colour| colour.name(&id.name)).chain([id.name.clone()]);
        let snapshots = names.filter_map(|name| self.snapshots.get(&(id.namespace.clone(), name))).flatten();
        let snapshots: Vec<_> = snapshots.filter_map(|it| FlinkStateSnapshot::deserialize(*it).ok()).collect();
        let passed = passed_over(&id.kind, &id.name, &job.spec, &snapshots)?;
        Some(Hazard::new(new, INITIAL_PATH, passed.message, passed.is_certain))
    }
}

/// The last of these whose state `job` does not take over. A path of its own is how that is done.
fn left_behind<'a>(alike: Option<&Vec<Former<'a>>>, job: &Job) -> Option<&'a Id> {
    let own = job.initial_path();
    alike?.iter().rfind(|(_, path)| own.is_none() || path.as_deref() == own).map(|(id, _)| *id)
}
