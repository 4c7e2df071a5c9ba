//! Longer runs, in which every kind of call meets every other on a few keys.

use keyq::Priority::{High, Low};

use crate::rig::*;

race!(everything_at_once_loses_nothing, ["some refused", "none refused"], |width| {
    let rig = Rig::with(|queue| queue.idle_entries(1).capacity(3).lane_share(3));
    let workers = rig.threads(width + 1, |rig, _| {
        while let Some(work) = rig.queue.get() {
            let run = rig.run(&work);
            match (run.load, run.attempts) {
                (Some(1), 0) => work.retry(),
                (Some(2), _) => work.requeue_after(SECOND),
                _ => work.done(),
            }
        }
    });
    let producers = rig.threads(width + 1, |rig, number| {
        let [one, other] = [[A, B], [B, C], [C, A]][number as usize % 3];
        let answer = rig.put(add(one).event(1));
        rig.put(add(other).lane(Low));
        rig.queue.add_after(&Key::new(one), SECOND);
        rig.put(add(other).load(2).lane(High).marks(1));
        rig.queue.payload(&Key::new(other), 0);
        rig.advance(1);
        rig.queue.cancel_timer(&Key::new(other));
        [answer, rig.put(add(one).event(3))]
    });
    let refused = producers.join().concat().contains(&Answer::Refused);
    assert!(rig.queue.drain(None));
    workers.join();
    rig.settle();
    if refused { "some refused" } else { "none refused" }.into()
});
