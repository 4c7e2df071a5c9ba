use k8s_openapi::ByteString;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use keyq_testkit::wait_until;
use kube::api::ApiResource;
use serde_json::{Value, json};

use super::{World, absent, find, present, ready, until};

#[tokio::test]
async fn text_arrives_in_every_kind_of_child_as_that_very_text() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {
            configMaps: [{data: {a: '{{ .spec.text }}', n: '{{ .spec.n }}', v: 1.10}}],
            secrets: [{data: {a: '{{ .spec.text }}'}}],
            deployments: [{image: a, replicas: 0, env: [{name: A, value: '{{ .spec.text }}'},
                {name: N, value: '{{ .spec.n }}'}], annotations: {a: '<{{ .spec.text }}>'}}],
            custom: [{apiVersion: v1, kind: ConfigMap, metadata: {name: custom, labels: {n: '{{ .spec.n }}'}},
                data: '{{ .spec.all }}', immutable: '{{ .spec.no }}'}]},
            status: {fields: [{path: echo, value: '{{ .spec.text }}'}]}}",
    );
    let text = "a\": 'b'\nkind: Secret\n---\n{{ .metadata.uid }} \\n \u{1f980}\t#";
    let spec = json!({"text": text, "n": 7, "no": false, "all": {"a": text, "b": true}});
    world.owners.put("a", json!({"spec": spec})).await;
    assert_eq!(world.ready("a", "Reconciled").await["status"]["echo"], text);

    assert_eq!(
        present(&world.maps(), "a-configmap").await["data"],
        json!({"a": text, "n": "7", "v": "1.10"})
    );
    assert_eq!(
        present(&world.api::<Secret>(), "a-secret").await["data"]["a"],
        json!(ByteString(text.into()))
    );
    let deployment = present(&world.api::<Deployment>(), "a-deployment").await;
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["env"],
        json!([{"name": "A", "value": text}, {"name": "N", "value": "7"}])
    );
    assert_eq!(deployment["metadata"]["annotations"]["a"], format!("<{text}>"));
    let custom = present(&world.maps(), "custom").await;
    assert_eq!(custom["data"], json!({"a": text, "b": "true"}));
    assert_eq!(
        (&custom["immutable"], &custom["metadata"]["labels"]["n"]),
        (&json!(false), &json!("7"))
    );
}

#[tokio::test]
async fn a_bad_value_fails_its_own_resource_and_says_why() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {deployments: [{name: '{{ .spec.name }}', image: a,
            replicas: '{{ .spec.replicas }}'}]}}",
    );
    let cases = [
        (
            "words",
            json!({"replicas": "many"}),
            "TemplateFailed",
            "deployments[0]: spec.replicas: \"many\" is not a number",
        ),
        ("negative", json!({"replicas": -1}), "Rejected", "must be greater than or equal to 0"),
        ("slash", json!({"name": "a/b"}), "TemplateFailed", "\"a/b\" is not a name"),
    ];
    for (name, spec, ..) in &cases {
        world.owners.put(name, json!({"spec": spec})).await;
    }
    world.owners.put("good", json!({"spec": {"replicas": 0}})).await;
    world.ready("good", "Reconciled").await;

    for (name, _, reason, cause) in cases {
        let failed = world.ready(name, reason).await;
        assert_eq!(ready(&failed)["status"], "False");
        assert!(ready(&failed)["message"].as_str().unwrap().contains(cause), "{failed}");

        wait_until("it has been retried", async || world.count("failed", name) > 3).await;
        let events = world.events(name).await;
        assert_eq!(events.len(), 1, "a retry that fails the same way adds no Event");
        assert_eq!((&events[0]["type"], &events[0]["reason"]), (&json!("Warning"), &json!(reason)));
        assert_eq!(events[0]["message"], ready(&failed)["message"]);

        world.owners.edit(name, json!({"spec": {"replicas": 0, "name": null}})).await;
        assert_eq!(ready(&world.ready(name, "Reconciled").await)["status"], "True");
    }
}

