//! Edits each canary now and then, and notices when no reconcile follows.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use tracing::warn;
use weir_core::config::OperatorConfig;
use weir_core::config::settings::CANARY_TIMEOUT;
use weir_lifecycle::{Supervisor, Task};
use weir_runtime::{Key, describe};

use super::Canary;
use crate::election::Leadership;
use crate::lock::lock;

/// A timeout of zero must not turn into a flood of writes.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(100);

/// Every canary that a controller has met.
#[derive(Clone)]
pub struct Canaries {
    config: watch::Receiver<Arc<OperatorConfig>>,
    probes: Arc<Mutex<Vec<Weak<Probe>>>>,
    newcomer: Arc<Notify>,
    leadership: Leadership,
}

/// Keeps one canary probed. It lives in the resource's memory, so deletion forgets the canary.
pub struct Registration(Arc<Probe>);

struct Probe {
    kind: ApiResource,
    key: Key,
    uid: Option<String>,
    leadership: Leadership,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The generation and the nonce that the last reconcile saw.
    seen: (i64, i64),
    /// When an edit was last tried.
    tried: Option<Instant>,
    /// The generation that the last successful edit made, and when it first did.
    awaited: Option<(i64, Instant)>,
}

impl Registration {
    pub(super) fn saw(&self, canary: &impl Canary) {
        lock(&self.0.state).seen = seen(canary);
    }
}

fn seen(canary: &impl Canary) -> (i64, i64) {
    (canary.meta().generation.unwrap_or(0), canary.restart_nonce().unwrap_or(0))
}

impl Canaries {
    /// Starts the task that edits the canaries.
    pub fn start(
        client: Client,
        config: watch::Receiver<Arc<OperatorConfig>>,
        supervisor: &Supervisor,
    ) -> (Self, Task) {
        let canaries =
            Self { config, probes: Arc::default(), newcomer: Arc::default(), leadership: Leadership::default() };
        let own = canaries.clone();
        let task = supervisor.spawn("canaries", |stop| async move {
            stop.run_until_cancelled(own.keep_editing(client)).await;
            Ok(())
        });
        (canaries, task)
    }

    /// The canaries that the result meets are edited only while `leadership` holds.
    pub fn under(self, leadership: Leadership) -> Self {
        Self { leadership, ..self }
    }

    /// Names a canary whose edit has gone without a reconcile for too long.
    pub fn late(&self) -> Option<String> {
        let limit = self.timeout();
        let late = self.probes().into_iter().find(|probe| {
            let State { seen: (seen, _), awaited, .. } = *lock(&probe.state);
            awaited.is_some_and(|(generation, since)| seen < generation && since.elapsed() > limit)
        });
        late.map(|probe| format!("canary {} has had no reconcile since it was edited", probe.key))
    }

    pub(super) fn register<K: Canary>(&self, canary: &K) -> Registration {
        let probe = Arc::new(Probe {
            kind: ApiResource::erase::<K>(&()),
            key: Key::of(canary.meta()),
            uid: canary.uid(),
            leadership: self.leadership.clone(),
            state: Mutex::new(State { seen: seen(canary), ..State::default() }),
        });
        lock(&self.probes).push(Arc::downgrade(&probe));
        self.newcomer.notify_one();
        Registration(probe)
    }

    fn timeout(&self) -> Duration {
        self.config.borrow().global().get(&CANARY_TIMEOUT).max(SHORTEST_TIMEOUT)
    }

    fn probes(&self) -> Vec<Arc<Probe>> {
        let mut probes = lock(&self.probes);
        probes.retain(|probe| probe.strong_count() > 0);
        probes.iter().filter_map(Weak::upgrade).collect()
    }

    async fn keep_editing(self, client: Client) {
        loop {
            let period = self.timeout();
            let mut pause = period;
            for probe in self.probes() {
                let tried = lock(&probe.state).tried;
                match tried.and_then(|tried| period.checked_sub(tried.elapsed())) {
                    Some(left) => pause = pause.min(left),
                    None => probe.edit(client.clone()).await,
                }
            }
            let _ = timeout(pause, self.newcomer.notified()).await;
        }
    }
}

