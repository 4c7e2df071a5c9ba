//! The limits on waits for a cache (guarantee 31), against a watch that never delivers.

use std::time::Duration;

use keyq_kube::{Action, OutcomeKind, Pipeline, Request, informer::Informers, reconcile::tracked};
use tokio::time::sleep;

use super::rig::{HOUR, Log, SECOND};
use crate::informer::stand_in::{Open, StandIn, web, webs};

/// A running pipeline whose first run writes version 9 of `a`, and whose cache has version 2.
async fn after_a_write() -> (Pipeline, StandIn, Open) {
    let (mut server, client) = StandIn::new();
    let pipeline =
        Pipeline::builder("web", webs()).connect(&Informers::new(client.clone())).unwrap();
    let (running, client) = (pipeline.clone(), tracked(client));
    let reconcile = move |request: Request| {
        let client = client.clone();
        async move {
            if request.cause() == keyq_kube::Cause::Create {
                let put = http::Request::put("/apis/shop.example/v1/namespaces/shop/webs/a");
                client.request_text(put.body(Vec::new())?).await?;
            }
            Ok(Action::done())
        }
    };
    tokio::spawn(async move { running.run(reconcile).await });
    let watch = server.serve(&[], "1").await;
    watch.event("ADDED", web("a", "1", 2));
    server.call().await.open(200).send(web("a", "1", 9).to_string());
    sleep(SECOND).await;
    (pipeline, server, watch)
}

fn reconciled(pipeline: &Pipeline) -> u64 {
    pipeline.counters().total(OutcomeKind::Reconciled)
}

#[tokio::test(start_paused = true)]
async fn a_wait_for_a_write_has_a_limit_which_is_logged_and_counted() {
    let (log, (pipeline, _server, _watch)) = (Log::start(), after_a_write().await);
    pipeline.trigger("shop/a");
    sleep(Duration::from_millis(29_100)).await;
    assert_eq!((reconciled(&pipeline), pipeline.key_state("shop/a").attempts), (1, 0));
    sleep(2 * SECOND).await;
    let counters = pipeline.counters();
    assert_eq!(
        (reconciled(&pipeline), counters.waited_for_writes, counters.overdue_waits),
        (2, 1, 1)
    );
    assert_eq!(log.count("still lacks a write"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_neither_loses_an_item_that_waits_for_a_write_nor_runs_it_early() {
    let (pipeline, _server, watch) = after_a_write().await;
    pipeline.trigger("shop/a");
    sleep(SECOND).await;
    pipeline.shutdown(HOUR);
    sleep(SECOND).await;
    assert_eq!(pipeline.queue_stats().running, 1);
    watch.event("MODIFIED", web("a", "1", 9));
    sleep(SECOND).await;
    let queue = pipeline.queue_stats();
    assert_eq!((queue.running, queue.pending, queue.given_up), (0, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn catching_up_never_gives_up_but_is_named_once_it_is_overdue() {
    let (pipeline, mut server, watch) = after_a_write().await;
    let behind = pipeline.clone();
    let caught_up = tokio::spawn(async move { behind.catch_up().await });
    server.list().await.page(&[web("a", "1", 9)], "12", "");
    sleep(31 * SECOND).await;
    assert_eq!(
        pipeline.blockers()[0].to_string(),
        "a cache is behind the server; shop.example/v1 Web in shop"
    );
    assert_eq!((caught_up.is_finished(), pipeline.counters().overdue_waits), (false, 1));
    watch.event("MODIFIED", web("a", "1", 9));
    caught_up.await.unwrap();
    assert!(pipeline.blockers().is_empty());
}
