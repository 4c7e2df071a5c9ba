//! The manifests in `deploy/`. The cluster has no nodes, so the test stands in for the kubelet.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use keyq_testkit::{Cluster, wait_for, wait_until};
use kube::Api;
use kube::api::{ApiResource, GroupVersionKind};
use serde_json::json;

use crate::operator::{Running, Scratch, keyq, login, output};
use crate::scrape::{get, metric};

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy");
const NAME: &str = "site-operator";

#[tokio::test]
async fn the_manifests_are_admitted_and_their_pods_arguments_and_account_run_the_operator() {
    // A cluster of its own, because these names are fixed and some are cluster-wide.
    let Some(cluster) = Cluster::own("").await else { return };
    let apply = ["apply", "-k", DEPLOY, "--validate=strict", "--warnings-as-errors"];
    cluster.kubectl(&apply, "").await.unwrap();
    // They exist only if they meet the namespace's `restricted` Pod Security level.
    let pods = wait_for("three pods are admitted", async || {
        let pods = Api::<Pod>::namespaced(cluster.client(), NAME).list(&Default::default()).await;
        Some(pods.unwrap().items).filter(|pods| pods.len() == 3)
    })
    .await;
    let pod = pods[0].spec.as_ref().unwrap();
    let container = &pod.containers[0];
    assert_eq!(container.image.as_deref(), Some(concat!("keyq:", env!("CARGO_PKG_VERSION"))));

    let volume = &pod.volumes.as_ref().unwrap()[0].config_map.as_ref().unwrap().name;
    let files = Api::<ConfigMap>::namespaced(cluster.client(), NAME).get(volume).await.unwrap();
    let mut arguments = container.args.clone().unwrap();
    let mount = &container.volume_mounts.as_ref().unwrap()[0].mount_path;
    let file = arguments[1].strip_prefix(&format!("{mount}/")).unwrap();
    let config = Scratch::new(&files.data.unwrap()[file]);
    arguments[1] = config.path().into();
    let listen = format!("--listen=:{}", container.ports.as_ref().unwrap()[0].container_port);
    arguments.retain(|argument| ![&*listen, "--log-format=json"].contains(&&**argument));

    let account = pod.service_account_name.as_deref().unwrap();
    let subject = format!("--service-account={NAME}/{account}");
    let mut rbac = vec!["rbac", config.path(), &subject];
    let shapes_roles = |flag: &&str| flag.starts_with("--lease=") || flag.starts_with("--shards=");
    rbac.extend(arguments.iter().map(String::as_str).filter(shapes_roles));
    assert_eq!(output(&cluster, &rbac).await, include_str!("../../../deploy/rbac.yaml"));

    let kubeconfig = login(&cluster, NAME, account).await;
    let mut replicas = Vec::new();
    for _ in &pods {
        let mut run = keyq(&cluster, &[]);
        replicas
            .push(Running::start(run.args(&arguments).env("KUBECONFIG", kubeconfig.path())).await);
    }
    for replica in &replicas {
        for probe in [&container.liveness_probe, &container.readiness_probe] {
            let path = probe.as_ref().unwrap().http_get.as_ref().unwrap().path.as_ref().unwrap();
            wait_until("the probe passes", async || get(&replica.address, path).await.0 == 200)
                .await;
        }
        let held = async || metric(&replica.address, "keyq_shards_held").await;
        wait_until("it holds a third of the shards", async || held().await == 4.0).await;
    }

    let site = ApiResource::from_gvk(&GroupVersionKind::gvk("demo.example", "v1", "Site"));
    let sites = cluster.api("default", &site);
    for n in 0..12 {
        sites.put(&format!("site-{n}"), json!({"spec": {"image": "site:1", "replicas": 0}})).await;
    }
    let deployments = Api::<Deployment>::namespaced(cluster.client(), "default");
    let made = async || deployments.list(&Default::default()).await.unwrap().items.len();
    wait_until("every site has its Deployment", async || made().await == 12).await;

    replicas.iter().for_each(|replica| replica.process.signal("TERM"));
    for replica in &mut replicas {
        assert!(replica.process.exit().await.success());
        assert!(!replica.process.log().join("\n").to_lowercase().contains("forbidden"));
    }
}
