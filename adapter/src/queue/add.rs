//! The way in: queue behaviour, then the core.

use keyq::{Added, Pressure, Priority};

use super::{
    Arrival, Cause, End, Marks, Queue, Stall,
    behaviour::Verdict,
    item::{Payload, Uid},
    tombstones::State,
};
use crate::informer::object::Object;

/// What became of a change that was handed to a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intake {
    /// It is queued, or has had its outcome.
    Taken,
    /// No watch asks for it, or it leads to no key. It is counted, and has no outcome.
    Ignored,
    /// The queue is full and set to wait. The event is kept, and goes in when an item is handed out. Feed nothing more
    /// from this watch until then.
    Paused,
}

impl Queue {
    #[inline]
    pub fn submit(&self, primary: &Object, mut arrival: Arrival) -> Intake {
        let (key, mut debt) = (primary.key(), arrival.marks.owed());
        // A coalescing add does all that a catch-up would. Taking the debt first means that a later drop is never lost.
        let lost = if arrival.event { None } else { self.depth.lost.take(key) };
        if let Some(lost) = lost {
            arrival.marks |= Marks::of(Cause::CatchUp);
            arrival.respects_backoff &= lost.respects_backoff;
        }
        let mut judged = None;
        let accepted = self.offer(primary, &arrival, |pressure| {
            let (verdict, _) = *judged.insert(self.judge(primary, &arrival, debt, pressure));
            matches!(verdict, Verdict::Admit | Verdict::Spare)
        });
        let (tier, depth) = match judged {
            None => return Intake::Taken,
            Some((verdict, depth)) if accepted => return self.admitted_deep(verdict, depth),
            Some((Verdict::Drop(percent), depth)) => (Some(percent), depth),
            Some((Verdict::ResourceFull, depth)) => (None, depth),
            Some(_) => return self.hold(primary, arrival),
        };

        // This edit may mend an object that fails, so its backoff must end even so.
        let mends =
            !arrival.respects_backoff && self.depth.stalled.get(key) >= Some(Stall::Failing);
        let catch_up = mends || self.depth.behaviour.catches_up();
        let end = match tier {
            Some(percent) => End::Shed { depth, max_depth: self.depth.max, percent, catch_up },
            None => {
                End::ResourceFull { most: self.settings.max_per_resource.unwrap_or(0), catch_up }
            }
        };
        (self.report)(arrival.subject(key), end);
        if mends || catch_up && tier.is_none() {
            self.catch_up(key, arrival.respects_backoff);
        } else if catch_up {
            self.depth.lose(key, lost, arrival.respects_backoff);
            self.relieve();
        } else if debt.is_owed() {
            self.leave_debt(primary, &mut debt, false);
        }
        Intake::Taken
    }

    /// For an arrival that needs a slot past a drop point. It also gives the depth that it went by.
    fn judge(
        &self,
        primary: &Object,
        arrival: &Arrival,
        debt: Marks,
        now: Pressure,
    ) -> (Verdict, usize) {
        let (felt, max) = (self.depth.stalled.felt_by(primary.key(), now.depth), self.depth.max);
        if now.key_at_limit {
            return (Verdict::ResourceFull, felt.to_drop);
        }
        let facts = self.evaluator.facts(primary, &arrival.sentinels);
        let reading = self.evaluator.reading(debt.is_owed());
        match self.depth.behaviour.judge(felt.to_drop, max, &facts, reading) {
            Verdict::Wait if felt.to_wait < max => (Verdict::Admit, felt.to_drop),
            verdict => (verdict, felt.to_drop),
        }
    }

    fn admitted_deep(&self, verdict: Verdict, depth: usize) -> Intake {
        let (controller, max_depth) = (&self.evaluator.controller, self.depth.max);
        if verdict == Verdict::Spare {
            self.counts.spared.bump();
        }
        if (1..=depth).contains(&max_depth)
            && let times = self.counts.over_limit.bump()
            && times.is_power_of_two()
        {
            tracing::warn!(
                controller,
                depth,
                max_depth,
                times,
                "the queue is past maxDepth, and grows"
            );
        }
        Intake::Taken
    }

    /// Gives the core an arrival, and reports its outcome if it made no item. False if `judge` turned it away.
    #[inline]
    pub(super) fn offer(
        &self,
        primary: &Object,
        arrival: &Arrival,
        mut judge: impl FnMut(Pressure) -> bool,
    ) -> bool {
        let key = primary.key();
        let in_order = self.settings.one_lane && arrival.cause != Cause::Resync;
        let lane = if in_order { Priority::Normal } else { arrival.lane };
        let mut offer = self.core.offer((key, self.gvk)).marks(arrival.marks.0).priority(lane);
        // Without sentinels of its own, owed work leaves those of the item that it joins.
        if arrival.event || arrival.replaces || !arrival.sentinels.is_empty() {
            offer = offer.payload(Payload::new(primary, arrival));
        }
        if arrival.event {
            offer = offer.event();
        }
        if arrival.forced {
            offer = offer.force();
        }
        // A run that is under way may be failing for want of this event. A secondary one is more often that run's own
        // doing, and would let it retry itself without a pause.
        if arrival.respects_backoff {
            offer = offer.respect_backoff();
        } else if arrival.cause != Cause::Watch || self.settings.any_event_ends_backoff {
            offer = offer.skip_backoff();
        }
        match offer.admit(&mut judge).add() {
            Added::Refused(_) => return false,
            Added::Coalesced => (self.report)(arrival.subject(key), End::Joined),
            Added::ShutDown(_) => (self.report)(arrival.subject(key), End::ShuttingDown),
            _ if arrival.forced => {}
            _ => self.depth.stalled.update(key, |stall, slots| Some((stall, slots + 1))),
        }
        true
    }

    /// Keeps an object that the cache is about to lose, so that its events still find it. One of the next two follows.
    pub fn leaving(&self, last: &Object) {
        if self.settings.keep_gone {
            self.tombstones.insert(last, State::Leaving, None);
        }
    }

    pub fn submit_delete(&self, last: &Object, mut arrival: Arrival) -> Intake {
        if self.settings.keep_gone {
            let state = if arrival.event { State::Event } else { State::Coalescing };
            self.tombstones.insert(last, state, arrival.unfinished.take_if(|_| !arrival.event));
        }
        if !arrival.event {
            // The next uid starts with no backoff. An event ahead in the queue keeps its own until it ends.
            self.core.forget((last.key(), self.gvk));
        }
        self.submit(last, arrival)
    }

    /// Lets go of an object whose delete is filtered, unless the events that a shutdown still runs need it.
    pub fn skip_delete(&self, last: &Object) {
        let has_work = |state: keyq::KeyState| state.pending != 0 || state.running;
        if !(self.is_stopping() && has_work(self.state(last.key()))) {
            self.tombstones.close(last.key(), Uid::of(last), State::Leaving, false);
        }
    }
}
