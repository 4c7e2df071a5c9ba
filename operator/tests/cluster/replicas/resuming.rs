//! `keyq run --resume` on the audit example.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use futures::{StreamExt, stream};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Event;
use keyq_testkit::{Cluster, Objects, Proxy, refusal, wait_until};
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use crate::operator::{Running, Scratch, keyq};
use crate::process::json_line;
use crate::scrape::metric;

/// The example, for a kind and a namespace of the test's own.
struct Audit {
    cluster: Cluster,
    namespace: String,
    tasks: Objects,
    text: String,
    config: Scratch,
}

impl Audit {
    async fn on(cluster: Cluster) -> Self {
        let (namespace, kind) = (cluster.namespace().await, cluster.install_crd("Task").await);
        let types =
            json!({"group": kind.group, "version": "v1", "kind": "Task", "plural": "tasks"});
        let text = include_str!("../../../../examples/audit/config.yaml")
            .replace("crdFile: crd.yaml", &format!("apiTypes: {types}"));
        let (tasks, config) = (cluster.api(&namespace, &kind), Scratch::new(&text));
        Self { cluster, namespace, tasks, text, config }
    }

    async fn start(&self, config: &Scratch, flags: &str) -> (Running, Proxy) {
        let (proxy, lease) = (Proxy::new(&self.cluster), format!("{}/audit", self.namespace));
        let mut run = keyq(&self.cluster, &["run", config.path(), "--lease", &lease, "-o", "json"]);
        run.args(["--lease-duration", "6s"]).args(flags.split_whitespace());
        (Running::start(run.env("KUBECONFIG", proxy.kubeconfig())).await, proxy)
    }

