//! Running work, and the ways in which it ends.

use std::time::Duration;

use super::Core;
use super::entry::Entry;
use super::node::{Kind, Node, Note};
use super::state::{QUEUED, State, WAITING};
use crate::Priority;
use crate::api::clock::deadline;
use crate::parts::counters::Count;
use crate::parts::ptr::Ptr;
use crate::parts::seats::{Pin, Seat};
use crate::sync::{Acquire, contain};

/// An item that has started. It keeps its entry alive (rule 1), and is used only while its core is.
pub(crate) struct Running<K, P> {
    entry: Ptr<Entry<K, P>>,
    node: Option<Ptr<Node<P>>>,
    /// The seat that counted the start, and will count the end.
    seat: *const Seat,
    pub(crate) seat_number: u32,
    pub(crate) attempts: u32,
    pub(crate) event_id: u64,
    started: u64,
    pub(crate) lane: Priority,
    pub(crate) marks: u8,
    /// Marks for the retry or the requeue.
    pub(crate) new_marks: u8,
}

// SAFETY: it shares the key and owns the payload (rule 3).
unsafe impl<K: Send + Sync, P: Send> Send for Running<K, P> {}
// SAFETY: `&self` gives out `&K` and `&P`, and nothing else.
unsafe impl<K: Sync, P: Sync> Sync for Running<K, P> {}

impl<K, P> Running<K, P> {
    #[inline(always)]
    pub(super) fn new(
        entry: Ptr<Entry<K, P>>,
        node: Option<Ptr<Node<P>>>,
        note: Note,
        attempts: u32,
        pin: &Pin<'_>,
    ) -> Self {
        let Note { lane, marks, value: event_id, time: started, .. } = note;
        let (seat, seat_number) = (std::ptr::from_ref(pin.seat), pin.number as u32);
        Self {
            entry,
            node,
            seat,
            seat_number,
            attempts,
            event_id,
            started,
            lane,
            marks,
            new_marks: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn key(&self) -> &K {
        &self.entry.key
    }

    #[inline(always)]
    pub(crate) fn payload(&self) -> Option<&P> {
        // SAFETY: this is the node's work, until a verdict consumes it.
        self.node.as_ref().and_then(|node| unsafe { node.payload() })
    }
}

/// Each verdict takes work that this core's `take` gave out.
impl<K, P> Core<K, P> {
    #[inline(always)]
    pub(crate) fn done(&self, work: Running<K, P>) {
        let (entry, state) = (work.entry, work.entry.state());
        match state.finishing_bare().filter(|&next| entry.change(state, next)) {
            Some(next) if next.has(QUEUED) => self.schedule_bare(entry),
            Some(_) => {}
            None => self.done_in_turn(entry),
        }
        self.count_finished(&work);
    }

    #[inline(never)]
    fn schedule_bare(&self, entry: Ptr<Entry<K, P>>) {
        self.schedule(entry, Priority::Normal, &self.seats.pin());
    }

    #[inline(never)]
    fn done_in_turn(&self, entry: Ptr<Entry<K, P>>) {
        self.tell(entry, Note::of(Kind::Done), &self.seats.pin());
    }

    /// It touches neither the entry nor the node, which may be gone.
    #[inline(always)]
    fn count_finished(&self, work: &Running<K, P>) {
        if let Some(stopwatch) = &self.stopwatch {
            let spent = self.stopwatch_now().saturating_sub(work.started);
            stopwatch.worked(spent, work.seat_number as usize);
        }
        // SAFETY: a seat lasts as long as its core.
        unsafe { &*work.seat }.counters.bump_fenced(Count::Finished);
        self.announce_idle();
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
        contain(|| unsafe { work.node?.claim(copy) }).flatten()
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
        self.seats.pin().count(Count::GivenUp);
        #[cfg(feature = "tracing")]
        contain(|| {
            tracing::warn!(
                event_id = _work.event_id,
                failures = _work.attempts + 1,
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
            super::Options { lane: work.lane, marks: work.new_marks, ..Default::default() };
        let timer = self.timer_note(Kind::SetTimer, options, delay);
        self.post_timer(work.entry, timer, &self.seats.pin());
        self.done(work);
    }

    /// Puts the item back for `delay`, or for as long as the settings say; or gives it up.
    pub(crate) fn retry(&self, work: Running<K, P>, delay: Option<Duration>) {
        let retries = &self.settings.retries;
        let allowed = retries.max_attempts.is_none_or(|max| work.attempts.saturating_add(1) < max);
        let pause = || delay.or_else(|| retries.delay(work.key(), work.attempts, || self.draw()));
        let Some(pause) = (allowed && !self.is_shut()).then(pause).flatten() else {
            return self.give_up(work);
        };
        let now = self.now();
        let until =
            deadline(now, pause).max(if delay.is_none() { self.take_token(now) } else { 0 });

        let (pin, lane) = (self.seats.pin(), work.lane);
        if !self.count_made(lane, &pin) {
            self.count_unmade(lane, &pin);
            drop(pin);
            return self.give_up(work);
        }
        let note = Note { marks: work.new_marks, value: until, time: now, ..Note::of(Kind::Retry) };
        let promise = |state: State| if work.event_id == 0 { state.dirty(lane) } else { state };
        self.post(work.entry, note, |state| promise(state).with(WAITING), &pin);
        pin.count(Count::Retries);
        drop(pin);
        #[cfg(feature = "tracing")]
        contain(|| {
            tracing::debug!(
                event_id = work.event_id,
                failures = work.attempts + 1,
                ?pause,
                "work retried"
            )
        });
        self.count_finished(&work);
    }
}
