//! Edits that reach the active side while the rest of the template stays aborted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use weir_api::FlinkDeploymentSpec;
use weir_core::config::FlinkConfig;

use super::template::job;
use crate::specs::is_ignored_key;

/// A part of the template that can change with no new start.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    Ingress,
    SavepointTriggerNonce,
    CheckpointTriggerNonce,
    AutoscalerResetNonce,
    Key(String),
}

pub fn differences(old: &FlinkDeploymentSpec, new: &FlinkDeploymentSpec) -> BTreeSet<Field> {
    let (was, is) = (job(old), job(new));
    let fields = [
        (Field::Ingress, old.ingress != new.ingress),
        (Field::SavepointTriggerNonce, was.savepoint_trigger_nonce != is.savepoint_trigger_nonce),
        (Field::CheckpointTriggerNonce, was.checkpoint_trigger_nonce != is.checkpoint_trigger_nonce),
        (Field::AutoscalerResetNonce, was.autoscaler_reset_nonce != is.autoscaler_reset_nonce),
    ];
    let [old, new] = [old, new].map(|spec| FlinkConfig::from_spec(spec.flink_configuration.as_ref()));
    let keys = old.iter().chain(new.iter()).map(|(key, _)| key).filter(|key| is_ignored_key(key));
    let keys = keys.map(|key| (Field::Key(key.into()), old.raw(key) != new.raw(key)));
    fields.into_iter().chain(keys).filter_map(|(field, differs)| differs.then_some(field)).collect()
}

/// `base`, with these fields of `source` and its `job.state`.
pub fn amended(
    base: &FlinkDeploymentSpec,
    source: &FlinkDeploymentSpec,
    fields: &BTreeSet<Field>,
) -> FlinkDeploymentSpec {
    let (mut spec, from) = (base.clone(), job(source));
    let [own, theirs] = [base, source].map(|spec| FlinkConfig::from_spec(spec.flink_configuration.as_ref()));
    let (to, mut config) = (spec.job.get_or_insert_default(), own.clone());
    to.state = Some(from.state());
    for field in fields {
        match field {
            Field::Ingress => spec.ingress.clone_from(&source.ingress),
            Field::SavepointTriggerNonce => to.savepoint_trigger_nonce = from.savepoint_trigger_nonce,
            Field::CheckpointTriggerNonce => to.checkpoint_trigger_nonce = from.checkpoint_trigger_nonce,
            Field::AutoscalerResetNonce => to.autoscaler_reset_nonce = from.autoscaler_reset_nonce,
            Field::Key(key) => match theirs.raw(key) {
                Some(value) => config.set(key, value),
                None => config.retain(|other| other != key),
            },
        }
    }
    if config != own {
        spec.flink_configuration = Some(config.iter().collect());
    }
    spec
}
