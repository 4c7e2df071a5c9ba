//! Writes and deletes one child, and only while it is the owner's.

use std::time::{Duration, Instant};

use keyq_kube::object::Object;

use super::{Children, Wanted};
use crate::config::plan::{Group, Stage};
use crate::reconcile::Fault;
use crate::reconcile::api::{Address, has_code};
use crate::reconcile::family::{Family, Setback};
use crate::reconcile::managers::Managers;
use crate::reconcile::ownership::is_kept;
use crate::reconcile::primary::{CONTENDED, Primary, TRIES};

/// How soon a child is tried again in a namespace that was being deleted, and is not its owner's.
const AFTER_A_NAMESPACE: Duration = Duration::from_secs(30);

impl<'a> Children<'a> {
    pub(super) async fn apply(
        &self,
        wanted: &Wanted<'a>,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<(), Fault> {
        let Wanted { declared, address, .. } = wanted;
        if declared.stage != Stage::Delete {
            if !self.owner.can_reference(address.namespace.as_deref()) {
                primary.hold(&[&self.shared.finalizer]).await?;
            }
            if primary.is_going() {
                return Ok(());
            }
        }
        let cached = self.stores_of(&declared.kind).find_map(|store| store.get(&address.key()));
        let cached = cached.filter(|child| self.is_ours(wanted, child));
        let waits = || match &cached {
            None if declared.stage != Stage::Delete => self.closed_namespace(address, false),
            _ => None,
        };
        let child = match self.fight(wanted, false).or_else(waits) {
            Some(setback) => {
                family.set_back(setback);
                family.lacks_one |= cached.is_none();
                cached
            }
            None => match cached.filter(|child| self.is_fine(wanted, child)) {
                None => self.write(wanted, primary, family).await?,
                fine => fine,
            },
        };
        if let Some(child) = child {
            self.secrets.note_object(&child);
            family.add(declared, child);
        }
        Ok(())
    }

    fn is_ours(&self, Wanted { declared, address, .. }: &Wanted, child: &Object) -> bool {
        self.owner.owns(child, address) && (declared.stage != Stage::Delete || is_kept(child))
    }

    fn is_fine(&self, Wanted { declared, manifest, .. }: &Wanted, child: &Object) -> bool {
        // The end of a deletion is an event, and brings the child back then.
        child.is_deleting()
            || !declared.in_step
            // By a later run, the children that it read may have gone.
            || (declared.stage == Stage::Delete && declared.reads_children)
            || self.shared.drift.is_in_step(manifest, child)
    }

