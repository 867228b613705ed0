//! What one reconcile has read so far, keyed by the whole query.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use jiff::tz::TimeZone;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use weir_api::{FlinkDeployment, FlinkDeploymentSpec, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::FlinkConfig;
use weir_core::flink::HaContents;
use weir_core::inspection::Report;
use weir_core::render::Role;

use super::blueprint::Blueprint;
use super::fault::Fault;
use super::ha_store::HaStore;
use super::query::{Answer, FlinkQuery, Query, Source};
use crate::objects::{Budgets, Configuration, Guest, InspectionPod, Log, Objection, Pod, TrialPod, Workload};
use crate::time::Uptime;
use crate::turn::{Turn, TurnRequest};

/// An answer, or the query that must be answered first.
pub type Ask<T> = Result<T, Query>;

#[derive(Debug, Default)]
pub struct Facts {
    /// When the reconcile began.
    began: Uptime,
    facts: Vec<Fact>,
}

#[derive(Debug)]
struct Fact {
    query: Query,
    answer: Answer,
    asked: Uptime,
    answered: Uptime,
}

/// The span in which some reads took place. What they say held at some time within it, and no more is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadWindow {
    pub asked: Uptime,
    pub answered: Uptime,
    /// From the start of the reconcile, when its wall-clock time was taken, to `answered`.
    pub delay: Duration,
}

macro_rules! answer {
    ($facts:expr, $query:expr, $variant:ident) => {
        $facts.find($query, |answer| if let Answer::$variant(value) = answer { Some(value) } else { None })
    };
}

impl Facts {
    pub fn new(began: Uptime) -> Self {
        Self { began, facts: Vec::new() }
    }

    pub fn insert(&mut self, query: Query, answer: Answer, asked: Uptime, answered: Uptime) {
        self.facts.push(Fact { query, answer, asked, answered });
    }

    pub(super) fn has(&self, query: &Query) -> bool {
        self.facts.iter().any(|fact| fact.query == *query)
    }

    pub(super) fn find<'a, T>(&'a self, query: Query, pick: impl FnOnce(&'a Answer) -> Option<T>) -> Ask<T> {
        self.facts.iter().find(|fact| fact.query == query).and_then(|fact| pick(&fact.answer)).ok_or(query)
    }

    pub(crate) fn began(&self) -> Uptime {
        self.began
    }

    /// That of the reads which say whether a JobManager runs, and how its jobs stand.
    pub(crate) fn job_window(&self) -> ReadWindow {
        let reads = self.facts.iter().filter(|fact| {
            use FlinkQuery::{Failure, Jobs};
            matches!(
                fact.query,
                Query::Workload(Role::JobManager) | Query::Pods(_) | Query::Flink(_, Jobs | Failure(_))
            )
        });
        let asked = reads.clone().map(|fact| fact.asked).min().unwrap_or(self.began);
        let answered = reads.map(|fact| fact.answered).max().unwrap_or(self.began);
        ReadWindow { asked, answered, delay: answered.since(self.began) }
    }

    pub(crate) fn workload(&self, role: Role) -> Ask<Option<&Workload>> {
        answer!(self, Query::Workload(role), Workload).map(Option::as_ref)
    }

    pub(crate) fn pods(&self, role: Role) -> Ask<impl Iterator<Item = &Pod>> {
        self.pods_from(Source::Live, role)
    }

    pub(crate) fn cached_pods(&self, role: Role) -> Ask<impl Iterator<Item = &Pod>> {
        self.pods_from(Source::Cache, role)
    }

    pub(crate) fn pods_from(&self, source: Source, role: Role) -> Ask<impl Iterator<Item = &Pod>> {
        Ok(answer!(self, self.freshest(Query::Pods, source), Pods)?.iter().filter(move |pod| pod.role == role))
    }

    /// What has been read live replaces what a cache has said, so that a plan rests on one version.
    fn freshest(&self, query: fn(Source) -> Query, source: Source) -> Query {
        query(if self.has(&query(Source::Live)) { Source::Live } else { source })
    }

    pub(crate) fn config_map(&self) -> Ask<Option<&Configuration>> {
        answer!(self, Query::ConfigMap, ConfigMap).map(Option::as_ref)
    }

    pub(crate) fn mount_failure(&self, pod: &str) -> Ask<Option<&str>> {
        answer!(self, Query::MountFailure { pod: pod.into() }, MountFailure).map(Option::as_deref)
    }

    pub(crate) fn crash_log(&self, pod: &str) -> Ask<&Log> {
        answer!(self, Query::CrashLog { pod: pod.into() }, CrashLog)
    }

    pub(crate) fn log(&self, pod: &str) -> Ask<&Log> {
        answer!(self, Query::Log { pod: pod.into() }, Log)
    }

