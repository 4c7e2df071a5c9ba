use std::sync::Arc;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use k8s_openapi::api::rbac::v1::ClusterRole;
use keyq_testkit::{Cluster, custom_resource, unique, wait_until};
use kube::api::{ApiResource, DeleteParams};
use serde_json::{Value, json};

use super::embedded::{embed, more_runs, ticking};
use super::{KEYQ, World, absent, find, present, ready, until};

#[tokio::test]
async fn children_out_of_the_collectors_reach_are_repaired_and_removed_by_keyq() {
    let Some(mut world) = World::new().await else { return };
    let (elsewhere, role) = (world.cluster.namespace().await, unique("role"));
    world.run(&format!(
        "namespace: {}, operatorBox: {{onReconcile: {{
            configMaps: [{{name: far, namespace: {elsewhere}, data: {{a: b}}}}],
            custom: [{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {role}}}}}]}}}}",
        world.namespace
    ));
    let maps = world.cluster.api(&elsewhere, &ApiResource::erase::<ConfigMap>(&()));
    let roles = world.cluster.api("", &ApiResource::erase::<ClusterRole>(&()));
    world.owners.put("a", json!({})).await;
    let owner = world.ready("a", "Reconciled").await;
    assert_eq!(owner["metadata"]["finalizers"], json!(["keyq.dev/cleanup-web"]));
    let far = present(&maps, "far").await;
    for child in [&far, &present(&roles, &role).await] {
        assert_eq!(child["metadata"]["ownerReferences"], Value::Null);
        assert_eq!(child["metadata"]["labels"]["keyq.dev/owner-uid"], owner["metadata"]["uid"]);
    }
    maps.edit("far", json!({"data": {"a": "drift"}})).await;
    until(&maps, "far", "is repaired", |map| map["data"]["a"] == "b").await;

    let marks =
        json!({"labels": far["metadata"]["labels"], "annotations": far["metadata"]["annotations"]});
    maps.put("copy", json!({"metadata": marks})).await;
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;
    assert_eq!((find(&maps, "far").await, find(&roles, &role).await), (None, None));
    assert!(find(&maps, "copy").await.is_some());
}

#[tokio::test]
async fn on_delete_runs_before_the_finalizer_goes_and_its_children_stay() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {finalizers: [a.example/ours], reconciler: {queue: {retryBackoff: {max: 100ms}}},
            onDelete: {configMaps: [{name: receipt, data: {n: '{{ .spec.n }}'}}]}}",
    );
    let maps = world.maps();
    maps.put("receipt", json!({})).await;
    world
        .owners
        .put("a", json!({"metadata": {"finalizers": ["a.example/theirs"]}, "spec": {"n": 1}}))
        .await;
    world.ready("a", "Reconciled").await;
    world.owners.remove("a").await;
    let held = world.ready("a", "NotOwned").await;
    assert_eq!(
        held["metadata"]["finalizers"],
        json!(["a.example/theirs", "a.example/ours", "keyq.dev/cleanup-web"])
    );

    maps.remove("receipt").await;
    until(&world.owners, "a", "is let go", |a| {
        a["metadata"]["finalizers"] == json!(["a.example/theirs"])
    })
    .await;
    let receipt = find(&maps, "receipt").await.unwrap();
    assert_eq!(
        (&receipt["data"]["n"], &receipt["metadata"]["ownerReferences"]),
        (&json!("1"), &Value::Null)
    );
    world.owners.edit("a", json!({"metadata": {"finalizers": null}})).await;

    // The next owner of that name can be deleted too.
    world.owners.put("a", json!({"spec": {"n": 2}})).await;
    world.ready("a", "Reconciled").await;
    assert_eq!(find(&maps, "receipt").await, Some(receipt));
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;
    assert_eq!(find(&maps, "receipt").await.unwrap()["data"]["n"], "2");
}

#[tokio::test]
async fn on_delete_does_not_keep_a_namespace_from_going() {
    let Some(mut world) = World::new().await else { return };
    world.run("operatorBox: {onDelete: {configMaps: [{name: receipt}]}}");
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    world.cluster.api("", &ApiResource::erase::<Namespace>(&())).remove(&world.namespace).await;
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn a_cluster_scoped_owner_is_referenced_from_any_namespace() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, custom_resource("Web"));
    cluster.install(&resource, "Cluster").await;
    let maps = cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&()));
    let mut world = World::with(cluster, String::new(), resource);
    world.run("operatorBox: {onReconcile: {configMaps: [{namespace: '{{ .spec.namespace }}'}]}}");

    world.owners.put("a", json!({})).await;
    let failed = world.ready("a", "TemplateFailed").await;
    assert!(ready(&failed)["message"].as_str().unwrap().contains("it needs a namespace"));
    world.owners.edit("a", json!({"spec": {"namespace": namespace}})).await;
    assert_eq!(world.ready("a", "Reconciled").await["metadata"]["finalizers"], Value::Null);
    maps.remove("a-configmap").await;
    assert_eq!(present(&maps, "a-configmap").await["metadata"]["ownerReferences"][0]["name"], "a");
}