    /// Asks the server for the child, and writes it if need be. Gives it, unless it is not to be.
    async fn write(
        &self,
        wanted: &Wanted<'a>,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<Option<Object>, Fault> {
        let Wanted { declared, address, manifest } = wanted;
        let (api, on_delete) = (&self.shared.api, declared.stage == Stage::Delete);
        let failed =
            |error| Fault::request(format_args!("{address}, of {}", declared.place), &error);
        for _ in 0..TRIES {
            let live = api.get_with_managers(address).await.map_err(failed)?;
            if let Some(child) = &live {
                self.secrets.note_object(child);
                let inherits = on_delete && self.owner.inherits(child, address);
                let adopts =
                    !on_delete && self.shared.adopts && self.owner.may_adopt(child, address);
                if inherits && child.is_deleting() {
                    let why = format_args!("an earlier owner's {address} is still being deleted");
                    return Err(Fault::new("NotOwned", why));
                } else if adopts || (inherits && declared.kind.is_workload()) {
                    // It may be a later owner's, if this one is only in the cache.
                    primary.refresh().await?;
                    if primary.latest().is_none() {
                        return Ok(None);
                    }
                    self.take_over(wanted, child).await?;
                    continue;
                } else if !inherits && !self.is_ours(wanted, child) {
                    return Err(self.owner.refusal(child, address));
                } else if !inherits && self.is_fine(wanted, child) {
                    return Ok(live);
                }
            }
            // The write goes through only if the object is still what was just judged. The server
            // ignores the version when it creates, and no object that exists has version 1.
            let managers = live.as_ref().map(Managers::of);
            let written = match live.as_ref().zip(managers.as_ref()) {
                Some((child, managers)) => self.repair(wanted, child, managers).await,
                None => {
                    let mut guarded = manifest.clone();
                    guarded["metadata"]["resourceVersion"] = "1".into();
                    api.apply(address, &guarded, &self.secrets).await
                }
            };
            match written {
                Ok(child) => {
                    tracing::debug!(child = self.secrets.hide(&address.to_string()), "applied");
                    self.shared.drift.settle(manifest, &child);
                    let before = live.as_ref().map(Object::resource_version);
                    if !on_delete && before != Some(child.resource_version()) {
                        let rival = managers.as_ref().and_then(|managers| managers.rival(manifest));
                        self.shared.fights.wrote(
                            &address.identity(),
                            manifest,
                            rival,
                            Instant::now(),
                        );
                        self.fight(wanted, true).into_iter().for_each(|one| family.set_back(one));
                    }
                    return Ok(Some(child));
                }
                Err(error) if has_code(&error, 409) => {}
                // Insisting would keep the owner, and so its namespace, for ever.
                Err(error) if on_delete && is_namespace_going(&error) => {
                    let child = self.secrets.hide(&address.to_string());
                    tracing::warn!(child, "not created: its namespace is being deleted");
                    return Ok(None);
                }
                Err(error) if is_namespace_going(&error) => {
                    self.shared.closed.set(&self.way_into(address), Instant::now());
                    self.closed_namespace(address, true)
                        .into_iter()
                        .for_each(|one| family.set_back(one));
                    family.lacks_one = true;
                    return Ok(None);
                }
                Err(error) => return Err(failed(error)),
            }
        }
        Err(Fault::new(CONTENDED, format_args!("{address} keeps changing")))
    }

    /// The setback of a child that keyq is not to repair yet.
    fn fight(&self, Wanted { address, manifest, .. }: &Wanted, is_news: bool) -> Option<Setback> {
        let pause = self.shared.fights.pause(&address.identity(), manifest, Instant::now())?;
        let rival = pause
            .rival
            .map_or("another writer".into(), |name| format!("the field manager `{name}`"));
        let why = format_args!(
            "{rival} keeps undoing keyq's writes to {address}, so keyq repairs it less and less \
             often; stop that writer, or leave the field out of the child"
        );
        Some(Setback { fault: Fault::new("Contested", why), again_in: Some(pause.left), is_news })
    }

    fn way_into(&self, address: &Address) -> String {
        format!("{}/{}", self.owner.object.uid(), address.namespace.as_deref().unwrap_or_default())
    }

    /// The setback of a child whose namespace is known to be going.
    fn closed_namespace(&self, address: &Address, is_news: bool) -> Option<Setback> {
        let refused = self.shared.closed.get(&self.way_into(address))?;
        let namespace = address.namespace.as_deref()?;
        // An owner goes with its own namespace. Another may come back.
        let again_in = match self.owner.object.namespace() == Some(namespace) {
            true => None,
            false => Some(AFTER_A_NAMESPACE.checked_sub(refused.elapsed())?),
        };
        let why =
            format_args!("the namespace {namespace} is being deleted, so {address} is not made");
        Some(Setback { fault: Fault::new("NamespaceTerminating", why), again_in, is_news })
    }

    /// Makes an earlier owner's child this one's, or deletes it where no write could: a Job of
    /// `onDelete` has run already, and one of `deployments` has its owner's uid in its selector.
    async fn take_over(&self, wanted: &Wanted<'a>, old: &Object) -> Result<(), Fault> {
        let (api, Wanted { declared, address, manifest }) = (&self.shared.api, wanted);
        let taken = if declared.stage == Stage::Delete || declared.group == Group::Deployments {
            api.delete(address, old).await
        } else {
            let patch = self.owner.adoption(old, manifest);
            api.merge(address, false, &patch, &self.secrets).await.map(drop)
        };
        match taken {
            Err(error) if !has_code(&error, 409) => {
                Err(Fault::request(format_args!("taking over {address}"), &error))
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
