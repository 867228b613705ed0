//! Naming a resource as kubectl does, and finding it.

use anyhow::{Result, bail};
use futures::future::join_all;
use kube::api::ListParams;

use super::api::{get, list};
use super::workload::Workload;
use crate::connection::{self, CallError, Client};
use crate::kind::Kind;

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
