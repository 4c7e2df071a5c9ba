//! The best simple Rust queue that we could write: one lock and one hash table.
//!
//! Keys are hashed before the lock is taken, copied only when new, and freed after it is released.
//! Like keyq, it runs one item per resource at a time, and a resource's events in order.
//! A batch takes the lock once for its adds, once for its takes and once for its finishes.

mod lock;
mod state;

pub use lock::{ParkingLot, Std};

use std::time::{Duration, Instant};

use harness::{BATCH, Flags, Subject, Taken};
use lock::Lock;
use state::{Item, Lookup, State};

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

    #[inline]
    fn lookups<'a>(&self, keys: impl Iterator<Item = &'a str>) -> [Lookup<'a>; BATCH] {
        let mut resources = [Lookup { hash: 0, key: "", gvk: DEPLOYMENT }; BATCH];
        keys.enumerate().for_each(|(at, key)| resources[at] = self.lookup(key));
        resources
    }

    /// A batch of changes under one lock. It wakes one worker, who can take them all.
    #[inline]
    fn change_each<T>(
        &self,
        batch: impl IntoIterator<Item = T>,
        change: impl Fn(&mut State, T) -> bool,
    ) {
        self.change(|state| batch.into_iter().fold(false, |wake, one| wake | change(state, one)));
    }

    /// Waits for an item, and returns it with the lock. `None` when the queue is closed and empty.
    #[inline]
    fn next(&self) -> Option<(Item, L::Guard<'_>)> {
        let mut state = self.lock.lock();
        loop {
            match state.pop() {
                Some(item) => return Some((item, state)),
                None if state.closed => return None,
                None => {
                    state.sleepers += 1;
                    let until = state.next_timer();
                    state = self.lock.wait(state, until);
                }
            }
        }
    }

    /// Runs one item, or returns false when the queue is closed and empty.
    #[inline]
    fn run_one(&self, run: &mut impl FnMut(Taken<'_>)) -> bool {
        let Some((item, state)) = self.next() else { return false };
        drop(state);
        run(taken(&item));
        self.change(|state| state.finish(&item.handle));
        true
    }

    /// Runs up to `most` items, and returns how many. `None` when the queue is closed and empty.
    #[inline]
    fn run_batch(
        &self,
        items: &mut Vec<Item>,
        most: usize,
        run: &mut impl FnMut(Taken<'_>),
    ) -> Option<usize> {
        items.clear();
        let (first, mut state) = self.next()?;
        items.push(first);
        items.extend(std::iter::from_fn(|| state.pop()).take(most - 1));
        drop(state);
        items.iter().map(taken).for_each(run);
        self.change_each(items.iter(), |state, item| state.finish(&item.handle));
        Some(items.len())
    }
}

#[inline]
fn taken(item: &Item) -> Taken<'_> {
    std::hint::black_box(item.event_id);
    Taken { key: &item.handle.key, flags: item.flags }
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

    #[inline]
    fn try_take(&self, mut run: impl FnMut(Taken<'_>)) {
        let item = self.lock.lock().pop();
        if let Some(item) = item {
            run(taken(&item));
            self.change(|state| state.finish(&item.handle));
        }
    }

    fn add_batch(&self, keys: &[&str]) {
        let resources = self.lookups(keys.iter().copied());
        self.change_each(&resources[..keys.len()], |state, resource| state.add(*resource));
    }

    fn add_event_batch(&self, events: &[(&str, Flags)]) {
        let resources = self.lookups(events.iter().map(|(key, _)| *key));
        self.change_each(resources.iter().zip(events), |state, (resource, (_, flags))| {
            state.add_event(*resource, *flags)
        });
    }

    fn take_batches(&self, mut count: usize, mut run: impl FnMut(Taken<'_>)) {
        let mut items = Vec::with_capacity(BATCH);
        while count > 0 {
            count -= self.run_batch(&mut items, count.min(BATCH), &mut run).expect("it is open");
        }
    }

    fn work_batches(&self, mut run: impl FnMut(Taken<'_>)) {
        let mut items = Vec::with_capacity(BATCH);
        while self.run_batch(&mut items, BATCH, &mut run).is_some() {}
    }
}
