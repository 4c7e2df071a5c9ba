//! What a broken or flooded watch means for the reconciler behind it.

use std::time::Duration;

use keyq_kube::{
    Action, Behaviour, Builtin, Failure, KeyFrom, OutcomeKind, Pipeline, PipelineBuilder,
    PreReconcile, Request, Shed, Watch,
    informer::{Cache, Informers, Source},
    object::Object,
};
use keyq_testkit::wait_until;
use serde_json::{Value, json};

use super::stand_in::{Open, StandIn, status, web, webs};

async fn connect(builder: PipelineBuilder, items: &[Value]) -> (StandIn, Pipeline, Open) {
    let (mut server, client) = StandIn::new();
    let pipeline = builder.connect(&Informers::new(client)).unwrap();
    pipeline.informers()[0].start();
    let watch = server.serve(items, "1").await;
    (server, pipeline, watch)
}

fn drain(pipeline: &Pipeline) -> Vec<Request> {
    let mut requests = Vec::new();
    while pipeline.step(|request| Ok((requests.push(request.clone()), Action::done()).1)) {}
    requests
}

#[tokio::test(start_paused = true)]
async fn a_generation_that_moves_during_a_gap_runs_ahead_of_the_first_list_with_its_sentinel() {
    let pre = PreReconcile::new().sentinel(Builtin::GenerationChanged);
    let mut items: Vec<_> = (0..100).map(|n| web(&n.to_string(), "1", 1)).collect();
    let (mut server, pipeline, watch) =
        connect(Pipeline::builder("web", webs()).pre_reconcile(pre), &items).await;
    watch.event("ERROR", status(410));
    items[99] = web("99", "1", 2);
    server.serve(&items, "2").await;
    let requests = drain(&pipeline);
    assert_eq!((requests.len(), requests[0].key()), (100, "shop/99"));
    assert_eq!(requests[0].sentinels().flag("generationChanged"), Some(true));
}

#[tokio::test(start_paused = true)]
async fn an_object_recreated_during_a_gap_runs_after_its_predecessor_and_with_no_backoff() {
    let builder = Pipeline::builder("web", webs()).reconcile_gone(true);
    let (mut server, pipeline, watch) = connect(builder, &[web("a", "old", 1)]).await;
    assert!(pipeline.step(|_| Err(Failure::from("no").retry_after(Duration::from_secs(3600)))));
    watch.event("ERROR", status(410));
    server.serve(&[web("a", "new", 2)], "2").await;
    let requests = drain(&pipeline);
    let runs: Vec<_> =
        requests.iter().map(|run| (run.object().uid(), run.is_gone(), run.attempts())).collect();
    assert_eq!(runs, [("old", true, 0), ("new", false, 0)]);
}

#[tokio::test(start_paused = true)]
async fn a_status_update_of_a_listed_object_without_a_generation_ends_no_backoff() {
    let metadata = |version| json!({"name": "a", "namespace": "shop", "resourceVersion": version});
    let listed = json!({"metadata": metadata("1")});
    let (_server, pipeline, watch) = connect(Pipeline::builder("web", webs()), &[listed]).await;
    assert!(pipeline.step(|_| Err(Failure::from("no").retry_after(Duration::from_secs(3600)))));
    watch.send(format!(
        r#"{{"type":"MODIFIED","object":{{"kind":"Web","apiVersion":"shop.example/v1","metadata":{},"status":{{}}}}}}"#,
        metadata("2")
    ));
    wait_until("it has joined", async || pipeline.queue_stats().coalesced == 1).await;
    assert!(pipeline.key_state("shop/a").backing_off);
}

#[tokio::test(start_paused = true)]
async fn a_first_list_that_begins_again_takes_no_slot_for_what_has_changed() {
    let maps = Watch::new(Source::kind("v1", "ConfigMap").plural("configmaps"));
    let builder = Pipeline::builder("web", webs())
        .pre_reconcile(PreReconcile::new().event_aware(true))
        .watch(maps.key_from(KeyFrom::Label("web".into())))
        .max_depth(1)
        .behaviour(Behaviour::new().on_limit(Shed::wait()));
    let (mut server, client) = StandIn::new();
    let pipeline = builder.connect(&Informers::new(client)).unwrap();
    let mut watches = Vec::new();
    for informer in pipeline.informers() {
        let items = |version| {
            ["a", "b"].map(|name| {
                let mut item = web(name, name, version);
                item["metadata"]["labels"] = json!({"web": name});
                item
            })
        };
        informer.start();
        server.list().await.page(&items(1), "1", "more");
        server.list().await.refuse(410);
        watches.push(server.serve(&items(2), "2").await);
    }
    assert!(pipeline.is_synced());
    let causes: Vec<_> = drain(&pipeline).iter().map(|run| run.cause().as_str()).collect();
    assert_eq!(causes, ["create", "create", "update", "update"]);
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_runs_the_events_of_an_object_that_is_deleted_meanwhile() {
    let builder = Pipeline::builder("web", webs())
        .pre_reconcile(PreReconcile::new().event_aware(true))
        .reconcile_gone(true);
    let (_server, pipeline, watch) = connect(builder, &[web("a", "1", 1)]).await;
    watch.event("MODIFIED", web("a", "1", 2));
    wait_until("both wait", async || pipeline.queue_stats().pending == 2).await;
    pipeline.shutdown(Duration::from_secs(60));
    watch.event("DELETED", web("a", "1", 3));
    wait_until("it is gone", async || pipeline.cache().is_empty()).await;
    let requests = drain(&pipeline);
    let runs: Vec<_> = requests.iter().map(|run| (run.cause().as_str(), run.is_gone())).collect();
    assert_eq!(runs, [("create", true), ("update", true)]);
}

#[test]
fn a_million_events_behind_a_stalled_worker_take_bounded_memory_and_the_last_state_still_runs() {
    let mut cache = Cache::new();
    let builder =
        Pipeline::builder("web", webs()).pre_reconcile(PreReconcile::new().event_aware(true));
    let builder = builder.max_depth(1000).behaviour(Behaviour::new().on_limit(Shed::drop()));
    let pipeline = builder.build(cache.store()).unwrap();
    let object = |name, version| Object::from_value(&web(name, "1", version)).unwrap();
    let noisy = [object("noisy", 1), object("noisy", 2)];
    // These come when the queue has long been full.
    let last = [object("noisy", 3), object("late", 4)];
    let flood = allocation_counter::measure(|| {
        for object in noisy.iter().cycle().take(999_998).chain(&last) {
            cache.put(object.clone()).for_each(|change| _ = pipeline.primary(&change));
        }
    });
    assert!(flood.bytes_max < 1 << 20, "{flood:?}");
    assert_eq!(pipeline.counters().total(OutcomeKind::Dropped), 999_000);
    let requests = drain(&pipeline);
    let last =
        |key| requests.iter().rfind(|run| run.key() == key).unwrap().object().resource_version();
    assert_eq!((last("shop/noisy"), last("shop/late")), ("3", "4"));
}
