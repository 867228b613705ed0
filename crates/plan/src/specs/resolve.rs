//! The desired, deployed and fallback specs, each with its configuration, and what the difference calls for.

use std::mem::{Discriminant, discriminant};
use std::ops::Index;
use std::sync::Arc;

use weir_api::{DesiredState, FlinkVersion, JobSpec, UpgradeMode};
use weir_autoscaler::Settings;
use weir_core::config::{FlinkConfig, autoscaler, is_operator_key, keys, settings};
use weir_core::redact::Secrets;
use weir_core::render::{self, PodSize};

use super::change::{Change, Class};
use super::scaling_decision::{Autoscaling, ScalingDecision};
use crate::engine::Ask;
use crate::reason::Readiness;
use crate::state::{InPlace, Phase, Spec, State};

/// How one kind's specs are understood.
pub trait Reader {
    type Spec: Spec;

    /// Why `spec` cannot be applied, if it cannot.
    fn refusal(&self, spec: &Self::Spec, last: Option<&Self::Spec>) -> Option<Readiness>;
    fn config(&self, spec: &Self::Spec) -> FlinkConfig;
    /// The operator's own settings, which no resource overrides.
    fn process_config(&self, spec: &Self::Spec) -> FlinkConfig;
    fn version(&self, spec: &Self::Spec) -> Option<FlinkVersion>;
    /// The size of the spec's own TaskManagers, if it has any.
    fn task_manager(&self, _spec: &Self::Spec, _config: &FlinkConfig) -> Option<PodSize> {
        None
    }
    fn change(&self, old: &Self::Spec, new: &Self::Spec) -> Change;
}

/// A spec that could be started.
#[derive(Debug)]
pub struct Resolved<S> {
    pub spec: Arc<S>,
    pub config: FlinkConfig,
    pub version: Option<FlinkVersion>,
}

impl<S: Spec> Resolved<S> {
    /// That of the operators for which neither the job's code nor an override names one.
    pub fn parallelism(&self) -> i32 {
        match self.spec.own_cluster() {
            Some(cluster) => render::parallelism(&self.config, cluster),
            None => {
                let asked = self.spec.job().and_then(|job| job.parallelism).filter(|it| *it > 0);
                asked.unwrap_or_else(|| self.config.get(&keys::PARALLELISM))
            }
        }
    }

    /// What no message about it may quote.
    pub fn secrets(&self) -> Secrets {
        Secrets::of(&self.config, self.spec.job().map(JobSpec::args).unwrap_or_default())
    }
}

/// Names a spec that a restart can lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Desired,
    Deployed,
    Fallback,
}

/// What the user's edit calls for, on a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditAction {
    Nothing,
    /// It is recorded, and applied in place if it changes the size.
    Record,
    Restart,
}

#[derive(Debug)]
pub struct Specs<S> {
    pub basis: Basis,
    pub process: FlinkConfig,
    pub refusal: Option<Readiness>,
    /// The user's spec or, while that is refused, the recorded one.
    pub desired: Resolved<S>,
    pub deployed: Resolved<S>,
    /// Where a rollback would lead, if rollback is on and there is anywhere to go.
    pub fallback: Option<Resolved<S>>,
    /// From the recorded spec to the desired one.
    pub edit: Change,
    /// What the edit means for the deployed spec. It differs from `edit` only after a rollback.
    pub effect: Class,
    /// The fields by which the recorded spec differs from the stable one, if that took a restart.
    pub unproven_edit: Option<Box<str>>,
    /// The edit names another directory for savepoints.
    pub moves_savepoints: bool,
    pub autoscaler: Option<Autoscaling>,
    /// The autoscaler was on in the recorded spec, so it may have left state.
    pub was_autoscaled: bool,
}

/// What the specs were worked out from.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    pub generation: i64,
    recorded: Arc<str>,
    stable: Option<Arc<str>>,
    rollback: bool,
    phase: Discriminant<Phase>,
    /// What the desired spec has had applied.
    pub(super) decision: ScalingDecision,
}

