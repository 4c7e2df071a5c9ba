use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ConfigMap, Event},
};
use keyq_kube::{
    Action, Behaviour, Builtin, Cause, Conditions, EventMatch, Facts, Gate, KeyFrom, On,
    OutcomeKind, Pipeline, PipelineBuilder, PreReconcile, Reference, Request, Shed, Target, Watch,
    gate::sentinel_test,
    informer::{Informers, Source},
};
use keyq_testkit::{Cluster, Objects, wait_until};
use kube::core::ApiResource;
use serde_json::{Value, json};
use tokio::sync::watch;

#[allow(dead_code, reason = "its main is not called")]
#[path = "../../examples/scaling_history.rs"]
mod scaling_history;

/// A namespace, and a kind of the test's own.
struct Shop {
    cluster: Cluster,
    namespace: String,
    source: Source,
    webs: Objects,
    informers: Informers,
}

/// A running pipeline with one worker, which can be kept busy.
struct Operator {
    pipeline: Pipeline,
    seen: Arc<Mutex<Vec<Request>>>,
    busy: watch::Sender<bool>,
}

impl Shop {
    async fn open() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        let (webs, informers) =
            (cluster.api(&namespace, &resource), Informers::new(cluster.client()));
        let shop = Self {
            source: Source::new(resource).namespace(&namespace),
            cluster,
            namespace,
            webs,
            informers,
        };
        shop.webs.put("blocker", json!({})).await;
        Some(shop)
    }

    fn builder(&self) -> PipelineBuilder {
        Pipeline::builder("web", self.source.clone())
    }

    /// Returns once its first list is reconciled.
    async fn start(&self, builder: PipelineBuilder) -> Operator {
        let pipeline = builder.connect(&self.informers).unwrap();
        let operator = Operator {
            pipeline: pipeline.clone(),
            seen: Arc::default(),
            busy: watch::Sender::new(false),
        };
        let (seen, busy) = (operator.seen.clone(), operator.busy.clone());
        let reconcile = move |request: Request| {
            let (seen, mut busy) = (seen.clone(), busy.subscribe());
            async move {
                if request.object().name() == "blocker" {
                    busy.wait_for(|busy| !busy).await?;
                } else {
                    seen.lock().unwrap().push(request);
                }
                Ok(Action::done())
            }
        };
        tokio::spawn(async move { pipeline.run(reconcile).await });
        wait_until("the sync", async || operator.pipeline.is_synced()).await;
        operator.finish().await;
        operator
    }
}

impl Operator {
    async fn occupy_the_worker(&self, shop: &Shop) {
        self.busy.send_replace(true);
        let key = format!("{}/blocker", shop.namespace);
        self.pipeline.trigger(&key);
        wait_until("a busy worker", async || self.pipeline.key_state(&key).running).await;
    }

    /// Events that are queued, running or over.
    fn events(&self) -> u64 {
        let (counters, stats) = (self.pipeline.counters(), self.pipeline.queue_stats());
        let before_the_queue =
            [OutcomeKind::Filtered, OutcomeKind::Dropped, OutcomeKind::Coalesced];
        stats.adds
            + counters.ignored
            + before_the_queue.map(|kind| counters.total(kind)).iter().sum::<u64>()
    }

    /// Makes `count` edits behind a busy worker, and returns the reconciles that come of them.
    async fn behind_a_busy_worker(
        &self,
        shop: &Shop,
        count: u64,
        edits: impl Future<Output = ()>,
    ) -> Vec<Request> {
        self.occupy_the_worker(shop).await;
        let before = self.events();
        edits.await;
        wait_until("every edit to arrive", async || self.events() >= before + count).await;
        self.finish().await
    }

