//! An entry's list of items: first those that run, and then those that are pending.
//!
//! It is a ring, held by its last node. Nothing here frees a node or hands one out while it runs (rule 3).

use std::ptr::NonNull;

use super::node::{Header, Item, Node, Stack};
use super::{Running, Ticket, Turn};
use crate::Priority;
use crate::sync::Relaxed;

/// A list up to this length is walked to count it. A longer one keeps a count from then on.
const WALKED: usize = crate::sync::size(16, 2);

type Pointer<P> = NonNull<Node<P>>;

/// The ring. Every `Pointer` in this block and the next is that of a listed node.
impl<K, P> Turn<'_, K, P> {
    #[inline(always)]
    fn node(&self, listed: Pointer<P>) -> &Node<P> {
        // SAFETY: a listed node leaves the list only through `unlink_after`, which needs `&mut self`.
        unsafe { listed.as_ref() }
    }

    #[inline(always)]
    fn first(&self) -> Option<Pointer<P>> {
        self.node(self.private().last?).next.get()
    }

    #[inline(always)]
    fn after(&self, node: Pointer<P>) -> Option<Pointer<P>> {
        self.node(node).next.get().filter(|_| Some(node) != self.private().last)
    }

    fn from(&self, first: Option<Pointer<P>>) -> impl Iterator<Item = &Node<P>> {
        std::iter::successors(first, |&node| self.after(node)).map(|node| self.node(node))
    }

    #[inline(always)]
    fn last_running(&self) -> Option<Pointer<P>> {
        self.holds
            .first_runs()
            .then(|| self.rare().and_then(|rare| rare.last_gathered).or(self.first()))?
    }

    #[inline(always)]
    fn first_pending(&self) -> Option<Pointer<P>> {
        self.last_running().map_or_else(|| self.first(), |running| self.after(running))
    }

    /// # Safety
    /// The node belongs to this entry from now on, and is in no list.
    #[inline(always)]
    unsafe fn link_first(&mut self, node: Pointer<P>) {
        let last = *self.private_mut().last.get_or_insert(node);
        self.node(node).next.set(self.node(last).next.get());
        self.node(last).next.set(Some(node));
    }

    /// # Safety
    /// As for [`Self::link_first`].
    #[inline(always)]
    pub(super) unsafe fn link_last(&mut self, node: Pointer<P>) {
        // SAFETY: the node is in no list.
        unsafe { self.link_first(node) };
        self.private_mut().last = Some(node);
    }

    /// Takes out the node that follows `before` in the ring.
    ///
    /// # Safety
    /// That node is not running.
    #[inline(always)]
    unsafe fn unlink_after(&mut self, before: Pointer<P>) -> Item<P> {
        let node = self.node(before).next.get().expect("a ring has no end");
        self.node(before).next.set(self.node(node).next.get());
        let lane = self.node(node).header.get().lane;
        let private = self.private_mut();
        if private.last == Some(node) {
            private.last = (before != node).then_some(before);
        }
        private.joinable.take_if(|joinable| *joinable == node);
        if let Some(rare) = self.rare_mut() {
            rare.before_joinable.take_if(|before| *before == node);
            rare.by_lane[lane as usize] = rare.by_lane[lane as usize].saturating_sub(1);
        }
        // SAFETY: the node has left the ring, and no pointer to it is left in the private part.
        unsafe { Item::from_raw(node) }
    }

    #[inline(always)]
    fn counts(&self) -> Option<[u32; 3]> {
        self.rare().map(|rare| rare.by_lane).filter(|&counts| counts != [0; 3])
    }

    /// Starts to count the nodes, which all share one lane. The counts last until the list is empty.
    #[cold]
    fn start_counting(&mut self, shared: Priority) {
        self.rare_or_new().by_lane[shared as usize] = self.from(self.first()).count() as u32;
    }

    /// Records that a node of `lane` is about to be listed.
    #[inline(always)]
    fn count_in(&mut self, lane: Priority) {
        if self.counts().is_none() {
            let Some(shared) = self.top_lane().filter(|&shared| shared != lane) else { return };
            self.start_counting(shared);
        }
        self.rare_or_new().by_lane[lane as usize] += 1;
    }

    /// The lane of the highest listed item.
    #[inline(always)]
    pub(super) fn top_lane(&self) -> Option<Priority> {
        match self.counts() {
            Some(counts) => Priority::ALL.into_iter().find(|&lane| counts[lane as usize] != 0),
            None => self.private().last.map(|last| self.node(last).header.get().lane),
        }
    }

    /// Gives the running item a node if it is bare, and returns the node.
    fn running_node(&mut self) -> Pointer<P> {
        if !self.holds.first_runs() {
            self.holds.run_first();
            let item = self.core.storage.item(Header::default(), None, self.guard);
            self.count_in(Priority::Normal);
            // SAFETY: the node is new.
            unsafe { self.link_first(item.0.into_raw()) };
        }
        self.first().expect("the running item is listed")
    }

    /// Takes the running nodes back from `work`. They are the first in the list; this returns their number.
    #[inline(always)]
    fn stop(&mut self, work: Running<K, P>) -> u32 {
        assert!(work.entry(self.guard).pointer() == self.entry.pointer());
        let gathered = self.rare_mut().map_or(0, |rare| {
            (rare.last_gathered, rare.before_joinable) = (None, None);
            std::mem::take(&mut rare.gathered)
        });
        let nodes = u32::from(self.holds.first_runs()) + gathered;
        self.holds.stop_running();
        nodes
    }
}

