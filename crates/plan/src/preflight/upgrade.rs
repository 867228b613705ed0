//! A job's upgrade, as its checks see it: what it changes, and so what is worth asking.

use std::time::Duration;

use weir_api::{DeploymentMode, FlinkDeploymentSpec, UpgradeMode};
use weir_core::config::{FlinkConfig, Key, keys, settings};
use weir_core::inspection::{Directory, Graph, Program, Request, Search};
use weir_core::{render, sql, validate};

use crate::context::Context;
use crate::specs::{Class, Resolved};
use crate::state::Spec;

pub struct Upgrade<'a, S> {
    pub ctx: &'a Context<'a, S>,
    pub next: &'a Resolved<S>,
    pub job_id: &'a str,
    /// The newest restore point that Weir has seen of the running job, and the directory of its checkpoints.
    pub newest: Option<&'a str>,
    pub checkpoint_directory: Option<&'a str>,
    /// Set if the next job is to wait at a gate, to how long its pods may take to start.
    pub hand_over: Option<Duration>,
}

impl<'a, S: Spec> Upgrade<'a, S> {
    /// `None` if the edit cannot change anything that an inspection would find.
    pub fn request(&self) -> Option<Request> {
        let named = self.named_path();
        let wants_graph = (self.hand_over.is_some() || self.changes_graph()) && self.runs_main();
        let program = self.program().filter(|_| wants_graph || self.changes_program());
        let job = self.next.spec.job().filter(|_| wants_graph && program.is_some());
        let graph = job.map(|job| Graph::of(job, &self.next.config, self.next.parallelism()));
        let mut request = Request {
            directories: self.directories(),
            snapshots: named.into_iter().map(Into::into).collect(),
            verify_files: named.is_some(),
            ..Request::default()
        };
        if graph.is_some() && self.carries_state() {
            // A checkpoint that has a name now may be gone by the time that the pod looks.
            request.snapshots.extend(self.newest.map(Into::into));
            let search =
                |path: &str| Search { job: self.job_id.into(), checkpoints: Some(path.into()), ..Search::default() };
            request.searches.extend(self.checkpoint_directory.map(search));
        }
        Some(Request { program, graph, ..request }).filter(|it| *it != Request::default() || self.changes_pods())
    }

    /// To plan a script has no effect, unless its definitions go to a catalog outside the job.
    fn runs_main(&self) -> bool {
        let key = &settings::PREFLIGHT_RUN_MAIN;
        let by_default = match self.next.spec.job().and_then(sql::of) {
            Some(sql) => !sql.opens_a_catalog(&self.next.config),
            None => self.hand_over.is_some() && !self.ctx.config().is_set(key),
        };
        by_default || self.ctx.setting(key)
    }

    pub fn is_sql(&self) -> bool {
        self.next.spec.scripts().is_some()
    }

    /// Whether the next job is SQL, and the one that runs has other queries or none.
    pub fn changes_queries(&self) -> bool {
        let digest = |it: &Resolved<S>| it.spec.job().and_then(sql::of).map(|sql| sql.digest_of_queries());
        digest(self.next).is_some_and(|next| Some(next) != digest(&self.ctx.specs.deployed))
    }

    /// Why the new job's graph is not built before the stop, if it should be. It completes "because".
    pub fn unbuilt_graph(&self) -> Option<String> {
        if self.hand_over.is_some() && !self.is_sql() && self.runs_main() && self.program().is_none() {
            let why = "its main is not run: a standalone job needs an entryClass for that, and a native one no list of \
                       artifacts";
            return Some(why.into());
        }
        if !self.changes_queries() {
            return None;
        }
        let why = if !self.runs_main() {
            format!("opens a catalog, and {} is not set", settings::PREFLIGHT_RUN_MAIN.name())
        } else if self.program().is_none() {
            "needs a jar that its pod cannot fetch".into()
        } else {
            return None;
        };
        Some(format!("the edited script is not planned: it {why}"))
    }

    /// Whether the successor goes on from the running job's state.
    pub fn carries_state(&self) -> bool {
        !self.ctx.specs.is_stateless() && self.ctx.specs.effect != Class::Redeploy
    }

