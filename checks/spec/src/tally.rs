//! A counter for many threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

const STRIPES: usize = 64;

#[repr(align(128))]
struct Stripe(AtomicI64);

/// A sum that threads add to without sharing a cache line. It is exact while they are at rest.
pub struct Tally([Stripe; STRIPES]);

thread_local! {
    static STRIPE: Cell<usize> = const { Cell::new(usize::MAX) };
}

impl Default for Tally {
    fn default() -> Self {
        Self::new()
    }
}

impl Tally {
    pub const fn new() -> Self {
        Self([const { Stripe(AtomicI64::new(0)) }; STRIPES])
    }

    pub fn add(&self, amount: i64) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        if STRIPE.get() == usize::MAX {
            STRIPE.set(THREADS.fetch_add(1, Ordering::Relaxed) % STRIPES);
        }
        self.0[STRIPE.get()].0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn sum(&self) -> i64 {
        self.0.iter().fold(0, |sum, stripe| sum.wrapping_add(stripe.0.load(Ordering::Relaxed)))
    }
}
