//! The ways from a watched object to the keys of primaries.

use std::ops::Range;

use super::{
    KeyFrom, Route, Watch,
    events::{REGARDING, text},
};
use crate::{
    guard::guarded,
    informer::{Change, Source, Store},
    object::Object,
};

/// The keys that one change leads to. It is reused from one change to the next, so it seldom allocates.
#[derive(Default)]
pub(crate) struct Keys {
    text: String,
    spans: Vec<Range<usize>>,
    mapped: Vec<String>,
}

impl Keys {
    /// Fills it with each key once, in key order.
    pub fn resolve(&mut self, watch: &Watch, change: &Change, primary: &Source, primaries: &Store) {
        self.text.clear();
        self.spans.clear();
        let old = if let Change::Update { old, .. } = change { Some(old) } else { None };
        let mut everyone = false;
        for object in old.into_iter().chain([change.object()]) {
            everyone |= !self.follow(&watch.route, object, primary, primaries);
        }
        if everyone {
            primaries.keys().iter().for_each(|key| self.push(None, key));
        }
        let text = &self.text;
        self.spans.sort_unstable_by_key(|span| &text[span.clone()]);
        self.spans.dedup_by_key(|span| &text[span.clone()]);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.spans.iter().map(|span| &self.text[span.clone()])
    }

    /// False if the change is for every primary.
    fn follow(
        &mut self,
        route: &Route,
        object: &Object,
        primary: &Source,
        primaries: &Store,
    ) -> bool {
        match route {
            Route::Default => return self.owners(object, primary, primaries),
            Route::Declared(KeyFrom::Owner) => _ = self.owners(object, primary, primaries),
            Route::Declared(KeyFrom::Regarding) => self.regarding(object, primary, primaries),
            Route::Declared(KeyFrom::Label(label)) => match object.label(label) {
                Some(name) if !name.is_empty() => self.named(object.namespace(), &name, primaries),
                _ => _ = self.owners(object, primary, primaries),
            },
            Route::Declared(KeyFrom::Name { name, namespace }) => {
                let namespace =
                    namespace.as_deref().or(object.namespace()).or(primary.namespace_name());
                self.named(namespace, name, primaries);
            }
            Route::Mapper(mapper) => {
                let mut mapped = std::mem::take(&mut self.mapped);
                if let Err(panic) = guarded(|| mapper(object, &mut mapped)) {
                    tracing::error!(watched = object.key(), %panic, "a mapper to keys failed");
                }
                mapped.drain(..).for_each(|key| self.push(None, &key));
                self.mapped = mapped;
            }
        }
        true
    }

    fn owners(&mut self, object: &Object, primary: &Source, primaries: &Store) -> bool {
        let before = self.spans.len();
        for owner in object.owners() {
            if owner.kind == primary.kind_name() && owner.group() == primary.group() {
                self.named(object.namespace(), &owner.name, primaries);
            }
        }
        self.spans.len() > before
    }

    fn regarding(&mut self, event: &Object, primary: &Source, primaries: &Store) {
        let reference = REGARDING.iter().find_map(|name| event.root().get(name));
        let [api_version, kind, namespace, name, uid] =
            ["apiVersion", "kind", "namespace", "name", "uid"]
                .map(|field| text(reference.and_then(|it| it.get(field))));
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        if kind != primary.kind_name() || !api_version.is_empty() && group != primary.group() {
            return;
        }
        self.named(Some(&namespace), &name, primaries);
        // It may be about an earlier object of that name. A kubelet gives its Node's name for a uid.
        let is_other = |cached: Object| !["", &name, cached.uid()].contains(&&*uid);
        self.spans.pop_if(|key| primaries.get(&self.text[key.clone()]).is_some_and(is_other));
    }

    /// A key without a namespace is cached only if the primary's kind is of cluster scope.
    fn named(&mut self, namespace: Option<&str>, name: &str, primaries: &Store) {
        self.push(namespace.filter(|_| !primaries.contains(name)), name);
    }

    fn push(&mut self, namespace: Option<&str>, name: &str) {
        let start = self.text.len();
        if let Some(namespace) = namespace.filter(|namespace| !namespace.is_empty()) {
            self.text.extend([namespace, "/"]);
        }
        self.text.push_str(name);
        self.spans.push(start..self.text.len());
    }
}
