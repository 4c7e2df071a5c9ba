//! The bounded cache of idle entries, which spares a returning key an allocation and an insert.
//!
//! While there is room, every entry that goes idle gets a place. After that a key must be seen twice
//! within a short while to take the oldest place, so a flood of new keys evicts nothing. An entry keeps
//! its place while it is busy, so the cache costs a hot key nothing. A large key counts as several places,
//! which bounds the cache in bytes.

use std::sync::atomic::AtomicU32;

use crossbeam_utils::CachePadded;

use super::Core;
use super::entry::{CachePlace, Entry, Message};
use crate::parts::epoch::Guard;
use crate::parts::fifo::Fifo;
use crate::parts::once::OnceBox;
use crate::sync::{AtomicUsize, Relaxed, size};

const SEEN_SLOTS: usize = size(1 << 15, 1);

/// Hashes of keys that were turned away. Only a hint, so the model checkers need not see it.
type Seen = [AtomicU32; SEEN_SLOTS];

pub(super) struct IdleCache<K, P> {
    limit: usize,
    places: OnceBox<Fifo<CachePlace<K, P>>>,
    seen: OnceBox<Seen>,
    used: CachePadded<AtomicUsize>,
}

impl<K, P> IdleCache<K, P> {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            limit,
            places: OnceBox::default(),
            seen: OnceBox::default(),
            used: CachePadded::default(),
        }
    }

    /// Whether an entry that goes idle should stay.
    #[inline]
    pub(super) fn wants(&self, entry: &Entry<K, P>) -> bool {
        let Some(places) = entry.places().filter(|&places| places <= self.limit) else {
            return false;
        };
        self.used.load(Relaxed) <= self.limit - places || {
            let hash = entry.hash().0;
            let seen = &self.seen.get_or(new_seen)[(hash >> 17) as usize % SEEN_SLOTS];
            let again = seen.load(Relaxed) == hash;
            seen.store(hash, Relaxed);
            again
        }
    }
}

/// It is built on the heap, since it is too large for a small stack.
fn new_seen() -> Box<Seen> {
    let seen: Box<[_]> = (0..SEEN_SLOTS).map(|_| AtomicU32::new(0)).collect();
    seen.try_into().expect("it has that length")
}

impl<K, P> Core<K, P> {
    /// Puts `place` into the cache, and evicts the oldest entries if that takes it past its limit.
    pub(super) fn cache(&self, place: CachePlace<K, P>, guard: &Guard<'_>) {
        let IdleCache { limit, places: all, used, .. } = &self.idle;
        let count = |place: &CachePlace<K, P>| place.entry(guard).places().unwrap_or(1);
        let (all, places) = (all.get_or_default(), count(&place));
        let mut excess =
            (used.fetch_add(places, Relaxed) + places).saturating_sub(*limit).min(places);
        all.push(place, guard);
        while excess != 0
            && let Some(oldest) = all.pop(guard)
        {
            used.fetch_sub(count(&oldest), Relaxed);
            excess = excess.saturating_sub(count(&oldest));
            self.send(oldest.entry(guard), Message::Evict(oldest), guard);
        }
    }
}
