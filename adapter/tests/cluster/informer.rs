use std::time::Duration;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use keyq_kube::{
    informer::{Informer, Source},
    object::Meta,
};
use keyq_testkit::{Cluster, custom_resource, unique, wait_for, wait_until};
use kube::{
    Client,
    core::{ApiResource, PartialObjectMeta},
    runtime::watcher::Config,
};
use serde_json::json;

#[path = "../offline/informer/log.rs"]
mod log;
use log::Log;

fn config_maps() -> ApiResource {
    ApiResource::erase::<ConfigMap>(&())
}

#[tokio::test]
async fn a_paged_list_and_the_watch_after_it_give_every_change_once_across_reconnects() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let maps = cluster.api(&namespace, &config_maps());
    for (name, on) in [("a", "yes"), ("b", "yes"), ("c", "yes"), ("other", "no")] {
        maps.put(name, json!({"metadata": {"labels": {"on": on}}, "data": {"k": "v"}})).await;
    }
    let source = Source::of::<ConfigMap>().namespace(&namespace).labels("on=yes");
    let informer =
        Informer::new(cluster.client(), source.config(Config::default().page_size(2).timeout(1)));
    let mut log = Log::of(&informer);
    log.expect(&["listed a", "listed b", "listed c", "synced"]).await;
    let listed = log.changes()[0].object().clone();
    assert_eq!((&*listed.api_version(), &*listed.kind()), ("v1", "ConfigMap"));
    assert!(listed.decode::<ConfigMap>().unwrap().metadata.managed_fields.is_none());

    // Each watch lasts a second, and each edit is larger than a chunk.
    for round in 0..5 {
        maps.edit("a", json!({"data": {"k": round.to_string().repeat(300_000)}})).await;
        log.expect(&["update a"]).await;
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    maps.edit("b", json!({"metadata": {"labels": {"on": "no"}}})).await;
    maps.remove("c").await;
    log.expect(&["delete b", "delete c"]).await;
    assert_eq!(
        (informer.stats().objects, informer.stats().events, informer.stats().relists),
        (1, 7, 0)
    );
}

#[tokio::test]
async fn a_metadata_watch_gets_no_body_and_can_keep_managed_fields() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let maps = cluster.api(&namespace, &config_maps());
    maps.put("a", json!({"data": {"k": "hush"}})).await;
    let source = Source::of::<PartialObjectMeta<ConfigMap>>()
        .namespace(&namespace)
        .fields("metadata.name=a");
    let mut log = Log::of(&Informer::new(cluster.client(), source.keep_managed_fields()));
    log.expect(&["listed a", "synced"]).await;
    maps.edit("a", json!({"data": {"k": "hush hush"}})).await;
    log.expect(&["update a"]).await;
    for change in log.changes() {
        assert!(
            !change.object().as_json().contains("hush")
                && change.object().meta(Meta::ManagedFields).is_some()
        );
    }
}

#[tokio::test]
async fn a_missing_crd_is_waited_for_and_other_watches_go_on() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, custom_resource("Late"));
    let sources = [Source::kind(&resource.api_version, "Late"), Source::new(resource.clone())];
    let quick = |source: Source| {
        source.namespace(&namespace).backoff(Duration::from_millis(50), Duration::from_secs(1))
    };
    let mut logs = sources.map(|source| Log::of(&Informer::new(cluster.client(), quick(source))));
    // Discovery also finds that this kind has no namespaces.
    let own = Source::kind("v1", "Namespace")
        .namespace("ignored")
        .fields(format!("metadata.name={namespace}"));
    let mut other = Log::of(&Informer::new(cluster.client(), own));
    other.expect(&[&format!("listed {namespace}"), "synced"]).await;
    assert!(other.changes()[0].object().decode::<Namespace>().is_ok());

    for log in &logs {
        let error = wait_for("an error", async || log.errors().pop()).await;
        assert!(error.contains("is its CRD installed?"), "{error}");
    }
    cluster.install(&resource, "Namespaced").await;
    for log in &mut logs {
        log.expect(&["synced"]).await;
    }
    cluster.api(&namespace, &resource).put("a", json!({})).await;
    for log in &mut logs {
        log.expect(&["create a"]).await;
    }
}

