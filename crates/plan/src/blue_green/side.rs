//! The two FlinkDeployments: what they report, and the writes to them.

use weir_api::{Condition, DesiredState, FlinkDeployment, FlinkDeploymentSpec, JobState, JobStatus, LifecycleState};
use weir_core::config::{FlinkConfig, settings};
use weir_core::render::{self, Colour, Owner};
use weir_core::validate::in_template;

use super::Pass;
use super::edit::is_suspended;
use crate::verdict::{Standing, Verdict};
use crate::{Ask, Step};

/// Names the move that last wrote a side. Its spec would not tell, since an admission webhook may rewrite that.
const MOVE_ANNOTATION: &str = "weir.flink.apache.org/move";

/// The stalls that leave a running job in working order.
const HARMLESS: [&str; 3] = ["RolledBack", "Error", "ValidationError"];

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub colour: Colour,
    pub resource: &'a FlinkDeployment,
    /// It has a side's name, but belongs to something else.
    foreign: bool,
}

pub struct Sides<'a>([Option<Side<'a>>; 2]);

impl<'a> Sides<'a> {
    pub fn read(facts: &'a crate::Facts, parent: &Owner) -> Ask<Self> {
        let side = |colour: Colour| {
            let side = |resource: &'a FlinkDeployment| {
                let foreign = !resource.metadata.owner_references.iter().flatten().any(|owner| owner.uid == parent.uid);
                Side { colour, resource, foreign }
            };
            Ok(facts.deployment(&colour.name(&parent.name))?.map(side))
        };
        Ok(Self([side(Colour::Blue)?, side(Colour::Green)?]))
    }

    /// The side, if it is ours and is not being deleted.
    pub fn live(&self, colour: Colour) -> Option<Side<'a>> {
        self.0[colour as usize].filter(|side| !side.foreign && !side.is_deleting())
    }
}

impl<'a> Side<'a> {
    pub fn name(&self) -> &'a str {
        self.resource.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn spec(&self) -> &'a FlinkDeploymentSpec {
        &self.resource.spec
    }

    pub fn job(&self) -> Option<&'a JobStatus> {
        self.resource.status.as_ref()?.job_status.as_ref()
    }

    fn is_deleting(&self) -> bool {
        self.resource.metadata.deletion_timestamp.is_some()
    }

    pub fn has_been_stable(&self) -> bool {
        let record = self.resource.status.as_ref().and_then(|status| status.reconciliation_status.as_ref());
        record.is_some_and(|record| record.last_stable_spec.is_some())
    }

    pub fn was_written_by(&self, move_id: &Option<String>) -> bool {
        let stamp = self.resource.metadata.annotations.as_ref().and_then(|all| all.get(MOVE_ANNOTATION));
        move_id.is_none() || stamp == move_id.as_ref()
    }

    /// Where the side says that it stands with its newest spec.
    pub fn verdict(&self) -> Verdict {
        let (name, generation) = (self.name(), self.resource.metadata.generation);
        let Some(status) = self.resource.status.as_ref().filter(|it| it.observed_generation == generation) else {
            return Verdict::working("Deploying", format!("{name}: Waiting for its spec to be taken up"));
        };
        let Some(ready) = Condition::find(&status.conditions, "Ready") else {
            return match (status.lifecycle_state, self.job().and_then(|job| job.state)) {
                (Some(LifecycleState::Stable), Some(JobState::Running)) => {
                    Verdict::ready("Running", format!("{name}: The job is running"))
                }
                (Some(LifecycleState::Suspended), _) => {
                    Verdict::ready("Suspended", format!("{name}: The job is suspended"))
                }
                _ => Verdict::working("Deploying", format!("{name}: Waiting for its conditions")),
            };
        };
        let standing = match Verdict::stored_stall(&status.conditions) {
            Some(_) => Standing::Stalled,
            None if ready.is_true() => Standing::Ready,
            None => Standing::Working,
        };
        let message = format!("{name}: {}", in_template(ready.message.as_deref().unwrap_or_default()));
        Verdict { standing, ..Verdict::working(ready.reason.clone().unwrap_or_default(), message) }
    }

    pub fn is_ready(&self) -> bool {
        !is_suspended(self.spec()) && self.verdict().standing == Standing::Ready
    }

    /// A job that has only finished is no successor to one that runs, or may run again.
    pub fn can_replace(&self, old: Side) -> bool {
        let is_over = !old.can_hand_over() && old.verdict().standing != Standing::Working;
        self.is_ready() && (self.verdict().reason == "Running" || is_over)
    }

    /// Whether its job is well enough to be asked for a savepoint.
    pub fn can_hand_over(&self) -> bool {
        let verdict = self.verdict();
        self.job().and_then(|job| job.state) == Some(JobState::Running)
            && (verdict.standing == Standing::Ready || (verdict.is_stalled() && HARMLESS.contains(&&*verdict.reason)))
    }

    pub fn deletion(&self) -> Step {
        Step::DeleteSide { name: self.name().into(), uid: self.resource.metadata.uid.clone().unwrap_or_default() }
    }

    fn rewrite(&self, edit: impl FnOnce(&mut FlinkDeploymentSpec)) -> Step {
        let mut resource = self.resource.clone();
        edit(&mut resource.spec);
        Step::PutSide(Box::new(resource))
    }
}

