//! What the fuzz targets for the network's bytes do. Each holds keyq's own parsing against serde_json,
//! and returns whether the input was valid.

use std::collections::{BTreeMap, HashSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use http_body_util::StreamBody;
use hyper::body::{Bytes, Frame};
use keyq_kube::informer::{Cache, Change, Flow, Informer, Source, Subscriber};
use keyq_kube::object::{Json, Kind, Object};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::halves;

/// Reads a value through the accessors.
fn rebuild(json: Json<'_>) -> Value {
    match json.kind() {
        Kind::Object => {
            json.entries().map(|(key, value)| (key.into_owned(), rebuild(value))).collect()
        }
        Kind::Array => json.items().map(rebuild).collect(),
        Kind::String => json.as_str().unwrap().into(),
        Kind::Bool => json.as_bool().unwrap().into(),
        Kind::Null => Value::Null,
        Kind::Number => json.decode().unwrap(),
    }
}

fn everywhere(json: Json<'_>, test: &impl Fn(Json<'_>) -> bool) -> bool {
    test(json)
        && json.entries().map(|entry| entry.1).chain(json.items()).all(|it| everywhere(it, test))
}

/// The value as both read it. JSON leaves open what a repeated key means, and no API server sends one.
fn agreed(text: &str) -> Option<(Json<'_>, Value)> {
    let (value, json) = (serde_json::from_str::<Value>(text).ok()?, Json::parse(text).unwrap());
    let distinct = |json: Json<'_>| {
        let mut keys = HashSet::new();
        json.entries().all(|entry| keys.insert(entry.0))
    };
    everywhere(json, &distinct).then(|| {
        assert_eq!(rebuild(json), value, "the accessors disagree with serde_json");
        (json, value)
    })
}

/// Whether the metadata is what an `Object` needs.
fn is_object(value: &Value) -> bool {
    let fits = |(field, value): (&String, &Value)| match &**field {
        _ if value.is_null() => true,
        "namespace" | "generateName" | "uid" | "resourceVersion" => value.is_string(),
        "creationTimestamp" | "deletionTimestamp" => value.is_string(),
        "generation" | "deletionGracePeriodSeconds" => value.is_number(),
        "labels" | "annotations" => value.is_object(),
        "finalizers" | "ownerReferences" | "managedFields" => value.is_array(),
        _ => true,
    };
    let metadata = &value["metadata"];
    metadata["name"].as_str().is_some_and(|name| !name.is_empty())
        && metadata.as_object().unwrap().iter().all(fits)
}

fn check_object(object: &Object, mut value: Value) {
    let lean = object.without_managed_fields();
    let metadata = &value["metadata"];
    for object in [object, &lean] {
        assert_eq!(metadata["name"], object.name());
        assert_eq!(
            object.namespace(),
            metadata["namespace"].as_str().filter(|name| !name.is_empty())
        );
        assert_eq!(object.is_deleting(), !metadata["deletionTimestamp"].is_null());
        assert!(
            !metadata["generation"].is_i64()
                || object.generation() == metadata["generation"].as_i64()
        );
        assert!(value["kind"].as_str().is_none_or(|kind| kind == object.kind()));
        for (key, label) in metadata["labels"].as_object().into_iter().flatten() {
            assert!(label.as_str().is_none_or(|label| object.label(key).unwrap() == label));
        }
    }
    if !metadata["managedFields"].is_null() {
        value["metadata"].as_object_mut().unwrap().remove("managedFields");
    }
    assert_eq!(lean.decode::<Value>().unwrap(), value, "more or less than managedFields was cut");
}

