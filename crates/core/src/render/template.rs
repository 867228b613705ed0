//! Merging a role's pod templates.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};
use weir_api::{ComponentSpec, PodTemplate};

use super::pod::Pod;
use super::sizing::requirements;
use super::{Context, RenderError, Result, Role};
use crate::config::settings;
use crate::json::drop_nulls;

impl Context<'_> {
    /// `spec.podTemplate`, the role's own template, and the resources that Flink has no keys for.
    pub(super) fn template(&self, role: Role) -> Result<Option<Pod>> {
        let component = role.component(self.spec);
        let own = component.and_then(|component| component.pod_template.as_ref());
        let by_name = self.config.try_get(&settings::MERGE_ARRAYS_BY_NAME)?;

        let mut merged = None;
        let layers = [("spec", self.spec.pod_template.as_ref()), (role.field(), own)];
        for (field, template) in layers {
            let Some(PodTemplate(template)) = template else { continue };
            let mut layer = Value::Object(template.clone());
            drop_nulls(&mut layer);
            let merged = merged.get_or_insert_with(|| json!({}));
            merge(merged, layer, by_name);
            Pod::read(merged).map_err(|problem| RenderError::new(format!("{field}.podTemplate"), problem))?;
        }

        let mut pod = merged.and_then(|merged| Pod::read(&merged).ok());
        for (side, name, amount) in component.map(other_resources).unwrap_or_default() {
            let resources = &mut pod.get_or_insert_default().main().resources;
            let side = match side {
                Side::Request => &mut resources.requests,
                Side::Limit => &mut resources.limits,
            };
            side.insert(name.into(), amount.into());
        }
        Ok(pod)
    }
}

#[derive(Clone, Copy)]
enum Side {
    Request,
    Limit,
}

fn other_resources(component: &ComponentSpec) -> Vec<(Side, &str, &str)> {
    let Some(resources) = requirements(component) else {
        let storage = component.resource.as_ref().and_then(|resource| resource.ephemeral_storage.as_deref());
        let storage = storage.filter(|amount| !amount.trim().is_empty());
        let both = |amount| [Side::Request, Side::Limit].map(|side| (side, "ephemeral-storage", amount));
        return storage.into_iter().flat_map(both).collect();
    };
    [(Side::Request, &resources.requests), (Side::Limit, &resources.limits)]
        .into_iter()
        .flat_map(|(side, entries)| entries.iter().flatten().map(move |(name, amount)| (side, &**name, &*amount.0)))
        .filter(|(_, name, _)| !["cpu", "memory"].contains(name))
        .collect()
}

fn merge(base: &mut Value, overlay: Value, by_name: bool) {
    match (base, overlay) {
        (Value::Object(base), Value::Object(overlay)) => {
            for (key, value) in overlay {
                merge(base.entry(key).or_insert(Value::Null), value, by_name);
            }
        }
        (Value::Array(base), Value::Array(overlay)) => {
            let named = by_name && base.iter().chain(&overlay).all(|item| item.get("name").is_some());
            // Each base item is matched once, so a volume that is mounted twice stays mounted twice.
            let name = |item: &Value| named.then(|| item["name"].to_string());
            let mut unmatched = HashMap::<_, VecDeque<usize>>::new();
            base.iter().enumerate().for_each(|(index, item)| unmatched.entry(name(item)).or_default().push_back(index));
            for item in overlay {
                match unmatched.get_mut(&name(&item)).and_then(VecDeque::pop_front) {
                    Some(index) => merge(&mut base[index], item, by_name),
                    None => base.push(item),
                }
            }
        }
        (base, overlay) => *base = overlay,
    }
}
