//! `keyq record`: a configuration's watches as the lines that `replay` reads.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::sync::Arc;

use futures::future::join_all;
use keyq_kube::informer::{Change, Flow, Informer, Source, Subscriber};
use keyq_kube::object::Object;
use keyq_kube::target;
use kube::Client;
use serde_json::Value;
use tokio::sync::mpsc;
use tracing::info;

/// "masked" in base64, so that what follows it still reads as a Secret's value.
const MASKED: &str = "bWFza2Vk";

/// Writes to standard output until `stop` ends, or a write fails.
pub(crate) async fn record(
    client: Client,
    sources: Vec<Source>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let (failed, mut failures) = mpsc::channel(1);
    let writer = Arc::new(Writer { masks: RandomState::new(), failed });
    let watch = |source: Source| Informer::new(client.clone(), source.keep_managed_fields());
    let informers: Vec<_> = without_overlap(sources).into_iter().map(watch).collect();
    let _subscriptions: Vec<_> =
        informers.iter().map(|one| one.subscribe(writer.clone())).collect();
    informers.iter().for_each(Informer::start);
    let listed = async {
        join_all(informers.iter().map(Informer::synced)).await;
        info!(watches = informers.len(), "recorded what exists; recording changes until Ctrl-C");
        std::future::pending().await
    };
    tokio::select! {
        Some(error) = failures.recv() => Err(error),
        () = stop => Ok(()),
        () = listed => Ok(()),
    }
}

/// Two watches of one object would record each change twice, and not in order, and an object that
/// left one selector would look deleted to the other. So watches that overlap become one that is
/// wide enough for both. Replay applies the selectors again.
fn without_overlap(sources: Vec<Source>) -> Vec<Source> {
    let same_kind =
        |a: &Source, b: &Source| (a.group(), a.kind_name()) == (b.group(), b.kind_name());
    let mut groups = BTreeMap::<_, Vec<&Source>>::new();
    for source in &sources {
        let everywhere =
            |other: &Source| same_kind(source, other) && other.namespace_name().is_none();
        let namespace = source.namespace_name().filter(|_| !sources.iter().any(everywhere));
        let key = (source.api_version(), source.kind_name(), namespace.unwrap_or_default());
        groups.entry(key).or_default().push(source);
    }
    let widest = |((api_version, kind, namespace), group): ((&str, &str, &str), Vec<&Source>)| {
        let common = |selector: fn(&Source) -> Option<&str>| {
            let agreed = group.iter().all(|source| selector(source) == selector(group[0]));
            selector(group[0]).filter(|_| agreed).unwrap_or_default()
        };
        Source::kind(api_version, kind)
            .plural(group.iter().find_map(|source| source.plural_name()).unwrap_or_default())
            .namespace(namespace)
            .labels(common(Source::label_selector))
            .fields(common(Source::field_selector))
    };
    groups.into_iter().map(widest).collect()
}

struct Writer {
    /// Keyed at random and never written out, so that a mask cannot be used to test a guess.
    masks: RandomState,
    failed: mpsc::Sender<io::Error>,
}

impl Subscriber for Writer {
    fn change(&self, change: &Change) -> Flow {
        // A slow reader holds up the watch, which is what keeps memory bounded.
        let written = self.line(change).and_then(|line| io::stdout().write_all(line.as_bytes()));
        if let Err(error) = written {
            let _ = self.failed.try_send(error);
        }
        Flow::Continue
    }
}

impl Writer {
    fn line(&self, change: &Change) -> io::Result<String> {
        let word = match change {
            Change::Create { .. } => "ADDED",
            Change::Delete { .. } => "DELETED",
            Change::Update { .. } => "MODIFIED",
        };
        let object = change.object();
        let json = match (&*object.api_version(), &*object.kind()) {
            ("v1", "Secret") => &self.masked(object)?.to_string(),
            _ => object.as_json(),
        };
        Ok(format!("{{\"type\":\"{word}\",\"object\":{json}}}\n"))
    }

    /// Equal values get equal masks, so that a sentinel still sees which ones changed.
    fn masked(&self, secret: &Object) -> io::Result<Value> {
        let mut secret: Value = serde_json::from_str(secret.as_json())?;
        // kubectl and other tools keep a copy of the data in annotations, each in its own way.
        // Replay needs those that name a target.
        for (place, kept) in [
            ("/data", &[][..]),
            ("/stringData", &[]),
            ("/metadata/annotations", target::ANNOTATIONS),
        ] {
            let members = secret.pointer_mut(place).and_then(Value::as_object_mut);
            for (name, value) in members.into_iter().flatten() {
                if !kept.contains(&name.as_str()) {
                    let mask = self.masks.hash_one((name, value.to_string()));
                    *value = format!("{MASKED}{mask:016x}").into();
                }
            }
        }
        Ok(secret)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn watches_that_could_see_the_same_object_become_one() {
        let pods = || Source::kind("v1", "Pod");
        let merged =
            |sources| without_overlap(sources).iter().map(Source::to_string).collect::<Vec<_>>();
        let (a, b) = (pods().namespace("a").labels("x=1"), pods().namespace("b"));
        assert_eq!(merged(vec![a.clone(), a.clone(), b]), ["v1 Pod in a with x=1", "v1 Pod in b"]);
        assert_eq!(merged(vec![a.clone(), pods().namespace("a").labels("x=2")]), ["v1 Pod in a"]);
        assert_eq!(merged(vec![a, pods().labels("x=1")]), ["v1 Pod with x=1"]);
    }
}