#[tokio::test]
async fn a_namespace_for_a_cluster_scoped_kind_is_not_taken_for_a_missing_crd() {
    let Some(cluster) = Cluster::shared().await else { return };
    let resource = custom_resource("Region");
    cluster.install(&resource, "Cluster").await;
    let log = Log::of(&Informer::new(cluster.client(), Source::new(resource).namespace("default")));
    let error = wait_for("an error", async || log.errors().pop()).await;
    assert!(
        error.contains("cluster-scoped: remove the namespace") && !error.contains("CRD"),
        "{error}"
    );
}

#[tokio::test]
async fn a_missing_permission_is_named_by_verb_and_resource_until_it_is_granted() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, user) = (cluster.namespace().await, unique("nobody"));
    let mut config = cluster.config();
    config.auth_info.impersonate = Some(user.clone());
    let source = Source::kind("apps/v1", "Deployment").namespace(&namespace);
    let source = source.backoff(Duration::from_millis(50), Duration::from_millis(500));
    let informer = Informer::new(Client::try_from(config).unwrap(), source);
    let mut log = Log::of(&informer);
    for verb in ["list", "watch"] {
        let advice =
            format!("in namespace {namespace}: grant the verb `{verb}` on `deployments.apps`");
        wait_until(&advice, async || log.errors().iter().any(|error| error.contains(&advice)))
            .await;
        let role = [
            "-n",
            &namespace,
            "create",
            "role",
            verb,
            "--verb",
            verb,
            "--resource",
            "deployments.apps",
        ];
        cluster.kubectl(&role, "").await.unwrap();
        cluster
            .kubectl(
                &["-n", &namespace, "create", "rolebinding", verb, "--role", verb, "--user", &user],
                "",
            )
            .await
            .unwrap();
    }
    log.expect(&["synced"]).await;
    wait_until("the watch opens", async || informer.stats().last_error.is_none()).await;
}

#[tokio::test]
async fn asking_for_a_streamed_list_works_whether_or_not_the_server_can_stream() {
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let webs = cluster.api(&namespace, &resource);
    webs.put("a", json!({})).await;
    let source =
        Source::new(resource).namespace(&namespace).config(Config::default().streaming_lists());
    let mut log = Log::of(&Informer::new(cluster.client(), source));
    log.expect(&["listed a", "synced"]).await;
    webs.remove("a").await;
    log.expect(&["delete a"]).await;
}

#[tokio::test]
async fn what_changes_around_a_restart_of_the_api_server_arrives_once() {
    let Some(cluster) = Cluster::own("").await else { return };
    let namespace = cluster.namespace().await;
    let maps = cluster.api(&namespace, &config_maps());
    for name in ["edited", "gone", "same"] {
        maps.put(name, json!({})).await;
    }
    let source = Source::of::<ConfigMap>().namespace(&namespace);
    let informer = Informer::new(
        cluster.client(),
        source.backoff(Duration::from_millis(50), Duration::from_secs(1)),
    );
    let mut log = Log::of(&informer);
    log.expect(&["listed edited", "listed gone", "listed same", "synced"]).await;

    // Moves the version on elsewhere, so that the new server's history begins after the watch's.
    cluster.namespace().await;
    cluster.restart_api_server().await;
    maps.edit("edited", json!({"data": {"k": "v"}})).await;
    maps.remove("gone").await;
    log.expect(&["update edited", "delete gone"]).await;
    maps.put("new", json!({})).await;
    log.expect(&["create new"]).await;
    assert!(informer.stats().errors > 0);
}
