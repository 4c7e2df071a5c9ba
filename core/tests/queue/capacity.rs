//! Guarantees 13 and 14.

use std::task::Poll;

use keyq::Added;

use crate::support::*;

#[test]
fn a_slot_is_held_from_the_add_until_the_item_is_handed_out() {
    let (queue, _clock) = driven(|builder| builder.capacity(2));
    assert_eq!(queue.add_many(["a", "b", "c"]), ["c"]);
    assert_eq!(queue.add_event("a", 7), Added::Refused(Some(7)));
    let _work = queue.try_get();
    assert_eq!(queue.add_event("a", 8), Added::Queued { event_id: 1 });
    assert_eq!((queue.depth(), queue.stats().refused, queue.stats().entries), (2, 2, 2));
}

#[test]
fn joins_retries_timers_and_forced_adds_need_no_slot() {
    let (queue, _clock) = driven(|builder| builder.capacity(1));
    queue.add("retried");
    let work = queue.try_get().unwrap();
    queue.add("full");
    assert_eq!(queue.add_with("full", 1), Added::Coalesced);
    work.retry_after(ms(0));
    assert!(queue.add_after("timer", ms(0)).is_accepted());
    assert!(queue.offer("forced").force().add().is_accepted());
    assert_eq!((queue.depth(), queue.len()), (1, 4));
    assert_eq!(run(&queue), ["full=1", "retried", "timer", "forced"]);
    assert_eq!(queue.depth(), 0);
}

#[test]
fn one_stuck_key_cannot_take_every_slot() {
    let (queue, _clock) = driven(|builder| builder.capacity(9).per_key_limit(2));
    let accepted = [1, 2, 3].map(|n| queue.add_event("stuck", n).is_accepted());
    assert_eq!(accepted, [true, true, false]);
    assert!(queue.add("other").is_accepted());
    assert_eq!((queue.remove("stuck"), queue.depth()), (2, 1));
    assert!(queue.add_event("stuck", 4).is_accepted());
}

#[test]
fn the_judgement_is_asked_only_from_the_threshold_and_only_for_new_items() {
    let (queue, _clock) = driven(|builder| builder.capacity(2).threshold(1));
    let offer = |key: &str, answer: bool| {
        let mut asked = None;
        let judge = |pressure: keyq::Pressure| {
            asked = Some((pressure.depth, pressure.at_limit));
            answer
        };
        (queue.offer(key).admit(judge).add().is_accepted(), asked)
    };
    assert_eq!(offer("a", false), (true, None));
    assert_eq!(offer("a", false), (true, None));
    assert_eq!(offer("b", false), (false, Some((1, false))));
    assert_eq!(offer("b", true), (true, Some((1, false))));
    assert_eq!(offer("c", true), (true, Some((2, true))));
    assert_eq!(offer("d", false), (false, Some((3, true))));
    assert_eq!(run(&queue), ["a", "b", "c"]);
    assert_eq!(offer("d", false), (true, None));
}

#[test]
fn a_judgement_that_panics_leaves_nothing_behind() {
    let (queue, _clock) = driven(|builder| builder.capacity(1));
    queue.add("a");
    assert!(
        std::panic::catch_unwind(|| queue.offer("b").admit(|_| panic!("planned panic")).add())
            .is_err()
    );
    assert_eq!((queue.len(), queue.depth(), queue.stats().entries), (1, 1, 1));
}

#[test]
fn a_cancelled_producer_passes_its_slot_on_and_a_shutdown_returns_the_payload() {
    let (queue, _clock) = driven(|builder| builder.capacity(1));
    queue.add("full");
    let tasks = [Task::new(), Task::new(), Task::new()];
    let [mut a, mut b, mut c] =
        ["a", "b", "c"].map(|key| Box::pin(queue.offer(key).payload(1).add_async()));
    assert!(tasks[0].poll(&mut a).is_pending() && tasks[1].poll(&mut b).is_pending());
    run(&queue);
    assert_eq!((tasks[0].wakes(), tasks[1].wakes()), (1, 0));
    drop(a);
    assert_eq!(tasks[1].wakes(), 1);
    assert_eq!(tasks[1].poll(&mut b), Poll::Ready(Added::Queued { event_id: 0 }));

    assert!(tasks[2].poll(&mut c).is_pending());
    queue.shutdown();
    assert_eq!(tasks[2].wakes(), 1);
    assert_eq!(tasks[2].poll(&mut c), Poll::Ready(Added::ShutDown(Some(1))));
    assert_eq!(queue.stats().refused, 0);
}

#[test]
fn a_producer_that_wakes_and_only_joins_passes_its_slot_on() {
    let (queue, _clock) = driven(|builder| builder.capacity(1));
    queue.add("full");
    let tasks = [Task::new(), Task::new()];
    let [mut a, mut b] = ["a", "b"].map(|key| Box::pin(queue.offer(key).add_async()));
    assert!(tasks[0].poll(&mut a).is_pending() && tasks[1].poll(&mut b).is_pending());
    let _ = queue.offer("a").force().add();
    queue.try_get().unwrap().done();
    assert_eq!(tasks[0].poll(&mut a), Poll::Ready(Added::Coalesced));
    assert_eq!(tasks[1].wakes(), 1);
    assert_eq!(tasks[1].poll(&mut b), Poll::Ready(Added::Queued { event_id: 0 }));
}
