//! Counts a thread's steps, and makes one thread slower than another by a set amount.
//!
//! A step is one basic block of compiled Rust: the compiler's SanitizerCoverage pass puts a call of
//! `__sanitizer_cov_trace_pc` in each. So the count does not depend on what else the machine does. It
//! leaves out the C library, and the parts of the standard library that come compiled.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::LocalKey;

const NEVER: u64 = 0;
/// The slow thread's steps between two turns of the fast one, and the calls in such a turn.
const TURN: u64 = 256;

thread_local! {
    static STEPS: Cell<u64> = const { Cell::new(0) };
    static PAUSE_AT: Cell<u64> = const { Cell::new(NEVER) };
    /// Tells the fast thread to take a turn, and hears that it has.
    static BATON: Cell<Option<(Sender<()>, Receiver<()>)>> = const { Cell::new(None) };
}

/// The pass leaves functions with this prefix alone. All that it calls, but `pause`, must be inlined.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_pc() {
    let steps = STEPS.get().wrapping_add(1);
    STEPS.set(steps);
    if steps == PAUSE_AT.get() {
        pause();
    }
}

/// Volatile, because the optimiser runs before the pass, and so sees nothing that uses these cells.
#[inline(always)]
fn replace(cell: &'static LocalKey<Cell<u64>>, change: impl FnOnce(u64) -> u64) -> u64 {
    let cell = cell.with(Cell::as_ptr);
    // SAFETY: the cell is this thread's own, and has no destructor.
    unsafe {
        let before = cell.read_volatile();
        cell.write_volatile(change(before));
        before
    }
}

#[inline(always)]
fn now() -> u64 {
    replace(&STEPS, |steps| steps)
}

/// The steps that this thread takes in `body`.
#[inline(never)]
pub fn count<R>(body: impl FnOnce() -> R) -> u64 {
    let before = now();
    black_box(black_box(body)());
    now() - before
}

/// Runs `body` with no pause in it, so that it may take a lock.
pub fn unpaused<R>(body: impl FnOnce() -> R) -> R {
    let pause_at = replace(&PAUSE_AT, |_| NEVER);
    let result = black_box(body)();
    if pause_at != NEVER {
        replace(&PAUSE_AT, |_| pause_at.max(now() + 8));
    }
    result
}

#[inline(never)]
fn pause() {
    let steps = now();
    let (go, done) = BATON.take().expect("only a slow thread pauses");
    let goes_on = go.send(()).is_ok() && done.recv().is_ok();
    BATON.set(Some((go, done)));
    replace(&PAUSE_AT, |_| NEVER);
    replace(&STEPS, |_| steps);
    replace(&PAUSE_AT, |_| if goes_on { steps + TURN } else { NEVER });
}

/// Calls `slow` again and again, while another thread calls `fast` with each number below `calls`: once
/// for each step of `slow`, as a crowd of threads would. Only one of the two runs at a time, so they
/// meet in the same way on any machine. Returns the steps of the longest call of `slow`, and the steps
/// of `fast` in all.
pub fn outrun(mut slow: impl FnMut(), calls: u64, mut fast: impl FnMut(u64) + Send) -> (u64, u64) {
    let ((go, told), (tell, done)) = (channel(), channel());
    std::thread::scope(|scope| {
        let fast = scope.spawn(move || {
            let turn = |first: u64| {
                if first != 0 {
                    tell.send(()).expect("the slow thread waits");
                }
                told.recv().expect("the slow thread goes on");
                count(|| (first..calls.min(first + TURN)).for_each(&mut fast))
            };
            (0..calls).step_by(TURN as usize).map(turn).sum()
        });
        BATON.set(Some((go, done)));
        replace(&PAUSE_AT, |_| now() + TURN);
        let mut longest = 0;
        while replace(&PAUSE_AT, |step| step) != NEVER {
            longest = longest.max(count(&mut slow));
        }
        (longest, fast.join().expect("the fast thread panicked"))
    })
}
