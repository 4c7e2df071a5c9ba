//! Tenants on a real API server (guarantees 27 and 30).

use std::sync::{Arc, Mutex};

use keyq_kube::{
    Action, Behaviour, FairBy, Pipeline, PreReconcile, Request, Shed,
    informer::{Informers, Source},
};
use keyq_testkit::{Cluster, wait_until};
use serde_json::json;
use tokio::sync::Semaphore;

const FLOOD: usize = 60;

#[tokio::test]
async fn a_quiet_namespace_is_served_at_once_beside_a_flooding_one_and_a_failing_object() {
    let Some(cluster) = Cluster::shared().await else { return };
    let resource = cluster.install_crd("Web").await;
    let (loud, quiet) = (cluster.namespace().await, cluster.namespace().await);
    let (flooding, calm) = (cluster.api(&loud, &resource), cluster.api(&quiet, &resource));
    let pipeline = Pipeline::builder("web", Source::new(resource))
        .pre_reconcile(PreReconcile::new().event_aware(true))
        .workers(2)
        .fair_by(FairBy::Namespace)
        .max_workers_per_group(1)
        .max_depth(FLOOD + 10)
        .behaviour(Behaviour::new().on_limit(Shed::drop()))
        .connect(&Informers::new(cluster.client()))
        .unwrap();

    // A run in the loud namespace ends only when the test lets it.
    let (permits, done) = (Arc::new(Semaphore::new(0)), Arc::new(Mutex::new(Vec::new())));
    let (running, shared) = (pipeline.clone(), (permits.clone(), done.clone()));
    let reconcile = move |request: Request| {
        let (permits, done) = shared.clone();
        async move {
            match request.object().name() {
                "broken" => return Err("no luck".into()),
                "calm" => {}
                _ => permits.acquire().await?.forget(),
            }
            done.lock().unwrap().push((request.object().name().to_owned(), request.event_id()));
            Ok(Action::done())
        }
    };
    tokio::spawn(async move { running.run(reconcile).await });
    pipeline.synced().await;

    // The failing object takes every slot, and is in the quiet namespace.
    calm.put("broken", json!({})).await;
    for edit in 0..FLOOD + 20 {
        calm.edit("broken", json!({"spec": {"edit": edit}})).await;
    }
    wait_until("every slot is taken", async || pipeline.queue_stats().slots >= FLOOD + 10).await;
    for index in 0..FLOOD {
        flooding.put(&format!("w{index}"), json!({})).await;
    }
    calm.put("calm", json!({})).await;
    for edit in 0..4 {
        calm.edit("calm", json!({"spec": {"edit": edit}})).await;
    }

    let runs = || done.lock().unwrap().clone();
    wait_until("the quiet object has had its events", async || runs().len() == 5).await;
    assert!(runs().iter().all(|(name, event_id)| name == "calm" && *event_id != 0), "{:?}", runs());
    assert!(pipeline.key_state(&format!("{loud}/w1")).capped);

    permits.add_permits(FLOOD);
    wait_until("the flood is worked off", async || runs().len() == 5 + FLOOD).await;
    assert!(runs().iter().all(|(_, event_id)| *event_id != 0), "none was dropped and caught up");
}
