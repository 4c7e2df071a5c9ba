//! A sharded hash index of pointers, which grows and shrinks without a lock.
//!
//! Each shard is one table with linear probing. A slot goes from empty to a pointer to a tombstone,
//! and is never reused. So two threads that insert the same key meet at the same empty slot, and the
//! loser finds the winner's value.
//!
//! To replace a table, a thread freezes every slot, copies the pointers to a private table, and
//! installs that with one CAS. Whoever meets a frozen slot does the same rather than wait. A slot
//! keeps the part of the hash that places it, so a copy reads no value.

use std::hint::select_unpredictable;

use super::epoch::Guard;
use super::ptr::Ptr;
use super::table::Table;
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed, SeqCst, discard, size};

// A slot, from the top: 19 bits of hash, the frozen bit, and an address without its four zero bits.
const TAG_BITS: u32 = 19;
const TAG_SHIFT: u32 = 64 - TAG_BITS;
const FROZEN: u64 = 1 << 44;
const EMPTY: u64 = 0;
/// No address, and yet not empty.
const TOMBSTONE: u64 = 1 << TAG_SHIFT;

pub(crate) const SHARDS: usize = size(64, 1);
const MIN_SLOTS: usize = size(32, 2);
/// A table of this size or less is not worth shrinking.
const SMALL_SLOTS: usize = size(512, 2);
/// A table below this size is kept half as full as the others, so that a glance seldom fails.
const SPARSE_SLOTS: usize = size(512, 1);

/// The bits of a key's hash that the index uses: the low ones pick the shard, the high ones the slot.
#[derive(Clone, Copy)]
pub(crate) struct Hash(pub(crate) u32);

impl Hash {
    #[inline(always)]
    fn tag(self) -> u64 {
        u64::from(self.0 >> (32 - TAG_BITS))
    }

    #[inline(always)]
    fn slot_for<T>(self, value: Ptr<T>) -> u64 {
        self.tag() << TAG_SHIFT | value.bits() >> 4
    }
}

impl Table {
    fn holding(live: &[u64]) -> Self {
        let slots_each = if live.len() * 4 < SPARSE_SLOTS { 4 } else { 2 };
        let len = (live.len() * slots_each + 1).next_power_of_two().max(MIN_SLOTS);
        let mut slots = vec![EMPTY; len];
        for &slot in live {
            let mut at = home(slot >> TAG_SHIFT, len);
            while slots[at] != EMPTY {
                at = (at + 1) & (len - 1);
            }
            slots[at] = slot;
        }
        Self::new(&slots, live.len())
    }

    /// The number of used slots at which it is replaced.
    fn room(&self) -> usize {
        let len = self.slots().len();
        len * 3 / if len < SPARSE_SLOTS { 8 } else { 4 }
    }

    /// Every slot once, in the order in which `hash` looks at them.
    #[inline(always)]
    fn probe(&self, hash: Hash) -> impl Iterator<Item = &AtomicU64> {
        let (slots, home) = (self.slots(), self.home(hash));
        (home..home + slots.len()).map(move |at| &slots[at & (slots.len() - 1)])
    }

    #[inline(always)]
    fn home(&self, hash: Hash) -> usize {
        home(hash.tag(), self.slots().len())
    }
}

#[inline(always)]
fn home(tag: u64, len: usize) -> usize {
    ((tag * len as u64) >> TAG_BITS) as usize
}

/// # Safety
/// `slot` was read from an index of `T` under a pin that outlives every use of the result.
#[inline(always)]
unsafe fn value_in<T>(slot: u64) -> Option<Ptr<T>> {
    // SAFETY: a value is retired only after its slot in the current table is a tombstone.
    unsafe { Ptr::from_bits(slot << 4) }
}

/// The pointers that it returns are good while the `Guard` passed in is held.
pub(crate) struct Index<T> {
    /// Each holds the word of its table.
    shards: [AtomicU64; SHARDS],
    values: std::marker::PhantomData<Box<T>>,
}

impl<T> Index<T> {
    pub(crate) fn new() -> Self {
        let shards = std::array::from_fn(|_| AtomicU64::new(Table::holding(&[]).word()));
        Self { shards, values: std::marker::PhantomData }
    }

    #[inline(always)]
    fn table(&self, shard: usize, _: &Guard<'_>) -> Table {
        // SAFETY: a shard always has a table, which is retired only after it is replaced.
        unsafe { Table::from_word(self.shards[shard % SHARDS].load(Acquire)) }
    }

    /// Like [`Self::find`], but it looks only at the first two slots, where most values are. It does not
    /// branch on which of them, since no processor could predict that.
    #[inline(always)]
    pub(crate) fn glance(
        &self,
        hash: Hash,
        matches: impl Fn(&T) -> bool,
        guard: &Guard<'_>,
    ) -> Option<Ptr<T>> {
        let table = self.table(hash.0 as usize, guard);
        // SAFETY: a home is one of the slots.
        let [first, second] = unsafe { table.pair(table.home(hash)) };
        let (first, second) = (first.load(Acquire), second.load(Acquire));
        let slot = select_unpredictable(first >> TAG_SHIFT == hash.tag(), first, second);
        Self::matching(slot, hash, &matches)
    }

