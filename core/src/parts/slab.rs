//! The slab: pages of slots that are reused, and given back once a burst is over.
//!
//! A page is in one of three places.
//! - **At a participant's cursor.** Its guard hands out the page's slots with no atomic operation.
//! - **Loose**, when most of its slots are in use. Only those slots point to it.
//! - **Listed** for reuse. The thread that frees the slot which makes a loose page half empty lists it.
//!
//! Freeing a slot sets its bit in the page and never touches the page again, except to list it. So
//! whoever takes a page from the list and finds every bit set may free it.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crossbeam_utils::CachePadded;

use super::epoch::{Guard, Participant};
use super::fifo::Fifo;
use super::once::OnceBox;
use super::ptr::{self, Packed};
use crate::sync::{AcqRel, Acquire, AtomicU64, AtomicUsize, Cell, Relaxed, prefetch, size};

/// A page has as many slots as fit into this, within [`MOST_SLOTS`], and at least two.
const PAGE_BYTES: usize = 16 << 10;
const MOST_SLOTS: usize = size(32, 2);
/// Set beside the free bits while no cursor has the page.
const LOOSE: u64 = 1 << 63;

/// A queue's slabs. It has one of each kind, and a participant has a cursor for each.
pub(crate) enum SlabKind {
    Nodes,
    Extras,
    Rares,
    Alarms,
    Tickets,
}

impl SlabKind {
    /// How many bytes of wholly free pages are kept for the next burst.
    const fn kept_bytes(self) -> usize {
        match self {
            Self::Nodes => size(1100 << 10, 0),
            _ => size(128 << 10, 0),
        }
    }
}

pub(super) type Cursors = [Cursor; SlabKind::Tickets as usize + 1];

/// A value that remembers its place in its page.
///
/// # Safety
/// `slot` returns the number that [`Slab::store`] gave when the value was made. One collector serves
/// only one slab of each `KIND`.
pub(crate) unsafe trait Slotted {
    const KIND: SlabKind;

    fn slot(&self) -> u8;
}

/// A participant's page, and the slots of it that its guard may hand out.
#[derive(Default)]
pub(super) struct Cursor {
    page: Cell<u64>,
    free: Cell<u64>,
}

/// Owns a value in a slab, as a `Box` does one on the heap. Unless it goes to [`Slab::free`], it is leaked.
#[must_use]
pub(crate) struct SlabBox<T>(NonNull<T>);

impl<T> SlabBox<T> {
    #[inline(always)]
    pub(crate) fn into_raw(self) -> NonNull<T> {
        self.0
    }

    /// # Safety
    /// `raw` came from [`Self::into_raw`], and nothing else uses it from now on.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: NonNull<T>) -> Self {
        Self(raw)
    }
}

impl<T> Deref for SlabBox<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the box owns its slot, and a page outlives its slots in use.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for SlabBox<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the box owns its slot, and a page outlives its slots in use.
        unsafe { self.0.as_mut() }
    }
}

/// Where a value of a slab is, and how far behind it its page's free bits are. It may outlive the value.
#[derive(Clone, Copy)]
pub(crate) struct Hint(u64);

impl Hint {
    #[inline(always)]
    pub(crate) fn of<T: Slotted>(value: &T) -> Self {
        let to_bits = (Page::<T>::SLOTS - usize::from(value.slot())) * size_of::<T>();
        Self(std::ptr::from_ref(value).addr() as u64 | (to_bits as u64) << 48)
    }

    /// Starts to fetch what using the value and freeing it will write.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        let address = self.0 & ptr::ADDRESS;
        prefetch(address);
        prefetch(address + (self.0 >> 48));
    }
}

/// The address of a page: its slots, and after them the word that says which are free.
struct Page<T>(NonNull<T>);

