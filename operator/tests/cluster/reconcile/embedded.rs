//! The mux inside the test's own process, where hooks can misbehave and requests can be watched.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use k8s_openapi::api::apps::v1::Deployment;
use keyq_kube::informer::Informers;
use keyq_kube::{Action, Request};
use keyq_operator::{Config, Operator};
use keyq_testkit::{unique, wait_until};
use kube::Client;
use kube::client::Body;
use serde_json::json;

use super::{KEYQ, World, absent, find, present, ready, until};

/// Runs the world's configuration until the test's runtime ends.
pub(super) fn embed(world: &World, operator: Operator, client: Client) {
    let config = Config::load(world.folder.join("config.yaml")).unwrap();
    let informers = Informers::new(client.clone());
    for (builder, reconciler) in operator.build(&config, &client).unwrap() {
        let pipeline = builder.connect(&informers).unwrap();
        tokio::spawn(async move { pipeline.run(reconciler).await });
    }
}

/// A client that first awaits `before`, with the request's method and URL.
fn intercepted(
    world: &World,
    before: impl Fn(String) -> BoxFuture<'static, ()> + Send + 'static,
) -> Client {
    let real = world.cluster.client();
    let service = tower::service_fn(move |request: http::Request<Body>| {
        let (real, pause) =
            (real.clone(), before(format!("{} {}", request.method(), request.uri())));
        async move {
            pause.await;
            real.send(request).await
        }
    });
    Client::new(service, "default")
}

/// A hook that counts its runs, and asks for another soon.
pub(super) fn ticking(runs: &Arc<AtomicUsize>) -> Operator {
    let runs = runs.clone();
    Operator::new().hook("tick", move |_, _| {
        runs.fetch_add(1, SeqCst);
        async { Ok(Action::requeue(Duration::from_millis(10))) }
    })
}

pub(super) async fn more_runs(runs: &AtomicUsize) {
    let before = runs.load(SeqCst);
    wait_until("it has run again", async || runs.load(SeqCst) > before + 5).await;
}

#[tokio::test]
async fn an_object_that_appears_between_the_look_and_the_write_is_not_taken_over() {
    let Some(world) = World::new().await else { return };
    world.configure("operatorBox: {onReconcile: {configMaps: [{name: raced, data: {by: keyq}}]}}");
    let maps = world.maps();
    let client = intercepted(&world, move |request| {
        let maps = maps.clone();
        async move {
            if request.starts_with("PATCH") && request.contains("/configmaps/") {
                maps.put("raced", json!({"data": {"by": "a person"}})).await;
            }
        }
        .boxed()
    });
    embed(&world, Operator::new(), client);
    world.owners.put("a", json!({})).await;
    world.ready("a", "NotOwned").await;
    assert_eq!(present(&world.maps(), "raced").await["data"]["by"], "a person");
}

#[tokio::test]
async fn a_child_that_changes_hands_just_before_its_deletion_is_spared() {
    let Some(world) = World::new().await else { return };
    world.configure("operatorBox: {onReconcile: {configMaps: [{name: m, when: [{field: spec.m, exists: true}]}]}}");
    let (maps, tried) = (world.maps(), Arc::new(AtomicBool::new(false)));
    let flag = tried.clone();
    let client = intercepted(&world, move |request| {
        let (maps, flag) = (maps.clone(), flag.clone());
        async move {
            if request.starts_with("DELETE") {
                maps.edit("m", json!({"metadata": {"ownerReferences": null, "labels": null}}))
                    .await;
                flag.store(true, SeqCst);
            }
        }
        .boxed()
    });
    embed(&world, Operator::new(), client);
    world.owners.put("a", json!({"spec": {"m": 1}})).await;
    world.ready("a", "Reconciled").await;
    world.owners.edit("a", json!({"spec": {"m": null}})).await;
    wait_until("keyq tries to delete it", async || tried.load(SeqCst)).await;
    world.owners.edit("a", json!({"spec": {"later": true}})).await;
    world.ready("a", "Reconciled").await;
    assert!(find(&world.maps(), "m").await.is_some());
}

#[tokio::test]
async fn without_enrich_a_run_at_rest_makes_no_request_at_all() {
    let Some(world) = World::new().await else { return };
    world.configure(
        "operatorBox: {reconciler: {hooks: {function: tick}}, finalizers: [a.example/b],
            onReconcile: {secrets: [{data: {a: b}}], deployments: [{image: a, replicas: 0,
                env: {BLANK: ''}, resources: {limits: {cpu: 0.5}}}]},
            status: {fields: [{path: n, type: float, value: '{{ .children.deployment.spec.replicas }}'}]}}",
    );
    let (runs, requests) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(Vec::new())));
    let log = requests.clone();
    let client = intercepted(&world, move |request| {
        log.lock().unwrap().push(request);
        async {}.boxed()
    });
    embed(&world, ticking(&runs), client);
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    until(&world.api::<Deployment>(), "a-deployment", "has settled", |d| {
        d["status"]["conditions"].is_array()
    })
    .await;

    // Until the caches have caught up, a run may still look.
    let count = || requests.lock().unwrap().len();
    wait_until("several runs in a row make no request", async || {
        let before = count();
        more_runs(&runs).await;
        count() == before
    })
    .await;
    let at_rest = count();
    for _ in 0..8 {
        more_runs(&runs).await;
    }
    let requests = requests.lock().unwrap();
    assert_eq!(requests[at_rest..], [""; 0]);
    assert!(
        !requests.iter().any(|request| request.contains("/pods") || request.contains("/events"))
    );
}

