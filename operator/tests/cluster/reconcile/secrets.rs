//! No value of a Secret shows in a status, an Event, the log or an outcome.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use keyq_kube::Request;
use keyq_operator::{Context, Operator};

use super::embedded::embed;
use super::*;

fn base64(text: &str) -> String {
    json!(ByteString(text.into())).as_str().unwrap().into()
}

impl World {
    /// Starts `keyq run` with every line of its log switched on.
    fn start_talkative(&mut self) {
        let mut command = self.cluster.command(KEYQ);
        self.spawn(command.env("RUST_LOG", "debug"), &[]);
    }

    async fn assert_never_shows(&self, also: &Value, values: &[&str]) {
        let events = self.api::<Event>().list(&Default::default()).await.unwrap();
        let shown = format!("{}{also}{}{}", json!(events), self.file("log"), self.file("out"));
        for form in values.iter().flat_map(|value| [value.to_string(), base64(value)]) {
            let form = form.trim_end_matches('=').to_lowercase();
            let leak = shown.lines().find(|line| line.to_lowercase().contains(&form));
            assert_eq!(leak, None, "{form}");
        }
    }
}

#[tokio::test]
async fn a_secret_primarys_values_show_nowhere_whoever_complains_of_them() {
    let Some(cluster) = Cluster::shared().await else { return };
    let namespace = cluster.namespace().await;
    let mut world = World::with(cluster, namespace, ApiResource::erase::<Secret>(&()));
    world.configure(&format!(
        "namespace: {}, operatorBox: {{
            preReconcile: {{sentinels: [{{name: rotated, changed: data, capture: true}}],
                reconcileGate: {{when: [{{field: data.gate, min: 0}}], eventAware: false}}}},
            reconciler: {{requeue: {{after: '{{{{ .data.after }}}}'}}}},
            onReconcile: {{deployments: [{{image: a, replicas: '{{{{ .data.n }}}}', labels: {{l: '{{{{ .data.label }}}}',
                hex: '{{{{ with .data.hex }}}}{{{{ printf \"-%x\" . }}}}{{{{ end }}}}'}}}}],
                configMaps: [{{name: '{{{{ .data.name }}}}'}}]}}}}",
        world.namespace
    ));
    world.start_talkative();
    let cases = [
        ("n", "a-word-and-no-count", "spec.replicas: [hidden] is not a number"),
        ("label", "no-label!", ""),
        ("name", "Not a name", "[hidden]"),
        ("hex", "pin", "metadata.labels: Invalid value: \"[hidden]\""),
        ("gate", "for-the-gate", ""),
        ("after", "never-ever", ""),
    ];
    for (key, value, complaint) in cases {
        world.owners.put(key, json!({"data": {key: base64(value)}})).await;
        if !complaint.is_empty() {
            let message = world.events(key).await[0]["message"].clone();
            assert!(message.as_str().unwrap().contains(complaint), "{message}");
        }
    }
    // Its base64 ends in `=`, which no label may.
    world.owners.edit("label", json!({"data": {"label": base64("no-label-at-all!")}})).await;
    world.events("label").await;
    wait_until("the gate, the requeue and the capture are reported", async || {
        let log = world.file("log");
        log.contains("[hidden] is not a duration")
            && log.contains("a condition failed to evaluate")
            && world.printed().iter().any(|line| line["sentinels"]["rotated.to"] == "[hidden]")
    })
    .await;
    let mut values = cases.map(|(_, value, _)| value).to_vec();
    // `pin` is in too many words, so its forms stand for it.
    values.retain(|value| *value != "pin");
    values.extend(["no-label-at-all!", "63476c75", "cGlu"]);
    world.assert_never_shows(&Value::Null, &values).await;
}

