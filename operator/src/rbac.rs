//! `keyq rbac`: the least that a configuration needs to be allowed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde_json::Value;

use crate::config::kinds::guess_plural;
use crate::config::plan::Plan;
use crate::config::selection::Selection;
use crate::serve::LeaseOptions;
use crate::{Config, compile};

const RBAC: &str = "rbac.authorization.k8s.io";

/// One verb on one resource.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Grant {
    /// `None` for the whole cluster.
    namespace: Option<String>,
    group: String,
    resource: String,
    /// Only the objects with these names, if there are any.
    names: Vec<String>,
    verb: &'static str,
}

/// Roles, and their bindings if there is an account to bind. It displays as YAML.
pub(crate) struct Roles {
    name: String,
    /// A namespace and a name.
    account: Option<(String, String)>,
    grants: BTreeSet<Grant>,
    /// Kinds that only the API server knows, each with whether it was taken to be namespaced.
    guesses: BTreeMap<String, bool>,
    /// The kinds of children that hand out permissions.
    granting: BTreeSet<String>,
}

impl Roles {
    pub(crate) fn new(name: String, account: Option<(String, String)>) -> Self {
        Self {
            name,
            account,
            grants: BTreeSet::new(),
            guesses: BTreeMap::new(),
            granting: BTreeSet::new(),
        }
    }

    pub(crate) fn allow_config(&mut self, config: &Config) {
        for controller in config.controllers() {
            let children = controller.templated().flat_map(Plan::children);
            let granting = children.filter(|child| child.kind.group == RBAC);
            self.granting.extend(granting.map(|child| child.kind.name.clone()));
            // The sources come in this order, and end with the children's.
            let declared = controller.watches.iter().map(|watch| &watch.selection);
            let mut names =
                [&controller.selection].into_iter().chain(declared).map(Selection::name);
            for source in compile::builder(controller).sources() {
                let name = names.next().flatten();
                let namespace = source.namespace_name();
                let resource = source.plural_name().map(str::to_owned).unwrap_or_else(|| {
                    self.note_guess(source.kind_name(), namespace);
                    guess_plural(source.kind_name())
                });
                self.allow(
                    namespace,
                    source.group(),
                    &resource,
                    name.as_slice(),
                    &["list", "watch"],
                );
            }
            for need in crate::reconcile::access(controller) {
                if let Some(kind) = &need.guessed {
                    self.note_guess(kind, need.namespace.as_deref());
                }
                let (namespace, name) = (need.namespace.as_deref(), need.name.as_deref());
                self.allow(namespace, &need.group, &need.resource, name.as_slice(), need.verbs);
            }
        }
    }

    fn note_guess(&mut self, kind: &str, namespace: Option<&str>) {
        *self.guesses.entry(kind.into()).or_default() |= namespace.is_some();
    }

    /// What the roles rest on that no cluster has confirmed, and what they cannot cover.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let granting = self.granting.iter().map(|kind| {
            format!(
                "the server refuses a {kind} that grants more than the operator has; give the \
                 operator those permissions too, or else `escalate` on the roles that it writes and \
                 `bind` on those that it binds"
            )
        });
        granting.chain(self.guesses.iter().map(|(kind, &namespaced)| {
            let plural = guess_plural(kind);
            let scope = if namespaced { ", and its scope to be a namespace" } else { "" };
            format!("the plural of {kind} is taken to be `{plural}`{scope}; check that")
        }))
    }

    pub(crate) fn allow_leases(&mut self, options: &LeaseOptions) {
        let Some(lease) = &options.lease else { return };
        let mut allow = |names: &[&str], verbs| {
            self.allow(Some(lease.namespace()), "coordination.k8s.io", "leases", names, verbs);
        };
        // RBAC cannot tie `create` to a name, and the replicas' own Leases have random ones.
        if options.shards.is_some() {
            allow(&[], &["create", "delete", "get", "list", "update"]);
        } else {
            allow(&[], &["create"]);
            allow(&[lease.name()], &["get", "update"]);
        }
    }

    fn allow(
        &mut self,
        namespace: Option<&str>,
        group: &str,
        resource: &str,
        names: &[&str],
        verbs: &[&'static str],
    ) {
        self.grants.extend(verbs.iter().map(|&verb| Grant {
            namespace: namespace.map(Into::into),
            group: group.into(),
            resource: resource.into(),
            names: names.iter().map(|&name| name.into()).collect(),
            verb,
        }));
    }

    fn is_implied(&self, grant: &Grant) -> bool {
        let unnamed = Grant { names: Vec::new(), ..grant.clone() };
        let everywhere = [grant, &unnamed].map(|one| Grant { namespace: None, ..one.clone() });
        everywhere
            .iter()
            .chain([&unnamed])
            .any(|wider| wider != grant && self.grants.contains(wider))
    }

    fn write_role(&self, f: &mut fmt::Formatter<'_>, grants: &[&Grant]) -> fmt::Result {
        let name = quoted(&self.name);
        let (kind, metadata) = match &grants[0].namespace {
            Some(namespace) => {
                ("Role", format!("{{name: {name}, namespace: {}}}", quoted(namespace)))
            }
            None => ("ClusterRole", format!("{{name: {name}}}")),
        };
        writeln!(f, "---\napiVersion: {RBAC}/v1\nkind: {kind}\nmetadata: {metadata}\nrules:")?;
        let alike = |a: &&Grant, b: &&Grant| {
            (&a.group, &a.resource, &a.names) == (&b.group, &b.resource, &b.names)
        };
        for rule in grants.chunk_by(alike) {
            let Grant { group, resource, names, .. } = rule[0];
            writeln!(f, "  - apiGroups: [{}]", quoted(group))?;
            writeln!(f, "    resources: [{}]", quoted(resource))?;
            if !names.is_empty() {
                writeln!(f, "    resourceNames: {}", Value::from(&names[..]))?;
            }
            let verbs: Vec<_> = rule.iter().map(|grant| grant.verb).collect();
            writeln!(f, "    verbs: [{}]", verbs.join(", "))?;
        }
        let Some((namespace, account)) = &self.account else { return Ok(()) };
        writeln!(f, "---\napiVersion: {RBAC}/v1\nkind: {kind}Binding\nmetadata: {metadata}")?;
        writeln!(f, "roleRef: {{apiGroup: {RBAC}, kind: {kind}, name: {name}}}")?;
        let (account, namespace) = (quoted(account), quoted(namespace));
        writeln!(f, "subjects: [{{kind: ServiceAccount, name: {account}, namespace: {namespace}}}]")
    }
}

impl Display for Roles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grants: Vec<_> = self.grants.iter().filter(|grant| !self.is_implied(grant)).collect();
        let mut roles = grants.chunk_by(|a, b| a.namespace == b.namespace);
        roles.try_for_each(|grants| self.write_role(f, grants))
    }
}

/// JSON's strings are YAML's too, and keep a name such as `no` or `123` a string.
fn quoted(text: &str) -> Value {
    text.into()
}
