//! Real threads, racing.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed, Ordering::SeqCst};
use std::thread;

use keyq::{Priority, Queue};

use crate::support::*;

const ROUNDS: u64 = if cfg!(miri) { 60 } else { 50_000 };

/// Runs three producers and three workers until all is done.
fn race<K: Send + Sync, P: Send>(
    queue: &Queue<K, P>,
    produce: impl Fn(u64) + Sync,
    work: impl Fn(keyq::Work<K, P>, &mut Dice) + Sync,
) {
    thread::scope(|scope| {
        let (produce, work) = (&produce, &work);
        for seed in 0..3 {
            let mut dice = Dice(seed);
            scope.spawn(move || {
                std::iter::from_fn(|| queue.get()).for_each(|item| work(item, &mut dice))
            });
        }
        let produced =
            [0, 1, 2].map(|n| scope.spawn(move || produce(n))).map(|thread| thread.join().is_ok());
        let idle = queue.wait_idle(Some(PATIENCE));
        queue.shutdown();
        assert_eq!((produced, idle), ([true; 3], true));
    });
}

#[test]
fn under_every_kind_of_call_events_run_once_in_order_and_everything_is_dropped() {
    for keys in [3, 500] {
        let queue = Queue::builder().idle_entries(8).backoff(ms(0), ms(0)).build().unwrap();
        let census = Census::default();
        let busy: Vec<_> = (0..keys).map(|_| AtomicBool::new(false)).collect();
        let last: Vec<_> = (0..keys * 3).map(|_| AtomicU64::new(0)).collect();
        let (sent, ran) = (AtomicU64::new(0), AtomicU64::new(0));
        let produce = |producer: u64| {
            let mut dice = Dice(producer + 10);
            for n in 1..=ROUNDS {
                let key = census.make(dice.roll(keys));
                let offer = queue.offer(&key).priority(Priority::ALL[dice.roll(3) as usize]);
                match dice.roll(9) {
                    0 => _ = queue.add(&key),
                    1 => _ = offer.payload(census.make(0)).add(),
                    2 => _ = offer.add_after(ms(dice.roll(3))),
                    3 => _ = queue.cancel_timer(&key),
                    4 => drop(queue.payload(&key, 0)),
                    _ => {
                        assert!(
                            offer
                                .payload(census.make(n * 3 + producer))
                                .event()
                                .add()
                                .is_accepted()
                        );
                        sent.fetch_add(1, Relaxed);
                    }
                }
            }
        };
        race(&queue, produce, |work: keyq::Work<Counted, Counted>, dice| {
            let key = work.key().0 as usize;
            assert!(!busy[key].swap(true, Relaxed), "two items of one key at once");
            let fails = dice.roll(10) == 0;
            if !fails && work.event_id() != 0 {
                let number = work.payload().unwrap().0;
                assert!(
                    last[key * 3 + number as usize % 3].swap(number, Relaxed) < number,
                    "out of order"
                );
                ran.fetch_add(1, Relaxed);
            }
            busy[key].store(false, Relaxed);
            if fails { work.retry() } else { drop(work.finish()) }
        });
        assert_eq!(ran.into_inner(), sent.into_inner());
        drop(queue);
        until("the clock's thread lets go", || census.alive() == 0);
    }
}

#[test]
fn a_write_before_an_add_that_only_coalesces_is_seen() {
    let queue = Queue::<u8>::new();
    let (written, seen) = (AtomicU64::new(0), AtomicU64::new(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            while let Some(work) = queue.get() {
                seen.store(written.load(Relaxed), SeqCst);
                work.done();
            }
        });
        let stale = (1..=ROUNDS / 5).find(|round| {
            for step in 0..4 {
                written.store(round * 4 + step, Relaxed);
                queue.add(0);
            }
            !queue.wait_idle(Some(PATIENCE)) || seen.load(SeqCst) != round * 4 + 3
        });
        queue.shutdown();
        assert_eq!(stale, None);
    });
}

#[test]
fn racing_producers_get_exactly_the_capacity() {
    for (builder, expected) in
        [(Q::builder().capacity(37), 37), (Q::builder().per_key_limit(5), 50)]
    {
        let queue = builder.build().unwrap();
        let fill =
            || (0..200).filter(|n| queue.add_event((n % 10).to_string(), 0).is_accepted()).count();
        for _ in 0..ROUNDS / 500 + 1 {
            let accepted = thread::scope(|scope| {
                [(); 3].map(|()| scope.spawn(fill)).map(|t| t.join().unwrap())
            });
            assert_eq!((accepted.iter().sum(), queue.depth()), (expected, expected));
            assert_eq!(run(&queue).len(), expected);
        }
    }
}

#[test]
fn producers_that_wait_for_slots_all_get_through() {
    for builder in [Queue::builder().capacity(2), Queue::builder().capacity(3).per_key_limit(1)] {
        let (queue, sum) = (builder.build().unwrap(), AtomicU64::new(0));
        let produce = |_| {
            for n in 0..ROUNDS / 10 {
                assert!(queue.offer(&(n % 4)).payload(n).event().add_blocking().is_accepted());
                assert!(queue.len() <= 3);
            }
        };
        race(&queue, produce, |work, _| _ = sum.fetch_add(work.finish().unwrap(), Relaxed));
        assert_eq!(sum.into_inner(), 3 * (0..ROUNDS / 10).sum::<u64>());
    }
}

#[test]
fn a_payload_can_be_kept_while_another_thread_is_copying_it() {
    static COPYING: AtomicBool = AtomicBool::new(false);
    static KEPT: AtomicBool = AtomicBool::new(false);
    struct Slow(Box<u32>);
    impl Clone for Slow {
        fn clone(&self) -> Self {
            if !COPYING.swap(true, SeqCst) {
                until("the worker has finished", || KEPT.load(SeqCst));
            }
            Self(self.0.clone())
        }
    }
    let queue = Queue::new();
    let _ = queue.add_with(0, Slow(Box::new(7)));
    let work = queue.try_get().unwrap();
    thread::scope(|scope| {
        let copy = scope.spawn(|| queue.payload(0, 0));
        until("the copy has begun", || COPYING.load(SeqCst));
        assert_eq!(work.finish().map(|kept| *kept.0), Some(7));
        KEPT.store(true, SeqCst);
        assert_eq!(copy.join().unwrap().map(|copy| *copy.0), Some(7));
    });
}
