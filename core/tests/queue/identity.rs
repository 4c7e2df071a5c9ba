//! Guarantees 1 to 5.

use keyq::Added;

use crate::support::*;

#[test]
fn adds_of_one_key_make_one_item() {
    let queue = Q::new();
    assert_eq!(queue.add("a"), Added::Queued { event_id: 0 });
    assert_eq!(queue.add("a"), Added::Coalesced);
    assert_eq!(queue.len(), 1);
    assert_eq!(run(&queue), ["a"]);
}

#[test]
fn the_last_payload_wins_and_an_add_without_one_keeps_it() {
    let queue = Q::new();
    queue.add("a");
    let _ = queue.add_with("a", 1);
    let _ = queue.add_with("a", 2);
    queue.add("a");
    assert_eq!(run(&queue), ["a=2"]);
}

#[test]
fn a_coalescing_add_joins_its_item_ahead_of_later_events() {
    let queue = Q::new();
    assert_eq!(queue.add_event("a", 1), Added::Queued { event_id: 1 });
    assert_eq!(queue.add_with("a", 2), Added::Queued { event_id: 0 });
    let _ = queue.add_event("a", 3);
    assert_eq!(queue.add_with("a", 4), Added::Coalesced);
    assert_eq!(queue.len(), 3);
    assert_eq!(run(&queue), ["a#1=1", "a=4", "a#2=3"]);
}

#[test]
fn a_key_runs_one_item_at_a_time() {
    let queue = Q::new();
    queue.add("a");
    let _ = queue.add_event("a", 1);
    let first = queue.try_get().unwrap();
    assert_eq!(first.event_id(), 0);
    assert!(queue.try_get().is_none());
    first.done();
    assert_eq!(run(&queue), ["a#1=1"]);
}

#[test]
fn an_add_during_a_run_gives_a_later_run_with_its_own_payload() {
    let queue = Q::new();
    let _ = queue.add_with("a", 1);
    let work = queue.try_get().unwrap();
    assert_eq!(queue.add_with("a", 2), Added::Queued { event_id: 0 });
    assert_eq!(work.payload(), Some(&1));
    assert_eq!(work.finish(), Some(1));
    assert_eq!(run(&queue), ["a=2"]);
}

#[test]
fn a_noisy_key_goes_to_the_back_after_each_item() {
    let queue = Q::new();
    (1..=3).for_each(|n| _ = queue.add_event("noisy", n));
    assert!(queue.add_many(["b", "c"]).is_empty());
    assert_eq!(run(&queue), ["noisy#1=1", "b", "c", "noisy#2=2", "noisy#3=3"]);
}

#[test]
fn many_keys_come_out_in_the_order_in_which_they_went_in() {
    let queue = Q::new();
    let keys: Vec<_> =
        (0..if cfg!(miri) { 700 } else { 20_000 }).map(|n| format!("k{n}")).collect();
    for _ in 0..2 {
        keys.iter().chain(keys.iter().rev()).for_each(|key| _ = queue.add(key));
        assert_eq!(run(&queue), keys);
    }
}

#[test]
fn marks_accumulate_where_payloads_replace() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.offer("a").marks(1).payload(1).add();
    let _ = queue.offer("a").marks(2).add_after(ms(1));
    let _ = queue.add_with("a", 2);
    clock.advance(ms(1));
    let mut work = queue.try_get().unwrap();
    assert_eq!((work.marks(), work.payload()), (3, Some(&2)));
    work.mark(4);
    work.retry_after(ms(0));
    let mut work = queue.try_get().unwrap();
    assert_eq!(work.marks(), 7);
    work.mark(8);
    work.requeue_after(ms(0));
    assert_eq!(queue.try_get().unwrap().marks(), 8);
}

#[test]
fn taking_many_gives_each_key_once() {
    let queue = Q::new();
    ["a", "a", "b", "c"].into_iter().for_each(|key| _ = queue.add_event(key, 0));
    let keys = |batch: &[keyq::Work<String, u32>]| {
        batch.iter().map(|w| w.key().clone()).collect::<Vec<_>>()
    };
    let first = queue.try_get_many(2);
    assert_eq!(keys(&first), ["a", "b"]);
    assert_eq!(keys(&queue.try_get_many(9)), ["c"]);
}

#[test]
fn removing_a_key_drops_its_pending_items_only() {
    let (queue, clock) = driven(|builder| builder);
    let _ = queue.add_event("a", 1);
    let work = queue.try_get().unwrap();
    let _ = queue.add_event("a", 2);
    queue.add("a");
    queue.add_after("a", secs(1));
    assert_eq!((queue.remove("a"), queue.remove("unknown"), queue.len()), (2, 0, 0));
    assert_eq!(work.finish(), Some(1));
    assert_eq!(run(&queue), NOTHING);
    clock.advance(secs(1));
    assert_eq!(run(&queue), ["a"]);
}

#[test]
fn a_removed_key_that_comes_back_joins_the_back_of_the_line() {
    let queue = Q::new();
    queue.add_many(["a", "b"]);
    queue.remove("a");
    queue.add("a");
    assert_eq!(run(&queue), ["b", "a"]);
}
