//! Deletes the children that an owner no longer wants, but never on the word of a stale owner.

use keyq_kube::object::Object;
use keyq_kube::target::ANNOTATIONS;

use super::{Children, Wishes};
use crate::config::plan::Plan;
use crate::reconcile::Fault;
use crate::reconcile::api::Address;
use crate::reconcile::family::Family;
use crate::reconcile::ownership::Owner;
use crate::reconcile::primary::{CONTENDED, Primary};

impl<'a> Children<'a> {
    pub(super) async fn prune(
        &self,
        plan: &'a Plan,
        wanted: &Wishes<'a>,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<(), Fault> {
        let mut unwanted = Vec::new();
        for (index, (kind, _)) in self.shared.watched.iter().enumerate() {
            let cached = self.store(index).map(|store| self.labelled_in(store));
            for child in cached.unwrap_or_default() {
                let address = Address::of(self.shared.api.endpoint(kind).await?, &child);
                if !child.is_deleting()
                    && self.owner.may_delete(&child, &address)
                    && wanted.find(&address).is_none()
                {
                    unwanted.push((address, child));
                }
            }
        }
        if unwanted.is_empty() {
            return Ok(());
        }
        primary.refresh().await?;
        let Some(live) = primary.latest().filter(|live| !live.is_deleting()) else { return Ok(()) };
        if self.may_want(live, plan, &unwanted, family).await? {
            let why = format_args!(
                "{} has changed since it was cached, so no child is deleted yet",
                primary.address()
            );
            return Err(Fault::new(CONTENDED, why));
        }
        for (address, child) in unwanted {
            self.delete(&address, child).await?;
        }
        Ok(())
    }

    /// Whether the owner, as the server has it now, could want any of these children. To ask only
    /// whether it has changed would keep them for ever if its status is busy.
    async fn may_want(
        &self,
        live: &Object,
        plan: &'a Plan,
        children: &[(Address, Object)],
        family: &mut Family<'a>,
    ) -> Result<bool, Fault> {
        let cached = self.owner.object;
        if live.resource_version() == cached.resource_version() {
            return Ok(false);
        }
        if ANNOTATIONS.iter().any(|target| live.annotation(target) != cached.annotation(target)) {
            return Ok(true);
        }
        let owner = Owner { object: live, lineage: self.owner.lineage.clone(), ..self.owner };
        let now = Children { owner, secrets: self.secrets.clone(), ..*self };
        for declared in plan.living() {
            let seen = if declared.reads_children { Some(family.view().await?) } else { None };
            let Ok(wanted) = now.render(declared, seen.as_deref()).await else { return Ok(true) };
            let identity = wanted.map(|wanted| wanted.address.identity());
            if children.iter().any(|(address, _)| Some(address.identity()) == identity) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
