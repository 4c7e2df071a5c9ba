//! A gate that loses a change of the spec.
//!
//! The reconcile gate stands after the queue. There any other update, even the reconciler's own status
//! write, can join an edit of the spec that is still waiting, and replace its sentinels. The gate then
//! shuts both out. The fix puts the same test before the queue, where each edit is still alone.

use keyq_kube::informer::{Informers, Source};
use keyq_kube::{Action, BoxError, Builtin, Failure, Gate, Pipeline, PreReconcile, Request};
use keyq_testkit::{Simulation, custom_resource};
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, Patch};
use serde_json::{Value, json};

use crate::Version;

async fn reconcile(webs: Api<DynamicObject>, request: Request) -> Result<Action, Failure> {
    let web: Value = request.object().decode()?;
    let status = Patch::Merge(json!({"status": {"replicas": web["spec"]["replicas"]}}));
    webs.patch_status(request.object().name(), &Default::default(), &status).await?;
    Ok(Action::done())
}

async fn operator(client: Client, kind: ApiResource, version: Version) -> Result<(), BoxError> {
    let webs = Api::default_namespaced_with(client.clone(), &kind);
    let (rules, spec_changed) = (
        PreReconcile::new().sentinel(Builtin::GenerationChanged),
        Gate::new().sentinels(["generationChanged"]),
    );
    let rules = match version {
        Version::Buggy => rules.reconcile_gate(spec_changed),
        Version::Fixed => rules.enqueue_gate(spec_changed),
    };
    let pipeline = Pipeline::builder("webs", Source::new(kind))
        .pre_reconcile(rules)
        .connect(&Informers::new(client))?;
    pipeline.run(move |request| reconcile(webs.clone(), request)).await;
    Ok(())
}

pub fn simulation(version: Version) -> Simulation {
    let kind = custom_resource("Web");
    Simulation::new(kind.clone(), json!({"spec": {"replicas": 1}}), move |client, ()| {
        operator(client, kind.clone(), version)
    })
    .edit("grow", json!({"spec": {"replicas": 5}}))
    .edit("shrink", json!({"spec": {"replicas": 2}}))
    .edit("label", json!({"metadata": {"labels": {"team": "blue"}}}))
    .at_rest(|world, ()| {
        world.all("Web").try_for_each(|web| {
            match (&web["spec"]["replicas"], &web["status"]["replicas"]) {
                (wanted, has) if wanted == has => Ok(()),
                (wanted, has) => Err(format!(
                    "{} wants {wanted} replicas, and has {has}",
                    web["metadata"]["name"]
                )),
            }
        })
    })
}
