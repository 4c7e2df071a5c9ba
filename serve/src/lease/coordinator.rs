//! Looking at the Leases in rounds, and deciding which to take and which to give back.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Client, ResourceExt};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{info, warn};

use super::sightings::Sightings;
use super::store::{Error, Store, holder};
use super::tenure::{Tenant, Tenure};
use super::{Holdings, Marks, NamespacedName, Pace, plan};
use crate::hash::stable_hash;

/// On every Lease of a sharded operator: the name that its replicas were given.
const GROUP: &str = "keyq.dev/group";
/// On every Lease of a sharded operator: the number of shards that its holder counts.
const SHARDS: &str = "keyq.dev/shards";

struct Held {
    leave: CancellationToken,
    task: AbortOnDropHandle<()>,
}

/// One replica's part in the protocol.
pub(crate) struct Coordinator<T> {
    store: Arc<Store>,
    name: String,
    sharded: bool,
    grace: Duration,
    holdings: Arc<Holdings>,
    tenant: Arc<T>,
    sightings: Sightings,
    held: BTreeMap<usize, Held>,
}

impl<T: Tenant> Coordinator<T> {
    /// Unless `sharded`, `holdings` has one shard, whose Lease is `lease` itself.
    pub(crate) fn new(
        client: Client,
        lease: &NamespacedName,
        sharded: bool,
        pace: Pace,
        grace: Duration,
        holdings: Arc<Holdings>,
        tenant: Arc<T>,
    ) -> Self {
        // Never the same twice: a restarted pod must not pass for the process before it.
        let host = hostname::get().unwrap_or_default();
        let identity = format!("{}_{:016x}", host.display(), RandomState::new().hash_one(()));
        info!(%lease, identity, "standing by for a Lease");
        Self {
            store: Arc::new(Store::new(client, &lease.namespace, identity, pace)),
            name: lease.name.clone(),
            sharded,
            grace,
            holdings,
            tenant,
            sightings: Sightings::default(),
            held: BTreeMap::new(),
        }
    }

    /// Competes for Leases until `retire`. Those that are held then are kept until `finish`.
    pub(crate) async fn run(mut self, retire: CancellationToken, finish: CancellationToken) {
        let period = self.store.pace.period();
        while !retire.is_cancelled() {
            // Not cancelled half way, or a claim could succeed with nobody to give it back.
            if let Err(error @ Error::Request { .. }) = self.round().await {
                warn!(%error, "cannot compete for Leases");
            }
            retire.run_until_cancelled(sleep(period)).await;
        }
        if self.sharded
            && let Err(error) = self.store.delete(&self.replica_name(), None).await
        {
            warn!(%error, "leaving this replica's own Lease to run out");
        }
        finish.cancelled().await;
        self.held.values().for_each(|held| held.leave.cancel());
        join_all(self.held.into_values().map(|held| held.task)).await;
    }

    async fn round(&mut self) -> Result<(), Error> {
        // Before the look, so that a Lease that was just given back is not seen as still ours.
        self.held.retain(|_, held| !held.task.is_finished());
        if !self.sharded && !self.held.is_empty() {
            return Ok(());
        }
        self.look().await?;
        let me = self.store.identity.as_str();
        let shards = self.holdings.shards();
        let staying = self.held.iter().filter(|(_, held)| !held.leave.is_cancelled());
        let staying = staying.map(|(&shard, _)| shard).collect();
        let mut free: Vec<_> = (0..shards).filter(|shard| !self.held.contains_key(shard)).collect();
        free.retain(|&shard| self.sightings.is_free_for(&self.shard_name(shard), me));
        if let Some(other) = self.dissenter() {
            warn!(lease = other, shards, "taking no shards while a replica counts them otherwise");
            free.clear();
        }
        let others = self.replicas(true).filter(|lease| self.agrees(lease)).filter_map(holder);
        let others: Vec<_> = others.filter(|&other| other != me).collect();
        let moves = plan::moves(me, plan::quota(shards, me, &others), staying, free);

        moves.leave.iter().for_each(|shard| self.held[shard].leave.cancel());
        let claims = join_all(moves.take.iter().map(|&shard| self.take(shard))).await;
        let mut result = Ok(());
        for (shard, claim) in moves.take.into_iter().zip(claims) {
            match claim {
                Ok(held) => drop(self.held.insert(shard, held)),
                Err(Error::Outrun) => {}
                Err(error) => result = Err(error),
            }
        }
        if let Some(dead) = self.replicas(false).next() {
            result = result.and(self.store.delete(&dead.name_any(), dead.resource_version()).await);
        }
        result
    }

