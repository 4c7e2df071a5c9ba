//! Guarantee 7: one thread is frozen at a random step of its calls on `a`, and other keys must go on.
//!
//! A thread that blocks on the frozen one is reported by the scheduler. One that spins runs out of steps.

use std::sync::Arc;

use keyq::Priority::High;

use crate::rig::checker::{freeze_within, thaw, thread, wait_for_freeze};
use crate::rig::*;

/// Starts `calls`, which take fewer than `steps` steps, on a thread that freezes among them.
fn victim(rig: &Arc<Rig>, steps: u64, calls: fn(&Rig)) -> Role<()> {
    rig.thread(move |rig| {
        freeze_within(steps);
        calls(rig);
    })
}

race!(other_keys_go_on_past_a_frozen_thread, ["frozen", "through"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(1).capacity(64));
    rig.allow_removal();
    // A `remove` that compacts may hold up another key. With this backlog pending, none has cause to.
    let ballast = Key::new('z');
    (0..12).for_each(|_| assert!(rig.queue.offer(&ballast).event().add().is_accepted()));
    let held = rig.queue.try_get().expect("its first event is ready");
    let frozen = victim(&rig, 600, |rig| {
        rig.put(add(A));
        rig.put(add(A).load(1).lane(High));
        rig.put(add(A).event(2));
        rig.queue.add_after(&Key::new(A), SECOND);
        rig.queue.cancel_timer(&Key::new(A));
        rig.queue.remove(&Key::new(A));
        rig.put(add(A).event(3));
    });
    let others = rig.threads(width.min(3), |rig, number| {
        let key = [B, C, D][number as usize];
        // Adds to the frozen key must return too.
        rig.put(add(A).load(4));
        for load in 0..4 {
            rig.put(add(key).event(load));
            while !rig.has_run(key, load) {
                if rig.try_work().is_none() {
                    thread::yield_now();
                }
            }
        }
    });
    others.join();
    let through = rig.has_run(A, 3);
    thaw();
    frozen.join();
    rig.queue.remove(&ballast);
    held.done();
    drop(ballast);
    rig.settle();
    if through { "through" } else { "frozen" }.into()
});

race!(a_turn_that_is_handed_over_does_not_wait_for_a_frozen_wheel, ["done"], |width| {
    let rig = Rig::new();
    rig.put(add(B).event(0));
    let work = rig.start();
    let frozen = victim(&rig, 50, |rig| {
        rig.queue.add_after(&Key::new(A), SECOND);
        (0..50).for_each(|_| thread::yield_now());
    });
    // Otherwise it could fire the alarm of `b`, and be frozen at that key.
    wait_for_freeze();
    // These two crowd one key, and the last of them may leave its inbox unread.
    let slow = rig.threads(width, |rig, _| rig.put(add(B).load(9)));
    let quick = rig.thread(|rig| {
        (1..=3).for_each(|load| _ = rig.put(add(B).load(load)));
        rig.put(add(B).event(4));
        work.done();
        while rig.try_work().is_some() {}
    });
    slow.join();
    quick.join();
    while rig.try_work().is_some() {}
    assert!(rig.has_run(B, 4), "ready work waits for the frozen thread");
    thaw();
    frozen.join();
    rig.queue.cancel_timer(&Key::new(A));
    rig.settle();
    "done".into()
});

race!(other_keys_go_on_past_a_frozen_worker, ["frozen", "through"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(0));
    rig.put(add(A).event(1));
    rig.put(add(A).event(2));
    let frozen = victim(&rig, 300, |rig| {
        rig.try_work();
        rig.try_work();
    });
    // The worker may be frozen with any one key in its hands, so two of these three must run.
    let adds = rig.threads(width, |rig, _| [B, C, D].map(|key| rig.put(add(key).load(0))));
    adds.join();
    while [B, C, D].into_iter().filter(|&key| rig.has_run(key, 0)).count() < 2 {
        rig.try_work();
    }
    let through = rig.has_run(A, 2);
    thaw();
    frozen.join();
    rig.settle();
    if through { "through" } else { "frozen" }.into()
});

race!(a_frozen_producer_strands_no_other_key_among_sleepers, ["a first", "b first"], |width| {
    let rig = Rig::new();
    // Each worker takes one item and never comes back, as if its work took for ever.
    let workers = rig.threads(width + 1, |rig, _| rig.work());
    let frozen = victim(&rig, 80, |rig| _ = rig.put(add(A)));
    rig.thread(|rig| rig.put(add(B).load(0))).join();
    while !rig.has_run(B, 0) {
        thread::yield_now();
    }
    thaw();
    frozen.join();
    rig.queue.shutdown();
    workers.join();
    format!("{} first", rig.settle()[0].key)
});