impl<T> Page<T> {
    const FITTING: usize =
        if size_of::<T>() > PAGE_BYTES / 2 { 2 } else { PAGE_BYTES / size_of::<T>() };
    const SLOTS: usize = if Self::FITTING < MOST_SLOTS { Self::FITTING } else { MOST_SLOTS };
    const ALL: u64 = (1 << Self::SLOTS) - 1;
    const HALF: u32 = Self::SLOTS as u32 / 2;
    const BYTES: usize = Self::SLOTS * size_of::<T>() + size_of::<AtomicU64>();

    fn layout() -> Layout {
        Layout::from_size_align(Self::BYTES, align_of::<T>().max(64)).expect("two values fit")
    }

    /// A page with no slot marked as free. It is made in place, since large values could overflow the stack.
    fn new() -> Self {
        // SAFETY: the layout is not empty.
        let raw = NonNull::new(unsafe { alloc(Self::layout()) });
        let page =
            ptr::checked(raw.unwrap_or_else(|| handle_alloc_error(Self::layout())).cast::<T>());
        // SAFETY: the layout has room for the word after the slots, whose size is a multiple of 16.
        unsafe { page.add(Self::SLOTS).cast().write(AtomicU64::new(0)) };
        Self(page)
    }

    /// # Safety
    /// The page is alive, because it is at the caller's cursor, was popped by the caller from the list,
    /// or has a slot in use that the caller owns.
    #[inline(always)]
    unsafe fn free_bits(&self) -> &AtomicU64 {
        // SAFETY: `new` wrote the word there.
        unsafe { self.0.add(Self::SLOTS).cast().as_ref() }
    }

    /// # Safety
    /// No slot is in use, and the page is neither at a cursor that will be used nor in the list.
    unsafe fn free(self) {
        // SAFETY: `new` wrote the word there, and allocated this layout.
        unsafe {
            self.0.add(Self::SLOTS).cast::<AtomicU64>().drop_in_place();
            dealloc(self.0.as_ptr().cast(), Self::layout());
        }
    }
}

// SAFETY: the word is an address.
unsafe impl<T> Packed for Page<T> {
    fn pack(self) -> u64 {
        ptr::to_word(self.0)
    }

    #[inline(always)]
    unsafe fn unpack(word: u64) -> Self {
        // SAFETY: `pack` made the word from a pointer that is not null.
        Self(unsafe { ptr::from_word(word).unwrap_unchecked() })
    }
}

pub(crate) struct Slab<T> {
    list: OnceBox<Fifo<Page<T>>>,
    /// The pages in the list, and those of them that are wholly free. Each may dip below zero.
    listed: CachePadded<(AtomicUsize, AtomicUsize)>,
    values: PhantomData<T>,
}

impl<T: Slotted> Slab<T> {
    pub(crate) fn new() -> Self {
        Self { list: OnceBox::default(), listed: CachePadded::default(), values: PhantomData }
    }

    #[inline(always)]
    fn cursor(participant: &Participant) -> &Cursor {
        &participant.cursors[T::KIND as usize]
    }

    /// Stores the value that `make` builds for a slot.
    #[inline(always)]
    pub(crate) fn store(&self, guard: &Guard<'_>, make: impl FnOnce(u8) -> T) -> SlabBox<T> {
        let cursor = Self::cursor(guard.participant());
        if cursor.free.get() == 0 {
            self.refill(cursor, guard);
        }
        let free = cursor.free.get();
        cursor.free.set(free & (free - 1));
        let slot = free.trailing_zeros();
        // SAFETY: `refill` left a page at the cursor, and clearing the slot's bit made that slot ours.
        unsafe {
            let raw = Page::<T>::unpack(cursor.page.get()).0.add(slot as usize);
            raw.write(make(slot as u8));
            SlabBox(raw)
        }
    }

