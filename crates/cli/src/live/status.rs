//! `kubectl weir status`

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use serde_json::json;
use weir_api::FlinkStateSnapshot;
use weir_core::render::names;

use super::api::{self, optional};
use super::detail::Detail;
use super::figures::{self, Endpoints};
use super::operator;
use super::screen::{self, Screen};
use super::summary::{self, Columns, Summary};
use super::target::Target;
use super::workload::{Family, Workload};
use crate::connection::{CallError, Client, Scope};
use crate::kind::Kind;
use crate::output::{self, Format, Reader};

const STALE: &str = "Flink did not answer in time through the API server's proxy: * is from status, and ? is unknown.";

#[derive(clap::Args)]
pub struct Args {
    /// The resource to show in detail
    #[arg(value_name = "[TYPE/]NAME", conflicts_with_all = ["all_namespaces", "selector", "no_headers"])]
    target: Option<Target>,
    /// Show only the resources that this label selector matches
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Print data instead of text, or a table with each image
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
    /// Keep the table current
    #[arg(short, long)]
    watch: bool,
    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Output {
    Json,
    Yaml,
    Wide,
}

impl Args {
    fn format(&self) -> Option<Format> {
        match self.output? {
            Output::Json => Some(Format::Json),
            Output::Yaml => Some(Format::Yaml),
            Output::Wide => None,
        }
    }

    fn table(&self, fleet: &[Summary]) -> String {
        let columns = Columns { namespace: self.scope.all_namespaces, image: self.output == Some(Output::Wide) };
        summary::table(fleet, columns, !self.no_headers, Timestamp::now())
    }
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.scope.connection.client().await?;
    ensure!(!args.watch || args.format().is_none(), "--watch keeps a table; for data, use kubectl get --watch");
    let show = async {
        match &args.target {
            Some(target) => one(&client, &target.find(&client).await?, args.format()).await,
            None => fleet(&client, args).await,
        }
    };
    if args.watch {
        return watch(&client, args).await;
    }
    let (shown, outage) = tokio::join!(show, operator::outage(&client));
    outage.iter().for_each(|outage| output::note(format_args!("warning: {}", output::inline(outage))));
    shown
}

async fn watch(client: &Client, args: &Args) -> Result<()> {
    if let Some(target) = &args.target {
        target.find(client).await?;
    }
    let (mut screen, mut has_shown) = (Screen::default(), false);
    loop {
        match tokio::join!(summaries(client, args), operator::outage(client)) {
            (Ok((fleet, refusal)), outage) => {
                let problems = outage.into_iter().chain(refusal.map(|error| error.to_string()));
                let warnings: String =
                    problems.flat_map(|it| ["warning: ".into(), output::inline(&it), "\n".into()]).collect();
                let gist = fleet.iter().map(Summary::gist).collect::<String>() + &warnings;
                if screen.show(&(args.table(&fleet) + &warnings), gist)? == Reader::Gone {
                    return Ok(());
                }
                has_shown = true;
            }
            (Err(error), _) if has_shown && error.is_transient() => output::note(format_args!("warning: {error}")),
            (Err(error), _) => return Err(error.into()),
        }
        tokio::time::sleep(screen::INTERVAL).await;
    }
}

async fn fleet(client: &Client, args: &Args) -> Result<()> {
    let (fleet, refusal) = summaries(client, args).await?;
    match args.format() {
        Some(format) => format.print(&json!({ "items": fleet }))?,
        None if fleet.is_empty() => match args.scope.namespace(client) {
            Some(namespace) => output::note(format_args!("No Flink resources found in namespace {namespace}.")),
            None => output::note("No Flink resources found."),
        },
        None => {
            output::text(&args.table(&fleet))?;
            if fleet.iter().any(Summary::has_stale_figures) {
                output::note(STALE);
            }
        }
    }
    // As with kubectl, a list that lacks a kind is printed, and still a failure.
    refusal.map_or(Ok(()), |error| Err(error.into()))
}

/// With the refusal of a kind that is missing from them.
async fn summaries(client: &Client, args: &Args) -> Result<(Vec<Summary>, Option<CallError>), CallError> {
    let namespace = args.scope.namespace(client);
    let field_selector = args.target.as_ref().map(|target| format!("metadata.name={}", target.name()));
    let filter = ListParams { label_selector: args.selector.clone(), field_selector, ..Default::default() };
    let (listed, refusal) = match api::list_kinds(client, namespace, &filter).await {
        (listed, Some(error)) if listed.is_empty() => return Err(error),
        answer => answer,
    };
    // The filter need not match the cluster of a session job.
    let mut unselected = Vec::new();
    if filter != ListParams::default() && listed.iter().any(|it| it.kind() != Kind::Deployment) {
        let all = api::list(client, Kind::Deployment, namespace, &ListParams::default()).await;
        unselected = optional("FlinkDeployments", all).unwrap_or_default();
    }
    let families = families(&listed, &unselected);
    let figures = figures::fetch(client, &families.iter().map(Endpoints::of).collect::<Vec<_>>()).await;
    Ok((families.iter().zip(&figures).map(|(family, figures)| Summary::of(family, figures)).collect(), refusal))
}

/// One for each row. A side has none of its own beside its parent's.
fn families<'a>(listed: &'a [Workload], unselected: &'a [Workload]) -> Vec<Family<'a>> {
    let key = |kind, near: &Workload, name: &str| (kind, format!("{}/{name}", near.namespace()));
    let known: BTreeMap<_, _> = listed.iter().chain(unselected).map(|it| (key(it.kind(), it, it.name()), it)).collect();
    let heads =
        listed.iter().filter(|it| it.parent().is_none_or(|name| !known.contains_key(&key(Kind::BlueGreen, it, name))));
    let family = |head: &'a Workload| {
        Family::new(head, head.needs().iter().filter_map(|name| known.get(&key(Kind::Deployment, head, name)).copied()))
    };
    heads.map(family).collect()
}

async fn one(client: &Client, workload: &Workload, format: Option<Format>) -> Result<()> {
    let needed = optional("FlinkDeployments", api::needed(client, workload).await).unwrap_or_default();
    let family = Family::new(workload, &needed);
    let (endpoints, all) = ([Endpoints::of(&family)], ListParams::default());
    let autoscaler = names::autoscaler_state(family.runner().unwrap_or(workload).name());
    let (mut figures, snapshots, decisions) = tokio::join!(
        figures::fetch(client, &endpoints),
        client.list::<FlinkStateSnapshot>(Some(&client.namespace), &all),
        client.get::<ConfigMap>(&client.namespace, &autoscaler),
    );
    let snapshots = match snapshots {
        Err(CallError::NoCrd(_)) => Some(Vec::new()),
        answer => optional("snapshots", answer),
    };
    let decisions = optional("the autoscaler's decisions", decisions).flatten().and_then(|it| it.data);
    let detail = Detail::of(&family, &figures.pop().unwrap_or_default(), snapshots.as_deref(), decisions.as_ref());
    if let Some(format) = format {
        return format.print(&detail);
    }
    output::text(&detail.text(Timestamp::now()))?;
    if detail.summary.has_stale_figures() {
        output::note(STALE);
    }
    Ok(())
}
