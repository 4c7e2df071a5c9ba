//! The best simple Rust queue that we could write: one lock and one hash table.
//!
//! Keys are hashed before the lock is taken, copied only when new, and freed after it is released.
//! Like keyq, it runs one item per resource at a time, and a resource's events in order.

mod lock;
mod state;

pub use lock::{ParkingLot, Std};

use std::time::{Duration, Instant};

use harness::{Flags, Subject, Taken};
use lock::Lock;
use state::{Lookup, State};

const DEPLOYMENT: u16 = 1;

#[derive(Default)]
pub struct MutexQueue<L> {
    hasher: ahash::RandomState,
    lock: L,
}

impl<L: Lock> MutexQueue<L> {
    #[inline]
    fn lookup<'a>(&self, key: &'a str) -> Lookup<'a> {
        Lookup { hash: self.hasher.hash_one(key) ^ u64::from(DEPLOYMENT), key, gvk: DEPLOYMENT }
    }

    #[inline]
    fn change(&self, change: impl FnOnce(&mut State) -> bool) {
        let mut state = self.lock.lock();
        if change(&mut state) && state.sleepers > 0 {
            state.sleepers -= 1;
            drop(state);
            self.lock.notify_one();
        }
    }

    /// Runs one item, or returns false when the queue is closed and empty.
    #[inline]
    fn run_one(&self, run: &mut impl FnMut(Taken<'_>)) -> bool {
        let mut state = self.lock.lock();
        let item = loop {
            match state.pop() {
                Some(item) => break item,
                None if state.closed => return false,
                None => {
                    state.sleepers += 1;
                    let until = state.next_timer();
                    state = self.lock.wait(state, until);
                }
            }
        };
        drop(state);
        std::hint::black_box(item.event_id);
        run(Taken { key: &item.handle.key, flags: item.flags });
        self.change(|state| state.finish(&item.handle));
        true
    }
}

impl<L: Lock> Subject for MutexQueue<L> {
    #[inline]
    fn add(&self, key: &str) {
        let resource = self.lookup(key);
        self.change(|state| state.add(resource));
    }

    #[inline]
    fn add_event(&self, key: &str, flags: Flags) {
        let resource = self.lookup(key);
        self.change(|state| state.add_event(resource, flags));
    }

    #[inline]
    fn add_after(&self, key: &str, delay: Duration) {
        let (resource, due) = (self.lookup(key), Instant::now() + delay);
        self.change(|state| state.add_at(resource, due));
    }

    fn take(&self, count: usize, mut run: impl FnMut(Taken<'_>)) {
        for _ in 0..count {
            self.run_one(&mut run);
        }
    }

    fn work(&self, mut run: impl FnMut(Taken<'_>)) {
        while self.run_one(&mut run) {}
    }

    fn close(&self) {
        self.lock.lock().closed = true;
        self.lock.notify_all();
    }
}
