//! etcd, the API server and the garbage collector, as child processes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::ListParams;
use kube::config::Kubeconfig;
use kube::runtime::conditions::is_crd_established;
use kube::runtime::wait::Condition;
use kube::{Api, Client, Config, ResourceExt};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::audit::{Audit, Call};
use super::credentials::{self, ADMIN, OPERATOR};
use crate::test_env::enclosure;
use crate::{NAMESPACE, Process, Progress, Setup, wait_for};

const ETCD: &[&str] = &["--data-dir=etcd", "--quota-backend-bytes=8000000000"];
const API_SERVER: &[&str] = &[
    "--etcd-servers=http://127.0.0.1:2379",
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--tls-cert-file=tls.crt",
    "--tls-private-key-file=tls.key",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-key-file=tls.crt",
    "--service-account-signing-key-file=tls.key",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--disable-admission-plugins=ServiceAccount",
    // It needs a newer etcd than 3.4.
    "--feature-gates=WatchList=false",
];
const COLLECTOR: &[&str] = &[
    "--kubeconfig=admin",
    "--controllers=garbage-collector-controller,namespace-controller",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=1000",
    "--kube-api-burst=2000",
];

pub struct ControlPlane {
    client: Client,
    audit: Audit,
    collector: Option<Process>,
    pub api_server: Process,
    _etcd: Process,
    folder: TempDir,
    logs: PathBuf,
}

fn start(program: &str, flags: &[&str], folder: &Path, logs: &Path) -> Result<Process> {
    let mut command = Command::new(program);
    command.args(flags).current_dir(folder);
    Process::start(command, logs.join(format!("{program}.log")))
}

impl ControlPlane {
    pub(crate) async fn start(setup: &Setup, logs: &Path) -> Result<Self> {
        let folder = TempDir::new_in(enclosure()?)?;
        let path = folder.path().to_owned();
        let start = |program, flags: &[&str]| start(program, flags, &path, logs);
        credentials::write(&path)?;
        let mut config =
            Config::from_custom_kubeconfig(Kubeconfig::read_from(path.join(ADMIN))?, &Default::default()).await?;
        config.default_retry = false;
        let mut control = Self {
            client: Client::try_from(config)?,
            audit: Audit::new(&path)?,
            _etcd: start("etcd", ETCD)?,
            api_server: start("kube-apiserver", &[API_SERVER, &Audit::FLAGS].concat())?,
            collector: None,
            logs: logs.into(),
            folder,
        };
        control.ready().await?;
        let user = format!("--user={OPERATOR}");
        control.kubectl(&["create", "clusterrolebinding", OPERATOR, "--clusterrole=cluster-admin", &user]).await?;
        control.install_crds(&setup.crds).await?;
        // After the CRDs, since it looks for new kinds only every 30 s.
        if setup.collect_garbage {
            control.collect_garbage()?;
        }
        Ok(control)
    }

    /// Starts Kubernetes' garbage collector.
    pub fn collect_garbage(&mut self) -> Result<()> {
        self.collector = Some(start("kube-controller-manager", COLLECTOR, self.folder.path(), &self.logs)?);
        Ok(())
    }

    async fn ready(&mut self) -> Result<()> {
        let client = &self.client;
        let answers = async || -> Result<_> {
            client.request_text(http::Request::get("/readyz").body(Vec::new())?).await?;
            Ok(Api::<Namespace>::all(client.clone()).get(NAMESPACE).await?)
        };
        self.api_server.until(async || answers().await.is_ok()).await.map(drop)
    }

