//! One spell of holding one Lease: renew it, and end the work before letting go.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::Holdings;
use super::store::{Error, Store};

/// The work that Leases guard.
pub(crate) trait Tenant: Send + Sync + 'static {
    /// Starts work on all of the shard. May be cancelled.
    fn open(&self, shard: usize) -> impl Future<Output = ()> + Send;
    /// Starts nothing more in the shard, and waits for what is running. May be cancelled.
    fn close(&self, shard: usize) -> impl Future<Output = ()> + Send;
    /// Cancels what is running in the shard.
    fn abort(&self, shard: usize);
    /// A shard is no longer held, and nothing runs in it.
    fn vacated(&self);
}

pub(super) struct Tenure<T> {
    pub(super) store: Arc<Store>,
    pub(super) holdings: Arc<Holdings>,
    pub(super) tenant: Arc<T>,
    pub(super) shard: usize,
    /// Asks for the Lease to be given back.
    pub(super) leave: CancellationToken,
    /// How long running work may hold that up before it is cancelled.
    pub(super) grace: Duration,
}

impl<T: Tenant> Tenure<T> {
    /// `lease` is the answer to a claim that was sent at `sent`.
    pub(super) async fn run(self, lease: Lease, sent: Instant) {
        let name = lease.name_any();
        self.holdings.begin(self.shard, sent + self.store.pace.validity());
        info!(lease = name, "took the Lease");
        let lost = tokio::select! {
            why = self.keep(lease.clone(), sent) => Some(why),
            () = self.work() => None,
        };
        self.holdings.end(self.shard);
        if let Some(why) = lost {
            self.tenant.abort(self.shard);
            warn!(lease = name, why, "lost the Lease, and cancelled the work under it");
            self.tenant.close(self.shard).await;
        } else {
            match self.store.release(&lease).await {
                Ok(()) | Err(Error::Outrun) => info!(lease = name, "released the Lease"),
                Err(error) => warn!(lease = name, %error, "leaving the Lease to run out"),
            }
        }
        self.tenant.vacated();
    }

    /// Ends when the Lease has been asked for and nothing runs under it.
    async fn work(&self) {
        self.leave.run_until_cancelled(self.tenant.open(self.shard)).await;
        self.leave.cancelled().await;
        info!(shard = self.shard, "handing over once running work has ended");
        // Nothing in a closed shard can start, so one stuck reconcile must not keep it for ever.
        if timeout(self.grace, self.tenant.close(self.shard)).await.is_err() {
            warn!(shard = self.shard, "cancelling reconciles that are holding up a hand-over");
            self.tenant.abort(self.shard);
            self.tenant.close(self.shard).await;
        }
    }

    /// Renews until that fails for good, and says why.
    async fn keep(&self, mut lease: Lease, mut sent: Instant) -> &'static str {
        const LATE: &str = "it could not be renewed in time";
        let pace = self.store.pace;
        let mut until = sent + pace.validity();
        loop {
            sleep_until(until.min(sent + pace.period())).await;
            sent = Instant::now();
            if !self.holdings.holds(self.shard) {
                return LATE;
            }
            match timeout_at(until, self.store.renew(&lease)).await {
                Ok(Ok(renewed)) => {
                    (lease, until) = (renewed, sent + pace.validity());
                    if !self.holdings.extend(self.shard, until) {
                        return LATE;
                    }
                }
                Ok(Err(Error::Outrun)) => return "somebody else took or deleted it",
                Ok(Err(error)) => warn!(lease = lease.name_any(), %error, "a renewal failed"),
                Err(_) => return LATE,
            }
        }
    }
}
