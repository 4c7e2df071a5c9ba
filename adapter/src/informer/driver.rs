//! A watch's task: list, watch from the list's version, and after a failure pause and take up from the last version.

use std::{pin::pin, time::Duration};

use kube::runtime::watcher::InitialListStrategy;
use tokio::time::{Instant, sleep};

use super::{
    backoff::Backoff,
    cache::BATCH,
    error::{Fault, Stage},
    event::{Envelope, Event, Page},
    request::{Endpoint, next_chunk},
    sink::Sink,
    stream::Splitter,
};
use crate::object::{Error, Meta};

/// How long after a watch should have ended we give up on it.
const GRACE: Duration = Duration::from_secs(5);
/// A watch that lasts this long was sound, though nothing happened.
const SOUND: Duration = Duration::from_secs(1);

type Failure = (Stage, Fault);

pub(super) struct Driver {
    pub endpoint: Endpoint,
    pub sink: Sink,
    /// The last version seen. `None` while a list is owed.
    version: Option<String>,
    streaming_list: bool,
    backoff: Backoff,
}

/// What the task needs of an event once its bytes are gone.
enum Read {
    Event(Event),
    InitialEventsEnd(String),
    Undecodable { error: Error, version: Option<String>, deleted: bool },
}

impl Read {
    /// The key of an object that is most likely in the cache.
    fn key(&self) -> Option<&str> {
        match self {
            Self::Event(Event::Modified(object) | Event::Deleted(object)) => Some(object.key()),
            _ => None,
        }
    }
}

impl Driver {
    pub fn new(endpoint: Endpoint, sink: Sink) -> Self {
        let streaming_list =
            endpoint.source.config.initial_list_strategy == InitialListStrategy::StreamingList;
        Self {
            backoff: Backoff::new(&endpoint.source),
            endpoint,
            sink,
            version: None,
            streaming_list,
        }
    }

    pub async fn run(mut self) {
        // A list that works does not end a backoff that watches caused, or a watch that always fails would relist at speed.
        let mut list_failed = false;
        loop {
            let listed = match self.version {
                Some(_) => Ok(()),
                None => self.list().await,
            };
            if std::mem::replace(&mut list_failed, listed.is_err())
                && listed.is_ok()
                && self.version.is_some()
            {
                self.backoff.reset();
            }
            let (began, from) = (Instant::now(), self.version.clone());
            let result = match listed {
                Ok(()) => self.watch().await,
                failed => failed,
            };
            let lasted = began.elapsed()
                >= if result.is_ok() {
                    SOUND
                } else {
                    self.endpoint.source.patience.saturating_mul(2)
                };
            let sound = self.version.is_some() && (self.version != from || lasted);
            if sound {
                self.backoff.reset();
            }
            let at_least = match result {
                Ok(()) if sound => continue,
                Ok(()) => Duration::ZERO,
                Err((stage, fault)) => self.failed(stage, fault).await,
            };
            let pause = self.backoff.next().max(at_least);
            self.sink.during(sleep(pause)).await;
        }
    }

    /// Gives the pause that the server asked for.
    async fn failed(&mut self, stage: Stage, fault: Fault) -> Duration {
        let (code, retry_after) = (fault.code(), fault.retry_after());
        if self.version.is_none()
            && matches!(stage, Stage::Open | Stage::Read)
            && matches!(code, Some(400 | 422 | 500))
        {
            // This server, or its etcd, cannot stream a list.
            self.streaming_list = false;
        }
        if fault.needs_list() {
            self.version = None;
        }
        let mut error = self.endpoint.error(stage, fault);
        if code == Some(404) {
            error.cluster_scoped = self.sink.during(self.endpoint.has_needless_namespace()).await;
            self.endpoint.forget_discovery();
        }
        self.sink.report(error);
        retry_after
    }

    /// Each page goes into the cache before the next is asked for. A streamed list is only begun.
    async fn list(&mut self) -> Result<(), Failure> {
        self.sink
            .during(self.endpoint.discover())
            .await
            .map_err(|fault| (Stage::Discover, fault))?;
        self.sink.cache.begin_list();
        if self.streaming_list {
            return Ok(());
        }
        let (first, mut token) = (!self.sink.is_synced(), None);
        loop {
            let bytes = self
                .sink
                .during(self.endpoint.page(token, first))
                .await
                .map_err(|fault| (Stage::List, fault))?;
            self.sink.counters.heard();
            let page = Page::scan(&bytes).map_err(|error| (Stage::List, Fault::Garbled(error)))?;
            let version = page.version.ok_or((Stage::List, Fault::NoVersion))?;
            for item in &page.items {
                match item.build(
                    &bytes,
                    self.endpoint.detail.managed_fields,
                    Some(&self.endpoint.types),
                ) {
                    Ok(object) => {
                        let changes = self.sink.cache.listed(self.sink.shaped(object));
                        self.sink.deliver(changes).await;
                    }
                    Err(error) => self.skip(Stage::List, error),
                }
                tokio::task::coop::consume_budget().await;
            }
            token = page.token;
            if token.is_none() {
                self.version = Some(version);
                self.sink.end_list().await;
                return Ok(());
            }
        }
    }

