//! What has gone wrong for the users of other work queues. Each test names its report.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use keyq::Priority::{self, High, Low};
use keyq::{ManualClock, Queue};

use crate::support::*;

const MILLION: u32 = if cfg!(miri) { 100 } else { 1_000_000 };

fn add_low(queue: &Q, keys: u32) {
    (0..keys).for_each(|n| _ = queue.offer(&format!("low{n}")).priority(Low).add());
}

/// kubernetes#141079
#[test]
fn every_drain_waits_for_pending_work_too() {
    let queue = Q::new();
    queue.add_many(["a", "b"]);
    let a = queue.try_get().unwrap();
    thread::scope(|scope| {
        let drain = || (queue.drain(None), queue.stats());
        let drains = [scope.spawn(drain), scope.spawn(drain)];
        until("a drain has begun", || queue.is_shut_down());
        a.done();
        assert!(!queue.wait_idle(Some(ms(20))) && !drains.iter().any(|drain| drain.is_finished()));
        queue.get().unwrap().done();
        for (drained, then) in drains.map(|drain| drain.join().unwrap()) {
            assert_eq!((drained, then.pending, then.running), (true, 0, 0));
        }
    });
}

/// controller-runtime#3538
#[test]
fn a_shutdown_at_any_instant_lets_every_worker_go_and_every_accepted_add_run() {
    let mut dice = Dice(7);
    for _ in 0..if cfg!(miri) { 1 } else { 100 } {
        let (queue, accepted, ran) = (Q::new(), AtomicU64::new(0), AtomicU64::new(0));
        let (add, instant) = (|key: &str| queue.add_event(key, 0).is_accepted(), dice.roll(400));
        accepted.fetch_add((0..20).filter(|n| add(&n.to_string())).count() as u64, SeqCst);
        thread::scope(|scope| {
            for _ in 0..20 {
                scope.spawn(|| {
                    while let Some(work) = queue.get() {
                        accepted.fetch_add(add(work.key()).into(), SeqCst);
                        if ran.fetch_add(1, SeqCst) == instant {
                            queue.shutdown();
                        }
                        work.done();
                    }
                });
            }
        });
        assert_eq!(ran.into_inner(), accepted.into_inner());
    }
}

/// controller-runtime#3496
#[test]
fn low_keys_run_within_their_share_behind_keys_that_keep_coming_back() {
    let queue = Q::new();
    add_low(&queue, 3);
    (0..100).for_each(|n| _ = queue.add(n.to_string()));
    for _ in 0..3 {
        let is_low = |_: &u32| {
            let work = queue.try_get().unwrap();
            let low = work.priority() == Low;
            if !low {
                queue.add(work.key());
            }
            work.done();
            low
        };
        assert_eq!((0..16).filter(is_low).count(), 1);
    }
}

/// controller-runtime#2374
#[test]
fn a_real_change_overtakes_the_first_list_and_runs_once() {
    let queue = Q::new();
    add_low(&queue, MILLION / 20);
    let listed = format!("low{}", MILLION / 40);
    queue.add_many(["new", &listed]);
    let order = run(&queue);
    assert_eq!((&order[0][..], &order[1]), ("new", &listed));
    assert_eq!(order.len() as u32, MILLION / 20 + 1);
}

/// controller-runtime#3330
#[test]
fn a_high_timer_that_falls_due_is_next() {
    let (queue, clock) = driven(|builder| builder);
    add_low(&queue, 1000);
    let _ = queue.offer("urgent").priority(High).add_after(secs(1));
    queue.try_get().unwrap().done();
    clock.advance(secs(1));
    assert_eq!(queue.try_get().unwrap().key(), "urgent");
}

/// controller-runtime#3157
#[test]
fn the_retry_of_a_low_key_is_low_until_an_event_promotes_it() {
    let (queue, clock) = driven(|builder| builder);
    add_low(&queue, 1);
    queue.try_get().unwrap().retry();
    clock.advance(ms(5));
    queue.add("normal");
    assert_eq!(queue.try_get().unwrap().finish(), None);
    let retried = queue.try_get().unwrap();
    assert_eq!((&retried.key()[..], retried.priority()), ("low0", Low));
    retried.retry();
    queue.add_many(["low0", "normal"]);
    assert_eq!(run(&queue), ["low0", "normal"]);
}

/// kubernetes#126027
#[test]
fn a_short_timer_replaces_a_long_one_however_short_it_is() {
    for delay in [Duration::ZERO, Duration::from_nanos(1), ms(10)] {
        let (queue, clock) = driven(|builder| builder);
        queue.add_after("a", secs(5 * 3600));
        queue.add_after("a", delay);
        clock.advance(delay);
        assert_eq!(run(&queue), ["a"]);
        clock.advance(secs(6 * 3600));
        assert_eq!(run(&queue), NOTHING);
    }
}

/// client-go#131
#[test]
fn a_timer_can_be_moved_later_or_cancelled() {
    let (queue, clock) = driven(|builder| builder);
    for key in ["kept", "moved", "cancelled"] {
        queue.add_after(key, secs(3));
    }
    queue.add_after("kept", secs(5));
    let _ = queue.offer("moved").move_timer(secs(5));
    assert!(queue.cancel_timer("cancelled") && !queue.cancel_timer("cancelled"));
    assert_eq!(queue.stats().entries, 2);
    for (wait, expected) in [(2, &[][..]), (1, &["kept"]), (1, &[]), (1, &["moved"]), (99, &[])] {
        clock.advance(secs(wait));
        assert_eq!(run(&queue), expected);
    }
}

