//! A lock-free first-in, first-out queue of tagged addresses, in linked segments of write-once slots.
//!
//! A push claims the first empty slot with the CAS that also fills it, so the filled slots are always
//! a prefix and nobody waits for a half-made push. A pop reads the next slot and claims it by moving
//! the segment's `taken` count. Segments are linked and unlinked as the nodes of Michael and Scott's
//! queue are (PODC 1996), and are only used under a [`Guard`].

use std::ptr::null_mut;

use crossbeam_utils::CachePadded;

use super::epoch::Guard;
use super::ptr::ADDRESS;
use crate::sync::{
    AcqRel, Acquire, AtomicPtr, AtomicU64, Pause, Relaxed, Release, SeqCst, prefetch, size,
    store_shared,
};

const SLOTS: usize = size(512, 2);
const SPARES: usize = size(64, 1);
/// A pop fetches what the word this far behind it points to, which another core may have written last.
const PREFETCH_AHEAD: usize = 3;

struct Segment {
    /// Every slot before this one is filled. Only a hint: a late push may move it back.
    filled: CachePadded<AtomicU64>,
    taken: CachePadded<AtomicU64>,
    slots: [AtomicU64; SLOTS],
    next: AtomicPtr<Segment>,
}

impl Segment {
    fn empty() -> Self {
        Self {
            filled: CachePadded::default(),
            taken: CachePadded::default(),
            slots: std::array::from_fn(|_| AtomicU64::new(0)),
            next: AtomicPtr::new(null_mut()),
        }
    }
}

/// Used segments, kept so that a queue in a steady state allocates nothing.
pub(crate) struct SegmentPool(CachePadded<[AtomicPtr<Segment>; SPARES]>);

impl SegmentPool {
    pub(crate) fn new() -> Self {
        Self(CachePadded::new(std::array::from_fn(|_| AtomicPtr::new(null_mut()))))
    }

    fn take(&self) -> Box<Segment> {
        let held = self.0.iter().filter(|spare| !spare.load(Relaxed).is_null());
        match held.map(|spare| spare.swap(null_mut(), Acquire)).find(|raw| !raw.is_null()) {
            Some(raw) => {
                // SAFETY: the swap made this thread the segment's only owner.
                let mut segment = unsafe { Box::from_raw(raw) };
                *segment = Segment::empty();
                segment
            }
            None => Box::new(Segment::empty()),
        }
    }

    /// # Safety
    /// `address` is that of a boxed segment which no thread can reach.
    unsafe fn give(address: u64, spares: &Self) {
        let raw = std::ptr::with_exposed_provenance_mut::<Segment>(address as usize);
        let mut vacant = spares.0.iter().filter(|spare| spare.load(Relaxed).is_null());
        if !vacant.any(|spare| spare.compare_exchange(null_mut(), raw, Release, Relaxed).is_ok()) {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(raw) });
        }
    }
}

impl Drop for SegmentPool {
    fn drop(&mut self) {
        for raw in self.0.iter().map(|spare| spare.load(Acquire)).filter(|raw| !raw.is_null()) {
            // SAFETY: a spare is a box that only this array points to.
            drop(unsafe { Box::from_raw(raw) });
        }
    }
}

/// Every `Guard` passed to one `Fifo` must come from the same seats.
pub(crate) struct Fifo {
    head: AtomicPtr<Segment>,
    /// Never behind `head`.
    tail: AtomicPtr<Segment>,
}

#[inline(always)]
fn load<'a>(end: &AtomicPtr<Segment>, _: &'a Guard<'_>) -> (*mut Segment, &'a Segment) {
    let raw = end.load(Acquire);
    // SAFETY: neither end is ever null, and a segment is retired only after both have left it.
    (raw, unsafe { &*raw })
}

impl Fifo {
    pub(crate) fn new() -> Self {
        let first = Box::into_raw(Box::new(Segment::empty()));
        Self { head: AtomicPtr::new(first), tail: AtomicPtr::new(first) }
    }

