//! What the enabled controllers of one kind must know of each other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::controller::Controller;

#[derive(Clone, Default)]
pub(crate) struct Siblings {
    /// With the controller's own.
    pub(crate) names: Arc<HashSet<String>>,
    /// Another of them holds, and so releases, one of the controller's `finalizers`, on an object
    /// that both may see.
    pub(crate) share_a_finalizer: bool,
}

pub(super) fn introduce(controllers: &mut [Controller]) {
    let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
    for controller in controllers.iter_mut().filter(|controller| controller.enabled) {
        let kind = &controller.selection.kind;
        by_kind.entry((kind.group.clone(), kind.name.clone())).or_default().push(controller);
    }
    for all in by_kind.into_values() {
        let names: Arc<HashSet<_>> = Arc::new(all.iter().map(|one| one.name.clone()).collect());
        let shares = |one: &Controller| {
            let ours = held(one);
            !ours.is_empty()
                && all.iter().any(|other| {
                    other.name != one.name
                        && held(other).iter().any(|finalizer| ours.contains(finalizer))
                        && !one.selection.excludes(&other.selection)
                })
        };
        let sharing: Vec<_> = all.iter().map(|one| shares(one)).collect();
        for (one, share_a_finalizer) in all.into_iter().zip(sharing) {
            one.siblings = Siblings { names: names.clone(), share_a_finalizer };
        }
    }
}

/// The declared finalizers that keyq holds for it. They are the same under every target.
fn held(controller: &Controller) -> &[String] {
    controller.templated().next().map_or(&[], |plan| &plan.finalizers)
}
