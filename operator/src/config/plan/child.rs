//! The children of `onCreate`, `onReconcile` and `onDelete`, each compiled into a manifest.

use std::collections::HashSet;
use std::sync::Arc;

use k8s_openapi::ByteString;
use keyq_kube::object::Object;
use keyq_serve::internal::digest;
use serde_json::{Map, Value as Json, json};

use super::fill::Fill;
use super::groups::{self, CHILDREN, Group};
use super::holds::holds;
use crate::config::conditions::Conditions;
use crate::config::kinds::{Kind, is_built_in_group};
use crate::config::names;
use crate::expr::{Condition, Input, Scope, Template, Uses};
use crate::yaml::diagnostic::Place;
use crate::yaml::{Block, Entry};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    Create,
    Reconcile,
    Delete,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Namespace {
    Owners,
    Fixed(String),
    /// A template decides. This is its source, without spaces.
    Any(String),
}

pub(crate) struct Child {
    /// Such as `onCreate.services[0]`, for messages.
    pub place: String,
    /// Where it is in the file.
    pub at: Place,
    pub stage: Stage,
    pub group: Group,
    pub kind: Kind,
    /// The source of its name, or of the default one, without spaces.
    pub name: String,
    pub namespace: Namespace,
    /// False if it is only created, and then left alone.
    pub in_step: bool,
    /// Whether it reads `.children`, and so must wait for those that don't.
    pub reads_children: bool,
    conditions: Conditions,
    manifest: Fill,
}

pub(super) fn read_all(entry: Entry, stage: Stage, scope: &Scope) -> Arc<[Child]> {
    let mut children = Vec::new();
    let mut unconditional = HashSet::new();
    for (name, list) in entry.block(&CHILDREN).iter().flat_map(Block::fields) {
        let Some(group) = Group::ALL.into_iter().find(|group| group.key() == name) else {
            continue;
        };
        for (index, item) in list.list().into_iter().enumerate() {
            let place = format!("{}.{name}[{index}]", entry.name());
            let Some((child, name)) = Child::read(item, place, stage, group, scope) else {
                continue;
            };
            let identity = (child.kind.name.clone(), child.kind.group.clone(), name);
            if !child.is_conditional() && !unconditional.insert(identity) {
                let message = format!("another {} here has the same name", child.kind.name);
                item.error(message).help("give each a `name` of its own");
            }
            children.push(child);
        }
    }
    children.into()
}

/// The name and namespace as they are written.
type Written<'a> = [Option<&'a str>; 2];