#[tokio::test]
async fn on_delete_reads_the_children_that_the_owner_had_and_keeps_what_it_read() {
    let Some(world) = World::new().await else { return };
    world.configure(
        "operatorBox: {reconciler: {hooks: {function: tick}},
            onReconcile: {configMaps: [{name: z, data: {n: '{{ .spec.n }}'}},
                {name: b, data: {n: 2}, when: [{field: metadata.deletionTimestamp, notExists: true}]}]},
            onDelete: {configMaps: [{name: receipt}, {name: backup, data: {
                first: '{{ .children.configMap.data.n }}', b: '{{ .children.configMaps.b.data.n }}'}}]}}",
    );
    let (maps, runs) = (world.maps(), Arc::default());
    embed(&world, ticking(&runs), world.cluster.client());
    world.owners.put("a", json!({"spec": {"n": 1}})).await;
    world.ready("a", "Reconciled").await;
    world.owners.remove("a").await;
    let backup = present(&maps, "backup").await;
    assert_eq!(backup["data"], json!({"first": "1", "b": "2"}));

    // The hook keeps the deletion going.
    maps.remove("z").await;
    more_runs(&runs).await;
    assert_eq!((find(&maps, "z").await, find(&maps, "backup").await), (None, Some(backup)));
}

#[tokio::test]
async fn a_workload_that_on_delete_left_of_an_earlier_owner_is_made_afresh_once() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {reconciler: {queue: {retryBackoff: {max: 50ms}}},
            onDelete: {deployments: [{name: sweep, image: a, replicas: 0}],
                configMaps: [{name: taken, when: [{field: spec.blocked, exists: true}]}]}}",
    );
    let deployments = world.api::<Deployment>();
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;
    deployments.edit("sweep", json!({"metadata": {"finalizers": ["a.example/slow"]}})).await;

    world.maps().put("taken", json!({})).await;
    world.owners.put("a", json!({"spec": {"blocked": true}})).await;
    let uid = world.ready("a", "Reconciled").await["metadata"]["uid"].clone();
    world.owners.remove("a").await;
    until(&world.owners, "a", "waits for the old one to go", |a| {
        ready(a)["message"].as_str().is_some_and(|why| why.contains("is still being deleted"))
    })
    .await;
    deployments.edit("sweep", json!({"metadata": {"finalizers": null}})).await;
    let fresh = until(&deployments, "sweep", "is the new owner's", |sweep| {
        sweep["spec"]["selector"]["matchLabels"]["keyq.dev/pod-of"] == uid
    })
    .await;

    let failed = world.count("failed", "a");
    wait_until("it has been retried", async || world.count("failed", "a") > failed + 2).await;
    world.maps().remove("taken").await;
    absent(&world.owners, "a").await;
    assert_eq!(present(&deployments, "sweep").await["metadata"]["uid"], fresh["metadata"]["uid"]);
}

#[tokio::test]
async fn anything_else_that_on_delete_left_of_an_earlier_owner_keeps_what_was_put_into_it() {
    let Some(mut world) = World::new().await else { return };
    world.run("operatorBox: {onDelete: {configMaps: [{data: {last: '{{ .spec.n }}'}}]}}");
    for n in ["1", "2"] {
        world.owners.put("a", json!({"spec": {"n": n}})).await;
        world.ready("a", "Reconciled").await;
        world.owners.remove("a").await;
        absent(&world.owners, "a").await;
        world.maps().edit("a-configmap", json!({"data": {n: "dump"}})).await;
    }
    let archive = present(&world.maps(), "a-configmap").await;
    assert_eq!(archive["data"], json!({"1": "dump", "2": "dump", "last": "2"}));
}

#[tokio::test]
async fn on_delete_does_not_overwrite_a_living_child_whose_name_a_template_gives() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {configMaps: [{name: m, data: {a: b}}]},
            onDelete: {configMaps: [{name: '{{ .spec.receipt }}'}]}}",
    );
    world.owners.put("a", json!({"spec": {"receipt": "m"}})).await;
    world.ready("a", "Reconciled").await;
    let living = present(&world.maps(), "m").await;
    world.owners.remove("a").await;
    world.ready("a", "NotOwned").await;
    assert_eq!(present(&world.maps(), "m").await, living);
    world.owners.edit("a", json!({"spec": {"receipt": "other"}})).await;
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn an_orphaning_that_keyq_missed_spares_only_the_far_child_that_lost_its_label() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (home, elsewhere) = (cluster.namespace().await, cluster.namespace().await);
    let secrets = cluster.api(&elsewhere, &ApiResource::erase::<Secret>(&()));
    // The collector takes up to half a minute to learn of a new CRD.
    let mut world = World::with(cluster, home.clone(), ApiResource::erase::<ConfigMap>(&()));
    world.run(&format!(
        "namespace: {home}, fieldSelector: {{metadata.name: a}}, operatorBox: {{onReconcile: {{
            secrets: [{{name: lost, namespace: {elsewhere}}}, {{name: spared, namespace: {elsewhere}}}]}}}}"
    ));
    world.owners.put("a", json!({})).await;
    present(&secrets, "spared").await;
    world.stop();

    secrets.edit("spared", json!({"metadata": {"labels": {"keyq.dev/owner-uid": null}}})).await;
    world.owners.delete("a", &DeleteParams::orphan()).await.unwrap();
    until(&world.owners, "a", "shows no sign of the orphaning", |a| {
        a["metadata"]["finalizers"] == json!(["keyq.dev/cleanup-web"])
    })
    .await;
    world.start(KEYQ);
    absent(&world.owners, "a").await;
    assert!(find(&secrets, "lost").await.is_none() && find(&secrets, "spared").await.is_some());
}
