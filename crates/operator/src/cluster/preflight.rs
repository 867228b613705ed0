//! The calls that try a spec out: dry runs, trial pods, and a session job's next jar.

use std::sync::Mutex;
use std::task::Poll;

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, PostParams};
use serde_json::Value;
use weir_api::FlinkDeploymentSpec;
use weir_core::config::FlinkConfig;
use weir_core::render::{self, Rehearsal, TRIAL_LABEL};
use weir_flink::Download;
use weir_plan::objects::{Objection, TrialPod, TrialState};
use weir_plan::{Fault, Source};
use weir_runtime::Kind;

use super::apply::delete;
use super::{Live, code, fault, refused, selecting};
use crate::lock::lock;

/// The jar that is being fetched for a generation of a session job. It is kept between reconciles, until it is submitted.
#[derive(Default)]
pub struct NextJar(Mutex<Option<(Option<i64>, Download)>>);

impl NextJar {
    /// Lets go of one that another generation asked for.
    pub fn keep_for(self, generation: Option<i64>) -> Self {
        lock(&self.0).take_if(|(asked_by, _)| *asked_by != generation);
        self
    }

    pub(super) fn take(&self) -> Option<Download> {
        lock(&self.0).take().map(|(_, download)| download)
    }
}

impl<K: Kind> Live<'_, K> {
    pub(super) async fn dry_run(&self, spec: &FlinkDeploymentSpec) -> Vec<Objection> {
        let params = &PostParams { dry_run: true, ..Default::default() };
        let rehearse = |Rehearsal { title, object }| async move {
            let (api, object) = self.dynamic(object).ok()?;
            let error = api.create(params, &object).await.err()?;
            Some(Objection { title, code: code(&error), message: weir_runtime::describe(&error) })
        };
        // A spec that cannot be rendered is refused before it gets here.
        let rehearsals = render::rehearsals(&self.operator, &self.owner, spec).unwrap_or_default();
        join_all(rehearsals.into_iter().map(rehearse)).await.into_iter().flatten().collect()
    }

    pub(super) async fn trial_pods(&self, source: Source) -> Result<Vec<TrialPod>, Fault> {
        let own = selecting(&format!("{TRIAL_LABEL}={}", self.owner.uid), source);
        let mut trial_pods = Vec::new();
        for pod in self.api::<Pod>().list(&own).await.map_err(fault)? {
            trial_pods.extend(match TrialPod::new(&pod, &[]) {
                Some(TrialPod { state: TrialState::Pending, uid, .. }) => {
                    TrialPod::new(&pod, &self.events(&format!("involvedObject.uid={uid}")).await)
                }
                trial_pod => trial_pod,
            });
        }
        Ok(trial_pods)
    }

    pub(super) async fn create_trial_pod(&self, pod: &Value) -> Result<(), Fault> {
        let (api, pod) = self.dynamic(pod.clone())?;
        api.create(&PostParams::default(), &pod).await.map(drop).map_err(refused)
    }

    pub(super) async fn delete_pod(&self, name: &str, uid: &str) -> Result<(), Fault> {
        delete(&self.api::<Pod>(), name, uid, DeleteParams::background().grace_period(0)).await
    }

    /// Starts the download, or says how it has gone. A failure is told once, and the next call starts again.
    pub(super) fn fetch_jar(&self, uri: &str, config: &FlinkConfig) -> Poll<Result<(), String>> {
        let mut slot = lock(&self.next_jar.0);
        slot.take_if(|(_, download)| !download.is_of(uri));
        let start = || Download::start(&self.access.rest, uri, config, self.operator.global());
        let outcome = slot.get_or_insert_with(|| (self.planned_from.meta().generation, start())).1.outcome();
        slot.take_if(|_| matches!(outcome, Poll::Ready(Err(_))));
        outcome
    }
}
