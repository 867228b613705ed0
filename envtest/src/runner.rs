//! Runs scenarios one after another, each in a new test environment.

use std::process::ExitCode;

use anyhow::Result;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use libtest_mimic::Trial;

use crate::{Setup, TestEnv};

type Steps = Box<dyn for<'a> FnOnce(&'a mut TestEnv) -> LocalBoxFuture<'a, Result<()>> + Send>;

pub struct Scenario {
    name: String,
    setup: Setup,
    steps: Steps,
}

impl Scenario {
    pub fn new(name: impl Into<String>, steps: impl AsyncFnOnce(&mut TestEnv) -> Result<()> + Send + 'static) -> Self {
        let steps: Steps = Box::new(|env| async { steps(env).await }.boxed_local());
        Self { name: name.into(), setup: Setup::default(), steps }
    }

    pub fn on(self, setup: Setup) -> Self {
        Self { setup, ..self }
    }
}

pub fn run(scenarios: Vec<Scenario>) -> ExitCode {
    let trials = scenarios.into_iter().map(|Scenario { name, setup, steps }| {
        let name = format!("envtest::{name}");
        Trial::test(name.clone(), move || {
            eprintln!();
            TestEnv::run(&name, setup, async |env| steps(env).await).map_err(|error| format!("{error:#}").into())
        })
    });
    weir_e2e::run_trials(trials.collect())
}
