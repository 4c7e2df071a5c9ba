//! Guarantee 10.

use std::sync::mpsc;
use std::time::Duration;

use keyq::ManualClock;

use crate::support::*;

/// Asserts that the next item becomes ready after exactly `wait`, and takes it.
#[track_caller]
fn after(wait: Duration, queue: &Q, clock: &ManualClock) -> keyq::Work<String, u32> {
    clock.advance(wait - Duration::from_nanos(1));
    assert!(queue.try_get().is_none(), "ready before {wait:?}");
    clock.advance(Duration::from_nanos(1));
    queue.try_get().expect("ready on time")
}

#[test]
fn the_backoff_doubles_from_5_ms_to_1000_s_and_success_resets_it() {
    let (queue, clock) = driven(|builder| builder);
    queue.add("a");
    let mut work = queue.try_get().unwrap();
    for failures in 0..70 {
        assert_eq!(work.attempts(), failures);
        work.retry();
        assert_eq!((queue.len(), queue.stats().backing_off), (1, 1));
        work = after((ms(5) * 2u32.pow(failures.min(30))).min(secs(1000)), &queue, &clock);
    }
    work.done();
    queue.add("a");
    assert_eq!(queue.try_get().unwrap().attempts(), 0);
}

#[test]
fn a_retried_event_keeps_its_identity_and_later_events_wait_behind_it() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_event("a", 1);
    let _ = queue.add_event("a", 2);
    queue.try_get().unwrap().retry_after(secs(3));
    let work = after(secs(3), &queue, &clock);
    assert_eq!((work.event_id(), work.finish()), (1, Some(1)));
    assert_eq!(run(&queue), ["a#2=2"]);
}

#[test]
fn a_panic_in_a_worker_retries_its_item() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_with("a", 1);
    let crash = std::panic::catch_unwind(|| {
        let _work = queue.try_get();
        panic!("planned panic");
    });
    assert!(crash.is_err());
    assert_eq!(after(ms(5), &queue, &clock).finish(), Some(1));
}

#[test]
fn retried_coalescing_work_takes_in_the_pending_item() {
    for (running, pending, expected) in [
        (Some(1), Some(2), "a=2"),
        (Some(1), None, "a=1"),
        (None, Some(2), "a=2"),
        (None, None, "a"),
    ] {
        let (queue, clock) = driven(|builder| builder);
        let add = |payload| match payload {
            Some(payload) => queue.add_with("a", payload),
            None => queue.add("a"),
        };
        add(running);
        let work = queue.try_get().unwrap();
        let _ = queue.add_event("a", 9);
        add(pending);
        work.retry();
        assert_eq!(queue.len(), 2);
        clock.advance(ms(5));
        assert_eq!(run(&queue), [expected, "a#1=9"]);
    }
}

#[test]
fn a_new_add_ends_the_wait_unless_it_respects_backoff() {
    let (queue, _clock) = driven(|builder| builder);
    queue.add("a");
    queue.try_get().unwrap().retry();
    let _ = queue.offer("a").respect_backoff().add();
    let _ = queue.offer("a").respect_backoff().payload(1).event().add();
    assert_eq!(run(&queue), NOTHING);
    queue.add("a");
    assert_eq!(queue.stats().backing_off, 0);
    assert_eq!(run(&queue), ["a", "a#1=1"]);
}

#[test]
fn an_add_during_a_run_skips_that_runs_backoff_if_it_asks_to() {
    for asks in [false, true] {
        let (queue, _clock) = driven(|builder| builder);
        queue.add("a");
        let work = queue.try_get().unwrap();
        // The next add joins this one, and would otherwise have nothing to write.
        queue.add("a");
        let offer = queue.offer("a");
        let _ = if asks { offer.skip_backoff() } else { offer }.add();
        work.retry();
        assert_eq!(queue.stats().backing_off, usize::from(!asks));
        assert_eq!(queue.try_get().map(|work| work.attempts()), asks.then_some(1));
        // That work was dropped, which is a second failure.
        assert!(queue.state("a").backing_off);
    }
}

#[test]
fn skipping_a_backoff_reaches_no_later_run_and_yields_to_respect() {
    let (queue, _clock) = driven(|builder| builder);
    let event = |key| queue.offer(key).event().skip_backoff();
    let _ = event("early").add();
    let _ = event("early").add();
    queue.try_get().unwrap().retry();

    queue.add("patient");
    let work = queue.try_get().unwrap();
    let _ = event("patient").respect_backoff().add();
    work.retry();

    queue.add("next");
    let work = queue.try_get().unwrap();
    let _ = event("next").add();
    work.done();
    queue.try_get().unwrap().retry();
    assert_eq!((run(&queue).len(), queue.stats().backing_off), (0, 3));
}

