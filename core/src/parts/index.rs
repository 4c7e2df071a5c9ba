//! A sharded hash index of records, which grows and shrinks without a lock.
//!
//! Each shard is one table with linear probing. A slot goes from empty to a pointer to a tombstone, and keeps
//! its **tag**, the part of the hash that placed it. So two threads that insert the same key meet at the same
//! empty slot, and the loser finds the winner's record.
//!
//! A key that keeps coming and going would leave a trail of tombstones, so an insert reuses one that has
//! its tag. That is sound only if no record with that tag lies further on. An insert therefore **seals** each
//! slot with its tag that it passes, and a sealed slot is never reused.
//!
//! To replace a table, a thread freezes every slot, copies the pointers to a private table, and
//! installs that with one CAS. Whoever meets a frozen slot does the same rather than wait. The tags
//! say where each pointer goes, so a copy reads no record.

use std::hint::select_unpredictable;
use std::ptr::NonNull;

use super::epoch::Guard;
use super::ptr::{self, Shared};
use super::record::{Owned, Record};
use super::segment::SegmentPool;
use super::table::Table;
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed, SeqCst, size};

// A slot, from the top: the tag, two flags, and an address without its four zero bits.
const TAG_BITS: u32 = 18;
const TAG_SHIFT: u32 = 64 - TAG_BITS;
const SEALED: u64 = 1 << 45;
const FROZEN: u64 = 1 << 44;
const RECORD: u64 = FROZEN - 1;
const EMPTY: u64 = 0;
/// In place of an address.
const TOMBSTONE: u64 = 1;

pub(crate) const SHARDS: usize = size(64, 1);
const MIN_SLOTS: usize = size(32, 2);
/// A table of this size or less is not worth shrinking.
const SMALL_SLOTS: usize = size(512, 2);
/// A table below this size is kept half as full as the others, so that most records are near their home.
const SPARSE_SLOTS: usize = size(512, 1);

/// Once this many shards have a table, the others get theirs together. One slow insert then stands for many.
const FEW_SHARDS: usize = 8;

/// A key's hash. Its top 18 bits pick the slot, and its lowest six the shard.
#[derive(Clone, Copy)]
pub(crate) struct Hash(pub(crate) u32);

impl Hash {
    /// The index uses none of these bits.
    pub(crate) const UNUSED: u32 = 0x7f << 6;

    #[inline(always)]
    fn tag(self) -> u64 {
        u64::from(self.0 >> (32 - TAG_BITS))
    }

    #[inline(always)]
    fn slot_for<T>(self, record: NonNull<T>) -> u64 {
        self.tag() << TAG_SHIFT | ptr::to_word(record) >> 4
    }
}

impl<'a> Table<'a> {
    fn holding(live: &[u64]) -> Self {
        let slots_each = if live.len() * 4 < SPARSE_SLOTS { 4 } else { 2 };
        let len = (live.len() * slots_each + 1).next_power_of_two().max(MIN_SLOTS);
        let mut slots = vec![EMPTY; len];
        for &slot in live {
            let mut at = home(slot >> TAG_SHIFT, len);
            while slots[at] != EMPTY {
                slots[at] |= if slots[at] >> TAG_SHIFT == slot >> TAG_SHIFT { SEALED } else { 0 };
                at = (at + 1) & (len - 1);
            }
            slots[at] = slot;
        }
        Self::new(&slots, live.len())
    }

    /// The number of used slots at which it is replaced.
    fn room(self) -> usize {
        let len = self.slots().len();
        len * 3 / if len < SPARSE_SLOTS { 8 } else { 4 }
    }

