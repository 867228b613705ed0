//! The calls to the API server for workloads of any kind, and for what they run on.

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, Patch, PatchParams};
use serde_json::Value;
use weir_api::{DeploymentMode, FlinkBlueGreenDeployment, FlinkDeployment, FlinkSessionJob};
use weir_core::render::names::type_label;

use super::workload::Workload;
use super::writing::DryRun;
use crate::connection::{self, CallError, Client};
use crate::kind::Kind;
use crate::output;

/// Evaluates `$body` with `$K` as the type of a kind, and `$wrap` as what makes a workload of one.
macro_rules! with_type {
    ($kind:expr, |$K:ident, $wrap:ident| $body:expr) => {
        match $kind {
            Kind::Deployment => with_type!(FlinkDeployment, Deployment, $K, $wrap, $body),
            Kind::SessionJob => with_type!(FlinkSessionJob, SessionJob, $K, $wrap, $body),
            Kind::BlueGreen => with_type!(FlinkBlueGreenDeployment, BlueGreen, $K, $wrap, $body),
        }
    };
    ($type:ty, $variant:ident, $K:ident, $wrap:ident, $body:expr) => {{
        type $K = $type;
        let $wrap = |object: $K| Workload::$variant(Box::new(object));
        $body
    }};
}

pub async fn get(client: &Client, kind: Kind, name: &str) -> Result<Option<Workload>, CallError> {
    with_type!(kind, |K, wrap| Ok(client.get::<K>(&client.namespace, name).await?.map(wrap)))
}

pub async fn list(
    client: &Client,
    kind: Kind,
    namespace: Option<&str>,
    filter: &ListParams,
) -> Result<Vec<Workload>, CallError> {
    with_type!(kind, |K, wrap| Ok(client.list::<K>(namespace, filter).await?.into_iter().map(wrap).collect()))
}

/// Of every kind and in order, with the first refusal.
pub async fn list_kinds(
    client: &Client,
    namespace: Option<&str>,
    filter: &ListParams,
) -> (Vec<Workload>, Option<CallError>) {
    let (mut listed, mut refusal) = (Vec::new(), None);
    let lists = join_all(Kind::ALL.map(|kind| list(client, kind, namespace, filter))).await;
    for (kind, list) in Kind::ALL.into_iter().zip(lists) {
        match list {
            Ok(list) => listed.extend(list),
            // Older releases of Apache's operator have no CRD for every kind.
            Err(CallError::NoCrd(_)) if kind != Kind::Deployment => {}
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    listed.sort_by(|a, b| (a.namespace(), a.name(), a.kind()).cmp(&(b.namespace(), b.name(), b.kind())));
    (listed, refusal)
}

pub async fn patch(client: &Client, of: &Workload, patch: &Value, dry_run: Option<DryRun>) -> Result<(), CallError> {
    if dry_run == Some(DryRun::Client) {
        return Ok(());
    }
    let params =
        PatchParams { dry_run: dry_run.is_some(), field_manager: Some("kubectl-weir".into()), ..Default::default() };
    with_type!(of.kind(), |K, _wrap| {
        let api = client.api::<K>(Some(&client.namespace));
        client.call(api.patch(of.name(), &params, &Patch::Merge(patch))).await.map(drop)
    })
}

/// Selects the objects of the Flink clusters that a workload runs on, now or later.
pub fn of_clusters(workload: &Workload) -> ListParams {
    let names = if workload.kind() == Kind::Deployment { vec![workload.name().into()] } else { workload.needs() };
    let names: Vec<_> = names.iter().filter_map(|name| connection::name(name).ok()).collect();
    let [native, standalone] = [DeploymentMode::Native, DeploymentMode::Standalone].map(type_label);
    ListParams::default().labels(&format!("app in ({}),type in ({native},{standalone})", names.join(",")))
}

pub async fn pods(client: &Client, workload: &Workload) -> Result<Vec<Pod>, CallError> {
    client.list(Some(&client.namespace), &of_clusters(workload)).await
}

/// Those of a blue/green deployment.
pub async fn sides(client: &Client, workload: &Workload) -> Result<Vec<Workload>, CallError> {
    if workload.kind() == Kind::BlueGreen { needed(client, workload).await } else { Ok(Vec::new()) }
}

/// Those of the FlinkDeployments that a workload needs which exist.
pub async fn needed(client: &Client, workload: &Workload) -> Result<Vec<Workload>, CallError> {
    let names: Vec<_> = workload.needs().iter().filter_map(|name| connection::name(name).ok()).collect();
    let answers = join_all(names.iter().map(|name| get(client, Kind::Deployment, name))).await;
    answers.into_iter().filter_map(Result::transpose).collect()
}

/// What can be named in the namespace, for completion.
pub async fn names(client: &Client) -> Vec<String> {
    let all = ListParams::default();
    let lists = join_all(Kind::ALL.map(|kind| list(client, kind, Some(&client.namespace), &all))).await;
    lists.iter().flatten().flatten().map(|workload| workload.name().to_owned()).collect()
}

/// What a view can do without, with a warning that it is missing.
pub fn optional<T>(what: &str, answer: Result<T, CallError>) -> Option<T> {
    answer.inspect_err(|error| output::note(format_args!("warning: cannot read {what}: {error}"))).ok()
}
