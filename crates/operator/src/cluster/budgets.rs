//! The PodDisruptionBudgets over a cluster's JobManagers.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams, PostParams};
use kube::core::{Selector, SelectorExt};
use serde_json::Value;
use weir_core::render::names;
use weir_plan::Fault;
use weir_plan::objects::Budgets;
use weir_runtime::Kind;

use super::apply::delete;
use super::{Live, code, fault};

impl<K: Kind> Live<'_, K> {
    pub(super) async fn budgets(&self) -> Result<Budgets, Fault> {
        let all = match self.api::<PodDisruptionBudget>().list(&ListParams::default()).await {
            // A role that was written for an earlier release. If a budget is wanted, its creation reports that.
            Err(error) if code(&error) == Some(403) => return Ok(Budgets::default()),
            listed => listed.map_err(fault)?.items,
        };
        let name = names::disruption_budget(&self.cluster);
        let (own, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.name_any() == name && it.labels().contains_key(names::DEPENDENT_LABEL));
        let mut has_other = false;
        if !others.is_empty() {
            let deployment = self.api::<Deployment>().get_opt(&self.cluster).await.map_err(fault)?;
            let labels = deployment.and_then(|it| it.spec.template.metadata?.labels).unwrap_or_default();
            let selectors = others.into_iter().filter_map(|it| Selector::try_from(it.spec?.selector?).ok());
            has_other = selectors.into_iter().any(|selector| selector.matches(&labels));
        }
        Ok(Budgets { own: own.first().and_then(ResourceExt::uid), has_other })
    }

    pub(super) async fn create_budget(&self, budget: &Value) -> Result<(), Fault> {
        let (api, budget) = self.dynamic(budget.clone())?;
        api.create(&PostParams::default(), &budget).await.map(drop).map_err(fault)
    }

    pub(super) async fn delete_budget(&self, uid: &str) -> Result<(), Fault> {
        let name = names::disruption_budget(&self.cluster);
        delete(&self.api::<PodDisruptionBudget>(), &name, uid, DeleteParams::background()).await
    }
}
