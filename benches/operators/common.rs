//! What the Rust operators share, whichever runtime they are on.

use std::process::ExitCode;
use std::sync::Arc;

use harness::operator::{CHANGED_AT, Job, Mode, RESTART_RECONCILE, Sight};
use k8s_openapi::api::apps::v1::Deployment;
use kube::Client;

/// Runs an operator on the default multi-threaded runtime. Its last reconcile ends the process.
///
/// It runs as a spawned task: under `block_on`, every chunk of a watch would cross threads.
pub fn main<F: Future<Output = ()> + Send + 'static>(
    operator: fn(Client, Arc<Job>) -> F,
) -> ExitCode {
    let run = || -> Result<(), Box<dyn std::error::Error>> {
        let job = Arc::new(Job::from_args()?);
        tokio::runtime::Runtime::new()?.block_on(async {
            Ok(tokio::spawn(operator(Client::try_default().await?, job)).await?)
        })
    };
    harness::report(Err(
        run().map_or_else(|error| error.to_string(), |()| "the operator stopped early".into())
    ))
}

pub async fn reconcile(deployment: &Deployment, job: &Job) {
    let spec = deployment.spec.as_ref();
    let annotations = spec.and_then(|spec| spec.template.metadata.as_ref()?.annotations.as_ref());
    job.tally.reconcile(&Sight {
        name: deployment.metadata.name.as_deref().unwrap_or_default(),
        last_spec: spec.is_some_and(|spec| spec.min_ready_seconds == Some(1)),
        last_status: deployment
            .status
            .as_ref()
            .is_some_and(|status| status.collision_count.is_some()),
        changed_at: annotations
            .and_then(|annotations| annotations.get(CHANGED_AT))
            .map(String::as_str),
    });
    if job.mode == Mode::Restart {
        // tokio's own sleep would round one millisecond up to two.
        let _ = tokio::task::spawn_blocking(|| std::thread::sleep(RESTART_RECONCILE)).await;
    }
}
