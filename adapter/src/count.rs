//! A counter that any thread may bump.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(crate) struct Count(AtomicU64);

impl Count {
    /// Returns the new count.
    #[inline]
    pub fn bump(&self) -> u64 {
        self.0.fetch_add(1, Relaxed) + 1
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}
