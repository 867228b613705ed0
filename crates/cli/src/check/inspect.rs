//! `plan --inspect`: finds out for real what a forecast would otherwise assume of an upgrade's checks.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::DeleteParams;
use serde::Deserialize;
use serde_json::{Value, json};
use weir_api::{FlinkDeployment, JobStatus};
use weir_core::config::OperatorConfig;
use weir_core::flink::{JobDetails, Release};
use weir_core::inspection::{Inspection, LABEL, Report};
use weir_core::render::{self, Owner};
use weir_forecast::Findings;
use weir_plan::objects::{InspectionPod, InspectionState};

use super::resource::{Id, Objects};
use crate::connection::{self, CallError, Client, flink};
use crate::kind::Kind;
use crate::output;

const POLL: Duration = Duration::from_millis(500);
const FLINK_CALL: Duration = Duration::from_secs(10);

/// What Flink says of the job that runs. Without it, the checks that need it are passed over, as by the operator.
pub async fn ask_flink(client: &Client, objects: &Objects, id: &Id) -> Findings {
    let Some((root, job)) = paths(objects, id) else { return Findings::default() };
    let config: Option<Value> = flink::get(client, format!("{root}/config"), FLINK_CALL).await;
    let details: Option<JobDetails> = flink::get(client, job, FLINK_CALL).await;
    if details.is_none() {
        output::note(format_args!("warning: {id}: Flink did not answer, so the parallelism may go unchecked"));
    }
    let version = config.as_ref().and_then(|config| config["flink-version"].as_str());
    Findings {
        release: version.map(|version| Release { version: version.into(), revision: String::new() }),
        vertices: details.map(|details| details.vertices).unwrap_or_default(),
        report: None,
    }
}

/// Those of a resource's cluster and of its job.
fn paths(objects: &Objects, id: &Id) -> Option<(String, String)> {
    let object = objects.get(id)?;
    let name = object["spec"]["deploymentName"].as_str().unwrap_or(&id.name);
    let cluster = id.beside(Kind::Deployment.as_str(), name);
    let root = flink::root(&FlinkDeployment::deserialize(objects.get(&cluster)?).ok()?)?;
    let job = flink::job(&root, &JobStatus::deserialize(&object["status"]["jobStatus"]).ok()?)?;
    Some((root, job))
}

/// The inner error is why the inspection gave no report. `uid` is that of the resource, if it exists.
pub async fn run(
    client: &Client,
    operator: &OperatorConfig,
    (id, uid): (&Id, Option<&str>),
    inspection: &Inspection,
) -> anyhow::Result<Result<Arc<Report>, String>> {
    let owner = Owner { namespace: id.namespace.clone(), name: id.name.clone(), uid: uid.unwrap_or_default().into() };
    let mut objects = render::inspection(operator, &owner, &id.kind, inspection)?;
    // The operator deletes the pods that are labelled as its own and that it does not wait for.
    objects.pod["metadata"]["labels"][LABEL] = "plan".into();
    if uid.is_none() {
        objects.pod["metadata"]["ownerReferences"] = json!([]);
    }
    let outcome = async {
        client.call(weir_inspector::create(&client.kube, &id.namespace, objects)).await?;
        follow(client, &id.namespace, inspection).await
    };
    let outcome = outcome.await;
    let pods = client.api::<Pod>(Some(&id.namespace));
    let deleted = client.call(pods.delete(&inspection.name, &DeleteParams::background())).await;
    if let (Ok(_), Err(error)) = (&outcome, deleted) {
        output::note(format_args!("warning: the pod {} is left for the operator to delete: {error}", inspection.name));
    }
    Ok(outcome?.map(Arc::new))
}

async fn follow(client: &Client, namespace: &str, it: &Inspection) -> Result<Result<Report, String>, CallError> {
    let pods = client.api::<Pod>(Some(namespace));
    let report = || client.call(weir_inspector::report(&pods, &it.name));
    let end = async {
        loop {
            let pod = client.get::<Pod>(namespace, &it.name).await?;
            match pod.as_ref().and_then(InspectionPod::new).map(|pod| pod.state) {
                None => return Ok(Err("its pod was deleted".into())),
                Some(InspectionState::Pending) => tokio::time::sleep(POLL).await,
                Some(InspectionState::NoRoom(why) | InspectionState::Stuck(why)) => return Ok(Err(why)),
                Some(InspectionState::Ended(how)) => {
                    return Ok(report().await?.map_err(|why| format!("{why}, and {how}")));
                }
            }
        }
    };
    match connection::within(it.timeout.max(POLL), end).await {
        Some(outcome) => outcome,
        // What it found before it ran the job's `main` still holds.
        None => Ok(report().await.ok().and_then(Result::ok).ok_or(format!("it took longer than {:?}", it.timeout))),
    }
}
