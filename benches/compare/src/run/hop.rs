//! The time for a cache line to cross from one core to another.
//!
//! On a virtual machine it can change fivefold from one second to the next, as the host moves the
//! cores about, and it moves every threaded figure with it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const HOPS: u64 = 2000;
const BATCHES: usize = 9;
const STOP: u64 = u64::MAX;

/// Two threads that share a core would take a time slice for each hop.
const PATIENCE: Duration = Duration::from_millis(50);

/// Nanoseconds for one hop, or `None` when two cores were not to be had.
pub fn measure() -> Option<f64> {
    let ball = AtomicU64::new(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            loop {
                match ball.load(Relaxed) {
                    STOP => break,
                    odd if odd % 2 == 1 => {
                        _ = ball.compare_exchange(odd, odd + 1, Relaxed, Relaxed)
                    }
                    _ => {}
                }
            }
        });
        let deadline = Instant::now() + PATIENCE;
        let batches: Option<Vec<u64>> = (0..BATCHES).map(|_| batch(&ball, deadline)).collect();
        ball.store(STOP, Relaxed);
        Some(harness::quantile(&mut batches?, 0.5) / HOPS as f64)
    })
}

fn batch(ball: &AtomicU64, deadline: Instant) -> Option<u64> {
    let began = Instant::now();
    for _ in 0..HOPS / 2 {
        let served = ball.fetch_add(1, Relaxed) + 1;
        let mut spins = 0u32;
        while ball.load(Relaxed) == served {
            spins += 1;
            if spins.is_multiple_of(1 << 16) && Instant::now() > deadline {
                return None;
            }
        }
    }
    Some(began.elapsed().as_nanos() as u64)
}
