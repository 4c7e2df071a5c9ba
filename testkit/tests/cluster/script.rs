//! `scripts/cluster`, and the helpers on top of it.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use keyq_testkit::{Cluster, wait_until};
use serde_json::json;
use tokio::signal::unix::{self, SignalKind};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/cluster");

#[tokio::test]
async fn a_custom_resource_can_be_written_and_read_back() {
    // Its own, so that the script which is built into the crate runs.
    let Some(cluster) = Cluster::own("").await else { return };
    let namespace = cluster.namespace().await;
    let resource = cluster.install_crd("Web").await;
    let webs = cluster.api(&namespace, &resource);
    webs.put("shop", json!({"spec": {"replicas": 1}})).await;
    webs.edit("shop", json!({"spec": {"replicas": 2}})).await;
    let web = webs.edit_status("shop", json!({"stage": "Done"})).await;
    assert_eq!(web.metadata.generation, Some(2));
    let kind = format!("webs.v1.{}", resource.group);
    let get = ["get", &kind, "shop", "-n", &namespace, "-o", "jsonpath={.status.stage}"];
    assert_eq!(cluster.kubectl(&get, "").await.as_deref(), Ok("Done"));
    let denied = cluster.kubectl(&["get", "secrets", "--as", "nobody"], "").await;
    assert!(denied.unwrap_err().contains("forbidden"));
}

#[tokio::test]
async fn nothing_is_left_behind_when_the_script_is_killed() {
    let Some(_available) = Cluster::shared().await else { return };
    let mut script = Command::new(SCRIPT).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(script.stdout.take().unwrap());
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    let directory = Path::new(line.trim_end().rsplit_once("KEYQ_TEST_CLUSTER=").unwrap().1);
    assert!(directory.join("kubeconfig").exists());
    script.kill().unwrap();
    script.wait().unwrap();
    // The directory goes last, after the servers have been waited for.
    wait_until("the cluster's directory is gone", async || !directory.exists()).await;
}

#[tokio::test]
async fn a_signal_to_the_script_and_its_command_at_once_ends_everything() {
    let Some(_available) = Cluster::shared().await else { return };
    // Under nohup, a child would inherit an ignored SIGHUP. One that has a handler starts at its default.
    let _handler = unix::signal(SignalKind::hangup()).unwrap();
    for signal in ["TERM", "HUP"] {
        let mut script = Command::new(SCRIPT)
            .args(["sh", "-c", r#"echo "$KEYQ_TEST_CLUSTER"; exec sleep 300"#])
            .process_group(0)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(script.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let directory = Path::new(line.trim_end());
        assert!(directory.join("kubeconfig").exists());
        let kill = format!("kill -{signal} -- -{}", script.id());
        assert!(Command::new("bash").args(["-c", &kill]).status().unwrap().success());
        wait_until("the cluster's directory is gone", async || !directory.exists()).await;
        assert!(!script.wait().unwrap().success());
    }
}
