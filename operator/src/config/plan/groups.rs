//! The groups that children are declared in, and the manifest that each stands for.

use super::fill::{Cast, Fill};
use crate::config::conditions::{OR, WHEN};
use crate::config::kinds::{Kind, is_built_in_group};
use crate::expr::Scope;
use crate::yaml::{Block, Entry, Field, Shape, Type, field, ignored, refused};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Group {
    Custom,
    ConfigMaps,
    Secrets,
    Deployments,
    Services,
}

impl Group {
    pub const ALL: [Self; 5] =
        [Self::Custom, Self::ConfigMaps, Self::Secrets, Self::Deployments, Self::Services];

    pub fn key(self) -> &'static str {
        ["custom", "configMaps", "secrets", "deployments", "services"][self as usize]
    }

    /// The kind of its children, unless each says so itself.
    pub(super) fn kind(self) -> Option<&'static str> {
        [None, Some("ConfigMap"), Some("Secret"), Some("Deployment"), Some("Service")]
            [self as usize]
    }

    /// The keys under `.children` that lead to such a child: the group's map by name, and then
    /// those that hold the first of its group or kind.
    pub fn slots(self, kind: &str) -> [String; 4] {
        let group = if self == Self::Custom { "customs" } else { self.key() };
        let mut letters = kind.chars();
        let camel =
            letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters);
        [group.into(), group[..group.len() - 1].into(), camel.collect(), kind.to_lowercase()]
    }

    pub(super) fn shape(self) -> &'static Shape {
        [&CUSTOM, &DATA, &DATA, &DEPLOYMENT, &SERVICE][self as usize]
    }
}

pub(crate) static CHILDREN: Shape = Shape::new(
    "children",
    &[
        field("custom", Type::List(&Type::Block(&CUSTOM)), "Any manifests."),
        field("configMaps", Type::List(&Type::Block(&DATA)), "ConfigMaps."),
        field(
            "secrets",
            Type::List(&Type::Block(&DATA)),
            "Secrets, with their data in plain text.",
        ),
        field(
            "deployments",
            Type::List(&Type::Block(&DEPLOYMENT)),
            "Deployments of one container.",
        ),
        field("services", Type::List(&Type::Block(&SERVICE)), "Services for the owner's pods."),
        refused(
            "statefulSets daemonSets replicaSets pods jobs cronJobs ingresses namespaces \
             serviceAccounts roles roleBindings clusterRoles clusterRoleBindings networkPolicies \
             persistentVolumes persistentVolumeClaims hpa pdb resourceQuotas limitRanges",
            "write the manifest under `custom`",
        ),
        refused("ordered groups timeout git docker", "do that in a Rust hook"),
    ],
);

const TEXTS: Type = Type::Either(&[Type::Map(&Type::Scalar), Type::Text]);
const NAME: Field = field("name", Type::Text, "Default: the owner's name, a dash, and the kind.");
const NAMESPACE: Field = field("namespace", Type::Text, "Default: the owner's.");
const LABELS: Field = field("labels", TEXTS, "Its labels.");
const ANNOTATIONS: Field = field("annotations", TEXTS, "Its annotations.");
const RECONCILE: Field = field("reconcile", Type::Bool, "Under onCreate: keep it in step too.");
const ONE_EACH: Field = refused("forEach toNamespaces", "keyq makes one object for each item");

static DATA: Shape = Shape::new(
    "dataChild",
    &[
        field("data", TEXTS, "Keys and their text."),
        NAME,
        NAMESPACE,
        LABELS,
        ANNOTATIONS,
        RECONCILE,
        WHEN,
        OR,
        ONE_EACH,
        refused("type", "write the manifest under `custom`"),
        refused(
            "fromConfigMap fromSecret fromNamespace once rotateAfter tls",
            "do that in a Rust hook",
        ),
    ],
);

static DEPLOYMENT: Shape = Shape::new(
    "deployment",
    &[
        field("image", Type::Text, "The container's image.").required(),
        field("replicas", Type::Text, "If absent or blank, keyq leaves the count to others."),
        field("port", Type::Text, "The container's TCP port."),
        field("env", Type::Any, "A list as in a container, or a map of names to values."),
        field("resources", Type::Any, "As in a container."),
        field("labels", TEXTS, "For the Deployment and its pods."),
        NAME,
        NAMESPACE,
        ANNOTATIONS,
        RECONCILE,
        WHEN,
        OR,
        ONE_EACH,
        refused(
            "envFrom command args probes volumes volumeMounts serviceAccountName nodeSelector \
             imagePullSecrets securityContext podSecurity rollingUpdate",
            "write the whole Deployment under `custom`",
        ),
    ],
);

static RESOURCES: Shape = Shape::new(
    "resources",
    &[field("requests", TEXTS, "What it needs."), field("limits", TEXTS, "What it may use.")],
);

static SERVICE: Shape = Shape::new(
    "service",
    &[
        field("port", Type::Text, "The TCP port that it serves.").required(),
        field("targetPort", Type::Text, "The pods' port, by number or name. Default: `port`."),
        field("type", Type::Text, "Default ClusterIP."),
        field("selector", TEXTS, "Default: the pods of all the owner's `deployments`."),
        NAME,
        NAMESPACE,
        LABELS,
        ANNOTATIONS,
        RECONCILE,
        WHEN,
        OR,
        ONE_EACH,
        refused("headless protocol", "write the whole Service under `custom`"),
    ],
);

