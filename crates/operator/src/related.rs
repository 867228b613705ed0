//! The objects whose changes requeue a resource. Of those that Weir does not reconcile, only the metadata is watched.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Service};
use k8s_openapi::api::networking::v1::Ingress;
use kube::core::ObjectMeta;
use weir_api::FlinkSessionJob;
use weir_core::render::{Colour, names};
use weir_runtime::{Change, Key, Kind, Watch, Watches};

use crate::controller::{Inbox, Notifier};

const CLUSTER_PARTS: &str = "type in (flink-native-kubernetes,flink-standalone-kubernetes),\
                             component in (jobmanager,taskmanager)";

/// Which changes to a kind matter.
#[derive(Clone, Copy, PartialEq)]
enum Interest {
    All,
    Deletions,
}

pub fn deployments(watches: &Watches, notifier: Notifier) -> Watch {
    watch::<Deployment>(watches, CLUSTER_PARTS, Interest::All, vec![notifier], app_label)
}

pub fn pods(watches: &Watches, notifier: Notifier) -> Watch {
    watch::<Pod>(watches, CLUSTER_PARTS, Interest::All, vec![notifier], app_label)
}

pub fn services(watches: &Watches, notifier: Notifier) -> Watch {
    let selector = "type in (flink-native-kubernetes,flink-standalone-kubernetes)";
    watch::<Service>(watches, selector, Interest::Deletions, vec![notifier], app_label)
}

pub fn config_maps(watches: &Watches, notifier: Notifier) -> Watch {
    watch::<ConfigMap>(watches, names::DEPENDENT_LABEL, Interest::Deletions, vec![notifier], app_label)
}

/// Tells the controller of each kind that may own an Ingress.
pub fn ingresses(watches: &Watches, notifiers: Vec<Notifier>) -> Watch {
    watch::<Ingress>(watches, "component=ingress", Interest::All, notifiers, |ingress| ingress.name.as_ref())
}

/// Notifies the session jobs of a FlinkDeployment that has changed.
pub fn session_jobs(inbox: Option<&Inbox<FlinkSessionJob>>) -> impl Fn(&Key) + Send + Sync + use<> {
    let jobs = inbox.map(|inbox| (inbox.store(), inbox.notifier()));
    move |cluster| {
        let Some((jobs, notifier)) = &jobs else { return };
        jobs.keys(&cluster.namespace, &cluster.name).into_iter().for_each(|job| notifier.notify(job));
    }
}

/// Notifies the FlinkBlueGreenDeployment that a changed FlinkDeployment may be a side of.
pub fn blue_green(notifier: Option<&Notifier>, side: &Key) {
    if let Some((notifier, parent)) = notifier.zip(Colour::parent_of(&side.name)) {
        notifier.notify(Key::new(&side.namespace, parent));
    }
}

fn app_label(object: &ObjectMeta) -> Option<&String> {
    object.labels.as_ref()?.get("app")
}

fn watch<K: Kind>(
    watches: &Watches,
    selector: &str,
    interest: Interest,
    notifiers: Vec<Notifier>,
    owner: fn(&ObjectMeta) -> Option<&String>,
) -> Watch {
    watches.notify::<K>(Some(selector), move |change| {
        let key = |object: &ObjectMeta| Some(Key::new(object.namespace.as_ref()?, owner(object)?));
        for notifier in &notifiers {
            match change {
                Change::Anything { namespace } => notifier.notify_all(namespace),
                Change::Deleted(object) if let Some(key) = key(object) => notifier.notify_deleted(key),
                Change::Applied(object) if let Some(key) = key(object).filter(|_| interest == Interest::All) => {
                    notifier.notify(key);
                }
                Change::Deleted(_) | Change::Applied(_) => {}
            }
        }
    })
}
