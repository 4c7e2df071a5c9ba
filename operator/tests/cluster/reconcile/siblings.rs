//! Several controllers in one file, at work on the same objects.

use std::sync::Arc;

use keyq_testkit::wait_until;
use serde_json::json;

use super::embedded::{embed, ticking};
use super::{KEYQ, World, absent, api_types, find, present, until};

#[tokio::test]
async fn a_child_of_another_controller_is_refused_until_that_one_stops_running() {
    let Some(mut world) = World::new().await else { return };
    let controller = |name: &str, enabled: bool| {
        let children = json!({"configMaps": [{"data": {"by": name}}]});
        let operator_box = json!({"onReconcile": children, "status": {"conditions": false}});
        json!({"enabled": enabled, "operatorBox": operator_box})
    };
    world.configure_all(json!({"one": controller("one", true)}));
    world.start(KEYQ);
    world.owners.put("a", json!({})).await;
    let made = present(&world.maps(), "a-configmap").await;

    world.configure_all(json!({"one": controller("one", true), "two": controller("two", true)}));
    world.start(KEYQ);
    wait_until("the second is refused", async || {
        let mut lines = world.printed().into_iter();
        lines.any(|line| line.to_string().contains("belongs to the controller `one`"))
    })
    .await;
    assert_eq!(present(&world.maps(), "a-configmap").await, made);

    world.configure_all(json!({"one": controller("one", false), "two": controller("two", true)}));
    world.start(KEYQ);
    until(&world.maps(), "a-configmap", "is taken over", |map| map["data"]["by"] == "two").await;
}

#[tokio::test]
async fn a_shared_finalizer_does_not_let_the_object_go_before_the_slower_controller_is_done() {
    let Some(mut world) = World::new().await else { return };
    let controller = |hooks| {
        json!({"operatorBox": {"finalizers": ["a.example/shared"], "reconciler": {"hooks": hooks},
            "status": {"conditions": false}}})
    };
    let (quick, slow) = (controller(json!({})), controller(json!({"function": "tick"})));
    world.configure_all(json!({"quick": quick, "slow": slow}));
    embed(&world, ticking(&Arc::default()), world.cluster.client());
    world.owners.put("a", json!({})).await;
    until(&world.owners, "a", "is held by both", |a| a["metadata"]["finalizers"][2].is_string())
        .await;
    world.owners.remove("a").await;
    until(&world.owners, "a", "is held by the slow one", |a| {
        a["metadata"]["finalizers"] == json!(["keyq.dev/cleanup-slow"])
    })
    .await;

    // It still knows its own finalizer once it shares none.
    world.configure_all(json!({"slow": quick}));
    world.start(KEYQ);
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn two_controllers_that_make_each_others_kind_stop_after_three_rounds() {
    let Some(mut world) = World::new().await else { return };
    let part = world.cluster.install_crd("Part").await;
    let makes = |kind: &kube::api::ApiResource| json!({"onReconcile": {"custom": [{"apiVersion": kind.api_version, "kind": kind.kind}]}});
    world.configure_all(json!({
        "web": {"operatorBox": makes(&part)},
        "part": {"apiTypes": api_types(&part), "operatorBox": makes(&world.resource)},
    }));
    world.start(KEYQ);
    world.owners.put("a", json!({})).await;
    let last = format!("a{}", "-part-web".repeat(3));
    world.ready(&last, "TooDeep").await;
    let parts = world.cluster.api(&world.namespace, &part);
    assert_eq!(find(&parts, &format!("{last}-part")).await, None);
}

#[tokio::test]
async fn on_delete_reads_a_child_that_was_made_under_the_controllers_old_name() {
    let Some(mut world) = World::new().await else { return };
    let mut operator_box = json!({"onCreate": {"configMaps": [{"data": {"n": "1"}}]}});
    world.configure_all(json!({"old": {"operatorBox": operator_box}}));
    world.start(KEYQ);
    world.owners.put("a", json!({})).await;
    present(&world.maps(), "a-configmap").await;

    let backup = json!({"name": "backup", "data": {"n": "{{ .children.configMap.data.n }}"}});
    operator_box["onDelete"] = json!({"configMaps": [backup]});
    world.configure_all(json!({"new": {"operatorBox": operator_box}}));
    world.start(KEYQ);
    until(&world.owners, "a", "is held", |a| a["metadata"]["finalizers"].is_array()).await;
    world.owners.remove("a").await;
    assert_eq!(present(&world.maps(), "backup").await["data"]["n"], "1");
}
