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

/// A real control plane on loopback, and an administrator's client for it.
///
/// ```no_run
/// # async fn test() {
/// use keyq_testkit::{Cluster, wait_until};
/// use serde_json::json;
///
/// let cluster = Cluster::start().await;
/// let webs = cluster.api(&cluster.namespace().await, &cluster.install_crd("Web").await);
/// // Start your operator here, with `cluster.client()`.
/// webs.put("shop", json!({"spec": {"replicas": 2}})).await;
/// wait_until("it is ready", async || webs.get("shop").await.unwrap().data["status"]["ready"] == true).await;
/// # }
/// ```
///
/// It has etcd, kube-apiserver and kube-controller-manager, but no nodes. They come from
/// `KUBEBUILDER_ASSETS` or `PATH`, or else from conda-forge through micromamba. It needs Linux and
/// bash, and a TLS feature of `kube`, as kube's defaults have. `KUBECONFIG` is never read, so a test
/// cannot reach a cluster of yours.
///
/// # Panics
/// Its helpers panic when a request fails, as a test wants.
#[derive(Clone)]
pub struct Cluster {
    server: Arc<Server>,
    config: Config,
    client: Client,
}

impl Cluster {
    /// The cluster that all tests of this process share. The first call starts it, and it ends with the
    /// process, however that ends. Under `scripts/cluster` it is that script's.
    ///
    /// # Panics
    /// If its programs can be neither found nor installed.
    pub async fn start() -> Self {
        Self::to(Server::shared().unwrap_or_else(|reason| panic!("{reason}"))).await
    }

    /// As [`start`](Self::start), but where the programs cannot be had it prints that the test is
    /// skipped, and gives `None`.
    ///
    /// # Panics
    /// In place of skipping, if the variable `CI` is set.
    pub async fn shared() -> Option<Self> {
        Self::connect(Server::shared()).await
    }

    /// A cluster for one test that disturbs it, with extra flags for the API server. It stops when
    /// the last clone is dropped. It skips as [`shared`](Self::shared) does.
    ///
    /// ```no_run
    /// # async fn test() {
    /// let Some(cluster) = keyq_testkit::Cluster::own("--watch-cache=false").await else { return };
    /// cluster.restart_api_server().await;
    /// # }
    /// ```
    ///
    /// # Panics
    /// If the control plane does not start, as with a flag that the API server does not know.
    pub async fn own(apiserver_flags: &str) -> Option<Self> {
        Self::connect(Server::start(apiserver_flags)).await
    }

    async fn connect(server: Result<Arc<Server>, String>) -> Option<Self> {
        Some(Self::to(server.inspect_err(|reason| skip(reason)).ok()?).await)
    }

    async fn to(server: Arc<Server>) -> Self {
        let file = Kubeconfig::read_from(server.directory.join("kubeconfig"))
            .expect("KEYQ_TEST_CLUSTER should name a running scripts/cluster");
        let options = KubeConfigOptions { context: Some("keyq-test".into()), ..Default::default() };
        let mut config = Config::from_custom_kubeconfig(file, &options).await.unwrap();
        config.proxy_url = None;
        let client = Client::try_from(config.clone()).unwrap();
        Self { server, config, client }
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

    /// Runs kubectl with `input` on its standard input. Gives its output.
    ///
    /// ```no_run
    /// # async fn test(cluster: keyq_testkit::Cluster, manifests: &str) {
    /// cluster.kubectl(&["apply", "-f", "-"], manifests).await.unwrap();
    /// # }
    /// ```
    ///
    /// # Errors
    /// What kubectl printed, if it failed.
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
    ///
    /// # Panics
    /// If it is not back within two minutes.
    pub async fn restart_api_server(&self) {
        let request = self.server.directory.join("restart");
        std::fs::write(&request, "").unwrap();
        wait_until("the API server is back", async || !request.exists()).await;
    }
}
