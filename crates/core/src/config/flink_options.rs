//! Every option of each supported release of Flink, from a table that is generated from their jars.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use weir_api::FlinkVersion;

use super::{ConfigValue, MemorySize, keys};
use crate::version::Feature;

/// No key of Flink's is nearly as long.
const MAX_COMPARED: usize = 150;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("flink-options.tsv")));

/// How a run of releases reads one key.
#[derive(Clone, Debug)]
pub struct Definition {
    pub key: &'static str,
    pub releases: RangeInclusive<FlinkVersion>,
    /// A word, or the allowed values as `(a|b)`.
    type_: &'static str,
    /// The name that replaces it.
    pub successor: Option<&'static str>,
}

impl Definition {
    /// With no version, any release counts.
    pub fn is_in(&self, version: Option<FlinkVersion>) -> bool {
        version.is_none_or(|version| self.releases.contains(&version))
    }

    /// An error completes "must be ...". Lists and maps have too many spellings to be judged.
    pub fn check(&self, text: &str, version: Option<FlinkVersion>) -> Result<(), String> {
        fn as_<T: ConfigValue>(text: &str) -> Result<(), String> {
            T::parse(text).map(drop).ok_or_else(|| T::EXPECTED.into())
        }
        match self.type_ {
            "bool" => as_::<bool>(text),
            "int" => as_::<i32>(text),
            "long" => as_::<i64>(text),
            // Java reads `0.5f` too.
            "number" => as_::<f64>(text.trim().trim_end_matches(['f', 'F', 'd', 'D'])),
            "duration"
                if text.starts_with(['P', 'p']) && version.is_some() && !Feature::IsoDurations.is_in(version) =>
            {
                Err(Duration::EXPECTED.into())
            }
            "duration" => as_::<Duration>(text),
            "size" => as_::<MemorySize>(text),
            type_ => match type_.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
                Some(values) if !values.split('|').any(|value| value.eq_ignore_ascii_case(text.trim())) => {
                    Err(format!("one of {}", values.replace('|', ", ")))
                }
                _ => Ok(()),
            },
        }
    }
}

/// The resources admit releases that have yet to appear.
pub fn lists(version: FlinkVersion) -> bool {
    definitions(keys::REST_PORT.name()).iter().any(|it| it.releases.contains(&version))
}

/// Oldest first. Empty for a key that no release knows.
pub fn definitions(key: &str) -> &'static [Definition] {
    TABLE.by_key.get(key).map_or(&[], |lines| &TABLE.definitions[lines.clone()])
}

/// The name under which `version` has the option that other releases call `key`.
pub fn spelling_in(key: &str, version: FlinkVersion) -> Option<&'static str> {
    let newer = definitions(key).iter().filter_map(|it| it.successor);
    let older = TABLE.older_names.get(key).into_iter().flatten().copied();
    let known = |name: &&str| definitions(name).iter().find(|it| it.is_in(Some(version)));
    // Of several names, the one that is current in that release.
    newer
        .chain(older)
        .filter(|name| known(name).is_some())
        .min_by_key(|name| known(name).map(|it| it.successor.is_some()))
}

/// The option of `version` that an unknown key is a slip or two away from, case and punctuation aside.
pub fn near_miss(key: &str, version: Option<FlinkVersion>) -> Option<&'static str> {
    if key.len() > MAX_COMPARED {
        return None;
    }
    let (typed, shape) = (letters(key), Shape::of(key));
    let reach = (shape.length / 8).min(2);
    // One edit changes the length by one at most.
    let shortest = TABLE.shapes.partition_point(|(other, _)| other.length + reach < shape.length);
    let as_long = TABLE.shapes[shortest..].iter().take_while(|(other, _)| other.length <= shape.length + reach);
    let distances = as_long
        .filter(|(other, _)| shape.may_be_within(reach, other))
        .map(|(_, index)| &TABLE.definitions[*index])
        .filter(|it| it.is_in(version) && !is_entry_of(key, it))
        .map(|it| (strsim::osa_distance(&typed, &letters(it.key)), it.successor.is_some(), it.key));
    distances.filter(|(distance, ..)| *distance <= reach).min().map(|(.., key)| key)
}

