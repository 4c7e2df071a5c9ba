//! Guarantee 26.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use keyq::Added;

use crate::support::*;

type Adding<'a> = Pin<Box<dyn Future<Output = Added<u32>> + 'a>>;

/// An add that has been polled once, and waits.
struct Waiter<'a>(Arc<Task>, Adding<'a>);

impl<'a> Waiter<'a> {
    fn new(adding: impl Future<Output = Added<u32>> + 'a) -> Self {
        let mut waiter = Self(Task::new(), Box::pin(adding));
        assert!(waiter.poll().is_pending());
        waiter
    }

    fn event(queue: &'a Q, key: &str, payload: u32) -> Self {
        Self::new(queue.offer(key.to_owned()).payload(payload).event().add_async())
    }

    fn poll(&mut self) -> Poll<Added<u32>> {
        self.0.poll(&mut self.1)
    }
}

fn wakes(waiters: &[Waiter<'_>]) -> Vec<usize> {
    waiters.iter().map(|waiter| waiter.0.wakes()).collect()
}

fn take(queue: &Q) -> Option<u32> {
    queue.try_get().unwrap().finish()
}

#[test]
fn producers_are_served_in_order_however_they_are_polled() {
    for settings in [keyq::Builder::capacity, keyq::Builder::per_key_limit] {
        let (queue, _clock) = driven(|builder| settings(builder, 1));
        let _ = queue.add_event("a", 0);
        let mut waiters: Vec<_> = (1..=20).map(|n| Waiter::event(&queue, "a", n)).collect();
        for served in 0..20 {
            assert_eq!((take(&queue), wakes(&waiters).iter().sum()), (Some(served), 1));
            waiters.reverse();
            // Another waker takes no place in the line either.
            waiters.iter_mut().for_each(|waiter| waiter.0 = Task::new());
            waiters.retain_mut(|waiter| waiter.poll().is_pending());
        }
        assert!(waiters.is_empty());
    }
}

#[test]
fn tasks_that_add_in_a_loop_get_equal_shares() {
    for (tasks, capacity) in [(100, 16), (4, 16), (16, 16)] {
        let (queue, _clock) = driven(|builder| builder.capacity(capacity));
        (0..capacity).for_each(|_| _ = queue.add_event("first", 0));
        let adding = async |task: u32| loop {
            let _ = queue.offer(task.to_string()).payload(task).event().add_async().await;
        };
        let mut all: Vec<_> = (1..=tasks).map(|task| (Waiter::new(adding(task)), 0)).collect();
        let mut shares = vec![0; tasks as usize + 1];
        while shares.iter().sum::<u32>() < 100 * tasks {
            std::iter::from_fn(|| queue.try_get())
                .for_each(|work| shares[work.finish().unwrap() as usize] += 1);
            for (waiter, seen) in &mut all {
                if std::mem::replace(seen, waiter.0.wakes()) != *seen {
                    assert!(waiter.poll().is_pending());
                }
            }
        }
        assert!(shares[1..].iter().all(|share| (80..=120).contains(share)), "{shares:?}");
    }
}

#[test]
fn another_keys_items_wake_none_of_those_who_wait_at_a_stuck_key() {
    let (queue, _clock) = driven(|builder| builder.per_key_limit(1).capacity(8));
    let _ = queue.add_event("stuck", 0);
    let _running = queue.try_get();
    let _ = queue.add_event("stuck", 0);
    let waiters: Vec<_> = (0..100).map(|n| Waiter::event(&queue, "stuck", n)).collect();
    for n in 0..10 {
        assert!(
            futures::executor::block_on(queue.offer("other").payload(n).add_async()).is_accepted()
        );
        assert_eq!(take(&queue), Some(n));
    }
    assert_eq!(wakes(&waiters), [0; 100]);
}

#[test]
fn a_crowd_at_one_key_is_not_woken_for_a_slot_that_only_its_first_can_use() {
    let (queue, _clock) = driven(|builder| builder.per_key_limit(1).capacity(1));
    let _ = queue.add_event("other", 0);
    let mut waiters: Vec<_> = (1..=50).map(|n| Waiter::event(&queue, "a", n)).collect();
    for served in 0..50 {
        assert_eq!(take(&queue), Some(served));
        assert!(waiters.remove(0).poll().is_ready());
        assert_eq!(wakes(&waiters).iter().sum::<usize>(), 0);
    }
}

#[test]
fn a_waiting_producer_joins_an_item_that_a_forced_add_a_timer_or_a_retry_makes() {
    let (queue, clock) = driven(|builder| builder.capacity(1));
    queue.add("retried");
    let work = queue.try_get();
    queue.add("full");
    let mut waiters =
        ["forced", "timed", "retried"].map(|key| Waiter::new(queue.offer(key).add_async()));
    queue.add_after("timed", secs(1));
    assert_eq!(wakes(&waiters), [0, 0, 0]);
    let _ = queue.offer("forced").force().add();
    assert_eq!(wakes(&waiters), [1, 0, 0]);
    clock.advance(secs(1));
    assert_eq!(wakes(&waiters), [1, 1, 0]);
    drop(work);
    assert_eq!(wakes(&waiters), [1, 1, 1]);
    assert!(waiters.iter_mut().all(|waiter| waiter.poll() == Poll::Ready(Added::Coalesced)));
}

#[test]
fn adds_that_do_not_wait_overtake_a_producer_only_a_few_times() {
    for settings in [keyq::Builder::capacity, keyq::Builder::per_key_limit] {
        let (queue, _clock) = driven(|builder| settings(builder, 1));
        let _ = queue.add_event("a", 0);
        let mut waiter = Waiter::event(&queue, "a", 1);
        let mut overtake = || {
            take(&queue);
            let overtaken = queue.add_event("a", 0).is_accepted();
            assert_eq!(waiter.poll().is_pending(), overtaken);
            overtaken
        };
        assert_eq!([(); 5].map(|()| overtake()), [true, true, true, true, false]);
        assert_eq!(take(&queue), Some(1));
        assert!(queue.add_event("a", 0).is_accepted());
    }
}

#[test]
fn producers_whose_judgement_says_no_hold_up_no_other() {
    let (queue, _clock) = driven(|builder| builder.capacity(2).threshold(1));
    (0..2).for_each(|_| _ = queue.add_event("a", 0));
    let mut fussy = Waiter::new(queue.offer("fussy").event().admit(|_| false).add_async());
    let mut plain = Waiter::event(&queue, "plain", 1);
    take(&queue);
    assert!(fussy.poll().is_pending());
    assert!(plain.0.wakes() == 1 && plain.poll().is_ready());
    run(&queue);
    assert!(fussy.poll().is_ready());
}

#[test]
fn a_shutdown_wakes_producers_whatever_they_wait_for_and_their_keys_are_freed() {
    let (queue, _clock) =
        driven(|builder| builder.capacity(3).threshold(1).per_key_limit(1).idle_entries(0));
    queue.add("a");
    let fussy = Waiter::new(queue.offer("fussy").payload(1).admit(|_| false).add_async());
    queue.add_many(["b", "c"]);
    let mut waiters = [fussy, Waiter::event(&queue, "a", 1), Waiter::event(&queue, "d", 1)];
    queue.shutdown();
    assert_eq!(wakes(&waiters), [1, 1, 1]);
    assert!(
        waiters.iter_mut().all(|waiter| waiter.poll() == Poll::Ready(Added::ShutDown(Some(1))))
    );
    run(&queue);
    assert_eq!(queue.stats().entries, 0);
}

#[test]
fn a_producer_that_admits_itself_past_the_limit_never_waits_behind_others() {
    for settings in [keyq::Builder::capacity, keyq::Builder::per_key_limit] {
        let (queue, _clock) = driven(|builder| settings(builder, 1));
        let _ = queue.add_event("a", 0);
        let _called = Waiter::event(&queue, "a", 1);
        take(&queue);
        let mut urgent = Box::pin(queue.offer("a").event().admit(|_| true).add_async());
        assert!(Task::new().poll(&mut urgent).is_ready());
    }
}

#[test]
fn every_judgement_is_asked_when_a_queue_with_no_threshold_above_zero_runs_empty() {
    let (queue, _clock) = driven(|builder| builder.capacity(9).threshold(0));
    queue.add("a");
    let _never = Waiter::new(queue.offer("b").admit(|_| false).add_async());
    let mut alone = Waiter::new(queue.offer("c").admit(|pressure| pressure.depth == 0).add_async());
    take(&queue);
    assert!(alone.0.wakes() == 1 && alone.poll().is_ready());
}
