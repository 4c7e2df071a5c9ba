//! Whether a controller is getting anywhere.

use std::{
    collections::HashSet,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use crate::guard::lock;

/// The different objects that have failed since any last succeeded. One broken object never degrades it.
pub(crate) struct Health {
    threshold: usize,
    failing: Mutex<HashSet<String>>,
    /// The set's size, so that a success takes no lock.
    count: AtomicUsize,
}

impl Health {
    pub fn new(threshold: usize) -> Self {
        Self { threshold, failing: Mutex::default(), count: AtomicUsize::new(0) }
    }

    pub fn is_good(&self) -> bool {
        self.threshold == 0 || self.count.load(Relaxed) < self.threshold
    }

    #[inline]
    pub fn succeeded(&self) {
        self.retain(|_| false);
    }

    /// An object that is gone, or is another replica's, will never succeed here, so it must stop counting.
    #[inline]
    pub fn retain(&self, counts: impl Fn(&str) -> bool) {
        if self.count.load(Relaxed) != 0 {
            let mut failing = lock(&self.failing);
            failing.retain(|key| counts(key));
            self.count.store(failing.len(), Relaxed);
        }
    }

    pub fn failed(&self, key: &str) {
        let mut failing = lock(&self.failing);
        if failing.len() < self.threshold && failing.insert(key.into()) {
            self.count.store(failing.len(), Relaxed);
        }
    }
}
