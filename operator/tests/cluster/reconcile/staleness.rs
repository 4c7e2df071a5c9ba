//! `keyq run` behind a proxy that holds the owners' watch back (guarantee 31).

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use keyq_kube::{Action, Request};
use keyq_operator::{Context, Operator};
use keyq_testkit::{Call, Proxy};
use kube::api::{Api, DynamicObject, Patch};

use super::*;

const CHILDREN: &str = "operatorBox: {onReconcile: {
    configMaps: [{name: settings, data: {n: '{{ .spec.n }}'}}],
    secrets: [{name: 'key-{{ .spec.n }}', data: {k: v}}]}}";

impl World {
    /// A second replica, with the same configuration.
    fn twin(&self) -> Self {
        let twin = Self::with(self.cluster.clone(), self.namespace.clone(), self.resource.clone());
        fs::copy(self.folder.join("config.yaml"), twin.folder.join("config.yaml")).unwrap();
        twin
    }

    fn secrets(&self) -> Objects {
        self.api::<k8s_openapi::api::core::v1::Secret>()
    }
}

#[tokio::test]
async fn a_standby_whose_watch_lags_starts_nothing_until_it_has_caught_up() {
    let Some(mut leader) = World::new().await else { return };
    leader.configure(&format!("namespace: {}, {CHILDREN}", leader.namespace));
    let (mut standby, lease) = (leader.twin(), format!("{}/lease", leader.namespace));
    let (direct, lagging) = (Proxy::new(&leader.cluster), Proxy::new(&leader.cluster));
    leader.owners.put("shop", json!({"spec": {"n": 1}})).await;
    leader.start_behind(&direct, &["--lease", &lease]);
    present(&leader.secrets(), "key-1").await;
    standby.start_behind(&lagging, &["--lease", &lease]);
    wait_until("the standby has the owner", async || standby.count("filtered", "shop") > 0).await;

    let held = lagging.hold(|call| call.is_watch() && call.names("webs"));
    leader.owners.edit("shop", json!({"spec": {"n": 2}})).await;
    absent(&leader.secrets(), "key-1").await;
    let wanted = present(&leader.secrets(), "key-2").await;
    let lists = || lagging.calls(|call| call.is_list_of("webs")).len();
    let (before, pid) = (lists(), leader.process.as_ref().unwrap().id().to_string());
    assert!(Command::new("kill").arg(pid).status().unwrap().success());
    wait_until("the new leader asks what the server has", async || lists() > before).await;

    drop(held);
    wait_until("it reconciles", async || standby.count("reconciled", "shop") > 0).await;
    let to_children = lagging
        .calls(|call| call.is_write() && (call.names("secrets") || call.names("configmaps")));
    assert_eq!((to_children.len(), present(&leader.secrets(), "key-2").await), (0, wanted));
}

#[tokio::test]
async fn a_child_is_never_deleted_on_the_word_of_a_stale_owner() {
    let Some(mut world) = World::new().await else { return };
    world.configure(&format!("namespace: {}, {CHILDREN}", world.namespace));
    let (mut other, proxy) = (world.twin(), Proxy::new(&world.cluster));
    world.owners.put("shop", json!({"spec": {"n": 1}})).await;
    world.start_behind(&proxy, &[]);
    world.ready("shop", "Reconciled").await;
    // The last of these runs has seen its own status, so nothing waits for that any more.
    world.owners.edit("shop", json!({"metadata": {"labels": {"a": "b"}}})).await;
    wait_until("it has run again", async || world.count("reconciled", "shop") > 1).await;

    // Another process, with no Lease between them, makes the child that the edit asks for.
    let held = proxy.hold(|call| call.is_watch() && call.names("webs"));
    world.owners.edit("shop", json!({"spec": {"n": 2}})).await;
    other.start(KEYQ);
    let wanted = present(&world.secrets(), "key-2").await;
    other.stop();
    let is_spared =
        |line: &Value| line["reason"].as_str().is_some_and(|it| it.contains("no child is deleted"));
    wait_until("the stale one spares it", async || world.printed().iter().any(is_spared)).await;

    drop(held);
    absent(&world.secrets(), "key-1").await;
    assert_eq!(
        present(&world.secrets(), "key-2").await["metadata"]["uid"],
        wanted["metadata"]["uid"]
    );
}

#[tokio::test]
async fn a_hook_reads_its_own_writes_without_asking_and_one_that_defers_keeps_the_finalizers() {
    let Some(world) = World::new().await else { return };
    world.configure("operatorBox: {finalizers: [a.b/c], reconciler: {hooks: {function: count}}}");
    let (resource, deferrals) = (world.resource.clone(), Arc::new(AtomicUsize::new(0)));
    let count = deferrals.clone();
    let hook = move |request: Request, context: Context| {
        let (resource, count) = (resource.clone(), count.clone());
        async move {
            let web = request.object();
            if web.is_deleting() {
                count.fetch_add(1, SeqCst);
                return Ok(Action::defer(Duration::from_millis(10)));
            }
            // Each run leaves a label of its own, so one on a stale cache would leave one too many.
            let n = web.label("n").map_or(0, |n| n.parse().unwrap());
            if n > 0 && n < 4 {
                let webs = Api::<DynamicObject>::namespaced_with(
                    context.client(),
                    web.namespace().unwrap(),
                    &resource,
                );
                let metadata = json!({"labels": {"n": (n + 1).to_string(), unique("run"): "x"}});
                webs.patch(
                    web.name(),
                    &Default::default(),
                    &Patch::Merge(json!({"metadata": metadata})),
                )
                .await?;
                return Ok(Action::requeue(Duration::ZERO));
            }
            Ok(Action::done())
        }
    };
    let proxy = Proxy::new(&world.cluster);
    let _lag = proxy.lag(Duration::from_millis(200), Call::is_watch);
    world.owners.put("shop", json!({"metadata": {"labels": {"n": "1"}}})).await;
    embedded::embed(&world, Operator::new().hook("count", hook), proxy.client());
    let shop =
        until(&world.owners, "shop", "has counted", |it| it["metadata"]["labels"]["n"] == "4")
            .await;
    assert_eq!(shop["metadata"]["labels"].as_object().unwrap().len(), 1 + 3);

    world.owners.remove("shop").await;
    wait_until("it defers again and again", async || deferrals.load(SeqCst) > 2).await;
    present(&world.owners, "shop").await;
}
