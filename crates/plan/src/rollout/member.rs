//! What a resource contributes to its group.

use std::fmt;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use weir_api::{Condition, FlinkDeployment, FlinkSessionJob, JobKind, ReconciliationStatus};
use weir_core::config::{FlinkConfig, Limit, OperatorConfig, settings};

use crate::reason::Readiness;
use crate::state::{Spec, Standing};
use crate::time::{self, Millis};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
    /// Otherwise it is a FlinkDeployment.
    pub is_session_job: bool,
}

impl Id {
    pub fn new(kind: JobKind, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into(), is_session_job: kind == JobKind::FlinkSessionJob }
    }

    pub fn of(kind: JobKind, meta: &ObjectMeta) -> Self {
        Self::new(kind, meta.namespace.as_deref().unwrap_or_default(), meta.name.as_deref().unwrap_or_default())
    }
}

/// As the plugin takes it.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_session_job { "sessionjob/" } else { "" }, self.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub id: Id,
    /// The resource version, which grows with each write.
    pub version: u64,
    pub group: Arc<str>,
    pub max_concurrent: Option<Limit>,
    pub max_failed: Option<Limit>,
    pub priority: i32,
    /// It counts towards a percentage.
    pub is_meant_to_run: bool,
    pub standing: Option<Standing>,
    /// Since when status says that it waits for its turn.
    pub queued_since: Option<Millis>,
}

impl Member {
    pub fn of_deployment(operator: &OperatorConfig, resource: &FlinkDeployment) -> Self {
        let (meta, spec) = (&resource.metadata, &resource.spec);
        let defaults = operator.defaults(meta.namespace.as_deref().unwrap_or_default(), spec.flink_version);
        let status = resource.status.as_ref().map(|it| (it.reconciliation_status.as_ref(), &it.conditions));
        Self::new(defaults, meta, spec, status)
    }

    pub fn of_session_job(
        operator: &OperatorConfig,
        resource: &FlinkSessionJob,
        cluster: Option<&FlinkDeployment>,
    ) -> Self {
        let (meta, cluster) = (&resource.metadata, cluster.map(|cluster| &cluster.spec));
        let mut defaults =
            operator.defaults(meta.namespace.as_deref().unwrap_or_default(), cluster.and_then(|it| it.flink_version));
        defaults.overlay(&FlinkConfig::from_spec(cluster.and_then(Spec::configuration)));
        let status = resource.status.as_ref().map(|it| (it.reconciliation_status.as_ref(), &it.conditions));
        Self::new(defaults, meta, &resource.spec, status)
    }

    fn new<S: Spec>(
        mut config: FlinkConfig,
        meta: &ObjectMeta,
        spec: &S,
        status: Option<(Option<&ReconciliationStatus>, &Option<Vec<Condition>>)>,
    ) -> Self {
        config.overlay(&FlinkConfig::from_spec(spec.configuration()));
        let (id, (record, conditions)) = (Id::of(S::KIND, meta), status.unwrap_or((None, &None)));
        let max_concurrent = config.get(&settings::ROLLOUT_MAX_CONCURRENT);
        let is_queued = Readiness::stored(conditions).is_some_and(|it| it.reason.is_queued());
        let ready = Condition::find(conditions, "Ready").filter(|_| is_queued);
        Self {
            version: meta.resource_version.as_ref().and_then(|text| text.parse().ok()).unwrap_or(0),
            group: config.get(&settings::ROLLOUT_GROUP).map_or_else(|| id.namespace.clone(), |name| name.0.into()),
            max_concurrent,
            max_failed: config.get(&settings::ROLLOUT_MAX_FAILED).or(max_concurrent.and(Some(Limit::Count(1)))),
            priority: config.get(&settings::ROLLOUT_PRIORITY),
            is_meant_to_run: !spec.is_suspended(),
            standing: record.and_then(|record| Standing::stored(record.last_reconciled_spec.as_deref()?)),
            queued_since: ready.and_then(|it| time::parse(it.last_transition_time.as_deref()?)),
            id,
        }
    }
}
