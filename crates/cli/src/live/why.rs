//! `kubectl weir why`

use anyhow::Result;
use futures::future::try_join_all;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::ListParams;
use weir_core::render::names;

use super::api::{self, optional};
use super::explanation::Explanation;
use super::operator;
use super::pods::has_problem;
use super::target::Target;
use super::workload::{Family, Workload};
use crate::connection::{CallError, Client, Connection, Namespaced};
use crate::output::{self, Format};

/// Each pod's events cost a call, and pods mostly fail alike.
const PODS_WITH_EVENTS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The resource to explain
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    /// Print data instead of text
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.connection.client().await?;
    let workload = args.target.find(&client).await?;
    let needed = optional("FlinkDeployments", api::needed(&client, &workload).await).unwrap_or_default();
    let family = Family::new(&workload, &needed);
    let members = family.members();
    let pods = optional("pods", pods(&client, &members).await);
    let events = events(&client, &members, pods.as_deref().unwrap_or_default()).await;
    let events = optional("events", events).unwrap_or_default();
    let explanation = Explanation::of(&family, pods.as_deref(), &events, operator::outage(&client).await);
    match args.output {
        Some(format) => format.print(&explanation),
        None => output::text(&explanation.text(Timestamp::now())),
    }
}

async fn pods(client: &Client, members: &[&Workload]) -> Result<Vec<Pod>, CallError> {
    let selectors = members
        .iter()
        .filter_map(|it| Some(format!("app={},type={}", it.name(), names::type_label(it.deployment()?.spec.mode()))));
    all(client, selectors.map(|labels| ListParams::default().labels(&labels))).await
}

/// By UID, so that those of an earlier resource of the same name are left out.
pub async fn events(client: &Client, members: &[&Workload], pods: &[Pod]) -> Result<Vec<Event>, CallError> {
    let own = members.iter().filter_map(|it| Some(format!("involvedObject.uid={}", it.meta().uid.as_ref()?)));
    let troubled = pods.iter().filter(|pod| has_problem(pod)).take(PODS_WITH_EVENTS);
    let warnings =
        troubled.filter_map(|pod| Some(format!("involvedObject.uid={},type=Warning", pod.metadata.uid.as_ref()?)));
    all(client, own.chain(warnings).map(|fields| ListParams::default().fields(&fields))).await
}

async fn all<K: Namespaced>(client: &Client, filters: impl Iterator<Item = ListParams>) -> Result<Vec<K>, CallError> {
    let lists = filters.map(|filter| async move { client.list(Some(&client.namespace), &filter).await });
    Ok(try_join_all(lists).await?.concat())
}
