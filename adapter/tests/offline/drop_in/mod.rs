//! The drop-in's behaviour, on a paused clock.

mod parity;
mod reads;
mod settings;
mod streams;
mod watches;

use std::{
    cell::Cell,
    io,
    pin::{Pin, pin},
    rc::Rc,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{Stream, StreamExt, channel::mpsc, future::ready, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use keyq_kube::{
    Behaviour, Builtin, Facts, Gate, PreReconcile, Shed,
    informer::Index,
    runtime::{
        Config, Controller, WatchStreamExt, applier,
        controller::{Action, Error, current_request},
        reflector::{self, ObjectRef},
        utils::Backoff,
        watcher,
    },
};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::informer::stand_in::{Open, StandIn, web};

type Outcome = io::Result<Action>;
type Results = tokio::sync::mpsc::UnboundedReceiver<String>;

const SECOND: Duration = Duration::from_secs(1);
const DONE: Action = Action::await_change();

fn controller() -> (StandIn, Client, Controller<ConfigMap>) {
    let (server, client) = StandIn::new();
    (
        server,
        client.clone(),
        Controller::new(Api::namespaced(client, "shop"), watcher::Config::default()),
    )
}

fn map(name: &str, version: u64) -> ConfigMap {
    serde_json::from_value(web(name, "1", version)).unwrap()
}

fn line(
    result: Result<(ObjectRef<ConfigMap>, Action), Error<io::Error, watcher::Error>>,
) -> String {
    match result {
        Ok((object, _)) => object.name,
        Err(Error::ReconcilerFailed(error, object)) => format!("{} failed: {error}", object.name),
        Err(Error::ObjectNotFound(object)) => format!("{} not found", object.name),
        Err(error) => error.to_string(),
    }
}

/// Runs it in a task. The error policy asks for a retry after a minute, unless the error says `final`.
fn start<F>(
    controller: Controller<ConfigMap>,
    mut reconcile: impl FnMut(Arc<ConfigMap>) -> F + Send + 'static,
) -> Results
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let (sender, results) = tokio::sync::mpsc::unbounded_channel();
    let policy = |_, error: &io::Error, _| {
        if error.to_string() == "final" { DONE } else { Action::requeue(60 * SECOND) }
    };
    let run = controller.run(move |object, _| reconcile(object), policy, Arc::new(()));
    tokio::spawn(run.for_each(move |result| ready(_ = sender.send(line(result)))));
    results
}

/// Every result within that many seconds. On a paused clock, that is after everything that can happen has.
async fn within(seconds: u32, results: &mut Results) -> Vec<String> {
    sleep(SECOND * seconds).await;
    std::iter::from_fn(|| results.try_recv().ok()).collect()
}

async fn sorted(seconds: u32, results: &mut Results) -> Vec<String> {
    let mut lines = within(seconds, results).await;
    lines.sort();
    lines
}

/// Answers the lists and watches of two kinds in whatever order they come. Gives the primary's watch first.
async fn serve_both(server: &mut StandIn, primaries: &[Value]) -> (Open, Open) {
    let (mut primary, mut other) = (None, None);
    while primary.is_none() || other.is_none() {
        let call = server.call().await;
        let is_primary = call.request.uri().path().ends_with("/namespaces/shop/configmaps");
        match call.parameter("watch") {
            None => call.page(if is_primary { primaries } else { &[] }, "1", ""),
            Some(_) => *if is_primary { &mut primary } else { &mut other } = Some(call.open(200)),
        }
    }
    primary.zip(other).unwrap()
}
