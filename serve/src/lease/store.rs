//! Reading and writing Lease objects.

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, ListParams, PostParams, Preconditions};
use kube::{Api, Client, ResourceExt};

use super::Pace;
use super::marks::{self, ByController};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    /// An ordinary result of the protocol, not a fault.
    #[error("somebody else changed the Lease first")]
    Outrun,
    #[error("cannot {verb} leases.coordination.k8s.io in namespace {namespace}: {cause}")]
    Request { verb: &'static str, namespace: String, cause: String },
}

pub(super) fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

/// The Leases of one namespace, as one replica uses them.
pub(super) struct Store {
    api: Api<Lease>,
    namespace: String,
    pub(super) identity: String,
    pub(super) pace: Pace,
}

impl Store {
    pub(super) fn new(client: Client, namespace: &str, identity: String, pace: Pace) -> Self {
        let api = Api::namespaced(client, namespace);
        Self { api, namespace: namespace.into(), identity, pace }
    }

    pub(super) async fn get(&self, name: &str) -> Result<Option<Lease>, Error> {
        self.request("get", self.api.get_opt(name)).await
    }

    pub(super) async fn list(&self, selector: &str) -> Result<Vec<Lease>, Error> {
        let params = ListParams::default().labels(selector);
        Ok(self.request("list", self.api.list(&params)).await?.items)
    }

    /// Writes this replica in as the holder, over exactly the version given. A Lease with no
    /// resourceVersion is created.
    pub(super) async fn claim(
        &self,
        mut lease: Lease,
        marks: Option<&ByController>,
    ) -> Result<Lease, Error> {
        let exists = lease.metadata.resource_version.is_some();
        let now = Some(MicroTime(Timestamp::now()));
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            let before = spec.lease_transitions.unwrap_or(0);
            spec.lease_transitions = Some(before.saturating_add(exists.into()));
        }
        spec.lease_duration_seconds = Some(self.pace.seconds);
        spec.renew_time = now;
        marks::write(&mut lease, marks);
        if exists {
            self.replace(&lease).await
        } else {
            self.request("create", self.api.create(&PostParams::default(), &lease)).await
        }
    }

    /// Fails with [`Error::Outrun`] only when the Lease is no longer this replica's.
    pub(super) async fn renew(
        &self,
        lease: &Lease,
        marks: Option<&ByController>,
    ) -> Result<Lease, Error> {
        let mut lease = lease.clone();
        loop {
            match self.claim(lease.clone(), marks).await {
                Err(Error::Outrun) => lease = self.reread(&lease).await?,
                result => return result,
            }
        }
    }

    /// Leaves the Lease as client-go does: no holder, and a duration of one second.
    pub(super) async fn release(
        &self,
        lease: &Lease,
        marks: Option<&ByController>,
    ) -> Result<(), Error> {
        let mut lease = self.reread(lease).await?;
        loop {
            let spec: &mut LeaseSpec = lease.spec.get_or_insert_default();
            spec.holder_identity = Some(String::new());
            spec.lease_duration_seconds = Some(1);
            spec.renew_time = Some(MicroTime(Timestamp::now()));
            marks::write(&mut lease, marks);
            match self.replace(&lease).await {
                Err(Error::Outrun) => lease = self.reread(&lease).await?,
                result => return result.map(drop),
            }
        }
    }

    /// Deletes the Lease, if it is still at `version` when one is given.
    pub(super) async fn delete(&self, name: &str, version: Option<String>) -> Result<(), Error> {
        let only = Preconditions { resource_version: version, uid: None };
        let params = DeleteParams::default().preconditions(only);
        self.request("delete", self.api.delete_opt(name, &params)).await.map(drop)
    }

    /// A conflict need not mean a new holder: somebody may have added a label, or the answer to
    /// this replica's own last write may have been lost.
    async fn reread(&self, lease: &Lease) -> Result<Lease, Error> {
        let current = self.get(&lease.name_any()).await?;
        current.filter(|lease| holder(lease) == Some(&self.identity)).ok_or(Error::Outrun)
    }

    async fn replace(&self, lease: &Lease) -> Result<Lease, Error> {
        let name = lease.name_any();
        self.request("update", self.api.replace(&name, &PostParams::default(), lease)).await
    }

    async fn request<T>(
        &self,
        verb: &'static str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        let limit = self.pace.request_timeout();
        let cause = match tokio::time::timeout(limit, request).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(kube::Error::Api(status))) if status.code == 409 => return Err(Error::Outrun),
            Ok(Err(kube::Error::Api(status))) => status.message,
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer in {limit:.1?}"),
        };
        Err(Error::Request { verb, namespace: self.namespace.clone(), cause })
    }
}
