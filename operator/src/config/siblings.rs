//! What the enabled controllers of one kind must know of each other.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::controller::Controller;

#[derive(Clone, Default)]
pub(crate) struct Siblings {
    /// With the controller's own.
    pub(crate) names: Arc<HashSet<String>>,
}

pub(super) fn introduce(controllers: &mut [Controller]) {
    let mut by_kind: HashMap<_, Vec<_>> = HashMap::new();
    for controller in controllers.iter_mut().filter(|controller| controller.enabled) {
        let kind = &controller.selection.kind;
        by_kind.entry((kind.group.clone(), kind.name.clone())).or_default().push(controller);
    }
    for all in by_kind.into_values() {
        let names: Arc<HashSet<_>> = Arc::new(all.iter().map(|one| one.name.clone()).collect());
        for one in all {
            one.siblings = Siblings { names: names.clone() };
        }
    }
}
