//! One table of the index: two counts and the slots, in one allocation.
//!
//! A table is named by one word that holds its address and its size. So a look-up goes from the shard
//! straight to a slot, without reading a header first.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};

use crossbeam_utils::CachePadded;

use super::ptr::Ptr;
use crate::sync::{AtomicU64, AtomicUsize, Relaxed};

const SIZE_SHIFT: u32 = 56;

/// The slots follow it, and then one more that stays zero.
pub(super) struct Counts {
    /// Slots that were ever filled, and those of them that are tombstones.
    pub(super) used: CachePadded<AtomicUsize>,
    pub(super) dead: CachePadded<AtomicUsize>,
}

/// Like a [`Ptr`], it is only used while its table is alive.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) counts: Ptr<Counts>,
    log_len: u32,
}

impl Table {
    /// A table with these slots, whose number is a power of two, and `used` of which are filled.
    pub(super) fn new(slots: &[u64], used: usize) -> Self {
        let layout = Self::layout(slots.len());
        let counts =
            Counts { used: CachePadded::new(AtomicUsize::new(used)), dead: CachePadded::default() };
        // SAFETY: the layout is not empty, and has room for the counts and then the slots.
        unsafe {
            let raw = alloc(layout).cast::<Counts>();
            let Some(ptr) = Ptr::checked(raw) else { handle_alloc_error(layout) };
            raw.write(counts);
            for (at, &slot) in slots.iter().chain(&[0]).enumerate() {
                raw.add(1).cast::<AtomicU64>().add(at).write(AtomicU64::new(slot));
            }
            Self { counts: ptr, log_len: slots.len().ilog2() }
        }
    }

    fn layout(len: usize) -> Layout {
        let bytes = size_of::<Counts>() + (len + 1) * size_of::<AtomicU64>();
        Layout::from_size_align(bytes, align_of::<Counts>()).expect("its contents fit into memory")
    }

    #[inline(always)]
    pub(super) fn word(self) -> u64 {
        self.counts.bits() | u64::from(self.log_len) << SIZE_SHIFT
    }

    /// # Safety
    /// `word` came from [`Self::word`], and its table outlives every use of the result.
    #[inline(always)]
    pub(super) unsafe fn from_word(word: u64) -> Self {
        // SAFETY: the caller's promise.
        let counts = unsafe { Ptr::from_bits(word).unwrap_unchecked() };
        Self { counts, log_len: (word >> SIZE_SHIFT) as u32 }
    }

    #[inline(always)]
    fn raw_slots(self) -> *mut [AtomicU64] {
        std::ptr::slice_from_raw_parts_mut(
            self.counts.raw().wrapping_add(1).cast(),
            1 << self.log_len,
        )
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[AtomicU64] {
        // SAFETY: `new` wrote that many.
        unsafe { &*self.raw_slots() }
    }

    /// The slot `at`, and the one after it in memory.
    ///
    /// # Safety
    /// `at` is less than the number of slots.
    #[inline(always)]
    pub(super) unsafe fn pair(&self, at: usize) -> &[AtomicU64; 2] {
        // SAFETY: the caller's promise; and `new` wrote one more.
        unsafe { &*self.raw_slots().cast::<AtomicU64>().add(at).cast() }
    }

    pub(super) fn live(self) -> usize {
        let dead = self.counts.dead.load(Relaxed);
        self.counts.used.load(Relaxed).saturating_sub(dead)
    }

    pub(super) fn bytes(self) -> usize {
        Self::layout(1 << self.log_len).size()
    }

    /// # Safety
    /// No copy of `self` is used again.
    pub(super) unsafe fn free(self) {
        // SAFETY: the caller's promise; and `new` allocated this layout.
        unsafe {
            self.raw_slots().drop_in_place();
            self.counts.raw().drop_in_place();
            dealloc(self.counts.raw().cast(), Self::layout(1 << self.log_len));
        }
    }
}
