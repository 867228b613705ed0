//! The one Ingress that leads to the active side.

use k8s_openapi::api::networking::v1::{Ingress, IngressServiceBackend, ServiceBackendPort};
use weir_core::config::{keys, settings};
use weir_core::render::{self, Colour, names};

use super::context::Context;
use super::side::Side;
use crate::cluster::ingress::{ingress_step, ingress_taken};
use crate::engine::{Ask, Effects, Step, Wait};
use crate::reason::{Readiness, Reason};

/// Adds what keeps the Ingress as the spec says, and leading to this side.
pub fn keep(ctx: &Context, side: Side, wait: Wait) -> Ask<Wait> {
    if !ctx.specs.process.get(&settings::MANAGE_INGRESS) {
        return Ok(wait);
    }
    let render = |spec| render::ingress(ctx.owner, "FlinkBlueGreenDeployment", spec, side.name(), port(ctx, side));
    // Validation has refused a template that cannot be rendered.
    let Ok(wanted) = ctx.spec.ingress.as_ref().map(render).transpose() else { return Ok(wait) };
    let live = ctx.facts.ingress()?;
    // A FlinkDeployment of the same name may have one too.
    Ok(match ingress_taken(wanted.as_ref(), live) {
        Some(message) => wait.map(|it| if it.is_ready() { Readiness::stalled(Reason::NameTaken, message) } else { it }),
        None if wanted.is_none() && own(ctx)?.is_none() => wait,
        None => wait.and(Effects::none().best_effort(ingress_step(wanted, live, &ctx.owner.uid))),
    })
}

pub fn leads_to(ctx: &Context, colour: Colour) -> Ask<bool> {
    let service = names::rest_service(&ctx.name(colour));
    Ok(own(ctx)?.cloned().is_some_and(|mut it| backends(&mut it).any(|it| it.name == service)))
}

/// The write that moves the Ingress, if it has yet to leave the old side. Only the backend is written, so that an edit
/// of `spec.ingress` which Kubernetes refuses cannot hold the switch up.
pub fn redirect(ctx: &Context, old: Side, new: Side) -> Ask<Option<Step>> {
    let Some(live) = own(ctx)? else { return Ok(None) };
    let (mut next, service) = (live.clone(), names::rest_service(old.name()));
    for backend in backends(&mut next).filter(|backend| backend.name == service) {
        backend.name = names::rest_service(new.name());
        backend.port = Some(ServiceBackendPort { name: None, number: Some(port(ctx, new).into()) });
    }
    Ok((next != *live).then(|| Step::PutIngress(Box::new(next))))
}

fn own<'a>(ctx: &Context<'a>) -> Ask<Option<&'a Ingress>> {
    if !ctx.specs.process.get(&settings::MANAGE_INGRESS) {
        return Ok(None);
    }
    Ok(ctx
        .facts
        .ingress()?
        .filter(|it| it.metadata.owner_references.iter().flatten().any(|it| it.uid == ctx.owner.uid)))
}

fn port(ctx: &Context, side: Side) -> u16 {
    ctx.config(side.spec()).get(&keys::REST_PORT)
}

fn backends(ingress: &mut Ingress) -> impl Iterator<Item = &mut IngressServiceBackend> {
    let rules = ingress.spec.iter_mut().flat_map(|spec| spec.rules.iter_mut().flatten());
    let paths = rules.filter_map(|rule| rule.http.as_mut()).flat_map(|http| &mut http.paths);
    paths.filter_map(|path| path.backend.service.as_mut())
}
