//! A pointer that fits into an atomic word beside some flags.

use std::ops::Deref;
use std::ptr::NonNull;

/// The bits of a word that an address can occupy: it is below 2⁴⁸ and aligned to 16.
pub(crate) const ADDRESS: u64 = (1 << 48) - 16;

/// A pointer to a `T` that is alive for as long as it is used.
///
/// That is the promise made by whoever creates one; the access rules in [`crate::raw`] and at the
/// top of each part say why it holds. It gives shared access only.
pub(crate) struct Ptr<T>(NonNull<T>);

impl<T> Ptr<T> {
    /// Moves `value` to the heap, until [`Self::into_box`].
    #[inline]
    pub(crate) fn boxed(value: T) -> Self {
        let raw = NonNull::from(Box::leak(Box::new(value)));
        check_address(raw.addr().get());
        Self(raw)
    }

    /// # Safety
    /// `raw` is null, or points to a `T` that outlives every use of the result.
    #[inline(always)]
    pub(crate) unsafe fn new(raw: *mut T) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    /// # Safety
    /// The address in `word` is zero or came from [`Self::bits`], and its `T` outlives every use.
    #[inline(always)]
    pub(crate) unsafe fn from_bits(word: u64) -> Option<Self> {
        NonNull::new(std::ptr::with_exposed_provenance_mut((word & ADDRESS) as usize)).map(Self)
    }

    /// Like [`Self::new`], for a fresh allocation, whose address it checks.
    ///
    /// # Safety
    /// As for `new`.
    pub(crate) unsafe fn checked(raw: *mut T) -> Option<Self> {
        check_address(raw.addr());
        NonNull::new(raw).map(Self)
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        const { assert!(align_of::<T>() >= 16) };
        self.0.as_ptr().expose_provenance() as u64
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> *mut T {
        self.0.as_ptr()
    }

    /// # Safety
    /// The pointer came from [`Self::boxed`], and no copy of it is used again.
    #[inline]
    pub(crate) unsafe fn into_box(self) -> Box<T> {
        // SAFETY: the caller's promise.
        unsafe { Box::from_raw(self.raw()) }
    }
}

/// Stops the process if the allocator uses the top 16 bits of an address, as heap tagging does.
#[inline]
fn check_address(address: usize) {
    if address as u64 >> 48 != 0 {
        eprintln!("keyq needs heap addresses below 2^48, but the allocator returned {address:#x}");
        std::process::abort();
    }
}

impl<T> Deref for Ptr<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the promise made when this pointer was created.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