#[tokio::test]
async fn an_object_that_keyq_does_not_own_is_neither_taken_over_nor_deleted() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {configMaps: [{name: '{{ .spec.map }}', data: {by: '{{ .metadata.name }}'},
            when: [{field: spec.map, exists: true}]}]}}",
    );
    let maps = world.maps();
    maps.put("strangers", json!({"data": {"by": "a person"}})).await;
    world.owners.put("first", json!({"spec": {"map": "shared"}})).await;
    world.ready("first", "Reconciled").await;

    // A duplicate of a child, with its labels, annotations and owner.
    let mut copy = present(&maps, "shared").await;
    copy["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|key, _| ["labels", "annotations", "ownerReferences"].contains(&&**key));
    maps.put("copy", copy).await;

    let all = async || {
        [find(&maps, "strangers").await, find(&maps, "shared").await, find(&maps, "copy").await]
    };
    let before = all().await;
    world.owners.put("second", json!({})).await;
    for map in ["strangers", "shared"] {
        world.owners.edit("second", json!({"spec": {"map": map}})).await;
        let refused = world.ready("second", "NotOwned").await;
        assert!(ready(&refused)["message"].as_str().unwrap().contains(map));
        world.owners.edit("second", json!({"spec": {"map": null}})).await;
        world.ready("second", "Reconciled").await;
    }
    assert_eq!(all().await, before);

    world.owners.edit("first", json!({"spec": {"map": null}})).await;
    absent(&maps, "shared").await;
    world.ready("first", "Reconciled").await;
    assert_eq!(all().await, [before[0].clone(), None, before[2].clone()]);
}

#[tokio::test]
async fn on_create_leaves_a_child_alone_unless_it_says_reconcile() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onCreate: {configMaps: [{name: once, data: &d {n: '{{ .spec.n }}'}},
            {name: kept, data: *d, reconcile: true}, {name: both, data: {n: first}}]},
            onReconcile: {configMaps: [{name: both, data: *d}]}}",
    );
    let maps = world.maps();
    let values = async || {
        let value = async |name| present(&maps, name).await["data"]["n"].clone();
        [value("once").await, value("kept").await, value("both").await]
    };
    world.owners.put("a", json!({"spec": {"n": 1}})).await;
    world.ready("a", "Reconciled").await;
    world.owners.edit("a", json!({"spec": {"n": 2}})).await;
    world.ready("a", "Reconciled").await;
    assert_eq!(values().await, ["1", "2", "2"]);
    maps.remove("once").await;
    assert_eq!(values().await, ["2", "2", "2"]);
}

#[tokio::test]
async fn a_child_or_a_field_that_is_no_longer_wanted_goes_even_across_a_restart() {
    let Some(mut world) = World::new().await else { return };
    let controller = "operatorBox: {onReconcile: {configMaps: [
        {name: '{{ .spec.name }}'}, {name: data, data: '{{ .spec.data }}'},
        {name: optional, or: [{field: spec.a, equals: true}, {field: spec.b, equals: true}]}]}}";
    world.run(controller);
    let maps = world.maps();
    world
        .owners
        .put("a", json!({"spec": {"name": "old", "b": true, "data": {"x": "1", "y": "2"}}}))
        .await;
    world.ready("a", "Reconciled").await;
    assert!(find(&maps, "optional").await.is_some() && find(&maps, "old").await.is_some());

    world.stop();
    maps.edit("data", json!({"data": {"theirs": "3"}})).await;
    world.owners.edit("a", json!({"spec": {"name": "new", "b": false, "data": {"y": null}}})).await;
    world.run(controller);
    world.ready("a", "Reconciled").await;
    assert!(find(&maps, "optional").await.is_none() && find(&maps, "old").await.is_none());
    assert!(find(&maps, "new").await.is_some());
    assert_eq!(present(&maps, "data").await["data"], json!({"x": "1", "theirs": "3"}));
}

