//! A box that is filled at its first use, so that a part which is never used costs one word.

use std::marker::PhantomData;
use std::ptr::null_mut;

use crate::sync::{AcqRel, Acquire, AtomicPtr};

/// Unlike `OnceLock`, it never waits: threads that race each make a value, and the first one stays.
pub(crate) struct OnceBox<T>(AtomicPtr<T>, PhantomData<Box<T>>);

impl<T> OnceBox<T> {
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is set once, by `fill`, and its box is freed only with `self`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get_or(&self, make: impl FnOnce() -> Box<T>) -> &T {
        self.get().unwrap_or_else(|| self.fill(make))
    }

    #[inline(always)]
    pub(crate) fn get_or_default(&self) -> &T
    where
        T: Default,
    {
        self.get_or(Box::default)
    }

    #[cold]
    #[inline(never)]
    fn fill(&self, make: impl FnOnce() -> Box<T>) -> &T {
        let mut value = Box::into_raw(make());
        if let Err(first) = self.0.compare_exchange(null_mut(), value, AcqRel, Acquire) {
            // SAFETY: the CAS failed, so no other thread has seen this box.
            drop(unsafe { Box::from_raw(value) });
            value = first;
        }
        // SAFETY: `value` is the pointer that `self` now holds.
        unsafe { &*value }
    }
}

impl<T> Default for OnceBox<T> {
    fn default() -> Self {
        Self(AtomicPtr::new(null_mut()), PhantomData)
    }
}

impl<T> Drop for OnceBox<T> {
    fn drop(&mut self) {
        let value = self.0.load(Acquire);
        if !value.is_null() {
            // SAFETY: `fill` made it from a box, and `&mut self` shows that no borrow of it is left.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
