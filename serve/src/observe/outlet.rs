//! The log's way out: a bounded backlog and a thread, so that a stalled reader stops nobody else.
//!
//! tracing-appender has such a writer, but it bounds lines and not bytes, and can be flushed only once.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Lines that would take the backlog past this many bytes are dropped, and counted.
const BACKLOG: usize = 4 << 20;
/// A reader that takes nothing for this long has stalled, and nobody waits for it.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) static STANDARD_ERROR: Outlet = Outlet::new();

pub(super) struct Outlet {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    lines: VecDeque<Vec<u8>>,
    /// Of those lines, and of the one that is being written.
    bytes: usize,
    written: u64,
    lost: u64,
    stalled: bool,
    /// While there are none, the process may end at any moment, so each line is waited for.
    users: usize,
}

impl Outlet {
    const fn new() -> Self {
        let lines = VecDeque::new();
        let state = State { lines, bytes: 0, written: 0, lost: 0, stalled: false, users: 0 };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(super) fn lost(&self) -> u64 {
        self.state().lost
    }

    /// Until the matching [`leave`](Self::leave), nobody waits for a line to be written.
    pub(super) fn enter(&self) {
        self.state().users += 1;
    }

    /// Waits for the backlog to be written, for as long as the reader keeps taking it.
    pub(super) fn leave(&self) {
        let mut state = self.state();
        state.users -= 1;
        self.drain(state);
    }

    pub(super) fn push(&self, line: Vec<u8>) {
        let mut state = self.state();
        if state.bytes + line.len() > BACKLOG {
            state.lost += 1;
            return;
        }
        state.bytes += line.len();
        state.lines.push_back(line);
        self.changed.notify_all();
        if state.users == 0 {
            self.drain(state);
        }
    }

    /// The thread's work. It calls `lost` with the number of lines dropped, once there is room again.
    pub(super) fn write_to(&self, mut output: impl Write, lost: impl Fn(u64)) -> ! {
        let mut told = 0;
        loop {
            let waited = self.changed.wait_while(self.state(), |state| state.lines.is_empty());
            let line = waited.unwrap_or_else(PoisonError::into_inner).lines.pop_front();
            let line = line.unwrap_or_default();
            // If standard error is closed, there is nowhere left to say so.
            let _: io::Result<()> = output.write_all(&line);
            let mut state = self.state();
            if state.lost > told && state.bytes < BACKLOG / 2 {
                let count = state.lost - std::mem::replace(&mut told, state.lost);
                // This thread must not wait for its own line.
                state.users += 1;
                drop(state);
                lost(count);
                state = self.state();
                state.users -= 1;
            }
            state.bytes -= line.len();
            (state.written, state.stalled) = (state.written + 1, false);
            self.changed.notify_all();
        }
    }

    fn drain(&self, mut state: MutexGuard<'_, State>) {
        // Lines that others add meanwhile are not this caller's to wait for.
        let goal = state.written + state.lines.len() as u64 + 2;
        while state.bytes > 0 && state.written < goal && !state.stalled {
            let before = state.written;
            let waited =
                self.changed.wait_timeout_while(state, PATIENCE, |now| now.written == before);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            state.stalled = state.written == before;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_stalled_reader_blocks_nobody_and_later_hears_how_many_lines_it_missed() {
        static OUTLET: Outlet = Outlet::new();
        let (reader, writer) = io::pipe().unwrap();
        let tell = |count| OUTLET.push(format!("lost {count}\n").into());
        std::thread::spawn(move || OUTLET.write_to(writer, tell));
        OUTLET.enter();
        let line = format!("{}\n", "x".repeat(9_999));
        (0..1000).for_each(|_| OUTLET.push(line.clone().into()));
        OUTLET.leave();
        assert!(OUTLET.state().bytes <= BACKLOG && OUTLET.lost() > 0);

        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        let kept = 1000 - OUTLET.lost() as usize;
        assert!(lines.by_ref().take(kept).all(|read| read == line.trim_end()));
        assert_eq!(lines.next().unwrap(), format!("lost {}", OUTLET.lost()));
    }
}
