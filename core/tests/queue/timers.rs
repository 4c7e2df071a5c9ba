//! Guarantee 11, and the debounce.

use std::time::{Duration, Instant};

use keyq::Added;

use crate::support::*;

#[test]
fn a_timer_survives_an_immediate_add_and_carries_no_payload() {
    let (queue, clock) = driven(|builder| builder);
    assert_eq!(queue.add_after("a", secs(1)), Added::Queued { event_id: 0 });
    assert_eq!(queue.len(), 0);
    let _ = queue.add_with("a", 1);
    assert_eq!(run(&queue), ["a=1"]);
    clock.advance(secs(1));
    assert_eq!(run(&queue), ["a"]);
    assert_eq!(queue.offer("a").payload(2).add_after(secs(1)), Added::Refused(Some(2)));
}

#[test]
fn a_timer_joins_the_pending_item_and_keeps_its_payload() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_with("a", 1);
    queue.add_after("a", secs(1));
    clock.advance(secs(1));
    assert_eq!(run(&queue), ["a=1"]);
}

#[test]
fn timers_of_every_size_fire_in_order_and_exactly_on_time() {
    let (queue, clock) = driven(|builder| builder);
    let mut dice = Dice(1);
    let mut delays: Vec<u64> =
        (0..500).map(|_| 1 + (dice.roll(1 << 30) << dice.roll(30) >> 8)).collect();
    delays
        .iter()
        .for_each(|&nanos| _ = queue.add_after(nanos.to_string(), Duration::from_nanos(nanos)));
    delays.sort_unstable();
    delays.dedup();
    let (singly, at_once) = delays.split_at(300);
    let mut now = 0;
    for &nanos in singly {
        clock.advance(Duration::from_nanos(nanos - now - 1));
        assert_eq!(run(&queue), NOTHING);
        clock.advance(Duration::from_nanos(1));
        assert_eq!(run(&queue), [nanos.to_string()]);
        now = nanos;
    }
    clock.advance(secs(1 << 30));
    assert_eq!(run(&queue), at_once.iter().map(u64::to_string).collect::<Vec<_>>());
}

#[test]
fn the_longest_duration_is_a_timer_like_any_other() {
    let queue = Q::new();
    queue.add_after("a", Duration::MAX);
    assert_eq!((queue.stats().timers, run(&queue).len()), (1, 0));
    assert_eq!(queue.add_after("a", Duration::ZERO), Added::Coalesced);
    assert_eq!((run(&queue).len(), queue.stats().timers), (1, 0));
}

#[test]
fn requeue_after_is_a_success_and_a_timer() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_with("a", 1);
    queue.try_get().unwrap().retry_after(ms(0));
    queue.try_get().unwrap().requeue_after(secs(5));
    assert_eq!((queue.len(), queue.state("a").timer), (0, Some(secs(5))));
    clock.advance(secs(5));
    let work = queue.try_get().unwrap();
    assert_eq!((work.attempts(), work.payload()), (0, None));
}

#[test]
fn the_default_clock_wakes_each_kind_of_worker_and_never_early() {
    let queue = Q::new();
    let polling = || std::iter::repeat_with(|| queue.try_get()).flatten().next();
    let workers: [&dyn Fn() -> _; 4] =
        [&polling, &|| queue.get(), &|| queue.get_timeout(PATIENCE), &|| {
            futures::executor::block_on(queue.recv())
        }];
    queue.add_after("later", secs(9999));
    for worker in workers {
        let start = Instant::now();
        queue.add_after("a", ms(20));
        assert_eq!(worker().unwrap().finish(), None);
        assert!(start.elapsed() >= ms(20));
    }
}

#[test]
fn close_timers_fire_while_the_worker_that_timed_them_is_busy() {
    const TIMERS: u32 = 200;
    let (queue, began) = (keyq::Queue::<u32>::new(), Instant::now());
    let delay = |number: u32| Duration::from_micros(100) * (50 + number);
    (0..TIMERS).for_each(|number| _ = queue.add_after(number, delay(number)));
    let get = || {
        let work = queue.get().unwrap();
        assert!(began.elapsed() >= delay(*work.key()), "it fired early");
        work.done();
    };
    (0..TIMERS / 2).for_each(|_| get());
    // No worker is left to fire the rest.
    while queue.len() < TIMERS as usize / 2 {
        assert!(began.elapsed() < secs(600), "the timer thread did not go on");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_debounce_waits_for_quiet_but_not_past_its_longest() {
    let (queue, clock) = driven(|builder| builder.debounce(secs(2), secs(5)));
    queue.add("calm");
    for second in 0..5 {
        assert_eq!(run(&queue), if second == 2 { &["calm"][..] } else { &[] });
        let _ = queue.add_with("busy", second);
        clock.advance(secs(1));
    }
    assert_eq!(run(&queue), ["busy=4"]);
}

#[test]
fn a_debounce_does_not_hold_up_a_backlog() {
    let (queue, clock) = driven(|builder| builder.debounce(secs(1), secs(9)));
    let _ = queue.add_event("a", 1);
    let _ = queue.add_event("a", 2);
    clock.advance(secs(1));
    let _ = queue.add_event("a", 3);
    assert_eq!(run(&queue), ["a#1=1", "a#2=2", "a#3=3"]);
}
