//! The slab: pages of slots that are reused, and given back once a burst is over.
//!
//! A page is in one of three places.
//! - **At a participant's cursor.** That participant hands out its slots with no atomic operation.
//! - **Loose**, when most of its slots are in use. Only those slots point to it.
//! - **Listed** for reuse. The thread that frees the slot which makes a loose page half empty lists it.
//!
//! Freeing a slot sets its bit in the page and never touches the page again, except to list it. So
//! whoever takes a page from the list and finds every bit set may free it.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};

use crossbeam_utils::CachePadded;

use super::epoch::{Guard, Participant};
use super::fifo::Fifo;
use super::ptr::Ptr;
use crate::sync::{AcqRel, Acquire, AtomicU64, AtomicUsize, Cell, Relaxed, size};

const SLOTS: usize = size(32, 2);
const ALL: u64 = (1 << SLOTS) - 1;
const HALF: u32 = SLOTS as u32 / 2;
/// Set beside the free bits while no cursor has the page.
const LOOSE: u64 = 1 << 63;

#[repr(C, align(64))]
struct Page<T> {
    slots: std::cell::UnsafeCell<[MaybeUninit<T>; SLOTS]>,
    free: AtomicU64,
}

/// A queue's slabs. A participant has a cursor for each.
pub(crate) enum SlabKind {
    Nodes,
    Extras,
    Alarms,
}

impl SlabKind {
    /// How many wholly free pages are kept for the next burst.
    fn kept_pages(self) -> isize {
        match self {
            Self::Nodes => size(512, 0) as isize,
            Self::Extras | Self::Alarms => size(64, 0) as isize,
        }
    }
}

pub(crate) type Cursors = [Cursor; SlabKind::Alarms as usize + 1];

/// A value that remembers its place in its page.
pub(crate) trait Slotted {
    const KIND: SlabKind;

    fn slot(&self) -> u8;
}

/// A participant's page, and the slots of it that the participant may hand out.
#[derive(Default)]
pub(crate) struct Cursor {
    page: Cell<u64>,
    free: Cell<u64>,
}

/// Each set of seats serves one slab for each [`SlabKind`].
pub(crate) struct Slab<T> {
    list: Fifo,
    /// The pages in the list, and those of them that are wholly free. Each may dip below zero.
    listed: CachePadded<(AtomicUsize, AtomicUsize)>,
    values: PhantomData<T>,
}

impl<T: Slotted> Slab<T> {
    pub(crate) fn new() -> Self {
        Self { list: Fifo::new(), listed: CachePadded::default(), values: PhantomData }
    }

    #[inline(always)]
    fn cursor(participant: &Participant) -> &Cursor {
        &participant.cursors[T::KIND as usize]
    }

    /// Stores the value that `make` builds for a slot, until [`Self::free`].
    #[inline(always)]
    pub(crate) fn store(&self, guard: &Guard<'_>, make: impl FnOnce(u8) -> T) -> Ptr<T> {
        let cursor = Self::cursor(guard.participant);
        if cursor.free.get() == 0 {
            self.refill(cursor, guard);
        }
        let free = cursor.free.get();
        cursor.free.set(free & (free - 1));
        let slot = free.trailing_zeros();
        // SAFETY: the cursor has a page, and the slot's bit makes that slot this participant's alone.
        unsafe {
            let page = Ptr::<Page<T>>::from_bits(cursor.page.get()).unwrap_unchecked();
            let raw = page.raw().cast::<T>().add(slot as usize);
            raw.write(make(slot as u8));
            Ptr::new(raw).unwrap_unchecked()
        }
    }

