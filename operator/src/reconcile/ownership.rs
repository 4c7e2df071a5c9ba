//! How keyq marks a child as its own, and how it knows one again.
//!
//! Labels and annotations get copied: onto a Deployment's pods, a Service's endpoints, or a
//! user's duplicate of a child. So the stamp names the very object that it was put on, and a copy
//! is not mistaken for a child.

use keyq_kube::object::{Meta, Object};
use keyq_serve::internal::digest;
use serde_json::{Value as Json, json};

use super::api::Address;
use super::{Fault, drift};
use crate::config::names;
use crate::config::siblings::Siblings;

/// The label with the owner's uid. Only children with it are watched.
pub(super) const OWNER_UID: &str = "keyq.dev/owner-uid";
/// The annotation with the owner's key.
const OWNER: &str = "keyq.dev/owner";
const CONTROLLER: &str = "keyq.dev/controller";
/// The annotation with the child's own identity.
const CHILD: &str = "keyq.dev/child";
/// The annotation on the child of a child: a JSON list of the controllers that made its forebears.
const LINEAGE: &str = "keyq.dev/lineage";
/// The annotation on a child of `onDelete`.
const KEPT: &str = "keyq.dev/kept";
/// The annotation with a digest of which fields were applied, so that a dropped one is noticed.
const FIELDS: &str = "keyq.dev/fields";

/// How many generations one controller may add below one object. Each can multiply the last.
pub(super) const GENERATIONS: usize = 3;

/// Holds an owner for `onDelete`, and for children that the garbage collector cannot reach. Each
/// controller has its own, or the quickest would let the object go for all of them.
pub(crate) fn finalizer(controller: &str) -> String {
    let named = format!("keyq.dev/cleanup-{controller}");
    names::label_key(&named).unwrap_or_else(|_| format!("keyq.dev/cleanup-{}", digest(controller)))
}

pub(super) struct Owner<'a> {
    pub object: &'a Object,
    pub controller: &'a str,
    pub siblings: &'a Siblings,
    /// The controllers that made it and its forebears, if it is a child itself.
    pub lineage: Vec<String>,
}

