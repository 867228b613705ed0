//! A container's log, a line at a time.

use std::pin::Pin;
use std::time::Duration;

use futures::stream::{self, LocalBoxStream};
use futures::{AsyncBufRead, AsyncBufReadExt, StreamExt, TryFutureExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;

use super::{CallError, Client};

type Reading = (Client, Pin<Box<dyn AsyncBufRead>>);

/// Ends with the log, or after an error. Each line has the client's deadline, unless the log is followed.
pub async fn lines(
    client: &Client,
    namespace: &str,
    pod: &str,
    params: &LogParams,
) -> Result<LocalBoxStream<'static, Result<String, CallError>>, CallError> {
    let body = client.call(client.api::<Pod>(Some(namespace)).log_stream(pod, params)).await?;
    let reader: Pin<Box<dyn AsyncBufRead>> = Box::pin(body);
    let deadline = if params.follow { Duration::ZERO } else { client.deadline };
    Ok(stream::try_unfold((Client { deadline, ..client.clone() }, reader), next_line).boxed_local())
}

async fn next_line((client, mut reader): Reading) -> Result<Option<(String, Reading)>, CallError> {
    let mut line = Vec::new();
    let length = client.call(reader.read_until(b'\n', &mut line).map_err(kube::Error::ReadEvents)).await?;
    let text = String::from_utf8_lossy(&line).trim_end().to_owned();
    Ok((length > 0).then_some((text, (client, reader))))
}
