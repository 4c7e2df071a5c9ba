//! A queue with a ledger around it. Whatever a race does, [`Rig::settle`] audits the same guarantees.
//!
//! Both checkers run all their threads on one real thread. So the ledger lives in `std` types, which
//! they cannot see, and which therefore order nothing.

mod add;
#[cfg_attr(loom, path = "checker/loom.rs")]
#[cfg_attr(shuttle, path = "checker/shuttle.rs")]
pub mod checker;
mod clock;
mod failure;
mod task;
mod values;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use keyq::{Builder, Priority, Queue};

pub use self::add::{Answer, add};
use self::checker::{AtomicU32, JoinHandle, Plain};
use self::clock::StepClock;
pub use self::task::Task;
pub use self::values::{A, B, C, D, Key, Load, keys_made, values_alive};

pub type Work = keyq::Work<Key, Load>;

pub const SECOND: Duration = Duration::from_secs(1);

/// Declares a race as a test. The body gets a width, which is the number of threads in some of its
/// roles, and returns its outcome. At width 1, the outcomes must be exactly those listed.
///
/// Before the outcomes come any [`Marks`], such as `costly uncollected`.
macro_rules! race {
    ($name:ident, $outcomes:expr, $body:expr) => {
        race!($name, , $outcomes, $body);
    };
    ($name:ident, $($mark:ident)*, $outcomes:expr, $body:expr) => {
        #[test]
        #[allow(clippy::needless_update, reason = "a race may have every mark")]
        fn $name() {
            let marks = $crate::rig::Marks { $($mark: true,)* ..Default::default() };
            $crate::rig::checker::explore(stringify!($name), marks, &$outcomes, $body);
        }
    };
}

/// How loom narrows its search of a race with too many schedules. shuttle ignores them.
#[derive(Default)]
#[cfg_attr(shuttle, expect(dead_code))]
pub struct Marks {
    /// It gets one preemption fewer.
    pub costly: bool,
    /// It frees no retired memory before the queue is dropped.
    pub uncollected: bool,
}

fn assert_outcomes(reached: &BTreeSet<String>, expected: &[&str]) {
    let reached: BTreeSet<&str> = reached.iter().map(String::as_str).collect();
    assert_eq!(reached, expected.iter().copied().collect(), "outcomes reached, and expected");
}

/// What a worker saw when it started an item.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub key: char,
    pub event_id: u64,
    pub load: Option<u32>,
    pub attempts: u32,
    pub lane: Priority,
    pub marks: u8,
    version: u32,
}

/// The world outside the queue that one key stands for.
#[derive(Default)]
struct Object {
    /// Raised before each add and read by each run, both relaxed: only the queue can order them.
    version: AtomicU32,
    workers: AtomicU32,
    /// Written by each run, so loom reports two runs that are not ordered.
    status: Plain,
}

#[derive(Default)]
struct Ledger {
    accepted: Vec<add::Accepted>,
    runs: Vec<Run>,
    /// Whether the race takes items out, so that an accepted add need not run.
    removes: bool,
}

pub struct Rig {
    pub queue: Queue<Key, Load>,
    clock: StepClock,
    objects: [Object; 4],
    ledger: Mutex<Ledger>,
}

/// The threads of one role.
pub struct Role<T>(Vec<JoinHandle<T>>);

impl<T> Role<T> {
    pub fn join(self) -> Vec<T> {
        self.0.into_iter().map(|thread| thread.join().expect("a panic ends the process")).collect()
    }

    /// Joins all, and returns the result of the first.
    pub fn first(self) -> T {
        self.join().swap_remove(0)
    }
}

impl Rig {
    pub fn new() -> Arc<Self> {
        Self::with(|builder| builder)
    }

    pub fn with(settings: impl FnOnce(Builder<Key, Load>) -> Builder<Key, Load>) -> Arc<Self> {
        let clock = StepClock::default();
        let builder = Queue::builder().clock(clock.clone()).backoff(SECOND, SECOND);
        let queue = settings(builder).build().expect("the settings are possible");
        Arc::new(Self { queue, clock, objects: Default::default(), ledger: Mutex::default() })
    }

    /// `a` and `b` are one group, and `c` and `d` another. Each has at most `cap` runs.
    pub fn fair(cap: Option<usize>) -> Arc<Self> {
        Self::with(|queue| {
            let queue = queue.fair_by(|key| (key.name() >= C).into());
            cap.into_iter().fold(queue, Builder::per_group_running)
        })
    }

    /// Runs each key once, off the record. Its entry is then cached, and a race does not have to
    /// search the growth of the index as well.
    pub fn knowing(self: Arc<Self>, keys: &[char]) -> Arc<Self> {
        for &key in keys {
            self.put(add(key));
            self.try_work();
        }
        self.ledger(std::mem::take);
        self
    }

