//! One kind served by templates, by templates with a hook, and by a reconciler of its own.
//!
//! ```sh
//! kubectl apply -f examples/three-models/crd.yaml
//! kubectl apply -f examples/three-models/objects.yaml
//! cargo run -p keyq-operator --example three_models -- run examples/three-models/config.yaml
//! ```

use std::process::ExitCode;

use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::object::Object;
use keyq_kube::{Action, BoxError, Failure, Reconciler, Request};
use keyq_operator::{Context, Operator};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch};
use kube::{Api, Client};
use serde::Deserialize;
use serde_json::{Value, json};

fn main() -> ExitCode {
    Operator::new().hook("measure", measure).constructor("greeter", Greeter::new).main()
}

#[derive(Deserialize)]
struct Limits {
    longest: usize,
}

/// Runs after the templates, so the ConfigMap is there. An error lands in the `Ready` condition.
async fn measure(request: Request, context: Context) -> Result<Action, Failure> {
    let greeting = request.object();
    if greeting.is_deleting() {
        return Ok(Action::done());
    }
    let maps =
        Api::<ConfigMap>::namespaced(context.client(), greeting.namespace().unwrap_or_default());
    let map = maps.get(&format!("{}-configmap", greeting.name())).await?;
    let length = map.data.and_then(|data| data.get("text").map(String::len)).unwrap_or(0);
    let Limits { longest } = context.args()?;
    if length > longest {
        return Err(format!("the greeting has {length} bytes, and {longest} are allowed").into());
    }
    set_status(context.client(), greeting, "length", length.into()).await
}

/// Does everything itself: keyq makes no children for it and writes no status.
struct Greeter {
    client: Client,
    word: String,
}

impl Greeter {
    fn new(context: Context) -> Result<Self, BoxError> {
        #[derive(Deserialize)]
        struct Args {
            word: String,
        }
        Ok(Self { client: context.client(), word: context.args::<Args>()?.word })
    }
}

impl Reconciler for Greeter {
    async fn reconcile(&self, request: Request) -> Result<Action, Failure> {
        let greeting: Value = request.object().decode()?;
        let text = format!("{}, {}", self.word, greeting["spec"]["who"].as_str().unwrap_or("you"));
        set_status(self.client.clone(), request.object(), "text", text.into()).await
    }
}

async fn set_status(
    client: Client,
    object: &Object,
    key: &str,
    value: Value,
) -> Result<Action, Failure> {
    if object.decode::<Value>()?["status"][key] != value {
        let version = object.api_version();
        let (group, version) = version.split_once('/').ok_or("a custom kind has a group")?;
        let resource =
            ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &object.kind()));
        let api = Api::<DynamicObject>::namespaced_with(
            client,
            object.namespace().unwrap_or_default(),
            &resource,
        );
        let patch = Patch::Merge(json!({"status": {key: value}}));
        api.patch_status(object.name(), &Default::default(), &patch).await?;
    }
    Ok(Action::done())
}
