//! Which kind a controller or a watch is for: `apiTypes`, `crdFile`, or a built-in kind's name.

use std::fmt;
use std::fs::File;
use std::path::Path;

use k8s_openapi::api::{
    admissionregistration::v1 as admission, apps::v1 as apps, autoscaling::v2 as autoscaling,
    batch::v1 as batch, coordination::v1 as coordination, core::v1 as core,
    discovery::v1 as discovery, networking::v1 as networking, policy::v1 as policy,
    rbac::v1 as rbac, scheduling::v1 as scheduling, storage::v1 as storage,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::Value;

use super::names;
use crate::text::{excerpt, nearest};
use crate::yaml::diagnostic::Report;
use crate::yaml::{self, Block, Entry, Shape, Type, field, ignored};

pub(super) static API_TYPES: Shape = Shape::new(
    "apiTypes",
    &[
        field("group", Type::Text, "The API group. A built-in kind needs none."),
        field("version", Type::Text, "The API version, without the group."),
        field("kind", Type::Text, "The kind, as in a manifest."),
        field("plural", Type::Text, "Its name in URLs. Left out, the API server is asked."),
        ignored("location object objectList list alias apiPath"),
    ],
);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    /// Empty for the core group.
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) name: String,
    pub(crate) plural: Option<String>,
    pub(crate) cluster_scoped: bool,
}

impl Kind {
    pub(crate) fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|known| known.group == self.group && known.name == self.name)
    }

    pub(crate) fn is_secret(&self) -> bool {
        (&*self.group, &*self.name) == ("", "Secret")
    }

    /// Whether it only runs pods. A StatefulSet may take its volumes with it, and so is none.
    pub(crate) fn is_workload(&self) -> bool {
        matches!(
            (&*self.group, &*self.name),
            ("", "Pod") | ("batch", "Job") | ("apps", "Deployment" | "DaemonSet" | "ReplicaSet")
        )
    }

    /// Fills in the plural and the scope, if the kind is built in.
    pub(crate) fn new(group: &str, version: &str, name: &str) -> Self {
        let known = BUILT_IN.iter().find(|known| (known.group, known.name) == (group, name));
        Self {
            group: group.into(),
            version: version.into(),
            name: name.into(),
            plural: known.map(|known| known.plural.into()),
            cluster_scoped: known.is_some_and(|known| known.cluster_scoped),
        }
    }

    /// Reads the `apiVersion` and `kind` of a watch.
    pub(crate) fn of_watch(watch: &Block<'_>) -> Option<Self> {
        let name = watch.get("kind").and_then(|kind| kind.parse(names::kind));
        let (group, version) = watch.get("apiVersion")?.parse(|text| {
            let (group, version) = text.split_once('/').unwrap_or(("", text));
            Ok::<_, String>((names::group(group)?, names::version(version)?))
        })?;
        let kind = Self::new(core_as_empty(&group), &version, &name?);
        kind.check_spelling(watch.get("kind")?);
        Some(kind)
    }

    /// A kind that the server lacks would be waited for without end.
    fn check_spelling(&self, at: Entry<'_>) {
        if self.is_built_in() || self.group.contains('.') {
            return;
        }
        let all = || BUILT_IN.iter().map(|known| known.name);
        let near = nearest(&self.name, all());
        if let Some(known) = BUILT_IN.iter().find(|known| Some(known.name) == near) {
            let meant = Self::new(known.group, known.version, known.name);
            at.warn(format_args!("Kubernetes has no {self}"))
                .help(format_args!("did you mean {meant}?"));
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.api_version())
    }
}

/// For when neither the configuration nor a server says.
pub(crate) fn guess_plural(kind: &str) -> String {
    ApiResource::from_gvk(&GroupVersionKind::gvk("", "", kind)).plural
}

fn core_as_empty(group: &str) -> &str {
    if group == "core" { "" } else { group }
}

