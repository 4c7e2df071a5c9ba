//! The writer: it compares what the server says with what it holds (guarantees 17 and 18).

use std::{
    borrow::Cow,
    fmt,
    sync::{
        Arc,
        atomic::Ordering::{Relaxed, Release},
    },
};

use super::{
    Index, Store,
    store::{Entry, Filed},
};
use crate::object::{Object, Slot};

/// How many of the events that arrive together are read before the first is written.
pub(super) const BATCH: usize = 8;

/// What happened to one object. The [`Store`] already shows it.
///
/// Only a [`Cache`] makes one. A variant may gain fields, so match it with `..`.
#[derive(Clone, Debug)]
#[expect(clippy::exhaustive_enums, reason = "a subscriber must handle every kind of change")]
pub enum Change {
    /// A uid that the cache did not hold.
    #[non_exhaustive]
    Create {
        /// The object.
        new: Object,
        /// Whether it comes from the first list, and so may be of any age.
        initial: bool,
    },
    /// A new version of the same uid. Across a gap in the watch, it stands for every edit in the gap.
    #[non_exhaustive]
    Update {
        /// The version that the cache held.
        old: Object,
        /// The version that it holds now.
        new: Object,
        /// Whether it comes from the first list, which failed part way and was begun again.
        initial: bool,
    },
    /// The uid is gone.
    #[non_exhaustive]
    Delete {
        /// Its last known state.
        last: Object,
    },
}

impl Change {
    /// The newest state there is.
    pub fn object(&self) -> &Object {
        match self {
            Self::Create { new, .. } | Self::Update { new, .. } => new,
            Self::Delete { last } => last,
        }
    }

    /// Whether it is an item of the first list, which takes no slot and is no news to a secondary watch.
    #[inline]
    pub(crate) fn is_initial(&self) -> bool {
        matches!(self, Self::Create { initial: true, .. } | Self::Update { initial: true, .. })
    }
}

/// The changes that one call on a [`Cache`] made, in order.
#[derive(Debug, Default)]
pub struct Changes {
    /// Objects that vanished unseen. Nearly always there are none, and nothing is allocated.
    vanished: std::vec::IntoIter<Object>,
    then: Option<Change>,
}

impl Changes {
    fn new(vanished: impl IntoIterator<Item = Object>, then: Option<Change>) -> Self {
        Self { vanished: Vec::from_iter(vanished).into_iter(), then }
    }
}

impl Iterator for Changes {
    type Item = Change;

    #[inline]
    fn next(&mut self) -> Option<Change> {
        self.vanished.next().map(|last| Change::Delete { last }).or_else(|| self.then.take())
    }
}

/// The objects of one watch, and their only writer. It does no I/O: feed it from a cluster or from a recording.
///
/// ```
/// use keyq_kube::informer::{Cache, Change};
/// use keyq_kube::object::Object;
///
/// let mut cache = Cache::new();
/// let web = Object::parse(br#"{"metadata":{"name":"web","uid":"1"}}"#)?;
/// assert!(matches!(cache.put(web).next(), Some(Change::Create { .. })));
/// assert!(cache.store().contains("web"));
/// # Ok::<(), keyq_kube::object::Error>(())
/// ```
#[derive(Default)]
pub struct Cache {
    store: Store,
    indexes: Vec<Arc<Filed>>,
    /// The number of lists begun. An entry that carries another at the end of a list was not in it.
    list: u32,
    synced: bool,
    /// Until its store is missed, it keeps a stub of each object, though the change that brings one has it whole.
    stubs_only: bool,
    leaving: Vec<Box<Leaving>>,
}

type Leaving = dyn Fn(&Object) + Send + Sync;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Event,
    List,
    /// The cached version, as a stub or whole. It says nothing of what the server has now.
    Reshape,
}

impl Cache {
    /// An empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// For a watch whose first list nobody waits for.
    pub(crate) fn unawaited(stubs_only: bool) -> Self {
        let cache = Self { stubs_only, ..Self::default() };
        cache.store.0.partial.store(true, Release);
        cache
    }

    /// A handle for readers.
    pub fn store(&self) -> Store {
        self.store.clone()
    }

    /// Files every object, present and future, in `index`. If that name is taken, the earlier index stays.
    pub fn add_index(&mut self, index: Index) {
        if self.indexes.iter().any(|filed| filed.index.name() == index.name()) {
            return;
        }
        let filed = Arc::new(Filed { index, pairs: Default::default() });
        for (key, entry) in self.store.0.objects.pin().iter() {
            for value in filed.index.values(&entry.object.get()) {
                filed.pairs.insert((value, key.clone()));
            }
        }
        self.store.0.indexes.pin().insert(filed.index.name().into(), filed.clone());
        self.indexes.push(filed);
    }

    /// Calls `hook` with the last state of each uid that is about to give a [`Change::Delete`], *before* the store loses
    /// it. Whoever keeps deleted objects does so here, so that a worker never finds one in neither place.
    pub fn on_leaving(&mut self, hook: impl Fn(&Object) + Send + Sync + 'static) {
        self.leaving.push(Box::new(hook));
    }

    /// Takes an object that was added or modified. A repeat of the cached version changes nothing.
    pub fn put(&mut self, object: Object) -> Changes {
        self.write(object, Origin::Event)
    }

    /// Takes an object that was deleted. It gives a delete even if the cache never held it.
    pub fn remove(&mut self, last: Object) -> Changes {
        let other = self.store.get(last.key()).filter(|held| held.uid() != last.uid());
        other.iter().chain([&last]).for_each(|object| self.announce(object));
        self.take(last.key());
        Changes::new(other, Some(Change::Delete { last }))
    }