#[tokio::test]
async fn a_child_that_loses_its_marks_gets_them_back() {
    let Some(mut world) = World::new().await else { return };
    world.run("operatorBox: {onReconcile: {configMaps: [{name: m}]}}");
    world.owners.put("a", json!({})).await;
    let made = present(&world.maps(), "m").await;
    for field in ["labels", "annotations", "ownerReferences"] {
        world.maps().edit("m", json!({"metadata": {field: null}})).await;
        until(&world.maps(), "m", "is whole", |map| {
            map["metadata"][field] == made["metadata"][field]
        })
        .await;
    }
}

#[tokio::test]
async fn a_target_replaces_the_children_whole_and_a_child_can_read_another() {
    let Some(mut world) = World::new().await else { return };
    let part = world.cluster.install_crd("Part").await;
    world.run(&format!(
        "operatorBox: {{onReconcile: {{configMaps: [{{name: base}}]}}}},
        serve: {{target: {{other: {{operatorBox: {{onReconcile: {{
            configMaps: [{{name: reader, data: {{size: '{{{{ .children.part.spec.size }}}}'}}}}],
            custom: [{{apiVersion: {}, kind: Part, spec: {{size: '{{{{ .spec.size }}}}', list: '{{{{ .spec.list }}}}',
                missing: '{{{{ .spec.none }}}}'}}}}]}}}}}}}}}}",
        part.api_version
    ));
    world.owners.put("a", json!({"spec": {"size": 3, "list": [1, {"a": "b"}]}})).await;
    present(&world.maps(), "base").await;
    let alias = json!({"orkestra.orkspace.io/serve-alias": "other"});
    world.owners.edit("a", json!({"metadata": {"annotations": alias}})).await;
    absent(&world.maps(), "base").await;
    assert_eq!(present(&world.maps(), "reader").await["data"]["size"], "3");
    let made = present(&world.cluster.api(&world.namespace, &part), "a-part").await;
    assert_eq!(made["spec"], json!({"size": 3, "list": [1, {"a": "b"}]}));
}

#[tokio::test]
async fn a_deployment_without_replicas_can_be_scaled_by_others() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {deployments: [{image: '{{ .spec.image }}', replicas: '{{ .spec.replicas }}',
            resources: {requests: {cpu: 0.5, memory: '{{ .spec.memory }}'}}}]}}",
    );
    let deployments = world.api::<Deployment>();
    world.owners.put("a", json!({"spec": {"image": "one"}})).await;
    world.ready("a", "Reconciled").await;
    deployments.edit("a-deployment", json!({"spec": {"replicas": 0}})).await;
    world.owners.edit("a", json!({"spec": {"image": "two"}})).await;
    world.ready("a", "Reconciled").await;
    let spec = &present(&deployments, "a-deployment").await["spec"];
    let container = &spec["template"]["spec"]["containers"][0];
    assert_eq!((&spec["replicas"], &container["image"]), (&json!(0), &json!("two")));
    assert_eq!(container["resources"], json!({"requests": {"cpu": "500m"}}));
    assert_eq!(container["ports"], Value::Null);
}

#[tokio::test]
async fn children_of_their_owners_kind_end_after_three_generations_and_a_copy_starts_afresh() {
    let Some(mut world) = World::new().await else { return };
    world.run(&format!(
        "operatorBox: {{onReconcile: {{custom: [{{apiVersion: {}, kind: Web}}]}},
            onDelete: {{configMaps: [{{}}]}}}}",
        world.resource.api_version
    ));
    world.owners.put("a", json!({})).await;
    world.ready("a-web-web", "Reconciled").await;
    let last = world.ready("a-web-web-web", "TooDeep").await;
    assert_eq!(find(&world.owners, "a-web-web-web-web").await, None);

    let marks = json!({"annotations": last["metadata"]["annotations"]});
    world.owners.put("copy", json!({"metadata": marks})).await;
    present(&world.owners, "copy-web").await;

    world.owners.remove("a-web-web-web").await;
    until(&world.owners, "a-web-web-web", "has gone, and is made again", |again| {
        again["metadata"]["uid"] != last["metadata"]["uid"]
    })
    .await;
    assert_eq!(find(&world.maps(), "a-web-web-web-configmap").await, None);
}

