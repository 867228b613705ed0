//! Runs the autoscaler for a job. A decision is stored, read back, and only then applied, as an edit like any other.

mod advice;
mod decision;

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use weir_api::JobKind;
use weir_autoscaler::{Cluster, Gauge, Outcome, Report, Settings, State};
use weir_core::config::{FlinkConfig, settings};
use weir_core::render::{Owner, PodSize, names};

pub use self::decision::Decision;
use self::decision::TUNED_FROM;
use super::overrides::Overrides;
use super::{Host, Pass, Seen};
use crate::ledger::Spec;
use crate::time::{self, Millis};
use crate::{Ask, Component, Event, Facts, Step};

/// What the autoscaler knows of a spec that has it on.
#[derive(Clone, Debug)]
pub struct Mission {
    pub settings: Settings,
    /// The user's configuration and TaskManagers, with nothing decided applied.
    pub config: FlinkConfig,
    pub task_manager: Option<PodSize>,
}

impl Mission {
    fn memory(&self) -> Option<u64> {
        self.task_manager.map(|size| size.memory.bytes())
    }
}

/// What a job's autoscaler has done since the operator started, and last measured.
#[derive(Clone, Debug, Default)]
pub struct ScalingFigures {
    pub scalings: u64,
    pub errors: u64,
    pub balanced: u64,
    pub gauges: Arc<[Gauge]>,
}

#[derive(Clone, Debug, Default)]
pub struct ScalerRecall {
    pub decision: Decision,
    pub figures: Option<Arc<ScalingFigures>>,
    /// The generation for which the state is known to be wiped.
    wiped: Option<i64>,
    cycled: Option<Millis>,
    /// When each series of events was last sent, and with which label.
    sent: BTreeMap<(&'static str, String), (Millis, Option<String>)>,
}

/// The state's ConfigMap, as it is or would be created.
struct Stored {
    map: ConfigMap,
    /// A resource of another kind has the same name, and uses it.
    foreign: bool,
}

impl Stored {
    fn read(facts: &Facts, kind: JobKind, owner: &Owner) -> Ask<Self> {
        let found = facts.autoscaler_state()?;
        let mut map = found.cloned().unwrap_or_default();
        let owners = map.metadata.owner_references.get_or_insert_default();
        let foreign = owners.iter().any(|it| it.kind != kind.as_str());
        if !owners.iter().any(|it| it.uid == owner.uid) {
            // What an earlier resource of this name left is about another job.
            map.data.take_if(|_| !owners.is_empty());
            *owners = vec![OwnerReference {
                api_version: "flink.apache.org/v1beta1".into(),
                kind: kind.to_string(),
                name: owner.name.clone(),
                uid: owner.uid.clone(),
                ..Default::default()
            }];
        }
        map.metadata.name = Some(names::autoscaler_state(&owner.name));
        let labels = map.metadata.labels.get_or_insert_default();
        labels.insert("component".into(), "autoscaler".into());
        // A session job's name can be too long for a label.
        labels.extend((owner.name.len() <= 63).then(|| ("app".into(), owner.name.clone())));
        Ok(Self { map, foreign })
    }

    fn data(&self) -> &BTreeMap<String, String> {
        static EMPTY: BTreeMap<String, String> = BTreeMap::new();
        self.map.data.as_ref().unwrap_or(&EMPTY)
    }

    fn with(self, data: BTreeMap<String, String>) -> Step {
        Step::PutAutoscalerState(Box::new(ConfigMap { data: Some(data), ..self.map }))
    }
}

impl<H: Host> Pass<'_, H> {
    /// Reads the decision, or wipes it, if that is due. Returns whether it was: the pass then does nothing else, since
    /// its brief is out of date.
    pub fn consult_autoscaler(&mut self) -> Ask<bool> {
        let (brief, recall) = (self.brief, &self.recall.autoscaler);
        let unread = recall.decision == Decision::Unread;
        let turned_off = brief.autoscaler.is_none() && (brief.was_autoscaled || !unread);
        let wipe = (turned_off || self.is_resetting()) && recall.wiped != Some(self.generation);
        if brief.refusal.is_some() || !(wipe || (unread && brief.autoscaler.is_some())) {
            return Ok(false);
        }
        let stored = Stored::read(self.facts, H::KIND, self.owner)?;
        if !wipe {
            self.report_unstored();
            self.recall.autoscaler.decision = Decision::read(stored.data());
        } else if stored.data().is_empty()
            || self.retries.of_kind(crate::StepKind::PutAutoscalerState).is_some_and(|it| it.count > 2)
        {
            let wiped = Some(self.generation);
            self.recall.autoscaler = ScalerRecall { decision: Decision::none(), wiped, ..Default::default() };
        } else {
            self.out.steps.push(stored.with(BTreeMap::new()));
        }
        Ok(true)
    }

