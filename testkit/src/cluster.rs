//! A test's handle on a control plane.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use tokio::io::AsyncWriteExt;

use crate::server::{Server, skip};
use crate::wait_until;

/// A control plane that `scripts/cluster` started, and an administrator's client for it.
#[derive(Clone)]
pub struct Cluster {
    server: Arc<Server>,
    config: Config,
    client: Client,
}

impl Cluster {
    /// The cluster that all tests share. `None` means that the test was [skipped](skip).
    pub async fn shared() -> Option<Self> {
        Self::connect(Server::shared()).await
    }

    /// A cluster for one test that disturbs it, with extra flags for the API server. It stops when
    /// the last clone is dropped. `None` means that the test was [skipped](skip).
    pub async fn own(apiserver_flags: &str) -> Option<Self> {
        Self::connect(Server::start(apiserver_flags)).await
    }

    async fn connect(server: Result<Arc<Server>, String>) -> Option<Self> {
        let server = server.inspect_err(|reason| skip(reason)).ok()?;
        let file = Kubeconfig::read_from(server.directory.join("kubeconfig"))
            .expect("KEYQ_TEST_CLUSTER should name a running scripts/cluster");
        let options = KubeConfigOptions { context: Some("keyq-test".into()), ..Default::default() };
        let mut config = Config::from_custom_kubeconfig(file, &options).await.unwrap();
        config.proxy_url = None;
        let client = Client::try_from(config.clone()).unwrap();
        Some(Self { server, config, client })
    }

    /// An administrator's client. It belongs to the runtime that asked for the cluster.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    /// What [`client`](Self::client) was made from, to make a different one.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// The administrator's kubeconfig file.
    pub fn kubeconfig(&self) -> PathBuf {
        self.server.directory.join("kubeconfig")
    }

    /// A command for `program` that can find this cluster and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("KUBECONFIG", self.kubeconfig());
        for name in ["KUBERNETES_SERVICE_HOST", "KUBE_RS_DEBUG_OVERRIDE_URL"] {
            command.env_remove(name);
        }
        command.env_remove("HTTPS_PROXY").env_remove("https_proxy");
        command
    }

    /// Runs kubectl with `input` on its standard input. Gives its output, or else its errors.
    pub async fn kubectl(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let directory = &self.server.directory;
        let mut child = tokio::process::Command::from(self.command(directory.join("kubectl")))
            .env("KUBECACHEDIR", directory.join("cache"))
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let feed = async move { stdin.write_all(input.as_bytes()).await };
        let (_, output) = tokio::join!(feed, child.wait_with_output());
        let output = output.unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// Kills the API server, and returns once a new one is ready at the same address. Only for a
    /// cluster of the test's [own](Self::own).
    pub async fn restart_api_server(&self) {
        let request = self.server.directory.join("restart");
        std::fs::write(&request, "").unwrap();
        wait_until("the API server is back", async || !request.exists()).await;
    }
}
