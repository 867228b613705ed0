//! Jobs that must not cost more and more: those that Kubernetes refuses, and those with long pod templates.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use weir_envtest::{Fleet, Operator, Progress, TestEnv, wait_for};

use crate::figures::row;

/// With both templates, just below the limit on a spec's fields.
const VARIABLES: usize = 3000;

/// Counts their tries from the ninth interval to the twelfth. By then a back-off is longer than that.
pub async fn refused(env: &mut TestEnv, fleet: &Fleet, members: Range<usize>, interval: Duration) -> Result<()> {
    env.control.deny("apps", "deployments", "no room").await?;
    let tries = async {
        wait_for("the policy in effect", async || {
            let probe = ["create", "deployment", "probe", "--image=none", "--dry-run=server"];
            Ok(Progress::when(env.control.kubectl(&probe).await.is_err(), "a Deployment is admitted"))
        })
        .await?;
        fleet.create(env, members.clone()).await?;
        tokio::time::sleep(interval * 8).await;
        env.control.take_calls()?;
        tokio::time::sleep(interval * 4).await;
        let calls = env.control.take_calls()?;
        anyhow::Ok(calls.iter().filter(|call| call.is_write() && call.resource == "deployments").count())
    }
    .await;
    env.control.stop_denying().await?;
    fleet.delete(env, members.clone()).await?;

    let tries = tries?;
    row(format_args!("    Tries of {} refused jobs, in four intervals", members.len()), tries);
    ensure!(tries > 0, "no job was tried again");
    ensure!(tries <= 2 * members.len(), "the retries have not slowed down");
    Ok(())
}

/// The first of `members` gets as many variables as all of the others together, and should cost no more than they do.
pub async fn merged(env: &TestEnv, operator: &mut Operator, fleet: &Fleet, members: Range<usize>) -> Result<()> {
    let (one, others) = (members.start..members.start + 1, members.start + 1..members.end);
    let mut cost = async |members: Range<usize>| -> Result<Duration> {
        let (before, variables) = (operator.process.usage()?.cpu, VARIABLES / members.len());
        for number in members.clone() {
            env.create(with_variables(&Fleet::name(number), variables)).await?;
        }
        fleet.stable(members.clone()).await?;
        let cpu = operator.process.usage()?.cpu - before;
        row(format_args!("    CPU to launch {} × {variables} variables", members.len()), format_args!("{cpu:.2?}"));
        fleet.delete(env, members).await?;
        Ok(cpu)
    };
    let (spread, together) = (cost(others).await?, cost(one).await?);
    ensure!(together <= spread, "a variable costs more in a long template than in a short one");
    Ok(())
}

/// The JobManager's template has them in the opposite order, which is the worst for a search by name.
fn with_variables(name: &str, count: usize) -> serde_json::Value {
    let mut variables = Vec::from_iter((0..count).map(|it| json!({ "name": format!("V{it}"), "value": "1" })));
    let template = |env: &[_]| json!({ "spec": { "containers": [{ "name": "flink-main-container", "env": env }] } });
    let mut manifest = Fleet::manifest(name);
    let spec = &mut manifest["spec"];
    spec["flinkConfiguration"]["kubernetes.operator.pod-template.merge-arrays-by-name"] = "true".into();
    spec["podTemplate"] = template(&variables);
    variables.reverse();
    spec["jobManager"]["podTemplate"] = template(&variables);
    manifest
}
