//! Keeps the Ingress as the spec says, without ever touching the job.

use k8s_openapi::api::networking::v1::Ingress;
use weir_api::FlinkDeploymentSpec;
use weir_core::config::{keys, settings};
use weir_core::render;

use super::known::{ClusterContext, IngressMemory};
use crate::engine::{Ask, Effects, Step};
use crate::event::{Component, Event};
use crate::reason::Reason;
use crate::state::{Phase, State};

pub fn keep(
    ctx: &ClusterContext,
    state: &State<FlinkDeploymentSpec>,
    memory: IngressMemory,
) -> Ask<(IngressMemory, Effects)> {
    let (desired, checked) = (&ctx.specs.desired, Some(ctx.generation));
    let warning = |reason, message| Event::warning(Component::Operator, reason, message);
    if state.phase == Phase::New || memory.checked == checked {
        return Ok((memory, Effects::none()));
    }
    if !ctx.operator_setting(&settings::MANAGE_INGRESS) {
        let message = format!("spec.ingress is ignored, because {} is off", settings::MANAGE_INGRESS.name());
        let is_news = desired.spec.ingress.is_some() && ctx.is_new_generation();
        let effects = Effects::none().events(is_news.then(|| warning(Reason::IngressManagement, message)));
        return Ok((IngressMemory { checked, ..memory }, effects));
    }
    // A resource that has never had one is spared a read whenever its pods change.
    if desired.spec.ingress.is_none() && memory.absent {
        return Ok((memory, Effects::none()));
    }

    let port = if state.rollback { ctx.config() } else { &desired.config }.get(&keys::REST_PORT);
    let render = |spec| render::ingress(ctx.owner, "FlinkDeployment", spec, &ctx.owner.name, port);
    // Validation has refused a template that cannot be rendered.
    let Ok(wanted) = desired.spec.ingress.as_ref().map(render).transpose() else {
        return Ok((memory, Effects::none()));
    };
    let live = ctx.facts.ingress()?;
    if let Some(message) = ingress_taken(wanted.as_ref(), live) {
        let is_news = !memory.absent || ctx.is_new_generation();
        let effects = Effects::none().events(is_news.then(|| warning(Reason::NameTaken, message)));
        return Ok((IngressMemory { absent: true, ..memory }, effects));
    }
    Ok(match ingress_step(wanted, live, &ctx.owner.uid) {
        Some(step) => (IngressMemory { absent: false, ..memory }, Effects::none().best_effort([step])),
        None => (IngressMemory { checked, absent: desired.spec.ingress.is_none() }, Effects::none()),
    })
}

/// Says so if another Flink resource controls the Ingress, and would only write it back.
pub fn ingress_taken(wanted: Option<&Ingress>, live: Option<&Ingress>) -> Option<String> {
    let [ours, theirs] = [wanted?, live?].map(|ingress| {
        let mut owners = ingress.metadata.owner_references.iter().flatten();
        owners.find(|it| it.controller == Some(true) && it.api_version.starts_with("flink.apache.org/"))
    });
    let (ours, theirs) = (ours?, theirs?);
    // Not by uid: a resource that was created anew inherits its predecessor's.
    ((&ours.kind, &ours.name) != (&theirs.kind, &theirs.name)).then(|| {
        format!(
            "The Ingress {} belongs to the {} {}, so spec.ingress is not applied. Remove spec.ingress from one of the two.",
            ours.name, theirs.kind, theirs.name
        )
    })
}

/// Lists the labels and annotations that came from the spec, so that removing one there removes it here, while those
/// that other controllers add stay.
const OWN_KEYS: &str = "weir.flink.apache.org/keys";
/// Stands in that list for the class; no key can be spelled like it.
const OWN_CLASS: &str = ".className";

