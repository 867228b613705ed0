//! Starting a job on a session cluster.

use std::task::Poll;

use serde_json::{Value, json};
use tempfile::TempDir;
use weir_api::FlinkVersion;
use weir_core::config::FlinkConfig;
use weir_core::flink::{Submission, SubmitError};
use weir_flink::{Clients, Download, Rest, Route};

use crate::server::{JobManager, config};

const ID: &str = "0123456789abcdef0123456789abcdef";

pub struct Session {
    pub server: JobManager,
    rest: Rest,
    operator: FlinkConfig,
    directory: TempDir,
}

impl Session {
    async fn start() -> Self {
        Self::on(JobManager::start(None).await)
    }

    pub fn on(server: JobManager) -> Self {
        let rest = server.clients(Default::default()).cluster("streams", "orders", &config(&[]));
        let ok = |body| json!({"status": 200, "body": body});
        server.on("/upload", &ok(json!({"filename": "/tmp/flink-web-upload/7-f_job.jar", "status": "success"})));
        server.on("/run", &ok(json!({"jobid": ID}))).on(".jar", &ok(json!({})));
        server.on("/execution-result", &json!({"status": 404, "body": {"errors": ["Job not found"]}}));
        let directory = tempfile::tempdir().unwrap();
        let operator = config(&[
            ("kubernetes.operator.user.artifacts.base.dir", directory.path().to_str().unwrap()),
            ("kubernetes.operator.user.artifacts.allowed-schemes", "https;file"),
            ("s3.secret-key", "the operator's"),
        ]);
        Self { server, rest, operator, directory }
    }

    async fn submit(&self, submission: Submission) -> Result<(), SubmitError> {
        self.submit_to(&self.rest, &submission, None).await
    }

    pub async fn submit_to(
        &self,
        rest: &Rest,
        job: &Submission,
        download: Option<Download>,
    ) -> Result<(), SubmitError> {
        rest.submit(job, &self.operator, rest.fetch_jar(job, &self.operator, download).await?).await
    }

    async fn run_request(&self, submission: Submission) -> Value {
        self.submit(submission).await.unwrap();
        self.server.all().into_iter().rfind(|request| request.line.ends_with("/run")).unwrap().body
    }

    fn refuse(&self, suffix: &str, status: u16, error: &str) {
        self.server.on(suffix, &json!({"status": status, "body": {"errors": [error]}}));
    }

    pub fn lines(&self) -> Vec<String> {
        self.server.all().into_iter().map(|request| request.line).collect()
    }
}

pub fn plain() -> Submission {
    Submission {
        statements: None,
        job_id: ID.into(),
        jar_uri: None,
        entry_class: None,
        args: Vec::new(),
        parallelism: Some(0),
        allow_non_restored_state: false,
        savepoint: None,
        version: Some(FlinkVersion::V1_20),
        config: FlinkConfig::default(),
    }
}

fn thrown(cause: &str) -> String {
    format!(
        "a.RestHandlerException: Could not execute application.\n\tat a\nCaused by: b.Wrapper\n\tat b\nCaused by: {cause}\n\tat c"
    )
}

#[tokio::test]
async fn a_jar_that_was_fetched_ahead_is_the_one_submitted() {
    let session = Session::start().await;
    let (clients, path) = (Clients::new(Route::Service), session.directory.path().join("job.jar"));
    let uri = format!("file://{}", path.display());
    let fetch = async || {
        let mut download = Download::start(&clients, &uri, &FlinkConfig::default(), &session.operator);
        loop {
            match download.outcome() {
                Poll::Ready(outcome) => return outcome.map(|()| download),
                Poll::Pending => tokio::task::yield_now().await,
            }
        }
    };
    assert!(fetch().await.is_err_and(|why| why.contains("job.jar")));

    std::fs::write(&path, include_bytes!("../../src/jar/empty.jar")).unwrap();
    let (first, second) = (fetch().await.ok(), fetch().await.ok());
    std::fs::remove_file(&path).unwrap();
    let submit = async |uri: String, download| {
        session.submit_to(&session.rest, &Submission { jar_uri: Some(uri), ..plain() }, download).await
    };
    assert_eq!(submit(uri.clone(), first).await, Ok(()));
    assert!(matches!(submit(format!("{uri}.other"), second).await, Err(SubmitError::NotSubmitted(_))));
}

