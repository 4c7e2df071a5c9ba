//! Guarantee 8. A lost wake-up leaves a thread asleep for ever, which both checkers report.

use std::pin::pin;
use std::task::Poll;

use crate::rig::*;

/// A receiver that has found no work, and its task.
pub(super) fn sleeper(
    rig: &Rig,
) -> (std::pin::Pin<Box<impl Future<Output: Send> + Send + use<>>>, Task) {
    let (queue, task) = (rig.queue.clone(), Task::default());
    let mut receiver = Box::pin(async move { queue.recv().await.map(Work::done) });
    assert!(task.poll(receiver.as_mut()).is_pending());
    (receiver, task)
}

/// A receiver that was woken and has not been polled since. While it lives, all others sleep in the line.
fn keeping_the_seat(rig: &Rig) -> impl Sized + use<> {
    let (receiver, task) = sleeper(rig);
    rig.put(add(A));
    assert!(task.is_woken() && rig.try_work().is_some());
    receiver
}

fn add_against_sleep(width: u32, seat_taken: bool) -> String {
    let rig = Rig::new().knowing(&[A]);
    let seated = seat_taken.then(|| keeping_the_seat(&rig));
    let workers = rig.threads(width, |rig, _| rig.work_or_wait());
    let adds = rig.threads(width, |rig, number| rig.put(add([A, B, C, D][number as usize])));
    adds.join();
    let outcome = workers.first();
    drop(seated);
    rig.settle();
    outcome.into()
}

race!(an_add_wakes_a_worker_that_is_falling_asleep, uncollected, ["ready", "waited"], |width| {
    add_against_sleep(width, false)
});

race!(an_add_wakes_a_worker_that_enters_the_line, uncollected, ["ready", "waited"], |width| {
    add_against_sleep(width, true)
});

race!(the_seat_changes_hands_during_a_wake_up, uncollected, ["ready", "woken"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let (leaves, _) = sleeper(&rig);
    let added = rig.threads(width, |rig, _| rig.queue.add(&Key::new(A)).is_accepted());
    drop(leaves);
    let (queue, task) = (rig.queue.clone(), Task::default());
    let mut comes = Box::pin(async move { queue.recv().await.map(Work::done) });
    let ready = task.poll(comes.as_mut()).is_ready();
    added.join();
    assert!(ready || task.is_woken(), "the receiver that came next was not woken");
    drop(comes);
    rig.settle();
    if ready { "ready" } else { "woken" }.into()
});

race!(the_seat_passes_between_threads, uncollected, ["woken"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let (leaves, _) = sleeper(&rig);
    let left = rig.thread(|_| drop(leaves));
    let (receivers, tasks): (Vec<_>, Vec<_>) =
        rig.threads(width, |rig, _| sleeper(rig)).join().into_iter().unzip();
    left.join();
    rig.put(add(A));
    assert_eq!(tasks.iter().filter(|task| task.is_woken()).count(), 1, "receivers woken");
    drop(receivers);
    rig.settle();
    "woken".into()
});

race!(a_finish_wakes_a_worker_for_the_keys_next_item, uncollected, ["ready", "waited"], |width| {
    let rig = Rig::new();
    for load in 0..=width {
        rig.put(add(A).event(load));
    }
    let work = rig.start();
    let workers = rig.threads(width, |rig, _| rig.work_or_wait());
    rig.thread(|_| work.done()).join();
    let outcome = workers.first();
    rig.settle();
    outcome.into()
});

fn two_adds_for_two_sleepers(width: u32, seat_taken: bool) -> String {
    let rig = Rig::new().knowing(&[A, B]);
    let seated = seat_taken.then(|| keeping_the_seat(&rig));
    let before = rig.runs_so_far();
    let (receivers, tasks): (Vec<_>, Vec<_>) = (0..2 * width).map(|_| sleeper(&rig)).unzip();
    rig.threads(2 * width, |rig, number| rig.put(add([A, B, C, D][number as usize % 4]))).join();
    let woken = tasks.iter().filter(|task| task.is_woken()).count();
    assert!(woken >= rig.queue.len(), "{woken} woken for {} ready keys", rig.queue.len());
    drop((receivers, seated));
    trace(&rig.settle()[before..])
}

race!(two_adds_wake_two_sleepers, costly uncollected, ["a b", "b a"], |width| {
    two_adds_for_two_sleepers(width, false)
});

race!(two_adds_wake_the_first_two_in_line, costly uncollected, ["a b", "b a"], |width| {
    two_adds_for_two_sleepers(width, true)
});

race!(
    a_cancelled_receiver_passes_its_wake_up_on,
    uncollected,
    ["passed on", "left first"],
    |width| {
        let rig = Rig::new();
        let (receivers, tasks): (Vec<_>, Vec<_>) = (0..width).map(|_| sleeper(&rig)).unzip();
        let (stays, woken) = sleeper(&rig);
        let cancels: Vec<_> =
            receivers.into_iter().map(|gone| rig.thread(|_| drop(gone))).collect();
        rig.thread(|rig| rig.put(add(A))).join();
        cancels.into_iter().for_each(|cancel| _ = cancel.join());
        assert!(woken.is_woken(), "the receiver that stayed was not woken");
        drop(stays);
        rig.settle();
        if tasks[0].is_woken() { "passed on" } else { "left first" }.into()
    }
);

race!(a_receiver_that_is_pending_is_woken, uncollected, ["ready", "woken"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let added = rig.threads(width, |rig, _| rig.put(add(A)));
    let (queue, task) = (rig.queue.clone(), Task::default());
    let outcome = {
        let mut receiver = pin!(queue.recv());
        let polled = task.poll(receiver.as_mut());
        added.join();
        match polled {
            Poll::Ready(work) => work.map(|work| rig.complete(work)).map(|_| "ready"),
            Poll::Pending => task.is_woken().then_some("woken"),
        }
    };
    drop(queue);
    rig.settle();
    outcome.expect("the receiver got work or a wake-up").into()
});

race!(a_receiver_that_changes_its_waker_is_woken, ["ready", "woken"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let (mut receiver, _) = sleeper(&rig);
    let added = rig.threads(width, |rig, _| rig.queue.add(&Key::new(A)).is_accepted());
    let task = Task::default();
    let ready = task.poll(receiver.as_mut()).is_ready();
    added.join();
    assert!(ready || task.is_woken(), "its new task was not woken");
    drop(receiver);
    rig.settle();
    if ready { "ready" } else { "woken" }.into()
});

race!(
    a_sleeper_is_woken_while_the_dead_are_weeded_out,
    costly uncollected, ["before", "after"],
    |width| {
        let rig = Rig::new().knowing(&[A]);
        let seated = keeping_the_seat(&rig);
        let (stays, task) = sleeper(&rig);
        drop(sleeper(&rig));
        // With these gone too, the dead outnumber the living.
        let leaving: Vec<_> = (0..width).map(|_| sleeper(&rig).0).collect();
        let cancels = rig.thread(|rig| {
            drop(leaving);
            rig.queue.len()
        });
        rig.thread(|rig| rig.put(add(A))).join();
        let pending = cancels.first();
        assert!(task.is_woken(), "the receiver that stayed was not woken");
        drop((stays, seated));
        rig.settle();
        if pending == 0 { "before" } else { "after" }.into()
    }
);