/// Pending items.
impl<K, P> Turn<'_, K, P> {
    #[inline(always)]
    pub(in crate::raw) fn has_pending(&self) -> bool {
        self.first_pending().is_some()
    }

    pub(in crate::raw) fn pending(&self) -> impl Iterator<Item = Header> {
        self.from(self.first_pending()).map(|node| node.header.get())
    }

    /// Their number, in amortised constant time.
    pub(in crate::raw) fn count_pending(&mut self) -> usize {
        if self.counts().is_none() {
            match (self.pending().take(WALKED).count(), self.top_lane()) {
                (WALKED, Some(shared)) => self.start_counting(shared),
                (few, _) => return few,
            }
        }
        let running =
            u32::from(self.holds.first_runs()) + self.rare().map_or(0, |rare| rare.gathered);
        (self.counts().into_iter().flatten().sum::<u32>() - running) as usize
    }

    /// Puts `item` behind the others. If it is coalescing, no other such item may be pending.
    #[inline(always)]
    pub(in crate::raw) fn list(&mut self, item: Item<P>) {
        let (header, node) = (item.header(), item.0.into_raw());
        self.count_in(header.lane);
        if header.event_id == 0 {
            debug_assert!(self.private().joinable.is_none());
            self.private_mut().joinable = Some(node);
            if self.holds.running() {
                self.note_before_joinable();
            }
        }
        // SAFETY: the `Item` owned the node.
        unsafe { self.link_last(node) };
    }

    /// If the running item is coalescing and goes back, it takes the pending one in. That one must then
    /// come out of the middle of the list, which takes the node before it.
    fn note_before_joinable(&mut self) {
        let (last, running) =
            (self.private().last, self.first().filter(|_| self.holds.first_runs()));
        if last != running && running.is_none_or(|node| self.node(node).header.get().event_id == 0)
        {
            self.rare_or_new().before_joinable = last;
        }
    }

    /// The pending coalescing item.
    #[inline(always)]
    pub(in crate::raw) fn joinable(&self) -> Option<Header> {
        self.private().joinable.map(|node| self.node(node).header.get())
    }

    /// Gives the pending coalescing item a new lane, marks and flags, and the payload of `newer` if that has
    /// one. The payload that is replaced goes to `newer`.
    #[inline]
    pub(in crate::raw) fn update_joinable(&mut self, header: Header, newer: &mut Item<P>) {
        let Some(item) = self.private().joinable else { return };
        let old = self.node(item).header.replace(Header { event_id: 0, ..header });
        if old.lane != header.lane
            && (self.counts().is_some() || self.first() != self.private().last)
        {
            if self.counts().is_none() {
                self.start_counting(old.lane);
            }
            let by_lane = &mut self.rare_or_new().by_lane;
            by_lane[old.lane as usize] -= 1;
            by_lane[header.lane as usize] += 1;
        }
        if let Some(payload) = newer.replace_payload(None) {
            // SAFETY: this is the turn, and `start` clears `joinable` before that item runs.
            newer.replace_payload(unsafe { self.node(item).replace_payload(Some(payload)) });
        }
    }

    pub(in crate::raw) fn pop_pending(&mut self) -> Option<Item<P>> {
        self.first_pending()?;
        let before = self.last_running().or(self.private().last)?;
        // SAFETY: the node after the last running one, or the first if none runs, is pending.
        Some(unsafe { self.unlink_after(before) })
    }

    /// A copy of the payload of the first item with this EventID, among the `running` and pending ones or only
    /// the pending. `None` if that item's work has claimed its payload, and so is as good as finished.
    pub(in crate::raw) fn copy_payload(&self, event_id: u64, running: bool) -> Option<Option<P>>
    where
        P: Clone + Sync,
    {
        let runs_bare =
            running && event_id == 0 && self.holds.running() && !self.holds.first_runs();
        let mut nodes = self.from(if running { self.first() } else { self.first_pending() });
        match nodes.find(|node| node.header.get().event_id == event_id) {
            // SAFETY: this is the turn.
            Some(node) if !runs_bare => unsafe { node.peek(&self.core.storage) },
            _ => Some(None),
        }
    }
}

