//! What the API server would refuse: names, bad manifests, others' objects, namespaces that go.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::{Namespace, Service};
use k8s_openapi::api::rbac::v1::Role;
use keyq_testkit::Proxy;
use kube::ResourceExt;

use super::*;
use crate::operator::{Running, keyq};
use crate::scrape::{get, metric};

const POD: &str =
    "{spec: {restartPolicy: Never, containers: [{name: a, image: '{{ .spec.image }}'}]}}";

async fn names(api: Objects) -> Vec<String> {
    api.list(&Default::default()).await.unwrap().iter().map(ResourceExt::name_any).collect()
}

#[tokio::test]
async fn any_legal_owner_gets_children_with_legal_names_that_stay() {
    let Some(mut world) = World::new().await else { return };
    let controller = format!(
        "operatorBox: {{onReconcile: {{deployments: [{{image: a, replicas: 0}}], configMaps: [{{}}],
            services: [{{port: 80}}, {{port: 80, name: '{{{{ .metadata.name }}}}-too'}}],
            custom: [{{apiVersion: batch/v1, kind: Job, spec: {{template: {POD}}}}}, {{apiVersion: batch/v1,
                kind: CronJob, spec: {{schedule: '@daily', jobTemplate: {{spec: {{template: {POD}}}}}}}}}]}}}}"
    );
    world.run(&controller);
    let (long, longest) = ("a".repeat(50), format!("{}.b", "a".repeat(251)));
    let owners = ["shop.example", "shop-example", "7up", &long, &longest];
    for name in owners {
        world.owners.put(name, json!({"spec": {"image": "a"}})).await;
        world.ready(name, "Reconciled").await;
    }
    let services = names(world.api::<Service>()).await;
    assert_eq!(services.len(), 2 * owners.len());
    for name in
        ["shop-example-service", "shop-example-service-fd6f18e457", &format!("{long}-service")]
    {
        assert!(services.iter().any(|made| made == name), "{name} in {services:?}");
    }
    assert!(names(world.maps()).await.contains(&"shop.example-configmap".into()));
    assert_eq!(names(world.api::<CronJob>()).await.len(), owners.len());
}

#[tokio::test]
async fn an_owner_whose_name_is_no_part_of_a_url_gets_its_children_and_lets_go() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let mut world = World::with(cluster, namespace, ApiResource::erase::<Role>(&()));
    world.run(&format!(
        "namespace: {}, operatorBox: {{finalizers: [a.example/b], onReconcile: {{configMaps: [{{}}]}}}}",
        world.namespace
    ));
    world.owners.put("System:Who? me #1", json!({})).await;
    let made = wait_for("it has a child", async || names(world.maps()).await.pop()).await;
    assert!(made.starts_with("system-who-me-1-configmap-"), "{made}");
    world.owners.delete_collection(&Default::default(), &Default::default()).await.unwrap();
    wait_until("it is gone", async || names(world.owners.clone()).await.is_empty()).await;
}

#[tokio::test]
async fn a_refusal_starts_with_the_servers_cause_and_ends_with_what_to_do() {
    let Some(mut world) = World::new().await else { return };
    world.run(&format!(
        "operatorBox: {{onReconcile: {{custom: [{{apiVersion: batch/v1, kind: Job, spec: {{template: {POD},
            backoffLimt: '{{{{ .spec.slip }}}}', parallelism: '{{{{ .spec.count }}}}'}},
            metadata: {{namespace: '{{{{ .spec.namespace }}}}'}}}}]}}}}"
    ));
    world.owners.put("a", json!({"spec": {"image": "one"}})).await;
    world.ready("a", "Reconciled").await;
    for (change, cause, advice) in [
        (json!({"image": "two"}), "spec.template: field is immutable (Job ", "to make anew"),
        (
            json!({"slip": 1}),
            ".spec.backoffLimt: field not declared in schema (Job ",
            "configuration",
        ),
        (json!({"count": "two"}), ".spec.parallelism: expected numeric", "configuration"),
        (json!({"count": -1}), "spec.parallelism: Invalid value: -1: must be", "configuration"),
        (
            json!({"namespace": "nowhere"}),
            "namespaces \"nowhere\" not found",
            "create that namespace",
        ),
    ] {
        let mut spec = json!({"image": "one", "slip": null, "count": null, "namespace": null});
        spec.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        world.owners.edit("a", json!({"spec": spec})).await;
        let owner = world.ready("a", "Rejected").await;
        let message = ready(&owner)["message"].as_str().unwrap();
        assert!(message.starts_with(cause) && message.ends_with(advice), "{message}");
    }
    assert_eq!(names(world.api::<Job>()).await, ["a-job"]);
}

