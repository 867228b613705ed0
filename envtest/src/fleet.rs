//! Many like FlinkDeployments, followed through one watch.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::DynamicObject;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::kubernetes::{Change, follow};
use crate::test_env::flink_kind;
use crate::{Progress, TestEnv, wait_up_to};

const KIND: &str = "FlinkDeployment";
/// How many creations or deletions are under way at once.
const AT_ONCE: usize = 8;

/// What a FlinkDeployment's status says.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub generation: i64,
    pub observed_generation: i64,
    pub lifecycle: String,
    pub job: String,
    pub job_manager: String,
}

impl Seen {
    fn of(resource: &DynamicObject) -> Self {
        let status = &resource.data["status"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self {
            generation: resource.metadata.generation.unwrap_or_default(),
            observed_generation: status["observedGeneration"].as_i64().unwrap_or_default(),
            lifecycle: text(&status["lifecycleState"]),
            job: text(&status["jobStatus"]["state"]),
            job_manager: text(&status["jobManagerDeploymentStatus"]),
        }
    }

    pub fn is_stable(&self) -> bool {
        self.lifecycle == "STABLE" && self.job == "RUNNING" && self.observed_generation == self.generation
    }
}

/// Its members are known by number.
pub struct Fleet {
    seen: watch::Receiver<HashMap<String, Seen>>,
    _watch: JoinSet<()>,
}

impl Fleet {
    pub fn watch(env: &TestEnv) -> Self {
        let (sender, seen) = watch::channel(HashMap::new());
        let mut task = JoinSet::new();
        task.spawn(follow(
            Api::all_with(env.control.client(), &flink_kind(KIND)),
            "",
            move |change: Change<DynamicObject>| {
                sender.send_modify(|all| match change {
                    Change::Applied(resource) => drop(all.insert(resource.name_any(), Seen::of(&resource))),
                    Change::Gone(resource) => drop(all.remove(&resource.name)),
                })
            },
        ));
        Self { seen, _watch: task }
    }

    pub fn name(number: usize) -> String {
        format!("job-{number}")
    }

    /// A stateless job in native mode that takes checkpoints, with a small pod template.
    pub fn manifest(name: &str) -> Value {
        json!({
            "apiVersion": "flink.apache.org/v1beta1",
            "kind": KIND,
            "metadata": { "name": name },
            "spec": {
                "image": "flink:1.20",
                "flinkVersion": "v1_20",
                "serviceAccount": "flink",
                "flinkConfiguration": {
                    "taskmanager.numberOfTaskSlots": "2",
                    "execution.checkpointing.interval": "10 s",
                    "state.checkpoints.dir": "file:///state/checkpoints",
                    "state.savepoints.dir": "file:///state/savepoints",
                },
                "podTemplate": {
                    "metadata": { "labels": { "team": "orders" } },
                    "spec": {
                        "containers": [{
                            "name": "flink-main-container",
                            "env": [{ "name": "REGION", "value": "north" }],
                            "volumeMounts": [{ "name": "state", "mountPath": "/state" }],
                        }],
                        "volumes": [{ "name": "state", "persistentVolumeClaim": { "claimName": "state" } }],
                    },
                },
                "jobManager": { "resource": { "memory": "1024m", "cpu": 1 } },
                "taskManager": { "resource": { "memory": "2048m", "cpu": 1 } },
                "job": { "jarURI": "local:///opt/flink/examples/counter.jar", "parallelism": 2, "upgradeMode": "stateless" },
            },
        })
    }

    pub fn session_cluster(name: &str) -> Value {
        let mut manifest = Self::manifest(name);
        manifest["spec"]["job"] = Value::Null;
        manifest
    }

    pub fn session_job(name: &str, cluster: &str) -> Value {
        json!({
            "apiVersion": "flink.apache.org/v1beta1",
            "kind": "FlinkSessionJob",
            "metadata": { "name": name },
            "spec": { "deploymentName": cluster, "job": { "entryClass": "Counter", "parallelism": 1, "upgradeMode": "savepoint" } },
        })
    }

    pub async fn create(&self, env: &TestEnv, members: Range<usize>) -> Result<()> {
        let create = async |number| env.create(Self::manifest(&Self::name(number))).await.map(drop);
        stream::iter(members).map(create).buffer_unordered(AT_ONCE).try_collect().await
    }

