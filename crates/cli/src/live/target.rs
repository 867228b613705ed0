//! Naming a resource as kubectl does, and finding it.

use anyhow::{Result, bail};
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

/// `NAME` or `TYPE/NAME`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    kind: Option<Kind>,
    name: String,
}

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((type_, name)) = text.split_once('/') else {
            return Ok(Self { kind: None, name: connection::name(text)? });
        };
        let kind = Kind::ALL.into_iter().find(|kind| is_type(type_, kind.as_str(), kind.short()));
        let kind = kind.ok_or("TYPE must be flinkdeployment, flinksessionjob or flinkbluegreendeployment")?;
        Ok(Self { kind: Some(kind), name: connection::name(name)? })
    }
}

/// Whether `text` is one of kubectl's spellings of a kind.
pub fn is_type(text: &str, kind: &str, short: &str) -> bool {
    let text = text.to_lowercase();
    let text = text.trim_end_matches(".flink.apache.org").trim_end_matches(".v1beta1");
    text == short || text.strip_suffix('s').unwrap_or(text).eq_ignore_ascii_case(kind)
}

impl Target {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Those that it may be of.
    pub fn kinds(&self) -> Vec<Kind> {
        self.kind.map_or(Kind::ALL.into(), |kind| vec![kind])
    }

    pub async fn find(&self, client: &Client) -> Result<Workload> {
        let (name, namespace) = (&self.name, &client.namespace);
        let kinds = self.kinds();
        let (mut found, mut forbidden) = (Vec::new(), None);
        for answer in join_all(kinds.iter().map(|kind| get(client, *kind, name))).await {
            match answer {
                Ok(workload) => found.extend(workload),
                // A role may well cover only the kinds that its team uses.
                Err(error) if error.code() == Some(403) => forbidden = forbidden.or(Some(error)),
                Err(error) => return Err(error.into()),
            }
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(Workload::to_string).collect();
            bail!("{name} is ambiguous; name one of {}", names.join(", "));
        }
        match (found.pop(), forbidden) {
            (Some(workload), _) => Ok(workload),
            (None, Some(error)) => Err(error.into()),
            (None, None) => {
                // A missing object and a missing CRD are both a 404; only a list tells them apart.
                let none = ListParams::default().fields(&format!("metadata.name={name}"));
                if let Err(error @ CallError::NoCrd(_)) = list(client, kinds[0], Some(namespace), &none).await {
                    return Err(error.into());
                }
                let kinds: Vec<_> = kinds.iter().map(|kind| kind.as_str()).collect();
                bail!("namespace {namespace} has no {} named {name}", kinds.join(" or "))
            }
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_spelled_as_for_kubectl() {
        for type_ in ["flinkdep", "FlinkDeployment", "flinkdeployments", "flinkdeployment.flink.apache.org"] {
            let expected = Target { kind: Some(Kind::Deployment), name: "a".into() };
            assert_eq!(format!("{type_}/a").parse(), Ok(expected));
        }
        for bad in ["", "pod/a", "flinkdep/", "flinkdep/a/status", "a?watch=true", "..", "Orders"] {
            assert!(bad.parse::<Target>().is_err(), "{bad}");
        }
    }
}
