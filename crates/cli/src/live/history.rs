//! `kubectl weir history`

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Serialize;
use serde_json::json;
use weir_core::history::{Ending, History, Revision, Subject};

use super::target::Target;
use super::words;
use crate::connection::{Client, Connection};
use crate::diff::{self, Difference};
use crate::kind::Kind;
use crate::output::{self, BOLD, Format, inline, paint};

#[derive(clap::Args)]
pub struct Args {
    /// The job, which may have been deleted
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    /// Print data instead of text
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    connection: Connection,
}

/// A history as it is shown: without the specs, which may hold secrets.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    kind: Kind,
    namespace: String,
    name: String,
    revisions: Vec<Run>,
    /// How a later run ended that never became stable, if the resource was deleted then.
    left: Option<End>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    revision: u32,
    job_id: String,
    since: Option<Timestamp>,
    from: Option<String>,
    ended: Option<End>,
    /// From the revision listed before it.
    changes: Vec<Difference>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct End {
    time: Option<Timestamp>,
    path: Option<String>,
    is_certain: bool,
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.connection.client().await?;
    let (kinds, name, namespace) = (args.target.kinds(), args.target.name(), &client.namespace);
    let stored = try_join_all(kinds.iter().map(|kind| read(&client, *kind, name))).await?;
    let found: Vec<_> = kinds.into_iter().zip(stored).filter_map(|(kind, history)| Some((kind, history?))).collect();
    let account = match &found[..] {
        [(kind, history)] => Account::of(*kind, namespace, name, history),
        [] => bail!("namespace {namespace} has no history of {name}; {WHEN}"),
        several => {
            let names: Vec<_> = several.iter().map(|(kind, _)| format!("{}/{name}", kind.short())).collect();
            bail!("{name} is ambiguous; name one of {}", names.join(", "))
        }
    };
    match args.output {
        Some(format) => format.print(&account),
        None => output::text(&account.text(Timestamp::now())),
    }
}

pub const WHEN: &str = "a stateful job gets one once it is stable, and a blue/green side shares its parent's";

pub async fn read(client: &Client, kind: Kind, name: &str) -> Result<Option<History>> {
    let name = Subject { kind: kind.as_str(), name }.map_name();
    let map = client.get::<ConfigMap>(&client.namespace, &name).await?;
    let read = |map| {
        History::read(&map).with_context(|| format!("the ConfigMap {name} is no history that this release can read"))
    };
    map.map(read).transpose()
}

impl End {
    fn of(ending: &Ending) -> Self {
        Self { time: words::millis(ending.time), path: ending.path.clone(), is_certain: ending.is_certain }
    }

    fn text(&self, now: Timestamp) -> String {
        let state = match (&self.path, self.is_certain) {
            (Some(path), true) => format!("with {}", inline(path)),
            (Some(path), false) => format!("with {}, or a later one that Weir did not see", inline(path)),
            (None, true) => "with no state".into(),
            (None, false) => "with no snapshot that Weir knew of".into(),
        };
        format!("{}, {state}", when(self.time, now))
    }
}

impl Account {
    fn of(kind: Kind, namespace: &str, name: &str, history: &History) -> Self {
        let before = [None].into_iter().chain(history.revisions.iter().map(Some));
        let whole = |revision: &Revision| json!({ "spec": revision.spec });
        let run = |(revision, before): (&Revision, Option<&Revision>)| Run {
            revision: revision.number,
            job_id: revision.job_id.clone(),
            since: words::millis(revision.since),
            from: revision.from.clone(),
            ended: revision.ending.as_ref().map(End::of),
            changes: before.map(|before| diff::between(&whole(before), &whole(revision))).unwrap_or_default(),
        };
        let left = history.left.as_ref().and_then(|left| left.ending.as_ref()).map(End::of);
        let revisions = history.revisions.iter().zip(before).map(run).collect();
        Self { kind, namespace: namespace.into(), name: name.into(), revisions, left }
    }

    fn text(&self, now: Timestamp) -> String {
        let block = |run: &Run| {
            let from = run.from.as_deref().map_or("with no state".into(), |path| format!("from {}", inline(path)));
            let started = format!("Started  {}, {from}", when(run.since, now));
            let ended = run.ended.as_ref().map(|end| format!("Ended    {}", end.text(now)));
            let lines = run.changes.iter().map(ToString::to_string).chain([started]).chain(ended);
            let title = paint(BOLD, format_args!("Revision {}", run.revision));
            format!("{title}, job {}\n{}", inline(&run.job_id), words::indent(&lines.collect::<Vec<_>>().join("\n")))
        };
        let left = self.left.as_ref().map(|end| format!("It was deleted {}\n", end.text(now)));
        self.revisions.iter().map(block).chain(left).collect::<Vec<_>>().join("\n")
    }
}

fn when(time: Option<Timestamp>, now: Timestamp) -> String {
    words::or_dash(time.map(|it| words::time_and_age(it, now)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_revision_shows_what_changed_and_no_secret() {
        let revision = |number, password: &str, ending| Revision {
            number,
            job_id: "ab".into(),
            since: 60_000,
            from: (number > 1).then(|| "/sp/1".into()),
            ending,
            spec: json!({ "image": format!("job:{number}"), "flinkConfiguration": { "s3.secret-key": password } }),
            ..Revision::default()
        };
        let ending = Ending { time: 120_000, path: Some("/sp/1".into()), is_certain: true };
        let history =
            History { revisions: vec![revision(1, "one", Some(ending)), revision(2, "two", None)], left: None };
        let account = Account::of(Kind::Deployment, "ns", "job", &history);
        let text = anstream::adapter::strip_str(&account.text(Timestamp::from_second(150).unwrap())).to_string();
        let expected = "\
Revision 1, job ab
  Started  1970-01-01T00:01:00Z (90s ago), with no state
  Ended    1970-01-01T00:02:00Z (30s ago), with /sp/1

Revision 2, job ab
  ~ spec.flinkConfiguration[s3.secret-key]: (hidden) -> (hidden)
  ~ spec.image: \"job:1\" -> \"job:2\"
  Started  1970-01-01T00:01:00Z (90s ago), from /sp/1
";
        assert_eq!(text, expected);
        assert!(!json!(account).to_string().contains("two"));
    }
}
