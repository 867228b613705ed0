//! Connections, routes, and JobManagers that misbehave.

use std::time::Duration;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use weir_core::flink::RestError;
use weir_flink::{Clients, OperatorStores, Route};

use crate::server::{JobManager, config, listen, recordings};

/// Fails the test where a connection that is never let go would hang it.
async fn soon<T>(closing: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), closing).await.expect("the connection is still open")
}

/// What a call makes of a server that sends `start`, and then `filler` for ever.
async fn outcome(start: &'static str, filler: Vec<u8>, timeout: &str) -> RestError {
    let (listener, address) = listen().await;
    let server = tokio::spawn(async move {
        let (mut tcp, _) = listener.accept().await.unwrap();
        assert!(tcp.read(&mut [0; 1024]).await.unwrap() > 0);
        tcp.write_all(start.as_bytes()).await.unwrap();
        while !filler.is_empty() && tcp.write_all(&filler).await.is_ok() {}
        // Ends only when the client lets go.
        let _ = tcp.read_to_end(&mut Vec::new()).await;
    });
    let config = config(&[("kubernetes.operator.flink.client.timeout", timeout)]);
    let clients = Clients::new(Route::Fixed(address));
    let error = clients.cluster("streams", "orders", &config).jobs().await.unwrap_err();
    soon(server).await.unwrap();
    error
}

#[tokio::test]
async fn a_job_manager_that_hangs_times_out() {
    for start in ["", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"] {
        let error = outcome(start, Vec::new(), "500ms").await;
        assert_eq!(error, RestError::Unreachable("no answer from orders-rest.streams: timed out after 500ms".into()));
    }
}

#[tokio::test]
async fn an_endless_reply_is_cut_off() {
    let error = outcome("HTTP/1.1 200 OK\r\n\r\n", vec![b' '; 1 << 16], "1min").await;
    assert_eq!(error, RestError::Unreadable("/jobs/overview is longer than 32 MiB".into()));
}

#[tokio::test]
async fn garbage_and_redirects_are_errors() {
    assert!(matches!(outcome("hello\r\n\r\n", Vec::new(), "1min").await, RestError::Unreachable(_)));
    let redirect = "HTTP/1.1 307 Elsewhere\r\nlocation: /other\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
    assert!(outcome(redirect, Vec::new(), "1min").await.to_string().contains("answered 307"));
}

#[tokio::test]
async fn a_reply_without_the_field_is_not_an_empty_one() {
    let (server, rest) = JobManager::with_client().await;
    server.on("", &json!({ "status": 200, "body": {} }));
    assert!(matches!(rest.jobs().await, Err(RestError::Unreadable(_))));
    assert!(matches!(rest.checkpoints("j").await, Err(RestError::Unreadable(_))));
    assert!(matches!(rest.failure("j").await, Err(RestError::Unreadable(_))));
    assert!(matches!(rest.savepoint_status("j", "t").await, Err(RestError::Unreadable(_))));
}

#[tokio::test]
async fn ids_stay_text() {
    let (server, rest) = JobManager::with_client().await;
    rest.savepoint_status("../a b", "?x#").await.unwrap_err();
    assert_eq!(server.last().line, "GET /v1/jobs/%2E%2E%2Fa%20b/savepoints/%3Fx%23");
}

#[tokio::test]
async fn connections_are_reused_until_close_drops_them() {
    let server = JobManager::start(None).await;
    server.on("/overview", &recordings()[0]["overview"]);
    let clients = server.clients(OperatorStores::default());
    let rest = || clients.cluster("streams", "orders", &config(&[]));
    for _ in 0..20 {
        rest().task_managers().await.unwrap();
    }
    let before = *server.connections.borrow();
    assert_eq!((before.accepted, before.open), (1, 1));

    let kept = rest();
    clients.close().await;
    soon(server.connections.subscribe().wait_for(|count| count.open == 0)).await.unwrap();
    assert!(kept.task_managers().await.unwrap_err().to_string().contains("closed"));
    assert_eq!(server.connections.borrow().accepted, before.accepted);
}

