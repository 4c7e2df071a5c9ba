//! kube-style controllers in replicas, on a real API server.

use std::collections::BTreeSet;
use std::future::{Ready, ready};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::runtime::controller::{Action, current_request};
use keyq_kube::runtime::{Controller, WatchStreamExt, reflector, watcher};
use keyq_kube::{Builtin, Gate};
use keyq_testkit::{Cluster, Objects, PATIENCE, custom_resource, wait_until};
use kube::api::{ApiResource, DynamicObject};
use kube::{Api, ResourceExt};
use prometheus_client::registry::Registry;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::{Error, Options, Replica, Routes};

/// What one replica has reconciled, as `controller name text`.
type Seen = Mutex<BTreeSet<String>>;

fn text(map: &ConfigMap) -> &str {
    map.data.as_ref().map_or("no data", |data| &data["text"])
}

fn note(
    controller: &'static str,
) -> impl Fn(Arc<ConfigMap>, Arc<Seen>) -> Ready<kube::Result<Action>> {
    move |map, seen| {
        seen.lock().unwrap().insert(format!("{controller} {} {}", map.name_any(), text(&map)));
        ready(Ok(Action::await_change()))
    }
}

fn retry(_: Arc<ConfigMap>, _: &kube::Error, _: Arc<Seen>) -> Action {
    Action::requeue(Duration::from_secs(1))
}

fn get(routes: &Routes, path: &str, peer: &str) -> (u16, String) {
    let request = http::Request::get(path).header("host", "localhost").body(()).unwrap();
    let response = routes.answer(&request, peer.parse().ok());
    (response.status().as_u16(), response.into_body())
}

struct Shop {
    cluster: Cluster,
    namespace: String,
    maps: Objects,
}

struct Running {
    routes: Routes,
    seen: Arc<Seen>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), Error>>,
}

impl Shop {
    async fn open() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let namespace = cluster.namespace().await;
        let maps = cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&()));
        Some(Self { cluster, namespace, maps })
    }

    fn api(&self) -> Api<ConfigMap> {
        Api::namespaced(self.cluster.client(), &self.namespace)
    }

    fn controller(&self) -> Controller<ConfigMap> {
        Controller::new(self.api(), watcher::Config::default())
    }

    /// It has a controller that owns a kind with no CRD, one on a stream, and whatever `more` adds.
    async fn replica(
        &self,
        shards: Option<u16>,
        more: impl FnOnce(&mut Replica, Arc<Seen>),
    ) -> Running {
        let mut options = Options { lease_duration: Duration::from_secs(6), ..Options::default() };
        options.leases.lease = Some(format!("{}/shop", self.namespace).parse().unwrap());
        options.leases.shards = shards;
        let mut replica = Replica::connect_to(self.cluster.config(), options).await.unwrap();
        let (routes, seen) = (replica.routes().unwrap(), Arc::<Seen>::default());

        let absent = custom_resource("Absent");
        let children = Api::<DynamicObject>::all_with(replica.client(), &absent);
        let own = self.controller().owns_with(children, absent, watcher::Config::default());
        replica.add_controller(own, note("own"), retry, seen.clone()).unwrap();
        let (reader, writer) = reflector::store();
        let stream = watcher(self.api(), Default::default()).reflect(writer).applied_objects();
        let streamed = Controller::for_stream(stream, reader).named("streamed");
        replica.add_controller(streamed, note("streamed"), retry, seen.clone()).unwrap();
        more(&mut replica, seen.clone());

        assert_eq!(get(&routes, "/readyz", ""), (503, "starting\n".into()));
        let (stop, stopped) = oneshot::channel();
        Running { routes, seen, stop, task: tokio::spawn(replica.run_until(stopped.map(drop))) }
    }
}

impl Running {
    fn has_seen(&self, what: &str) -> bool {
        self.seen.lock().unwrap().contains(what)
    }

    async fn sees(&self, what: &str) {
        let both = ["own", "streamed"].map(|controller| format!("{controller} {what}"));
        wait_until(what, async || both.iter().all(|line| self.has_seen(line))).await;
    }

    async fn stop(self) {
        drop(self.stop);
        tokio::time::timeout(PATIENCE, self.task).await.unwrap().unwrap().unwrap();
        assert_eq!(get(&self.routes, "/readyz", "").0, 503);
    }
}