    async fn look(&mut self) -> Result<(), Error> {
        if self.sharded {
            // Sign the roll before reading it: of two newcomers, at least one sees the other.
            self.sign().await?;
        }
        let asked = Instant::now();
        let leases = match self.sharded {
            true => self.store.list(&format!("{GROUP}={}", self.name)).await?,
            false => self.store.get(&self.name).await?.into_iter().collect(),
        };
        self.sightings.update(leases, asked, self.store.pace.duration());
        Ok(())
    }

    async fn sign(&self) -> Result<Lease, Error> {
        let name = self.replica_name();
        match self.store.claim(self.draft(&name, self.sightings.get(&name)), None).await {
            Err(Error::Outrun) => {
                let current = self.store.get(&name).await?;
                self.store.claim(self.draft(&name, current.as_ref()), None).await
            }
            result => result,
        }
    }

    async fn take(&self, shard: usize) -> Result<Held, Error> {
        let name = self.shard_name(shard);
        let sent = Instant::now();
        let draft = self.draft(&name, self.sightings.get(&name));
        // The claim itself carries the marks on, in case this replica gets no further.
        let marks = self.tenant.resumes().then(|| Marks::left_on(&draft));
        let lease = self.store.claim(draft, marks.as_ref().map(Marks::now).as_ref()).await?;
        let leave = CancellationToken::new();
        let tenure = Tenure {
            store: self.store.clone(),
            holdings: self.holdings.clone(),
            tenant: self.tenant.clone(),
            shard,
            marks,
            leave: leave.clone(),
            grace: self.grace,
        };
        Ok(Held { leave, task: AbortOnDropHandle::new(tokio::spawn(tenure.run(lease, sent))) })
    }

    fn draft(&self, name: &str, existing: Option<&Lease>) -> Lease {
        let mut lease = existing.cloned().unwrap_or_default();
        lease.metadata.name = Some(name.into());
        if self.sharded {
            lease.labels_mut().insert(GROUP.into(), self.name.clone());
            lease.labels_mut().insert(SHARDS.into(), self.holdings.shards().to_string());
        }
        lease
    }

    /// The replicas' own Leases: the live ones, or those that have run out.
    fn replicas(&self, live: bool) -> impl Iterator<Item = &Lease> {
        let prefix = format!("{}-replica-", self.name);
        let wanted = move |&(lease, is_live): &(&Lease, bool)| {
            is_live == live && lease.name_any().starts_with(&prefix)
        };
        self.sightings.iter().filter(wanted).map(|(lease, _)| lease)
    }

    fn agrees(&self, lease: &Lease) -> bool {
        !self.sharded || lease.labels().get(SHARDS) == Some(&self.holdings.shards().to_string())
    }

    /// A live Lease whose holder divides the keys differently, and so may be working on any key.
    fn dissenter(&self) -> Option<String> {
        let found = self.sightings.iter().find(|&(lease, live)| live && !self.agrees(lease));
        found.map(|(lease, _)| lease.name_any())
    }

    fn shard_name(&self, shard: usize) -> String {
        if self.sharded { format!("{}-shard-{shard}", self.name) } else { self.name.clone() }
    }

    fn replica_name(&self) -> String {
        format!("{}-replica-{:016x}", self.name, stable_hash(self.store.identity.as_bytes()))
    }
}
