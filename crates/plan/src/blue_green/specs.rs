//! What the user asks for, and how it differs from what was recorded.

use std::collections::BTreeSet;
use std::sync::Arc;

use weir_api::{FlinkBlueGreenDeployment, FlinkBlueGreenDeploymentSpec, FlinkDeploymentSpec};
use weir_core::config::{FlinkConfig, OperatorConfig};
use weir_core::record::Storable;
use weir_core::render::Owner;
use weir_core::validate;

use super::amendment::{Field, differences};
use super::record::Record;
use super::template::{job, needs_restart, patched};
use crate::reason::{Readiness, Reason};
use crate::specs::{Change, Class};

/// All that follows from the spec, the record and the operator's settings. It is kept until one of them changes.
#[derive(Debug)]
pub struct Specs {
    pub operator: Arc<OperatorConfig>,
    pub generation: i64,
    text: Option<String>,

    pub record: Option<Record>,
    unreadable: Option<Readiness>,
    pub refusal: Option<Readiness>,
    pub edit: Option<Edit>,
    /// The spec is valid, and differs from the record in something, if only its Ingress or its spelling.
    pub outdated: bool,
    /// `spec.configuration`.
    pub settings: FlinkConfig,
    /// The operator's own settings.
    pub process: FlinkConfig,
}

#[derive(Debug)]
pub struct Edit {
    pub change: Change,
    /// A side that could not start might now.
    pub worth_a_start: bool,
    pub fields: BTreeSet<Field>,
}

impl Specs {
    pub fn of(
        resource: &FlinkBlueGreenDeployment,
        owner: &Owner,
        operator: &Arc<OperatorConfig>,
        earlier: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let (spec, generation) = (&resource.spec, resource.metadata.generation.unwrap_or(0));
        let text = resource.status.as_ref().and_then(|status| status.last_reconciled_spec.as_deref());
        let earlier = earlier.filter(|it| it.generation == generation && Arc::ptr_eq(&it.operator, operator));
        if let Some(earlier) = earlier.filter(|it| it.text.as_deref() == text) {
            return earlier.clone();
        }

        let parsed = text.map(serde_json::from_str::<Record>).transpose();
        let unreadable = parsed.as_ref().err().map(|error| {
            let message = format!(
                "status.lastReconciledSpec is damaged ({:?} at column {}), so Weir leaves both sides alone. Remove the \
                 field with kubectl edit --subresource=status; the template is then compared with the active side.",
                error.classify(),
                error.column()
            );
            Readiness::stalled(Reason::UnreadableStatus, message)
        });
        let record = parsed.ok().flatten();
        let recorded = record.as_ref().map(|record| &record.spec);
        let refusal = match earlier {
            Some(earlier) if earlier.refusal.is_none() => None,
            _ => Some(validate::blue_green(operator, &owner.namespace, &owner.name, spec, recorded))
                .filter(|report| !report.is_valid())
                .map(|report| Readiness::stalled(Reason::ValidationError, report.to_string())),
        };
        let valid = Some(spec).filter(|_| refusal.is_none());
        let in_force = valid.or(recorded).unwrap_or(spec);
        Arc::new(Self {
            operator: operator.clone(),
            generation,
            text: text.map(Into::into),
            edit: valid.zip(recorded).and_then(|(new, old)| Edit::between(old.side()?, new.side()?)),
            outdated: valid.is_some_and(|spec| recorded.map(Storable::stored) != Some(spec.stored())),
            settings: in_force.configuration.iter().flatten().collect(),
            process: operator.defaults(&owner.namespace, None),
            record,
            unreadable,
            refusal,
        })
    }

    /// The spec to work towards and its template, or why there is none.
    pub fn target<'a>(
        &'a self,
        spec: &'a FlinkBlueGreenDeploymentSpec,
    ) -> Result<(&'a FlinkBlueGreenDeploymentSpec, &'a FlinkDeploymentSpec), Readiness> {
        if let Some(readiness) = &self.unreadable {
            return Err(readiness.clone());
        }
        let spec = if self.refusal.is_some() { self.record.as_ref().map(|record| &record.spec) } else { Some(spec) };
        spec.and_then(|spec| Some((spec, spec.side()?))).ok_or_else(|| {
            self.refusal
                .clone()
                .unwrap_or_else(|| Readiness::stalled(Reason::ValidationError, "spec.template.spec is missing"))
        })
    }
}

impl Edit {
    fn between(old: &FlinkDeploymentSpec, new: &FlinkDeploymentSpec) -> Option<Self> {
        let change = Change::of_deployment(old, new);
        let start = |spec| {
            let job = job(spec);
            (job.upgrade_mode(), job.allow_non_restored_state == Some(true), job.initial_savepoint_path.clone())
        };
        let worth_a_start = needs_restart(old, new, &change) || start(old) != start(new);
        let differs = worth_a_start || change.class > Class::None || patched(old, old) != patched(old, new);
        differs.then(|| Self { change, worth_a_start, fields: differences(old, new) })
    }
}
