//! A switch: start the new side, move the Ingress, and only then delete the old side.

use weir_core::config::settings;
use weir_core::render::Colour;

use super::Pass;
use super::edit::is_suspended;
use super::ledger::{Backlog, Move, Phase, Stage, Switch, Way};
use super::side::Side;
use crate::verdict::Verdict;
use crate::{Ask, time};

impl Pass<'_> {
    pub(super) fn switch(&mut self, to: Colour, id: Option<String>, switch: Switch) -> Ask<Verdict> {
        let old = self.sides.live(to.other());
        if switch.stage == Stage::Retiring {
            return self.retire(to, old);
        }
        let new = self.sides.live(to).filter(|side| side.was_written_by(&id));
        if old.is_none() && new.is_some() {
            // There is nothing to fall back on, so whatever is wrong with it has to be repaired in place.
            return self.retire(to, None);
        }
        let ready = new.zip(old).filter(|(new, old)| new.can_replace(*old));

        // A suspension, and an edit that needs no new cluster, wait for the end of the switch.
        let superseded = self.edit.is_some_and(|edit| edit.worth_a_start) && !is_suspended(self.template);
        // So does any edit once the new side serves the requests, or is the only one that works.
        let must_finish = match ready {
            Some((_, old)) => !old.can_hand_over() || self.leads_to(to)?,
            None => false,
        };
        // Only the recorded template may be written, and only a side that Weir began can be begun again.
        let unwritable = new.is_none() && (self.edit.is_some() || id.is_none());
        if (superseded && !must_finish) || unwritable {
            self.ledger.backlog = Some(Backlog::Pending);
            return self.enter(Phase::Active(to.other()));
        }
        if let Some((new, old)) = ready {
            return self.take_over(new, old, switch.stage);
        }

        self.ledger.ready_at = None;
        self.set_stage(Stage::Starting);
        let progress = match new {
            Some(new) => new.verdict().message,
            None => match self.vacate(to)? {
                Some(verdict) => verdict.message,
                None => {
                    self.write(self.render(to, switch.from), id);
                    let failure = self.out.steps.last().and_then(|step| self.retries.of(step));
                    let cause = failure.map(|failed| format!(": {}", failed.cause)).unwrap_or_default();
                    format!("Creating {}{cause}", self.name(to)).into()
                }
            },
        };
        if self.is_overdue() {
            self.out.steps.clear();
            self.ledger.backlog = Some(Backlog::Aborted(format!("The new side was not running in time. {progress}")));
            return self.enter(Phase::Active(to.other()));
        }
        if let Some(old) = old {
            self.keep_ingress(old)?;
        }
        Ok(Verdict::working("Switching", format!("Waiting for the new side. {progress}")))
    }

    fn take_over(&mut self, new: Side, old: Side, stage: Stage) -> Ask<Verdict> {
        let (name, settings) = (new.name(), &self.reading.settings);
        let ready_at = *self.ledger.ready_at.get_or_insert(self.now);
        let is_routed = self.leads_to(new.colour)?;
        if !is_routed && !self.reached(time::after(ready_at, settings.get(&settings::BLUE_GREEN_DELETION_DELAY))) {
            self.set_stage(Stage::Starting);
            self.keep_ingress(old)?;
            return Ok(Verdict::working("Overlapping", format!("{name} is ready; both run for the deletion delay")));
        }

        if self.redirect(old, new)? {
            self.set_stage(Stage::Starting);
            return Ok(Verdict::working("Routing", format!("Moving the Ingress to {name}")));
        }
        if is_routed {
            let since = if let Stage::Routed(since) = stage { since } else { self.now };
            if !self.reached(time::after(since, settings.get(&settings::BLUE_GREEN_INGRESS_DELAY))) {
                self.set_stage(Stage::Routed(since));
                return Ok(Verdict::working("Routing", format!("Giving the ingress controller time to reach {name}")));
            }
        }
        self.set_stage(Stage::Retiring);
        self.retire(new.colour, Some(old))
    }

    /// Does not wait for the old side to be gone, only for its deletion to have begun.
    fn retire(&mut self, to: Colour, old: Option<Side>) -> Ask<Verdict> {
        if let Some(old) = old.filter(|_| self.sides.live(to).is_some()) {
            self.out.steps.push(old.deletion());
            return Ok(Verdict::working("Removing", format!("Deleting {}", old.name())));
        }
        self.announce("Switched", format!("{} is now the active side", self.name(to)));
        self.enter(Phase::Active(to))
    }

    fn set_stage(&mut self, stage: Stage) {
        if let Phase::Moving(_, Move { way: Way::Switch(switch), .. }) = &mut self.ledger.phase {
            switch.stage = stage;
        }
    }
}
