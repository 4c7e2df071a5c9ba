//! Where children may not go. It shows only once the whole controller is read.

use std::collections::HashMap;

use wildmatch::WildMatch;

use super::controller::Controller;
use super::plan::{Child, Namespace, Plan};
use crate::yaml::diagnostic::Report;

/// The namespaces that no child is written to.
pub(crate) struct Restricted(Vec<WildMatch>);

impl Restricted {
    pub(crate) fn of(controller: &Controller) -> Self {
        Self(controller.restricted_namespaces.iter().map(|glob| WildMatch::new(glob)).collect())
    }

    pub(crate) fn check(&self, namespace: &str) -> Result<(), String> {
        match self.0.iter().any(|glob| glob.matches(namespace)) {
            true => Err(format!("`restrictedNamespaces` forbids a child in {namespace}")),
            false => Ok(()),
        }
    }
}

pub(super) fn check(controller: &Controller, report: &Report) {
    let restricted = Restricted::of(controller);
    // Targets inherit the base's children, and an alias can repeat one.
    let mut verdicts = HashMap::new();
    for plan in controller.templated() {
        for child in plan.children().filter(|child| !child.kind.cluster_scoped) {
            if let Namespace::Fixed(namespace) = &child.namespace
                && let Err(why) =
                    verdicts.entry(namespace).or_insert_with(|| restricted.check(namespace))
            {
                report
                    .error(child.at, why)
                    .help("choose another namespace, or lift the restriction");
            }
        }
        left_over_living(controller, plan, report);
    }
}

/// An `onDelete` child would overwrite the other, and then keep its name from the next owner.
fn left_over_living(controller: &Controller, plan: &Plan, report: &Report) {
    if plan.on_delete.is_empty() {
        return;
    }
    let mut living = HashMap::new();
    for child in plan.living() {
        let known = living.entry(identity(controller, child)).or_insert(child);
        if known.is_conditional() {
            *known = child;
        }
    }
    for child in &*plan.on_delete {
        // Two sets of conditions may never hold together.
        if let Some(other) = living.get(&identity(controller, child))
            && !(other.is_conditional() && child.is_conditional())
        {
            let (kind, other) = (&child.kind.name, &other.place);
            report
                .error(child.at, format_args!("this {kind} has the same name as `{other}`"))
                .help("it stays when the owner has gone, so give it a `name` of its own");
        }
    }
}

/// Equal for two children that are sure to be one object.
fn identity<'a>(controller: &Controller, child: &'a Child) -> ([&'a str; 3], Option<String>) {
    let namespace = match &child.namespace {
        Namespace::Any(source) if !child.kind.cluster_scoped => Some(source.clone()),
        _ => controller.namespace_of(child),
    };
    ([&child.kind.group, &child.kind.name, &child.name], namespace)
}
