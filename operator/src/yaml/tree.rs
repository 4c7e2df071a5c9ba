//! Builds a tree from the parser's events: aliases resolved, merge keys applied, limits kept.
//!
//! Serde would stop at the first error, and would turn `1.10` into `1.1`.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, Tag};

use super::diagnostic::{Place, Report};
use crate::text::{excerpt, utf8_reader};

const MAX_FILE_BYTES: usize = 8 << 20;
const MAX_DEPTH: usize = 128;
/// These two count a file with every alias written out.
const MAX_VALUES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub(crate) struct Node {
    pub(super) place: Place,
    pub(super) kind: Kind,
    /// An anchor is defined here or below.
    pub(super) has_anchor: bool,
    size: Size,
}

#[derive(Debug)]
pub(super) enum Kind {
    Null,
    /// Only a `plain` scalar can be a number or a boolean in JSON.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Rc<Node>>),
    Map(Vec<Pair>),
    /// Already listed among the document's faults.
    Faulty,
}

#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub(super) key: Rc<str>,
    pub(super) place: Place,
    pub(super) value: Rc<Node>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// One document of a file. Its faults matter only if it is the one that gets used.
pub(crate) struct Document {
    pub(crate) root: Rc<Node>,
    faults: Vec<Fault>,
}

struct Fault(Place, String, &'static str);

impl Document {
    pub(crate) fn report_faults(&self, report: &Report) {
        for Fault(place, message, help) in &self.faults {
            report.error(*place, message).help(help);
        }
    }
}

/// Reads every document in `input`, or reports why it cannot be done.
pub(crate) fn parse(input: impl Read, report: &Report) -> Option<Vec<Document>> {
    let mut bytes = Vec::new();
    let limit = MAX_FILE_BYTES as u64 + 1;
    if let Err(error) = utf8_reader(input).and_then(|r| r.take(limit).read_to_end(&mut bytes)) {
        report.error(Place::default(), format_args!("cannot read the file: {error}"));
        return None;
    }
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        report.error(Place::default(), message);
        return None;
    }
    // A stray byte in a comment does no harm. In a value it is a fault.
    let text = String::from_utf8_lossy(&bytes);
    let mut builder = Builder { mangled: text.len() != bytes.len(), ..Builder::default() };
    for event in Parser::new_from_str(&text) {
        let built = match event {
            Ok((event, span)) => builder.take(event, place(&span.start)),
            Err(error) => {
                let place = place(error.marker());
                let help = syntax_help(&text, place.line);
                Err(Fault(place, format!("not valid YAML: {}", error.info()), help))
            }
        };
        if let Err(Fault(place, message, help)) = built {
            report.error(place, message).help(help);
            return None;
        }
    }
    Some(builder.documents)
}

fn place(marker: &Marker) -> Place {
    Place { line: marker.line().max(1), column: marker.col() + 1 }
}

const QUOTE_TEMPLATE: &str = "put quotes around a value that holds `{{ … }}`";

const PLAIN_SPACES: &str = "replace the no-break spaces with plain ones";

fn syntax_help(text: &str, number: usize) -> &'static str {
    let [above, line] =
        [2, 1].map(|back| text.lines().nth(number.saturating_sub(back)).unwrap_or_default());
    if line.starts_with("```") {
        "remove the Markdown fence around the YAML"
    } else if line.contains('\u{a0}') || above.contains('\u{a0}') {
        PLAIN_SPACES
    } else if line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces, not tabs"
    } else if line.contains(": {{") || line.contains("- {{") {
        QUOTE_TEMPLATE
    } else {
        "check the indentation, brackets and quotes on this line and the one before"
    }
}

/// A list or map whose end has not come yet. A map's children alternate key and value.
struct Open {
    place: Place,
    anchor: usize,
    children: Vec<(Place, Rc<Node>)>,
}

