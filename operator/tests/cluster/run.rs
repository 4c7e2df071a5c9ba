//! `keyq run` with no reconciler declared, on a real API server.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use keyq_testkit::Cluster;
use kube::api::ApiResource;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(120);

struct Running {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
    config: NamedTempFile,
}

impl Running {
    /// Runs one controller, `web`, with these further fields.
    fn start(cluster: &Cluster, kind: &ApiResource, fields: &str, options: &[&str]) -> Self {
        let ApiResource { group, version, kind, .. } = kind;
        let mut config = NamedTempFile::new().unwrap();
        let types = format!("apiTypes: {{group: '{group}', version: {version}, kind: {kind}}}");
        write!(config, "spec: {{crds: {{web: {{{types}, {}}}}}}}", fields.replace('\n', " "))
            .unwrap();
        let mut command = Command::from(cluster.command(env!("CARGO_BIN_EXE_keyq")));
        command.arg("run").arg(config.path()).args(options).kill_on_drop(true);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, output, config }
    }

    async fn line(&mut self) -> String {
        timeout(PATIENCE, self.output.next_line())
            .await
            .expect("no outcome came")
            .unwrap()
            .expect("keyq ended")
    }

    async fn json(&mut self) -> Value {
        serde_json::from_str(&self.line().await).unwrap()
    }

    /// The next outcome as `OUTCOME NAME CAUSE`.
    async fn brief(&mut self) -> String {
        let line = self.json().await;
        let [outcome, key, cause] =
            ["outcome", "key", "cause"].map(|name| line[name].as_str().unwrap());
        format!("{outcome} {} {cause}", key.rsplit('/').next().unwrap())
    }
}

const JSON: &[&str] = &["--output", "json"];

#[tokio::test]
async fn ten_quick_edits_give_ten_runs_with_their_own_sentinels_and_nothing_is_written() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let webs = cluster.api(&namespace, &kind);
    webs.put("a", json!({"spec": {"n": 0}})).await;
    let fields = "operatorBox: {reconciler: {workers: 4}, preReconcile: {
        sentinels: [{name: n, changed: spec.n, capture: true}], reconcileGate: {eventAware: true}}}";
    let mut keyq = Running::start(&cluster, &kind, fields, JSON);
    assert_eq!(keyq.brief().await, "reconciled a create");

    let mut version = None;
    for n in 1..=10 {
        version = webs.edit("a", json!({"spec": {"n": n}})).await.metadata.resource_version;
    }
    let mut last_id = 0;
    for n in 1..=10 {
        let line = keyq.json().await;
        let sentinels = json!({"n": "true", "n.from": (n - 1).to_string(), "n.to": n.to_string()});
        assert_eq!((&line["outcome"], &line["sentinels"]), (&json!("reconciled"), &sentinels));
        assert!(std::mem::replace(&mut last_id, line["eventId"].as_u64().unwrap()) < last_id);
    }
    assert_eq!(webs.get("a").await.unwrap().metadata.resource_version, version);
    webs.remove("a").await;
    assert_eq!(keyq.brief().await, "reconciled a delete");
}

