//! What a launch costs the API server: with an operator, with another, and with none.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use weir_envtest::{Fleet, Progress, TestEnv, wait_for};

use super::phases::{Idle, Phases};
use super::{Subject, without_collector};
use crate::figures::row;

const AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    phases: Phases,

    /// Another operator, to launch the same jobs for a comparison
    #[arg(long, value_name = "PROGRAM")]
    beside: Option<String>,

    #[command(flatten)]
    subject: Subject,
}

struct Launched {
    api_cpu: f64,
    idle: Idle,
    /// What it made for the first job, as JSON.
    objects: Vec<String>,
}

impl Options {
    /// Each gets a new API server.
    pub fn run(&self) -> Result<()> {
        let ours = without_collector("launch", async |env| self.launch(env, None).await)?;
        println!("\nNo operator");
        let least = without_collector("launch.none", async |env| self.copy(env, &ours.objects).await)?;
        row("CPU of the API server", format_args!("{least:.1} s"));
        row("The API server's CPU, against that", format_args!("{:.2}", ours.api_cpu / least));
        if let Some(program) = &self.beside {
            println!("\nThe other operator");
            let other = without_collector("launch.other", async |env| self.launch(env, Some(program)).await)?;
            row("The API server's CPU, against that", format_args!("{:.2}", ours.api_cpu / other.api_cpu));
            ours.idle.compare(&other.idle);
        }
        Ok(())
    }

    async fn launch(&self, env: &mut TestEnv, program: Option<&str>) -> Result<Launched> {
        let (mut operator, fleet) = (self.subject.start_as(env, program, &[]).await?, Fleet::watch(env));
        let members = Vec::from_iter(0..usize::from(self.subject.jobs));
        let api_cpu = self.phases.launch(env, &mut operator, &fleet, members.len()).await?;
        let idle = self.phases.idle(env, &mut operator, &members).await?;

        let selector = format!("--selector=app={}", Fleet::name(0));
        let list = env.control.kubectl(&["get", "deployments,services,configmaps", &selector, "--output=json"]).await?;
        let mut list: Value = serde_json::from_str(&list)?;
        let objects = list["items"].as_array_mut().context("kubectl listed nothing")?.iter_mut().map(as_created);
        Ok(Launched { api_cpu, idle, objects: objects.collect() })
    }

    /// Creates each job's manifest and its objects, and returns the API server's seconds of CPU.
    async fn copy(&self, env: &mut TestEnv, objects: &[String]) -> Result<f64> {
        let (jobs, _watch) = (usize::from(self.subject.jobs), Fleet::watch(env));
        self.phases.delay_pods(env);
        let before = env.control.api_server.usage()?.cpu;
        let create = async |name: String| {
            env.create(Fleet::manifest(&name)).await?;
            for object in objects {
                env.create(serde_json::from_str(&object.replace(&Fleet::name(0), &name))?).await?;
            }
            anyhow::Ok(())
        };
        stream::iter((0..jobs).map(Fleet::name)).map(create).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
        wait_for("every job started", async || {
            let started = env.flink.starts().len();
            Ok(Progress::when(started == jobs, format!("{started} of {jobs}")))
        })
        .await?;
        Ok((env.control.api_server.usage()?.cpu - before).as_secs_f64())
    }
}

/// Without what the API server has filled in, and would refuse a second time.
fn as_created(object: &mut Value) -> String {
    let is_headless = object["spec"]["clusterIP"] == "None";
    let addresses = ["/spec/clusterIP", "/spec/clusterIPs"].into_iter().filter(|_| !is_headless);
    for field in ["/metadata/uid", "/metadata/resourceVersion", "/status"].into_iter().chain(addresses) {
        object.pointer_mut(field).map(Value::take);
    }
    object.to_string()
}
