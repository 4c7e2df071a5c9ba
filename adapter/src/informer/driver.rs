//! A watch's task: list, watch from the list's version, and after a failure pause and take up from the last version.

use std::{pin::pin, time::Duration};

use futures::future::{Fuse, FutureExt};
use kube::runtime::watcher::{InitialListStrategy, ListSemantic};
use tokio::time::{Instant, sleep};

use super::{
    Changes,
    cache::BATCH,
    error::{Fault, Stage},
    event::Event,
    pager::Pager,
    read::{self, Read},
    recovery::Recovery,
    request::{Endpoint, next_chunk},
    sink::Sink,
    stream::Splitter,
    watchdog::{self, Limits},
};
use crate::object::Error;

/// A watch that the server ends after this long was sound, though nothing happened.
const SOUND: Duration = Duration::from_secs(1);
/// A watch that has been open for this long is working, though nothing has happened.
const SETTLED: Duration = Duration::from_secs(2);
/// A watch whose connection breaks after this long was no part of an earlier run of failures.
const HELD: Duration = Duration::from_secs(10);

type Failure = (Stage, Fault);

pub(super) struct Driver {
    endpoint: Endpoint,
    sink: Sink,
    /// The last version seen. `None` while a list is owed.
    version: Option<String>,
    /// A list gave that version, and no watch has been tried since.
    just_listed: bool,
    list_failed: bool,
    streaming: Streaming,
    /// The open watch has had a periodic bookmark, so more are due.
    bookmarked: bool,
    /// The server is known to end a watch when it is asked to, or to send bookmarks.
    punctual: bool,
    recovery: Recovery,
}

/// Whether a list is asked for as the start of a watch.
#[derive(Clone, Copy, PartialEq)]
enum Streaming {
    Yes,
    NotThisTime,
    No,
}

impl Driver {
    pub fn new(endpoint: Endpoint, sink: Sink) -> Self {
        let streaming = match endpoint.source.config.initial_list_strategy {
            InitialListStrategy::StreamingList => Streaming::Yes,
            _ => Streaming::No,
        };
        Self {
            recovery: Recovery::new(&endpoint.source),
            endpoint,
            sink,
            version: None,
            just_listed: false,
            list_failed: false,
            streaming,
            bookmarked: false,
            punctual: false,
        }
    }

    pub async fn run(mut self) {
        loop {
            let listed = match self.version {
                Some(_) => Ok(()),
                None => self.list(self.streaming == Streaming::Yes).await,
            };
            let pause = match listed {
                Ok(()) => self.watch_once().await,
                Err(failure) => Some(self.failed(failure).await),
            };
            if let Some(pause) = pause {
                self.sink.during(sleep(pause)).await;
            }
        }
    }

    /// Runs one watch to its end, and gives the pause that is due.
    async fn watch_once(&mut self) -> Option<Duration> {
        let (began, from) = (Instant::now(), self.version.clone());
        let result = self.watch().await;
        let (lasted, listing) = (began.elapsed(), self.version.is_none());
        let long_enough =
            if result.is_ok() { SOUND } else { self.endpoint.source.patience.saturating_mul(2) };
        let silent = matches!(result, Err((_, Fault::Silent(_))));
        let sound = !listing && (self.version != from || lasted >= long_enough && !silent);
        if sound {
            self.recovery.progress();
            self.sink.set_problem(None);
        } else if !listing
            && lasted >= HELD
            && matches!(result, Err((Stage::Read, Fault::Transport(_))))
        {
            self.recovery.held();
        }
        let (stage, fault) = match result {
            Ok(()) if sound => return None,
            Ok(()) => (Stage::Read, Fault::EndedAtOnce),
            Err(failure) => failure,
        };
        if listing {
            self.streaming = match (&fault, fault.code()) {
                // This server, or its etcd, cannot stream a list.
                (_, Some(400 | 422 | 500)) => Streaming::No,
                (Fault::Transport(_), _) | (_, Some(410 | 429)) => Streaming::Yes,
                _ => Streaming::NotThisTime,
            };
        }
        let stuck = !listing && self.recovery.gives_up_on_watch(&fault, stage == Stage::Read);
        if matches!(fault, Fault::EndedAtOnce) && !stuck {
            // Servers do that as they shut down. Only a run of them is worth a word.
            return Some(self.recovery.pause(&fault));
        }
        let mut pause = self.failed((stage, fault)).await;
        // At once, since only a list that works where the watch does not is a reason to give up events.
        if stuck
            && self.version.is_some()
            && let Err((stage, fault)) = self.list(false).await
        {
            pause = pause.max(fault.retry_after());
            if self.version.is_none() {
                self.sink.report(self.endpoint.error(stage, fault));
            }
        }
        Some(pause)
    }