    async fn finish(&self) -> Vec<Request> {
        self.busy.send_replace(false);
        wait_until("an idle queue", async || {
            let (stats, counters) = (self.pipeline.queue_stats(), self.pipeline.counters());
            let ended =
                counters.total(OutcomeKind::Reconciled) + counters.total(OutcomeKind::Gated);
            stats.pending + stats.running == 0 && ended == stats.adds
        })
        .await;
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn both() -> PreReconcile {
    PreReconcile::new().sentinel(Builtin::GenerationChanged).sentinel(Builtin::LabelsChanged)
}

fn label(value: impl ToString) -> Value {
    json!({"metadata": {"labels": {"edit": value.to_string()}}})
}

fn flags(request: &Request) -> [bool; 2] {
    ["generationChanged", "labelsChanged"].map(|name| request.sentinels().flag(name).unwrap())
}

#[tokio::test]
async fn ten_quick_edits_are_one_reconcile_when_coalescing_and_ten_with_their_own_sentinels_when_event_aware()
 {
    let Some(shop) = Shop::open().await else { return };
    for event_aware in [false, true] {
        let name = format!("aware-{event_aware}");
        shop.webs.put(&name, json!({"spec": {}})).await;
        wait_until_cached(&shop, &name).await;
        let operator =
            shop.start(shop.builder().pre_reconcile(both().event_aware(event_aware))).await;
        let edits = async {
            for n in 0..10 {
                _ = match n % 3 {
                    0 => shop.webs.edit(&name, json!({"spec": {"n": n}})).await,
                    1 => shop.webs.edit(&name, label(n)).await,
                    _ => shop.webs.edit_status(&name, json!({"n": n})).await,
                };
            }
        };
        let seen = operator.behind_a_busy_worker(&shop, 10, edits).await;
        let each: Vec<_> = (0..10).map(|n| [n % 3 == 0, n % 3 == 1]).collect();
        let expected = if event_aware { &each[..] } else { &each[9..] };
        assert_eq!(seen.iter().map(flags).collect::<Vec<_>>(), expected);
        assert!(
            seen.iter().all(
                |it| it.object().generation() == Some(5) && (it.event_id() != 0) == event_aware
            )
        );
        assert!(seen.is_sorted_by(|earlier, later| earlier.event_id() < later.event_id()));
    }
}

/// A later operator shares the earlier one's watch, whose cache is its first list.
async fn wait_until_cached(shop: &Shop, name: &str) {
    let key = format!("{}/{name}", shop.namespace);
    wait_until("the cache", async || {
        shop.informers.all().iter().all(|it| it.store().contains(&key))
    })
    .await;
}

#[tokio::test]
async fn a_generation_only_edit_and_a_labels_only_edit_never_pass_a_gate_that_needs_both() {
    let Some(shop) = Shop::open().await else { return };
    let is_true = |name| sentinel_test([name], move |facts| facts.flag(name));
    let gate = Gate::new().when(is_true("generationChanged")).when(is_true("labelsChanged"));
    let sides = [both().enqueue_gate(gate.clone()), both().reconcile_gate(gate)];
    let cases =
        [false, true].into_iter().flat_map(|aware| sides.clone().map(|pre| pre.event_aware(aware)));
    for (index, pre) in cases.enumerate() {
        let name = format!("web-{index}");
        shop.webs.put(&name, json!({"spec": {}})).await;
        wait_until_cached(&shop, &name).await;
        let operator = shop.start(shop.builder().pre_reconcile(pre)).await;
        let apart = async {
            shop.webs.edit(&name, json!({"spec": {"n": 1}})).await;
            shop.webs.edit(&name, label(1)).await;
        };
        assert!(operator.behind_a_busy_worker(&shop, 2, apart).await.is_empty());

        let together = json!({"spec": {"n": 2}, "metadata": {"labels": {"edit": "2"}}});
        let seen = operator
            .behind_a_busy_worker(&shop, 1, async { _ = shop.webs.edit(&name, together).await })
            .await;
        assert_eq!(seen.iter().map(flags).collect::<Vec<_>>(), [[true, true]]);
    }
}

#[tokio::test]
async fn secondary_events_keep_their_identities_for_an_event_aware_target_and_coalesce_for_its_neighbour()
 {
    let Some(shop) = Shop::open().await else { return };
    let maps = shop.cluster.api(&shop.namespace, &ApiResource::erase::<ConfigMap>(&()));
    for name in ["audited", "plain"] {
        shop.webs
            .put(
                name,
                json!({"metadata": {"annotations": {"orkestra.orkspace.io/serve-target": name}}}),
            )
            .await;
        maps.put(name, json!({"metadata": {"labels": {"web": name}}})).await;
    }
    let watch = Watch::new(Source::of::<ConfigMap>())
        .namespace(&shop.namespace)
        .on([On::Update])
        .key_from(KeyFrom::Label("web".into()))
        .gate(Gate::new().sentinels(["labelsChanged", "annotationsChanged"]));
    let audited = Target::new().pre_reconcile(PreReconcile::new().event_aware(true));
    let operator = shop.start(shop.builder().target("audited", audited).watch(watch)).await;
    let edits = async {
        for n in 0..4 {
            let field = if n % 2 == 0 { "labels" } else { "annotations" };
            for name in ["audited", "plain"] {
                maps.edit(name, json!({"metadata": {field: {"n": n.to_string()}}})).await;
            }
        }
    };
    let seen = operator.behind_a_busy_worker(&shop, 8, edits).await;
    let of = |name| -> Vec<_> {
        let own = seen.iter().filter(|it| it.object().name() == name && it.cause() == Cause::Watch);
        own.map(|it| (it.event_id(), it.sentinels().flag("labelsChanged").unwrap())).collect()
    };
    assert_eq!(of("audited"), [(2, true), (3, false), (4, true), (5, false)]);
    assert_eq!(of("plain"), [(0, false)]);
    assert!(seen[0].watched(0).unwrap().contains(&format!("{}/plain", shop.namespace)));
}

#[tokio::test]
async fn a_queue_that_sheds_only_outside_office_hours_does_so_and_every_shed_object_converges() {
    let Some(shop) = Shop::open().await else { return };
    let names: Vec<_> = (0..8).map(|n| format!("web-{n}")).collect();
    for name in &names {
        shop.webs.put(name, json!({"spec": {}})).await;
    }
    let closed = |facts: &Facts| {
        let hour =
            facts.now().duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs() / 3600 % 24;
        !(8..17).contains(&hour)
    };
    for (hour, dropped) in [(10, 0), (22, 6)] {
        let behaviour = Behaviour::new()
            .on_threshold(50, Shed::drop().conditions(Conditions::new().when(closed)));
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(hour * 3600);
        let operator =
            shop.start(shop.builder().max_depth(4).behaviour(behaviour).frozen_at(now)).await;
        let edits = async {
            for name in &names {
                shop.webs.edit(name, json!({"spec": {"hour": hour}})).await;
            }
        };
        let seen = operator.behind_a_busy_worker(&shop, 8, edits).await;
        assert_eq!(operator.pipeline.counters().total(OutcomeKind::Dropped), dropped);
        assert_eq!(seen.iter().filter(|it| it.cause() == Cause::CatchUp).count() as u64, dropped);
        let state = |it: &Request| it.object().decode::<Value>().unwrap()["spec"]["hour"] == hour;
        let converged: Vec<_> =
            seen.iter().filter(|it| state(it)).map(|it| it.object().name()).collect();
        assert_eq!(converged, names);
    }
}

#[tokio::test]
async fn a_full_queue_set_to_wait_pauses_the_real_watch_and_then_runs_every_event() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("web", json!({"spec": {}})).await;
    let builder = shop.builder().pre_reconcile(both().event_aware(true)).max_depth(2);
    let operator = shop.start(builder.behaviour(Behaviour::new().on_limit(Shed::wait()))).await;
    operator.occupy_the_worker(&shop).await;
    for n in 0..10 {
        shop.webs.edit("web", json!({"spec": {"n": n}})).await;
    }
    wait_until("the pause", async || operator.pipeline.counters().waited == 1).await;
    let cached = operator.pipeline.cache().get(&format!("{}/web", shop.namespace)).unwrap();
    assert_eq!((operator.pipeline.queue_stats().pending, cached.generation()), (2, Some(4)));
    operator.busy.send_replace(false);
    wait_until("ten runs", async || operator.seen.lock().unwrap().len() == 10).await;
}

#[tokio::test]
async fn a_kubernetes_event_that_matches_wakes_its_primary() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("web", json!({})).await;
    let wanted = EventMatch::new()
        .reason("DiskLow")
        .event_type("Warning")
        .regarding(Reference::new().kind("Pod"));
    let watch = Watch::new(Source::kind("events.k8s.io/v1", "Event"))
        .namespace(&shop.namespace)
        .events(wanted)
        .key_from(KeyFrom::Name { name: "web".into(), namespace: None });
    let operator = shop.start(shop.builder().watch(watch)).await;
    let events = shop.cluster.api(&shop.namespace, &ApiResource::erase::<Event>(&()));
    let emit = |name, reason| {
        let pod = json!({"kind": "Pod", "name": "p", "namespace": shop.namespace});
        let event =
            events.put(name, json!({"reason": reason, "type": "Warning", "involvedObject": pod}));
        async { _ = event.await }
    };
    assert!(operator.behind_a_busy_worker(&shop, 1, emit("one", "DiskFine")).await.is_empty());
    let seen = operator.behind_a_busy_worker(&shop, 1, emit("two", "DiskLow")).await;
    assert_eq!(seen.iter().map(Request::cause).collect::<Vec<_>>(), [Cause::Watch]);
}