    /// Every slot once, in the order in which `hash` looks at them.
    #[inline(always)]
    fn probe(self, hash: Hash) -> impl Iterator<Item = &'a AtomicU64> {
        let (slots, home) = (self.slots(), self.home(hash));
        (home..home + slots.len()).map(move |at| &slots[at & (slots.len() - 1)])
    }

    #[inline(always)]
    fn home(self, hash: Hash) -> usize {
        home(hash.tag(), self.slots().len())
    }

    /// The slot at the home of `hash` if it has that tag, and else the next. It does not branch on which,
    /// since no processor could predict that.
    #[inline(always)]
    fn near_home(self, hash: Hash) -> u64 {
        // SAFETY: a tag has `TAG_BITS` bits, so its home is less than the number of slots.
        let [first, second] = unsafe { self.pair(self.home(hash)) };
        let (first, second) = (first.load(Acquire), second.load(Acquire));
        select_unpredictable(first >> TAG_SHIFT == hash.tag(), first, second)
    }
}

#[inline(always)]
fn home(tag: u64, len: usize) -> usize {
    ((tag * len as u64) >> TAG_BITS) as usize
}

#[inline(always)]
fn pointer_in<T>(slot: u64) -> Option<NonNull<T>> {
    ptr::from_word(slot << 4).filter(|pointer| pointer.addr().get() as u64 > TOMBSTONE << 4)
}

/// Every `Guard` passed to one index must come from the same collector.
pub(crate) struct Index<T: Record> {
    /// Each holds the word of its table.
    shards: [AtomicU64; SHARDS],
    /// The table that all shards start with. It is frozen, so a shard's first insert replaces it.
    unused: u64,
    records: std::marker::PhantomData<Box<T>>,
}

impl<T: Record> Index<T> {
    pub(crate) fn new() -> Self {
        let unused = Table::new(&[EMPTY | FROZEN], 0).word();
        let shards = std::array::from_fn(|_| AtomicU64::new(unused));
        Self { shards, unused, records: std::marker::PhantomData }
    }

