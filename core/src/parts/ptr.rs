//! Pointers that share an atomic word with flags, and pointers that a guard keeps valid.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::epoch::Guard;

/// The bits of a word that an address can occupy: it is below 2⁴⁸ and aligned to 16.
pub(crate) const ADDRESS: u64 = (1 << 48) - 16;

/// The address of `pointer`, as part of a word.
#[inline(always)]
pub(crate) fn to_word<T>(pointer: NonNull<T>) -> u64 {
    const { assert!(align_of::<T>() >= 16) };
    pointer.as_ptr().expose_provenance() as u64
}

/// The address in `word`, unless it is zero. Following it is `unsafe`, as for any raw pointer.
#[inline(always)]
pub(crate) fn from_word<T>(word: u64) -> Option<NonNull<T>> {
    NonNull::new(std::ptr::with_exposed_provenance_mut((word & ADDRESS) as usize))
}

/// Gives up the ownership of a box whose address will go into a word.
#[inline]
pub(crate) fn leak<T>(value: Box<T>) -> NonNull<T> {
    checked(NonNull::from(Box::leak(value)))
}

/// Stops the process if the allocator uses the top 16 bits of an address, as heap tagging does.
#[inline]
pub(crate) fn checked<T>(pointer: NonNull<T>) -> NonNull<T> {
    if pointer.addr().get() as u64 >> 48 != 0 {
        eprintln!("keyq needs heap addresses below 2^48, but the allocator returned {pointer:p}");
        std::process::abort();
    }
    pointer
}

/// A value that fits into one word, so that a [`Fifo`](super::fifo::Fifo) can hold it.
///
/// # Safety
/// The word is not zero, and its top bit is clear.
pub(crate) unsafe trait Packed: Sized {
    fn pack(self) -> u64;

    /// # Safety
    /// `word` came from [`Self::pack`], and is unpacked only once.
    unsafe fn unpack(word: u64) -> Self;

    /// Starts to fetch what is at the `address` in a word, for a thread that will soon pop it.
    #[inline(always)]
    fn prefetch(address: u64) {
        crate::sync::prefetch(address);
    }
}

/// A pointer to a `T` that is not freed while the guard `'g` is held.
pub(crate) struct Shared<'g, T>(NonNull<T>, PhantomData<&'g T>);

impl<'g, T> Shared<'g, T> {
    /// # Safety
    /// The `T` was still linked at some time after the guard was pinned, and it is freed only by being
    /// retired to that guard's collector.
    #[inline(always)]
    pub(crate) unsafe fn new(pointer: NonNull<T>, _: &'g Guard<'_>) -> Self {
        Self(pointer, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn get(self) -> &'g T {
        // SAFETY: the collector frees nothing that was linked during a guard until that is dropped.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn pointer(self) -> NonNull<T> {
        self.0
    }
}

impl<T> Deref for Shared<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Shared<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<'_, T> {}