    /// The value under `hash` that `matches`.
    ///
    /// A frozen table answers too: it was current at some time during the call, and holds every
    /// value that was in the index then.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        hash: Hash,
        matches: impl Fn(&T) -> bool,
        guard: &Guard<'_>,
    ) -> Option<Ptr<T>> {
        let table = self.table(hash.0 as usize, guard);
        for slot in table.probe(hash) {
            let slot = slot.load(Acquire);
            if let Some(value) = Self::matching(slot, hash, &matches) {
                return Some(value);
            }
            if slot & !FROZEN == EMPTY {
                break;
            }
        }
        None
    }

    #[inline(always)]
    fn matching(slot: u64, hash: Hash, matches: &impl Fn(&T) -> bool) -> Option<Ptr<T>> {
        if slot >> TAG_SHIFT != hash.tag() {
            return None;
        }
        // SAFETY: every caller holds a guard.
        let value = unsafe { value_in::<T>(slot) }?;
        if matches(&value) { Some(value) } else { None }
    }

    /// Inserts `new`, unless a value `matches`. Returns the one that is in the index.
    pub(crate) fn insert(
        &self,
        hash: Hash,
        new: T,
        matches: impl Fn(&T) -> bool,
        guard: &Guard<'_>,
    ) -> Ptr<T> {
        let new = Unshared(Ptr::boxed(new));
        loop {
            let table = self.table(hash.0 as usize, guard);
            for slot in table.probe(hash) {
                let mut seen = slot.load(Acquire);
                if seen == EMPTY {
                    match slot.compare_exchange(EMPTY, hash.slot_for(new.0), AcqRel, Acquire) {
                        Ok(_) => {
                            let value = std::mem::ManuallyDrop::new(new).0;
                            if table.counts.used.fetch_add(1, Relaxed) + 1 >= table.room() {
                                self.replace(hash, table, guard);
                            }
                            return value;
                        }
                        Err(now) => seen = now,
                    }
                }
                if seen == FROZEN {
                    break;
                }
                if let Some(value) = Self::matching(seen, hash, &matches) {
                    return value;
                }
            }
            self.replace(hash, table, guard);
        }
    }

    /// Unlinks `value` and retires it.
    ///
    /// # Safety
    /// `value` is in the index under `hash`, and nobody else removes it.
    pub(crate) unsafe fn remove(&self, hash: Hash, value: Ptr<T>, guard: &Guard<'_>) {
        let wanted = hash.slot_for(value);
        loop {
            let table = self.table(hash.0 as usize, guard);
            let slot = table.probe(hash).find(|slot| slot.load(Acquire) & !FROZEN == wanted);
            if slot.is_some_and(|s| s.compare_exchange(wanted, TOMBSTONE, SeqCst, Acquire).is_ok())
            {
                // SAFETY: the slot was not frozen, so no later table gets the pointer.
                unsafe { guard.retire(value, size_of::<T>()) };
                let len = table.slots().len();
                let dead = table.counts.dead.fetch_add(1, Relaxed) + 1;
                if len > SMALL_SLOTS && dead.is_multiple_of(size(32, 1)) && table.live() < len / 8 {
                    self.replace(hash, table, guard);
                }
                return;
            }
            self.replace(hash, table, guard);
        }
    }

    /// Returns once `old` is no longer its shard's table.
    #[cold]
    fn replace(&self, hash: Hash, old: Table, guard: &Guard<'_>) {
        let shard = &self.shards[hash.0 as usize % SHARDS];
        if shard.load(Acquire) != old.word() {
            return;
        }
        let mut live = Vec::with_capacity(old.live() + 8);
        for slot in old.slots() {
            let mut seen = slot.load(Acquire);
            if seen != TOMBSTONE && seen & FROZEN == 0 {
                seen = slot.fetch_or(FROZEN, AcqRel);
            }
            if ![EMPTY, TOMBSTONE].contains(&(seen & !FROZEN)) {
                live.push(seen & !FROZEN);
            }
        }
        let new = Table::holding(&live);
        if shard.compare_exchange(old.word(), new.word(), SeqCst, Acquire).is_ok() {
            // SAFETY: only one thread wins that CAS.
            unsafe {
                guard.retire_with(old.word(), old.bytes(), |word, _| Table::from_word(word).free())
            };
        } else {
            // SAFETY: the new table was never shared.
            unsafe { new.free() };
        }
    }

    /// Calls `visit` on each value that is in `shard` throughout the call, and perhaps on others.
    pub(crate) fn for_each(&self, shard: usize, guard: &Guard<'_>, visit: impl FnMut(Ptr<T>)) {
        let table = self.table(shard, guard);
        // SAFETY: the caller holds the guard.
        table
            .slots()
            .iter()
            .filter_map(|slot| unsafe { value_in(slot.load(Acquire)) })
            .for_each(visit);
    }

    pub(crate) fn len(&self, guard: &Guard<'_>) -> usize {
        (0..SHARDS).map(|shard| self.table(shard, guard).live()).sum()
    }
}

/// A value on its way into the index, which is freed if it does not get there.
struct Unshared<T>(Ptr<T>);

impl<T> Drop for Unshared<T> {
    fn drop(&mut self) {
        // SAFETY: no other thread has seen the pointer.
        discard(unsafe { self.0.into_box() });
    }
}

impl<T> Drop for Index<T> {
    fn drop(&mut self) {
        for shard in &self.shards {
            // SAFETY: nobody else is left, and the current table is not retired.
            let table = unsafe { Table::from_word(shard.load(Acquire)) };
            for slot in table.slots() {
                // SAFETY: each value that is not retired stands in one slot of one current table.
                discard(unsafe { value_in::<T>(slot.load(Acquire)).map(|value| value.into_box()) });
            }
            // SAFETY: as above.
            unsafe { table.free() };
        }
    }
}
