//! A simulation's server in memory answers seeded random requests as a real one does.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fastrand::Rng;
use futures::{AsyncBufReadExt, StreamExt};
use http::Request;
use keyq_testkit::{Cluster, Simulation};
use kube::Client;
use serde_json::{Value, json};

/// Sends the same requests to either server, and writes down what is not the server's own choice.
struct Session {
    client: Client,
    api_version: String,
    path: String,
    /// The states that were seen of each object.
    seen: HashMap<String, Vec<Value>>,
    log: Vec<String>,
}

fn outline(object: &Value) -> Value {
    let metadata = &object["metadata"];
    let kept = ["name", "generation", "labels", "finalizers"].map(|field| &metadata[field]);
    json!([kept, metadata["deletionTimestamp"].is_string(), object["spec"], object["status"]])
}

impl Session {
    async fn send(&mut self, method: &str, rest: &str, kind: &str, body: Value) -> Value {
        let request = Request::builder().method(method).uri(format!("{}{rest}", self.path));
        let bytes = if body.is_null() { Vec::new() } else { body.to_string().into() };
        let request =
            request.header("content-type", format!("application/{kind}")).body(bytes).unwrap();
        let (answer, shown) = match self.client.request::<Value>(request).await {
            Ok(answer) => match answer["items"].as_array() {
                Some(items) => (answer.clone(), items.iter().map(outline).collect()),
                None if answer["kind"] == "Status" => (Value::Null, json!("deleted")),
                None => (answer.clone(), outline(&answer)),
            },
            Err(kube::Error::Api(status)) => (Value::Null, json!([status.code, status.reason])),
            Err(error) => panic!("{error}"),
        };
        let sent = if body.is_object() { outline(&body) } else { body };
        self.log.push(format!("{method} {rest} {kind} {sent} -> {shown}"));
        if let Some(name) = answer["metadata"]["name"].as_str() {
            self.seen.entry(name.into()).or_default().push(answer.clone());
        }
        answer
    }

    fn object(&self, name: &str, mut fields: Value) -> Value {
        json_patch::merge(
            &mut fields,
            &json!({"apiVersion": self.api_version, "kind": "Web", "metadata": {"name": name}}),
        );
        fields
    }

    async fn one(&mut self, rng: &mut Rng) {
        let (name, n) = (["a", "b"][rng.usize(..2)], rng.u8(..3));
        let (at, part) = (format!("/{name}"), ["", "", "/status"][rng.usize(..3)]);
        let both = json!({"spec": {"n": n}, "status": {"n": n}});
        let merge = |patch| ("PATCH", at.clone(), "merge-patch+json", patch);
        let seen =
            self.seen.get(name).and_then(|all| all.iter().rev().nth(usize::from(n))).cloned();
        let (method, rest, kind, body) = match (rng.u8(..14), seen) {
            (0 | 1, _) => ("POST", String::new(), "json", self.object(name, both)),
            (2, _) => ("PATCH", at + part, "merge-patch+json", both),
            (3, _) => {
                merge(json!({"metadata": {"labels": {"tier": (n > 0).then(|| format!("t{n}"))}}}))
            }
            (4, _) => {
                merge(json!({"metadata": {"finalizers": (n == 0).then_some(["kit.example/keep"])}}))
            }
            (5, _) => ("DELETE", at, "json", Value::Null),
            (6, Some(mut old)) => {
                json_patch::merge(&mut old, &both);
                ("PUT", at + part, "json", old)
            }
            (7, _) => {
                let steps = json!([
                    {"op": "test", "path": "/spec/n", "value": n},
                    {"op": "replace", "path": "/spec/n", "value": (n + 1) % 3},
                ]);
                ("PATCH", at, "json-patch+json", steps)
            }
            (8 | 9, _) => {
                let spec =
                    [json!({"x": 1, "y": {"z": 1}}), json!({"x": 2}), json!({"y": {"w": 1}})];
                let body = self.object(name, json!({"spec": spec[usize::from(n)]}));
                ("PATCH", at + "?fieldManager=kit&force=true", "apply-patch+yaml", body)
            }
            (10, _) => {
                let selectors =
                    ["tier", "!tier", "tier%3Dt1", "tier!%3Dt1", "tier+in+(t1,t2),tier+notin+(t2)"];
                let query = format!("?labelSelector={}", selectors[rng.usize(..selectors.len())]);
                (
                    "GET",
                    query + ["", "&fieldSelector=metadata.name%3Da"][rng.usize(..2)],
                    "json",
                    Value::Null,
                )
            }
            (12, _) => {
                let steps = json!([
                    {"op": "test", "path": "/metadata/finalizers", "value": null},
                    {"op": "add", "path": "/metadata/finalizers", "value": ["kit.example/keep"]},
                ]);
                ("PATCH", at, "json-patch+json", steps)
            }
            (11, _) => ("PUT", at, "json", self.object(name, both)),
            _ => ("GET", at, "json", Value::Null),
        };
        self.send(method, &rest, kind, body).await;
    }

