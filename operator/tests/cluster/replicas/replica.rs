//! Replicas of a small Rust operator, each in a process of its own so that it can be signalled.
//!
//! The process is this test binary again, running the same test. That test begins with
//! [`Fleet::shared`] or [`Fleet::own`], which in the child turn into the operator and never return.

use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::Parser;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use keyq_kube::informer::Source;
use keyq_kube::{Action, Failure, Pipeline, PreReconcile, Request};
use keyq_operator::serve::{self, Options};
use keyq_operator::{Config, Operator};
use keyq_testkit::{Cluster, Objects, Proxy, wait_for};
use kube::api::{Api, ApiResource, DynamicObject, Patch};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::process::{Process, json_line};

const CHILD: &str = "KEYQ_TEST_REPLICA";
/// The name that the replicas give to `--lease`.
pub const LEASE: &str = "jobs";
pub const ELECTED: &str = "elected";

#[derive(Deserialize, Serialize)]
struct Setup {
    url: String,
    namespace: String,
    resource: ApiResource,
    flags: String,
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: Options,
    #[arg(long)]
    event_aware: bool,
    #[arg(long, default_value_t = 4)]
    workers: usize,
    /// Further controllers, in YAML.
    #[arg(long)]
    config: Option<PathBuf>,
    /// The same, but under the one Lease [`ELECTED`], whatever the other flags say.
    #[arg(long)]
    elected: Option<PathBuf>,
}

/// The start or the end of a reconcile.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Step {
    pub what: What,
    pub key: String,
    /// The object's `spec.n`.
    pub n: u64,
    pub at: SystemTime,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum What {
    Started,
    Finished,
    Cancelled,
}

/// A kind of object, and the replicas that reconcile it.
pub struct Fleet {
    pub cluster: Cluster,
    pub namespace: String,
    pub jobs: Objects,
    pub leases: Api<Lease>,
    pub resource: ApiResource,
}

impl Fleet {
    pub async fn shared() -> Option<Self> {
        be_the_child_if_asked().await;
        Some(Self::on(Cluster::shared().await?).await)
    }

    pub async fn own(apiserver_flags: impl FnOnce() -> String) -> Option<Self> {
        be_the_child_if_asked().await;
        Some(Self::on(Cluster::own(&apiserver_flags()).await?).await)
    }

    async fn on(cluster: Cluster) -> Self {
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Job").await);
        let jobs = cluster.api(&namespace, &resource);
        let leases = Api::namespaced(cluster.client(), &namespace);
        Self { cluster, namespace, jobs, leases, resource }
    }

    /// Starts a replica with `flags`, and waits until it competes for the Lease.
    pub async fn replica(&self, flags: &str) -> Replica {
        let proxy = Proxy::new(&self.cluster);
        let (namespace, resource) = (self.namespace.clone(), self.resource.clone());
        let flags = format!("--lease {namespace}/{LEASE} --listen 127.0.0.1:0 {flags}");
        let setup =
            Setup { url: proxy.config().cluster_url.to_string(), namespace, resource, flags };
        let process = Process::spawn(
            self.cluster
                .command(std::env::current_exe().unwrap())
                .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
                .env("KEYQ_TEST_CLUSTER", self.cluster.kubeconfig().parent().unwrap())
                .env_remove("RUST_LOG")
                .env(CHILD, serde_json::to_string(&setup).unwrap()),
        );
        let address = process.field("serving HTTP", "address").await;
        let identity = process.field("standing by", "identity").await;
        Replica { process, proxy, address, identity }
    }

    pub async fn lease(&self, name: &str) -> LeaseSpec {
        self.leases.get_opt(name).await.unwrap().and_then(|lease| lease.spec).unwrap_or_default()
    }

    pub async fn holder(&self, name: &str) -> String {
        self.lease(name).await.holder_identity.unwrap_or_default()
    }
}

pub struct Replica {
    process: Process,
    pub proxy: Proxy,
    pub address: String,
    pub identity: String,
}

impl Deref for Replica {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Replica {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}

impl Replica {
    pub fn steps(&self) -> Vec<Step> {
        // The test harness, which the child runs in, prints lines of its own.
        self.out().iter().filter(|line| line.contains('{')).map(|line| json_line(line)).collect()
    }

    pub fn count(&self, what: What, name: &str) -> usize {
        self.steps().iter().filter(|step| step.is(what, name)).count()
    }