    /// Appends `word`. The push is a `SeqCst` read-modify-write, so `fence_after_rmw` may follow.
    #[inline(always)]
    pub(crate) fn push(&self, word: u64, guard: &Guard<'_>) {
        let segment = load(&self.tail, guard).1;
        let at = segment.filled.load(Acquire);
        match segment.slots.get(at as usize) {
            Some(slot) if slot.compare_exchange(0, word, SeqCst, Acquire).is_ok() => {
                store_shared(&segment.filled, at + 1);
            }
            _ => self.push_further(word, guard),
        }
    }

    /// Appends `word` after a push that met another, or the end of a segment.
    #[cold]
    fn push_further(&self, word: u64, guard: &Guard<'_>) {
        loop {
            let (raw, segment) = load(&self.tail, guard);
            let mut at = segment.filled.load(Acquire) as usize;
            let mut pause = Pause::default();
            while let Some(slot) = segment.slots.get(at) {
                at += 1;
                if slot.compare_exchange(0, word, SeqCst, Acquire).is_ok() {
                    return store_shared(&segment.filled, at as u64);
                }
                pause.spin();
                while segment.slots.get(at).is_some_and(|slot| slot.load(Acquire) != 0) {
                    at += 1;
                }
            }
            self.extend(raw, segment, guard);
        }
    }

    /// Moves the tail past the full segment `raw`.
    #[cold]
    fn extend(&self, raw: *mut Segment, full: &Segment, guard: &Guard<'_>) {
        let mut next = full.next.load(Acquire);
        if next.is_null() {
            next = Box::into_raw(guard.collector.spares.take());
            if let Err(other) = full.next.compare_exchange(null_mut(), next, AcqRel, Acquire) {
                // SAFETY: the new segment was never shared.
                unsafe {
                    SegmentPool::give(next.expose_provenance() as u64, &guard.collector.spares)
                };
                next = other;
            }
        }
        let _ = self.tail.compare_exchange(raw, next, AcqRel, Acquire);
    }

    #[inline(always)]
    pub(crate) fn pop(&self, guard: &Guard<'_>) -> Option<u64> {
        let mut pause = Pause::default();
        loop {
            let (segment, at, word) = self.front(guard)?;
            // Relaxed: the load of the slot has already acquired what the word points to.
            if segment.taken.compare_exchange(at, at + 1, Relaxed, Relaxed).is_ok() {
                if let Some(ahead) = segment.slots.get(at as usize + PREFETCH_AHEAD) {
                    let ahead = ahead.load(Relaxed) & ADDRESS;
                    if ahead != 0 {
                        prefetch(ahead);
                        prefetch(ahead + 64);
                    }
                }
                return Some(word);
            }
            pause.spin();
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self, guard: &Guard<'_>) -> bool {
        self.front(guard).is_none()
    }

    /// The first word, and where it stands.
    #[inline(always)]
    fn front<'a>(&self, guard: &'a Guard<'_>) -> Option<(&'a Segment, u64, u64)> {
        loop {
            let (raw, segment) = load(&self.head, guard);
            let at = segment.taken.load(Relaxed);
            match segment.slots.get(at as usize).map(|slot| slot.load(Acquire)) {
                Some(0) => return None,
                Some(word) => return Some((segment, at, word)),
                None => self.leave(raw, segment, guard)?,
            }
        }
    }

    /// Moves the head past the used-up segment `raw`, unless it is the last.
    #[cold]
    fn leave(&self, raw: *mut Segment, used: &Segment, guard: &Guard<'_>) -> Option<()> {
        let next = used.next.load(Acquire);
        if next.is_null() {
            return None;
        }
        let _ = self.tail.compare_exchange(raw, next, AcqRel, Acquire);
        if self.head.compare_exchange(raw, next, SeqCst, Acquire).is_ok() {
            // SAFETY: both ends have left the segment, and only one thread wins that CAS.
            unsafe {
                guard.retire_with(
                    raw.expose_provenance() as u64,
                    size_of::<Segment>(),
                    SegmentPool::give,
                )
            };
        }
        Some(())
    }
}

impl Drop for Fifo {
    fn drop(&mut self) {
        let mut raw = self.head.load(Acquire);
        while !raw.is_null() {
            // SAFETY: the segments from the head on are not retired, and nobody else is left.
            raw = unsafe { Box::from_raw(raw) }.next.load(Acquire);
        }
    }
}
