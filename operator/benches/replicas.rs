//! How throughput grows from one sharded replica to three. Run it with `scripts/replicas`.
//!
//! Two fleets of separate processes watch the same objects on a real API server. An edit to a
//! fleet's ConfigMap makes it reconcile every object once, with a reconciler that waits 10 ms. The
//! time runs from that edit until the last reconcile has ended. The fleets take turns.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::informer::Source;
use keyq_kube::{Action, Failure, Pipeline, Request, Watch};
use keyq_operator::serve::{Options, Replica};
use keyq_testkit::{Cluster, Objects, PATIENCE, wait_until};
use kube::api::{Api, ApiResource, ListParams};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{sleep, timeout};

const OBJECTS: usize = 3000;
const SHARDS: usize = 12;
const WORKERS: usize = 8;
const RECONCILE: Duration = Duration::from_millis(10);
const ROUNDS: usize = 5;

#[tokio::main]
async fn main() {
    let Some(cluster) = Cluster::shared().await else { std::process::exit(1) };
    if let [_, role, namespace, resource, fleet] = &std::env::args().collect::<Vec<_>>()[..]
        && role == "replica"
    {
        return replica(&cluster, namespace, serde_json::from_str(resource).unwrap(), fleet).await;
    }
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Job").await);
    let jobs = cluster.api(&namespace, &resource);
    let create = async |n| drop(jobs.put(&format!("job-{n}"), json!({"spec": {}})).await);
    stream::iter(0..OBJECTS).for_each_concurrent(8, create).await;

    let start = |replicas| Fleet::start(&cluster, &namespace, &resource, replicas);
    let mut fleets = <[Fleet; 2]>::from(tokio::join!(start(1), start(3)));
    let mut rates = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for (fleet, rates) in fleets.iter_mut().zip(&mut rates) {
            rates.push(fleet.reconciles_a_second(round).await);
        }
    }
    let mut ratios: Vec<_> =
        rates[1].iter().zip(&rates[0]).map(|(three, one)| three / one).collect();
    println!(
        "{OBJECTS} objects, {SHARDS} shards, {WORKERS} workers a replica; median (min to max)"
    );
    println!("1 replica   {} reconciles/s", spread(&mut rates[0], 0));
    println!("3 replicas  {} reconciles/s", spread(&mut rates[1], 0));
    println!("ratio       {}", spread(&mut ratios, 2));
}

fn spread(values: &mut [f64], digits: usize) -> String {
    values.sort_by(f64::total_cmp);
    let (min, median, max) = (values[0], values[values.len() / 2], values[values.len() - 1]);
    format!("{median:.digits$} ({min:.digits$} to {max:.digits$})")
}

struct Fleet {
    name: String,
    triggers: Objects,
    /// The key of each reconcile that has ended, in any replica.
    done: UnboundedReceiver<String>,
    _processes: Vec<Child>,
}

impl Fleet {
    /// Returns when the shards are spread and the replicas have gone quiet.
    async fn start(
        cluster: &Cluster,
        namespace: &str,
        resource: &ApiResource,
        size: usize,
    ) -> Self {
        let name = format!("fleet-of-{size}");
        let triggers = cluster.api(namespace, &ApiResource::erase::<ConfigMap>(&()));
        triggers.put(&name, json!({})).await;
        let (report, mut done) = unbounded_channel();
        let spawn = |_| {
            let mut process = Command::from(cluster.command(std::env::current_exe().unwrap()))
                .args(["replica", namespace, &serde_json::to_string(resource).unwrap(), &name])
                .env("KEYQ_TEST_CLUSTER", cluster.kubeconfig().parent().unwrap())
                .env("RUST_LOG", "warn")
                .stdout(Stdio::piped())
                .kill_on_drop(true)
                .spawn()
                .unwrap();
            let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
            let report = report.clone();
            tokio::spawn(async move {
                while let Ok(Some(key)) = lines.next_line().await {
                    let _ = report.send(key);
                }
            });
            process
        };
        let processes = (0..size).map(spawn).collect();

        let leases = Api::<Lease>::namespaced(cluster.client(), namespace);
        let group = ListParams::default().labels(&format!("keyq.dev/group={name}"));
        wait_until("the shards are spread evenly", async || {
            let leases = leases.list(&group).await.unwrap().into_iter();
            let holders: Vec<_> = leases.filter_map(|lease| lease.spec?.holder_identity).collect();
            // Each replica also holds a Lease of its own.
            let even = |a| holders.iter().filter(|&b| a == b).count() == SHARDS / size + 1;
            holders.len() == SHARDS + size && holders.iter().all(even)
        })
        .await;
        while timeout(Duration::from_secs(3), done.recv()).await.is_ok() {}
        Self { name, triggers, done, _processes: processes }
    }

    async fn reconciles_a_second(&mut self, round: usize) -> f64 {
        assert!(self.done.is_empty(), "something was reconciled between rounds");
        let start = Instant::now();
        self.triggers.edit(&self.name, json!({"data": {"round": round.to_string()}})).await;
        let mut keys = HashSet::new();
        while keys.len() < OBJECTS {
            let key = timeout(PATIENCE, self.done.recv()).await.expect("an object was missed");
            assert!(keys.insert(key.unwrap()), "an object was reconciled twice");
        }
        OBJECTS as f64 / start.elapsed().as_secs_f64()
    }
}

async fn replica(cluster: &Cluster, namespace: &str, resource: ApiResource, fleet: &str) {
    let mut options = Options::default();
    options.leases.lease = Some(format!("{namespace}/{fleet}").parse().unwrap());
    options.leases.shards = Some(SHARDS as u16);
    let trigger = Watch::new(Source::of::<ConfigMap>().namespace(namespace)).name(fleet);
    let jobs = Pipeline::builder("jobs", Source::new(resource).namespace(namespace));
    let reconcile = |request: Request| async move {
        sleep(RECONCILE).await;
        println!("{}", request.key());
        Ok::<_, Failure>(Action::done())
    };
    let mut replica = Replica::new(cluster.client(), options).await.unwrap();
    replica.add(jobs.watch(trigger).workers(WORKERS), reconcile).unwrap();
    replica.run().await.unwrap();
}