    async fn watch(&mut self) -> Result<(), Failure> {
        let opened = self.sink.during(self.endpoint.watch(self.version.as_deref())).await;
        let mut body = opened.map_err(|fault| (Stage::Open, fault))?;
        self.sink.counters.heard();
        self.sink.counters.set_error(None);
        let quiet = match self.endpoint.source.config.timeout.unwrap_or(290) {
            // The server picks: up to an hour, unless it was started with other flags.
            0 => Duration::from_secs(3600) + GRACE,
            seconds => Duration::from_secs(seconds.into()) + GRACE,
        };
        // One timer for the whole watch: setting it for each event would cost more than reading the event.
        let mut alarm = pin!(sleep(quiet.min(self.endpoint.source.patience)));
        let (mut splitter, mut batch) = (Splitter::default(), Vec::with_capacity(BATCH));
        loop {
            let woken = self.sink.during(async {
                tokio::select! {
                    biased;
                    chunk = next_chunk(&mut body) => Some(chunk),
                    () = &mut alarm => None,
                }
            });
            let Some(chunk) = woken.await else {
                let limit =
                    if self.version.is_some() { quiet } else { self.endpoint.source.patience };
                let left = limit.saturating_sub(self.sink.counters.silence().unwrap_or_default());
                if left.is_zero() {
                    return Err((Stage::Read, Fault::Silent(limit)));
                }
                alarm.set(sleep(left));
                continue;
            };
            // An event that the end cuts short is sent again on the next watch.
            let Some(chunk) = chunk.map_err(|fault| (Stage::Read, fault))? else { return Ok(()) };
            splitter.push(chunk);
            let mut more = true;
            while more {
                let filled = self.fill(&mut batch, &mut splitter);
                if batch.len() > 1 {
                    self.sink.cache.warm(batch.iter().filter_map(Read::key));
                }
                for read in batch.drain(..) {
                    self.take(read).await.map_err(|fault| (Stage::Read, fault))?;
                }
                more = filled.map_err(|error| (Stage::Read, Fault::Garbled(error)))?;
            }
            // After the events, so that a subscriber's pause does not count as the server's silence.
            self.sink.counters.heard();
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Reads events until `batch` is full, and says whether it is. Those before an error stay in it.
    fn fill(&self, batch: &mut Vec<Read>, splitter: &mut Splitter) -> Result<bool, Error> {
        while batch.len() < BATCH {
            let Some(read) = self.next(splitter)? else { return Ok(false) };
            batch.push(read);
        }
        Ok(true)
    }

    fn next(&self, splitter: &mut Splitter) -> Result<Option<Read>, Error> {
        let read = |envelope: &Envelope<'_>, bytes: &[u8]| {
            let layout = envelope.object.as_ref();
            match envelope.open(
                bytes,
                self.endpoint.detail.managed_fields,
                Some(&self.endpoint.types),
            ) {
                Ok(Event::Bookmark(version))
                    if layout.is_some_and(|layout| layout.ends_initial_events(bytes)) =>
                {
                    Ok(Read::InitialEventsEnd(version))
                }
                Ok(event) => Ok(Read::Event(event)),
                // With no key, only a list can tell what the event was about.
                Err(error) if error.key().is_none() => Err(error),
                Err(error) => Ok(Read::Undecodable {
                    error,
                    version: layout
                        .and_then(|layout| layout.text(bytes, Meta::ResourceVersion))
                        .map(Into::into),
                    deleted: envelope.verb == b"\"DELETED\"",
                }),
            }
        };
        splitter.next(read)?.transpose()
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
                self.version = Some(
                    Some(version).filter(|version| !version.is_empty()).ok_or(Fault::NoVersion)?,
                );
                self.sink.end_list().await;
                return Ok(());
            }
            Read::Event(Event::Bookmark(version)) | Read::InitialEventsEnd(version) => {
                self.advance(&version);
                return Ok(());
            }
            Read::Undecodable { error, version, deleted } => {
                self.advance(&version.unwrap_or_default());
                let changes = error.key().filter(|_| deleted).map(|key| self.sink.remove_key(key));
                self.skip(Stage::Read, error);
                changes.unwrap_or_default()
            }
        };
        self.sink.deliver(changes).await;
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
