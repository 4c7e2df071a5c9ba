//! An allocator that counts the live bytes, and their peak.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

static LIVE: AtomicI64 = AtomicI64::new(0);
static PEAK: AtomicI64 = AtomicI64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() as i64;
        PEAK.fetch_max(LIVE.fetch_add(size, SeqCst) + size, SeqCst);
        // SAFETY: `System` asks of the layout what this method does.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, raw: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size() as i64, SeqCst);
        // SAFETY: `alloc` had this block from `System`, with this layout.
        unsafe { System.dealloc(raw, layout) }
    }
}

/// Measures the heap from the moment at which it is made. The peak is that since the last was made.
pub struct Gauge(i64);

impl Gauge {
    pub fn start() -> Self {
        let live = LIVE.load(SeqCst);
        PEAK.store(live, SeqCst);
        Self(live)
    }

    pub fn now(&self) -> i64 {
        LIVE.load(SeqCst) - self.0
    }

    pub fn peak(&self) -> i64 {
        PEAK.load(SeqCst) - self.0
    }
}
