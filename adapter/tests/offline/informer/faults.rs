//! Broken watches, on a paused clock.

use std::time::Duration;

use keyq_kube::informer::{Change, Source};
use kube::runtime::watcher::Config;
use serde_json::json;
use tokio::time::Instant;

use super::{
    rig::{start, watching},
    stand_in::{broken, status, web, webs},
};

#[tokio::test(start_paused = true)]
async fn an_object_missing_from_a_relist_gives_one_delete_with_its_last_state() {
    let (mut server, informer, mut log, watch) = watching().await;
    watch.event("ADDED", web("x", "2", 2));
    watch.event("MODIFIED", web("x", "2", 3));
    watch.event("ERROR", status(410));
    server.serve(&[web("a", "1", 1)], "9").await.event("ADDED", web("z", "3", 10));
    log.expect(&["create x", "update x", "delete x", "create z"]).await;
    assert_eq!((log.changes()[3].object().generation(), informer.stats().relists), (Some(3), 1));
}

#[tokio::test(start_paused = true)]
async fn a_generation_that_moves_during_a_gap_gives_an_update_across_it() {
    let (mut server, _, mut log, watch) = watching().await;
    watch.event("ERROR", status(410));
    server.serve(&[web("a", "1", 5)], "9").await;
    log.expect(&["update a"]).await;
    let Change::Update { old, new, .. } = &log.changes()[1] else { panic!() };
    assert_eq!((old.generation(), new.generation()), (Some(1), Some(5)));
}

