//! Guarantee 26. A producer that is not woken sleeps for ever, which both checkers report.

use std::pin::Pin;

use keyq::Pressure;

use crate::rig::*;

/// A producer of an event that has found no slot, and its task.
fn waiter(rig: &Rig, key: char) -> (Pin<Box<impl Future<Output = bool> + Send + use<>>>, Task) {
    let (queue, task) = (rig.queue.clone(), Task::default());
    let mut producer =
        Box::pin(
            async move { queue.offer(&Key::new(key)).event().add_async().await.is_accepted() },
        );
    assert!(task.poll(producer.as_mut()).is_pending());
    (producer, task)
}

race!(a_forced_add_wakes_a_producer_that_can_join_it, costly, ["before", "after"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B]);
    rig.put(add(A));
    let producers = rig.threads(width, |rig, _| {
        let pending = rig.queue.len();
        assert_eq!(rig.put(add(B).waiting()), Answer::Coalesced);
        pending
    });
    rig.thread(|rig| rig.queue.offer(&Key::new(B)).force().add().is_accepted()).join();
    let pending = producers.first();
    assert_eq!(trace(&rig.settle()), "a b");
    if pending == 1 { "before" } else { "after" }.into()
});

race!(a_keys_freed_slot_wakes_its_producer, costly, ["room", "waited"], |width| {
    let rig = Rig::with(|queue| queue.per_key_limit(1));
    rig.put(add(A).event(0));
    let producers = rig.threads(width, |rig, _| {
        let full = rig.queue.depth() == 1;
        assert_eq!(rig.put(add(A).event(1).waiting()), Answer::Queued);
        full
    });
    let worker = rig.thread(move |rig| (0..width).for_each(|_| _ = rig.work()));
    let full = producers.first();
    worker.join();
    rig.settle();
    if full { "waited" } else { "room" }.into()
});

race!(a_cancelled_producer_passes_its_call_on, uncollected, ["passed on", "left first"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B]);
    rig.put(add(A));
    let (leaving, tasks): (Vec<_>, Vec<_>) = (0..width).map(|_| waiter(&rig, B)).unzip();
    let (mut stays, task) = waiter(&rig, B);
    let cancels: Vec<_> = leaving.into_iter().map(|gone| rig.thread(|_| drop(gone))).collect();
    let work = rig.thread(|rig| rig.start()).first();
    cancels.into_iter().for_each(|cancel| _ = cancel.join());
    assert!(task.is_woken(), "the producer that stayed was not woken");
    assert!(task.poll(stays.as_mut()).is_ready());
    drop(stays);
    work.done();
    rig.settle();
    if tasks[0].is_woken() { "passed on" } else { "left first" }.into()
});

race!(a_newcomer_never_takes_the_slot_of_one_that_waits, uncollected, ["before", "after"], |_| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B]);
    rig.put(add(A));
    let (mut first, task) = waiter(&rig, B);
    let newcomer = rig.thread(|rig| (rig.queue.depth(), waiter(rig, B).0));
    let work = rig.thread(|rig| rig.start()).first();
    let (depth, second) = newcomer.first();
    assert!(task.is_woken() && task.poll(first.as_mut()).is_ready());
    drop((first, second));
    work.done();
    rig.settle();
    if depth == 1 { "before" } else { "after" }.into()
});

race!(a_producer_that_is_overtaken_keeps_its_place, costly, ["Queued", "Refused"], |width| {
    let rig = Rig::with(|queue| queue.capacity(1)).knowing(&[A, B, C]);
    rig.put(add(A));
    let producers = rig.threads(width, |rig, _| rig.put(add(B).event(1).waiting()));
    let overtaker = rig.thread(move |rig| {
        rig.work();
        let answer = rig.put(add(C));
        (u32::from(answer == Answer::Refused)..width).for_each(|_| _ = rig.work());
        answer
    });
    producers.join();
    let answer = overtaker.first();
    rig.settle();
    format!("{answer:?}")
});

race!(a_producer_is_judged_again_below_the_threshold, costly, ["room", "waited"], |width| {
    let rig = Rig::with(|queue| queue.capacity(8).threshold(1)).knowing(&[A, B]);
    rig.put(add(A));
    let producers = rig.threads(width, |rig, _| {
        let (full, key) = (rig.queue.depth() == 1, Key::new(B));
        assert!(
            rig.queue.offer(&key).event().admit(|_: Pressure| false).add_blocking().is_accepted()
        );
        full
    });
    let worker = rig.thread(move |rig| (0..width).for_each(|_| _ = rig.work()));
    let full = producers.first();
    worker.join();
    rig.settle();
    if full { "waited" } else { "room" }.into()
});
