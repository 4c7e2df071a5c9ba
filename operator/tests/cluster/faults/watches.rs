//! Watches that fail, and what the operator shows of that.

use keyq_testkit::{Call, refusal, wait_until};
use serde_json::{Value, json};

use super::Scene;
use crate::operator::{Running, output};
use crate::scrape::{get, metric};

fn watches_webs(call: &Call) -> bool {
    call.is_watch() && call.names("webs")
}

/// Waits until the log, `/readyz` and `explain` all give `cause`, while `/healthz` stays up.
async fn shows(scene: &Scene, keyq: &Running, cause: &str) {
    keyq.process.says("a watch is not working").await;
    keyq.process.says(cause).await;
    wait_until("/readyz gives the cause", async || {
        let (status, text) = get(&keyq.address, "/readyz").await;
        status == 503 && text.contains(cause)
    })
    .await;
    let key = format!("{}/a", scene.namespace);
    let explained = output(&scene.cluster, &["explain", &key, "--address", &keyq.address]).await;
    assert!(explained.contains(cause), "{explained}");
    assert_eq!(get(&keyq.address, "/healthz").await.0, 200);
}

#[tokio::test]
async fn an_outage_shows_in_the_servers_words_and_leaves_the_process_healthy() {
    let Some(scene) = Scene::new().await else { return };
    let keyq = scene.run(&[]).await;
    let outage = scene.proxy.answer(refusal(503, "down for repairs"), |_| true);
    scene.proxy.cut();
    scene.put("a", "meanwhile").await;
    shows(&scene, &keyq, "503: down for repairs").await;
    drop(outage);
    scene.is_copied("a", "meanwhile").await;
    keyq.readiness_is(200).await;
}

#[tokio::test]
async fn a_version_that_is_no_longer_served_shows_until_it_is_served_again() {
    let Some(scene) = Scene::new().await else { return };
    let keyq = scene.run(&[]).await;
    scene.edit_crd("served", json!(false)).await;
    shows(&scene, &keyq, "is its CRD installed?").await;
    scene.edit_crd("served", json!(true)).await;
    keyq.readiness_is(200).await;
}

#[tokio::test]
async fn an_error_in_every_stream_is_got_past_by_a_list() {
    let Some(scene) = Scene::new().await else { return };
    let _keyq = scene.run(&[]).await;
    let status: Value = serde_json::from_str(refusal(500, "cannot decode").body()).unwrap();
    let error = json!({"type": "ERROR", "object": status}).to_string();
    let _broken = scene.proxy.rewrite(move |_| error.clone(), watches_webs);
    scene.put("a", "listed").await;
    scene.is_copied("a", "listed").await;
}

#[tokio::test]
async fn a_watch_from_the_servers_future_is_noticed() {
    let Some(scene) = Scene::new().await else { return };
    let from_the_future = |line: &str| {
        let mut list: Value = serde_json::from_str(line).unwrap();
        list["metadata"]["resourceVersion"] = json!("900000000000");
        list.to_string()
    };
    let before_the_restore = scene.proxy.rewrite(from_the_future, |call| call.is_list_of("webs"));
    let keyq = scene.run(&[]).await;
    wait_until("it watches", async || !scene.proxy.calls(watches_webs).is_empty()).await;
    drop(before_the_restore);
    scene.proxy.cut();
    scene.put("a", "restored").await;
    scene.is_copied("a", "restored").await;
    assert!(metric(&keyq.address, "keyq_watch_relists_total Web").await > 0.0);
}

#[tokio::test]
async fn a_default_that_the_crd_gains_is_reconciled() {
    let Some(scene) = Scene::new().await else { return };
    scene.webs.put("a", json!({"spec": {}})).await;
    let keyq = scene.run(&[]).await;
    wait_until("it is reconciled", async || {
        scene.webs.get("a").await.unwrap().data["status"].is_object()
    })
    .await;
    let text = json!({"type": "string", "default": "by default"});
    let spec = json!({"type": "object", "properties": {"text": text}});
    // The server then ends the watch, and has no history from before the edit.
    scene.edit_crd("schema/openAPIV3Schema/properties", json!({"spec": spec})).await;
    scene.is_copied("a", "by default").await;
    assert!(metric(&keyq.address, "keyq_watch_relists_total Web").await > 0.0);
}
