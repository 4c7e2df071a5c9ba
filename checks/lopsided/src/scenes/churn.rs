//! Calls that cancel each other out, and so must leave nothing behind and nothing for others to do.

use std::time::Duration;

use keyq::Priority;

use super::{FAR_OFF, Numbers, accepted, builder, work_off};
use crate::bytes::Gauge;
use crate::clock::Driven;
use crate::figure::Figure;
use crate::steps::{count, outrun};

/// The key of the bystander, who is not part of the churn.
const OWN: u64 = u64::MAX;

/// A bystander makes its `call` again and again, while a far faster thread makes the `noise`.
fn beside(calls: u64, call: fn(&Numbers, &Driven), noise: fn(&Numbers, u64)) -> Vec<Figure> {
    let clock = Driven::default();
    let queue = builder().clock(clock.clone()).build().unwrap();
    let heap = Gauge::start();
    let (longest, all) = outrun(|| call(&queue, &clock), calls, |number| noise(&queue, number));
    vec![
        Figure::steps_once("of a bystander's longest call", longest),
        Figure::steps("for each round of the churn", all, calls),
        Figure::bytes("at the peak", heap.peak()),
    ]
}

/// Sets the earliest timer, and plays the clock's thread when it is due.
fn short_timer(queue: &Numbers, clock: &Driven) {
    let delay = Duration::from_micros(10);
    accepted(queue.add_after(OWN, delay));
    clock.advance(delay);
}

pub fn timers(calls: u64) -> Vec<Figure> {
    beside(calls, short_timer, |queue, number| {
        accepted(queue.add_after(number % 8, FAR_OFF));
        assert!(queue.cancel_timer(number % 8));
    })
}

pub fn timers_of_new_keys(calls: u64) -> Vec<Figure> {
    beside(calls, short_timer, |queue, key| {
        accepted(queue.add_after(key, 2 * FAR_OFF));
        accepted(queue.offer(key).move_timer(FAR_OFF));
        assert!(queue.cancel_timer(key));
    })
}

/// Each add ends the backoff that the last failure began.
pub fn retries(calls: u64) -> Vec<Figure> {
    beside(calls, short_timer, |queue, number| {
        accepted(queue.add(number % 8));
        while let Some(work) = queue.try_get() {
            if *work.key() == OWN { work.done() } else { work.retry_after(FAR_OFF) }
        }
    })
}

/// Everybody replaces the payload of one item.
pub fn payloads(calls: u64) -> Vec<Figure> {
    beside(
        calls,
        |queue, _| accepted(queue.add_with(OWN, 0)),
        |queue, number| accepted(queue.add_with(OWN, number)),
    )
}

/// Every other key is new, and one in four is promoted before it is removed.
pub fn removals(calls: u64) -> Vec<Figure> {
    let queue = builder().capacity(10).build().unwrap();
    let heap = Gauge::start();
    let pair = |number: u64| {
        let key = number * (number % 2);
        accepted(queue.add(key));
        if number % 8 < 2 {
            accepted(queue.offer(key).priority(Priority::High).add());
        }
        assert_eq!(queue.remove(key), 1);
    };
    let steps = count(|| (0..calls).for_each(pair));
    let peak = heap.peak();
    accepted(queue.add(OWN));
    let take = count(|| assert_eq!(work_off(&queue), 1));
    vec![
        Figure::steps("for each add and removal", steps, calls),
        Figure::bytes("at the peak", peak),
        Figure::at_most("steps of the next take", take as f64, 200_000.0),
    ]
}
