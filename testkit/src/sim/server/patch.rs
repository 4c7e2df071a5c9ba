//! The four kinds of patch.

use http::header::CONTENT_TYPE;
use json_patch::PatchOperation;
use serde_json::Value;

use super::store::{Part, invalid};
use super::{Call, Refusal, Server};
use crate::sim::world::Place;

impl Server {
    pub(super) fn patch(
        &mut self,
        place: &Place,
        call: &Call,
        part: Part,
    ) -> Result<Value, Refusal> {
        let kind = call.header(CONTENT_TYPE);
        if kind.contains("apply-patch") {
            return self.apply(place, call, part);
        }
        let mut object = self.get(place)?.clone();
        if kind.contains("json-patch") {
            let steps: json_patch::Patch = serde_json::from_value(call.json()?).map_err(invalid)?;
            for step in steps.0 {
                // Kubernetes takes a missing field for null, and kube's `finalizer` relies on that.
                let absent = matches!(&step, PatchOperation::Test(test)
                    if test.value.is_null() && object.pointer(test.path.as_str()).is_none());
                if !absent {
                    json_patch::patch(&mut object, &[step]).map_err(invalid)?;
                }
            }
        } else {
            json_patch::merge(&mut object, &call.json()?);
        }
        self.update(place, object, part)
    }

    /// A merge that creates what is missing, and removes the fields that this manager no longer sends.
    fn apply(&mut self, place: &Place, call: &Call, part: Part) -> Result<Value, Refusal> {
        let manager = call
            .parameter("fieldManager")
            .ok_or_else(|| invalid("an apply needs a fieldManager"))?;
        let mut wanted = call.object()?;
        if !(wanted["apiVersion"].is_string() && wanted["kind"].is_string()) {
            return Err(Refusal::new(400, "BadRequest", "an apply needs an apiVersion and a kind"));
        }
        wanted["metadata"]["name"] = place.name.clone().into();
        let key = |object: &Value| {
            (object["metadata"]["uid"].to_string(), manager.clone(), part == Part::Status)
        };
        let stored = match self.get(place) {
            Err(_) if part == Part::Main && wanted["metadata"]["uid"].is_null() => {
                self.create(place.clone(), wanted.clone())?
            }
            found => {
                let mut object = found?.clone();
                if let Some(last) = self.applied.get(&key(&object)) {
                    withdraw(&mut object, last, &wanted);
                }
                json_patch::merge(&mut object, &wanted);
                self.update(place, object, part)?
            }
        };
        self.applied.insert(key(&stored), wanted);
        Ok(stored)
    }
}

/// Removes from `object` the fields that are in `last` and not in `now`.
fn withdraw(object: &mut Value, last: &Value, now: &Value) {
    let (Some(fields), Some(last)) = (object.as_object_mut(), last.as_object()) else { return };
    for (name, old) in last {
        let Some(field) = fields.get_mut(name) else { continue };
        withdraw(field, old, &now[name]);
        // A map stays for as long as it has somebody else's fields.
        if now[name].is_null() && field.as_object().is_none_or(|rest| rest.is_empty()) {
            fields.remove(name);
        }
    }
}
