//! Guarantee 27. A key's group is its first letter.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use keyq::Priority::{High, Low};
use keyq::{Builder, Gvk, ManualClock, Queue, Resource, Sentinels, Work, Workqueue};

use crate::support::*;

fn fair(set: impl FnOnce(Builder<String, u32>) -> Builder<String, u32>) -> (Q, ManualClock) {
    driven(|builder| set(builder.fair_by(|key| key.as_bytes()[0].into())))
}

fn capped(cap: usize) -> (Q, ManualClock) {
    fair(|builder| builder.per_group_running(cap))
}

#[test]
fn five_quiet_groups_run_among_the_first_twelve_behind_a_backlog_of_70000() {
    let (queue, _clock) = fair(|builder| builder);
    queue.add_many((0..70_000).map(|n| format!("z{n}")));
    queue.add_many(["a", "b", "c", "d", "e"]);
    assert_eq!(run(&queue)[..8], ["z0", "a", "b", "c", "d", "e", "z1", "z2"]);
}

#[test]
fn groups_take_turns_and_so_do_the_resources_of_each() {
    let (queue, _clock) = fair(|builder| builder);
    assert!(
        queue
            .add_events([("a1", 1), ("a1", 2), ("a2", 3), ("a3", 4), ("b1", 5), ("b2", 6)])
            .is_empty()
    );
    assert_eq!(run(&queue), ["a1#1=1", "b1#5=5", "a2#3=3", "b2#6=6", "a3#4=4", "a1#2=2"]);
}

#[test]
fn lanes_come_first_and_a_promoted_or_removed_key_does_not_use_up_its_groups_turn() {
    let (queue, _clock) = fair(|builder| builder);
    queue.add_many(["a1", "a2", "a3", "b1", "b2"]);
    let _ = queue.offer("a1").priority(High).add();
    queue.remove("a2");
    assert_eq!(run(&queue), ["a1", "a3", "b1", "b2"]);
}

#[test]
fn timers_retries_and_debounced_keys_join_their_groups_line() {
    let (queue, clock) =
        fair(|builder| builder.debounce(secs(1), secs(1)).backoff(secs(2), secs(2)));
    queue.add("b1");
    clock.advance(secs(1));
    queue.try_get().unwrap().retry();
    queue.add_many(["a1", "a2", "a3"]);
    queue.add_after("c1", secs(3));
    clock.advance(secs(3));
    assert_eq!(run(&queue), ["a1", "b1", "c1", "a2", "a3"]);
}

#[test]
fn a_group_function_that_panics_puts_the_key_into_group_zero() {
    let (queue, _clock) =
        driven(|builder| builder.fair_by(|key| key.parse().expect("planned panic")));
    queue.add_many(["0", "bad", "1"]);
    assert_eq!(run(&queue), ["0", "1", "bad"]);
}

#[test]
fn a_cap_needs_groups_and_is_not_zero() {
    for builder in
        [Q::builder().per_group_running(1), Q::builder().fair_by(|_| 0).per_group_running(0)]
    {
        assert_eq!(builder.build().unwrap_err().setting(), "per_group_running");
    }
}

#[test]
fn a_group_at_its_cap_holds_no_worker_and_shows_as_capped() {
    let (queue, _clock) = fair(|builder| builder.per_group_running(2).capacity(9));
    queue.add_many(["a1", "a2", "a3", "b1"]);
    let works = queue.try_get_many(9);
    assert!(works.iter().map(Work::key).eq(["a1", "b1", "a2"]));
    assert_eq!((queue.len(), queue.depth(), queue.stats().capped_groups), (1, 1, 1));
    assert!(queue.state("a3").capped && queue.dump()[0].capped && !queue.state("a1").capped);
    queue.done_many(works);
    assert_eq!((queue.stats().capped_groups, queue.state("a3").capped), (0, false));
    assert_eq!(run(&queue), ["a3"]);
}