/// A JSON text, then perhaps another to compare it with.
pub fn json(bytes: &[u8]) -> bool {
    let (first, second) = halves(bytes);
    let object = Object::parse(first);
    let Ok(text) = str::from_utf8(first) else {
        assert!(object.is_err(), "an object that is not UTF-8 was accepted");
        return false;
    };
    let valid = serde_json::from_str::<IgnoredAny>(text).is_ok();
    assert_eq!(
        Json::parse(text).is_ok(),
        valid,
        "the scanner and serde_json disagree on whether it is JSON"
    );
    assert_eq!(object.as_ref().err().and_then(|error| error.offset()).is_none(), valid);
    if let Ok(object) = &object {
        assert!(Json::parse(object.without_managed_fields().as_json()).is_ok());
    }
    let Some((json, value)) = agreed(text) else { return valid };

    for (key, member) in value.as_object().into_iter().flatten() {
        assert_eq!(json.get(key).map(rebuild).as_ref(), Some(member));
    }
    // serde_json rounds fractions in its own way, and tells 1 from 1.0.
    let whole = |json: Json<'_>| {
        json.kind() != Kind::Number || json.as_i64().is_some() && json.raw() != "-0"
    };
    let others = [format!("{value:#}"), String::from_utf8_lossy(second.unwrap_or_default()).into()];
    for (other, other_value) in others.iter().filter_map(|text| agreed(text)) {
        if everywhere(json, &whole) && everywhere(other, &whole) {
            assert_eq!([json == other, other == json], [value == other_value; 2], "== is wrong");
        }
    }
    assert_eq!(object.is_ok(), is_object(&value), "{object:?}");
    if let Ok(object) = object {
        check_object(&object, value);
    }
    true
}

/// The changes that a subscriber heard.
#[derive(Default)]
struct Heard(Mutex<Vec<String>>);

impl Subscriber for Heard {
    fn change(&self, change: &Change) -> Flow {
        self.0.lock().unwrap().push(describe(change));
        Flow::Continue
    }
}

fn describe(change: &Change) -> String {
    let verb = match change {
        Change::Create { .. } => "create",
        Change::Update { .. } => "update",
        Change::Delete { .. } => "delete",
    };
    // An informer fills in the type where the server left it out.
    let fields = change
        .object()
        .root()
        .entries()
        .filter(|entry| !matches!(&*entry.0, "apiVersion" | "kind"));
    let fields: Vec<_> = fields.map(|(name, value)| (name, value.raw())).collect();
    format!("{verb} {} {fields:?}", change.object().key())
}

/// Gives a real informer an empty list, and then a watch of these chunks. Returns what it heard, and
/// the request that it made next.
fn inform(chunks: Vec<Bytes>) -> (Vec<String>, String) {
    let list = Bytes::from(r#"{"items":[],"metadata":{"resourceVersion":"1"}}"#);
    let (mut answers, (asked, mut next)) =
        ([vec![list], chunks].into_iter(), futures::channel::mpsc::unbounded());
    let server = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let (answer, asked) = (answers.next(), asked.clone());
        async move {
            let Some(chunks) = answer else {
                _ = asked.unbounded_send(request.uri().to_string());
                return std::future::pending().await;
            };
            let frames =
                futures::stream::iter(chunks).map(|chunk| Ok::<_, Infallible>(Frame::data(chunk)));
            Ok::<_, Infallible>(http::Response::new(StreamBody::new(frames)))
        }
    });
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async {
        let source = Source::kind("v1", "Pod").plural("pods").keep_managed_fields();
        let (informer, heard) =
            (Informer::new(kube::Client::new(server, "default"), source), Arc::<Heard>::default());
        let _subscription = informer.subscribe(heard.clone());
        informer.start();
        let next = tokio::time::timeout(Duration::from_secs(86_400), next.next()).await;
        let heard = heard.0.lock().unwrap().clone();
        (heard, next.ok().flatten().expect("the watch never asked again"))
    })
}

/// What serde_json makes of a stream, as far as it consists of ordinary events.
#[derive(Default)]
struct Expected {
    changes: Vec<String>,
    /// How many of them a newline follows. The others may wait for the next watch.
    owed: usize,
    /// The last version, if there is nothing else in the stream but the beginning of an event.
    version: Option<u64>,
}