    /// Reports a failure, and gives the pause after it.
    async fn failed(&mut self, (stage, fault): Failure) -> Duration {
        let pause = self.recovery.pause(&fault);
        let is_problem = self.recovery.is_problem(&fault, pause) || self.sink.has_problem();
        self.list_failed |= matches!(stage, Stage::Discover | Stage::List);
        if fault.needs_list() {
            self.version = None;
        }
        let absent = fault.code() == Some(404);
        let mut error = self.endpoint.error(stage, fault);
        if absent {
            error.cluster_scoped = self.sink.during(self.endpoint.has_needless_namespace()).await;
            self.endpoint.forget_discovery();
        }
        let error = self.sink.report(error);
        self.sink.set_problem(is_problem.then_some(error));
        pause
    }

    /// Each page goes into the cache before the next is asked for. A streamed list is only begun.
    ///
    /// Until the first page arrives the cache is untouched, so a version that the watch had stays good.
    async fn list(&mut self, streamed: bool) -> Result<(), Failure> {
        let discovered = self.sink.during(self.endpoint.discover()).await;
        discovered.map_err(|fault| (Stage::Discover, fault))?;
        self.sink.cache.begin_list();
        if streamed {
            return Ok(());
        }
        let any = self.endpoint.source.config.list_semantic == ListSemantic::Any;
        let mut pager = Pager::new(&self.endpoint, any && !self.sink.is_synced());
        loop {
            let items = match self.sink.during(pager.next(&self.endpoint)).await {
                Ok(Some(items)) => items,
                Ok(None) => break,
                Err(fault) if pager.starts_over(&fault) => {
                    self.sink.report(self.endpoint.error(Stage::List, fault));
                    self.sink.cache.begin_list();
                    continue;
                }
                Err(fault) => return Err((Stage::List, fault)),
            };
            self.version = None;
            self.sink.counters.heard();
            for object in items.objects(&self.endpoint.clone()) {
                match object {
                    Ok(object) => {
                        let changes = self.sink.cache.listed(self.sink.shaped(object));
                        self.sink.deliver(changes).await;
                    }
                    Err(error) => self.skip(Stage::List, error),
                }
                tokio::task::coop::consume_budget().await;
            }
        }
        self.just_listed = true;
        self.end_list(pager.into_version()).await;
        Ok(())
    }

    async fn end_list(&mut self, version: String) {
        if self.streaming == Streaming::NotThisTime {
            self.streaming = Streaming::Yes;
        }
        self.recovery.listed(std::mem::take(&mut self.list_failed));
        self.sink.end_list(self.version.insert(version)).await;
    }

