//! Running under the roles that `keyq rbac` prints, and under less.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Service};
use keyq_testkit::{Cluster, wait_until};
use kube::api::ApiResource;
use serde_json::json;

use crate::operator::{Running, config, keyq, login, output};
use crate::process::Process;

#[tokio::test]
async fn the_printed_role_is_enough_for_an_objects_whole_life_and_grants_nothing_else() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let exposed = json!([{"field": "spec.exposed", "equals": true}]);
    let config = config(
        &resource,
        &namespace,
        json!({
            "observe": {"watch": [{"apiVersion": "v1", "kind": "Secret", "namespace": namespace}]},
            "finalizers": ["keyq.test/cleanup"],
            "onReconcile": {
                "deployments": [{"name": "app", "image": "web:1", "replicas": "{{ .spec.replicas }}"}],
                "services": [{"name": "app", "port": 80, "when": exposed}],
            },
            "onDelete": {"configMaps": [{"name": "farewell", "data": {"of": "{{ .metadata.name }}"}}]},
            "status": {"fields": [{"path": "size", "type": "int", "value": "{{ .spec.replicas }}"}]},
        }),
    );
    let (account, lease) = (format!("{namespace}/web"), format!("{namespace}/leader"));
    let arguments = ["rbac", config.path(), "--service-account", &account, "--lease", &lease];
    let roles = output(&cluster, &arguments).await;
    assert!(!roles.contains("ClusterRole") && !roles.contains('*'), "{roles}");
    cluster.kubectl(&["create", "serviceaccount", "web", "-n", &namespace], "").await.unwrap();
    cluster.kubectl(&["create", "-f", "-"], &roles).await.unwrap();
    let user = format!("system:serviceaccount:{namespace}:web");
    let can = async |verb, what: &str, namespace: &str| {
        cluster.kubectl(&["auth", "can-i", verb, what, "-n", namespace, "--as", &user], "").await
    };
    wait_until("the role applies", async || can("list", "secrets", &namespace).await.is_ok()).await;

    let kubeconfig = login(&cluster, &namespace, "web").await;
    let mut run = keyq(&cluster, &["run", config.path(), "--lease", &lease]);
    let mut operator = Running::start(run.env("KUBECONFIG", kubeconfig.path())).await;
    let webs = cluster.api(&namespace, &resource);
    let child =
        async |resource, name| cluster.api(&namespace, &resource).get_opt(name).await.unwrap();
    let service = async || child(ApiResource::erase::<Service>(&()), "app").await;
    let size = async || webs.get("shop").await.unwrap().data["status"]["size"].clone();
    webs.put("shop", json!({"spec": {"replicas": 0, "exposed": true}})).await;
    wait_until("it is made", async || size().await == 0 && service().await.is_some()).await;
    webs.edit("shop", json!({"spec": {"replicas": 1, "exposed": false}})).await;
    wait_until("it follows", async || size().await == 1 && service().await.is_none()).await;
    let deployment = child(ApiResource::erase::<Deployment>(&()), "app").await.unwrap();
    assert_eq!(deployment.data["spec"]["replicas"], 1);
    webs.remove("shop").await;
    wait_until("it is gone", async || webs.get_opt("shop").await.unwrap().is_none()).await;
    assert!(child(ApiResource::erase::<ConfigMap>(&()), "farewell").await.is_some());
    operator.process.signal("TERM");
    assert!(operator.process.exit().await.success());
    operator.process.says("released the Lease").await;
    assert!(!operator.process.log().join("\n").to_lowercase().contains("forbidden"));

    let webs = format!("webs.{}", resource.group);
    for (verb, what, namespace) in [
        ("list", "secrets", "default"),
        ("patch", "secrets", &namespace),
        ("delete", &webs, &namespace),
        ("update", "leases/another", &namespace),
        ("list", "pods", &namespace),
    ] {
        // For a plain "no", kubectl fails and has no complaint.
        let answer = can(verb, what, namespace).await;
        assert_eq!(answer, Err(String::new()), "{verb} {what} in {namespace}");
    }
}

#[tokio::test]
async fn a_missing_permission_is_logged_with_its_verb_and_its_resource() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let config = config(&resource, &namespace, json!({}));
    cluster.kubectl(&["create", "serviceaccount", "web", "-n", &namespace], "").await.unwrap();
    let kubeconfig = login(&cluster, &namespace, "web").await;
    let mut run =
        keyq(&cluster, &["run", config.path(), "--lease", &format!("{namespace}/leader")]);
    let operator = Running::start(run.env("KUBECONFIG", kubeconfig.path())).await;
    operator.process.says("cannot get leases.coordination.k8s.io").await;
    operator.process.says(r#"cannot list resource \"webs\""#).await;
    operator.readiness_is(503).await;
}

#[tokio::test]
async fn a_named_secret_is_the_only_one_granted_and_a_role_child_says_what_it_lacks() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let watch = json!({"apiVersion": "v1", "kind": "Secret", "namespace": namespace, "name": "db"});
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "Role",
        "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["delete"]}],
    });
    let children = json!({"configMaps": [{"name": "settings"}], "custom": [role]});
    let config = config(
        &resource,
        &namespace,
        json!({"observe": {"watch": [watch]}, "onReconcile": children}),
    );
    let account = format!("--service-account={namespace}/web");
    let mut rbac = Process::spawn(&mut keyq(&cluster, &["rbac", config.path(), &account]));
    assert!(rbac.exit().await.success());
    assert!(rbac.says("`escalate`").await.contains("`bind`"));
    cluster.kubectl(&["create", "serviceaccount", "web", "-n", &namespace], "").await.unwrap();
    cluster.kubectl(&["create", "-f", "-"], &rbac.out().join("\n")).await.unwrap();

    let kubeconfig = login(&cluster, &namespace, "web").await;
    let mut run = keyq(&cluster, &["run", config.path()]);
    let operator = Running::start(run.env("KUBECONFIG", kubeconfig.path())).await;
    cluster.api(&namespace, &resource).put("shop", json!({})).await;
    assert!(operator.process.says("attempting to grant").await.contains("`escalate`"));
    cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&())).get("settings").await.unwrap();
    let user = format!("--as=system:serviceaccount:{namespace}:web");
    for (verb, what) in
        [("list", "secrets"), ("watch", "secrets/other"), ("patch", "configmaps/other")]
    {
        let answer =
            cluster.kubectl(&["auth", "can-i", verb, what, "-n", &namespace, &user], "").await;
        assert_eq!(answer, Err(String::new()), "{verb} {what}");
    }
}
