//! Starts the operator's parts in the reverse of the order in which they must stop.

use std::sync::Arc;

use futures::future::join_all;
use tracing::{info, warn};
use weir_api::{FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob, FlinkStateSnapshot};
use weir_core::config::{FlinkConfig, settings};
use weir_flink::{Clients, Route};
use weir_lifecycle::{Resource, Stack};
use weir_runtime::{Health, Metrics, Settings, Watches, connect, has_kind, require_kind};

use crate::blue_green::BlueGreens;
use crate::canary::{Canaries, WithCanaries};
use crate::cluster::Access;
use crate::controller::{Inbox, Limits};
use crate::controllers::Controllers;
use crate::deployment::Deployments;
use crate::election::{self, Terms};
use crate::rollouts::Rollouts;
use crate::session_job::SessionJobs;
use crate::snapshot::Snapshots;
use crate::{collector, index, related};

/// Starts the operator. Whatever has started is on `stack`, even if this fails.
pub async fn start(stack: &mut Stack) -> anyhow::Result<()> {
    info!("starting weir-operator {}", env!("CARGO_PKG_VERSION"));
    // There is a connection to each JobManager, and some container runtimes start a process with room for 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        warn!("cannot raise the limit on open files, which bounds the number of Flink clusters: {error}");
    }
    let supervisor = stack.supervisor();
    let settings = Settings::from_env()?;
    let (config, namespaces) = (settings.config(), settings.namespaces());
    let initial = config.borrow().clone();
    let mut limits = Limits::read(initial.global())?;
    let terms = Terms::read(initial.global(), |name| std::env::var(name).ok())?;

    let health = Health::default();
    health.serve(stack, &initial).await?;
    let metrics = Metrics::start(stack, &initial).await?;
    settings.reload(stack);

    let client = metrics.measure(connect().await?, initial.global());
    let watched = namespaces.borrow().clone();
    // Together, since an API server that has not yet served a kind takes a while over it.
    let ((), session_jobs, blue_green, snapshots) = tokio::try_join!(
        require_kind::<FlinkDeployment>(&client, &watched),
        has_kind::<FlinkSessionJob>(&client, &watched),
        has_kind::<FlinkBlueGreenDeployment>(&client, &watched),
        has_kind::<FlinkStateSnapshot>(&client, &watched),
    )?;

    let (canaries, editing) = Canaries::start(client.clone(), config.clone(), &supervisor);
    stack.push("canaries", editing);
    let rest = Clients::new(Route::detect(&client));
    stack.push("REST clients", RestClients(rest.clone()));

    let watches = Watches::new(client.clone(), namespaces.clone(), supervisor.clone());
    let kinds = Kinds { session_jobs, blue_green, snapshots };
    if !kinds.session_jobs {
        warn!("the FlinkSessionJob CRD is not installed, so no session jobs are run until it is and Weir restarts");
    }
    if !kinds.snapshots {
        warn!("the FlinkStateSnapshot CRD is not installed, so snapshots go into status until it is and Weir restarts");
    }
    if !kinds.blue_green {
        warn!("the FlinkBlueGreenDeployment CRD is not installed, so none is run until it is and Weir restarts");
    }
    let inboxes = watch_everything(stack, &watches, initial.global(), kinds).await?;
    // Before the controllers, so that the Lease is released only once they have drained.
    if let Some(terms) = terms {
        let (leadership, candidacy) = election::stand(client.clone(), terms, &supervisor).await?;
        stack.push("leader election", candidacy);
        limits = limits.under(leadership);
    }
    let canaries = canaries.under(limits.leadership());
    stack.push("collector", collector::start(client.clone(), namespaces.clone(), limits.leadership(), &supervisor));
    let (clusters, jobs) = (&inboxes.deployments, inboxes.session_jobs.as_ref());
    let rollouts = Arc::new(Rollouts::new(client.clone(), config.clone(), namespaces, clusters, jobs));
    let (reported, leadership) = (Arc::downgrade(&rollouts), limits.leadership());
    metrics
        .report(move |page| reported.upgrade().filter(|_| leadership.is_held()).iter().for_each(|it| it.report(page)));
    let access = Access {
        client,
        rollouts,
        shared: Arc::default(),
        config,
        rest,
        deployments: inboxes.deployments.store(),
        session_jobs: inboxes.session_jobs.as_ref().map(Inbox::store),
        snapshots: inboxes.snapshots.as_ref().map(Inbox::store),
    };
    let controllers = Controllers::new(limits, metrics, initial.global(), supervisor.clone());
    let cluster_notifier = inboxes.deployments.notifier();
    let reconciler = WithCanaries { reconciler: Deployments(access.clone()), canaries: canaries.clone() };
    stack.push("FlinkDeployment controller", controllers.start(reconciler, inboxes.deployments));
    if let Some(inbox) = inboxes.session_jobs {
        let reconciler = SessionJobs { access: access.clone(), cluster_notifier };
        let reconciler = WithCanaries { reconciler, canaries: canaries.clone() };
        stack.push("FlinkSessionJob controller", controllers.start(reconciler, inbox));
    }
    if let Some(inbox) = inboxes.blue_green {
        stack.push("FlinkBlueGreenDeployment controller", controllers.start(BlueGreens(access.clone()), inbox));
    }
    if let Some(inbox) = inboxes.snapshots {
        stack.push("FlinkStateSnapshot controller", controllers.start(Snapshots(access), inbox));
    }

    let failing = watches.clone();
    health.require_ready(move || failing.failing());
    health.require_live(move || watches.hopeless());
    health.require_live(move || canaries.late());
    health.started();
    info!("ready");
    Ok(())
}

