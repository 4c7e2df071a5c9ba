//! What a stage remembers about a few keys.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use ahash::RandomState;

use crate::guard::lock;

const SHARDS: usize = 32;

/// A shard keeps this much room however empty it is.
const KEPT_ROOM: usize = 64;

/// A map that is nearly always empty, and then costs one load to consult. A default value is an absent one.
#[derive(Default)]
pub(crate) struct Ledger<V> {
    len: AtomicUsize,
    hasher: RandomState,
    shards: [Mutex<HashMap<Box<str>, V, RandomState>>; SHARDS],
}

/// A value that a [`Ledger`] can hold.
pub(crate) trait Entry: Default {
    fn is_blank(&self) -> bool;
}

impl<T> Entry for Option<T> {
    fn is_blank(&self) -> bool {
        self.is_none()
    }
}

impl<T> Entry for Vec<T> {
    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl<V: Entry> Ledger<V> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len.load(SeqCst) == 0
    }

    #[inline]
    pub fn take(&self, key: &str) -> V {
        self.visit(key, std::mem::take)
    }

    /// An edit that has nothing to do if the key is absent.
    #[inline]
    pub fn visit<T: Default>(&self, key: &str, edit: impl FnOnce(&mut V) -> T) -> T {
        if self.is_empty() { T::default() } else { self.edit(key, edit) }
    }

    pub fn edit<T>(&self, key: &str, edit: impl FnOnce(&mut V) -> T) -> T {
        let mut shard = lock(&self.shards[self.hasher.hash_one(key) as usize % SHARDS]);
        let Some(value) = shard.get_mut(key) else {
            let mut value = V::default();
            let output = edit(&mut value);
            if !value.is_blank() {
                shard.insert(key.into(), value);
                self.len.fetch_add(1, SeqCst);
            }
            return output;
        };
        let output = edit(value);
        if value.is_blank() {
            shard.remove(key);
            self.len.fetch_sub(1, SeqCst);
            if shard.capacity() > KEPT_ROOM.max(shard.len() * 8) {
                shard.shrink_to_fit();
            }
        }
        output
    }

    /// Takes every lock, so it sees each edit that came before.
    pub fn keys(&self) -> Vec<Box<str>> {
        self.shards
            .iter()
            .flat_map(|shard| lock(shard).keys().cloned().collect::<Vec<_>>())
            .collect()
    }

    pub fn drain(&self) -> Vec<(Box<str>, V)> {
        let mut all = Vec::new();
        for shard in &self.shards {
            let mut shard = lock(shard);
            if !shard.is_empty() {
                self.len.fetch_sub(shard.len(), SeqCst);
                all.extend(std::mem::take(&mut *shard));
            }
        }
        all
    }
}
