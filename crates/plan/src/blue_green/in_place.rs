//! Moves that keep the colour. The side's own upgrade mode keeps its state, so none of them is ever aborted.

use weir_api::FlinkDeployment;
use weir_core::render::Colour;

use super::Pass;
use super::amendment::amended;
use super::edit::{is_suspended, job, named_savepoint, patched};
use super::ledger::{Backlog, Phase, Scope, Way};
use super::side::Side;
use crate::Ask;
use crate::change::{Change, Class};
use crate::verdict::{Standing, Verdict};

impl Pass<'_> {
    pub(super) fn initial(&mut self) -> Ask<Verdict> {
        // There are sides if the first start was slow, or the status was lost. Of two, the older holds the state.
        let sides = Colour::ALL.into_iter().filter_map(|colour| self.sides.live(colour));
        let side = sides.min_by_key(|it| (is_suspended(it.spec()), it.resource.metadata.creation_timestamp.clone()));
        match side {
            None if is_suspended(self.template) => {
                Ok(Verdict::ready("Suspended", "The job is suspended, and has never been started"))
            }
            Some(side) if side.colour == Colour::Green || side.is_ready() => self.enter(Phase::Active(side.colour)),
            Some(side) if !self.has_work() => {
                let verdict = self.describe(side);
                let message = format!("The first start is overdue. {}", verdict.message);
                match verdict.standing {
                    Standing::Ready => self.enter(Phase::Active(side.colour)),
                    _ => Ok(Verdict::stalled(verdict.reason, message)),
                }
            }
            _ => {
                self.ledger.backlog = None;
                self.announce("Submit", format!("Starting {}", self.name(Colour::Blue)));
                self.begin(Colour::Blue, Way::InPlace(Scope::First))
            }
        }
    }

    pub(super) fn in_place(&mut self, colour: Colour, id: Option<String>, scope: Scope) -> Ask<Verdict> {
        let side = self.sides.live(colour);
        let written = side.filter(|side| side.was_written_by(&id));
        let origin = if scope == Scope::First { Phase::Initial } else { Phase::Active(colour) };
        if self.edit.is_some() || (side.is_none() && (scope != Scope::First || is_suspended(self.template))) {
            if written.is_none() {
                self.ledger.backlog.get_or_insert(Backlog::Pending);
            }
            return self.enter(origin);
        }
        if let Some(side) = side.filter(|_| scope != Scope::First) {
            self.keep_ingress(side)?;
        }

        let Some(side) = written else {
            let resource = match side {
                Some(side) => self.rewritten(side, scope),
                None => match self.vacate(colour)? {
                    Some(verdict) => return Ok(verdict),
                    None => self.render(colour, named_savepoint(self.template)),
                },
            };
            self.write(resource, id);
            self.is_overdue();
            return Ok(Verdict::working("Deploying", format!("Writing {}", self.name(colour))));
        };
        let verdict = side.verdict();
        if verdict.standing != Standing::Ready && !self.is_overdue() {
            return Ok(verdict);
        }
        // The next phase sees to the Ingress itself.
        self.out.best_effort.clear();
        self.enter(if verdict.standing == Standing::Ready { Phase::Active(colour) } else { origin })
    }

    fn rewritten(&self, side: Side, scope: Scope) -> FlinkDeployment {
        let (named, own) = (named_savepoint(self.template), job(side.spec()).initial_savepoint_path.clone());
        let redeploys = Change::of_deployment(side.spec(), self.template).class == Class::Redeploy;
        // A path that was removed stays: it may be all that a side has of its predecessor's state.
        let from = if scope == Scope::First || redeploys { named.or(own) } else { own };
        let mut spec = self.render(side.colour, from).spec;
        if scope == Scope::Patch && self.is_aborted() {
            spec = amended(side.spec(), &spec, &self.ledger.amended);
        } else if scope == Scope::Patch {
            spec = weir_api::FlinkDeploymentSpec { ingress: spec.ingress, ..patched(side.spec(), self.template) };
        }
        FlinkDeployment { spec, ..side.resource.clone() }
    }
}
