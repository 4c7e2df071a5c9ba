//! A controller that `keyq-serve` runs.

use std::{fmt::Debug, future::ready, hash::Hash, sync::Arc};

use futures::{FutureExt, StreamExt, TryFuture, future::BoxFuture};
use kube::Resource;
use serde::de::DeserializeOwned;

use super::{Action, Controller, run::Launch};
use crate::{BuildError, Pipeline, PipelineBuilder, Stopped};

impl<K> Controller<K>
where
    K: Clone + Resource + DeserializeOwned + Debug + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone,
{
    /// For keyq's own crates. The host adds its settings to the builder, and gives it to the function. That returns the
    /// pipeline, and a future to await in place of [`Pipeline::run`].
    #[doc(hidden)]
    #[allow(clippy::type_complexity)]
    pub fn hosted<Fut, Ctx: Send + Sync + 'static>(
        self,
        reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> Fut + Send + 'static,
        error_policy: impl Fn(Arc<K>, &Fut::Error, Arc<Ctx>) -> Action + Send + 'static,
        context: Arc<Ctx>,
    ) -> (
        PipelineBuilder,
        impl FnOnce(PipelineBuilder) -> Result<(Pipeline, BoxFuture<'static, Stopped>), BuildError>,
    )
    where
        Fut: TryFuture<Ok = Action, Error: std::error::Error + Send> + Send + 'static,
    {
        let (builder, launch) = Launch::new(self);
        (builder, move |builder| {
            let (pipeline, results) = launch.connect(builder, reconciler, error_policy, context)?;
            let running = pipeline.clone();
            // Every failure is logged where it happens, so nothing is left to do with a result.
            let run = results.for_each(|_| ready(())).map(move |()| running.stopped());
            Ok((pipeline, run.boxed()))
        })
    }
}
