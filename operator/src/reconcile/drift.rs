//! Decides, without a request, whether applying a manifest would change a child.
//!
//! The server adds defaults and respells values, so a child never simply equals its manifest.
//! What it looked like after the last apply is remembered instead. A child that this process has
//! not seen before is taken to be in step if it has every value of its manifest.

use std::hash::{DefaultHasher, Hash, Hasher};

use keyq_kube::object::{Json as Live, Kind, Meta, Object};
use keyq_serve::internal::digest;
use serde_json::Value as Json;

use super::recent::Recent;

#[derive(Default)]
pub(super) struct Drift {
    settled: Recent<u64>,
    hopeless: Recent<u64>,
}

impl Drift {
    pub fn is_in_step(&self, manifest: &Json, child: &Object) -> bool {
        match self.settled.get(child.uid()) {
            Some(settled) => settled == fingerprint(manifest, child),
            None if covers(Some(child.root()), manifest) => {
                self.settle(manifest, child);
                true
            }
            None => false,
        }
    }

    /// Notes that removing others' fields does not make `manifest` valid for `child`.
    pub fn give_up(&self, manifest: &Json, child: &Object) {
        self.hopeless.set(child.uid(), fingerprint(manifest, child));
    }

    pub fn is_hopeless(&self, manifest: &Json, child: &Object) -> bool {
        self.hopeless.get(child.uid()).is_some_and(|known| known == fingerprint(manifest, child))
    }

    /// Notes that `child` is what `manifest` comes to.
    pub fn settle(&self, manifest: &Json, child: &Object) {
        self.settled.set(child.uid(), fingerprint(manifest, child));
    }
}

fn fingerprint(manifest: &Json, child: &Object) -> u64 {
    let mut hasher = DefaultHasher::new();
    manifest.hash(&mut hasher);
    for (key, value) in child.root().entries() {
        match &*key {
            "apiVersion" | "kind" | "status" => {}
            // Others add to the metadata all the time, and that is no drift.
            "metadata" if covers(Some(value), &manifest["metadata"]) => {}
            "metadata" => {
                [Meta::Labels, Meta::Annotations, Meta::OwnerReferences, Meta::Finalizers]
                    .map(|field| child.meta(field).map(Live::raw))
                    .hash(&mut hasher)
            }
            _ => (key, value.raw()).hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Whether `live` has every value of `wanted`.
pub(super) fn covers(live: Option<Live>, wanted: &Json) -> bool {
    match (live.filter(|live| !live.is_null()), wanted) {
        (_, Json::Null) => true,
        (live, Json::Object(fields)) if live.is_none_or(|live| live.kind() == Kind::Object) => {
            fields.iter().all(|(key, wanted)| {
                let live = live.and_then(|live| live.get(key));
                // One more key narrows a selector, so there it is drift.
                let size = live.map_or(0, |live| live.entries().count());
                let narrowed =
                    key == "selector" && wanted.as_object().is_some_and(|w| w.len() < size);
                !narrowed && covers(live, wanted)
            })
        }
        (None, Json::Array(items)) => items.is_empty(),
        (Some(live), Json::Array(items)) => {
            live.kind() == Kind::Array
                && live.items().count() == items.len()
                && live.items().zip(items).all(|(live, wanted)| covers(Some(live), wanted))
        }
        (Some(live), Json::String(text)) => live.as_str().is_some_and(|live| live == *text),
        (Some(live), Json::Bool(flag)) => live.as_bool() == Some(*flag),
        (Some(live), Json::Number(number)) => match live.as_i64().zip(number.as_i64()) {
            Some((live, wanted)) => live == wanted,
            None => live.as_f64() == number.as_f64(),
        },
        _ => false,
    }
}

/// A digest of which fields `manifest` has. It leaves out their values, which may be secret.
pub(super) fn outline(manifest: &Json) -> String {
    fn write(value: &Json, out: &mut String) {
        out.push('(');
        match value {
            Json::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| *key);
                for (key, value) in fields {
                    out.push_str(key);
                    write(value, out);
                }
            }
            Json::Array(items) => items.iter().for_each(|item| write(item, out)),
            _ => {}
        }
        out.push(')');
    }
    let mut text = String::new();
    write(manifest, &mut text);
    digest(&text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn child(spec: Json) -> Object {
        Object::from_value(&json!({"metadata": {"name": "a", "uid": "1"}, "spec": spec})).unwrap()
    }

    #[test]
    fn an_unseen_child_is_in_step_if_it_has_every_value() {
        let manifest =
            json!({"spec": {"n": 1, "list": [{"a": "x"}], "none": {}, "selector": {"a": "b"}}});
        let good = json!({"n": 1.0, "list": [{"a": "x", "default": 1}], "selector": {"a": "b"}, "more": 2});
        assert!(Drift::default().is_in_step(&manifest, &child(good.clone())));
        for (key, value) in [
            ("n", json!("1")),
            ("n", json!(null)),
            ("list", json!([{"a": "x"}, {"a": "y"}])),
            ("selector", json!({"a": "b", "c": "d"})),
        ] {
            let mut spec = good.clone();
            spec[key] = value;
            assert!(!Drift::default().is_in_step(&manifest, &child(spec)), "{key}");
        }
    }

    #[test]
    fn a_respelt_value_is_in_step_until_either_side_changes() {
        let (drift, manifest) = (Drift::default(), json!({"spec": {"cpu": "0.5"}}));
        let stored = child(json!({"cpu": "500m"}));
        drift.settle(&manifest, &stored);
        assert!(drift.is_in_step(&manifest, &stored));
        assert!(!drift.is_in_step(&manifest, &child(json!({"cpu": "1"}))));
        assert!(!drift.is_in_step(&json!({"spec": {"cpu": "0.6"}}), &stored));
    }

    #[test]
    fn an_outline_follows_fields_and_not_values() {
        assert_eq!(outline(&json!({"a": "secret"})), outline(&json!({"a": "other"})));
        assert_ne!(outline(&json!({"a": 1, "b": 1})), outline(&json!({"a": {"b": 1}})));
        assert_eq!(digest("a"), "af63dc4c8601ec8c");
    }
}