#[tokio::test]
async fn declaring_the_managed_fields_sentinel_makes_the_cache_keep_them() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("web", json!({"spec": {}})).await;
    let pre = PreReconcile::new().sentinel(Builtin::ManagedFieldsChanged);
    let operator = shop.start(shop.builder().pre_reconcile(pre)).await;
    let edit = async { _ = shop.webs.edit("web", json!({"spec": {"new": 1}})).await };
    let seen = operator.behind_a_busy_worker(&shop, 1, edit).await;
    assert_eq!(seen[0].sentinels().flag("managedFieldsChanged"), Some(true));
}

#[tokio::test]
async fn the_example_writes_down_each_scaling() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let pipeline =
        scaling_history::pipeline(&Informers::new(cluster.client()), &namespace).unwrap();
    let (running, history) = (pipeline.clone(), scaling_history::History(cluster.client()));
    tokio::spawn(async move { running.run(history).await });
    pipeline.synced().await;

    let deployments = cluster.api(&namespace, &ApiResource::erase::<Deployment>(&()));
    let pod = json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}});
    let spec = json!({"paused": true, "selector": {"matchLabels": {"a": "b"}}, "template": pod});
    deployments.put("web", json!({"spec": spec})).await;
    for replicas in [3, 0, 5] {
        deployments.edit("web", json!({"spec": {"replicas": replicas}})).await;
    }
    let maps = kube::Api::<ConfigMap>::namespaced(cluster.client(), &namespace);
    wait_until("the history", async || {
        let data =
            maps.get_opt("web-scaling").await.unwrap().and_then(|map| map.data).unwrap_or_default();
        data.values().eq(["1 to 3", "3 to 0", "0 to 5"])
    })
    .await;
}
