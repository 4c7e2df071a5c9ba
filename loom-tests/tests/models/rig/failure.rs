//! Makes every fault loud: a panic ends the process, and freed memory is spoilt.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::RefCell;
use std::io::Write;
use std::sync::Once;

thread_local! {
    static CONTEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Says what this thread is checking, for the report of a failure.
///
/// A panic must not unwind. The queue contains panics in user code, which would hide a checker's
/// verdict, and its destructors would call into a checker that has stopped.
pub(super) fn checking(context: String) {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            let _ = CONTEXT.with_borrow(|at| writeln!(std::io::stderr(), "\nFAILED {at}\n{panic}"));
            std::process::exit(101);
        }));
    });
    CONTEXT.set(context);
}

/// A number from the environment.
pub(super) fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}")))
}

/// Overwrites what is freed, so that a use after a free reads nonsense and fails.
struct Spoiler;

#[global_allocator]
static ALLOCATOR: Spoiler = Spoiler;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Spoiler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is the caller's until it is passed on.
        unsafe {
            block.write_bytes(0xdd, layout.size().min(4096));
            System.dealloc(std::hint::black_box(block), layout);
        }
    }
}
