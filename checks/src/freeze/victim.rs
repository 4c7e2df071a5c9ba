//! The thread that gets frozen. It holds at most one work at a time, or one batch of them.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use fastrand::Rng;
use keyq::{Priority, Work};

use super::{BATCH, Key, SHARED_KEYS, Scene, Stage, Subject};
use crate::heap;
use crate::interrupt::Interrupter;

/// No add ends a deferral, so the victim defers only keys from here on, which the probe never waits for.
const DEFERRED_KEYS: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Add,
    AddWith,
    AddEvent,
    SetTimer,
    CancelTimer,
    TryGet,
    /// A `try_get` just after the clock has moved.
    FireTimers,
    Recv,
    DropRecv,
    Done,
    Retry,
    Requeue,
    Remove,
    Look,
    Shutdown,
    Defer,
    Gather,
    /// An add of a new key, and then its removal.
    AddAndRemove,
    AddMany,
    AddEvents,
    GetMany,
    DoneMany,
    /// Any call, once it has allocated a table, a segment or a piece of the slab.
    Growing,
}

use Call::*;

impl Call {
    pub(super) const ALL: [Self; 23] = [
        Add,
        AddWith,
        AddEvent,
        SetTimer,
        CancelTimer,
        TryGet,
        FireTimers,
        Recv,
        DropRecv,
        Done,
        Retry,
        Requeue,
        Remove,
        Look,
        Shutdown,
        Defer,
        Gather,
        AddAndRemove,
        AddMany,
        AddEvents,
        GetMany,
        DoneMany,
        Growing,
    ];
}

impl Scene {
    pub(super) fn calls(self) -> &'static [Call] {
        match self {
            Scene::Plain | Scene::Capacity => &[Add, TryGet, Done],
            Scene::Items => &[AddWith, AddEvent, TryGet, Done, Remove, Look, Gather],
            Scene::Growth => &[Add, AddEvent, TryGet, Done, Growing],
            Scene::Timers => &[Add, SetTimer, CancelTimer, FireTimers, Done, Retry, Requeue, Defer],
            Scene::SystemClock => &[Add, SetTimer, CancelTimer, TryGet, Retry],
            Scene::Waking => &[Add, Recv, DropRecv, Done],
            Scene::Shutdown => &[Shutdown],
            Scene::Removals => &[AddAndRemove],
            Scene::Groups | Scene::CappedGroups => &[Add, AddEvent, TryGet, Done, Remove],
            Scene::Batches => &[AddMany, AddEvents, GetMany, DoneMany],
            // No events: a key that is held up could keep any number of slots for those.
            Scene::BatchesAtCapacity => &[AddMany, GetMany, DoneMany],
        }
    }
}

struct Victim<'a> {
    stage: &'a Stage<'a>,
    queue: Subject,
    rng: Rng,
    new_keys: u64,
}

pub(super) fn run(stage: &Stage<'_>, freeze: &dyn Fn()) {
    let queue = stage.queue.lock().unwrap().clone();
    let rng = Rng::with_seed(stage.trial.seed);
    let mut victim = Victim { stage, queue, rng, new_keys: SHARED_KEYS };
    // The default clock starts its thread now: that calls the C library's allocator, out of sight.
    victim.queue.add_after(&stage.key(0), Duration::from_micros(1));

    let rang = AtomicBool::new(true);
    let action = || {
        freeze();
        rang.store(true, SeqCst);
    };
    let body = |interrupter: &Interrupter| {
        while !stage.over.load(SeqCst) {
            if rang.swap(false, SeqCst) {
                interrupter.after(Duration::from_nanos(victim.rng.u64(5_000..300_000)));
            }
            victim.step();
        }
    };
    // SAFETY: the action only uses atomics, pipes and `poll`.
    unsafe { Interrupter::with(&action, body) };
}

