//! keyq's pipeline with a typed reconciler, as the subjects `keyq` and `keyq-event-aware`, and the
//! plain kube operator on keyq's `runtime`, as `keyq-drop-in`.

#[path = "../../../operators/common.rs"]
mod common;
#[path = "../../../operators/plain.rs"]
mod plain;

use std::process::ExitCode;
use std::sync::Arc;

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
    let builder = Pipeline::builder("deployments", source).pre_reconcile(gates);
    let pipeline = builder.connect(&Informers::new(client)).expect("the settings are valid");
    pipeline.run(Count(job)).await;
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
