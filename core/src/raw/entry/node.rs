//! A node: the slot of the slab that holds an item, or a message on its way to an entry's turn.

use std::ptr::NonNull;

use super::extra::{Extra, Rare};
use super::{Entry, State};
use crate::Priority;
use crate::parts::alarms::Alarms;
use crate::parts::epoch::Guard;
use crate::parts::ptr;
use crate::parts::slab::{Slab, SlabBox, SlabKind, Slotted};
use crate::sync::{
    AcqRel, Acquire, AtomicPtr, AtomicU8, AtomicU32, Cell, OnDrop, Release, UnsafeCell, discard,
};

/// All of an item but its payload.
#[derive(Clone, Copy, Default)]
pub(in crate::raw) struct Header {
    pub(in crate::raw) event_id: u64,
    /// When it was added, if anything needs to know; in a running item, when it started.
    pub(in crate::raw) time: u64,
    pub(in crate::raw) lane: Priority,
    pub(in crate::raw) marks: u8,
    pub(in crate::raw) flags: u8,
}

impl Header {
    /// The add found an item to join, so it was not counted as one.
    pub(in crate::raw) const JOINS: u8 = 1;
    /// The item holds a capacity slot.
    pub(in crate::raw) const HAS_SLOT: u8 = 2;
    /// The add or timer does not end a backoff.
    pub(in crate::raw) const RESPECTS_BACKOFF: u8 = 4;
    /// A new item waits for a token from the rate limit.
    pub(in crate::raw) const RATE_LIMITED: u8 = 8;
    /// The add also cancels the backoff of a run that is under way, unless it respects backoff.
    pub(in crate::raw) const SKIPS_BACKOFF: u8 = 16;

    #[inline(always)]
    pub(in crate::raw) fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

// Who is at a running item's payload.
/// A turn is cloning it.
const PEEKING: u8 = 1;
/// Its work has taken it, or a copy of it.
const CLAIMED: u8 = 2;

#[repr(align(16))]
pub(super) struct Node<P> {
    pub(super) next: Cell<Option<NonNull<Self>>>,
    pub(super) header: Cell<Header>,
    payload: UnsafeCell<Option<P>>,
    /// In a running item, the failures of its key so far. Its work reads it while a turn may reset it.
    pub(super) attempts: AtomicU32,
    /// In a running item, whether the next node was gathered into the same run.
    pub(super) leads: Cell<bool>,
    /// Whether it is no item, and its header's `event_id` is the address of a boxed message.
    pub(super) is_message: bool,
    watch: AtomicU8,
    slot: u8,
}

// SAFETY: `Storage::item` stores the slot that it is given, and a queue has one `Storage`.
unsafe impl<P> Slotted for Node<P> {
    const KIND: SlabKind = SlabKind::Nodes;

    fn slot(&self) -> u8 {
        self.slot
    }
}

impl<P> Node<P> {
    /// # Safety
    /// The caller owns the node or has its entry's turn, and the node is not running.
    #[inline(always)]
    pub(super) unsafe fn replace_payload(&self, new: Option<P>) -> Option<P> {
        // SAFETY: by rule 2 nobody else can reach the node, and only a running one's payload is borrowed.
        self.payload.with_mut(|payload| unsafe { payload.replace(new) })
    }

    /// # Safety
    /// The caller borrows the `Running` of this node for as long as it uses the result.
    #[inline(always)]
    pub(super) unsafe fn payload(&self) -> Option<&P> {
        // SAFETY: by rule 3 only `claim` writes it, which needs the `Running` exclusively.
        self.payload.with(|payload| unsafe { (*payload).as_ref() })
    }

    /// A copy of the payload. `None` if its work has claimed it, and so is as good as finished.
    ///
    /// # Safety
    /// The caller has the turn of the node's entry.
    pub(super) unsafe fn peek<K>(&self, storage: &Storage<K, P>) -> Option<Option<P>>
    where
        P: Clone + Sync,
    {
        storage.clone_payload.swap(P::clone as fn(&P) -> P as *mut (), Release);
        // Acquire on failure too: the caller goes on to look for adds that came before the claim.
        self.watch.compare_exchange(0, PEEKING, AcqRel, Acquire).ok()?;
        let _leave = OnDrop(|| _ = self.watch.fetch_and(!PEEKING, Release));
        // SAFETY: that CAS set `PEEKING`, under which `claim` only reads the payload, and `P` is `Sync`.
        Some(self.payload.with(|payload| unsafe { (*payload).clone() }))
    }

    /// Takes the payload of a running item. It cannot wait for a `peek`, so then it takes a copy.
    ///
    /// # Safety
    /// The caller borrows the `Running` of this node exclusively.
    pub(super) unsafe fn claim<K>(&self, storage: &Storage<K, P>) -> Option<P> {
        match self.watch.fetch_or(CLAIMED, AcqRel) {
            // SAFETY: no `peek` is under way, and none starts once `CLAIMED` is set.
            0 => self.payload.with_mut(|payload| unsafe { (*payload).take() }),
            // SAFETY: `peek` stored that function before it set `PEEKING`, and only reads the payload.
            PEEKING => unsafe {
                let clone = storage.clone_payload.load(Acquire);
                self.payload().map(std::mem::transmute::<*mut (), fn(&P) -> P>(clone))
            },
            _ => None,
        }
    }
}

/// An item that is in no inbox and no list. Unless it is posted or freed, it is leaked.
#[must_use]
pub(in crate::raw) struct Item<P>(pub(super) SlabBox<Node<P>>);

impl<P> Item<P> {
    #[inline(always)]
    pub(in crate::raw) fn header(&self) -> Header {
        self.0.header.get()
    }