/// Running items.
impl<K, P> Turn<'_, K, P> {
    /// The first running item, unless it is bare.
    pub(in crate::raw) fn running(&self) -> Option<Header> {
        self.first().filter(|_| self.holds.first_runs()).map(|node| self.node(node).header.get())
    }

    /// Whether the first item is the coalescing one, which must be closed before it starts.
    #[inline(always)]
    pub(in crate::raw) fn first_is_joinable(&self) -> bool {
        self.private().joinable.is_some() && self.private().joinable == self.first()
    }

    /// Spends the valid `ticket` to start the first item at `now`. Also returns its header from before.
    #[inline(always)]
    pub(in crate::raw) fn start(
        &mut self,
        ticket: Ticket<K, P>,
        now: u64,
    ) -> (Running<K, P>, Header) {
        assert!(
            ticket.entry(self.guard).pointer() == self.entry.pointer() && !self.holds.running()
        );
        assert!(self.holds.take_ticket() == Some(ticket.lane()));
        let first = self.first().expect("a valid ticket has an item");
        self.private_mut().joinable.take_if(|joinable| *joinable == first);
        self.holds.run_first();
        let node = self.node(first);
        let header = node.header.get();
        node.header.set(Header { flags: 0, time: now, ..header });
        node.attempts.store(self.extra().map_or(0, |extra| extra.attempts), Relaxed);
        (Running::new(self.entry, Some(first), self.guard), header)
    }

    /// Takes the first pending item into `work`, if that is an event. Returns its header from before.
    pub(in crate::raw) fn gather(&mut self, work: &mut Running<K, P>) -> Option<Header> {
        assert!(work.entry(self.guard).pointer() == self.entry.pointer());
        let next = self.first_pending()?;
        let header = Some(self.node(next).header.get()).filter(|header| header.event_id != 0)?;
        work.set_node(self.running_node());
        self.node(self.last_running()?).leads.set(true);
        self.node(next).header.set(Header { flags: 0, ..header });
        let rare = self.rare_or_new();
        (rare.last_gathered, rare.gathered) = (Some(next), rare.gathered + 1);
        Some(header)
    }

    /// Ends `work` for good, and moves its items to `ended`.
    #[inline(always)]
    pub(in crate::raw) fn finish(&mut self, work: Running<K, P>, ended: &mut Stack<P>) {
        for _ in 0..self.stop(work) {
            let last = self.private().last.expect("the running items are listed");
            // SAFETY: `stop` consumed the work, so no node is running.
            ended.push(unsafe { self.unlink_after(last) });
        }
    }

    /// Makes the items of `work` pending again, from `now`. If the first is coalescing, it becomes the
    /// joinable one, and this returns the one that was.
    pub(in crate::raw) fn put_back(&mut self, work: Running<K, P>, now: u64) -> Option<Item<P>> {
        assert!(work.entry(self.guard).pointer() == self.entry.pointer());
        let (first, marks) = (self.running_node(), work.new_marks());
        let before_joinable =
            self.rare().and_then(|rare| rare.before_joinable).or(self.last_running());
        let running = self.stop(work) as usize;
        self.from(Some(first)).take(running).for_each(|node| node.leads.set(false));
        let header = self.node(first).header.get();
        self.node(first).header.set(Header { marks: header.marks | marks, time: now, ..header });
        if header.event_id != 0 {
            return None;
        }
        let newer = self.private_mut().joinable.replace(first)?;
        let before = before_joinable.filter(|&before| self.after(before) == Some(newer));
        // SAFETY: `stop` consumed the work, so no node is running.
        Some(unsafe { self.unlink_after(before.expect("`list` noted the node before it")) })
    }

    /// Sets the failures of the key to zero, for its running work too.
    #[inline(always)]
    pub(in crate::raw) fn reset_attempts(&mut self) {
        if let Some(extra) = self.extra_mut() {
            extra.attempts = 0;
            self.first().inspect(|&first| self.node(first).attempts.store(0, Relaxed));
        }
    }
}