impl Owner<'_> {
    /// Whether this controller has made so many of its forebears that its templates may never end.
    pub fn is_last_generation(&self) -> bool {
        self.lineage.iter().filter(|maker| *maker == self.controller).count() >= GENERATIONS
    }

    /// Whether Kubernetes allows an owner reference from a child in this namespace.
    pub fn can_reference(&self, namespace: Option<&str>) -> bool {
        self.object.namespace().is_none_or(|own| namespace == Some(own))
    }

    /// `manifest` has maps of labels and annotations already.
    pub fn stamp(&self, manifest: &mut Json, at: &Address, kept: bool) {
        let metadata = &mut manifest["metadata"];
        metadata["labels"][OWNER_UID] = self.object.uid().into();
        let annotations = &mut metadata["annotations"];
        annotations[OWNER] = self.object.key().into();
        annotations[CONTROLLER] = self.controller.into();
        annotations[CHILD] = at.identity().into();
        if !self.lineage.is_empty() {
            annotations[LINEAGE] = json!(self.lineage).to_string().into();
        }
        annotations[KEPT] = "true".into();
        if let Some(annotations) = annotations.as_object_mut().filter(|_| !kept) {
            annotations.remove(KEPT);
        }
        if !kept && self.can_reference(at.namespace.as_deref()) {
            let reference = json!({
                "apiVersion": self.object.api_version(),
                "kind": self.object.kind(),
                "name": self.object.name(),
                "uid": self.object.uid(),
                "controller": true,
                "blockOwnerDeletion": true,
            });
            match &mut metadata["ownerReferences"] {
                Json::Array(others) => others.push(reference),
                none => *none = json!([reference]),
            }
        }
        manifest["metadata"]["annotations"][FIELDS] = drift::outline(manifest).into();
    }

    fn has_stamped(&self, child: &Object, at: &Address) -> bool {
        child.annotation(CHILD).is_some_and(|identity| identity == at.identity())
            && child.annotation(OWNER).is_some_and(|key| key == self.object.key())
    }

    fn has_labelled(&self, child: &Object) -> bool {
        child.label(OWNER_UID).is_some_and(|uid| uid == self.object.uid())
    }

    /// Whether keyq may write to `child` for this owner.
    pub fn owns(&self, child: &Object, at: &Address) -> bool {
        self.is_parent(child, at) && self.sibling_of(child).is_none()
    }

    fn is_parent(&self, child: &Object, at: &Address) -> bool {
        match child.owners().find(|owner| owner.controller) {
            Some(controller) => controller.uid == self.object.uid(),
            None => self.has_stamped(child, at) && self.has_labelled(child),
        }
    }

    /// The other running controller that made `child`. A name that is no longer in the file may be
    /// this controller's old one.
    fn sibling_of(&self, child: &Object) -> Option<&String> {
        let maker = child.annotation(CONTROLLER).filter(|name| name != self.controller)?;
        self.siblings.names.get(&*maker)
    }

    /// Why keyq leaves `child` alone.
    pub fn refusal(&self, child: &Object, at: &Address) -> Fault {
        let why = match self.sibling_of(child) {
            _ if self.may_adopt(child, at) => {
                "belongs to an earlier object of this name; if both were restored from a backup, \
                 set `adopt: true` on the controller, and otherwise delete it"
                    .into()
            }
            _ if !self.is_parent(child, at) => {
                "does not belong to this object; delete it, or give the child another name".into()
            }
            Some(sibling) => {
                format!("belongs to the controller `{sibling}`; give the child another name")
            }
            None => "goes with this object, so `onDelete` needs another name".into(),
        };
        Fault::new("NotOwned", format_args!("{at} exists, and {why}"))
    }

    /// Whether keyq made `child` for an owner of this kind and name, which had another uid.
    pub fn may_adopt(&self, child: &Object, at: &Address) -> bool {
        self.has_stamped(child, at)
            && self.made_here(child)
            && !self.is_parent(child, at)
            && !is_kept(child)
            && !child.is_deleting()
            && child
                .owners()
                .filter(|owner| owner.controller)
                .all(|owner| owner.kind == self.object.kind() && owner.name == self.object.name())
    }

    /// The patch that makes such a child this owner's, given its stamped `manifest`.
    pub fn adoption(&self, child: &Object, manifest: &Json) -> Json {
        let old =
            child.meta(Meta::OwnerReferences).and_then(|list| list.decode::<Vec<Json>>().ok());
        let others = old.into_iter().flatten().filter(|owner| owner["controller"] != true);
        let new = manifest["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        let ours = new.filter(|owner| owner["uid"] == self.object.uid()).cloned();
        json!({"metadata": {
            "resourceVersion": child.resource_version(),
            "labels": {OWNER_UID: self.object.uid()},
            "ownerReferences": others.chain(ours).collect::<Vec<_>>(),
        }})
    }

    /// Whether `child` is what `onDelete` left of an earlier owner with this name.
    pub fn inherits(&self, child: &Object, at: &Address) -> bool {
        is_kept(child)
            && self.has_stamped(child, at)
            && !self.has_labelled(child)
            && self.made_here(child)
            && child.owners().next().is_none()
    }

    /// Whether keyq may delete `child`: only if this controller's templates made it, and not a
    /// hook, and not to be kept.
    pub fn may_delete(&self, child: &Object, at: &Address) -> bool {
        self.is_living_child(child, at) && self.made_here(child)
    }

    /// Whether `onCreate` or `onReconcile` made `child` for this owner, perhaps under the
    /// controller's old name.
    pub fn is_living_child(&self, child: &Object, at: &Address) -> bool {
        self.owns(child, at) && self.has_stamped(child, at) && !is_kept(child)
    }

    fn made_here(&self, child: &Object) -> bool {
        child.annotation(CONTROLLER).is_some_and(|name| name == self.controller)
    }
}

/// Whether what was last applied to `child` differs from `manifest` in its values at most.
pub(super) fn has_same_fields(manifest: &Json, child: &Object) -> bool {
    child.annotation(FIELDS).as_deref() == manifest["metadata"]["annotations"][FIELDS].as_str()
}

/// Whether `onDelete` made it.
pub(super) fn is_kept(child: &Object) -> bool {
    child.annotation(KEPT).is_some()
}

/// The controllers that made `object` and its forebears, oldest first.
pub(super) fn lineage(object: &Object, at: &Address) -> Vec<String> {
    let is_child = object.annotation(CHILD).is_some_and(|identity| identity == at.identity());
    let Some(maker) = object.annotation(CONTROLLER).filter(|_| is_child) else { return Vec::new() };
    let earlier = object.annotation(LINEAGE).and_then(|list| serde_json::from_str(&list).ok());
    let mut makers: Vec<String> = earlier.unwrap_or_default();
    makers.push(maker.into());
    makers
}

/// The key of the owner that `controller` stamped on `child`.
pub(super) fn stamped_owner(child: &Object, controller: &str) -> Option<String> {
    child.annotation(CONTROLLER).filter(|name| name == controller && !is_kept(child))?;
    child.annotation(OWNER).map(Into::into)
}
