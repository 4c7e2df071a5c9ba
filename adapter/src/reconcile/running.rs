//! The runs under way, so that a replica which loses a key can cut its run off.

use std::sync::Arc;

use tokio::sync::Notify;

use crate::ledger::Ledger;

/// The keys being reconciled, each with the means to cut its run off.
///
/// A worker enters its key *before* it asks who owns it. So whoever gives a key up and then finds it absent here knows
/// that no run of it can start.
#[derive(Default)]
pub(crate) struct Running {
    runs: Ledger<Vec<Arc<Notify>>>,
    ended: Notify,
}

/// One entry, until it is dropped.
pub(crate) struct Entered<'a> {
    running: &'a Running,
    key: String,
    abort: Arc<Notify>,
}

impl Running {
    pub fn enter(&self, key: &str) -> Entered<'_> {
        let abort = Arc::new(Notify::new());
        self.runs.edit(key, |runs| runs.push(abort.clone()));
        Entered { running: self, key: key.into(), abort }
    }

    pub fn keys(&self) -> Vec<Box<str>> {
        self.runs.keys()
    }

    pub fn abort(&self, keys: impl Fn(&str) -> bool) {
        for key in self.runs.keys().iter().filter(|key| keys(key)) {
            self.runs.edit(key, |runs| runs.iter().for_each(|run| run.notify_one()));
        }
    }

    pub async fn none_of(&self, keys: impl Fn(&str) -> bool) {
        loop {
            let ended = self.ended.notified();
            if !self.runs.keys().iter().any(|key| keys(key)) {
                return;
            }
            ended.await;
        }
    }
}

impl Entered<'_> {
    pub async fn aborted(&self) {
        self.abort.notified().await;
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.running.runs.edit(&self.key, |runs| runs.retain(|run| !Arc::ptr_eq(run, &self.abort)));
        self.running.ended.notify_waiters();
    }
}
