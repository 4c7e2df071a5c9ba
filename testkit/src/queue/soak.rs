//! Two producers and two workers on a user's own queue, with the ledger that `scripts/stress` keeps.
//!
//! A later add would hide a lost one, so the load comes in rounds, with an audit after each. The clock
//! is driven, so that long backoffs cost no time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use keyq::{Builder, ManualClock, Priority, Queue, Work};
use keyq_spec::ledger::Ledger;
use keyq_spec::subject::{KeyType, PayloadType, Types};

const PRODUCERS: usize = 2;
const WORKERS: usize = 2;
/// By each producer, in each round.
const ADDS: usize = 50;
const BY_TIMER: u8 = 1;
const NAP: Duration = Duration::from_micros(100);
/// A minute of naps in which nothing changes is a stall.
const PATIENCE: u32 = 600_000;

/// Everything but the queue, so that its `on_give_up` can hold this.
struct Books<K, P> {
    types: Types<K, P>,
    ledger: Ledger,
    problem: OnceLock<String>,
}

pub(super) fn run<K: KeyType, P: PayloadType + PartialEq>(
    types: &Types<K, P>,
    builder: Builder<K, P>,
    rounds: Range<u64>,
) -> Result<(), String> {
    let ledger = Ledger::new(types.keys.len(), 1);
    let books = Arc::new(Books { types: types.clone(), ledger, problem: OnceLock::new() });
    let (clock, told) = (ManualClock::new(), books.clone());
    let builder = builder.clock(clock.clone());
    let builder = builder.on_give_up(move |key, payload| told.note(told.given_up(key, payload)));
    let (queue, books) = (&builder.build().map_err(|error| error.to_string())?, &*books);

    thread::scope(|scope| {
        let work = |mut rng| {
            while let Some(work) = queue.get() {
                books.note(books.work(work, &mut rng));
            }
        };
        let mut rng = Rng::with_seed(rounds.start);
        let workers = [(); WORKERS].map(|()| rng.fork()).map(|rng| scope.spawn(move || work(rng)));
        for _ in rounds.take_while(|_| books.problem.get().is_none()) {
            let producers: [_; PRODUCERS] = std::array::from_fn(|number| {
                let rng = rng.fork();
                scope.spawn(move || books.produce(queue, number, rng))
            });
            let (mut seen, mut naps) = (queue.stats(), 0);
            while books.problem.get().is_none() {
                let produced = producers.iter().all(|producer| producer.is_finished());
                let stats = queue.stats();
                let busy = stats.pending + stats.running + stats.timers + stats.backing_off > 0;
                let audit = books.ledger.audit();
                if produced && !busy && audit.is_ok() {
                    break;
                }
                (naps, seen) = (if stats == seen { naps + 1 } else { 0 }, stats);
                if naps == PATIENCE {
                    books.note(audit.and(Err(format!("the queue has stalled: {seen:?}"))));
                } else if workers.iter().any(|worker| worker.is_finished()) {
                    books.note(Err("a worker panicked".into()));
                }
                clock.advance(Duration::from_secs(1000));
                thread::sleep(NAP);
            }
            if books.problem.get().is_some() {
                queue.shutdown();
            }
            for producer in producers {
                books.note(producer.join().map_err(|_| "a producer panicked".into()));
            }
        }
        queue.shutdown();
        for worker in workers {
            books.note(worker.join().map_err(|_| "a worker panicked".into()));
        }
    });
    books.problem.get().map_or(Ok(()), |problem| Err(format!("in the soak, {problem}")))
}

impl<K: KeyType, P: PayloadType + PartialEq> Books<K, P> {
    fn note(&self, result: Result<(), String>) {
        if let Err(problem) = result {
            _ = self.problem.set(problem);
        }
    }

    fn number(&self, key: &K) -> Result<usize, String> {
        let found = self.types.keys.iter().position(|equal| equal[0] == *key);
        found.ok_or_else(|| format!("{key:?} was handed out, and equals no key that was added"))
    }

    fn payload(&self, key: usize, event: u32) -> P {
        (self.types.payload)(
            event.wrapping_mul(self.types.keys.len() as u32).wrapping_add(key as u32),
        )
    }

    /// Each key's events come from one producer, so that their order is known. Only they have payloads.
    fn produce(&self, queue: &Queue<K, P>, producer: usize, mut rng: Rng) {
        for _ in 0..ADDS {
            let number = rng.usize(..self.types.keys.len());
            let equal = &self.types.keys[number];
            let key = &equal[rng.usize(..equal.len())];
            let offer = queue.offer::<&K>(key).priority(Priority::ALL[rng.usize(..3)]);
            let added = match rng.u8(..8) {
                0 => {
                    self.ledger.will_set_timer(number);
                    offer.marks(BY_TIMER).add_after(Duration::from_millis(1))
                }
                1..5 if number % PRODUCERS == producer => {
                    let payload = self.payload(number, self.ledger.will_send(number, 0));
                    offer.event().payload(payload).add_blocking()
                }
                _ => {
                    self.ledger.will_add(number);
                    offer.add_blocking()
                }
            };
            if !added.is_accepted() {
                return self.note(Err(format!("an add of {key:?} was answered {added:?}")));
            }
        }
    }

    fn work(&self, work: Work<K, P>, rng: &mut Rng) -> Result<(), String> {
        let (key, is_event) = (self.number(work.key())?, work.event_id() != 0);
        let started =
            self.ledger.started(key, work.attempts(), !is_event, work.marks() & BY_TIMER != 0);
        started.map_err(|problem| format!("{problem}. Key {key} is {:?}", work.key()))?;
        let next = is_event.then(|| self.ledger.next_event(key, 0));
        let expected = next.map(|event| self.payload(key, event));
        if work.payload() != expected.as_ref() {
            return Err(format!(
                "{:?} ran with {:?}, and not {expected:?}",
                work.key(),
                work.payload()
            ));
        }
        let succeeds = rng.u8(..8) != 0;
        if let Some(event) = next.filter(|_| succeeds) {
            self.ledger.saw_event(key, 0, event)?;
        }
        self.ledger.will_end(key, succeeds);
        if succeeds {
            work.done()
        } else {
            work.retry()
        }
        Ok(())
    }

    /// The settings have turned a retry down, which ends the item.
    fn given_up(&self, key: &K, payload: Option<P>) -> Result<(), String> {
        let key = self.number(key)?;
        self.ledger.will_end(key, true);
        payload.map_or(Ok(()), |_| self.ledger.saw_event(key, 0, self.ledger.next_event(key, 0)))
    }
}
