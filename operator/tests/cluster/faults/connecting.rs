//! Proxies and credentials, as a kubeconfig and the environment give them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use keyq_testkit::{Cluster, refusal};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use super::Scene;
use crate::operator::{Running, Scratch};

fn kubeconfig(path: impl AsRef<std::path::Path>) -> Value {
    json!(kube::config::Kubeconfig::read_from(path).unwrap())
}

/// An HTTP proxy that tunnels to the test's cluster, whatever it is asked for. Gives its address,
/// and the count of its tunnels.
async fn tunnel(cluster: &Cluster) -> (String, Arc<AtomicUsize>) {
    let server = cluster.config().cluster_url.authority().unwrap().to_string();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, count) = (listener.local_addr().unwrap(), Arc::<AtomicUsize>::default());
    let tunnels = count.clone();
    tokio::spawn(async move {
        loop {
            let mut client = BufReader::new(listener.accept().await.unwrap().0);
            let mut head = String::new();
            while client.read_line(&mut head).await.unwrap() > 2 {}
            assert!(head.starts_with("CONNECT "), "{head}");
            tunnels.fetch_add(1, SeqCst);
            let mut server = TcpStream::connect(&server).await.unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut client, &mut server).await });
        }
    });
    (address.to_string(), count)
}

#[tokio::test]
async fn the_proxy_is_the_one_that_kubectl_would_take() {
    let Some(scene) = Scene::new().await else { return };
    let (address, tunnels) = tunnel(&scene.cluster).await;
    let url = format!("http://{address}");
    // Only the tunnel gives this name a meaning.
    let far = json!({"server": "https://api.cluster.invalid", "tls-server-name": "kubernetes"});
    for (cluster, proxy, exempt, tunnelled) in [
        (&json!({}), &url, "127.0.0.1", false),
        (&json!({}), &url, "", false),
        (&far, &url, "other.invalid", true),
        (&far, &address, "", true),
        (&json!({"proxy-url": url}), &String::new(), "*", true),
    ] {
        let mut file = kubeconfig(scene.cluster.kubeconfig());
        let fields = file["clusters"][0]["cluster"].as_object_mut().unwrap();
        fields.extend(cluster.as_object().unwrap().clone());
        let (file, before) = (Scratch::new(file), tunnels.load(SeqCst));
        let mut command = scene.command(&[]);
        command.env("KUBECONFIG", file.path()).env_remove("no_proxy");
        let keyq = Running::start(command.env("HTTPS_PROXY", proxy).env("NO_PROXY", exempt)).await;
        keyq.readiness_is(200).await;
        assert_eq!(tunnels.load(SeqCst) > before, tunnelled, "{cluster} {proxy} {exempt}");
    }
}

#[tokio::test]
async fn a_plugin_is_run_again_when_its_token_is_revoked() {
    for expiry in [Value::Null, json!("2999-01-01T00:00:00Z")] {
        let Some(scene) = Scene::new().await else { return };
        let mut file = kubeconfig(scene.proxy.kubeconfig());
        let api_version = "client.authentication.k8s.io/v1";
        let credential = |token: &Value| {
            let status = json!({"token": token, "expirationTimestamp": expiry});
            json!({"apiVersion": api_version, "kind": "ExecCredential", "status": status})
        };
        let (old, new) = (file["users"][0]["user"]["token"].take(), scene.admin_token().await);
        let printed = Scratch::new(credential(&old));
        let exec = json!({"apiVersion": api_version, "command": "cat", "args": [printed.path()]});
        file["users"][0]["user"] = json!({"exec": exec});
        let file = Scratch::new(file);
        let keyq = Running::start(scene.command(&[]).env("KUBECONFIG", file.path())).await;
        keyq.readiness_is(200).await;

        let bearer = format!("Bearer {}", old.as_str().unwrap());
        let revoked = scene.proxy.answer(refusal(401, "Unauthorized"), move |call| {
            call.headers["authorization"] == bearer
        });
        std::fs::write(printed.path(), credential(&new.into()).to_string()).unwrap();
        scene.put("a", "after").await;
        scene.is_copied("a", "after").await;
        assert!(revoked.hits() > 0);
    }
}

impl Scene {
    /// A second token that may do anything in the scene's namespace.
    async fn admin_token(&self) -> String {
        let kubectl = async |line: &str| {
            let line = format!("-n {} create {line}", self.namespace);
            self.cluster.kubectl(&Vec::from_iter(line.split(' ')), "").await.unwrap()
        };
        kubectl("serviceaccount second").await;
        let account = format!("--serviceaccount={}:second", self.namespace);
        kubectl(&format!("rolebinding second --clusterrole=cluster-admin {account}")).await;
        kubectl("token second").await.trim().into()
    }
}
