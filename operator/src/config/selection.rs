//! Which objects a controller or a watch asks the API server for.

use std::path::Path;

use serde_json::Value;

use super::kinds::{self, Kind};
use super::names;
use crate::yaml::{Block, Entry};

/// The objects that the API server is asked for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    pub(crate) kind: Kind,
    pub(crate) namespace: Option<String>,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) fields: Vec<(String, String)>,
}

impl Selection {
    /// The one name that its objects can have, if there is one.
    pub(crate) fn name(&self) -> Option<&str> {
        self.fields.iter().find(|(key, _)| key == "metadata.name").map(|(_, name)| name.as_str())
    }

    /// Whether no object of their kind can be in both at once.
    pub(super) fn excludes(&self, other: &Self) -> bool {
        let differ = |ours: &[(String, String)], theirs: &[(String, String)]| {
            ours.iter().any(|(key, value)| theirs.iter().any(|(k, v)| k == key && v != value))
        };
        self.namespace.as_ref().zip(other.namespace.as_ref()).is_some_and(|(a, b)| a != b)
            || differ(&self.labels, &other.labels)
            || differ(&self.fields, &other.fields)
    }
}

/// A controller's, and the schema of its kind if a `crdFile` gives one.
pub(super) fn read(block: &Block<'_>, folder: &Path) -> (Selection, Value) {
    let (mut kind, schema) = kinds::primary(block, folder).unwrap_or_default();
    kind.cluster_scoped |= block.get("namespaced").and_then(Entry::boolean) == Some(false);
    let fields = block.get("fieldSelector").filter(|map| map.is_map());
    fields.into_iter().flat_map(Entry::entries).for_each(names::warn_of_template);
    let selection = Selection {
        namespace: namespace(block, &kind),
        labels: labels(block),
        fields: selector(block, "fieldSelector", names::field_key, |text| Ok(text.to_owned())),
        kind,
    };
    (selection, schema)
}

/// The `labelSelector` of a controller or a watch.
pub(super) fn labels(block: &Block<'_>) -> Vec<(String, String)> {
    selector(block, "labelSelector", names::label_key, names::label_value)
}

type Check = fn(&str) -> Result<String, String>;

fn selector(block: &Block<'_>, name: &str, key: Check, value: Check) -> Vec<(String, String)> {
    let pair = |entry: Entry<'_>| {
        let key = key(entry.name()).map_err(|why| entry.error(why)).ok();
        let value = if entry.is_null() { Some(String::new()) } else { entry.parse(value) };
        key.zip(value)
    };
    let Some(map) = block.get(name) else { return Vec::new() };
    if !map.is_map() {
        return map.mismatch("a map such as `{app: web}`").unwrap_or_default();
    }
    // Kubernetes' own spelling of the same thing.
    let nested = map.child("matchLabels").filter(|nested| nested.is_map());
    let flat =
        map.entries().into_iter().filter(|entry| nested.is_none() || entry.name() != "matchLabels");
    let mut pairs: Vec<_> =
        flat.chain(nested.into_iter().flat_map(Entry::entries)).filter_map(pair).collect();
    // Equal selectors share a watch, whatever their order.
    pairs.sort();
    pairs
}

/// The `namespace` of a controller or a watch. An empty one means all.
pub(super) fn namespace(block: &Block<'_>, kind: &Kind) -> Option<String> {
    let entry = block.get("namespace").filter(|entry| entry.scalar() != Some(""))?;
    if kind.cluster_scoped {
        entry.warn(format_args!("`namespace` is ignored: {kind} is cluster-scoped"));
        return None;
    }
    entry.parse(names::namespace)
}
