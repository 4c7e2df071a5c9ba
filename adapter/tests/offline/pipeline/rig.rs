//! A pipeline on caches that the test edits by hand.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use keyq_kube::{
    Action, Builtin, Facts, Failure, Intake, Outcome, Pipeline, PipelineBuilder, PreReconcile,
    Request,
    informer::{Cache, Change, Source},
    object::{Object, Path},
};
use serde_json::{Value, json};

pub const SECOND: Duration = Duration::from_secs(1);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const NOTHING: [&str; 0] = [];

pub fn webs() -> PipelineBuilder {
    Pipeline::builder("web", Source::kind("shop.example/v1", "Web"))
}

/// Declares `generationChanged` and `labelsChanged`.
pub fn both() -> PreReconcile {
    PreReconcile::new().sentinel(Builtin::GenerationChanged).sentinel(Builtin::LabelsChanged)
}

pub fn aware() -> PreReconcile {
    both().event_aware(true)
}

/// A test on the object.
pub fn field_is(path: &str, wanted: &'static str) -> impl Fn(&Facts) -> bool + use<> {
    let path = Path::parse(path).unwrap();
    move |facts| facts.object().get(&path).is_some_and(|value| value.text() == wanted)
}

pub fn label(key: &str, value: &str) -> Value {
    json!({"metadata": {"labels": {key: value}}})
}

pub fn target(name: &str) -> Value {
    json!({"metadata": {"annotations": {"orkestra.orkspace.io/serve-target": name}}})
}

pub fn deleting() -> Value {
    json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}})
}

pub fn fail(_: &Request) -> Result<Action, Failure> {
    Err("no luck".into())
}

/// Objects as a server keeps them: patches merge, and a new spec is a new generation.
#[derive(Default)]
pub struct Server {
    pub cache: Cache,
    objects: HashMap<String, Value>,
    version: u64,
}

impl Server {
    /// A key with no slash is in the namespace `shop`; one that starts with a slash has none.
    fn next(&mut self, key: &str, patch: Value) -> Object {
        self.version += 1;
        let (namespace, name) = key.split_once('/').unwrap_or(("shop", key));
        let uid = format!("uid-{}", self.version);
        let object = self.objects.entry(key.into()).or_insert_with(|| {
            json!({"metadata": {"name": name, "namespace": namespace, "uid": uid, "generation": 0}})
        });
        if let Some(generation) = object["metadata"]["generation"].as_u64()
            && (generation == 0 || patch.get("spec").is_some())
        {
            object["metadata"]["generation"] = json!(generation + 1);
        }
        merge(object, patch);
        object["metadata"]["resourceVersion"] = json!(self.version.to_string());
        Object::from_value(object).unwrap()
    }

    pub fn put(&mut self, key: &str, patch: Value) -> Change {
        let object = self.next(key, patch);
        self.cache.put(object).next().unwrap()
    }

    pub fn list(&mut self, key: &str, patch: Value) -> Change {
        let object = self.next(key, patch);
        self.cache.listed(object).next().unwrap()
    }

    pub fn remove(&mut self, key: &str) -> Change {
        let last = self.next(key, json!({}));
        self.objects.remove(key);
        self.cache.remove(last).next().unwrap()
    }
}

fn merge(value: &mut Value, patch: Value) {
    match (value, patch) {
        (Value::Object(fields), Value::Object(patch)) => {
            patch.into_iter().for_each(|(key, patch)| {
                if patch.is_null() {
                    fields.remove(&key);
                } else {
                    merge(fields.entry(key).or_insert(Value::Null), patch);
                }
            })
        }
        (value, patch) => *value = patch,
    }
}

/// Outcomes as lines: kind, name, cause, `#EventID` unless it is 0, the true sentinels and the captured values.
#[derive(Clone, Default)]
pub struct Lines(Arc<Mutex<Vec<(String, String)>>>);

impl Lines {
    pub fn observer(&self) -> impl Fn(&Outcome<'_>) + Send + Sync + use<> {
        let lines = self.0.clone();
        move |outcome| {
            let key = outcome.key.strip_prefix("shop/").unwrap_or(outcome.key);
            let mut line = format!("{} {key} {}", outcome.kind, outcome.cause);
            if outcome.event_id != 0 {
                line += &format!(" #{}", outcome.event_id);
            }
            for (name, value) in outcome.sentinels.iter() {
                match value {
                    "true" => line += &format!(" {name}"),
                    "false" => {}
                    _ => line += &format!(" {name}={value}"),
                }
            }
            lines.lock().unwrap().push((line, outcome.reason.to_string()));
        }
    }

