//! Random schedules, each made from one seed, in which one thread may be frozen.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
pub use shuttle::sync::atomic::AtomicU32;
pub use shuttle::thread::{self, JoinHandle};

use super::failure::{checking, setting};

/// The widths at which each race runs.
const WIDTHS: [u32; 3] = [1, 2, 4];

std::thread_local! {
    /// The thread to freeze, and the number of its steps within which that happens.
    static VICTIM: Cell<Option<(TaskId, u64)>> = const { Cell::new(None) };
    static FROZEN: Cell<bool> = const { Cell::new(false) };
    static THAWED: Cell<bool> = const { Cell::new(false) };
}

/// Freezes the calling thread at one of its next `steps` atomic operations, until [`thaw`].
pub fn freeze_within(steps: u64) {
    VICTIM.set(Some((shuttle::current::me(), steps)));
}

pub fn wait_for_freeze() {
    while !FROZEN.get() {
        thread::yield_now();
    }
}

pub fn thaw() {
    THAWED.set(true);
}

/// shuttle looks for no data races, so there is nothing to record.
#[derive(Default)]
pub struct Plain(());

impl Plain {
    pub fn read(&self) {}

    pub fn write(&self) {}
}

pub fn spawn<T: Send + 'static>(body: Box<dyn FnOnce() -> T + Send>) -> JoinHandle<T> {
    thread::spawn(body)
}

/// Stays with a thread for a random stretch. Each seed has its own mean length, since some faults
/// need threads in lockstep and others need one to sleep through another's whole call.
struct Stretches {
    what: String,
    seeds: Range<u64>,
    random: u64,
    stretch: u64,
    victim_steps: Option<u64>,
}

impl Stretches {
    fn below(&mut self, limit: u64) -> u64 {
        self.next_u64() % limit
    }

    fn frozen(&mut self, current: Option<TaskId>) -> Option<TaskId> {
        let (victim, within) = VICTIM.get().filter(|_| !THAWED.get())?;
        let left = self.victim_steps.unwrap_or_else(|| self.below(within) + 1);
        self.victim_steps = Some(left.saturating_sub((current == Some(victim)).into()));
        FROZEN.set(self.victim_steps == Some(0));
        FROZEN.get().then_some(victim)
    }
}

impl Scheduler for Stretches {
    fn new_execution(&mut self) -> Option<Schedule> {
        let seed = self.seeds.next()?;
        checking(format!("{}. Replay it with KEYQ_SEED={seed} KEYQ_SCHEDULES=1", self.what));
        (self.random, self.victim_steps) = (seed, None);
        VICTIM.set(None);
        FROZEN.set(false);
        THAWED.set(false);
        self.stretch = 2 << self.below(6);
        Some(Schedule::new(seed))
    }

    fn next_task(
        &mut self,
        all: &[&Task],
        current: Option<TaskId>,
        yields: bool,
    ) -> Option<TaskId> {
        let frozen = self.frozen(current);
        // shuttle also offers parked threads, but a spurious wake-up would hide a lost one.
        let ready = || {
            all.iter().filter(|task| task.runnable()).map(|t| t.id()).filter(|&t| Some(t) != frozen)
        };
        if !yields && self.below(self.stretch) != 0 && ready().any(|task| Some(task) == current) {
            return current;
        }
        let count = ready().count() as u64;
        assert!(count > 0, "every other thread waits for the frozen one");
        ready().nth(self.below(count) as usize)
    }

    /// SplitMix64.
    fn next_u64(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

pub fn explore(name: &str, _: super::Marks, expected: &[&str], race: fn(u32) -> String) {
    const SCHEDULES: u64 = 1000;
    let first = setting("KEYQ_SEED").unwrap_or(0);
    let schedules = setting("KEYQ_SCHEDULES").unwrap_or(SCHEDULES);
    for width in WIDTHS {
        let mut config = shuttle::Config::new();
        config.stack_size = 256 << 10;
        config.silence_warnings = true;
        config.failure_persistence = shuttle::FailurePersistence::None;
        config.max_steps = shuttle::MaxSteps::FailAfter(200_000);
        let what = format!("{name}, under shuttle at width {width}");
        let seeds = first..first.saturating_add(schedules);
        let scheduler = Stretches { what, seeds, random: 0, stretch: 1, victim_steps: None };

        let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
        let record = outcomes.clone();
        shuttle::Runner::new(scheduler, config).run(move || {
            let outcome = race(width);
            record.lock().unwrap().insert(outcome);
        });
        // A replay of a few schedules cannot reach every outcome.
        if width == 1 && schedules >= SCHEDULES {
            checking(format!("{name}, under shuttle with KEYQ_SEED={first}"));
            super::assert_outcomes(&outcomes.lock().unwrap(), expected);
        }
    }
}
