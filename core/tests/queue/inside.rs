//! Seeing inside.

use keyq::Priority;

use crate::support::*;

#[test]
fn the_counters_tell_what_happened() {
    let (queue, _clock) = driven(|builder| builder.capacity(3));
    queue.add_many(["a", "a", "b", "c", "d"]);
    queue.add_after("e", secs(1));
    queue.try_get().unwrap().retry();
    let _running = queue.try_get();
    let s = queue.stats();
    assert_eq!(
        (s.pending, s.running, s.timers, s.backing_off, s.slots, s.entries),
        (2, 1, 1, 1, 1, 4)
    );
    assert_eq!((s.adds, s.coalesced, s.refused, s.retries, s.given_up), (3, 1, 1, 1, 0));
}

#[test]
fn the_state_of_a_key_follows_it() {
    let (queue, clock) = driven(|builder| builder);
    assert_eq!(queue.state("a"), keyq::KeyState::default());
    (1..=2).for_each(|n| _ = queue.add_event("a", n));
    queue.add_after("a", secs(3));
    let work = queue.try_get().unwrap();
    clock.advance(secs(1));
    let s = queue.state("a");
    assert_eq!((s.pending, s.running, s.backing_off, s.timer), (1, true, false, Some(secs(2))));
    work.retry();
    let s = queue.state("a");
    assert_eq!((s.pending, s.running, s.backing_off, s.attempts), (2, false, true, 1));
}

#[test]
fn a_dump_lists_pending_identities_and_disturbs_nothing() {
    let queue = Q::new();
    queue.add("a");
    let _ = queue.offer("a").event().priority(Priority::High).add();
    let dump = queue.dump();
    let seen: Vec<_> = dump.iter().map(|item| (&*item.key, item.event_id, item.priority)).collect();
    assert_eq!(seen, [("a", 0, Priority::Normal), ("a", 1, Priority::High)]);
    #[cfg(feature = "serde")]
    assert_eq!(
        serde_json::to_string(&dump[1]).unwrap(),
        r#"{"key":"a","eventId":1,"priority":"high"}"#
    );
    assert_eq!(run(&queue), ["a", "a#1"]);
}

#[test]
fn timing_measures_waits_and_work() {
    assert_eq!(Q::new().timing(), None);
    let (queue, clock) = driven(|builder| builder.timing(true));
    queue.add_many(["a", "b", "c", "d"]);
    clock.advance(ms(10));
    let (a, _b) = (queue.try_get().unwrap(), queue.try_get());
    clock.advance(secs(2));
    let _c = queue.try_get();
    a.done();
    clock.advance(secs(1));
    let timing = queue.timing().unwrap();
    assert_eq!((timing.wait.count, timing.wait.sum), (3, ms(2030)));
    assert_eq!(timing.wait.buckets[5..9], [(ms(1), 0), (ms(10), 2), (ms(100), 2), (secs(1), 2)]);
    assert_eq!((timing.work.count, timing.work.sum), (1, secs(2)));
    assert_eq!((timing.unfinished, timing.longest_running), (secs(4), secs(3)));
    assert_eq!(timing.oldest_pending, ms(3010));
}
