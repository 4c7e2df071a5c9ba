//! A lock-free first-in, first-out queue of one-word values, in linked segments of write-once slots.
//!
//! A push claims the first empty slot with the CAS that also fills it, so the filled slots are always
//! a prefix and nobody waits for a half-made push. A pop reads the next slot and claims it by moving
//! the segment's `taken` position. Segments are linked and unlinked as the nodes of Michael and Scott's
//! queue are (PODC 1996), and are only used under a [`Guard`].
//!
//! A slot can also hold a **bundle** of values, so that a batch is pushed with one CAS. Pops take a
//! bundle's values one by one, or many at once, as they do those of slots.

use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use super::epoch::Guard;
use super::ptr::{self, ADDRESS, Packed};
use super::segment::{Segment, SegmentPool};
use crate::sync::{
    AcqRel, Acquire, AtomicPtr, Pause, Relaxed, SeqCst, prefetch_to_read, size, store_shared,
};

/// The most values in a [`Bundle`].
pub(crate) const BATCH: usize = size(32, 3);
/// Set in a slot that points to a bundle.
const BUNDLED: u64 = 1 << 63;
/// A position is the number of a slot, plus this for each value that has been taken from its bundle.
const WITHIN: u64 = 1 << 32;
/// A pop fetches what the word this far behind it points to, which another core may have written last.
const PREFETCH_AHEAD: usize = 3;

/// A few values, in order. Those that it still holds when it is dropped are leaked.
#[repr(align(16))]
pub(crate) struct Bundle<T> {
    len: usize,
    words: [u64; BATCH],
    values: PhantomData<T>,
}

impl<T: Packed> Bundle<T> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { len: 0, words: [0; BATCH], values: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Panics if it holds [`BATCH`] values already.
    #[inline(always)]
    pub(crate) fn push(&mut self, value: T) {
        self.words[self.len] = value.pack();
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = T> {
        let words = &self.words[..std::mem::take(&mut self.len)];
        // SAFETY: each word below `len` is a packed value, and `len` is now zero.
        words.iter().map(|&word| unsafe { T::unpack(word) })
    }
}

/// Every `Guard` passed to one `Fifo` must come from the same collector.
pub(crate) struct Fifo<T: Packed> {
    head: AtomicPtr<Segment>,
    /// Never behind `head`.
    tail: AtomicPtr<Segment>,
    values: PhantomData<T>,
}

/// The first slot of a `Fifo`, as it was at some moment.
pub(super) struct Front<'g> {
    segment: &'g Segment,
    position: u64,
    pub(super) word: u64,
}

impl Front<'_> {
    /// Pops that slot, unless another thread has. The caller then owns the value, which was pushed alone.
    pub(super) fn pop(&self) -> bool {
        debug_assert!(self.word & BUNDLED == 0);
        let taken = &self.segment.taken;
        taken.compare_exchange(self.position, self.position + 1, SeqCst, Relaxed).is_ok()
    }
}

#[inline(always)]
fn load<'g>(end: &AtomicPtr<Segment>, _: &'g Guard<'_>) -> (*mut Segment, &'g Segment) {
    let raw = end.load(Acquire);
    // SAFETY: neither end is ever null, and `leave` retires a segment only after both have left it.
    (raw, unsafe { &*raw })
}

#[inline(always)]
fn fetch_target<T: Packed>(word: u64) {
    if word & ADDRESS != 0 {
        T::prefetch(word & ADDRESS);
    }
}

impl<T: Packed> Default for Fifo<T> {
    fn default() -> Self {
        let first = Box::into_raw(Box::new(Segment::empty()));
        Self { head: AtomicPtr::new(first), tail: AtomicPtr::new(first), values: PhantomData }
    }
}

impl<T: Packed> Fifo<T> {
    /// Appends `value`. The push is a `SeqCst` read-modify-write, so `fence_after_rmw` may follow.
    #[inline(always)]
    pub(crate) fn push(&self, value: T, guard: &Guard<'_>) {
        self.push_word(value.pack(), guard);
    }