impl Basis {
    pub fn of<S>(generation: i64, state: &State<S>, decision: &ScalingDecision) -> Self {
        let phase = discriminant(&state.phase);
        let (recorded, stable) = (state.recorded.text.clone(), state.stable.as_ref().map(|it| it.text.clone()));
        Self { generation, recorded, stable, rollback: state.rollback, phase, decision: decision.clone() }
    }

    pub fn is_rollback(&self) -> bool {
        self.rollback
    }
}

impl<S: Spec> Specs<S> {
    pub fn new(reader: &impl Reader<Spec = S>, spec: &S, state: &State<S>, basis: Basis) -> Self {
        let recorded = &*state.recorded.spec;
        let is_new = state.phase == Phase::New;
        let refusal = reader.refusal(spec, (!is_new).then_some(recorded));
        let own_config = reader.config(spec);
        let autoscaler = (spec.job().is_some() && own_config.get(&autoscaler::ENABLED)).then(|| Autoscaling {
            settings: Settings::read(&own_config),
            task_manager: reader.task_manager(spec, &own_config),
            config: own_config.clone(),
        });
        let desired = desired(spec, state, refusal.is_some(), autoscaler.as_ref(), &basis.decision);

        let current = FlinkConfig::from_spec(spec.configuration());
        let resolved = |spec: &Arc<S>| {
            // An older spec still follows today's operator settings and savepoint directory.
            let mut config = reader.config(spec);
            config.retain(|key| !follows_today(key));
            own_config.iter().filter(|(key, _)| follows_today(key)).for_each(|(key, value)| config.set(key, value));
            if let Some(directory) = current.text(&keys::SAVEPOINT_DIR).or(own_config.text(&keys::SAVEPOINT_DIR)) {
                config.set(keys::SAVEPOINT_DIR.name(), directory);
            }
            Resolved { spec: spec.clone(), config, version: reader.version(spec) }
        };

        let edit = reader.change(recorded, &desired);
        let effect = match edit.class {
            Class::Scale | Class::Restart if state.rollback => {
                reader.change(state.deployed(), &desired).class.clamp(Class::Record, Class::Restart)
            }
            class => class,
        };
        let stable = state.stable.as_ref().filter(|_| !state.rollback && !state.is_stable()).map(|stable| &stable.spec);
        let unproven = stable.map(|stable| reader.change(stable, recorded)).filter(|it| it.class > Class::Record);
        let fallback = stable.filter(|stable| {
            unproven.is_some()
                && own_config.get(&settings::ROLLBACK_ENABLED)
                && !stable.is_suspended()
                && reader.version(stable) == reader.version(recorded)
        });
        let moves_savepoints = effect > Class::Record
            && reader.config(state.deployed()).text(&keys::SAVEPOINT_DIR) != own_config.text(&keys::SAVEPOINT_DIR);
        let (desired, mut deployed) = (resolved(&Arc::new(desired)), resolved(state.deployed()));
        if deployed.config == desired.config {
            // They are kept for as long as the job runs, so they share their memory.
            deployed.config = desired.config.clone();
        }
        Self {
            process: reader.process_config(&desired.spec),
            desired,
            deployed,
            fallback: fallback.map(resolved),
            unproven_edit: unproven.and_then(|change| revertible(change, autoscaler.is_some())),
            moves_savepoints,
            basis,
            was_autoscaled: recorded.job().is_some() && reader.config(recorded).get(&autoscaler::ENABLED),
            autoscaler,
            refusal,
            edit,
            effect,
        }
    }

    pub fn is_stateless(&self) -> bool {
        self.desired.spec.upgrade_mode() == UpgradeMode::Stateless
    }

    /// Whether `target` is the stable spec, standing in for one that failed.
    pub fn is_rollback(&self, target: Target) -> bool {
        target == Target::Fallback || (target == Target::Deployed && self.basis.rollback)
    }

    /// What runs, with the edits that need no restart.
    pub fn unedited(&self) -> Target {
        if self.basis.rollback { Target::Deployed } else { Target::Desired }
    }