    fn is_resetting(&self) -> bool {
        let nonce = |spec: &H::Spec| spec.job()?.autoscaler_reset_nonce;
        nonce(&self.brief.desired.spec).is_some_and(|wanted| Some(wanted) != nonce(&self.ledger.recorded.spec))
    }

    /// Runs one cycle for a run that nothing has to stop, if one is due.
    pub(super) fn autoscale(&mut self, seen: &Seen) -> Ask<()> {
        let brief = self.brief;
        let Some(mission) = brief.autoscaler.as_ref().filter(|_| brief.refusal.is_none()) else { return Ok(()) };
        self.report_unstored();
        let interval = brief.process.get(&settings::RECONCILE_INTERVAL);
        // After a rollback a decision would count as an edit of the spec that failed, and bring that back.
        let settled = self.run().is_some_and(|run| !run.rescaling) && !self.ledger.rollback && !self.is_resetting();
        let at_rest = seen.is_working() && settled && self.trail.overrides != Some(Overrides::Unchecked);
        if !at_rest || self.recall.autoscaler.cycled.is_some_and(|cycled| !self.elapsed(cycled, interval)) {
            return Ok(());
        }

        let timeout = mission.settings.rest_timeout;
        let metrics = self.flink().metrics(&self.job_id(), timeout)?;
        let zone = self.facts.time_zone()?.clone();
        let stored = Stored::read(self.facts, H::KIND, self.owner)?;
        let mut data = stored.data().clone();
        let mut report = match metrics {
            _ if stored.foreign => {
                let name = names::autoscaler_state(&self.owner.name);
                Report::failed(format!("ConfigMap {name} belongs to another resource; rename one of the two"))
            }
            Ok(metrics) => {
                let cluster = Cluster { config: mission.config.clone(), task_manager: mission.task_manager, zone };
                let now = jiff::Timestamp::from_millisecond(self.now).unwrap_or_default();
                let mut state = State::decode(&data);
                let deployed = advice::Deployed {
                    config: self.config(),
                    version: brief.deployed.version,
                    overrides: self.trail.overrides,
                    fits_widest_vertex: H::fits_widest_vertex(self),
                };
                let report = advice::decide(&deployed, mission, metrics, &mut state, |settings, state| {
                    weir_autoscaler::cycle(settings, state, metrics, &cluster, now)
                });
                // A cycle that fails keeps its sample too, or a bad one would never leave the window.
                data = state.encode();
                let is_new = report.outcome == Outcome::Scaled || !data.contains_key(TUNED_FROM);
                if let Some(memory) = mission.memory().filter(|_| is_new && !state.memory().is_empty()) {
                    data.insert(TUNED_FROM.into(), memory.to_string());
                }
                report
            }
            Err(error) => Report::failed(error.to_string()),
        };
        report.events.extend(mission.settings.notices.iter().map(|notice| weir_autoscaler::Event {
            reason: "AutoscalerError",
            warning: true,
            message: notice.clone(),
            key: None,
            always: false,
            parallelism_map: None,
        }));

        (self.recall.autoscaler.cycled, self.recall.autoscaler.wiped) = (Some(self.now), None);
        self.elapsed(self.now, interval);
        if Decision::read(&data) != self.recall.autoscaler.decision {
            self.recall.autoscaler.decision = Decision::Unread;
            self.out.due = Some(self.now);
        }
        if data != *stored.data() {
            self.out.best_effort.push(stored.with(data));
        }
        self.publish(mission, report);
        Ok(())
    }

    fn report_unstored(&mut self) {
        let failed = self.retries.of_kind(crate::StepKind::PutAutoscalerState);
        if let Some((mission, failed)) = self.brief.autoscaler.as_ref().zip(failed) {
            self.publish(mission, Report::failed(format!("its state cannot be stored: {}", failed.cause)));
        }
    }

    fn publish(&mut self, mission: &Mission, report: Report) {
        let (recall, now) = (&mut self.recall.autoscaler, self.now);
        let figures = Arc::make_mut(recall.figures.get_or_insert_default());
        match report.outcome {
            Outcome::Scaled => figures.scalings += 1,
            Outcome::Balanced => figures.balanced += 1,
            Outcome::Failed(_) => figures.errors += 1,
            Outcome::WarmingUp => {}
        }
        if !report.gauges.is_empty() {
            figures.gauges = report.gauges.into();
        }

        recall.sent.retain(|_, (at, _)| time::between(*at, now) < mission.settings.event_interval);
        for event in report.events {
            let series = (event.reason, event.key.unwrap_or_else(|| event.message.clone()));
            if event.always || recall.sent.get(&series).is_none_or(|(_, label)| *label != event.parallelism_map) {
                recall.sent.insert(series, (now, event.parallelism_map.clone()));
                self.out.events.push(Event {
                    warning: event.warning,
                    labels: event.parallelism_map.map(|hash| ("parallelismMap".into(), hash)).into_iter().collect(),
                    ..Event::normal(Component::Operator, event.reason, event.message)
                });
            }
        }
    }
}
