//! The two locks that the queue is tried with.

use std::ops::DerefMut;
use std::time::Instant;

use super::state::State;

/// A mutex around the state, with its condition variable.
pub trait Lock: Default + Sync {
    type Guard<'a>: DerefMut<Target = State>
    where
        Self: 'a;

    fn lock(&self) -> Self::Guard<'_>;
    fn wait<'a>(&'a self, guard: Self::Guard<'a>, until: Option<Instant>) -> Self::Guard<'a>;
    fn notify_one(&self);
    fn notify_all(&self);
}

#[derive(Default)]
pub struct Std(std::sync::Mutex<State>, std::sync::Condvar);

impl Lock for Std {
    type Guard<'a> = std::sync::MutexGuard<'a, State>;

    #[inline]
    fn lock(&self) -> Self::Guard<'_> {
        self.0.lock().unwrap()
    }

    fn wait<'a>(&'a self, guard: Self::Guard<'a>, until: Option<Instant>) -> Self::Guard<'a> {
        match until {
            Some(until) => {
                self.1
                    .wait_timeout(guard, until.saturating_duration_since(Instant::now()))
                    .unwrap()
                    .0
            }
            None => self.1.wait(guard).unwrap(),
        }
    }

    fn notify_one(&self) {
        self.1.notify_one();
    }

    fn notify_all(&self) {
        self.1.notify_all();
    }
}

#[derive(Default)]
pub struct ParkingLot(parking_lot::Mutex<State>, parking_lot::Condvar);

impl Lock for ParkingLot {
    type Guard<'a> = parking_lot::MutexGuard<'a, State>;

    #[inline]
    fn lock(&self) -> Self::Guard<'_> {
        self.0.lock()
    }

    fn wait<'a>(&'a self, mut guard: Self::Guard<'a>, until: Option<Instant>) -> Self::Guard<'a> {
        match until {
            Some(until) => _ = self.1.wait_until(&mut guard, until),
            None => self.1.wait(&mut guard),
        }
        guard
    }

    fn notify_one(&self) {
        self.1.notify_one();
    }

    fn notify_all(&self) {
        self.1.notify_all();
    }
}
