//! The line of one group's ready resources in one lane. It exists only while it holds a ticket.
//!
//! Any thread pushes a ticket onto the line's inbox, a stack, with one CAS. Only the holder of the line's
//! own [`GroupTicket`] pops, from a private list that it fills by turning the inbox over. When both are
//! empty it marks the line as dead, and the next push makes another.
//!
//! A ticket that is pushed onto an empty inbox is stored in the word itself. So a group of one resource
//! needs no link, and takes 32 bytes.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Group, Permit};
use crate::Priority;
use crate::parts::epoch::Guard;
use crate::parts::index::{Hash, Index, SHARDS};
use crate::parts::ptr::{self, Packed, Shared};
use crate::parts::record::{Owned, Record};
use crate::parts::slab::{Slab, SlabBox, SlabKind, Slotted};
use crate::raw::entry::Ticket;
use crate::sync::{AcqRel, Acquire, AtomicU64, Cell, prefetch};

// A chain is one word: `EMPTY`, a packed ticket, or the address of a link with `LINK` set.
const EMPTY: u64 = 0;
const LINK: u64 = 4;
/// In the inbox only: the line is on its way out of the index.
const DEAD: u64 = 8;
const SLOT_SHIFT: u32 = 56;

#[repr(align(16))]
struct Link {
    /// A packed ticket, and above it the link's slot in the slab.
    ticket: u64,
    /// The rest of the chain.
    next: u64,
}

// SAFETY: `link` stores the slot that it is given, and a queue has at most one `Lines`.
unsafe impl Slotted for Link {
    const KIND: SlabKind = SlabKind::Tickets;

    fn slot(&self) -> u8 {
        (self.ticket >> SLOT_SHIFT) as u8
    }
}

#[repr(align(16))]
struct Line {
    /// A chain, newest first.
    inbox: AtomicU64,
    group: u64,
    hash: Hash,
    lane: Priority,

    // The rest belongs to the holder of the line's ticket.
    /// A chain of links, oldest first.
    front: Cell<u64>,
    /// Whether one of the group's permits is kept for this line.
    has_permit: Cell<bool>,
    /// How often it was parked since it last had a permit.
    parkings: Cell<u16>,
}

// SAFETY: it has no tail.
unsafe impl Record for Line {}

impl Line {
    #[inline(always)]
    fn serves(&self, group: Group, lane: Priority) -> bool {
        (self.group, self.lane) == (group.number, lane) && self.inbox.load(Acquire) != DEAD
    }
}

/// Where a group's next ticket of one lane goes. The line may have begun or ended since it was looked for.
pub(super) struct Back<'g> {
    group: Group,
    lane: Priority,
    line: Option<Shared<'g, Line>>,
}

/// A line's one place in its lane, and the right to pop from it. The line is not empty.
#[must_use = "the group's resources never run unless its ticket reaches a lane"]
pub(in crate::raw) struct GroupTicket<K, P>(NonNull<Line>, PhantomData<Ticket<K, P>>);

// SAFETY: the word is an address.
unsafe impl<K, P> Packed for GroupTicket<K, P> {
    #[inline(always)]
    fn pack(self) -> u64 {
        ptr::to_word(self.0)
    }

    #[inline(always)]
    unsafe fn unpack(word: u64) -> Self {
        // SAFETY: `pack` made the word from a pointer that is not null.
        Self(unsafe { ptr::from_word(word).unwrap_unchecked() }, PhantomData)
    }
}

impl<K, P> GroupTicket<K, P> {
    #[inline(always)]
    fn line(&self) -> &Line {
        // SAFETY: a line dies only in `keep_unless_empty`, which consumes its ticket.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn lane(&self) -> Priority {
        self.line().lane
    }

    pub(super) fn group(&self) -> Group {
        Group { number: self.line().group, hash: self.line().hash }
    }

    pub(super) fn parkings(&self) -> &Cell<u16> {
        &self.line().parkings
    }

