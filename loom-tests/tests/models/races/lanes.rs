//! Guarantee 12.

use keyq::Priority::{High, Low};

use crate::rig::*;

race!(a_promoted_item_runs_once, costly, ["Coalesced: [High]", "Queued: [Low, High]"], |width| {
    let rig = Rig::new();
    rig.put(add(A).lane(Low));
    let adds = rig.threads(width, |rig, _| rig.put(add(A).lane(High)));
    let worker = rig.thread(|rig| rig.work());
    let answers = adds.join();
    worker.join();
    let lanes: Vec<_> = rig.settle().iter().map(|run| run.lane).collect();
    assert_eq!(lanes.len(), 1 + usize::from(answers.contains(&Answer::Queued)));
    format!("{:?}: {lanes:?}", answers[0])
});

race!(a_void_ticket_and_a_valid_one_start_one_run, costly uncollected, ["first", "second"], |width| {
    let rig = Rig::new().knowing(&[A]);
    rig.put(add(A).lane(Low));
    rig.put(add(A).lane(High));
    let works = rig.threads(width + 1, |rig, _| rig.queue.try_get()).join();
    let runs: Vec<_> = works.into_iter().map(|work| work.map(|work| rig.complete(work))).collect();
    assert_eq!(trace(&rig.settle()), "a");
    if runs[0].is_some() { "first" } else { "second" }.into()
});

race!(the_first_use_of_a_lane_wakes_a_worker, costly, ["ready", "waited"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let workers = rig.threads(width, |rig, _| rig.work_or_wait());
    rig.threads(width, |rig, number| rig.put(add([A, B, C, D][number as usize]).lane(Low))).join();
    let outcome = workers.first();
    rig.settle();
    outcome.into()
});

/// The last removal leaves more void tickets than the checkers' build allows, and so compacts the lane.
pub(super) fn compaction_against_take(rig: std::sync::Arc<Rig>, width: u32) -> String {
    rig.put(add(B));
    for _ in 0..3 {
        rig.queue.add(&Key::new(A));
        rig.queue.remove(&Key::new(A));
    }
    rig.queue.add(&Key::new(C));
    let removes = rig.threads(width, |rig, _| rig.queue.remove(&Key::new(C)));
    let worker = rig.thread(|rig| rig.work_or_wait());
    removes.join();
    let outcome = worker.first();
    assert!(trace(&rig.settle()).contains('b'));
    outcome.into()
}

race!(a_valid_ticket_survives_a_compaction, costly uncollected, ["ready", "waited"], |width| {
    compaction_against_take(Rig::new(), width)
});
