//! Starts each kind's controller with what they all have: metrics, and care for CRDs that drop fields.

use std::sync::{Arc, Once};

use weir_core::config::FlinkConfig;
use weir_lifecycle::Supervisor;
use weir_runtime::Metrics;

use crate::controller::{Controller, Inbox, Limits, Reconciler};
use crate::dropped::{Reported, WithDroppedFields};
use crate::metrics::{Measurable, Measured, Options};

pub struct Controllers {
    limits: Limits,
    metrics: Metrics,
    options: Options,
    supervisor: Supervisor,
    warning: Arc<Once>,
}

impl Controllers {
    pub fn new(limits: Limits, metrics: Metrics, config: &FlinkConfig, supervisor: Supervisor) -> Self {
        let leadership = limits.leadership();
        metrics.report(move |page| page.system().count("leader", leadership.is_held().into()));
        Self { limits, metrics, options: Options::read(config), supervisor, warning: Arc::new(Once::new()) }
    }

    pub fn start<R>(&self, reconciler: R, inbox: Inbox<R::Resource>) -> Controller
    where
        R: Reconciler<Resource: Measurable + Reported>,
    {
        let reconciler = WithDroppedFields { reconciler, warning: self.warning.clone() };
        let reconciler = Measured::new(reconciler, &self.metrics, self.options, self.limits.leadership());
        Controller::start(reconciler, inbox, &self.limits, &self.supervisor)
    }
}