impl Victim<'_> {
    fn during<R>(&self, call: Call, body: impl FnOnce() -> R) -> R {
        heap::take_largest();
        self.stage.call.store(call as usize + 1, SeqCst);
        let result = body();
        self.stage.call.store(0, SeqCst);
        result
    }

    fn step(&mut self) {
        let scene = self.stage.trial.scene;
        let call = scene.calls()[self.rng.usize(..scene.calls().len())];
        // Bursts make the index, the lanes and the slab grow and shrink.
        let times = if scene == Scene::Growth { 1 << self.rng.u8(..9) } else { 1 };
        (0..times).for_each(|_| self.call(call));
    }

    fn call(&mut self, call: Call) {
        self.new_keys += 1;
        let number = match self.stage.trial.scene {
            Scene::Growth => self.new_keys,
            _ => self.rng.u64(..SHARED_KEYS),
        };
        self.stage.key.store(number, SeqCst);
        let (key, queue) = (&self.stage.key(number), &self.queue);
        let offer = queue.offer(key).priority(Priority::ALL[self.rng.usize(..3)]);
        let (delay, either) = (Duration::from_micros(self.rng.u64(..100)), self.rng.bool());
        match call {
            Add | Growing => _ = self.during(Add, || queue.add(key)),
            AddWith => _ = self.during(call, || offer.payload(number).add()),
            AddEvent => _ = self.during(call, || offer.payload(number).event().add()),
            SetTimer if either => _ = self.during(call, || offer.add_after(delay)),
            SetTimer => _ = self.during(call, || offer.move_timer(delay)),
            CancelTimer => _ = self.during(call, || queue.cancel_timer(key)),
            Remove => _ = self.during(call, || queue.remove(key)),
            Look if either => _ = self.during(call, || queue.state(key)),
            Look => _ = self.during(call, || queue.payload(key, 0)),
            AddAndRemove => {
                // The void tickets must stand among valid ones.
                queue.add(key);
                let key = &self.stage.key(self.new_keys);
                self.during(call, || (queue.add(key), queue.remove(key)));
            }
            AddMany | AddEvents => {
                let keys = (number..).take(BATCH).map(|key| self.stage.key(key % SHARED_KEYS));
                let keys: Vec<_> = keys.collect();
                self.during(call, || match call {
                    AddMany => queue.add_many(&keys).len(),
                    _ => queue.add_events(keys.iter().zip(0..)).len(),
                });
            }
            GetMany | DoneMany => {
                let works = self.during(GetMany, || queue.try_get_many(BATCH));
                self.during(DoneMany, || queue.done_many(works));
            }
            TryGet | Done | Retry | Requeue | FireTimers | Defer | Gather => {
                if call == Defer {
                    queue.add(&self.stage.key(DEFERRED_KEYS + number));
                }
                if call == FireTimers {
                    self.stage.micros.fetch_add(20, SeqCst);
                }
                let take = if call == FireTimers { call } else { TryGet };
                self.end(self.during(take, || queue.try_get()), call, delay);
            }
            Recv | DropRecv => self.receive(call),
            Shutdown => self.shut_down(),
        }
    }

    fn end(&self, work: Option<Work<Key, u64>>, call: Call, delay: Duration) {
        match (work, call) {
            (None, _) => {}
            (Some(work), Retry) => self.during(call, || work.retry()),
            (Some(work), Requeue) => self.during(call, || work.requeue_after(delay)),
            (Some(work), Defer) if work.key().0 >= DEFERRED_KEYS => {
                self.during(call, || work.defer(delay));
            }
            (Some(mut work), Gather) => {
                self.during(call, || work.gather(usize::MAX));
                self.during(Done, || work.done());
            }
            (Some(work), _) => self.during(Done, || work.done()),
        }
    }

    /// Works as the receiver until it is asleep.
    fn receive(&self, call: Call) {
        let mut receiver = self.stage.receiver.lock().unwrap();
        if call == DropRecv {
            self.during(call, || receiver.cancel());
        }
        loop {
            let queue = self.queue.clone();
            let poll = || receiver.poll(async move { queue.recv().await });
            let Some(work) = self.during(Recv, poll) else { return };
            self.end(work, Done, Duration::ZERO);
        }
    }

    /// Shuts down a new queue, in which every shared key is ready and other keys have timers.
    fn shut_down(&mut self) {
        let (stage, queue) = (self.stage, self.stage.trial.queue(&self.stage.micros));
        for number in 0..SHARED_KEYS {
            queue.add(&stage.key(number));
            queue.add_after(&stage.key(number * 2), Duration::from_secs(1));
        }
        *stage.queue.lock().unwrap() = queue.clone();
        self.during(Shutdown, || queue.shutdown());
    }
}
