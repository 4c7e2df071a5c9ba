//! An entry's state word: its flags, and the top of its inbox.

use super::node::Node;
use crate::Priority;
use crate::parts::ptr::{ADDRESS, Ptr};

/// Some thread has the turn. Only promises may change until it gives the turn up.
pub(super) const TURN: u64 = 1 << 0;
/// The entry is on its way out of the index. Nothing changes any more.
pub(super) const DEAD: u64 = 1 << 1;
/// The entry has a place in the idle cache.
pub(super) const CACHED: u64 = 1 << 2;
/// The entry has a valid ticket, in the lane of `TICKET_LANE`.
pub(super) const QUEUED: u64 = 1 << 3;
/// Promise: a coalescing item is pending, in the lane of `ITEM_LANE`.
pub(super) const DIRTY: u64 = 1 << 48;
/// The coalescing item has no node: it is first in line, in the normal lane, and carries nothing.
pub(super) const BARE: u64 = 1 << 49;
/// An item is running.
pub(super) const RUNNING: u64 = 1 << 50;
/// The running item has a node: the first in the entry's list or, without `LISTED`, the oldest in its inbox.
pub(super) const FIRST_RUNS: u64 = 1 << 51;
/// Promise: the pending items may be held back by a backoff or a debounce.
pub(super) const WAITING: u64 = 1 << 52;
/// Promise: the resource's timer is set.
pub(super) const TIMER: u64 = 1 << 53;
/// The entry's list of nodes is not empty.
pub(super) const LISTED: u64 = 1 << 54;
/// The entry has an `Extra`.
pub(super) const EXTRA: u64 = 1 << 55;
/// The entry's only item, pending or running, is the one node in its inbox, and it has no `Extra`.
pub(super) const SOLE: u64 = 1 << 60;
const ITEM_SHIFT: u32 = 56;
const TICKET_SHIFT: u32 = 58;
const ITEM_LANE: u64 = 3 << ITEM_SHIFT;
const TICKET_LANE: u64 = 3 << TICKET_SHIFT;
/// The inbox is not empty.
const INBOX: u64 = ADDRESS;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct State(pub(super) u64);

impl State {
    #[inline(always)]
    pub(super) fn has(self, any_of: u64) -> bool {
        self.0 & any_of != 0
    }

    #[inline(always)]
    pub(super) fn with(self, flags: u64) -> Self {
        Self(self.0 | flags)
    }

    #[inline(always)]
    pub(super) fn with_if(self, wanted: bool, flags: u64) -> Self {
        self.with(if wanted { flags } else { 0 })
    }

    #[inline(always)]
    pub(super) fn without(self, flags: u64) -> Self {
        Self(self.0 & !flags)
    }

    pub(super) fn has_mail(self) -> bool {
        self.has(INBOX)
    }

    /// The newest node in the inbox. Only a thread whose CAS took it out, or started it, may follow the pointer.
    #[inline(always)]
    pub(super) fn inbox<P>(self) -> Option<Ptr<Node<P>>> {
        // SAFETY: rule 2.
        unsafe { Ptr::from_bits(self.0) }
    }

    /// The state with `node` on top of the inbox.
    #[inline(always)]
    pub(super) fn posting<P>(self, node: Ptr<Node<P>>) -> Self {
        Self(self.without(INBOX | SOLE).0 | node.bits())
    }

    /// The state of a thread that has the turn, and has taken the inbox out.
    #[inline(always)]
    pub(super) fn in_turn(self) -> Self {
        self.without(INBOX | SOLE).with(TURN)
    }

    #[inline(always)]
    pub(super) fn ticket(self) -> Option<Priority> {
        self.has(QUEUED).then(|| Priority::from_bits(self.0 >> TICKET_SHIFT))
    }

    #[inline(always)]
    pub(super) fn queued(self, lane: Priority) -> Self {
        Self(self.0 & !TICKET_LANE | QUEUED | (lane as u64) << TICKET_SHIFT)
    }

    /// Promises a coalescing item in `lane` or a higher one.
    #[inline(always)]
    pub(super) fn dirty(self, lane: Priority) -> Self {
        Self(self.0 & !ITEM_LANE | DIRTY | (self.0 & ITEM_LANE).max((lane as u64) << ITEM_SHIFT))
    }

    #[inline(always)]
    pub(super) fn clean(self) -> Self {
        self.without(DIRTY | BARE | ITEM_LANE)
    }

    /// Whether an add in `lane` that carries nothing would change nothing.
    #[inline(always)]
    pub(super) fn absorbs(self, lane: Priority, respects_backoff: bool) -> bool {
        self.has(DIRTY)
            && self.0 & ITEM_LANE >= (lane as u64) << ITEM_SHIFT
            && (respects_backoff || !self.has(WAITING))
    }

    /// Whether the flags tell all there is to know: no turn, no node and no `Extra`.
    #[inline(always)]
    pub(super) fn is_plain(self) -> bool {
        !self.has(TURN | DEAD | INBOX | LISTED | EXTRA)
    }

    /// The state after a new item in `lane`, if that needs no turn: nothing is held back or promoted.
    /// The caller owes a ticket if `QUEUED` is new.
    #[inline(always)]
    pub(super) fn scheduling(self, lane: Priority) -> Option<Self> {
        match self.ticket() {
            _ if self.has(TURN | WAITING) => None,
            _ if self.has(RUNNING) => Some(self),
            Some(ticket) => (ticket >= lane).then_some(self),
            None => Some(self.queued(lane)),
        }
    }

    /// Whether the entry has no item, running work, timer or turn.
    #[inline(always)]
    pub(super) fn is_idle(self) -> bool {
        self.without(CACHED) == Self(0)
    }

    /// The state after the holder of a ticket starts the sole item, which stays in the inbox.
    #[inline(always)]
    pub(super) fn starting_sole(self) -> Option<Self> {
        self.has(SOLE)
            .then(|| self.clean().without(QUEUED | TICKET_LANE).with(RUNNING | FIRST_RUNS))
    }

    /// The state after the sole item's work ends, if that needs no turn. The caller then owns its node.
    #[inline(always)]
    pub(super) fn finishing_sole(self) -> Option<Self> {
        (self.has(SOLE) && self.has(CACHED)).then_some(Self(CACHED))
    }

    /// The state after the holder of a ticket starts a bare item, if that needs no turn.
    #[inline(always)]
    pub(super) fn starting_bare(self) -> Option<Self> {
        self.is_plain().then(|| self.clean().without(QUEUED | TICKET_LANE).with(RUNNING))
    }

    /// The state after bare work ends, if that needs no turn. The caller owes a ticket if it is `QUEUED`.
    #[inline(always)]
    pub(super) fn finishing_bare(self) -> Option<Self> {
        let stopped = self.without(RUNNING);
        match self.is_plain() {
            true if self.has(BARE) => Some(stopped.queued(Priority::Normal)),
            true if self.has(CACHED) => Some(stopped),
            _ => None,
        }
    }
}
