//! Keeps the rollout groups current from the watches, and requeues the jobs whose turn has come.

use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use kube::{Api, Client, ResourceExt};
use tokio::sync::{OnceCell, watch};
use weir_api::{FlinkDeployment, FlinkSessionJob, JobKind};
use weir_core::config::OperatorConfig;
use weir_plan::rollout::{Groups, Id, Member, Tally};
use weir_plan::{Turn, TurnRequest};
use weir_runtime::{Key, Kind, Namespaces, Page, Store};

use crate::cluster::visit_all;
use crate::controller::{Inbox, Notifier};
use crate::lock::lock;

pub struct Rollouts {
    client: Client,
    config: watch::Receiver<Arc<OperatorConfig>>,
    namespaces: watch::Receiver<Namespaces>,
    deployments: (Store<FlinkDeployment>, Notifier),
    session_jobs: Option<(Store<FlinkSessionJob>, Notifier)>,
    /// With the settings that the members were read by.
    groups: Mutex<(Groups, Option<Arc<OperatorConfig>>)>,
    caught_up: OnceCell<()>,
}

/// A kind whose restarts are counted.
pub trait Counted: Kind {
    const KIND: JobKind;

    fn member(&self, operator: &OperatorConfig, clusters: &Store<FlinkDeployment>) -> Member;
}

impl Counted for FlinkDeployment {
    const KIND: JobKind = JobKind::FlinkDeployment;

    fn member(&self, operator: &OperatorConfig, _: &Store<FlinkDeployment>) -> Member {
        Member::of_deployment(operator, self)
    }
}

impl Counted for FlinkSessionJob {
    const KIND: JobKind = JobKind::FlinkSessionJob;

    fn member(&self, operator: &OperatorConfig, clusters: &Store<FlinkDeployment>) -> Member {
        let key = Key::new(self.namespace().unwrap_or_default(), self.spec.deployment_name.as_deref().unwrap_or(""));
        Member::of_session_job(operator, self, clusters.get(&key).as_deref())
    }
}

impl Rollouts {
    pub fn new(
        client: Client,
        config: watch::Receiver<Arc<OperatorConfig>>,
        namespaces: watch::Receiver<Namespaces>,
        deployments: &Inbox<FlinkDeployment>,
        session_jobs: Option<&Inbox<FlinkSessionJob>>,
    ) -> Self {
        Self {
            client,
            config,
            namespaces,
            deployments: (deployments.store(), deployments.notifier()),
            session_jobs: session_jobs.map(|inbox| (inbox.store(), inbox.notifier())),
            groups: Mutex::default(),
            caught_up: OnceCell::new(),
        }
    }

    pub fn member(&self, resource: &impl Counted) -> Member {
        resource.member(&self.config.borrow().clone(), &self.deployments.0)
    }

    pub fn notice<K: Counted>(&self, key: &Key, resource: Option<&K>) {
        match resource.map(|resource| self.member(resource)) {
            Some(member) => self.with(|groups| groups.insert(member)),
            None => self.with(|groups| groups.remove(&Id::new(K::KIND, &key.namespace, &key.name))),
        }
    }

    /// Ends a reconcile. `news` is a version that the watch may have yet to bring, or whose cluster has changed.
    pub fn finish<K: Counted>(&self, resource: &K, news: Option<&K>) {
        let member = news.map(|resource| self.member(resource));
        self.with(|groups| {
            member.into_iter().for_each(|member| groups.update(member));
            groups.finish(&Id::of(K::KIND, resource.meta()), Timestamp::now().as_millisecond());
        });
    }

    pub async fn ask(&self, member: Member, request: TurnRequest) -> kube::Result<Turn> {
        let is_limited = self.with(|groups| {
            groups.update(member.clone());
            groups.is_limited(&member.id)
        });
        if is_limited {
            self.caught_up.get_or_try_init(|| self.catch_up()).await?;
        }
        Ok(self.with(|groups| groups.ask(member, request, Timestamp::now().as_millisecond())))
    }

    /// The watches may lag behind the last leader's writes. From here on, only this process takes slots.
    async fn catch_up(&self) -> kube::Result<()> {
        let watched = self.namespaces.borrow().clone();
        for namespace in watched.each() {
            self.read::<FlinkDeployment>(namespace).await?;
            self.read::<FlinkSessionJob>(namespace).await?;
        }
        Ok(())
    }

    async fn read<K: Counted>(&self, namespace: Option<&str>) -> kube::Result<()> {
        let client = self.client.clone();
        let api = &match namespace {
            Some(namespace) => Api::<K>::namespaced(client, namespace),
            None => Api::all(client),
        };
        let note = |resource: &K| {
            let member = self.member(resource);
            self.with(|groups| groups.update(member));
        };
        match visit_all(|params| async move { api.list(&params).await }, note).await {
            // Nothing is restarted there either.
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(()),
            outcome => outcome,
        }
    }

    pub fn report(&self, page: &mut Page) {
        let tallies: Vec<_> = self.with(|groups| groups.tallies().map(|(name, it)| (name.to_owned(), it)).collect());
        tallies.into_iter().for_each(|(group, tally)| report(&group, tally, page));
    }

    fn with<T>(&self, change: impl FnOnce(&mut Groups) -> T) -> T {
        let (groups, read_by) = &mut *lock(&self.groups);
        let config = self.config.borrow().clone();
        if !read_by.as_ref().is_some_and(|old| Arc::ptr_eq(old, &config)) {
            let (clusters, jobs) = (self.deployments.0.all(), self.session_jobs.iter().flat_map(|it| it.0.all()));
            clusters.for_each(|resource| groups.insert(self.member(&resource)));
            jobs.for_each(|resource| groups.insert(self.member(&resource)));
            *read_by = Some(config);
        }
        let outcome = change(groups);
        for Id { namespace, name, is_session_job } in groups.take_woken() {
            let notifier =
                if is_session_job { self.session_jobs.as_ref().map(|it| &it.1) } else { Some(&self.deployments.1) };
            notifier.into_iter().for_each(|notifier| notifier.notify(Key::new(&*namespace, &*name)));
        }
        outcome
    }
}

pub fn report(group: &str, tally: Tally, page: &mut Page) {
    let counts = [
        ("Limit", tally.limit),
        ("Restarting", Some(tally.restarting)),
        ("Queued", Some(tally.queued)),
        ("Failed", Some(tally.failed)),
        ("Halted", Some(tally.is_halted.into())),
    ];
    for (metric, count) in counts.into_iter().filter_map(|(metric, count)| Some((metric, count?))) {
        page.system().labelled([("group", group)]).count(format_args!("Rollout_{metric}"), count as u64);
    }
}