/// The kind of the controller's own objects. What `apiTypes` leaves out, `crdFile` supplies,
/// and that also gives their schema.
pub(super) fn primary(controller: &Block<'_>, folder: &Path) -> Option<(Kind, Value)> {
    let types = controller.block("apiTypes", &API_TYPES);
    let given = |name, check: fn(&str) -> _| Some(types.as_ref()?.get(name)?.parse(check));
    let (group, version) = (given("group", names::group), given("version", names::version));
    let (name, plural) = (given("kind", names::kind), given("plural", names::plural));
    if [&group, &version, &name, &plural].contains(&&Some(None)) {
        return None;
    }
    let (group, version, name) = (group.flatten(), version.flatten(), name.flatten());
    let group = group.as_deref().map(core_as_empty);

    if let Some(entry) = controller.get("crdFile") {
        let path = entry.text()?;
        let needed = group.is_none() || version.is_none() || name.is_none();
        match from_crd_file(&folder.join(path), group, version.as_deref(), name.as_deref()) {
            Ok(found) => return Some(found),
            Err(why) if needed => {
                entry.error(format_args!("`crdFile` {}: {why}", excerpt(path)));
                return None;
            }
            Err(why) => entry
                .warn(format_args!("`crdFile` {}: {why}", excerpt(path)))
                .help("`apiTypes` is used alone"),
        }
    } else if controller.lacks("apiTypes") && controller.lacks("crdFile") {
        let entry = controller.entry();
        entry
            .error(format_args!("`{}` does not say which kind it is for", excerpt(entry.name())))
            .help("add `apiTypes: {group, version, kind, plural}` or `crdFile: PATH`");
    }

    let types = types?;
    types.require("kind")?;
    let name = name?;
    let known =
        BUILT_IN.iter().find(|known| known.name == name && group.is_none_or(|g| g == known.group));
    let group = group.or(known.map(|known| known.group));
    let version = version.as_deref().or(known.map(|known| known.version));
    for (field, found) in [("group", group), ("version", version)] {
        if found.is_none() {
            types.require(field);
        }
    }
    let mut kind = Kind::new(group?, version?, &name);
    kind.check_spelling(types.get("kind")?);
    kind.plural = plural.flatten().or(kind.plural);
    Some((kind, Value::Null))
}

fn from_crd_file(
    path: &Path,
    group: Option<&str>,
    version: Option<&str>,
    name: Option<&str>,
) -> Result<(Kind, Value), String> {
    if path.to_string_lossy().contains("://") {
        return Err("keyq fetches no URLs; download the file and give its path".into());
    }
    let file = path.metadata().and_then(|found| match found.is_file() {
        true => File::open(path),
        false => Err(std::io::Error::other("it is not a file")),
    });
    let file = file.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let report = Report::new("");
    let Some(documents) = yaml::parse(file, &report) else {
        let found = report.finish().into_iter().map(|one| match one.line() {
            Some(line) => format!("line {line}: {}", one.message()),
            None => one.message().to_owned(),
        });
        return Err(found.collect());
    };
    let mut crds: Vec<Value> = (documents.iter())
        .map(|document| Entry::root("", &document.root, &report).json_as_written())
        .flat_map(|root| root["items"].as_array().cloned().unwrap_or_else(|| vec![root]))
        .filter(|root| root["kind"] == CustomResourceDefinition::KIND)
        .map(|mut root| root["spec"].take())
        .collect();
    if crds.is_empty() {
        return Err("it holds no CustomResourceDefinition".into());
    }
    crds.retain(|crd| {
        name.is_none_or(|name| crd["names"]["kind"] == name)
            && group.is_none_or(|group| crd["group"] == group)
    });
    let crd = match &crds[..] {
        [crd] => crd,
        [] => return Err("it does not define the kind that `apiTypes` names".into()),
        _ => return Err("it defines several kinds; choose one with `apiTypes: {kind: …}`".into()),
    };
    let versions = crd["versions"].as_array().map_or(&[][..], Vec::as_slice);
    let served = || versions.iter().filter(|one| one["served"] != false);
    let chosen = match version {
        Some(version) => served().find(|one| one["name"] == version),
        None => served().find(|one| one["storage"] == true).or_else(|| served().next()),
    };
    let chosen =
        chosen.ok_or_else(|| format!("it serves no version {}", version.unwrap_or("at all")))?;
    let text = |value: &Value, path: &str| {
        let text = value.as_str().filter(|text| !text.is_empty());
        text.map(str::to_owned).ok_or_else(|| format!("its CRD has no `spec.{path}`"))
    };
    let kind = Kind {
        group: names::group(&text(&crd["group"], "group")?)?,
        version: names::version(&text(&chosen["name"], "versions[].name")?)?,
        name: names::kind(&text(&crd["names"]["kind"], "names.kind")?)?,
        plural: Some(names::plural(&text(&crd["names"]["plural"], "names.plural")?)?),
        cluster_scoped: crd["scope"] == "Cluster",
    };
    Ok((kind, chosen["schema"]["openAPIV3Schema"].clone()))
}

