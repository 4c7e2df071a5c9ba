//! A replica that holds a Lease, but cannot start work under it, says so (guarantee 30).

use keyq_testkit::{refusal, wait_until};
use serde_json::json;

use super::replica::{Fleet, Replica, What::*};
use crate::scrape::{get, metric};

async fn readiness_says(replica: &Replica, status: u16, words: &str) {
    wait_until(&format!("/readyz says {words:?}"), async || {
        let (got, text) = get(&replica.address, "/readyz").await;
        got == status && text.contains(words)
    })
    .await;
}

#[tokio::test]
async fn a_replica_that_cannot_list_the_objects_of_its_new_shard_is_not_ready() {
    let Some(fleet) = Fleet::shared().await else { return };
    let jobs: Vec<_> = (0..40).map(|n| format!("job-{n}")).collect();
    for job in &jobs {
        fleet.jobs.put(job, json!({"spec": {"n": 1}})).await;
    }
    let (old, new) = (fleet.replica("--shards 2").await, fleet.replica("--shards 2").await);
    wait_until("it works, and has stubs of the other shard", async || {
        !new.steps().is_empty() && metric(&new.address, "keyq_shards_held").await == 1.0
    })
    .await;

    let refused = new.proxy.answer(refusal(503, "no lists"), |call| call.is_list_of("jobs"));
    old.signal("TERM");
    readiness_says(&new, 503, "a cache is behind the server").await;
    drop(refused);
    for job in &jobs {
        new.step(Finished, job, 1).await;
    }
    readiness_says(&new, 200, "ok").await;
}

#[tokio::test]
async fn a_leader_that_cannot_read_what_it_missed_is_not_ready() {
    let Some(fleet) = Fleet::shared().await else { return };
    const FLAGS: &str = "--resume --event-aware --shutdown-timeout 1s";
    fleet.jobs.put("job", json!({"spec": {"n": 1}})).await;
    let old = fleet.replica(FLAGS).await;
    old.step(Finished, "job", 1).await;
    fleet.jobs.edit("job", json!({"spec": {"n": 2, "hold": true}})).await;
    old.step(Started, "job", 2).await;

    let new = fleet.replica(FLAGS).await;
    let held = new.proxy.hold(|call| call.parameter("resourceVersionMatch") == Some("Exact"));
    old.signal("TERM");
    readiness_says(&new, 503, "missed events cannot be read").await;
    drop(held);
    new.says("resumed with every event").await;
    readiness_says(&new, 200, "ok").await;
}
