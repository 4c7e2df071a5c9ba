//! kube-runtime's `Controller`, as the subjects `kube-runtime` and `kube-runtime-tuned`.

#[path = "../../../operators/common.rs"]
mod common;
#[path = "../../../operators/plain.rs"]
mod plain;

use std::process::ExitCode;
use std::sync::Arc;

use harness::operator::{Job, Mode};
use kube::Client;
use kube::runtime::{self, Config, Controller, WatchStreamExt, predicates, reflector, watcher};

/// Follows kube's guide to optimisation: no managed fields in the cache, and a predicate.
async fn tuned(client: Client, job: Arc<Job>) {
    let (reader, writer) = reflector::store();
    let objects = watcher(plain::deployments(client, &job), watcher::Config::default())
        .default_backoff()
        .modify(|deployment| deployment.metadata.managed_fields = None)
        .reflect(writer)
        .applied_objects();
    let controller = match job.mode {
        Mode::Ungated => Controller::for_stream(objects, reader),
        _ => Controller::for_stream(
            objects.predicate_filter(predicates::generation, Default::default()),
            reader,
        ),
    };
    let concurrency = if job.mode == Mode::Restart { 1 } else { 0 };
    plain::run(controller.with_config(Config::default().concurrency(concurrency)), job).await;
}

fn main() -> ExitCode {
    common::main(|client, job| async move {
        if job.subject.ends_with("-tuned") {
            tuned(client, job).await
        } else {
            plain::operator(client, job).await
        }
    })
}