    /// Starts `count` threads. Each gets its number.
    pub fn threads<T: Send + 'static>(
        self: &Arc<Self>,
        count: u32,
        role: impl Fn(&Self, u32) -> T + Copy + Send + 'static,
    ) -> Role<T> {
        let start = |number| {
            let rig = self.clone();
            checker::spawn(Box::new(move || role(&rig, number)))
        };
        Role((0..count).map(start).collect())
    }

    pub fn thread<T: Send + 'static>(
        self: &Arc<Self>,
        role: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Role<T> {
        let rig = self.clone();
        Role(vec![checker::spawn(Box::new(move || role(&rig)))])
    }

    fn ledger<R>(&self, edit: impl FnOnce(&mut Ledger) -> R) -> R {
        edit(&mut self.ledger.lock().expect("a panic ends the process"))
    }

    fn object(&self, key: char) -> &Object {
        &self.objects[key as usize - 'a' as usize]
    }

    pub fn advance(&self, seconds: u32) {
        self.clock.advance(seconds);
    }

    /// Excuses the accepted adds from running. The race accounts for them itself.
    pub fn allow_removal(&self) {
        self.ledger(|ledger| ledger.removes = true);
    }

    pub fn runs_so_far(&self) -> usize {
        self.ledger(|ledger| ledger.runs.len())
    }

    #[cfg(shuttle)]
    pub fn has_run(&self, key: char, load: u32) -> bool {
        self.ledger(|ledger| ledger.runs.iter().any(|run| (run.key, run.load) == (key, Some(load))))
    }

    /// Does what a worker does between getting work and giving its verdict.
    pub fn run(&self, work: &Work) -> Run {
        let key = work.key().name();
        let object = self.object(key);
        let run = Run {
            key,
            event_id: work.event_id(),
            load: work.payload().map(Load::read),
            attempts: work.attempts(),
            lane: work.priority(),
            marks: work.marks(),
            version: object.version.load(Relaxed),
        };
        assert_eq!(object.workers.fetch_add(1, Relaxed), 0, "two runs of {key} overlap");
        object.status.write();
        let item = |(event_id, load): (u64, Option<&Load>)| Run {
            event_id,
            load: load.map(Load::read),
            ..run
        };
        let items: Vec<_> = work.items().map(item).collect();
        self.ledger(|ledger| ledger.runs.extend(items));
        object.workers.fetch_sub(1, Relaxed);
        run
    }

    pub fn complete(&self, work: Work) -> Run {
        let run = self.run(&work);
        work.done();
        run
    }

    /// Runs the next item, which must be ready, and leaves the verdict to the caller.
    pub fn start(&self) -> Work {
        let work = self.queue.try_get().expect("an item is ready");
        self.run(&work);
        work
    }

    /// Runs and finishes one item, if one is ready.
    pub fn try_work(&self) -> Option<Run> {
        self.queue.try_get().map(|work| self.complete(work))
    }

    /// Runs and finishes one item, sleeping until there is one. A lost wake-up is a deadlock.
    pub fn work(&self) -> Option<Run> {
        self.queue.get().map(|work| self.complete(work))
    }

    /// Runs one item, and says whether it was ready or had to be waited for.
    pub fn work_or_wait(&self) -> &'static str {
        match self.try_work() {
            Some(_) => "ready",
            None => self.work().map(|_| "waited").expect("there is no shutdown"),
        }
    }

    /// Works off the rest, audits the ledger, drops the queue, and returns every run in order.
    pub fn settle(self: Arc<Self>) -> Vec<Run> {
        while self.try_work().is_some() {}
        let stats = self.queue.stats();
        let levels = [stats.pending, stats.running, stats.slots, stats.backing_off, stats.timers];
        assert_eq!((stats.deferred, stats.capped_groups), (0, 0), "not at rest: {stats:?}");
        assert_eq!((levels, stats.pending_by_lane), ([0; 5], [0; 3]), "not at rest: {stats:?}");
        assert!(self.queue.wait_idle(None));

        let ledger = self.ledger(std::mem::take);
        add::audit(&ledger.accepted, &ledger.runs, ledger.removes);
        drop(Arc::into_inner(self).expect("every thread was joined"));
        values::assert_all_dropped();
        ledger.runs
    }
}

/// The keys and payloads of runs, as in `a1 b a2`.
pub fn trace(runs: &[Run]) -> String {
    let word = |run: &Run| match run.load {
        Some(load) => format!("{}{load}", run.key),
        None => run.key.to_string(),
    };
    runs.iter().map(word).collect::<Vec<_>>().join(" ")
}
