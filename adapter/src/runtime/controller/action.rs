//! The two values of kube's whose fields are private.

use std::time::Duration;

use kube::runtime::controller as kube_controller;

/// What should follow a reconcile. Each one replaces the object's timer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub(super) requeue_after: Option<Duration>,
}

impl Action {
    /// Reconcile again after `duration`, or sooner if something changes.
    #[must_use]
    pub const fn requeue(duration: Duration) -> Self {
        Self { requeue_after: Some(duration) }
    }

    /// Reconcile again only when something changes.
    #[must_use]
    pub const fn await_change() -> Self {
        Self { requeue_after: None }
    }

    pub(in crate::runtime) fn to_kube(&self) -> kube_controller::Action {
        self.requeue_after
            .map_or(kube_controller::Action::await_change(), kube_controller::Action::requeue)
    }
}

/// A controller's debounce and concurrency.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(super) debounce: Duration,
    pub(super) concurrency: u16,
}

impl Config {
    /// Holds an object back until it has had no event for this long. The default is not to.
    #[must_use]
    pub fn debounce(mut self, debounce: Duration) -> Self {
        self.debounce = debounce;
        self
    }

    /// The most reconciles at once. The default, 0, sets no limit.
    #[must_use]
    pub fn concurrency(mut self, concurrency: u16) -> Self {
        self.concurrency = concurrency;
        self
    }
}