    /// Starts to fetch what the next push will read.
    #[inline(always)]
    pub(crate) fn prefetch_back(&self, guard: &Guard<'_>) {
        let segment = load(&self.tail, guard).1;
        prefetch_to_read(
            segment.slots.as_ptr().wrapping_add(segment.filled.load(Relaxed) as usize),
        );
    }

    /// Moves the values of `bundle`, which is not empty, to the back as [`Self::push`] does.
    pub(crate) fn push_all(&self, bundle: &mut Bundle<T>, guard: &Guard<'_>) {
        let word = match std::mem::take(&mut bundle.len) {
            0 => unreachable!("an empty bundle is never pushed"),
            1 => bundle.words[0],
            len => ptr::to_word(ptr::leak(Box::new(Bundle { len, ..*bundle }))) | BUNDLED,
        };
        self.push_word(word, guard);
    }

    #[inline(always)]
    fn push_word(&self, word: u64, guard: &Guard<'_>) {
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
        let pool = &guard.collector().segments;
        let mut next = full.next.load(Acquire);
        if next.is_null() {
            next = Box::into_raw(pool.take());
            if let Err(other) = full.next.compare_exchange(null_mut(), next, AcqRel, Acquire) {
                // SAFETY: the CAS failed, so no other thread has seen the new segment.
                pool.give(unsafe { Box::from_raw(next) });
                next = other;
            }
        }
        let _ = self.tail.compare_exchange(raw, next, AcqRel, Acquire);
    }

    #[inline(always)]
    pub(crate) fn pop(&self, guard: &Guard<'_>) -> Option<T> {
        let (_, segment) = load(&self.head, guard);
        let at = segment.taken.load(Relaxed);
        match segment.slots.get(at as usize).map(|slot| slot.load(Acquire)) {
            Some(0) => None,
            // Relaxed: the load of the slot has already acquired what the word points to.
            Some(word @ ..BUNDLED)
                if segment.taken.compare_exchange(at, at + 1, Relaxed, Relaxed).is_ok() =>
            {
                if let Some(ahead) = segment.slots.get(at as usize + PREFETCH_AHEAD) {
                    fetch_target::<T>(ahead.load(Relaxed));
                }
                // SAFETY: only one CAS moves `taken` past a slot.
                Some(unsafe { T::unpack(word) })
            }
            _ => self.pop_further(guard),
        }
    }

    /// Pops after a pop that met another, a bundle, or the end of a segment.
    #[inline(never)]
    fn pop_further(&self, guard: &Guard<'_>) -> Option<T> {
        let mut word = [0];
        // SAFETY: `pop_words` has claimed that word for this thread.
        (self.pop_words(&mut word, guard) == 1).then(|| unsafe { T::unpack(word[0]) })
    }

    /// Pops up to `most` values with one CAS, in place of those in `bundle`, and starts to fetch what
    /// they point to. It pops none only if there is none, or if `most` is zero.
    pub(crate) fn pop_many(&self, most: usize, bundle: &mut Bundle<T>, guard: &Guard<'_>) {
        debug_assert_eq!(bundle.len, 0);
        bundle.len = self.pop_words(&mut bundle.words[..most.min(BATCH)], guard);
        bundle.words[..bundle.len].iter().for_each(|&word| T::prefetch(word & ADDRESS));
    }

