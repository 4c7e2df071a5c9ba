//! Fetches the pods and the warnings of a child.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use k8s_openapi::api::core::v1::{Event, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use keyq_kube::object::{Json as Live, Object};
use kube::api::ListParams;
use kube::core::{ApiResource, Selector};
use serde_json::{Map, Value as Json, json};

use super::Fault;
use super::api::Api;
use crate::config::plan::{Child, Enriched};
use crate::expr::Enrich;

/// Lives for one reconcile.
pub(super) struct Enricher<'a> {
    api: &'a Api,
    wanted: &'a Enriched,
    /// By namespace.
    warnings: HashMap<String, Vec<Object>>,
}

impl<'a> Enricher<'a> {
    pub fn new(api: &'a Api, wanted: &'a Enriched) -> Self {
        Self { api, wanted, warnings: HashMap::new() }
    }

    /// The fields to add to `child`.
    pub async fn fields(
        &mut self,
        declared: &Child,
        child: &Object,
    ) -> Result<Map<String, Json>, Fault> {
        let failed = |what: Enrich, error| {
            Fault::request(format_args!("listing the {} of {}", what.name(), child.key()), &error)
        };
        let mut fields = Map::new();
        let mut pods = Vec::new();
        if self.wanted.fetches(declared, Enrich::Pods) {
            pods = self.pods(child).await.map_err(|error| failed(Enrich::Pods, error))?;
            fields.insert(Enrich::Pods.key().into(), pods.iter().map(summary).collect());
        }
        if self.wanted.fetches(declared, Enrich::Events) {
            let namespace = child.namespace().unwrap_or("default");
            let all =
                self.warnings(namespace).await.map_err(|error| failed(Enrich::Events, error))?;
            let about = |event: &&Object| {
                let uid = text(event.root(), &["involvedObject", "uid"]);
                uid == child.uid() || pods.iter().any(|pod| pod.uid() == uid)
            };
            let brief = |event: &Object| json!({"reason": text(event.root(), &["reason"]), "message": text(event.root(), &["message"])});
            fields
                .insert(Enrich::Events.key().into(), all.iter().filter(about).map(brief).collect());
        }
        Ok(fields)
    }

    /// Those that its `spec.selector` picks, but for any on their way out.
    async fn pods(&self, child: &Object) -> Result<Vec<Object>, kube::Error> {
        let mut pods = match (selector(child), child.namespace()) {
            _ if (&*child.api_version(), &*child.kind()) == ("v1", "Pod") => vec![child.clone()],
            (Some(selector), namespace @ Some(_)) => {
                let params = ListParams::default().labels_from(&selector);
                self.api.list(&ApiResource::erase::<Pod>(&()), namespace, params).await?
            }
            _ => Vec::new(),
        };
        pods.retain(|pod| !pod.is_deleting());
        Ok(pods)
    }

    async fn warnings(&mut self, namespace: &str) -> Result<&[Object], kube::Error> {
        Ok(match self.warnings.entry(namespace.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let params = ListParams::default().fields("type=Warning");
                let resource = ApiResource::erase::<Event>(&());
                let mut events = self.api.list(&resource, Some(namespace), params).await?;
                events.sort_by_cached_key(|event| {
                    text(event.root(), &["metadata", "creationTimestamp"])
                });
                place.insert(events)
            }
        })
    }
}

/// A workload's label selector, or a Service's plain map. An empty one picks nothing here.
fn selector(child: &Object) -> Option<Selector> {
    let written = child.root().get("spec")?.get("selector")?;
    let selector = match written.decode() {
        Ok(labels) => LabelSelector { match_labels: Some(labels), match_expressions: None },
        Err(_) => written.decode().ok()?,
    };
    Selector::try_from(selector).ok().filter(|selector| !selector.selects_all())
}

fn summary(pod: &Object) -> Json {
    let list = |key| at(pod.root(), &["status", key]).into_iter().flat_map(Live::items);
    let ready =
        list("conditions").any(|c| text(c, &["type"]) == "Ready" && text(c, &["status"]) == "True");
    let crashing =
        list("initContainerStatuses").chain(list("containerStatuses")).any(|container| {
            container
                .get("restartCount")
                .and_then(Live::as_i64)
                .is_some_and(|restarts| restarts > 2)
                || text(container, &["state", "waiting", "reason"]) == "CrashLoopBackOff"
        });
    let counts = list("containerStatuses").filter_map(|one| one.get("restartCount")?.as_i64());
    let reasons = list("containerStatuses").filter_map(|one| {
        ["waiting", "terminated"].into_iter().find_map(|state| at(one, &["state", state, "reason"]))
    });
    json!({
        "name": pod.name(),
        "ready": ready,
        "crashing": crashing,
        "restartCount": counts.sum::<i64>(),
        "reasons": reasons.map(Live::text).collect::<Vec<_>>(),
    })
}

fn at<'a>(value: Live<'a>, keys: &[&str]) -> Option<Live<'a>> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}

fn text(value: Live, keys: &[&str]) -> String {
    at(value, keys).map(|found| found.text().into()).unwrap_or_default()
}
