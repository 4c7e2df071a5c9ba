//! Only what a configuration reads is asked for.

use k8s_openapi::api::core::v1::{Pod, Secret};
use keyq_testkit::{Call, Proxy};

use super::*;

fn is_for_metadata(call: &Call) -> bool {
    call.headers
        .get("accept")
        .is_some_and(|accept| accept.to_str().unwrap().contains("PartialObjectMetadata"))
}

#[tokio::test]
async fn the_server_does_the_selecting_and_sends_data_only_where_it_is_read() {
    let Some(mut world) = World::new().await else { return };
    let namespace = world.namespace.clone();
    let watches = format!(
        "preReconcile: {{reconcileGate: {{eventAware: true}}}}, observe: {{
            watch: [{{apiVersion: v1, kind: Secret, namespace: {namespace}, keyFrom: {{label: web}},
                    labelSelector: {{tier: front}}, enqueueGate: {{when: [{{field: metadata.name, prefix: db}}]}}}},
                {{apiVersion: v1, kind: Secret, namespace: {namespace}, name: read, keyFrom: {{name: a}},
                    enqueueGate: {{when: [{{field: data.on, exists: true}}]}}}}],
            events: {{down: {{namespace: {namespace}, type: Warning, reason: 'Down,Out', reportingController: probe,
                regarding: {{apiVersion: v1, kind: Pod, name: p, namespace: {namespace}}}, keyFrom: {{name: a}}}}}}}}"
    );
    world.configure(&format!(
        "enrich: [pods, events], operatorBox: {{{watches},
            onReconcile: {{deployments: [{{image: a, replicas: 0}}], services: [{{port: 80, selector: {{a: b}}}}]}},
            status: {{fields: [{{path: pods, value: '{{{{ podCount .children.deployment }}}}'}}]}}}}"
    ));
    let proxy = Proxy::new(&world.cluster);
    world.start_behind(&proxy, &[]);
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;

    let selector = |call: &Call, name| {
        let query = form_urlencoded::parse(call.uri.query().unwrap_or_default().as_bytes());
        query.into_owned().find(|(key, _)| key == name).unwrap_or_default().1
    };
    for call in proxy.calls(|call| call.names("secrets")) {
        let asked = (
            is_for_metadata(&call),
            selector(&call, "labelSelector"),
            selector(&call, "fieldSelector"),
        );
        let wanted = [
            (true, "tier=front".into(), "".into()),
            (false, "".into(), "metadata.name=read".into()),
        ];
        assert!(wanted.contains(&asked), "{asked:?}");
    }
    for call in proxy.calls(|call| call.names("events")) {
        assert!(
            selector(&call, "fieldSelector").contains("involvedObject.kind=Pod"),
            "{}",
            call.uri
        );
    }
    let pods = proxy.calls(|call| call.names("pods"));
    assert!(
        !pods.is_empty()
            && pods.iter().all(|call| selector(call, "labelSelector").contains("deployment"))
    );

    // Without children, only these watches can wake it.
    world.run(&format!("operatorBox: {{{watches}}}"));
    wait_until("it has started", async || world.count("reconciled", "a") == 1).await;
    let secrets = world.api::<Secret>();
    secrets.put("db-other", json!({"metadata": {"labels": {"web": "a"}}})).await;
    secrets.put("db", json!({"metadata": {"labels": {"web": "a", "tier": "front"}}})).await;
    secrets.put("read", json!({"data": {"on": "MQ=="}})).await;
    let about = json!({"apiVersion": "v1", "kind": "Pod", "name": "p", "namespace": namespace});
    let event = json!({"type": "Warning", "reason": "Down,Out", "reportingComponent": "probe", "involvedObject": about});
    world.api::<Event>().put("down", event).await;
    wait_until("each has woken it", async || world.count("reconciled", "a") == 4).await;
}

#[tokio::test]
async fn orkestras_functions_read_a_childs_pods_and_warnings() {
    let Some(mut world) = World::new().await else { return };
    let functions =
        ["podNames", "podMaxRestarts", "podContainerReasons", "hasWarnings", "allReplicasReady"];
    let fields = functions
        .map(|name| format!("{{path: {name}, value: '{{{{ {name} .children.service }}}}'}}"));
    world.configure(&format!(
        "enrich: [pods, events], operatorBox: {{onReconcile: {{services: [{{port: 80, selector: {{a: b}}}}]}},
            status: {{fields: [{}]}}}}",
        fields.join(", ")
    ));
    let pods = world.api::<Pod>();
    let state = |name, restarts, state| json!({"name": name, "image": "a", "imageID": "", "ready": false, "restartCount": restarts, "state": state});
    let (waiting, killed) = (
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
        json!({"terminated": {"reason": "OOMKilled", "exitCode": 137}}),
    );
    for (name, restarts) in [("p", 2), ("q", 3)] {
        let containers = ["a", "b"].map(|name| json!({"name": name, "image": "a"}));
        let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": containers}});
        let uid = pods.put(name, pod).await.metadata.uid;
        let states = [state("a", restarts, &waiting), state("b", 1, &killed)];
        pods.edit_status(name, json!({"containerStatuses": states})).await;
        let about = json!({"namespace": world.namespace, "uid": uid});
        world.api::<Event>().put(name, json!({"type": "Warning", "involvedObject": about})).await;
    }
    world.start(KEYQ);
    world.owners.put("a", json!({})).await;
    let status = world.ready("a", "Reconciled").await["status"].take();
    let shown = functions.map(|name| status[name].as_str().unwrap());
    assert_eq!(shown, ["p, q", "4", "CrashLoopBackOff, OOMKilled", "true", "false"]);
}
