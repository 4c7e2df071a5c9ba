//! Joins Leases to pipelines: what taking and losing a shard does to each controller.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use futures::future::join_all;
use keyq_kube::informer::Informer;
use keyq_kube::{Ownership, Pipeline};
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tracing::{info, warn};

use crate::lease::{Holdings, Marks, Tenant};

/// One controller's right to work. Each controller opens a shard by itself, so that one whose CRD
/// is missing holds up no other.
pub(super) struct Owner {
    holdings: Arc<Holdings>,
    /// Set once the shard's objects are whole and fresh in the cache, and until its hand-over begins.
    open: Box<[AtomicBool]>,
    /// One list serves every shard that is held by then, so the others wait and find it done.
    fetching: Mutex<()>,
}

impl Owner {
    pub(super) fn new(holdings: Arc<Holdings>) -> Self {
        let open = (0..holdings.shards()).map(|_| false.into()).collect();
        Self { holdings, open, fetching: Mutex::new(()) }
    }

    /// Makes the primary's cache whole for the shards that are held, and stubs for the rest.
    async fn refetch(&self, pipeline: &Pipeline) {
        let _turn = self.fetching.lock().await;
        if let Some(primary) = pipeline.informers().first() {
            primary.refetch().await;
        }
    }

    fn keys_of(&self, shard: usize) -> impl Fn(&str) -> bool + Send + Sync + use<> {
        let holdings = self.holdings.clone();
        move |key| holdings.shard_of(key) == shard
    }
}

impl Ownership for Owner {
    fn owns(&self, key: &str) -> bool {
        let shard = self.holdings.shard_of(key);
        self.open[shard].load(SeqCst) && self.holdings.holds(shard)
    }
}

/// Takes up a shard from its Lease's mark, and says how that went.
async fn resume(pipeline: &Pipeline, shard: usize, marks: &Marks) {
    let controller = pipeline.name();
    let left = marks.left_for(controller);
    let progress = pipeline.resume(shard, left.unwrap_or_default()).await;
    let grade = progress.grade().as_str();
    match left.err().or(progress.shortfall()) {
        None => info!(controller, shard, grade, "resumed with every event"),
        Some(why) if left == Ok(None) => info!(controller, shard, grade, why, "began with a list"),
        Some(why) => warn!(controller, shard, grade, why, "resumed, but events may be missing"),
    }
    marks.follow(controller, progress);
}

pub(super) struct Controllers {
    pub(super) all: Vec<(Pipeline, Arc<Owner>)>,
    pub(super) sharded: bool,
    pub(super) resumes: bool,
    pub(super) runtime: Handle,
}

impl Tenant for Controllers {
    fn runtime(&self) -> Handle {
        self.runtime.clone()
    }

    fn resumes(&self) -> bool {
        self.resumes
    }

    async fn open(&self, shard: usize, marks: Option<&Marks>) {
        let open = async |(pipeline, owner): &(Pipeline, Arc<Owner>)| {
            let whole = async {
                if self.sharded {
                    owner.refetch(pipeline).await;
                }
            };
            // The last holder may have acted on changes that this replica has yet to see. Both waits
            // need a list and a working watch, and the second names the controller as blocked.
            tokio::join!(whole, pipeline.catch_up());
            // In this order, an event is either taken in or already in the cache that is adopted.
            owner.open[shard].store(true, SeqCst);
            match marks {
                Some(marks) => resume(pipeline, shard, marks).await,
                None => pipeline.adopt(owner.keys_of(shard)),
            }
        };
        join_all(self.all.iter().map(open)).await;
    }

    async fn close(&self, shard: usize) {
        self.all.iter().for_each(|(_, owner)| owner.open[shard].store(false, SeqCst));
        for (pipeline, owner) in &self.all {
            pipeline.released(owner.keys_of(shard)).await;
        }
    }

    fn abort(&self, shard: usize) {
        self.all.iter().for_each(|(pipeline, owner)| pipeline.abort(owner.keys_of(shard)));
    }

    fn vacated(&self) {
        // This frees the shard's objects. Nothing needs to wait for that.
        for (pipeline, owner) in self.all.iter().filter(|_| self.sharded) {
            if pipeline.informers().first().is_some_and(Informer::is_synced) {
                let (pipeline, owner) = (pipeline.clone(), owner.clone());
                tokio::spawn(async move { owner.refetch(&pipeline).await });
            }
        }
    }
}
