//! When work comes back: after a success, and after a failure.

use std::{fmt, sync::Arc, time::Duration};

use crate::{
    BoxError, Condition,
    gate::{Conditions, Errors, Facts, Reading},
    guard::guarded,
};

/// Runs an object again some time after each reconcile that succeeds.
#[derive(Clone)]
#[must_use]
pub struct Requeue {
    after: Arc<Delay>,
    pub(crate) conditions: Conditions,
}

type Delay = dyn Fn(&Facts<'_>) -> Result<Option<Duration>, BoxError> + Send + Sync;

impl Requeue {
    /// After `delay`. Zero means never.
    pub fn after(delay: Duration) -> Self {
        Self::after_with(move |_| Ok(Some(delay)))
    }

    /// After a delay that depends on the object. `None` and zero mean never, and so does an error, which is logged and
    /// counted as a condition's is.
    pub fn after_with(
        delay: impl Fn(&Facts<'_>) -> Result<Option<Duration>, BoxError> + Send + Sync + 'static,
    ) -> Self {
        Self { after: Arc::new(delay), conditions: Conditions::new() }
    }

    /// Only while these hold for the object as it is cached after the reconcile.
    pub fn conditions(self, conditions: Conditions) -> Self {
        Self { conditions, ..self }
    }

    pub(crate) fn delay(&self, facts: &Facts<'_>, errors: Errors<'_>) -> Option<Duration> {
        self.conditions.check(facts, Reading::gate(false, errors)).ok()?;
        let delay = guarded(|| (self.after)(facts)).unwrap_or_else(|panic| Err(panic.into()));
        delay.map_err(|error| errors(&DelayOfRequeue, error)).ok()?.filter(|delay| !delay.is_zero())
    }
}

/// Names the delay in the log of errors.
struct DelayOfRequeue;

impl Condition for DelayOfRequeue {
    fn holds(&self, _: &Facts<'_>) -> Result<bool, BoxError> {
        Ok(true)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the delay of the requeue")
    }
}

impl fmt::Debug for Requeue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Requeue").field("conditions", &self.conditions).finish_non_exhaustive()
    }
}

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
