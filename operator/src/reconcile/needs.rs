//! What reconciling needs from the rest of the program: watches, permissions, and words for `check`.

use keyq_kube::Watch;
use keyq_kube::informer::{Index, Source};
use keyq_kube::object::Object;
use kube::core::{ApiResource, GroupVersionKind};

use super::ownership::{self, OWNER_UID};
use super::plan::{Child, Model, Namespace, Plan, Stage, is_built_in};
use crate::config::controller::Controller;
use crate::config::kinds::Kind;
use crate::expr::Enrich;

/// The plans whose templates can run.
pub(super) fn templated(controller: &Controller) -> impl Iterator<Item = &Plan> {
    let plans = controller.boxes().map(|one| &one.plan);
    plans.filter(|plan| !plan.is_constructor() && controller.reconciles())
}

/// The one namespace that a child can be in, if there is one.
fn namespace_of(child: &Child, controller: &Controller) -> Option<String> {
    match &child.namespace {
        _ if child.kind.cluster_scoped => None,
        Namespace::Owners => controller.selection.namespace.clone(),
        Namespace::Fixed(namespace) => Some(namespace.clone()),
        Namespace::Any => None,
    }
}

/// The kinds and namespaces in which children are watched. No two overlap.
pub(crate) fn watched(controller: &Controller) -> Vec<(Kind, Option<String>)> {
    let mut all = Vec::new();
    for child in templated(controller).flat_map(Plan::children) {
        let place = (child.kind.clone(), namespace_of(child, controller));
        if child.stage != Stage::Delete && !all.contains(&place) {
            all.push(place);
        }
    }
    let everywhere: Vec<_> =
        all.iter().filter(|(_, namespace)| namespace.is_none()).cloned().collect();
    all.retain(|(kind, namespace)| {
        namespace.is_none() || !everywhere.contains(&(kind.clone(), None))
    });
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

/// One permission.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Access {
    pub group: String,
    /// A plural, perhaps with a subresource. For a kind that keyq does not know, it is a guess.
    pub resource: String,
    pub verbs: &'static [&'static str],
    /// `None` is the whole cluster.
    pub namespace: Option<String>,
}

/// What the mux itself asks of the API server. Hooks and constructors may need more.
pub(crate) fn access(controller: &Controller) -> Vec<Access> {
    let mut all = Vec::new();
    let mut need = |kind: &Kind, part: &str, verbs, namespace| {
        let guess =
            ApiResource::from_gvk(&GroupVersionKind::gvk(&kind.group, &kind.version, &kind.name));
        let resource = kind.plural.clone().unwrap_or(guess.plural) + part;
        all.push(Access { group: kind.group.clone(), resource, verbs, namespace });
    };
    let (primary, home) = (&controller.selection.kind, &controller.selection.namespace);
    let (pods, events) = (Kind::new("", "v1", "Pod"), Kind::new("", "v1", "Event"));
    for plan in templated(controller) {
        let custom = !is_built_in(&primary.group);
        // A CRD may keep its status in the object itself.
        let patches = custom || !plan.finalizers.is_empty() || plan.children().next().is_some();
        need(primary, "", if patches { &["get", "patch"] } else { &["get"] }, home.clone());
        if custom || !plan.status.fields.is_empty() {
            need(primary, "/status", &["patch"], home.clone());
        }
        let default = primary.cluster_scoped.then(|| "default".to_owned());
        need(&events, "", &["create"], home.clone().or(default));
        for child in plan.children() {
            let namespace = namespace_of(child, controller);
            need(&child.kind, "", &["get", "create", "patch"], namespace.clone());
            if child.stage == Stage::Delete {
                continue;
            }
            need(&child.kind, "", &["list", "watch", "delete"], namespace.clone());
            // For `blockOwnerDeletion`, where the cluster enforces it.
            need(primary, "/finalizers", &["update"], home.clone());
            for what in &plan.enrich {
                need(
                    if *what == Enrich::Pods { &pods } else { &events },
                    "",
                    &["list"],
                    namespace.clone(),
                );
            }
        }
    }
    all.sort();
    all.dedup();
    all
}

/// Labelled lines on what `plan` does.
pub(crate) fn describe(controller: &Controller, plan: &Plan) -> Vec<(&'static str, String)> {
    let model = match &plan.model {
        _ if !controller.reconciles() => "none: it writes nothing, and prints each outcome".into(),
        Model::Constructor(code) => {
            return vec![("reconciler", format!("the constructor {}, alone", code.function))];
        }
        Model::Declarative => "declarative: children, then status".into(),
        Model::Hybrid { hook, first: true } => {
            format!("the hook {}, then children, then status", hook.function)
        }
        Model::Hybrid { hook, .. } => {
            format!("children, then the hook {}, then status", hook.function)
        }
    };
    let kinds = |wanted: fn(&Child) -> bool| {
        plan.children().filter(|child| wanted(child)).map(|child| child.kind.name.clone()).collect()
    };
    let own = (!plan.on_delete.is_empty()).then(|| ownership::finalizer(&controller.name));
    let lists: [(_, Vec<String>); 5] = [
        ("creates once", kinds(|child| !child.in_step)),
        ("keeps in step", kinds(|child| child.in_step && child.stage != Stage::Delete)),
        ("leaves behind", kinds(|child| child.stage == Stage::Delete)),
        ("status", plan.status.fields.iter().map(|field| field.path.to_string()).collect()),
        ("finalizers", plan.finalizers.iter().cloned().chain(own).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    [("reconciler", model)]
        .into_iter()
        .chain(lists.map(|(label, items)| (label, items.join(", "))))
        .collect()
}

/// What reconciling costs, beyond the work of the queue.
pub(crate) fn costs(controller: &Controller) -> Vec<String> {
    let mut costs = Vec::new();
    for what in &controller.base.plan.enrich {
        costs.push(match what {
            Enrich::Pods => {
                "a list of pods for each child with a selector, in each run that reads .children"
                    .into()
            }
            Enrich::Events => {
                "a list of the namespace's warnings in each run that reads .children".into()
            }
        });
    }
    costs
}
