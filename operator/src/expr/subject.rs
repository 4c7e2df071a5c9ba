//! What is known at load of the object that an expression sees, and so which paths lead nowhere.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use serde_json::Value as Json;

use super::Observed;
use super::reads::{ANY, CAPTURED, How, Read};
use crate::secrets::PLACES;
use crate::text::{excerpt, nearest};

const METADATA: &str = "name namespace labels annotations uid generation resourceVersion \
    creationTimestamp deletionTimestamp deletionGracePeriodSeconds finalizers ownerReferences \
    generateName managedFields";

/// What Orkestra adds to the object for its templates.
const ORKESTRA: &str = "metrics external cross health inputs ork request git docker";

/// Kinds of the core group whose `metadata.generation` the server never sets.
const NO_GENERATION: &str = "ConfigMap Secret Service ServiceAccount Namespace Node Event \
    Endpoints PersistentVolume PersistentVolumeClaim";

#[derive(Debug, Default)]
pub(crate) struct Subject {
    pub group: String,
    /// Empty if it is not known.
    pub kind: String,
    /// From a `crdFile`.
    pub schema: Json,
    /// The keys under `.children`, and those of them that may hold a Secret.
    pub children: BTreeSet<String>,
    pub secret_children: BTreeSet<String>,
    /// The sentinels that a watch on Secrets computes.
    pub secret_sentinels: BTreeSet<String>,
    /// The sentinels that watches compute, on objects of other kinds.
    pub watch_sentinels: BTreeSet<String>,
    pub observed: Observed,
    /// Set once anything has been compiled that reads more than the object's metadata.
    pub body_is_read: AtomicBool,
}

/// A warning, and how to put it right.
pub(super) type Doubt = (String, String);

