//! Tickets and places in the idle cache, which keep an entry alive without a guard (rule 1).

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::node::Item;
use super::state::Then;
use super::{Entry, EntryRef, Running, State};
use crate::Priority;
use crate::parts::alarms::Expired;
use crate::parts::epoch::Guard;
use crate::parts::ptr::{self, Packed, Shared};

const GENERATION_SHIFT: u32 = 48;
const REMINDER: u64 = 1 << 56;

/// A resource's place in a lane: its entry's address, the lane, and a generation.
///
/// A ticket cannot be taken out of its lane. When its resource is promoted or removed, the entry counts
/// it as **void** instead, and gives later tickets the next generation. A key that has changed its group
/// can have tickets in two lines, and the generation tells which of them is valid.
///
/// A **reminder** is a ticket that is void from the start. It brings a worker to an entry whose turn was handed
/// over, and never stands in a group's line.
#[must_use = "the resource never runs unless its ticket reaches a lane"]
pub(in crate::raw) struct Ticket<K, P>(u64, PhantomData<NonNull<Entry<K, P>>>);

// SAFETY: the word is an address, two bits below it and nine above.
unsafe impl<K, P> Packed for Ticket<K, P> {
    #[inline(always)]
    fn pack(self) -> u64 {
        self.0
    }

    #[inline(always)]
    unsafe fn unpack(word: u64) -> Self {
        Self(word, PhantomData)
    }

    #[inline(always)]
    fn prefetch(address: u64) {
        Entry::<K, P>::prefetch(address);
    }
}

impl<K, P> Ticket<K, P> {
    /// The ticket that a transition of `entry` has asked for, if it has.
    #[inline(always)]
    pub(super) fn after(then: Then, entry: NonNull<Entry<K, P>>) -> Option<Self> {
        let Then::PushTicket(lane) = then else { return None };
        Some(Self(ptr::to_word(entry) | lane as u64, PhantomData))
    }

    pub(super) fn reminder(entry: NonNull<Entry<K, P>>) -> Self {
        Self(ptr::to_word(entry) | Priority::Normal as u64 | REMINDER, PhantomData)
    }

    #[inline(always)]
    pub(in crate::raw) fn is_reminder(&self) -> bool {
        self.0 & REMINDER != 0
    }

    #[inline(always)]
    pub(super) fn with_generation(self, generation: u8) -> Self {
        Self(self.0 | u64::from(generation) << GENERATION_SHIFT, PhantomData)
    }

    pub(super) fn generation(&self) -> u8 {
        (self.0 >> GENERATION_SHIFT) as u8
    }

    #[inline(always)]
    pub(in crate::raw) fn lane(&self) -> Priority {
        Priority::from_bits(self.0)
    }

    #[inline(always)]
    pub(in crate::raw) fn entry<'g>(&self, guard: &'g Guard<'_>) -> EntryRef<'g, K, P> {
        // SAFETY: `after` or `reminder` made the word from a pointer. The entry counts this ticket, so it is still linked.
        unsafe { Shared::new(ptr::from_word(self.0).unwrap_unchecked(), guard) }
    }

    /// Whether it is a reminder, or its entry has a void ticket in this lane, as far as the last turn has told.
    #[inline]
    pub(in crate::raw) fn looks_void(&self, guard: &Guard<'_>) -> bool {
        self.is_reminder() || self.entry(guard).state().has_void_ticket(self.lane())
    }

    /// Starts the resource's item, if that needs no turn.
    #[inline(always)]
    pub(in crate::raw) fn try_start(self, guard: &Guard<'_>) -> Result<Running<K, P>, Self> {
        let entry = self.entry(guard);
        match entry.word.start(entry.state()) {
            Some(node) => Ok(Running::new(entry, ptr::from_word(node), guard)),
            None => Err(self),
        }
    }
}

/// An entry's place in the idle cache.
#[must_use = "the entry is never freed unless it is told that it has lost its place"]
pub(in crate::raw) struct CachePlace<K, P>(pub(super) NonNull<Entry<K, P>>);

// SAFETY: the word is an address.
unsafe impl<K, P> Packed for CachePlace<K, P> {
    fn pack(self) -> u64 {
        ptr::to_word(self.0)
    }

    unsafe fn unpack(word: u64) -> Self {
        // SAFETY: `pack` made the word from a pointer that is not null.
        Self(unsafe { ptr::from_word(word).unwrap_unchecked() })
    }
}

impl<K, P> CachePlace<K, P> {
    pub(in crate::raw) fn entry<'g>(&self, guard: &'g Guard<'_>) -> EntryRef<'g, K, P> {
        // SAFETY: the entry is `CACHED` until a turn consumes this place, so it is still linked.
        unsafe { Shared::new(self.0, guard) }
    }
}

impl<K, P> Expired<Entry<K, P>> {
    pub(in crate::raw) fn entry<'g>(&self, guard: &'g Guard<'_>) -> EntryRef<'g, K, P> {
        // SAFETY: the entry keeps the alarm's handle until a turn consumes `self`, so it is still linked.
        unsafe { Shared::new(self.owner(), guard) }
    }
}

/// The adds that need no turn. Each returns the ticket that the caller must put out, if there is one.
impl<K, P> EntryRef<'_, K, P> {
    /// Makes a bare item. `None` if the entry is not in `state`, or that does not allow it.
    #[inline(always)]
    pub(in crate::raw) fn try_add_bare(self, state: State) -> Option<Option<Ticket<K, P>>> {
        Some(Ticket::after(self.word.add_bare(state)?, self.pointer()))
    }

    /// Makes a new item of this lane, coalescing or not. It comes back as for [`Self::try_add_bare`].
    #[inline(always)]
    pub(in crate::raw) fn try_add_item(
        self,
        state: State,
        item: Item<P>,
        identity: (Priority, bool),
        may_be_sole: bool,
    ) -> Result<Option<Ticket<K, P>>, Item<P>> {
        let then =
            item.publish(state, |node| self.word.add_item(state, node, identity, may_be_sole))?;
        Ok(Ticket::after(then, self.pointer()))
    }
}