    /// Those since the last call.
    pub fn take(&self) -> Vec<String> {
        self.0.lock().unwrap().drain(..).map(|(line, _)| line).collect()
    }

    pub fn last_reason(&self) -> String {
        self.0.lock().unwrap().last().unwrap().1.clone()
    }
}

/// What this thread logs, until it is dropped.
pub struct Log {
    text: Text,
    /// While there is only one subscriber, `tracing` lets the first thread to reach a line decide for all.
    _held: (tracing::subscriber::DefaultGuard, tracing::Dispatch),
}

#[derive(Clone, Default)]
struct Text(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Log {
    pub fn start() -> Self {
        let (text, second) =
            (Text::default(), tracing::Dispatch::new(tracing_subscriber::registry()));
        let writer = text.clone();
        let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone()).finish();
        Self { text, _held: (tracing::subscriber::set_default(subscriber), second) }
    }

    pub fn count(&self, words: &str) -> usize {
        String::from_utf8_lossy(&self.text.0.lock().unwrap()).matches(words).count()
    }
}

pub struct Rig {
    pub pipeline: Pipeline,
    pub primaries: Server,
    pub others: Server,
    pub lines: Lines,
    edits: u64,
}

impl Rig {
    pub fn new(builder: PipelineBuilder) -> Self {
        let (mut primaries, lines) = (Server::default(), Lines::default());
        let pipeline = builder.observer(lines.observer()).build(primaries.cache.store()).unwrap();
        let handler = pipeline.handlers().remove(0);
        primaries.cache.on_leaving(move |last| handler.leaving(last));
        Self { pipeline, primaries, others: Server::default(), lines, edits: 0 }
    }

    /// With these objects created and reconciled already.
    pub fn with(builder: PipelineBuilder, keys: &[&str]) -> Self {
        let mut rig = Self::new(builder);
        for key in keys {
            rig.create(key);
            rig.work();
        }
        rig
    }

    pub fn put(&mut self, key: &str, patch: Value) -> Intake {
        self.pipeline.primary(&self.primaries.put(key, patch))
    }

    pub fn create(&mut self, key: &str) -> Intake {
        self.put(key, json!({}))
    }

    pub fn list(&mut self, key: &str, patch: Value) -> Intake {
        self.pipeline.primary(&self.primaries.list(key, patch))
    }

    pub fn edit_spec(&mut self, key: &str) -> Intake {
        self.edits += 1;
        self.put(key, json!({"spec": {"edit": self.edits}}))
    }

    pub fn edit_labels(&mut self, key: &str) -> Intake {
        self.edits += 1;
        self.put(key, label("edit", &self.edits.to_string()))
    }

    pub fn edit_status(&mut self, key: &str) -> Intake {
        self.edits += 1;
        self.put(key, json!({"status": {"edit": self.edits}}))
    }

    pub fn delete(&mut self, key: &str) -> Intake {
        self.pipeline.primary(&self.primaries.remove(key))
    }

    /// Creates or edits an object of the first secondary watch.
    pub fn put_other(&mut self, key: &str, patch: Value) -> Intake {
        self.pipeline.secondary(0, &self.others.put(key, patch))
    }

    pub fn delete_other(&mut self, key: &str) -> Intake {
        self.pipeline.secondary(0, &self.others.remove(key))
    }

    /// Works off all that is ready, and returns every outcome since the last call.
    pub fn work(&self) -> Vec<String> {
        self.work_with(|_| Ok(Action::done()))
    }

    pub fn work_with(
        &self,
        mut reconcile: impl FnMut(&Request) -> Result<Action, Failure>,
    ) -> Vec<String> {
        while self.pipeline.step(&mut reconcile) {}
        self.lines.take()
    }

    pub fn requests(&self) -> Vec<Request> {
        let mut all = Vec::new();
        self.work_with(|request| {
            all.push(request.clone());
            Ok(Action::done())
        });
        all
    }

    /// Runs it on tokio, with every watch synced.
    pub fn spawn(
        &self,
        reconciler: impl keyq_kube::Reconciler,
    ) -> tokio::task::JoinHandle<keyq_kube::Stopped> {
        self.pipeline.handlers().iter().for_each(|handler| handler.synced());
        let pipeline = self.pipeline.clone();
        tokio::spawn(async move { pipeline.run(reconciler).await })
    }
}

pub async fn succeed(_: Request) -> Result<Action, Failure> {
    Ok(Action::done())
}

pub async fn take_a_second(_: Request) -> Result<Action, Failure> {
    tokio::time::sleep(SECOND).await;
    Ok(Action::done())
}
