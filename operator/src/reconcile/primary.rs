//! Writes to the object that is being reconciled.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use keyq_kube::object::{Meta, Object};
use serde_json::{Value as Json, json};

use super::Fault;
use super::api::{Address, Api, has_code};
use super::recent::Recent;
use crate::secrets::Secrets;

/// How often a write is tried while others keep changing the object.
pub(super) const TRIES: usize = 8;

/// The reason of a [`Fault`] that says only that others kept changing the object.
pub(super) const CONTENDED: &str = "Contended";

/// What the last write to an object left.
#[derive(Clone, Copy)]
pub(super) struct Written {
    version: u128,
    intent: u64,
}

/// The newest known state of the object. Templates see the request's, which may be older.
pub(super) struct Primary<'a> {
    api: &'a Api,
    written: &'a Recent<Written>,
    address: Address,
    /// `None` once it is known to be gone.
    latest: Option<Object>,
    /// What this run must keep out of its messages.
    pub secrets: Secrets,
}

fn version(object: &Object) -> u128 {
    object.resource_version().parse().unwrap_or(0)
}

impl<'a> Primary<'a> {
    pub async fn open(
        api: &'a Api,
        written: &'a Recent<Written>,
        address: Address,
        cached: &Object,
    ) -> Result<Self, Fault> {
        let mut primary = Self {
            api,
            written,
            address,
            latest: Some(cached.clone()),
            secrets: Secrets::default(),
        };
        primary.secrets.note_object(cached);
        // A cache that lacks keyq's own last write could make a needed write look needless, and a
        // gate might then filter out the event that would have put it right.
        if written.get(cached.uid()).is_some_and(|last| last.version > version(cached)) {
            primary.refresh().await?;
        }
        Ok(primary)
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn latest(&self) -> Option<&Object> {
        self.latest.as_ref()
    }

    /// Whether it is gone, or being deleted.
    pub fn is_going(&self) -> bool {
        self.latest().is_none_or(Object::is_deleting)
    }

    pub fn has_status_subresource(&self) -> bool {
        self.address.endpoint.has_status
    }

    /// Asks the server for it.
    pub async fn refresh(&mut self) -> Result<(), Fault> {
        let live =
            self.api.get(&self.address).await.map_err(|e| Fault::request(&self.address, &e))?;
        self.latest =
            live.filter(|live| self.latest().is_some_and(|known| known.uid() == live.uid()));
        Ok(())
    }

    /// Merges in the patch that `change` gives for the latest version, and says whether it did.
    ///
    /// The same `intent` is not written twice in a row, since a schema may prune part of it.
    pub async fn update(
        &mut self,
        to_status: bool,
        intent: &impl Hash,
        change: impl Fn(&Object) -> Option<Json>,
    ) -> Result<bool, Fault> {
        let mut hasher = DefaultHasher::new();
        intent.hash(&mut hasher);
        let intent = hasher.finish();

        for _ in 0..TRIES {
            let Some(object) = &self.latest else { return Ok(false) };
            let last = self.written.get(object.uid());
            let repeat =
                last.is_some_and(|last| (last.version, last.intent) == (version(object), intent));
            let Some(mut patch) = change(object).filter(|_| !repeat) else { return Ok(false) };
            patch["metadata"]["resourceVersion"] = object.resource_version().into();

            let subresource = to_status && self.has_status_subresource();
            let mut merged =
                self.api.merge(&self.address, subresource, &patch, &self.secrets).await;
            // If the CRD has gained the subresource, the server drops a status that comes otherwise.
            let is_dropped = |new: &Object| version(new) == version(object);
            if to_status && !subresource && merged.as_ref().is_ok_and(is_dropped) {
                match self.api.merge(&self.address, true, &patch, &self.secrets).await {
                    Err(error) if has_code(&error, 404) => {}
                    other => {
                        Arc::make_mut(&mut self.address.endpoint).has_status = true;
                        self.api.discover_again();
                        merged = other;
                    }
                }
            }
            match merged {
                Ok(new) => {
                    if change(&new).is_some() {
                        tracing::warn!(
                            "the API server did not keep all that was written; check the CRD's schema"
                        );
                        self.api.discover_again();
                    }
                    self.written.set(new.uid(), Written { version: version(&new), intent });
                    self.latest = Some(new);
                    return Ok(true);
                }
                Err(error) if has_code(&error, 409) => self.refresh().await?,
                Err(error) => {
                    if has_code(&error, 404) {
                        self.refresh().await?;
                        if self.latest.is_none() {
                            return Ok(false);
                        }
                        self.api.discover_again();
                    }
                    let part = if to_status { "status" } else { "finalizers" };
                    return Err(Fault::request(format_args!("writing the {part}"), &error));
                }
            }
        }
        Err(Fault::new(CONTENDED, format_args!("{} keeps changing", self.address)))
    }

    pub fn holds_any(&self, names: &[&str]) -> bool {
        self.latest()
            .is_some_and(|object| finalizers(object).iter().any(|held| names.contains(&&**held)))
    }

    /// Adds finalizers, unless deletion has begun and it is too late.
    pub async fn hold(&mut self, names: &[&str]) -> Result<(), Fault> {
        let change = |object: &Object| {
            let mut held = finalizers(object);
            let before = held.len();
            for name in names {
                if !held.iter().any(|held| held == name) {
                    held.push((*name).to_owned());
                }
            }
            (held.len() > before && !object.is_deleting())
                .then(|| json!({"metadata": {"finalizers": held}}))
        };
        self.update(false, &("hold", names), change).await.map(drop)
    }

    pub async fn release(&mut self, names: &[&str]) -> Result<(), Fault> {
        let change = |object: &Object| {
            let (ours, others): (Vec<_>, Vec<_>) =
                finalizers(object).into_iter().partition(|held| names.contains(&&**held));
            (!ours.is_empty()).then(|| json!({"metadata": {"finalizers": others}}))
        };
        self.update(false, &("release", names), change).await.map(drop)
    }
}

fn finalizers(object: &Object) -> Vec<String> {
    object
        .meta(Meta::Finalizers)
        .iter()
        .flat_map(|list| list.items())
        .map(|name| name.text().into())
        .collect()
}
