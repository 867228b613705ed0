//! What the operator must never do about a cluster's high-availability store.

use std::sync::Arc;

use weir_api::{DesiredState, FlinkDeployment, FlinkDeploymentSpec};
use weir_core::config::FlinkConfig;

use crate::api::name_of;
use crate::flink::Store;
use crate::promises::{NO_LOSS, NO_NEEDLESS_STOP};
use crate::sim::{SETTLE_LIMIT, Sim};
use crate::subject::Subject;
use crate::{MINUTE, Time};

/// An outage that began more recently may have begun after the operator looked.
const NOTICE: Time = MINUTE / 2;

fn wanted_store(spec: &FlinkDeploymentSpec) -> Option<Store> {
    let config = FlinkConfig::from_spec(spec.flink_configuration.as_ref());
    config.high_availability().is_on().then(|| Store::of(&config))
}

impl Sim {
    /// Checks a status that has just been stored: no upgrade's stop begins while the new spec's store cannot be read.
    pub fn check_stop_is_of_use(&mut self, after: &FlinkDeployment, before: &FlinkDeployment) {
        if self.truth.now < self.truth.zookeeper_outage.start + NOTICE || !self.truth.is_unreadable(Store::ZooKeeper) {
            return;
        }
        let is_stopping = |resource| {
            let text = Subject::from(resource).record.and_then(|record| record.last_reconciled_spec.as_deref());
            text.is_some_and(|text| text.contains(r#""stop":{"by":"#) && !text.contains(r#""by":"retry""#))
        };
        let subject = Subject::from(after);
        let is_upgrade = after.metadata.deletion_timestamp.is_none()
            && after.spec.job.as_ref().is_none_or(|job| job.state() == DesiredState::Running)
            && subject.lifecycle == Some(weir_api::LifecycleState::Upgrading)
            && subject.readiness.is_some_and(|it| it.reason.as_deref() != Some("ValidationError"));
        let (name, now) = (name_of(&after.metadata), self.truth.now);
        let cluster = self.clusters.get_mut(name).filter(|it| it.job_manager.as_ref().is_some_and(|it| !it.deleting));
        let process = cluster.and_then(|cluster| cluster.endpoint(now));
        let works =
            process.is_some_and(|(it, _)| it.jobs.iter().any(|job| job.tasks_run && job.started + NOTICE < now));
        let is_unreadable = wanted_store(&after.spec).is_some_and(|store| self.truth.is_unreadable(store));
        if is_upgrade && works && is_unreadable && is_stopping(after) && !is_stopping(before) {
            self.truth.trace.fail(NO_NEEDLESS_STOP, format_args!("{name} is stopped while ZooKeeper cannot be read"));
        }
    }

    /// A session cluster's job graphs are all that it has of its jobs. `generation` is the one that was planned from.
    pub fn check_graph_removal(&mut self, name: &Arc<str>, generation: Option<i64>, store: Store) {
        let cluster =
            self.deployments.get(name).filter(|it| it.spec.job.is_none() && it.metadata.generation == generation);
        let has_jobs = self.clusters.get(name).is_some_and(|cluster| cluster.ha[store].contents().job_graph);
        if has_jobs && cluster.is_some_and(|cluster| wanted_store(&cluster.spec) == Some(store)) {
            self.truth.trace.fail(NO_LOSS, format_args!("the jobs of {name} were removed from the store that it uses"));
        }
    }

    /// Stands in for the user who is warned that a session cluster has left its jobs in a store, and deletes them there.
    pub fn clean_up_after_move(&mut self, name: &Arc<str>, spec: &FlinkDeploymentSpec) {
        let outage = &self.truth.zookeeper_outage;
        let was_unreadable = (outage.start..outage.end + SETTLE_LIMIT).contains(&self.truth.now);
        let Some(cluster) = self.clusters.get_mut(name).filter(|_| was_unreadable && spec.job.is_none()) else {
            return;
        };
        for store in [Store::ZooKeeper, Store::OtherZooKeeper] {
            if wanted_store(spec) != Some(store) {
                cluster.ha[store].erase();
            }
        }
    }

    pub fn check_ha_deletion(&mut self, name: &Arc<str>, store: Store) {
        let resource = self.deployments.get(name).filter(|it| it.metadata.deletion_timestamp.is_none());
        let path = resource.map(|it| it.status.as_ref()?.job_status.as_ref()?.upgrade_savepoint_path.as_deref());
        let needed = path.is_some_and(|path| !self.truth.lines.of(name).may_start_from(&path.map(Into::into)));
        if needed && self.clusters.get(name).is_some_and(|it| it.ha[store].contents().newest_checkpoint.is_some()) {
            self.truth.trace.fail(NO_LOSS, format_args!("metadata that a restore needs was deleted"));
        }
    }
}
