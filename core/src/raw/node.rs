//! What a slot of the slab holds: an item, or a message to an entry's turn.

use super::Core;
use crate::Priority;
use crate::parts::epoch::Guard;
use crate::parts::ptr::Ptr;
use crate::parts::slab::{SlabKind, Slotted};
use crate::sync::{
    AcqRel, AtomicU8, AtomicU32, Cell, OnDrop, Relaxed, Release, UnsafeCell, discard,
};

#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum Kind {
    /// An item, or with `JOINS` an add that joins one. `value` is the EventID.
    #[default]
    Item,
    /// The running item has ended for good.
    Done,
    /// The running item goes back until the time in `value`.
    Retry,
    /// Sets the timer to the time in `value`, unless it is set earlier.
    SetTimer,
    MoveTimer,
    CancelTimer,
    /// The entry's alarm has rung.
    Ring,
    /// A worker drew a ticket of `lane` while the turn was taken.
    Ticket,
    ResetAttempts,
    /// The entry has lost its place in the idle cache.
    Evict,
    /// Asks for nothing but a turn, which frees an idle entry.
    Nothing,
}

/// The add found an item to join, so it was not counted as one.
pub(super) const JOINS: u8 = 1;
/// The item holds a capacity slot.
pub(super) const SLOT: u8 = 2;
/// The add or timer does not end a backoff.
pub(super) const PATIENT: u8 = 4;
/// A new item waits for a token from the rate limit.
pub(super) const METERED: u8 = 8;
/// The add also cancels the backoff of a run that is under way, unless it is `PATIENT`.
pub(super) const URGENT: u8 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    pub(super) kind: Kind,
    pub(super) lane: Priority,
    pub(super) marks: u8,
    pub(super) flags: u8,
    pub(super) value: u64,
    /// When it was posted, if anything needs to know; in a running item, when it started.
    pub(super) time: u64,
}

impl Header {
    pub(super) fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub(super) fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

// Who is at a running item's payload.
const UNWATCHED: u8 = 0;
const PEEKING: u8 = 1;
const CLAIMED: u8 = 2;

#[repr(align(16))]
pub(super) struct Node<P> {
    pub(super) next: Cell<Option<Ptr<Self>>>,
    pub(super) note: Cell<Header>,
    payload: UnsafeCell<Option<P>>,
    /// In a running item, the failures of its key so far. Its `Work` reads it while a turn may reset it.
    pub(super) attempts: AtomicU32,
    watch: AtomicU8,
    slot: u8,
}

impl<P> Slotted for Node<P> {
    const KIND: SlabKind = SlabKind::Nodes;

    fn slot(&self) -> u8 {
        self.slot
    }
}

impl<P> Node<P> {
    #[inline(always)]
    pub(super) fn edit(&self, edit: impl FnOnce(&mut Header)) {
        let mut note = self.note.get();
        edit(&mut note);
        self.note.set(note);
    }

    /// # Safety
    /// The node is the caller's by rule 2, and is not running.
    #[inline(always)]
    pub(super) unsafe fn replace_payload(&self, new: Option<P>) -> Option<P> {
        // SAFETY: the caller's promise.
        self.payload.with_mut(|payload| unsafe { payload.replace(new) })
    }

    /// # Safety
    /// The caller is the `Work` of this node, for as long as it uses the result.
    #[inline(always)]
    pub(super) unsafe fn payload(&self) -> Option<&P> {
        // SAFETY: rule 3.
        self.payload.with(|payload| unsafe { (*payload).as_ref() })
    }

    /// A copy of the payload. `None` if its `Work` has claimed it, and so is as good as finished.
    ///
    /// # Safety
    /// The caller has the turn, and has stored `P::clone` for [`Self::claim`].
    pub(super) unsafe fn peek(&self) -> Option<Option<P>>
    where
        P: Clone + Sync,
    {
        self.watch.compare_exchange(UNWATCHED, PEEKING, AcqRel, Relaxed).ok()?;
        let _leave =
            OnDrop(|| _ = self.watch.compare_exchange(PEEKING, UNWATCHED, Release, Relaxed));
        // SAFETY: while the node is `PEEKING`, its `Work` only reads the payload.
        Some(self.payload.with(|payload| unsafe { (*payload).clone() }))
    }

