//! Guarantee 27. `a` and `b` are one group, and `c` and `d` another.

use super::lanes::compaction_against_take;
use crate::rig::*;

race!(two_first_resources_of_a_group_share_one_line, costly, ["a c b", "b c a"], |width| {
    let rig = Rig::fair(None).knowing(&[A, B, C]);
    rig.threads(2 * width, |rig, number| rig.put(add([A, B][number as usize % 2]))).join();
    rig.put(add(C));
    trace(&rig.settle())
});

race!(an_add_meets_the_end_of_its_groups_line, costly uncollected, ["ready", "waited"], |width| {
    let rig = Rig::fair(None).knowing(&[A, B]);
    rig.put(add(A));
    let adds = rig.threads(width, |rig, _| rig.put(add(B)));
    let worker = rig.thread(|rig| (rig.start(), rig.work_or_wait()));
    adds.join();
    let (a, outcome) = worker.first();
    a.done();
    assert!(trace(&rig.settle()).starts_with("a b"));
    outcome.into()
});

race!(a_worker_is_woken_for_the_rest_of_a_groups_line, costly uncollected, ["a", "b"], |width| {
    let rig = Rig::fair(None).knowing(&[A, B]);
    rig.put(add(A));
    rig.put(add(B));
    // The second may go to sleep while the first holds the group's ticket.
    let workers = rig.threads(2, |rig, _| rig.queue.get().expect("there is no shutdown"));
    rig.threads(width - 1, |rig, _| rig.put(add(A))).join();
    let runs: Vec<_> = workers.join().into_iter().map(|work| rig.complete(work)).collect();
    rig.settle();
    runs[0].key.to_string()
});

race!(racing_workers_keep_to_a_groups_cap, costly uncollected, ["first", "second"], |width| {
    let rig = Rig::fair(Some(1)).knowing(&[A, B]);
    rig.put(add(A));
    // In two lanes, the group has two tickets.
    rig.put(add(B).lane(keyq::Priority::High));
    let works = rig.threads(width + 1, |rig, _| rig.queue.try_get()).join();
    assert_eq!(works.iter().flatten().count(), 1, "the runs of one group");
    let outcome = if works[0].is_some() { "first" } else { "second" };
    works.into_iter().flatten().for_each(|work| _ = rig.complete(work));
    assert_eq!(rig.settle().len(), 2);
    outcome.into()
});

fn end_against_parking(width: u32, end: fn(Work)) -> String {
    let rig = Rig::fair(Some(1)).knowing(&[A, B]);
    rig.put(add(A));
    rig.put(add(B));
    let work = rig.start();
    let worker = rig.thread(|rig| rig.work_or_wait());
    let others = rig.threads(width - 1, |rig, _| rig.put(add(B)));
    rig.thread(move |_| end(work)).join();
    others.join();
    let outcome = worker.first();
    rig.advance(1);
    assert!(trace(&rig.settle()).starts_with("a b"));
    outcome.into()
}

race!(the_end_of_a_run_finds_its_groups_parked_ticket, costly uncollected, ["ready", "waited"], |width| {
    end_against_parking(width, Work::done)
});

race!(dropped_work_frees_its_groups_permit, costly uncollected, ["ready", "waited"], |width| {
    end_against_parking(width, drop)
});

race!(a_groups_line_survives_a_compaction, costly uncollected, ["ready", "waited"], |width| {
    compaction_against_take(Rig::fair(Some(1)), width)
});