    #[cold]
    fn refill(&self, cursor: &Cursor, guard: &Guard<'_>) {
        // SAFETY: a page at a cursor is not freed.
        if let Some(page) = unsafe { Ptr::<Page<T>>::from_bits(cursor.page.get()) } {
            let release_work = |free: u64| (free.count_ones() < HALF).then_some(free | LOOSE);
            if page.free.fetch_update(AcqRel, Acquire, release_work).is_err() {
                return cursor.free.set(page.free.swap(0, Acquire));
            }
        }
        let (page, free) = match self.unlist(guard) {
            Some(page) => {
                let free = page.free.swap(0, Acquire) & ALL;
                if free == ALL {
                    self.listed.1.fetch_sub(1, Relaxed);
                }
                (page, free)
            }
            None => {
                let slots = std::cell::UnsafeCell::new([const { MaybeUninit::uninit() }; SLOTS]);
                (Ptr::boxed(Page::<T> { slots, free: AtomicU64::new(0) }), ALL)
            }
        };
        cursor.page.set(page.bits());
        cursor.free.set(free);
    }

    /// Drops `value` in place, which must not panic, and frees its slot.
    ///
    /// # Safety
    /// `value` came from this slab's [`Self::store`], and no copy of the pointer is used again.
    #[inline]
    pub(crate) unsafe fn free(&self, value: Ptr<T>, guard: &Guard<'_>) {
        const { assert!(offset_of!(Page<T>, slots) == 0) };
        let slot = value.slot();
        // SAFETY: the caller's promise; and a page outlives its slots in use.
        let page = unsafe {
            value.raw().drop_in_place();
            Ptr::new(value.raw().sub(slot.into()).cast::<Page<T>>()).unwrap_unchecked()
        };
        let (cursor, bit) = (Self::cursor(guard.participant), 1 << slot);
        if cursor.page.get() == page.bits() {
            return cursor.free.set(cursor.free.get() | bit);
        }
        // An addition, as the bit is clear: x86 has one instruction for that, and none for an OR.
        let free = page.free.fetch_add(bit, AcqRel) | bit;
        if free == LOOSE | ALL {
            self.listed.1.fetch_add(1, Relaxed);
            self.trim(guard);
        } else if free & LOOSE != 0 && (free & ALL).count_ones() == HALF {
            self.enlist(page, guard);
        }
    }

    fn enlist(&self, page: Ptr<Page<T>>, guard: &Guard<'_>) {
        self.listed.0.fetch_add(1, Relaxed);
        self.list.push(page.bits(), guard);
    }

    fn unlist(&self, guard: &Guard<'_>) -> Option<Ptr<Page<T>>> {
        let word = self.list.pop(guard)?;
        self.listed.0.fetch_sub(1, Relaxed);
        // SAFETY: a listed page is freed only by the thread that takes it from the list.
        unsafe { Ptr::from_bits(word) }
    }

    /// Frees empty pages while they are over a quarter of the list, so that finding one is cheap.
    #[cold]
    fn trim(&self, guard: &Guard<'_>) {
        let listed = self.listed.0.load(Relaxed) as isize;
        for _ in 0..listed {
            if self.listed.1.load(Relaxed) as isize <= T::KIND.kept_pages().max(listed / 4) {
                return;
            }
            let Some(page) = self.unlist(guard) else { return };
            if page.free.load(Acquire) == LOOSE | ALL {
                self.listed.1.fetch_sub(1, Relaxed);
                // SAFETY: no slot is in use, and the page has left the list.
                drop(unsafe { page.into_box() });
            } else {
                self.enlist(page, guard);
            }
        }
    }

    /// Frees every page.
    ///
    /// # Safety
    /// Every value has been freed, and the slab is not used again by any thread.
    pub(crate) unsafe fn release(&self, guard: &Guard<'_>) {
        // SAFETY: a page at a cursor is not freed.
        let page_at = |participant| unsafe { Ptr::from_bits(Self::cursor(participant).page.get()) };
        let held = guard.collector.iter().filter_map(page_at);
        for page in held.chain(std::iter::from_fn(|| self.unlist(guard))) {
            // SAFETY: with no slot in use, each page is at one cursor or in the list.
            drop(unsafe { page.into_box() });
        }
    }
}
