//! Time limits, retries, headers and metrics of requests.

use std::time::Duration;

use keyq_testkit::{Call, refusal, wait_until};
use serde_json::json;

use super::Scene;
use crate::scrape::metric;

fn writes_stuck(call: &Call) -> bool {
    call.is_write() && call.names("configmaps") && call.names("stuck")
}

#[tokio::test]
async fn a_write_that_is_never_answered_in_full_times_out_and_other_objects_go_on() {
    for only_the_body in [false, true] {
        let Some(scene) = Scene::new().await else { return };
        let keyq = scene.run(&["--request-timeout=2s"]).await;
        let fault = match only_the_body {
            false => scene.proxy.hang(writes_stuck),
            true => scene.proxy.hold(writes_stuck),
        };
        scene.put("stuck", "a").await;
        wait_until("the one worker waits for an answer", async || fault.hits() > 0).await;
        scene.put("other", "b").await;
        scene.is_copied("other", "b").await;
        keyq.process.says("said nothing for 2s in answer to PATCH").await;

        drop(fault);
        wait_until("it is tried again, and succeeds", async || {
            let status = &scene.webs.get("stuck").await.unwrap().data["status"];
            status["conditions"][0]["status"] == "True"
        })
        .await;
    }
}

#[tokio::test]
async fn a_throttled_write_is_sent_again_after_the_time_that_the_server_names() {
    let Some(scene) = Scene::new().await else { return };
    let keyq = scene.run(&[]).await;
    let mut throttled = refusal(429, "too many requests");
    throttled.headers_mut().insert("retry-after", 2.into());
    let fault = scene.proxy.answer(throttled, writes_stuck);
    scene.put("stuck", "a").await;
    wait_until("the write is refused", async || fault.hits() > 0).await;
    drop(fault);
    scene.is_copied("stuck", "a").await;
    let calls = scene.proxy.calls(writes_stuck);
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(2));
    assert!(metric(&keyq.address, "rest_client_request_retries_total 429 PATCH").await >= 1.0);
    assert_eq!(metric(&keyq.address, "controller_runtime_reconcile_errors_total").await, 0.0);
}

#[tokio::test]
async fn requests_name_keyq_take_gzip_and_are_counted_and_a_warning_is_logged_once() {
    let Some(scene) = Scene::new().await else { return };
    scene.edit_crd("deprecated", json!(true)).await;
    // The server compresses an answer of more than 128 KiB.
    let large = "x".repeat(200_000);
    scene.put("large", &large).await;
    let lease = format!("--lease={}/web", scene.namespace);
    let keyq = scene.run(&[&lease]).await;
    scene.is_copied("large", &large).await;
    keyq.process.says("is deprecated").await;
    scene.put("small", "a").await;
    scene.is_copied("small", "a").await;
    assert_eq!(keyq.process.log().iter().filter(|line| line.contains("is deprecated")).count(), 1);

    assert!(!scene.proxy.calls(|call| call.names("leases")).is_empty());
    for call in scene.proxy.calls(|_| true) {
        let agent = call.headers["user-agent"].to_str().unwrap();
        assert!(agent.starts_with(concat!("keyq/", env!("CARGO_PKG_VERSION"), " (")), "{agent}");
        let encoding = if call.is_watch() { "identity" } else { "gzip" };
        assert_eq!(call.headers["accept-encoding"], encoding, "{}", call.uri);
        assert!(!call.headers.contains_key("transfer-encoding"), "{}", call.uri);
    }
    for query in [
        r#"rest_client_requests_total code="200" method="GET" host="127.0.0.1:"#,
        r#"rest_client_request_duration_seconds_count verb="PATCH""#,
        "process_cpu_seconds_total",
        "process_resident_memory_bytes",
        "process_open_fds",
        "process_start_time_seconds",
    ] {
        assert!(metric(&keyq.address, query).await > 0.0, "{query}");
    }
}
