//! No run goes back in time (guarantee 31), behind a proxy that holds the watches back.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::{
    Action, Failure, KeyFrom, OutcomeKind, Pipeline, Request, Watch,
    informer::{Informers, Source},
    reconcile::tracked,
};
use keyq_testkit::{Call, Cluster, Proxy, wait_until};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, ListParams, Patch, PostParams},
};
use serde_json::{Value, from_value, json};

struct Shop {
    cluster: Cluster,
    proxy: Proxy,
    namespace: String,
    resource: ApiResource,
}

#[derive(Clone)]
struct Apis {
    webs: Api<DynamicObject>,
    maps: Api<ConfigMap>,
}

impl Shop {
    async fn open() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        Some(Self { proxy: Proxy::new(&cluster), cluster, namespace, resource })
    }

    /// It watches webs, and the ConfigMaps that have the label `web`.
    fn pipeline(&self, workers: usize) -> Pipeline {
        let maps = Source::kind("v1", "ConfigMap").namespace(&self.namespace).labels("web");
        Pipeline::builder("web", Source::new(self.resource.clone()).namespace(&self.namespace))
            .watch(Watch::new(maps).key_from(KeyFrom::Label("web".into())))
            .workers(workers)
            .connect(&Informers::new(self.proxy.client()))
            .unwrap()
    }

    fn apis(&self, client: Client) -> Apis {
        let webs = Api::namespaced_with(client.clone(), &self.namespace, &self.resource);
        Apis { webs, maps: Api::namespaced(client, &self.namespace) }
    }
}

fn map(metadata: Value) -> ConfigMap {
    from_value(json!({"metadata": metadata})).unwrap()
}

fn merge(patch: Value) -> Patch<Value> {
    Patch::Merge(patch)
}

#[tokio::test]
async fn two_hundred_objects_get_two_hundred_children_by_generate_name() {
    let Some(shop) = Shop::open().await else { return };
    let webs = shop.cluster.api(&shop.namespace, &shop.resource);
    for index in 0..200 {
        webs.put(&format!("w{index}"), json!({})).await;
    }
    // So each child's event comes before the status that records it.
    let _lag =
        shop.proxy.lag(Duration::from_millis(300), |call| call.is_watch() && call.names("webs"));
    let (pipeline, apis) = (shop.pipeline(4), shop.apis(tracked(shop.cluster.client())));
    let (running, maps) = (pipeline.clone(), apis.maps.clone());
    let reconcile = move |request: Request| {
        let Apis { webs, maps } = apis.clone();
        async move {
            let name = request.object().name();
            if request.object().root().get("status").is_none() {
                let child = map(json!({"generateName": "child-", "labels": {"web": name}}));
                let child = maps.create(&Default::default(), &child).await?;
                let status = merge(json!({"status": {"child": child.metadata.name}}));
                webs.patch_status(name, &Default::default(), &status).await?;
            }
            Ok(Action::done())
        }
    };
    tokio::spawn(async move { running.run(reconcile).await });
    wait_until("every web has its child, and all is quiet", async || {
        let (cached, queue) = (pipeline.cache().list(), pipeline.queue_stats());
        cached.iter().filter(|web| web.root().get("status").is_some()).count() == 200
            && queue.pending + queue.running == 0
    })
    .await;
    assert_eq!(maps.list(&ListParams::default().labels("web")).await.unwrap().items.len(), 200);
    assert!(pipeline.counters().waited_for_writes > 0);
}

type Write = fn(Apis) -> BoxFuture<'static, Result<(), kube::Error>>;

macro_rules! write {
    (|$apis:ident| $call:expr) => {
        (|$apis: Apis| async move { $call.await.map(drop) }.boxed()) as Write
    };
}

