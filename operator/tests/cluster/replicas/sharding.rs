//! Shards spread over replicas, and how they move.

use std::collections::BTreeSet;

use keyq_testkit::wait_until;
use kube::ResourceExt;
use serde_json::json;

use super::replica::{Fleet, Replica, What, What::*};
use crate::scrape::metric;

async fn shards_held(replica: &Replica) -> f64 {
    metric(&replica.address, "keyq_shards_held").await
}

/// The objects that reached this step while their `spec.n` was `n`.
fn names(replica: &Replica, what: What, n: u64) -> BTreeSet<String> {
    let steps = replica.steps().into_iter().filter(|step| step.what == what && step.n == n);
    steps.map(|step| step.name().to_owned()).collect()
}

async fn put_jobs(fleet: &Fleet, spec: serde_json::Value) -> Vec<String> {
    let all: Vec<_> = (0..40).map(|n| format!("job-{n}")).collect();
    for name in &all {
        fleet.jobs.put(name, json!({"spec": spec})).await;
    }
    all
}

#[tokio::test]
async fn each_replica_reconciles_and_keeps_whole_only_its_own_objects() {
    let Some(fleet) = Fleet::shared().await else { return };
    const BULK: f64 = 50_000.0;
    let all = put_jobs(&fleet, json!({"n": 1, "bulk": "x".repeat(BULK as usize)})).await;
    let a = fleet.replica("--shards 4").await;
    wait_until("one replica did it all", async || names(&a, Finished, 1).len() == 40).await;
    let mut b = fleet.replica("--shards 4").await;
    wait_until("both hold two", async || {
        [shards_held(&a).await, shards_held(&b).await] == [2.0; 2]
    })
    .await;

    for name in &all {
        fleet.jobs.edit(name, json!({"spec": {"n": 2}})).await;
    }
    let done = || (names(&a, Finished, 2), names(&b, Finished, 2));
    wait_until("every edit is reconciled", async || (&done().0 | &done().1).len() == 40).await;
    let (of_a, of_b) = done();
    assert!(of_a.is_disjoint(&of_b) && !of_a.is_empty() && !of_b.is_empty());
    for (replica, own) in [(&a, &of_a), (&b, &of_b)] {
        let bytes = async || metric(&replica.address, "keyq_cache_bytes").await;
        let whole = async || (bytes().await / BULK) as usize;
        wait_until("only its own are whole", async || whole().await == own.len()).await;
    }

    b.signal("TERM");
    assert!(b.exit().await.success());
    wait_until("the other took over", async || names(&a, Finished, 2).len() == 40).await;
    let leases = fleet.leases.list(&Default::default()).await.unwrap();
    assert_eq!(leases.iter().filter(|lease| lease.name_any().contains("-replica-")).count(), 1);
}

#[tokio::test]
async fn a_shard_moves_only_after_its_running_work_has_ended() {
    let Some(fleet) = Fleet::shared().await else { return };
    let all = put_jobs(&fleet, json!({"n": 1, "hold": true})).await;
    let a = fleet.replica("--shards 2 --workers 40 --shutdown-timeout 5m").await;
    wait_until("all are running", async || names(&a, Started, 1).len() == 40).await;
    let b = fleet.replica("--shards 2").await;
    a.says("handing over").await;
    for _ in 0..3 {
        let renewed = async || fleet.lease("jobs-shard-0").await.renew_time;
        let before = renewed().await;
        wait_until("a round has passed", async || renewed().await != before).await;
    }
    assert_eq!((shards_held(&b).await, b.steps().len()), (0.0, 0));

    for name in &all {
        fleet.jobs.edit(name, json!({"spec": {"n": 2, "hold": false}})).await;
    }
    let done = || &names(&a, Finished, 2) | &names(&b, Finished, 2);
    wait_until("every edit is reconciled", async || done().len() == 40).await;
    assert!(!b.steps().is_empty() && names(&a, Cancelled, 1).is_empty());
    for start in b.steps() {
        assert!(a.steps().iter().all(|step| step.key != start.key || step.at < start.at));
    }
}

#[tokio::test]
async fn a_stuck_reconcile_is_cancelled_rather_than_block_a_hand_over_for_ever() {
    let Some(fleet) = Fleet::shared().await else { return };
    put_jobs(&fleet, json!({"n": 1, "hold": true})).await;
    let a = fleet.replica("--shards 2 --workers 40 --shutdown-timeout 1s").await;
    wait_until("all are running", async || names(&a, Started, 1).len() == 40).await;
    let b = fleet.replica("--shards 2").await;
    wait_until("the shard has moved", async || !b.steps().is_empty()).await;
    let start = b.steps().remove(0);
    assert!(a.step(Cancelled, start.name(), 1).await.at < start.at);
    assert!(names(&a, Cancelled, 1).len() < 40);
}

#[tokio::test]
async fn replicas_that_count_shards_differently_never_work_at_the_same_time() {
    let Some(fleet) = Fleet::shared().await else { return };
    put_jobs(&fleet, json!({"n": 1})).await;
    let mut old = fleet.replica("--shards 2").await;
    wait_until("it did it all", async || names(&old, Finished, 1).len() == 40).await;
    let new = fleet.replica("--shards 5").await;
    new.says("counts them otherwise").await;
    assert_eq!([shards_held(&old).await, shards_held(&new).await], [2.0, 0.0]);

    old.signal("TERM");
    assert!(old.exit().await.success());
    wait_until("the new one did it all", async || names(&new, Finished, 1).len() == 40).await;
}
