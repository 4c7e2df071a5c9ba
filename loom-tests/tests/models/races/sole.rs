//! An idle entry's only item starts and ends in the inbox, with one CAS each, unless another call gets
//! there first.

use super::identity::remove_against_take;
use crate::rig::*;

race!(an_event_arrives_as_the_sole_one_starts, ["got a1", "handed back"], |width| {
    let rig = Rig::new().knowing(&[A]);
    rig.put(add(A).event(1));
    // The promotion takes the entry's turn.
    let adds = rig.threads(width, |rig, _| rig.put(add(A).event(2).lane(keyq::Priority::High)));
    let worker = rig.thread(|rig| rig.try_work());
    adds.join();
    let first = worker.first();
    assert!(trace(&rig.settle()).starts_with("a1 a2"));
    first.map_or("handed back".into(), |run| format!("got {}", trace(&[run])))
});

race!(an_add_arrives_as_the_sole_item_ends, ["at once: a1 a2", "later: a1 a2"], |width| {
    let rig = Rig::new().knowing(&[A]);
    rig.put(add(A).load(1));
    let work = rig.start();
    let adds = rig.threads(width, |rig, _| rig.put(add(A).load(2)));
    let worker = rig.thread(|rig| {
        work.done();
        rig.try_work()
    });
    assert!(adds.join().contains(&Answer::Queued));
    let when = if worker.first().is_some() { "at once" } else { "later" };
    format!("{when}: {}", trace(&rig.settle()))
});

race!(a_peek_meets_the_sole_item_at_any_stage, ["Some(1)", "None"], |width| {
    let rig = Rig::new().knowing(&[A]);
    rig.put(add(A).event(1));
    let peeks =
        rig.threads(width, |rig, _| rig.queue.payload(&Key::new(A), 1).as_ref().map(Load::read));
    let worker = rig.thread(|rig| rig.work());
    let copy = peeks.first();
    worker.join();
    assert_eq!(trace(&rig.settle()), "a1");
    format!("{copy:?}")
});

race!(a_removal_spares_the_sole_item_once_it_runs, ["removed 1: ", "removed 0: a1"], |width| {
    remove_against_take(Rig::new().knowing(&[A]), width)
});
