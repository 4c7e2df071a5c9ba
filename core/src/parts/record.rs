//! The allocations that an [`Index`](super::index::Index) points to.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use std::ptr::NonNull;

use super::ptr;
use crate::sync::contain;

/// A value in an index. Its allocation may go on past its end, with a **tail** of plain bytes.
///
/// # Safety
/// `tail_bytes` never changes.
pub(crate) unsafe trait Record: Sized {
    fn tail_bytes(&self) -> usize {
        0
    }

    /// About how much memory dropping it gives back.
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

fn layout<T: Record>(record: &T) -> Layout {
    let bytes = size_of::<T>() + record.tail_bytes();
    Layout::from_size_align(bytes, align_of::<T>()).expect("a tail is short")
}

/// Owns a record that no other thread can reach.
pub(crate) struct Owned<T: Record>(NonNull<T>);

impl<T: Record> Owned<T> {
    /// Panics if `tail` is longer than the record says.
    #[inline]
    pub(crate) fn new(record: T, tail: &[u8]) -> Self {
        const { assert!(size_of::<T>() != 0) };
        assert!(tail.len() <= record.tail_bytes());
        let layout = layout(&record);
        // SAFETY: the layout is not empty.
        let raw = NonNull::new(unsafe { alloc(layout) });
        let raw = ptr::checked(raw.unwrap_or_else(|| handle_alloc_error(layout)).cast::<T>());
        // SAFETY: the layout has room for the record and then, by the assertion, for the tail.
        unsafe {
            raw.write(record);
            if !tail.is_empty() {
                raw.add(1)
                    .cast()
                    .copy_from_nonoverlapping(NonNull::from(tail).cast::<u8>(), tail.len());
            }
        }
        Self(raw)
    }

    pub(super) fn pointer(&self) -> NonNull<T> {
        self.0
    }

    /// # Safety
    /// `raw` is the pointer of an `Owned` that was forgotten, and nothing else uses it from now on.
    pub(super) unsafe fn from_raw(raw: NonNull<T>) -> Self {
        Self(raw)
    }
}

impl<T: Record> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `self` owns the record, which `new` allocated with this layout.
        unsafe {
            let layout = layout(self.0.as_ref());
            contain(|| self.0.drop_in_place());
            dealloc(self.0.as_ptr().cast(), layout);
        }
    }
}
