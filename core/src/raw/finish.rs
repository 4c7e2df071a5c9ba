//! The ways in which work ends.

use std::time::Duration;

use super::entry::{Message, PutBack, Ticket};
use super::{Core, Options, Running};
use crate::Priority;
use crate::api::clock::deadline;
use crate::api::timing::Stopwatch;
use crate::parts::counters::Count;
use crate::parts::epoch::{Guard, Number};
use crate::sync::contain;

/// Each verdict takes work that this core started, and its caller then counts that as finished.
impl<K, P> Core<K, P> {
    #[inline(always)]
    pub(crate) fn done(&self, work: Running<K, P>) {
        self.time_work(&work);
        match work.try_finish_bare() {
            Ok(None) => {}
            Ok(Some(ticket)) => self.schedule_next(ticket),
            Err(work) => self.done_with_node(work),
        }
    }

    #[inline(never)]
    fn schedule_next(&self, ticket: Ticket<K, P>) {
        self.schedule(ticket, &self.collector.pin());
    }

    #[inline(never)]
    fn done_with_node(&self, work: Running<K, P>) {
        self.done_under(work, &self.collector.pin());
    }

    #[inline(always)]
    pub(super) fn done_under(&self, work: Running<K, P>, guard: &Guard<'_>) {
        match work.try_finish_last(self, |entry| self.idle.wants(entry), guard) {
            Ok((item, ended)) => {
                self.place(ended, guard);
                item.into_iter().for_each(|item| self.storage.free(item, guard));
            }
            Err(work) => self.done_in_turn(work, guard),
        }
    }

    #[inline(never)]
    fn done_in_turn(&self, work: Running<K, P>, guard: &Guard<'_>) {
        self.send_inline(work.entry(guard), Message::Done(work), guard);
    }

    #[inline(always)]
    pub(super) fn time_work(&self, work: &Running<K, P>) {
        if let Some(stopwatch) = &self.stopwatch {
            self.time_since(stopwatch, work.header().time, work.participant());
        }
    }

    #[inline(never)]
    fn time_since(&self, stopwatch: &Stopwatch, started: u64, participant: Number) {
        stopwatch.worked(self.time.now().saturating_sub(started), participant.into());
    }

    /// `done`, and the first item's payload.
    pub(crate) fn finish(&self, mut work: Running<K, P>) -> Option<P> {
        let payload = work.claim_payloads(&self.storage).1.next().flatten();
        self.done(work);
        payload
    }

    /// Gives the work up, and returns the first item's payload.
    pub(crate) fn fail(&self, work: Running<K, P>) -> Option<P> {
        self.give_up(work, true)
    }

    /// Hands each item to `on_give_up`, or with `keep_first` returns the first one's payload instead.
    fn give_up(&self, mut work: Running<K, P>, keep_first: bool) -> Option<P> {
        let items = work.headers().count() as u64;
        self.collector.pin().participant().counters.add(Count::GivenUp, items);
        #[cfg(feature = "tracing")]
        for (event_id, _) in work.items() {
            let failures = work.attempts().saturating_add(1);
            contain(|| tracing::warn!(event_id, failures, "work given up"));
        }
        let (key, mut payloads) = work.claim_payloads(&self.storage);
        let first = if keep_first { payloads.next().flatten() } else { None };
        match &self.settings.on_give_up {
            Some(receive) => payloads.for_each(|payload| _ = contain(|| receive(key, payload))),
            None => drop(payloads),
        }
        self.done(work);
        first
    }

    pub(crate) fn requeue(&self, work: Running<K, P>, delay: Duration) {
        let options = Options { lane: work.lane(), marks: work.new_marks(), ..Options::default() };
        let (timer, now) = self.timer(options, delay);
        let guard = self.collector.pin();
        self.send(work.entry(&guard), Message::SetTimer { timer, replace: false, now }, &guard);
        drop(guard);
        self.done(work);
    }

    /// Puts the work back for `delay`, or for as long as the settings say; or gives it up.
    #[inline(never)]
    pub(crate) fn retry(&self, work: Running<K, P>, delay: Option<Duration>) {
        let (retries, attempts) = (&self.settings.retries, work.attempts());
        let allowed = retries.max_attempts.is_none_or(|max| attempts.saturating_add(1) < max);
        let pause = || delay.or_else(|| retries.delay(work.key(), attempts, || self.random()));
        let Some(pause) = (allowed && !self.is_shut()).then(pause).flatten() else {
            self.give_up(work, false);
            return;
        };
        let now = self.time.now();
        let until =
            deadline(now, pause).max(if delay.is_none() { self.take_token(now) } else { 0 });
        let _event_id = work.event_id();
        if self.put_back(work, PutBack { now, until, deferred: false }) {
            #[cfg(feature = "tracing")]
            contain(|| {
                let failures = attempts.saturating_add(1);
                tracing::debug!(event_id = _event_id, failures, ?pause, "work retried")
            });
        }
    }

    pub(crate) fn defer(&self, work: Running<K, P>, delay: Duration) {
        let now = self.time.now();
        self.put_back(work, PutBack { now, until: deadline(now, delay), deferred: true });
    }

    /// Makes the items pending again. After a shutdown it gives them up instead (rule 4), and returns false.
    fn put_back(&self, work: Running<K, P>, how: PutBack) -> bool {
        let mut by_lane = [0; 3];
        work.headers().for_each(|item| by_lane[item.lane as usize] += 1);
        let lanes = Priority::ALL.map(|lane| (lane, by_lane[lane as usize]));
        let lanes = || lanes.into_iter().filter(|&(_, items)| items != 0);

        let guard = self.collector.pin();
        if !lanes().fold(true, |open, (lane, items)| self.count_made(lane, items, &guard) && open) {
            lanes().for_each(|(lane, items)| self.count_unmade(lane, items, &guard));
            drop(guard);
            self.give_up(work, false);
            return false;
        }
        self.time_work(&work);
        self.send(work.entry(&guard), Message::PutBack(work, how), &guard);
        if !how.deferred {
            guard.participant().counters.add(Count::Retries, by_lane.iter().sum());
        }
        true
    }
}
