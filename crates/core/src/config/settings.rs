//! The operator's own settings: every key under `kubernetes.operator.`.

use std::time::Duration;

use weir_api::{CheckpointType, SavepointFormat};

use super::autoscaler::Policy;
use super::{GroupName, HandOver, Key, Limit, MemorySize, OnCreate, Propagation, TextMap};
use crate::window::Windows;

/// What the key of every setting starts with.
pub const PREFIX: &str = "kubernetes.operator.";
/// What the keys of a metrics reporter start with. Its name follows.
pub const REPORTERS: &str = "kubernetes.operator.metrics.reporter.";

/// Where a setting is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A resource's `flinkConfiguration`, or any of the operator's defaults.
    Resource,
    /// The operator's files, which may set it per namespace or Flink version.
    Namespace,
    /// The operator's files, as last reloaded.
    Global,
    /// The operator's files, once.
    Startup,
    /// A FlinkBlueGreenDeployment's `spec.configuration`.
    BlueGreen,
}

/// A setting without its type, for reference pages and suggestions.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The current name, then older ones.
    pub names: &'static [&'static str],
    pub default: Option<&'static str>,
    pub scope: Scope,
    pub description: &'static str,
    /// Why it has no effect, if it is accepted only so that Apache's files need no change.
    pub ignored_because: Option<&'static str>,
    /// Whether a value can be read, and if not, what it should look like.
    pub check: fn(&str) -> Result<(), &'static str>,
}

/// The setting that has this name, or once had it.
pub fn find(name: &str) -> Option<&'static Setting> {
    ALL.iter().find(|setting| setting.names.contains(&name))
}

/// Whether a change to this key takes effect only once the operator has restarted.
pub fn is_read_at_start(key: &str) -> bool {
    // Whether Ingresses are watched is settled at start-up, although each reconcile reads the setting too.
    key == MANAGE_INGRESS.name()
        || key.starts_with(REPORTERS)
        || find(key).is_some_and(|setting| setting.scope == Scope::Startup)
}

/// Names are given without their prefix, except after `unprefixed`.
macro_rules! settings {
    ($(
        #[doc = $description:literal]
        $scope:ident $constant:ident: $type:ty = $name:literal $(| $old:literal)? $(, unprefixed $bare:literal)?
            $(, default $default:literal)? $(, ignored because $why:literal)?;
    )*) => {
        $(
            #[doc = $description]
            pub const $constant: Key<$type> = Key::new(&[
                concat!("kubernetes.operator.", $name) $(, concat!("kubernetes.operator.", $old))? $(, $bare)?
            ])$(.or($default))?;
        )*

        pub static ALL: &[Setting] = &[$(Setting {
            names: $constant.names(),
            default: $constant.default_text(),
            scope: Scope::$scope,
            description: $description.trim_ascii(),
            ignored_because: [$(Some($why),)? None][0],
            check: Key::<$type>::check,
        }),*];
    };
}

