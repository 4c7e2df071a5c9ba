//! Guarantee 28.

use keyq::Priority::High;

use crate::support::*;

#[test]
fn a_deferred_item_keeps_its_place_its_payload_and_its_attempts() {
    let (queue, clock) = driven(|builder| builder.max_attempts(2));
    assert!(queue.add_events([("a", 1), ("a", 2)]).is_empty());
    queue.try_get().unwrap().retry_after(ms(0));
    for _ in 0..3 {
        let work = queue.try_get().unwrap();
        assert_eq!((work.payload(), work.attempts()), (Some(&1), 1));
        work.defer(secs(5));
        clock.advance(secs(4));
        assert_eq!(run(&queue), NOTHING);
        clock.advance(secs(1));
    }
    assert_eq!((run(&queue), queue.stats().retries), (vec!["a#1=1".into(), "a#2=2".into()], 1));
}

#[test]
fn no_add_timer_or_promotion_ends_a_deferral() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_with("a", 1);
    let work = queue.try_get().unwrap();
    let _ = queue.offer("a").skip_backoff().add();
    work.defer(secs(5));
    let _ = queue.offer("a").priority(High).skip_backoff().add();
    let _ = queue.add_event("a", 2);
    queue.add_after("a", secs(1));
    queue.forget("a");
    clock.advance(secs(4));
    assert_eq!((run(&queue).len(), queue.len()), (0, 2));
    queue.add("b");
    clock.advance(secs(1));
    assert_eq!(run(&queue), ["a=1", "b", "a#1=2"]);
}

#[test]
fn a_deferral_shows_as_that_and_not_as_a_backoff() {
    let (queue, clock) = driven(|builder| builder.capacity(1));
    queue.add("a");
    queue.try_get().unwrap().defer(secs(1));
    let (stats, state) = (queue.stats(), queue.state("a"));
    assert_eq!((stats.deferred, stats.backing_off, stats.pending, stats.slots), (1, 0, 1, 0));
    assert!(state.deferred && !state.backing_off && queue.dump()[0].deferred);
    clock.advance(secs(1));
    assert!(queue.stats().deferred == 0 && !queue.state("a").deferred && !queue.dump()[0].deferred);
}

#[test]
fn a_removal_ends_a_deferral() {
    let (queue, _clock) = driven(|builder| builder);
    queue.add("a");
    queue.try_get().unwrap().defer(secs(1));
    assert_eq!((queue.remove("a"), queue.stats().deferred), (1, 0));
    queue.add("a");
    assert_eq!(run(&queue), ["a"]);
}

#[test]
fn a_shutdown_ends_a_deferral_and_gives_up_what_is_deferred_after_it() {
    let (given_up, on_give_up) = receiver();
    let (queue, _clock) = driven(|builder| builder.on_give_up(on_give_up));
    let _ = queue.add_with("a", 1);
    queue.try_get().unwrap().defer(std::time::Duration::MAX);
    queue.shutdown();
    queue.get().unwrap().defer(secs(1));
    assert!(queue.get().is_none());
    assert_eq!(given_up(), ["a=1"]);
}
