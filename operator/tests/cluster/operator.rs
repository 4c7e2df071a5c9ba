//! The `keyq` binary at work on the test cluster, and the accounts that it can run under.

use std::path::{Path, PathBuf};
use std::process::Command;

use keyq_testkit::{Cluster, unique, wait_until};
use kube::api::ApiResource;
use serde_json::{Value, json};

use crate::process::Process;
use crate::scrape::get;

/// A file that is removed when the test ends.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(text: impl ToString) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(unique("scratch"));
        std::fs::write(&path, text.to_string()).unwrap();
        Self(path)
    }

    pub fn path(&self) -> &str {
        self.0.to_str().unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// A configuration of one controller, named `web`.
pub fn config(resource: &ApiResource, namespace: &str, operator_box: Value) -> Scratch {
    let ApiResource { group, version, kind, plural, .. } = resource;
    let types = json!({"group": group, "version": version, "kind": kind, "plural": plural});
    let web = json!({"apiTypes": types, "namespace": namespace, "operatorBox": operator_box});
    Scratch::new(json!({"spec": {"crds": {"web": web}}}))
}

pub fn keyq(cluster: &Cluster, arguments: &[&str]) -> Command {
    let mut command = cluster.command(env!("CARGO_BIN_EXE_keyq"));
    command.args(arguments).env_remove("RUST_LOG");
    command
}

/// The output of a `keyq` command that succeeds.
pub async fn output(cluster: &Cluster, arguments: &[&str]) -> String {
    let mut process = Process::spawn(&mut keyq(cluster, arguments));
    assert!(process.exit().await.success());
    process.out().iter().map(|line| format!("{line}\n")).collect()
}

/// A kubeconfig with the token of a service account that exists.
pub async fn login(cluster: &Cluster, namespace: &str, account: &str) -> Scratch {
    let token = cluster.kubectl(&["create", "token", account, "-n", namespace], "").await.unwrap();
    let view = cluster.kubectl(&["config", "view", "--flatten", "-o", "json"], "").await.unwrap();
    let mut kubeconfig: Value = serde_json::from_str(&view).unwrap();
    kubeconfig["users"][0]["user"] = json!({"token": token.trim()});
    Scratch::new(kubeconfig)
}

/// `keyq run`, listening on a free port.
pub struct Running {
    pub process: Process,
    pub address: String,
}

impl Running {
    pub async fn start(command: &mut Command) -> Self {
        let process = Process::spawn(command.args(["--listen=127.0.0.1:0", "--log-format=json"]));
        Self { address: process.field("serving HTTP", "address").await, process }
    }

    pub async fn readiness_is(&self, status: u16) {
        let what = format!("/readyz answers {status}");
        wait_until(&what, async || get(&self.address, "/readyz").await.0 == status).await;
    }
}
