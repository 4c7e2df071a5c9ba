//! Guarantee 8. A lost wake-up leaves a thread asleep for ever, which both checkers report.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use crate::rig::*;

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// A receiver that has found no work, and the flag that its waker sets.
fn sleeper(rig: &Rig) -> (impl Send + use<>, Arc<Flag>) {
    let (queue, flag) = (rig.queue.clone(), Arc::new(Flag::default()));
    let mut receiver = Box::pin(async move { queue.recv().await });
    let waker = Waker::from(flag.clone());
    assert!(receiver.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    (receiver, flag)
}

race!(an_add_wakes_a_worker_that_is_falling_asleep, ["ready", "waited"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let workers = rig.threads(width, |rig, _| rig.work_or_wait());
    let adds = rig.threads(width, |rig, number| rig.put(add([A, B, C, D][number as usize])));
    adds.join();
    let outcome = workers.first();
    rig.settle();
    outcome.into()
});

race!(a_finish_wakes_a_worker_for_the_keys_next_item, ["ready", "waited"], |width| {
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

race!(two_adds_wake_two_sleepers, costly, ["a b", "b a"], |width| {
    let rig = Rig::new().knowing(&[A, B]);
    let (receivers, flags): (Vec<_>, Vec<_>) = (0..2 * width).map(|_| sleeper(&rig)).unzip();
    rig.threads(2 * width, |rig, number| rig.put(add([A, B, C, D][number as usize % 4]))).join();
    let woken = flags.iter().filter(|flag| flag.0.load(Relaxed)).count();
    assert!(woken >= rig.queue.len(), "{woken} woken for {} ready keys", rig.queue.len());
    drop(receivers);
    trace(&rig.settle())
});

race!(a_cancelled_receiver_passes_its_wake_up_on, ["passed on", "left first"], |width| {
    let rig = Rig::new();
    let (receivers, flags): (Vec<_>, Vec<_>) = (0..width).map(|_| sleeper(&rig)).unzip();
    let (stays, woken) = sleeper(&rig);
    let cancels: Vec<_> = receivers.into_iter().map(|gone| rig.thread(|_| drop(gone))).collect();
    rig.thread(|rig| rig.put(add(A))).join();
    cancels.into_iter().for_each(|cancel| _ = cancel.join());
    assert!(woken.0.load(Relaxed), "the receiver that stayed was not woken");
    drop(stays);
    rig.settle();
    if flags[0].0.load(Relaxed) { "passed on" } else { "left first" }.into()
});

race!(a_receiver_that_is_pending_is_woken, ["ready", "woken"], |width| {
    let rig = Rig::new().knowing(&[A]);
    let added = rig.threads(width, |rig, _| rig.put(add(A)));
    let (queue, flag) = (rig.queue.clone(), Arc::new(Flag::default()));
    let outcome = {
        let mut receiver = pin!(queue.recv());
        let waker = Waker::from(flag.clone());
        let polled = receiver.as_mut().poll(&mut Context::from_waker(&waker));
        added.join();
        match polled {
            Poll::Ready(work) => work.map(|work| rig.complete(work)).map(|_| "ready"),
            Poll::Pending => flag.0.load(Relaxed).then_some("woken"),
        }
    };
    drop(queue);
    rig.settle();
    outcome.expect("the receiver got work or a wake-up").into()
});
