//! Reads a recording: watch events, bare objects and lists of either, in any mix.

use std::collections::VecDeque;
use std::io::BufRead;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::frames::{Fault, Frames, Part, cause};
use crate::text::{excerpt, nearest};

const TYPES: [&str; 5] = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"];

pub(super) enum Recorded {
    Event(Event),
    Bookmark,
    /// A second object that stands alone, as in a watch that was recorded without its events.
    Bare {
        line: usize,
    },
    /// The watch itself reported a failure, and the recording went on.
    WatchError {
        line: usize,
        message: String,
    },
}

/// An object's new state, or its last.
pub(super) struct Event {
    pub(super) line: usize,
    pub(super) deleted: bool,
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) json: Vec<u8>,
}

/// The members that tell an event, an object and a list apart.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct Outline<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(borrow)]
    r#type: Option<&'a RawValue>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
}

/// The apiVersion and kind of a list's items, which the API server leaves out of the items.
type ItemType = Option<(String, String)>;

impl Outline<'_> {
    fn item_type(&self) -> ItemType {
        let kind = self.kind.as_deref()?.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some((self.api_version.clone()?, kind.to_owned()))
    }
}

pub(super) struct Reader<R> {
    frames: Frames<R>,
    ready: VecDeque<Result<Recorded, Fault>>,
    list: Option<OpenList>,
    bare_objects: u64,
}

struct OpenList {
    api_version: Option<String>,
    item_type: ItemType,
    /// Items that cannot be read until the list has named its kind, with their lines.
    waiting: Vec<(usize, Vec<u8>)>,
}

impl<R: BufRead> Reader<R> {
    pub(super) fn new(input: R) -> Self {
        Self { frames: Frames::new(input), ready: VecDeque::new(), list: None, bare_objects: 0 }
    }

    /// The next thing recorded. Nothing can be read after a fault.
    pub(super) fn next(&mut self) -> Result<Option<Recorded>, Fault> {
        while self.ready.is_empty() {
            let Some(part) = self.frames.next()? else { break };
            let (line, json) = (self.frames.start, &self.frames.json[..]);
            if let Err(error) = str::from_utf8(json) {
                let above = json[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n');
                let message = "not valid UTF-8; save the recording as UTF-8".into();
                return Err(Fault { line: line + above.count(), message });
            }
            let mut outline: Outline =
                serde_json::from_slice(json).map_err(|e| self.frames.malformed(&e))?;
            let mut sink = Sink { line, ready: &mut self.ready };
            match (part, &mut self.list) {
                (Part::ListHead, _) => {
                    let item_type = outline.item_type();
                    let api_version = outline.api_version;
                    self.list = Some(OpenList { api_version, item_type, waiting: Vec::new() });
                }
                (Part::ListTail, list) => {
                    let Some(list) = list.take() else { continue };
                    outline.api_version = outline.api_version.or(list.api_version);
                    for (line, json) in list.waiting {
                        sink.line = line;
                        sink.unread(&json, false, &outline.item_type());
                    }
                }
                (Part::Whole, Some(list)) => {
                    let untyped = outline.kind.is_none() && outline.object.is_none();
                    match list.item_type.is_none() && (untyped || !list.waiting.is_empty()) {
                        true => list.waiting.push((line, json.to_vec())),
                        false => sink.any(json, outline, &list.item_type),
                    }
                }
                (Part::Whole, None) => {
                    let is_bare = outline.metadata.is_some()
                        && outline.items.is_none()
                        && outline.kind.as_deref() != Some("Status")
                        && !self.frames.is_in_array();
                    self.bare_objects += u64::from(is_bare);
                    if is_bare && self.bare_objects == 2 {
                        sink.ready.push_back(Ok(Recorded::Bare { line }));
                    }
                    sink.any(json, outline, &None)
                }
            }
        }
        self.ready.pop_front().transpose()
    }
}

/// Turns one frame into what it records.
struct Sink<'a> {
    line: usize,
    ready: &'a mut VecDeque<Result<Recorded, Fault>>,
}

