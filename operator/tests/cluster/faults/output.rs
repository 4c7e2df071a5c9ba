//! Readers of the log and of the outcomes that stall.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use k8s_openapi::api::coordination::v1::Lease;
use keyq_testkit::{wait_for, wait_until};
use kube::Api;
use serde_json::{Value, json};

use super::Scene;
use crate::operator::config;
use crate::process::{json_line, signal};
use crate::scrape::{get, metric};

/// `keyq run`, with pipes that only the test reads.
struct Unread {
    child: Child,
    log: BufReader<std::process::ChildStderr>,
    address: String,
}

impl Unread {
    fn start(scene: &Scene, flags: &[&str], level: &str) -> Self {
        let mut command = scene.command(flags);
        command.args(["--listen=127.0.0.1:0", "--log-format=json"]).env("RUST_LOG", level);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap());
        let mut keyq = Self { child, log, address: String::new() };
        let line: Value = json_line(&keyq.read_until("serving HTTP"));
        keyq.address = line["address"].as_str().unwrap().into();
        keyq
    }

    fn read_until(&mut self, text: &str) -> String {
        let mut lines = self.log.by_ref().lines().map(Result::unwrap);
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("the log lacks {text:?}"))
    }

    async fn stop(&mut self) -> Option<i32> {
        signal(&self.child, "TERM");
        wait_for("the process ends", async || self.child.try_wait().unwrap()).await.code()
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[tokio::test]
async fn health_leases_and_signals_go_on_when_nobody_reads_the_log() {
    let Some(scene) = Scene::new().await else { return };
    let lease = format!("--lease={}/web", scene.namespace);
    // At this level every request is logged, with its path.
    let mut keyq = Unread::start(&scene, &[&lease], "trace");
    let mut count = 0;
    wait_until("the backlog overflows", async || {
        for _ in 0..20 {
            count += 1;
            scene.put(&format!("{}-{count}", "w".repeat(200)), "a").await;
        }
        metric(&keyq.address, "keyq_log_lines_lost_total").await > 0.0
    })
    .await;

    assert_eq!(get(&keyq.address, "/healthz").await.0, 200);
    let leases = Api::<Lease>::namespaced(scene.cluster.client(), &scene.namespace);
    let lease = async || leases.get("web").await.unwrap().spec.unwrap();
    let before = lease().await.renew_time;
    wait_until("the Lease is renewed", async || lease().await.renew_time != before).await;
    assert_eq!(keyq.stop().await, Some(0));
    assert_eq!(lease().await.holder_identity.unwrap(), "");
}

#[tokio::test]
async fn a_stalled_reader_of_outcomes_is_named_and_what_it_misses_is_counted() {
    let Some(mut scene) = Scene::new().await else { return };
    let busy = json!({"reconciler": {"requeue": {"after": "1ms"}}});
    scene.config = config(&scene.resource, &scene.namespace, busy);
    for n in 0..20 {
        scene.put(&format!("web-{n}"), "a").await;
    }
    let mut keyq = Unread::start(&scene, &["--output=json"], "info");
    let cause = "nothing is reading the outcomes";
    wait_until("/readyz gives the cause", async || {
        get(&keyq.address, "/readyz").await.1.contains(cause)
    })
    .await;
    keyq.read_until(cause);
    assert_eq!(get(&keyq.address, "/healthz").await.0, 200);

    assert_eq!(keyq.stop().await, Some(1));
    let last = keyq.read_until("outcomes could not be printed");
    let lost: usize = last.split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert!(lost >= 4096, "{last}");
}