    #[cold]
    fn refill(&self, cursor: &Cursor, guard: &Guard<'_>) {
        if let Some(page) = ptr::from_word(cursor.page.get()).map(Page::<T>) {
            // SAFETY: the page is at this guard's cursor, and is not used once the update has let it go.
            let free = unsafe { page.free_bits() };
            let loosen = |free: u64| (free.count_ones() < Page::<T>::HALF).then_some(free | LOOSE);
            if free.fetch_update(AcqRel, Acquire, loosen).is_err() {
                return cursor.free.set(free.swap(0, Acquire));
            }
        }
        let (page, free) = match self.unlist(guard) {
            Some(page) => {
                // SAFETY: this thread has just popped the page from the list.
                let free = unsafe { page.free_bits() }.swap(0, Acquire) & Page::<T>::ALL;
                if free == Page::<T>::ALL {
                    self.listed.1.fetch_sub(1, Relaxed);
                }
                (page, free)
            }
            None => (Page::new(), Page::<T>::ALL),
        };
        cursor.page.set(page.pack());
        cursor.free.set(free);
    }

    /// Drops a value of this slab in place, which must not panic, and frees its slot.
    #[inline]
    pub(crate) fn free(&self, value: SlabBox<T>, guard: &Guard<'_>) {
        let slot = value.slot();
        // SAFETY: the box owned the value, which `store` put `slot` places into its page.
        let page = unsafe {
            value.0.drop_in_place();
            Page(value.0.sub(slot.into()))
        };
        let (cursor, bit) = (Self::cursor(guard.participant()), 1 << slot);
        if cursor.page.get() == ptr::to_word(page.0) {
            return cursor.free.set(cursor.free.get() | bit);
        }
        // An addition, as the bit is clear: x86 has one instruction for that, and none for an OR.
        // SAFETY: the slot counts as in use until this addition.
        let free = unsafe { page.free_bits() }.fetch_add(bit, AcqRel) | bit;
        if free == LOOSE | Page::<T>::ALL {
            self.listed.1.fetch_add(1, Relaxed);
            self.trim(guard);
        } else if free & LOOSE != 0 && (free & Page::<T>::ALL).count_ones() == Page::<T>::HALF {
            self.enlist(page, guard);
        }
    }

    fn enlist(&self, page: Page<T>, guard: &Guard<'_>) {
        self.listed.0.fetch_add(1, Relaxed);
        self.list.get_or_default().push(page, guard);
    }

    fn unlist(&self, guard: &Guard<'_>) -> Option<Page<T>> {
        let page = self.list.get()?.pop(guard)?;
        self.listed.0.fetch_sub(1, Relaxed);
        Some(page)
    }

    /// Frees empty pages while they are over a quarter of the list, so that finding one is cheap.
    #[cold]
    fn trim(&self, guard: &Guard<'_>) {
        let kept = const { T::KIND.kept_bytes() / Page::<T>::BYTES } as isize;
        let listed = self.listed.0.load(Relaxed) as isize;
        for _ in 0..listed {
            if self.listed.1.load(Relaxed) as isize <= kept.max(listed / 4) {
                return;
            }
            let Some(page) = self.unlist(guard) else { return };
            // SAFETY: this thread has just popped the page from the list.
            if unsafe { page.free_bits() }.load(Acquire) == LOOSE | Page::<T>::ALL {
                self.listed.1.fetch_sub(1, Relaxed);
                // SAFETY: every slot's bit is set, and the page has left the list.
                unsafe { page.free() };
            } else {
                self.enlist(page, guard);
            }
        }
    }

    /// Frees every page.
    ///
    /// # Safety
    /// Every value has been freed, and the slab is not used again by any thread.
    pub(crate) unsafe fn free_pages(&self, guard: &Guard<'_>) {
        let page_at = |each| ptr::from_word(Self::cursor(each).page.get()).map(Page::<T>);
        let held = guard.collector().iter().filter_map(page_at);
        for page in held.chain(std::iter::from_fn(|| self.unlist(guard))) {
            // SAFETY: with no slot in use, each page is at one cursor or in the list, and so comes once.
            unsafe { page.free() };
        }
    }
}