    /// Keeps a permit of this group for the worker that draws the ticket.
    pub(super) fn with_permit(self, permit: Option<Permit>) -> Self {
        self.line().has_permit.set(permit.is_some());
        self
    }

    pub(super) fn take_permit(&mut self) -> Option<Permit> {
        self.line().has_permit.replace(false).then(|| Permit::of(self.group()))
    }
}

pub(in crate::raw) struct Lines<K, P> {
    index: Index<Line>,
    links: Slab<Link>,
    tickets: PhantomData<Ticket<K, P>>,
}

impl<K, P> Lines<K, P> {
    pub(super) fn new() -> Self {
        Self { index: Index::new(), links: Slab::new(), tickets: PhantomData }
    }

    fn link(&self, ticket: u64, next: u64, guard: &Guard<'_>) -> u64 {
        let link = self
            .links
            .store(guard, |slot| Link { ticket: ticket | u64::from(slot) << SLOT_SHIFT, next });
        ptr::to_word(link.into_raw()) | LINK
    }

    /// Takes the first packed ticket off `chain`.
    ///
    /// # Safety
    /// The caller owns the chain.
    #[inline]
    unsafe fn unlink(&self, chain: &mut u64, guard: &Guard<'_>) -> Option<u64> {
        if *chain & LINK == 0 {
            return Some(std::mem::replace(chain, EMPTY)).filter(|&ticket| ticket != EMPTY);
        }
        // SAFETY: `link` made the word from a `SlabBox`, and the chain lets go of it here.
        let link = unsafe { SlabBox::<Link>::from_raw(ptr::from_word(*chain)?) };
        let ticket = link.ticket & ((1 << SLOT_SHIFT) - 1);
        *chain = link.next;
        self.links.free(link, guard);
        Some(ticket)
    }

    /// Starts to fetch what [`Self::back`] reads first.
    #[inline(always)]
    pub(super) fn prefetch(&self, group: Group, guard: &Guard<'_>) {
        self.index.prefetch_slots(group.hash, guard);
    }

