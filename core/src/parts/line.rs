//! A first-in, first-out line from which dead values can be weeded without disturbing the order.
//!
//! A value cannot be taken out of the middle of a [`Fifo`]. So a **compaction** pops values from the
//! front, and pushes those that are still alive to a second `Fifo`, which pops look at first. That one
//! can gather dead values too, so there are two of its kind, and each compaction empties the other.
//!
//! ```text
//! pop ◄── returned ◄── older[side] ◄── older[other side] ◄── main ◄── push
//! ```

use super::epoch::Guard;
use super::fifo::Fifo;
use super::once::OnceBox;
use super::ptr::Packed;
use crate::sync::{AcqRel, Acquire, AtomicU32, OnDrop, Relaxed, Release};

const SIDE: u32 = 1;
const COMPACTING: u32 = 2;

/// Each of its parts is allocated at its first use.
pub(crate) struct Line<T: Packed> {
    main: OnceBox<Fifo<T>>,
    /// Values that have waited in line already.
    returned: OnceBox<Fifo<T>>,
    older: [OnceBox<Fifo<T>>; 2],
    state: AtomicU32,
}

impl<T: Packed> Default for Line<T> {
    fn default() -> Self {
        let (main, returned, older) = Default::default();
        Self { main, returned, older, state: AtomicU32::new(0) }
    }
}

impl<T: Packed> Line<T> {
    /// The back of the line. While nothing was returned or compacted, it is all of the line.
    #[inline(always)]
    pub(crate) fn main(&self) -> &Fifo<T> {
        self.main.get_or_default()
    }

    /// [`Self::main`], unless nothing was ever pushed to it.
    #[inline(always)]
    pub(crate) fn main_if_used(&self) -> Option<&Fifo<T>> {
        self.main.get()
    }

    /// Where a value goes that is to be ahead of all that were pushed to [`Self::main`].
    pub(crate) fn returned(&self) -> &Fifo<T> {
        self.returned.get_or_default()
    }

    pub(super) fn is_returned(&self, part: &Fifo<T>) -> bool {
        self.returned.get().is_some_and(|returned| std::ptr::eq(returned, part))
    }

    /// The parts that exist, from the front of the line to its back.
    #[inline]
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Fifo<T>> {
        let side = (self.state.load(Relaxed) & SIDE) as usize;
        let parts = [&self.returned, &self.older[side], &self.older[1 - side], &self.main];
        parts.into_iter().filter_map(OnceBox::get)
    }

    #[inline]
    pub(crate) fn pop(&self, guard: &Guard<'_>) -> Option<T> {
        self.parts().find_map(|part| part.pop(guard))
    }

    pub(crate) fn is_empty(&self, guard: &Guard<'_>) -> bool {
        self.parts().all(|part| part.is_empty(guard))
    }

    /// Compacts the line, unless another thread is at it. Returns whether it did.
    ///
    /// `step(from, to)` pops a value from one part, and pushes it to the other if it is alive. It returns
    /// false if there was none. Parts to which others push meanwhile get at most `most` steps each.
    pub(crate) fn compact(
        &self,
        most: usize,
        mut step: impl FnMut(&Fifo<T>, &Fifo<T>) -> bool,
    ) -> bool {
        let begin = |state| (state & COMPACTING == 0).then_some(state ^ SIDE | COMPACTING);
        let Ok(before) = self.state.fetch_update(AcqRel, Acquire, begin) else { return false };
        let _end = OnDrop(|| _ = self.state.fetch_and(!COMPACTING, Release));
        let side = (before & SIDE) as usize;
        let sources = [(&self.returned, most), (&self.older[side], usize::MAX), (&self.main, most)];
        for (from, most) in sources {
            if let Some(from) = from.get() {
                let to = self.older[1 - side].get_or_default();
                (0..most).all(|_| step(from, to));
            }
        }
        true
    }
}