#[tokio::test]
async fn a_run_waits_for_each_kind_of_write_that_a_watch_will_deliver_and_for_no_other() {
    let Some(shop) = Shop::open().await else { return };
    let (webs, direct) =
        (shop.cluster.api(&shop.namespace, &shop.resource), shop.apis(shop.cluster.client()));
    for name in ["writer", "other"] {
        webs.put(name, json!({})).await;
    }
    for (name, finalizers) in
        [("a", json!([])), ("b", json!([])), ("c", json!([])), ("held", json!(["a.b/c"]))]
    {
        let old = map(
            json!({"name": name, "labels": {"web": "none", "name": name}, "finalizers": finalizers}),
        );
        direct.maps.create(&Default::default(), &old).await.unwrap();
    }

    // A run that has a write to make fails after it.
    let (next, runs) = (Arc::new(Mutex::new(None::<Write>)), Arc::new(Mutex::new(Vec::new())));
    let (pipeline, apis) = (shop.pipeline(1), shop.apis(tracked(shop.cluster.client())));
    let (running, shared) = (pipeline.clone(), (next.clone(), runs.clone()));
    let reconcile = move |request: Request| {
        let name = request.object().name().to_owned();
        let write =
            shared.0.lock().unwrap().take_if(|_| name == "writer").map(|write| write(apis.clone()));
        shared.1.lock().unwrap().push(name);
        async move {
            let Some(write) = write else { return Ok(Action::done()) };
            write.await.unwrap();
            Err(Failure::from("after the write").retry_after(Duration::ZERO))
        }
    };
    tokio::spawn(async move { running.run(reconcile).await });

    let writes = [
        (
            "create",
            true,
            write!(|it| it
                .maps
                .create(&Default::default(), &map(json!({"name": "new", "labels": {"web": "x"}})))),
        ),
        (
            "update",
            true,
            write!(|it| it.maps.patch(
                "a",
                &Default::default(),
                &merge(json!({"data": {"k": "v"}}))
            )),
        ),
        (
            "no-op",
            false,
            write!(|it| it.maps.patch(
                "a",
                &Default::default(),
                &merge(json!({"data": {"k": "v"}}))
            )),
        ),
        (
            "metadata",
            true,
            write!(|it| it.maps.patch_metadata(
                "a",
                &Default::default(),
                &merge(json!({"metadata": {"labels": {"k": "v"}}}))
            )),
        ),
        (
            "status",
            true,
            write!(|it| it.webs.patch_status(
                "writer",
                &Default::default(),
                &merge(json!({"status": {"n": 1}}))
            )),
        ),
        (
            "leaves the selector",
            true,
            write!(|it| it.maps.patch(
                "a",
                &Default::default(),
                &merge(json!({"metadata": {"labels": null}}))
            )),
        ),
        (
            "outside the selector",
            false,
            write!(|it| it.maps.create(&Default::default(), &map(json!({"name": "bare"})))),
        ),
        ("delete outside it", false, write!(|it| it.maps.delete("bare", &Default::default()))),
        (
            "dry run",
            false,
            write!(|it| it.maps.create(
                &PostParams { dry_run: true, field_manager: None },
                &map(json!({"name": "dry", "labels": {"web": "x"}}))
            )),
        ),
        (
            "another namespace",
            false,
            write!(|it| Api::namespaced(it.maps.into_client(), "default").create(
                &Default::default(),
                &map(json!({"generateName": "far-", "labels": {"web": "x"}}))
            )),
        ),
        ("delete", true, write!(|it| it.maps.delete("b", &Default::default()))),
        (
            "delete a collection",
            true,
            write!(|it| it
                .maps
                .delete_collection(&Default::default(), &ListParams::default().labels("name=c"))),
        ),
        (
            "delete, with a finalizer",
            true,
            write!(|it| it.maps.delete("held", &Default::default())),
        ),
        (
            "last finalizer",
            true,
            write!(|it| it.maps.patch(
                "held",
                &Default::default(),
                &merge(json!({"metadata": {"finalizers": null}}))
            )),
        ),
    ];
    let [writer, other] = ["writer", "other"].map(|name| format!("{}/{name}", shop.namespace));
    let has_run = async |expected: &[&str]| {
        wait_until(&format!("{expected:?} have run"), async || {
            runs.lock().unwrap().len() >= expected.len()
        })
        .await;
        assert_eq!(runs.lock().unwrap()[..expected.len()], *expected);
    };
    has_run(&["other", "writer"]).await;
    for (what, waits, write) in writes {
        pipeline.catch_up().await;
        wait_until("all is quiet", async || pipeline.key_state(&writer) == Default::default())
            .await;
        runs.lock().unwrap().clear();
        let (held, before) =
            (shop.proxy.hold(Call::is_watch), pipeline.counters().waited_for_writes);
        *next.lock().unwrap() = Some(write);
        pipeline.trigger(&writer);
        if waits {
            wait_until(what, async || pipeline.counters().waited_for_writes > before).await;
            pipeline.trigger(&other);
            has_run(&["writer", "other"]).await;
            drop(held);
            has_run(&["writer", "other", "writer"]).await;
        } else {
            has_run(&["writer", "writer"]).await;
            assert_eq!(pipeline.counters().waited_for_writes, before, "{what}");
        }
    }
    let counters = pipeline.counters();
    assert_eq!(
        (counters.overdue_waits, counters.panics, counters.total(OutcomeKind::Failed)),
        (0, 0, 14)
    );
}
