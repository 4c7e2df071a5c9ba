//! The rules of a write: versions, generations, the status, finalizers and owners.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Refusal, Server};
use crate::sim::world::Place;

/// Every timestamp. The driven clock is tokio's, which has no date.
const TIME: &str = "2026-01-01T00:00:00Z";
/// The fields of the metadata that no update can change.
const FIXED: [&str; 8] = [
    "name",
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

/// What a write may change. Every kind has a status subresource.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Main,
    Status,
    Both,
}

pub(super) fn invalid(problem: impl ToString) -> Refusal {
    Refusal::new(422, "Invalid", problem.to_string())
}

/// Makes sure that `object` and its metadata are maps, and drops the metadata's empty fields.
pub(super) fn well_formed(mut object: Value) -> Result<Value, Refusal> {
    let metadata =
        object.as_object_mut().map(|fields| fields.entry("metadata").or_insert(json!({})));
    let metadata = metadata.and_then(Value::as_object_mut);
    let metadata = metadata
        .ok_or_else(|| Refusal::new(400, "BadRequest", "the object or its metadata is no map"))?;
    metadata.retain(|_, field| ![Value::Null, json!(""), json!([]), json!({})].contains(field));
    Ok(object)
}

fn copy_field(name: &str, from: &Value, to: &mut Value) {
    if let Some(fields) = to.as_object_mut() {
        match from.get(name) {
            Some(value) => fields.insert(name.into(), value.clone()),
            None => fields.remove(name),
        };
    }
}

fn list<'a>(object: &'a Value, field: &str) -> &'a [Value] {
    object["metadata"][field].as_array().map_or(&[], Vec::as_slice)
}

fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

fn next_generation(object: &mut Value) {
    if let Some(generation) = object["metadata"]["generation"].as_i64() {
        object["metadata"]["generation"] = (generation + 1).into();
    }
}

fn check_preconditions(old: &Value, expected: &Value) -> Result<(), Refusal> {
    let differs =
        |field: &&str| !expected[*field].is_null() && expected[*field] != old["metadata"][*field];
    match ["uid", "resourceVersion"].into_iter().find(differs) {
        Some(field) => {
            Err(Refusal::new(409, "Conflict", format!("the object's {field} has changed")))
        }
        None => Ok(()),
    }
}

impl Server {
    pub(super) fn get(&self, place: &Place) -> Result<&Value, Refusal> {
        let absent = || {
            Refusal::new(404, "NotFound", format!("{} {:?} not found", place.plural, place.name))
        };
        self.world.objects.get(place).ok_or_else(absent)
    }

    pub(super) fn create(&mut self, mut place: Place, object: Value) -> Result<Value, Refusal> {
        let (mut object, number) = (well_formed(object)?, self.world.version() + 1);
        let metadata = &mut object["metadata"];
        place.name = match (metadata["name"].as_str(), metadata["generateName"].as_str()) {
            (Some(name), _) => name.into(),
            (None, Some(prefix)) => format!("{prefix}{number:05}"),
            (None, None) => return Err(invalid("the object needs a name or a generateName")),
        };
        if self.get(&place).is_ok() {
            return Err(Refusal::new(
                409,
                "AlreadyExists",
                format!("{} {:?} already exists", place.plural, place.name),
            ));
        }
        let mut fixed =
            json!({"name": place.name, "uid": format!("uid-{number}"), "creationTimestamp": TIME});
        if !place.namespace.is_empty() {
            fixed["namespace"] = place.namespace.clone().into();
        }
        // Of the core group's kinds, those that operators write have no generation.
        if place.api_version != "v1" {
            fixed["generation"] = 1.into();
        }
        FIXED.iter().for_each(|field| copy_field(field, &fixed, metadata));
        copy_field("status", &Value::Null, &mut object);
        Ok(self.world.commit(&place, object, false))
    }

    pub(super) fn replace(
        &mut self,
        place: &Place,
        object: Value,
        part: Part,
    ) -> Result<Value, Refusal> {
        self.get(place)?;
        let is_custom = place.api_version.contains('.') && !place.api_version.contains(".k8s.io/");
        if is_custom && object["metadata"]["resourceVersion"].is_null() {
            return Err(invalid("an update of a custom resource needs a resourceVersion"));
        }
        self.update(place, object, part)
    }

    pub(super) fn update(
        &mut self,
        place: &Place,
        sent: Value,
        part: Part,
    ) -> Result<Value, Refusal> {
        let (old, sent) = (self.get(place)?, well_formed(sent)?);
        check_preconditions(old, &sent["metadata"])?;
        let mut new = if part == Part::Status { old.clone() } else { sent.clone() };
        copy_field("status", if part == Part::Main { old } else { &sent }, &mut new);
        FIXED.iter().for_each(|field| copy_field(field, &old["metadata"], &mut new["metadata"]));
        if new == *old {
            return Ok(new);
        }
        let spec = |object: &Value| {
            let mut rest = object.clone();
            ["metadata", "status"]
                .iter()
                .for_each(|field| copy_field(field, &Value::Null, &mut rest));
            rest
        };
        if spec(&new) != spec(old) {
            next_generation(&mut new);
        }
        let finalizers = list(&new, "finalizers");
        if is_deleting(old) && finalizers.iter().any(|one| !list(old, "finalizers").contains(one)) {
            return Err(invalid("no finalizer can be added to an object that is being deleted"));
        } else if is_deleting(old) && finalizers.is_empty() {
            // The update is never stored, so watches see the state before it.
            self.world.commit(place, old.clone(), true);
            return Ok(new);
        }
        Ok(self.world.commit(place, new, false))
    }

    pub(in crate::sim) fn delete(
        &mut self,
        place: &Place,
        options: &Value,
    ) -> Result<Value, Refusal> {
        let mut object = self.get(place)?.clone();
        check_preconditions(&object, &options["preconditions"])?;
        if options["propagationPolicy"] == "Orphan" || !options["dryRun"].is_null() {
            return Err(Refusal::unknown("deletes neither in a dry run nor with orphans"));
        } else if list(&object, "finalizers").is_empty() {
            let uid = self.world.commit(place, object, true)["metadata"]["uid"].take();
            let details = json!({"name": place.name, "kind": place.plural, "uid": uid});
            return Ok(
                json!({"apiVersion": "v1", "kind": "Status", "status": "Success", "details": details}),
            );
        } else if is_deleting(&object) {
            return Ok(object);
        }
        object["metadata"]["deletionTimestamp"] = TIME.into();
        object["metadata"]["deletionGracePeriodSeconds"] = 0.into();
        next_generation(&mut object);
        Ok(self.world.commit(place, object, false))
    }

    /// Deletes each object whose owners are all gone.
    pub(super) fn collect_garbage(&mut self) {
        loop {
            let objects = &self.world.objects;
            let alive: HashSet<_> =
                objects.values().map(|object| object["metadata"]["uid"].as_str()).collect();
            let is_garbage = |object: &Value| {
                let owners = list(object, "ownerReferences");
                let is_gone = |owner: &Value| !alive.contains(&owner["uid"].as_str());
                !owners.is_empty() && !is_deleting(object) && owners.iter().all(is_gone)
            };
            let Some((place, _)) = objects.iter().find(|(_, object)| is_garbage(object)) else {
                return;
            };
            _ = self.delete(&place.clone(), &Value::Null);
        }
    }
}
