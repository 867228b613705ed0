//! A resource that runs a job, whichever its kind.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{Condition, FlinkDeployment, FlinkSessionJob, JobStatus, LifecycleState, ReconciliationStatus};

use crate::api::name_of;
use crate::flink::GroundTruth;
use crate::promises::{self, NO_DEAD_END};

pub struct Subject<'a> {
    pub meta: &'a ObjectMeta,
    /// Whether the status describes the newest spec.
    pub current: bool,
    pub readiness: Option<&'a Condition>,
    pub lifecycle: Option<LifecycleState>,
    pub job: Option<&'a JobStatus>,
    pub record: Option<&'a ReconciliationStatus>,
}

macro_rules! subject {
    ($($kind:ty),*) => {$(
        impl<'a> From<&'a $kind> for Subject<'a> {
            fn from(resource: &'a $kind) -> Self {
                let status = resource.status.as_ref();
                Self {
                    meta: &resource.metadata,
                    current: status.is_some_and(|it| it.observed_generation == resource.metadata.generation),
                    readiness: status.and_then(|it| promises::readiness(&it.conditions)),
                    lifecycle: status.and_then(|it| it.lifecycle_state),
                    job: status.and_then(|it| it.job_status.as_ref()),
                    record: status.and_then(|it| it.reconciliation_status.as_ref()),
                }
            }
        }
    )*};
}

subject!(FlinkDeployment, FlinkSessionJob);

impl Subject<'_> {
    /// The job id and the restore point of a submission that is in flight.
    fn submission(&self) -> Option<(&Option<String>, &Option<String>)> {
        self.record?.last_reconciled_spec.as_ref().filter(|text| text.contains(r#""submitted":"#))?;
        self.job.map(|job| (&job.job_id, &job.upgrade_savepoint_path))
    }

    /// Checks the promises that concern a status which has just been stored.
    pub fn check(&self, before: &Subject, truth: &mut GroundTruth) {
        let Some(readiness) = self.readiness else {
            return truth.trace.fail(NO_DEAD_END, format_args!("the conditions do not say where it stands"));
        };
        let name = name_of(self.meta);
        let state = |subject: &Subject| subject.job?.state;
        truth.job_states.extend(state(self).filter(|now| Some(*now) != state(before)));
        truth.trace.note(
            truth.now,
            format_args!(
                "status    {name}: {} {} path={} {}/{}: {}",
                self.lifecycle.map_or("-", |it| it.as_str()),
                self.job.and_then(|job| job.state).map_or("-", |it| it.as_str()),
                self.job.and_then(|job| job.upgrade_savepoint_path.as_deref()).unwrap_or("-"),
                readiness.type_.as_deref().unwrap_or_default(),
                readiness.reason.as_deref().unwrap_or_default(),
                readiness.message.as_deref().unwrap_or_default(),
            ),
        );
        if let Some(record) = self.record.filter(|record| Some(*record) != before.record)
            && self.meta.deletion_timestamp.is_none()
            // The same submission again changes nothing, even if an earlier attempt has landed meanwhile.
            && self.submission().is_none_or(|submission| before.submission() != Some(submission))
        {
            promises::check_record(record, self.job, truth.lines.of(&name.into()), truth.now, &mut truth.trace);
        }
    }
}