impl Subject {
    pub fn of(group: &str, kind: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), ..Self::default() }
    }

    fn core_kind(&self) -> &str {
        if self.group.is_empty() { &self.kind } else { "" }
    }

    pub(super) fn is_secret(&self) -> bool {
        self.core_kind() == "Secret"
    }

    /// Whether `read` takes in a value of a Secret: the object's own, or a child's.
    pub(super) fn is_secret_in(&self, read: &Read) -> bool {
        let is_of_a_secret = match read.slot() {
            Some(ANY) => !self.secret_children.is_empty(),
            Some(slot) => self.secret_children.contains(slot),
            None => self.is_secret(),
        };
        is_of_a_secret && PLACES.iter().any(|place| read.reaches(place))
    }

    /// Why no update can make this built-in sentinel true, if none can.
    pub fn why_never(&self, sentinel: &str) -> Option<String> {
        match sentinel.strip_suffix("Changed")? {
            fixed @ ("uid" | "name" | "namespace" | "creationTimestamp") => {
                Some(format!("no update changes an object's {fixed}"))
            }
            "generation" if NO_GENERATION.split_whitespace().any(|k| k == self.core_kind()) => {
                Some(format!("a {} has no generation", self.kind))
            }
            _ => None,
        }
    }

    /// Why `read` can never find anything, if that is certain or very likely.
    pub(super) fn doubt(&self, read: &Read) -> Option<Doubt> {
        let first = read.key(0).filter(|_| !self.kind.is_empty())?;
        if let Some(slot) = read.slot() {
            if slot != ANY && !self.children.contains(slot) {
                let known = self.children.iter().map(String::as_str);
                return Some(lacks(read, 1, "no such child is declared", known));
            }
            let &[depth] = read.depths() else { return None };
            let inner = Read { keys: read.keys.get(depth..)?.into(), how: How::Glance };
            return Self::of("-", "child").doubt(&inner);
        }
        let described = self.schema["properties"].get(first).is_some();
        match first {
            ANY | CAPTURED | "apiVersion" | "kind" | "_pods" | "_warnings" => None,
            "events" => {
                let (at, known) = self.observed.stray(read).filter(|_| !described)?;
                let why = if at == 1 {
                    "`observe.events` has no such entry"
                } else {
                    "an Event has no such field"
                };
                Some(lacks(read, at, why, known.into_iter()))
            }
            "metadata" => beyond_metadata(read),
            _ if !described && ORKESTRA.split(' ').any(|name| name == first) => Some((
                format!("`.{first}` is Orkestra's, and keyq gives it no value"),
                "read a field of the object, or use a Rust hook".into(),
            )),
            _ if is_closed(&self.schema) || described => self.beyond_schema(read),
            _ if METADATA.split_whitespace().any(|field| field == first) => Some((
                format!("`.{first}` never has a value: it stands under `metadata`"),
                format!("did you mean `metadata.{first}`?"),
            )),
            _ => {
                let (known, certain) = match (&*self.group, &*self.kind) {
                    ("", "Secret") => ("data type immutable metadata", true),
                    ("", "ConfigMap") => ("data binaryData immutable metadata", true),
                    ("", "Pod" | "Service" | "Node" | "Namespace" | "PersistentVolumeClaim")
                    | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
                    | ("batch", _) => ("spec status metadata", true),
                    _ => ("spec status metadata", false),
                };
                let near = nearest(first, known.split(' '));
                // `state` and `specs` may well be fields. `Spec` and `sepc` are slips, as are
                // Helm's `Values` and JSONPath's `$`.
                let slip = near.is_some_and(|near| near.len() == first.len())
                    || first.starts_with(|c: char| c.is_ascii_uppercase() || "${".contains(c));
                (near != Some(first) && (certain || slip)).then(|| {
                    lacks(read, 0, &format!("a {} has no such field", self.kind), known.split(' '))
                })
            }
        }
    }

    /// The server drops every field that a CRD's schema does not list.
    fn beyond_schema(&self, read: &Read) -> Option<Doubt> {
        let mut schema = &self.schema;
        for (at, key) in read.keys.iter().enumerate() {
            let inner = [&schema["properties"][&**key], &schema["additionalProperties"]];
            schema = match inner.into_iter().find(|inner| inner.is_object()) {
                Some(inner) => inner,
                None if schema["type"] == "array" => &schema["items"],
                None if &**key == ANY || !is_closed(schema) => return None,
                None => {
                    let known = schema["properties"].as_object().into_iter().flatten();
                    let known = known.map(|(name, _)| name.as_str());
                    return Some(lacks(read, at, "the CRD's schema has no such field", known));
                }
            };
        }
        None
    }
}

/// The server fixes the fields of `metadata`, and how deep each goes.
fn beyond_metadata(read: &Read) -> Option<Doubt> {
    let (depth, help) = match read.key(1)? {
        ANY | "ownerReferences" | "managedFields" => return None,
        "labels" | "annotations" => {
            (3, "for a key with dots, write `\\.` in a path, and use `index` in a template")
        }
        "finalizers" => (3, "end the path there"),
        key if METADATA.split_whitespace().any(|field| field == key) => (2, "end the path there"),
        _ => {
            return Some(lacks(read, 1, "metadata has no such field", METADATA.split_whitespace()));
        }
    };
    read.key(depth).filter(|key| *key != ANY)?;
    let [whole, end] = [&read.keys[..], &read.keys[..depth]].map(|keys| keys.join("."));
    let (whole, end) = (excerpt(&whole), excerpt(&end));
    Some((format!("`.{whole}` never has a value: `.{end}` has no fields"), help.into()))
}

fn is_closed(schema: &Json) -> bool {
    let open = ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"];
    schema["type"].is_string() && open.iter().all(|flag| schema[flag] != true)
}

/// The key of `read` at `at` is none of `known`.
fn lacks<'k>(read: &Read, at: usize, why: &str, known: impl Iterator<Item = &'k str>) -> Doubt {
    let known: Vec<_> = known.take(100).collect();
    let help = match nearest(&read.keys[at], known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "remove it".into(),
        None => format!("there are: {}", excerpt(&known.join(", "))),
    };
    (format!("`.{}` never has a value: {why}", excerpt(&read.keys[..=at].join("."))), help)
}
