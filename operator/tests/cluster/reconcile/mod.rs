//! Reconcilers, as a user runs them: a real program on a real API server.

mod children;
mod deletion;
mod drift;
mod embedded;
mod examples;
mod fetching;
mod refusals;
mod secrets;
mod siblings;
mod staleness;
mod status;
mod upgrade;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use k8s_openapi::api::core::v1::{ConfigMap, Event};
use keyq_testkit::{Cluster, Objects, Proxy, custom_resource, unique, wait_for, wait_until};
use kube::api::{ApiResource, ListParams};
use serde_json::{Value, json};

use crate::process::json_line;

const KEYQ: &str = env!("CARGO_BIN_EXE_keyq");

/// An example's program. A plain `cargo test` builds them; `--test cluster` alone does not.
fn example(name: &str) -> PathBuf {
    let program = Path::new(KEYQ).with_file_name("examples").join(name);
    if !program.exists() {
        let mut build = Command::new(env!("CARGO"));
        assert!(
            build
                .args(["build", "-p", "keyq-operator", "--example", name])
                .status()
                .unwrap()
                .success()
        );
    }
    program
}

fn scratch() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(unique("reconcile"));
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A kind and a namespace of its own, and an operator for them.
struct World {
    cluster: Cluster,
    namespace: String,
    resource: ApiResource,
    owners: Objects,
    folder: PathBuf,
    process: Option<Child>,
}

impl World {
    fn with(cluster: Cluster, namespace: String, resource: ApiResource) -> Self {
        let owners = cluster.api(&namespace, &resource);
        Self { cluster, namespace, resource, owners, folder: scratch(), process: None }
    }

    async fn new() -> Option<Self> {
        let cluster = Cluster::shared().await?;
        let (namespace, resource) = (cluster.namespace().await, cluster.install_crd("Web").await);
        Some(Self::with(cluster, namespace, resource))
    }

    /// Installs the files of `examples/NAME`, in an API group of this test's own.
    async fn of_example(cluster: Cluster, name: &str, kind: &str) -> Self {
        let namespace = cluster.namespace().await;
        let world = Self::with(cluster, namespace, custom_resource(kind));
        let read = |file| {
            let path = format!("{}/../examples/{name}/{file}", env!("CARGO_MANIFEST_DIR"));
            let text = fs::read_to_string(path)
                .unwrap()
                .replace("demo.keyq.example", &world.resource.group);
            fs::write(world.folder.join(file), &text).unwrap();
            text
        };
        read("config.yaml");
        world.cluster.kubectl(&["apply", "-f", "-"], &read("crd.yaml")).await.unwrap();
        let (objects, apply) = (read("objects.yaml"), ["apply", "-n", &world.namespace, "-f", "-"]);
        wait_until("the objects apply", async || {
            world.cluster.kubectl(&apply, &objects).await.is_ok()
        })
        .await;
        world
    }

    /// Runs `keyq` with one controller, which has these fields in YAML's flow style.
    fn run(&mut self, controller: &str) {
        self.configure(controller);
        self.start(KEYQ);
    }

    fn configure(&self, controller: &str) {
        let ApiResource { group, version, kind, plural, .. } = &self.resource;
        let types =
            format!("{{group: '{group}', version: {version}, kind: {kind}, plural: {plural}}}");
        let controller = controller.replace('\n', " ");
        let config = format!("spec: {{crds: {{web: {{apiTypes: {types}, {controller}}}}}}}");
        fs::write(self.folder.join("config.yaml"), config).unwrap();
    }

    /// Several controllers by name. One that names no kind is for the world's.
    fn configure_all(&self, mut controllers: Value) {
        for controller in controllers.as_object_mut().unwrap().values_mut() {
            if controller["apiTypes"].is_null() {
                controller["apiTypes"] = api_types(&self.resource);
            }
        }
        let config = json!({"spec": {"crds": controllers}});
        fs::write(self.folder.join("config.yaml"), config.to_string()).unwrap();
    }

    fn start(&mut self, program: impl AsRef<Path>) {
        self.stop();
        let config = self.folder.join("config.yaml");
        let checked = Command::new(KEYQ).arg("check").arg(&config).output().unwrap();
        assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));

        self.spawn(&mut self.cluster.command(program.as_ref()), &[]);
    }

    fn start_behind(&mut self, proxy: &Proxy, options: &[&str]) {
        self.spawn(self.cluster.command(KEYQ).env("KUBECONFIG", proxy.kubeconfig()), options);
    }

    fn spawn(&mut self, command: &mut Command, options: &[&str]) {
        command
            .arg("run")
            .arg(self.folder.join("config.yaml"))
            .args(["--output", "json"])
            .args(options);
        let file = |name| File::create(self.folder.join(name)).unwrap();
        self.process = Some(command.stdout(file("out")).stderr(file("log")).spawn().unwrap());
    }

    fn file(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(name)).unwrap()).into()
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// The lines that the running operator has printed to their end. Each must be JSON.
    fn printed(&self) -> Vec<Value> {
        let out = fs::read(self.folder.join("out")).unwrap();
        let lines = out.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        lines.map(|line| json_line(&String::from_utf8_lossy(line))).collect()
    }

    fn count(&self, outcome: &str, name: &str) -> usize {
        let key = format!("{}/{name}", self.namespace);
        self.printed()
            .iter()
            .filter(|line| line["outcome"] == outcome && line["key"] == key)
            .count()
    }

    fn api<K: kube::Resource<DynamicType = ()>>(&self) -> Objects {
        self.cluster.api(&self.namespace, &ApiResource::erase::<K>(&()))
    }

    fn maps(&self) -> Objects {
        self.api::<ConfigMap>()
    }

    /// The owner, once its `Ready` condition has this reason for its present generation.
    async fn ready(&self, name: &str, reason: &str) -> Value {
        until(&self.owners, name, &format!("is {reason}"), |owner| {
            ready(owner)["reason"] == reason
                && owner["status"]["observedGeneration"] == owner["metadata"]["generation"]
        })
        .await
    }

    /// The Events about an owner, once there is one.
    async fn events(&self, name: &str) -> Vec<Value> {
        let params = ListParams::default().fields(&format!("involvedObject.name={name}"));
        wait_for("there is an Event", async || {
            let events = self.api::<Event>().list(&params).await.unwrap();
            Some(events.into_iter().map(|event| event.data).collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
        })
        .await
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.stop();
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.join("log")).unwrap_or_default());
        }
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn api_types(ApiResource { group, version, kind, plural, .. }: &ApiResource) -> Value {
    json!({"group": group, "version": version, "kind": kind, "plural": plural})
}

fn ready(owner: &Value) -> &Value {
    let conditions = owner["status"]["conditions"].as_array().into_iter().flatten();
    conditions.into_iter().find(|condition| condition["type"] == "Ready").unwrap_or(&Value::Null)
}

async fn find(api: &Objects, name: &str) -> Option<Value> {
    api.get_opt(name).await.unwrap().map(|object| serde_json::to_value(object).unwrap())
}

async fn until(api: &Objects, name: &str, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    wait_for(&format!("{name} {what}"), async || find(api, name).await.filter(&holds)).await
}

async fn present(api: &Objects, name: &str) -> Value {
    until(api, name, "exists", |_| true).await
}

async fn absent(api: &Objects, name: &str) {
    wait_until(&format!("{name} is gone"), async || find(api, name).await.is_none()).await;
}
