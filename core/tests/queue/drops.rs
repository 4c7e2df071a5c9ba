//! Guarantee 16.

use std::panic::catch_unwind;
use std::sync::{Arc, Barrier};
use std::task::{Context, Wake, Waker};

use keyq::{ManualClock, Queue};

use crate::support::*;

fn queue() -> (Queue<Counted, Counted>, Census) {
    let queue = Queue::builder().clock(ManualClock::new()).idle_entries(2).build().unwrap();
    (queue, Census::default())
}

#[test]
fn a_full_queue_drops_everything_once() {
    let (queue, census) = queue();
    for n in 0..300 {
        let key = census.make(n % 70);
        match n % 5 {
            0 => _ = queue.add_with(&key, census.make(n)),
            1 => _ = queue.add_event(&key, census.make(n)),
            2 => _ = queue.add_after(&key, secs(n)),
            3 => queue.try_get().into_iter().for_each(keyq::Work::done),
            _ => drop(queue.try_get()),
        }
    }
    assert!(census.alive() > 20);
    drop(queue);
    assert_eq!(census.alive(), 0);
}

#[test]
fn work_outlives_its_queue() {
    let (queue, census) = queue();
    (1..=2).for_each(|n| _ = queue.add_event(&census.make(7), census.make(n)));
    let work = queue.try_get().unwrap();
    drop(queue);
    assert_eq!((work.key().0, work.payload().unwrap().0), (7, 1));
    drop(work);
    assert_eq!(census.alive(), 0);
}

#[test]
fn work_that_ends_as_its_queue_is_dropped_frees_it_once() {
    for round in 0..if cfg!(miri) { 6 } else { 600 } {
        let (queue, census) = queue();
        (0..3).for_each(|n| _ = queue.add_with(&census.make(n), census.make(n)));
        let works = queue.try_get_many(3);
        let start = Barrier::new(4);
        std::thread::scope(|scope| {
            for (number, work) in works.into_iter().enumerate() {
                let start = &start;
                scope.spawn(move || {
                    start.wait();
                    if (round + number) % 3 == 0 { work.retry() } else { work.done() }
                });
            }
            start.wait();
            drop(queue);
        });
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_key_is_copied_only_when_it_is_new() {
    let (queue, census) = queue();
    let key = census.make(1);
    for _ in 0..3 {
        queue.add(&key);
        queue.add(&key);
        queue.try_get().unwrap().done();
        assert_eq!(census.alive(), 2);
    }
}

#[test]
fn a_panic_in_hash_eq_or_clone_adds_nothing_and_leaks_nothing() {
    let (queue, census) = queue();
    queue.add(&census.make(BAD_EQ));
    for bad in [BAD_HASH, BAD_EQ, BAD_CLONE] {
        assert!(catch_unwind(|| queue.add_event(&census.make(bad), census.make(1))).is_err());
    }
    assert_eq!((queue.len(), census.alive()), (1, 1));
    queue.try_get().unwrap().done();
    assert!(queue.drain(Some(ms(0))));
    drop(queue);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_panic_in_drop_loses_no_work_and_leaks_nothing() {
    let (queue, census) = queue();
    let bad_key = census.make(BAD_DROP);
    for key in [&bad_key, &census.make(1)] {
        let _ = queue.add_with(key, census.make(BAD_DROP));
        let _ = queue.add_with(key, census.make(BAD_DROP));
        (0..2).for_each(|_| _ = queue.add_event(key, census.make(BAD_DROP)));
    }
    queue.try_get().unwrap().done();
    assert_eq!((queue.remove(&census.make(1)), queue.len()), (3, 2));
    drop(queue);
    assert_eq!(census.alive(), 1, "only the test's own key is left");
    assert!(std::panic::catch_unwind(|| drop(bad_key)).is_err());
}

#[test]
fn a_panic_whose_value_panics_in_drop_stays_inside_the_queue() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            // A value of no size, since the queue leaks this one.
            std::panic::panic_any(());
        }
    }
    struct Thrower;
    impl Wake for Thrower {
        fn wake(self: Arc<Self>) {
            std::panic::panic_any(Bomb);
        }
    }

    let (queue, census) = queue();
    let waker = Waker::from(Arc::new(Thrower));
    let mut sleeper = Box::pin(queue.recv());
    assert!(sleeper.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    assert!(queue.add_event(&census.make(1), census.make(2)).is_accepted());
    drop(sleeper);
    queue.try_get().unwrap().done();
    assert!(queue.drain(Some(ms(0))));
    drop(queue);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_payload_may_call_the_queue_as_it_is_dropped() {
    struct Echo(Queue<String, Echo>);
    impl Drop for Echo {
        fn drop(&mut self) {
            self.0.add("echo");
            assert!(self.0.state("a").pending <= 1);
        }
    }
    let queue = Queue::new();
    let _ = queue.add_with("a", Echo(queue.clone()));
    let _ = queue.add_with("a", Echo(queue.clone()));
    queue.try_get().unwrap().done();
    assert_eq!(queue.try_get().unwrap().key(), "echo");
}

#[test]
fn what_is_pending_when_the_last_handle_and_work_go_is_given_up_in_order() {
    let (given_up, on_give_up) = receiver();
    let (queue, _clock) = driven(|builder| builder.on_give_up(on_give_up));
    assert!(queue.add_events([("a", 1), ("a", 2)]).is_empty());
    (3..=4).for_each(|n| _ = queue.add_with("a", n));
    let work = queue.try_get();
    drop(queue);
    assert_eq!(given_up(), NOTHING);
    drop(work);
    assert_eq!(given_up(), ["a=1", "a=2", "a=4"]);
}
