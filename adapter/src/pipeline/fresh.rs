//! Bringing the caches up to date before a replica takes keys over (guarantee 31).

use std::future::pending;

use futures::future::join_all;
use tokio::sync::Mutex;

use super::Pipeline;
use crate::{
    count::Count,
    informer::Informer,
    reconcile::{CACHE_PATIENCE, Running},
};

#[derive(Default)]
pub(super) struct Freshness {
    /// The watches that are overdue, in words.
    pub behind: Running,
    calls: Count,
    /// How many calls there had been when the last complete round began.
    served: Mutex<u64>,
}

impl Pipeline {
    /// Ends when each of its caches shows at least what the API server had at the time of the call. Await it after
    /// winning keys from another replica, and before they count as [owned](crate::Ownership).
    ///
    /// It costs a list of metadata for each watch, which calls that wait together share. It never gives up: after 30 s
    /// the wait is logged, [counted](crate::Counters::overdue_waits) and named as a [blocker](Self::blockers). It is
    /// safe to cancel.
    pub async fn catch_up(&self) {
        let Freshness { calls, served, .. } = &self.0.freshness;
        let call = calls.bump();
        let mut served = served.lock().await;
        if *served < call {
            let began = calls.get();
            join_all(self.needed().map(|watch| self.catch_up_with(watch))).await;
            *served = began;
        }
    }

    async fn catch_up_with(&self, watch: &Informer) {
        let overdue = async {
            watch.synced().await;
            tokio::time::sleep(CACHE_PATIENCE).await;
            let (controller, watch) = (self.name(), watch.source().to_string());
            tracing::warn!(controller, watch, waited = ?CACHE_PATIENCE, "a cache is still behind the server");
            self.0.runner.writes.overdue.bump();
            let _named = self.0.freshness.behind.enter(&watch);
            pending().await
        };
        tokio::select! {
            () = watch.catch_up() => {}
            never = overdue => never,
        }
    }
}
