//! Deletion: stop the job as the settings ask, remove the cluster, release the finalizer.

use weir_api::FlinkDeploymentSpec;

use super::host::Application;
use crate::cluster::teardown;
use crate::engine::{Ask, Effects, Step};
use crate::job::{self, Draft, StoredPoint};
use crate::reach::Sighting;
use crate::reason::Readiness;
use crate::summary::notices;
use crate::time::Millis;

pub fn finalize(
    host: &Application,
    draft: Draft<FlinkDeploymentSpec>,
    sighting: Sighting,
    deleted: Millis,
) -> Ask<(Draft<FlinkDeploymentSpec>, Readiness)> {
    let ctx = host.ctx;
    let draft = match job::finalize(ctx, host, draft.and(Effects::none().events(notices::deletion(ctx))), sighting)? {
        (draft, Some(readiness)) => return Ok((draft, readiness)),
        (draft, None) => draft,
    };
    let keeps_ha = job::keeps_state(ctx) && draft.job.stored_point() == StoredPoint::Unresolved;
    let teardown = host.teardown(&draft.job);
    if let Some(wait) = if keeps_ha { teardown.remove_keeping_ha()? } else { teardown.remove()? } {
        return Ok((draft.and(wait.effects), wait.readiness));
    }
    let draft = if keeps_ha { draft } else { job::resolve_last_point(ctx, host, draft)? };
    let report = job::report_last_state(ctx, host, &draft.job, &draft.job.stored_point())?;
    let effects = if keeps_ha { report } else { report.and(teardown::delete_ha(ctx, deleted)) };
    Ok((draft.and(effects.steps([Step::RemoveFinalizer])), teardown::removing()))
}
