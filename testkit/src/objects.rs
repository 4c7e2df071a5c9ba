//! Namespaces, CRDs and objects that belong to one test.

use std::hash::{BuildHasher, RandomState};
use std::ops::Deref;

use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{
    Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
};
use serde_json::{Value, from_value, json};

use crate::{Cluster, wait_until};

/// `prefix` with a random ending, so that tests that share a cluster never meet.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{:010x}", RandomState::new().hash_one(()) >> 24)
}

/// A resource of this kind, version `v1`, in a new API group. Nothing is installed.
pub fn custom_resource(kind: &str) -> ApiResource {
    let group = format!("{}.keyq.test", unique("g"));
    ApiResource::from_gvk(&GroupVersionKind::gvk(&group, "v1", kind))
}

impl Cluster {
    /// Creates a namespace and gives its name.
    pub async fn namespace(&self) -> String {
        let name = unique("test");
        let namespace: Namespace = from_value(json!({"metadata": {"name": name}})).unwrap();
        Api::all(self.client()).create(&Default::default(), &namespace).await.unwrap();
        name
    }

    /// Installs a namespaced [`custom_resource`] of this kind, which takes any fields and has a status
    /// subresource. It waits until that is served.
    pub async fn install_crd(&self, kind: &str) -> ApiResource {
        let resource = custom_resource(kind);
        self.install(&resource, "Namespaced").await;
        resource
    }

    /// Installs a CRD that takes any fields and has a status subresource, and waits until it is
    /// served. `scope` is `Namespaced` or `Cluster`. For keyq's own tests; it may change in any release.
    #[doc(hidden)]
    pub async fn install(&self, resource: &ApiResource, scope: &str) {
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let crd: CustomResourceDefinition = from_value(json!({
            "metadata": {"name": format!("{}.{}", resource.plural, resource.group)},
            "spec": {
                "group": resource.group,
                "scope": scope,
                "names": {"kind": resource.kind, "plural": resource.plural},
                "versions": [{
                    "name": resource.version, "served": true, "storage": true,
                    "subresources": {"status": {}},
                    "schema": {"openAPIV3Schema": schema},
                }],
            },
        }))
        .unwrap();
        self.add_crd(&crd).await;
    }

    /// Installs your own CRD, and waits until it is served. Several tests may install the same one.
    ///
    /// # Panics
    /// If it has no name or no served version, or if the server refuses it.
    pub async fn add_crd(&self, crd: &CustomResourceDefinition) {
        let name = crd.metadata.name.as_deref().expect("a CRD needs a name");
        let (crds, as_kit) = (
            Api::<CustomResourceDefinition>::all(self.client()),
            PatchParams::apply("keyq-testkit"),
        );
        crds.patch(name, &as_kit.force(), &Patch::Apply(crd)).await.unwrap();
        let (names, served) =
            (&crd.spec.names, crd.spec.versions.iter().find(|version| version.served));
        let kind = GroupVersionKind::gvk(
            &crd.spec.group,
            &served.expect("no version is served").name,
            &names.kind,
        );
        let resource = &ApiResource::from_gvk_with_plural(&kind, &names.plural);
        let objects = Api::<DynamicObject>::all_with(self.client(), resource);
        let version = resource.api_version.as_str();
        wait_until("the CRD is served and can be discovered", async || {
            let found = self.client().list_api_group_resources(version).await;
            found.is_ok_and(|list| list.resources.iter().any(|r| r.name == resource.plural))
                && objects.list(&ListParams::default().limit(1)).await.is_ok()
        })
        .await;
    }

    /// The objects of one kind in one namespace; an empty `namespace` means cluster scope.
    pub fn api(&self, namespace: &str, resource: &ApiResource) -> Objects {
        let api = match namespace {
            "" => Api::all_with(self.client(), resource),
            _ => Api::namespaced_with(self.client(), namespace, resource),
        };
        Objects { api, resource: resource.clone() }
    }
}

/// kube's untyped [`Api`], plus writes that take JSON and must succeed.
///
/// ```no_run
/// # async fn test(webs: keyq_testkit::Objects) {
/// use serde_json::json;
///
/// webs.put("shop", json!({"spec": {"replicas": 1}})).await;
/// webs.edit("shop", json!({"spec": {"replicas": 2}})).await;
/// webs.edit_status("shop", json!({"ready": true})).await;
/// webs.remove("shop").await;
/// # }
/// ```
///
/// # Panics
/// Each of those four panics if the server refuses it.
#[derive(Clone)]
pub struct Objects {
    api: Api<DynamicObject>,
    resource: ApiResource,
}

impl Deref for Objects {
    type Target = Api<DynamicObject>;

    fn deref(&self) -> &Self::Target {
        &self.api
    }
}

impl Objects {
    /// Creates an object from `body`, filling in its name, `apiVersion` and `kind`.
    pub async fn put(&self, name: &str, mut body: Value) -> DynamicObject {
        body["apiVersion"] = json!(self.resource.api_version);
        body["kind"] = json!(self.resource.kind);
        body["metadata"]["name"] = json!(name);
        self.api.create(&Default::default(), &from_value(body).unwrap()).await.unwrap()
    }

    /// Applies a merge patch.
    pub async fn edit(&self, name: &str, patch: Value) -> DynamicObject {
        self.api.patch(name, &Default::default(), &Patch::Merge(patch)).await.unwrap()
    }

    /// Merges `status` into the object's status.
    pub async fn edit_status(&self, name: &str, status: Value) -> DynamicObject {
        let patch = Patch::Merge(json!({"status": status}));
        self.api.patch_status(name, &Default::default(), &patch).await.unwrap()
    }

    /// Asks for the object's deletion.
    pub async fn remove(&self, name: &str) {
        self.api.delete(name, &Default::default()).await.unwrap();
    }
}