#[tokio::test]
async fn a_child_of_its_owners_kind_has_children_of_its_own() {
    let Some(mut world) = World::new().await else { return };
    world.run(&format!(
        "operatorBox: {{onReconcile: {{configMaps: [{{}}], custom: [{{apiVersion: {}, kind: Web,
            when: [{{field: spec.role, equals: primary}}]}}]}}}}",
        world.resource.api_version
    ));
    world.owners.put("a", json!({"spec": {"role": "primary"}})).await;
    world.ready("a-web", "Reconciled").await;
    assert!(find(&world.maps(), "a-web-configmap").await.is_some());
}

#[tokio::test]
async fn an_object_cannot_send_its_child_into_a_restricted_namespace() {
    let Some(mut world) = World::new().await else { return };
    let (shut, open) = (world.cluster.namespace().await, world.cluster.namespace().await);
    world.run(&format!(
        "allowedNamespaces: [{}], restrictedNamespaces: [{shut}],
            operatorBox: {{onReconcile: {{configMaps: [{{name: m, namespace: '{{{{ .spec.ns }}}}'}}]}}}}",
        world.namespace
    ));
    let maps = |namespace| world.cluster.api(namespace, &ApiResource::erase::<ConfigMap>(&()));
    world.owners.put("a", json!({"spec": {"ns": shut}})).await;
    let refused = world.ready("a", "NamespaceRestricted").await;
    assert!(ready(&refused)["message"].as_str().unwrap().contains("`restrictedNamespaces`"));
    assert_eq!(find(&maps(&shut), "m").await, None);
    world.owners.edit("a", json!({"spec": {"ns": open}})).await;
    present(&maps(&open), "m").await;
}

#[tokio::test]
async fn an_env_that_one_template_gives_is_converted_like_one_that_is_written_out() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {deployments: [{image: a, replicas: 0, env: '{{ .spec.env }}'}],
            custom: [{apiVersion: v1, kind: Pod, spec: {containers: '{{ .spec.containers }}'}}]}}",
    );
    let from = json!({"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}});
    let env = |a, b| json!([{"name": "A", "value": a}, {"name": "B", "value": b}, {"name": "C", "valueFrom": from}]);
    let (list, expected) = (env(json!(1), json!(true)), env(json!("1"), json!("true")));
    let map = json!({"A": 1, "B": {"value": true}, "C": {"valueFrom": from}});
    let containers = json!([{"name": "app", "image": "a", "args": [1], "env": list}]);
    for (name, env, expected) in
        [("map", &map, &expected), ("list", &list, &expected), ("none", &Value::Null, &Value::Null)]
    {
        world.owners.put(name, json!({"spec": {"env": env, "containers": containers}})).await;
        world.ready(name, "Reconciled").await;
        let made = present(&world.api::<Deployment>(), &format!("{name}-deployment")).await;
        assert_eq!(&made["spec"]["template"]["spec"]["containers"][0]["env"], expected);
    }
    let container = &present(&world.api::<Pod>(), "map-pod").await["spec"]["containers"][0];
    assert_eq!((&container["env"], &container["args"]), (&expected, &json!(["1"])));

    world.owners.put("word", json!({"spec": {"env": "A=1"}})).await;
    let failed = world.ready("word", "TemplateFailed").await;
    assert!(ready(&failed)["message"].as_str().unwrap().contains("is not a map or a list"));
}
