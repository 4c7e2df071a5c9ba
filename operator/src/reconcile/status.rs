//! Tells the cluster how a reconcile went: status fields, the `Ready` condition, and Events.

use jiff::Timestamp;
use keyq_kube::object::{Object, Path};
use serde_json::{Map, Value as Json, json};

use super::Fault;
use super::api::Api;
use super::primary::Primary;
use crate::config::plan::Status;
use crate::expr::Input;

/// Fields in the order of writing. `None` removes one.
pub(super) type Fields<'p> = Vec<(&'p Path, Option<Json>)>;

/// Removals go first, so that they never undo another entry for the same path.
pub(super) fn render<'p>(status: &'p Status, input: &Input) -> Result<Fields<'p>, Fault> {
    let mut fields = Vec::new();
    for field in &status.fields {
        let value = field.render(input);
        let value = value.map_err(|why| Fault::template(&format!("status.{}", field.path), why))?;
        if value.is_some() || field.clear_on_false {
            fields.push((&field.path, value));
        }
    }
    fields.sort_by_key(|(_, value)| value.is_some());
    Ok(fields)
}

#[derive(Hash)]
pub(super) struct Ready {
    holds: bool,
    reason: &'static str,
    message: String,
    generation: Option<i64>,
}

impl Ready {
    pub fn new(fault: Option<&Fault>, seen: &Object) -> Self {
        Self {
            holds: fault.is_none(),
            reason: fault.map_or("Reconciled", |fault| fault.reason),
            message: fault.map(Fault::brief).unwrap_or_default(),
            generation: seen.generation(),
        }
    }

    fn write(&self, status: &mut Json, has_subresource: bool) {
        let mut ready = json!({
            "type": "Ready",
            "status": if self.holds { "True" } else { "False" },
            "reason": self.reason,
            "message": self.message,
            "lastTransitionTime": now(),
        });
        // Without the subresource each write of the status is a new generation to observe.
        if let Some(generation) = self.generation.filter(|_| has_subresource) {
            status["observedGeneration"] = generation.into();
            ready["observedGeneration"] = generation.into();
        }
        let mut conditions = status["conditions"].as_array().cloned().unwrap_or_default();
        match conditions.iter_mut().find(|condition| condition["type"] == "Ready") {
            Some(old) => {
                if old["status"] == ready["status"] && old["lastTransitionTime"].is_string() {
                    ready["lastTransitionTime"] = old["lastTransitionTime"].take();
                }
                *old = ready;
            }
            None => conditions.push(ready),
        }
        status["conditions"] = conditions.into();
    }
}

/// Writes what differs, and says whether anything did.
pub(super) async fn write(
    primary: &mut Primary<'_>,
    fields: &Fields<'_>,
    ready: Option<Ready>,
) -> Result<bool, Fault> {
    if fields.is_empty() && ready.is_none() {
        return Ok(false);
    }
    let change = |object: &Object, has_subresource| {
        let old = object.root().get("status").and_then(|status| status.decode::<Map<_, _>>().ok());
        let old = Json::Object(old.unwrap_or_default());
        let mut new = old.clone();
        for (path, value) in fields {
            set(&mut new, &path.segments().collect::<Vec<_>>(), value);
        }
        if let Some(ready) = &ready {
            ready.write(&mut new, has_subresource);
        }
        (new != old).then(|| json!({"status": merge_patch(&old, new)}))
    };
    let mut changed = false;
    loop {
        // The write itself may find that the CRD has gained the subresource.
        let had = primary.has_status_subresource();
        changed |=
            primary.update(true, &(fields, &ready, had), |object| change(object, had)).await?;
        if had == primary.has_status_subresource() {
            return Ok(changed);
        }
    }
}

fn set(at: &mut Json, keys: &[&str], value: &Option<Json>) {
    if !at.is_object() && value.is_some() {
        *at = json!({});
    }
    let Json::Object(map) = at else { return };
    match (keys, value) {
        ([], _) => {}
        ([key], Some(value)) => drop(map.insert((*key).into(), value.clone())),
        ([key], None) => drop(map.remove(*key)),
        ([key, rest @ ..], Some(_)) => set(map.entry(*key).or_insert(Json::Null), rest, value),
        ([key, rest @ ..], None) => {
            map.get_mut(*key).into_iter().for_each(|at| set(at, rest, value))
        }
    }
}

fn merge_patch(old: &Json, new: Json) -> Json {
    match (old, new) {
        (Json::Object(old), Json::Object(new)) => {
            let removed = old.keys().filter(|key| !new.contains_key(*key));
            let mut patch: Map<_, _> = removed.map(|key| (key.clone(), Json::Null)).collect();
            for (key, value) in new.into_iter().filter(|(key, value)| old.get(key) != Some(value)) {
                let value = merge_patch(old.get(&key).unwrap_or(&Json::Null), value);
                patch.insert(key, value);
            }
            patch.into()
        }
        (_, new) => new,
    }
}

/// Records a Warning about `object`. The reconcile has failed already, so this only logs its own failure.
pub(super) async fn warn(api: &Api, controller: &str, object: &Object, fault: &Fault) {
    let event = event(controller, object, ["Warning", fault.reason, &fault.brief()]);
    if let Err(error) = api.post_event(object.namespace().unwrap_or("default"), &event).await {
        tracing::warn!(%error, "could not record an Event");
    }
}

/// An Event about `object`, for the server to name.
pub(super) fn event(controller: &str, object: &Object, [kind, reason, message]: [&str; 3]) -> Json {
    let stem: String = object
        .name()
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
        .take(200)
        .collect();
    let stem = stem.trim_matches('-').to_lowercase();
    json!({
        "metadata": {"generateName": format!("{}-", if stem.is_empty() { "keyq" } else { &stem })},
        "involvedObject": {
            "apiVersion": object.api_version(),
            "kind": object.kind(),
            "namespace": object.namespace(),
            "name": object.name(),
            "uid": object.uid(),
        },
        "type": kind,
        "reason": reason,
        "message": message,
        "source": {"component": "keyq"},
        "reportingComponent": "keyq",
        "reportingInstance": controller,
        "firstTimestamp": now(),
        "lastTimestamp": now(),
        "count": 1,
    })
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
