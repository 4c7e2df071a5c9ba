//! The bounded cache of idle entries, which spares a returning key an allocation and an insert.
//!
//! While there is room, every entry that goes idle gets a place. After that a key must be seen twice
//! within a short while to take the oldest place, so a flood of new keys evicts nothing. An entry keeps
//! its place while it is busy, so the cache costs a hot key nothing.

use std::ptr::null_mut;

use crossbeam_utils::CachePadded;

use crate::parts::epoch::Guard;
use crate::parts::fifo::Fifo;
use crate::parts::index::Hash;
use crate::parts::ptr::Ptr;
use crate::sync::{AcqRel, Acquire, AtomicPtr, AtomicUsize, Relaxed, size};

const SEEN_SLOTS: usize = size(1 << 15, 1);

/// Hashes of keys that were turned away. Only a hint, so the model checkers need not see it.
type Seen = [std::sync::atomic::AtomicU32; SEEN_SLOTS];

pub(super) struct IdleCache {
    limit: usize,
    places: Fifo,
    seen: AtomicPtr<Seen>,
    len: CachePadded<AtomicUsize>,
}

impl IdleCache {
    pub(super) fn new(limit: usize) -> Self {
        let seen = AtomicPtr::new(null_mut());
        Self { limit, places: Fifo::new(), seen, len: CachePadded::default() }
    }

    /// Whether an entry that goes idle should stay.
    pub(super) fn wants(&self, hash: Hash) -> bool {
        if self.len.load(Relaxed) < self.limit {
            return true;
        }
        self.limit != 0 && {
            let seen = &self.seen()[hash.0 as usize % SEEN_SLOTS];
            let again = seen.load(Relaxed) == hash.0;
            seen.store(hash.0, Relaxed);
            again
        }
    }

    fn seen(&self) -> &Seen {
        let mut seen = self.seen.load(Acquire);
        if seen.is_null() {
            let new: Box<[_]> =
                (0..SEEN_SLOTS).map(|_| std::sync::atomic::AtomicU32::new(0)).collect();
            seen = Box::into_raw(new).cast();
            if let Err(other) = self.seen.compare_exchange(null_mut(), seen, AcqRel, Acquire) {
                // SAFETY: the new table was never shared.
                drop(unsafe { Box::from_raw(seen) });
                seen = other;
            }
        }
        // SAFETY: it is set once, and freed only with the cache.
        unsafe { &*seen }
    }

    /// Gives a place to an entry that is marked `CACHED`. Returns the entry that loses its own.
    pub(super) fn admit<E>(&self, entry: Ptr<E>, guard: &Guard<'_>) -> Option<Ptr<E>> {
        self.places.push(entry.bits(), guard);
        let grow = |len| (len < self.limit).then_some(len + 1);
        self.len.fetch_update(Relaxed, Relaxed, grow).err()?;
        // SAFETY: rule 1; the entry stays `CACHED` until the caller tells it.
        unsafe { Ptr::from_bits(self.places.pop(guard)?) }
    }
}

impl Drop for IdleCache {
    fn drop(&mut self) {
        let seen = self.seen.load(Acquire);
        if !seen.is_null() {
            // SAFETY: the cache owns the table.
            drop(unsafe { Box::from_raw(seen) });
        }
    }
}