/// kubernetes#136853
#[test]
fn a_storm_of_adds_does_not_hurry_a_backoff_that_is_respected() {
    let (queue, clock) = driven(|builder| builder.respect_backoff(true));
    let mut attempts = Vec::new();
    for now in 0..1000 {
        if now % 10 == 0 {
            queue.add("failing");
        }
        attempts.extend(queue.try_get().map(|_failed| now));
        clock.advance(ms(1));
    }
    assert_eq!(attempts, [0, 5, 15, 35, 75, 155, 315, 635]);
}

/// kube#926
#[test]
fn workers_that_all_requeue_into_a_full_queue_go_on() {
    let (queue, _clock) = driven(|builder| builder.capacity(4));
    for round in 0..100 {
        let fill = || {
            (0..).take_while(|n| queue.add_event(format!("{round}/{n}"), 0).is_accepted()).count()
        };
        fill();
        let batch = queue.try_get_many(4);
        fill();
        assert_eq!((batch.len(), queue.depth()), (4, 4));
        let before = queue.len();
        batch.into_iter().for_each(|work| work.retry_after(ms(0)));
        assert_eq!(queue.len(), before + 4);
    }
    queue.try_get_many(4).into_iter().for_each(|work| work.requeue_after(ms(0)));
    assert!(!run(&queue).is_empty() && queue.is_empty());
}

/// kubernetes#138743
#[test]
fn failures_and_rescheduling_leave_nothing_behind() {
    let clock = ManualClock::new();
    let queue = Queue::<u32>::builder().clock(clock.clone()).idle_entries(0).build().unwrap();
    for key in 0..MILLION {
        queue.add(key);
        queue.try_get().unwrap().retry();
    }
    clock.advance(ms(5));
    let succeeded = std::iter::from_fn(|| queue.try_get()).map(keyq::Work::done).count();
    assert_eq!((succeeded as u32, queue.stats().entries), (MILLION, 0));

    (0..MILLION).for_each(|n| _ = queue.add_after(0, secs((2 * MILLION - n).into())));
    assert_eq!((queue.stats().timers, queue.stats().entries), (1, 1));
}

/// controller-runtime#3066
#[test]
fn depth_is_never_negative_and_zero_at_rest() {
    let (queue, clock) = driven(|builder| builder.capacity(30));
    let mut dice = Dice(3);
    for _ in 0..MILLION / 50 {
        let (key, lane) = (dice.roll(20).to_string(), Priority::ALL[dice.roll(3) as usize]);
        let offer = queue.offer(&key).priority(lane);
        match dice.roll(7) {
            0 | 1 => _ = offer.add(),
            2 => _ = offer.event().add(),
            3 => _ = offer.add_after(ms(dice.roll(9))),
            4 => clock.advance(ms(1)),
            5 => drop(queue.try_get()),
            _ => queue.try_get_many(3).into_iter().for_each(keyq::Work::done),
        }
        let stats = queue.stats();
        assert_eq!(stats.pending_by_lane.iter().sum::<usize>(), stats.pending);
        assert!(stats.slots <= stats.pending.min(30));
    }
    assert_eq!(queue.len(), queue.dump().len());
    clock.advance(secs(1000));
    run(&queue);
    assert_eq!((queue.len(), queue.depth(), queue.stats().pending_by_lane), (0, 0, [0; 3]));
}

/// crossplane-runtime#674
#[test]
fn timers_and_ready_work_are_counted_apart() {
    let (queue, _clock) = driven(|builder| builder);
    (0..1000).for_each(|n| _ = queue.add_after(n.to_string(), secs(60)));
    assert_eq!((queue.stats().timers, queue.stats().pending), (1000, 0));
}

/// argo-cd#14241
#[test]
#[cfg_attr(miri, ignore = "it needs thousands of keys")]
fn requeues_with_jitter_spread_out() {
    let (queue, clock) = driven(|builder| builder.timer_jitter(0.1));
    for n in 0..10_000 {
        queue.add(n.to_string());
        queue.try_get().unwrap().requeue_after(secs(300));
    }
    clock.advance(secs(300) - ms(1));
    assert_eq!(run(&queue), NOTHING);
    clock.advance(ms(1));
    for _ in 0..10 {
        clock.advance(secs(3));
        assert!((750..1250).contains(&run(&queue).len()));
    }
    assert_eq!(queue.stats().timers, 0);
}

/// argo-cd#17257
#[test]
fn adds_that_coalesce_spend_no_tokens() {
    let (queue, clock) = driven(|builder| builder.retry_rate(1.0, 2));
    (0..MILLION / 100).for_each(|_| _ = queue.offer("noisy").rate_limited().add());
    for key in ["second", "third"] {
        let _ = queue.offer(key).rate_limited().add();
    }
    assert_eq!(run(&queue), ["noisy", "second"]);
    clock.advance(secs(1));
    assert_eq!(run(&queue), ["third"]);
}
