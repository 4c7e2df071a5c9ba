// An operator in kube-runtime's usual style. Whoever includes this file says what `runtime` is.
//
// Each ConfigMap labelled `greeting` gets a Secret of the same name, which holds its `text` after a salutation and
// before a signature. The salutation comes from the ConfigMap `salutation`; the signature is a label on the
// ServiceAccount `signer`.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret, ServiceAccount};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams},
};
use runtime::{
    Controller, WatchStreamExt,
    controller::{Action, Config, Error},
    events::{Event, EventType, Recorder},
    finalizer::{self, finalizer},
    predicates,
    reflector::{ObjectRef, Store},
    watcher,
};
use serde_json::json;

struct Context {
    maps: Api<ConfigMap>,
    secrets: Api<Secret>,
    accounts: Api<ServiceAccount>,
    greetings: Store<ConfigMap>,
    recorder: Recorder,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("it has no text")]
    NoText,
    #[error(transparent)]
    Kube(#[from] kube::Error),
}

fn text(map: &ConfigMap) -> Option<String> {
    map.data.as_ref()?.get("text").cloned()
}

async fn apply(greeting: &ConfigMap, context: &Context) -> Result<Action, Failure> {
    let name = greeting.name_any();
    let own = text(greeting).ok_or(Failure::NoText)?;
    let salutation = context.maps.get_opt("salutation").await?.as_ref().and_then(text).unwrap_or("hello".into());
    let signer = context.accounts.get_opt("signer").await?;
    let signature = signer.and_then(|signer| signer.labels().get("signature").cloned()).unwrap_or("nobody".into());
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": name,
            "ownerReferences": [greeting.controller_owner_ref(&())],
            "annotations": {"greetings": context.greetings.len().to_string()},
        },
        "stringData": {"text": format!("{salutation} {own}, from {signature}")},
    });
    context.secrets.patch(&name, &PatchParams::apply("greeter").force(), &Patch::Apply(secret)).await?;
    Ok(Action::requeue(Duration::from_secs(3600)))
}

async fn clean_up(greeting: &ConfigMap, context: &Context) -> Result<Action, Failure> {
    let (reason, action) = ("Farewell".into(), "CleanUp".into());
    let event = Event { type_: EventType::Normal, reason, action, note: None, secondary: None };
    context.recorder.publish(&event, &greeting.object_ref(&())).await?;
    Ok(Action::await_change())
}

async fn reconcile(greeting: Arc<ConfigMap>, context: Arc<Context>) -> Result<Action, finalizer::Error<Failure>> {
    finalizer(&context.maps, "greeter.example/farewell", greeting, |event| async {
        match event {
            finalizer::Event::Apply(greeting) => apply(&greeting, &context).await,
            finalizer::Event::Cleanup(greeting) => clean_up(&greeting, &context).await,
        }
    })
    .await
}

fn error_policy(_: Arc<ConfigMap>, _: &finalizer::Error<Failure>, _: Arc<Context>) -> Action {
    Action::requeue(Duration::from_millis(500))
}

/// Runs until `stop`, and gives `report` a line for each result.
pub async fn run(
    client: Client,
    namespace: &str,
    stop: impl Future<Output = ()> + Send + Sync + 'static,
    report: impl Fn(String),
) {
    let maps = Api::<ConfigMap>::namespaced(client.clone(), namespace);
    let secrets = Api::<Secret>::namespaced(client.clone(), namespace);
    let accounts = Api::<ServiceAccount>::namespaced(client.clone(), namespace);

    let controller = Controller::new(maps.clone(), watcher::Config::default().labels("greeting"));
    let greetings = controller.store();
    let everyone = |store: Store<ConfigMap>| move || store.state().iter().map(|map| ObjectRef::from(&**map)).collect::<Vec<_>>();
    let (on_salutation, on_signature) = (everyone(greetings.clone()), everyone(greetings.clone()));
    let relabelled = watcher(accounts.clone(), watcher::Config::default().fields("metadata.name=signer"))
        .default_backoff()
        .applied_objects()
        .predicate_filter(predicates::labels, Default::default());

    let recorder = Recorder::new(client, "greeter".into());
    let context = Context { maps: maps.clone(), secrets: secrets.clone(), accounts, greetings, recorder };
    controller
        .with_config(Config::default().concurrency(4))
        .owns(secrets, watcher::Config::default())
        .watches(maps, watcher::Config::default().fields("metadata.name=salutation"), move |_| on_salutation())
        .watches_stream(relabelled, move |_| on_signature())
        .graceful_shutdown_on(stop)
        .run(reconcile, error_policy, Arc::new(context))
        .map(|result| match result {
            Ok((greeting, action)) => format!("reconciled {}: {action:?}", greeting.name),
            Err(Error::ReconcilerFailed(error, greeting)) => format!("failed {}: {error}", greeting.name),
            Err(error) => error.to_string(),
        })
        .map(report)
        .collect()
        .await
}
