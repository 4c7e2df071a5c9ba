use std::{
    fmt,
    sync::{
        Arc,
        atomic::{
            AtomicBool, AtomicU32, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use crossbeam_skiplist::SkipSet;
use tokio::sync::watch;

use super::Index;
use crate::object::{Object, Slot};

/// The readers' side of a [`Cache`](super::Cache). No method takes a lock, so no reader holds up the watch.
///
/// A method that returns many objects is no snapshot: each object is one that was current during the call.
#[derive(Clone, Default)]
pub struct Store(pub(super) Arc<Tables>);

#[derive(Default)]
pub(super) struct Tables {
    pub objects: papaya::HashMap<Arc<str>, Entry, ahash::RandomState>,
    pub indexes: papaya::HashMap<String, Arc<Filed>, ahash::RandomState>,
    bytes: AtomicUsize,
    pub stubs: AtomicUsize,
    version: AtomicU64,
    delivered: AtomicU64,
    /// It holds only stubs, or lacks a first list that nobody waits for. No reconciler is shown it.
    pub partial: AtomicBool,
    /// A reconciler asked for it while it was partial, so it keeps whole objects from now on.
    pub missed: watch::Sender<bool>,
    /// If set, the objects are there and not here.
    foreign: Option<Box<dyn Foreign>>,
}

/// Objects that somebody else keeps.
pub(crate) trait Foreign: Send + Sync {
    fn get(&self, key: &str) -> Option<Object>;
    fn list(&self) -> Vec<Object>;
    fn len(&self) -> usize;
}

impl Tables {
    /// Only the one writer calls this, so it needs no read-modify-write.
    pub fn account(&self, old: Option<&Object>, new: Option<&Object>) {
        let size = |object: Option<&Object>| object.map_or(0, |object| object.as_json().len());
        self.bytes.store(self.bytes.load(Relaxed) + size(new) - size(old), Relaxed);
        let stub = |object: Option<&Object>| usize::from(object.is_some_and(Object::is_stub));
        self.stubs.store(self.stubs.load(Relaxed) + stub(new) - stub(old), Relaxed);
    }
}

pub(super) struct Entry {
    pub object: Slot,
    /// The last list that had it. Only the writer looks at this and at `outdated`.
    pub list: AtomicU32,
    /// The server has a newer version, which cannot be read.
    pub outdated: AtomicBool,
}

/// An index with its (value, key) pairs.
pub(super) struct Filed {
    pub index: Index,
    pub pairs: SkipSet<(String, Arc<str>)>,
}

impl Store {
    pub(crate) fn foreign(objects: impl Foreign + 'static) -> Self {
        Self(Arc::new(Tables { foreign: Some(Box::new(objects)), ..Tables::default() }))
    }

    /// The resource version up to which it shows every change. It is 0 before the first list, and where versions are
    /// not numbers. It goes down only when the server's does, after a restore.
    pub(crate) fn version(&self) -> u64 {
        self.0.version.load(Acquire)
    }

    #[inline]
    pub(super) fn set_version(&self, version: &str) {
        self.0.version.store(version.parse().unwrap_or(0), Release);
    }

    /// The version up to which subscribers have heard of every change. It follows [`version`](Self::version).
    #[inline]
    pub(crate) fn delivered(&self) -> u64 {
        self.0.delivered.load(Acquire)
    }

    #[inline]
    pub(super) fn set_delivered(&self) {
        self.0.delivered.store(self.0.version.load(Relaxed), Release);
    }

    /// Itself, unless it is partial. Then it notes that it was missed.
    pub(crate) fn for_reading(&self) -> Option<&Self> {
        if self.0.partial.load(Acquire) {
            self.0.missed.send_replace(true);
            return None;
        }
        Some(self)
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.0.foreign.is_some()
    }

    /// The object under `namespace/name`, or `name` for cluster scope.
    pub fn get(&self, key: &str) -> Option<Object> {
        match &self.0.foreign {
            None => self.0.objects.pin().get(key).map(|entry| entry.object.get()),
            Some(foreign) => foreign.get(key),
        }
    }

    /// Whether there is an object under this key.
    pub fn contains(&self, key: &str) -> bool {
        self.0.foreign.as_ref().map_or_else(
            || self.0.objects.pin().contains_key(key),
            |foreign| foreign.get(key).is_some(),
        )
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.0.foreign.as_ref().map_or_else(|| self.0.objects.len(), |foreign| foreign.len())
    }

    /// The size of their JSON.
    pub fn bytes(&self) -> usize {
        self.0.bytes.load(Relaxed)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every object, in no order.
    pub fn list(&self) -> Vec<Object> {
        match &self.0.foreign {
            None => self.0.objects.pin().values().map(|entry| entry.object.get()).collect(),
            Some(foreign) => foreign.list(),
        }
    }

    /// Every key, in no order.
    pub fn keys(&self) -> Vec<Arc<str>> {
        match &self.0.foreign {
            None => self.0.objects.pin().keys().cloned().collect(),
            Some(foreign) => foreign.list().iter().map(|object| object.key().into()).collect(),
        }
    }

    /// The objects that the named [`Index`] files under `value`, in key order; `None` if there is no such index.
    pub fn by_index(&self, index: &str, value: &str) -> Option<Vec<Object>> {
        let filed = self.0.indexes.pin().get(index)?.clone();
        let pairs = filed
            .pairs
            .range((value.to_owned(), Arc::from(""))..)
            .take_while(|pair| pair.0 == value);
        // A pair is filed before its object is written, and removed after, so it may be early or late.
        let current = |object: &Object| filed.index.values(object).iter().any(|held| held == value);
        Some(pairs.filter_map(|pair| self.get(&pair.1)).filter(current).collect())
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("len", &self.len()).finish_non_exhaustive()
    }
}
