//! Who owns which fields of a child, from its `metadata.managedFields`.
//!
//! An apply removes only fields that keyq owned before. So to undo another writer's list item, or
//! its member of a union, keyq first makes itself the owner of that field.
//!
//! Each manager's fields are a tree with keys like `f:ports` for a field, `k:{"port":80}` for an
//! item of a list, and `.` for the node itself.

use std::collections::BTreeSet;

use keyq_kube::object::{Json as Live, Meta, Object};
use serde_json::{Map, Value as Json, json};

use super::api::FIELD_MANAGER;
use super::drift::covers;

/// Fields, each as the keys that lead to it in such a tree.
pub(super) type Places = BTreeSet<Vec<String>>;

pub(super) struct Managers {
    entries: Vec<Json>,
    /// What keyq has applied.
    ours: Json,
    /// What all the others have written, but for the status and the scale.
    theirs: Json,
}

fn is_ours(entry: &Json) -> bool {
    entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply"
}

fn is_theirs(entry: &Json) -> bool {
    !is_ours(entry) && entry["subresource"].is_null()
}

fn keys(node: &Json) -> impl Iterator<Item = &String> {
    node.as_object().into_iter().flat_map(Map::keys).filter(|key| *key != ".")
}

/// The items of a list's node: each one's key, and the fields that identify it.
fn items(node: &Json) -> impl Iterator<Item = (&String, Map<String, Json>)> {
    keys(node).filter_map(|key| Some((key, serde_json::from_str(key.strip_prefix("k:")?).ok()?)))
}

/// A field that `item` lacks has its default, as a port's protocol may.
fn is_item(item: &Json, identity: &Map<String, Json>) -> bool {
    identity.iter().all(|(key, value)| item.get(key).is_none_or(|own| own == value))
}

fn unite(tree: &mut Json, other: &Json) {
    if tree.is_null() {
        *tree = json!({});
    }
    for (key, node) in other.as_object().into_iter().flatten() {
        unite(&mut tree[key], node);
    }
}

/// Takes a node out, and with it those above that this leaves empty.
fn cut(tree: &mut Json, place: &[String]) -> Option<Json> {
    let (tree, (first, rest)) = tree.as_object_mut().zip(place.split_first())?;
    if rest.is_empty() {
        return tree.remove(first);
    }
    let taken = cut(tree.get_mut(first)?, rest)?;
    if tree[first] == json!({}) {
        tree.remove(first);
    }
    Some(taken)
}

fn under(place: &[String], key: &str) -> Vec<String> {
    place.iter().cloned().chain([key.into()]).collect()
}

impl Managers {
    pub fn of(child: &Object) -> Self {
        let entries = child.meta(Meta::ManagedFields).and_then(|list| list.decode().ok());
        let entries: Vec<Json> = entries.unwrap_or_default();
        let (mut ours, mut theirs) = (Json::Null, Json::Null);
        for entry in entries.iter().filter(|entry| is_ours(entry) || is_theirs(entry)) {
            unite(if is_ours(entry) { &mut ours } else { &mut theirs }, &entry["fieldsV1"]);
        }
        Self { entries, ours, theirs }
    }

    pub fn we_set_replicas(&self) -> bool {
        !self.ours["f:spec"]["f:replicas"].is_null()
    }

    /// As they are now.
    pub fn unchanged(&self) -> Json {
        self.entries.clone().into()
    }

    /// As they would be if keyq had applied `places`.
    pub fn taking(&self, places: &Places) -> Json {
        let (mut entries, mut ours) = (self.entries.clone(), self.ours.clone());
        for entry in entries.iter_mut().filter(|entry| is_theirs(entry)) {
            for place in places {
                let Some(mut taken) = cut(&mut entry["fieldsV1"], place) else { continue };
                if taken != json!({}) {
                    taken["."] = json!({});
                }
                unite(place.iter().fold(&mut ours, |node, key| &mut node[key]), &taken);
            }
        }
        entries.retain(|entry| entry["fieldsV1"] != json!({}));
        entries
            .iter_mut()
            .filter(|entry| is_ours(entry))
            .for_each(|entry| entry["fieldsV1"] = ours.clone());
        entries.into()
    }

