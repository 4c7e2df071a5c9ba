//! Guarantee 29.

use std::panic::catch_unwind;

use keyq::Priority::{High, Low};
use keyq::Work;

use crate::support::*;

fn events(queue: &Q, payloads: impl IntoIterator<Item = u32>) {
    assert!(queue.add_events(payloads.into_iter().map(|payload| ("a", payload))).is_empty());
}

fn items(work: &Work<String, u32>) -> Vec<(u64, Option<u32>)> {
    work.items().map(|(event_id, payload)| (event_id, payload.copied())).collect()
}

#[test]
fn gathering_takes_events_in_order_up_to_the_limit_or_a_coalescing_item() {
    let (queue, _clock) = driven(|builder| builder.capacity(9).per_key_limit(9).timing(true));
    events(&queue, [10, 20, 30, 40]);
    queue.add("a");
    events(&queue, [50]);
    let mut work = queue.try_get().unwrap();
    assert_eq!([0, 2, 9, 9].map(|most| work.gather(most)), [0, 2, 1, 0]);
    assert_eq!(items(&work), [(1, Some(10)), (2, Some(20)), (3, Some(30)), (4, Some(40))]);
    assert_eq!(
        (queue.len(), queue.depth(), queue.state("a").pending, queue.stats().running),
        (2, 2, 2, 1)
    );
    assert_eq!((queue.payload("a", 3), queue.timing().unwrap().wait.count), (Some(30), 4));
    work.done();
    assert_eq!(run(&queue), ["a", "a#5=50"]);
}

#[test]
fn a_retry_a_deferral_a_drop_or_a_panic_puts_every_event_back_in_order() {
    let ends: [fn(Work<String, u32>); 4] = [
        Work::retry,
        |work| work.defer(ms(5)),
        drop,
        |work| _ = catch_unwind(move || assert_eq!(work.key(), "", "planned panic")),
    ];
    for end in ends {
        let (queue, clock) = driven(|builder| builder);
        events(&queue, [1, 2, 3]);
        let mut work = queue.try_get().unwrap();
        assert_eq!(work.gather(9), 2);
        events(&queue, [4]);
        end(work);
        assert_eq!((queue.len(), run(&queue).len()), (4, 0));
        clock.advance(ms(5));
        let again = queue.try_get().unwrap();
        assert_eq!(items(&again), [(1, Some(1))], "a new run has gathered nothing");
        again.done();
        assert_eq!(run(&queue), ["a#2=2", "a#3=3", "a#4=4"]);
    }
}

#[test]
fn a_coalescing_item_gathers_too_and_takes_in_the_pending_one_when_it_goes_back() {
    let (queue, _clock) = driven(|builder| builder);
    queue.add("a");
    let mut work = queue.try_get().unwrap();
    events(&queue, [1, 2]);
    let _ = queue.add_with("a", 7);
    events(&queue, [3]);
    assert_eq!((work.gather(1), items(&work)), (1, vec![(0, None), (1, Some(1))]));
    work.retry_after(ms(0));
    assert_eq!(run(&queue), ["a=7", "a#1=1", "a#2=2", "a#3=3"]);
}

#[test]
fn gathered_events_keep_their_lanes_and_add_their_marks() {
    let (queue, _clock) = driven(|builder| builder);
    for (lane, marks) in [(Low, 1), (High, 2)] {
        let _ = queue.offer("a").event().priority(lane).marks(marks).add();
    }
    let mut work = queue.try_get().unwrap();
    assert_eq!((work.marks(), work.gather(1), work.marks()), (1, 1, 3));
    queue.add("b");
    work.retry_after(ms(0));
    assert_eq!((queue.stats().pending_by_lane, queue.stats().retries), ([1, 1, 1], 2));
    assert_eq!(run(&queue), ["a#1", "a#2", "b"]);
}

#[test]
fn each_event_of_a_batch_that_is_given_up_reaches_the_caller_or_on_give_up() {
    let (given_up, on_give_up) = receiver();
    let (queue, _clock) = driven(|builder| builder.max_attempts(1).on_give_up(on_give_up));
    events(&queue, 1..=4);
    let pair = || {
        let mut work = queue.try_get().unwrap();
        assert_eq!(work.gather(1), 1);
        work
    };
    pair().retry();
    assert_eq!(pair().fail(), Some(3));
    assert_eq!(
        (given_up(), queue.stats().given_up),
        (vec!["a=1".into(), "a=2".into(), "a=4".into()], 4)
    );
}

#[test]
fn remove_and_stop_spare_what_was_gathered() {
    let (queue, _clock) = driven(|builder| builder);
    events(&queue, 1..=3);
    let mut work = queue.try_get().unwrap();
    assert_eq!((work.gather(1), queue.remove("a")), (1, 1));
    events(&queue, 4..=5);
    assert_eq!((work.gather(1), queue.stop()[0].payload), (1, Some(5)));
    assert_eq!(items(&work), [(1, Some(1)), (2, Some(2)), (4, Some(4))]);
    work.done();
    assert!(queue.drain(Some(ms(0))));
}

#[test]
fn an_event_that_a_debounce_holds_back_is_not_gathered() {
    let (queue, clock) = driven(|builder| builder.debounce(secs(1), secs(1)));
    events(&queue, [1, 2]);
    clock.advance(secs(1));
    let mut work = queue.try_get().unwrap();
    assert_eq!(work.gather(9), 1);
    events(&queue, [3]);
    assert_eq!(work.gather(9), 0);
    clock.advance(secs(1));
    assert_eq!(work.gather(9), 1);
}
