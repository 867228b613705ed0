//! FlinkDeployments for the test job, tuned to start quickly on two cores.

use serde_json::{Value, json};
use weir_api::UpgradeMode;

/// The test job, inside the Flink images.
pub const JAR: &str = "/opt/flink/examples/counter.jar";

/// A minor release of Flink. The cluster has the images of those that a scenario's name holds, such as `v1_15`, and for
/// any other scenario those of [`Flink::USUAL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flink {
    V1_15,
    V1_16,
    V1_17,
    V1_18,
    V1_19,
    V1_20,
    V2_0,
    V2_1,
    V2_2,
    V2_3,
}

impl Flink {
    pub const ALL: [Self; 10] = {
        use Flink::*;
        [V1_15, V1_16, V1_17, V1_18, V1_19, V1_20, V2_0, V2_1, V2_2, V2_3]
    };
    pub const USUAL: [Self; 2] = [Self::V1_20, Self::V2_3];

    /// As `spec.flinkVersion` has it.
    pub fn version(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Such as `1.20`.
    pub fn minor(self) -> String {
        self.version()[1..].replace('_', ".")
    }

    /// The fields of a spec that choose this release.
    pub fn spec(self) -> Value {
        json!({ "image": format!("flink:{}", self.minor()), "flinkVersion": self.version() })
    }
}

/// A FlinkDeployment as JSON, so that a scenario can also write a wrong one.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub(crate) name: String,
    pub(crate) spec: Value,
    /// Where this namespace's jobs keep their state.
    storage: String,
}

impl Manifest {
    pub(crate) fn session(namespace: &str, name: &str, flink: Flink) -> Self {
        let storage = format!("file:///state/{namespace}");
        // A node may have one core to give away, and a JVM that is held to its request would take minutes to start.
        let pod = json!({ "resource": { "cpu": 0.05, "memory": "1024m" } });
        let spec = json!({
            "serviceAccount": "flink",
            "jobManager": pod,
            "taskManager": pod,
            "flinkConfiguration": {
                "execution.checkpointing.interval": "2s",
                "execution.checkpointing.dir": format!("{storage}/checkpoints"),
                "execution.checkpointing.savepoint-dir": format!("{storage}/savepoints"),
                "kubernetes.jobmanager.cpu.limit-factor": "40",
                "kubernetes.taskmanager.cpu.limit-factor": "40",
                "env.java.opts.all": "-XX:+UseSerialGC -XX:SharedArchiveFile=/opt/flink/classes.jsa",
            },
            "podTemplate": { "spec": {
                "containers": [{
                    "name": "flink-main-container",
                    // As a variable, this also reaches the JVMs that Flink's scripts start to read the configuration.
                    "env": [{ "name": "JAVA_TOOL_OPTIONS", "value": "-XX:TieredStopAtLevel=1" }],
                    "volumeMounts": [{ "name": "state", "mountPath": "/state" }],
                }],
                "volumes": [{ "name": "state", "hostPath": { "path": "/run/flink-state", "type": "Directory" } }],
            } },
        });
        Self { name: name.into(), spec, storage }.with(flink.spec())
    }

    /// The spec, for use as a template.
    pub fn into_spec(self) -> Value {
        self.spec
    }

    /// Merges fields into the spec, as a merge patch would.
    pub fn with(mut self, spec: Value) -> Self {
        json_patch::merge(&mut self.spec, &spec);
        self
    }

    pub fn config(self, key: &str, value: &str) -> Self {
        self.with(json!({ "flinkConfiguration": { key: value } }))
    }

    pub fn upgrade_mode(self, mode: UpgradeMode) -> Self {
        self.with(json!({ "job": { "upgradeMode": mode } }))
    }

    pub fn standalone(self) -> Self {
        let job = self.spec.get("job").map(|_| json!({ "entryClass": "Counter" }));
        self.with(json!({ "mode": "standalone", "job": job }))
    }

    /// Only [`Deployment::checkpoint`](crate::Deployment::checkpoint) takes checkpoints then, so the newest that Weir
    /// has seen is the newest there is. Flink 2.3 takes one of its own as the job starts.
    pub fn checkpointed_by_hand(self) -> Self {
        self.config("execution.checkpointing.interval", "1000d")
    }

    /// A bad edit then stops the job, as it does when its check is inconclusive.
    pub fn unchecked(self) -> Self {
        self.config("kubernetes.operator.weir.preflight.enabled", "false")
    }

    /// An uncertain restore point is then left to the user, as it is when storage does not settle it.
    pub fn without_search(self) -> Self {
        self.config("kubernetes.operator.weir.recovery.from-storage", "false")
    }

    /// Adds a volume to every pod, and mounts it at `/<name>`.
    pub fn mount(mut self, name: &str, mut source: Value) -> Self {
        source["name"] = name.into();
        let mount = json!({ "name": name, "mountPath": format!("/{name}") });
        for (list, item) in [("volumes", source), ("containers/0/volumeMounts", mount)] {
            if let Some(Value::Array(items)) = self.spec.pointer_mut(&format!("/podTemplate/spec/{list}")) {
                items.push(item);
            }
        }
        self
    }

    /// Lets a scenario freeze a TaskManager with a signal, without Flink giving up on it.
    pub fn freezable(self) -> Self {
        self.config("heartbeat.timeout", "180000")
            .config("pekko.ask.timeout", "180s")
            .with(json!({ "podTemplate": { "spec": { "shareProcessNamespace": true } } }))
    }

    /// Kubernetes HA, with leases short enough that a new JobManager soon leads.
    pub fn highly_available(self) -> Self {
        let storage = format!("{}/ha", self.storage);
        self.config("high-availability.type", "kubernetes")
            .config("high-availability.storageDir", &storage)
            .config("high-availability.kubernetes.leader-election.lease-duration", "6s")
            .config("high-availability.kubernetes.leader-election.renew-deadline", "5s")
            .config("high-availability.kubernetes.leader-election.retry-period", "500ms")
    }
}
