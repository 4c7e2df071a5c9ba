//! Each way in which another writer can change a child.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Service;
use keyq_testkit::Proxy;
use kube::api::{Patch, PatchParams};

use super::*;

/// Changes an object as `kubectl edit` does: a whole list at a time, under a manager's name.
async fn edit_as(manager: &str, api: &Objects, name: &str, patch: Value) {
    let params = PatchParams { field_manager: Some(manager.into()), ..Default::default() };
    api.patch(name, &params, &Patch::Merge(patch)).await.unwrap();
}

#[tokio::test]
async fn a_list_item_whose_key_was_edited_is_put_back_and_can_be_changed_later() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {services: [{name: plain, port: '{{ .spec.port }}'}], custom: [{apiVersion: v1,
            kind: Service, metadata: {name: named}, spec: {ports: [{name: web, port: '{{ .spec.port }}'}]}}]}}",
    );
    let services = world.api::<Service>();
    let has = async |name, wanted: &[u16]| {
        until(&services, name, &format!("has the ports {wanted:?}"), |service| {
            let ports = service["spec"]["ports"].as_array().unwrap().iter();
            let mut ports: Vec<_> =
                ports.map(|port| port["port"].as_u64().unwrap() as u16).collect();
            ports.sort();
            ports == wanted
        })
        .await;
    };
    world.owners.put("a", json!({"spec": {"port": 80}})).await;
    world.ready("a", "Reconciled").await;
    let edit = async |name, ports| {
        edit_as("a-person", &services, name, json!({"spec": {"ports": ports}})).await
    };
    edit("plain", json!([{"port": 81}])).await;
    has("plain", &[80]).await;
    // It looks nothing like keyq's, so only the server's refusal tells that it is in the way.
    edit("plain", json!([{"port": 53, "protocol": "UDP", "name": "dns"}])).await;
    has("plain", &[80]).await;
    edit("named", json!([{"name": "web", "port": 81}, {"name": "theirs", "port": 9000}])).await;
    has("named", &[80, 9000]).await;

    world.owners.edit("a", json!({"spec": {"port": 90}})).await;
    has("plain", &[90]).await;
    has("named", &[90, 9000]).await;
    world.ready("a", "Reconciled").await;
}

#[tokio::test]
async fn a_union_is_put_back_and_what_others_only_added_stays() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {custom: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: d},
            spec: {replicas: '{{ .spec.replicas }}', strategy: {type: Recreate}, selector: {matchLabels: {a: b}},
                template: {metadata: {labels: {a: b}}, spec: {volumes: [{name: v, emptyDir: {medium: Memory}}],
                    containers: [{name: app, image: a, ports: [{containerPort: 80}], env: [{name: A, value: x}],
                        readinessProbe: {httpGet: {port: 80}}}]}}}}]}}",
    );
    let deployments = world.api::<Deployment>();
    world.owners.put("a", json!({"spec": {"replicas": 0}})).await;
    world.ready("a", "Reconciled").await;

    let mut spec = present(&deployments, "d").await["spec"].take();
    let pod = &mut spec["template"]["spec"];
    pod["containers"][0]["env"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "THEIRS", "value": "y"}));
    pod["containers"].as_array_mut().unwrap().push(json!({"name": "sidecar", "image": "b"}));
    spec["minReadySeconds"] = 5.into();
    edit_as("an-injector", &deployments, "d", json!({"spec": spec})).await;
    let wanted = present(&deployments, "d").await["spec"].take();

    let from = json!({"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    for (place, value) in [
        ("/template/spec/containers/0/env/0", from),
        ("/template/spec/containers/0/readinessProbe", json!({"tcpSocket": {"port": 81}})),
        ("/template/spec/containers/0/ports/0/containerPort", json!(81)),
        ("/template/spec/volumes/0", json!({"name": "v", "hostPath": {"path": "/a"}})),
        ("/strategy", json!({"type": "RollingUpdate"})),
    ] {
        let mut spec = wanted.clone();
        *spec.pointer_mut(place).unwrap() = value;
        edit_as("a-person", &deployments, "d", json!({"spec": spec})).await;
        until(&deployments, "d", &format!("has {place} back"), |now| now["spec"] == wanted).await;
    }

    // A manifest that is invalid by itself costs the others nothing, then or later.
    edit_as("a-person", &deployments, "d", json!({"spec": {"paused": true}})).await;
    world.owners.edit("a", json!({"spec": {"replicas": -1}})).await;
    world.ready("a", "Rejected").await;
    world.owners.edit("a", json!({"spec": {"replicas": 1}})).await;
    let spec =
        until(&deployments, "d", "has 1", |d| d["spec"]["replicas"] == 1).await["spec"].take();
    assert_eq!((&spec["paused"], &spec["minReadySeconds"]), (&json!(true), &json!(5)));
    assert_eq!(spec["template"], wanted["template"]);
}