static CUSTOM: Shape = Shape::new(
    "manifest",
    &[
        field("apiVersion", Type::Text, "Not a template: the kind is watched.").required(),
        field("kind", Type::Text, "Not a template: the kind is watched.").required(),
        field("metadata", Type::Map(&Type::Any), "Name and namespace default as for any child."),
        RECONCILE,
        WHEN,
        OR,
        ONE_EACH,
        ignored("hasStatus"),
    ],
)
.open();

/// The kind of a child, and all of its manifest that does not depend on its owner.
pub(super) fn manifest(group: Group, block: &Block, scope: &Scope) -> Option<(Kind, Fill)> {
    let part = |key, cast| {
        block.get(key).map_or(Fill::absent(), |entry| Fill::read(entry, cast, true, scope))
    };
    let (kind, body) = match group {
        Group::Custom => return custom(block, scope),
        Group::ConfigMaps => {
            (Kind::new("", "v1", "ConfigMap"), ("data", part("data", Cast::Texts)))
        }
        Group::Secrets => {
            let read = |data| Fill::read(data, Cast::Texts, true, &scope.clone().confidential());
            let data = block.get("data").map_or(Fill::absent(), read);
            (Kind::new("", "v1", "Secret"), ("stringData", data))
        }
        Group::Services => {
            let port =
                [("port", part("port", Cast::Int)), ("targetPort", part("targetPort", Cast::Port))];
            let spec = [
                ("type", part("type", Cast::Word)),
                ("selector", part("selector", Cast::Texts)),
                ("ports", tcp(port)),
            ];
            (Kind::new("", "v1", "Service"), ("spec", Fill::map(spec)))
        }
        Group::Deployments => {
            if let Some(resources) = block.get("resources").filter(|entry| !entry.is_scalar()) {
                resources.block(&RESOURCES);
            }
            let container = Fill::map([
                ("name", Fill::fixed("app")),
                ("image", part("image", Cast::Text)),
                ("ports", tcp([("containerPort", part("port", Cast::Int))])),
                ("env", block.get("env").map_or(Fill::absent(), |entry| env(entry, scope))),
                ("resources", part("resources", Cast::Any)),
            ]);
            let pod = Fill::map([("spec", Fill::map([("containers", Fill::list([container]))]))]);
            let spec = [("replicas", part("replicas", Cast::Int)), ("template", pod)];
            (Kind::new("apps", "v1", "Deployment"), ("spec", Fill::map(spec)))
        }
    };
    let metadata = Fill::map([
        ("name", part("name", Cast::Word)),
        ("namespace", part("namespace", Cast::Word)),
        ("labels", part("labels", Cast::Texts)),
        ("annotations", part("annotations", Cast::Texts)),
    ]);
    Some((kind, Fill::map([("metadata", metadata), body])))
}

fn tcp<const N: usize>(port: [(&str, Fill); N]) -> Fill {
    Fill::list([Fill::map(port.into_iter().chain([("protocol", Fill::fixed("TCP"))]))])
}

fn env(entry: Entry, scope: &Scope) -> Fill {
    if !entry.is_map() {
        let cast = if entry.is_scalar() { Cast::Env } else { Cast::Any };
        return Fill::read(entry, cast, true, scope);
    }
    Fill::list(entry.entries().into_iter().map(|variable| {
        let (key, value) = match (variable.child("value"), variable.child("valueFrom")) {
            (_, Some(from)) => ("valueFrom", Fill::read(from, Cast::Any, true, scope)),
            (value, None) => {
                ("value", Fill::read(value.unwrap_or(variable), Cast::Text, true, scope))
            }
        };
        Fill::map([("name", Fill::fixed(variable.name())), (key, value)])
    }))
}

fn custom(block: &Block, scope: &Scope) -> Option<(Kind, Fill)> {
    let mut kind = Kind::of_watch(block);
    if let Some(kind) = kind.as_mut().filter(|kind| !kind.is_built_in()) {
        let hint = block.get("metadata").and_then(|metadata| metadata.child("namespaced"));
        kind.cluster_scoped =
            hint.filter(|hint| !hint.is_null()).and_then(Entry::boolean) == Some(false);
    }
    let built_in = kind.as_ref().is_some_and(|kind| is_built_in_group(&kind.group));
    let is_own = |key| {
        let own = ["apiVersion", "kind", "reconcile", "when", "or", "anyOf", "hasStatus"];
        own.contains(&key) || key.starts_with("x-")
    };
    let fields = block.entry().entries().into_iter().filter(|entry| !is_own(entry.name()));
    let fields = fields.map(|entry| {
        let is_data = matches!(entry.name(), "data" | "stringData" | "binaryData");
        let cast = if built_in && is_data { Cast::Texts } else { Cast::Any };
        let fill = match is_data && kind.as_ref().is_some_and(Kind::is_secret) {
            true => Fill::read(entry, cast, built_in, &scope.clone().confidential()),
            false => Fill::read(entry, cast, built_in, scope),
        };
        if entry.name() != "metadata" {
            return (entry.name(), fill);
        }
        if !entry.is_map() && !entry.is_null() {
            entry.mismatch::<()>("a map");
        }
        if let Some(random) = entry.child("generateName") {
            random.error("`generateName` is not supported").help("a child needs a steady `name`");
        }
        // Orkestra's hint, and what the server writes: a pasted manifest may have them.
        let others = [
            "namespaced",
            "uid",
            "resourceVersion",
            "creationTimestamp",
            "generation",
            "managedFields",
        ];
        (entry.name(), fill.without(&others))
    });
    let manifest = Fill::map(fields);
    Some((kind?, manifest))
}
