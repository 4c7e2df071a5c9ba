//! One operator source and one test, on kube-runtime and on keyq.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::StreamExt;
use k8s_openapi::api::{
    core::v1::{ConfigMap, Secret, ServiceAccount},
    events::v1::Event,
};
use keyq_testkit::{Cluster, Proxy, wait_until};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, Patch},
};
use serde_json::json;
use tokio::sync::oneshot;

mod on_kube {
    use kube::runtime;
    include!("../../examples/drop_in/operator.rs");
}

mod on_keyq {
    use keyq_kube::runtime;
    include!("../../examples/drop_in/operator.rs");
}

type Stop = std::pin::Pin<Box<dyn Future<Output = ()> + Send + Sync>>;
type Report = Box<dyn Fn(String) + Send>;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_greeter_works_on_kube_runtime() {
    greeter_works(|client, namespace, stop, report| async move {
        on_kube::run(client, &namespace, stop, report).await
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_greeter_works_on_keyq_with_only_its_import_changed() {
    greeter_works(|client, namespace, stop, report| async move {
        on_keyq::run(client, &namespace, stop, report).await
    })
    .await;
}

async fn greeter_works<F: Future<Output = ()> + Send + 'static>(
    operator: impl FnOnce(Client, String, Stop, Report) -> F,
) {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let maps = cluster.api(&namespace, &ApiResource::erase::<ConfigMap>(&()));
    let accounts = cluster.api(&namespace, &ApiResource::erase::<ServiceAccount>(&()));
    let secrets = Api::<Secret>::namespaced(cluster.client(), &namespace);
    let greeting = |data| json!({"metadata": {"labels": {"greeting": "yes"}}, "data": data});
    let says = async |name: &str, text: &str| {
        let current = async || secrets.get_opt(name).await.unwrap()?.data?.remove("text");
        wait_until(text, async || {
            current().await.is_some_and(|current| current.0 == text.as_bytes())
        })
        .await;
    };

    maps.put("early", greeting(json!({"text": "bird"}))).await;
    maps.put("unlabelled", json!({"data": {"text": "no"}})).await;
    let (lines, (stop, stopped)) = (Arc::new(Mutex::new(Vec::new())), oneshot::channel::<()>());
    let log = lines.clone();
    let report = Box::new(move |line| log.lock().unwrap().push(line));
    let running = tokio::spawn(operator(
        cluster.client(),
        namespace.clone(),
        Box::pin(async { _ = stopped.await }),
        report,
    ));
    let count = |line: &str| lines.lock().unwrap().iter().filter(|logged| *logged == line).count();

    // The first list, the finalizer and the result.
    says("early", "hello bird, from nobody").await;
    assert_eq!(maps.get("early").await.unwrap().finalizers(), ["greeter.example/farewell"]);
    wait_until("a result", async || {
        count("reconciled early: Action { requeue_after: Some(3600s) }") > 0
    })
    .await;

    // The error policy, then an edit, and the store.
    maps.put("late", greeting(json!({}))).await;
    wait_until("retries", async || {
        count("failed late: failed to apply object: it has no text") > 2
    })
    .await;
    maps.edit("late", json!({"data": {"text": "owl"}})).await;
    says("late", "hello owl, from nobody").await;
    assert_eq!(secrets.get("late").await.unwrap().annotations()["greetings"], "2");

    // `owns`, `watches` and the filtered stream.
    let uid = secrets.get("early").await.unwrap().uid();
    secrets.delete("early", &Default::default()).await.unwrap();
    says("early", "hello bird, from nobody").await;
    assert_ne!(secrets.get("early").await.unwrap().uid(), uid);
    maps.put("salutation", json!({"data": {"text": "ahoy"}})).await;
    says("early", "ahoy bird, from nobody").await;
    accounts.put("signer", json!({"metadata": {"labels": {"signature": "me"}}})).await;
    says("late", "ahoy owl, from me").await;
    maps.remove("salutation").await;
    says("early", "hello bird, from me").await;

    // Cleaning up, with its Event.
    maps.remove("early").await;
    wait_until("the finalizer goes", async || maps.get_opt("early").await.unwrap().is_none()).await;
    let events = Api::<Event>::namespaced(cluster.client(), &namespace)
        .list(&Default::default())
        .await
        .unwrap();
    assert!(events.iter().any(|event| event.reason.as_deref() == Some("Farewell")));
    assert!(secrets.get_opt("unlabelled").await.unwrap().is_none());

    drop(stop);
    tokio::time::timeout(keyq_testkit::PATIENCE, running).await.unwrap().unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_tracked_client_makes_one_child_for_each_object_however_late_their_statuses_come() {
    use keyq_kube::runtime::{Config, Controller, controller::Action, watcher};

    let objects = 20;
    let Some(cluster) = Cluster::shared().await else { return };
    let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
    let proxy = Proxy::new(&cluster);
    let _lag = proxy.lag(Duration::from_millis(300), |call| call.is_watch() && call.names("webs"));
    let client = keyq_kube::reconcile::tracked(proxy.client());
    let webs = Api::<DynamicObject>::namespaced_with(client.clone(), &namespace, &resource);
    let secrets = Api::<Secret>::namespaced(client, &namespace);
    for index in 0..objects {
        cluster.api(&namespace, &resource).put(&format!("w{index}"), json!({})).await;
    }
    let controller =
        Controller::new_with(webs.clone(), watcher::Config::default(), resource.clone())
            .with_config(Config::default().concurrency(4))
            .owns(secrets.clone(), watcher::Config::default());
    let finished = Arc::new(Mutex::new(std::collections::HashSet::new()));
    let context = Arc::new((webs, secrets.clone(), resource, finished.clone()));
    let results = controller.run(
        async |web, context| {
            let (webs, secrets, resource, finished) = &*context;
            if web.data["status"].is_null() {
                let mut child = Secret::default();
                child.metadata.generate_name = Some("child-".into());
                child.owner_references_mut().extend(web.owner_ref(resource));
                let child = secrets.create(&Default::default(), &child).await?;
                let status = Patch::Merge(json!({"status": {"child": child.name_any()}}));
                webs.patch_status(&web.name_any(), &Default::default(), &status).await?;
            } else {
                finished.lock().unwrap().insert(web.name_any());
            }
            Ok::<_, kube::Error>(Action::await_change())
        },
        |_, _, _| Action::requeue(Duration::from_millis(100)),
        context,
    );
    tokio::spawn(results.for_each(async |_| {}));
    wait_until("every run sees a status", async || finished.lock().unwrap().len() == objects).await;
    assert_eq!(secrets.list(&Default::default()).await.unwrap().items.len(), objects);
}