    /// Takes the payload of a running item. It cannot wait for a `peek`, so then it takes a `copy`.
    ///
    /// # Safety
    /// The caller is the `Work` of this node, holds no reference to the payload, and ends the item for
    /// good even if `copy` panics.
    pub(super) unsafe fn claim(&self, copy: impl FnOnce(&P) -> P) -> Option<P> {
        if self.watch.swap(CLAIMED, AcqRel) == PEEKING {
            // SAFETY: the caller's promise.
            return unsafe { self.payload() }.map(copy);
        }
        // SAFETY: rule 3, and no `peek` starts now.
        self.payload.with_mut(|payload| unsafe { (*payload).take() })
    }
}

impl<K, P> Core<K, P> {
    #[inline(always)]
    pub(super) fn node(&self, note: Header, payload: Option<P>, guard: &Guard<'_>) -> Ptr<Node<P>> {
        self.slab.store(guard, |slot| Node {
            next: Cell::new(None),
            note: Cell::new(note),
            payload: UnsafeCell::new(payload),
            attempts: AtomicU32::new(0),
            watch: AtomicU8::new(UNWATCHED),
            slot,
        })
    }

    /// Frees a node and returns its payload.
    ///
    /// # Safety
    /// As for [`Self::free`].
    #[cold]
    pub(super) unsafe fn unpack(&self, node: Ptr<Node<P>>, guard: &Guard<'_>) -> Option<P> {
        // SAFETY: the caller's promise.
        unsafe {
            let payload = node.replace_payload(None);
            self.free(node, guard);
            payload
        }
    }

    /// Frees a node and drops its payload.
    ///
    /// # Safety
    /// The node is the caller's by rule 2, and no copy of the pointer is used again.
    #[inline(always)]
    pub(super) unsafe fn free(&self, node: Ptr<Node<P>>, guard: &Guard<'_>) {
        // SAFETY: the caller's promise.
        if let Some(payload) = unsafe { node.replace_payload(None) } {
            discard(payload);
        }
        // SAFETY: the caller's promise; and with no payload, dropping the node cannot panic.
        unsafe { self.slab.free(node, guard) };
    }
}

/// Walks a stack of nodes from its top. Each may be relinked or freed once it is yielded.
#[inline(always)]
pub(super) fn unstack<P>(mut top: Option<Ptr<Node<P>>>) -> impl Iterator<Item = Ptr<Node<P>>> {
    std::iter::from_fn(move || top.inspect(|node| top = node.next.get()))
}

/// Walks an inbox in the order in which it was posted.
#[inline(always)]
pub(super) fn oldest_first<P>(top: Option<Ptr<Node<P>>>) -> impl Iterator<Item = Ptr<Node<P>>> {
    unstack(unstack(top).fold(None, |newer, node| {
        node.next.set(newer);
        Some(node)
    }))
}

/// A ring of nodes, held by its last one.
pub(super) struct List<P>(Cell<Option<Ptr<Node<P>>>>);

impl<P> List<P> {
    pub(super) fn new() -> Self {
        Self(Cell::new(None))
    }

    #[inline(always)]
    pub(super) fn last(&self) -> Option<Ptr<Node<P>>> {
        self.0.get()
    }

    #[inline(always)]
    pub(super) fn first(&self) -> Option<Ptr<Node<P>>> {
        self.last()?.next.get()
    }

    #[inline(always)]
    pub(super) fn push_front(&self, node: Ptr<Node<P>>) {
        let last = self.last().unwrap_or(node);
        node.next.set(last.next.get());
        last.next.set(Some(node));
        self.0.set(Some(last));
    }

    #[inline(always)]
    pub(super) fn push_back(&self, node: Ptr<Node<P>>) {
        self.push_front(node);
        self.0.set(Some(node));
    }

    #[inline(always)]
    pub(super) fn pop(&self) -> Option<Ptr<Node<P>>> {
        self.remove_after(self.last()?)
    }

    /// Takes out the node that follows `before` in the ring.
    #[inline(always)]
    pub(super) fn remove_after(&self, before: Ptr<Node<P>>) -> Option<Ptr<Node<P>>> {
        let node = before.next.get()?;
        before.next.set(node.next.get());
        if self.last() == Some(node) {
            self.0.set((before != node).then_some(before));
        }
        Some(node)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Ptr<Node<P>>> {
        let last = self.last();
        std::iter::successors(self.first(), move |node| {
            node.next.get().filter(|_| Some(*node) != last)
        })
    }
}
