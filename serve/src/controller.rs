//! kube-style controllers in a replica.

use std::error::Error as StdError;
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use futures::TryFuture;
use keyq_kube::Pipeline;
use keyq_kube::runtime::Controller;
use keyq_kube::runtime::controller::Action;
use kube::Resource;
use serde::de::DeserializeOwned;

use crate::error::Error;
use crate::replica::Replica;

#[cfg(test)]
mod tests;

impl Replica {
    /// Adds a kube-style controller, with the three arguments that its `run` would take. It starts
    /// with [`run`](Self::run), and shares this replica's Lease, HTTP routes and shutdown.
    ///
    /// There is no stream of results: failures are logged, and every outcome is counted. If the
    /// controller ends, as it does with the last of its input streams, the replica shuts down.
    ///
    /// ```no_run
    /// use std::{sync::Arc, time::Duration};
    ///
    /// use k8s_openapi::api::core::v1::Pod;
    /// use keyq_kube::runtime::{Controller, controller::Action, watcher};
    /// use keyq_serve::{Options, Replica};
    ///
    /// async fn reconcile(pod: Arc<Pod>, _: Arc<()>) -> Result<Action, kube::Error> {
    ///     println!("reconciling {:?}", pod.metadata.name);
    ///     Ok(Action::await_change())
    /// }
    ///
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// let mut replica = Replica::connect(Options::default()).await?;
    /// let pods = Controller::new(kube::Api::all(replica.client()), watcher::Config::default());
    /// let error_policy = |_, _: &_, _| Action::requeue(Duration::from_secs(5));
    /// replica.add_controller(pods, reconcile, error_policy, Arc::new(()))?;
    /// replica.run().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If one of its settings is wrong, or another controller has its [name](Controller::named).
    pub fn add_controller<K, Fut, Ctx>(
        &mut self,
        controller: Controller<K>,
        reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> Fut + Send + 'static,
        error_policy: impl Fn(Arc<K>, &Fut::Error, Arc<Ctx>) -> Action + Send + 'static,
        context: Arc<Ctx>,
    ) -> Result<Pipeline, Error>
    where
        K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
        K::DynamicType: Eq + Hash + Clone,
        Fut: TryFuture<Ok = Action, Error: StdError + Send> + Send + 'static,
        Ctx: Send + Sync + 'static,
    {
        let (builder, connect) = controller.hosted(reconciler, error_policy, context);
        self.enlist(builder, connect)
    }
}