/// Which of the kinds that Weir can do without are installed.
#[derive(Clone, Copy)]
struct Kinds {
    session_jobs: bool,
    snapshots: bool,
    blue_green: bool,
}

struct Inboxes {
    deployments: Inbox<FlinkDeployment>,
    session_jobs: Option<Inbox<FlinkSessionJob>>,
    snapshots: Option<Inbox<FlinkStateSnapshot>>,
    blue_green: Option<Inbox<FlinkBlueGreenDeployment>>,
}

/// Returns once everything has been listed, so that no change can slip past the first reconciles.
async fn watch_everything(
    stack: &mut Stack,
    watches: &Watches,
    config: &FlinkConfig,
    kinds: Kinds,
) -> anyhow::Result<Inboxes> {
    let selector = config.text(&settings::LABEL_SELECTOR);
    let mut lists = Vec::new();
    let snapshots = kinds.snapshots.then(|| {
        let (inbox, own) = Inbox::<FlinkStateSnapshot>::watch(watches, selector);
        inbox.store().index_by(index::of_snapshot);
        lists.push(stack.push("FlinkStateSnapshot watch", own).listed());
        inbox
    });
    let session_jobs = kinds.session_jobs.then(|| {
        let (inbox, own) = Inbox::watch(watches, selector);
        inbox.store().index_by(index::of_session_job);
        lists.push(stack.push("FlinkSessionJob watch", own).listed());
        inbox
    });
    let blue_green = kinds.blue_green.then(|| {
        let (inbox, own) = Inbox::watch(watches, selector);
        lists.push(stack.push("FlinkBlueGreenDeployment watch", own).listed());
        inbox
    });
    let (jobs, parents) = (related::session_jobs(session_jobs.as_ref()), blue_green.as_ref().map(Inbox::notifier));
    let (inbox, own) = Inbox::watch_and_tell(watches, selector, move |key| {
        jobs(key);
        related::blue_green(parents.as_ref(), key);
    });
    inbox.store().index_by(index::of_deployment);
    lists.extend([
        stack.push("FlinkDeployment watch", own).listed(),
        stack.push("Deployment watch", related::deployments(watches, inbox.notifier())).listed(),
        stack.push("Pod watch", related::pods(watches, inbox.notifier())).listed(),
    ]);
    // These only make a repair prompt, and a role that was written for an earlier release does not allow them.
    let optional = watches.optional();
    let hints = [
        stack.push("Service watch", related::services(&optional, inbox.notifier())).listed(),
        stack.push("ConfigMap watch", related::config_maps(&optional, inbox.notifier())).listed(),
    ];
    if config.get(&settings::MANAGE_INGRESS) {
        let owners = blue_green.iter().map(Inbox::notifier).chain([inbox.notifier()]).collect();
        lists.push(stack.push("Ingress watch", related::ingresses(watches, owners)).listed());
    }
    let listed: anyhow::Result<()> = join_all(lists).await.into_iter().collect();
    join_all(hints).await;
    if config.get(&settings::STOP_ON_INFORMER_ERROR) {
        listed?;
    }
    Ok(Inboxes { deployments: inbox, session_jobs, snapshots, blue_green })
}

struct RestClients(Clients);

impl Resource for RestClients {
    async fn close(self) -> anyhow::Result<()> {
        self.0.close().await;
        Ok(())
    }
}
