//! kube's finalizer helper, for keyq's [`Action`].

use std::{
    fmt::Debug,
    sync::{Arc, OnceLock},
};

use futures::{TryFuture, TryFutureExt};
pub use kube::runtime::finalizer::{Error, Event};
use kube::{Api, Resource};
use serde::{Serialize, de::DeserializeOwned};

use super::controller::Action;

/// Runs `reconcile` under a finalizer. It calls [`kube::runtime::finalizer()`], which has the details.
pub async fn finalizer<K, ReconcileFut>(
    api: &Api<K>,
    finalizer_name: &str,
    obj: Arc<K>,
    reconcile: impl FnOnce(Event<K>) -> ReconcileFut,
) -> Result<Action, Error<ReconcileFut::Error>>
where
    K: Resource + Clone + DeserializeOwned + Serialize + Debug,
    ReconcileFut: TryFuture<Ok = Action>,
    ReconcileFut::Error: std::error::Error + 'static,
{
    // Nothing can be read back out of kube's `Action`, so ours goes round it.
    let returned = OnceLock::new();
    let keep = |action: Action| returned.get_or_init(|| action).to_kube();
    kube::runtime::finalizer(api, finalizer_name, obj, |event| reconcile(event).map_ok(keep))
        .await?;
    Ok(returned.into_inner().unwrap_or(Action::await_change()))
}
