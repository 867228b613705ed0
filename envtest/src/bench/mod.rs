//! The benchmarks' command line.

mod fleet;
mod launch;
mod phases;
mod session;
mod stress;
mod webhook;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use weir_envtest::{Operator, Setup, TestEnv, beside_this_program};

#[derive(Parser)]
#[command(bin_name = "just bench")]
enum Benchmark {
    /// Measures an operator that runs many jobs
    Fleet(fleet::Options),
    /// Compares what launching many jobs costs the API server
    Launch(launch::Options),
    /// Measures an operator with many jobs on one session cluster
    Session(session::Options),
    /// Checks that an operator with many jobs withstands trouble
    Stress(stress::Options),
    /// Measures admission
    Webhook(webhook::Options),
}

#[derive(Args)]
struct Subject {
    /// How many jobs it runs
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u16).range(10..=60_000))]
    jobs: u16,

    /// A line to add to the chart's configuration
    #[arg(long = "set", value_name = "KEY: VALUE")]
    settings: Vec<String>,

    /// Run this in place of weir-operator. It gets KUBECONFIG and FLINK_CONF_DIR, and must answer on port 8085
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true)]
    operator: Vec<String>,
}

impl Subject {
    async fn start(&self, env: &TestEnv, more_settings: &[&str]) -> Result<Operator> {
        self.start_as(env, None, more_settings).await
    }

    /// With a `program`, that runs in the subject's place.
    async fn start_as(&self, env: &TestEnv, program: Option<&str>, more_settings: &[&str]) -> Result<Operator> {
        let words = match program {
            Some(program) => vec![program.into()],
            None if self.operator.is_empty() => vec![beside_this_program("weir-operator")?],
            None => self.operator.clone(),
        };
        let settings: Vec<_> = more_settings.iter().copied().chain(self.settings.iter().map(String::as_str)).collect();
        Operator::start(env, &words, &settings).await
    }
}

fn without_collector<T>(name: &str, steps: impl AsyncFnOnce(&mut TestEnv) -> Result<T>) -> Result<T> {
    TestEnv::run(name, Setup { collect_garbage: false, ..Default::default() }, steps)
}

pub fn run() -> ExitCode {
    let benchmark = Benchmark::parse_from(std::env::args().skip(1));
    if std::env::current_exe().is_ok_and(|path| path.parent().is_some_and(|folder| folder.ends_with("debug"))) {
        eprintln!("This is a dev build, so its figures say little; `just bench` measures a release build.");
    }
    let outcome = match benchmark {
        Benchmark::Fleet(options) => without_collector("fleet", async |env| options.run(env).await),
        Benchmark::Launch(options) => options.run(),
        Benchmark::Session(options) => without_collector("session", async |env| options.run(env).await),
        Benchmark::Stress(options) => TestEnv::run("stress", Setup::default(), async |env| options.run(env).await),
        Benchmark::Webhook(options) => without_collector("webhook", async |env| options.run(env).await),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
