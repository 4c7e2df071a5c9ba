//! Finds the events in a watch's chunks. An event that lies within one chunk is scanned where it is.

use bytes::{Buf, Bytes};

use super::event::Envelope;
use crate::object::{Error, scan::Scanner};

/// An API server sends no object of more than a few megabytes.
const LONGEST_EVENT: usize = 256 << 20;
/// A larger buffer is given back after its event.
const KEPT_BUFFER: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Splitter {
    /// The start of an event that began in an earlier chunk.
    begun: Vec<u8>,
    /// Whether that event goes on after a newline.
    indented: bool,
    chunk: Bytes,
}

impl Splitter {
    /// Call this once `next` has given `None`.
    pub fn push(&mut self, chunk: Bytes) {
        self.chunk = chunk;
    }

    /// Gives the next whole event to `read`, with the bytes that its offsets refer to.
    pub fn next<T>(
        &mut self,
        read: impl FnOnce(&Envelope<'_>, &[u8]) -> T,
    ) -> Result<Option<T>, Error> {
        if self.begun.is_empty() {
            self.chunk.advance(self.chunk.len() - self.chunk.trim_ascii_start().len());
            if self.chunk.is_empty() {
                // Letting go of the chunk lets the connection reuse its buffer.
                self.chunk = Bytes::new();
                return Ok(None);
            }
            // A server ends each event with a newline, so with none this is only a beginning.
            if self.chunk.ends_with(b"}") || memchr::memrchr(b'\n', &self.chunk).is_some() {
                let mut scanner = Scanner::new(&self.chunk);
                match Envelope::scan(&mut scanner, &self.chunk) {
                    Ok(envelope) => {
                        let (event, end) = (read(&envelope, &self.chunk), scanner.at);
                        self.chunk.advance(end);
                        return Ok(Some(event));
                    }
                    Err(syntax) if !syntax.truncated => return Err(syntax.into()),
                    Err(_) => {}
                }
            }
            self.begun.extend_from_slice(&std::mem::take(&mut self.chunk));
            return Ok(None);
        }

        while !self.chunk.is_empty() {
            let newline = memchr::memchr(b'\n', &self.chunk);
            // After a line that did not end the event, it is an indented one: take all there is, not line by line.
            let taken = newline.filter(|_| !self.indented).map_or(self.chunk.len(), |at| at + 1);
            self.begun.extend_from_slice(&self.chunk[..taken]);
            self.chunk.advance(taken);
            if self.begun.len() > LONGEST_EVENT {
                return Err(Error::invalid(None, "a watch event is larger than 256 MiB"));
            }
            if newline.is_none() && !self.begun.ends_with(b"}") {
                break;
            }
            let mut scanner = Scanner::new(&self.begun);
            match Envelope::scan(&mut scanner, &self.begun) {
                Ok(envelope) => {
                    let (event, rest) =
                        (read(&envelope, &self.begun), self.begun[scanner.at..].trim_ascii_start());
                    if !rest.is_empty() {
                        self.chunk = [rest, &self.chunk].concat().into();
                    }
                    self.indented = false;
                    self.begun.clear();
                    self.begun.shrink_to(KEPT_BUFFER);
                    return Ok(Some(event));
                }
                Err(syntax) if !syntax.truncated => return Err(syntax.into()),
                Err(_) => self.indented |= newline.is_some(),
            }
        }
        self.chunk = Bytes::new();
        Ok(None)
    }
}
