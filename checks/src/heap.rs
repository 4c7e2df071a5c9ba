//! An allocator that counts live bytes, and knows when a thread is inside it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{Ordering, compiler_fence};

use crate::tally::Tally;

thread_local! {
    static INSIDE: Cell<bool> = const { Cell::new(false) };
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

static LIVE: Tally = Tally::new();

/// The system's allocator, watched. The soak and the freezes need it as the global one.
pub struct Watched;

/// The bytes that are allocated now.
pub fn live() -> i64 {
    LIVE.sum()
}

/// Whether this thread is in the allocator, for a signal handler to ask.
pub fn inside() -> bool {
    INSIDE.get()
}

/// The size of this thread's largest allocation since it last asked.
pub fn take_largest() -> usize {
    LARGEST.take()
}

fn watch<R>(growth: i64, call: impl FnOnce() -> R) -> R {
    LIVE.add(growth);
    LARGEST.set(LARGEST.get().max(growth.max(0) as usize));
    // Volatile, because the compiler knows that `malloc` reads no flag, and nothing of signals.
    // SAFETY: the pointer is this thread's own cell.
    let mark = |inside| INSIDE.with(|flag| unsafe { flag.as_ptr().write_volatile(inside) });
    mark(true);
    compiler_fence(Ordering::SeqCst);
    let result = call();
    compiler_fence(Ordering::SeqCst);
    mark(false);
    result
}

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        watch(layout.size() as i64, || unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, raw: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        watch(-(layout.size() as i64), || unsafe { System.dealloc(raw, layout) });
    }
}
