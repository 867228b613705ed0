//! The one Ingress that leads to the active side.

use k8s_openapi::api::networking::v1::{Ingress, IngressServiceBackend, ServiceBackendPort};
use weir_core::config::{keys, settings};
use weir_core::render::{self, Colour, names};

use super::Pass;
use super::side::Side;
use crate::deployment::{ingress_step, ingress_taken};
use crate::{Ask, Step};

impl<'a> Pass<'a> {
    pub(super) fn keep_ingress(&mut self, side: Side) -> Ask<()> {
        if !self.reading.process.get(&settings::MANAGE_INGRESS) {
            return Ok(());
        }
        let owner = &self.planner.owner;
        let render = |spec| render::ingress(owner, "FlinkBlueGreenDeployment", spec, side.name(), self.port(side));
        // Validation has refused a template that cannot be rendered.
        let Ok(wanted) = self.spec.ingress.as_ref().map(render).transpose() else { return Ok(()) };
        let live = self.facts.ingress()?;
        // A FlinkDeployment of the same name may have one too.
        self.ingress_taken = ingress_taken(wanted.as_ref(), live);
        if self.ingress_taken.is_none() && (wanted.is_some() || self.own_ingress()?.is_some()) {
            self.out.best_effort.extend(ingress_step(wanted, live, &owner.uid));
        }
        Ok(())
    }

    pub(super) fn leads_to(&self, colour: Colour) -> Ask<bool> {
        let service = names::rest_service(&self.name(colour));
        Ok(self.own_ingress()?.cloned().is_some_and(|mut it| backends(&mut it).any(|it| it.name == service)))
    }

    /// Whether the Ingress has yet to leave the old side. Only the backend is written, so that an edit of
    /// `spec.ingress` which Kubernetes refuses cannot hold the switch up.
    pub(super) fn redirect(&mut self, old: Side, new: Side) -> Ask<bool> {
        let Some(live) = self.own_ingress()? else { return Ok(false) };
        let (mut next, service) = (live.clone(), names::rest_service(old.name()));
        for backend in backends(&mut next).filter(|backend| backend.name == service) {
            backend.name = names::rest_service(new.name());
            backend.port = Some(ServiceBackendPort { name: None, number: Some(self.port(new).into()) });
        }
        let moves = next != *live;
        self.out.steps.extend(moves.then(|| Step::PutIngress(Box::new(next))));
        Ok(moves)
    }

    fn own_ingress(&self) -> Ask<Option<&'a Ingress>> {
        if !self.reading.process.get(&settings::MANAGE_INGRESS) {
            return Ok(None);
        }
        let live = self.facts.ingress()?;
        Ok(live.filter(|it| it.metadata.owner_references.iter().flatten().any(|it| it.uid == self.planner.owner.uid)))
    }

    fn port(&self, side: Side) -> u16 {
        self.reading.operator.for_deployment(&self.planner.owner.namespace, side.spec()).get(&keys::REST_PORT)
    }
}

fn backends(ingress: &mut Ingress) -> impl Iterator<Item = &mut IngressServiceBackend> {
    let rules = ingress.spec.iter_mut().flat_map(|spec| spec.rules.iter_mut().flatten());
    let paths = rules.filter_map(|rule| rule.http.as_mut()).flat_map(|http| &mut http.paths);
    paths.filter_map(|path| path.backend.service.as_mut())
}
