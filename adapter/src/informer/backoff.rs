//! The pauses of a watch that keeps failing.

use std::{hash::BuildHasher, sync::Arc, time::Duration};

use super::{Source, error::Fault};

/// A user's own backoff.
pub(crate) trait Pauses: Send + Sync {
    fn next(&self) -> Duration;
    fn reset(&self);
}

/// Pauses that double, each shortened by up to a quarter so that replicas do not come back together.
pub(super) struct Backoff {
    initial: Duration,
    max: Duration,
    current: Duration,
    custom: Option<Arc<dyn Pauses>>,
}

impl Backoff {
    pub fn new(source: &Source) -> Self {
        let (initial, max) = source.backoff;
        let [initial, max] = [initial, max].map(|pause| pause.max(Duration::from_millis(1)));
        Self { initial, max, current: initial, custom: source.pauses.clone() }
    }

    pub fn next(&mut self) -> Duration {
        if let Some(custom) = &self.custom {
            return custom.next();
        }
        let pause = self.current;
        self.current = pause.saturating_mul(2).min(self.max);
        pause - pause / 1024 * u32::from(std::hash::RandomState::new().hash_one(()) as u8)
    }

    /// The next pause, or the one that the server asked for if that is longer.
    pub fn after(&mut self, fault: &Fault) -> Duration {
        self.next().max(fault.retry_after())
    }

    pub fn reset(&mut self) {
        self.current = self.initial;
        self.custom.iter().for_each(|custom| custom.reset());
    }
}
