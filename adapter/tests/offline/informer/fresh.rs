//! Waiting until a cache shows what the server has, on a paused clock.

use std::time::Duration;

use keyq_kube::informer::Informer;
use serde_json::json;
use tokio::task::JoinHandle;

use super::{
    rig::{start, watching},
    stand_in::{web, webs},
};

fn catch_up(informer: &Informer) -> JoinHandle<()> {
    let informer = informer.clone();
    tokio::spawn(async move { informer.catch_up().await })
}

async fn has_ended(task: &JoinHandle<()>) -> bool {
    tokio::time::sleep(Duration::from_secs(1)).await;
    task.is_finished()
}

#[tokio::test(start_paused = true)]
async fn a_quiet_kind_has_caught_up_without_a_bookmark() {
    let (mut server, informer, _log, _watch) = watching().await;
    let task = catch_up(&informer);
    server.list().await.refuse(500);
    let list = server.list().await;
    assert!(list.request.headers()["accept"].to_str().unwrap().contains("PartialObjectMetadata"));
    assert_eq!(list.parameter("resourceVersion"), None);
    list.page(&[web("a", "1", 1)], "900", "");
    assert!(has_ended(&task).await);
}

#[tokio::test(start_paused = true)]
async fn catching_up_waits_for_the_watch_to_bring_each_edit_and_deletion() {
    let (mut server, informer, mut log, watch) = watching().await;
    let task = catch_up(&informer);
    server.list().await.page(&[web("b", "2", 3)], "900", "");
    for (verb, object) in
        [("ADDED", web("b", "2", 2)), ("MODIFIED", web("b", "2", 3)), ("DELETED", web("a", "1", 4))]
    {
        assert!(!has_ended(&task).await, "before {verb}");
        watch.event(verb, object);
    }
    assert!(has_ended(&task).await);
    log.expect(&["create b", "update b", "delete a"]).await;
}

#[tokio::test(start_paused = true)]
async fn an_object_that_is_newer_than_the_list_does_not_hold_up_catching_up() {
    let (mut server, informer, _log, watch) = watching().await;
    let task = catch_up(&informer);
    let list = server.list().await;
    watch.event("ADDED", web("b", "2", 901));
    assert!(!has_ended(&task).await);
    list.page(&[web("a", "1", 1)], "900", "");
    assert!(has_ended(&task).await);
}

#[tokio::test(start_paused = true)]
async fn a_cache_from_before_a_restore_has_not_caught_up() {
    let (mut server, informer, _log) = start(webs());
    let _watch = server.serve(&[web("a", "1", 50)], "50").await;
    let task = catch_up(&informer);
    server.list().await.page(&[web("a", "1", 10)], "20", "");
    assert!(!has_ended(&task).await);
}

#[tokio::test(start_paused = true)]
async fn versions_that_are_not_numbers_must_match_exactly() {
    let at = |version| json!({"metadata": {"name": "a", "uid": "1", "resourceVersion": version}});
    let (mut server, informer, _log) = start(webs());
    let watch = server.serve(&[at("x")], "x").await;
    let task = catch_up(&informer);
    server.list().await.page(&[at("y")], "z", "");
    assert!(!has_ended(&task).await);
    watch.event("MODIFIED", at("y"));
    assert!(!has_ended(&task).await);
    server.list().await.page(&[at("y")], "z", "");
    assert!(has_ended(&task).await);
}
