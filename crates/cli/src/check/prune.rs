//! What a tool that prunes would delete: the resources that have no manifest.

use std::collections::BTreeSet;

use serde_json::Value;
use weir_api::{DesiredState, JobState};

use super::entry::{Edit, Entry};
use super::job::Job;
use super::outlook::Outlook;
use super::resource::{self, Id, Objects};
use crate::kind::Kind;

#[derive(clap::Args)]
pub struct Prune {
    /// Also plan the deletion of the resources that have no manifest, in the manifests' namespaces
    #[arg(long)]
    pub prune: bool,
    /// Prune only the resources that have these labels
    #[arg(short = 'l', long, value_name = "KEY=VALUE", requires = "prune", value_delimiter = ',', value_parser = label)]
    selector: Vec<(String, String)>,
}

fn label(term: &str) -> Result<(String, String), &'static str> {
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let pair = term.split_once("==").or(term.split_once('=')).map(|(key, value)| (key.trim(), value.trim()));
    let pair = pair.filter(|(key, value)| !key.is_empty() && is_plain(key) && is_plain(value));
    pair.map(|(key, value)| (key.into(), value.into())).ok_or("expected labels such as team=orders,tier=prod")
}

impl Prune {
    /// A snapshot is not counted, since the operator and the plugin make most of them.
    pub fn entries(&self, objects: &Objects, namespace: &str, has_manifest: impl Fn(&Id) -> bool) -> Vec<Entry> {
        let is_pruned = |id: &Id, object: &Value| {
            let metadata = &object["metadata"];
            self.prune
                && Kind::named(&id.kind).is_some()
                && !has_manifest(id)
                && !resource::is_owned(object)
                && metadata["deletionTimestamp"].is_null()
                && self.selector.iter().all(|(key, value)| metadata["labels"][key] == **value)
        };
        let (pruned, staying): (Vec<_>, Vec<_>) =
            resource::in_namespace(objects, namespace).partition(|(id, object)| is_pruned(id, object));
        let needed: BTreeSet<_> = staying.iter().filter_map(|(_, it)| it["spec"]["deploymentName"].as_str()).collect();
        let entry = |(id, object): (&Id, &Value)| {
            let outlook = match Job::of(object) {
                Some(job) => of_job(&job, object["status"]["jobStatus"]["state"].as_str()),
                None => Outlook::deleted(needed.contains(&*id.name), needed.contains(&*id.name)),
            };
            Entry::without_manifest(id.clone(), Edit::Removed, outlook)
        };
        pruned.into_iter().map(entry).collect()
    }
}

fn of_job(job: &Job, state: Option<&str>) -> Outlook {
    let is = |wanted: JobState| state == Some(wanted.as_str());
    let has_finished = is(JobState::Finished) && job.spec.state() == DesiredState::Running;
    Outlook::deleted(is(JobState::Running), job.has_been_deployed() && !has_finished)
}