    async fn play(mut self) -> Vec<String> {
        let start =
            self.send("GET", "", "json", Value::Null).await["metadata"]["resourceVersion"].take();
        let mut watches = Vec::new();
        for selector in ["", "tier%3Dt1"] {
            let uri = format!(
                "{}?watch=true&labelSelector={selector}&resourceVersion={}",
                self.path,
                start.as_str().unwrap()
            );
            watches.push(
                self.client
                    .request_stream(Request::get(uri).body(Vec::new()).unwrap())
                    .await
                    .unwrap(),
            );
        }
        let mut rng = Rng::with_seed(1);
        for _ in 0..400 {
            self.one(&mut rng).await;
        }
        self.send(
            "POST",
            "",
            "json",
            self.object("end", json!({"metadata": {"labels": {"tier": "t1"}}})),
        )
        .await;
        for watch in watches {
            let mut lines = std::pin::pin!(watch.lines());
            loop {
                let event: Value =
                    serde_json::from_str(&lines.next().await.unwrap().unwrap()).unwrap();
                self.log.push(format!("{} {}", event["type"], outline(&event["object"])));
                if event["object"]["metadata"]["name"] == "end" {
                    break;
                }
            }
        }
        self.log
    }
}

#[test]
fn the_server_in_memory_answers_as_a_real_one() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let Some(_available) = runtime.block_on(Cluster::shared()) else { return };
    let cluster = runtime.block_on(Cluster::start());
    let (namespace, kind) =
        runtime.block_on(async { (cluster.namespace().await, cluster.install_crd("Web").await) });
    let (api_version, path) = (
        kind.api_version.clone(),
        format!("/apis/{}/namespaces/{namespace}/webs", kind.api_version),
    );
    let session = move |client| Session {
        client,
        api_version: api_version.clone(),
        path: path.clone(),
        seen: HashMap::new(),
        log: Vec::new(),
    };
    let real = runtime.block_on(session(cluster.client()).play());

    let simulated = Rc::new(RefCell::new(Vec::new()));
    let log = simulated.clone();
    let operator = move |client, ()| {
        let (session, log) = (session(client), log.clone());
        async move {
            log.replace(session.play().await);
            std::future::pending::<()>().await;
        }
    };
    Simulation::new(kind, json!({}), operator).replay("");
    let simulated = simulated.take();
    for (at, (real_line, line)) in real.iter().zip(&simulated).enumerate() {
        assert_eq!(real_line, line, "after:\n{}", real[at.saturating_sub(12)..at].join("\n"));
    }
    assert_eq!(real.len(), simulated.len());
    for answer in
        ["AlreadyExists", "Conflict", "Invalid", "NotFound", "deleted", "DELETED", "true,"]
    {
        assert!(real.iter().any(|line| line.contains(answer)), "no request was answered {answer}");
    }
}
