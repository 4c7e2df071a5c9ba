//! Today's `keyq run` keeps the metrics, routes, Leases and marks on objects of every release. It
//! runs that release's configuration, under the roles that the release printed for it.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use k8s_openapi::api::coordination::v1::Lease;
use keyq_testkit::{Cluster, Objects, wait_for, wait_until};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use crate::operator::{Running, Scratch, keyq, login};
use crate::releases::{Facts, assert_file_holds, assert_kept, read, releases};
use crate::scrape::{get, metric};

const SHARDED: (&str, &[&str]) = ("roles-sharded.yaml", &["--shards=4"]);
const ELECTED: (&str, &[&str]) = ("roles-elected.yaml", &[]);

/// A namespace and a kind of their own, in which a release's files are put to use.
struct Site {
    cluster: Cluster,
    folder: PathBuf,
    namespace: String,
    group: String,
    webs: Objects,
    leases: Api<Lease>,
}

/// The operator, and the files that it reads.
struct Operator {
    running: Running,
    _files: [Scratch; 2],
}

impl Site {
    async fn new(cluster: &Cluster, release: &Path) -> Self {
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        Self {
            cluster: cluster.clone(),
            folder: release.join("cluster"),
            webs: cluster.api(&namespace, &resource),
            leases: Api::namespaced(cluster.client(), &namespace),
            namespace,
            group: resource.group,
        }
    }

    fn read(&self, name: &str) -> String {
        let text = read(&self.folder.join(name));
        text.replace("the-namespace", &self.namespace).replace("the-group.example", &self.group)
    }

    async fn kubectl(&self, arguments: &str, input: &str) -> Result<String, String> {
        let arguments: Vec<_> =
            ["-n", &self.namespace].into_iter().chain(arguments.split(' ')).collect();
        self.cluster.kubectl(&arguments, input).await
    }

    async fn start(&self, (roles, flags): (&str, &[&str])) -> Operator {
        self.kubectl("create serviceaccount web", "").await.unwrap();
        self.kubectl("create -f -", &self.read(roles)).await.unwrap();
        let ask =
            format!("auth can-i list secrets --as system:serviceaccount:{}:web", self.namespace);
        wait_until("the role applies", async || self.kubectl(&ask, "").await.is_ok()).await;

        let config = Scratch::new(self.read("config.yaml"));
        let kubeconfig = login(&self.cluster, &self.namespace, "web").await;
        let lease = format!("--lease={}/web", self.namespace);
        let mut run = keyq(&self.cluster, &["run", config.path(), &lease, "--lease-duration=4s"]);
        let running = Running::start(run.args(flags).env("KUBECONFIG", kubeconfig.path())).await;
        running.readiness_is(200).await;
        Operator { running, _files: [config, kubeconfig] }
    }

    /// Makes an object, and waits until both controllers have reconciled.
    async fn put_shop(&self, operator: &Operator) {
        self.webs.put("shop", json!({"spec": {}})).await;
        wait_until("the last child is made", async || self.has("secret/grandchild").await).await;
        let query = "controller_runtime_reconcile_total controller=\"web\" result=\"success\"";
        let address = &operator.running.address;
        wait_until("it is reconciled", async || metric(address, query).await > 0.0).await;
    }

    async fn has(&self, object: &str) -> bool {
        self.kubectl(&format!("get {object}"), "").await.is_ok()
    }

    /// What keyq has written on the objects here, without the names and uids of this one run.
    async fn marks(&self) -> Facts {
        let kinds = format!("webs.{},deployments,services,configmaps,secrets", self.group);
        let list = self.kubectl(&format!("get {kinds} --show-managed-fields -o json"), "").await;
        let mut text = list.unwrap().replace(&self.namespace, "the-namespace");
        text = text.replace(&self.group, "the-group.example");
        let objects = |text: &str| serde_json::from_str::<Value>(text).unwrap()["items"].take();
        let title = |object: &Value| {
            format!("{}/{}", object["kind"], object["metadata"]["name"]).replace('"', "")
        };
        for object in objects(&text).as_array().unwrap() {
            let uid = object["metadata"]["uid"].as_str().unwrap();
            text = text.replace(uid, &format!("the uid of {}", title(object)));
        }
        let mut marks = Facts::new();
        for object in objects(&text).as_array().unwrap() {
            for (path, value) in leaves(&title(object), object) {
                let mark = format!("{path} = {value}");
                let is_ours = mark.contains("keyq") || path.contains("ownerReferences[]");
                if is_ours && !path.contains("fieldsV1") {
                    marks.insert(mark);
                }
            }
        }
        marks
    }

    /// Creates the Leases in a file, and gives them.
    async fn put_leases(&self, file: &str) -> Vec<Lease> {
        let leases: Vec<Lease> = serde_json::from_str(&self.read(file)).unwrap();
        for lease in &leases {
            self.leases.create(&Default::default(), lease).await.unwrap();
        }
        leases
    }

    /// The Leases that somebody other than `released`'s holder has.
    async fn taken(&self, released: &Lease) -> Vec<Lease> {
        let mut leases = self.leases.list(&Default::default()).await.unwrap().items;
        leases.retain(|lease| holder(lease) != holder(released));
        leases
    }
}

/// Each scalar in `value` with its path. The place of an item in a list is left out.
fn leaves<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, value)| leaves(&format!("{path}.{key}"), value)).collect()
        }
        Value::Array(items) => {
            items.iter().flat_map(|item| leaves(&format!("{path}[]"), item)).collect()
        }
        scalar => vec![(path.into(), scalar)],
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref()
}

