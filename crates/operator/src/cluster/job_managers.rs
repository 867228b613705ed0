//! Finds the pods behind a cluster's REST Service, for calls that must all reach the same one.

use std::net::SocketAddr;

use k8s_openapi::api::core::v1::{Pod, Service};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::core::Selector;
use weir_core::render::names;
use weir_flink::{JobManagerPod, Rest};
use weir_plan::{Endpoint, Fault, Source};
use weir_runtime::Kind;

use super::{Live, fault, selecting};
use crate::controller::aside;

impl<K: Kind> Live<'_, K> {
    /// A client of one JobManager. Use it at once, since a pod's address goes to another when it goes.
    pub(super) async fn one_job_manager(&self, endpoint: &Endpoint) -> Result<Rest, Fault> {
        let service = self.api::<Service>().get_opt(&names::rest_service(&endpoint.cluster)).await.map_err(fault)?;
        let pods = match service.and_then(backend) {
            Some((selector, port)) => {
                let (api, selector) = (self.api::<Pod>(), selector.to_string());
                // Nearly every cluster has one, and then no address is needed.
                match api.list(&selecting(&selector, Source::Cache)).await.map_err(fault)?.items.len() {
                    1 => Vec::new(),
                    _ => candidates(&api.list(&selecting(&selector, Source::Live)).await.map_err(fault)?.items, port),
                }
            }
            None => Vec::new(),
        };
        aside(self.rest(endpoint).into_owned().pinned(pods)).await.map_err(|error| Fault::Failed(error.to_string()))
    }
}

/// The pods that a Service leads to, and their port.
fn backend(service: Service) -> Option<(Selector, u16)> {
    let spec = service.spec?;
    let rest = spec.ports?.into_iter().find(|port| port.name.as_deref() == Some("rest"))?;
    let IntOrString::Int(port) = rest.target_port? else { return None };
    Some((spec.selector?.into_iter().collect(), port.try_into().ok()?))
}

/// None for a single pod: the Service leads nowhere else, and a service mesh may allow no other way.
fn candidates(pods: &[Pod], port: u16) -> Vec<JobManagerPod> {
    let candidate = |pod: &Pod| {
        let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
        status.conditions.iter().flatten().find(|it| it.type_ == "Ready" && it.status == "True")?;
        let address = SocketAddr::new(status.pod_ip.as_ref()?.parse().ok()?, port);
        Some(JobManagerPod { name: pod.name_any(), address })
    };
    if pods.len() > 1 { pods.iter().filter_map(candidate).collect() } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(name: &str, ip: &str, ready: &str) -> Pod {
        let status = json!({ "podIP": ip, "conditions": [{ "type": "Ready", "status": ready }] });
        serde_json::from_value(json!({ "metadata": { "name": name }, "status": status })).unwrap()
    }

    #[test]
    fn of_several_pods_those_that_the_service_leads_to_are_candidates() {
        let mut leaving = pod("leaving", "192.0.2.4", "True");
        leaving.metadata.deletion_timestamp = serde_json::from_value(json!("2026-01-01T00:00:00Z")).unwrap();
        let pods = [
            pod("a", "192.0.2.1", "True"),
            pod("starting", "192.0.2.3", "False"),
            leaving,
            pod("b", "2001:db8::2", "True"),
        ];
        let found =
            |pods| Vec::from_iter(candidates(pods, 9091).iter().map(|it| format!("{} {}", it.name, it.address)));
        assert_eq!(found(&pods), ["a 192.0.2.1:9091", "b [2001:db8::2]:9091"]);
        assert_eq!(found(&pods[..2]), ["a 192.0.2.1:9091"], "the other may become ready between two calls");
        assert!(found(&pods[..1]).is_empty());
    }

    #[test]
    fn a_pod_is_called_on_the_services_target_port() {
        let ports = json!([{ "name": "rest", "port": 80, "targetPort": 9091 }]);
        let service = json!({ "metadata": {}, "spec": { "selector": { "app": "shared" }, "ports": ports } });
        let (selector, port) = backend(serde_json::from_value(service).unwrap()).unwrap();
        assert_eq!((selector.to_string().as_str(), port), ("app=shared", 9091));
    }
}
