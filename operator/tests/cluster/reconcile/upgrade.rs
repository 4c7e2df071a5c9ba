//! Today's `keyq run` takes over the objects that each release left, and rewrites none of them.

use kube::ResourceExt;

use super::*;
use crate::releases::{read, releases};

const CHILDREN: &str = "deployments,services,configmaps,secrets,roles,jobs";

impl World {
    /// A release's file, with this world's names in it.
    fn released(&self, release: &Path, file: &str) -> String {
        let text = read(&release.join("upgrade").join(file));
        text.replace("the-namespace", &self.namespace)
            .replace("the-group.example", &self.resource.group)
    }

    async fn kubectl(&self, arguments: &[&str], input: &str) -> Value {
        let common = ["-n", &self.namespace, "-o", "json", "--show-managed-fields"];
        json_line(&self.cluster.kubectl(&[arguments, &common].concat(), input).await.unwrap())
    }
}

#[tokio::test]
async fn the_children_that_a_release_left_keep_their_names_and_are_not_rewritten() {
    for release in releases() {
        let Some(mut world) = World::new().await else { return };
        let mut text = world.released(&release, "objects.json");
        let objects = |text: &str| serde_json::from_str::<Vec<Value>>(text).unwrap();
        let mut owners = Vec::new();
        for mut owner in objects(&text).into_iter().filter(|object| object["kind"] == "Web") {
            let (name, uid) = (owner["metadata"]["name"].clone(), owner["metadata"]["uid"].take());
            let name = name.as_str().unwrap();
            let new = world.owners.put(name, owner.clone()).await.uid().unwrap();
            world.owners.edit_status(name, owner["status"].take()).await;
            text = text.replace(uid.as_str().unwrap(), &new);
            owners.push(name.to_owned());
        }
        for mut child in objects(&text).into_iter().filter(|object| object["kind"] != "Web") {
            let kind = kube::core::GroupVersionKind::try_from(
                serde_json::from_value::<kube::core::TypeMeta>(child.clone()).unwrap(),
            );
            let api = world.cluster.api(&world.namespace, &ApiResource::from_gvk(&kind.unwrap()));
            let name = child["metadata"]["name"].as_str().unwrap().to_owned();
            // Whoever creates an object becomes the manager of all of it.
            let managers = child["metadata"]["managedFields"].take();
            api.put(&name, child).await;
            api.edit(&name, json!({"metadata": {"managedFields": managers}})).await;
        }

        fs::write(world.folder.join("config.yaml"), world.released(&release, "config.yaml"))
            .unwrap();
        let proxy = Proxy::new(&world.cluster);
        world.start_behind(&proxy, &[]);
        wait_until("each has run", async || {
            owners.iter().all(|name| world.count("reconciled", name) > 0)
        })
        .await;
        let writes: Vec<_> =
            proxy.calls(|call| call.is_write()).into_iter().map(|call| call.uri).collect();
        assert!(writes.is_empty(), "{writes:#?}");

        // They are keyq's as before: what it applied then, it can take away now.
        world
            .owners
            .edit("shop", json!({"spec": {"exposed": false, "settings": {"a": null}}}))
            .await;
        until(&world.maps(), "shop-configmap", "follows", |map| map["data"] == json!({"b": "x"}))
            .await;
        absent(&world.api::<k8s_openapi::api::core::v1::Service>(), "shop-service").await;
    }
}

#[tokio::test]
#[ignore = "writes the newest release's objects.json with the program in KEYQ_RELEASED"]
async fn pin_what_a_release_leaves() {
    let (mut world, release) = (World::new().await.unwrap(), releases().into_iter().max().unwrap());
    fs::write(world.folder.join("config.yaml"), world.released(&release, "config.yaml")).unwrap();
    world.start(std::env::var("KEYQ_RELEASED").unwrap());
    let owners: Value = json_line(&world.released(&release, "owners.json"));
    for (name, spec) in owners.as_object().unwrap() {
        world.owners.put(name, json!({"spec": spec})).await;
        world.ready(name, "Reconciled").await;
    }
    let kinds = format!("webs.{},{CHILDREN}", world.resource.group);
    let mut lines = Vec::new();
    for object in world.kubectl(&["get", &kinds], "").await["items"].as_array_mut().unwrap() {
        // What a server hands out, and takes from no client.
        let job = "/spec/selector /spec/template/metadata";
        let own = match object["kind"].as_str().unwrap() {
            "Web" => "",
            "Job" => &format!("/status /metadata/uid {job}"),
            _ => "/status /metadata/uid /spec/clusterIP /spec/clusterIPs",
        };
        for place in own.split_whitespace().chain(["/metadata/resourceVersion"]) {
            let (parent, key) = place.rsplit_once('/').unwrap();
            object.pointer_mut(parent).and_then(|parent| parent.as_object_mut()?.remove(key));
        }
        lines.push(object.to_string());
    }
    let text = format!("[\n{}\n]\n", lines.join(",\n")).replace(&world.namespace, "the-namespace");
    let text = text.replace(&world.resource.group, "the-group.example");
    fs::write(release.join("upgrade/objects.json"), text).unwrap();
}