/// A map may be written as one key for each entry.
fn is_entry_of(key: &str, option: &Definition) -> bool {
    option.type_ == "map" && key.strip_prefix(option.key).is_some_and(|rest| rest.starts_with('.'))
}

fn letters(key: &str) -> String {
    key.chars().filter(|it| it.is_alphanumeric()).map(|it| it.to_ascii_lowercase()).collect()
}

/// Rules nearly every option out at a fraction of the cost of a comparison. Most jobs have keys of their own, and each
/// would otherwise cost more than the rest of its admission.
struct Shape {
    length: usize,
    /// One bit for each pair of neighbouring letters, by a hash.
    pairs: u128,
}

impl Shape {
    fn of(key: &str) -> Self {
        let letters = letters(key);
        let bit = |pair: &[u8]| 1 << ((u32::from(pair[0]) * 37 + u32::from(pair[1])) % u128::BITS);
        Self {
            length: letters.len(),
            pairs: letters.as_bytes().windows(2).map(bit).fold(0, |all, bit: u128| all | bit),
        }
    }

    /// One edit makes no more than three new pairs.
    fn may_be_within(&self, edits: usize, other: &Self) -> bool {
        (self.pairs & !other.pairs).count_ones() as usize <= 3 * edits
    }
}

struct Table {
    /// Sorted by key.
    definitions: Vec<Definition>,
    /// That of each definition, with its index. Shortest first.
    shapes: Vec<(Shape, usize)>,
    /// By the name that replaces them.
    older_names: HashMap<&'static str, Vec<&'static str>>,
    by_key: HashMap<&'static str, std::ops::Range<usize>>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let version =
            |minor: &str| FlinkVersion::ALL.iter().copied().find(|it| it.as_str()[1..].split('_').eq(minor.split('.')));
        let definition = |line: &'static str| {
            let mut columns = line.split('\t');
            let (key, releases) = (columns.next()?, version(columns.next()?)?..=version(columns.next()?)?);
            Some(Definition { key, releases, type_: columns.next()?, successor: columns.next() })
        };
        let definitions: Vec<_> = text.lines().filter_map(definition).collect();
        let (mut by_key, mut older_names) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (index, definition) in definitions.iter().enumerate() {
            by_key.entry(definition.key).or_insert(index..index).end = index + 1;
            if let Some(successor) = definition.successor {
                older_names.entry(successor).or_default().push(definition.key);
            }
        }
        let mut shapes: Vec<_> = definitions.iter().map(|it| Shape::of(it.key)).zip(0..).collect();
        shapes.sort_by_key(|(shape, _)| shape.length);
        Self { definitions, shapes, older_names, by_key }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_table_is_read_whole_and_covers_every_tested_release() {
        let lines = include_str!("flink-options.tsv").lines().filter(|line| !line.starts_with('#'));
        assert_eq!(TABLE.definitions.len(), lines.count());
        let tested = std::fs::read_to_string("../../e2e/flink/releases").unwrap();
        let listed =
            FlinkVersion::ALL.iter().filter(|version| lists(**version)).map(|it| it.as_str()[1..].replace('_', "."));
        let minors = tested
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split(' ').next()?.rsplit_once('.'));
        assert_eq!(
            Vec::from_iter(listed),
            Vec::from_iter(minors.map(|(minor, _)| minor)),
            "run e2e/flink/list-options"
        );
    }

    proptest! {
        #[test]
        fn the_filter_never_rules_out_a_key_within_reach(
            option in any::<prop::sample::Index>(),
            slips in prop::collection::vec((any::<prop::sample::Index>(), 0..4, prop::char::range('a', 'z')), 0..=2),
        ) {
            let key = option.get(&TABLE.definitions).key;
            let mut typed: Vec<char> = letters(key).chars().collect();
            for (at, kind, letter) in &slips {
                let at = at.index(typed.len() - 1);
                match kind {
                    0 => typed.insert(at, *letter),
                    1 => drop(typed.remove(at)),
                    2 => typed[at] = *letter,
                    _ => typed.swap(at, at + 1),
                }
            }
            prop_assert!(Shape::of(&String::from_iter(typed)).may_be_within(slips.len(), &Shape::of(key)));
        }
    }
}
