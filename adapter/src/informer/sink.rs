//! The end of a watch's task: the cache, and those who listen to it.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use super::{Cache, Change, Changes, Index, Store, WatchError, source::KeyTest, stats::Counters};
use crate::{
    guard::{self, lock},
    object::Object,
};

/// Hears what an [`Informer`](super::Informer) sees, in order.
///
/// Its methods run on the watch's own task, so they must be quick and must not block. A panic in one is logged, and
/// costs the other subscribers nothing.
pub trait Subscriber: Send + Sync + 'static {
    /// One change, which the store already shows. A late subscriber first hears of every cached object, as part of
    /// its first list.
    fn change(&self, change: &Change) -> Flow;

    /// A [`Change::Delete`] with this last state follows, and the store has not lost the object yet.
    fn leaving(&self, _last: &Object) {}

    /// The first list has been handed over in full. This is called once.
    fn synced(&self) {}

    /// A failure, or an object that was skipped. It is already logged and counted.
    fn error(&self, _error: &Arc<WatchError>) {}
}

/// Whether a watch may go on.
#[must_use]
#[non_exhaustive]
pub enum Flow {
    /// At once.
    Continue,
    /// When this future ends. Nothing is read until then, for any subscriber: see
    /// [`Source::exclusive`](super::Source::exclusive).
    Wait(BoxFuture<'static, ()>),
}

impl fmt::Debug for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Continue) { "Continue" } else { "Wait" })
    }
}

/// What handles ask of the task, which alone may write.
pub(super) enum Command {
    Subscribe(u64, Arc<dyn Subscriber>),
    Unsubscribe(u64),
    AddIndex(Index),
    /// Puts each of these in place of its own stub.
    Restore(Vec<Object>, oneshot::Sender<()>),
    /// Makes stubs of what is no longer wanted, and answers whether every wanted object is whole.
    Reshape(oneshot::Sender<bool>),
    /// Calls this with the version of the last event or list.
    Call(Box<dyn FnOnce(u64) + Send>),
}

type Subscribers = Vec<(u64, Arc<dyn Subscriber>)>;

pub(super) struct Sink {
    pub cache: Cache,
    pub counters: Arc<Counters>,
    pub store: Store,
    commands: mpsc::UnboundedReceiver<Command>,
    subscribers: Subscribers,
    /// A copy for the cache's hook, so that only deletions take a lock.
    for_hook: Arc<Mutex<Subscribers>>,
    whole_only: Option<KeyTest>,
    /// The version of the latest bookmark, and that of the last event or list before it.
    bookmark: (u64, u64),
}

impl Sink {
    pub fn new(
        mut cache: Cache,
        commands: mpsc::UnboundedReceiver<Command>,
        whole_only: Option<KeyTest>,
    ) -> Self {
        let for_hook = Arc::<Mutex<Subscribers>>::default();
        let shared = for_hook.clone();
        cache.on_leaving(move |last| {
            for (_, subscriber) in lock(&shared).iter() {
                guarded(|| subscriber.leaving(last));
            }
        });
        let (store, counters) = (cache.store(), Arc::new(Counters::new()));
        let (subscribers, bookmark) = Default::default();
        Self { cache, counters, store, commands, subscribers, for_hook, whole_only, bookmark }
    }

    pub fn is_synced(&self) -> bool {
        *self.counters.synced.borrow()
    }

    /// Awaits `future`, and serves commands meanwhile.
    pub async fn during<T>(&mut self, future: impl Future<Output = T>) -> T {
        let mut future = std::pin::pin!(future);
        loop {
            tokio::select! {
                biased;
                Some(command) = self.commands.recv() => Box::pin(self.obey(command)).await,
                output = &mut future => return output,
            }
        }
    }

    /// The object as it is to be cached.
    #[inline]
    pub fn shaped(&self, object: Object) -> Object {
        if self.wants(object.key()) { object } else { object.stub() }
    }

    pub async fn deliver(&mut self, changes: Changes) {
        for change in changes {
            for (_, subscriber) in &self.subscribers {
                if let Some(Flow::Wait(room)) = guarded(|| subscriber.change(&change)) {
                    room.await;
                }
            }
        }
    }

    /// A cached object is gone, and the event that says so cannot be read.
    pub fn remove_key(&mut self, key: &str) -> Changes {
        self.store.get(key).map(|last| self.cache.remove(last)).unwrap_or_default()
    }

