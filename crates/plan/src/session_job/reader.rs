//! How a FlinkSessionJob's specs are understood.

use std::sync::Arc;

use weir_api::{FlinkDeployment, FlinkSessionJobSpec, FlinkVersion, ReconciliationStatus};
use weir_core::config::{FlinkConfig, OperatorConfig};
use weir_core::{record, validate};

use crate::reason::{Readiness, Reason};
use crate::specs::{Change, Reader};
use crate::state::Spec;

/// What a job takes from the operator and from its cluster.
#[derive(Debug)]
pub struct Inheritance {
    pub config: FlinkConfig,
    version: Option<FlinkVersion>,
    operator: Arc<OperatorConfig>,
    basis: Option<Basis>,
}

/// The cluster's UID, generation and record.
type Basis = (Option<String>, Option<i64>, Option<ReconciliationStatus>);

fn basis(cluster: &FlinkDeployment) -> Basis {
    let record = cluster.status.as_ref().and_then(|status| status.reconciliation_status.clone());
    (cluster.metadata.uid.clone(), cluster.metadata.generation, record)
}

impl Inheritance {
    pub fn new(operator: &Arc<OperatorConfig>, namespace: &str, cluster: Option<&FlinkDeployment>) -> Self {
        Self {
            config: operator.for_session(namespace, cluster),
            version: cluster.and_then(|cluster| record::deployed_spec(cluster).flink_version),
            operator: operator.clone(),
            basis: cluster.map(basis),
        }
    }

    pub fn still_holds(&self, operator: &Arc<OperatorConfig>, cluster: Option<&FlinkDeployment>) -> bool {
        Arc::ptr_eq(&self.operator, operator) && self.basis == cluster.map(basis)
    }
}

pub struct SessionJobReader<'a> {
    pub inheritance: &'a Inheritance,
    pub namespace: &'a str,
    pub cluster: Option<&'a FlinkDeployment>,
}

impl Reader for SessionJobReader<'_> {
    type Spec = FlinkSessionJobSpec;

    fn refusal(&self, spec: &Self::Spec, last: Option<&Self::Spec>) -> Option<Readiness> {
        let report = validate::session_job(&self.inheritance.operator, self.namespace, spec, last, self.cluster);
        (!report.is_valid()).then(|| Readiness::stalled(Reason::ValidationError, report.to_string()))
    }

    fn config(&self, spec: &Self::Spec) -> FlinkConfig {
        let mut config = self.inheritance.config.clone();
        config.overlay(&FlinkConfig::from_spec(spec.configuration()));
        config
    }

    fn process_config(&self, _: &Self::Spec) -> FlinkConfig {
        self.inheritance.operator.defaults(self.namespace, self.inheritance.version)
    }

    fn version(&self, _: &Self::Spec) -> Option<FlinkVersion> {
        self.inheritance.version
    }

    fn change(&self, old: &Self::Spec, new: &Self::Spec) -> Change {
        Change::of_session_job(old, new)
    }
}
