//! `keyq run` behind a proxy that lags, cuts, hangs and rewrites, and with readers that stall.

mod connecting;
mod output;
mod requests;
mod watches;

use std::process::Command;

use k8s_openapi::api::core::v1::ConfigMap;
use keyq_testkit::{Cluster, Objects, Proxy, wait_until};
use kube::api::{ApiResource, DynamicObject};
use serde_json::{Value, json};

use crate::operator::{Running, Scratch, config, keyq};

/// An operator of one worker, which copies each Web's `spec.text` to a ConfigMap of the same name.
struct Scene {
    cluster: Cluster,
    proxy: Proxy,
    namespace: String,
    resource: ApiResource,
    webs: Objects,
    config: Scratch,
}

impl Scene {
    async fn new() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        let child = json!({"name": "{{ .metadata.name }}", "data": {"text": "{{ .spec.text }}"}});
        let copies = json!({"reconciler": {"workers": 1}, "onReconcile": {"configMaps": [child]}});
        Some(Self {
            proxy: Proxy::new(&cluster),
            webs: cluster.api(&namespace, &resource),
            config: config(&resource, &namespace, copies),
            cluster,
            namespace,
            resource,
        })
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = keyq(&self.cluster, &["run", self.config.path()]);
        command.args(flags).env("KUBECONFIG", self.proxy.kubeconfig());
        command
    }

    async fn run(&self, flags: &[&str]) -> Running {
        let running = Running::start(&mut self.command(flags)).await;
        running.readiness_is(200).await;
        running
    }

    async fn put(&self, name: &str, text: &str) {
        self.webs.put(name, json!({"spec": {"text": text}})).await;
    }

    async fn is_copied(&self, name: &str, text: &str) {
        let maps = self.cluster.api(&self.namespace, &ApiResource::erase::<ConfigMap>(&()));
        let has_text = |map: DynamicObject| map.data["data"]["text"] == text;
        wait_until(&format!("{name} has its ConfigMap"), async || {
            maps.get_opt(name).await.unwrap().is_some_and(has_text)
        })
        .await;
    }

    /// Sets a field of the CRD's one version.
    async fn edit_crd(&self, field: &str, value: Value) {
        let name = format!("{}.{}", self.resource.plural, self.resource.group);
        let path = format!("/spec/versions/0/{field}");
        let patch = json!([{"op": "add", "path": path, "value": value}]).to_string();
        self.cluster
            .kubectl(&["patch", "crd", &name, "--type=json", "-p", &patch], "")
            .await
            .unwrap();
    }
}