    /// The path that a redeploy starts from.
    pub fn named_path(&self) -> Option<&'a str> {
        let path = self.next.spec.job()?.initial_savepoint_path.as_deref()?.trim();
        Some(path).filter(|path| !path.is_empty() && self.ctx.specs.effect == Class::Redeploy)
    }

    /// Whether the user has changed any parallelism, or its maximum.
    pub fn changes_parallelism(&self) -> bool {
        self.changes(|field| {
            ["job.parallelism", "taskManager.replicas"].contains(&field)
                || [keys::MAX_PARALLELISM.name(), keys::SLOTS.name()].iter().any(|key| is_setting(field, key))
                || is_setting(field, keys::PARALLELISM_OVERRIDES.name())
        })
    }

    /// After a rollback the edit is of another spec than the one that runs, so anything may differ.
    fn changes(&self, matters: impl Fn(&str) -> bool) -> bool {
        let specs = self.ctx.specs;
        let is_autoscalers = |field: &str| {
            let is_size =
                ["taskManager.resource", "flinkConfiguration[taskmanager."].iter().any(|it| field.starts_with(it));
            specs.autoscaler.is_some()
                && ((is_size && !is_setting(field, keys::SLOTS.name()))
                    || is_setting(field, keys::PARALLELISM_OVERRIDES.name()))
        };
        let mut fields = specs.edit.fields.iter().filter(|field| !is_autoscalers(field));
        fields.any(|field| specs.basis.is_rollback() || matters(field))
    }

    /// Whether the JobManager may get other files.
    fn changes_pods(&self) -> bool {
        let Some(cluster) = self.next.spec.own_cluster() else { return false };
        let policy = cluster.image_pull_policy.as_deref().or(self.next.config.text(&keys::IMAGE_PULL_POLICY));
        let pulls_again = policy.is_some_and(|policy| policy.eq_ignore_ascii_case("Always"));
        self.changes(|field| {
            ["image", "flinkVersion", "podTemplate", "jobManager.podTemplate"].contains(&field)
                || keys::IMAGE.names().iter().any(|key| is_setting(field, key))
                || (field == "restartNonce" && pulls_again)
        })
    }

    fn changes_program(&self) -> bool {
        let keys = [keys::JARS.name(), keys::CLASSPATHS.name(), keys::MAIN_CLASS.name()];
        let names_code = |field: &str| {
            ["job.jarURI", "job.entryClass"].contains(&field) || keys.iter().any(|key| is_setting(field, key))
        };
        self.changes_pods() || self.changes(names_code)
    }

    /// `main` can read any setting.
    fn changes_graph(&self) -> bool {
        let is_input = |field: &str| {
            ["job.args", "job.savepointRedeployNonce"].contains(&field) || field.starts_with("flinkConfiguration[")
        };
        self.changes_program() || self.changes_parallelism() || self.changes(is_input)
    }

    /// `None` where Flink finds the program in a way that the companion does not.
    fn program(&self) -> Option<Program> {
        let (config, job, cluster) = (&self.next.config, self.next.spec.job()?, self.next.spec.own_cluster());
        let text = |field: &'a Option<String>| field.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let entry_class = text(&job.entry_class).or(config.text(&keys::MAIN_CLASS)).map(Into::into);
        let jar = text(&job.jar_uri).map(String::from).or_else(|| config.get(&keys::JARS).into_iter().next());
        let is_unknown = match cluster.map(FlinkDeploymentSpec::mode) {
            // The file is on the operator's disk.
            None => jar.as_ref().is_some_and(|uri| uri.starts_with("file:")),
            Some(DeploymentMode::Standalone) => entry_class.is_none(),
            Some(DeploymentMode::Native) => config.is_set(&keys::ARTIFACTS),
        };
        (!is_unknown && !validate::is_python(config, job) && (jar.is_some() || entry_class.is_some())).then(|| {
            Program {
                jar,
                entry_class,
                class_path: config.get(&keys::CLASSPATHS),
                library_folder: cluster.map(|_| render::USER_LIB),
            }
        })
    }

    /// A new one is written to. One that is in use only needs a new image to have its file system.
    fn directories(&self) -> Vec<Directory> {
        let (specs, new) = (self.ctx.specs, &self.next.config);
        let has_ha = |config: &FlinkConfig| S::OWNS_CLUSTER && config.high_availability().is_on();
        let is_moved = |key: &Key<Option<String>>| self.ctx.config().text(key) != new.text(key);
        let is_new_ha = has_ha(new) && (!has_ha(self.ctx.config()) || is_moved(&keys::HA_STORAGE_DIR));
        let all = [
            (keys::CHECKPOINT_DIR, is_moved(&keys::CHECKPOINT_DIR), self.carries_state()),
            (keys::SAVEPOINT_DIR, specs.moves_savepoints, specs.desired.spec.upgrade_mode() == UpgradeMode::Savepoint),
            (keys::HA_STORAGE_DIR, is_new_ha, has_ha(new)),
        ];
        let asked = all.into_iter().filter(|(_, is_new, is_used)| *is_new || (*is_used && self.changes_pods()));
        let own = FlinkConfig::from_spec(self.next.spec.configuration());
        let directory = |(key, write, _): (Key<_>, _, _)| {
            // As the user spells it.
            let name = own.entry(&key).map_or(key.name(), |(name, _)| name);
            Some(Directory { key: name, path: new.text(&key)?.into(), write })
        };
        asked.filter_map(directory).collect()
    }
}

fn is_setting(field: &str, key: &str) -> bool {
    field.strip_prefix("flinkConfiguration[").is_some_and(|rest| {
        rest.strip_prefix(key)
            .is_some_and(|end| end == "]" || (key == keys::PARALLELISM_OVERRIDES.name() && end.starts_with('.')))
    })
}