    /// Runs a leader until it has resumed, and stops it. Gives its grade, the reason, and its updates.
    async fn once(&self, config: &Scratch) -> (String, String, Vec<Value>) {
        let (mut leader, _proxy) = self.start(config, "--resume").await;
        let line: Value = json_line(&leader.process.says(r#""grade""#).await);
        let [grade, why] = ["grade", "why"].map(|it| line[it].as_str().unwrap_or("").to_owned());
        let counted = format!("keyq_resumes_total grade=\"{grade}\"");
        assert_eq!(metric(&leader.address, &counted).await, 1.0);
        leader.process.signal("TERM");
        assert!(leader.process.exit().await.success());
        let outcomes = leader.process.out().into_iter().map(|line| json_line::<Value>(&line));
        let ran = |line: &Value| line["outcome"] == "reconciled" && line["cause"] != "create";
        (grade, why, outcomes.filter(ran).collect())
    }

    async fn step(&self, name: &str, phase: &str) {
        self.tasks.edit_status(name, json!({"phase": phase})).await;
    }

    async fn leases(&self) -> Vec<Lease> {
        let leases = Api::namespaced(self.cluster.client(), &self.namespace);
        leases.list(&Default::default()).await.unwrap().items
    }

    /// The messages about each Task, sorted.
    async fn record(&self) -> BTreeMap<String, Vec<String>> {
        let events = Api::<Event>::namespaced(self.cluster.client(), &self.namespace);
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for event in events.list(&ListParams::default()).await.unwrap() {
            all.entry(event.involved_object.name.unwrap()).or_default().extend(event.message);
        }
        all.values_mut().for_each(|messages| messages.sort());
        all
    }
}

#[tokio::test]
async fn a_leader_takes_up_what_the_last_one_missed_unless_the_mark_or_the_history_is_no_good() {
    let Some(cluster) = Cluster::own("").await else { return };
    let audit = Audit::on(cluster).await;
    for name in ["a", "b"] {
        audit.tasks.put(name, json!({})).await;
    }
    let graded = async |config, grade: &str, why: &str| {
        let (got, because, ran) = audit.once(config).await;
        assert!(got == grade && because.contains(why), "{got}: {because}");
        ran
    };
    graded(&audit.config, "list", "no mark").await;

    for phase in ["p", "q", "p", "q"] {
        audit.step("a", phase).await;
    }
    audit.tasks.remove("a").await;
    // Comments and layout are no change of configuration.
    let same = Scratch::new(audit.text.replace("workers: 4", "workers:   4 # enough"));
    let ran = graded(&same, "events", "").await;
    let causes: Vec<_> = ran.iter().map(|line| line["cause"].as_str().unwrap()).collect();
    assert_eq!(causes, ["update", "update", "update", "update", "delete"]);
    assert!(ran[4]["eventName"].as_str().unwrap().ends_with("-delete"));
    assert_eq!(audit.record().await["a"], ["none -> p", "p -> q", "p -> q", "q -> p"]);

    // The new API server has no watch cache of what came before it. etcd still has the old objects.
    audit.step("b", "p").await;
    audit.step("b", "q").await;
    audit.cluster.restart_api_server().await;
    let ran = graded(&audit.config, "changes", "too old").await;
    assert_eq!(ran.len(), 1, "after a graceful stop, nothing that had finished runs again");
    assert_eq!(audit.record().await["b"], ["none -> q"]);

    let (mut plain, _proxy) = audit.start(&audit.config, "").await;
    plain.process.says("took the Lease").await;
    plain.process.signal("TERM");
    plain.process.exit().await;
    graded(&audit.config, "list", "keeps no marks").await;
    let other = Scratch::new(audit.text.replace("PhaseChanged", "Moved"));
    graded(&other, "list", "another configuration").await;
}

#[tokio::test]
async fn an_event_that_is_still_being_sent_when_the_leader_stops_is_emitted_by_the_next() {
    let Some(cluster) = Cluster::shared().await else { return };
    let audit = Audit::on(cluster).await;
    audit.tasks.put("a", json!({})).await;
    let (mut leader, proxy) = audit.start(&audit.config, "--resume").await;
    leader.process.says(r#""grade""#).await;

    let _refused =
        proxy.answer(refusal(500, "etcd is away"), |call| call.is_write() && call.names("events"));
    audit.step("a", "p").await;
    audit.step("a", "q").await;
    wait_until("both runs have succeeded without their Events", async || {
        metric(&leader.address, r#"keyq_outcomes_total outcome="reconciled""#).await >= 3.0
    })
    .await;
    leader.process.signal("TERM");
    assert!(leader.process.exit().await.success());
    assert!(audit.record().await.is_empty());

    assert_eq!(audit.once(&audit.config).await.0, "events");
    assert_eq!(audit.record().await["a"], ["none -> p", "p -> q"]);
}

const TASKS: usize = 500;
const SHARDED: &str = "--resume --shards 6";

#[tokio::test]
async fn every_step_of_every_object_is_in_the_events_exactly_once_whatever_befalls_the_replicas() {
    let Some(cluster) = Cluster::shared().await else { return };
    let audit = Audit::on(cluster).await;
    let name = |n: usize| format!("task-{n}");
    let create = async |n| audit.tasks.put(&name(n), json!({})).await;
    stream::iter(0..TASKS).map(create).buffered(8).count().await;

    let start = async || audit.start(&audit.config, SHARDED).await;
    let shared_by = async |replicas: &[&(Running, Proxy)]| {
        wait_until("the replicas share the shards", async || {
            let mut held = Vec::new();
            for (replica, _) in replicas {
                held.push(metric(&replica.address, "keyq_shards_held").await);
            }
            held.iter().all(|held| *held as usize * replicas.len() == 6)
        })
        .await;
    };
    let (mut a, mut b, mut c) = (start().await, start().await, start().await);
    wait_until("each shard has a mark", async || {
        let marks = |lease: &&Lease| lease.annotations().values().any(|text| text.contains('@'));
        audit.leases().await.iter().filter(marks).count() == 6
    })
    .await;

    // Each turn takes a Task through two quick steps. One Task in ten is then deleted and made anew.
    let wanted = RefCell::new(BTreeMap::<_, Vec<_>>::new());
    let (turns, finished) = (Cell::new(0), Cell::new(false));
    let editor = async {
        let mut phases = vec!["none"; TASKS];
        while !finished.get() || turns.get() < TASKS {
            let n = turns.get() % TASKS;
            for next in ["p", "q"] {
                audit.step(&name(n), next).await;
                let message = format!("{} -> {next}", std::mem::replace(&mut phases[n], next));
                wanted.borrow_mut().entry(name(n)).or_default().push(message);
            }
            if n.is_multiple_of(10) {
                audit.tasks.remove(&name(n)).await;
                create(n).await;
                phases[n] = "none";
            }
            turns.set(turns.get() + 1);
            tokio::time::sleep(Duration::from_millis(15)).await;
        }
    };
    let more_edits = async || {
        let goal = turns.get() + 30;
        wait_until("more edits are made", async || turns.get() >= goal).await;
    };
    let end = async |(replica, _): &mut (Running, Proxy), signal| {
        replica.process.signal(signal);
        replica.process.exit().await;
    };
    let chaos = async {
        shared_by(&[&a, &b, &c]).await;
        more_edits().await;
        // It dies with events queued, and with Events made of which it never heard.
        let unanswered = a.1.hang(|call| call.is_write() && call.names("events"));
        wait_until("its workers wait", async || unanswered.hits() >= 4).await;
        end(&mut a, "KILL").await;
        b.1.cut();
        shared_by(&[&b, &c]).await;

        let mut d = start().await;
        shared_by(&[&b, &c, &d]).await;
        end(&mut b, "TERM").await;
        c.0.process.signal("STOP");
        shared_by(&[&d]).await;
        c.0.process.signal("CONT");
        c.0.process.says("lost the Lease").await;
        shared_by(&[&c, &d]).await;
        more_edits().await;

        // For a while there is no replica at all.
        end(&mut c, "KILL").await;
        end(&mut d, "KILL").await;
        more_edits().await;
        let (e, f) = (start().await, start().await);
        shared_by(&[&e, &f]).await;
        more_edits().await;
        finished.set(true);
        [e, f]
    };
    let ((), last) = tokio::join!(editor, chaos);

    let mut wanted = wanted.into_inner();
    wanted.values_mut().for_each(|messages| messages.sort());
    let count = |record: &BTreeMap<_, Vec<_>>| record.values().map(Vec::len).sum::<usize>();
    wait_until("every step is recorded", async || {
        tokio::time::sleep(Duration::from_secs(1)).await;
        count(&audit.record().await) >= count(&wanted)
    })
    .await;
    for mut replica in last {
        end(&mut replica, "TERM").await;
    }
    let record = audit.record().await;
    assert_eq!(record.len(), TASKS);
    wanted.iter().for_each(|(name, wanted)| assert_eq!(&record[name], wanted, "{name}"));
    println!("{} steps of {TASKS} objects", count(&wanted));
}
