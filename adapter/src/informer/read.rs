//! Turns the bytes of a watch into events, a batch at a time.

use super::{
    cache::BATCH,
    event::{Envelope, Event},
    request::Endpoint,
    stream::Splitter,
};
use crate::object::{Error, Meta};

/// What the task needs of an event once its bytes are gone.
pub(super) enum Read {
    Event(Event),
    InitialEventsEnd(String),
    Undecodable { error: Error, version: Option<String>, deleted: bool },
}

impl Read {
    /// The key of an object that is most likely in the cache.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Event(Event::Modified(object) | Event::Deleted(object)) => Some(object.key()),
            _ => None,
        }
    }
}

/// Reads events until `batch` is full, and says whether it is. Those before an error stay in it.
#[inline]
pub(super) fn fill(
    endpoint: &Endpoint,
    batch: &mut Vec<Read>,
    splitter: &mut Splitter,
) -> Result<bool, Error> {
    while batch.len() < BATCH {
        let Some(read) = next(endpoint, splitter)? else { return Ok(false) };
        batch.push(read);
    }
    Ok(true)
}

#[inline]
fn next(endpoint: &Endpoint, splitter: &mut Splitter) -> Result<Option<Read>, Error> {
    let read = |envelope: &Envelope<'_>, bytes: &[u8]| {
        let layout = envelope.object.as_ref();
        match envelope.open(bytes, endpoint.detail.managed_fields, Some(&endpoint.types)) {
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