    /// Starts a list. What is cached stays readable. After a list that failed part way, just begin again.
    pub fn begin_list(&mut self) {
        self.list = self.list.wrapping_add(1);
    }

    /// Takes one item of the list.
    pub fn listed(&mut self, object: Object) -> Changes {
        self.write(object, Origin::List)
    }

    /// Ends a list that is complete: whatever it lacked is deleted, in key order.
    pub fn end_list(&mut self) -> Changes {
        self.synced = true;
        self.store.0.partial.fetch_and(self.stubs_only, Release);
        let mut missing: Vec<_> = {
            let objects = self.store.0.objects.pin();
            objects
                .iter()
                .filter(|(_, entry)| entry.list.load(Relaxed) != self.list)
                .map(|(key, _)| key.clone())
                .collect()
        };
        missing.sort_unstable();
        let vanished = missing.iter().filter_map(|key| self.store.get(key)).inspect(|last| {
            self.announce(last);
            self.take(last.key());
        });
        Changes::new(vanished, None)
    }

    /// Looks up objects that are about to change. Each look-up is a chain of misses in the processor's cache, and
    /// only chains that run side by side can overlap.
    #[inline(never)]
    pub(super) fn warm<'a>(&self, keys: impl Iterator<Item = &'a str>) {
        let objects = self.store.0.objects.pin();
        let mut slots = [None; BATCH];
        for (slot, key) in slots.iter_mut().zip(keys) {
            *slot = objects.get(key).map(|entry| &entry.object);
        }
        Slot::warm(slots);
    }

    /// Takes the key of an item that cannot be read: the cached version stays, and gives no delete.
    pub(super) fn spare(&mut self, key: &str) {
        if let Some(entry) = self.store.0.objects.pin().get(key) {
            entry.list.store(self.list, Relaxed);
            entry.outdated.store(true, Relaxed);
        }
    }

    /// Takes the cached version of an object in its other shape. That is no change.
    pub(super) fn reshape(&mut self, object: Object) {
        self.write(object, Origin::Reshape);
    }

    /// Forgets a stub that no list can make whole, and says whether it was one. As with any object that was never
    /// readable, that gives no delete, and its repair gives a create.
    pub(super) fn drop_if_outdated(&mut self, key: &str) -> bool {
        let objects = self.store.0.objects.pin();
        let outdated = objects.get(key).is_some_and(|entry| entry.outdated.load(Relaxed));
        if outdated {
            self.take(key);
        }
        outdated
    }

    fn write(&mut self, new: Object, origin: Origin) -> Changes {
        let listed = origin == Origin::List;
        let objects = self.store.0.objects.pin();
        let held = objects.get_key_value(new.key());
        let previous = held.map(|(_, entry)| entry.object.get());
        let old = previous.as_ref();
        let repeat = old.is_some_and(|old| {
            // One version can have two contents: the server fills in a CRD's new defaults as it reads.
            old.resource_version() == new.resource_version()
                && old.uid() == new.uid()
                && (old.is_stub() != new.is_stub() || old.root() == new.root())
        });
        if let Some((_, entry)) = held.filter(|_| origin != Origin::Reshape) {
            entry.list.store(self.list, Relaxed);
            entry.outdated.store(false, Relaxed);
        }
        if repeat && old.is_some_and(|old| old.is_stub() == new.is_stub()) {
            return Changes::default();
        }

        if let Some(replaced) = old.filter(|old| old.uid() != new.uid()) {
            self.announce(replaced);
        }
        let stub = (self.stubs_only && !*self.store.0.missed.borrow()).then(|| new.stub());
        let kept = stub.as_ref().unwrap_or(&new);
        self.store.0.account(old, Some(kept));
        let key =
            held.map_or_else(|| Cow::Owned(Arc::from(new.key())), |(key, _)| Cow::Borrowed(key));
        let mut stale = Vec::new();
        for filed in &self.indexes {
            let (before, now) = (
                old.map(|old| filed.index.values(old)).unwrap_or_default(),
                filed.index.values(&new),
            );
            for value in now.iter().filter(|value| !before.contains(value)) {
                filed.pairs.insert((value.clone(), Arc::clone(&key)));
            }
            let left = before.into_iter().filter(|value| !now.contains(value));
            stale.extend(left.map(|value| (filed, (value, Arc::clone(&key)))));
        }
        match held {
            Some((_, entry)) => entry.object.set(kept),
            None => {
                let (object, list) = (Slot::new(kept), self.list.into());
                objects.insert(key.into_owned(), Entry { object, list, outdated: false.into() });
            }
        }
        for (filed, pair) in stale {
            filed.pairs.remove(&pair);
        }

        let initial = listed && !self.synced;
        match previous {
            _ if repeat => Changes::default(),
            Some(old) if old.uid() == new.uid() => {
                Changes { then: Some(Change::Update { old, new, initial }), ..Changes::default() }
            }
            replaced => Changes::new(replaced, Some(Change::Create { new, initial })),
        }
    }

    fn announce(&self, last: &Object) {
        self.leaving.iter().for_each(|hook| hook(last));
    }

    fn take(&self, key: &str) {
        let objects = self.store.0.objects.pin();
        let Some((key, entry)) = objects.remove_entry(key) else { return };
        let last = entry.object.get();
        self.store.0.account(Some(&last), None);
        for filed in &self.indexes {
            for value in filed.index.values(&last) {
                filed.pairs.remove(&(value, key.clone()));
            }
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache")
            .field("len", &self.store.len())
            .field("synced", &self.synced)
            .finish_non_exhaustive()
    }
}
