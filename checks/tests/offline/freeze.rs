use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use keyq_checks::freeze::{Scene, Trial};
use keyq_checks::seeds;

fn trial(scene: Scene) -> Trial {
    let seeds = seeds(200);
    Trial {
        scene,
        freezes: seeds.end - seeds.start,
        seed: seeds.start,
        patience: 600,
        in_hash: || (),
    }
}

fn other_work_goes_on(scene: Scene) {
    match trial(scene).run() {
        Ok(freezes) => {
            println!("{scene:?}: {} freezes, {freezes:?}", freezes.values().sum::<u64>())
        }
        Err(problem) => panic!("{problem}"),
    }
}

#[test]
fn a_thread_frozen_in_a_plain_call_holds_up_one_key() {
    other_work_goes_on(Scene::Plain);
}

#[test]
fn a_thread_frozen_among_payloads_events_and_lanes_holds_up_one_key() {
    other_work_goes_on(Scene::Items);
}

#[test]
fn a_thread_frozen_while_the_queue_grows_holds_up_one_key() {
    other_work_goes_on(Scene::Growth);
}

#[test]
fn a_thread_frozen_among_timers_holds_up_no_other_ready_work() {
    other_work_goes_on(Scene::Timers);
    other_work_goes_on(Scene::SystemClock);
}

#[test]
fn a_thread_frozen_while_waking_strands_no_worker() {
    other_work_goes_on(Scene::Waking);
}

#[test]
fn a_frozen_thread_holds_one_slot_at_most() {
    other_work_goes_on(Scene::Capacity);
}

#[test]
fn a_thread_frozen_in_a_shutdown_does_not_hold_up_the_backlog() {
    other_work_goes_on(Scene::Shutdown);
}

#[test]
fn a_thread_frozen_among_removals_holds_up_one_key() {
    other_work_goes_on(Scene::Removals);
}

#[test]
fn a_thread_frozen_in_a_fair_queue_holds_up_one_group() {
    other_work_goes_on(Scene::Groups);
    other_work_goes_on(Scene::CappedGroups);
}

#[test]
fn a_thread_frozen_in_a_batch_holds_up_only_its_keys_and_their_slots() {
    other_work_goes_on(Scene::Batches);
    other_work_goes_on(Scene::BatchesAtCapacity);
}

#[test]
fn a_planted_spin_wait_is_caught() {
    fn spin_lock() {
        static LOCKED: AtomicBool = AtomicBool::new(false);
        while LOCKED.swap(true, SeqCst) {
            std::hint::spin_loop();
        }
        LOCKED.store(false, SeqCst);
    }
    let trial = Trial { freezes: 100_000, patience: 30, in_hash: spin_lock, ..trial(Scene::Plain) };
    let problem = trial.run().expect_err("the lock went unnoticed");
    assert!(problem.contains("the probe was blocked until"), "{problem}");
}
