//! Which resources affect each other, and so are forecast together.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob};
use weir_plan::session_job::cluster_of;

use crate::Dump;

/// A FlinkDeployment with its session jobs, or a blue/green deployment with its sides.
#[derive(Default)]
pub struct Group<'a> {
    pub deployments: Vec<&'a FlinkDeployment>,
    pub session_jobs: Vec<&'a FlinkSessionJob>,
    pub parent: Option<&'a FlinkBlueGreenDeployment>,
}

pub fn name(meta: &ObjectMeta) -> String {
    meta.name.clone().unwrap_or_default()
}

impl<'a> Group<'a> {
    pub fn all(dump: &'a Dump) -> Vec<Self> {
        let mut groups = BTreeMap::<(String, bool), Self>::new();
        for parent in &dump.blue_greens {
            groups.entry((name(&parent.metadata), true)).or_default().parent = Some(parent);
        }
        let parents: BTreeSet<&str> = dump.blue_greens.iter().filter_map(|it| it.metadata.uid.as_deref()).collect();
        for resource in &dump.deployments {
            let mut owners = resource.metadata.owner_references.iter().flatten();
            let parent = owners.find(|it| parents.contains(it.uid.as_str()));
            let key = parent.map_or_else(|| (name(&resource.metadata), false), |parent| (parent.name.clone(), true));
            groups.entry(key).or_default().deployments.push(resource);
        }
        for job in &dump.session_jobs {
            groups.entry((cluster_of(job, &Default::default()), false)).or_default().session_jobs.push(job);
        }
        groups.into_values().collect()
    }
}
