//! Calls beside a great many items, timers or keys.

use std::time::Duration;

use keyq::Priority;

use super::{FAR_OFF, SAMPLES, accepted, builder, cycle, repeated, work_off};
use crate::bytes::Gauge;
use crate::clock::Driven;
use crate::figure::Figure;
use crate::steps::count;

/// A coalescing item keeps failing in front of the events, and each time takes in one from behind them.
pub fn events_of_one_key(events: u64) -> Vec<Figure> {
    let queue = builder().clock(Driven::default()).build().unwrap();
    let heap = Gauge::start();
    accepted(queue.add(0));
    let add = |number| {
        let lane = if number + 1 == events { Priority::High } else { Priority::Low };
        accepted(queue.offer(0).payload(number).event().priority(lane).add());
    };
    let adds = count(|| (0..events).for_each(add));
    let fail = |number| {
        let work = queue.try_get().expect("the add has ended the backoff");
        accepted(queue.add_with(0, number));
        work.retry();
        accepted(queue.add(0));
    };
    let retries = count(|| (0..SAMPLES).for_each(fail));
    let look = |_| assert_eq!(queue.state(0).pending as u64, events + 1);
    let looks = count(|| (0..SAMPLES).for_each(look));
    let runs = count(|| assert_eq!(work_off(&queue), events + 1));
    vec![
        Figure::steps("to add each", adds, events),
        Figure::steps("to retry the coalescing item", retries, SAMPLES),
        Figure::steps("for the key's state", looks, SAMPLES),
        Figure::steps("to run each", runs, events),
        Figure::at_most("bytes kept at rest", heap.now() as f64, 4e6),
    ]
}

pub fn timers(timers: u64) -> Vec<Figure> {
    let clock = Driven::default();
    let queue = builder().clock(clock.clone()).build().unwrap();
    // They fall due within a second, in another order than they were set in.
    let delay = |key: u64| FAR_OFF + Duration::from_micros(key * 7919 % 1_000_000);
    let sets = count(|| (0..timers).for_each(|key| accepted(queue.add_after(key, delay(key)))));
    let tick = Duration::from_micros(100);
    let short = repeated("for a short timer beside them", timers, |key| {
        accepted(queue.add_after(key, tick));
        clock.advance(tick);
        assert_eq!(work_off(&queue), 1);
    });
    let cancels = repeated("for a key that comes and goes beside them", 2 * timers, |key| {
        accepted(queue.add_after(key, FAR_OFF));
        assert!(queue.cancel_timer(key));
    });
    let fire = |_| {
        clock.advance(1000 * tick);
        work_off(&queue)
    };
    let runs = count(|| assert_eq!((0..400).map(fire).sum::<u64>(), timers));
    vec![
        Figure::steps("to set each", sets, timers),
        short,
        cancels,
        Figure::steps("to fire and run each", runs, timers),
    ]
}

/// `dump` may list keys in the order of their hashes, which is the worst for a table that grows.
pub fn in_dump_order(keys: u64) -> Vec<Figure> {
    let queue = builder().build().unwrap();
    let sorted = count(|| (0..keys).for_each(|key| accepted(queue.add(key))));
    let dump = queue.dump();
    assert_eq!(work_off(&queue), keys);
    let again = count(|| dump.iter().for_each(|item| accepted(queue.add(item.key))));
    vec![
        Figure::steps("to add each, sorted", sorted, keys),
        Figure::at_most(
            "times those steps, in the order of the dump",
            again as f64 / sorted as f64,
            2.0,
        ),
    ]
}

/// A worker takes a few events at a time and puts them back, and in the end takes them all.
pub fn gathered_events(events: u64) -> Vec<Figure> {
    let queue = builder().clock(Driven::default()).build().unwrap();
    let batch = (0..events).map(|number| (&0, number));
    // An add may leave part of its work to the next call that looks at the key.
    let adds = count(|| assert!(queue.add_events(batch).is_empty() && queue.state(0).pending != 0));
    let fail = |_| {
        let mut work = queue.try_get().expect("the backoff is over");
        assert_eq!(work.gather(4), 4);
        work.retry_after(Duration::ZERO);
    };
    let retries = count(|| (0..SAMPLES).for_each(fail));
    let runs = count(|| {
        let mut work = queue.try_get().expect("the backoff is over");
        while work.gather(2) != 0 {}
        assert_eq!(work.items().count() as u64, events);
        work.done();
    });
    vec![
        Figure::steps("to add each, in one batch", adds, events),
        Figure::steps("to gather and retry five", retries, SAMPLES),
        Figure::steps("to gather each, two at a time", runs, events),
    ]
}

/// Every key goes through in one batch, and is deferred on the way.
pub fn huge_batches(keys: u64) -> Vec<Figure> {
    let clock = Driven::default();
    let queue = builder().clock(clock.clone()).build().unwrap();
    let all: Vec<_> = (0..keys).collect();
    let adds = count(|| assert!(queue.add_many(&all).is_empty()));
    let mut works = Vec::new();
    let takes = count(|| assert_eq!(queue.get_many(&mut works, usize::MAX) as u64, keys));
    let deferrals = count(|| works.drain(..).for_each(|work| work.defer(FAR_OFF)));
    let items = repeated("for an item beside the deferred", keys, |key| cycle(&queue, key));
    while queue.stats().deferred != 0 {
        clock.advance(FAR_OFF);
    }
    works = queue.try_get_many(usize::MAX);
    assert_eq!(works.len() as u64, keys);
    let ends = count(|| queue.done_many(works));
    vec![
        Figure::steps("to add each", adds, keys),
        Figure::steps("to take each", takes, keys),
        Figure::steps("to defer each", deferrals, keys),
        items,
        Figure::steps("to finish each", ends, keys),
    ]
}
