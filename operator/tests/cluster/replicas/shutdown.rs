//! What signals do to work and to Leases.

use std::time::SystemTime;

use keyq_testkit::wait_until;
use serde_json::json;

use super::replica::{Fleet, LEASE, Replica, What::*};
use crate::scrape::{get, metric};

/// A leader whose only worker is busy with `slow`, and with `waiting` items behind it.
async fn busy(fleet: &Fleet, flags: &str, waiting: f64) -> Replica {
    fleet.jobs.put("slow", json!({"spec": {"n": 1, "hold": true}})).await;
    let replica = fleet.replica(&format!("--workers 1 {flags}")).await;
    replica.step(Started, "slow", 1).await;
    fleet.jobs.put("x", json!({"spec": {"n": 1}})).await;
    fleet.jobs.edit("x", json!({"spec": {"n": 2}})).await;
    fleet.jobs.edit("x", json!({"spec": {"n": 3}})).await;
    let depth = async || metric(&replica.address, "workqueue_depth").await;
    wait_until("the edits are queued", async || depth().await == waiting).await;
    replica.signal("TERM");
    replica.says("shutting down").await;
    replica
}

#[tokio::test]
async fn sigterm_finishes_running_work_and_pending_events_and_only_then_releases_the_lease() {
    let Some(fleet) = Fleet::shared().await else { return };
    let mut replica = busy(&fleet, "--event-aware --shutdown-timeout 5m", 3.0).await;
    assert_eq!(get(&replica.address, "/readyz").await.0, 503);
    assert_eq!(get(&replica.address, "/healthz").await.0, 200);
    fleet.jobs.put("late", json!({"spec": {"n": 1}})).await;
    let before = fleet.lease(LEASE).await.renew_time;
    wait_until("it renews", async || fleet.lease(LEASE).await.renew_time != before).await;
    assert_eq!(fleet.holder(LEASE).await, replica.identity);

    fleet.jobs.edit("slow", json!({"spec": {"hold": false}})).await;
    assert!(replica.exit().await.success());
    assert_eq!(["slow", "x", "late"].map(|name| replica.count(Finished, name)), [1, 3, 0]);
    let lease = fleet.lease(LEASE).await;
    assert_eq!(lease.holder_identity.unwrap_or_default(), "");
    assert!(SystemTime::from(lease.renew_time.unwrap().0) > replica.steps().last().unwrap().at);
}

#[tokio::test]
async fn the_coalescing_backlog_is_left_to_the_next_first_list() {
    let Some(fleet) = Fleet::shared().await else { return };
    let mut replica = busy(&fleet, "--shutdown-timeout 5m", 1.0).await;
    fleet.jobs.edit("slow", json!({"spec": {"hold": false}})).await;
    assert!(replica.exit().await.success());
    assert_eq!(["slow", "x"].map(|name| replica.count(Finished, name)), [1, 0]);
    fleet.replica("").await.step(Finished, "x", 3).await;
}

#[tokio::test]
async fn work_that_outlasts_the_deadline_is_cancelled_before_the_lease_is_released() {
    let Some(fleet) = Fleet::shared().await else { return };
    let mut replica = busy(&fleet, "--event-aware --shutdown-timeout 1s", 3.0).await;
    assert!(replica.exit().await.success());
    replica.says("deadline").await;
    let cancelled = replica.step(Cancelled, "slow", 1).await;
    let lease = fleet.lease(LEASE).await;
    assert_eq!(lease.holder_identity.unwrap_or_default(), "");
    assert!(SystemTime::from(lease.renew_time.unwrap().0) > cancelled.at);
}

#[tokio::test]
async fn a_second_signal_stops_at_once_and_leaves_the_lease_to_run_out() {
    let Some(fleet) = Fleet::shared().await else { return };
    let mut replica = busy(&fleet, "--shutdown-timeout 1h", 1.0).await;
    replica.signal("INT");
    assert_eq!(replica.exit().await.code(), Some(130));
    assert_eq!(replica.count(Finished, "slow"), 0);
    assert_eq!(fleet.holder(LEASE).await, replica.identity);
}
