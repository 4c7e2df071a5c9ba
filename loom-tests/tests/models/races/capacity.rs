//! Guarantees 13 and 14.

use keyq::Pressure;

use crate::rig::*;

fn queued(answers: &[Answer]) -> usize {
    answers.iter().filter(|&&answer| answer == Answer::Queued).count()
}

race!(the_last_slot_goes_to_one_add, ["a", "b"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B]);
    let put = |rig: &Rig, number| rig.put(add([A, B][number as usize % 2]).event(1));
    assert_eq!(queued(&rig.threads(2 * width, put).join()), 1);
    assert_eq!(rig.queue.depth(), 1);
    rig.settle()[0].key.to_string()
});

race!(a_keys_last_slot_goes_to_one_add, ["a0 a1", "a0 a2"], |width| {
    let rig = Rig::with(|queue| queue.per_key_limit(2));
    rig.put(add(A).event(0));
    let answers = rig.threads(width + 1, |rig, number| rig.put(add(A).event(number + 1))).join();
    assert_eq!((queued(&answers), rig.queue.depth()), (1, 2));
    trace(&rig.settle())
});

race!(an_add_that_joins_after_all_gives_its_slot_back, ["Queued", "Coalesced"], |width| {
    let rig = Rig::with(|queue| queue.capacity(8)).knowing(&[A]);
    let answers = rig.threads(width + 1, |rig, _| rig.put(add(A))).join();
    assert_eq!((queued(&answers), rig.queue.depth()), (1, 1));
    rig.settle();
    format!("{:?}", answers[0])
});

race!(a_freed_slot_wakes_a_waiting_producer, costly, ["room", "waited"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B]);
    rig.put(add(A));
    let producers = rig.threads(width, |rig, _| {
        let full = rig.queue.depth() == 1;
        assert_eq!(rig.put(add(B).event(1).waiting()), Answer::Queued);
        full
    });
    let worker = rig.thread(move |rig| (0..width).for_each(|_| _ = rig.work()));
    let full = producers.first();
    worker.join();
    rig.settle();
    if full { "waited" } else { "room" }.into()
});

race!(only_one_add_gets_under_the_threshold, ["Queued", "Refused"], |width| {
    let rig = Rig::with(|queue| queue.capacity(8).threshold(1)).knowing(&[A]);
    let offer = |rig: &Rig, _| {
        let judge = |pressure: Pressure| {
            assert_eq!((pressure.depth, pressure.at_limit), (1, false));
            false
        };
        Answer::of(&rig.queue.offer(&Key::new(A)).event().admit(judge).add())
    };
    let answers = rig.threads(width + 1, offer).join();
    assert_eq!((queued(&answers), rig.settle().len()), (1, 1));
    format!("{:?}", answers[0])
});