    async fn watch(&mut self) -> Result<(), Failure> {
        let (timeout, listing) = (self.endpoint.source.config.timeout, self.version.is_none());
        let limits = Limits::new(timeout, listing, self.recovery.silent);
        let resumed = !std::mem::take(&mut self.just_listed);
        let opening = self.endpoint.watch(self.version.as_deref(), limits.timeout);
        let answer = self.sink.during(opening).await.map_err(|fault| (Stage::Open, fault))?;
        self.punctual |= self.bookmarked || watchdog::is_from_kubernetes(&answer);
        let mut body = answer.into_body();
        let counters = self.sink.counters.clone();
        counters.heard();
        counters.set_error(None);
        self.bookmarked = false;

        let mut limit = self.silence_limit(limits);
        let mut alarm = pin!(watchdog::silence(&counters, limit));
        // These two matter only until the watch has brought something new.
        let mut from = Some(self.version.clone());
        let number = self.version.as_ref().filter(|_| resumed).and_then(|from| from.parse().ok());
        let mut rollback = watchdog::rollback(self.endpoint.clone(), number).boxed().fuse();
        let mut settled = pin!(sleep(SETTLED).fuse());
        if listing || self.recovery.silent && self.punctual {
            settled.set(Fuse::terminated());
        }
        let (mut splitter, mut batch) = (Splitter::default(), Vec::with_capacity(BATCH));
        loop {
            let woken = self.sink.during(async {
                tokio::select! {
                    biased;
                    chunk = next_chunk(&mut body) => Some(chunk),
                    fault = &mut alarm => Some(Err(fault)),
                    fault = &mut rollback => Some(Err(fault)),
                    () = &mut settled => None,
                }
            });
            let Some(chunk) = woken.await else {
                self.sink.set_problem(None);
                continue;
            };
            // An event that the end cuts short is sent again on the next watch.
            let Some(chunk) = chunk.map_err(|fault| (Stage::Read, fault))? else { return Ok(()) };
            splitter.push(chunk);
            let mut more = true;
            while more {
                let filled = read::fill(&self.endpoint, &mut batch, &mut splitter);
                if batch.len() > 1 {
                    self.sink.cache.warm(batch.iter().filter_map(Read::key));
                }
                for read in batch.drain(..) {
                    self.take(read).await.map_err(|fault| (Stage::Read, fault))?;
                }
                more = filled.map_err(|error| (Stage::Read, Fault::Garbled(error)))?;
            }
            // After the events, so that a subscriber's pause does not count as the server's silence.
            counters.heard();
            if from.take_if(|from| *from != self.version || self.bookmarked).is_some() {
                self.sink.set_problem(None);
                rollback = Fuse::terminated();
                settled.set(Fuse::terminated());
            }
            if limit != self.silence_limit(limits) {
                limit = self.silence_limit(limits);
                alarm.set(watchdog::silence(&counters, limit));
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    #[inline]
    fn silence_limit(&self, limits: Limits) -> Duration {
        match self.version {
            None => self.endpoint.source.patience,
            Some(_) if self.bookmarked => limits.silence_between_bookmarks(),
            Some(_) if self.punctual => limits.silence,
            Some(_) => limits.silence_of_a_stranger,
        }
    }

    async fn take(&mut self, read: Read) -> Result<(), Fault> {
        let changes = match read {
            Read::Event(Event::Added(object) | Event::Modified(object))
                if self.version.is_none() =>
            {
                self.sink.cache.listed(self.sink.shaped(object))
            }
            Read::Event(Event::Added(object) | Event::Modified(object)) => {
                self.advance(object.resource_version());
                self.sink.counters.events.bump();
                self.sink.cache.put(self.sink.shaped(object))
            }
            Read::Event(Event::Deleted(last)) => {
                self.advance(last.resource_version());
                self.sink.counters.events.bump();
                self.sink.cache.remove(self.sink.shaped(last))
            }
            Read::Event(Event::Error(status)) => return Err(Fault::Refused(status)),
            Read::InitialEventsEnd(version) if self.version.is_none() => {
                if version.is_empty() {
                    return Err(Fault::NoVersion);
                }
                self.end_list(version).await;
                return Ok(());
            }
            Read::Event(Event::Bookmark(version)) | Read::InitialEventsEnd(version) => {
                let ours = self.sink.store.version();
                if let Ok(servers @ 1..) = version.parse()
                    && servers < ours
                    && self.version.is_some()
                {
                    return Err(Fault::RolledBack { ours, servers });
                }
                self.advance(&version);
                self.sink.bookmark(&version);
                self.bookmarked = self.version.is_some();
                Changes::default()
            }
            Read::Undecodable { error, version, deleted } => {
                self.advance(&version.unwrap_or_default());
                let changes = error.key().filter(|_| deleted).map(|key| self.sink.remove_key(key));
                self.skip(Stage::Read, error);
                changes.unwrap_or_default()
            }
        };
        // After the cache has the change, and before anybody hears of it.
        if let Some(version) = &self.version {
            self.sink.store.set_version(version);
        }
        self.sink.deliver(changes).await;
        self.sink.store.set_delivered();
        Ok(())
    }

    #[inline]
    fn advance(&mut self, to: &str) {
        if let Some(version) = self.version.as_mut().filter(|_| !to.is_empty()) {
            to.clone_into(version);
        }
    }

    fn skip(&mut self, stage: Stage, error: Error) {
        if let Some(key) = error.key() {
            self.sink.cache.spare(key);
        }
        self.sink.report(self.endpoint.error(stage, Fault::Undecodable(error)));
    }
}
