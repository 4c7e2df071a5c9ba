use std::{
    collections::{HashMap, VecDeque},
    fmt::Debug,
    hash::Hash,
    sync::{Arc, Mutex},
};

use futures::{Stream, TryFuture, TryFutureExt, TryStream, TryStreamExt};
use kube::{
    Resource,
    runtime::{
        controller as kube_controller,
        reflector::{ObjectRef, Store},
    },
};

use super::{Action, Config, Error, ReconcileRequest};
use crate::guard::lock;

/// [`kube::runtime::applier`], for keyq's [`Action`] and [`Config`].
///
/// It runs on kube's scheduler, not on keyq's queue: its signature allows objects and futures that cannot leave their
/// thread. [`Controller::for_stream`](super::Controller::for_stream) does the same job on keyq.
#[allow(clippy::type_complexity)]
pub fn applier<K, QueueStream, ReconcilerFut, Ctx>(
    mut reconciler: impl FnMut(Arc<K>, Arc<Ctx>) -> ReconcilerFut,
    error_policy: impl Fn(Arc<K>, &ReconcilerFut::Error, Arc<Ctx>) -> Action,
    context: Arc<Ctx>,
    store: Store<K>,
    queue: QueueStream,
    config: Config,
) -> impl Stream<Item = Result<(ObjectRef<K>, Action), Error<ReconcilerFut::Error, QueueStream::Error>>>
where
    K: Clone + Resource + 'static,
    K::DynamicType: Debug + Eq + Hash + Clone + Unpin,
    ReconcilerFut: TryFuture<Ok = Action> + Unpin,
    ReconcilerFut::Error: std::error::Error + 'static,
    QueueStream: TryStream,
    QueueStream::Ok: Into<ReconcileRequest<K>>,
    QueueStream::Error: std::error::Error + 'static,
{
    // Nothing can be read back out of kube's `Action`, so ours wait here for their results. They go by name alone,
    // since a result's namespace is the trigger's, and are told apart by what they became.
    let returned = Arc::new(Mutex::new(HashMap::<String, VecDeque<Action>>::new()));
    let waiting = returned.clone();
    kube_controller::applier(
        move |object: Arc<K>, context| {
            let (name, returned) =
                (object.meta().name.clone().unwrap_or_default(), returned.clone());
            reconciler(object, context).map_ok(move |action| {
                let converted = action.to_kube();
                lock(&returned).entry(name).or_default().push_back(action);
                converted
            })
        },
        move |object, error, context| error_policy(object, error, context).to_kube(),
        context,
        store,
        queue,
        kube_controller::Config::default()
            .debounce(config.debounce)
            .concurrency(config.concurrency),
    )
    .map_ok(move |(object, converted)| {
        let mut waiting = lock(&waiting);
        let mut actions = waiting.remove(&object.name).unwrap_or_default();
        let action = actions
            .iter()
            .position(|action| action.to_kube() == converted)
            .and_then(|at| actions.remove(at));
        if !actions.is_empty() {
            waiting.insert(object.name.clone(), actions);
        }
        (object, action.unwrap_or(Action::await_change()))
    })
}
