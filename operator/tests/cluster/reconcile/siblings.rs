//! Several controllers in one file, at work on the same objects.

use keyq_testkit::wait_until;
use serde_json::json;

use super::{KEYQ, World, present, until};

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
