//! No modules of this crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// The paths that a module's code names outside its tests, from the crate's root.
fn imports(module: &[String], text: &str) -> Vec<Vec<String>> {
    let pattern = Regex::new(r"\b(crate|super)::((?:\w+::)*)(\w+|\{[^;]*\};)").unwrap();
    let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    let mut paths = Vec::new();
    for (_, [root, prefix, leaves]) in pattern.captures_iter(code).map(|it| it.extract()) {
        let base = if root == "super" { &module[..module.len() - 1] } else { &[] };
        for leaf in leaves.split(',') {
            let rest = prefix.split("::").chain(leaf.trim_matches(|it: char| !it.is_alphanumeric()).split("::"));
            paths.push(base.iter().cloned().chain(rest.filter(|it| !it.is_empty()).map(Into::into)).collect());
        }
    }
    paths
}

#[test]
fn modules_form_layers() {
    let module_of = |file: &PathBuf| -> Vec<String> {
        let parts = file.strip_prefix("src").unwrap().with_extension("");
        parts.iter().map(|it| it.to_str().unwrap().to_owned()).filter(|it| it != "mod" && it != "lib").collect()
    };
    let modules: BTreeMap<_, _> = sources(Path::new("src")).into_iter().map(|file| (module_of(&file), file)).collect();

    // An import counts between the two siblings at which the paths part.
    let mut edges = BTreeSet::new();
    for (module, file) in &modules {
        for path in imports(module, &std::fs::read_to_string(file).unwrap()) {
            let Some(depth) = module.iter().zip(&path).position(|(own, other)| own != other) else { continue };
            assert!(modules.contains_key(&path[..=depth]), "{file:?} imports {path:?} from a module that holds it");
            edges.insert((module[..=depth].join("::"), path[..=depth].join("::")));
        }
    }
    assert!(edges.contains(&("job::transition".into(), "job::decide".into())), "imports are not found: {edges:?}");

    while let Some(lowest) =
        edges.iter().map(|(_, to)| to).find(|to| edges.iter().all(|(from, _)| from != *to)).cloned()
    {
        edges.retain(|(_, to)| *to != lowest);
    }
    assert!(edges.is_empty(), "these imports are on a circle, or lead to one: {edges:#?}");
}
