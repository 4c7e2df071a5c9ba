//! A reconciler that takes a recreated object for the old one.
//!
//! To save requests, it remembers which generation of each site it has applied, by name. A new site of
//! that name starts at generation 1 again, and so looks done. The fix remembers by uid.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::runtime::controller::{Action, Controller};
use keyq_testkit::{Simulation, custom_resource};
use kube::api::{Api, ApiResource, DynamicObject, Patch, PatchParams};
use kube::{Error, Resource, ResourceExt};
use serde_json::json;

use crate::Version;

struct Context {
    kind: ApiResource,
    maps: Api<ConfigMap>,
    applied: Mutex<HashMap<String, Option<i64>>>,
    version: Version,
}

async fn reconcile(site: Arc<DynamicObject>, context: Arc<Context>) -> Result<Action, Error> {
    let identity = match context.version {
        Version::Buggy => site.name_any(),
        Version::Fixed => site.uid().unwrap_or_default(),
    };
    if context.applied.lock().unwrap().get(&identity) != Some(&site.metadata.generation) {
        let map = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"ownerReferences": [site.controller_owner_ref(&context.kind)]},
            "data": {"title": site.data["spec"]["title"]},
        });
        context
            .maps
            .patch(&site.name_any(), &PatchParams::apply("sites").force(), &Patch::Apply(map))
            .await?;
        context.applied.lock().unwrap().insert(identity, site.metadata.generation);
    }
    Ok(Action::await_change())
}

pub fn simulation(version: Version) -> Simulation {
    let kind = custom_resource("Site");
    let simulation =
        Simulation::new(kind.clone(), json!({"spec": {"title": "Hello"}}), move |client, ()| {
            let sites = Api::<DynamicObject>::default_namespaced_with(client.clone(), &kind);
            let context = Context {
                kind: kind.clone(),
                maps: Api::default_namespaced(client),
                applied: Mutex::default(),
                version,
            };
            Controller::new_with(sites, Default::default(), kind.clone())
                .run(
                    reconcile,
                    |_, _, _| Action::requeue(Duration::from_secs(1)),
                    Arc::new(context),
                )
                .for_each(async |_| {})
        });
    simulation.edit("retitle", json!({"spec": {"title": "Welcome"}})).at_rest(|world, ()| {
        world.all("Site").try_for_each(|site| {
            let name = site["metadata"]["name"].as_str().unwrap_or_default();
            match world.get("ConfigMap", name) {
                Some(map) if map["data"]["title"] == site["spec"]["title"] => Ok(()),
                _ => Err(format!("the site {name} has no ConfigMap with its title")),
            }
        })
    })
}
