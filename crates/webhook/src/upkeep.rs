//! Work that is done at start-up and then again and again: certificates and registration.

use std::fmt::Debug;
use std::time::Duration;

use anyhow::Context;
use kube::api::PostParams;
use kube::{Api, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};
use weir_lifecycle::Stack;

const INTERVAL: Duration = Duration::from_secs(10);
// kube retries some failures for minutes, and has no read timeout.
const DEADLINE: Duration = Duration::from_secs(10);
const WRITE_ATTEMPTS: usize = 5;

pub(crate) trait PeriodicTask: Send + Sized + 'static {
    fn run(&mut self) -> impl Future<Output = anyhow::Result<()>> + Send;

    /// Runs once, at shutdown.
    fn finish(&mut self) -> impl Future<Output = anyhow::Result<()>> + Send {
        async { Ok(()) }
    }
}

/// Runs the task once, and then repeats it in the background. Only the first failure is fatal: later, what the
/// last success left in place goes on working.
pub(crate) async fn start(stack: &mut Stack, name: &'static str, mut task: impl PeriodicTask) -> anyhow::Result<()> {
    run(name, &mut task).await?;
    let task = stack.supervisor().spawn(name, |stop| async move {
        let repeat = async {
            loop {
                sleep(INTERVAL).await;
                if let Err(error) = run(name, &mut task).await {
                    tracing::warn!("{error:#}; trying again in {INTERVAL:?}");
                }
            }
        };
        stop.run_until_cancelled(repeat).await;
        task.finish().await
    });
    stack.push(name, task);
    Ok(())
}

async fn run(name: &str, task: &mut impl PeriodicTask) -> anyhow::Result<()> {
    timeout(DEADLINE, task.run()).await.ok().with_context(|| format!("{name} got no answer within {DEADLINE:?}"))?
}

/// Creates or updates an object so that `edit` would leave it alone, and returns it.
///
/// Writes are conditional. A replica that loses a race edits the winner's object, so all end with the same one.
pub(crate) async fn converge<K>(
    api: &Api<K>,
    name: &str,
    edit: impl Fn(&mut K) -> anyhow::Result<()>,
) -> anyhow::Result<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + Default + PartialEq + Serialize + DeserializeOwned,
{
    for _ in 0..WRITE_ATTEMPTS {
        let stored = api.get_opt(name).await.map_err(plain)?;
        let mut wanted = stored.clone().unwrap_or_default();
        wanted.meta_mut().name = Some(name.to_owned());
        edit(&mut wanted)?;
        let (verb, written) = match stored {
            Some(stored) if stored == wanted => return Ok(stored),
            Some(_) => ("updated", api.replace(name, &PostParams::default(), &wanted).await),
            None => ("created", api.create(&PostParams::default(), &wanted).await),
        };
        match written {
            Err(kube::Error::Api(status)) if status.code == 409 => {}
            Err(error) => return Err(plain(error)),
            Ok(written) => {
                tracing::info!("{verb} the {} {name}", K::kind(&()));
                return Ok(written);
            }
        }
    }
    anyhow::bail!("something else keeps changing it")
}

/// kube's own text repeats itself, and dumps the whole response.
pub(crate) fn plain(error: kube::Error) -> anyhow::Error {
    anyhow::Error::msg(weir_runtime::describe(&error))
}
