//! keyq's pipeline with a typed reconciler, as the subjects `keyq`, `keyq-event-aware` and `keyq-resume`,
//! and the plain kube operator on keyq's `runtime`, as `keyq-drop-in`.

#[path = "../../../operators/common.rs"]
mod common;
#[path = "../../../operators/plain.rs"]
mod plain;

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use harness::operator::{Job, Mode};
use k8s_openapi::api::apps::v1::Deployment;
use keyq_kube::informer::{Informers, Source};
use keyq_kube::runtime;
use keyq_kube::{Action, Builtin, Failure, Gate, Pipeline, PreReconcile, Reconciler, Request};
use kube::Client;

struct Count(Arc<Job>);

impl Reconciler for Count {
    async fn reconcile(&self, request: Request) -> Result<Action, Failure> {
        let deployment: Deployment = request.object().decode()?;
        common::reconcile(&deployment, &self.0).await;
        Ok(Action::done())
    }
}

async fn operator(client: Client, job: Arc<Job>) {
    let mut source = Source::of::<Deployment>();
    if let Some(namespace) = &job.namespace {
        source = source.namespace(namespace);
    }
    let mut gates = PreReconcile::new().event_aware(job.subject.ends_with("-event-aware"));
    if job.mode != Mode::Ungated {
        let gate = Gate::new().sentinels(["generationChanged"]);
        gates = gates.sentinel(Builtin::GenerationChanged).enqueue_gate(gate);
    }
    let mut builder = Pipeline::builder("deployments", source).pre_reconcile(gates);
    let resumes = job.subject.ends_with("-resume");
    if resumes {
        builder = builder.resumable(1, |_| 0);
    }
    let pipeline = builder.connect(&Informers::new(client)).expect("the settings are valid");
    if resumes {
        tokio::spawn(keep_marks(pipeline.clone()));
    }
    pipeline.run(Count(job)).await;
}

/// Does what the holder of a Lease does under `--resume`, except to write the Lease.
async fn keep_marks(pipeline: Pipeline) {
    let progress = pipeline.resume(0, None).await;
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        black_box(progress.mark());
    }
}

fn main() -> ExitCode {
    common::main(|client, job| async move {
        if job.subject.ends_with("-drop-in") {
            plain::operator(client, job).await
        } else {
            operator(client, job).await
        }
    })
}
