//! Runs the `keyq` binary on configurations and recordings that a test makes up.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keyq"));
    command.env_remove("CLICOLOR_FORCE").env("KUBECONFIG", "/nonexistent");
    command
}

/// A path from the repository's root.
pub fn file(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `keyq ARGUMENTS` in a folder that holds `config.yaml` and `events.json`. The latter is
/// standard input too.
pub fn keyq(arguments: &str, config: impl AsRef<[u8]>, events: impl AsRef<[u8]>) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("config.yaml"), config).unwrap();
    fs::write(folder.path().join("events.json"), events).unwrap();
    let stdin = File::open(folder.path().join("events.json")).unwrap();
    run(command().args(arguments.split_whitespace()).current_dir(&folder).stdin(stdin))
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub fn check(config: impl AsRef<[u8]>) -> Ran {
    keyq("check config.yaml", config, "")
}

pub fn replay(config: impl AsRef<[u8]>, events: impl AsRef<[u8]>, options: &str) -> Ran {
    keyq(&format!("replay config.yaml events.json --output json {options}"), config, events)
}

/// The outcomes of a replay that must succeed, in the form of [`Ran::brief`].
#[track_caller]
pub fn play(config: &str, tape: &Tape, options: &str) -> Vec<String> {
    replay(config, tape.text(), options).ok().brief()
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each outcome as `OUTCOME KEY CAUSE [#EVENTID] [+TRUE_SENTINEL]...`, without `shop/`.
    pub fn brief(&self) -> Vec<String> {
        let brief = |line: Value| {
            let text = |name: &str| line[name].as_str().unwrap();
            let key = text("key").trim_start_matches("shop/");
            let mut brief = format!("{} {key} {}", text("outcome"), text("cause"));
            if line["eventId"] != 0 {
                brief += &format!(" #{}", line["eventId"]);
            }
            let sentinels = line["sentinels"].as_object().unwrap().iter();
            let mut held: Vec<_> = sentinels.filter(|(_, value)| *value == "true").collect();
            held.sort_by_key(|(name, _)| *name);
            held.iter().fold(brief, |brief, (name, _)| format!("{brief} +{name}"))
        };
        self.lines().into_iter().map(brief).collect()
    }

    /// Asserts that one line of standard error holds all of `parts`.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) {
        let found = self.stderr.lines().any(|line| parts.iter().all(|part| line.contains(part)));
        assert!(found, "no line has {parts:?} in:\n{}", self.stderr);
    }
}

/// The line of [`web`]'s result on which the given fields start.
pub const FIRST_LINE: usize = 5;

/// A configuration with one controller, `web`, and these further fields, one to a line.
pub fn web(fields: &str) -> String {
    let head = "spec:\n  crds:\n    web:\n      apiTypes: {group: shop.example, version: v1, kind: Web, plural: webs}\n";
    fields.lines().fold(head.to_owned(), |yaml, line| format!("{yaml}      {line}\n"))
}

/// [`web`], with these members in its `operatorBox`, in flow style.
pub fn boxed(members: &str) -> String {
    web(&format!("operatorBox: {{{}}}", members.replace('\n', " ")))
}

/// A recording, kept as the API server would keep it. A name is in `shop` unless it has a slash.
#[derive(Clone)]
pub struct Tape {
    pub events: Vec<Value>,
    objects: HashMap<(String, String), Value>,
    kind: (String, String),
}

impl Tape {
    pub fn new() -> Self {
        Self { events: Vec::new(), objects: HashMap::new(), kind: Default::default() }.webs()
    }

    /// What follows is about this kind.
    pub fn kind(self, api_version: &str, kind: &str) -> Self {
        Self { kind: (api_version.into(), kind.into()), ..self }
    }

    pub fn webs(self) -> Self {
        self.kind("shop.example/v1", "Web")
    }

    pub fn add(self, name: &str) -> Self {
        self.create(name, json!({}))
    }

    pub fn create(self, key: &str, body: Value) -> Self {
        let (namespace, name) = key.split_once('/').unwrap_or(("shop", key));
        let mut object = json!({
            "apiVersion": self.kind.0,
            "kind": self.kind.1,
            "metadata": {"name": name, "uid": format!("uid-{}", self.events.len()), "generation": 1},
        });
        if !namespace.is_empty() {
            object["metadata"]["namespace"] = namespace.into();
        }
        merge(&mut object, body);
        self.record("ADDED", key, object)
    }

    /// Applies a merge patch. A change to the spec moves the generation.
    pub fn edit(self, key: &str, patch: Value) -> Self {
        let old = self.object(key);
        let mut object = old.clone();
        merge(&mut object, patch);
        if object["spec"] != old["spec"] {
            object["metadata"]["generation"] =
                (old["metadata"]["generation"].as_i64().unwrap() + 1).into();
        }
        self.record("MODIFIED", key, object)
    }

    /// Changes the spec, and nothing else.
    pub fn spec(self, key: &str) -> Self {
        let step = self.events.len();
        self.edit(key, json!({"spec": {"step": step}}))
    }

    pub fn label(self, key: &str) -> Self {
        let step = self.events.len().to_string();
        self.edit(key, json!({"metadata": {"labels": {"step": step}}}))
    }

    pub fn status(self, key: &str) -> Self {
        let step = self.events.len();
        self.edit(key, json!({"status": {"step": step}}))
    }

    /// Starts a deletion that a finalizer holds up.
    pub fn doom(self, key: &str) -> Self {
        self.edit(key, json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}))
    }

    pub fn delete(self, key: &str) -> Self {
        let object = self.object(key);
        self.record("DELETED", key, object)
    }

    fn object(&self, key: &str) -> Value {
        self.objects[&(self.kind.1.clone(), key.to_owned())].clone()
    }

    fn record(mut self, change: &str, key: &str, mut object: Value) -> Self {
        object["metadata"]["resourceVersion"] = (self.events.len() + 1).to_string().into();
        self.events.push(json!({"type": change, "object": object}));
        self.objects.insert((self.kind.1.clone(), key.to_owned()), object);
        self
    }

    pub fn text(&self) -> String {
        self.events.iter().map(|event| format!("{event}\n")).collect()
    }
}

fn merge(into: &mut Value, patch: Value) {
    let Value::Object(members) = patch else { return *into = patch };
    if !into.is_object() {
        *into = json!({});
    }
    for (name, value) in members {
        match value {
            Value::Null => drop(into.as_object_mut().unwrap().remove(&name)),
            value => merge(&mut into[name], value),
        }
    }
}

/// The same text as each kind of editor and shell saves it.
pub fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let crlf = text.replace('\n', "\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        ("CRLF", crlf.clone().into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16 from PowerShell", utf16(&format!("\u{feff}{crlf}"), u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
        ("UTF-16 with no mark", utf16(text, u16::to_le_bytes)),
        ("blank lines and trailing spaces", text.replace('\n', "  \n\n").into()),
        ("no final newline", text.trim_end().into()),
    ]
}
