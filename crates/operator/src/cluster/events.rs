//! Core `v1` events: writes the planner's, and reads the few that it asks about.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self as core, EventSource};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use kube::api::{ListParams, ObjectMeta, PostParams};
use weir_plan::{Event, Fault};
use weir_runtime::Kind;

use super::{Live, code, fault};

impl<K: Kind> Live<'_, K> {
    /// Creates the event or, if it has happened before, counts it again.
    pub(super) async fn record(&self, event: &Event) -> Result<(), Fault> {
        let name = event.name(&K::kind(&()), &self.owner.name, &self.owner.uid);
        let now = Some(Time(Timestamp::now()));
        let annotations = Some(event.annotations.clone()).filter(|all| !all.is_empty());
        let first = core::Event {
            metadata: ObjectMeta {
                name: Some(name.clone()),
                annotations: annotations.clone(),
                labels: Some(event.labels.clone()).filter(|all| !all.is_empty()),
                ..Default::default()
            },
            involved_object: self.planned_from.object_ref(&()),
            type_: Some(event.type_().into()),
            reason: Some(event.reason.to_string()),
            message: Some(event.message.clone()),
            source: Some(EventSource { component: Some(event.component.as_str().into()), host: None }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now.clone(),
            ..Default::default()
        };
        let (api, params) = (self.api::<core::Event>(), PostParams::default());
        match api.create(&params, &first).await {
            Err(error) if code(&error) == Some(409) => {}
            created => return created.map(drop).map_err(fault),
        }
        let mut repeat = api.get(&name).await.map_err(fault)?;
        repeat.count = Some(repeat.count.unwrap_or(1).saturating_add(1));
        repeat.last_timestamp = now;
        repeat.metadata.annotations = annotations;
        api.replace(&name, &params, &repeat).await.map(drop).map_err(fault)
    }

    pub(super) async fn mount_failure(&self, pod: &str) -> Option<String> {
        weir_plan::objects::mount_failure(self.events(&format!("involvedObject.name={pod}")).await)
    }

    pub(super) async fn last_exception(&self) -> Option<i64> {
        let events = self.events(&format!("involvedObject.uid={},reason=JobException", self.owner.uid)).await;
        let times = events.iter().filter_map(|event| event.annotations().get(Event::EXCEPTION_TIME)?.parse().ok());
        times.max().map(Timestamp::as_millisecond)
    }

    /// Events only add detail, so none is as good an answer as an error.
    pub(super) async fn events(&self, fields: &str) -> Vec<core::Event> {
        self.api().list(&ListParams::default().fields(fields)).await.map(|list| list.items).unwrap_or_default()
    }
}
