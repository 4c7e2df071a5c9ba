//! Watches that keep failing, go silent or meet a restored server, on a paused clock.

use std::time::Duration;

use keyq_kube::informer::{Change, Informer, Source};
use kube::{
    Client,
    client::{Body, retry::RetryPolicy},
    runtime::watcher::Config,
};
use serde_json::json;
use tokio::time::{Instant, sleep};
use tower::ServiceBuilder;

use super::{
    log::Log,
    rig::{start, watching},
    stand_in::{Open, StandIn, status, web, webs},
};

fn problem(informer: &Informer) -> String {
    informer.problem().map(|error| error.to_string()).unwrap_or_default()
}

fn bookmark(watch: &Open, version: &str) {
    watch.event("BOOKMARK", json!({"metadata": {"resourceVersion": version}}));
}

/// With the retries of a client that kube has made.
fn start_behind_kubes_retries(source: Source) -> (StandIn, Log) {
    let (server, inner) = StandIn::new();
    let client = ServiceBuilder::new().retry(RetryPolicy::server_retry()).service_fn(
        move |request: http::Request<Body>| {
            let inner = inner.clone();
            async move { inner.send(request).await.map_err(tower::BoxError::from) }
        },
    );
    (server, Log::of(&Informer::new(Client::new(client, "shop"), source)))
}