impl Probe {
    async fn edit(&self, client: Client) {
        let (_, nonce) = lock(&self.state).seen;
        // Until a reconcile sees this edit, repeating it changes nothing.
        let spec = json!({"restartNonce": nonce.wrapping_add(1)});
        let edit = Patch::Merge(json!({"metadata": {"uid": self.uid}, "spec": spec}));
        let api = Api::<DynamicObject>::namespaced_with(client, &self.key.namespace, &self.kind);
        let edited = self.leadership.guard(api.patch(&self.key.name, &PatchParams::default(), &edit)).await;

        let (mut state, now) = (lock(&self.state), Instant::now());
        state.tried = Some(now);
        let Some(edited) = edited else {
            state.awaited = None;
            return;
        };
        match edited.map(|canary| canary.metadata.generation.unwrap_or(0)) {
            Ok(generation) if state.awaited.is_some_and(|(same, _)| same == generation) => {}
            Ok(generation) => state.awaited = Some((generation, now)),
            // A restart cannot cure the API server, so this is not lateness.
            Err(error) => {
                state.awaited = None;
                warn!("cannot edit canary {}: {}", self.key, describe(&error));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use weir_api::FlinkDeployment;
    use weir_core::config::FlinkConfig;
    use weir_lifecycle::Resource;
    use weir_runtime::testing::{ApiServer, alive_tasks, eventually};

    use super::*;

    const PLURAL: &str = "flinkdeployments";

    fn stored(server: &ApiServer) -> FlinkDeployment {
        serde_json::from_value(server.get(PLURAL, "ns", "canary").unwrap()).unwrap()
    }

    async fn late_canary() -> (ApiServer, Canaries, Task, Registration) {
        let server = ApiServer::start().await;
        server.put(PLURAL, json!({"metadata": {"namespace": "ns", "name": "canary"}}));
        let mut config = FlinkConfig::default();
        config.set(CANARY_TIMEOUT.name(), "100ms");
        let config = watch::channel(Arc::new(config.into())).1;
        let (canaries, task) = Canaries::start(server.client(), config, &Supervisor::default());
        let registration = canaries.register(&stored(&server));
        eventually("lateness", || canaries.late().is_some()).await;
        (server, canaries, task, registration)
    }

    #[tokio::test]
    async fn a_canary_is_late_until_a_reconcile_sees_its_edit() {
        let (server, canaries, _task, registration) = late_canary().await;
        assert_eq!(stored(&server).spec.restart_nonce, Some(1));
        registration.saw(&stored(&server));
        assert_eq!(canaries.late(), None);
        eventually("the next edit", || stored(&server).spec.restart_nonce == Some(2)).await;
    }

    #[tokio::test]
    async fn an_api_outage_is_not_lateness() {
        let (server, canaries, _task, _registration) = late_canary().await;
        server.refuse(PLURAL, Some(503));
        eventually("the failed edit", || canaries.late().is_none()).await;
    }

    #[tokio::test]
    async fn a_former_leader_edits_nothing() {
        let (server, canaries, _task, registration) = late_canary().await;
        drop(registration);
        let lapsed = Leadership::until(watch::channel(Some(Instant::now())).1);
        let registration = canaries.under(lapsed).register(&stored(&server));
        eventually("its turn", || lock(&registration.0.state).tried.is_some()).await;
        assert_eq!(stored(&server).spec.restart_nonce, Some(1));
    }

    #[tokio::test]
    async fn deletion_forgets_and_closing_leaves_no_task() {
        let (_server, canaries, task, registration) = late_canary().await;
        drop(registration);
        eventually("it to be forgotten", || canaries.late().is_none()).await;
        task.close().await.unwrap();
        eventually("no task but the API server's", || alive_tasks() == 1).await;
    }
}
