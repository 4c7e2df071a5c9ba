//! From a ticket to running work.

use super::entry::Entry;
use super::extra::adjust;
use super::node::{Header, Kind, Node, SLOT};
use super::state::{FIRST_RUNS, RUNNING, State, TURN};
use super::turn::Turn;
use super::{Core, Running};
use crate::Priority;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::ptr::Ptr;
use crate::sync::{Relaxed, fence_after_rmw};

impl<K, P> Core<K, P> {
    /// Puts out the ticket that the caller owes for `entry`, and wakes a worker for it.
    #[inline(always)]
    pub(super) fn schedule(&self, entry: Ptr<Entry<K, P>>, lane: Priority, guard: &Guard<'_>) {
        self.lanes.push(entry.bits(), lane, guard);
        self.wake_worker();
    }

    /// Returns a ticket that was drawn while the entry's turn was taken.
    pub(super) fn hand_back(&self, entry: Ptr<Entry<K, P>>, lane: Priority, guard: &Guard<'_>) {
        self.lanes.hand_back(entry.bits(), lane, guard);
        self.wake_worker();
    }

    #[inline(always)]
    fn wake_worker(&self) {
        // Pairs with the fence of a worker that goes to sleep.
        fence_after_rmw();
        self.workers.wake_one();
    }

    /// What a worker that may sleep gets: work, the end, or `None` to sleep on.
    pub(crate) fn next(&self, woken: bool) -> Option<Option<Running<K, P>>> {
        let Some(running) = self.take() else {
            self.collector.tidy();
            return self.is_drained().then_some(None);
        };
        // This may be the item of a producer that stalled before waking anybody. The one that the
        // wake-up was for then needs another worker.
        if woken && self.workers.any() && !self.lanes.is_empty(&self.collector.pin()) {
            self.workers.wake_one();
        }
        Some(Some(running))
    }

    /// Starts the next ready item. The caller owes it a verdict.
    #[inline(always)]
    pub(crate) fn take(&self) -> Option<Running<K, P>> {
        match self.take_ready() {
            None if self.ring_if_due() => self.take_ready(),
            taken => taken,
        }
    }

    #[inline(never)]
    fn take_ready(&self) -> Option<Running<K, P>> {
        let guard = self.collector.pin();
        let mut order = None;
        loop {
            let ticket = self.lanes.pop(&mut order, &guard)?;
            // SAFETY: rule 1; a ticket is never null.
            let entry = unsafe { Ptr::<Entry<K, P>>::from_bits(ticket).unwrap_unchecked() };
            let state = entry.state();
            let lane = Priority::from_bits(ticket);
            if let Some(next) = state.starting_bare().or(state.starting_sole())
                && entry.change(state, next)
            {
                guard.count(Count::Started);
                guard.participant.counters.bump_fenced(Count::GONE[lane as usize]);
                self.announce_shut();
                return Some(Running::new(entry, next.inbox(), &guard));
            }
            if let Some(running) = self.take_in_turn(entry, lane, &guard) {
                return Some(running);
            }
        }
    }

    #[inline(never)]
    fn take_in_turn(
        &self,
        entry: Ptr<Entry<K, P>>,
        lane: Priority,
        guard: &Guard<'_>,
    ) -> Option<Running<K, P>> {
        let now = self.stopwatch_now();
        let state = loop {
            let state = entry.calm_state();
            if state.has(TURN) {
                self.tell(entry, Header { lane, ..Header::of(Kind::Ticket) }, guard);
                return None;
            }
            if entry.change(state, state.in_turn()) {
                break state;
            }
        };
        let mut turn = Turn::new(self, entry, state, guard);
        turn.open(state);
        let (node, since) = turn.start(lane, now)?;
        if let Some(stopwatch) = &self.stopwatch {
            stopwatch.waited(now.saturating_sub(since), guard.number);
        }
        Some(Running::new(entry, Some(node), guard))
    }
}

impl<K, P> Turn<'_, K, P> {
    /// Uses a ticket of `lane` to start the first item, unless the ticket is void. Returns the item
    /// and the time since which it was pending.
    ///
    /// Tickets of one lane are alike, and the void ones are older, so they are used up first.
    #[inline(always)]
    fn start(&mut self, lane: Priority, now: u64) -> Option<(Ptr<Node<P>>, u64)> {
        let entry = self.entry;
        if let Some(extra) = entry.extra().filter(|extra| extra.void[lane as usize].get() != 0) {
            adjust(&extra.void[lane as usize], -1);
            return None;
        }
        self.ticket = None;
        let node = entry.items.first()?;
        if entry.joinable.get() == Some(node) {
            while !self.withdraw(State::clean) {}
            entry.joinable.set(None);
        }
        self.flags = self.flags.with(RUNNING | FIRST_RUNS);
        let note = node.note.get();
        node.note.set(Header { flags: 0, time: now, ..note });
        self.guard.count(Count::Started);
        self.count_gone(note.lane, note.has(SLOT));
        node.attempts.store(entry.attempts(), Relaxed);
        Some((node, note.time))
    }
}
