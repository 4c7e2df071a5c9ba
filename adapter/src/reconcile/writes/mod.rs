//! Reading your own writes (guarantee 31): what each resource has written, until the caches show it.

mod address;
mod client;

use std::{sync::Arc, time::Duration};

use address::{Address, is_selected};
pub use client::tracked;
use tokio::time::Instant;

use crate::{
    count::Count,
    informer::{
        Informer,
        object::{Json, Object},
    },
    ledger::{Entry, Ledger},
};

/// The longest that a resource waits for a cache without a word in the log.
pub(crate) const CACHE_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Writes {
    /// Runs that had to wait.
    pub waits: Count,
    /// Waits for a cache that went past their limit.
    pub overdue: Count,
    controller: String,
    watches: Vec<Informer>,
    unseen: Ledger<Unseen>,
}

#[derive(Default)]
struct Unseen {
    writes: Vec<Write>,
    waiting_since: Option<Instant>,
}

impl Entry for Unseen {
    fn is_blank(&self) -> bool {
        self.writes.is_empty()
    }
}

/// What one cache has yet to show of one object.
struct Write {
    watch: Informer,
    key: String,
    sign: Sign,
}

enum Sign {
    /// This version or a later one. An object that the watch does not select only has to leave the cache.
    Version { version: u64, selected: bool },
    /// This uid is no longer there.
    Gone(String),
}

impl Write {
    fn is_seen(&self) -> bool {
        let store = self.watch.store();
        let cached = store.get(&self.key);
        match self.sign {
            Sign::Gone(ref uid) => cached.is_none_or(|cached| cached.uid() != uid),
            Sign::Version { version, selected } => {
                let is_newer = |cached| version_of(&cached).is_none_or(|cached| cached >= version);
                store.version() >= version || cached.map_or(!selected, is_newer)
            }
        }
    }
}

impl Writes {
    pub fn new(controller: String, watches: Vec<Informer>) -> Self {
        let (waits, overdue, unseen) = Default::default();
        Self { waits, overdue, controller, watches, unseen }
    }

    /// Has what `run` writes through a tracked client noted against `object`.
    pub fn track<F: Future>(
        self: &Arc<Self>,
        object: &Object,
        run: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        client::RUN.scope((self.clone(), object.clone()), run)
    }

    /// How long to wait before asking again, if the caches lack some of this resource's writes.
    #[inline]
    pub fn wait(&self, key: &str) -> Option<Duration> {
        self.unseen.visit(key, |unseen| {
            unseen.writes.retain(|write| !write.is_seen());
            let first = unseen.writes.first()?;
            let since = unseen.waiting_since.get_or_insert_with(|| {
                self.waits.bump();
                Instant::now()
            });
            if since.elapsed() < CACHE_PATIENCE {
                return Some(
                    (since.elapsed() / 4)
                        .clamp(Duration::from_millis(1), Duration::from_millis(500)),
                );
            }
            self.overdue.bump();
            let (controller, watch, written) = (&self.controller, first.watch.source(), &first.key);
            tracing::warn!(
                controller, key, %watch, written, waited = ?CACHE_PATIENCE,
                "a cache still lacks a write of the last run; running all the same",
            );
            unseen.writes.clear();
            None
        })
    }

    /// Forgets the writes that have been seen, of resources that have not run since.
    pub fn sweep(&self) {
        for key in self.unseen.keys() {
            self.unseen.edit(&key, |unseen| unseen.writes.retain(|write| !write.is_seen()));
        }
    }

    /// Takes the server's reply to a write that succeeded.
    fn note(&self, writer: &str, address: &Address<'_>, reply: &[u8]) {
        let mut writes = Vec::new();
        for watch in self.watches.iter().filter(|watch| address.is_watched_by(watch)) {
            let mut expect = |key: &str, sign| {
                writes.push(Write { watch: watch.clone(), key: key.into(), sign })
            };
            let Some(reply) = str::from_utf8(reply).ok().and_then(|it| Json::parse(it).ok()) else {
                break;
            };
            let text = |of: Json<'_>, field| of.get(field).map(|it| it.text().into_owned());
            if text(reply, "kind").is_some_and(|kind| kind == "Status") {
                // All that is said of an object that was deleted at once.
                let details = reply.get("details").filter(|_| address.deletes);
                if let Some((name, uid)) =
                    details.and_then(|it| text(it, "name").zip(text(it, "uid")))
                {
                    let namespace =
                        address.namespace.map(|it| format!("{it}/")).unwrap_or_default();
                    expect(&(namespace + &name), Sign::Gone(uid));
                }
                continue;
            }
            let is_list = address.deletes && address.name.is_none();
            let items = reply.get("items").into_iter().flat_map(Json::items);
            let objects: Vec<_> = if is_list { items.collect() } else { vec![reply] };
            for object in objects.iter().filter_map(|it| Object::parse(it.raw().as_bytes()).ok()) {
                if (address.deletes || object.is_deleting()) && !lingers(&object) {
                    expect(object.key(), Sign::Gone(object.uid().into()));
                }
                if let Some(version) = version_of(&object) {
                    expect(
                        object.key(),
                        Sign::Version { version, selected: is_selected(watch, &object) },
                    );
                }
            }
        }
        if !writes.is_empty() {
            self.unseen.edit(writer, |unseen| unseen.writes.append(&mut writes));
        }
    }
}

fn version_of(object: &Object) -> Option<u64> {
    object.resource_version().parse().ok()
}

/// Whether something keeps an object that is being deleted: a finalizer, a Namespace's own kind of finalizer, or a
/// grace period.
fn lingers(object: &Object) -> bool {
    let field = |top, name| object.root().get(top)?.get(name);
    ["metadata", "spec"]
        .into_iter()
        .any(|top| field(top, "finalizers").is_some_and(|it| !it.is_empty()))
        || field("metadata", "deletionGracePeriodSeconds").and_then(Json::as_i64) > Some(0)
}
