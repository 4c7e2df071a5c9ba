//! One spell of holding one Lease: renew it, and end the work before letting go.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};

use super::marks::ByController;
use super::store::{Error, Store};
use super::{Holdings, Marks};

/// The work that Leases guard.
pub(crate) trait Tenant: Send + Sync + 'static {
    /// Where the work runs, which need not be where Leases are renewed.
    fn runtime(&self) -> Handle;
    /// Whether its Leases keep marks.
    fn resumes(&self) -> bool;
    /// Starts work on all of the shard, from `marks` if it resumes. May be cancelled.
    fn open(&self, shard: usize, marks: Option<&Marks>) -> impl Future<Output = ()> + Send;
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
    pub(super) marks: Option<Marks>,
    /// Asks for the Lease to be given back.
    pub(super) leave: CancellationToken,
    /// How long running work may hold that up before it is cancelled.
    pub(super) grace: Duration,
}

impl<T: Tenant> Tenure<T> {
    /// `lease` is the answer to a claim that was sent at `sent`.
    pub(super) async fn run(self, lease: Lease, sent: Instant) {
        let (this, name) = (Arc::new(self), lease.name_any());
        this.holdings.begin(this.shard, sent + this.store.pace.validity());
        info!(lease = name, "took the Lease");
        // Opening a shard can block, as on a slow reader of outcomes. Renewals must go on meanwhile.
        let mut work = AbortOnDropHandle::new(this.tenant.runtime().spawn(this.clone().work()));
        let lost = tokio::select! {
            why = this.keep(lease.clone(), sent) => Some(why),
            ended = &mut work => ended.err().map(|_| "the work under it panicked"),
        };
        let marks = this.marks_if_held().flatten();
        this.holdings.end(this.shard);
        if let Some(why) = lost {
            this.tenant.abort(this.shard);
            warn!(lease = name, why, "lost the Lease, and cancelled the work under it");
            if !work.is_finished() {
                work.abort();
                _ = work.await;
            }
            this.marks.iter().for_each(Marks::close);
            this.tenant.close(this.shard).await;
        } else {
            match this.store.release(&lease, marks.as_ref()).await {
                Ok(()) | Err(Error::Outrun) => info!(lease = name, "released the Lease"),
                Err(error) => warn!(lease = name, %error, "leaving the Lease to run out"),
            }
        }
        let runtime = this.tenant.runtime();
        let _context = runtime.enter();
        this.tenant.vacated();
    }

    /// Ends when the Lease has been asked for and nothing runs under it.
    async fn work(self: Arc<Self>) {
        self.leave.run_until_cancelled(self.tenant.open(self.shard, self.marks.as_ref())).await;
        self.leave.cancelled().await;
        self.marks.iter().for_each(Marks::close);
        info!(shard = self.shard, "handing over once running work has ended");
        // Nothing in a closed shard can start, so one stuck reconcile must not keep it for ever.
        if timeout(self.grace, self.tenant.close(self.shard)).await.is_err() {
            warn!(shard = self.shard, "cancelling reconciles that are holding up a hand-over");
            self.tenant.abort(self.shard);
            self.tenant.close(self.shard).await;
        }
    }

    /// The marks to write, unless the Lease has lapsed. They are read first: after a lapse events are
    /// thrown away, and the marks pass them.
    fn marks_if_held(&self) -> Option<Option<ByController>> {
        let marks = self.marks.as_ref().map(Marks::now);
        self.holdings.holds(self.shard).then_some(marks)
    }

    /// Renews until that fails for good, and says why.
    async fn keep(&self, mut lease: Lease, mut sent: Instant) -> &'static str {
        const LATE: &str = "it could not be renewed in time";
        let pace = self.store.pace;
        let mut until = sent + pace.validity();
        loop {
            let due = until.min(sent + pace.period());
            match &self.marks {
                Some(marks) => _ = timeout_at(due, marks.news.notified()).await,
                None => sleep_until(due).await,
            }
            sent = Instant::now();
            let Some(marks) = self.marks_if_held() else { return LATE };
            match timeout_at(until, self.store.renew(&lease, marks.as_ref())).await {
                Ok(Ok(renewed)) => {
                    self.marks.iter().for_each(|marks| marks.renewed(&lease, &renewed));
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::sync::{Mutex, mpsc};

    use keyq_testkit::wait_until;

    use super::*;
    use crate::lease::Pace;

    /// Its `open` blocks until the sender is dropped.
    struct Blocked {
        until: Mutex<mpsc::Receiver<()>>,
        calls: Mutex<Vec<&'static str>>,
    }

    impl Blocked {
        fn note(&self, call: &'static str) {
            self.calls.lock().unwrap().push(call);
        }
    }

    impl Tenant for Blocked {
        fn runtime(&self) -> Handle {
            Handle::current()
        }

        fn resumes(&self) -> bool {
            false
        }

        async fn open(&self, _: usize, _: Option<&Marks>) {
            _ = tokio::task::block_in_place(|| self.until.lock().unwrap().recv());
            self.note("opened");
        }

        async fn close(&self, _: usize) {
            self.note("close");
        }

        fn abort(&self, _: usize) {
            self.note("abort");
        }

        fn vacated(&self) {
            self.note("vacated");
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_tenant_that_blocks_holds_up_neither_renewals_nor_the_cancelling_after_a_loss() {
        // It accepts two renewals, and from then on the Lease is gone.
        let requests = Arc::new(AtomicUsize::new(0));
        let count = requests.clone();
        let server = tower::service_fn(move |request: http::Request<kube::client::Body>| {
            let (code, body) = match count.fetch_add(1, SeqCst) {
                0 | 1 => (200, request.into_body()),
                2 => (409, br#"{"code":409}"#.to_vec().into()),
                _ => (404, br#"{"code":404,"reason":"NotFound"}"#.to_vec().into()),
            };
            std::future::ready(http::Response::builder().status(code).body(body))
        });
        let pace = Pace::new(Duration::from_secs(8)).unwrap();
        let store = Store::new(kube::Client::new(server, "shop"), "shop", "me".into(), pace);
        let (unblock, until) = mpsc::channel();
        let tenant = Arc::new(Blocked { until: until.into(), calls: Mutex::default() });
        let tenure = Tenure {
            store: store.into(),
            holdings: Holdings::new(1).into(),
            tenant: tenant.clone(),
            shard: 0,
            marks: None,
            leave: CancellationToken::new(),
            grace: Duration::ZERO,
        };
        let mut lease = Lease::default();
        (lease.metadata.name, lease.metadata.resource_version) =
            (Some("a".into()), Some("1".into()));
        let running = tokio::spawn(tenure.run(lease, Instant::now()));

        wait_until("work is cancelled", async || *tenant.calls.lock().unwrap() == ["abort"]).await;
        assert_eq!(requests.load(SeqCst), 4);
        drop(unblock);
        running.await.unwrap();
        assert_eq!(*tenant.calls.lock().unwrap(), ["abort", "opened", "close", "vacated"]);
    }
}
