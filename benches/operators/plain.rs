//! The operator of kube's tutorial. The program that includes this file chooses its `runtime`.

use std::convert::Infallible;
use std::sync::Arc;

use futures::StreamExt;
use harness::operator::Job;
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, Client};

use crate::common;
use crate::runtime::controller::Action;
use crate::runtime::{Controller, watcher};

pub async fn operator(client: Client, job: Arc<Job>) {
    run(Controller::new(deployments(client, &job), watcher::Config::default()), job).await;
}

pub async fn run(controller: Controller<Deployment>, job: Arc<Job>) {
    let reconcile = |deployment: Arc<Deployment>, job: Arc<Job>| async move {
        common::reconcile(&deployment, &job).await;
        Ok::<_, Infallible>(Action::await_change())
    };
    let report = |result: Result<_, _>| async move {
        if let Err(error) = result {
            eprintln!("{error:?}");
        }
    };
    controller.run(reconcile, |_, _, _| Action::await_change(), job).for_each(report).await;
}

pub fn deployments(client: Client, job: &Job) -> Api<Deployment> {
    match &job.namespace {
        Some(namespace) => Api::namespaced(client, namespace),
        None => Api::all(client),
    }
}