#[tokio::test]
async fn a_hook_holds_the_finalizers_until_it_is_done() {
    let Some(world) = World::new().await else { return };
    world.configure(
        "operatorBox: {finalizers: [a.example/b], reconciler: {hooks: {function: drain}}}",
    );
    let (runs, drained) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    let (count, flag) = (runs.clone(), drained.clone());
    let drain = move |request: Request, _| {
        let busy = request.object().is_deleting() && !flag.load(SeqCst);
        count.fetch_add(busy.into(), SeqCst);
        async move { Ok(if busy { Action::requeue(Duration::from_millis(10)) } else { Action::done() }) }
    };
    embed(&world, Operator::new().hook("drain", drain), world.cluster.client());
    world.owners.put("a", json!({})).await;
    world.ready("a", "Reconciled").await;
    world.owners.remove("a").await;
    more_runs(&runs).await;
    assert!(find(&world.owners, "a").await.is_some());
    drained.store(true, SeqCst);
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn a_hook_that_panics_fails_that_resource_until_it_stops() {
    let Some(world) = World::new().await else { return };
    world.configure("operatorBox: {reconciler: {workers: 1, hooks: {function: touchy}}}");
    let touchy = async |request: Request, _| {
        assert!(request.object().label("panic").is_none(), "as this test asked");
        Ok(Action::done())
    };
    embed(&world, Operator::new().hook("touchy", touchy), world.cluster.client());
    world.owners.put("bad", json!({"metadata": {"labels": {"panic": "now"}}})).await;
    assert_eq!(ready(&world.ready("bad", "HookFailed").await)["message"], "the hook panicked");
    world.owners.put("good", json!({})).await;
    world.ready("good", "Reconciled").await;
    world.owners.edit("bad", json!({"metadata": {"labels": null}})).await;
    world.ready("bad", "Reconciled").await;
}

#[tokio::test]
async fn two_controllers_of_one_kind_keep_their_own_children_and_finalizers() {
    let Some(world) = World::new().await else { return };
    let types = json!({"group": world.resource.group, "version": "v1", "kind": "Web"});
    let controller = |name: &str| {
        let operator_box = json!({
            "reconciler": {"queue": {"retryBackoff": {"max": "100ms"}}},
            "onReconcile": {"configMaps": [{"name": name}]},
            "onDelete": {"configMaps": [{"name": format!("{name}-receipt")}]},
            "status": {"conditions": false},
        });
        json!({"apiTypes": types, "operatorBox": operator_box})
    };
    let config =
        json!({"spec": {"crds": {"one": controller("one"), "Not a label!": controller("two")}}});
    std::fs::write(world.folder.join("config.yaml"), config.to_string()).unwrap();
    embed(&world, Operator::new(), world.cluster.client());

    let maps = world.maps();
    maps.put("one-receipt", json!({})).await;
    world.owners.put("a", json!({})).await;
    let made = [present(&maps, "one").await, present(&maps, "two").await];
    world.owners.remove("a").await;
    let only_one = json!(["keyq.dev/cleanup-one"]);
    let held =
        until(&world.owners, "a", "is held by one", |a| a["metadata"]["finalizers"] == only_one)
            .await;
    assert!(held["status"].is_null() && find(&maps, "two-receipt").await.is_some());
    assert_eq!([present(&maps, "one").await, present(&maps, "two").await], made);
    maps.remove("one-receipt").await;
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn the_roles_that_keyq_rbac_prints_are_enough_for_every_step() {
    let Some(world) = World::new().await else { return };
    let (home, elsewhere, name) =
        (&world.namespace, world.cluster.namespace().await, unique("web"));
    let archive = world.cluster.namespace().await;
    world.configure(&format!(
        "namespace: {home}, enrich: [pods, events], operatorBox: {{
            onReconcile: {{deployments: [{{image: a, replicas: '{{{{ .spec.n }}}}'}}],
                configMaps: [{{namespace: {elsewhere}}}]}},
            onDelete: {{deployments: [{{namespace: {archive}, image: a, replicas: 0}}],
                secrets: [{{namespace: {archive}}},
                {{data: {{pods: '{{{{ podCount .children.deployment }}}}'}}}}]}},
            status: {{fields: [{{path: pods, value: '{{{{ podCount .children.deployment }}}}'}}]}}}}"
    ));
    let mut rbac = std::process::Command::new(KEYQ);
    rbac.arg("rbac")
        .arg(world.folder.join("config.yaml"))
        .arg(format!("--service-account={home}/{name}"));
    let roles = String::from_utf8(rbac.output().unwrap().stdout).unwrap();
    assert!(!roles.contains("ClusterRole"), "{roles}");
    world.cluster.kubectl(&["apply", "-f", "-"], &roles).await.unwrap();
    let mut as_account = world.cluster.config();
    as_account.auth_info.impersonate = Some(format!("system:serviceaccount:{home}:{name}"));
    embed(&world, Operator::new(), Client::try_from(as_account).unwrap());

    world.owners.put("a", json!({"spec": {"n": "one"}})).await;
    assert_eq!(world.events("a").await[0]["reason"], "TemplateFailed");
    world.owners.edit("a", json!({"spec": {"n": 1}})).await;
    until(&world.owners, "a", "has a pod", |a| a["status"]["pods"] == "1").await;
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;

    // The next owner of that name replaces what `onDelete` left.
    world.owners.put("a", json!({"spec": {"n": "one"}})).await;
    world.ready("a", "TemplateFailed").await;
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;
}