#[test]
fn forgetting_resets_the_attempts() {
    let (queue, clock) = driven(|builder| builder);
    queue.add("a");
    queue.try_get().unwrap().retry();
    queue.forget("a");
    let work = after(ms(5), &queue, &clock);
    assert_eq!(work.attempts(), 0);
    work.retry();

    let work = after(ms(5), &queue, &clock);
    assert_eq!(work.attempts(), 1);
    queue.forget("a");
    assert_eq!(work.attempts(), 0);
    work.retry();
    assert_eq!(after(ms(5), &queue, &clock).attempts(), 1);
}

#[test]
fn the_cap_hands_over_key_and_payload_and_the_next_event_starts_afresh() {
    let (sender, given_up) = mpsc::channel();
    let report = move |key: &String, payload| sender.send((key.clone(), payload)).unwrap();
    let (queue, clock) = driven(|builder| builder.max_attempts(2).on_give_up(report));
    let _ = queue.add_event("a", 1);
    let _ = queue.add_event("a", 2);
    queue.try_get().unwrap().retry();
    assert!(given_up.try_recv().is_err());
    after(ms(5), &queue, &clock).retry();
    assert_eq!(given_up.try_recv(), Ok(("a".to_owned(), Some(1))));
    let next = queue.try_get().unwrap();
    assert_eq!((next.attempts(), next.fail()), (0, Some(2)));
    assert_eq!((queue.len(), queue.stats().retries, queue.stats().given_up), (0, 1, 2));
}

#[test]
fn a_policy_names_the_wait_or_gives_up_and_a_broken_one_loses_nothing() {
    let policy = |key: &String, attempts| {
        assert_ne!(key, "broken", "planned panic");
        (attempts == 0).then(|| secs(7))
    };
    let (queue, clock) = driven(|builder| builder.retry_policy(policy));
    queue.add("a");
    queue.try_get().unwrap().retry();
    after(secs(7), &queue, &clock).retry();
    assert_eq!((queue.len(), queue.stats().given_up), (0, 1));
    queue.add("broken");
    queue.try_get().unwrap().retry();
    after(ms(5), &queue, &clock).done();
}

#[test]
fn the_rate_limit_spaces_retries_after_its_burst() {
    let (queue, clock) = driven(|builder| builder.retry_rate(10.0, 2));
    queue.add_many(["a", "b", "c", "d"]);
    queue.try_get_many(4).into_iter().for_each(keyq::Work::retry);
    clock.advance(ms(5));
    assert_eq!(run(&queue), ["a", "b"]);
    assert_eq!(after(ms(95), &queue, &clock).finish(), None);
    assert_eq!(after(ms(100), &queue, &clock).key(), "d");
}

#[test]
fn jitter_spreads_backoffs_within_the_longest() {
    for (longest, from, to) in [(1000, 100, 150), (100, 50, 100)] {
        let (queue, clock) = driven(|builder| builder.backoff(ms(100), ms(longest)).jitter(0.5));
        (0..200).for_each(|n| _ = queue.add(n.to_string()));
        queue.try_get_many(200).into_iter().for_each(keyq::Work::retry);
        clock.advance(ms(from - 1));
        assert_eq!(run(&queue), NOTHING);
        clock.advance(ms(26));
        assert!((40..160).contains(&run(&queue).len()));
        clock.advance(ms(to - from - 25));
        assert_eq!(queue.stats().backing_off, 0);
    }
}

#[test]
fn impossible_settings_are_errors_that_name_the_setting() {
    let builder = Q::builder;
    for (builder, setting) in [
        (builder().capacity(0), "capacity"),
        (builder().per_key_limit(0), "per_key_limit"),
        (builder().threshold(1), "threshold"),
        (builder().capacity(1).threshold(2), "threshold"),
        (builder().max_attempts(0), "max_attempts"),
        (builder().backoff(secs(2), secs(1)), "backoff"),
        (builder().backoff_multiplier(0.5), "backoff_multiplier"),
        (builder().backoff_multiplier(f64::NAN), "backoff_multiplier"),
        (builder().jitter(-0.1), "jitter"),
        (builder().timer_jitter(f64::INFINITY), "timer_jitter"),
        (builder().retry_rate(0.0, 1), "retry_rate"),
        (builder().retry_rate(f64::NAN, 1), "retry_rate"),
        (builder().retry_rate(1.0, 0), "retry_rate"),
        (builder().lane_share(2), "lane_share"),
        (builder().debounce(secs(2), secs(1)), "debounce"),
    ] {
        let error = builder.build().unwrap_err();
        assert_eq!(error.setting(), setting);
        assert!(error.to_string().starts_with(setting));
    }
}

#[test]
fn extreme_settings_hold_the_item_and_do_not_panic() {
    let (queue, clock) = driven(|builder| {
        let builder = builder.backoff(Duration::MAX, Duration::MAX).backoff_multiplier(f64::MAX);
        builder.jitter(0.5).retry_rate(f64::MIN_POSITIVE, u32::MAX).debounce(ms(0), Duration::MAX)
    });
    queue.add("a");
    queue.try_get().unwrap().retry();
    clock.advance(secs(1 << 32));
    assert_eq!((run(&queue).len(), queue.len()), (0, 1));
}
