//! Guarantee 28.

use crate::rig::*;

race!(no_racing_add_ends_a_deferral, ["Queued", "Coalesced"], |width| {
    let rig = Rig::new();
    rig.put(add(A).load(1));
    let work = rig.start();
    let worker = rig.thread(|_| work.defer(SECOND));
    let adds = rig.threads(width, |rig, _| rig.put(add(A).news()));
    worker.join();
    let answer = adds.first();
    assert!(rig.try_work().is_none(), "the deferral was cut short");
    rig.advance(1);
    let runs = rig.settle();
    assert_eq!((trace(&runs).as_str(), runs[1].attempts), ("a1 a1", 0));
    format!("{answer:?}")
});

race!(
    a_deferral_at_shutdown_runs_or_is_given_up,
    costly uncollected, ["given up 0: a1 a1", "given up 1: a1"],
    |width| {
        let rig = Rig::new();
        rig.put(add(A).load(1));
        let work = rig.start();
        let worker = rig.thread(|_| work.defer(SECOND));
        let enders = rig.threads(width, |rig, _| {
            rig.queue.shutdown();
            while rig.work().is_some() {}
        });
        worker.join();
        enders.join();
        let given_up = rig.queue.stats().given_up;
        format!("given up {given_up}: {}", trace(&rig.settle()))
    }
);
