//! From a ticket to running work.

use std::task::{Poll, Waker};

use super::entry::{Header, Message, Ticket};
use super::groups::Permit;
use super::{Core, Running, Started};
use crate::Priority;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::waiters::Place;
use crate::sync::{Relaxed, fence_after_rmw};

impl<K, P> Core<K, P> {
    /// Puts `ticket` at the back of its lane or its group's line, and wakes a worker for it.
    #[inline(always)]
    pub(super) fn schedule(&self, ticket: Ticket<K, P>, guard: &Guard<'_>) {
        let lane = ticket.lane();
        match &self.groups {
            None => self.push_ticket(ticket, lane, guard),
            Some(groups) => self.schedule_in_group(groups, ticket, guard),
        }
    }

    /// [`Self::schedule`] in a queue that has no groups.
    #[inline(always)]
    pub(super) fn push_ticket(&self, ticket: Ticket<K, P>, lane: Priority, guard: &Guard<'_>) {
        self.lanes.back(lane).push(ticket, guard);
        self.wake_worker(guard);
    }

    /// Returns a ticket that was drawn while its entry's turn was taken, or puts a reminder out.
    pub(super) fn hand_back(&self, ticket: Ticket<K, P>, guard: &Guard<'_>) {
        if ticket.is_reminder() {
            return self.push_ticket(ticket, Priority::Normal, guard);
        } else if self.groups.as_ref().is_some_and(|groups| groups.is_capped()) {
            // It needs a permit again, which only its group's line gives.
            return self.schedule(ticket, guard);
        }
        self.lanes.front(ticket.lane()).push(ticket, guard);
        self.wake_worker(guard);
    }

    /// For a ticket that has left its lane, and is about to be spent in a turn.
    #[inline(always)]
    pub(super) fn count_drawn(&self, ticket: &Ticket<K, P>) {
        if ticket.is_reminder() {
            self.reminders_drawn.fetch_add(1, Relaxed);
        }
    }

    /// For a thread whose last step was the push of a ticket.
    #[inline(always)]
    pub(super) fn wake_worker(&self, guard: &Guard<'_>) {
        // Pairs with the fence of a worker that goes to sleep.
        fence_after_rmw();
        self.workers.wake_one(guard);
    }

    /// What `take` gives, or `None` at the end. Until either, the worker sleeps at `place`.
    #[inline]
    pub(crate) fn poll_work<T>(
        &self,
        place: &mut Place,
        waker: &Waker,
        mut take: impl FnMut() -> Option<T>,
    ) -> Poll<Option<T>> {
        let polled = self.workers.poll(place, waker, &self.collector, |woken| {
            let Some(work) = take() else {
                self.collector.collect_backlog();
                return self.is_drained().then_some(None);
            };
            if woken && self.workers.any() {
                self.pass_wake_up_on();
            }
            Some(Some(work))
        });
        if polled.is_pending() && self.must_watch_time() {
            waker.wake_by_ref();
        }
        polled
    }

    /// A woken worker may have taken the item of a producer that stalled before waking anybody. The one
    /// that the wake-up was for then needs another worker.
    fn pass_wake_up_on(&self) {
        let guard = self.collector.pin();
        let grouped = self.groups.as_ref().is_some_and(|groups| !groups.lanes.is_empty(&guard));
        if grouped || !self.lanes.is_empty(&guard) {
            self.workers.wake_one(&guard);
        }
    }

    /// Starts the next ready item.
    #[inline(always)]
    pub(crate) fn take(&self) -> Option<Started<K, P>> {
        let running = match self.take_ready() {
            None if self.expire_if_due() => self.take_ready(),
            taken => taken,
        };
        Some(Started::new(running?, self))
    }

    #[inline(never)]
    fn take_ready(&self) -> Option<Running<K, P>> {
        self.take_under(&self.collector.pin())
    }

    #[inline(always)]
    pub(super) fn take_under(&self, guard: &Guard<'_>) -> Option<Running<K, P>> {
        let mut order = None;
        while let Some(ticket) = self.lanes.pop(&mut order, guard) {
            if let Some(running) = self.start(ticket, guard) {
                return Some(running);
            }
        }
        self.take_from_groups(self.groups.as_ref()?, guard)
    }

    /// Starts the item of `ticket`, unless that is void or has to be handed back.
    #[inline(always)]
    pub(super) fn start(&self, ticket: Ticket<K, P>, guard: &Guard<'_>) -> Option<Running<K, P>> {
        let lane = ticket.lane();
        match ticket.try_start(guard) {
            Ok(running) => {
                self.count_taken(lane, 1, guard);
                Some(running)
            }
            Err(ticket) => self.start_in_turn(ticket, &mut None, guard),
        }
    }

    /// Counts items that started without a turn as no longer pending.
    #[inline(always)]
    pub(super) fn count_taken(&self, lane: Priority, items: u64, guard: &Guard<'_>) {
        guard.participant().counters.add_fenced(Count::GONE[lane as usize], items);
        self.announce_drained(guard);
    }

    /// As [`Self::start`]. Work that starts takes the `permit` along.
    #[inline(never)]
    pub(super) fn start_in_turn(
        &self,
        ticket: Ticket<K, P>,
        permit: &mut Option<Permit>,
        guard: &Guard<'_>,
    ) -> Option<Running<K, P>> {
        self.count_drawn(&ticket);
        let (entry, now) = (ticket.entry(guard), self.stopwatch_now());
        let Some(turn) = self.try_take_turn(entry, guard) else {
            self.send(entry, Message::Ticket(ticket), guard);
            return None;
        };
        self.visit(
            turn,
            #[inline(always)]
            |visit| {
                let ticket = visit.turn.spend_if_void(ticket)?;
                if visit.turn.first_is_joinable() {
                    visit.turn.close_item();
                    visit.read();
                }
                let (work, header) = visit.turn.start(ticket, now);
                if permit.is_some() {
                    visit.turn.rare_or_new().permit = permit.take();
                }
                visit.count_gone(header.lane, header.has(Header::HAS_SLOT));
                self.time_wait(header, now, guard);
                Some(work)
            },
        )
    }

    #[inline(always)]
    pub(super) fn time_wait(&self, item: Header, now: u64, guard: &Guard<'_>) {
        if let Some(stopwatch) = &self.stopwatch {
            stopwatch.waited(now.saturating_sub(item.time), guard.number().into());
        }
    }
}