struct BuiltIn {
    group: &'static str,
    version: &'static str,
    name: &'static str,
    plural: &'static str,
    cluster_scoped: bool,
}

trait Scoped {
    const CLUSTER: bool;
}

impl Scoped for ClusterResourceScope {
    const CLUSTER: bool = true;
}

impl Scoped for NamespaceResourceScope {
    const CLUSTER: bool = false;
}

const fn built_in<K: Resource<Scope: Scoped>>() -> BuiltIn {
    BuiltIn {
        group: K::GROUP,
        version: K::VERSION,
        name: K::KIND,
        plural: K::URL_PATH_SEGMENT,
        cluster_scoped: K::Scope::CLUSTER,
    }
}

static BUILT_IN: &[BuiltIn] = &[
    built_in::<core::ConfigMap>(),
    built_in::<core::Endpoints>(),
    built_in::<core::Event>(),
    built_in::<core::LimitRange>(),
    built_in::<core::Namespace>(),
    built_in::<core::Node>(),
    built_in::<core::PersistentVolume>(),
    built_in::<core::PersistentVolumeClaim>(),
    built_in::<core::Pod>(),
    built_in::<core::PodTemplate>(),
    built_in::<core::ReplicationController>(),
    built_in::<core::ResourceQuota>(),
    built_in::<core::Secret>(),
    built_in::<core::Service>(),
    built_in::<core::ServiceAccount>(),
    built_in::<admission::MutatingWebhookConfiguration>(),
    built_in::<admission::ValidatingWebhookConfiguration>(),
    built_in::<apps::ControllerRevision>(),
    built_in::<apps::DaemonSet>(),
    built_in::<apps::Deployment>(),
    built_in::<apps::ReplicaSet>(),
    built_in::<apps::StatefulSet>(),
    built_in::<autoscaling::HorizontalPodAutoscaler>(),
    built_in::<batch::CronJob>(),
    built_in::<batch::Job>(),
    built_in::<coordination::Lease>(),
    built_in::<discovery::EndpointSlice>(),
    built_in::<networking::Ingress>(),
    built_in::<networking::IngressClass>(),
    built_in::<networking::NetworkPolicy>(),
    built_in::<policy::PodDisruptionBudget>(),
    built_in::<rbac::ClusterRole>(),
    built_in::<rbac::ClusterRoleBinding>(),
    built_in::<rbac::Role>(),
    built_in::<rbac::RoleBinding>(),
    built_in::<scheduling::PriorityClass>(),
    built_in::<storage::StorageClass>(),
    built_in::<CustomResourceDefinition>(),
];

/// Whether the API server itself serves this group. A CRD's group always has a dot.
pub(crate) fn is_built_in_group(group: &str) -> bool {
    const OWN: &str = "admissionregistration apiextensions apiregistration authentication \
        authorization certificates coordination discovery events flowcontrol.apiserver \
        internal.apiserver networking node rbac.authorization resource scheduling storage \
        storagemigration";
    let own = |prefix| OWN.split_whitespace().any(|known| known == prefix);
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(own)
}