pub fn ingress_step(wanted: Option<Ingress>, live: Option<&Ingress>, owner_uid: &str) -> Option<Step> {
    let Some(mut wanted) = wanted else {
        let meta = &live?.metadata;
        // Early releases of Apache's operator made the JobManager's Deployment the owner.
        let mut owners = meta.owner_references.iter().flatten();
        let ours =
            owners.any(|it| it.uid == owner_uid || (it.kind == "Deployment" && Some(&it.name) == meta.name.as_ref()));
        return Some(Step::DeleteIngress { uid: meta.uid.clone()? })
            .filter(|_| ours && meta.deletion_timestamp.is_none());
    };
    let meta = &mut wanted.metadata;
    let keys: Vec<&str> = meta.labels.iter().chain(&meta.annotations).flatten().map(|(key, _)| key.as_str()).collect();
    let class = wanted.spec.as_ref().and_then(|spec| spec.ingress_class_name.as_ref()).map(|_| OWN_CLASS);
    let keys = keys.into_iter().chain(class).collect::<Vec<_>>().join(",");
    meta.annotations.get_or_insert_default().insert(OWN_KEYS.into(), keys);
    let Some(live) = live else { return Some(Step::PutIngress(Box::new(wanted))) };

    let mut next = live.clone();
    let own = live.metadata.annotations.as_ref().and_then(|all| all.get(OWN_KEYS)).map_or("", String::as_str);
    let (next_meta, meta) = (&mut next.metadata, wanted.metadata);
    for (next, wanted) in [(&mut next_meta.labels, meta.labels), (&mut next_meta.annotations, meta.annotations)] {
        let next = next.get_or_insert_default();
        next.retain(|key, _| !own.split(',').any(|own| own == key));
        next.extend(wanted.into_iter().flatten());
    }
    next_meta.owner_references = meta.owner_references;
    next.spec = wanted.spec.map(|mut spec| {
        // The API server fills in the cluster's default class.
        let default_class = live.spec.as_ref().and_then(|spec| spec.ingress_class_name.clone());
        spec.ingress_class_name = spec.ingress_class_name.or(default_class.filter(|_| !own.ends_with(OWN_CLASS)));
        spec
    });
    (next != *live).then(|| Step::PutIngress(Box::new(next)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use weir_core::render::Owner;

    use super::*;

    fn wanted(annotations: Value) -> Option<Ingress> {
        let owner = Owner { namespace: "ns".into(), name: "app".into(), uid: "uid".into() };
        let spec = serde_json::from_value(json!({ "template": "a.example.com", "annotations": annotations })).unwrap();
        render::ingress(&owner, "FlinkDeployment", &spec, "app", 8081).ok()
    }

    fn put(step: Option<Step>) -> Ingress {
        match step {
            Some(Step::PutIngress(ingress)) => *ingress,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn drift_is_repaired_and_other_controllers_annotations_stay() {
        let mut live = put(ingress_step(wanted(json!({ "mine": "1" })), None, "uid"));
        live.metadata.annotations.as_mut().unwrap().insert("theirs".into(), "2".into());
        live.spec.as_mut().unwrap().ingress_class_name = Some("default".into());
        assert!(ingress_step(wanted(json!({ "mine": "1" })), Some(&live), "uid").is_none());

        live.spec.as_mut().unwrap().rules = None;
        let repaired = put(ingress_step(wanted(json!({})), Some(&live), "uid"));
        assert_eq!(repaired.spec.unwrap().rules.unwrap().len(), 1);
        assert_eq!(repaired.metadata.annotations.unwrap().into_keys().collect::<Vec<_>>(), ["theirs", OWN_KEYS]);
    }

    #[test]
    fn only_another_flink_resource_takes_the_name() {
        for (api_version, kind, is_taken) in [
            ("flink.apache.org/v1beta1", "FlinkBlueGreenDeployment", true),
            ("flink.apache.org/v1beta1", "FlinkDeployment", false),
            ("apps/v1", "Deployment", false),
        ] {
            let mut live = wanted(json!({})).unwrap();
            let owner = &mut live.metadata.owner_references.as_mut().unwrap()[0];
            (owner.api_version, owner.kind, owner.uid) = (api_version.into(), kind.into(), "other".into());
            assert_eq!(ingress_taken(wanted(json!({})).as_ref(), Some(&live)).is_some(), is_taken, "{kind}");
        }
    }

    #[test]
    fn only_the_resources_own_ingress_is_deleted() {
        let mut live = wanted(json!({})).unwrap();
        live.metadata.uid = Some("ingress".into());
        assert!(matches!(ingress_step(None, Some(&live), "uid"), Some(Step::DeleteIngress { .. })));
        live.metadata.owner_references = None;
        assert!(ingress_step(None, Some(&live), "uid").is_none());
    }
}
