use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Event, Pod, Service};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use keyq_testkit::{Cluster, wait_for, wait_until};
use kube::api::{ApiResource, Patch};
use serde_json::{Value, json};

use super::{World, present, ready, until};

#[tokio::test]
async fn status_fields_are_typed_follow_their_conditions_and_spare_the_rest() {
    let Some(mut world) = World::new().await else { return };
    world.owners.put("a", json!({"spec": {"n": "2", "up": true}})).await;
    let other = json!({"type": "Other", "status": "True"});
    world.owners.edit_status("a", json!({"theirs": 1, "conditions": [other]})).await;
    world.run(
        "operatorBox: {status: {fields: [
            {path: text, value: '{{ toInt .spec.n }}'}, {path: deep.int, type: int, value: '{{ .spec.n }}'},
            {path: deep.float, type: float, value: '{{ div .spec.n 4.0 }}'}, {path: flag, type: bool, value: '{{ .spec.up }}'},
            {path: kept, value: x, when: &up [{field: spec.up, equals: true}]},
            {path: cleared, value: x, when: *up, clearOnFalse: true},
            {path: phase, value: Down, when: [{field: spec.up, equals: false}]},
            {path: phase, value: Up, when: *up, clearOnFalse: true}]}}",
    );
    let fields = |mut owner: Value| {
        assert_eq!(owner["status"]["conditions"][0], other);
        owner["status"].as_object_mut().unwrap().remove("conditions");
        owner["status"].take()
    };
    assert_eq!(
        fields(world.ready("a", "Reconciled").await),
        json!({"theirs": 1, "observedGeneration": 1, "text": "2", "deep": {"int": 2, "float": 0.5},
            "flag": true, "kept": "x", "cleared": "x", "phase": "Up"})
    );
    world.owners.edit("a", json!({"spec": {"n": 4, "up": false}})).await;
    assert_eq!(
        fields(world.ready("a", "Reconciled").await),
        json!({"theirs": 1, "observedGeneration": 2, "text": "4", "deep": {"int": 4, "float": 1},
            "flag": false, "kept": "x", "phase": "Down"})
    );
    world.owners.edit("a", json!({"spec": {"n": 1.5}})).await;
    let failed = world.ready("a", "TemplateFailed").await;
    assert_eq!(ready(&failed)["message"], "status.deep.int: 1.5 is not a whole number");
}

#[tokio::test]
async fn the_transition_time_moves_only_with_the_conditions_status() {
    let Some(mut world) = World::new().await else { return };
    let long_ago = "2001-01-01T00:00:00Z";
    world.owners.put("a", json!({"spec": {"n": "one"}})).await;
    let old = json!({"type": "Ready", "status": "False", "reason": "Old", "lastTransitionTime": long_ago});
    world.owners.edit_status("a", json!({"conditions": [old]})).await;
    world.run("operatorBox: {status: {fields: [{path: n, type: int, value: '{{ .spec.n }}'}]}}");
    assert_eq!(ready(&world.ready("a", "TemplateFailed").await)["lastTransitionTime"], long_ago);
    world.owners.edit("a", json!({"spec": {"n": 1}})).await;
    assert_ne!(ready(&world.ready("a", "Reconciled").await)["lastTransitionTime"], long_ago);
}

#[tokio::test]
async fn keyqs_own_status_writes_do_not_end_a_backoff() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {reconciler: {workers: 1, queue: {retryBackoff: 1h}},
            status: {fields: [{path: n, type: int, value: '{{ .spec.n }}'}]}}",
    );
    world.owners.put("bad", json!({"spec": {"n": "one"}})).await;
    world.ready("bad", "TemplateFailed").await;
    // Its event comes after that of the status write, on the same watch.
    world.owners.put("later", json!({})).await;
    wait_until("the later one has run", async || world.count("reconciled", "later") > 0).await;
    assert_eq!(world.count("failed", "bad"), 1);
}

/// Edits version `v1` of the world's CRD, and waits until `is_served`.
async fn change_crd(world: &World, version: Value, is_served: impl AsyncFnMut() -> bool) {
    let mut version = version;
    (version["name"], version["served"], version["storage"]) =
        (json!("v1"), json!(true), json!(true));
    let crds = world.cluster.api("", &ApiResource::erase::<CustomResourceDefinition>(&()));
    let name = format!("{}.{}", world.resource.plural, world.resource.group);
    crds.edit(&name, json!({"spec": {"versions": [version]}})).await;
    wait_until("the CRD has changed", is_served).await;
}