    /// An administrator's, whose calls are neither counted nor throttled.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// The administrator's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join(ADMIN)
    }

    pub fn operator_kubeconfig(&self) -> PathBuf {
        self.folder.path().join(OPERATOR)
    }

    /// The PEM files of a certificate for 127.0.0.1 and of its key.
    pub fn certificate(&self) -> [PathBuf; 2] {
        ["tls.crt", "tls.key"].map(|name| self.folder.path().join(name))
    }

    /// Returns what it printed.
    pub async fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        let mut command = tokio::process::Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.folder.path().join("cache"));
        let output = command.args(arguments).kill_on_drop(true).output().await.context("running kubectl")?;
        ensure!(output.status.success(), "kubectl {arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Installs the CRDs in a folder, in place of any with their names.
    pub async fn install_crds(&self, folder: &Path) -> Result<()> {
        let files = format!("--filename={}", folder.display());
        self.kubectl(&["apply", "--server-side", "--force-conflicts", "--validate=false", &files]).await?;
        // Not `kubectl wait`, which gives up on a CRD so new that its conditions are null.
        let crds = Api::<CustomResourceDefinition>::all(self.client());
        wait_for("the CRDs established", async || {
            let listed = crds.list(&ListParams::default()).await?;
            let pending = listed.iter().find(|crd| !is_crd_established().matches_object(Some(crd)));
            Ok(pending.map_or(Progress::Done(()), |crd| Progress::Waiting(crd.name_any())))
        })
        .await
    }

    /// Kills the API server if it runs, and returns once it is ready again.
    pub async fn restart(&mut self) -> Result<()> {
        self.api_server.restart()?;
        self.ready().await
    }

    /// The operator's calls since this was last asked.
    pub fn take_calls(&mut self) -> Result<Vec<Call>> {
        self.audit.take()
    }

    async fn create(&self, objects: &[Value]) -> Result<()> {
        let file = self.folder.path().join("objects.json");
        std::fs::write(&file, json!({ "apiVersion": "v1", "kind": "List", "items": objects }).to_string())?;
        self.kubectl(&["create", "--validate=false", &format!("--filename={}", file.display())]).await.map(drop)
    }

    /// Gives the operator the least share there is: any call that overlaps another is refused with 429.
    pub async fn throttle(&self) -> Result<()> {
        let object = |kind, spec| {
            let version = "flowcontrol.apiserver.k8s.io/v1";
            json!({ "apiVersion": version, "kind": kind, "metadata": { "name": "throttle" }, "spec": spec })
        };
        let limit =
            json!({ "nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": { "type": "Reject" } });
        let everything = json!({ "verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true });
        let schema = json!({
            "matchingPrecedence": 50,
            "priorityLevelConfiguration": { "name": "throttle" },
            "rules": [{ "subjects": [{ "kind": "User", "user": { "name": OPERATOR } }], "resourceRules": [everything] }],
        });
        let level = object("PriorityLevelConfiguration", json!({ "type": "Limited", "limited": limit }));
        self.create(&[level, object("FlowSchema", schema)]).await?;
        self.kubectl(&["wait", "--for=condition=Dangling=False", "flowschema/throttle"]).await.map(drop)
    }

    pub async fn stop_throttling(&self) -> Result<()> {
        self.kubectl(&["delete", "flowschema,prioritylevelconfiguration", "throttle"]).await.map(drop)
    }

    /// Has a policy deny all writes of a resource, such as `deployments` or `*/status`. That takes effect a moment later.
    pub async fn deny(&self, group: &str, resource: &str, message: &str) -> Result<()> {
        let object = |kind, spec| {
            let version = "admissionregistration.k8s.io/v1";
            json!({ "apiVersion": version, "kind": kind, "metadata": { "name": "deny" }, "spec": spec })
        };
        let rule = json!({
            "apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource],
        });
        let validation = json!({ "expression": "false", "message": message });
        let policy = json!({ "matchConstraints": { "resourceRules": [rule] }, "validations": [validation] });
        let binding = json!({ "policyName": "deny", "validationActions": ["Deny"] });
        self.create(&[object("ValidatingAdmissionPolicy", policy), object("ValidatingAdmissionPolicyBinding", binding)])
            .await
    }

    pub async fn stop_denying(&self) -> Result<()> {
        self.kubectl(&["delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", "deny"]).await.map(drop)
    }
}
