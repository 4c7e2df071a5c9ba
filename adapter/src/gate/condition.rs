//! One test, and what it may look at.

use std::{fmt, sync::OnceLock, time::SystemTime};

use keyq::Sentinels;

use crate::{error::BoxError, informer::object::Object};

/// One test in a [`Gate`](super::Gate), in queue behaviour or in a requeue. Any `Fn(&Facts) -> bool` is one.
///
/// It runs on a watch's task or on a worker, so it must be quick and must not block.
pub trait Condition: Send + Sync + 'static {
    /// Whether it holds. An error, or a panic, is logged and counted, and the [`FailPolicy`](super::FailPolicy) decides.
    fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError>;

    /// The sentinels that it mentions, without `.from` or `.to`. With any, it is a *sentinel test*, which never holds
    /// back owed work. A closure that reads sentinels says so through [`sentinel_test`].
    fn sentinels(&self) -> &[String] {
        &[]
    }

    /// Says in words what it asks for, in the reason of an outcome.
    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a condition")
    }
}

impl<F: Fn(&Facts<'_>) -> bool + Send + Sync + 'static> Condition for F {
    #[inline]
    fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError> {
        Ok(self(facts))
    }
}

/// A closure that reads the sentinels in `names`, and so is subject to the owed-work rule.
pub fn sentinel_test(
    names: impl IntoIterator<Item = impl Into<String>>,
    test: impl Fn(&Facts<'_>) -> bool + Send + Sync + 'static,
) -> impl Condition {
    struct Test<F>(Vec<String>, F);

    impl<F: Condition> Condition for Test<F> {
        fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError> {
            self.1.holds(facts)
        }

        fn sentinels(&self) -> &[String] {
            &self.0
        }

        fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a condition on {}", self.0.join(", "))
        }
    }

    Test(names.into_iter().map(Into::into).collect(), test)
}

/// What a [`Condition`] sees: an object, sentinels and the time.
#[derive(Clone, Debug)]
pub struct Facts<'a> {
    object: &'a Object,
    sentinels: &'a Sentinels,
    now: OnceLock<SystemTime>,
}

impl<'a> Facts<'a> {
    /// Facts on the system's clock, which is read only if somebody asks, and only once.
    #[inline]
    pub fn new(object: &'a Object, sentinels: &'a Sentinels) -> Self {
        Self { object, sentinels, now: OnceLock::new() }
    }

    /// The same facts at another time.
    #[must_use]
    pub fn at(self, now: SystemTime) -> Self {
        Self { now: now.into(), ..self }
    }

    /// The object under test.
    #[inline]
    pub fn object(&self) -> &'a Object {
        self.object
    }

    /// The event's or the item's sentinels.
    #[inline]
    pub fn sentinels(&self) -> &'a Sentinels {
        self.sentinels
    }

    /// The text of a sentinel, or of a captured value such as `phase.from`.
    #[inline]
    pub fn sentinel(&self, name: &str) -> Option<&'a str> {
        self.sentinels.get(name)
    }

    /// Whether this sentinel is present and true.
    #[inline]
    pub fn flag(&self, name: &str) -> bool {
        self.sentinels.flag(name) == Some(true)
    }

    /// The wall-clock time.
    pub fn now(&self) -> SystemTime {
        *self.now.get_or_init(SystemTime::now)
    }
}
