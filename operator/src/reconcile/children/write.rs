//! Writes and deletes one child, and only while it is the owner's.

use keyq_kube::object::Object;

use super::{Children, Wanted};
use crate::config::kinds::Kind;
use crate::config::plan::Stage;
use crate::reconcile::Fault;
use crate::reconcile::api::{Address, has_code};
use crate::reconcile::family::Family;
use crate::reconcile::ownership::is_kept;
use crate::reconcile::primary::{CONTENDED, Primary, TRIES};

impl<'a> Children<'a> {
    fn cached(&self, kind: &Kind, key: &str) -> Option<Object> {
        let watches =
            self.shared.watched.iter().enumerate().filter(|(_, (watched, _))| watched == kind);
        watches.filter_map(|(index, _)| self.store(index)).find_map(|store| store.get(key))
    }

    pub(super) async fn apply(
        &self,
        Wanted { declared, address, manifest }: &Wanted<'a>,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<(), Fault> {
        let on_delete = declared.stage == Stage::Delete;
        if !on_delete {
            if !self.owner.can_reference(address.namespace.as_deref()) {
                primary.hold(&[&self.shared.finalizer]).await?;
            }
            if primary.is_going() {
                return Ok(());
            }
        }
        let is_ours =
            |child: &Object| self.owner.owns(child, address) && (!on_delete || is_kept(child));
        // By a later run, the children that it read may have gone.
        let is_final = on_delete && declared.reads_children;
        // The end of a deletion is an event, and brings the child back then.
        let is_fine = |child: &Object| {
            child.is_deleting()
                || !declared.in_step
                || is_final
                || self.shared.drift.is_in_step(manifest, child)
        };
        if let Some(child) =
            self.cached(&declared.kind, &address.key()).filter(|c| is_ours(c) && is_fine(c))
        {
            family.add(declared, child);
            return Ok(());
        }

        let api = &self.shared.api;
        for _ in 0..TRIES {
            let live = api.get(address).await.map_err(|error| Fault::request(address, &error))?;
            let mut guarded = manifest.clone();
            // The write goes through only if the object is still what was just judged. The server
            // ignores the version when it creates, and no object that exists has version 1.
            guarded["metadata"]["resourceVersion"] =
                live.as_ref().map_or("1", Object::resource_version).into();
            match live {
                Some(child) if on_delete && self.owner.inherits(&child, address) => {
                    if child.is_deleting() {
                        let why =
                            format_args!("an earlier owner's {address} is still being deleted");
                        return Err(Fault::new("NotOwned", why));
                    }
                    if declared.kind.is_workload() {
                        // It may be a later owner's, if this one is only in the cache.
                        primary.refresh().await?;
                        if primary.latest().is_none() {
                            return Ok(());
                        }
                        self.clear(address, &child).await?;
                        continue;
                    }
                }
                Some(child) if !is_ours(&child) => return Err(self.owner.refusal(&child, address)),
                Some(child) if is_fine(&child) => {
                    family.add(declared, child);
                    return Ok(());
                }
                _ => {}
            }
            match api.apply(address, &guarded).await {
                Ok(child) => {
                    tracing::debug!(child = %address, "applied");
                    self.shared.drift.settle(manifest, &child);
                    family.add(declared, child);
                    return Ok(());
                }
                Err(error) if has_code(&error, 409) => {}
                // Insisting would keep the owner, and so its namespace, for ever.
                Err(error) if on_delete && is_namespace_going(&error) => {
                    tracing::warn!(child = %address, "not created: its namespace is being deleted");
                    return Ok(());
                }
                Err(error) => return Err(Fault::request(address, &error)),
            }
        }
        Err(Fault::new(CONTENDED, format_args!("{address} keeps changing")))
    }

    /// Deletes a workload that an earlier owner's `onDelete` left. An apply could not change its
    /// selector, or make a finished Job run again. Any other kind may hold data, and is applied over.
    async fn clear(&self, address: &Address, old: &Object) -> Result<(), Fault> {
        match self.shared.api.delete(address, old).await {
            Err(error) if !has_code(&error, 409) => {
                Err(Fault::request(format_args!("deleting {address}"), &error))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn delete(&self, address: &Address, child: Object) -> Result<(), Fault> {
        let (api, mut known) = (&self.shared.api, Some(child));
        let failed = |error| Fault::request(format_args!("deleting {address}"), &error);
        for _ in 0..TRIES {
            let doomed =
                known.filter(|child| !child.is_deleting() && self.owner.may_delete(child, address));
            let Some(child) = doomed else { return Ok(()) };
            match api.delete(address, &child).await {
                Err(error) if has_code(&error, 409) => {
                    known = api.get(address).await.map_err(failed)?
                }
                other => return other.map_err(failed),
            }
        }
        Err(Fault::new(CONTENDED, format_args!("{address} keeps changing")))
    }
}

fn is_namespace_going(error: &kube::Error) -> bool {
    let kube::Error::Api(status) = error else { return false };
    let causes = status.details.iter().flat_map(|details| &details.causes);
    causes.into_iter().any(|cause| cause.reason == "NamespaceTerminating")
}