    #[inline(always)]
    fn pop_words(&self, words: &mut [u64], guard: &Guard<'_>) -> usize {
        let mut pause = Pause::default();
        while let Some(Front { segment, position, .. }) = self.front(guard) {
            let (mut at, mut within) = (position as u32 as usize, (position / WITHIN) as usize);
            let (mut count, mut ahead) = (0, 0);
            while count < words.len()
                && let Some(word @ 1..) = segment.slots.get(at).map(|slot| slot.load(Acquire))
            {
                let values = match Self::bundle_in(word) {
                    // SAFETY: a bundle is retired only by the CAS that moves `taken` past its slot, and
                    // `taken` was not past it during this guard.
                    Some(bundle) => unsafe { &bundle.as_ref().words[within..bundle.as_ref().len] },
                    None => std::slice::from_ref(&word),
                };
                let some = values.len().min(words.len() - count);
                words[count..count + some]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(to, from)| *to = *from);
                count += some;
                ahead = values.get(PREFETCH_AHEAD).copied().unwrap_or(0);
                (at, within) = if some == values.len() { (at + 1, 0) } else { (at, within + some) };
            }
            let next = at as u64 + within as u64 * WITHIN;
            if segment.taken.compare_exchange(position, next, SeqCst, Relaxed).is_ok() {
                fetch_target::<T>(ahead);
                for slot in &segment.slots[position as u32 as usize..at] {
                    let word = slot.load(Relaxed);
                    if word & BUNDLED != 0 {
                        // SAFETY: that CAS moved `taken` past the bundle, and only one CAS does.
                        unsafe { guard.retire(word, size_of::<Bundle<T>>(), Self::free_bundle) };
                    }
                }
                return count;
            }
            pause.spin();
        }
        0
    }

    #[inline(always)]
    fn bundle_in(word: u64) -> Option<NonNull<Bundle<T>>> {
        if word & BUNDLED == 0 { None } else { ptr::from_word(word) }
    }

    /// # Safety
    /// `word` is that of a bundle which no thread can reach.
    unsafe fn free_bundle(word: u64, _: &SegmentPool) {
        // SAFETY: `push_all` made it from a box.
        drop(Self::bundle_in(word).map(|bundle| unsafe { Box::from_raw(bundle.as_ptr()) }));
    }

    #[inline]
    pub(crate) fn is_empty(&self, guard: &Guard<'_>) -> bool {
        self.front(guard).is_none()
    }

    #[inline(always)]
    pub(super) fn front<'g>(&self, guard: &'g Guard<'_>) -> Option<Front<'g>> {
        loop {
            let (raw, segment) = load(&self.head, guard);
            let position = segment.taken.load(Relaxed);
            match segment.slots.get(position as u32 as usize).map(|slot| slot.load(Acquire)) {
                Some(0) => return None,
                Some(word) => return Some(Front { segment, position, word }),
                None => self.leave(raw, segment, guard)?,
            }
        }
    }

    /// Moves the head past the used-up segment `raw`, unless it is the last.
    #[cold]
    fn leave(&self, raw: *mut Segment, used: &Segment, guard: &Guard<'_>) -> Option<()> {
        unsafe fn free(word: u64, pool: &SegmentPool) {
            let raw = std::ptr::with_exposed_provenance_mut(word as usize);
            // SAFETY: segments are made from boxes, and the collector calls this once none can reach it.
            pool.give(unsafe { Box::from_raw(raw) });
        }
        let next = used.next.load(Acquire);
        if next.is_null() {
            return None;
        }
        let _ = self.tail.compare_exchange(raw, next, AcqRel, Acquire);
        if self.head.compare_exchange(raw, next, SeqCst, Acquire).is_ok() {
            // SAFETY: both ends have left the segment, and only one thread wins that CAS.
            unsafe { guard.retire(raw.expose_provenance() as u64, size_of::<Segment>(), free) };
        }
        Some(())
    }
}

impl<T: Packed> Drop for Fifo<T> {
    fn drop(&mut self) {
        // SAFETY: no pop has taken a word at or after `taken`, and `&mut self` shows that none will.
        let drop_value = |word: u64| drop(unsafe { T::unpack(word) });
        let mut raw = self.head.load(Acquire);
        while !raw.is_null() {
            // SAFETY: segments are made from boxes, and those from the head on are not retired.
            let segment = unsafe { Box::from_raw(raw) };
            let position = segment.taken.load(Relaxed);
            let mut within = (position / WITHIN) as usize;
            let slots = segment.slots[position as u32 as usize..].iter();
            for word in slots.map(|slot| slot.load(Acquire)).take_while(|&word| word != 0) {
                let Some(bundle) = Self::bundle_in(word) else {
                    drop_value(word);
                    continue;
                };
                // SAFETY: `push_all` made it from a box, and `taken` has not passed it.
                let bundle = unsafe { Box::from_raw(bundle.as_ptr()) };
                let left = &bundle.words[std::mem::take(&mut within)..bundle.len];
                left.iter().copied().for_each(drop_value);
            }
            raw = segment.next.load(Acquire);
        }
    }
}
