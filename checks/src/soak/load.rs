//! What the soak's producers and workers do.

use std::time::{Duration, Instant};

use fastrand::Rng;
use keyq::{Added, Priority, Queue, Work};

use super::ledger::Ledger;
use super::options::{Ending, Offer, Options};
use super::violation;
use crate::heap::Tally;

/// The mark of a timer.
const BY_TIMER: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Known(usize),
    /// Used once. It must not run before this time since the start.
    New(u64, Duration),
}

pub(super) static PAYLOADS: Tally = Tally::new();

#[derive(Debug)]
pub(super) struct Payload {
    /// On the heap, so that a sanitizer sees a payload which is used after it is dropped.
    key: Box<usize>,
    /// An event's producer, and its number in that producer's stream.
    event: Option<(usize, u32)>,
}

impl Payload {
    fn new(key: usize, event: Option<(usize, u32)>) -> Self {
        PAYLOADS.add(1);
        Self { key: Box::new(key), event }
    }
}

impl Clone for Payload {
    fn clone(&self) -> Self {
        Self::new(*self.key, self.event)
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        PAYLOADS.add(-1);
    }
}

pub(super) struct Load {
    pub(super) options: Options,
    pub(super) queue: Queue<Key, Payload>,
    pub(super) ledger: Ledger,
    pub(super) start: Instant,
    /// Calls of the queue.
    pub(super) operations: Tally,
}

fn soon(rng: &mut Rng) -> Duration {
    Duration::from_micros(rng.u64(..500))
}

pub(super) struct Producer {
    number: usize,
    rng: Rng,
    new_keys: u64,
    last_event_id: u64,
}

impl Producer {
    pub(super) fn new(number: usize, rng: Rng) -> Self {
        Self { number, rng, new_keys: (number as u64) << 48, last_event_id: 0 }
    }

    pub(super) fn produce(&mut self, load: &Load, offers: u64) {
        load.operations.add((0..offers).map(|_| self.offer(load)).sum());
    }

    /// Returns the number of calls made.
    fn offer(&mut self, load: &Load) -> i64 {
        let Load { queue, ledger, options, .. } = load;
        // A quarter of the load goes to four keys, where threads meet.
        let keys = if self.rng.u8(..4) == 0 { options.keys.min(4) } else { options.keys };
        let number = self.rng.usize(..keys);
        let (key, lane) = (Key::Known(number), Priority::ALL[self.rng.usize(..3)]);
        match options.mix.offer(&mut self.rng) {
            Offer::Add => {
                ledger.will_add(number);
                self.add(load, key, None, Priority::Normal)
            }
            Offer::Payload => {
                ledger.will_add(number);
                self.add(load, key, Some(Payload::new(number, None)), lane)
            }
            Offer::Event => {
                let event = (self.number, ledger.will_send(number, self.number));
                self.add(load, key, Some(Payload::new(number, Some(event))), lane)
            }
            Offer::New => {
                let key = self.new_key(ledger, Duration::ZERO);
                self.add(load, key, None, Priority::Normal)
            }
            Offer::Timer => {
                ledger.will_set_timer(number);
                accepted(queue.offer(&key).marks(BY_TIMER).add_after(soon(&mut self.rng)));
                1
            }
            Offer::Cancel => {
                let delay = soon(&mut self.rng);
                let key = self.new_key(ledger, load.start.elapsed() + delay);
                if self.rng.bool() {
                    accepted(queue.add_after(&key, Duration::from_secs(86_400)));
                    accepted(queue.offer(&key).move_timer(delay));
                } else {
                    accepted(queue.add_after(&key, delay));
                    if queue.cancel_timer(&key) {
                        ledger.new_key_ended(self.new_keys);
                    }
                }
                2
            }
            Offer::Remove => {
                let key = self.new_key(ledger, Duration::ZERO);
                let calls = self.add(load, key, None, lane);
                (0..queue.remove(&key)).for_each(|_| ledger.new_key_ended(self.new_keys));
                calls + 1
            }
            Offer::Look => {
                let (state, payload) = (queue.state(&key), queue.payload(&key, 0));
                if (state.backing_off && (state.running || state.pending == 0))
                    || payload.as_ref().is_some_and(|it| *it.key != number || it.event.is_some())
                {
                    violation(format!("{key:?} has {state:?} and {payload:?}"));
                }
                2
            }
        }
    }

