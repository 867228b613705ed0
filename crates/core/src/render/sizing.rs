//! How many pods a spec asks for, and how large. Each `config` here is [`OperatorConfig::for_deployment`].
//!
//! [`OperatorConfig::for_deployment`]: crate::config::OperatorConfig::for_deployment

use k8s_openapi::api::core::v1::ResourceRequirements;
use weir_api::{ComponentSpec, DeploymentMode, FlinkDeploymentSpec, FlinkVersion};

use super::{RenderError, Result, Role};
use crate::config::keys::{self, RoleKeys};
use crate::config::{FlinkConfig, MemorySize, parse_quantity};
use crate::version::Feature;

/// The most that Flink can run a vertex with.
pub const MAX_PARALLELISM: i32 = 32768;

/// The requests and limits of one pod's Flink container.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PodSize {
    pub cpu: f64,
    pub cpu_limit: f64,
    pub memory: MemorySize,
    pub memory_limit: MemorySize,
}

impl Role {
    pub(super) fn keys(self) -> &'static RoleKeys {
        match self {
            Self::JobManager => &keys::JOB_MANAGER,
            Self::TaskManager => &keys::TASK_MANAGER,
        }
    }
}

/// Refuses a count that can only be a slip. One too large for its type arrives here as `i32::MAX`.
pub(super) fn check_counts(spec: &FlinkDeploymentSpec) -> Result<()> {
    let replicas = |role: Role| (format!("{}.replicas", role.field()), role.component(spec).and_then(|it| it.replicas));
    let parallelism = ("spec.job.parallelism".into(), spec.job.as_ref().and_then(|job| job.parallelism));
    let counts = [parallelism, replicas(Role::JobManager), replicas(Role::TaskManager)];
    match counts.into_iter().find(|(_, count)| *count > Some(MAX_PARALLELISM)) {
        Some((field, _)) => Err(RenderError::new(field, format!("must be at most {MAX_PARALLELISM}"))),
        None => Ok(()),
    }
}

/// The job's default parallelism. Without a job, what the configuration says.
pub fn parallelism(config: &FlinkConfig, spec: &FlinkDeploymentSpec) -> i32 {
    if let Some(replicas) = spec.task_manager.as_ref().and_then(|component| component.replicas) {
        return replicas.saturating_mul(config.get(&keys::SLOTS));
    }
    // Nothing adds TaskManagers to a standalone cluster, so it must fit its widest vertex from the start.
    let widest_vertex = || {
        let overrides = config.get(&keys::PARALLELISM_OVERRIDES);
        overrides.values().filter_map(|value| value.parse().ok()).max()
    };
    (spec.mode() == DeploymentMode::Standalone)
        .then(widest_vertex)
        .flatten()
        .or(spec.job.as_ref().and_then(|job| job.parallelism))
        .unwrap_or_else(|| config.get(&keys::PARALLELISM))
}

/// The replicas of a standalone cluster's TaskManager Deployment.
pub fn task_manager_replicas(config: &FlinkConfig, spec: &FlinkDeploymentSpec) -> i32 {
    let enough_for_job = || (parallelism(config, spec).max(1) - 1) / config.get(&keys::SLOTS).max(1) + 1;
    let asked = spec.task_manager.as_ref().and_then(|component| component.replicas);
    asked
        .or_else(|| config.get(&keys::TASK_MANAGER_REPLICAS))
        .unwrap_or_else(|| if spec.job.is_some() { enough_for_job() } else { 1 })
        .max(1)
}

pub fn job_manager_replicas(config: &FlinkConfig, spec: &FlinkDeploymentSpec) -> i32 {
    match &spec.job_manager {
        Some(component) => component.replicas.unwrap_or(1),
        None => config.get(&keys::JOB_MANAGER_REPLICAS),
    }
}

/// The size of one pod. Unset CPU counts as one core.
pub fn pod_size(config: &FlinkConfig, spec: &FlinkDeploymentSpec, role: Role) -> Result<PodSize> {
    let (asked, keys) = (Asked::of(spec, role)?, role.keys());
    let cpu = asked.cpu.or(config.try_get(&keys.cpu)?).filter(|cpu| *cpu > 0.0).unwrap_or(1.0);
    let memory = match asked.memory {
        Some(memory) => memory,
        None => configured_memory(config, role)?,
    };
    let cpu_factor = asked.cpu_factor.map_or_else(|| config.try_get(&keys.cpu_factor), Ok)?;
    let memory_factor = asked.memory_factor.map_or_else(|| config.try_get(&keys.memory_factor), Ok)?;
    let memory_limit = MemorySize((memory.bytes() as f64 * memory_factor).round() as u64);
    Ok(PodSize { cpu, cpu_limit: cpu * cpu_factor, memory, memory_limit })
}

fn configured_memory(config: &FlinkConfig, role: Role) -> Result<MemorySize> {
    let key = &role.keys().memory;
    config.try_get(key)?.or_else(|| derived_memory(config, role)).ok_or_else(|| {
        let problem = format!("is required, unless {} is set", key.name());
        RenderError::new(format!("{}.resources.requests.memory", role.field()), problem)
    })
}