#[tokio::test]
async fn a_connection_is_not_reused_once_the_server_ends_it_or_talks_out_of_turn() {
    for (header, excess) in [("connection: close\r\n", ""), ("", "HTTP/1.1 200 OK\r\n")] {
        let (listener, address) = listen().await;
        let server = tokio::spawn(async move {
            for count in [1, 2] {
                let (mut tcp, _) = listener.accept().await.unwrap();
                assert!(tcp.read(&mut [0; 1024]).await.unwrap() > 0);
                let body = format!(r#"{{"taskmanagers":{count}}}"#);
                let reply = format!("HTTP/1.1 200 OK\r\n{header}content-length: {}\r\n\r\n{body}{excess}", body.len());
                tcp.write_all(reply.as_bytes()).await.unwrap();
                assert_eq!(tcp.read(&mut [0; 1024]).await.unwrap(), 0);
            }
        });
        let rest = Clients::new(Route::Fixed(address)).cluster("streams", "orders", &config(&[]));
        assert_eq!([rest.task_managers().await, rest.task_managers().await], [Ok(1), Ok(2)]);
        soon(server).await.unwrap();
    }
}

#[tokio::test]
async fn an_unused_connection_is_let_go() {
    let (server, rest) = JobManager::with_client().await;
    server.on("/overview", &recordings()[0]["overview"]);
    rest.task_managers().await.unwrap();
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(300)).await;
    // A paused clock could jump to the deadline before the server has seen the socket close.
    tokio::time::resume();
    soon(server.connections.subscribe().wait_for(|count| count.open == 0)).await.unwrap();
}

#[tokio::test]
async fn long_replies_share_a_bounded_memory_and_short_ones_need_none() {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        while let Ok((mut tcp, _)) = listener.accept().await {
            tokio::spawn(async move {
                let mut request = [0; 1024];
                assert!(tcp.read(&mut request).await.unwrap() > 0);
                let reply = match request.starts_with(b"GET /v1/overview") {
                    true => b"HTTP/1.1 200 OK\r\ncontent-length: 18\r\n\r\n{\"taskmanagers\":1}".to_vec(),
                    false => [&b"HTTP/1.1 200 OK\r\n\r\n"[..], &[b' '; 3 << 20]].concat(),
                };
                let _ = tcp.write_all(&reply).await;
                let _ = tcp.read_to_end(&mut Vec::new()).await;
            });
        }
    });
    let config = config(&[("kubernetes.operator.flink.client.timeout", "1min")]);
    let rest = Clients::new(Route::Fixed(address)).cluster("streams", "orders", &config);
    let (first, _, _others) = futures::future::select_all((0..20).map(|_| Box::pin(rest.jobs()))).await;
    assert!(first.unwrap_err().to_string().contains("too many JobManagers are sending long replies"));
    assert_eq!(rest.task_managers().await, Ok(1));
}

#[tokio::test]
async fn close_ends_a_call_in_flight() {
    let (listener, address) = listen().await;
    let clients = Clients::new(Route::Fixed(address));
    let rest = clients.cluster("streams", "orders", &config(&[]));
    let call = tokio::spawn(async move { rest.jobs().await });
    let (mut tcp, _) = listener.accept().await.unwrap();
    clients.close().await;
    assert!(call.await.unwrap().unwrap_err().to_string().contains("closed"));
    soon(tcp.read_to_end(&mut Vec::new())).await.unwrap();
}

#[tokio::test]
async fn the_api_servers_own_refusals_are_not_flinks() {
    let server = JobManager::start(None).await;
    let client = kube::Config::new(format!("http://{}", server.address).parse().unwrap()).try_into().unwrap();
    let clients = Clients::new(Route::Proxy(client));
    let rest = clients.cluster("streams", "orders", &config(&[]));
    server.on("/overview", &recordings()[0]["overview"]);
    assert_eq!(rest.task_managers().await, Ok(1));
    assert_eq!(server.last().line, "GET /api/v1/namespaces/streams/services/orders-rest:rest/proxy/v1/overview");

    let secure = clients.cluster("streams", "orders", &config(&[("security.ssl.rest.enabled", "true")]));
    secure.task_managers().await.unwrap();
    assert!(server.last().line.contains("/services/https:orders-rest:rest/"));

    for status in [404, 409] {
        server.on("/jobs/j", &json!({ "status": status, "body": { "kind": "Status", "message": "no such service" } }));
        assert!(matches!(rest.cancel("j").await, Err(RestError::Unreachable(why)) if why.contains("no such service")));
    }
}