settings! {
    /// How often a settled resource is looked at.
    Namespace RECONCILE_INTERVAL: Duration = "reconcile.interval"
        | "reconciler.reschedule.interval", default "60s";
    /// How many changes of each kind are reconciled at once; routine polls have as many again. -1 for no limit.
    Startup RECONCILE_PARALLELISM: i32 = "reconcile.parallelism" | "reconciler.max.parallelism",
        default "50";
    /// The longest pause between looks at a change in progress.
    Namespace PROGRESS_CHECK_INTERVAL: Duration = "observer.progress-check.interval", default "10s";
    /// Accepted, with no effect.
    Namespace REST_READY_DELAY: Duration = "observer.rest-ready.delay", default "10s",
        ignored because "a new JobManager is tried at once";
    /// How long a call to Flink may take.
    Namespace CLIENT_TIMEOUT: Duration = "flink.client.timeout" | "observer.flink.client.timeout",
        default "10s";
    /// How long a job may take to cancel.
    Namespace CANCEL_TIMEOUT: Duration = "flink.client.cancel.timeout"
        | "reconciler.flink.cancel.job.timeout", default "1min";
    /// How long a session job may take to submit.
    Namespace SUBMISSION_TIMEOUT: Duration = "job.submission.timeout", default "10min";
    /// How long a cluster may take to shut down.
    Namespace CLEANUP_TIMEOUT: Duration = "resource.cleanup.timeout"
        | "reconciler.flink.cluster.shutdown.timeout", default "5min";
    /// How a cluster's Deployments are deleted: Foreground, Background or Orphan.
    Namespace DELETION_PROPAGATION: Propagation = "resource.deletion.propagation",
        default "Foreground";
    /// Whether the operator writes and deletes Ingresses.
    Namespace MANAGE_INGRESS: bool = "ingress.manage", default "true";
    /// Go back to the last stable spec when an upgrade does not become stable.
    Resource ROLLBACK_ENABLED: bool = "deployment.rollback.enabled", default "false";
    /// How long an upgrade has to become stable.
    Resource READINESS_TIMEOUT: Duration = "deployment.readiness.timeout", default "5min";
    /// Create the JobManager's Deployment again if it disappears.
    Resource JM_RECOVERY_ENABLED: bool = "jm-deployment-recovery.enabled"
        | "reconciler.jm-deployment-recovery.enabled", default "true";
    /// How long the JobManager stays after its job has ended.
    Resource JM_SHUTDOWN_TTL: Duration = "jm-deployment.shutdown-ttl", default "1d";
    /// Give the JobManager a startup probe if it has none.
    Resource STARTUP_PROBE_ENABLED: bool = "jm-deployment.startup.probe.enabled", default "true";
    /// Merge lists in pod templates by name instead of by position.
    Resource MERGE_ARRAYS_BY_NAME: bool = "pod-template.merge-arrays-by-name", default "false";
    /// Start a failed job again from its newest restore point.
    Resource RESTART_FAILED_JOB: bool = "job.restart.failed", default "false";
    /// Check that an upgrade can start before the running job is stopped for it.
    Resource PREFLIGHT_ENABLED: bool = "weir.preflight.enabled", default "true";
    /// How long each stage of that check may take before the upgrade goes ahead without it.
    Resource PREFLIGHT_TIMEOUT: Duration = "weir.preflight.timeout", default "1min";
    /// Have that check run the job's `main`, without submitting the job, to learn whether its state would fit. A SQL job needs it only if it opens a catalog, and an exact hand-over does so unless this is set to false.
    Resource PREFLIGHT_RUN_MAIN: bool = "weir.preflight.run-main", default "false";
    /// Quote the messages of a job's exceptions in status and events, even if it has secret references that they may hold.
    Resource SECRETS_QUOTE_EXCEPTIONS: bool = "weir.secrets.quote-exceptions", default "false";
    /// Look in storage for the newest snapshot of a job whose restore point is uncertain.
    Resource RECOVERY_FROM_STORAGE: bool = "weir.recovery.from-storage", default "true";
    /// What a new stateful resource does about the state of an earlier one of its name: `empty`, `ask` or `resume`.
    Resource RECOVERY_ON_CREATE: OnCreate = "weir.recovery.on-create", default "empty";
    /// How long storage must stay unchanged before a new resource resumes from it. Unset, two checkpoint intervals and 20s.
    Resource RECOVERY_QUIET_PERIOD: Option<Duration> = "weir.recovery.quiet-period";
    /// How many revisions of a stateful job are kept; 0 for none.
    Resource HISTORY_LIMIT: usize = "weir.history.limit", default "10";
    /// How long they are kept once the resource has been deleted.
    Resource HISTORY_TTL: Duration = "weir.history.ttl", default "30d";
    /// How many running jobs of a rollout group may be restarted by choice at once: a number, or a percentage of them.
    Resource ROLLOUT_MAX_CONCURRENT: Option<Limit> = "weir.rollout.max-concurrent";
    /// After how many failed restarts the group halts. Unset, 1 wherever `weir.rollout.max-concurrent` is set.
    Resource ROLLOUT_MAX_FAILED: Option<Limit> = "weir.rollout.max-failed";
    /// The job's rollout group, which may span namespaces. Unset, the name of its namespace.
    Resource ROLLOUT_GROUP: Option<GroupName> = "weir.rollout.group";
    /// Among the jobs that wait for their turn, the higher goes first.
    Resource ROLLOUT_PRIORITY: i32 = "weir.rollout.priority", default "0";
    /// When a restart by choice may begin, such as `02:00-04:00 Europe/Berlin`. Unset, at any time.
    Resource ROLLOUT_WINDOWS: Windows = "weir.rollout.windows";
    /// Report status, but start, stop and change nothing. A resource cannot turn it off for itself.
    Resource PAUSED: bool = "weir.paused", default "false";
    /// Take a checkpoint before a stateful job's pod is evicted, once the chart's `webhook.drain.create` is on.
    Resource DRAIN_CHECKPOINT_FIRST: bool = "weir.drain.checkpoint-first", default "true";
    /// How long a checkpoint, or a disruption budget whose standby does not start, may hold up a drain.
    Resource DRAIN_TIMEOUT: Duration = "weir.drain.timeout", default "2min";
    /// Give a cluster with standby JobManagers a PodDisruptionBudget that keeps one of them.
    Resource DISRUPTION_BUDGET_ENABLED: bool = "weir.disruption-budget.enabled", default "false";
    /// Upgrade without waiting for a savepoint in progress.
    Resource IGNORE_PENDING_SAVEPOINT: bool = "job.upgrade.ignore-pending-savepoint",
        default "false";
    /// Change parallelism without a new cluster where Flink can.
    Resource INPLACE_SCALING_ENABLED: bool = "job.upgrade.inplace-scaling.enabled", default "true";
    /// Upgrade from the newest checkpoint when no savepoint can be taken.
    Resource LAST_STATE_FALLBACK_ENABLED: bool = "job.upgrade.last-state-fallback.enabled",
        default "true";
    /// Take a savepoint for a last-state upgrade if the newest checkpoint is older than this.
    Resource LAST_STATE_MAX_CHECKPOINT_AGE: Option<Duration> =
        "job.upgrade.last-state.max.allowed.checkpoint.age";
    /// Cancel the job for a last-state upgrade instead of relying on HA data.
    Resource LAST_STATE_CANCEL_ENABLED: bool = "job.upgrade.last-state.job-cancel.enabled",
        default "false";
    /// Take a savepoint before the resource is deleted.
    Resource SAVEPOINT_ON_DELETION: bool = "job.savepoint-on-deletion", default "false";
    /// Drain the job when it stops with a savepoint for its deletion.
    Resource DRAIN_ON_SAVEPOINT_DELETION: bool = "job.drain-on-savepoint-deletion", default "false";
    /// Keep a session cluster until its FlinkSessionJobs are deleted.
    Resource BLOCK_ON_SESSION_JOBS: bool = "session.deletion.block-on-session-jobs", default "true";
    /// Keep a session cluster while it runs jobs submitted some other way.
    Resource BLOCK_ON_UNMANAGED_JOBS: bool = "session.deletion.block-on-unmanaged-jobs"
        | "session.block-on-unmanaged-jobs", default "true";
    /// Restart a cluster whose job is unhealthy.
    Resource HEALTH_CHECK_ENABLED: bool = "cluster.health-check.enabled", default "false";
    /// The period over which a job's restarts are counted.
    Resource HEALTH_RESTARTS_WINDOW: Duration = "cluster.health-check.restarts.window",
        default "2min";
    /// More restarts than this in one period are unhealthy.
    Resource HEALTH_RESTARTS_THRESHOLD: i32 = "cluster.health-check.restarts.threshold",
        default "64";
    /// A job that completes no checkpoints is unhealthy.
    Resource HEALTH_CHECKPOINT_PROGRESS_ENABLED: bool =
        "cluster.health-check.checkpoint-progress.enabled", default "true";
    /// The longest healthy gap between checkpoints; unset, it follows the checkpoint settings.
    Resource HEALTH_CHECKPOINT_PROGRESS_WINDOW: Option<Duration> =
        "cluster.health-check.checkpoint-progress.window";
    /// Record snapshots as FlinkStateSnapshots. Off for the operator means off for all.
    Resource SNAPSHOT_RESOURCE_ENABLED: bool = "snapshot.resource.enabled", default "true";
    /// When to take savepoints: a duration or a Quartz cron expression.
    Resource PERIODIC_SAVEPOINT_INTERVAL: Option<String> = "periodic.savepoint.interval";
    /// When to take extra checkpoints: a duration or a Quartz cron expression.
    Resource PERIODIC_CHECKPOINT_INTERVAL: Option<String> = "periodic.checkpoint.interval";
    /// How long a failing savepoint request is retried.
    Resource SAVEPOINT_GRACE_PERIOD: Duration = "savepoint.trigger.grace-period"
        | "observer.savepoint.trigger.grace-period", default "1min";
    /// How long a failing checkpoint request is retried.
    Resource CHECKPOINT_GRACE_PERIOD: Duration = "checkpoint.trigger.grace-period", default "1min";
    /// The format of savepoints: CANONICAL or NATIVE.
    Resource SAVEPOINT_FORMAT: SavepointFormat = "savepoint.format.type", default "CANONICAL";
    /// The type of requested checkpoints: FULL or INCREMENTAL.
    Resource CHECKPOINT_TYPE: CheckpointType = "checkpoint.type", default "FULL";
    /// Delete a generated savepoint's files with its FlinkStateSnapshot.
    Resource SAVEPOINT_DISPOSE_ON_DELETE: bool = "savepoint.dispose-on-delete", default "false";
    /// Remove old savepoints from the history.
    Resource SAVEPOINT_CLEANUP_ENABLED: bool = "savepoint.cleanup.enabled", default "true";
    /// How many savepoints the history keeps.
    Resource SAVEPOINT_HISTORY_MAX_COUNT: i32 = "savepoint.history.max.count", default "10";
    /// How long the history keeps a savepoint.
    Resource SAVEPOINT_HISTORY_MAX_AGE: Duration = "savepoint.history.max.age", default "24h";
    /// The most savepoints that any resource may ask to keep.
    Namespace SAVEPOINT_HISTORY_COUNT_THRESHOLD: Option<i32> =
        "savepoint.history.max.count.threshold";
    /// The longest that any resource may ask to keep a savepoint.
    Namespace SAVEPOINT_HISTORY_AGE_THRESHOLD: Option<Duration> =
        "savepoint.history.max.age.threshold";
    /// `overlap` runs both sides for a while. `exact` has the new side wait until the old job has stopped, so that no record is repeated.
    BlueGreen BLUE_GREEN_HAND_OVER: HandOver = "weir.bluegreen.hand-over", default "overlap";
    /// How long the new side has to become ready.
    BlueGreen BLUE_GREEN_ABORT_GRACE_PERIOD: Duration = "bluegreen.abort.grace-period",
        default "10min";
    /// How often a transition is looked at.
    BlueGreen BLUE_GREEN_RESCHEDULE_INTERVAL: Duration =
        "bluegreen.reconciliation.reschedule-interval", default "15s";
    /// How long the old side runs on once the new one is ready.
    BlueGreen BLUE_GREEN_DELETION_DELAY: Duration = "bluegreen.deployment-deletion.delay",
        default "0ms";
    /// How long the old side runs on once the Ingress has left it.
    BlueGreen BLUE_GREEN_INGRESS_DELAY: Duration = "weir.bluegreen.ingress-switch.delay", default "5s";
    /// Where session jobs' jars are downloaded to.
    Global ARTIFACTS_DIR: String = "user.artifacts.base.dir", default "/opt/flink/artifacts";
    /// Headers sent when a jar is downloaded.
    Resource ARTIFACTS_HTTP_HEADERS: Option<TextMap> = "user.artifacts.http.header";
    /// The schemes that a session job's jarURI may have, separated by semicolons.
    Global ARTIFACTS_ALLOWED_SCHEMES: Vec<String> = "user.artifacts.allowed-schemes",
        default "https";
    /// Refuse to download jars from private, loopback and link-local addresses.
    Global ARTIFACTS_DISALLOW_RESTRICTED_HOSTS: bool = "user.artifacts.disallow-restricted-hosts",
        default "true";
    /// The largest jar that a session job may have, unless `weir.artifacts.max-size` is set.
    Global USER_ARTIFACTS_MAX_SIZE: Option<MemorySize> = "user.artifacts.max-size";
    /// How long the download of a jar from the web may take, unless `weir.artifacts.timeout` is set.
    Global ARTIFACTS_HTTP_TOTAL_TIMEOUT: Option<Duration> = "user.artifacts.http.total-timeout";
    /// How long a jar's web server may take to accept a connection, or stay silent; 0 for no limit. Unset, 30s and 2min.
    Global ARTIFACTS_HTTP_SOCKET_TIMEOUT: Option<Duration> = "user.artifacts.http.socket-timeout";
    /// The largest jar that a session job may have.
    Global ARTIFACTS_MAX_SIZE: MemorySize = "weir.artifacts.max-size", default "2g";
    /// How long the download of a jar may take.
    Global ARTIFACTS_TIMEOUT: Duration = "weir.artifacts.timeout", default "10min";
    /// The Azure storage accounts that jars may be fetched from with the credentials in the operator's environment.
    Global ARTIFACTS_AZURE_ACCOUNTS: Vec<String> = "weir.artifacts.azure-accounts";
    /// Put stack traces in status.error.
    Namespace EXCEPTION_STACKTRACE_ENABLED: bool = "exception.stacktrace.enabled", default "false";
    /// The longest stack trace in status.error.
    Namespace EXCEPTION_STACKTRACE_MAX_LENGTH: usize = "exception.stacktrace.max.length",
        default "2048";
    /// The longest other field in status.error.
    Namespace EXCEPTION_FIELD_MAX_LENGTH: usize = "exception.field.max.length", default "2048";
    /// How many causes status.error lists.
    Namespace EXCEPTION_MAX_CAUSES: usize = "exception.throwable.list.max.count", default "2";
    /// Labels for errors, as pairs of a regular expression and a label.
    Namespace EXCEPTION_LABEL_MAPPER: Option<TextMap> = "exception.label.mapper";
    /// How many lines of a job's stack trace go into an event.
    Namespace EVENT_STACKTRACE_LINES: usize = "events.exceptions.stacktrace-lines", default "5";
    /// How many of a job's exceptions become events in one reconcile.
    Namespace EVENT_EXCEPTION_LIMIT: usize = "events.exceptions.limit-per-reconciliation",
        default "10";
    /// Accepted, with no effect.
    Startup RESOURCE_VIEW_REFRESH_INTERVAL: Option<Duration> =
        "cluster.resource-view.refresh-interval",
        ignored because "the autoscaler does not check the nodes' free capacity";
    /// The namespaces to manage, separated by commas. The default means all.
    Startup WATCHED_NAMESPACES: String = "watched.namespaces", default "JOSDK_ALL_NAMESPACES";
    /// Follow changes to the watched namespaces without a restart.
    Global DYNAMIC_NAMESPACES_ENABLED: bool = "dynamic.namespaces.enabled", default "false";
    /// Manage only the resources that match this label selector.
    Startup LABEL_SELECTOR: Option<String> = "label.selector";
    /// Reload the configuration files when they change.
    Startup DYNAMIC_CONFIG_ENABLED: bool = "dynamic.config.enabled", default "true";
    /// The longest pause between looks at the configuration files.
    Startup DYNAMIC_CONFIG_CHECK_INTERVAL: Duration = "dynamic.config.check.interval",
        default "5min";
    /// Accepted, with no effect.
    Startup CONFIG_CACHE_SIZE: i32 = "config.cache.size", default "1000",
        ignored because "Weir has no such cache";
    /// Accepted, with no effect.
    Startup CONFIG_CACHE_TIMEOUT: Duration = "config.cache.timeout", default "10min",
        ignored because "Weir has no such cache";
    /// The pause after a first failed reconcile.
    Startup RETRY_INITIAL_INTERVAL: Duration = "retry.initial.interval", default "5s";
    /// How much longer each further pause between retries is.
    Startup RETRY_INTERVAL_MULTIPLIER: f64 = "retry.interval.multiplier", default "1.5";
    /// The longest pause between retries; unset, 5 min.
    Startup RETRY_MAX_INTERVAL: Option<Duration> = "retry.max.interval";
    /// Accepted, with no effect.
    Startup RETRY_MAX_ATTEMPTS: i32 = "retry.max.attempts", default "15",
        ignored because "retries never stop";
    /// How many reconciles a settled resource gets per period because its objects changed; 0 or less for no limit.
    Startup RATE_LIMIT: i32 = "rate-limiter.limit", default "5";
    /// The period of `rate-limiter.limit`.
    Startup RATE_LIMIT_PERIOD: Duration = "rate-limiter.refresh-period", default "15s";
    /// Let only one of several operator replicas act.
    Startup LEADER_ELECTION_ENABLED: bool = "leader-election.enabled", default "false";
    /// The name of the Lease that the leader holds.
    Startup LEASE_NAME: Option<String> = "leader-election.lease-name";
    /// How long the Lease is valid once renewed.
    Startup LEASE_DURATION: Duration = "leader-election.lease-duration", default "15s";
    /// How long the leader tries to renew before it steps down.
    Startup LEASE_RENEW_DEADLINE: Duration = "leader-election.renew-deadline", default "10s";
    /// The pause between attempts to take or renew the Lease.
    Startup LEASE_RETRY_PERIOD: Duration = "leader-election.retry-period", default "2s";
    /// Serve the health endpoint.
    Startup HEALTH_PROBE_ENABLED: bool = "health.probe.enabled", default "true";
    /// The port of the health endpoint.
    Startup HEALTH_PROBE_PORT: u16 = "health.probe.port", default "8085";
    /// How long a canary resource may wait before the operator counts as unhealthy.
    Global CANARY_TIMEOUT: Duration = "health.canary.resource.timeout", default "1min";
    /// Exit if a watch cannot be started.
    Startup STOP_ON_INFORMER_ERROR: bool = "startup.stop-on-informer-error", default "true";
    /// How long reconciles in flight get to finish at shutdown.
    Startup TERMINATION_TIMEOUT: Duration = "termination.timeout", default "10s";
    /// How the autoscaler decides: `compatible`, as Apache's does, or `adaptive`.
    Resource AUTOSCALER_POLICY: Policy = "weir.autoscaler.policy", default "compatible";
    /// Keytabs and krb5.conf files on the operator's disk that resources may have copied into their clusters.
    Namespace SHARED_FILES: Vec<String> = "weir.shared-files";
    /// Accepted, with no effect.
    Startup LISTENER_CLASS: Option<String> = "plugins.listeners.<name>.class",
        ignored because "Weir loads no Java plugins";
    /// Report metrics about resources.
    Startup RESOURCE_METRICS_ENABLED: bool = "resource.metrics.enabled", default "true";
    /// Report lifecycle states and transitions.
    Startup LIFECYCLE_METRICS_ENABLED: bool = "resource.lifecycle.metrics.enabled", default "true";
    /// Report lifecycle timings for each namespace too.
    Startup LIFECYCLE_NAMESPACE_HISTOGRAMS_ENABLED: bool =
        "resource.lifecycle.namespace.histograms.enabled", default "true";
    /// Report metrics about reconciles.
    Startup RECONCILE_METRICS_ENABLED: bool = "josdk.metrics.enabled", default "true";
    /// Accepted, with no effect.
    Startup JVM_METRICS_ENABLED: bool = "jvm.metrics.enabled", default "true",
        ignored because "there is no JVM";
    /// Report metrics about calls to Kubernetes.
    Startup CLIENT_METRICS_ENABLED: bool = "kubernetes.client.metrics.enabled", default "true";
    /// Also count calls to Kubernetes by class of status code.
    Startup CLIENT_METRICS_CODE_GROUPS_ENABLED: bool =
        "kubernetes.client.metrics.http.response.code.groups.enabled", default "false";
    /// A call to Kubernetes that takes this long counts as slow.
    Startup CLIENT_SLOW_REQUEST_THRESHOLD: Duration =
        "kubernetes.client.metrics.slow.request.threshold", default "5s";
    /// How many samples quantiles are computed from.
    Startup HISTOGRAM_SAMPLE_SIZE: usize = "metrics.histogram.sample.size", default "1000";
    /// Accepted, with no effect.
    Startup SYSTEM_METRICS_SCOPE: String = "metrics.scope.k8soperator.system",
        unprefixed "metrics.scope.k8soperator",
        default "<host>.k8soperator.<namespace>.<name>.system",
        ignored because "Prometheus has labels instead";
    /// Accepted, with no effect.
    Startup NAMESPACE_METRICS_SCOPE: String = "metrics.scope.k8soperator.resourcens",
        unprefixed "metrics.scope.k8soperator.resourcens",
        default "<host>.k8soperator.<namespace>.<name>.namespace.<resourcens>.<resourcetype>",
        ignored because "Prometheus has labels instead";
    /// Accepted, with no effect.
    Startup RESOURCE_METRICS_SCOPE: String = "metrics.scope.k8soperator.resource",
        unprefixed "metrics.scope.k8soperator.resource",
        default "<host>.k8soperator.<namespace>.<name>.resource.<resourcens>.<resourcename>.<resourcetype>",
        ignored because "Prometheus has labels instead";
}
