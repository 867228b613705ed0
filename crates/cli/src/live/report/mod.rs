//! `kubectl weir report`

mod collect;
mod redact;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use self::collect::{Collector, Content};
use super::api::{self, optional};
use super::target::Target;
use super::workload::Family;
use crate::connection::Connection;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The job or session cluster
    #[arg(value_name = "[TYPE/]NAME")]
    target: Target,
    /// The zip file to write [default: weir-report-<name>-<time>.zip]
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Keep the logs even if you may not read the Secrets whose values they must be searched for
    #[arg(long)]
    unchecked_logs: bool,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: &Args) -> Result<()> {
    let client = args.connection.client().await?;
    let workload = args.target.find(&client).await?;
    let needed = optional("FlinkDeployments", api::needed(&client, &workload).await).unwrap_or_default();
    let family = Family::new(&workload, &needed);

    let mut collector = Collector::new(&client);
    let pods = collector.objects(&family).await;
    let unread = collector.learn_secrets().await;
    if unread.is_empty() || args.unchecked_logs {
        collector.logs(&pods).await;
        collector.flink(&family).await;
        collector.operator_log(&workload).await;
    } else {
        collector.omissions.push(format!(
            "Flink's logs and answers, and the operator's log: they may quote the Secret {}, which you may not read; \
             --unchecked-logs keeps them. Exceptions in status and events are kept, and have not been searched for it",
            unread.join(" or ")
        ));
    }

    let now = Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let omissions: Vec<_> = collector.omissions.iter().map(|it| format!("left out: {}", output::inline(it))).collect();
    let about = format!(
        "{workload} in namespace {}\ntaken at {now} by kubectl weir {}\n{}",
        client.namespace,
        env!("CARGO_PKG_VERSION"),
        omissions.join("\n")
    );
    collector.files.push(("README.txt".into(), Content::Text(about)));
    let path = args.file.clone().unwrap_or_else(|| format!("weir-report-{}-{now}.zip", workload.name()).into());
    write(&path, collector).with_context(|| format!("cannot write {}", path.display()))?;

    omissions.iter().for_each(|omission| output::note(format_args!("warning: {omission}")));
    output::note("What is known or looks to be secret is hidden. Read the files before you share them.");
    output::raw(&format!("{}\n", path.display()))
}

fn write(path: &Path, Collector { files, secrets, .. }: Collector) -> Result<()> {
    let redactor = secrets.redactor()?;
    let mut archive = ZipWriter::new(File::create_new(path)?);
    for (name, content) in files {
        let text = match content {
            Content::Text(text) => redactor.text(&text),
            Content::Object(mut object) => {
                redactor.object(&mut object);
                output::yaml(&object)?
            }
        };
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    archive.finish()?;
    Ok(())
}
