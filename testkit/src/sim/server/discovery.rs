//! Which kinds an API version has. Only a watch that does not name its plural asks.

use kube::core::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

use super::Refusal;

const BUILT_IN: [(&str, &str); 6] = [
    (
        "v1",
        "ConfigMap Event Namespace Node PersistentVolumeClaim Pod Secret Service ServiceAccount",
    ),
    ("apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet"),
    ("batch/v1", "CronJob Job"),
    ("events.k8s.io/v1", "Event"),
    ("networking.k8s.io/v1", "Ingress NetworkPolicy"),
    ("rbac.authorization.k8s.io/v1", "Role RoleBinding"),
];

pub(super) fn resources(api_version: &str, own: &[ApiResource]) -> Result<Value, Refusal> {
    let built_in =
        BUILT_IN.iter().filter(|group| group.0 == api_version).flat_map(|group| group.1.split(' '));
    let built_in =
        built_in.map(|kind| ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind)));
    let own = own.iter().filter(|own| own.api_version == api_version).cloned();
    let entry = |ApiResource { kind, plural, .. }| {
        let namespaced = !matches!(&*kind, "Namespace" | "Node");
        json!({"name": plural, "singularName": "", "kind": kind, "namespaced": namespaced, "verbs": []})
    };
    match own.chain(built_in).map(entry).collect::<Vec<_>>() {
        none if none.is_empty() => {
            Err(Refusal::unknown("cannot discover this API version: name the kind's plural"))
        }
        resources => Ok(
            json!({"kind": "APIResourceList", "groupVersion": api_version, "resources": resources}),
        ),
    }
}
