//! An API server in memory. `tests/cluster/fidelity.rs` holds it against a real one.

mod call;
mod discovery;
mod patch;
mod select;
mod store;
mod watch;

use std::collections::BTreeMap;

use http::Method;
use kube::core::ApiResource;
use serde_json::{Value, json};

pub(super) use self::call::{Call, Refusal, client};
use self::call::{Reply, Target};
use self::select::Selection;
use self::store::Part;
use self::watch::Watch;
use super::world::{Place, World};

pub(super) struct Server {
    pub world: World,
    /// The kinds that discovery finds beside the built-in ones. The first is the primary.
    kinds: Vec<ApiResource>,
    /// What each manager last applied, by the object's uid.
    applied: BTreeMap<(String, String, bool), Value>,
    watches: Vec<Watch>,
    /// The versions at which the watches of other kinds, and of the primary, are held.
    lag: [Option<usize>; 2],
}

impl Server {
    pub fn new<'a>(kinds: impl IntoIterator<Item = &'a ApiResource>) -> Self {
        let (world, applied, watches, lag) = Default::default();
        Self { world, kinds: kinds.into_iter().cloned().collect(), applied, watches, lag }
    }

    pub fn serve(&mut self, call: &Call) -> Result<Reply, Refusal> {
        let (place, part) =
            match call.target().ok_or_else(|| Refusal::unknown("has no such path"))? {
                Target::Discovery(version) => {
                    return discovery::resources(&version, &self.kinds).map(Reply::Whole);
                }
                Target::Objects(place, None) => (place, Part::Main),
                Target::Objects(place, Some(part)) if part == "status" => (place, Part::Status),
                Target::Objects(_, Some(part)) => {
                    return Err(Refusal::unknown(&format!("has no subresource {part}")));
                }
            };
        if call.parameter("dryRun").is_some() {
            return Err(Refusal::unknown("makes no dry runs"));
        }
        let object = match (call.method.clone(), place.name.is_empty()) {
            (Method::GET, true) if call.parameter("watch").is_some() => {
                return self.watch(Selection::of(call, place)?, call);
            }
            (Method::GET, true) => {
                return Ok(Reply::Whole(self.list(&Selection::of(call, place)?, call)));
            }
            (Method::GET, false) => self.get(&place)?.clone(),
            (Method::POST, true) => self.create(place, call.object()?)?,
            (Method::PUT, false) => self.replace(&place, call.object()?, part)?,
            (Method::PATCH, false) => self.patch(&place, call, part)?,
            (Method::DELETE, false) => self.delete(&place, &call.json().unwrap_or_default())?,
            _ => return Err(Refusal::unknown("has no such verb")),
        };
        Ok(Reply::Whole(shaped(&object, call.wants_metadata())))
    }

    pub fn create_for_script(
        &mut self,
        kind: &ApiResource,
        place: &Place,
        mut object: Value,
    ) -> Result<Value, Refusal> {
        let status = object.get("status").map(|status| json!({"status": status}));
        let identity = json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": place.name}});
        json_patch::merge(&mut object, &identity);
        let created = self.create(place.clone(), object)?;
        status.map_or(Ok(created), |status| self.edit_for_script(place, &status))
    }

    pub fn edit_for_script(&mut self, place: &Place, patch: &Value) -> Result<Value, Refusal> {
        let mut object = self.get(place)?.clone();
        json_patch::merge(&mut object, patch);
        self.update(place, object, Part::Both)
    }

    /// Collects garbage, and tells the watches what has changed.
    pub fn propagate(&mut self) {
        self.collect_garbage();
        self.feed_watches();
    }

    fn selected(&self, selection: &Selection) -> impl Iterator<Item = &Value> {
        self.world
            .objects
            .iter()
            .filter(|(place, object)| selection.takes(place, object))
            .map(|(_, object)| object)
    }

    /// Always in one page.
    fn list(&self, selection: &Selection, call: &Call) -> Value {
        let items: Vec<_> =
            self.selected(selection).map(|object| shaped(object, call.wants_metadata())).collect();
        let metadata = json!({"resourceVersion": self.world.version().to_string()});
        json!({"apiVersion": "v1", "kind": "List", "metadata": metadata, "items": items})
    }
}

fn shaped(object: &Value, metadata_only: bool) -> Value {
    match metadata_only {
        true => {
            json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": object["metadata"]})
        }
        false => object.clone(),
    }
}