    #[inline(always)]
    pub(in crate::raw) fn replace_payload(&mut self, new: Option<P>) -> Option<P> {
        // SAFETY: an `Item` owns its node, which is not running.
        unsafe { self.0.replace_payload(new) }
    }

    /// Puts the node on top of the inbox of `state`, if the `transition` to its address succeeds.
    #[inline(always)]
    pub(super) fn publish<T>(
        self,
        state: State,
        transition: impl FnOnce(u64) -> Option<T>,
    ) -> Result<T, Self> {
        self.0.next.set(ptr::from_word(state.inbox()));
        let node = self.0.into_raw();
        // SAFETY: the transition failed, so no other thread has seen the node.
        transition(ptr::to_word(node)).ok_or_else(|| unsafe { Self::from_raw(node) })
    }

    /// # Safety
    /// The node has left every inbox and list, and nothing else uses it from now on.
    #[inline(always)]
    pub(super) unsafe fn from_raw(node: NonNull<Node<P>>) -> Self {
        // SAFETY: every node comes from the `SlabBox` of an `Item`.
        Self(unsafe { SlabBox::from_raw(node) })
    }
}

/// Items that belong to one thread, last in, first out. Those left in it when it is dropped are leaked.
pub(in crate::raw) struct Stack<P>(Option<NonNull<Node<P>>>);

impl<P> Stack<P> {
    #[inline(always)]
    pub(in crate::raw) fn new() -> Self {
        Self(None)
    }

    /// The nodes of the inbox of `state`, with the oldest on top.
    ///
    /// # Safety
    /// The caller has taken that inbox out of its entry. If the oldest node is running, the caller lists
    /// it with [`Self::pop_raw`] before anything else.
    #[inline(always)]
    pub(super) unsafe fn of_inbox(state: State) -> Self {
        let (mut newest_first, mut oldest_first) = (Self(ptr::from_word(state.inbox())), None);
        while let Some(node) = newest_first.pop_raw() {
            // SAFETY: the node has left the inbox, and a running one's work does not read this link.
            unsafe { node.as_ref() }.next.set(oldest_first.replace(node));
        }
        Self(oldest_first)
    }

    #[inline(always)]
    pub(in crate::raw) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline(always)]
    pub(in crate::raw) fn push(&mut self, item: Item<P>) {
        item.0.next.set(self.0);
        self.0 = Some(item.0.into_raw());
    }

    #[inline(always)]
    pub(super) fn pop_raw(&mut self) -> Option<NonNull<Node<P>>> {
        // SAFETY: a node is not freed while it is in the stack.
        self.0.inspect(|top| self.0 = unsafe { top.as_ref() }.next.get())
    }

    #[inline(always)]
    pub(in crate::raw) fn pop(&mut self) -> Option<Item<P>> {
        // SAFETY: the stack owned the node, which has just left it.
        self.pop_raw().map(|node| unsafe { Item::from_raw(node) })
    }
}

/// Where a queue keeps the parts of its entries.
pub(in crate::raw) struct Storage<K, P> {
    pub(super) nodes: Slab<Node<P>>,
    pub(super) extras: Slab<Extra<K, P>>,
    pub(super) rares: Slab<Rare<P>>,
    pub(in crate::raw) alarms: crossbeam_utils::CachePadded<Alarms<Entry<K, P>>>,
    /// `P::clone`, once somebody has asked for a copy of a payload.
    clone_payload: AtomicPtr<()>,
}

impl<K, P> Storage<K, P> {
    pub(in crate::raw) fn new() -> Self {
        Self {
            nodes: Slab::new(),
            extras: Slab::new(),
            rares: Slab::new(),
            alarms: Alarms::new().into(),
            clone_payload: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    #[inline(always)]
    pub(in crate::raw) fn item(
        &self,
        header: Header,
        payload: Option<P>,
        guard: &Guard<'_>,
    ) -> Item<P> {
        Item(self.nodes.store(guard, |slot| Node {
            next: Cell::new(None),
            header: Cell::new(header),
            payload: UnsafeCell::new(payload),
            attempts: AtomicU32::new(0),
            leads: Cell::new(false),
            is_message: false,
            watch: AtomicU8::new(0),
            slot,
        }))
    }

    /// Frees an item and drops its payload.
    #[inline(always)]
    pub(in crate::raw) fn free(&self, mut item: Item<P>, guard: &Guard<'_>) {
        // The payload goes first, so that dropping the node cannot panic.
        if let Some(payload) = item.replace_payload(None) {
            discard(payload);
        }
        self.nodes.free(item.0, guard);
    }

    /// Frees an item and returns its payload.
    #[cold]
    pub(in crate::raw) fn unpack(&self, mut item: Item<P>, guard: &Guard<'_>) -> Option<P> {
        let payload = item.replace_payload(None);
        self.free(item, guard);
        payload
    }
}
