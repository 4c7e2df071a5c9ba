// The operator under test. Whoever includes this file says what `runtime` is.
//
// Each Web has a finalizer, a status and a Secret, which holds its `n` and the value of the ConfigMap that it names. It
// fails `fail` times for each generation. A ServiceAccount wakes the Web that its annotation names.

use std::{io, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, future::BoxFuture};
use k8s_openapi::api::core::v1::{ConfigMap, Secret, Service, ServiceAccount};
use kube::{
    Api, Resource, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
};
use runtime::{
    Controller, WatchStreamExt,
    controller::{Action, Config, Error},
    finalizer::{self, Event, finalizer},
    reflector::{ObjectRef, store::Writer},
    utils::Backoff,
    watcher,
};
use serde_json::json;

use super::side::{BARRIER, Context, Inputs};

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("as asked")]
    Asked(#[from] io::Error),
    #[error(transparent)]
    Kube(#[from] kube::Error),
}

async fn apply(web: &DynamicObject, context: &Context) -> Result<Action, Failure> {
    let (name, spec) = (web.name_any(), &web.data["spec"]);
    if context.log().attempt(web) < spec["fail"].as_u64().unwrap_or(0) {
        return Err(io::Error::other("no").into());
    }
    let setting = context.api::<ConfigMap>().get_opt(spec["setting"].as_str().unwrap()).await?;
    let text = format!("{} {:?}", spec["n"], setting.and_then(|setting| setting.data));
    context.log().saw(format!("applied {name}"), format!("{text} at {:?}", web.metadata.generation));
    let owner = web.controller_owner_ref(&context.webs);
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "data": {"text": k8s_openapi::ByteString(text.clone().into())},
    });
    context.api::<Secret>().patch(&name, &PatchParams::apply("web").force(), &Patch::Apply(secret)).await?;
    context.web_api().patch_status(&name, &Default::default(), &Patch::Merge(json!({"status": {"text": text}}))).await?;
    Ok(Action::requeue(Duration::from_secs(3600)))
}

async fn clean_up(web: &DynamicObject, context: &Context) -> Result<Action, Failure> {
    context.log().saw(format!("cleaned {}", web.name_any()), &web.data["spec"]["n"]);
    match context.api::<Secret>().delete(&web.name_any(), &Default::default()).await {
        Err(kube::Error::Api(status)) if status.code == 404 => {}
        other => _ = other?,
    }
    Ok(Action::await_change())
}

async fn reconcile(web: Arc<DynamicObject>, context: Arc<Context>) -> Result<Action, finalizer::Error<Failure>> {
    if web.name_any() == BARRIER {
        let left = context.log().barrier(&web.data["spec"]["n"]);
        return Ok(left.map_or(Action::await_change(), Action::requeue));
    }
    let name = web.name_any();
    context.log().begin(&name);
    let result = finalizer(&context.web_api(), "keyq.test/web", web, async |event| match event {
        Event::Apply(web) => apply(&web, &context).await,
        Event::Cleanup(web) => clean_up(&web, &context).await,
    })
    .await;
    context.log().end(&name);
    result
}

/// kube's default grows to 30 s, and pauses every watch.
struct Steady;

impl Iterator for Steady {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        Some(Duration::from_millis(150))
    }
}

impl Backoff for Steady {
    fn reset(&mut self) {}
}

pub fn run(context: Arc<Context>, Inputs { stop, wake_all }: Inputs) -> BoxFuture<'static, ()> {
    let (style, all) = (context.style, watcher::Config::default);
    let mut controller = if style.streams {
        let writer = Writer::new(context.webs.clone());
        let reader = writer.as_reader();
        let webs = watcher(context.web_api(), all()).reflect(writer).applied_objects();
        Controller::for_stream_with(webs, reader, context.webs.clone())
            .owns_stream(watcher(context.api::<Secret>(), all()).touched_objects())
    } else {
        Controller::new_with(context.web_api(), all(), context.webs.clone()).owns(context.api::<Secret>(), all())
    };
    if style.missing_kinds {
        let absent = Api::<DynamicObject>::namespaced_with(context.client.clone(), &context.namespace, &context.absent);
        controller = controller.owns_with(absent, context.absent.clone(), all()).owns(context.api::<Service>(), all());
    }

    let (webs, mapping, woken, results) = (controller.store(), context.clone(), context.clone(), context.clone());
    let users = move |setting: ConfigMap| match setting.annotations().get("wake") {
        Some(name) => vec![mapping.reference(name)],
        None => {
            mapping.log().mapped(&setting);
            let users = webs.state_filter(|web| web.data["spec"]["setting"] == setting.name_any());
            users.iter().map(|web| ObjectRef::from_obj_with(&**web, mapping.webs.clone())).collect()
        }
    };
    let accounts = watcher(context.api::<ServiceAccount>(), all()).applied_objects();
    controller
        .with_config(Config::default().concurrency(style.concurrency).debounce(style.debounce))
        .trigger_backoff(Steady)
        .watches(context.api(), all(), users)
        .watches_stream(accounts, move |account| account.annotations().get("wake").map(|name| woken.reference(name)))
        .reconcile_all_on(wake_all)
        .graceful_shutdown_on(stop.map(drop))
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_millis(20)), context)
        .for_each(move |result| {
            let mut log = results.log();
            match result {
                Ok((web, _)) if web.name == BARRIER => {}
                Ok((web, _)) => log.saw(format!("yielded {}", web.name), ""),
                Err(Error::ReconcilerFailed(finalizer::Error::ApplyFailed(Failure::Asked(_)), web)) => log.failed(&web.name),
                // Either runtime may run on a version that its last run has outdated, and then lose a race.
                Err(Error::ReconcilerFailed(..)) => {}
                Err(Error::ObjectNotFound(web)) => _ = log.not_found.insert(web.name),
                Err(Error::QueueError(watcher::Error::InitialListFailed(kube::Error::Api(status)))) => {
                    _ = log.refusals.insert(status.code)
                }
                Err(error) => log.saw("error".into(), error),
            }
            std::future::ready(())
        })
        .boxed()
}