impl Child {
    fn read<'a>(
        entry: Entry<'a>,
        place: String,
        stage: Stage,
        group: Group,
        scope: &Scope,
    ) -> Option<(Self, Written<'a>)> {
        let block = entry.block(group.shape())?;
        let conditions = Conditions::read(&block, scope);
        if let Some(name) = conditions.iter().flat_map(Condition::sentinels).next()
            && stage != Stage::Delete
        {
            entry
                .warn(format_args!(
                    "this child is deleted again by the first run in which `{name}` differs"
                ))
                .help("a sentinel describes one event; test the object instead");
        }
        let reconcile = block.get("reconcile").and_then(Entry::boolean);
        let (kind, manifest) = groups::manifest(group, &block, scope)?;

        let written = ["name", "namespace"].map(|key| match group {
            Group::Custom => block.get("metadata")?.child(key),
            _ => block.get(key),
        });
        let [name, namespace] =
            written.map(|entry| entry.filter(|e| e.scalar().is_some_and(|t| !t.is_empty())));
        let is_fixed = |entry: &Entry| !entry.scalar().unwrap_or_default().contains("{{");
        if let Some(name) = name.filter(is_fixed) {
            name.parse(safe_name);
        }
        let reach = match namespace {
            None => Namespace::Owners,
            Some(fixed) if is_fixed(&fixed) => Namespace::Fixed(fixed.parse(names::namespace)?),
            Some(template) => match template.scalar()?.replace(' ', "") {
                own if own == "{{.metadata.namespace}}" => Namespace::Owners,
                source => Namespace::Any(source),
            },
        };
        let child = Self {
            place,
            at: entry.place(),
            stage,
            group,
            name: match name.and_then(Entry::scalar) {
                Some(source) => source.replace(' ', ""),
                None => format!("{{{{.metadata.name}}}}-{}", kind.name.to_lowercase()),
            },
            kind,
            namespace: reach,
            in_step: stage != Stage::Create || reconcile == Some(true),
            reads_children: manifest.any(Template::reads_children)
                || conditions.iter().any(Condition::reads_children),
            conditions,
            manifest,
        };
        child.warn_of_sentinels(entry);
        Some((child, [name, namespace].map(|entry| entry?.scalar())))
    }

    /// A child is rendered afresh in each run, and a sentinel describes one event.
    fn warn_of_sentinels(&self, entry: Entry) {
        let has_sentinel = |template: &Template| !template.uses().sentinels.is_empty();
        let mut identity = ["name", "namespace"].into_iter();
        let fate = if self.stage == Stage::Delete {
            (self.mentions(&|uses| !uses.captures.is_empty()))
                .then_some("a deletion has no captured values, so they are blank in this child")
        } else if identity
            .any(|key| self.manifest.template_at(&["metadata", key]).is_some_and(has_sentinel))
        {
            Some("this child is named after one event's sentinel, so the next run deletes it")
        } else {
            (self.in_step && self.manifest.any(has_sentinel))
                .then_some("this child holds one event's sentinel, so the next run overwrites that")
        };
        let reads_event = |uses: &Uses| uses.reads.of_events().next().is_some();
        let fate = fate.or((self.in_step && self.mentions(&reads_event))
            .then_some("this child depends on one observed Event, so the next run undoes that"));
        if let Some(fate) = fate {
            entry.warn(fate).help("to keep a record of each change, use `emit.events`");
        }
    }

    pub fn is_conditional(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// Whether any of its expressions passes `test`.
    pub fn mentions(&self, test: &impl Fn(&Uses) -> bool) -> bool {
        self.manifest.any(|template| test(template.uses())) || self.conditions.mentions(test)
    }

    /// Whether it is no Secret, and holds a value of one.
    pub fn copies_secret_out(&self) -> bool {
        !self.kind.is_secret() && self.manifest.any(|template| template.uses().copies_secret())
    }

    pub(super) fn reads_managed_fields(&self) -> bool {
        self.manifest.any(Template::reads_managed_fields)
            || self.conditions.iter().any(Condition::reads_managed_fields)
    }

    /// Its manifest, with a name, or `None` if it is not wanted. `exists` says whether the owner
    /// has such a child of some name.
    pub fn render(
        &self,
        owner: &Object,
        input: &Input,
        exists: impl Fn(&str) -> bool,
    ) -> Result<Option<Json>, String> {
        if !holds(&self.conditions, input)? {
            return Ok(None);
        }
        let rendered =
            self.manifest.render(input).map_err(|why| why.trim_start_matches('.').to_owned());
        let mut manifest = rendered?.unwrap_or_default();
        manifest["apiVersion"] = self.kind.api_version().into();
        manifest["kind"] = self.kind.name.as_str().into();

        let metadata = &mut manifest["metadata"];
        if !metadata.is_object() && !metadata.is_null() {
            return Err("metadata must be a map".into());
        }
        for key in ["labels", "annotations"] {
            match &mut metadata[key] {
                Json::Object(_) => {}
                absent @ Json::Null => *absent = json!({}),
                _ => return Err(format!("{key} must be a map")),
            }
        }
        let name = self.name_for(owner, metadata["name"].as_str(), exists);
        safe_name(&name)?;
        metadata["name"] = name.as_str().into();
        if let Some(namespace) = metadata.get("namespace").and_then(Json::as_str) {
            names::namespace(namespace)?;
        }
        self.complete(&mut manifest, &name, owner)?;
        Ok(Some(manifest))
    }

    /// The written or the default name. If only the owner's name in it makes it illegal for the
    /// kind, it is mended, unless this server has taken it as it is.
    fn name_for(
        &self,
        owner: &Object,
        written: Option<&str>,
        exists: impl Fn(&str) -> bool,
    ) -> String {
        let default = || format!("{}-{}", owner.name(), self.kind.name.to_lowercase());
        let name = written.map_or_else(default, Into::into);
        let rule = names::Rule::of(&self.kind.group, &self.kind.name);
        let reads_owners_name = |template: &Template| {
            template.uses().reads.iter().any(|read| read.reaches(&["metadata", "name"]))
        };
        let is_owners_doing = || {
            written.is_none()
                || (self.manifest.template_at(&["metadata", "name"]).is_some_and(reads_owners_name)
                    && rule.allows(&name.replace(owner.name(), "a")))
        };
        // Any other built-in kind may take more than is known here.
        let is_known = self.kind.is_built_in() || !is_built_in_group(&self.kind.group);
        let is_illegal = safe_name(&name).is_err() || (is_known && !rule.allows(&name));
        if is_illegal && is_owners_doing() && !exists(&name) { rule.mend(&name) } else { name }
    }

    /// Adds what a group supplies by itself.
    fn complete(&self, manifest: &mut Json, name: &str, owner: &Object) -> Result<(), String> {
        match self.group {
            Group::Deployments => {
                let selector = pod_labels(owner, Some(name));
                let mut labels =
                    manifest["metadata"]["labels"].as_object().cloned().unwrap_or_default();
                labels.extend(selector.clone());
                let spec = &mut manifest["spec"];
                spec["selector"] = json!({"matchLabels": selector});
                spec["template"]["metadata"] = json!({"labels": labels});
                let container = &mut spec["template"]["spec"]["containers"][0];
                if let Some(container) = container.as_object_mut()
                    && container["ports"][0].get("containerPort").is_none()
                {
                    container.remove("ports");
                }
            }
            Group::Services if manifest["spec"].get("selector").is_none() => {
                manifest["spec"]["selector"] = pod_labels(owner, None).into();
            }
            // The server turns `stringData` into `data`, and an apply could then never remove a key.
            _ if self.kind.is_secret() => {
                let plain = manifest.as_object_mut().and_then(|fields| fields.remove("stringData"));
                let Some(Json::Object(plain)) = plain else { return Ok(()) };
                if manifest.get("data").is_some_and(|data| !data.is_object()) {
                    return Err("data must be a map".into());
                }
                for (key, text) in plain {
                    let bytes = ByteString(text.as_str().unwrap_or_default().into());
                    manifest["data"][key] = json!(bytes);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Selects the pods of one of an owner's `deployments`, or of them all.
fn pod_labels(owner: &Object, deployment: Option<&str>) -> Map<String, Json> {
    let mut labels = Map::from_iter([("keyq.dev/pod-of".into(), owner.uid().into())]);
    if let Some(name) = deployment {
        let value = if name.len() <= 63 { name.into() } else { digest(name) };
        labels.insert("keyq.dev/deployment".into(), value.into());
    }
    labels
}

/// A name goes into a URL. Which names a kind takes is left to the API server.
fn safe_name(name: &str) -> Result<&str, String> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
    if plain && name.len() <= 253 && !matches!(name, "" | "." | "..") {
        return Ok(name);
    }
    Err(format!(
        "{:?} is not a name: use up to 253 letters, digits, `-` and `.`",
        crate::text::excerpt(name)
    ))
}