#[tokio::test(start_paused = true)]
async fn each_503_is_reported_in_the_servers_words_and_kube_retries_none() {
    for source in [webs(), Source::kind("shop.example/v1", "Web")] {
        let (mut server, log) = start_behind_kubes_retries(source);
        for refused in 0..4 {
            let call = server.call().await;
            assert_eq!(log.errors().len(), refused);
            call.refuse(503);
        }
        assert!(log.errors().iter().all(|error| error.ends_with("the server answered 503: no")));
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_after_that_is_longer_than_the_time_limit_is_waited_out() {
    for source in [webs(), Source::kind("shop.example/v1", "Web")] {
        let (mut server, _log) = start_behind_kubes_retries(source);
        let head = http::Response::builder().status(429).header("Retry-After", "120");
        server.call().await.open_with(head).send(status(429).to_string());
        let refused = Instant::now();
        server.call().await;
        assert_eq!(refused.elapsed().as_secs(), 120);
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_in_every_stream_leads_to_lists_and_is_a_problem_until_a_watch_works() {
    let (mut server, informer, mut log, mut watch) = watching().await;
    for version in 2..6 {
        watch.event("ERROR", status(500));
        server.watch(&(version - 1).to_string()).await.open(200).event("ERROR", status(500));
        watch = server.serve(&[web("a", "1", version)], &version.to_string()).await;
        log.expect(&["update a"]).await;
        assert_eq!(informer.problem().is_some(), version >= 4, "{version}");
    }
    assert!(problem(&informer).contains("answered 500"));
    watch.event("MODIFIED", web("a", "1", 9));
    log.expect(&["update a"]).await;
    sleep(Duration::from_millis(1)).await;
    assert_eq!(problem(&informer), "");
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_is_refused_while_lists_work_is_replaced_by_lists() {
    for code in [400, 403, 500, 504] {
        let (mut server, _, mut log, watch) = watching().await;
        watch.cut();
        server.watch("1").await.refuse(code);
        server.watch("1").await.refuse(code);
        server.serve(&[web("a", "1", 2)], "2").await;
        log.expect(&["update a"]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_the_whole_server_is_a_problem_and_collapses_no_event() {
    let (mut server, informer, mut log, watch) = watching().await;
    watch.cut();
    server.watch("1").await.refuse(503);
    assert_eq!(problem(&informer), "");
    for _ in 0..6 {
        server.watch("1").await.refuse(503);
        server.list().await.refuse(503);
    }
    assert!(problem(&informer).contains("cannot watch webs.shop.example"));
    let watch = server.watch("1").await.open(200);
    sleep(Duration::from_secs(3)).await;
    assert_eq!(problem(&informer), "");
    (2..4).for_each(|version| watch.event("MODIFIED", web("a", "1", version)));
    log.expect(&["update a", "update a"]).await;
    assert_eq!(informer.stats().relists, 0);
}

#[tokio::test(start_paused = true)]
async fn a_throttled_watch_never_leads_to_a_list() {
    let (mut server, _, _log, watch) = watching().await;
    watch.cut();
    for _ in 0..5 {
        server.watch("1").await.refuse(429);
        server.watch("1").await.open(200).event("ERROR", status(429));
    }
    server.watch("1").await;
}

#[tokio::test(start_paused = true)]
async fn a_quiet_watch_that_a_load_balancer_keeps_cutting_is_no_problem() {
    let (mut server, informer, _log, mut watch) = watching().await;
    sleep(Duration::from_secs(60)).await;
    for _ in 0..8 {
        watch.cut();
        let again = server.watch("1").await;
        assert_eq!(problem(&informer), "");
        watch = again.open(200);
        server.list().await.page(&[], "7", "");
        sleep(Duration::from_secs(50)).await;
    }
    assert_eq!(informer.stats().relists, 0);
}

#[tokio::test(start_paused = true)]
async fn a_silent_watch_is_a_problem_within_two_bookmark_periods_and_until_one_ends_on_time() {
    let (mut server, informer, _log) = start(webs());
    server.list().await.page(&[], "1", "");
    let first = server.watch("1").await;
    assert!((101..=120).contains(&first.parameter("timeoutSeconds").unwrap().parse().unwrap()));
    let (_silent, opened) =
        (first.open_with(http::Response::builder().header("Audit-Id", "1")), Instant::now());
    let second = server.watch("1").await;
    assert_eq!((opened.elapsed().as_secs(), second.parameter("timeoutSeconds")), (125, Some("5")));
    let second = second.open(200);
    sleep(Duration::from_secs(5)).await;
    assert!(problem(&informer).contains("said nothing for 125s"));
    drop(second);
    assert_ne!(server.watch("1").await.parameter("timeoutSeconds"), Some("5"));
    assert_eq!(problem(&informer), "");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_may_ignore_timeouts_is_given_longer_and_is_no_lasting_problem() {
    let (mut server, informer, _log, _silent) = watching().await;
    let opened = Instant::now();
    let _again = server.watch("1").await.open(200);
    assert_eq!((opened.elapsed().as_secs(), informer.problem().is_some()), (295, true));
    sleep(Duration::from_secs(3)).await;
    assert_eq!(problem(&informer), "");
}

#[tokio::test(start_paused = true)]
async fn a_long_watch_may_be_silent_only_until_it_has_had_a_bookmark() {
    let (mut server, informer, _log) = start(webs().config(Config::default().timeout(290)));
    let watch = server.serve(&[], "1").await;
    sleep(Duration::from_secs(200)).await;
    assert_eq!(informer.stats().errors, 0);
    bookmark(&watch, "2");
    let spoke = Instant::now();
    server.watch("2").await;
    assert_eq!(spoke.elapsed().as_secs(), 125);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_was_restored_to_an_earlier_version_is_listed_again() {
    for tells in [false, true] {
        let (mut server, _, mut log, watch) = watching().await;
        watch.event("MODIFIED", web("a", "1", 50));
        watch.cut();
        let waiting = server.watch("50").await.open(200);
        if tells {
            bookmark(&waiting, "20");
        } else {
            let question = server.list().await;
            assert_eq!(question.parameter("limit"), Some("1"));
            question.page(&[], "20", "");
        }
        server.serve(&[web("a", "1", 1)], "20").await;
        log.expect(&["update a", "update a"]).await;
        assert!(log.errors()[1].contains("back at version 20"), "{:?}", log.errors());
    }
}

#[tokio::test(start_paused = true)]
async fn new_content_under_the_same_version_is_an_update() {
    let (mut server, informer, mut log, watch) = watching().await;
    let mut defaulted = web("a", "1", 1);
    defaulted["spec"]["tier"] = json!("free");
    watch.event("ERROR", status(410));
    server.serve(&[defaulted], "9").await;
    log.expect(&["update a"]).await;
    let Change::Update { old, .. } = &log.changes()[1] else { panic!() };
    assert!(!old.as_json().contains("free"));
    assert!(informer.store().get("shop/a").unwrap().as_json().contains("free"));
}

#[tokio::test(start_paused = true)]
async fn a_list_whose_token_expires_is_asked_for_in_one_answer() {
    let (mut server, _, mut log) = start(webs());
    server.list().await.page(&[web("gone", "1", 1)], "5", "more");
    server.list().await.refuse(410);
    let whole = server.list().await;
    assert_eq!([whole.parameter("limit"), whole.parameter("continue")], [None, None]);
    whole.page(&[web("a", "2", 6)], "7", "");
    server.watch("7").await;
    log.expect(&["listed gone", "listed a", "delete gone", "synced"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_list_is_at_the_version_of_its_first_page() {
    let (mut server, _, _log) = start(webs());
    server.list().await.page(&[], "6", "more");
    server.list().await.page(&[], "8", "");
    server.watch("6").await;
}

#[tokio::test(start_paused = true)]
async fn a_streamed_list_that_never_ends_is_paged_this_once() {
    for stalls in [false, true] {
        let (mut server, _, mut log) = start(webs().config(Config::default().streaming_lists()));
        let stream = server.watch("").await.open(200);
        stream.event("ADDED", web("a", "1", 1));
        let _kept = stalls.then_some(stream);
        server.serve(&[web("a", "1", 1)], "2").await.event("ERROR", status(410));
        log.expect(&["listed a", "synced"]).await;
        server.watch("").await;
    }
}