    fn new_key(&mut self, ledger: &Ledger, not_before: Duration) -> Key {
        self.new_keys += 1;
        ledger.new_key_added(self.new_keys);
        Key::New(self.new_keys, not_before)
    }

    /// Adds, and waits for a slot if refused. Returns the number of calls made.
    fn add(&mut self, load: &Load, key: Key, payload: Option<Payload>, lane: Priority) -> i64 {
        let is_event = payload.as_ref().is_some_and(|payload| payload.event.is_some());
        let offer = |payload| {
            let offer = load.queue.offer(&key).priority(lane);
            let offer = if is_event { offer.event() } else { offer };
            match payload {
                Some(payload) => offer.payload(payload),
                None => offer,
            }
        };
        let (added, calls) = match offer(payload).add() {
            Added::Refused(payload) if load.options.capacity.is_some() => {
                (offer(payload).add_blocking(), 2)
            }
            added => (added, 1),
        };
        match added {
            Added::Queued { event_id } if is_event && event_id > self.last_event_id => {
                self.last_event_id = event_id;
            }
            Added::Queued { event_id: 0 } | Added::Coalesced if !is_event => {}
            _ => violation(format!(
                "guarantee 2: {key:?} was answered {added:?} after EventID {}",
                self.last_event_id
            )),
        }
        if let Some(capacity) = load.options.capacity.filter(|&most| load.queue.depth() > most) {
            violation(format!("guarantee 13: more than {capacity} slots are in use"));
        }
        calls
    }
}

fn accepted(added: Added<Payload>) {
    if !added.is_accepted() {
        violation(format!("guarantee 13: a timer was answered {added:?}"));
    }
}

/// Works until the shutdown. It sleeps with no timeout, so a lost wake-up shows as a stall.
pub(super) fn work(load: &Load, mut rng: Rng) {
    while let Some(work) = load.queue.get() {
        load.operations.add(2);
        run(load, work, &mut rng).unwrap_or_else(|problem| violation(problem));
    }
}

fn run(load: &Load, mut work: Work<Key, Payload>, rng: &mut Rng) -> Result<(), String> {
    let (ledger, ending) = (&load.ledger, load.options.mix.ending(rng));
    let succeeds = ending != Ending::Retry;
    match *work.key() {
        Key::New(_, due) if !due.is_zero() && load.start.elapsed() < due => {
            return Err(format!("guarantee 11: the timer of {work:?} fired early"));
        }
        Key::New(_, _) if !succeeds => {}
        Key::New(number, _) => {
            ledger.new_key_ended(number);
            work.done();
            return Ok(());
        }
        Key::Known(key) => {
            let coalescing = work.event_id() == 0;
            let event = work.payload().and_then(|payload| payload.event);
            if coalescing == event.is_some() || work.payload().is_some_and(|it| *it.key != key) {
                return Err(format!("guarantees 1 and 2: {work:?} has another item's payload"));
            }
            ledger.started(key, work.attempts(), coalescing, work.marks() & BY_TIMER != 0)?;
            if let Some((producer, number)) = event {
                ledger.saw_event(key, producer, number, succeeds)?;
            }
            if ending == Ending::Requeue {
                ledger.will_set_timer(key);
                work.mark(BY_TIMER);
            }
            ledger.will_end(key, succeeds);
        }
    }
    match ending {
        Ending::Done if rng.u8(..8) == 0 => drop(work.finish()),
        Ending::Done => work.done(),
        Ending::Retry => work.retry(),
        Ending::Requeue => work.requeue_after(soon(rng)),
    }
    Ok(())
}
