//! The faults that are in force.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::Response;
use tokio::sync::watch;

use super::Call;

pub(super) enum Effect {
    Hold,
    Lag(Duration),
    Hang,
    Answer(Response<String>),
    Rewrite(Box<dyn Fn(&str) -> String + Send + Sync>),
}

pub(super) struct Fault {
    test: Box<dyn Fn(&Call) -> bool + Send + Sync>,
    effect: Effect,
    hits: AtomicUsize,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) calls: Mutex<Vec<Call>>,
    /// Every write to it ends the connections that are open.
    pub(super) stalled: watch::Sender<bool>,
    pub(super) faults: watch::Sender<Vec<Arc<Fault>>>,
}

impl State {
    pub(super) fn add(
        self: &Arc<Self>,
        test: impl Fn(&Call) -> bool + Send + Sync + 'static,
        effect: Effect,
    ) -> Rule {
        let fault = Arc::new(Fault { test: Box::new(test), effect, hits: 0.into() });
        self.faults.send_modify(|faults| faults.push(fault.clone()));
        Rule { state: self.clone(), fault }
    }

    /// Applies the oldest fault whose effect `pick` takes and whose test passes `call`.
    pub(super) fn apply<T>(&self, call: &Call, pick: impl Fn(&Effect) -> Option<T>) -> Option<T> {
        let faults = self.faults.borrow();
        let mut passed = faults.iter().filter(|fault| (fault.test)(call));
        passed
            .find_map(|fault| pick(&fault.effect).inspect(|_| _ = fault.hits.fetch_add(1, SeqCst)))
    }

    pub(super) fn rewrites(&self) -> bool {
        self.faults.borrow().iter().any(|fault| matches!(fault.effect, Effect::Rewrite(_)))
    }
}

/// A fault of a [`Proxy`](crate::Proxy), which lasts until this is dropped.
#[must_use = "dropping it ends the fault"]
pub struct Rule {
    state: Arc<State>,
    fault: Arc<Fault>,
}

impl Rule {
    /// How often it has taken effect, so that a test can wait for that.
    pub fn hits(&self) -> usize {
        self.fault.hits.load(SeqCst)
    }
}

impl Drop for Rule {
    fn drop(&mut self) {
        self.state.faults.send_modify(|faults| faults.retain(|one| !Arc::ptr_eq(one, &self.fault)));
    }
}