#[tokio::test]
async fn a_child_that_was_made_immutable_is_reported_and_comes_back_when_deleted() {
    let Some(mut world) = World::new().await else { return };
    world.run("operatorBox: {onReconcile: {configMaps: [{name: m, data: {a: ours}}]}}");
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    world.maps().edit("m", json!({"data": {"a": "theirs"}, "immutable": true})).await;
    let message = ready(&world.ready("a", "Rejected").await)["message"].to_string();
    assert!(message.contains("field is immutable") && message.contains("delete"), "{message}");
    world.maps().remove("m").await;
    until(&world.maps(), "m", "is made anew", |map| map["data"]["a"] == "ours").await;
}

#[tokio::test]
async fn a_fight_is_slowed_and_names_the_other_manager_while_other_children_are_repaired() {
    let Some(mut world) = World::new().await else { return };
    world.configure(
        "operatorBox: {onReconcile: {configMaps: [{name: m, data: {a: ours}}, {name: calm, data: {a: ours}}]}}",
    );
    let proxy = Proxy::new(&world.cluster);
    world.start_behind(&proxy, &[]);
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    let maps = world.maps();
    let repaired =
        async |name| until(&maps, name, "is repaired", |m| m["data"]["a"] == "ours").await;
    for _ in 0..7 {
        edit_as("a-rival", &maps, "m", json!({"data": {"a": "theirs"}})).await;
        repaired("m").await;
    }
    let event = world.events("a").await.remove(0);
    assert_eq!(event["reason"], "Contested");
    assert!(event["message"].as_str().unwrap().starts_with("the field manager `a-rival`"));
    assert!(world.file("log").contains("a-rival"));
    let applies = proxy.calls(|call| call.is_write() && call.names("m"));
    assert_eq!(applies.len(), 8);
    // Only the least that keyq waits is certain, however slow the machine.
    assert!((applies[7].at - applies[5].at).as_secs() >= 3);

    maps.remove("calm").await;
    repaired("calm").await;
    world.ready("a", "Reconciled").await;
    assert_eq!(world.count("failed", "a"), 0);
}

#[tokio::test]
async fn replicas_that_go_blank_stay_as_they_are_and_are_then_left_to_others() {
    let Some(mut world) = World::new().await else { return };
    world.run("operatorBox: {onReconcile: {deployments: [{image: '{{ .spec.image }}', replicas: '{{ .spec.n }}'}]}}");
    let deployments = world.api::<Deployment>();
    world.owners.put("a", json!({"spec": {"image": "one", "n": 3}})).await;
    world.ready("a", "Reconciled").await;
    for (spec, scaled, count) in [
        (json!({"n": null}), None, 3),
        (json!({"image": "two"}), None, 3),
        (json!({"image": "three"}), Some(0), 0),
    ] {
        if let Some(count) = scaled {
            deployments.edit("a-deployment", json!({"spec": {"replicas": count}})).await;
        }
        world.owners.edit("a", json!({"spec": spec})).await;
        world.ready("a", "Reconciled").await;
        assert_eq!(present(&deployments, "a-deployment").await["spec"]["replicas"], count);
    }
}

#[tokio::test]
async fn a_status_is_written_after_the_crd_gains_the_subresource() {
    let Some(world) = World::new().await else { return };
    let (cluster, resource) = (world.cluster.clone(), world.resource.clone());
    let set_subresources = async |to: Value| {
        let patch = json!([{"op": "add", "path": "/spec/versions/0/subresources", "value": to}]);
        let name = format!("{}.{}", resource.plural, resource.group);
        let arguments = ["patch", "crd", &name, "--type=json", "-p", &patch.to_string()];
        cluster.kubectl(&arguments, "").await.unwrap();
        wait_until("it is served so", async || {
            let found = cluster.client().list_api_group_resources(&resource.api_version).await;
            let owners = cluster.api(&world.namespace, &resource);
            found.unwrap().resources.len() == 1 + usize::from(to != json!({}))
                && owners.get_status("a").await.is_ok() == (to != json!({}))
        })
        .await;
    };
    world.owners.put("a", json!({"spec": {"n": 1}})).await;
    set_subresources(json!({})).await;
    let mut operator = World::with(cluster.clone(), world.namespace.clone(), resource.clone());
    operator.run(
        "operatorBox: {preReconcile: {sentinels: [{name: n, changed: spec.n}], enqueueGate: {sentinels: [n]}},
            status: {fields: [{path: n, value: '{{ .spec.n }}'}]}}",
    );
    until(&world.owners, "a", "has 1", |a| a["status"]["n"] == "1").await;
    set_subresources(json!({"status": {}})).await;
    world.owners.edit("a", json!({"spec": {"n": 2}})).await;
    assert_eq!(world.ready("a", "Reconciled").await["status"]["n"], "2");
}
