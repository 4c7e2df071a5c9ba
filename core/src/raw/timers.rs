//! Timers, the rate limit, and the link between the alarms and the clock.

use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};
use std::time::Duration;

use super::entry::Entry;
use super::node::{Header, Kind, PATIENT};
use super::state::{State, TIMER};
use super::{Core, Options};
use crate::api::clock::{deadline, nanos};
use crate::parts::alarms::{Bell, NEVER};
use crate::parts::epoch::Guard;
use crate::parts::ptr::Ptr;
use crate::sync::{Relaxed, contain};
use crate::{Added, AsKey};

impl<K, P> Core<K, P> {
    /// The clock's time in nanoseconds. A clock that panics stands still at zero.
    pub(crate) fn now(&self) -> u64 {
        contain(|| self.settings.clock.now()).map_or(0, nanos)
    }

    /// The time if timing is on, else zero.
    #[inline(always)]
    pub(super) fn stopwatch_now(&self) -> u64 {
        if self.stopwatch.is_some() { self.now() } else { 0 }
    }

    /// Sets the timer of `key`. With `replace` it moves a timer that is set earlier.
    pub(crate) fn set_timer(
        &self,
        key: &impl AsKey<K>,
        options: Options,
        delay: Duration,
        replace: bool,
    ) -> Added<P> {
        let hash = self.hash(key);
        let note =
            self.timer_note(if replace { Kind::MoveTimer } else { Kind::SetTimer }, options, delay);
        let guard = self.collector.pin();
        while !self.is_shut() {
            match self.post_timer(self.find_or_insert(hash, key, &guard), note, &guard) {
                Some(before) if before.has(TIMER) => return Added::Coalesced,
                Some(_) => return Added::Queued { event_id: 0 },
                None => {}
            }
        }
        Added::ShutDown(None)
    }

    pub(super) fn timer_note(&self, kind: Kind, options: Options, delay: Duration) -> Header {
        let (time, jitter) = (self.now(), self.settings.timer_jitter);
        let late =
            if jitter > 0.0 { (nanos(delay) as f64 * jitter * self.draw()) as u64 } else { 0 };
        let value = deadline(time.saturating_add(late), delay);
        let flags = u8::from(options.respects_backoff | self.settings.respect_backoff) * PATIENT;
        Header { kind, lane: options.lane, marks: options.marks, flags, value, time }
    }

    pub(super) fn post_timer(
        &self,
        entry: Ptr<Entry<K, P>>,
        note: Header,
        guard: &Guard<'_>,
    ) -> Option<State> {
        self.post(entry, note, |state| state.with(TIMER), guard)
    }

    pub(crate) fn cancel_timer(&self, key: &impl AsKey<K>) -> bool {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        let cancel =
            |entry| self.post(entry, Header::of(Kind::CancelTimer), |s| s.without(TIMER), &guard);
        self.find(hash, key, &guard).and_then(cancel).is_some_and(|before| before.has(TIMER))
    }

    pub(crate) fn reset_attempts(&self, key: &impl AsKey<K>) {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        if let Some(entry) = self.find(hash, key, &guard) {
            self.tell(entry, Header::of(Kind::ResetAttempts), &guard);
        }
    }

    /// Spends a token of the rate limit, and returns when it may be used.
    ///
    /// This is the generic cell rate algorithm: one word says when the bucket will be full again.
    pub(super) fn take_token(&self, now: u64) -> u64 {
        let Some(rate) = self.settings.retries.rate else { return 0 };
        let after = |full_at: u64| full_at.max(now).saturating_add(rate.interval).min(NEVER - 1);
        let (Ok(before) | Err(before)) =
            self.next_token.fetch_update(Relaxed, Relaxed, |at| Some(after(at)));
        after(before).saturating_sub(rate.interval.saturating_mul(rate.burst.into()))
    }

    pub(super) fn tend_alarms(&self, look: bool, guard: &Guard<'_>) {
        self.alarms.tend(look, &(self, guard), guard);
    }

    /// Reads the clock only if an alarm is set.
    #[inline(always)]
    pub(crate) fn is_due_within(&self, time: Duration) -> bool {
        let earliest = self.alarms.earliest();
        earliest != NEVER && earliest <= deadline(self.now(), time)
    }

    /// Rings due alarms for a worker that found nothing, in case the clock's wake-up is late.
    #[inline(always)]
    pub(super) fn ring_if_due(&self) -> bool {
        let due = self.is_due_within(Duration::ZERO);
        if due {
            self.tend_alarms(true, &self.collector.pin());
        }
        due
    }
}

impl<K, P> Bell<Ptr<Entry<K, P>>> for (&Core<K, P>, &Guard<'_>) {
    fn closed(&self) -> bool {
        self.0.is_shut()
    }

    fn now(&self) -> u64 {
        self.0.now()
    }

    fn wake_at(&self, deadline: u64) {
        let core = self.0;
        contain(|| {
            core.settings.clock.wake_at(Duration::from_nanos(deadline), core.ringer.clone())
        });
    }

    fn ring(&self, entry: Ptr<Entry<K, P>>, now: u64) {
        self.0.tell(entry, Header { time: now, ..Header::of(Kind::Ring) }, self.1);
    }
}

struct Ringer<K, P>(Weak<Core<K, P>>);

impl<K: Send + Sync + 'static, P: Send + 'static> Wake for Ringer<K, P> {
    fn wake(self: Arc<Self>) {
        if let Some(core) = self.0.upgrade() {
            core.tend_alarms(true, &core.collector.pin());
        }
    }
}

/// The waker that the clock gets. It does not keep the queue alive.
pub(super) fn ringer<K: Send + Sync + 'static, P: Send + 'static>(core: Weak<Core<K, P>>) -> Waker {
    Waker::from(Arc::new(Ringer(core)))
}
