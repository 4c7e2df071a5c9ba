//! The watches on a controller's children.

use std::collections::HashSet;

use keyq_kube::Watch;
use keyq_kube::informer::{Index, Source};
use keyq_kube::object::Object;

use super::ownership::{self, OWNER_UID};
use crate::config::controller::Controller;
use crate::config::kinds::Kind;
use crate::config::plan::{Plan, Stage};

/// The kinds and namespaces in which children are watched. No two overlap.
pub(crate) fn watched(controller: &Controller) -> Vec<(Kind, Option<String>)> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for child in controller.templated().flat_map(Plan::children) {
        let place = (child.kind.clone(), controller.namespace_of(child));
        if child.stage != Stage::Delete && seen.insert(place.clone()) {
            all.push(place);
        }
    }
    all.retain(|(kind, namespace)| namespace.is_none() || !seen.contains(&(kind.clone(), None)));
    all
}

/// The watches on children, which follow the declared ones in the pipeline.
///
/// On a `live` cluster they ask only for what keyq made, so that one Secret child does not put
/// every Secret in the cache. A recording may hold children from elsewhere.
pub(crate) fn watches(controller: &Controller, live: bool) -> Vec<Watch> {
    let watch = |(kind, namespace): (Kind, Option<String>)| {
        let source = Source::kind(kind.api_version(), kind.name)
            .plural(kind.plural.unwrap_or_default())
            .namespace(namespace.unwrap_or_default());
        let (name, primary) = (controller.name.clone(), controller.selection.kind.clone());
        let owners = move |child: &Object, keys: &mut Vec<String>| {
            keys.extend(ownership::stamped_owner(child, &name).or_else(|| {
                let owner = child
                    .owners()
                    .find(|o| o.kind == primary.name && o.group() == primary.group)?;
                Some(match child.namespace().filter(|_| !primary.cluster_scoped) {
                    Some(namespace) => format!("{namespace}/{}", owner.name),
                    None => owner.name.into(),
                })
            }));
        };
        let source = if live { source.labels(OWNER_UID) } else { source };
        Watch::new(source).keys_with(owners).index(Index::label(OWNER_UID))
    };
    watched(controller).into_iter().map(watch).collect()
}
