//! Work that has started: an item, and the events that were gathered into its run.

use std::ptr::NonNull;

use super::node::{Header, Item, Node, Storage};
use super::{Ended, Entry, EntryRef, Ticket};
use crate::Priority;
use crate::parts::counters::Count;
use crate::parts::epoch::{Guard, Number};
use crate::parts::ptr::{self, ADDRESS, Shared};
use crate::raw::Core;
use crate::sync::{Relaxed, contain};

const NUMBER_SHIFT: u32 = 48;
const MARKS_SHIFT: u32 = 56;

/// What a finish without a turn leaves to its caller: an item to free, and a hold to put in its place.
type Finished<K, P> = (Option<Item<P>>, Ended<K, P>);

/// It keeps its entry alive (rule 1) and borrows its nodes (rule 3).
///
/// It is two words, so that it is passed in registers. The rest is in the first node.
#[must_use = "the resource never runs again unless its work gets a verdict"]
pub(crate) struct Running<K, P> {
    entry: NonNull<Entry<K, P>>,
    /// The first node's address or zero, a participant's number, and the marks for what follows.
    word: u64,
}

// SAFETY: it shares the key and, by rule 3, owns the payloads.
unsafe impl<K: Send + Sync, P: Send> Send for Running<K, P> {}
// SAFETY: `&self` gives out `&K` and `&P`, and otherwise only reads.
unsafe impl<K: Sync, P: Sync> Sync for Running<K, P> {}

impl<K, P> Running<K, P> {
    /// For the thread whose transition or turn has just started the item. Counting it here keeps the queue
    /// alive for it: see `raw::lifetime`.
    #[inline(always)]
    pub(super) fn new(
        entry: EntryRef<'_, K, P>,
        node: Option<NonNull<Node<P>>>,
        guard: &Guard<'_>,
    ) -> Self {
        guard.count(Count::Started);
        let word = node.map_or(0, ptr::to_word) | u64::from(guard.number()) << NUMBER_SHIFT;
        Self { entry: entry.pointer(), word }
    }

    pub(super) fn set_node(&mut self, node: NonNull<Node<P>>) {
        self.word = self.word & !ADDRESS | ptr::to_word(node);
    }

    #[inline(always)]
    fn node(&self) -> Option<&Node<P>> {
        // SAFETY: the node is running until a call consumes `self`, and a running node is not freed.
        ptr::from_word(self.word).map(|node| unsafe { node.as_ref() })
    }

    /// The first node, or `None` for a bare item, and then those that were gathered.
    #[inline]
    fn nodes(&self) -> impl Iterator<Item = Option<&Node<P>>> {
        std::iter::successors(Some(self.node()), |node| {
            let next = node.filter(|node| node.leads.get())?.next.get()?;
            // SAFETY: `Turn::gather` set `leads` when it made the next node a running one too, and no turn
            // changes a link between two running nodes.
            Some(Some(unsafe { next.as_ref() }))
        })
    }

    #[inline(always)]
    pub(in crate::raw) fn entry<'g>(&self, guard: &'g Guard<'_>) -> EntryRef<'g, K, P> {
        // SAFETY: the entry is `RUNNING` until a call consumes `self`, so it is still linked.
        unsafe { Shared::new(self.entry, guard) }
    }

    #[inline(always)]
    pub(in crate::raw) fn header(&self) -> Header {
        self.node().map_or_else(Header::default, |node| node.header.get())
    }

    pub(in crate::raw) fn headers(&self) -> impl Iterator<Item = Header> {
        self.nodes().map(|node| node.map_or_else(Header::default, |node| node.header.get()))
    }

    /// A participant that the worker has had lately, and so is unlikely to share. It exists already, so
    /// the last handle's flag reaches it.
    #[inline(always)]
    pub(in crate::raw) fn participant(&self) -> Number {
        (self.word >> NUMBER_SHIFT) as Number
    }

    #[inline(always)]
    pub(crate) fn key(&self) -> &K {
        // SAFETY: the entry is `RUNNING` until a call consumes `self`.
        unsafe { self.entry.as_ref() }.key()
    }

    #[inline(always)]
    pub(crate) fn payload(&self) -> Option<&P> {
        // SAFETY: the result borrows `self`, which is the node's work.
        self.node().and_then(|node| unsafe { node.payload() })
    }

    #[inline]
    pub(crate) fn items(&self) -> impl Iterator<Item = (u64, Option<&P>)> {
        // SAFETY: the result borrows `self`, which is the work of each of its nodes.
        let item = |node| (Node::event_id(node), unsafe { Node::payload(node) });
        self.nodes().map(move |node| node.map_or((0, None), item))
    }

    #[inline(always)]
    pub(crate) fn event_id(&self) -> u64 {
        self.header().event_id
    }

    pub(crate) fn lane(&self) -> Priority {
        self.header().lane
    }

    pub(crate) fn marks(&self) -> u8 {
        self.headers().fold(0, |marks, header| marks | header.marks)
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.node().map_or(0, |node| node.attempts.load(Relaxed))
    }

    /// Adds marks for the retry or the requeue.
    pub(crate) fn mark(&mut self, marks: u8) {
        self.word |= u64::from(marks) << MARKS_SHIFT;
    }

    pub(in crate::raw) fn new_marks(&self) -> u8 {
        (self.word >> MARKS_SHIFT) as u8
    }

    /// The key, and each item's payload as it is asked for. The caller then ends the work for good.
    pub(in crate::raw) fn claim_payloads<'a>(
        &'a mut self,
        storage: &'a Storage<K, P>,
    ) -> (&'a K, impl Iterator<Item = Option<P>>) {
        // SAFETY: the result borrows `self` exclusively, so no payload is borrowed.
        let claim = |node: &Node<P>| contain(|| unsafe { node.claim(storage) }).flatten();
        (self.key(), self.nodes().map(move |node| node.and_then(claim)))
    }

    /// Ends work that has no node, if that needs no turn. Returns the ticket for the resource's next item.
    #[inline(always)]
    pub(in crate::raw) fn try_finish_bare(self) -> Result<Option<Ticket<K, P>>, Self> {
        // SAFETY: the entry is `RUNNING` until the CAS in `finish_bare`, which is the last use of this. It
        // borrows only the atomic word, since the entry may be freed as soon as that has changed.
        let word = unsafe { &(*self.entry.as_ptr()).word };
        match word.finish_bare(word.load()) {
            Some(then) => Ok(Ticket::after(then, self.entry)),
            None => Err(self),
        }
    }

    /// Ends work on the entry's last item, if that needs no turn. Returns a sole item for the caller to
    /// free. An entry outside the cache is unlinked, unless `cache` wants it.
    #[inline(always)]
    pub(in crate::raw) fn try_finish_last(
        self,
        core: &Core<K, P>,
        cache: impl FnOnce(&Entry<K, P>) -> bool,
        guard: &Guard<'_>,
    ) -> Result<Finished<K, P>, Self> {
        let entry = self.entry(guard);
        let state = entry.state();
        let Some(then) = entry.word.finish_last(state, || cache(&entry)) else { return Err(self) };
        // SAFETY: `finish_last` took the node out of the inbox, and this consumes its work.
        let item = ptr::from_word(state.inbox()).map(|node| unsafe { Item::from_raw(node) });
        // SAFETY: `finish_last` has just given `then` for this entry.
        Ok((item, unsafe { Ended::after(then, entry, core, guard) }))
    }
}

impl<P> Node<P> {
    fn event_id(&self) -> u64 {
        self.header.get().event_id
    }
}