#[tokio::test]
async fn a_field_that_the_server_calls_fixed_in_other_words_gets_the_same_advice() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {custom: [{apiVersion: rbac.authorization.k8s.io/v1,
            kind: RoleBinding, roleRef: {kind: Role, name: '{{ .spec.role }}'}}]}}",
    );
    world.owners.put("a", json!({"spec": {"role": "one"}})).await;
    world.ready("a", "Reconciled").await;
    world.owners.edit("a", json!({"spec": {"role": "two"}})).await;
    let owner = world.ready("a", "Rejected").await;
    let message = ready(&owner)["message"].as_str().unwrap();
    assert!(message.starts_with("roleRef: ") && message.ends_with("to make anew"), "{message}");
}

#[tokio::test]
async fn restored_children_are_adopted_once_the_controller_says_so_and_no_others_are() {
    let Some(mut world) = World::new().await else { return };
    let children =
        "operatorBox: {onCreate: {configMaps: [{name: '{{ .spec.map }}', data: {a: new}}]},
        onReconcile: {deployments: [{image: a, replicas: 0}], services: [{port: 80}]}}";
    world.run(children);
    world.owners.put("a", json!({"spec": {"map": "once"}})).await;
    world.ready("a", "Reconciled").await;
    world.stop();

    // As after a restore: the owner has a new uid, and the children have the old one's marks.
    let kinds = [
        (world.maps(), "once"),
        (world.api::<Service>(), "a-service"),
        (world.api::<Deployment>(), "a-deployment"),
    ];
    for (api, name) in &kinds {
        api.edit(name, json!({"metadata": {"ownerReferences": null}})).await;
    }
    let old = world.maps().edit("once", json!({"data": {"a": "precious"}})).await;
    world.owners.remove("a").await;
    let uid = json!(world.owners.put("a", json!({"spec": {"map": "once"}})).await.uid());
    // Some tools keep the old reference. This one is to an object that the collector cannot look up.
    let stale = json!({"apiVersion": "gone.example/v1", "kind": "Web", "name": "a", "uid": "old", "controller": true});
    kinds[1].0.edit("a-service", json!({"metadata": {"ownerReferences": [stale]}})).await;
    world.run(children);
    let refused = world.ready("a", "NotOwned").await;
    assert!(ready(&refused)["message"].as_str().unwrap().contains("`adopt: true`"));

    world.run(&format!("adopt: true, {children}"));
    world.ready("a", "Reconciled").await;
    for (api, name) in &kinds {
        let child = present(api, name).await;
        let owners = child["metadata"]["ownerReferences"].as_array().unwrap();
        assert_eq!(owners.iter().map(|owner| &owner["uid"]).collect::<Vec<_>>(), [&uid]);
        let selector = child["spec"]["selector"].to_string();
        assert!(*name == "once" || selector.contains(&uid.to_string()), "{selector}");
    }
    let kept = present(&world.maps(), "once").await;
    assert_eq!(
        (&kept["metadata"]["uid"], &kept["data"]["a"]),
        (&json!(old.uid()), &json!("precious"))
    );

    world.maps().put("strangers", json!({})).await;
    world.owners.put("b", json!({})).await;
    for map in ["strangers", "once"] {
        world.owners.edit("b", json!({"spec": {"map": map}})).await;
        world.ready("b", "NotOwned").await;
    }
}

