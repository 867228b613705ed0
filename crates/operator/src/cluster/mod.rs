//! The real world of a reconcile: answers the planner's queries and carries out its steps. Nothing is decided here.

mod apply;
mod batches;
mod budgets;
mod events;
mod ha;
mod hand_over;
mod history;
mod inspection;
mod job_managers;
mod neighbours;
mod objects;
mod observe;
mod pages;
mod preflight;
mod shared;
mod snapshots;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use kube::api::{Api, ListParams, Patch, PatchParams, PostParams};
use kube::{Client, ResourceExt};
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;
use tracing::{debug, info, warn};
use weir_api::{FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::OperatorConfig;
use weir_core::render::Owner;
use weir_flink::Rest;
use weir_plan::rollout::Member;
use weir_plan::{Answer, Endpoint, Event, Fault, Query, Retries, Source, Step, Uptime, World};
use weir_runtime::{Key, Kind, Store};

pub use self::pages::visit_all;
pub use self::preflight::NextJar;
pub use self::shared::SharedCalls;
use crate::controller::Outcome;
use crate::dropped::{Dropped, Reported};
use crate::rollouts::{Counted, Rollouts};

/// What every reconcile shares.
#[derive(Clone)]
pub struct Access {
    pub client: Client,
    pub config: watch::Receiver<Arc<OperatorConfig>>,
    pub rest: weir_flink::Clients,
    pub rollouts: Arc<Rollouts>,
    pub shared: Arc<SharedCalls>,
    pub deployments: Store<FlinkDeployment>,
    /// `None` if their CRD is not installed.
    pub session_jobs: Option<Store<FlinkSessionJob>>,
    /// Likewise.
    pub snapshots: Option<Store<FlinkStateSnapshot>>,
}

/// One reconcile of one resource of kind `K`.
pub struct Live<'a, K> {
    access: &'a Access,
    planned_from: &'a K,
    finalizer: &'static str,
    owner: Owner,
    /// The name of the Flink cluster whose pods the reconcile asks about.
    cluster: String,
    /// That cluster is another resource's.
    is_guest: bool,
    /// The settings in force when the reconcile began.
    pub operator: Arc<OperatorConfig>,
    /// The resource as it was last written or read, if it has been.
    pub newest: Option<Box<K>>,
    stored: Option<Dropped>,
    pub next_jar: NextJar,
    /// For a kind that takes part in rollouts.
    member: Option<fn(&Rollouts, &K) -> Member>,
    /// The first that was used. A reconcile rarely has another, and each takes a dozen settings to make.
    rest: OnceLock<(Endpoint, Rest)>,
}

impl<'a, K: Kind> Live<'a, K> {
    pub fn new(access: &'a Access, resource: &'a K, finalizer: &'static str) -> Self {
        let owner = Owner {
            namespace: resource.namespace().unwrap_or_default(),
            name: resource.name_any(),
            uid: resource.uid().unwrap_or_default(),
        };
        let operator = access.config.borrow().clone();
        Self {
            access,
            planned_from: resource,
            finalizer,
            cluster: owner.name.clone(),
            is_guest: false,
            owner,
            operator,
            newest: None,
            stored: None,
            next_jar: NextJar::default(),
            member: None,
            rest: OnceLock::new(),
        }
    }

    pub fn counted(self) -> Self
    where
        K: Counted,
    {
        Self { member: Some(|rollouts, resource| rollouts.member(resource)), ..self }
    }

    /// For a resource that has no cluster of its own.
    pub fn on_cluster(self, name: &str) -> Self {
        Self { cluster: name.into(), is_guest: true, ..self }
    }

    /// Ends the reconcile.
    pub fn outcome(self, requeue_after: Option<Duration>, retries: &Retries) -> Outcome<K> {
        Outcome { requeue_after, written: self.newest, stored: self.stored, failed: retries.any(), gauges: None }
    }

    fn api<O: Kind>(&self) -> Api<O> {
        Api::namespaced(self.access.client.clone(), &self.owner.namespace)
    }

