//! A list of blocks that only grows, so that a reference to a block lasts as long as the list.

use std::ptr::null_mut;

use crate::sync::{AcqRel, Acquire, AtomicPtr};

pub(crate) struct Chain<T> {
    pub(crate) block: T,
    next: AtomicPtr<Chain<T>>,
}

impl<T: Default> Default for Chain<T> {
    fn default() -> Self {
        Self { block: T::default(), next: AtomicPtr::new(null_mut()) }
    }
}

impl<T: Default> Chain<T> {
    #[inline]
    fn next(&self) -> Option<&Self> {
        // SAFETY: a link is set once, and its block is freed only with the list.
        unsafe { self.next.load(Acquire).as_ref() }
    }

    /// The blocks that exist.
    #[inline]
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(Some(self), |link| link.next()).map(|link| &link.block)
    }

    /// The rest of the list, which grows by a block if it ends here.
    pub(crate) fn grow(&self) -> &Self {
        loop {
            if let Some(next) = self.next() {
                return next;
            }
            let new = Box::into_raw(Box::default());
            if self.next.compare_exchange(null_mut(), new, AcqRel, Acquire).is_err() {
                // SAFETY: the block was never shared.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }

    /// The block at `position`, made if need be.
    #[inline(always)]
    pub(crate) fn nth(&self, position: usize) -> &T {
        if position == 0 { &self.block } else { self.beyond(position) }
    }

    #[cold]
    #[inline(never)]
    fn beyond(&self, position: usize) -> &T {
        &(0..position).fold(self, |link, _| link.grow()).block
    }
}

impl<T> Drop for Chain<T> {
    fn drop(&mut self) {
        let mut next = self.next.load(Acquire);
        while !next.is_null() {
            // SAFETY: the list owns its blocks, and each is unlinked before it is dropped.
            let link = unsafe { Box::from_raw(next) };
            next = link.next.swap(null_mut(), Acquire);
        }
    }
}
