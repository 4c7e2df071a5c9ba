//! The ways in which work ends.

use std::time::Duration;

use super::entry::Entry;
use super::node::{Header, Kind};
use super::state::{QUEUED, State, WAITING};
use super::{Core, Running};
use crate::Priority;
use crate::api::clock::deadline;
use crate::api::timing::Stopwatch;
use crate::parts::counters::Count;
use crate::parts::ptr::Ptr;
use crate::sync::{Acquire, contain};

/// Each verdict takes work that this core's `take` gave out, and is followed by [`Self::release_work`].
impl<K, P> Core<K, P> {
    #[inline(always)]
    pub(crate) fn done(&self, work: Running<K, P>) {
        self.time_work(&work);
        let (entry, state) = (work.entry, work.entry.state());
        match state.finishing_bare() {
            Some(next) if entry.change(state, next) => {
                if next.has(QUEUED) {
                    self.schedule_bare(entry);
                }
            }
            _ => self.done_with_node(entry, state),
        }
    }

    #[inline(never)]
    fn schedule_bare(&self, entry: Ptr<Entry<K, P>>) {
        self.schedule(entry, Priority::Normal, &self.collector.pin());
    }

    #[inline(never)]
    fn done_with_node(&self, entry: Ptr<Entry<K, P>>, state: State) {
        let guard = self.collector.pin();
        match state.finishing_sole().zip(state.inbox()) {
            // SAFETY: the CAS took the node out of the inbox, and its work is over.
            Some((next, node)) if entry.change(state, next) => unsafe { self.free(node, &guard) },
            _ => self.tell(entry, Header::of(Kind::Done), &guard),
        }
    }

    #[inline(always)]
    fn time_work(&self, work: &Running<K, P>) {
        if let Some(stopwatch) = &self.stopwatch {
            self.time_since(stopwatch, work.note().time, work.participant());
        }
    }

    #[inline(never)]
    fn time_since(&self, stopwatch: &Stopwatch, started: u64, participant: usize) {
        stopwatch.worked(self.now().saturating_sub(started), participant);
    }

    /// Takes the payload out of work that the caller then ends with [`Self::done`].
    fn claim_payload(&self, work: &mut Running<K, P>) -> Option<P> {
        let copy = |payload: &P| {
            // SAFETY: a `peek` is under way, so `payload_of` has stored this function.
            let clone =
                unsafe { std::mem::transmute::<*mut (), fn(&P) -> P>(self.cloner.load(Acquire)) };
            clone(payload)
        };
        // SAFETY: the `&mut` shows that the payload is not borrowed, and the panic is contained.
        contain(|| unsafe { work.node()?.claim(copy) }).flatten()
    }

    pub(crate) fn finish(&self, mut work: Running<K, P>) -> Option<P> {
        let payload = self.claim_payload(&mut work);
        self.done(work);
        payload
    }

    pub(crate) fn fail(&self, work: Running<K, P>) -> Option<P> {
        self.count_given_up(&work);
        self.finish(work)
    }

    fn count_given_up(&self, _work: &Running<K, P>) {
        self.collector.pin().count(Count::GivenUp);
        #[cfg(feature = "tracing")]
        contain(|| {
            tracing::warn!(
                event_id = _work.event_id(),
                failures = _work.attempts().saturating_add(1),
                "work given up"
            )
        });
    }

    fn give_up(&self, mut work: Running<K, P>) {
        self.count_given_up(&work);
        if let Some(hand_over) = &self.settings.on_give_up {
            let payload = self.claim_payload(&mut work);
            contain(|| hand_over(work.key(), payload));
        }
        self.done(work);
    }

    pub(crate) fn requeue(&self, work: Running<K, P>, delay: Duration) {
        let options =
            super::Options { lane: work.lane(), marks: work.new_marks(), ..Default::default() };
        let timer = self.timer_note(Kind::SetTimer, options, delay);
        self.post_timer(work.entry, timer, &self.collector.pin());
        self.done(work);
    }

    /// Puts the item back for `delay`, or for as long as the settings say; or gives it up.
    #[inline(never)]
    pub(crate) fn retry(&self, work: Running<K, P>, delay: Option<Duration>) {
        let (retries, attempts, event_id) =
            (&self.settings.retries, work.attempts(), work.event_id());
        let allowed = retries.max_attempts.is_none_or(|max| attempts.saturating_add(1) < max);
        let pause = || delay.or_else(|| retries.delay(work.key(), attempts, || self.draw()));
        let Some(pause) = (allowed && !self.is_shut()).then(pause).flatten() else {
            return self.give_up(work);
        };
        let now = self.now();
        let until =
            deadline(now, pause).max(if delay.is_none() { self.take_token(now) } else { 0 });

        let (guard, lane) = (self.collector.pin(), work.lane());
        if !self.count_made(lane, &guard) {
            self.count_unmade(lane, &guard);
            drop(guard);
            return self.give_up(work);
        }
        self.time_work(&work);
        let note =
            Header { marks: work.new_marks(), value: until, time: now, ..Header::of(Kind::Retry) };
        let promise = |state: State| if event_id == 0 { state.dirty(lane) } else { state };
        self.post(work.entry, note, |state| promise(state).with(WAITING), &guard);
        guard.count(Count::Retries);
        drop(guard);
        #[cfg(feature = "tracing")]
        contain(|| {
            tracing::debug!(event_id, failures = attempts.saturating_add(1), ?pause, "work retried")
        });
    }
}
