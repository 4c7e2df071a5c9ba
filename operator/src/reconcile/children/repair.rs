//! Applies a manifest over a child that others may have changed in ways that an apply cannot undo.

use keyq_kube::object::Object;
use kube::Error;
use serde_json::{Value as Json, json};

use super::{Children, Wanted};
use crate::reconcile::api::{Address, has_code};
use crate::reconcile::fault::{invalid_fields, is_immutable};
use crate::reconcile::managers::{Managers, Places};
use crate::reconcile::ownership;

/// From `spec.ports[0].name`, two levels lead up to the list.
const LEVELS: usize = 2;

impl Children<'_> {
    /// If the server refuses the result, this removes what others have put beside the fields that
    /// it names, nearest first, until the result is valid. If none is, the child stays as it was.
    pub(super) async fn repair(
        &self,
        Wanted { declared, address, manifest }: &Wanted<'_>,
        child: &Object,
        managers: &Managers,
    ) -> Result<Object, Error> {
        let mut guarded = manifest.clone();
        guarded["metadata"]["resourceVersion"] = child.resource_version().into();
        // A field that an apply drops goes back to its default, which here is 1.
        if declared.kind.group == "apps"
            && managers.we_set_replicas()
            && let Some(spec) = guarded["spec"].as_object_mut()
            && let Some(count) =
                child.root().get("spec").and_then(|spec| spec.get("replicas")?.as_i64())
        {
            spec.entry("replicas").or_insert(count.into());
        }

        let drift = &self.shared.drift;
        let is_hopeless = drift.is_hopeless(manifest, child);
        let mut places = match ownership::has_same_fields(manifest, child) && !is_hopeless {
            true => managers.renamed(manifest, child),
            false => Places::new(),
        };
        let refusal = match self.apply_without(&places, managers, address, &mut guarded).await {
            Err(Error::Api(status)) if status.code == 422 && !is_hopeless => status,
            other => return other,
        };
        for up in (0..=LEVELS).filter(|_| !is_immutable(&refusal)) {
            let before = places.len();
            for (field, why) in invalid_fields(&refusal) {
                // A CRD's `oneOf` names its field only in the message.
                let quoted = || why.split('"').find(|part| part.starts_with("spec")).unwrap_or("");
                let field = if matches!(field, "" | "<nil>") { quoted() } else { field };
                places.extend(managers.around(field, up));
            }
            if places.len() > before {
                match self.apply_without(&places, managers, address, &mut guarded).await {
                    Err(error) if has_code(&error, 422) => {}
                    other => return other,
                }
            }
        }
        drift.give_up(manifest, child);
        Err(Error::Api(refusal))
    }

    /// Applies `manifest` so that others' fields at `places` go. It keeps its version up to date.
    async fn apply_without(
        &self,
        places: &Places,
        managers: &Managers,
        address: &Address,
        manifest: &mut Json,
    ) -> Result<Object, Error> {
        let api = &self.shared.api;
        if places.is_empty() {
            return api.apply(address, manifest, &self.secrets).await;
        }
        self.set_managers(address, managers.taking(places), manifest).await?;
        let applied = api.apply(address, manifest, &self.secrets).await;
        if applied.is_err() {
            self.set_managers(address, managers.unchanged(), manifest).await?;
        }
        applied
    }

    async fn set_managers(
        &self,
        at: &Address,
        managers: Json,
        manifest: &mut Json,
    ) -> Result<(), Error> {
        let version = &mut manifest["metadata"]["resourceVersion"];
        let patch = json!({"metadata": {"resourceVersion": version, "managedFields": managers}});
        *version = self
            .shared
            .api
            .merge(at, false, &patch, &self.secrets)
            .await?
            .resource_version()
            .into();
        Ok(())
    }
}
