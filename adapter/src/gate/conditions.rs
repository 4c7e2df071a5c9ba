//! `when` and `or` lists, and the owed-work rule for one condition.

use std::{fmt, sync::Arc};

use super::{Condition, Facts, Reading, Shut};
use crate::guard::{guarded, write_guarded};

/// What becomes of work when a condition fails to evaluate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailPolicy {
    /// That condition lets the work through.
    #[default]
    Open,
    /// That condition holds the work back.
    Closed,
}

/// Conditions that hold when all of `when` do, and one of `or` if there are any.
#[derive(Clone, Default)]
#[must_use]
pub struct Conditions {
    when: Vec<Arc<dyn Condition>>,
    or: Vec<Arc<dyn Condition>>,
    fail_policy: FailPolicy,
}

impl Conditions {
    /// None, which always holds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a condition that must hold.
    pub fn when(mut self, condition: impl Condition) -> Self {
        self.when.push(Arc::new(condition));
        self
    }

    /// Adds an alternative: one of those added this way must hold.
    ///
    /// ```
    /// use keyq_kube::{Conditions, Facts, Gate};
    ///
    /// let within = |namespace| move |facts: &Facts| facts.object().namespace() == Some(namespace);
    /// let gate = Gate::new().conditions(Conditions::new().or(within("shop")).or(within("bank")));
    /// ```
    pub fn or(mut self, condition: impl Condition) -> Self {
        self.or.push(Arc::new(condition));
        self
    }

    /// Sets what a condition that fails to evaluate does to the work.
    pub fn fail_policy(mut self, policy: FailPolicy) -> Self {
        self.fail_policy = policy;
        self
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.when.is_empty() && self.or.is_empty()
    }

    pub(crate) fn mentioned(&self) -> impl Iterator<Item = &str> {
        self.when.iter().chain(&self.or).flat_map(|test| test.sentinels()).map(String::as_str)
    }

    #[inline]
    pub(crate) fn check(&self, facts: &Facts<'_>, reading: Reading<'_>) -> Result<(), Shut<'_>> {
        for condition in &self.when {
            match self.answer(&**condition, facts, reading) {
                Some(true) => {}
                Some(false) => return Err(Shut::When(&**condition)),
                None => return Err(Shut::Broken(&**condition)),
            }
        }
        let met = |condition: &Arc<_>| self.answer(&**condition, facts, reading) == Some(true);
        if self.or.is_empty() || self.or.iter().any(met) { Ok(()) } else { Err(Shut::Or(&self.or)) }
    }

    /// `None` is a failure to evaluate that counts as not met.
    fn answer(
        &self,
        test: &dyn Condition,
        facts: &Facts<'_>,
        reading: Reading<'_>,
    ) -> Option<bool> {
        let ask = || {
            let waived = match test.sentinels() {
                [] => reading.sentinels_only,
                names => reading.owed || names.iter().any(|name| facts.sentinel(name).is_none()),
            };
            if waived { Ok(reading.permits) } else { test.holds(facts) }
        };
        match guarded(ask).unwrap_or_else(|panic| Err(panic.into())) {
            Ok(holds) => Some(holds),
            Err(error) => {
                reading.evaluator.inspect(|evaluator| evaluator.failed(facts, test, &error));
                (reading.permits == (self.fail_policy == FailPolicy::Open)).then_some(true)
            }
        }
    }
}

/// Shows a condition in its own words.
pub(crate) struct Described<'a>(pub &'a dyn Condition);

impl fmt::Display for Described<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_guarded(f, || fmt::from_fn(|f| self.0.describe(f)).to_string())
    }
}

impl fmt::Debug for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |all: &[Arc<dyn Condition>]| -> Vec<_> {
            all.iter().map(|condition| Described(&**condition).to_string()).collect()
        };
        f.debug_struct("Conditions")
            .field("when", &words(&self.when))
            .field("or", &words(&self.or))
            .field("fail_policy", &self.fail_policy)
            .finish()
    }
}
