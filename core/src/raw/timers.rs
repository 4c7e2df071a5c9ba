//! Timers, the rate limit, and the link between the alarms and the clock.

use std::ptr::NonNull;
use std::time::Duration;

use super::entry::{Entry, Message, State, Timer};
use super::{Core, Options};
use crate::api::clock::{deadline, nanos};
use crate::parts::alarms::{Expired, Host, NEVER};
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::sync::{Relaxed, SeqCst, fence, prefetch};
use crate::{Added, AsKey};

impl<K, P> Core<K, P> {
    pub(crate) fn now(&self) -> u64 {
        self.time.now()
    }

    /// The time if timing is on, else zero.
    #[inline(always)]
    pub(super) fn stopwatch_now(&self) -> u64 {
        if self.stopwatch.is_some() { self.time.now() } else { 0 }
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
        let guard = self.collector.pin();
        // Reading the clock takes about as long as the slot takes to arrive.
        self.index.prefetch_slots(hash, &guard);
        let (timer, now) = self.timer(options, delay);
        if self.is_shut() {
            return Added::ShutDown(None);
        }
        let (entry, message) =
            (self.find_or_insert(hash, key, &guard), || Message::SetTimer { timer, replace, now });
        let before = match self.send_inline(entry, message(), &guard) {
            Some(before) => before,
            None => self.send_to_successor(hash, key, message, &guard),
        };
        // If the timer thread could not be started for an earlier deadline, this tries again.
        self.must_watch_time();
        if before.has_timer() { Added::Coalesced } else { Added::Queued { event_id: 0 } }
    }

    /// Sends a message to the entry that follows a dead one. Returns its state before.
    #[cold]
    fn send_to_successor(
        &self,
        hash: Hash,
        key: &impl AsKey<K>,
        message: impl Fn() -> Message<K, P>,
        guard: &Guard<'_>,
    ) -> State {
        loop {
            if let Some(before) =
                self.send(self.search_or_insert(hash, key, guard), message(), guard)
            {
                return before;
            }
        }
    }

    /// A timer that fires after `delay`, and the time from which that counts.
    #[inline]
    pub(super) fn timer(&self, options: Options, delay: Duration) -> (Timer, u64) {
        let (now, jitter) = (self.time.now(), self.settings.timer_jitter);
        let late =
            if jitter > 0.0 { (nanos(delay) as f64 * jitter * self.random()) as u64 } else { 0 };
        let timer = Timer {
            deadline: deadline(now.saturating_add(late), delay),
            lane: options.lane,
            marks: options.marks,
            respects_backoff: options.respects_backoff | self.settings.respect_backoff,
        };
        (timer, now)
    }

    /// Sends `message` to the entry of `key`, if it has one. Returns the state before.
    fn send_to_key(&self, key: &impl AsKey<K>, message: Message<K, P>) -> Option<State> {
        let hash = self.hash(key);
        let guard = self.collector.pin();
        self.send(self.find(hash, key, &guard)?, message, &guard)
    }

    pub(crate) fn cancel_timer(&self, key: &impl AsKey<K>) -> bool {
        self.send_to_key(key, Message::CancelTimer).is_some_and(State::has_timer)
    }

    pub(crate) fn reset_attempts(&self, key: &impl AsKey<K>) {
        self.send_to_key(key, Message::ResetAttempts);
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

    /// Puts new alarms into the wheel and, with `expire`, acts on those that are due.
    pub(super) fn drive_wheel(&self, expire: bool, guard: &Guard<'_>) {
        self.storage.alarms.drive(expire, &(self, guard), guard);
    }

    /// Reads the clock only if an alarm is set.
    #[inline(always)]
    pub(crate) fn is_due_within(&self, time: Duration) -> bool {
        let earliest = self.storage.alarms.earliest();
        earliest != NEVER && earliest <= deadline(self.time.now(), time)
    }

    /// Acts on due alarms for a worker that found nothing, in case the clock's wake-up is late.
    #[inline(always)]
    pub(super) fn expire_if_due(&self) -> bool {
        let due = self.is_due_within(Duration::ZERO);
        if due {
            self.drive_wheel(true, &self.collector.pin());
        }
        due
    }

    /// For a thread that sleeps as a worker. Returns whether it has napped, and must look for work again.
    pub(crate) fn nap_until_due(&self) -> bool {
        let earliest = self.storage.alarms.earliest();
        earliest != NEVER && self.time.nap_until(earliest)
    }

    /// Whether an alarm is set and the timer thread cannot be started. Workers then poll instead of sleeping.
    #[inline]
    pub(crate) fn must_watch_time(&self) -> bool {
        self.storage.alarms.earliest() != NEVER && !self.time.is_served()
    }
}

impl<K, P> Host<Entry<K, P>> for (&Core<K, P>, &Guard<'_>) {
    fn closed(&self) -> bool {
        self.0.is_shut()
    }

    fn now(&self) -> u64 {
        self.0.time.now()
    }

    fn wake_at(&self, deadline: u64) {
        let (core, guard) = *self;
        core.time.wake_at(deadline);
        if !core.time.is_served() {
            // Pairs with the fence of a worker that goes to sleep, and then looks for an alarm.
            fence(SeqCst);
            core.workers.wake_all(guard);
        }
    }

    fn prefetch(&self, owner: NonNull<Entry<K, P>>) {
        let address = owner.addr().get() as u64;
        [address, address + 32].into_iter().for_each(prefetch);
    }

    fn expired(&self, expired: Expired<Entry<K, P>>, now: u64) {
        let (core, guard) = *self;
        core.send_inline(expired.entry(guard), Message::Expired(expired, now), guard);
    }
}
