//! Guarantee 29.

use crate::rig::*;

/// The first of two events, running.
fn first_of_two(rig: &Rig) -> Work {
    rig.put(add(A).event(1));
    rig.put(add(A).event(2));
    rig.queue.try_get().expect("it was just added")
}

race!(a_racing_event_is_gathered_or_runs_next, ["1: a1 a2 a3", "2: a1 a2 a3"], |width| {
    let rig = Rig::new();
    let mut work = first_of_two(&rig);
    let adds = rig.threads(width, |rig, _| rig.put(add(A).event(3)));
    let worker = rig.thread(|rig| {
        let gathered = work.gather(9);
        rig.complete(work);
        gathered
    });
    adds.join();
    let gathered = worker.first();
    format!("{gathered}: {}", trace(&rig.settle()))
});

race!(
    gathered_events_are_read_while_a_turn_lists_others,
    costly,
    ["0: Some(2)", "1: Some(2)", "1: None"],
    |width| {
        let rig = Rig::new();
        let mut work = first_of_two(&rig);
        let peeks = rig.threads(width, |rig, _| {
            rig.put(add(A).load(3));
            rig.queue.payload(&Key::new(A), 2).as_ref().map(Load::read)
        });
        let worker = rig.thread(|rig| {
            let gathered = work.gather(9);
            rig.complete(work);
            gathered
        });
        let (copy, gathered) = (peeks.first(), worker.first());
        assert!(trace(&rig.settle()).starts_with("a1 a2 a3"));
        format!("{gathered}: {copy:?}")
    }
);

race!(a_retried_batch_stays_ahead_of_a_racing_event, ["waits", "ready"], |width| {
    let rig = Rig::new();
    let mut work = first_of_two(&rig);
    assert_eq!(work.gather(9), 1);
    let worker = rig.thread(|_| work.retry());
    let adds = rig.threads(width, |rig, _| rig.put(add(A).event(3)));
    worker.join();
    adds.join();
    assert_eq!(rig.queue.len() as u32, 2 + width);
    let state = if rig.try_work().is_some() { "ready" } else { "waits" };
    rig.advance(1);
    assert!(trace(&rig.settle()).starts_with("a1 a2 a3"));
    state.into()
});

race!(an_event_is_gathered_or_removed, ["gathered", "removed"], |width| {
    let rig = Rig::with(|queue| queue.capacity(2));
    rig.allow_removal();
    let mut work = first_of_two(&rig);
    let removes = rig.threads(width, |rig, _| rig.queue.remove(&Key::new(A)));
    let gathered = rig.thread(|rig| (work.gather(9), rig.complete(work)).0).first();
    assert_eq!(gathered + removes.join().iter().sum::<usize>(), 1);
    assert_eq!(rig.settle().len(), 1 + gathered);
    if gathered == 1 { "gathered" } else { "removed" }.into()
});