#[tokio::test]
async fn controllers_share_one_lease_and_routes_that_the_program_mounts() {
    let Some(shop) = Shop::open().await else { return };
    shop.maps.put("a", json!({"data": {"text": "one"}})).await;
    let leader = shop.replica(None, |_, _| {}).await;
    leader.sees("a one").await;
    let standby = shop.replica(None, |_, _| {}).await;
    wait_until("the standby is ready", async || get(&standby.routes, "/readyz", "").0 == 200).await;
    shop.maps.edit("a", json!({"data": {"text": "two"}})).await;
    leader.sees("a two").await;

    let (mut registry, mut page) = (Registry::default(), String::new());
    leader.routes.register(&mut registry);
    prometheus_client::encoding::text::encode(&mut page, &registry).unwrap();
    for page in [page, get(&leader.routes, "/metrics", "").1] {
        for line in [
            r#"leader_election_master_status{name="shop"} 1"#,
            r#"keyq_ready{controller="configmaps"} 1"#,
            r#"keyq_ready{controller="streamed"} 1"#,
            r#"keyq_cache_objects{watch="v1 ConfigMap in"#,
            " Absent\"",
        ] {
            assert!(page.contains(line), "no {line} in {page}");
        }
    }
    let explain = format!("/debug/explain?key={}/a", shop.namespace);
    assert_eq!(get(&leader.routes, &explain, "").0, 403);
    let count = |replica: &Running, path, text| {
        get(&replica.routes, path, "127.0.0.1:1").1.matches(text).count()
    };
    wait_until("both runs are recorded", async || {
        count(&leader, &explain, r#""outcome":"reconciled""#) >= 2
    })
    .await;
    assert_eq!(count(&leader, &explain, r#""waitingFor":[]"#), 2);
    assert_eq!(count(&leader, "/debug/top", r#""state":"ready","cached":1"#), 2);
    assert_eq!(count(&standby, &explain, "standing by"), 2);

    assert!(standby.seen.lock().unwrap().is_empty());
    leader.stop().await;
    standby.sees("a two").await;
    standby.stop().await;
}

#[tokio::test]
async fn shards_divide_the_work_and_a_controller_that_reads_other_objects_finds_them_whole() {
    let Some(shop) = Shop::open().await else { return };
    let names: Vec<_> = (0..24).map(|n| format!("m{n}")).collect();
    for name in &names {
        shop.maps.put(name, json!({"data": {"text": "one"}})).await;
    }
    let mut readers = Vec::new();
    let mut reading = |replica: &mut Replica, seen| {
        let controller = shop.controller().named("reading");
        readers.push(controller.primaries());
        replica.add_controller(controller, note("reading"), retry, seen).unwrap();
    };
    let both =
        [shop.replica(Some(2), &mut reading).await, shop.replica(Some(2), &mut reading).await];
    let holds_one =
        |replica: &Running| replica.routes.metrics().contains(r#"keyq_shards_held{name="shop"} 1"#);
    wait_until("each has a shard", async || both.iter().all(holds_one)).await;

    for name in &names {
        shop.maps.edit(name, json!({"data": {"text": "two"}})).await;
    }
    for controller in ["own", "streamed", "reading"] {
        let lines: Vec<_> = names.iter().map(|name| format!("{controller} {name} two")).collect();
        let share = |replica: &Running| lines.iter().filter(|line| replica.has_seen(line)).count();
        let is_done = |line: &String| both.iter().any(|replica| replica.has_seen(line));
        wait_until("every edit has run", async || lines.iter().all(is_done)).await;
        let shares = both.each_ref().map(share);
        assert!(shares[0] + shares[1] == names.len() && !shares.contains(&0), "{shares:?}");
    }
    for reader in readers {
        let whole = || reader.list().unwrap().iter().filter(|map| text(map) == "two").count();
        wait_until("every object is whole", async || whole() == names.len()).await;
    }
    for replica in both {
        replica.stop().await;
    }
}

#[tokio::test]
async fn with_resume_an_event_aware_controller_gets_each_edit_that_it_was_down_for() {
    let Some(shop) = Shop::open().await else { return };
    let runs = Arc::<Mutex<Vec<Option<bool>>>>::default();
    let run_until = async |count: usize| {
        let mut options = Options::default();
        options.leases.lease = Some(format!("{}/shop", shop.namespace).parse().unwrap());
        options.leases.resume = true;
        let mut replica = Replica::connect_to(shop.cluster.config(), options).await.unwrap();
        let controller = shop.controller().sentinel(Builtin::LabelsChanged).event_aware(true);
        let reconcile = |_, runs: Arc<Mutex<Vec<Option<bool>>>>| {
            runs.lock().unwrap().push(current_request().unwrap().sentinels().flag("labelsChanged"));
            ready(Ok::<_, kube::Error>(Action::await_change()))
        };
        replica
            .add_controller(controller, reconcile, |_, _, _| Action::await_change(), runs.clone())
            .unwrap();

        let (reader, _writer) = reflector::store();
        let streamed = Controller::for_stream(futures::stream::pending(), reader).named("streamed");
        assert!(replica.add_controller(streamed, note(""), retry, Arc::default()).is_err());
        let done = wait_until("it has run", async || runs.lock().unwrap().len() >= count);
        replica.run_until(done).await.unwrap();
    };
    shop.maps.put("a", json!({})).await;
    run_until(1).await;
    let label = |value| json!({"metadata": {"labels": {"step": value}}});
    for edit in [label("p"), json!({"data": {"text": "q"}}), label("r")] {
        shop.maps.edit("a", edit).await;
    }
    run_until(5).await;
    assert_eq!(*runs.lock().unwrap(), [None, None, Some(true), Some(false), Some(true)]);
}

#[tokio::test]
async fn a_wrong_setting_is_an_error_of_the_call() {
    let Some(shop) = Shop::open().await else { return };
    let mut replica = Replica::new(shop.cluster.client(), Options::default()).await.unwrap();
    let mut add = |controller| {
        let added = replica.add_controller(controller, note(""), retry, Arc::default());
        added.map(drop).map_err(|error| error.to_string())
    };
    let misspelt = shop.controller().enqueue_gate(Gate::new().sentinels(["typo"]));
    assert!(add(misspelt).unwrap_err().contains("typo"));
    assert_eq!(add(shop.controller()), Ok(()));
    assert!(add(shop.controller()).unwrap_err().contains("two controllers are named"));
    assert!(replica.routes().unwrap_err().to_string().contains("before adding"));
}
