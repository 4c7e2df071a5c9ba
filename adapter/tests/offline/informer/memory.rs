//! What the ingest path allocates. The counts are this thread's, so each test keeps its runtime on it.

use std::time::Duration;

use allocation_counter::measure;
use bytes::Bytes;
use keyq_kube::{
    informer::Informer,
    object::{Meta, Object, Path},
};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use super::stand_in::{Open, StandIn, status, webs};

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

fn item(n: usize, version: usize) -> String {
    let metadata = format!(
        r#""name":"web-{n:06}","namespace":"shop","uid":"{n}","resourceVersion":"{version}""#
    );
    format!(r#"{{"metadata":{{{metadata},"managedFields":[{{"manager":"m"}}]}},"spec":{{"n":1}}}}"#)
}

fn pages(count: usize) -> Vec<Bytes> {
    let page = |page| {
        let items: Vec<_> = (page * 500..page * 500 + 500).map(|n| item(n, 1)).collect();
        let token = if page + 1 < count { "more" } else { "" };
        format!(
            r#"{{"metadata":{{"resourceVersion":"1","continue":"{token}"}},"items":[{}]}}"#,
            items.join(",")
        )
    };
    (0..count).map(page).map(Bytes::from).collect()
}

async fn serve(server: &mut StandIn, pages: &[Bytes]) -> Open {
    for page in pages {
        server.list().await.open(200).send(page.clone());
    }
    server.watch("1").await.open(200)
}

async fn listed(pages: &[Bytes]) -> (StandIn, Informer, Open) {
    let (mut server, client) = StandIn::new();
    let informer = Informer::new(client, webs());
    informer.start();
    let watch = serve(&mut server, pages).await;
    (server, informer, watch)
}

#[test]
fn a_relist_of_100_000_unchanged_objects_takes_about_one_page_beyond_the_cache() {
    let (runtime, pages) = (runtime(), pages(200));
    let mut held = None;
    let first = measure(|| held = Some(runtime.block_on(listed(&pages))));
    let (mut server, informer, watch) = held.unwrap();
    let relist = measure(|| {
        watch.event("ERROR", status(410));
        runtime.block_on(serve(&mut server, &pages));
    });
    let stats = informer.stats();
    assert_eq!((stats.objects, stats.relists), (100_000, 1));
    // The page's text, and a growing list of where its items' fields are.
    assert!(relist.bytes_max < pages[0].len() as u64 + 192 * 1024, "{relist:?}");
    let overhead = (first.bytes_current as usize - stats.bytes) / stats.objects;
    assert!(overhead < 350, "{overhead} bytes beyond each object's JSON");
}

#[test]
fn an_update_reuses_the_memory_of_the_one_before() {
    let runtime = runtime();
    let (_server, informer, watch) = runtime.block_on(listed(&pages(1)));
    let events = (0..10_000)
        .map(|n| format!("{{\"type\":\"MODIFIED\",\"object\":{}}}\n", item(n % 500, n + 2)));
    Bytes::from(events.collect::<String>())
        .chunks(16 << 10)
        .for_each(|chunk| watch.send(chunk.to_vec()));
    let ingest =
        measure(|| runtime.block_on(async { tokio::time::sleep(Duration::from_secs(1)).await }));
    assert_eq!(informer.stats().events, 10_000);
    // Each object outgrows its first block once.
    assert!(ingest.count_total < 1200 && ingest.count_current < 200, "{ingest:?}");
}

#[test]
fn reading_and_comparing_fields_allocates_nothing() {
    let version = |n: u8| {
        let metadata = json!({"name": "a", "labels": {"a": "b", "n": n.to_string()}, "ownerReferences": [{"name": "o"}]});
        Object::from_value(&json!({"metadata": metadata, "spec": {"list": [{"x": "y"}, {"x": n}]}}))
            .unwrap()
    };
    let (old, new, path) = (version(1), version(2), Path::parse("spec.list.1.x").unwrap());
    let reading = measure(|| {
        assert!(new.get(&path).unwrap().as_i64() == Some(2) && new.label("a").unwrap() == "b");
        assert!(new.owners().all(|owner| owner.name == "o") && old.root() != new.root());
        assert!(old.meta(Meta::Labels) != new.meta(Meta::Labels));
    });
    assert_eq!(reading.count_total, 0);
}
