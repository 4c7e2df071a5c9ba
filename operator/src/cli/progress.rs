//! A line on standard error that says how far a long replay has got.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FIRST: Duration = Duration::from_secs(1);
const THEN: Duration = Duration::from_millis(200);

pub(super) struct Progress {
    length: Option<u64>,
    /// When to draw next. It never is unless standard error is a terminal.
    due: Option<Instant>,
    drawn: bool,
    shares_screen: bool,
}

impl Progress {
    pub(super) fn new(length: Option<u64>) -> Self {
        let due = io::stderr().is_terminal().then(|| Instant::now() + FIRST);
        Self { length, due, drawn: false, shares_screen: io::stdout().is_terminal() }
    }

    pub(super) fn show(&mut self, bytes: u64) {
        let Some(due) = &mut self.due else { return };
        let now = Instant::now();
        if now < *due {
            return;
        }
        *due = now + THEN;
        let megabytes = bytes as f64 / 1e6;
        let share = self.length.map(|length| format!(" ({}%)", bytes * 100 / length.max(1)));
        let line = format!("\r\x1b[Kreplayed {megabytes:.1} MB{}", share.unwrap_or_default());
        self.drawn = io::stderr().write_all(line.as_bytes()).is_ok();
    }

    /// Outcomes that scroll by on the same screen are progress enough.
    pub(super) fn make_way(&mut self) {
        if self.shares_screen && self.due.is_some() {
            self.clear();
            self.due = Some(Instant::now() + FIRST);
        }
    }

    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.drawn) {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}
