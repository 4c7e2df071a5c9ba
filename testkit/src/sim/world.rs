//! What the server in memory holds, and has held.

use std::collections::BTreeMap;

use serde_json::Value;

/// Where objects are kept. With an empty name it is a collection, and an empty namespace is then all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub api_version: String,
    pub plural: String,
    pub namespace: String,
    pub name: String,
}

impl Place {
    pub fn has_kind_of(&self, other: &Self) -> bool {
        (&self.api_version, &self.plural) == (&other.api_version, &other.plural)
    }

    pub fn contains(&self, object: &Self) -> bool {
        self.has_kind_of(object)
            && (self.namespace.is_empty() || self.namespace == object.namespace)
    }
}

#[derive(Debug)]
pub(super) struct Change {
    pub place: Place,
    pub old: Option<Value>,
    /// The new state, or the last one if it is gone.
    pub object: Value,
    pub gone: bool,
}

/// The objects of a [`Simulation`](crate::Simulation), as its API server has them, for your checks.
#[derive(Debug, Default)]
pub struct World {
    pub(super) objects: BTreeMap<Place, Value>,
    pub(super) changes: Vec<Change>,
}

impl World {
    /// The objects of a kind, such as `ConfigMap`, in the order of their namespaces and names.
    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.objects.values().filter(move |object| object["kind"] == kind)
    }

    /// The first of those with this name.
    pub fn get(&self, kind: &str, name: &str) -> Option<&Value> {
        self.all(kind).find(|object| object["metadata"]["name"] == name)
    }

    /// Every version that any object of a kind has had, oldest first. It includes deleted objects.
    pub fn history(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let versions =
            self.changes.iter().filter(|change| !change.gone).map(|change| &change.object);
        versions.filter(move |object| object["kind"] == kind)
    }

    /// The resource version. It starts at 1, since 0 means "any" to a client.
    pub(super) fn version(&self) -> usize {
        self.changes.len() + 1
    }

    /// Stores or removes an object under the next version.
    pub(super) fn commit(&mut self, place: &Place, mut object: Value, gone: bool) -> Value {
        object["metadata"]["resourceVersion"] = (self.version() + 1).to_string().into();
        let old = match gone {
            true => self.objects.remove(place),
            false => self.objects.insert(place.clone(), object.clone()),
        };
        self.changes.push(Change { place: place.clone(), old, object: object.clone(), gone });
        object
    }
}
