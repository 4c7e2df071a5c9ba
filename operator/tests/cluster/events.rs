//! `emit.events` and `observe.events` on a real API server.

use k8s_openapi::api::core::v1::{Event, Secret};
use keyq_testkit::{Call, Cluster, Objects, Proxy, refusal, wait_for, wait_until};
use kube::Api;
use kube::api::ApiResource;
use serde_json::{Value, json};

use crate::operator::{Running, Scratch, config, keyq, login, output};
use crate::scrape::metric;

struct Shop {
    cluster: Cluster,
    proxy: Proxy,
    namespace: String,
    kind: ApiResource,
    webs: Objects,
}

fn posts_event(call: &Call) -> bool {
    call.is_write() && call.names("events")
}

fn phase() -> Value {
    json!({"name": "phase", "changed": "spec.phase", "capture": true})
}

impl Shop {
    /// With the object `a`, in phase `p`.
    async fn open() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Web").await);
        let (webs, proxy) = (cluster.api(&namespace, &kind), Proxy::new(&cluster));
        webs.put("a", json!({"spec": {"phase": "p"}})).await;
        Some(Self { cluster, proxy, namespace, kind, webs })
    }

    fn config(&self, operator_box: Value) -> Scratch {
        config(&self.kind, &self.namespace, operator_box)
    }

    async fn start(&self, config: &Scratch) -> Running {
        let mut run = keyq(&self.cluster, &["run", config.path()]);
        let operator = Running::start(run.env("KUBECONFIG", self.proxy.kubeconfig())).await;
        more_runs(&operator, 1).await;
        operator
    }

    async fn step(&self, phase: &str) {
        self.webs.edit("a", json!({"spec": {"phase": phase}})).await;
    }

    /// keyq's Events, as `OBJECT TYPE REASON: MESSAGE` and sorted, once there are this many.
    async fn emitted(&self, count: usize) -> Vec<String> {
        self.emitted_where(|_| true, count).await
    }

    /// The same, of the lines that are `wanted`.
    async fn emitted_where(&self, wanted: fn(&str) -> bool, count: usize) -> Vec<String> {
        let events = Api::<Event>::namespaced(self.cluster.client(), &self.namespace);
        wait_for(&format!("there are {count} Events"), async || {
            let all = events.list(&Default::default()).await.unwrap().into_iter();
            let ours = all.filter(|event| event.reporting_component.as_deref() == Some("keyq"));
            let words = |Event { involved_object, type_, reason, message, .. }| {
                let [name, kind, reason, message] =
                    [involved_object.name, type_, reason, message].map(Option::unwrap_or_default);
                format!("{name} {kind} {reason}: {message}")
            };
            let mut lines: Vec<_> = ours.map(words).filter(|line| wanted(line)).collect();
            lines.sort();
            (lines.len() >= count).then_some(lines)
        })
        .await
    }
}

async fn runs(operator: &Running, outcome: &str) -> f64 {
    metric(&operator.address, &format!("keyq_outcomes_total outcome=\"{outcome}\"")).await
}

async fn more_runs(operator: &Running, more: u8) {
    wait_until("it has run", async || runs(operator, "reconciled").await >= more.into()).await;
}

#[tokio::test]
async fn each_step_leaves_one_event_though_runs_are_retried_and_events_are_refused_or_hang() {
    let Some(shop) = Shop::open().await else { return };
    let config = shop.config(json!({
        "reconciler": {"timeout": "3s"},
        "preReconcile": {
            "sentinels": [phase()],
            "enqueueGate": {"sentinels": ["phase"]},
            "reconcileGate": {"eventAware": true},
        },
        "status": {"fields": [{"path": "seen", "value": "yes"}]},
        "emit": {"events": {
            "Moved": {"message": "{{ phase.from }}>{{ phase.to }}, seen: {{ .status.seen }}"},
        }},
    }));
    let operator = shop.start(&config).await;
    // The runs that fail leave Warnings too: one more if the fault ends in the middle of a run.
    let moves =
        async |count| shop.emitted_where(|it| !it.contains("Warning Rejected"), count).await;

    let broken =
        shop.proxy.answer(refusal(422, "no"), |call| call.is_write() && call.names("status"));
    shop.step("q").await;
    wait_until("it is retried", async || runs(&operator, "failed").await >= 2.0).await;
    drop(broken);
    more_runs(&operator, 2).await;
    let failed = runs(&operator, "failed").await;

    let refused = shop.proxy.answer(refusal(500, "etcd is away"), posts_event);
    shop.step("p").await;
    more_runs(&operator, 3).await;
    drop(refused);
    moves(2).await;
    let _hung = shop.proxy.hang(posts_event);
    shop.step("q").await;
    shop.step("r").await;
    more_runs(&operator, 5).await;
    let moved = ["p>q", "p>q", "q>p", "q>r"].map(|it| format!("a Normal Moved: {it}, seen: yes"));
    assert_eq!(moves(4).await, moved);
    assert_eq!(runs(&operator, "failed").await, failed);
}

#[tokio::test]
async fn a_coalescing_controller_emits_what_is_news_and_nothing_at_rest_or_after_a_restart() {
    let Some(shop) = Shop::open().await else { return };
    let config = shop.config(json!({
        "reconciler": {"resync": "100ms"},
        "emit": {"events": {"p": {
            "type": "Warning", "reason": "InP", "message": "{{ .metadata.name }} is in p",
            "when": [{"field": "spec.phase", "equals": "p"}],
        }}},
    }));
    let operator = shop.start(&config).await;
    more_runs(&operator, 4).await;
    assert_eq!(shop.proxy.calls(posts_event).len(), 1);

    shop.step("q").await;
    let ran_in_q = async || operator.process.out().iter().any(|line| line.contains("update"));
    wait_until("it has heard of q", ran_in_q).await;
    let so_far = runs(&operator, "reconciled").await as u8;
    more_runs(&operator, so_far + 2).await;
    shop.step("p").await;
    assert_eq!(shop.emitted(2).await, ["a Warning InP: a is in p"; 2]);

    drop(operator);
    more_runs(&shop.start(&config).await, 4).await;
    assert_eq!(shop.emitted(2).await.len(), 2);
    assert!(shop.webs.get("a").await.unwrap().data["status"].is_null(), "it writes nothing else");
}

