//! Metrics, health, logs, `explain`, `top` and `record`, through the `keyq` binary.

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use keyq_testkit::{Cluster, custom_resource, wait_for, wait_until};
use kube::api::ApiResource;
use serde_json::{Value, json};

use crate::operator::{Running, Scratch, config, keyq, output};
use crate::process::Process;
use crate::scrape::{get, get_as, metric};

/// "hunter2" and "hunter3" in base64, and as they are.
const PASSWORDS: [&str; 3] = ["aHVudGVyMg==", "aHVudGVyMw==", "hunter"];

async fn explained(cluster: &Cluster, operator: &Running, key: &str, text: &str) -> String {
    wait_for(&format!("explain says {text:?}"), async || {
        let answer = output(cluster, &["explain", key, "--address", &operator.address]).await;
        answer.contains(text).then_some(answer)
    })
    .await
}

#[tokio::test]
async fn a_filtered_edit_shows_in_explain_in_top_and_in_the_metrics() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let sentinels = ["generationChanged", "labelsChanged"];
    let gate = json!({"sentinels": sentinels, "enqueueGate": {"sentinels": ["generationChanged"]}});
    let config = config(&resource, &namespace, json!({"preReconcile": gate}));
    let operator = Running::start(&mut keyq(&cluster, &["run", config.path()])).await;
    operator.readiness_is(200).await;
    let (webs, key) = (cluster.api(&namespace, &resource), format!("{namespace}/shop"));
    explained(&cluster, &operator, &key, "not in the cache").await;

    webs.put("shop", json!({"spec": {}})).await;
    explained(&cluster, &operator, &key, "its last create was reconciled").await;
    explained(&cluster, &operator, "shop", "have namespaces, so give NAMESPACE/NAME").await;
    for tier in ["a", "b", "c"] {
        webs.edit("shop", json!({"metadata": {"labels": {"tier": tier}}})).await;
    }
    let answer = explained(&cluster, &operator, &key, "filtered    3").await;
    assert!(answer.contains("enqueueGate: generationChanged is false"), "{answer}");
    assert!(answer.contains("labelsChanged"), "{answer}");

    let top = output(&cluster, &["top", "--once", "--address", &operator.address]).await;
    assert!(top.contains(&key) && top.contains("3 (0/s)") && top.contains("ready"), "{top}");

    for (query, expected) in [
        ("keyq_outcomes_total stage=\"enqueueGate\" outcome=\"filtered\"", 3),
        ("controller_runtime_reconcile_total controller=\"web\" result=\"success\"", 1),
        ("controller_runtime_reconcile_errors_total", 0),
        ("controller_runtime_reconcile_time_seconds_count", 1),
        ("workqueue_adds_total name=\"web\"", 1),
        ("workqueue_depth", 0),
        ("keyq_capped_groups", 0),
        ("keyq_deferred", 0),
        ("keyq_write_waits_total", 0),
        ("keyq_overdue_waits_total", 0),
        ("workqueue_queue_duration_seconds_bucket le=\"+Inf\"", 1),
        ("workqueue_work_duration_seconds_count", 1),
        ("keyq_cache_objects", 1),
        ("keyq_watch_events_total", 4),
    ] {
        assert_eq!(metric(&operator.address, query).await, f64::from(expected), "{query}");
    }
    let (_, page) = get(&operator.address, "/metrics").await;
    assert!(!page.contains("shop"), "a metric names an object:\n{page}");
    let manual = include_str!("../../../docs/observing.md");
    for name in page.lines().filter_map(|line| line.strip_prefix("# HELP ")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{name}")), "{name} is not in the manual");
    }
}

#[tokio::test]
async fn the_debug_routes_are_closed_to_the_network_unless_they_are_exposed() {
    let Some(cluster) = Cluster::shared().await else { return };
    let config = config(&cluster.install_crd("Web").await, "default", json!({}));
    for (flags, expected) in [(&[][..], 403), (&["--expose-debug"], 200)] {
        let operator = Running::start(keyq(&cluster, &["run", config.path()]).args(flags)).await;
        let status = async |route| get_as(&operator.address, "operator.example", route).await.0;
        assert_eq!([status("/metrics").await, status("/healthz").await], [200; 2]);
        let debug = [status("/debug/top").await, status("/debug/explain?key=a/b").await];
        assert_eq!(debug, [expected; 2]);
    }
}

#[tokio::test]
async fn readiness_waits_for_the_crd_and_follows_the_failure_threshold() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, custom_resource("Web"));
    let config = config(
        &resource,
        &namespace,
        json!({
            "reconciler": {"queue": {"failureThreshold": 2}},
            "status": {"fields": [{"path": "size", "type": "int", "value": "{{ .spec.size }}"}]},
        }),
    );
    let operator = Running::start(&mut keyq(&cluster, &["run", config.path()])).await;
    let (status, why) = get(&operator.address, "/readyz").await;
    assert!(status == 503 && why.starts_with("web: not synced"), "{why}");
    explained(&cluster, &operator, "a/b", "nothing runs before the first list").await;
    cluster.install(&resource, "Namespaced").await;
    operator.readiness_is(200).await;

    let webs = cluster.api(&namespace, &resource);
    webs.put("a", json!({"spec": {"size": "large"}})).await;
    let errors =
        async || metric(&operator.address, "controller_runtime_reconcile_errors_total").await;
    wait_until("one object has failed often", async || errors().await >= 4.0).await;
    assert_eq!(get(&operator.address, "/readyz").await.0, 200);
    explained(&cluster, &operator, &format!("{namespace}/a"), "large").await;
    assert_eq!(operator.process.field("large", "key").await, format!("{namespace}/a"));

    webs.put("b", json!({"spec": {"size": "small"}})).await;
    operator.readiness_is(503).await;
    assert_eq!(get(&operator.address, "/healthz").await.0, 200);
    for name in ["a", "b"] {
        webs.edit(name, json!({"spec": {"size": 1}})).await;
    }
    operator.readiness_is(200).await;
}

