//! The segments of a [`Fifo`](super::fifo::Fifo), and the pool that keeps used ones.

use std::ptr::null_mut;

use crossbeam_utils::CachePadded;

use crate::sync::{Acquire, AtomicPtr, AtomicU64, Relaxed, Release, size};

const SLOTS: usize = size(512, 2);
const POOLED: usize = size(64, 1);

pub(super) struct Segment {
    /// Every slot before this one is filled. Only a hint: a late push may move it back.
    pub(super) filled: CachePadded<AtomicU64>,
    /// The position of the next value to pop.
    pub(super) taken: CachePadded<AtomicU64>,
    pub(super) slots: [AtomicU64; SLOTS],
    pub(super) next: AtomicPtr<Segment>,
}

impl Segment {
    pub(super) fn empty() -> Self {
        Self {
            filled: CachePadded::default(),
            taken: CachePadded::default(),
            slots: std::array::from_fn(|_| AtomicU64::new(0)),
            next: AtomicPtr::new(null_mut()),
        }
    }
}

/// Used segments, kept so that a queue in a steady state allocates nothing.
pub(super) struct SegmentPool(CachePadded<[AtomicPtr<Segment>; POOLED]>);

impl SegmentPool {
    pub(super) fn new() -> Self {
        Self(CachePadded::new(std::array::from_fn(|_| AtomicPtr::new(null_mut()))))
    }

    pub(super) fn take(&self) -> Box<Segment> {
        let held = self.0.iter().filter(|place| !place.load(Relaxed).is_null());
        match held.map(|place| place.swap(null_mut(), Acquire)).find(|raw| !raw.is_null()) {
            Some(raw) => {
                // SAFETY: `give` made it from a box, and the swap took it out of the pool.
                let mut segment = unsafe { Box::from_raw(raw) };
                *segment = Segment::empty();
                segment
            }
            None => Box::new(Segment::empty()),
        }
    }

    pub(super) fn give(&self, segment: Box<Segment>) {
        let raw = Box::into_raw(segment);
        let mut vacant = self.0.iter().filter(|place| place.load(Relaxed).is_null());
        if !vacant.any(|place| place.compare_exchange(null_mut(), raw, Release, Relaxed).is_ok()) {
            // SAFETY: no CAS succeeded, so the box is still this thread's.
            drop(unsafe { Box::from_raw(raw) });
        }
    }
}

impl Drop for SegmentPool {
    fn drop(&mut self) {
        for raw in self.0.iter().map(|place| place.load(Acquire)).filter(|raw| !raw.is_null()) {
            // SAFETY: `give` made it from a box, and only this array points to it.
            drop(unsafe { Box::from_raw(raw) });
        }
    }
}
