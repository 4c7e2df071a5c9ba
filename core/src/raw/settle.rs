//! The end of a visit: act on the time, give the turn up, and then do what had to wait for that.

use super::Core;
use super::entry::{Ended, Header, Turn};
use super::visit::{AfterTurn, Visit};
use crate::parts::alarms::NEVER;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::sync::size;

/// Once a visit has applied more inputs than this while it tried to end, it leaves the rest to the next.
const INPUTS: usize = size(128, 1);

impl<K, P> Core<K, P> {
    /// Applies the inbox and then `step` in `turn`, gives that up, and does what had to wait.
    #[inline(always)]
    pub(super) fn visit<'g, R>(
        &self,
        turn: Turn<'g, K, P>,
        step: impl FnOnce(&mut Visit<'g, K, P>) -> R,
    ) -> R {
        let guard = turn.guard();
        let mut visit = Visit { turn, now: 0, after: AfterTurn::nothing() };
        visit.read();
        let outcome = step(&mut visit);

        let mut inputs = 0;
        let ended = loop {
            if visit.turn.extra().is_none() || visit.settle_extra() {
                let (ready, worked) = (visit.turn.tidy(), visit.after.worked);
                match visit.turn.try_end(ready, |entry| worked && self.idle.wants(entry)) {
                    Ok(ended) => break ended,
                    Err(turn) => visit.turn = turn,
                }
            }
            while inputs <= INPUTS && visit.turn.take_inbox() {
                inputs += visit.read_inputs();
            }
            if inputs > INPUTS {
                let AfterTurn { drive_wheel, others, .. } = &mut visit.after;
                match visit
                    .turn
                    .try_hand_over(drive_wheel, &mut others.get_or_insert_default().tickets)
                {
                    Ok(()) => break Ended::Nothing,
                    // The news of its alarm is on its way, and must be read first.
                    Err(turn) => (visit.turn, inputs) = (turn, INPUTS),
                }
            }
        };
        self.place(ended, guard);
        self.follow_up(visit.after, guard);
        outcome
    }

    #[inline(always)]
    pub(super) fn place(&self, ended: Ended<K, P>, guard: &Guard<'_>) {
        match ended {
            Ended::Nothing => {}
            Ended::Ready(ticket) => self.schedule(ticket, guard),
            Ended::Cached(place) => self.cache(place, guard),
        }
    }
}

impl<K, P> Visit<'_, K, P> {
    /// Ends the waits that are over, sets the alarm for the rest, and calls the producers that can go on.
    /// Returns false if it had to touch the state word, after which the caller starts again.
    #[inline(never)]
    fn settle_extra(&mut self) -> bool {
        // An alarm that is set without seeing the flag expires at once, and leads back here.
        let now = if self.core().is_shut() { NEVER } else { self.now };
        let Some(extra) = self.turn.extra() else { return true };
        if extra.timer.is_some_and(|timer| timer.deadline <= now) {
            self.fire_timer();
            return false;
        }
        if extra.put_back_until <= now {
            self.end_put_back();
        }
        if let Some(rare) = self.turn.rare_mut() {
            if rare.held_until <= now {
                rare.held_until = NEVER;
            }
            self.call_key_waiters();
        }
        self.turn.update_alarm(&mut self.after.drive_wheel);
        true
    }

    /// Turns the timer into a coalescing add, unless there is an input to read first.
    fn fire_timer(&mut self) {
        let Some(timer) = self.turn.extra().and_then(|extra| extra.timer) else { return };
        if !self.turn.try_close_timer() {
            return;
        }
        self.clear_timer();
        let (core, guard) = (self.core(), self.turn.guard());
        if !core.count_made(timer.lane, 1, guard) {
            self.count_gone(timer.lane, false);
            return self.count(Count::TimersDropped);
        }
        self.count(if self.turn.joinable().is_some() { Count::Coalesced } else { Count::Adds });
        let flags = if timer.respects_backoff { Header::RESPECTS_BACKOFF } else { 0 };
        let header =
            Header { event_id: 0, time: self.now, lane: timer.lane, marks: timer.marks, flags };
        self.enter(core.storage.item(header, None, guard));
    }
}

impl<K, P> Core<K, P> {
    /// The CAS that gave the turn up was the fence that each wake-up here needs.
    #[inline(always)]
    fn follow_up(&self, mut after: AfterTurn<K, P>, guard: &Guard<'_>) {
        if let Some(others) = after.others {
            others.tickets.into_iter().for_each(|ticket| self.hand_back(ticket, guard));
            others.producers.iter().for_each(|producer| _ = producer.wake());
        }
        if let Some(permit) = after.permit {
            self.release_permit(permit, guard);
        }
        if after.slots != 0 {
            self.release_slots(after.slots as usize, guard);
        }
        if after.gone {
            self.announce(guard);
        }
        if after.drive_wheel {
            self.drive_wheel(false, guard);
        }
        while let Some(item) = after.to_free.pop() {
            self.storage.free(item, guard);
        }
    }
}