    /// Waits for a step on the object `name` while its `spec.n` was `n`.
    pub async fn step(&self, what: What, name: &str, n: u64) -> Step {
        let find =
            async || self.steps().into_iter().find(|step| step.is(what, name) && step.n == n);
        wait_for(&format!("{name} at {n} is {what:?}"), find).await
    }
}

impl Step {
    pub fn name(&self) -> &str {
        self.key.split_once('/').unwrap().1
    }

    fn is(&self, what: What, name: &str) -> bool {
        self.what == what && self.name() == name
    }

    fn print(&mut self, what: What) {
        (self.what, self.at) = (what, SystemTime::now());
        println!("\n{}", serde_json::to_string(self).unwrap());
    }
}

struct Running(Step, What);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.print(self.1);
    }
}

/// As docs/replicas.md gives it.
pub fn shard_of(key: &str, shards: u64) -> u64 {
    let mut hash = 0xcbf29ce484222325_u64;
    key.bytes().for_each(|byte| hash = (hash ^ u64::from(byte)).wrapping_mul(0x100000001b3));
    hash = (hash ^ hash >> 33).wrapping_mul(0xff51afd7ed558ccd);
    hash = (hash ^ hash >> 33).wrapping_mul(0xc4ceb9fe1a85ec53);
    (hash ^ hash >> 33) % shards
}

async fn be_the_child_if_asked() {
    let Ok(setup) = std::env::var(CHILD) else { return };
    // The parent holds the other end, so this process cannot outlive it.
    std::thread::spawn(|| std::process::exit(std::io::stdin().read(&mut [0]).map_or(3, |_| 2)));
    let Setup { url, namespace, resource, flags } = serde_json::from_str(&setup).unwrap();
    let flags = Flags::parse_from(format!("replica --log-format json {flags}").split_whitespace());
    let mut config = Cluster::shared().await.unwrap().config();
    config.cluster_url = url.parse().unwrap();
    let mut replica = serve::Replica::connect_to(config.clone(), flags.options).await.unwrap();
    let jobs = Api::namespaced_with(replica.client(), &namespace, &resource);
    let pipeline = Pipeline::builder("jobs", Source::new(resource).namespace(&namespace))
        .pre_reconcile(PreReconcile::new().event_aware(flags.event_aware))
        .workers(flags.workers);

    replica.add(pipeline, move |request| reconcile(jobs.clone(), request)).unwrap();
    if let Some(path) = flags.config {
        add_yaml(&mut replica, &path);
    }
    let elected = async {
        let Some(path) = flags.elected else { return Ok(()) };
        let mut options = Options::default();
        options.leases.lease = Some(format!("{namespace}/{ELECTED}").parse().unwrap());
        let mut replica = serve::Replica::connect_to(config, options).await?;
        add_yaml(&mut replica, &path);
        replica.run().await
    };
    tokio::try_join!(replica.run(), elected).unwrap();
    std::process::exit(0);
}

fn add_yaml(replica: &mut serve::Replica, path: &Path) {
    let config = Config::load(path).unwrap();
    for (pipeline, reconciler) in Operator::new().build(&config, &replica.client()).unwrap() {
        replica.add(pipeline, reconciler).unwrap();
    }
}

/// With `spec.block`, blocks the process's one thread for good.
/// With `spec.hold`, waits until that is taken away. With `spec.echo`, copies `spec.n` to status.
async fn reconcile(jobs: Api<DynamicObject>, request: Request) -> Result<Action, Failure> {
    let at = SystemTime::now();
    let job: Value = request.object().decode()?;
    let n = job["spec"]["n"].as_u64().ok_or("the reconciler was given no spec")?;
    let step = Step { what: What::Started, key: request.key().into(), n, at };
    println!("\n{}", serde_json::to_string(&step).unwrap());
    let mut running = Running(step, What::Cancelled);
    let name = request.object().name();
    if job["spec"]["block"] == true {
        std::thread::sleep(Duration::MAX);
    }
    let mut hold = job["spec"]["hold"] == true;
    if hold {
        tracing::info!("holding on");
    }
    while hold {
        tokio::time::sleep(Duration::from_millis(100)).await;
        hold = jobs.get(name).await.map_or(true, |job| job.data["spec"]["hold"] == true);
    }
    if job["spec"]["echo"] == true && job["status"]["n"] != n {
        let patch = Patch::Merge(json!({"status": {"n": n}}));
        jobs.patch_status(name, &Default::default(), &patch).await?;
    }
    running.1 = What::Finished;
    Ok(Action::done())
}