#[derive(Default)]
struct Builder {
    mangled: bool,
    open: Vec<Open>,
    anchors: HashMap<usize, Rc<Node>>,
    total: Size,
    faults: Vec<Fault>,
    documents: Vec<Document>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, place: Place) -> Result<(), Fault> {
        if let Some(tag) = event.tag().filter(|tag| tag.is_custom() && tag.original() != "!") {
            let message = format!("the tag `{}` is not supported", excerpt(&tag.original()));
            self.faults.push(Fault(place, message, "write the value out, or quote it"));
        }
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let size = Size { values: 1, bytes: text.len(), depth: 0 };
                self.spend(size, place)?;
                let kind = self.scalar(text.into_owned(), style, tag.as_deref(), place);
                self.close(Node { place, kind, has_anchor: anchor != 0, size }, anchor);
            }
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                self.spend(Size { values: 1, bytes: 0, depth: 1 }, place)?;
                self.open.push(Open { place, anchor, children: Vec::new() });
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { place, anchor, children }) = self.open.pop() else { return Ok(()) };
                let mut size = Size { values: 1, bytes: 0, depth: 1 };
                for (_, child) in &children {
                    size.values += child.size.values;
                    size.bytes += child.size.bytes;
                    size.depth = size.depth.max(child.size.depth + 1);
                }
                let has_anchor = anchor != 0 || children.iter().any(|(_, child)| child.has_anchor);
                let kind = match event {
                    Event::MappingEnd => self.map(&children, place),
                    _ => Kind::List(children.into_iter().map(|(_, child)| child).collect()),
                };
                self.close(Node { place, kind, has_anchor, size }, anchor);
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned().ok_or_else(|| {
                    let help = "an anchor must be complete before it is used";
                    Fault(place, "this alias is inside the value that it names".into(), help)
                })?;
                self.spend(node.size, place)?;
                self.attach(place, node);
            }
            _ => {}
        }
        Ok(())
    }

    fn spend(&mut self, size: Size, place: Place) -> Result<(), Fault> {
        self.total.values += size.values;
        self.total.bytes += size.bytes;
        if self.open.len() + size.depth > MAX_DEPTH {
            let message = format!("nesting goes past the limit of {MAX_DEPTH} levels");
            return Err(Fault(place, message, "look for brackets that are never closed"));
        }
        if self.total.values > MAX_VALUES || self.total.bytes > MAX_TEXT_BYTES {
            let message = format!(
                "with its aliases expanded, the file goes past the limit of {MAX_VALUES} values \
                 or {} MiB of text",
                MAX_TEXT_BYTES >> 20
            );
            return Err(Fault(place, message, "look for anchors that repeat other anchors"));
        }
        Ok(())
    }

    fn scalar(&mut self, text: String, style: ScalarStyle, tag: Option<&Tag>, at: Place) -> Kind {
        if self.mangled && text.contains(char::REPLACEMENT_CHARACTER) {
            let message = format!("`{}` is not valid UTF-8", excerpt(&text));
            self.faults.push(Fault(at, message, "save the file as UTF-8"));
        }
        // Text pasted from a web page or a word processor would otherwise just never match.
        if style == ScalarStyle::Plain && text.starts_with(['“', '‘', '„']) {
            let message =
                format!("`{}` starts with a curly quote, which YAML takes as text", excerpt(&text));
            self.faults.push(Fault(at, message, "use straight quotes"));
        } else if style == ScalarStyle::Plain && text.trim_matches('\u{a0}').len() < text.len() {
            let message = format!("`{}` has a no-break space at one end", excerpt(&text));
            self.faults.push(Fault(at, message, PLAIN_SPACES));
        }
        let plain = match tag.and_then(Tag::core_suffix) {
            Some("int" | "float" | "bool" | "null") => true,
            _ => tag.is_none() && style == ScalarStyle::Plain,
        };
        match text.as_str() {
            "" | "~" | "null" | "Null" | "NULL" if plain => Kind::Null,
            _ => Kind::Scalar { text, plain },
        }
    }

    /// A map's own keys win over merged ones, and earlier merges over later ones. Merged keys
    /// stand where the `<<` does, because the order of controllers counts.
    fn map(&mut self, children: &[(Place, Rc<Node>)], start: Place) -> Kind {
        let mut pairs = Vec::new();
        let mut lines = HashMap::<Rc<str>, usize>::new();
        let mut merged = Vec::new();
        for [(place, key), (_, value)] in children.as_chunks().0 {
            match &key.kind {
                Kind::Scalar { text, plain: true } if text == "<<" => {
                    let sources = match &value.kind {
                        Kind::List(sources) => &sources[..],
                        _ => std::slice::from_ref(value),
                    };
                    for source in sources {
                        match &source.kind {
                            Kind::Map(source) => merged.push((pairs.len(), source)),
                            _ => self.faults.push(Fault(
                                *place,
                                "`<<` merges maps, and this is not one".into(),
                                "give it an alias of a map, or a list of them",
                            )),
                        }
                    }
                }
                Kind::Scalar { text, .. } => {
                    let key = Rc::<str>::from(text.as_str());
                    if let Some(first) = lines.get(&key) {
                        let message = format!("`{}` is already set on line {first}", excerpt(&key));
                        self.faults.push(Fault(*place, message, "remove one of the two"));
                        continue;
                    }
                    lines.insert(key.clone(), place.line);
                    pairs.push(Pair { key, place: *place, value: value.clone() });
                }
                Kind::Null => {
                    self.faults.push(Fault(*place, "a key is empty".into(), "name it, in quotes"));
                }
                _ => {
                    let message = "YAML reads this as a map with a list or map for a key".into();
                    self.faults.push(Fault(start, message, QUOTE_TEMPLATE));
                    return Kind::Faulty;
                }
            }
        }
        let mut seen: HashSet<_> = lines.into_keys().collect();
        let mut all = Vec::new();
        let mut merged = merged.into_iter().peekable();
        for position in 0..=pairs.len() {
            while let Some((_, source)) = merged.next_if(|(at, _)| *at <= position) {
                all.extend(source.iter().filter(|pair| seen.insert(pair.key.clone())).cloned());
            }
            all.extend(pairs.get(position).cloned());
        }
        Kind::Map(all)
    }

    fn close(&mut self, node: Node, anchor: usize) {
        let node = Rc::new(node);
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        self.attach(node.place, node);
    }

    fn attach(&mut self, place: Place, node: Rc<Node>) {
        match self.open.last_mut() {
            Some(parent) => parent.children.push((place, node)),
            None => {
                let faults = std::mem::take(&mut self.faults);
                self.documents.push(Document { root: node, faults });
            }
        }
    }
}