#[tokio::test]
async fn a_jar_is_uploaded_whole_then_run_and_deleted() {
    let session = Session::start().await;
    let mut jar: Vec<u8> = (0..300_000_u32).flat_map(u32::to_le_bytes).collect();
    jar.extend(b"PK\x05\x06".iter().chain(&[0; 18]));
    let path = session.directory.path().join("job.jar");
    std::fs::write(&path, &jar).unwrap();
    let submission = Submission { jar_uri: Some(format!("file://{}", path.display())), ..plain() };
    session.submit(submission.clone()).await.unwrap();
    let expected = ["POST /v1/jars/upload", "POST /v1/jars/7-f%5Fjob.jar/run", "DELETE /v1/jars/7-f%5Fjob.jar"];
    assert_eq!(session.lines(), expected);

    let client = kube::Config::new(format!("http://{}", session.server.address).parse().unwrap()).try_into().unwrap();
    let proxied = Clients::new(Route::Proxy(client)).cluster("streams", "orders", &config(&[]));
    session.submit_to(&proxied, &submission, None).await.unwrap();

    for upload in [0, 3].map(|index| session.server.all()[index].bytes.clone()) {
        let start = upload.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4;
        let head = std::str::from_utf8(&upload[..start]).unwrap();
        let end = format!("\r\n{}--\r\n", head.lines().next().unwrap());
        assert!(head.contains("filename=\"job.jar\"") && upload[start..] == [&jar, end.as_bytes()].concat());
    }
}

#[tokio::test]
async fn the_request_has_the_fields_of_the_clusters_version() {
    let session = Session::start().await;
    let full = Submission {
        entry_class: Some("a.Main".into()),
        args: vec!["--sql".into(), "a; 'b'".into()],
        parallelism: Some(3),
        allow_non_restored_state: true,
        savepoint: Some("s3://state/1".into()),
        config: config(&[("execution.savepoint-restore-mode", "claim")]),
        ..plain()
    };
    let expected = json!({
        "jobId": ID, "entryClass": "a.Main", "programArgsList": ["--sql", "a; 'b'"], "parallelism": 3,
        "allowNonRestoredState": true, "savepointPath": "s3://state/1", "claimMode": "CLAIM",
        "flinkConfiguration": {"execution.savepoint-restore-mode": "claim"},
    });
    assert_eq!(session.run_request(full).await, expected);

    let mut expected =
        json!({"jobId": ID, "programArgsList": [], "allowNonRestoredState": false, "restoreMode": "NO_CLAIM"});
    assert_eq!(session.run_request(Submission { version: Some(FlinkVersion::V1_16), ..plain() }).await, expected);
    expected["flinkConfiguration"] = json!({});
    assert_eq!(session.run_request(Submission { version: Some(FlinkVersion::V1_19), ..plain() }).await, expected);
}

#[tokio::test]
async fn flink_gets_nothing_of_the_operators() {
    let config = config(&[
        ("kubernetes.operator.user.artifacts.http.header", "a:b"),
        ("job.autoscaler.enabled", "true"),
        ("s3.secret-key", "the operator's"),
        ("s3.access-key", "the job's"),
        ("pipeline.name", "clicks"),
    ]);
    let request = Session::start().await.run_request(Submission { config, ..plain() }).await;
    assert_eq!(request["flinkConfiguration"], json!({"s3.access-key": "the job's", "pipeline.name": "clicks"}));
}

#[tokio::test]
async fn a_failure_before_the_run_submits_nothing() {
    let session = Session::start().await;
    let outcome = session.submit(Submission { jar_uri: Some("hdfs:///job.jar".into()), ..plain() }).await;
    assert!(matches!(outcome, Err(SubmitError::NotSubmitted(why)) if why.contains("scheme hdfs")));

    session.refuse("/upload", 404, "Not found");
    let outcome = session.submit(plain()).await;
    assert!(matches!(outcome, Err(SubmitError::NotSubmitted(why)) if why.contains("web.submit.enable")));
    assert_eq!(session.lines(), ["POST /v1/jars/upload"]);
}

#[tokio::test]
async fn an_exception_in_main_is_reported_without_secrets() {
    let session = Session::start().await;
    let cause = "c.Denied: hunter2-a, hunter2-b and hunter2-c at jdbc:mysql://me:hunter2@db/orders?password=hunter2";
    session.refuse("/run", 400, &thrown(cause));
    let args = ["--password", "hunter2-a", "--api-key=hunter2-b"].map(String::from).into();
    let outcome = session.submit(Submission { args, config: config(&[("db.token", "hunter2-c")]), ..plain() }).await;
    let Err(SubmitError::NotSubmitted(why)) = outcome else { panic!("{outcome:?}") };
    assert!(why.ends_with("c.Denied: ***, *** and *** at jdbc:mysql://db/orders"), "{why}");
    assert!(session.lines().iter().any(|line| line.starts_with("DELETE")));
}