    #[inline(always)]
    pub(super) fn back<'g>(
        &'g self,
        group: Group,
        lane: Priority,
        guard: &'g Guard<'_>,
    ) -> Back<'g> {
        Back {
            group,
            lane,
            line: self.index.find(group.hash, |line| line.serves(group, lane), guard),
        }
    }

    /// Puts `ticket` at the back of a line of its lane. If that is new, the caller must put its ticket out.
    #[inline(always)]
    pub(super) fn push<'g>(
        &'g self,
        Back { group, lane, line: mut found }: Back<'g>,
        ticket: Ticket<K, P>,
        guard: &'g Guard<'_>,
    ) -> Option<GroupTicket<K, P>> {
        debug_assert_eq!(ticket.lane(), lane);
        let ticket = ticket.pack();
        loop {
            let line = match found {
                Some(line) => line,
                None => {
                    let new = Line {
                        inbox: AtomicU64::new(ticket),
                        group: group.number,
                        hash: group.hash,
                        lane,
                        front: Cell::new(EMPTY),
                        has_permit: Cell::new(false),
                        parkings: Cell::new(0),
                    };
                    let serves = |line: &Line| line.serves(group, lane);
                    match self.index.insert(group.hash, Owned::new(new, &[]), serves, guard) {
                        Ok(new) => return Some(GroupTicket(new.pointer(), PhantomData)),
                        Err(other) => other,
                    }
                }
            };
            let top = line.inbox.load(Acquire);
            if top != DEAD {
                let mut chain = if top == EMPTY { ticket } else { self.link(ticket, top, guard) };
                if line.inbox.compare_exchange(top, chain, AcqRel, Acquire).is_ok() {
                    return None;
                }
                // SAFETY: the CAS failed, so the first link is still this thread's, and only that is freed.
                unsafe { self.unlink(&mut chain, guard) };
            }
            found = self.back(group, lane, guard).line;
        }
    }

    /// Takes the line's oldest ticket. The line's own ticket comes back if more are waiting.
    #[inline]
    pub(super) fn pop(
        &self,
        held: GroupTicket<K, P>,
        guard: &Guard<'_>,
    ) -> (Ticket<K, P>, Option<GroupTicket<K, P>>) {
        let line = held.line();
        let mut front = line.front.get();
        // SAFETY: the ticket's holder owns the front.
        let ticket = unsafe { self.unlink(&mut front, guard) }.unwrap_or_else(|| {
            let mut chain = line.inbox.swap(EMPTY, AcqRel);
            while let Some(mut link) = ptr::from_word::<Link>(chain).filter(|_| chain & LINK != 0) {
                // SAFETY: the swap gave this thread every link of the inbox.
                let next = &mut unsafe { link.as_mut() }.next;
                (chain, *next, front) = (*next, front, chain);
            }
            // A chain in the inbox ends in the ticket that found the inbox empty.
            assert_ne!(chain, EMPTY, "a line with a ticket is not empty");
            chain
        });
        line.front.set(front);
        if let Some(next) = ptr::from_word::<Link>(front) {
            // SAFETY: the ticket's holder owns the front, which is all links.
            let next = unsafe { next.as_ref() };
            Ticket::<K, P>::prefetch(next.ticket & ptr::ADDRESS);
            prefetch(next.next & ptr::ADDRESS);
        }
        // SAFETY: `push` packed it, and it has just left the line.
        (unsafe { Ticket::unpack(ticket) }, self.keep_unless_empty(held, guard))
    }

    /// Keeps, in order, those of the line's tickets that `keep` gives back.
    pub(super) fn retain(
        &self,
        held: GroupTicket<K, P>,
        keep: impl FnMut(Ticket<K, P>) -> Option<Ticket<K, P>>,
        guard: &Guard<'_>,
    ) -> Option<GroupTicket<K, P>> {
        let line = held.line();
        let (mut front, mut inbox) = (line.front.replace(EMPTY), line.inbox.swap(EMPTY, AcqRel));
        // SAFETY: the holder has taken both chains out of the line, and `push` packed each of their tickets.
        let take =
            |chain: &mut u64| unsafe { self.unlink(chain, guard).map(|word| Ticket::unpack(word)) };
        let newer: Vec<_> = std::iter::from_fn(|| take(&mut inbox)).collect();
        let all = std::iter::from_fn(|| take(&mut front)).chain(newer.into_iter().rev());
        let kept: Vec<_> = all.filter_map(keep).collect();
        line.front.set(
            kept.into_iter().rfold(EMPTY, |next, ticket| self.link(ticket.pack(), next, guard)),
        );
        self.keep_unless_empty(held, guard)
    }

    #[inline]
    fn keep_unless_empty(
        &self,
        held: GroupTicket<K, P>,
        guard: &Guard<'_>,
    ) -> Option<GroupTicket<K, P>> {
        // SAFETY: the line is linked while its ticket exists, and only `remove` below frees it.
        let line = unsafe { Shared::new(held.0, guard) };
        if line.front.get() != EMPTY
            || line.inbox.load(Acquire) != EMPTY
            || line.inbox.compare_exchange(EMPTY, DEAD, AcqRel, Acquire).is_err()
        {
            return Some(held);
        }
        // SAFETY: that CAS set `DEAD`, and the line's only ticket ends here.
        unsafe { self.index.remove(line.hash, line, guard) };
        None
    }

    /// Frees every link.
    ///
    /// # Safety
    /// The queue is being dropped: no other thread is left, and no group's ticket is used again.
    pub(in crate::raw) unsafe fn free_all(&self, guard: &Guard<'_>) {
        for line in (0..SHARDS).flat_map(|shard| self.index.records(shard, guard)) {
            for mut chain in [line.front.get(), line.inbox.load(Acquire)] {
                // SAFETY: nobody else is left to own the chain. A dead line has left the index.
                while unsafe { self.unlink(&mut chain, guard) }.is_some() {}
            }
        }
        // SAFETY: every link was in one of those chains.
        unsafe { self.links.free_pages(guard) };
    }
}
