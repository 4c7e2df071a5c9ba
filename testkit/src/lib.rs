//! A real Kubernetes API server for tests.
//!
//! ```no_run
//! # async fn test() {
//! use keyq_testkit::{Cluster, wait_until};
//! use serde_json::json;
//!
//! let Some(cluster) = Cluster::shared().await else { return };
//! let namespace = cluster.namespace().await;
//! let webs = cluster.api(&namespace, &cluster.install_crd("Web").await);
//! webs.put("shop", json!({"spec": {"replicas": 2}})).await;
//! wait_until("the web exists", async || webs.get_opt("shop").await.unwrap().is_some()).await;
//! # }
//! ```
//!
//! Only a cluster that `scripts/cluster` started is ever used, whatever `KUBECONFIG` says. Helpers
//! panic on failure, as tests want.

mod cluster;
mod manual;
mod objects;
mod proxy;
mod server;
mod wait;

pub use cluster::Cluster;
pub use manual::code_blocks;
pub use objects::{Objects, custom_resource, unique};
pub use proxy::{Call, Proxy, Rule, Test, refusal};
pub use server::skip;
pub use wait::{PATIENCE, wait_for, wait_until};