#[test]
fn every_end_of_a_run_wakes_a_worker_for_the_groups_next_item() {
    let ends: [fn(Work<String, u32>); 8] = [
        Work::done,
        Work::retry,
        drop,
        |work| _ = work.finish(),
        |work| _ = work.fail(),
        |work| work.defer(secs(1)),
        |work| work.requeue_after(secs(1)),
        |work| _ = catch_unwind(move || assert_eq!(work.key(), "", "planned panic")),
    ];
    for end in ends {
        let (queue, _clock) = capped(1);
        queue.add_many(["a1", "a2"]);
        let (work, task, mut next) =
            (queue.try_get().unwrap(), Task::new(), Box::pin(queue.recv()));
        assert!(task.poll(&mut next).is_pending());
        end(work);
        assert_eq!((task.wakes(), run(&queue)), (1, vec!["a2".to_owned()]));
    }
}

#[test]
fn a_cap_spans_the_lanes_and_starves_none() {
    let (queue, _clock) = fair(|builder| builder.per_group_running(1).lane_share(4));
    for (name, lane) in [("aL", Low), ("aH", High)] {
        (0..50).for_each(|n| _ = queue.offer(format!("{name}{n}")).priority(lane).add());
    }
    // An idle worker parks both of the group's tickets during each run.
    let one_at_a_time = |_| {
        let works = queue.try_get_many(2);
        assert_eq!(works.len(), 1);
        let lane = works[0].priority();
        queue.done_many(works);
        lane
    };
    let lanes: Vec<_> = (0..40).map(one_at_a_time).collect();
    assert_eq!(lanes[0], High);
    assert!(lanes.chunks(4).all(|four| four.contains(&Low) && four.contains(&High)), "{lanes:?}");
}

#[test]
fn a_capped_backlog_is_drained_at_shutdown_or_returned_by_stop() {
    let (queue, _clock) = capped(1);
    queue.add_many(["a1", "a2", "a3"]);
    let first = queue.try_get_many(3);
    queue.shutdown();
    assert!(Task::new().poll(&mut Box::pin(queue.recv())).is_pending());
    queue.done_many(first);
    let second = queue.get().unwrap();
    assert_eq!(queue.stop()[0].key, "a3");
    second.done();
    assert!(queue.get().is_none() && queue.drain(Some(ms(0))));
}

#[test]
fn removals_from_a_parked_group_free_their_keys() {
    let (queue, _clock) = capped(1);
    queue.add_many(["a1", "a2"]);
    let running = queue.try_get_many(2);
    for n in 0..3000 {
        queue.add(format!("a-{n}"));
        queue.remove(format!("a-{n}"));
        assert!(queue.try_get().is_none() && queue.stats().entries < 100);
    }
    queue.add("a3");
    queue.done_many(running);
    assert_eq!(run(&queue), ["a2", "a3"]);
}

#[test]
fn fair_by_may_keep_a_copy_of_a_key_that_was_passed_as_text() {
    let (sender, asked) = std::sync::mpsc::channel();
    let group_of = move |resource: &Resource| {
        sender.send(resource.clone()).unwrap();
        resource.key().as_bytes()[0].into()
    };
    let queue: Workqueue = Workqueue::from(Queue::builder().fair_by(group_of).build().unwrap());
    let gvk = Gvk::new("", "v1", "Pod");
    let keys = [("a", 3), ("a", 60), ("a", 300), ("b", 60)];
    let texts = || keys.map(|(letter, length)| letter.repeat(length));
    for key in texts() {
        assert!(queue.enqueue_with_key(&key, gvk).is_accepted());
    }
    assert!(asked.try_iter().eq(texts().map(|key| Resource::new(&key, gvk))));
    let works = queue.try_get_many(4);
    assert!(
        works.iter().map(|work| work.key().key()).eq([0, 3, 1, 2].map(|at| texts()[at].clone()))
    );
}

