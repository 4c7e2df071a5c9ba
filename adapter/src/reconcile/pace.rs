//! The limit on reconciles per second.

use std::time::Duration;

use tokio::{sync::Mutex, time::Instant};

/// tokio's timer counts whole milliseconds. This much lateness is made up for, so that high rates are reached.
const SLACK: Duration = Duration::from_millis(2);

/// Spaces the starts of reconciles evenly. Only a start spends a turn: what coalesces or is gated spends none.
pub(crate) struct Pace {
    interval: Duration,
    next: Mutex<Option<Instant>>,
}

impl Pace {
    pub fn new(interval: Duration) -> Self {
        Self { interval, next: Mutex::new(None) }
    }

    /// Calls `start` when it is this worker's turn, so that the run reads the object only after the wait.
    pub async fn turn<T>(&self, start: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut next = self.next.lock().await;
        if let Some(due) = next.filter(|due| *due > Instant::now()) {
            tokio::time::sleep_until(due).await;
        }
        let started = start()?;
        let now = Instant::now();
        *next = Some(next.filter(|due| now <= *due + SLACK).unwrap_or(now) + self.interval);
        Some(started)
    }
}
