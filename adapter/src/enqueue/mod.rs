//! The way in. It alone knows both where an event came from and the configuration, and so picks the identity.
//!
//! ```text
//! primary ───┐
//!            ├─► namespace filter ─► effective box ─► enqueue gate ─► behaviour ─► identity ─► queue
//! secondary ─┘   (this file)                                          (pressure.rs)
//! ```

mod pressure;
mod primary;
pub mod secondary;
pub mod sentinel;
pub mod target;
mod watched;

use keyq::Added;

use crate::{
    Cause,
    engine::{Arrival, Engine, Marks, Passage, Payload, Uid},
    object::Object,
    outcome::Why,
    target::EffectiveBox,
};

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

impl Engine {
    /// Whether this replica takes work for the key now.
    #[inline]
    fn check_open(&self, key: &str) -> Result<(), Why<'static>> {
        if self.is_stopping() {
            Err(Why::ShuttingDown)
        } else if self.owns(key) {
            Ok(())
        } else {
            Err(Why::NotOwned)
        }
    }

    /// The common path of creates, updates and secondary events. `cached` says that `primary` was read from the
    /// store, and so may be overtaken by its watch.
    #[inline]
    fn admit(
        &self,
        primary: &Object,
        effective: &EffectiveBox,
        mut arrival: Arrival<'_>,
        cached: bool,
    ) -> Intake {
        let key = primary.key();
        if let Err(why) = self.namespaces.check(primary) {
            self.report(arrival.subject(key), why);
            return Intake::Taken;
        }
        let facts = self.facts(primary, &arrival.sentinels);
        match self.take_gate(&effective.enqueue_gate, &facts, &mut arrival.marks, cached) {
            Passage::Open => {}
            Passage::Shut(shut) => {
                self.report(arrival.subject(key), Why::EnqueueGate(shut));
                return Intake::Taken;
            }
            Passage::Stale => return self.admit_cached(key, arrival),
        }
        if effective.can_mask
            && !arrival.marks.is_owed()
            && effective.reconcile_gate.sentinels_pass(&facts)
        {
            arrival.marks |= Marks::WOULD_PASS;
        }
        arrival.event = effective.event_aware && !arrival.changeless;
        arrival.forced |= primary.is_deleting();
        self.submit(primary, arrival)
    }

    /// The common path, for an event that knows only its primary's key.
    fn admit_cached(&self, key: &str, arrival: Arrival<'_>) -> Intake {
        let found = self.check_open(key).and_then(|()| self.store.get(key).ok_or(Why::NoPrimary));
        match found {
            Ok(primary) => self.admit(&primary, self.boxes.of(&primary), arrival, true),
            Err(why) => {
                self.report(arrival.subject(key), why);
                Intake::Taken
            }
        }
    }

    /// Gives the queue an arrival, and reports its outcome if it made no item. False if `judge` turned it away.
    #[inline]
    fn offer(
        &self,
        primary: &Object,
        arrival: &Arrival<'_>,
        mut judge: impl FnMut(keyq::Pressure) -> bool,
    ) -> bool {
        let key = primary.key();
        let mut offer =
            self.queue.offer((key, self.gvk)).marks(arrival.marks.0).priority(arrival.lane);
        // Without sentinels of its own, owed work leaves those of the item that it joins.
        let replaces = arrival.cause == Cause::Update && self.has_sentinels;
        if arrival.event || replaces || !arrival.sentinels.is_empty() {
            let sentinels = arrival.sentinels.clone();
            offer =
                offer.payload(Payload { sentinels, uid: Uid::of(primary), cause: arrival.cause });
        }
        if arrival.event {
            offer = offer.event();
        }
        if arrival.forced {
            offer = offer.force();
        }
        if arrival.respects_backoff {
            offer = offer.respect_backoff();
        } else if self.is_news_to_a_run(arrival.cause) {
            offer = offer.skip_backoff();
        }
        match offer.admit(&mut judge).add() {
            Added::Refused(_) => return false,
            Added::Coalesced => self.report(arrival.subject(key), Why::Joined),
            Added::ShutDown(_) => self.report(arrival.subject(key), Why::ShuttingDown),
            _ if arrival.forced => {}
            _ => self.pressure.stuck.grow(key),
        }
        true
    }

    /// Whether a run that is under way may be failing for want of this event. A secondary one is more often that
    /// run's own doing, and would let it retry itself without a pause.
    #[inline]
    fn is_news_to_a_run(&self, cause: Cause) -> bool {
        self.rules.any_event_ends_backoff
            || matches!(cause, Cause::Create | Cause::Update | Cause::Delete | Cause::CatchUp)
    }
}