impl Pass<'_> {
    /// The template as a side that starts from this savepoint.
    pub(super) fn render(&self, colour: Colour, from: Option<String>) -> FlinkDeployment {
        let mut side = render::side(&self.planner.owner, colour, self.template);
        side.spec.job.get_or_insert_default().initial_savepoint_path = from;
        side
    }

    /// Writes a side for a move, and starts its grace period anew unless the last such write failed.
    pub(super) fn write(&mut self, mut side: FlinkDeployment, move_id: Option<String>) {
        self.copy_metadata(&mut side);
        side.metadata.annotations.get_or_insert_default().extend(move_id.map(|id| (MOVE_ANNOTATION.into(), id)));
        let step = Step::PutSide(Box::new(side));
        if self.retries.of(&step).is_none() {
            self.ledger.abort_at = None;
        }
        self.out.steps.push(step);
    }

    pub(super) fn keep_metadata(&mut self, side: Side) {
        let mut resource = side.resource.clone();
        self.copy_metadata(&mut resource);
        if resource.metadata != side.resource.metadata {
            self.out.best_effort.push(Step::PutSide(Box::new(resource)));
        }
    }

    fn copy_metadata(&self, side: &mut FlinkDeployment) {
        let template = self.spec.template.as_ref().and_then(|template| template.metadata.as_ref());
        render::copy_metadata(&mut side.metadata, &self.planner.resource.metadata, template);
    }

    /// Stops the side of an aborted switch, and keeps it to be looked at. One that will not stop is removed.
    pub(super) fn park(&mut self, side: Side) -> Ask<()> {
        if is_suspended(side.spec()) {
            if side.verdict().is_stalled() {
                self.vacate(side.colour)?;
            }
        } else if !self.leads_to(side.colour)? {
            let step = side.rewrite(|spec| spec.job.get_or_insert_default().state = Some(DesiredState::Suspended));
            self.out.steps.push(step);
        }
        Ok(())
    }

    /// Removes whatever side has this colour, which must not be the active one. `None` once its name is free.
    pub(super) fn vacate(&mut self, colour: Colour) -> Ask<Option<Verdict>> {
        let Some(side) = self.sides.0[colour as usize] else { return Ok(None) };
        let name = side.name();
        if side.foreign && !side.is_deleting() {
            let message = format!("The FlinkDeployment {name} belongs to something else. Delete it to free the name.");
            return Ok(Some(Verdict::stalled("NameTaken", message)));
        }
        if self.sides.live(colour.other()).is_some() && self.leads_to(colour)? {
            return Ok(Some(Verdict::working("Routing", format!("Waiting for the Ingress to leave {name}"))));
        }

        // Nobody needs its state, and a failed savepoint would leave metadata in the way of its successor.
        let (key, verdict) = (&settings::SAVEPOINT_ON_DELETION, side.verdict());
        let saves = self.reading.operator.for_deployment(&self.planner.owner.namespace, side.spec()).get(key);
        if saves && !side.foreign && (!side.is_deleting() || verdict.is_stalled()) {
            self.out.steps.push(side.rewrite(|spec| {
                let mut config = FlinkConfig::from_spec(spec.flink_configuration.as_ref());
                config.set(key.name(), "false");
                spec.flink_configuration = Some(config.iter().collect());
            }));
        } else if !side.is_deleting() {
            self.out.steps.push(side.deletion());
        } else if verdict.is_stalled() {
            return Ok(Some(Verdict::stalled(
                "Removing",
                format!("The earlier side does not go. {}", verdict.message),
            )));
        }
        Ok(Some(Verdict::working("Removing", format!("Waiting for the earlier {name} to go"))))
    }
}
