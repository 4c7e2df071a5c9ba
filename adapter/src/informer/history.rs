//! Reading a kind's past from the API server: its objects at one version, and the events since.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{
    WatchError,
    backoff::Backoff,
    error::{Fault, Stage},
    event::Event,
    pager::Pager,
    read::{self, Read},
    request::{Endpoint, next_chunk},
    stream::Splitter,
};
use crate::object::Object;

/// The server sends a bookmark two seconds before it ends a watch, so this is the shortest watch that gets one.
const WATCH_SECONDS: u32 = 3;
/// A server that ends such a watch after this much silence has nothing more to tell.
const AT_THE_END: Duration = Duration::from_secs(2);
/// One that is silent for this long is dead.
const SILENCE: Duration = Duration::from_secs(15);
/// A request is given up once it has failed this often, and for this long.
const PATIENCE: (u32, Duration) = (3, Duration::from_secs(30));

/// What the server still knows of a stretch of the past.
pub(crate) struct History {
    pub events: Vec<PastEvent>,
    /// The version up to which `events` has everything.
    pub reached: u64,
    /// Why the events stop short, if they do.
    pub broken: Option<WatchError>,
    /// The last version before the first of `events`.
    pub start: u64,
    /// The objects at that version. They are not asked for if nothing has happened.
    pub objects: Option<Result<Vec<Object>, WatchError>>,
}

pub(crate) struct PastEvent {
    pub version: u64,
    pub object: Object,
    pub deleted: bool,
}

type Wanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);

impl History {
    /// The history of the `wanted` keys from one version to at least another.
    ///
    /// The list is made at the latest version that will do. A server remembers the events of a quiet kind for longer than
    /// etcd keeps old versions, so `from` itself may be too old to list at.
    pub(super) async fn fetch(
        endpoint: &Endpoint,
        (from, to): (u64, u64),
        wanted: Wanted<'_>,
    ) -> Self {
        let mut history =
            Self { events: Vec::new(), reached: from, broken: None, start: from, objects: None };
        let mut tries = Tries::new(endpoint);
        while history.reached < to && history.broken.is_none() {
            let before = history.reached;
            let fault = match history.watch(endpoint, to, wanted).await {
                // `to` may be the version of a list, which counts writes to every kind. Then no event reaches it.
                Ok(silent_for) if silent_for >= AT_THE_END => break,
                _ if history.reached > before => {
                    tries = Tries::new(endpoint);
                    continue;
                }
                Ok(_) => Fault::EndedAtOnce,
                Err(fault) => fault,
            };
            history.broken = tries.pause(Stage::Read, fault).await.err();
        }
        let first = history.events.first().map(|event| event.version.saturating_sub(1));
        history.start = first.unwrap_or(history.reached).max(from);
        if first.is_some() || history.broken.is_some() {
            tries = Tries::new(endpoint);
            history.objects = Some(loop {
                match list(endpoint, history.start, wanted).await {
                    Ok(objects) => break Ok(objects),
                    Err(fault) => {
                        let Err(error) = tries.pause(Stage::List, fault).await else { continue };
                        break Err(error);
                    }
                }
            });
        }
        history
    }

    /// Reads one short watch, until it ends or gets as far as `to`. It says how long the server had then been silent.
    async fn watch(
        &mut self,
        endpoint: &Endpoint,
        to: u64,
        wanted: Wanted<'_>,
    ) -> Result<Duration, Fault> {
        endpoint.discover().await?;
        let from = self.reached.to_string();
        let mut body = endpoint.watch(Some(&from), WATCH_SECONDS).await?.into_body();
        let (mut splitter, mut batch, mut heard) =
            (Splitter::default(), Vec::new(), Instant::now());
        while self.reached < to {
            let chunk = timeout(SILENCE, next_chunk(&mut body)).await;
            let Some(chunk) = chunk.map_err(|_| Fault::Silent(SILENCE))?? else { break };
            splitter.push(chunk);
            let mut more = true;
            while more {
                let filled = read::fill(endpoint, &mut batch, &mut splitter);
                batch.drain(..).try_for_each(|read| self.take(read, wanted))?;
                more = filled.map_err(Fault::Garbled)?;
            }
            heard = Instant::now();
        }
        Ok(heard.elapsed())
    }

    fn take(&mut self, read: Read, wanted: Wanted<'_>) -> Result<(), Fault> {
        let number = |version: &str| version.parse().unwrap_or(self.reached);
        let (object, deleted) = match read {
            Read::Event(Event::Added(object) | Event::Modified(object)) => (object, false),
            Read::Event(Event::Deleted(last)) => (last, true),
            Read::Event(Event::Error(status)) => return Err(Fault::Refused(status)),
            Read::Event(Event::Bookmark(version))
            | Read::InitialEventsEnd(version)
            | Read::Undecodable { version: Some(version), .. } => {
                self.reached = number(&version);
                return Ok(());
            }
            Read::Undecodable { .. } => return Ok(()),
        };
        self.reached = number(object.resource_version());
        if wanted(object.key()) {
            self.events.push(PastEvent { version: self.reached, object, deleted });
        }
        Ok(())
    }
}

async fn list(endpoint: &Endpoint, at: u64, wanted: Wanted<'_>) -> Result<Vec<Object>, Fault> {
    let (mut pager, mut objects) = (Pager::at(endpoint, at), Vec::new());
    while let Some(items) = pager.next(endpoint).await? {
        objects.extend(items.objects(endpoint).flatten().filter(|object| wanted(object.key())));
    }
    // A server that is not built on Kubernetes' own library may answer with the present.
    if pager.into_version() == at.to_string() { Ok(objects) } else { Err(Fault::NoPast) }
}

/// A run of failures.
struct Tries<'a> {
    endpoint: &'a Endpoint,
    backoff: Backoff,
    began: Instant,
    failures: u32,
}

impl<'a> Tries<'a> {
    fn new(endpoint: &'a Endpoint) -> Self {
        let backoff = Backoff::new(&endpoint.source);
        Self { endpoint, backoff, began: Instant::now(), failures: 0 }
    }

    /// Waits for the next try, or gives the error if there is to be none.
    async fn pause(&mut self, stage: Stage, fault: Fault) -> Result<(), WatchError> {
        self.failures += 1;
        let is_final = fault.needs_list()
            || matches!(fault.code(), Some(400 | 403 | 422))
            || self.failures >= PATIENCE.0 && self.began.elapsed() >= PATIENCE.1;
        let pause = self.backoff.after(&fault);
        let error = self.endpoint.error(stage, fault);
        if is_final {
            return Err(error);
        }
        tracing::warn!(%error, "cannot read the history yet");
        sleep(pause).await;
        Ok(())
    }
}