#[test]
fn a_workqueue_is_fair_between_namespaces() {
    let by_namespace = |resource: &Resource| resource.key().find('/').unwrap_or(0) as u64;
    let queue = Workqueue::from(
        Queue::<Resource, Sentinels>::builder().fair_by(by_namespace).build().unwrap(),
    );
    let gvk = Gvk::new("", "v1", "Pod");
    for object in [("loud", "a"), ("loud", "b"), ("quiet", "c")] {
        queue.enqueue(&object, gvk);
    }
    assert!(
        queue
            .try_get_many(3)
            .iter()
            .map(|work| work.key().key())
            .eq(["loud/a", "quiet/c", "loud/b"])
    );
}

#[test]
fn racing_workers_never_pass_a_cap_and_lose_nothing() {
    const EACH: u32 = if cfg!(miri) { 12 } else { 20_000 };
    let (queue, _clock) = capped(2);
    let (running, finished) = ([const { AtomicUsize::new(0) }; 3], AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(mut work) = queue.get() {
                    let group = &running[usize::from(work.key().as_bytes()[0] - b'0')];
                    assert!(group.fetch_add(1, SeqCst) < 2);
                    finished.fetch_add(1 + work.gather(2), SeqCst);
                    group.fetch_sub(1, SeqCst);
                    work.done();
                }
            });
        }
        let mut dice = Dice(1);
        for n in 0..EACH {
            let key = format!("{}/{}", dice.roll(3), dice.roll(20));
            let lane = keyq::Priority::ALL[dice.roll(3) as usize];
            assert!(queue.offer(&key[..]).payload(n).event().priority(lane).add().is_accepted());
            let doomed = format!("{key}-doomed");
            queue.add(&doomed[..]);
            finished.fetch_add(queue.remove(doomed), SeqCst);
        }
        queue.shutdown();
    });
    assert_eq!((finished.into_inner(), queue.stats().capped_groups), (2 * EACH as usize, 0));
}

#[test]
fn a_key_that_is_added_again_in_another_group_does_not_wait_for_its_old_one() {
    let moved = std::sync::Arc::new(AtomicUsize::new(0));
    let seen = moved.clone();
    let group_of = move |key: &String| (key == "mover" && seen.load(SeqCst) == 1).into();
    let (queue, _clock) = driven(|builder| builder.fair_by(group_of).per_group_running(1));
    queue.add_many(["stuck", "mover"]);
    let _stuck = queue.try_get_many(2);
    queue.remove("mover");
    moved.store(1, SeqCst);
    queue.add("mover");
    assert_eq!(run(&queue), ["mover"]);
}

#[test]
fn the_void_tickets_of_promoted_keys_use_up_no_share_of_a_capped_group() {
    let (queue, _clock) = fair(|builder| builder.per_group_running(1).lane_share(4));
    for n in 0..100 {
        [Low, High]
            .into_iter()
            .for_each(|lane| _ = queue.offer(format!("a{n}")).priority(lane).add());
    }
    let _ = queue.offer("a-low").priority(Low).add();
    let is_low = |_| {
        let works = queue.try_get_many(2);
        let low = works[0].priority() == Low;
        queue.done_many(works);
        low
    };
    assert!((0..8).any(is_low));
}

#[test]
fn a_run_that_was_kept_for_a_line_of_void_tickets_costs_no_other_group_its_lanes_share() {
    let (queue, _clock) = fair(|builder| builder.per_group_running(1).lane_share(3));
    let urgent = |key| _ = queue.offer(key).priority(High).add();
    queue.add("a1");
    ["a1", "a2", "a3", "a4"].into_iter().for_each(urgent);
    // The ticket that a1 left in the normal lane is parked twice, and so is owed the next run.
    queue.done_many(queue.try_get_many(2));
    let work = queue.try_get_many(2);
    assert!(queue.try_get().is_none());
    urgent("b1");
    queue.add("c1");
    queue.done_many(work);
    assert_eq!(run(&queue), ["b1", "c1", "a3", "a4"]);
}
