//! The soak's keys and payloads, and what its producers do.

use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use fastrand::Rng;
use keyq::{Added, Priority, Queue};

use super::Ledger;
use super::options::{Offer, Options};
use super::violation;
use crate::tally::Tally;

/// The mark of a timer.
pub(super) const BY_TIMER: u8 = 1;
pub(super) const LONGEST_BATCH: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Known(usize),
    /// Used once. It must not run before this time since the start.
    New(u64, Duration),
}

impl Key {
    pub(super) fn group(&self, groups: usize) -> usize {
        match *self {
            Key::Known(number) => number % groups,
            Key::New(number, _) => number as usize % groups,
        }
    }
}

pub(super) static PAYLOADS: Tally = Tally::new();

#[derive(Debug)]
pub(super) struct Payload {
    /// On the heap, so that a sanitizer sees a payload which is used after it is dropped.
    pub(super) key: Box<usize>,
    /// An event's producer, and its number in that producer's stream.
    pub(super) event: Option<(usize, u32)>,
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
    /// With a cap on them, each group's runs that are under way.
    pub(super) runs_by_group: Vec<AtomicUsize>,
    pub(super) start: Instant,
    /// Calls of the queue.
    pub(super) operations: Tally,
}

pub(super) fn soon(rng: &mut Rng) -> Duration {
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
            Offer::Adds => {
                let numbers = self.batch(load, number, keys);
                numbers.iter().for_each(|&number| ledger.will_add(number));
                let keys: Vec<_> = numbers.into_iter().map(Key::Known).collect();
                let refused = queue.add_many(&keys).into_iter().map(|&key| (key, None));
                self.add_refused(load, refused.collect())
            }
            Offer::Events => {
                let numbers = self.batch(load, number, keys);
                let keys: Vec<_> = numbers.iter().copied().map(Key::Known).collect();
                let payloads = numbers.iter().map(|&number| {
                    Payload::new(number, Some((self.number, ledger.will_send(number, self.number))))
                });
                let refused = queue.add_events(keys.iter().zip(payloads)).into_iter();
                self.add_refused(
                    load,
                    refused.map(|(&key, payload)| (key, Some(payload))).collect(),
                )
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

    /// Keys from `first` on. Under a capacity none comes twice, or an event might pass a refused one.
    fn batch(&mut self, load: &Load, first: usize, keys: usize) -> Vec<usize> {
        let longest = load.options.capacity.map_or(LONGEST_BATCH, |_| keys.min(LONGEST_BATCH));
        (first..).take(self.rng.usize(1..=longest)).map(|number| number % keys).collect()
    }

    /// Adds one by one what a batch has handed back. Returns the number of calls, the batch's included.
    fn add_refused(&mut self, load: &Load, refused: Vec<(Key, Option<Payload>)>) -> i64 {
        if load.options.capacity.is_none() && !refused.is_empty() {
            violation(format!("guarantee 13: a queue with no limit refused {refused:?}"));
        }
        let add = |(key, payload)| self.add(load, key, payload, Priority::Normal);
        1 + refused.into_iter().map(add).sum::<i64>()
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