/// Whether more bytes could make `text` a JSON object.
fn is_cut_short(text: &[u8]) -> bool {
    let ends_early =
        |text: &[u8]| serde_json::from_slice::<IgnoredAny>(text).is_err_and(|error| error.is_eof());
    // serde_json looks at an escape's digits only once it has all four.
    let is_wrong_escape = |at: usize| {
        let backslashes = || text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        text[at] == b'u'
            && backslashes() % 2 == 1
            && !text[at + 1..].iter().all(u8::is_ascii_hexdigit)
    };
    text.starts_with(b"{")
        && !(text.len().saturating_sub(4)..text.len()).any(is_wrong_escape)
        // It calls a number that is cut short invalid, so it is offered one more digit.
        && (ends_early(text) || ends_early(&[text, b"0"].concat()))
}

fn expect(stream: &[u8]) -> Expected {
    let (mut expected, mut cache, mut version) = (Expected::default(), Cache::new(), 1);
    cache.begin_list();
    cache.end_list().for_each(drop);
    let mut events = Deserializer::from_slice(stream).into_iter::<BTreeMap<String, &RawValue>>();
    let mut ends_a_line = true;
    while let Some(event) = events.next() {
        let Ok(event) = event else {
            let rest = stream[events.byte_offset()..].trim_ascii_start();
            expected.version = (is_cut_short(rest) && ends_a_line).then_some(version);
            return expected;
        };
        let [verb, text] =
            ["type", "object"].map(|field| event.get(field).map_or("", |raw| raw.get()));
        let Some((_, value)) = agreed(text) else { return expected };
        // Versions are plain numbers, and never go back.
        let next = value["metadata"]["resourceVersion"].as_str().unwrap_or_default();
        let next = next.parse().ok().filter(|&n: &u64| {
            n >= version && n.to_string() == next && text.contains(&format!(":\"{n}\""))
        });
        let (changes, Some(next)) = (
            match (verb, Object::parse(text.as_bytes())) {
                ("\"ADDED\"" | "\"MODIFIED\"", Ok(object))
                    if object.resource_version().parse().ok() == next =>
                {
                    cache.put(object)
                }
                ("\"DELETED\"", Ok(object)) if object.resource_version().parse().ok() == next => {
                    cache.remove(object)
                }
                ("\"BOOKMARK\"", _) => Default::default(),
                _ => return expected,
            },
            next,
        ) else {
            return expected;
        };
        version = next;
        expected.changes.extend(changes.map(|change| describe(&change)));
        ends_a_line = stream[events.byte_offset()..].contains(&b'\n');
        if ends_a_line {
            expected.owed = expected.changes.len();
        }
    }
    Expected { version: ends_a_line.then_some(version), ..expected }
}

/// The body of a watch, then the lengths of its chunks. The first of those also says where to cut it off.
pub fn watch(bytes: &[u8]) -> bool {
    let (whole, lengths) = halves(bytes);
    let lengths = lengths.filter(|lengths| !lengths.is_empty()).unwrap_or(&[7]);
    let cut = &whole[..whole.len() * usize::from(lengths[0]) / 256];
    for stream in [whole, cut] {
        let expected = expect(stream);
        let mut longest = Vec::new();
        for lengths in
            [vec![usize::MAX], vec![1], lengths.iter().map(|&length| length.into()).collect()]
        {
            let mut rest = Bytes::copy_from_slice(stream);
            let lengths = lengths.into_iter().chain([1]).cycle();
            let chunks = lengths.map_while(|length| {
                (!rest.is_empty()).then(|| rest.split_to(length.min(rest.len())))
            });
            let (heard, next) = inform(chunks.collect());

            let shared = heard.len().min(expected.changes.len());
            assert_eq!(heard[..shared], expected.changes[..shared], "an event was misread");
            assert!(heard.len() >= expected.owed, "an event was lost: only {heard:?} were heard");
            if let Some(version) = expected.version {
                assert_eq!(heard.len(), expected.changes.len(), "an event was made up: {heard:?}");
                let from =
                    next.split(['?', '&']).find_map(|pair| pair.strip_prefix("resourceVersion="));
                assert_eq!(
                    from,
                    Some(&*version.to_string()),
                    "the watch did not go on from its last event: {next}"
                );
            }
            let shared = heard.len().min(longest.len());
            assert_eq!(heard[..shared], longest[..shared], "the chunks changed the events");
            longest = std::cmp::max_by_key(longest, heard, Vec::len);
        }
    }
    expect(whole).version.is_some()
}