    pub(crate) fn missing_objects(&self, blueprint: &Blueprint) -> Ask<&[String]> {
        answer!(self, Query::MissingObjects(blueprint.clone()), MissingObjects).map(Vec::as_slice)
    }

    /// What the store that `config` names holds, or why it cannot be read. With high availability off, nothing.
    pub(crate) fn ha(&self, config: &FlinkConfig) -> Ask<Result<HaContents, &str>> {
        self.ha_of(config, None)
    }

    pub(crate) fn ha_of(&self, config: &FlinkConfig, job: Option<&str>) -> Ask<Result<HaContents, &str>> {
        let Some(store) = HaStore::of(config) else { return Ok(Ok(HaContents::default())) };
        let contents = answer!(self, Query::Ha { store, job: job.map(Into::into) }, Ha)?;
        Ok(contents.as_ref().copied().map_err(String::as_str))
    }

    pub(crate) fn ingress(&self) -> Ask<Option<&Ingress>> {
        answer!(self, Query::Ingress, Ingress).map(Option::as_deref)
    }

    pub(crate) fn budgets(&self) -> Ask<&Budgets> {
        answer!(self, Query::Budgets, Budgets)
    }

    pub(crate) fn turn(&self, request: TurnRequest) -> Ask<&Turn> {
        answer!(self, Query::Turn(request), Turn)
    }

    pub(crate) fn session_jobs(&self) -> Ask<&[Guest]> {
        answer!(self, Query::SessionJobs, SessionJobs).map(Vec::as_slice)
    }

    pub(crate) fn last_exception(&self) -> Ask<Option<i64>> {
        answer!(self, Query::LastException, LastException).copied()
    }

    pub(crate) fn autoscaler_state(&self) -> Ask<Option<&ConfigMap>> {
        answer!(self, Query::AutoscalerState, AutoscalerState).map(Option::as_deref)
    }

    pub(crate) fn autoscaler_state_of(&self, name: &str) -> Ask<Option<&ConfigMap>> {
        answer!(self, Query::AutoscalerStateOf(name.into()), AutoscalerState).map(Option::as_deref)
    }

    pub(crate) fn dry_run(&self, spec: &Arc<FlinkDeploymentSpec>) -> Ask<&[Objection]> {
        answer!(self, Query::DryRun(spec.clone()), DryRun).map(Vec::as_slice)
    }

    pub(crate) fn trial_pods(&self, source: Source) -> Ask<&[TrialPod]> {
        answer!(self, self.freshest(Query::TrialPods, source), TrialPods).map(Vec::as_slice)
    }

    pub(crate) fn inspections(&self, source: Source) -> Ask<&[InspectionPod]> {
        answer!(self, self.freshest(Query::Inspections, source), Inspections).map(Vec::as_slice)
    }

    pub(crate) fn report(&self, pod: &str) -> Ask<Option<&Result<Arc<Report>, String>>> {
        answer!(self, Query::Report { pod: pod.into() }, Report).map(Option::as_ref)
    }

    pub(crate) fn history(&self, name: &str) -> Ask<Result<Option<&ConfigMap>, &Fault>> {
        Ok(answer!(self, Query::History(name.into()), History)?.as_ref().map(Option::as_deref))
    }

    pub(crate) fn jar(&self, uri: &str, config: &FlinkConfig) -> Ask<&Poll<Result<(), String>>> {
        answer!(self, Query::Jar { uri: uri.into(), config: config.clone() }, Jar)
    }

    pub(crate) fn deployment(&self, name: &str) -> Ask<Option<&FlinkDeployment>> {
        answer!(self, Query::Deployment(name.into()), Deployment).map(Option::as_deref)
    }

    pub(crate) fn session_job(&self, name: &str) -> Ask<Option<&FlinkSessionJob>> {
        answer!(self, Query::SessionJob(name.into()), SessionJob).map(Option::as_deref)
    }

    pub(crate) fn snapshots_at(&self, path: &str) -> Ask<&[Arc<FlinkStateSnapshot>]> {
        Ok(answer!(self, Query::SnapshotsAt(path.into()), Snapshots)?.as_deref().unwrap_or_default())
    }

    pub(crate) fn snapshots_of(&self, job: &str) -> Ask<Option<&[Arc<FlinkStateSnapshot>]>> {
        answer!(self, Query::SnapshotsOf(job.into()), Snapshots).map(Option::as_deref)
    }

    /// The name of a job that has started from `savepoint`, or is going to.
    pub(crate) fn borrower(&self, savepoint: &str) -> Ask<Option<&str>> {
        Ok(answer!(self, Query::Neighbours(savepoint.into()), Neighbours)?.borrower(savepoint))
    }

    pub(crate) fn time_zone(&self) -> Ask<&TimeZone> {
        answer!(self, Query::TimeZone, TimeZone)
    }
}
