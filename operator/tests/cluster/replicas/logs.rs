//! The log of an operator that is written in Rust.

use serde_json::json;

use super::replica::{Fleet, What::Finished};

#[tokio::test]
async fn what_a_reconciler_logs_carries_its_key_event_id_and_cause() {
    let Some(fleet) = Fleet::shared().await else { return };
    let replica = fleet.replica("--event-aware").await;
    fleet.jobs.put("x", json!({"spec": {"n": 1}})).await;
    replica.step(Finished, "x", 1).await;
    fleet.jobs.edit("x", json!({"spec": {"hold": true}})).await;
    let line: serde_json::Value = serde_json::from_str(&replica.says("holding on").await).unwrap();
    let span = &line["span"];
    assert_eq!(span["key"], format!("{}/x", fleet.namespace));
    assert_eq!([&span["name"], &span["cause"]], ["reconcile", "update"]);
    assert!(span["event_id"].as_u64().unwrap() > 0);
}