#[tokio::test]
async fn an_entry_class_that_is_not_found_submits_nothing() {
    let session = Session::start().await;
    let error = "<Exception on server side:\norg.apache.flink.client.program.ProgramInvocationException: Not found\n\
                 \tat a\nCaused by: java.lang.ClassNotFoundException: Counter\n\tat b";
    session.refuse("/run", 500, error);
    let outcome = session.submit(plain()).await;
    assert!(matches!(outcome, Err(SubmitError::NotSubmitted(why)) if why.ends_with("ClassNotFoundException: Counter")));
}

#[tokio::test]
async fn a_refusal_proves_nothing_unless_the_job_is_known_to_be_absent() {
    let session = Session::start().await;
    for (status, cause) in [(500, "c.Broken"), (400, "org.apache.pekko.pattern.AskTimeoutException: Ask timed out")] {
        session.refuse("/run", status, &thrown(cause));
        assert!(matches!(session.submit(plain()).await, Err(SubmitError::Unknown(why)) if why.contains(cause)));
    }

    session.refuse("/run", 400, &thrown("c.AfterExecute"));
    session.server.on("/execution-result", &json!({"status": 200, "body": {"status": {"id": "IN_PROGRESS"}}}));
    assert!(matches!(session.submit(plain()).await, Err(SubmitError::Unknown(_))));
    session.refuse("/execution-result", 503, "Leader election");
    assert!(matches!(session.submit(plain()).await, Err(SubmitError::Unknown(_))));
    assert_eq!(session.lines().iter().filter(|line| line.starts_with("DELETE")).count(), 4);
}

#[tokio::test]
async fn a_job_that_chooses_its_own_id_is_cancelled() {
    let session = Session::start().await;
    session.server.on("/run", &json!({"status": 200, "body": {"jobid": "0123"}}));
    assert!(matches!(session.submit(plain()).await, Err(SubmitError::NotSubmitted(why)) if why.contains("own job id")));
    assert!(session.lines().iter().any(|line| line.starts_with("PATCH /v1/jobs/0123")), "{:?}", session.lines());
}

#[tokio::test]
async fn a_jar_that_cannot_be_deleted_does_not_fail_the_job() {
    let session = Session::start().await;
    session.refuse(".jar", 500, "Busy");
    assert_eq!(session.submit(plain()).await, Ok(()));
}

#[tokio::test]
async fn a_sql_job_gets_its_runner_in_a_copy_of_its_jar() {
    let session = Session::start().await;
    let path = session.directory.path().join("functions.jar");
    let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    archive.start_file("Own.class", zip::write::SimpleFileOptions::default()).unwrap();
    archive.finish().unwrap();
    let original = std::fs::read(&path).unwrap();

    for (uri, own) in [(None, "META-INF/MANIFEST.MF"), (Some(format!("file://{}", path.display())), "Own.class")] {
        session.submit(Submission { jar_uri: uri, statements: Some("INSERT é".into()), ..plain() }).await.unwrap();
        let upload = session.server.all().into_iter().rfind(|request| request.line.ends_with("/upload")).unwrap().bytes;
        let start = upload.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4;
        let mut jar = zip::ZipArchive::new(std::io::Cursor::new(&upload[start..])).unwrap();
        assert!(jar.index_for_name(own).is_some() && jar.index_for_name("lib/weir-companion.jar").is_some());
        assert_eq!(std::io::read_to_string(jar.by_name("weir-job.sql").unwrap()).unwrap(), "INSERT é");
    }
    assert_eq!(std::fs::read(&path).unwrap(), original);
}

#[tokio::test]
async fn what_main_throws_is_not_repeated_if_the_cluster_has_secrets() {
    let session = Session::start().await;
    let trace = "a.Outer: Could not execute\n\tat a\nCaused by: java.lang.NumberFormatException: \"hunter2\"\n\tat b";
    session.refuse("/run", 400, trace);
    let config = config(&[(weir_core::config::keys::HAS_SECRETS.name(), "true")]);
    let error = session.submit(Submission { config, ..plain() }).await.unwrap_err().to_string();
    assert!(error.contains("NumberFormatException") && !error.contains("hunter2"), "{error}");
}