#[tokio::test]
async fn a_secret_childs_values_reach_no_status_and_no_refusal_or_warning_of_the_server() {
    let Some(mut world) = World::new().await else { return };
    world.configure(
        "operatorBox: {onReconcile: {secrets: [{data: {password: '{{ .spec.password }}'}}],
            deployments: [{image: a, replicas: 0, labels: {l: '{{ .spec.label }}'},
                env: [{name: '{{ .spec.password }}', value: a}, {name: '{{ .spec.password }}X', value: b}],
                annotations: {'kubernetes.io/change-cause': a}}],
            custom: [{apiVersion: v1, kind: Service, spec: {ports: [{port: 80}], externalIPs: ['{{ .spec.ip }}']}},
                {apiVersion: v1, kind: Secret, metadata: {name: ip}, stringData: {ip: '{{ .spec.ip }}'}}]},
            status: {fields: [{path: copy, value: '{{ .children.secret.data.password | toUpper }}'},
                {path: all, value: '{{ toJson .children }}'},
                {path: isSet, value: '{{ if .children.secret.data.password }}yes{{ end }}'},
                {path: name, value: '{{ with .children.secret }}{{ .metadata.name }}{{ end }}'}]}}",
    );
    world.start_talkative();
    // The server takes this address, and warns of how it is written.
    let (password, ip) = ("Open_Sesame_", "2001:DB8:0:0::77");
    world.owners.put("a", json!({"spec": {"password": password, "ip": ip}})).await;
    let status = world.ready("a", "Reconciled").await["status"].take();
    let shown = ["copy", "all", "isSet", "name"].map(|field| status[field].as_str().unwrap());
    assert_eq!(shown, ["[hidden]", "[hidden]", "yes", "a-secret"]);
    wait_until("the warning is logged", async || {
        world.file("log").lines().any(|line| line.contains("warns") && line.contains("[hidden]"))
    })
    .await;

    world.owners.edit("a", json!({"spec": {"label": password}})).await;
    let status = world.ready("a", "Rejected").await["status"].take();
    assert!(status.to_string().contains("[hidden]"), "{status}");
    world.events("a").await;
    world.assert_never_shows(&status, &[password, ip]).await;
}

#[tokio::test]
async fn a_value_that_a_child_has_copied_does_not_come_back_into_the_status() {
    let Some(mut world) = World::new().await else { return };
    world.run(
        "operatorBox: {onReconcile: {secrets: [{data: {password: '{{ .spec.password }}'}}],
            configMaps: [{data: {copy: '{{ .children.secret.data.password }}', plain: text}}]},
            status: {fields: [{path: copy, value: '{{ .children.configMap.data.copy }}'},
                {path: all, value: '{{ .children.configMap.data }}'},
                {path: plain, value: '{{ .children.configMap.data.plain }}'}]}}",
    );
    world.owners.put("a", json!({"spec": {"password": "Open_Sesame_"}})).await;
    let status = world.ready("a", "Reconciled").await["status"].take();
    let shown = ["copy", "all", "plain"].map(|field| status[field].as_str().unwrap());
    assert_eq!(shown, ["[hidden]", r#"{"copy":"[hidden]","plain":"text"}"#, "text"]);
    let map = present(&world.maps(), "a-configmap").await;
    assert_eq!(map["data"]["copy"], base64("Open_Sesame_"));
}

#[tokio::test]
async fn a_watched_secrets_values_are_hidden_when_captured_or_quoted_by_a_hook() {
    let Some(mut world) = World::new().await else { return };
    let watch = format!(
        "preReconcile: {{sentinels: [{{name: rotated, changed: data.password, capture: true}}],
            reconcileGate: {{eventAware: true}}}},
        observe: {{watch: [{{apiVersion: v1, kind: Secret, namespace: {}, keyFrom: {{name: a}},
            enqueueGate: {{sentinels: [rotated]}}}}]}}",
        world.namespace
    );
    world.configure(&format!(
        "operatorBox: {{{watch}, status: {{fields: [{{path: now, value: '{{{{ rotated.to }}}}',
            when: [{{field: '{{{{ rotated }}}}', equals: true}}]}}]}}}}"
    ));
    let (secrets, values) = (world.api::<Secret>(), ["first-password", "second-password"]);
    secrets.put("db", json!({"data": {"password": base64(values[0])}})).await;
    world.owners.put("a", json!({})).await;
    world.start_talkative();
    world.ready("a", "Reconciled").await;
    secrets.edit("db", json!({"data": {"password": base64(values[1])}})).await;
    let owner = until(&world.owners, "a", "has it", |a| a["status"]["now"] == "[hidden]").await;
    wait_until("it is printed", async || world.file("out").contains("rotated.to")).await;
    world.assert_never_shows(&owner, &values).await;

    world.stop();
    world.configure(&format!(
        "operatorBox: {{{watch}, reconciler: {{hooks: {{function: quote}}}}}}"
    ));
    let quote = async |request: Request, _: Context| {
        let secret: Secret = request.watched(0).unwrap().list()[0].decode()?;
        let password = String::from_utf8(secret.data.unwrap()["password"].0.clone())?;
        Err(format!("the login with {password} failed").into())
    };
    embed(&world, Operator::new().hook("quote", quote), world.cluster.client());
    let failed = world.ready("a", "HookFailed").await;
    assert_eq!(ready(&failed)["message"], "the login with [hidden] failed");
}
