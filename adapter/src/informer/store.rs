use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use crossbeam_skiplist::SkipSet;

use super::Index;
use crate::object::Object;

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
    pub object: Object,
    /// The last list that had it. Only the writer looks.
    pub list: AtomicU64,
}

/// An index with its (value, key) pairs.
pub(super) struct Filed {
    pub index: Index,
    pub pairs: SkipSet<(String, Arc<str>)>,
}

impl Store {
    /// The object under `namespace/name`, or `name` for cluster scope.
    pub fn get(&self, key: &str) -> Option<Object> {
        self.0.objects.pin().get(key).map(|entry| entry.object.clone())
    }

    /// Whether there is an object under this key.
    pub fn contains(&self, key: &str) -> bool {
        self.0.objects.pin().contains_key(key)
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.0.objects.len()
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
        self.0.objects.pin().values().map(|entry| entry.object.clone()).collect()
    }

    /// Every key, in no order.
    pub fn keys(&self) -> Vec<Arc<str>> {
        self.0.objects.pin().keys().cloned().collect()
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
