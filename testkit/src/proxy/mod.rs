//! A proxy in front of the test's API server, which can lag, cut, hang and rewrite.

mod call;
mod relay;
mod rules;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::Response;
use kube::config::Kubeconfig;
use kube::{Client, Config};
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::call::Call;
pub use self::rules::Rule;
use self::rules::{Effect, State};
use crate::{Cluster, unique};

/// Passes plain HTTP from a loopback port on to a [`Cluster`], with the faults that a test asks for.
///
/// Each fault applies to the calls that pass its test, until its [`Rule`] is dropped.
///
/// ```no_run
/// # async fn test(cluster: keyq_testkit::Cluster) {
/// use keyq_testkit::{Call, Proxy};
///
/// let proxy = Proxy::new(&cluster);
/// let client = proxy.client();
/// let held = proxy.hold(Call::is_watch);
/// // Here the client's watches hear nothing.
/// drop(held);
/// // Now they get all that they missed.
/// # }
/// ```
pub struct Proxy {
    config: Config,
    kubeconfig: PathBuf,
    state: Arc<State>,
    _stop: DropGuard,
}

impl Proxy {
    /// Starts one with no faults. It has a thread of its own, so a test that blocks does not stall it.
    ///
    /// # Panics
    /// If it cannot listen on loopback, or write its kubeconfig beside the cluster's.
    pub fn new(cluster: &Cluster) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (state, stop) = (Arc::<State>::default(), CancellationToken::new());
        let relay = relay::run(listener, cluster.config(), state.clone());
        let relay = stop.clone().run_until_cancelled_owned(relay);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime.block_on(relay));

        let mut file = json!(Kubeconfig::read_from(cluster.kubeconfig()).unwrap());
        file["clusters"][0]["cluster"] = json!({"server": url});
        let kubeconfig = cluster.kubeconfig().with_file_name(unique("kubeconfig"));
        std::fs::write(&kubeconfig, file.to_string()).unwrap();
        let mut config = cluster.config();
        config.cluster_url = url.parse().unwrap();
        Self { config, kubeconfig, state, _stop: stop.drop_guard() }
    }

    /// The administrator's settings, with the proxy's address.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// A new client of those settings.
    pub fn client(&self) -> Client {
        Client::try_from(self.config()).unwrap()
    }

    /// A file of those settings, for a child process's `KUBECONFIG`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.kubeconfig.clone()
    }

    /// The calls so far that pass `test`, oldest first.
    ///
    /// ```no_run
    /// # fn test(proxy: keyq_testkit::Proxy) {
    /// assert_eq!(proxy.calls(|call| call.is_list_of("secrets")).len(), 1);
    /// # }
    /// ```
    pub fn calls(&self, test: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.state.calls.lock().unwrap().iter().filter(|call| test(call)).cloned().collect()
    }

    /// Drops every connection. New ones work.
    pub fn cut(&self) {
        self.state.stalled.send_replace(false);
    }

    /// Drops every connection, and leaves new ones unanswered until the next [`cut`](Self::cut).
    pub fn stall(&self) {
        self.state.stalled.send_replace(true);
    }

    /// Keeps back the bodies of answers, and then delivers all of them. Open watches are held too.
    pub fn hold(&self, test: impl Fn(&Call) -> bool + Send + Sync + 'static) -> Rule {
        self.state.add(test, Effect::Hold)
    }

    /// Delivers each body, or each event of a watch, this long after the server sent it.
    pub fn lag(&self, by: Duration, test: impl Fn(&Call) -> bool + Send + Sync + 'static) -> Rule {
        self.state.add(test, Effect::Lag(by))
    }

    /// Lets the server carry out the request, and never answers it, even once the rule has gone.
    pub fn hang(&self, test: impl Fn(&Call) -> bool + Send + Sync + 'static) -> Rule {
        self.state.add(test, Effect::Hang)
    }

    /// Gives this answer, and does not ask the server.
    ///
    /// ```no_run
    /// # async fn test(proxy: keyq_testkit::Proxy) {
    /// use keyq_testkit::{refusal, wait_until};
    ///
    /// let busy = proxy.answer(refusal(503, "busy"), |call| call.is_write() && call.names("status"));
    /// wait_until("the operator has tried three times", async || busy.hits() >= 3).await;
    /// drop(busy);
    /// # }
    /// ```
    pub fn answer(
        &self,
        answer: Response<String>,
        test: impl Fn(&Call) -> bool + Send + Sync + 'static,
    ) -> Rule {
        self.state.add(test, Effect::Answer(answer))
    }

    /// Passes each line of an answer through `edit`, without its newline. The server writes one
    /// line for each event of a watch, and one for any other answer.
    ///
    /// ```no_run
    /// # fn test(proxy: keyq_testkit::Proxy) {
    /// let spoil = |line: &str| line.replace(r#""replicas":2"#, r#""replicas":"two""#);
    /// let _rule = proxy.rewrite(spoil, keyq_testkit::Call::is_watch);
    /// # }
    /// ```
    pub fn rewrite(
        &self,
        edit: impl Fn(&str) -> String + Send + Sync + 'static,
        test: impl Fn(&Call) -> bool + Send + Sync + 'static,
    ) -> Rule {
        self.state.add(test, Effect::Rewrite(Box::new(edit)))
    }
}

/// A refusal as the API server words one, for [`Proxy::answer`].
///
/// # Panics
/// If `code` is not from 100 to 999.
pub fn refusal(code: u16, message: &str) -> Response<String> {
    let status = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message,
    });
    Response::builder().status(code).body(status.to_string()).unwrap()
}
