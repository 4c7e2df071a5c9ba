//! The slots that resources hold while they get nowhere (guarantee 30).
//!
//! The events of a resource that fails, or whose run does not end, pile up behind it. No worker can free their slots,
//! so those count against that resource alone.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::ledger::Ledger;

/// Why a resource gets nowhere. Until its item ends, it only ever moves down this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stall {
    /// Its run is slow, or deferred.
    Waiting,
    /// It has failed, which may be bad luck.
    Failing,
    /// What it needs may be further down a watch, so its events must not pause one.
    Stuck,
}

#[derive(Default)]
pub(super) struct Stalled {
    lines: Ledger<Option<(Stall, usize)>>,
    total: AtomicUsize,
}

/// The depth by which one resource's event is judged.
pub(super) struct Felt {
    pub to_drop: usize,
    pub to_wait: usize,
}

impl Stalled {
    /// The slots of resources that are not stalled.
    pub fn moving(&self, depth: usize) -> usize {
        depth.saturating_sub(self.total.load(SeqCst))
    }

    pub fn felt_by(&self, key: &str, depth: usize) -> Felt {
        let moving = self.moving(depth);
        let (to_drop, to_wait) = match self.lines.visit(key, |line| *line) {
            None => (moving, moving),
            // If all objects fail, they share one limit.
            Some((Stall::Stuck, _)) => (depth, moving),
            Some((_, own)) => (depth.min(moving + own), depth.min(moving + own)),
        };
        Felt { to_drop, to_wait }
    }

    pub fn get(&self, key: &str) -> Option<Stall> {
        self.lines.visit(key, |line| line.map(|line| line.0))
    }

    pub fn set(&self, key: &str, stall: Stall, slots: usize) {
        self.change(key, |line| Some((line.map_or(stall, |line| line.0.max(stall)), slots)));
    }

    /// Changes a resource's line, if it is stalled.
    #[inline]
    pub fn update(&self, key: &str, change: impl FnOnce(Stall, usize) -> Option<(Stall, usize)>) {
        if !self.lines.is_empty() {
            self.change(key, |line| line.and_then(|(stall, slots)| change(stall, slots)));
        }
    }

    fn change(
        &self,
        key: &str,
        change: impl FnOnce(Option<(Stall, usize)>) -> Option<(Stall, usize)>,
    ) {
        self.lines.edit(key, |line| {
            let before = std::mem::replace(line, change(*line));
            let slots = |line: Option<(Stall, usize)>| line.map_or(0, |line| line.1);
            self.total.fetch_add(slots(*line).wrapping_sub(slots(before)), SeqCst);
        });
    }
}
