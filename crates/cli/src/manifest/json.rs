//! JSON objects that simply follow each other, as jq prints them. YAML 1.1 cannot read every escape of JSON's.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use weir_core::config::FileError;

use super::node::{Members, Node, Placed, check_depth};
use super::scalar;

/// The objects that the text begins with, and how many bytes they take.
pub fn documents(text: &str) -> Result<(Vec<Placed>, usize), FileError> {
    let source = Source { text, line_breaks: text.match_indices('\n').map(|(at, _)| at).collect() };
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut end) = (Vec::new(), 0);
    while let Some(value) = values.next().and_then(Result::ok).filter(|value| value.get().starts_with(['{', 'n'])) {
        documents.push(source.placed(value, 0)?);
        end = values.byte_offset();
    }
    Ok((documents, end))
}

struct Source<'a> {
    text: &'a str,
    line_breaks: Vec<usize>,
}

impl<'a> Source<'a> {
    fn placed(&self, value: &'a RawValue, depth: usize) -> Result<Placed, FileError> {
        let line = self.line(value);
        check_depth(depth, line)?;
        let node = if value.get().starts_with('{') {
            let mut members = Members::default();
            for (key, member) in self.parse::<Entries>(value)?.0 {
                members.write(self.parse(key)?, self.line(key), self.placed(member, depth + 1)?.node);
            }
            members.into()
        } else if value.get().starts_with('[') {
            let items = self.parse::<Vec<_>>(value)?.into_iter();
            Node::List(items.map(|item| self.placed(item, depth + 1)).collect::<Result<_, _>>()?)
        } else {
            let value: Value = self.parse(value)?;
            Node::Scalar(value.as_f64().filter(|_| !value.is_i64()).map_or(value, scalar::number))
        };
        Ok(Placed::new(line, node))
    }

    fn parse<T: Deserialize<'a>>(&self, value: &'a RawValue) -> Result<T, FileError> {
        let problem = || "this is a number out of range, or half of a surrogate pair".into();
        serde_json::from_str(value.get()).map_err(|_| FileError { line: self.line(value), problem: problem() })
    }

    fn line(&self, value: &RawValue) -> u64 {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        1 + self.line_breaks.partition_point(|at| *at < offset) as u64
    }
}

/// An object's keys and values as they are written, repeats included.
struct Entries<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
