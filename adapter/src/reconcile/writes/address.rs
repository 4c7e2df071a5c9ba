//! What a request wrote to, and whether a watch will tell of it.

use http::{Method, Uri};

use crate::informer::{
    Informer,
    object::{Object, Path},
};

/// The collection, or the object, that a request names.
#[derive(Debug, PartialEq)]
pub(super) struct Address<'a> {
    group: &'a str,
    plural: &'a str,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub deletes: bool,
}

impl<'a> Address<'a> {
    /// `None` for a request that changes no object.
    pub fn written_by(method: &Method, uri: &'a Uri) -> Option<Self> {
        let is_dry_run = uri.query().is_some_and(|all| all.split('&').any(|it| it == "dryRun=All"));
        if method.is_safe() || is_dry_run {
            return None;
        }
        let segments: Vec<_> = uri.path().split('/').filter(|it| !it.is_empty()).collect();
        let (group, rest) = match &segments[..] {
            ["api", _, rest @ ..] => ("", rest),
            ["apis", group, _, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => (None, rest),
            ["namespaces", namespace, rest @ ..] => (Some(*namespace), rest),
            _ => (None, rest),
        };
        let (plural, name) = (rest.first()?, rest.get(1).copied());
        // What is posted to a subresource is a command, such as an eviction, and its reply is not the object.
        let is_command = method == Method::POST && name.is_some();
        (!is_command).then_some(Self {
            group,
            plural,
            namespace,
            name,
            deletes: method == Method::DELETE,
        })
    }

    pub fn is_watched_by(&self, watch: &Informer) -> bool {
        let namespaces = watch.source().namespace_name().zip(self.namespace);
        watch.source().group() == self.group
            && watch.plural().is_some_and(|plural| plural == self.plural)
            && namespaces.is_none_or(|(watched, written)| watched == written)
    }
}

/// Whether a watch's selectors take `reply`. False if the reply does not tell, as a `Scale` does not.
pub(super) fn is_selected(watch: &Informer, reply: &Object) -> bool {
    let source = watch.source();
    let is_whole = reply.kind() == source.kind_name();
    (is_whole || reply.kind() == "PartialObjectMetadata")
        && source.label_selector().is_none_or(|selector| has_labels(reply, selector))
        && source.field_selector().is_none_or(|selector| has_fields(reply, selector, is_whole))
}

/// The server has accepted the selector, so it is well formed.
fn has_labels(object: &Object, selector: &str) -> bool {
    let mut depth = 0;
    let mut terms = selector.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    });
    terms.all(|term| {
        let term = term.trim();
        if let Some(key) = term.strip_prefix('!') {
            return object.label(key.trim()).is_none();
        }
        let (key, test) = term.split_at(term.find([' ', '=', '!', '<', '>']).unwrap_or(term.len()));
        let (value, test) = (object.label(key), test.trim());
        let is_among = |list: &str| {
            let mut list = list.trim_matches(['=', ' ', '(', ')']).split(',');
            value.as_ref().is_some_and(|value| list.any(|it| it.trim() == value))
        };
        let numbers =
            |bound: &str| value.as_ref()?.parse::<i64>().ok().zip(bound.trim().parse().ok());
        if let Some(list) = test.strip_prefix("!=").or(test.strip_prefix("notin")) {
            !is_among(list)
        } else if let Some(list) = test.strip_prefix('=').or(test.strip_prefix("in")) {
            is_among(list)
        } else if let Some(bound) = test.strip_prefix('>') {
            numbers(bound).is_some_and(|(value, bound)| value > bound)
        } else if let Some(bound) = test.strip_prefix('<') {
            numbers(bound).is_some_and(|(value, bound)| value < bound)
        } else {
            value.is_some()
        }
    })
}

fn has_fields(object: &Object, selector: &str, is_whole: bool) -> bool {
    let mut escaped = false;
    let mut terms = selector.split(|c| {
        let was_escaped = std::mem::replace(&mut escaped, false);
        escaped = c == '\\' && !was_escaped;
        c == ',' && !was_escaped
    });
    terms.all(|term| {
        let Some((field, wanted)) = term.split_once('=') else { return true };
        let (field, equal) = field.strip_suffix('!').map_or((field, true), |field| (field, false));
        let wanted = wanted.strip_prefix('=').unwrap_or(wanted);
        let wanted = wanted.replace(r"\,", ",").replace(r"\=", "=").replace(r"\\", r"\");
        let is_equal = match object.get(&Path::from_segments(field.split('.'))) {
            Some(value) => value.text() == wanted,
            None if !is_whole => return false,
            // A zero value is left out of the JSON, but a selector still sees it.
            None => matches!(&*wanted, "" | "0" | "false"),
        };
        is_equal == equal
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_gives_the_group_the_resource_the_namespace_and_the_name() {
        for (method, path, expected) in [
            ("POST", "/api/v1/namespaces/a/pods?", Some(("", "pods", Some("a"), None))),
            (
                "PUT",
                "/apis/apps/v1/namespaces/a/x/b/scale",
                Some(("apps", "x", Some("a"), Some("b"))),
            ),
            ("PATCH", "/api/v1/namespaces/a/status", Some(("", "namespaces", None, Some("a")))),
            ("DELETE", "/api/v1/namespaces/a", Some(("", "namespaces", None, Some("a")))),
            ("POST", "/api/v1/namespaces", Some(("", "namespaces", None, None))),
            ("POST", "/api/v1/namespaces/a/pods/b/eviction", None),
            ("POST", "/api/v1/nodes?&dryRun=All", None),
            ("GET", "/api/v1/nodes/a", None),
            ("POST", "/apis/apps", None),
        ] {
            let uri = path.parse().unwrap();
            let address = Address::written_by(&method.parse().unwrap(), &uri);
            assert_eq!(
                address.map(|it| (it.group, it.plural, it.namespace, it.name)),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn selectors_are_read_as_the_server_reads_them() {
        let metadata = json!({"name": "a", "labels": {"tier": "web", "size": "3", "blank": ""}});
        let object = Object::from_value(&json!({"metadata": metadata, "type": "a,b"})).unwrap();
        let taken = "tier|!team|tier=web|tier == web,size|team!=a|blank=|size>2|tier in (db, web),team notin (a)";
        let left =
            "team|!tier|tier=db|tier!=web|team=|size<3|tier>1|tier in (db)|size,tier notin (a,web)";
        taken.split('|').for_each(|selector| assert!(has_labels(&object, selector), "{selector}"));
        left.split('|').for_each(|selector| assert!(!has_labels(&object, selector), "{selector}"));

        let taken =
            r"metadata.name=a|metadata.name==a,type=a\,b|spec.nodeName=|status.phase!=Failed";
        let left =
            r"metadata.name!=a|type=a|spec.nodeName!=|metadata.name=a,spec.unschedulable=true";
        taken
            .split('|')
            .for_each(|selector| assert!(has_fields(&object, selector, true), "{selector}"));
        left.split('|')
            .for_each(|selector| assert!(!has_fields(&object, selector, true), "{selector}"));
        assert!(!has_fields(&object, "status.phase!=Failed", false));
    }
}
