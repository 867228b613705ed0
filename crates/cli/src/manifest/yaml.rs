//! From text to documents, as in kubectl. A serde reader would hide what differs there: tags, and the order of keys.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::value::RawValue;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag, options};
use weir_core::config::FileError;

use super::node::{Node, Placed, Repeat};
use super::scalar;

const MAX_DEPTH: usize = 128;
/// About how many bytes the anchors and aliases of a document may come to. Without a limit, they multiply.
const MAX_COPIED: usize = 64 << 20;

type Result<T> = std::result::Result<T, FileError>;

fn error(line: u64, problem: impl Into<String>) -> FileError {
    FileError { line, problem: problem.into() }
}

/// The documents of a file, which may begin with JSON objects that simply follow each other, as jq prints them.
pub fn documents(text: &str) -> Result<Vec<Placed>> {
    let (mut documents, mut rest, mut lines_before) = (Vec::new(), text, 0);
    while let Some(end) = end_of_json(rest) {
        let (json, after) = rest.split_at(end);
        documents.extend(Reader::new(json, lines_before).documents()?);
        (rest, lines_before) = (after, lines_before + json.matches('\n').count() as u64);
    }
    // kubectl cuts a file at its separators before it parses, so a comment may touch one.
    documents.extend(Reader::new(&rest.replace("\n---#", "\n--- #"), lines_before).documents()?);
    Ok(documents)
}

fn end_of_json(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    values.next()?.ok().filter(|value| value.get().starts_with(['{', 'n'])).map(|_| values.byte_offset())
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    lines_before: u64,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, lines_before: u64) -> Self {
        let parser = Parser::new_from_str_with_options(text, options! { emit_comments: false });
        Self { parser, lines_before, anchors: HashMap::new(), copied: 0 }
    }

    fn next(&mut self) -> Result<(Event<'a>, u64)> {
        match self.parser.next() {
            Some(Ok((event, span))) => Ok((event, self.lines_before + span.start.line() as u64)),
            Some(Err(failure)) => Err(error(self.lines_before + failure.marker().line() as u64, failure.info())),
            None => Ok((Event::StreamEnd, self.lines_before)),
        }
    }

    fn documents(mut self) -> Result<Vec<Placed>> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(documents),
                (event, line) if event.is_node() => documents.push(Placed::new(line, self.node(event, line, 0)?)),
                _ => (self.anchors, self.copied) = Default::default(),
            }
        }
    }

    /// The node that begins with `event`.
    fn node(&mut self, event: Event<'a>, line: u64, depth: usize) -> Result<Node> {
        self.spend(0, line, depth)?;
        let anchor = event.anchor_id();
        let node = match event {
            Event::Scalar(text, style, _, tag) => {
                let name = |tag: &Tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default().into_owned();
                let value = scalar::value(&text, style == ScalarStyle::Plain, tag.as_deref().map(name).as_deref());
                Node::Scalar(value.map_err(|problem| error(line, problem))?)
            }
            Event::SequenceStart(..) => Node::List(self.items(depth + 1)?),
            Event::MappingStart(..) => Node::Map(self.members(depth + 1)?),
            Event::Alias(id) => {
                let node = self.anchors.get(&id).ok_or_else(|| error(line, "this alias is inside its own anchor"))?;
                let node = node.clone();
                self.charge(&node, line, depth)?;
                node
            }
            _ => return Err(error(line, "a value is missing")),
        };
        if let Some(id) = anchor {
            self.charge(&node, line, depth)?;
            self.anchors.insert(id, node.clone());
        }
        Ok(node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Placed>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (event, line) => items.push(Placed::new(line, self.node(event, line, depth)?)),
            }
        }
    }

    /// Whatever comes last wins, be it a key or a `<<`.
    fn members(&mut self, depth: usize) -> Result<BTreeMap<String, Placed>> {
        // `written` are the names whose value is the map's own, not a merged one.
        let (mut members, mut written) = (BTreeMap::<String, Placed>::new(), BTreeSet::new());
        loop {
            let (event, line) = self.next()?;
            let key = match event {
                Event::MappingEnd => return Ok(members),
                _ if event.scalar() == Some(("<<", ScalarStyle::Plain)) => None,
                _ => Some(self.key(event, line, depth)?),
            };
            let (event, value_line) = self.next()?;
            let node = self.node(event, value_line, depth)?;
            let Some(key) = key else {
                for (key, mut member) in merged(node, line)? {
                    if let Some(hidden) = members.remove(&key).filter(|_| written.remove(&key)) {
                        member.repeat = Some(Repeat::Merge { key: hidden.line, merge: line });
                    }
                    members.insert(key, member);
                }
                continue;
            };
            let is_repeated = !written.insert(key.clone());
            let repeat = members.remove(&key).filter(|_| is_repeated).map(|hidden| {
                let mut lines = if let Some(Repeat::Key(lines)) = hidden.repeat { lines } else { vec![hidden.line] };
                lines.push(line);
                Repeat::Key(lines)
            });
            members.insert(key, Placed { line, node, repeat });
        }
    }

    fn key(&mut self, event: Event<'a>, line: u64, depth: usize) -> Result<String> {
        let text = event.scalar().map(|(text, _)| text.to_owned()).unwrap_or_default();
        let key = match self.node(event, line, depth)? {
            Node::Scalar(value) => scalar::key(&text, value),
            _ => None,
        };
        key.ok_or_else(|| error(line, "a key cannot be null, a list or a map; put it in quotes"))
    }

    /// Counts a copy of `node` against the limits.
    fn charge(&mut self, node: &Node, line: u64, depth: usize) -> Result<()> {
        self.spend(size_of::<Placed>(), line, depth)?;
        match node {
            Node::Scalar(value) => self.spend(value.as_str().map_or(0, str::len), line, depth),
            Node::List(items) => items.iter().try_for_each(|item| self.charge(&item.node, line, depth + 1)),
            Node::Map(members) => members.iter().try_for_each(|(key, member)| {
                self.spend(key.len(), line, depth)?;
                self.charge(&member.node, line, depth + 1)
            }),
        }
    }

    fn spend(&mut self, bytes: usize, line: u64, depth: usize) -> Result<()> {
        self.copied += bytes;
        if depth > MAX_DEPTH {
            return Err(error(line, format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        if self.copied > MAX_COPIED {
            return Err(error(line, "the aliases up to here expand to more than any object can hold"));
        }
        Ok(())
    }
}

/// What a `<<` brings in. Of several maps, the first wins.
fn merged(node: Node, line: u64) -> Result<BTreeMap<String, Placed>> {
    let sources = match node {
        Node::List(items) => items.into_iter().rev().map(|item| item.node).collect(),
        node => vec![node],
    };
    let mut all = BTreeMap::new();
    for source in sources {
        let Node::Map(members) = source else { return Err(error(line, "<< takes a map, or a list of maps")) };
        all.extend(members);
    }
    Ok(all)
}
