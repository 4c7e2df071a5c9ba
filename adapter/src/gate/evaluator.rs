//! What all of one controller's conditions share: a clock, and a count of errors.

use std::time::SystemTime;

use keyq::Sentinels;

use super::{Condition, Described, Facts};
use crate::{count::Count, error::BoxError, guard::write_guarded, informer::object::Object};

#[derive(Default)]
pub(crate) struct Evaluator {
    pub controller: String,
    pub frozen_at: Option<SystemTime>,
    pub errors: Count,
}

/// How one evaluation reads conditions.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    /// Whether sentinel tests are waived.
    pub owed: bool,
    /// The answer that lets work through: true in a gate, false where conditions shed work.
    pub permits: bool,
    /// Whether tests on the object and the clock are waived.
    pub sentinels_only: bool,
    /// Hears of each condition that fails to evaluate.
    pub evaluator: Option<&'a Evaluator>,
}

impl Evaluator {
    #[inline]
    pub fn facts<'a>(&self, object: &'a Object, sentinels: &'a Sentinels) -> Facts<'a> {
        let facts = Facts::new(object, sentinels);
        match self.frozen_at {
            Some(now) => facts.at(now),
            None => facts,
        }
    }

    /// As a gate reads conditions.
    #[inline]
    pub fn reading(&self, owed: bool) -> Reading<'_> {
        Reading { owed, permits: true, sentinels_only: false, evaluator: Some(self) }
    }

    #[cold]
    pub(super) fn failed(&self, facts: &Facts<'_>, condition: &dyn Condition, error: &BoxError) {
        self.errors.bump();
        let (controller, key, condition) =
            (&self.controller, facts.object().key(), Described(condition));
        let error = std::fmt::from_fn(|f| write_guarded(f, || error.to_string()));
        tracing::warn!(controller, key, %condition, %error, "a condition failed to evaluate");
    }
}
