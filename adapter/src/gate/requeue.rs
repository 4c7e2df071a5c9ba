//! The conditions and the delay under which an object runs again after a success.

use std::{fmt, sync::Arc, time::Duration};

use super::{Condition, Conditions, Evaluator, Facts};
use crate::{error::BoxError, guard::guarded};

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
    ///
    /// ```
    /// use keyq_kube::{Conditions, Facts, Requeue};
    ///
    /// let polled = Conditions::new().when(|facts: &Facts| facts.object().label("poll").is_some());
    /// let requeue = Requeue::after(std::time::Duration::from_secs(30)).conditions(polled);
    /// ```
    pub fn conditions(self, conditions: Conditions) -> Self {
        Self { conditions, ..self }
    }

    pub(crate) fn delay(&self, facts: &Facts<'_>, evaluator: &Evaluator) -> Option<Duration> {
        self.conditions.check(facts, evaluator.reading(false)).ok()?;
        let delay = guarded(|| (self.after)(facts)).unwrap_or_else(|panic| Err(panic.into()));
        delay
            .map_err(|error| evaluator.failed(facts, &DelayOfRequeue, &error))
            .ok()?
            .filter(|delay| !delay.is_zero())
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
