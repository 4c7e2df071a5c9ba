//! The permissions that reconciling needs.

use crate::config::controller::Controller;
use crate::config::kinds::{Kind, guess_plural, is_built_in_group};
use crate::config::plan::Stage;
use crate::expr::Enrich;

/// One permission.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Access {
    pub group: String,
    /// A plural, perhaps with a subresource.
    pub resource: String,
    /// The kind, if its plural is a guess.
    pub guessed: Option<String>,
    pub verbs: &'static [&'static str],
    /// `None` is the whole cluster.
    pub namespace: Option<String>,
    /// The one object that it is for, if there is one.
    pub name: Option<String>,
}

/// What the mux itself asks of the API server. Hooks and constructors may need more.
pub(crate) fn access(controller: &Controller) -> Vec<Access> {
    let mut all = Vec::new();
    let mut need = |kind: &Kind, part: &str, verbs, namespace, name: Option<&str>| {
        let name = name.map(Into::into);
        let resource = kind.plural.clone().unwrap_or_else(|| guess_plural(&kind.name)) + part;
        let guessed = kind.plural.is_none().then(|| kind.name.clone());
        all.push(Access { group: kind.group.clone(), resource, guessed, verbs, namespace, name });
    };
    let (primary, home) = (&controller.selection.kind, &controller.selection.namespace);
    let (pods, events) = (Kind::new("", "v1", "Pod"), Kind::new("", "v1", "Event"));
    let only = controller.selection.name();
    if controller.emits() || controller.templated().next().is_some() {
        let default = primary.cluster_scoped.then(|| "default".to_owned());
        need(&events, "", &["create"], home.clone().or(default), None);
    }
    for plan in controller.templated() {
        let enriched = plan.enriched();
        let custom = !is_built_in_group(&primary.group);
        // A CRD may keep its status in the object itself.
        let patches = custom || !plan.finalizers.is_empty() || plan.children().next().is_some();
        need(primary, "", if patches { &["get", "patch"] } else { &["get"] }, home.clone(), only);
        if custom || !plan.status.fields.is_empty() {
            need(primary, "/status", &["patch"], home.clone(), only);
        }
        let enriches_on_delete = plan.on_delete_reads_children();
        for child in plan.children() {
            let namespace = controller.namespace_of(child);
            // An apply names its object even when it creates it, so RBAC can tie that to a name.
            let name = Some(&*child.name).filter(|name| !name.contains("{{"));
            need(&child.kind, "", &["get", "create", "patch"], namespace.clone(), name);
            if child.kind.is_workload() {
                need(&child.kind, "", &["delete"], namespace.clone(), name);
            }
            if child.stage != Stage::Delete {
                // A child that an earlier configuration named otherwise must be found, and deleted.
                need(&child.kind, "", &["get", "list", "watch", "delete"], namespace.clone(), None);
                // For `blockOwnerDeletion`, where the cluster enforces it.
                need(primary, "/finalizers", &["update"], home.clone(), only);
            } else if !enriches_on_delete {
                continue;
            }
            for what in plan.enrich.iter().filter(|what| enriched.fetches(child, **what)) {
                need(
                    if *what == Enrich::Pods { &pods } else { &events },
                    "",
                    &["list"],
                    namespace.clone(),
                    None,
                );
            }
        }
    }
    all.sort();
    all.dedup();
    all
}