#[tokio::test]
async fn a_status_that_the_schema_refuses_fails_the_resource() {
    let Some(mut world) = World::new().await else { return };
    world.owners.put("a", json!({"spec": {"n": 99}})).await;
    let open = |properties| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties});
    let schema = open(json!({"status": open(json!({"n": {"type": "integer", "maximum": 9}}))}));
    let version = json!({"subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}});
    let dry_run = kube::api::PatchParams::default().dry_run();
    let too_big = Patch::Merge(json!({"status": {"n": 99}}));
    change_crd(&world, version, async || {
        world.owners.patch_status("a", &dry_run, &too_big).await.is_err()
    })
    .await;

    world.run("operatorBox: {status: {fields: [{path: n, type: int, value: '{{ .spec.n }}'}]}}");
    let failed = world.ready("a", "Rejected").await;
    assert!(ready(&failed)["message"].as_str().unwrap().contains("less than or equal to 9"));
}

#[tokio::test]
async fn a_kind_without_a_status_subresource_gets_its_status_once() {
    let Some(mut world) = World::new().await else { return };
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    change_crd(&world, json!({"schema": {"openAPIV3Schema": schema}}), async || {
        let served =
            world.cluster.client().list_api_group_resources(&world.resource.api_version).await;
        served.is_ok_and(|list| list.resources.len() == 1)
    })
    .await;
    world.run("operatorBox: {status: {fields: [{path: phase, value: Up}]}}");
    world.owners.put("a", json!({})).await;
    wait_until("its own write has run too", async || world.count("reconciled", "a") > 1).await;
    let owner = present(&world.owners, "a").await;
    assert_eq!(
        (&owner["status"]["phase"], &ready(&owner)["status"]),
        (&json!("Up"), &json!("True"))
    );
    assert_eq!(owner["metadata"]["generation"], 2);
}

#[tokio::test]
async fn a_built_in_kind_gets_children_but_no_ready_condition() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let mut world = World::with(cluster, namespace.clone(), ApiResource::erase::<Service>(&()));
    world.owners.put("a", json!({"spec": {"clusterIP": "None"}})).await;
    world.run(&format!(
        "namespace: {namespace}, operatorBox: {{onReconcile: {{configMaps: [{{}}]}}}}"
    ));
    wait_until("it has run", async || world.count("reconciled", "a") > 0).await;
    let reference = &present(&world.maps(), "a-configmap").await["metadata"]["ownerReferences"][0];
    assert_eq!((&reference["apiVersion"], &reference["kind"]), (&json!("v1"), &json!("Service")));
    assert_eq!(ready(&present(&world.owners, "a").await), &Value::Null);
}

#[tokio::test]
async fn enrichment_reports_ready_pods_crashing_pods_and_warnings() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "enrich: [pods, events], operatorBox: {reconciler: {requeue: {after: 200ms}},
            onReconcile: {deployments: [{image: a, replicas: 2}]},
            status: {fields: [{path: seen, value: '{{ with .children.deployment }}{{ podCount . }}
                {{- print \" \" (readyPodCount .) (hasCrashingPod .) (warningCount .) \" \" (firstWarning .) }}{{ end }}'}]}}",
    );
    let pods = world.api::<Pod>();
    pods.put("stranger", json!({"spec": {"containers": [{"name": "a", "image": "a"}]}})).await;
    world.owners.put("a", json!({})).await;
    let sees =
        async |text: &str| until(&world.owners, "a", text, |a| a["status"]["seen"] == text).await;
    sees("2 0 false 0 ").await;

    let pod = wait_for("a pod", async || {
        let all = pods.list(&Default::default()).await.unwrap();
        all.into_iter().map(|pod| pod.metadata).find(|pod| pod.name.as_deref() != Some("stranger"))
    })
    .await;
    let name = pod.name.unwrap();
    let container = |restarts: i32, reason: &str| {
        json!([{"name": "app", "image": "a", "imageID": "", "ready": false, "restartCount": restarts,
            "state": {"waiting": {"reason": reason}}}])
    };
    let conditions = json!([{"type": "Ready", "status": "True"}]);
    pods.edit_status(
        &name,
        json!({"conditions": conditions, "containerStatuses": container(2, "Pulling")}),
    )
    .await;
    sees("2 1 false 0 ").await;
    pods.edit_status(&name, json!({"containerStatuses": container(2, "CrashLoopBackOff")})).await;
    sees("2 1 true 0 ").await;
    pods.edit_status(
        &name,
        json!({"conditions": null, "containerStatuses": container(3, "Pulling")}),
    )
    .await;
    sees("2 0 true 0 ").await;

    let deployment =
        present(&world.api::<Deployment>(), "a-deployment").await["metadata"]["uid"].clone();
    for (name, kind, uid) in [
        ("e1", "Normal", deployment.clone()),
        ("e2", "Warning", json!("another")),
        ("e3", "Warning", deployment),
        ("e4", "Warning", json!(pod.uid)),
    ] {
        let about = json!({"namespace": world.namespace, "name": "x", "uid": uid});
        world
            .api::<Event>()
            .put(name, json!({"type": kind, "message": name, "involvedObject": about}))
            .await;
    }
    sees("2 0 true 2 e3").await;
}