#[tokio::test]
async fn selectors_gates_and_secondary_watches_give_the_same_outcomes_live_and_replayed() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let webs = cluster.api(&namespace, &kind);
    let maps = cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&()));
    let fields = format!(
        "namespace: {namespace}, labelSelector: {{live: 'yes'}}, operatorBox: {{
         preReconcile: {{sentinels: [generationChanged], enqueueGate: {{sentinels: [generationChanged]}},
           reconcileGate: {{when: [{{field: spec.paused, notEquals: true}}]}}}},
         watch: [{{apiVersion: v1, kind: ConfigMap, namespace: {namespace}, keyFrom: {{label: web}}}}]}}"
    );
    let live = |live| json!({"metadata": {"labels": {"live": live}}});
    let mut objects = vec![webs.put("other", live("no")).await, webs.put("a", live("yes")).await];
    let mut keyq = Running::start(&cluster, &kind, &fields, JSON);
    let mut lines = vec![keyq.json().await];
    for step in 0..6 {
        objects.push(match step {
            0 => webs.edit_status("a", json!({"seen": true})).await,
            1 => webs.edit("a", json!({"spec": {"paused": true}})).await,
            2 => webs.edit("a", json!({"spec": {"paused": false}})).await,
            3 => maps.put("m", json!({"metadata": {"labels": {"web": "a"}}})).await,
            4 => webs.edit("a", live("no")).await,
            _ => maps.edit("m", json!({"data": {"k": "v"}})).await,
        });
        lines.push(keyq.json().await);
    }
    let outcomes: Vec<_> = lines
        .iter()
        .map(|line| format!("{} {}", line["outcome"], line["cause"]).replace('"', ""))
        .collect();
    assert_eq!(
        outcomes,
        [
            "reconciled create",
            "filtered update",
            "gated update",
            "reconciled update",
            "reconciled watch",
            "reconciled delete",
            "filtered watch"
        ]
    );

    let config = keyq_operator::Config::load(keyq.config.path()).unwrap();
    let (recording, mut replayed) = (serde_json::to_vec(&objects).unwrap(), Vec::new());
    keyq_operator::Replay::new(&config).run("objects", &recording[..], &mut replayed).unwrap();
    let replayed: Vec<Value> =
        serde_json::Deserializer::from_slice(&replayed).into_iter().map(Result::unwrap).collect();
    assert_eq!(replayed, lines);
}

#[tokio::test]
async fn a_field_selector_with_commas_selects_that_very_text() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, kind) =
        (cluster.namespace().await, ApiResource::erase::<k8s_openapi::api::core::v1::Secret>(&()));
    let secrets = cluster.api(&namespace, &kind);
    secrets.put("a", json!({"type": "x"})).await;
    secrets.put("b", json!({"type": r"x,metadata.name=a\"})).await;
    let fields = format!(r"namespace: {namespace}, fieldSelector: {{type: 'x,metadata.name=a\'}}");
    assert_eq!(Running::start(&cluster, &kind, &fields, JSON).brief().await, "reconciled b create");
}

#[tokio::test]
async fn a_requeue_follows_its_template_until_its_condition_ends_it() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let webs = cluster.api(&namespace, &kind);
    webs.put("done", json!({"spec": {"poll": "1ms", "done": true}})).await;
    webs.put("busy", json!({"spec": {"poll": "20ms"}})).await;
    let fields = "operatorBox: {reconciler: {requeue: {after: '{{ .spec.poll }}', when: [{field: spec.done, notExists: true}]}}}";
    let mut keyq = Running::start(&cluster, &kind, fields, JSON);
    let mut requeues = 0;
    while requeues < 5 {
        match &*keyq.brief().await {
            "reconciled busy requeue" => requeues += 1,
            other => assert!(other.ends_with("create"), "{other}"),
        }
    }
}

#[tokio::test]
async fn resyncs_reach_an_object_behind_a_sentinel_gate_and_a_closed_pipe_ends_the_run() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Web").await);
    cluster.api(&namespace, &kind).put("a", json!({})).await;
    let fields = "operatorBox: {reconciler: {resync: 50ms}, preReconcile: {sentinels: [generationChanged],
        enqueueGate: {sentinels: [generationChanged]}, reconcileGate: {sentinels: [generationChanged]}}}";
    let mut keyq = Running::start(&cluster, &kind, fields, &[]);
    assert!(keyq.line().await.starts_with("OUTCOME"));
    while !matches!(
        keyq.line().await.split_whitespace().collect::<Vec<_>>()[..],
        ["reconciled", "web", _, "-", "resync", ..]
    ) {}

    drop(keyq.output);
    let ended = timeout(PATIENCE, keyq.child.wait_with_output()).await.unwrap().unwrap();
    let stderr = String::from_utf8_lossy(&ended.stderr).to_lowercase();
    assert!(ended.status.success() && !stderr.contains("error"), "{}: {stderr}", ended.status);
}
