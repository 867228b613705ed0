//! `kubectl weir logs`

mod cursor;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::ready;
use futures::stream::{self, LocalBoxStream, SelectAll, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::LogParams;
use tokio::time::MissedTickBehavior;
use weir_core::render::names::MAIN_CONTAINER;

use self::cursor::Cursor;
use super::api;
use super::pods::container;
use super::target::Target;
use super::workload::Workload;
use crate::connection::{Client, Connection, log};
use crate::kind::Kind;
use crate::output::{self, BOLD, Reader, inline, paint};

/// How often to look for new pods.
const POLL: Duration = Duration::from_secs(1);
const TAIL_WHEN_FOLLOWING: i64 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The job or session cluster
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    /// Print what each container logged before its last restart, and end
    #[arg(short, long)]
    previous: bool,
    /// Print what has been logged so far, and end
    #[arg(long)]
    no_follow: bool,
    /// It is the default, and taken for those who are used to kubectl logs
    #[arg(short, long, hide = true, conflicts_with_all = ["previous", "no_follow"])]
    follow: bool,
    /// How many earlier lines to print of each pod; -1 for all [default: 20 when following, or else all]
    #[arg(long, value_name = "LINES", allow_negative_numbers = true)]
    tail: Option<i64>,
    /// The container, such as a sidecar or an init container
    #[arg(short, long, value_name = "NAME", default_value = MAIN_CONTAINER)]
    container: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.connection.client().await?;
    let workload = args.target.find(&client).await?;
    if workload.kind() == Kind::SessionJob {
        output::note(format_args!("{workload} shares these logs with the other jobs of its session cluster."));
    }
    let pods = api::pods(&client, &workload).await?;
    let has_container = |pod: &Pod| {
        let mut all = pod.spec.iter().flat_map(|it| it.containers.iter().chain(it.init_containers.iter().flatten()));
        all.any(|it| it.name == args.container)
    };
    let name = inline(&args.container);
    ensure!(pods.is_empty() || pods.iter().any(has_container), "no pod of {workload} has a container named {name}");
    if args.previous || args.no_follow {
        return print(&client, &workload, &pods, args).await;
    }
    if pods.is_empty() {
        output::note(format_args!("{workload} has no pods; waiting for some."));
    }
    follow(&client, &workload, &pods, args).await
}

impl Args {
    fn params(&self, default_tail: Option<i64>) -> LogParams {
        let tail_lines = self.tail.or(default_tail).filter(|lines| *lines >= 0);
        LogParams { container: Some(self.container.clone()), previous: self.previous, tail_lines, ..Default::default() }
    }
}

fn show(pod: &str, line: &str) -> Result<Reader> {
    output::stream(&format!("{} {}\n", paint(BOLD, format_args!("[{pod}]")), inline(line)))
}

async fn print(client: &Client, workload: &Workload, pods: &[Pod], args: &Args) -> Result<()> {
    let has_log = |pod: &&Pod| {
        container(pod, &args.container).is_some_and(|it| match args.previous {
            true => it.last_state.as_ref().is_some_and(|state| state.terminated.is_some()),
            false => it.container_id.is_some(),
        })
    };
    let pods: Vec<_> = pods.iter().filter(has_log).map(ResourceExt::name_any).collect();
    let lack = if args.previous { "restarted, and the log of a pod that was replaced is gone" } else { "started" };
    ensure!(!pods.is_empty(), "no container of {workload} has {lack}");
    for pod in pods {
        let mut lines = log::lines(client, &client.namespace, &pod, &args.params(None)).await?;
        while let Some(line) = lines.next().await {
            let line = line.with_context(|| format!("the log of {pod} is cut short"))?;
            if show(&pod, &line)? == Reader::Gone {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// A pod's name and UID, with a line or else the end of its stream.
type Item = (String, Option<String>, Option<String>);

async fn follow(client: &Client, workload: &Workload, first: &[Pod], args: &Args) -> Result<()> {
    let mut cursors: HashMap<_, _> = first
        .iter()
        .map(|pod| (pod.uid(), Cursor::at_tail(args.params(Some(TAIL_WHEN_FOLLOWING)).tail_lines)))
        .collect();
    let mut streams = SelectAll::<LocalBoxStream<Item>>::new();
    let mut poll = tokio::time::interval(POLL);
    poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some((pod, uid, line)) = streams.next() => {
                let text = cursors.get_mut(&uid).and_then(|cursor| cursor.advance(line.as_deref()));
                if text.map(|text| show(&pod, text)).transpose()? == Some(Reader::Gone) {
                    return Ok(());
                }
            }
            _ = poll.tick() => match api::pods(client, workload).await {
                Ok(pods) => streams.extend(open(client, &pods, &mut cursors, &args.container).await?),
                Err(error) if error.is_transient() => output::note(format_args!("warning: {error}")),
                Err(error) => return Err(error.into()),
            },
        }
    }
}

/// A stream for each pod that has more to say than has been read.
async fn open(
    client: &Client,
    pods: &[Pod],
    cursors: &mut HashMap<Option<String>, Cursor>,
    name: &str,
) -> Result<Vec<LocalBoxStream<'static, Item>>> {
    cursors.retain(|uid, cursor| cursor.is_open() || pods.iter().any(|pod| pod.metadata.uid == *uid));
    let mut streams = Vec::new();
    for (pod, status) in pods.iter().filter_map(|pod| Some((pod, container(pod, name)?))) {
        let cursor = cursors.entry(pod.uid()).or_default();
        let Some(params) = cursor.request(status) else { continue };
        let (name, uid) = (pod.name_any(), pod.uid());
        match log::lines(client, &client.namespace, &name, &params).await {
            Ok(lines) => {
                cursor.open(status);
                // A stream that breaks has ended, and the next poll resumes it.
                let lines = lines.filter_map(|line| ready(line.ok())).map(Some).chain(stream::iter([None]));
                streams.push(lines.map(move |line| (name.clone(), uid.clone(), line)).boxed_local());
            }
            // The pod has gone, its container has yet to start, or its node is away.
            Err(error) if error.is_transient() || matches!(error.code(), Some(400 | 404)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(streams)
}