/// All that a replica reads of other replicas' Leases, without the number that ends a name.
fn form(leases: &[Lease]) -> Facts {
    let mut facts = Facts::new();
    for lease in leases {
        let name = lease.name_any();
        let kind = name.rsplit_once('-').map_or(&*name, |(kind, _)| kind);
        facts.extend(lease.labels().iter().map(|(key, value)| format!("{kind} has {key}={value}")));
        facts.extend(leaves(kind, &json!(lease.spec)).into_iter().map(|(path, _)| path));
    }
    facts
}

/// The type of each metric, the labels of each series, and the values of labels that have few.
fn metric_names(page: &str) -> Facts {
    let mut facts = Facts::new();
    for line in page.lines() {
        facts.extend(line.strip_prefix("# TYPE ").map(|typed| typed.replace(' ', " is a ")));
        let Some((series, labels)) = line.split_once('{').filter(|_| !line.starts_with('#')) else {
            continue;
        };
        for (label, value) in labels.split("\",").filter_map(|label| label.split_once("=\"")) {
            facts.insert(match (label, value.split('"').next().unwrap()) {
                ("result" | "lane" | "stage" | "outcome", word) => {
                    format!("{series} has {label}={word}")
                }
                _ => format!("{series} has {label}"),
            });
        }
    }
    facts
}

#[tokio::test]
async fn every_released_metric_and_route_is_served() {
    let Some(cluster) = Cluster::shared().await else { return };
    for release in releases() {
        let (mut metrics, mut routes) = (Facts::new(), Facts::new());
        for mode in [SHARDED, ELECTED] {
            let site = Site::new(&cluster, &release).await;
            let operator = site.start(mode).await;
            site.put_shop(&operator).await;
            let address = &operator.running.address;
            metrics.extend(metric_names(&get(address, "/metrics").await.1));

            let released = read(&release.join("cluster/routes.txt"));
            for route in released.lines().filter_map(|line| line.strip_suffix(" answers 200")) {
                let (status, page) =
                    get(address, &route.replace("the-namespace", &site.namespace)).await;
                routes.insert(format!("{route} answers {status}"));
                if let Ok(json) = serde_json::from_str(&page) {
                    let fields = leaves(&format!("{route} has "), &json).into_iter();
                    routes.extend(fields.map(|(path, _)| path));
                }
            }
        }
        assert_file_holds(&release.join("cluster/routes.txt"), &routes);
        assert_file_holds(&release.join("cluster/metrics.txt"), &metrics);
    }
}

#[tokio::test]
async fn objects_get_the_released_labels_annotations_and_finalizers_under_the_released_roles() {
    let Some(cluster) = Cluster::shared().await else { return };
    for release in releases() {
        let site = Site::new(&cluster, &release).await;
        let operator = site.start(ELECTED).await;
        site.put_shop(&operator).await;
        let mut marks = site.marks().await;

        // Held back, so that its uid can still be looked up once `onDelete` has run.
        let mut finalizers = site.webs.get("shop").await.unwrap().finalizers().to_vec();
        finalizers.push("test.example/held".into());
        site.webs.edit("shop", json!({"metadata": {"finalizers": finalizers}})).await;
        site.webs.remove("shop").await;
        let left = async || site.webs.get("shop").await.unwrap().finalizers().len();
        wait_until("keyq lets it go", async || left().await == 1).await;
        marks.extend(site.marks().await);
        assert_file_holds(&release.join("cluster/marks.txt"), &marks);
    }
}

#[tokio::test]
async fn a_released_replica_keeps_its_shard_and_is_left_its_share_of_the_rest() {
    let Some(cluster) = Cluster::shared().await else { return };
    for release in releases() {
        // Its own Lease and that of shard 0, both good for an hour.
        let site = Site::new(&cluster, &release).await;
        let released = site.put_leases("leases-sharded.json").await;
        let _operator = site.start(SHARDED).await;

        // Once it renews a shard, it has had a whole round in which to take more.
        let is_renewed_shard = |lease: &Lease| {
            let spec = lease.spec.as_ref().unwrap();
            lease.name_any().starts_with("web-shard-") && spec.renew_time > spec.acquire_time
        };
        let taken = wait_for("it renews a shard", async || {
            Some(site.taken(&released[0]).await).filter(|taken| taken.iter().any(is_renewed_shard))
        })
        .await;
        let names: Vec<_> = taken.iter().map(ResourceExt::name_any).collect();
        let free = ["web-shard-1", "web-shard-2", "web-shard-3"];
        let shards = names.iter().filter(|name| free.contains(&name.as_str())).count();
        assert_eq!((shards, names.len()), (2, 3), "two shards and its own Lease: {names:?}");
        assert_kept(&site.folder.join("leases-sharded.json"), &form(&released), &form(&taken));
    }
}

#[tokio::test]
async fn a_released_leader_is_followed_only_when_its_lease_has_run_out() {
    let Some(cluster) = Cluster::shared().await else { return };
    for release in releases() {
        let site = Site::new(&cluster, &release).await;
        let created = SystemTime::now();
        let released = site.put_leases("leases-elected.json").await;
        let _operator = site.start(ELECTED).await;

        let taken = wait_for("it is taken", async || site.taken(&released[0]).await.pop()).await;
        let lasts = released[0].spec.as_ref().unwrap().lease_duration_seconds.unwrap();
        let acquired = SystemTime::from(taken.spec.clone().unwrap().acquire_time.unwrap().0);
        assert!(acquired >= created + Duration::from_secs(lasts as u64));
        assert_kept(&site.folder.join("leases-elected.json"), &form(&released), &form(&[taken]));
    }
}
