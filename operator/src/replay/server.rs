//! The API server's part: which recorded events one watch would have been sent.

use keyq_kube::informer::{Cache, Changes};
use keyq_kube::object::{Object, Path};

use super::reader::Event;
use crate::config::selection::Selection;

pub(super) struct Watched {
    selection: Selection,
    api_version: String,
    fields: Vec<(Path, String)>,
    pub(super) cache: Cache,
}

impl Watched {
    pub(super) fn new(selection: &Selection) -> Self {
        let fields = selection.fields.iter();
        Self {
            selection: selection.clone(),
            api_version: selection.kind.api_version(),
            fields: fields
                .map(|(key, value)| (Path::from_segments(key.split('.')), value.clone()))
                .collect(),
            cache: Cache::new(),
        }
    }

    /// Writes the event to the cache, if this watch would have been sent it.
    pub(super) fn receive(&mut self, event: &Event, object: &Object) -> Option<Changes> {
        if !self.is_kind_of(event) {
            return None;
        }
        match (self.selects(object), event.deleted) {
            (true, false) => Some(self.cache.put(object.clone())),
            (true, true) => Some(self.cache.remove(object.clone())),
            // To a watch, an object that stops matching is deleted, as it last matched.
            (false, _) => self.cache.store().get(object.key()).map(|last| self.cache.remove(last)),
        }
    }

    pub(super) fn is_kind_of(&self, event: &Event) -> bool {
        // The server offers every Event through both of these.
        let events = |api_version: &str| ["v1", "events.k8s.io/v1"].contains(&api_version);
        event.kind == self.selection.kind.name
            && (event.api_version == self.api_version
                || (event.kind == "Event"
                    && events(&event.api_version)
                    && events(&self.api_version)))
    }

    fn selects(&self, object: &Object) -> bool {
        let Selection { namespace, labels, .. } = &self.selection;
        let field = |(path, wanted): &(Path, String)| match object.get(path) {
            Some(found) => found.text() == *wanted,
            // A zero value is left out of the JSON, but a selector still sees it.
            None => wanted.is_empty() || (*wanted == "false" && self.selection.kind.is_built_in()),
        };
        // Discovery would have shown that this kind has no namespaces.
        let cluster_scoped = object.namespace().is_none() && self.selection.kind.plural.is_none();
        namespace
            .as_deref()
            .is_none_or(|wanted| cluster_scoped || object.namespace() == Some(wanted))
            && labels
                .iter()
                .all(|(key, wanted)| object.label(key).is_some_and(|found| found == **wanted))
            && self.fields.iter().all(field)
    }
}