    fn rest(&self, endpoint: &Endpoint) -> Cow<'_, Rest> {
        let new = || self.access.rest.cluster(&self.owner.namespace, &endpoint.cluster, &endpoint.config);
        let (first, rest) = self.rest.get_or_init(|| (endpoint.clone(), new()));
        if first == endpoint { Cow::Borrowed(rest) } else { Cow::Owned(new()) }
    }

    fn key(&self, name: &str) -> Key {
        Key::new(&self.owner.namespace, name)
    }

    fn current(&self) -> &K {
        self.newest.as_deref().unwrap_or(self.planned_from)
    }

    async fn set_finalizer(&mut self, present: bool) -> Result<(), Fault> {
        let others = self.current().finalizers().iter().map(String::as_str).filter(|name| *name != self.finalizer);
        let finalizers: Vec<_> = others.chain(present.then_some(self.finalizer)).collect();
        let patch =
            json!({ "metadata": { "resourceVersion": self.current().resource_version(), "finalizers": finalizers } });
        let patched = self.api().patch(&self.owner.name, &PatchParams::default(), &Patch::Merge(patch)).await;
        self.newest = Some(Box::new(patched.map_err(changed_or_gone)?));
        Ok(())
    }
}

impl<K: Kind + Reported, Status: Serialize + Send> World<Status> for Live<'_, K> {
    fn uptime(&self) -> Uptime {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Uptime(START.elapsed())
    }

    async fn observe(&mut self, query: &Query) -> Result<Answer, Fault> {
        self.answer(query).await.inspect_err(|fault| warn!("cannot observe: {fault}"))
    }

    async fn store(&mut self, status: Status) -> Result<(), Fault> {
        // The API server takes only the status from this, so the spec need not travel.
        let body = json!({
            "apiVersion": K::api_version(&()),
            "kind": K::kind(&()),
            "metadata": { "name": self.owner.name, "resourceVersion": self.current().resource_version() },
            "status": status,
        });
        let stored = self.api().replace_subresource("status", &self.owner.name, &PostParams::default(), &body).await;
        // Status cannot tell of its own failure. Other codes are of a race, or of an API server that takes no event either.
        if let Some(error) =
            stored.as_ref().err().filter(|error| matches!(code(error), Some(400 | 403 | 413 | 422 | 500)))
        {
            self.record(&Event::of_unstored_status(&weir_runtime::describe(error))).await.ok();
        }
        let stored: K = stored.map_err(changed_or_gone).inspect_err(|fault| log("store the status", fault))?;
        self.stored = Some(Dropped::between(&body["status"], &stored));
        self.newest = Some(Box::new(stored));
        Ok(())
    }

    async fn confirm(&mut self) -> Result<(), Fault> {
        let live: K = self.api().get(&self.owner.name).await.map_err(changed_or_gone)?;
        if live.resource_version() == self.current().resource_version() {
            return Ok(());
        }
        self.newest = Some(Box::new(live)).filter(|live| live.uid() == self.planned_from.uid());
        Err(Fault::Conflict)
    }

    async fn apply(&mut self, step: &Step) -> Result<(), Fault> {
        debug!("about to {}", step.action());
        match self.carry_out(step).await {
            // That has had its one warning.
            Err(fault @ Fault::Refused(_)) if matches!(step, Step::PutHistory(_)) => Err(fault),
            outcome => outcome.inspect_err(|fault| log(step.action(), fault)),
        }
    }

    async fn emit(&mut self, event: &Event) {
        match event.warning {
            true => warn!(reason = event.reason.as_str(), "{}", event.message),
            false => info!(reason = event.reason.as_str(), "{}", event.message),
        }
        // A terminating namespace refuses new events, and that must not hold its deletion up.
        if let Err(fault) = self.record(event).await {
            debug!("cannot record the event: {fault}");
        }
    }
}

fn selecting(labels: &str, source: Source) -> ListParams {
    let params = ListParams::default().labels(labels);
    match source {
        Source::Cache => params.match_any(),
        Source::Live => params,
    }
}

fn log(action: &str, fault: &Fault) {
    match fault {
        Fault::Conflict => debug!("cannot {action}: {fault}"),
        Fault::Refused(_) | Fault::Failed(_) => warn!("cannot {action}: {fault}"),
    }
}

fn code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}

fn fault(error: kube::Error) -> Fault {
    if code(&error) == Some(409) { Fault::Conflict } else { Fault::Failed(weir_runtime::describe(&error)) }
}

/// For a request whose planner has to know whether asking again could help.
fn refused(error: kube::Error) -> Fault {
    match code(&error) {
        Some(400 | 403 | 422) => Fault::Refused(weir_runtime::describe(&error)),
        _ => fault(error),
    }
}

/// For a write to an object that was just seen.
fn changed_or_gone(error: kube::Error) -> Fault {
    if code(&error) == Some(404) { Fault::Conflict } else { fault(error) }
}