#[tokio::test]
async fn no_route_shows_a_secrets_data_whether_captured_or_quoted_by_an_error() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, ApiResource::erase::<Secret>(&()));
    let rotated = json!({"name": "rotated", "changed": "data.password", "capture": true});
    // The API server refuses this name, and repeats it in its error.
    let config = config(
        &resource,
        &namespace,
        json!({
            "preReconcile": {"sentinels": [rotated]},
            "onReconcile": {"configMaps": [{"name": "{{ .data.password }}"}]},
        }),
    );
    let operator = Running::start(&mut keyq(&cluster, &["run", config.path()])).await;
    operator.readiness_is(200).await;
    let (secrets, key) = (cluster.api(&namespace, &resource), format!("{namespace}/db"));
    secrets.put("db", json!({"data": {"password": PASSWORDS[0]}})).await;
    explained(&cluster, &operator, &key, "could quote a Secret").await;
    secrets.edit("db", json!({"data": {"password": PASSWORDS[1]}})).await;
    explained(&cluster, &operator, &key, "rotated").await;
    // The error did quote it, so there was something to hide.
    operator.process.says("[hidden]").await;
    for route in [&format!("/debug/explain?key={key}"), "/debug/top", "/metrics", "/readyz"] {
        let (status, page) = get(&operator.address, route).await;
        assert_eq!(status, 200, "{route}: {page}");
        assert!(!PASSWORDS.iter().any(|password| page.contains(password)), "{page}");
    }
}

#[tokio::test]
async fn a_recording_covers_every_watch_masks_secrets_and_replays() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, ApiResource::erase::<Secret>(&()));
    let watch = json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": namespace});
    let config = config(
        &resource,
        &namespace,
        json!({
            "preReconcile": {"sentinels": [{"name": "rotated", "changed": "data.password"}]},
            "observe": {"watch": [watch]},
        }),
    );
    let secrets = cluster.api(&namespace, &resource);
    let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "orkestra.orkspace.io/serve-copy": "hunter2"});
    let data = json!({"password": PASSWORDS[0]});
    secrets.put("db", json!({"metadata": {"annotations": copy}, "data": data})).await;

    let mut recorder = Process::spawn(&mut keyq(&cluster, &["record", config.path()]));
    recorder.says("recording changes").await;
    let recorded = async |lines| {
        wait_until("the change is recorded", async || recorder.out().len() == lines).await;
    };
    secrets.edit("db", json!({"data": {"password": PASSWORDS[1]}})).await;
    secrets.edit("db", json!({"data": {"user": "cm9vdA=="}})).await;
    recorded(3).await;
    cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&())).put("tuning", json!({})).await;
    recorded(4).await;
    secrets.remove("db").await;
    recorded(5).await;
    recorder.signal("INT");
    assert!(recorder.exit().await.success());

    let recording = recorder.out().join("\n");
    assert!(!PASSWORDS.iter().any(|password| recording.contains(password)), "{recording}");
    let recording = Scratch::new(recording);
    let replayed =
        output(&cluster, &["replay", config.path(), recording.path(), "-o", "json"]).await;
    let outcomes = replayed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let seen: Value = outcomes.map(|o| json!([o["cause"], o["sentinels"]["rotated"]])).collect();
    let expected = json!([
        ["create", null],
        ["update", "true"],
        ["update", "false"],
        ["watch", null],
        ["delete", null],
    ]);
    assert_eq!(seen, expected);
}

#[tokio::test]
async fn a_port_that_is_taken_and_an_address_that_is_not_keyq_are_named() {
    let Some(cluster) = Cluster::shared().await else { return };
    let config = config(&custom_resource("Web"), "default", json!({}));
    let taken = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for (arguments, message) in [
        (["run", config.path(), "--listen", &address], "cannot listen on"),
        (["explain", "a/b", "--address", &address], "cannot ask the operator at"),
    ] {
        let mut process = Process::spawn(&mut keyq(&cluster, &arguments));
        if arguments[0] == "explain" {
            drop(taken.accept().await);
        }
        assert_eq!(process.exit().await.code(), Some(1));
        process.says(&format!("{message} {address}")).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn q_ends_top_and_a_hangup_stops_a_run_gracefully_unless_it_is_ignored() {
    let Some(cluster) = Cluster::shared().await else { return };
    let config =
        config(&ApiResource::erase::<ConfigMap>(&()), &cluster.namespace().await, json!({}));
    for (disposition, is_ignored) in
        [("--default-signal=HUP", false), ("--ignore-signal=HUP", true)]
    {
        let mut run = cluster.command("env");
        run.args([disposition, env!("CARGO_BIN_EXE_keyq"), "run", config.path()]);
        let mut operator = Running::start(&mut run).await;
        operator.readiness_is(200).await;
        operator.process.signal("HUP");
        if is_ignored {
            let mut top =
                Process::spawn(&mut keyq(&cluster, &["top", "--address", &operator.address]));
            wait_until("it has shown a frame", async || !top.out().is_empty()).await;
            top.press("xq");
            assert!(top.exit().await.success());
            assert_eq!(get(&operator.address, "/readyz").await.0, 200);
            operator.process.signal("TERM");
        }
        assert!(operator.process.exit().await.success());
    }
}
