//! Everything that a model checker must replace: atomics, cells, threads, and the sizes of things.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

#[cfg(loom)]
mod shadowed;

#[cfg(loom)]
pub(crate) use self::shadowed::{
    AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize,
};
#[cfg(loom)]
pub(crate) use loom::{
    cell::{Cell, UnsafeCell},
    sync::atomic::fence,
    thread, thread_local,
};
#[cfg(shuttle)]
pub(crate) use shuttle::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence},
    thread, thread_local,
};
#[cfg(not(loom))]
pub(crate) use std::cell::Cell;
#[cfg(not(any(loom, shuttle)))]
pub(crate) use std::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence},
    thread, thread_local,
};

/// Whether a model checker runs this code, which must then be deterministic and never spin.
pub(crate) const MODEL: bool = cfg!(any(loom, shuttle));

#[cfg(loom)]
std::thread_local! {
    /// Whether the race on this real thread keeps retired memory until its queue is dropped. Each collection
    /// multiplies loom's schedules, so only the smaller races can afford them.
    pub static UNCOLLECTED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Always true, except in some races under loom.
#[inline(always)]
pub(crate) fn collects() -> bool {
    #[cfg(loom)]
    return !UNCOLLECTED.get();
    #[cfg(not(loom))]
    true
}

/// Picks a size: `tiny` in checks, so that short runs cross every boundary.
pub(crate) const fn size(real: usize, tiny: usize) -> usize {
    if MODEL || cfg!(any(keyq_tiny, fuzzing)) { tiny } else { real }
}

/// [`std::cell::UnsafeCell`] behind the interface through which loom sees each access.
#[cfg(not(loom))]
#[derive(Default)]
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(loom))]
impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline(always)]
    pub(crate) fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline(always)]
    pub(crate) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// A `SeqCst` fence for use straight after a successful `SeqCst` read-modify-write.
///
/// On x86 that instruction is locked, and so is a full barrier already.
#[inline(always)]
pub(crate) fn fence_after_rmw() {
    if cfg!(target_arch = "x86_64") && !MODEL && !cfg!(miri) {
        std::sync::atomic::compiler_fence(SeqCst);
    } else {
        fence(SeqCst);
    }
}

/// A `Release` store to a word that other threads update too. loom models that only as a swap.
#[inline(always)]
pub(crate) fn store_shared(word: &AtomicU64, value: u64) {
    if cfg!(loom) {
        word.swap(value, Release);
    } else {
        word.store(value, Release);
    }
}

/// A short pause that grows with each use and then runs out. Nothing ever depends on its length.
#[derive(Default)]
pub(crate) struct Pause(u32);

impl Pause {
    const ROUNDS: u32 = 6;

    /// Pauses, and returns false once the pauses have reached their longest.
    #[inline]
    pub(crate) fn spin(&mut self) -> bool {
        if MODEL {
            return false;
        }
        for _ in 0..1u32 << self.0 {
            std::hint::spin_loop();
        }
        self.0 = (self.0 + 1).min(Self::ROUNDS);
        self.0 < Self::ROUNDS
    }
}

/// Offers the processor to a thread whose work the caller keeps adding to. Nothing depends on its effect.
#[cold]
pub(crate) fn throttle() {
    if !MODEL {
        thread::yield_now();
    }
}

/// Runs user code where a panic must not unwind through the queue. The panic hook still reports it.
#[inline]
pub(crate) fn contain<R>(user_code: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(user_code)).map_err(drop_panic).ok()
}

/// The value of a panic is the user's too. If dropping it panics, the value of that panic is leaked.
#[cold]
fn drop_panic(value: Box<dyn Any + Send>) {
    std::mem::forget(catch_unwind(AssertUnwindSafe(move || drop(value))));
}

/// Drops a key or payload that the queue has no more use for, containing a panic in its `Drop`.
#[inline]
pub(crate) fn discard<T>(value: T) {
    contain(move || drop(value));
}

/// Runs a closure at the end of a scope, also when user code unwinds through it.
pub(crate) struct OnDrop<F: FnMut()>(pub(crate) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0();
    }
}

/// Asks for the cache line at `address`, in order to write to it soon. Any address is harmless.
#[inline(always)]
pub(crate) fn prefetch(_address: u64) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: the instruction never faults, and changes nothing that a program can see.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _address, options(nostack, preserves_flags, nomem));
    }
}

/// Asks for the cache line at `address`, in order to read it soon. Any address is harmless.
#[inline(always)]
pub(crate) fn prefetch_to_read<T>(_address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: the instruction never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}
