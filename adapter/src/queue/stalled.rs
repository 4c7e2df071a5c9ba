//! The slots that resources hold while they keep failing.
//!
//! Such a resource frees none, and the edit that mends it may be anywhere further down the watch. So its slots must
//! not keep a watch paused.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::ledger::Ledger;

/// Fewer failures in a row than this may be bad luck, and must not cost a busy queue its limit.
pub(crate) const FAILURES: u32 = 3;

#[derive(Default)]
pub(super) struct Stuck {
    by_key: Ledger<Option<usize>>,
    total: AtomicUsize,
}

impl Stuck {
    pub fn slots(&self) -> usize {
        self.total.load(SeqCst)
    }

    pub fn contains(&self, key: &str) -> bool {
        self.by_key.edit(key, |slots| slots.is_some())
    }

    pub fn set(&self, key: &str, slots: usize) {
        self.change(key, |_| Some(slots));
    }

    /// Counts a new item, if its resource is stuck.
    #[inline]
    pub fn grow(&self, key: &str) {
        if !self.by_key.is_empty() {
            self.change(key, |slots| slots.map(|slots| slots + 1));
        }
    }

    #[inline]
    pub fn clear(&self, key: &str) {
        if !self.by_key.is_empty() {
            self.change(key, |_| None);
        }
    }

    fn change(&self, key: &str, change: impl FnOnce(Option<usize>) -> Option<usize>) {
        self.by_key.edit(key, |slots| {
            let before = std::mem::replace(slots, change(*slots));
            self.total.fetch_add(slots.unwrap_or(0).wrapping_sub(before.unwrap_or(0)), SeqCst);
        });
    }
}
