//! One table of the index: two counts and the slots, in one allocation.
//!
//! A table is named by one word that holds its address and its size. So a look-up goes from the shard
//! straight to a slot, without reading a header first.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::marker::PhantomData;
use std::ptr::NonNull;

use crossbeam_utils::CachePadded;

use super::ptr;
use crate::sync::{AtomicU64, AtomicUsize, Relaxed};

const SIZE_SHIFT: u32 = 56;

/// The slots follow it, and then one more that stays zero.
pub(super) struct Counts {
    /// Slots that were ever filled, and those of them that are tombstones, which may dip below zero.
    pub(super) used: CachePadded<AtomicUsize>,
    pub(super) dead: CachePadded<AtomicUsize>,
}

/// A table that is not freed during `'a`.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    counts: NonNull<Counts>,
    log_len: u32,
    alive: PhantomData<&'a Counts>,
}

impl<'a> Table<'a> {
    /// A table with these slots, whose number is a power of two, and `used` of which are filled.
    pub(super) fn new(slots: &[u64], used: usize) -> Self {
        let layout = Self::layout(slots.len());
        let counts =
            Counts { used: CachePadded::new(AtomicUsize::new(used)), dead: CachePadded::default() };
        // SAFETY: the layout is not empty, and has room for the counts and then the slots.
        unsafe {
            let raw = NonNull::new(alloc(layout)).unwrap_or_else(|| handle_alloc_error(layout));
            let raw = ptr::checked(raw.cast::<Counts>());
            raw.write(counts);
            for (at, &slot) in slots.iter().chain(&[0]).enumerate() {
                raw.add(1).cast::<AtomicU64>().add(at).write(AtomicU64::new(slot));
            }
            Self { counts: raw, log_len: slots.len().ilog2(), alive: PhantomData }
        }
    }

    fn layout(len: usize) -> Layout {
        let bytes = size_of::<Counts>() + (len + 1) * size_of::<AtomicU64>();
        Layout::from_size_align(bytes, align_of::<Counts>()).expect("its contents fit into memory")
    }

    #[inline(always)]
    pub(super) fn word(self) -> u64 {
        ptr::to_word(self.counts) | u64::from(self.log_len) << SIZE_SHIFT
    }

    /// # Safety
    /// `word` came from [`Self::word`], and its table is not freed during `'a`, except through the result.
    #[inline(always)]
    pub(super) unsafe fn from_word(word: u64) -> Self {
        // SAFETY: `word` made it from a pointer that is not null.
        let counts = unsafe { ptr::from_word(word).unwrap_unchecked() };
        Self { counts, log_len: (word >> SIZE_SHIFT) as u32, alive: PhantomData }
    }

    #[inline(always)]
    pub(super) fn counts(self) -> &'a Counts {
        // SAFETY: the table lives for `'a`.
        unsafe { self.counts.as_ref() }
    }

    #[inline(always)]
    fn raw_slots(self) -> *mut [AtomicU64] {
        let first = self.counts.as_ptr().wrapping_add(1).cast();
        std::ptr::slice_from_raw_parts_mut(first, 1 << self.log_len)
    }

    #[inline(always)]
    pub(super) fn slots(self) -> &'a [AtomicU64] {
        // SAFETY: `new` wrote that many, and the table lives for `'a`.
        unsafe { &*self.raw_slots() }
    }

    /// The slot `at`, and the one after it in memory.
    ///
    /// # Safety
    /// `at` is less than the number of slots.
    #[inline(always)]
    pub(super) unsafe fn pair(self, at: usize) -> &'a [AtomicU64; 2] {
        // SAFETY: `new` wrote one more than the number of slots.
        unsafe { &*self.raw_slots().cast::<AtomicU64>().add(at).cast() }
    }

    pub(super) fn live(self) -> usize {
        let dead = self.counts().dead.load(Relaxed) as isize;
        (self.counts().used.load(Relaxed) as isize - dead).max(0) as usize
    }

    pub(super) fn bytes(self) -> usize {
        Self::layout(1 << self.log_len).size()
    }

    /// # Safety
    /// No copy of `self` is used again.
    pub(super) unsafe fn free(self) {
        // SAFETY: `new` wrote these, and allocated this layout.
        unsafe {
            self.raw_slots().drop_in_place();
            self.counts.drop_in_place();
            dealloc(self.counts.as_ptr().cast(), Self::layout(1 << self.log_len));
        }
    }
}