    pub async fn end_list(&mut self, version: &str) {
        let vanished = self.cache.end_list();
        self.store.set_version(version);
        self.deliver(vanished).await;
        self.store.set_delivered();
        self.counters.set_error(None);
        if self.is_synced() {
            self.counters.relists.bump();
        } else {
            self.subscribers.iter().for_each(|(_, subscriber)| _ = guarded(|| subscriber.synced()));
            self.counters.synced.send_replace(true);
        }
    }

    /// Notes a bookmark that the store's version is about to move to.
    pub fn bookmark(&mut self, version: &str) {
        self.bookmark = (version.parse().unwrap_or(0), self.last_change());
    }

    fn last_change(&self) -> u64 {
        let (now, (bookmark, before)) = (self.store.version(), self.bookmark);
        if now == bookmark { before } else { now }
    }

    pub fn report(&self, error: WatchError) -> Arc<WatchError> {
        let error = Arc::new(error);
        if error.undecodable().is_some() {
            self.counters.undecodable.bump();
        } else {
            self.counters.set_error(Some(error.clone()));
            self.counters.errors.bump();
        }
        if error.fault.code() == Some(410) {
            tracing::info!(%error, "the watch's history is gone; listing again");
        } else {
            tracing::warn!(%error, "a watch had an error, and goes on");
        }
        self.subscribers
            .iter()
            .for_each(|(_, subscriber)| _ = guarded(|| subscriber.error(&error)));
        error
    }

    pub fn has_problem(&self) -> bool {
        lock(&self.counters.problem).is_some()
    }

    pub fn set_problem(&self, problem: Option<Arc<WatchError>>) {
        let before = std::mem::replace(&mut *lock(&self.counters.problem), problem.clone());
        match (before, problem) {
            (None, Some(error)) => {
                tracing::warn!(%error, "a watch is not working, so its cache may be out of date");
            }
            (Some(_), None) => tracing::info!("the watch is working again"),
            _ => {}
        }
    }

    #[inline]
    fn wants(&self, key: &str) -> bool {
        self.whole_only.as_ref().is_none_or(|wanted| guarded(|| wanted(key)).unwrap_or(true))
    }

    async fn obey(&mut self, command: Command) {
        match command {
            Command::Subscribe(id, subscriber) => {
                let mut objects = self.store.list();
                objects.sort_unstable_by(|a, b| a.key().cmp(b.key()));
                for new in objects {
                    if let Some(Flow::Wait(room)) =
                        guarded(|| subscriber.change(&Change::Create { new, initial: true }))
                    {
                        room.await;
                    }
                    tokio::task::coop::consume_budget().await;
                }
                if self.is_synced() {
                    guarded(|| subscriber.synced());
                }
                self.edit_subscribers(|all| all.push((id, subscriber)));
            }
            Command::Unsubscribe(id) => {
                self.edit_subscribers(|all| all.retain(|(other, _)| *other != id))
            }
            Command::AddIndex(index) => self.cache.add_index(index),
            Command::Call(call) => call(self.last_change()),
            Command::Restore(objects, done) => {
                for whole in objects {
                    let same = |held: Object| {
                        held.is_stub()
                            && held.uid() == whole.uid()
                            && held.resource_version() == whole.resource_version()
                    };
                    // Any other version is the watch's to bring, with its change.
                    if self.wants(whole.key()) && self.store.get(whole.key()).is_some_and(same) {
                        self.cache.reshape(whole);
                    }
                }
                _ = done.send(());
            }
            Command::Reshape(answer) => {
                let mut complete = true;
                for object in self.store.list() {
                    match (self.wants(object.key()), object.is_stub()) {
                        (true, true) => complete &= self.cache.drop_if_outdated(object.key()),
                        (false, false) => self.cache.reshape(object.stub()),
                        _ => {}
                    }
                    tokio::task::coop::consume_budget().await;
                }
                _ = answer.send(complete);
            }
        }
    }

    fn edit_subscribers(&mut self, edit: impl FnOnce(&mut Subscribers)) {
        edit(&mut self.subscribers);
        lock(&self.for_hook).clone_from(&self.subscribers);
    }
}

#[inline]
fn guarded<T>(call: impl FnOnce() -> T) -> Option<T> {
    guard::guarded(call)
        .inspect_err(|panic| tracing::error!(%panic, "a watch's subscriber failed"))
        .ok()
}
