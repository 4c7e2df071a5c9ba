//! What a watch makes of its failures: how long to pause, when to try a list, and when to own up to a problem.

use std::time::Duration;

use tokio::time::Instant;

use super::{Source, backoff::Backoff, error::Fault};

/// A watch that has been failing for this long, or will have been when its pause ends, has a problem.
const TOLERATED: Duration = Duration::from_secs(10);
/// After this many failures at one version, a list may get past what the watch cannot.
const RESUMES: u32 = 3;

pub(super) struct Recovery {
    backoff: Backoff,
    /// When the first of the present run of failures came.
    since: Option<Instant>,
    /// Failures at the present version that a list might cure.
    strikes: u32,
    /// The last failure was silence, so an open connection proves nothing.
    pub silent: bool,
}

impl Recovery {
    pub fn new(source: &Source) -> Self {
        Self { backoff: Backoff::new(source), since: None, strikes: 0, silent: false }
    }

    /// A watch has brought something new, or has ended when it should.
    pub fn progress(&mut self) {
        self.held();
        self.silent = false;
    }

    /// A watch stayed open for a good while, as one does until a load balancer cuts it for being idle.
    pub fn held(&mut self) {
        self.backoff.reset();
        (self.since, self.strikes) = (None, 0);
    }

    /// A list has worked. That does not end a backoff that watches caused, or one that always fails would list at speed.
    pub fn listed(&mut self, after_failed_list: bool) {
        self.strikes = 0;
        if after_failed_list {
            self.backoff.reset();
        }
    }

    /// Counts a failure of a watch, and says whether to try a list.
    ///
    /// client-go lists after nearly any failure. A list collapses the events that it passes over, so keyq first gives the
    /// watch another chance: one after an error within the stream, and two after anything else.
    pub fn gives_up_on_watch(&mut self, fault: &Fault, in_stream: bool) -> bool {
        self.silent = matches!(fault, Fault::Silent(_));
        // The server is asking for less, and a list is more.
        if fault.code() == Some(429) || !fault.retry_after().is_zero() {
            return false;
        }
        self.strikes += if in_stream && fault.code().is_some() { 2 } else { 1 };
        self.strikes >= RESUMES
    }

    /// The pause after this failure.
    pub fn pause(&mut self, fault: &Fault) -> Duration {
        self.backoff.after(fault)
    }

    /// Whether this failure, and the pause that follows it, amount to a problem.
    pub fn is_problem(&mut self, fault: &Fault, pause: Duration) -> bool {
        let since = *self.since.get_or_insert_with(Instant::now);
        matches!(fault, Fault::Silent(_)) || since.elapsed().saturating_add(pause) >= TOLERATED
    }
}
