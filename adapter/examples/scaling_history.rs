//! Writes every change of a Deployment's replica count into a ConfigMap, however quickly the changes come.
//!
//! ```sh
//! cargo run -p keyq-kube --example scaling_history       # in the kubeconfig's namespace
//! kubectl create deployment web --image=nginx
//! for n in 3 0 5; do kubectl scale deployment web --replicas=$n; done
//! kubectl get configmap web-scaling -o jsonpath='{.data}'
//! ```

use std::time::Duration;

use k8s_openapi::api::{apps::v1::Deployment, core::v1::ConfigMap};
use keyq_kube::{
    Action, BoxError, Failure, Gate, Pipeline, PreReconcile, Reconciler, Request, Sentinel,
    informer::{Informers, Source},
    object::Path,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, Patch, PostParams},
};
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let client = Client::try_default().await?;
    let pipeline = pipeline(&Informers::new(client.clone()), client.default_namespace())?;

    let handle = pipeline.clone();
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            handle.shutdown(Duration::from_secs(10));
        }
    });
    let stopped = pipeline.run(History(client)).await;
    println!("stopped with {} items left", stopped.left);
    Ok(())
}

/// Each update that scales a Deployment becomes an item of its own, which carries both counts.
pub fn pipeline(informers: &Informers, namespace: &str) -> Result<Pipeline, BoxError> {
    let scalings = PreReconcile::new()
        .sentinel(Sentinel::changed("replicas", Path::parse("spec.replicas")?).capture())
        .sentinel(Sentinel::changed("generation", Path::parse("metadata.generation")?).capture())
        .enqueue_gate(Gate::new().sentinels(["replicas"]))
        .event_aware(true);
    let pipeline =
        Pipeline::builder("scaling-history", Source::of::<Deployment>().namespace(namespace))
            .pre_reconcile(scalings)
            .workers(4)
            .timeout(Duration::from_secs(30))
            .observer(|it| println!("{:10} {} ({}) {}", it.kind, it.key, it.cause, it.reason));
    Ok(pipeline.connect(informers)?)
}

/// The reconciler.
pub struct History(pub Client);

impl Reconciler for History {
    async fn reconcile(&self, request: Request) -> Result<Action, Failure> {
        let [Some(generation), Some(from), Some(to)] =
            ["generation.to", "replicas.from", "replicas.to"]
                .map(|name| request.sentinels().get(name))
        else {
            // A first reconcile passes the gate too, but is no change.
            return Ok(Action::done());
        };
        let deployment: Deployment = request.object().decode()?;
        let maps = Api::<ConfigMap>::namespaced(
            self.0.clone(),
            &deployment.namespace().unwrap_or_default(),
        );
        let name = format!("{}-scaling", deployment.name_any());

        match maps.get_opt(&name).await? {
            Some(map)
                if map
                    .owner_references()
                    .iter()
                    .any(|owner| owner.uid == request.object().uid()) => {}
            Some(_) => return Err(Failure::from(format!("{name} is somebody else's")).no_retry()),
            None => {
                let owner_references = deployment.owner_ref(&()).map(|owner| vec![owner]);
                let metadata =
                    ObjectMeta { name: Some(name.clone()), owner_references, ..Default::default() };
                maps.create(&PostParams::default(), &ConfigMap { metadata, ..Default::default() })
                    .await?;
            }
        }
        // Keyed by generation, so that a retry writes the same entry again.
        let entry =
            json!({"data": {format!("generation-{generation}"): format!("{from} to {to}")}});
        maps.patch(&name, &Default::default(), &Patch::Merge(entry)).await?;
        Ok(Action::done())
    }
}
