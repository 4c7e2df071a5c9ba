//! Guarantee 15.

use std::sync::mpsc;

use keyq::Added;

use crate::support::*;

#[test]
fn a_shutdown_refuses_adds_drops_timers_ends_waits_and_hands_out_the_backlog() {
    let (queue, _clock) = driven(|builder| builder);
    queue.add("failed");
    queue.try_get().unwrap().retry_after(secs(99));
    let _ = queue.add_event("pending", 1);
    queue.add_after("timer", secs(1));
    queue.shutdown();
    assert!(queue.is_shut_down());
    assert_eq!(queue.add_with("pending", 2), Added::ShutDown(Some(2)));
    assert_eq!(queue.add_after("a", ms(0)), Added::ShutDown(None));
    assert_eq!((queue.stats().timers, queue.stats().timers_dropped), (0, 1));
    assert_eq!(run(&queue), ["pending#1=1", "failed"]);
    assert!(queue.get().is_none());
}

#[test]
fn a_shutdown_ends_a_debounce() {
    let (queue, _clock) = driven(|builder| builder.debounce(secs(1), secs(1)));
    queue.add("a");
    queue.shutdown();
    assert_eq!(run(&queue), ["a"]);
}

#[test]
fn a_worker_waits_for_an_item_behind_running_work_and_then_for_nothing() {
    let queue = Q::new();
    (1..=2).for_each(|n| _ = queue.add_event("a", n));
    let first = queue.try_get().unwrap();
    queue.shutdown();
    let (task, mut waiting) = (Task::new(), Box::pin(queue.recv()));
    assert!(task.poll(&mut waiting).is_pending());
    first.done();
    let second = futures::executor::block_on(waiting).unwrap();
    assert!(queue.get().is_none());
    assert_eq!(second.finish(), Some(2));
}

#[test]
fn work_that_fails_or_requeues_after_a_shutdown_does_not_come_back() {
    let (sender, given_up) = mpsc::channel();
    let (queue, _clock) = driven(|builder| builder.on_give_up(move |_, p| sender.send(p).unwrap()));
    let _ = queue.add_with("a", 1);
    queue.add("b");
    queue.shutdown();
    queue.get().unwrap().retry();
    queue.get().unwrap().requeue_after(ms(0));
    assert_eq!(given_up.try_recv(), Ok(Some(1)));
    assert!(queue.get().is_none());
    assert_eq!((queue.stats().given_up, queue.stats().timers_dropped), (1, 1));
}

#[test]
fn a_drain_says_whether_it_met_its_deadline() {
    let queue = Q::new();
    queue.add("a");
    assert!(!queue.drain(Some(ms(1))));
    let work = queue.get().unwrap();
    assert!(!queue.drain(Some(ms(1))));
    work.done();
    assert!(queue.drain(Some(ms(0))));
}

#[test]
fn waiting_until_idle_leaves_the_queue_open() {
    let queue = Q::new();
    queue.add("a");
    queue.add_after("b", secs(999));
    let (task, mut idle) = (Task::new(), Box::pin(queue.idle()));
    assert!(task.poll(&mut idle).is_pending());
    let work = queue.try_get().unwrap();
    assert_eq!(task.wakes(), 0);
    work.done();
    assert_eq!(task.wakes(), 1);
    assert!(task.poll(&mut idle).is_ready() && queue.wait_idle(None));
    assert!(queue.add("a").is_accepted());
}

#[test]
fn stopping_returns_what_was_pending() {
    let queue = Q::new();
    let _ = queue.add_event("a", 1);
    let running = queue.try_get().unwrap();
    let _ = queue.add_event("a", 2);
    queue.add("a");
    let left: Vec<_> =
        queue.stop().into_iter().map(|item| (item.key, item.event_id, item.payload)).collect();
    assert_eq!(left, [("a".to_owned(), 2, Some(2)), ("a".to_owned(), 0, None)]);
    assert!(queue.get().is_none());
    assert_eq!(running.finish(), Some(1));
}