    #[inline(always)]
    fn table<'g>(&'g self, shard: usize, _: &'g Guard<'_>) -> Table<'g> {
        // SAFETY: a shard always has a table, which `replace` retires only after it has left the shard.
        unsafe { Table::from_word(self.shards[shard % SHARDS].load(Acquire)) }
    }

    /// # Safety
    /// `slot` was read from a table that [`Self::table`] gave under `guard`.
    #[inline(always)]
    unsafe fn record_in<'g>(slot: u64, guard: &'g Guard<'_>) -> Option<Shared<'g, T>> {
        // SAFETY: `remove` retires a record only after its slot in the current table is a tombstone.
        pointer_in(slot).map(|record| unsafe { Shared::new(record, guard) })
    }

    /// # Safety
    /// As for [`Self::record_in`].
    #[inline(always)]
    unsafe fn matching<'g>(
        slot: u64,
        hash: Hash,
        matches: &impl Fn(&T) -> bool,
        guard: &'g Guard<'_>,
    ) -> Option<Shared<'g, T>> {
        if slot >> TAG_SHIFT != hash.tag() {
            return None;
        }
        // SAFETY: the slot was read under this guard.
        let record = unsafe { Self::record_in(slot, guard) }?;
        if matches(&record) { Some(record) } else { None }
    }

    /// Starts to fetch the slots at which a look-up of `hash` begins.
    #[inline(always)]
    pub(crate) fn prefetch_slots(&self, hash: Hash, guard: &Guard<'_>) {
        let table = self.table(hash.0 as usize, guard);
        crate::sync::prefetch_to_read(table.slots().as_ptr().wrapping_add(table.home(hash)));
    }

    /// The first record with the tag of `hash`, which a look-up will most likely find. It reads no record.
    #[inline(always)]
    pub(crate) fn likely<'g>(&'g self, hash: Hash, guard: &'g Guard<'_>) -> Option<Shared<'g, T>> {
        let table = self.table(hash.0 as usize, guard);
        let has_tag = |slot: &u64| slot >> TAG_SHIFT == hash.tag();
        let further = || {
            let slots = table.probe(hash).map(|slot| slot.load(Acquire));
            slots.take_while(|slot| slot & !FROZEN != EMPTY).find(has_tag)
        };
        let slot = Some(table.near_home(hash)).filter(has_tag).or_else(further)?;
        // SAFETY: the slot was read from `table`.
        unsafe { Self::record_in(slot, guard) }
    }

    /// Like [`Self::find`], but it looks only at the first two slots, where most records are.
    #[inline(always)]
    pub(crate) fn find_near_home<'g>(
        &'g self,
        hash: Hash,
        matches: impl Fn(&T) -> bool,
        guard: &'g Guard<'_>,
    ) -> Option<Shared<'g, T>> {
        let slot = self.table(hash.0 as usize, guard).near_home(hash);
        // SAFETY: the slot was read from a table that `table` has just given.
        unsafe { Self::matching(slot, hash, &matches, guard) }
    }

    /// The record under `hash` that `matches`.
    ///
    /// A frozen table answers too: it was current at some time during the call, and holds every
    /// record that was in the index then.
    #[inline(always)]
    pub(crate) fn find<'g>(
        &'g self,
        hash: Hash,
        matches: impl Fn(&T) -> bool,
        guard: &'g Guard<'_>,
    ) -> Option<Shared<'g, T>> {
        for slot in self.table(hash.0 as usize, guard).probe(hash) {
            let slot = slot.load(Acquire);
            // SAFETY: the slot was read from the shard's table.
            if let Some(record) = unsafe { Self::matching(slot, hash, &matches, guard) } {
                return Some(record);
            }
            if slot & !FROZEN == EMPTY {
                break;
            }
        }
        None
    }

    /// Inserts `new`. If a record `matches`, that one is the error, and `new` is dropped.
    pub(crate) fn insert<'g>(
        &'g self,
        hash: Hash,
        new: Owned<T>,
        matches: impl Fn(&T) -> bool,
        guard: &'g Guard<'_>,
    ) -> Result<Shared<'g, T>, Shared<'g, T>> {
        let (record, wanted) = (new.pointer(), hash.slot_for(new.pointer()));
        let reusable = wanted & !RECORD | TOMBSTONE;
        loop {
            let table = self.table(hash.0 as usize, guard);
            'probe: for slot in table.probe(hash) {
                let mut seen = slot.load(Acquire);
                let before = loop {
                    // SAFETY: the slot was read from `table`.
                    if let Some(other) = unsafe { Self::matching(seen, hash, &matches, guard) } {
                        return Err(other);
                    }
                    let next = match seen {
                        FROZEN => break 'probe,
                        _ if seen == EMPTY || seen == reusable => wanted,
                        _ if seen & !RECORD == wanted & !RECORD => seen | SEALED,
                        _ => continue 'probe,
                    };
                    match slot.compare_exchange(seen, next, AcqRel, Acquire) {
                        Ok(before) if next == wanted => break before,
                        Ok(_) => continue 'probe,
                        Err(now) => seen = now,
                    }
                };
                std::mem::forget(new);
                if before == reusable {
                    table.counts().dead.fetch_sub(1, Relaxed);
                } else if table.counts().used.fetch_add(1, Relaxed) + 1 >= table.room() {
                    self.replace(hash, table, guard);
                }
                // SAFETY: that CAS linked it during this guard, and only `remove` frees it.
                return Ok(unsafe { Shared::new(record, guard) });
            }
            self.replace(hash, table, guard);
        }
    }

    /// Unlinks `record` and retires it.
    ///
    /// # Safety
    /// `record` is in the index under `hash`, and nobody else removes it. Once this returns, no thread
    /// uses it except under a guard that it holds already.
    pub(crate) unsafe fn remove(&self, hash: Hash, record: Shared<'_, T>, guard: &Guard<'_>) {
        unsafe fn free<T: Record>(word: u64, _: &SegmentPool) {
            // SAFETY: `insert` forgot its `Owned`, and the collector calls this once none can reach it.
            drop(ptr::from_word(word).map(|record| unsafe { Owned::<T>::from_raw(record) }));
        }
        let (wanted, bytes) = (hash.slot_for(record.pointer()), record.bytes());
        loop {
            let table = self.table(hash.0 as usize, guard);
            let slot =
                table.probe(hash).find(|slot| slot.load(Acquire) & !(FROZEN | SEALED) == wanted);
            let bury = |slot| (slot & FROZEN == 0).then_some(slot & !RECORD | TOMBSTONE);
            if slot.is_some_and(|slot| slot.fetch_update(SeqCst, Acquire, bury).is_ok()) {
                // SAFETY: the CAS found the slot not frozen, so no later table gets the pointer.
                unsafe { guard.retire(ptr::to_word(record.pointer()), bytes, free::<T>) };
                let len = table.slots().len();
                let dead = table.counts().dead.fetch_add(1, Relaxed).wrapping_add(1);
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
    fn replace(&self, hash: Hash, old: Table<'_>, guard: &Guard<'_>) {
        unsafe fn free(word: u64, _: &SegmentPool) {
            // SAFETY: the collector calls this once no guard can reach the table.
            unsafe { Table::from_word(word).free() };
        }
        let shard = &self.shards[hash.0 as usize % SHARDS];
        if shard.load(Acquire) != old.word() {
            return;
        }
        let mut live = Vec::with_capacity(old.live() + 8);
        for slot in old.slots() {
            let mut seen = slot.load(Acquire);
            if seen & FROZEN == 0 && seen & (SEALED | RECORD) != SEALED | TOMBSTONE {
                seen = slot.fetch_or(FROZEN, AcqRel);
            }
            if seen & RECORD > TOMBSTONE {
                live.push(seen & !(FROZEN | SEALED));
            }
        }
        let new = Table::holding(&live);
        if shard.compare_exchange(old.word(), new.word(), SeqCst, Acquire).is_err() {
            // SAFETY: the CAS failed, so no other thread has seen the new table.
            unsafe { new.free() };
        } else if old.word() != self.unused {
            // SAFETY: only one thread wins that CAS, and no other shard has this table.
            unsafe { guard.retire(old.word(), old.bytes(), free) };
        } else if SHARDS > FEW_SHARDS && self.unused_shards().count() == SHARDS - FEW_SHARDS {
            self.unused_shards().for_each(|shard| self.replace(Hash(shard as u32), old, guard));
        }
    }

    fn unused_shards(&self) -> impl Iterator<Item = usize> {
        (0..SHARDS).filter(|&shard| self.shards[shard].load(Relaxed) == self.unused)
    }

    /// Each record that is in `shard` throughout the walk, and perhaps others.
    ///
    /// It strides through the slots by the golden ratio. In their own order they are sorted by hash, and
    /// a caller who inserted the keys again in that order would pile them up at one end of a small table.
    pub(crate) fn records<'g>(
        &'g self,
        shard: usize,
        guard: &'g Guard<'_>,
    ) -> impl Iterator<Item = Shared<'g, T>> {
        let slots = self.table(shard, guard).slots();
        let stride = (slots.len() as f64 * 0.618_033_988_749_895) as usize | 1;
        let slot = move |step: usize| &slots[step.wrapping_mul(stride) & (slots.len() - 1)];
        // SAFETY: the slot is read from the shard's table.
        (0..slots.len())
            .filter_map(move |step| unsafe { Self::record_in(slot(step).load(Acquire), guard) })
    }

    pub(crate) fn len(&self, guard: &Guard<'_>) -> usize {
        (0..SHARDS).map(|shard| self.table(shard, guard).live()).sum()
    }
}

impl<T: Record> Drop for Index<T> {
    fn drop(&mut self) {
        let tables = self.shards.iter().map(|shard| shard.load(Acquire));
        for word in tables.filter(|&word| word != self.unused).chain([self.unused]) {
            // SAFETY: a current table is not retired, and `&mut self` shows that no borrow of it is left.
            let table = unsafe { Table::from_word(word) };
            for slot in table.slots() {
                let record = pointer_in(slot.load(Acquire));
                // SAFETY: each record that is not retired stands in one slot of one current table.
                drop(record.map(|record| unsafe { Owned::<T>::from_raw(record) }));
            }
            // SAFETY: each table comes once, and this is its last use.
            unsafe { table.free() };
        }
    }
}