#[tokio::test]
async fn a_namespace_that_is_being_deleted_is_tried_once_by_each_owner_and_harms_no_health() {
    let Some(world) = World::new().await else { return };
    // The owners live elsewhere, or the namespace's controller would delete them at once.
    let going = world.cluster.namespace().await;
    let maps = world.cluster.api(&going, &ApiResource::erase::<ConfigMap>(&()));
    maps.put("holds-it", json!({"metadata": {"finalizers": ["a.example/b"]}})).await;
    world.cluster.api("", &ApiResource::erase::<Namespace>(&())).remove(&going).await;
    until(&maps, "holds-it", "is going", |map| map["metadata"]["deletionTimestamp"].is_string())
        .await;

    world.configure(&format!(
        "operatorBox: {{onReconcile: {{configMaps: [{{namespace: {going}}},
            {{namespace: {going}, name: '{{{{ .metadata.name }}}}-too'}}, {{data: {{n: '{{{{ .spec.n }}}}'}}}}]}}}}"
    ));
    let (proxy, config) = (Proxy::new(&world.cluster), world.folder.join("config.yaml"));
    let mut command = keyq(&world.cluster, &["run", config.to_str().unwrap()]);
    let operator = Running::start(command.env("KUBECONFIG", proxy.kubeconfig())).await;
    let (owners, began) = (["a", "b", "c", "d", "e", "f"], std::time::Instant::now());
    for name in owners {
        world.owners.put(name, json!({})).await;
        world.ready(name, "NamespaceTerminating").await;
        world.owners.edit(name, json!({"spec": {"n": 1}})).await;
        until(&world.maps(), &format!("{name}-configmap"), "follows", |m| m["data"]["n"] == "1")
            .await;
    }
    let refused = proxy.calls(|call| call.is_write() && call.names(&going)).len();
    let rounds = 1 + began.elapsed().as_secs() as usize / 30;
    assert!((owners.len()..=rounds * owners.len()).contains(&refused), "{refused}");

    // Then their own goes. A slow machine may see an owner deleted before its child is missed.
    let before = proxy
        .calls(|call| call.is_write() && call.names("configmaps") && !call.names(&going))
        .len();
    world.cluster.api("", &ApiResource::erase::<Namespace>(&())).remove(&world.namespace).await;
    world.maps().delete_collection(&Default::default(), &Default::default()).await.unwrap();
    for name in owners {
        absent(&world.owners, name).await;
    }
    let after = proxy
        .calls(|call| call.is_write() && call.names("configmaps") && !call.names(&going))
        .len();
    assert!(after - before <= owners.len(), "{}", after - before);
    assert_eq!(get(&operator.address, "/readyz").await.0, 200);
    assert_eq!(metric(&operator.address, "controller_runtime_reconcile_errors_total").await, 0.0);
    maps.edit("holds-it", json!({"metadata": {"finalizers": null}})).await;
}

#[tokio::test]
async fn a_schedule_differs_from_a_cronjobs_as_documented() {
    let Some(cluster) = Cluster::shared().await else { return };
    for (schedule, in_keyq, in_a_cronjob) in [
        ("5/10 0 ? JAN MON", true, true),
        ("@midnight", true, true),
        ("0 0 * * 7", true, false),
        ("0 0 L * *", true, false),
        ("0 0 15W * *", true, false),
        ("0 0 * * 5#2", true, false),
        ("@every 1h", false, true),
        ("0 0 30 2 *", false, true),
    ] {
        let requeue = json!({"requeue": {"after": "1h", "when": [{"cron": schedule}]}});
        let pods = json!({"apiTypes": {"kind": "Pod"}, "operatorBox": {"reconciler": requeue}});
        let config = json!({"spec": {"crds": {"pods": pods}}}).to_string();
        assert_eq!(
            keyq_operator::Config::read("", config.as_bytes()).is_ok(),
            in_keyq,
            "{schedule}"
        );
        let create =
            ["create", "cronjob", "a", "--image=a", "--dry-run=server", "--schedule", schedule];
        assert_eq!(cluster.kubectl(&create, "").await.is_ok(), in_a_cronjob, "{schedule}");
    }
}