impl Sink<'_> {
    fn fault(&mut self, message: impl Into<String>) {
        self.ready.push_back(Err(Fault { line: self.line, message: message.into() }));
    }

    fn any(&mut self, json: &[u8], outline: Outline<'_>, item_type: &ItemType) {
        // Secrets and Kubernetes Events have a `type` too, but a watch event has no `metadata`.
        if outline.metadata.is_some() || (outline.r#type.is_none() && outline.object.is_none()) {
            return self.object(json, outline, false, item_type);
        }
        let Some(word) = outline.r#type else { return self.fault("this event has no `type`") };
        let word = serde_json::from_str(word.get()).unwrap_or_else(|_| word.get().to_owned());
        match (word.as_str(), outline.object.map(|object| object.get().as_bytes())) {
            ("BOOKMARK", _) => self.ready.push_back(Ok(Recorded::Bookmark)),
            ("ERROR", status) => self.watch_error(status.unwrap_or_default()),
            ("ADDED" | "MODIFIED", Some(object)) => self.unread(object, false, item_type),
            ("DELETED", Some(object)) => self.unread(object, true, item_type),
            (word, _) if TYPES.contains(&word) => self.fault("this event has no `object`"),
            (word, _) => {
                let help = match nearest(word, TYPES.into_iter()) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("expected one of: {}", TYPES.join(", ")),
                };
                self.fault(format!("unknown event type `{}`; {help}", excerpt(word)));
            }
        }
    }

    fn unread(&mut self, json: &[u8], deleted: bool, item_type: &ItemType) {
        if !json.starts_with(b"{") {
            return self.fault("this event's `object` is not a JSON object");
        }
        match serde_json::from_slice(json) {
            Ok(outline) => self.object(json, outline, deleted, item_type),
            Err(error) => self.fault(format!("not a Kubernetes object: {}", cause(&error))),
        }
    }

    fn object(&mut self, json: &[u8], outline: Outline<'_>, deleted: bool, item_type: &ItemType) {
        let kind = outline.kind.as_deref().unwrap_or_default();
        if kind == "Status" && outline.api_version.as_deref() == Some("v1") {
            return self.watch_error(json);
        }
        let named = || outline.metadata.is_some_and(|metadata| metadata.get().contains("\"name\""));
        if kind.ends_with("List") && !named() {
            let items = outline.items.map_or("[]", RawValue::get);
            let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(items) else {
                return self.fault("this list's `items` is not an array");
            };
            let item_type = outline.item_type();
            return items
                .iter()
                .for_each(|item| self.unread(item.get().as_bytes(), deleted, &item_type));
        }
        if outline.metadata.is_none() {
            return self.fault("neither a watch event nor an object: it has no `metadata`");
        }
        let mut completed = b"{".to_vec();
        let mut member = |name: &str, own: Option<String>, inherited: Option<&String>| {
            if let (None, Some(value)) = (&own, inherited) {
                completed.extend(format!("\"{name}\":{},", Value::from(value.as_str())).bytes());
            }
            own.or_else(|| inherited.cloned()).filter(|value| !value.is_empty())
        };
        let api_version =
            member("apiVersion", outline.api_version, item_type.as_ref().map(|t| &t.0));
        let kind = member("kind", outline.kind, item_type.as_ref().map(|t| &t.1));
        let (Some(api_version), Some(kind)) = (api_version, kind) else {
            return self.fault("this object needs an `apiVersion` and a `kind`");
        };
        completed.extend_from_slice(&json[1..]);
        let event = Event { line: self.line, deleted, api_version, kind, json: completed };
        self.ready.push_back(Ok(Recorded::Event(event)));
    }

    fn watch_error(&mut self, status: &[u8]) {
        let status: Value = serde_json::from_slice(status).unwrap_or_default();
        let message = status["message"].as_str().or(status["reason"].as_str());
        let message = excerpt(message.unwrap_or("no cause given"));
        self.ready.push_back(Ok(Recorded::WatchError { line: self.line, message }));
    }
}
