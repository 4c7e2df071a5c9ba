//! A batch means what the same single calls would.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Poll;

use keyq::{Builder, Queue, Work};

use crate::support::*;

#[test]
fn random_batches_answer_and_order_as_single_calls_do() {
    let settings: [fn(Builder<String, u32>) -> _; 4] = [
        |builder| builder,
        |builder| builder.idle_entries(3),
        |builder| builder.capacity(70).per_key_limit(3),
        |builder| builder.fair_by(|key| key.len() as u64),
    ];
    let describe =
        |work: &Work<String, u32>| (work.key().clone(), work.event_id(), work.payload().copied());
    for (seed, settings) in settings.into_iter().enumerate() {
        let ((batched, _), (single, _), mut dice) =
            (driven(settings), driven(settings), Dice(seed as u64));
        for _ in 0..if cfg!(miri) { 6 } else { 600 } {
            let keys: Vec<_> = (0..dice.roll(80)).map(|_| dice.roll(120).to_string()).collect();
            let keys = || keys.iter().map(String::as_str);
            match dice.roll(6) {
                0 | 1 => assert!(
                    batched
                        .add_many(keys())
                        .into_iter()
                        .eq(keys().filter(|&key| !single.add(key).is_accepted()))
                ),
                2 => {
                    let refused =
                        keys().zip(0..).filter(|&(key, n)| !single.add_event(key, n).is_accepted());
                    assert!(batched.add_events(keys().zip(0..)).into_iter().eq(refused));
                }
                step => {
                    let many = batched.try_get_many(keys().len());
                    let each: Vec<_> =
                        std::iter::from_fn(|| single.try_get()).take(keys().len()).collect();
                    assert!(many.iter().map(describe).eq(each.iter().map(describe)));
                    for queue in [&batched, &single].into_iter().filter(|_| step == 3) {
                        keys().take(9).for_each(|key| {
                            _ = queue.offer(key).priority(keyq::Priority::High).add()
                        });
                        keys().skip(9).for_each(|key| _ = queue.add(key));
                    }
                    batched.done_many(many);
                    each.into_iter().for_each(Work::done);
                }
            }
            assert_eq!(batched.stats().pending_by_lane, single.stats().pending_by_lane);
        }
        let totals =
            |queue: &Q| (queue.stats().adds, queue.stats().coalesced, queue.stats().refused);
        assert_eq!((totals(&batched), run(&batched)), (totals(&single), run(&single)));
    }
}

#[test]
fn a_batch_after_a_shutdown_comes_back_whole() {
    let queue = Q::new();
    queue.shutdown();
    assert_eq!(
        (queue.add_many(["a", "b"]), queue.add_events([("a", 1)])),
        (vec!["a", "b"], vec![("a", 1)])
    );
    assert_eq!((queue.get_many(&mut Vec::new(), 9), queue.stats().entries), (0, 0));
}

#[test]
fn a_panic_in_a_batch_leaves_the_adds_before_it_and_nothing_else() {
    for bad in [BAD_HASH, BAD_EQ, BAD_CLONE, 0] {
        let (queue, census) = (Queue::<Counted, Counted>::new(), Census::default());
        queue.add(&census.make(BAD_EQ));
        queue.try_get().unwrap().done();
        let keys: Vec<_> = (1..=40).chain([bad, 41]).map(|n| census.make(n)).collect();
        let keys = || keys.iter().inspect(|key| assert_ne!(key.0, 0, "planned panic"));
        assert!(catch_unwind(AssertUnwindSafe(|| queue.add_many(keys()))).is_err());
        assert!(
            catch_unwind(AssertUnwindSafe(
                || queue.add_events(keys().map(|key| (key, census.make(0))))
            ))
            .is_err()
        );
        assert_eq!(queue.len(), 80);
        for _ in 0..2 {
            let works = queue.try_get_many(99);
            assert!(works.iter().map(|work| work.key().0).eq(1..=40));
            queue.done_many(works);
        }
        assert!(queue.drain(Some(ms(0))));
        drop(queue);
        assert_eq!(census.alive(), 42);
    }
}

#[test]
fn a_batch_receiver_appends_what_is_ready_and_takes_nothing_if_it_is_cancelled() {
    let (queue, task, mut works) = (Q::new(), Task::new(), Vec::new());
    assert_eq!(queue.get_many(&mut works, 0), 0);
    let (mut cancelled, other) = (Box::pin(queue.recv_many(&mut works, 9)), Task::new());
    let mut stays = Box::pin(queue.recv());
    assert!(task.poll(&mut cancelled).is_pending() && other.poll(&mut stays).is_pending());
    queue.add("a");
    drop(cancelled);
    assert_eq!((task.wakes(), other.wakes(), works.len()), (1, 1, 0));
    drop(stays);
    queue.add_many(["b", "c"]);
    assert_eq!(task.poll(&mut Box::pin(queue.recv_many(&mut works, 2))), Poll::Ready(2));
    assert_eq!(queue.get_many(&mut works, 9), 1);
    assert!(works.iter().map(Work::key).eq(["a", "b", "c"]));
}

#[test]
fn work_of_another_queue_is_finished_in_its_own() {
    let (one, other) = (Q::new(), Q::new());
    one.add("a");
    other.add("b");
    one.done_many([other.try_get().unwrap(), one.try_get().unwrap()]);
    assert!(one.drain(Some(ms(0))) && other.drain(Some(ms(0))));
}

#[test]
fn racing_batches_run_each_event_once_and_in_order() {
    const EACH: u32 = if cfg!(miri) { 40 } else { 100_000 };
    let queue = Queue::<u32, u32>::new();
    let next: Vec<_> = (0..100).map(|_| std::sync::Mutex::new(0)).collect();
    std::thread::scope(|scope| {
        let work = |most| {
            let mut works = Vec::new();
            while queue.get_many(&mut works, most) != 0 {
                for work in &works {
                    let mut next = next[*work.key() as usize].try_lock().unwrap();
                    assert_eq!(work.payload(), Some(&*next));
                    *next += 1;
                }
                queue.done_many(works.drain(..));
            }
        };
        [1, 7, 40].into_iter().for_each(|most| _ = scope.spawn(move || work(most)));
        let produce =
            |first: u32| queue.add_events((0..EACH).map(|n| (first + n % 50, n / 50))).len();
        let other = scope.spawn(move || produce(50));
        assert_eq!(produce(0) + other.join().unwrap(), 0);
        queue.shutdown();
    });
    assert_eq!(next.iter().map(|next| *next.lock().unwrap()).sum::<u32>(), 2 * EACH);
}

#[test]
fn keys_that_an_iterator_does_not_vouch_for_are_added_as_they_come() {
    let queue = Queue::<u32>::new();
    queue.add_many((0..100u32).take_while(|_| queue.len() < 5));
    assert_eq!(queue.len(), 5);
}