#[tokio::test]
async fn without_the_role_it_warns_once_and_goes_on_and_with_that_of_keyq_rbac_it_emits() {
    let Some(shop) = Shop::open().await else { return };
    let (cluster, namespace) = (&shop.cluster, &shop.namespace);
    let emit = json!({"events": {"Phase": {"message": "{{ .spec.phase }}"}}});
    let (before, config) = (shop.config(json!({})), shop.config(json!({"emit": emit})));
    cluster.kubectl(&["create", "serviceaccount", "web", "-n", namespace], "").await.unwrap();
    let grant = async |config: &Scratch| {
        let account = format!("{namespace}/web");
        let roles = output(cluster, &["rbac", config.path(), "--service-account", &account]).await;
        cluster.kubectl(&["apply", "-f", "-"], &roles).await.unwrap();
    };
    grant(&before).await;
    let kubeconfig = login(cluster, namespace, "web").await;
    let mut run = keyq(cluster, &["run", config.path()]);
    let operator = Running::start(run.env("KUBECONFIG", kubeconfig.path())).await;
    for (done, phase) in [(1, "q"), (2, "r")] {
        more_runs(&operator, done).await;
        shop.step(phase).await;
    }
    more_runs(&operator, 3).await;

    grant(&config).await;
    let user = format!("system:serviceaccount:{namespace}:web");
    let can = ["auth", "can-i", "create", "events", "-n", namespace, "--as", &user];
    wait_until("the role applies", async || cluster.kubectl(&can, "").await.is_ok()).await;
    shop.step("s").await;
    assert_eq!(shop.emitted(1).await, ["a Normal Phase: s"]);
    let warnings = operator.process.log().into_iter().filter(|line| line.contains("emit"));
    assert_eq!(warnings.count(), 1);
    assert_eq!(runs(&operator, "failed").await, 0.0);
}

#[tokio::test]
async fn an_observed_event_wakes_the_object_that_it_is_about_and_brings_its_facts() {
    let Some(shop) = Shop::open().await else { return };
    shop.webs.put("b", json!({})).await;
    let urgent = json!([{"field": "{{ .events.alarm.action }}", "equals": "Page"}]);
    let config = shop.config(json!({
        "preReconcile": {"reconcileGate": {"eventAware": true}},
        "observe": {"events": {"alarm": {
            "reason": "Alarm", "namespace": shop.namespace, "keyFrom": {"regarding": true},
            "enqueueGate": {"when": urgent},
        }}},
        "emit": {"events": {"Heard": {
            "message": "{{ .events.alarm.reportingController }}: {{ .events.alarm.message }}",
        }}},
    }));
    let operator = shop.start(&config).await;
    more_runs(&operator, 2).await;
    let events = shop.cluster.api(&shop.namespace, &ApiResource::erase::<Event>(&()));
    for (name, action) in [("calm", "Log"), ("fire", "Page"), ("flood", "Page")] {
        let about = json!({
            "apiVersion": shop.kind.api_version, "kind": "Web", "namespace": shop.namespace, "name": "b",
        });
        let event = json!({
            "involvedObject": about, "reason": "Alarm", "action": action, "message": name,
            "reportingComponent": "watchman",
        });
        events.put(name, event).await;
    }
    events.remove("fire").await;
    more_runs(&operator, 5).await;
    let heard = ["fire", "flood"].map(|it| format!("b Normal Heard: watchman: {it}"));
    assert_eq!(shop.emitted(2).await, heard);
    assert_eq!(runs(&operator, "reconciled").await, 5.0);
    let reads = shop.proxy.calls(|call| !call.is_write() && call.names("events"));
    let is_narrow = |call: &Call| call.uri.to_string().contains("involvedObject.kind%3DWeb");
    assert!(!reads.is_empty() && reads.iter().all(is_narrow));
}

#[tokio::test]
async fn no_value_of_a_secret_reaches_an_emitted_event() {
    let Some(shop) = Shop::open().await else { return };
    let kind = ApiResource::erase::<Secret>(&());
    let secrets = shop.cluster.api(&shop.namespace, &kind);
    secrets.put("key", json!({"stringData": {"n": "first-hush"}})).await;
    let sentinel = json!({"name": "n", "changed": "data.n", "capture": true});
    let operator_box = json!({
        "preReconcile": {"sentinels": [sentinel], "reconcileGate": {"eventAware": true}},
        "emit": {"events": {
            "Captured": {"message": "was {{ n.from }}"},
            "Named": {"message": "{{ .metadata.name }} changed", "when": [{"field": "{{ n }}", "equals": true}]},
            "Read": {"reason": "{{ .data.n }}", "message": "is {{ .data.n }}"},
        }},
    });
    let _operator = shop.start(&config(&kind, &shop.namespace, operator_box)).await;
    secrets.edit("key", json!({"stringData": {"n": "second-hush"}})).await;
    let read = "key Normal [hidden]: [hidden]";
    let expected = ["key Normal Captured: [hidden]", "key Normal Named: key changed", read, read];
    assert_eq!(shop.emitted(4).await, expected);
}
