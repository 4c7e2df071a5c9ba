//! Streams as input: their items become keys for the pipeline.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{Stream, StreamExt};
use kube::{Resource, api::ObjectMeta, runtime::utils::Backoff};
use tokio::{sync::Notify, time::Instant};

use super::stores::{View, key};
use crate::{Intake, Pipeline, guard::lock, informer::Pauses};

/// How often, and for how long, to look for an object that its stream has yielded ahead of its store.
const LOOK_EVERY: Duration = Duration::from_millis(200);
const LOOK_FOR: Duration = Duration::from_secs(600);

pub(super) struct Trigger {
    key: String,
    /// For a primary from its own stream, the version that was yielded, if it is a number.
    version: Option<u128>,
}

impl Trigger {
    pub fn primary(meta: &ObjectMeta) -> Self {
        Self {
            key: key(meta.namespace.as_deref(), meta.name.as_deref().unwrap_or_default()),
            version: Some(version(meta)),
        }
    }

    pub fn related(key: String) -> Self {
        Self { key, version: None }
    }
}

/// 0 unless it is a number.
fn version(meta: &ObjectMeta) -> u128 {
    meta.resource_version.as_ref().and_then(|version| version.parse().ok()).unwrap_or(0)
}

/// For a controller with a watch of its own, whose first list covers any key that comes too early.
pub(super) async fn forward(triggers: impl Stream<Item = Trigger>, pipeline: &Pipeline) {
    let mut triggers = pin!(triggers);
    while let Some(trigger) = triggers.next().await {
        if pipeline.trigger(&trigger.key) == Intake::Paused {
            pipeline.room().await;
        }
        tokio::task::coop::consume_budget().await;
    }
}

/// For a controller on a user's store. A reflector yields the objects of a list before its store shows them, so each
/// waits here until the store has caught up. `ready` says when the store has its first list.
pub(super) async fn forward_when_stored<K: Clone + Resource>(
    triggers: impl Stream<Item = Trigger>,
    pipeline: &Pipeline,
    view: &View<K>,
    ready: impl Future<Output = ()>,
) where
    K::DynamicType: Eq + Hash + Clone,
{
    let (mut triggers, mut ready) = (pin!(triggers), pin!(ready));
    // The newest version of each key that came before the store was ready.
    let mut early = Some(BTreeMap::<String, Option<u128>>::new());
    let mut ahead = HashMap::new();
    // The versions of the first list that are still to come: a shared stream yields them once its store is ready.
    let mut unyielded = HashMap::new();
    let mut look = pin!(tokio::time::sleep(LOOK_EVERY));
    let stored = |key: &str| view.typed(key).map(|object| version(object.meta()));
    let take = |Trigger { key, version }: Trigger, listed: bool, ahead: &mut HashMap<_, _>| {
        let held = stored(&key);
        // A key that is absent may also be a deletion, for which kube reports `ObjectNotFound` at once.
        match held {
            Some(_) if held < version => {}
            Some(_) if listed => pipeline.trigger_listed(&key),
            _ => _ = pipeline.trigger(&key),
        }
        if held < version {
            ahead.insert(key, (version, Instant::now()));
        } else if version.is_some() {
            ahead.remove(&key);
        }
    };
    loop {
        tokio::select! {
            biased;
            () = &mut ready, if early.is_some() => {
                let early = early.take().unwrap_or_default();
                unyielded = (view.reader.state().iter())
                    .map(|object| Trigger::primary(object.meta()))
                    .filter(|listed| early.get(&listed.key).is_none_or(Option::is_none))
                    .map(|Trigger { key, version }| (key, version))
                    .collect();
                for (key, version) in early {
                    take(Trigger { key, version }, true, &mut ahead);
                }
            }
            () = &mut look, if !ahead.is_empty() => {
                ahead.retain(|key: &String, &mut (version, since): &mut (Option<u128>, Instant)| {
                    let (held, late) = (stored(key), since.elapsed() > LOOK_FOR);
                    if held >= version || late && held.is_some() {
                        _ = pipeline.trigger(key);
                    }
                    held < version && !late
                });
                look.set(tokio::time::sleep(LOOK_EVERY));
            }
            trigger = triggers.next() => match (trigger, &mut early) {
                (Some(Trigger { key, version }), Some(early)) => {
                    let newest = early.entry(key).or_default();
                    *newest = version.max(*newest);
                }
                (Some(trigger), None) => {
                    let listed = trigger.version.is_some()
                        && unyielded.remove(&trigger.key) >= Some(trigger.version);
                    take(trigger, listed, &mut ahead);
                }
                (None, _) => return,
            },
        }
        // Until the store is ready, nothing makes room, and only this stream can make it ready.
        if early.is_none() {
            pipeline.room().await;
        }
        tokio::task::coop::consume_budget().await;
    }
}

/// One `trigger_backoff` for all of a controller's watches and streams.
#[derive(Clone)]
pub(super) struct SharedBackoff {
    pub pauses: Arc<Mutex<Box<dyn Backoff>>>,
    pub given_up: Arc<Notify>,
}

impl Pauses for SharedBackoff {
    fn next(&self) -> Duration {
        lock(&self.pauses).next().unwrap_or_else(|| {
            self.given_up.notify_one();
            Duration::MAX
        })
    }

    fn reset(&self) {
        lock(&self.pauses).reset();
    }
}

impl Iterator for SharedBackoff {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        Some(Pauses::next(self))
    }
}

impl Backoff for SharedBackoff {
    fn reset(&mut self) {
        Pauses::reset(self);
    }
}
