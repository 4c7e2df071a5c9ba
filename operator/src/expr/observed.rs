//! `.events.NAME`: the facts of an observed Kubernetes Event.
//!
//! They travel with their item as one sentinel, which holds JSON. So the queue treats them as it does
//! any sentinels: a later event's replace them whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use keyq_kube::object::{Json, Object, Path};
use keyq_kube::{Facts, Sentinels};
use serde_json::{Value, json};

use super::reads::{ANY, How, Read, Reads};

/// No declared sentinel can have this name.
pub(crate) const CARRIED: &str = ".events";

/// Each field, with its name in the other of the two Event APIs.
const FIELDS: [[&str; 2]; 8] = [
    ["reason"; 2],
    ["action"; 2],
    ["type"; 2],
    ["reportingController", "reportingComponent"],
    ["reportingInstance"; 2],
    ["message", "note"],
    ["regarding", "involvedObject"],
    ["related"; 2],
];
/// The fields of `regarding` and `related`.
const PARTS: [&str; 6] = ["name", "namespace", "kind", "apiVersion", "uid", "fieldPath"];
const LONGEST_MESSAGE: usize = 1024;
const LONGEST_OTHER: usize = 256;

fn parts_of(field: &str) -> &'static [&'static str] {
    if matches!(field, "regarding" | "related") { &PARTS } else { &[] }
}

/// The entries of `observe.events` that are in sight, and what expressions read of them.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    names: BTreeSet<String>,
    /// By the entry's name, or [`ANY`].
    reads: Mutex<BTreeMap<String, BTreeSet<Read>>>,
}

impl Observed {
    pub fn of(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn note(&self, reads: &Reads) {
        let all = reads.incomplete.then(|| Read::new(["events"], How::Copy));
        let mut known = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        for read in reads.of_events().cloned().chain(all) {
            known.entry(read.key(1).unwrap_or(ANY).into()).or_default().insert(read);
        }
    }

    /// Whether `read`, which is under `.events`, is of one of the entries.
    pub fn has(&self, read: &Read) -> bool {
        read.key(1).is_some_and(|name| self.names.contains(name))
    }

    /// The first key of `read` that leads nowhere, and those that could stand there.
    pub(super) fn stray(&self, read: &Read) -> Option<(usize, Vec<&str>)> {
        let fields = FIELDS.map(|[field, _]| field);
        let strays = |at, known: &[&str]| {
            read.key(at).is_some_and(|key| key != ANY && !known.contains(&key))
        };
        let (name, field) = (read.key(1)?, read.key(2).unwrap_or(ANY));
        // With no entry in sight, it may be the object's own field.
        if self.names.is_empty() && !fields.contains(&field) {
            None
        } else if name != ANY && !self.names.contains(name) {
            Some((1, self.names.iter().take(100).map(String::as_str).collect()))
        } else if strays(2, &fields) {
            Some((2, fields.into()))
        } else {
            (field != ANY && strays(3, parts_of(field))).then(|| (3, parts_of(field).into()))
        }
    }

    /// What has been read of one entry's Events, if anything has.
    pub fn extract(&self, name: &str) -> Option<Extract> {
        let known = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        let reads: Vec<_> =
            [name, ANY].into_iter().filter_map(|key| known.get(key)).flatten().collect();
        let is_read = |place: &[&str]| reads.iter().any(|read| read.reaches_below(2, place));
        let mut fields = Vec::new();
        for names in FIELDS.into_iter().filter(|[field, _]| is_read(&[field])) {
            let parts = parts_of(names[0]);
            let mut wanted: Vec<_> =
                parts.iter().copied().filter(|part| is_read(&[names[0], part])).collect();
            // A map that is only tested for being there must not be empty.
            wanted.extend(parts.first().filter(|_| wanted.is_empty()));
            fields.push((names, wanted));
        }
        fields.extend(fields.is_empty().then(|| (FIELDS[0], Vec::new())));
        (!reads.is_empty()).then(|| Extract { name: name.into(), fields })
    }
}

/// Some fields of one entry's Events.
#[derive(Clone, Debug)]
pub(crate) struct Extract {
    name: String,
    fields: Vec<([&'static str; 2], Vec<&'static str>)>,
}

impl Extract {
    /// Puts them among `sentinels`.
    pub fn load(&self, event: &Object, sentinels: &mut Sentinels) {
        let text = |found: Option<Json>, most| {
            let text = found.map(Json::text).unwrap_or_default();
            let text = &text[..text.floor_char_boundary(most)];
            if text.is_empty() { Value::Null } else { text.into() }
        };
        let field = |(names, parts): &([&'static str; 2], Vec<&str>)| {
            let found = names.iter().find_map(|name| event.root().get(name));
            let value = match found {
                Some(map) if !parts.is_empty() => {
                    parts.iter().map(|part| (*part, text(map.get(part), LONGEST_OTHER))).collect()
                }
                _ if names[0] == "message" => text(found, LONGEST_MESSAGE),
                _ => text(found, LONGEST_OTHER),
            };
            (names[0], value)
        };
        let facts: Value = self.fields.iter().map(field).collect();
        sentinels.insert(CARRIED, json!({&self.name: facts}).to_string());
    }
}

/// What stands at `path`, if that is under `.events` and the work carries an Event.
pub(super) fn find<'a>(facts: &Facts<'a>, path: &Path) -> Option<Option<Json<'a>>> {
    let mut keys = path.segments();
    keys.next().filter(|first| *first == "events")?;
    let events = Json::parse(facts.sentinel(CARRIED)?).ok()?;
    Some(keys.try_fold(events, Json::get))
}

impl Reads {
    /// Those under `.events`.
    pub fn of_events(&self) -> impl Iterator<Item = &Read> {
        self.iter().filter(|read| read.key(0) == Some("events"))
    }

    /// Whether any is of the entry whose facts are `carried`.
    pub fn reach_carried(&self, carried: &str) -> bool {
        let is_there = |name| Json::parse(carried).is_ok_and(|events| events.get(name).is_some());
        self.of_events().any(|read| read.key(1).is_none_or(|name| name == ANY || is_there(name)))
    }
}
