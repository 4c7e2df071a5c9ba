//! The waits between the attempts of work that fails.

use std::time::Duration;

/// The waits between the attempts of work that fails. The default doubles from 5 ms to 1000 s, and never gives up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Backoff {
    pub(crate) initial: Duration,
    pub(crate) max: Duration,
    pub(crate) multiplier: f64,
    pub(crate) jitter: f64,
    pub(crate) max_attempts: u32,
}

impl Backoff {
    /// Doubles from `initial` up to `max`.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// // Waits of 1 s, 3 s and 9 s. The fourth failure gives the item up.
    /// let backoff = keyq_kube::Backoff::new(Duration::from_secs(1), Duration::from_secs(60)).multiplier(3.0).max_attempts(4);
    /// ```
    pub fn new(initial: Duration, max: Duration) -> Self {
        Self { initial, max, multiplier: 2.0, jitter: 0.0, max_attempts: 0 }
    }

    /// The factor from one wait to the next.
    pub fn multiplier(self, multiplier: f64) -> Self {
        Self { multiplier, ..self }
    }

    /// The random share of each wait, from 0 to 1.
    pub fn jitter(self, jitter: f64) -> Self {
        Self { jitter, ..self }
    }

    /// Gives an item up at this many failures in a row. 0 is no cap.
    pub fn max_attempts(self, max_attempts: u32) -> Self {
        Self { max_attempts, ..self }
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new(Duration::from_millis(5), Duration::from_secs(1000))
    }
}

/// What is to become of work that has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Retry {
    Backoff,
    After(Duration),
    Never,
    /// The object could not be used. What is owed is left to its next event, unless that has come already.
    NextEvent,
}
