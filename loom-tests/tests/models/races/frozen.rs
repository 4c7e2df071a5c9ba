//! Guarantee 7: one thread is frozen at a random step of its calls on `a`, and other keys must go on.
//!
//! A thread that blocks on the frozen one is reported by the scheduler. One that spins runs out of steps.

use std::sync::Arc;

use keyq::Priority::High;

use crate::rig::checker::{freeze_within, thaw, thread};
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
    rig.settle();
    if through { "through" } else { "frozen" }.into()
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