    /// Gives each job the savepoints of so many upgrades, as the operator would have left them.
    pub async fn add_savepoints(&self, env: &TestEnv, members: Range<usize>, each: usize) -> Result<()> {
        let add = async |(number, age)| {
            let job = Self::name(number);
            let labels = json!({
                "snapshot.type": "SAVEPOINT", "snapshot.trigger-type": "UPGRADE", "snapshot.state": "COMPLETED",
                "job-reference.kind": KIND, "job-reference.name": job,
            });
            let finalizer = "flinkstatesnapshots.flink.apache.org/finalizer";
            let snapshot = json!({
                "apiVersion": "flink.apache.org/v1beta1",
                "kind": "FlinkStateSnapshot",
                "metadata": { "name": format!("{job}-savepoint-{age}"), "labels": labels, "finalizers": [finalizer] },
                "spec": {
                    "jobReference": { "kind": KIND, "name": job },
                    "savepoint": { "alreadyExists": true, "path": format!("file:///state/savepoints/{job}-{age}") },
                },
            });
            env.create(snapshot).await.map(drop)
        };
        let all = members.clone().flat_map(|number| (0..each).map(move |age| (number, age)));
        stream::iter(all).map(add).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        // They are reconciled in the order of their creation.
        let last = format!("{}-savepoint-{}", Self::name(members.end - 1), each - 1);
        wait_up_to(Duration::from_secs(75 + members.len() as u64), "the savepoints completed", async || {
            let state = env.api("FlinkStateSnapshot").get(&last).await?.data["status"]["state"].take();
            Ok(Progress::when(state == "COMPLETED", state.to_string()))
        })
        .await
    }

    /// Upgrades a job with a savepoint, and returns once it is stable again.
    pub async fn upgrade(&self, env: &TestEnv, number: usize) -> Result<()> {
        let edit = json!({ "restartNonce": fastrand::u32(..), "job": { "upgradeMode": "savepoint" } });
        let generation = env.edit(KIND, Self::name(number), edit).await?;
        self.moment(number, "to be upgraded", |it| it.generation >= generation && it.is_stable()).await.map(drop)
    }

    /// Returns once they are gone.
    pub async fn delete(&self, env: &TestEnv, members: Range<usize>) -> Result<()> {
        let delete = async |number| env.api(KIND).delete(&Self::name(number), &Default::default()).await.map(drop);
        stream::iter(members.clone()).map(delete).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        self.all(members, "gone", |seen| seen.is_none()).await
    }

    /// Changes a setting of the operator's own, which needs no restart. Returns the new generation.
    pub async fn edit(&self, env: &TestEnv, number: usize) -> Result<i64> {
        let generation = self.seen.borrow().get(&Self::name(number)).map_or(0, |seen| seen.generation);
        let setting = json!({ "kubernetes.operator.deployment.readiness.timeout": format!("{} s", 600 + generation) });
        env.edit(KIND, Self::name(number), json!({ "flinkConfiguration": setting })).await
    }

    pub async fn stable(&self, members: Range<usize>) -> Result<()> {
        self.all(members, "stable", |seen| seen.is_some_and(Seen::is_stable)).await
    }

    /// Waits until every one of `members` passes `test`, which gets `None` for one that does not exist.
    pub async fn all(&self, members: Range<usize>, goal: &str, test: impl Fn(Option<&Seen>) -> bool) -> Result<()> {
        let names: Vec<_> = members.map(Self::name).collect();
        let patience = Duration::from_secs(75 + 2 * names.len() as u64);
        wait_up_to(patience, &format!("{} jobs {goal}", names.len()), async || {
            let all = self.seen.borrow();
            let mut behind = names.iter().filter(|name| !test(all.get(*name)));
            Ok(match behind.next() {
                None => Progress::Done(()),
                Some(name) => {
                    let state = all.get(name).map_or("absent", |seen| &seen.lifecycle);
                    Progress::Waiting(format!("{} to go, such as {name} ({state})", behind.count() + 1))
                }
            })
        })
        .await
    }

    /// The moment at which one member is first seen to pass `test`, with no polling in between.
    pub async fn moment(&self, number: usize, goal: &str, test: impl Fn(&Seen) -> bool) -> Result<Instant> {
        let (name, mut seen) = (Self::name(number), self.seen.clone());
        // An upgrade may have to wait for the garbage collector to read the whole fleet.
        let patience = Duration::from_secs(180 + seen.borrow().len() as u64 / 10);
        let passed = seen.wait_for(|all| all.get(&name).is_some_and(&test));
        let passed = tokio::time::timeout(patience, passed).await;
        drop(passed.with_context(|| format!("waiting for {name} {goal}"))??);
        Ok(Instant::now())
    }
}
