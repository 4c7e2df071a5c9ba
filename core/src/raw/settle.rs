//! The end of a turn: act on the time, publish the state that follows, and then do what is owed.

use super::extra::{Extra, adjust};
use super::node::{self, Header, Kind, PATIENT};
use super::state::{CACHED, DEAD, EXTRA, LISTED, RUNNING, State, TIMER, WAITING};
use super::turn::Turn;
use crate::Priority;
use crate::parts::alarms::NEVER;
use crate::parts::counters::Count;
use crate::parts::ptr::Ptr;

impl<K, P> Drop for Turn<'_, K, P> {
    #[inline]
    fn drop(&mut self) {
        let (core, entry, guard) = (self.core, self.entry, self.guard);
        let (next, admitted) = self.publish();

        if let (Some(lane), None) = (next.ticket(), self.ticket) {
            core.schedule(entry, lane, guard);
        }
        if self.after.tickets != [0; 3] {
            for lane in Priority::ALL {
                (0..self.after.tickets[lane as usize])
                    .for_each(|_| core.hand_back(entry, lane, guard));
            }
        }
        if self.after.slots != 0 {
            core.release_slots(&entry, self.after.slots);
        }
        if self.after.gone {
            crate::sync::fence(crate::sync::SeqCst);
            core.announce();
        }
        if next.has(DEAD) {
            // SAFETY: this turn killed it, and a dead entry gets no other.
            unsafe { core.index.remove(entry.hash, entry, guard) };
        } else if admitted && let Some(oldest) = core.idle.admit(entry, guard) {
            core.tell(oldest, Header::of(Kind::Evict), guard);
        }
        if self.after.alarms {
            core.tend_alarms(false, guard);
        }
        for node in node::unstack(self.after.to_free) {
            // SAFETY: to_free is in no list.
            unsafe { core.free(node, guard) };
        }
    }
}

impl<K, P> Turn<'_, K, P> {
    /// Gives the turn up. Returns the new state, and whether `CACHED` is new in it.
    #[inline(always)]
    fn publish(&mut self) -> (State, bool) {
        loop {
            let state = self.entry.state();
            if self.read_mail(state) {
                continue;
            }
            if let Some(extra) = self.entry.extra()
                && !self.keep_time(extra)
            {
                continue;
            }
            let mut next = self.describe();
            let mut admitted = false;
            if next == State(0) {
                admitted = self.after.worked && self.core.idle.wants(self.entry.hash);
                next = State(if admitted { CACHED } else { DEAD });
            }
            if self.entry.change(state, next) {
                return (next, admitted);
            }
        }
    }

    /// The state that the private part amounts to. A ticket in the wrong lane becomes void.
    #[inline(always)]
    fn describe(&mut self) -> State {
        let entry = self.entry;
        let waits = entry.extra().is_some_and(|extra| extra.waits());
        let lane = if waits || self.flags.has(RUNNING) { None } else { entry.top_lane() };
        if self.ticket != lane {
            self.void_ticket();
        }
        // SAFETY: `keep_time` is through with the `Extra`.
        unsafe { self.shed_extra() };

        let mut next =
            self.flags.with_if(waits, WAITING).with_if(entry.items.last().is_some(), LISTED);
        if let Some(extra) = entry.extra() {
            next = next.with(EXTRA).with_if(extra.timer.get().is_some(), TIMER);
        }
        if let Some(item) = entry.joinable.get() {
            next = next.dirty(item.note.get().lane);
        }
        lane.map_or(next, |lane| next.queued(lane))
    }

    /// A ticket cannot be taken out of its lane, so the entry remembers to ignore it.
    #[inline(always)]
    pub(super) fn void_ticket(&mut self) {
        if let Some(lane) = self.ticket.take() {
            adjust(&self.extra_or_new().void[lane as usize], 1);
        }
    }

    /// Ends the waits that are over and sets the alarm for the rest. Returns false if it had to touch
    /// the state word, after which the caller starts again.
    fn keep_time(&mut self, extra: Ptr<Extra<K, P>>) -> bool {
        // An alarm that is set without seeing the flag rings at once, and leads back here.
        let shut = self.core.is_shut();
        let now = if shut { NEVER } else { self.now };
        if extra.timer.get().is_some_and(|timer| timer.deadline <= now) {
            self.fire_timer(extra);
            return false;
        }
        if extra.backoff.get() <= now {
            self.end_backoff();
        }
        if extra.hold.get() <= now {
            extra.hold.set(NEVER);
        }

        // An alarm that is too early stays: its ringing sets the next one.
        let (alarms, deadline) = (&self.core.alarms, extra.next_deadline());
        if let Some(alarm) = extra.alarm.get()
            && (deadline == NEVER || deadline < alarm.deadline)
            && alarms.cancel(alarm, &mut self.after.alarms)
        {
            extra.alarm.set(None);
        }
        if deadline != NEVER && extra.alarm.get().is_none() {
            extra.alarm.set(Some(alarms.set(
                self.entry,
                deadline,
                &mut self.after.alarms,
                self.guard,
            )));
        }
        true
    }

    /// Turns the timer into a coalescing add, unless there is mail to read first.
    fn fire_timer(&mut self, extra: Ptr<Extra<K, P>>) {
        if !self.withdraw(|state| state.without(TIMER)) {
            return;
        }
        let Some(timer) = extra.timer.get() else { return };
        self.clear_timer();
        if !self.core.count_made(timer.lane, self.guard) {
            self.count_gone(timer.lane, false);
            return self.guard.count(Count::TimersDropped);
        }
        let joins = self.entry.joinable.get().is_some();
        self.guard.count(if joins { Count::Coalesced } else { Count::Adds });
        let flags = if timer.respects_backoff { PATIENT } else { 0 };
        let note = Header {
            lane: timer.lane,
            marks: timer.marks,
            flags,
            time: self.now,
            ..Header::default()
        };
        self.enter(self.core.node(note, None, self.guard), note);
    }
}
