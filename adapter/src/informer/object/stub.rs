//! Objects cut down to what a replica needs of those that are not its own.

use super::{Meta, Object, layout::Top};

impl Object {
    pub(crate) fn stub(&self) -> Self {
        use Meta::*;
        if self.is_stub() {
            return self.clone();
        }
        let mut json = String::with_capacity(512);
        json.push('{');
        for top in [Top::ApiVersion, Top::Kind] {
            if let Some(value) = self.slot(top.slot()) {
                json.extend(["\"", top.name(), "\":", value.raw(), ","]);
            }
        }
        json.push_str("\"metadata\":{");
        for field in [
            Name,
            Namespace,
            Uid,
            ResourceVersion,
            Generation,
            DeletionTimestamp,
            Labels,
            OwnerReferences,
        ] {
            if let Some(value) = self.meta(field) {
                json.extend([
                    if field == Name { "\"" } else { ",\"" },
                    field.name(),
                    "\":",
                    value.raw(),
                ]);
            }
        }
        json.push_str("}}");
        self.rebuilt(&json, true)
    }

    /// Whether this is only what is kept of an object that another replica works on: its type, key, uid, resource
    /// version, generation, deletion timestamp, labels and owners.
    #[inline]
    pub fn is_stub(&self) -> bool {
        self.0.stub
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(text: &str) -> Object {
        Object::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn a_stub_keeps_identity_labels_and_owners_and_nothing_else() {
        let owner = json!({"apiVersion":"apps/v1","kind":"Deployment","name":"d","uid":"9","controller":true});
        let metadata = json!({"name":"a","uid":"1","labels":{"l":"v"},"annotations":{"big":"x"},"ownerReferences":[owner]});
        let whole = Object::from_value(
            &json!({"kind":"Secret","metadata":metadata,"data":{"token":"hush"}}),
        )
        .unwrap();
        let stub = whole.stub();
        assert!(stub.is_stub() && !whole.is_stub());
        assert!(!stub.as_json().contains("hush") && stub.annotation("big").is_none());
        assert!(!format!("{whole:?}").contains("hush"));
        let owner = stub.owners().next().unwrap();
        assert_eq!(
            (stub.uid(), &*stub.label("l").unwrap(), owner.group(), owner.controller),
            ("1", "v", "apps", true)
        );
    }

    #[test]
    fn reused_memory_shows_nothing_of_its_last_object_and_spoils_no_clone() {
        let kept = parse(r#"{"metadata":{"name":"a","uid":"1"}}"#).stub();
        drop(kept.clone());
        drop(parse(r#"{"metadata":{"name":"b","uid":"2"}}"#).stub());
        for object in ["c", "d", "e"]
            .map(|name| parse(&format!(r#"{{"metadata":{{"name":"{name}"}},"pad":123}}"#)))
        {
            assert!(object.uid().is_empty() && !object.is_stub() && object.key().len() == 1);
        }
        assert_eq!((kept.key(), kept.uid(), kept.is_stub()), ("a", "1", true));
    }
}
