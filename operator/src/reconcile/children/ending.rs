//! What happens to children while their owner is being deleted.

use keyq_kube::object::Object;
use kube::api::ListParams;

use super::Children;
use crate::config::kinds::Kind;
use crate::config::plan::{Child, Plan};
use crate::reconcile::Fault;
use crate::reconcile::api::{Address, has_code};
use crate::reconcile::family::Family;
use crate::reconcile::ownership::OWNER_UID;
use crate::reconcile::primary::Primary;

impl<'a> Children<'a> {
    pub async fn run_on_delete(
        &self,
        plan: &'a Plan,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<(), Fault> {
        if plan.on_delete_reads_children() {
            self.recall(plan, family).await?;
        }
        self.apply_all(plan.on_delete.iter().collect(), primary, family).await.map(drop)
    }

    /// Deletes the children that have no owner reference.
    pub async fn delete_unreferenced(&self) -> Result<(), Fault> {
        for (_, address, child) in self.labelled().await? {
            if !self.owner.can_reference(child.namespace()) {
                self.delete(&address, child).await?;
            }
        }
        Ok(())
    }

    /// Fills `family` with what `onCreate` and `onReconcile` have made, and writes nothing.
    async fn recall(&self, plan: &'a Plan, family: &mut Family<'a>) -> Result<(), Fault> {
        let mut live = Vec::new();
        for (kind, address, _) in self.labelled().await? {
            // An item of a list may lack its `apiVersion` and `kind`.
            let whole = self.shared.api.get(&address).await;
            let whole = whole.map_err(|error| Fault::request(&address, &error))?;
            if let Some(child) = whole.filter(|child| self.owner.is_living_child(child, &address)) {
                self.secrets.note_object(&child);
                live.push((kind, address.identity(), child));
            }
        }

        // The templates only put them in the usual order, so one that fails holds nothing up.
        let mut declared: Vec<&Child> = plan.living().collect();
        declared.sort_by_key(|child| child.reads_children);
        for &child in &declared {
            let seen = if child.reads_children { Some(family.view().await?) } else { None };
            if let Ok(Some(wanted)) = self.render(child, seen.as_deref()).await
                && let Some(at) =
                    live.iter().position(|(_, id, _)| *id == wanted.address.identity())
            {
                family.add(child, live.remove(at).2);
            }
        }
        for (kind, _, object) in live {
            if let Some(child) = declared.iter().find(|child| child.kind == *kind) {
                family.add(child, object);
            }
        }
        Ok(())
    }

    /// Every object of a watched kind with the owner's label. It asks the server, since there may
    /// be no later run for one that the cache has yet to see.
    async fn labelled(&self) -> Result<Vec<(&'a Kind, Address, Object)>, Fault> {
        let mut all = Vec::new();
        for (kind, namespace) in &self.shared.watched {
            let endpoint = self.shared.api.endpoint(kind).await?;
            let params =
                ListParams::default().labels(&format!("{OWNER_UID}={}", self.owner.object.uid()));
            let namespace = namespace.as_deref().filter(|_| endpoint.namespaced);
            let listed = match self.shared.api.list(&endpoint.resource, namespace, params).await {
                // Its CRD has gone, and the children with it.
                Err(error) if has_code(&error, 404) => continue,
                other => {
                    other.map_err(|error| Fault::request(format_args!("listing {kind}"), &error))?
                }
            };
            let placed = |child| (kind, Address::of(endpoint.clone(), &child), child);
            all.extend(listed.into_iter().map(placed));
        }
        Ok(all)
    }
}
