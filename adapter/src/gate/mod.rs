//! Gates, which hold back updates but never owed work.
//!
//! ```
//! use keyq_kube::{Facts, Gate, Sentinels, object::Object};
//!
//! let gate = Gate::new().sentinels(["generationChanged"]);
//! let web = Object::parse(br#"{"metadata":{"name":"web"}}"#)?;
//! let status_only = Sentinels::from_iter([("generationChanged", "false")]);
//!
//! assert!(!gate.passes(&Facts::new(&web, &status_only), false));
//! assert!(gate.passes(&Facts::new(&web, &status_only), true), "a first reconcile is owed");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod condition;
mod conditions;
mod evaluator;
pub(crate) mod requeue;

use std::{fmt, sync::Arc};

pub use condition::{Condition, Facts, sentinel_test};
use conditions::Described;
pub use conditions::{Conditions, FailPolicy};
pub(crate) use evaluator::{Evaluator, Reading};

/// Passes when its list of sentinels is absent or has a true one, and its conditions hold.
///
/// The list, and any condition that mentions a sentinel, counts as met for owed work and for work that lacks a
/// sentinel that it names.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Gate {
    sentinels: Vec<String>,
    conditions: Conditions,
}

impl Gate {
    /// A gate that passes everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for one of these sentinels to be true.
    ///
    /// ```
    /// use keyq_kube::{Facts, Gate, Sentinels, object::Object};
    ///
    /// let web = Object::parse(br#"{"metadata":{"name":"web"}}"#)?;
    /// let edit = Sentinels::from([("generationChanged", "false"), ("labelsChanged", "true")]);
    /// let facts = Facts::new(&web, &edit);
    /// assert!(Gate::new().sentinels(["generationChanged", "labelsChanged"]).passes(&facts, false));
    /// assert!(!Gate::new().sentinels(["generationChanged"]).passes(&facts, false));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn sentinels(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sentinels.extend(names.into_iter().map(Into::into));
        self
    }

    /// See [`Conditions::when`].
    ///
    /// ```
    /// use keyq_kube::{Facts, Gate, Sentinels, object::Object};
    ///
    /// let gate = Gate::new().when(|facts: &Facts| facts.object().label("paused").is_none());
    /// let web = Object::parse(br#"{"metadata":{"name":"web","labels":{"paused":"yes"}}}"#)?;
    /// assert!(!gate.passes(&Facts::new(&web, &Sentinels::new()), false));
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn when(self, condition: impl Condition) -> Self {
        Self { conditions: self.conditions.when(condition), ..self }
    }

    /// See [`Conditions::or`].
    pub fn or(self, condition: impl Condition) -> Self {
        Self { conditions: self.conditions.or(condition), ..self }
    }

    /// See [`Conditions::fail_policy`].
    pub fn fail_policy(self, policy: FailPolicy) -> Self {
        Self { conditions: self.conditions.fail_policy(policy), ..self }
    }

    /// Replaces its conditions and their fail policy.
    pub fn conditions(self, conditions: Conditions) -> Self {
        Self { conditions, ..self }
    }

    /// Whether it lets this work through. A condition that fails to evaluate is logged.
    ///
    /// ```
    /// use keyq_kube::{Facts, Gate, Sentinels, object::Object};
    ///
    /// let gate = Gate::new().sentinels(["generationChanged"]);
    /// let web = Object::parse(br#"{"metadata":{"name":"web"}}"#)?;
    /// let edit = Sentinels::from([("generationChanged", "false")]);
    /// assert!(!gate.passes(&Facts::new(&web, &edit), false));
    /// assert!(gate.passes(&Facts::new(&web, &edit), true)); // no sentinel stops owed work
    /// # Ok::<(), keyq_kube::BoxError>(())
    /// ```
    pub fn passes(&self, facts: &Facts<'_>, owed: bool) -> bool {
        self.check(facts, Evaluator::default().reading(owed)).is_ok()
    }

    #[inline]
    pub(crate) fn check(&self, facts: &Facts<'_>, reading: Reading<'_>) -> Result<(), Shut<'_>> {
        let all_false =
            || self.sentinels.iter().all(|name| facts.sentinels().flag(name) == Some(false));
        if !reading.owed && !self.sentinels.is_empty() && all_false() {
            return Err(Shut::Sentinels(&self.sentinels));
        }
        self.conditions.check(facts, reading)
    }

    /// Whether these sentinels would get through, whatever the object and the clock say.
    pub(crate) fn sentinels_pass(&self, facts: &Facts<'_>) -> bool {
        let reading = Reading { owed: false, permits: true, sentinels_only: true, evaluator: None };
        self.check(facts, reading).is_ok()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.sentinels.is_empty() && self.conditions.is_empty()
    }

    pub(crate) fn mentioned(&self) -> impl Iterator<Item = &str> {
        self.sentinels.iter().map(String::as_str).chain(self.conditions.mentioned())
    }
}

/// The test that shut a gate. It is put into words only if somebody reads it.
#[derive(Clone, Copy)]
pub(crate) enum Shut<'a> {
    Sentinels(&'a [String]),
    When(&'a dyn Condition),
    Or(&'a [Arc<dyn Condition>]),
    Broken(&'a dyn Condition),
}

impl fmt::Display for Shut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sentinels([name]) => write!(f, "{name} is false"),
            Self::Sentinels(names) => write!(f, "none of {} is true", names.join(", ")),
            Self::When(condition) => write!(f, "not met: {}", Described(condition)),
            Self::Broken(condition) => {
                write!(f, "failed to evaluate, and failPolicy is closed: {}", Described(condition))
            }
            Self::Or(all) => {
                f.write_str("no alternative is met")?;
                all.iter().enumerate().try_for_each(|(index, condition)| {
                    write!(f, "{} {}", if index == 0 { ':' } else { ';' }, Described(&**condition))
                })
            }
        }
    }
}
