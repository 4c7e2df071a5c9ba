//! A subscriber that writes down what it hears.

use std::sync::{Arc, Mutex};

use keyq_kube::informer::{Change, Flow, Informer, Subscriber, Subscription, WatchError};
use tokio::sync::mpsc;

pub fn describe(change: &Change) -> String {
    match change {
        Change::Create { new, initial: true, .. } => format!("listed {}", new.name()),
        Change::Create { new, .. } => format!("create {}", new.name()),
        Change::Update { new, .. } => format!("update {}", new.name()),
        Change::Delete { last, .. } => format!("delete {}", last.name()),
    }
}

pub struct Log {
    lines: mpsc::UnboundedReceiver<String>,
    scribe: Arc<Scribe>,
    _subscription: Subscription,
}

struct Scribe {
    lines: mpsc::UnboundedSender<String>,
    changes: Mutex<Vec<Change>>,
    errors: Mutex<Vec<String>>,
}

impl Subscriber for Scribe {
    fn change(&self, change: &Change) -> Flow {
        self.changes.lock().unwrap().push(change.clone());
        _ = self.lines.send(describe(change));
        Flow::Continue
    }

    fn synced(&self) {
        _ = self.lines.send("synced".into());
    }

    fn error(&self, error: &Arc<WatchError>) {
        self.errors.lock().unwrap().push(error.to_string());
    }
}

impl Log {
    /// Subscribes, and starts the watch.
    pub fn of(informer: &Informer) -> Self {
        let (sender, lines) = mpsc::unbounded_channel();
        let scribe =
            Arc::new(Scribe { lines: sender, changes: Mutex::default(), errors: Mutex::default() });
        let _subscription = informer.subscribe(scribe.clone());
        informer.start();
        Self { lines, scribe, _subscription }
    }

    /// Waits for exactly these lines to come next.
    pub async fn expect(&mut self, expected: &[&str]) {
        for expected in expected {
            let line = tokio::time::timeout(keyq_testkit::PATIENCE, self.lines.recv()).await;
            assert_eq!(
                line.ok().flatten().as_deref(),
                Some(*expected),
                "errors so far: {:?}",
                self.errors()
            );
        }
    }

    pub fn changes(&self) -> Vec<Change> {
        self.scribe.changes.lock().unwrap().clone()
    }

    pub fn errors(&self) -> Vec<String> {
        self.scribe.errors.lock().unwrap().clone()
    }
}
