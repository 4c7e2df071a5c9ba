//! Every schedule within a bound on preemptions, with every stale read that loom allows.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

pub use loom::sync::atomic::AtomicU32;
pub use loom::thread::{self, JoinHandle};

use super::failure::{checking, setting};

/// In words. loom's default is too small to build a queue on.
const STACK: usize = 16 << 10;

/// Memory with no synchronisation of its own. loom fails the race if two uses are not ordered.
#[derive(Default)]
pub struct Plain(loom::cell::UnsafeCell<()>);

// SAFETY: it holds no data.
unsafe impl Sync for Plain {}

impl Plain {
    pub fn read(&self) {
        self.0.with(|_| ());
    }

    pub fn write(&self) {
        self.0.with_mut(|_| ());
    }
}

pub fn spawn<T: Send + 'static>(body: Box<dyn FnOnce() -> T + Send>) -> JoinHandle<T> {
    thread::Builder::new().stack_size(STACK).spawn(body).expect("loom starts threads")
}

pub fn explore(name: &str, marks: super::Marks, expected: &[&str], race: fn(u32) -> String) {
    let preemptions = setting("KEYQ_PREEMPTIONS").unwrap_or(2).saturating_sub(marks.costly.into());
    keyq::UNCOLLECTED.set(marks.uncollected);
    checking(format!("{name}, under loom with {preemptions} preemptions"));
    let mut search = loom::model::Builder::new();
    search.preemption_bound = Some(preemptions as usize);
    search.max_branches = 20_000;
    // loom would count a search that either limit cuts short as a pass.
    (search.max_duration, search.max_permutations) = (None, None);

    let found = Arc::new(Mutex::new((0u64, BTreeSet::new())));
    let record = found.clone();
    search.check(move || {
        let record = record.clone();
        spawn(Box::new(move || {
            let outcome = race(1);
            let mut found = record.lock().unwrap();
            found.0 += 1;
            found.1.insert(outcome);
        }));
    });
    let (schedules, outcomes) = &*found.lock().unwrap();
    println!("{name}: {schedules} schedules, {outcomes:?}");
    super::assert_outcomes(outcomes, expected);
}