    /// Whether the user no longer wants what has been recorded.
    pub fn is_edited(&self) -> bool {
        self.edit.class > Class::Record || self.desired.spec.is_suspended()
    }

    /// `committed` says that a stop may have reached Flink, so that nothing can be done in place any more.
    pub fn edit_action(&self, committed: bool, can_rescale: impl FnOnce() -> Ask<bool>) -> Ask<EditAction> {
        Ok(match self.effect {
            _ if self.desired.spec.is_suspended() => EditAction::Restart,
            _ if committed && self.edit.class > Class::Record => EditAction::Restart,
            Class::None => EditAction::Nothing,
            Class::Record if committed => EditAction::Nothing,
            Class::Record => EditAction::Record,
            Class::Scale if can_rescale()? => EditAction::Record,
            Class::Scale | Class::Restart | Class::Redeploy => EditAction::Restart,
        })
    }

    pub fn in_place(&self) -> InPlace<'_, S> {
        let replaces_failed = self.edit.class > Class::Record;
        InPlace { spec: &self.desired.spec, rescales: self.effect == Class::Scale, replaces_failed }
    }

    /// The spec to record for `target`. A rollback records none, unless the job is being suspended.
    pub fn to_record(&self, target: Target) -> Option<&S> {
        (!self.is_rollback(target) || self.desired.spec.is_suspended()).then(|| &*self[target].spec)
    }
}

impl<S> Index<Target> for Specs<S> {
    type Output = Resolved<S>;

    fn index(&self, target: Target) -> &Resolved<S> {
        match target {
            Target::Desired => &self.desired,
            Target::Deployed => &self.deployed,
            Target::Fallback => self.fallback.as_ref().unwrap_or(&self.deployed),
        }
    }
}

pub(super) fn desired<S: Spec>(
    spec: &S,
    state: &State<S>,
    refused: bool,
    autoscaling: Option<&Autoscaling>,
    decision: &ScalingDecision,
) -> S {
    match (refused, autoscaling) {
        (true, _) if state.phase != Phase::New => stand_in(spec, state),
        (false, Some(autoscaling)) => decision.apply(autoscaling, spec, &state.recorded.spec),
        _ => spec.clone(),
    }
}

/// To remove a nonce asks for nothing, and the autoscaler's decision is not in the user's manifest.
fn revertible(mut change: Change, is_autoscaled: bool) -> Option<Box<str>> {
    let is_decision = |field: &str| is_autoscaled && field.contains(keys::PARALLELISM_OVERRIDES.name());
    change.fields.retain(|field| !field.ends_with("Nonce") && !is_decision(field));
    (!change.fields.is_empty()).then(|| change.paths("spec.").into())
}

/// Download headers hold credentials for one spec's `jarURI`, and must not go to another's.
fn follows_today(key: &str) -> bool {
    is_operator_key(key) && !key.starts_with(settings::ARTIFACTS_HTTP_HEADERS.name())
}

/// The recorded spec as the user meant it. Its state and mode describe the last restore, so a job that was first
/// started empty is recorded as stateless; taking that literally would drop its state at the next recovery.
fn stand_in<S: Spec>(refused: &S, state: &State<S>) -> S {
    let recorded = &state.recorded.spec;
    let mode = match refused.job().map(|job| job.upgrade_mode()) {
        Some(UpgradeMode::Stateless) => recorded.upgrade_mode(),
        Some(stateful) => stateful,
        None => UpgradeMode::LastState,
    };
    let suspended = match state.phase {
        Phase::Suspended => true,
        Phase::Stopped(_) => refused.is_suspended(),
        Phase::New | Phase::Running(_) => false,
    };
    recorded.with_job(|job| {
        job.upgrade_mode = Some(mode);
        job.state = Some(if suspended { DesiredState::Suspended } else { DesiredState::Running });
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn download_headers_stay_with_their_spec() {
        assert!(follows_today("kubernetes.operator.job.restart.failed"));
        assert!(!follows_today("kubernetes.operator.user.artifacts.http.header"));
        assert!(!follows_today("kubernetes.operator.user.artifacts.http.header.Authorization"));
    }
}