    /// What only others own, `up` levels above a field such as `spec.ports[0].name`.
    pub fn around(&self, field: &str, up: usize) -> Places {
        let steps: Vec<_> = field.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect();
        let steps = &steps[..steps.len().saturating_sub(up)];
        if self.ours.is_null() || matches!(steps, [] | ["metadata", ..]) {
            return Places::new();
        }
        let mut nodes = vec![(Vec::new(), &self.ours, &self.theirs)];
        for step in steps {
            let mut next = Vec::new();
            for (place, ours, theirs) in nodes {
                // The server's index is into a list that it did not store, so it may be any of ours.
                let below: Vec<_> = match step.parse::<usize>() {
                    Ok(_) => items(ours).map(|(key, _)| key.clone()).collect(),
                    Err(_) => vec![format!("f:{step}")],
                };
                next.extend(below.iter().map(|key| (under(&place, key), &ours[key], &theirs[key])));
            }
            nodes = next;
        }
        let mut places = Places::new();
        for (place, ours, theirs) in nodes.into_iter().filter(|(.., theirs)| !theirs.is_null()) {
            if ours.is_null() && up == 0 {
                places.insert(place);
            } else {
                places.extend(
                    keys(theirs).filter(|key| ours[key].is_null()).map(|key| under(&place, key)),
                );
            }
        }
        places
    }

    /// The items that others have made of ours by changing what identifies them, such as a port's
    /// number. `manifest` must have as many items in each list as when it was last applied.
    pub fn renamed(&self, manifest: &Json, child: &Object) -> Places {
        let mut places = Places::new();
        if !self.ours.is_null() {
            find_renamed((manifest, child.root()), (&self.ours, &self.theirs), &[], &mut places);
        }
        places
    }

    /// The manager that has taken a field of `manifest` from keyq, or else the last that wrote
    /// after keyq. One that only removes fields leaves no name.
    pub fn rival(&self, manifest: &Json) -> Option<&str> {
        let applied =
            self.entries.iter().find(|entry| is_ours(entry)).and_then(|ours| ours["time"].as_str());
        let ranked = self.entries.iter().filter_map(|entry| {
            let name = entry["manager"].as_str().filter(|name| *name != FIELD_MANAGER)?;
            let (took, time) =
                (has_taken(&entry["fieldsV1"], &self.ours, manifest), entry["time"].as_str());
            (entry["subresource"] != "status" && (took || time >= applied))
                .then_some((took, time, name))
        });
        ranked.max().map(|(.., name)| name)
    }
}

fn find_renamed(
    (wanted, live): (&Json, Live),
    (ours, theirs): (&Json, &Json),
    place: &[String],
    found: &mut Places,
) {
    if theirs.is_null() {
        return;
    }
    let mut descend = |key: &str, wanted, live: Option<Live>| {
        if let Some(live) = live {
            find_renamed((wanted, live), (&ours[key], &theirs[key]), &under(place, key), found);
        }
    };
    for (name, field) in wanted.as_object().into_iter().flatten() {
        descend(&format!("f:{name}"), field, live.get(name));
    }
    let Json::Array(wanted) = wanted else { return };
    let stored = |identity: &Map<_, _>| {
        let identity = Json::Object(identity.clone());
        live.items().find(|item| covers(Some(*item), &identity))
    };
    let mut lost: Vec<_> = wanted.iter().collect();
    for (key, identity) in items(ours) {
        if let Some(at) = lost.iter().position(|item| is_item(item, &identity)) {
            descend(key, lost.remove(at), stored(&identity));
        }
    }
    if items(ours).count() >= wanted.len() {
        return;
    }
    for (key, identity) in items(theirs).filter(|(key, _)| ours[key].is_null()) {
        let is_alike = |item: &&Json| {
            let mut rest = item.as_object().cloned().unwrap_or_default();
            rest.retain(|name, _| !identity.contains_key(name));
            covers(stored(&identity), &rest.into())
        };
        if !wanted.iter().any(|item| is_item(item, &identity)) && lost.iter().any(is_alike) {
            found.insert(under(place, key));
        }
    }
}

/// Whether `theirs` has a field of `wanted` that is no longer among `ours`.
fn has_taken(theirs: &Json, ours: &Json, wanted: &Json) -> bool {
    let fields = keys(theirs).filter_map(|key| Some((key, wanted.get(key.strip_prefix("f:")?)?)));
    let listed = items(theirs).filter_map(|(key, identity)| {
        Some((key, wanted.as_array()?.iter().find(|item| is_item(item, &identity))?))
    });
    fields.chain(listed).any(|(key, wanted)| match keys(&theirs[key]).next() {
        None => ours[key].is_null(),
        Some(_) => has_taken(&theirs[key], &ours[key], wanted),
    })
}