/// The process size that Flink arrives at when only its parts are configured.
fn derived_memory(config: &FlinkConfig, role: Role) -> Option<MemorySize> {
    const MIB: f64 = 1024.0 * 1024.0;
    let setting = |name: &str| config.raw(&format!("{}.memory.{name}", role.as_str()));
    let size = |name: &str| Some(MemorySize::parse(setting(name)?)?.bytes() as f64);
    // A pool takes a fraction of the whole that it is part of, within bounds.
    let with_pool = |rest: f64, pool: &str, min: f64, max: f64| {
        let fraction = setting(&format!("{pool}.fraction")).and_then(|text| text.trim().parse().ok());
        let fraction = f64::from(fraction.unwrap_or(0.1_f32));
        let bound = |name: &str, default| size(&format!("{pool}.{name}")).unwrap_or(default);
        rest + (rest * fraction / (1.0 - fraction)).floor().min(bound("max", max)).max(bound("min", min))
    };
    let flink = size("flink.size").or_else(|| match role {
        Role::JobManager => {
            let old_heap = || Some(MemorySize::parse(config.raw("jobmanager.heap.size")?)?.bytes() as f64);
            let older_heap = || Some(config.raw("jobmanager.heap.mb")?.trim().parse::<f64>().ok()? * MIB);
            let heap = size("heap.size").or_else(old_heap).or_else(older_heap)?;
            Some(heap + size("off-heap.size").unwrap_or(128.0 * MIB))
        }
        Role::TaskManager => {
            let parts = size("task.heap.size")?
                + size("managed.size").or_else(|| size("size"))?
                + size("framework.heap.size").unwrap_or(128.0 * MIB)
                + size("framework.off-heap.size").unwrap_or(128.0 * MIB)
                + size("task.off-heap.size").unwrap_or(0.0);
            Some(with_pool(parts, "network", 64.0 * MIB, f64::MAX))
        }
    })?;
    let with_metaspace = flink + size("jvm-metaspace.size").unwrap_or(256.0 * MIB);
    Some(MemorySize(with_pool(with_metaspace, "jvm-overhead", 192.0 * MIB, 1024.0 * MIB) as u64))
}

/// `resources`, once it has an entry, replaces `resource` entirely.
pub(super) fn requirements(component: &ComponentSpec) -> Option<&ResourceRequirements> {
    let resources = component.resources.as_ref()?;
    resources.requests.iter().chain(&resources.limits).flatten().next().map(|_| resources)
}

/// What a component's own fields say. A factor is the limit divided by the request.
#[derive(Default)]
pub(super) struct Asked {
    cpu: Option<f64>,
    cpu_factor: Option<f64>,
    memory: Option<MemorySize>,
    memory_factor: Option<f64>,
}

impl Asked {
    pub fn of(spec: &FlinkDeploymentSpec, role: Role) -> Result<Self> {
        let Some(component) = role.component(spec) else { return Ok(Self::default()) };
        let invalid = |field: &str, name: &str| {
            let example = if name == "cpu" { "500m or 2" } else { "2048m or 2Gi" };
            let problem = format!("must be an amount such as {example}");
            RenderError::new(format!("{}.{field}.{name}", role.field()), problem)
        };

        let Some(resources) = requirements(component) else {
            let resource = component.resource.as_ref();
            let memory = resource
                .and_then(|resource| resource.memory.as_deref())
                .filter(|text| !text.trim().is_empty())
                .map(|text| MemorySize::parse_spec(text).ok_or_else(|| invalid("resource", "memory")))
                .transpose()?;
            let cpu = resource.and_then(|resource| resource.cpu);
            return Ok(Self { cpu, memory, ..Self::default() });
        };

        let amount_and_factor = |name: &str, parse: fn(&str) -> Option<f64>| -> Result<_> {
            let sides = [("resources.requests", &resources.requests), ("resources.limits", &resources.limits)];
            let [request, limit] = sides.map(|(field, side)| {
                let quantity = side.as_ref()?.get(name)?;
                Some(parse(&quantity.0).ok_or_else(|| invalid(field, name)))
            });
            let (request, limit) = (request.transpose()?, limit.transpose()?);
            let factor = request.filter(|request| *request > 0.0).zip(limit).map(|(request, limit)| limit / request);
            Ok((request.or(limit), factor))
        };
        let (cpu, cpu_factor) = amount_and_factor("cpu", parse_quantity)?;
        let (memory, memory_factor) =
            amount_and_factor("memory", |text| Some(MemorySize::parse_spec(text)?.bytes() as f64))?;
        Ok(Self { cpu, cpu_factor, memory: memory.map(|bytes| MemorySize(bytes as u64)), memory_factor })
    }

    /// Hands the sizes to Flink, which reads them for its own memory model and to start TaskManagers.
    pub fn write(&self, config: &mut FlinkConfig, role: Role, version: FlinkVersion) {
        let keys = role.keys();
        if let Some(memory) = self.memory {
            config.set(keys.memory.name(), memory.to_string());
        }
        if let Some(cpu) = self.cpu {
            config.unset(&keys.cpu);
            let spellings = if Feature::RenamedClusterKeys.is_in(version) { 1 } else { 2 };
            keys.cpu.names().iter().take(spellings).for_each(|name| config.set(name, format!("{cpu:?}")));
        }
        for (key, factor) in [(&keys.cpu_factor, self.cpu_factor), (&keys.memory_factor, self.memory_factor)] {
            if let Some(factor) = factor {
                config.set(key.name(), format!("{factor:?}"));
            }
        }
    }
}