#[tokio::test(start_paused = true)]
async fn an_object_recreated_during_a_gap_gives_a_delete_then_a_create() {
    let (mut server, _, mut log, watch) = watching().await;
    drop(watch);
    server.watch("1").await.refuse(410);
    server.serve(&[web("a", "2", 5)], "9").await;
    log.expect(&["delete a", "create a"]).await;
    assert_eq!(
        log.changes().iter().map(|change| change.object().uid()).collect::<Vec<_>>(),
        ["1", "1", "2"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_undecodable_object_is_named_and_counted_and_is_no_delete() {
    let (mut server, informer, mut log) = start(webs());
    let watch = server.serve(&[web("a", "1", 1), broken("b", 1), web("c", "1", 1)], "1").await;
    log.expect(&["listed a", "listed c", "synced"]).await;
    assert!(log.errors()[0].contains("shop/b: metadata.labels is not a map"), "{:?}", log.errors());

    watch.event("MODIFIED", broken("a", 2));
    drop(watch);
    server.watch("2").await.refuse(410);
    let watch = server.serve(&[broken("a", 2), web("c", "1", 1)], "3").await;
    watch.event("MODIFIED", web("b", "1", 4));
    watch.event("MODIFIED", web("a", "1", 5));
    watch.event("DELETED", broken("c", 6));
    log.expect(&["create b", "update a", "delete c"]).await;
    assert_eq!(informer.stats().undecodable, 4);
}

#[tokio::test(start_paused = true)]
async fn a_429_with_indented_json_is_one_error_and_a_pause_as_long_as_asked() {
    let (mut server, informer, mut log, watch) = watching().await;
    drop(watch);
    let head = http::Response::builder().status(429).header("Retry-After", "7");
    server.watch("1").await.open_with(head).send(format!("{:#}", status(429)));
    let refused = Instant::now();
    let again = server.watch("1").await;
    assert_eq!((refused.elapsed().as_secs(), informer.stats().errors), (7, 1));
    assert_eq!(informer.stats().last_error.unwrap().status().unwrap().code, 429);
    again.open(200).event("MODIFIED", web("a", "1", 2));
    log.expect(&["update a"]).await;
    assert!(informer.stats().last_error.is_none());
}

#[tokio::test(start_paused = true)]
async fn a_list_that_fails_between_pages_deletes_nothing_and_the_cache_stays_readable() {
    let (mut server, informer, mut log, watch) = watching().await;
    watch.event("ERROR", status(410));
    server.list().await.page(&[web("b", "2", 2)], "5", "more");
    let second = server.list().await;
    assert_eq!(second.parameter("continue"), Some("more"));
    // A page is in the cache before the next is asked for, so a relist holds one page at a time.
    assert!(informer.store().contains("shop/a") && informer.store().contains("shop/b"));
    second.refuse(410);
    server.serve(&[web("a", "1", 1), web("b", "2", 2)], "6").await.event("ADDED", web("z", "3", 7));
    log.expect(&["create b", "create z"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_relist_of_unchanged_objects_keeps_the_copies_that_it_had() {
    let (mut server, informer, mut log, watch) = watching().await;
    let before = informer.store().get("shop/a").unwrap();
    watch.event("ERROR", status(410));
    server.serve(&[web("a", "1", 1)], "5").await.event("ADDED", web("z", "3", 7));
    log.expect(&["create z"]).await;
    assert!(std::ptr::eq(before.as_json(), informer.store().get("shop/a").unwrap().as_json()));
}

#[tokio::test(start_paused = true)]
async fn pauses_grow_while_the_crd_is_missing_and_start_afresh_once_it_is_there() {
    let (mut server, _, mut log) = start(Source::kind("shop.example/v1", "Web").plural("webs"));
    server.list().await.open(404).send("404 page not found\n");
    for expected in [200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000] {
        let refused = Instant::now();
        server.list().await.refuse(404);
        assert!(
            (expected * 3 / 4..=expected + 1).contains(&refused.elapsed().as_millis()),
            "{expected}"
        );
    }
    assert!(log.errors()[0].contains("is its CRD installed?"), "{:?}", log.errors());
    server.serve(&[], "1").await.cut();
    let cut = Instant::now();
    server.watch("1").await;
    assert!(cut.elapsed() < Duration::from_secs(1));
    log.expect(&["synced"]).await;
}

#[tokio::test(start_paused = true)]
async fn watches_that_end_or_expire_at_once_are_not_repeated_at_speed() {
    for expire in [false, true] {
        let (mut server, _informer, _log, mut watch) = watching().await;
        let began = Instant::now();
        for round in 1..=8 {
            if expire {
                watch.event("ERROR", status(410));
            }
            drop(watch);
            watch = match expire || round % 3 == 0 {
                true => server.serve(&[], "1").await,
                false => server.watch("1").await.open(200),
            };
        }
        assert!(began.elapsed() > Duration::from_secs(30), "{expire}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_mute_server_is_timed_out_in_a_list_and_in_a_watch() {
    let (mut server, informer, mut log) = start(webs());
    let _unanswered = server.list().await;
    let stalled = server.list().await.open(200);
    stalled.send("{\"items\":[");
    let watch = server.serve(&[], "1").await;
    tokio::time::sleep(Duration::from_secs(200)).await;
    assert_eq!(informer.stats().silence.unwrap().as_secs(), 200);
    watch.event("BOOKMARK", json!({"metadata": {"resourceVersion": "8"}}));
    let spoke = Instant::now();
    let _unanswered = server.watch("8").await;
    assert_eq!(spoke.elapsed().as_secs(), 125);
    server.watch("8").await.open(200).event("ADDED", web("a", "1", 9));
    log.expect(&["synced", "create a"]).await;
    assert!(
        log.errors().iter().all(|error| error.contains("said nothing")) && log.errors().len() == 4
    );
}

#[tokio::test(start_paused = true)]
async fn a_connection_cut_within_an_event_resumes_before_that_event() {
    let (mut server, informer, mut log, watch) = watching().await;
    watch.event("MODIFIED", web("a", "1", 2));
    watch.send(r#"{"type":"MODIFIED","object":{"metadata":{"name":"a","resourceVersion":"3"}"#);
    watch.cut();
    server.watch("2").await.open(200).event("MODIFIED", web("a", "1", 3));
    log.expect(&["update a", "update a"]).await;
    assert_eq!(informer.stats().relists, 0);
}

#[tokio::test(start_paused = true)]
async fn events_are_the_same_however_the_stream_is_chunked_or_indented() {
    let (_server, _, mut log, watch) = watching().await;
    let mut version = 1;
    for indented in [false, true] {
        for size in (1..200).chain([450, 10_000]) {
            let mut text = String::new();
            for _ in 0..3 {
                version += 1;
                let event = json!({"object": web("a", "1", version), "type": "MODIFIED"});
                text += &if indented { format!("{event:#}\r\n") } else { format!("{event}\n") };
            }
            text.as_bytes().chunks(size).for_each(|chunk| watch.send(chunk.to_vec()));
            log.expect(&["update a"; 3]).await;
        }
    }
    assert!(
        log.changes()
            .iter()
            .map(|change| change.object().generation().unwrap() as u64)
            .eq(1..=version)
    );
}

#[tokio::test(start_paused = true)]
async fn every_event_ahead_of_an_unreadable_one_in_its_chunk_is_delivered_in_order() {
    for last in 2..=20 {
        let (mut server, _, mut log, watch) = watching().await;
        let event = |version| json!({"type": "MODIFIED", "object": web("a", "1", version)});
        let good: String = (2..=last).map(|version| format!("{}\n", event(version))).collect();
        watch.send(format!("{good}<html>\n{}\n", event(99)));
        server.list().await;
        log.expect(&vec!["update a"; last as usize - 1]).await;
        let changes = log.changes();
        assert!(changes.iter().map(|it| it.object().generation().unwrap() as u64).eq(1..=last));
    }
}

#[tokio::test(start_paused = true)]
async fn an_unreadable_event_or_a_version_from_the_future_is_cured_by_a_relist() {
    let mut future = status(504);
    future["details"] = json!({"causes": [{"reason": "ResourceVersionTooLarge"}]});
    let future = json!({"type": "ERROR", "object": future}).to_string();
    for line in
        ["<html>", r#"{"type":"MODIFIED","object":{}}"#, r#"{"type":"NOVEL","object":{}}"#, &future]
    {
        let (mut server, _, mut log, watch) = watching().await;
        watch.send(format!("{line}\n"));
        server.serve(&[web("a", "1", 2)], "2").await;
        log.expect(&["update a"]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_is_no_list_is_not_taken_for_an_empty_one() {
    let (mut server, informer, _log, watch) = watching().await;
    watch.event("ERROR", status(410));
    for answer in
        [r#"{"metadata":{"resourceVersion":"2"}}"#, r#"{"items":[]}"#, r#"{"items":["#, ""]
    {
        server.list().await.open(200).send(answer);
    }
    server.list().await;
    assert_eq!((informer.store().len(), informer.stats().errors), (1, 5));
}

#[tokio::test(start_paused = true)]
async fn only_the_first_list_may_be_served_stale() {
    let config = Config {
        page_size: None,
        ..Config::default().any_semantic().timeout(9).disable_bookmarks()
    };
    let (mut server, _, _log) = start(webs().labels("a=b").config(config.fields("c=d")));
    let list = server.list().await;
    let asked = ["resourceVersion", "limit", "labelSelector", "fieldSelector"]
        .map(|name| list.parameter(name));
    assert_eq!(asked, [Some("0"), None, Some("a%3Db"), Some("c%3Dd")]);
    list.page(&[], "1", "");
    let watch = server.watch("1").await;
    assert_eq!(
        [watch.parameter("timeoutSeconds"), watch.parameter("allowWatchBookmarks")],
        [Some("9"), None]
    );
    watch.refuse(410);
    assert_eq!(server.list().await.parameter("resourceVersion"), None);
}

#[tokio::test(start_paused = true)]
async fn a_streamed_list_ends_at_its_bookmark_and_is_paged_if_the_server_refuses_it() {
    let (mut server, _, mut log) = start(webs().config(Config::default().streaming_lists()));
    let first = server.watch("").await.open(200);
    first.event("ADDED", web("gone", "1", 3));
    first.cut();
    let second = server.watch("").await.open(200);
    second.event("ADDED", web("a", "1", 2));
    let end = json!({"resourceVersion": "5", "annotations": {"k8s.io/initial-events-end": "true"}});
    second.event("BOOKMARK", json!({"metadata": end}));
    second.event("ADDED", web("b", "1", 6));
    log.expect(&["listed gone", "listed a", "delete gone", "synced", "create b"]).await;
    drop(second);
    server.watch("6").await.refuse(410);
    server.watch("").await.refuse(422);
    server.serve(&[web("a", "1", 2)], "7").await;
    log.expect(&["delete b"]).await;
}
