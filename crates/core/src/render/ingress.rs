//! The Ingress for Flink's web interface and REST API.

use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use weir_api::IngressSpec;

use super::{API_VERSION, Owner, RenderError, Result, names};

const TEMPLATE: &str = "spec.ingress.template";

/// Where an Ingress listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IngressTarget {
    pub host: Option<String>,
    pub path: Option<String>,
}

impl IngressTarget {
    /// Reads `spec.ingress.template`. Paths are often regular expressions, which a URL parser would rewrite.
    pub fn parse(template: &str, name: &str, namespace: &str) -> Result<Self> {
        let text = substitute(&substitute(template.trim(), "{{name}}", name), "{{namespace}}", namespace);
        let lower = text.to_ascii_lowercase();
        let scheme = ["http://", "https://"].into_iter().find(|scheme| lower.starts_with(scheme));
        let text = text[scheme.map_or(0, str::len)..].split(['?', '#']).next().unwrap_or_default();

        let (authority, path) = text.split_at(text.find('/').unwrap_or(text.len()));
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let host_end = match authority.strip_prefix('[') {
            Some(bracketed) => bracketed
                .split_once(']')
                .filter(|(address, _)| address.parse::<std::net::Ipv6Addr>().is_ok())
                .map(|(address, _)| address.len() + 2)
                .ok_or_else(|| RenderError::new(TEMPLATE, "has a malformed host in brackets"))?,
            None => authority.find(':').unwrap_or(authority.len()),
        };
        let (host, port) = authority.split_at(host_end);
        let is_port = |digits: &str| digits.is_empty() || digits.parse::<i32>().is_ok_and(|port| port >= -1);
        if !port.is_empty() && !port.strip_prefix(':').is_some_and(is_port) {
            let problem = "has a port that is not a number; write a host, a path or both, as in example.com/{{name}}";
            return Err(RenderError::new(TEMPLATE, problem));
        }

        let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Ok(Self { host: unless_empty(host), path: unless_empty(path) })
    }
}

/// Replaces `placeholder`, which is in lower case, wherever it occurs in any case.
fn substitute(text: &str, placeholder: &str, value: &str) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, _) in text.to_ascii_lowercase().match_indices(placeholder) {
        result.push_str(&text[copied..start]);
        result.push_str(value);
        copied = start + placeholder.len();
    }
    result.push_str(&text[copied..]);
    result
}

/// The Ingress of `owner`, a resource of this `kind`, leading to the REST Service of `cluster`.
pub fn ingress(
    owner: &Owner,
    kind: &str,
    spec: &IngressSpec,
    cluster: &str,
    rest_port: u16,
) -> Result<networking::Ingress> {
    let template = spec
        .template
        .as_deref()
        .ok_or_else(|| RenderError::new(TEMPLATE, "is required, such as {{name}}.example.com"))?;
    let IngressTarget { host, path } = IngressTarget::parse(template, &owner.name, &owner.namespace)?;

    let service = networking::IngressServiceBackend {
        name: names::rest_service(cluster),
        port: Some(networking::ServiceBackendPort { name: None, number: Some(rest_port.into()) }),
    };
    let paths = vec![networking::HTTPIngressPath {
        path,
        path_type: "ImplementationSpecific".into(),
        backend: networking::IngressBackend { resource: None, service: Some(service) },
    }];
    let rule = networking::IngressRule { host, http: Some(networking::HTTPIngressRuleValue { paths }) };

    let mut labels = spec.labels.clone().unwrap_or_default();
    labels.insert("component".into(), "ingress".into());
    // Empty values are left out, as the API server leaves them out, so that a stored Ingress compares equal.
    let tls = spec.tls.iter().flatten().map(|tls| networking::IngressTLS {
        hosts: tls.hosts.clone().filter(|hosts| !hosts.is_empty()),
        secret_name: tls.secret_name.clone().filter(|name| !name.is_empty()),
    });
    Ok(networking::Ingress {
        metadata: ObjectMeta {
            name: Some(owner.name.clone()),
            namespace: Some(owner.namespace.clone()),
            labels: Some(labels),
            annotations: spec.annotations.clone().filter(|annotations| !annotations.is_empty()),
            owner_references: Some(vec![OwnerReference {
                api_version: API_VERSION.into(),
                kind: kind.into(),
                name: owner.name.clone(),
                uid: owner.uid.clone(),
                controller: Some(true),
                block_owner_deletion: Some(true),
            }]),
            ..ObjectMeta::default()
        },
        spec: Some(networking::IngressSpec {
            ingress_class_name: spec.class_name.clone().filter(|class| !class.is_empty()),
            rules: Some(vec![rule]),
            tls: Some(tls.collect::<Vec<_>>()).filter(|tls| !tls.is_empty()),
            default_backend: None,
        }),
        status: None,
    })
}
