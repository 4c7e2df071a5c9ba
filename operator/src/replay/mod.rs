//! Runs a recording through the same cache, enqueue, queue and gate code as a live operator.
//!
//! `frames` cuts the stream up, `reader` says what each piece records, `server` plays the API
//! server's part for each watch, and `player` feeds the pipelines and works them off.

mod frames;
mod player;
mod reader;
mod record;
mod server;
mod summary;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::{self, BufReader, Read, Write};
use std::time::SystemTime;

use self::frames::Fault;
use self::player::Player;
use self::reader::{Reader, Recorded};
pub(crate) use self::record::Record;
pub use self::summary::Summary;
use crate::text::{Escaped, counted, utf8_reader};
use crate::{Config, Operator};

/// What `keyq replay` does, for tests of your own configuration.
///
/// ```
/// use keyq_operator::{Config, Replay};
///
/// let config = Config::read("config", &b"spec: {crds: {pods: {apiTypes: {kind: Pod}}}}"[..])?;
/// let events = br#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","uid":"1"}}"#;
/// let mut lines = Vec::new();
/// Replay::new(&config).run("events", &events[..], &mut lines)?;
/// assert!(lines.starts_with(br#"{"outcome":"reconciled","resource":"pods","key":"a""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Replay<'a> {
    config: &'a Config,
    now: SystemTime,
    hold_after: Option<u64>,
    /// Whether each controller is handed objects that are gone.
    gone: Vec<bool>,
}

impl<'a> Replay<'a> {
    /// A replay whose clock stands still at the present.
    pub fn new(config: &'a Config) -> Self {
        Self::in_program(config, &Operator::new())
    }

    /// The same, for a program that has registered the code which `config` names.
    pub(crate) fn in_program(config: &'a Config, operator: &Operator) -> Self {
        let gone = config.controllers().map(|one| operator.hands_gone_to(one)).collect();
        Self { config, now: SystemTime::now(), hold_after: None, gone }
    }

    /// Stops the clock at another time.
    pub fn now(self, now: SystemTime) -> Self {
        Self { now, ..self }
    }

    /// Lets the events after the first `events` queue up, as behind a busy worker. Bookmarks and
    /// watch errors are not counted. A full queue that is set to `wait` ends the hold.
    pub fn hold_after(self, events: u64) -> Self {
        Self { hold_after: Some(events), ..self }
    }

    /// Plays the recording, called `name` in errors, and writes each outcome as a line of JSON.
    ///
    /// If the recording is malformed, everything before the fault is still worked off and written.
    pub fn run(
        &self,
        name: &str,
        recording: impl Read,
        output: impl Write,
    ) -> Result<Summary, ReplayError> {
        let mut summary = Summary::default();
        self.play(name, recording, &mut JsonLines(output), &mut summary).map(|()| summary)
    }

    pub(crate) fn play(
        &self,
        name: &str,
        recording: impl Read,
        audience: &mut dyn Audience,
        summary: &mut Summary,
    ) -> Result<(), ReplayError> {
        let audience = RefCell::new(audience);
        let unwritten = Cell::new(None);
        let mut player =
            Player::new(self, summary, |record| audience.borrow_mut().outcome(record))?;
        let tapped = Tap {
            input: recording,
            bytes: 0,
            before_read: |bytes| {
                let told = audience.borrow_mut().reading(bytes);
                told.map_err(|error| unwritten.set(Some(error)))
                    .map_err(|()| io::ErrorKind::Other.into())
            },
        };
        let mut first_skipped = None;
        let read = || -> Result<(), Stop> {
            let text = utf8_reader(tapped).map_err(|error| Fault::unreadable(1, &error))?;
            let mut reader = Reader::new(BufReader::with_capacity(64 << 10, text));
            while let Some(recorded) = reader.next()? {
                match recorded {
                    Recorded::Event(event) => {
                        if let Some(Fault { line, message }) = player.play(&event)? {
                            first_skipped.get_or_insert(line);
                            let (name, message) = (Escaped(name), Escaped(&message));
                            audience.borrow_mut().note(&format!("{name}:{line}: error: {message}"));
                        }
                    }
                    Recorded::Bare { line } => audience.borrow_mut().note(&format!(
                        "{}:{line}: warning: bare objects cannot show a deletion, so one is replayed as an update; record with --output-watch-events",
                        Escaped(name)
                    )),
                    Recorded::Bookmark => player.summary.bookmarks += 1,
                    Recorded::WatchError { line, message } => {
                        player.summary.watch_errors += 1;
                        let (name, message) = (Escaped(name), Escaped(&message));
                        audience.borrow_mut().note(&format!(
                            "{name}:{line}: warning: the recorded watch failed here, so events may be missing: {message}"
                        ));
                    }
                }
            }
            Ok(())
        }();
        let fault = match (unwritten.take(), read) {
            (Some(error), _) | (None, Err(Stop::Output(error))) => {
                return Err(ReplayError(Cause::Output(error)));
            }
            (None, Err(Stop::Input(fault))) => Some(fault),
            (None, Ok(())) => first_skipped.map(|line| {
                let skipped = counted(player.summary.undecodable, "event");
                Fault {
                    line,
                    message: format!("{skipped} could not be decoded, starting with this one"),
                }
            }),
        };
        player.finish().map_err(|error| ReplayError(Cause::Output(error)))?;
        fault.map_or(Ok(()), |fault| Err(ReplayError(Cause::Input(name.to_owned(), fault))))
    }
}

/// Whoever is shown the replay.
pub(crate) trait Audience {
    fn outcome(&mut self, record: Record) -> io::Result<()>;

    /// More input is about to be read, which may block. This many bytes have been read so far.
    fn reading(&mut self, bytes: u64) -> io::Result<()>;

    /// Something to know that is not an outcome.
    fn note(&mut self, _text: &str) {}
}

struct JsonLines<W>(W);

impl<W: Write> Audience for JsonLines<W> {
    fn outcome(&mut self, record: Record) -> io::Result<()> {
        record.write_json(&mut self.0)
    }

    fn reading(&mut self, _: u64) -> io::Result<()> {
        self.0.flush()
    }
}

struct Tap<R, F> {
    input: R,
    bytes: u64,
    before_read: F,
}

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Tap<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.before_read)(self.bytes)?;
        self.input.read(buffer).inspect(|&read| self.bytes += read as u64)
    }
}

enum Stop {
    Input(Fault),
    Output(io::Error),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Input(fault)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Why a replay stopped early. For a fault in the recording it prints `NAME:LINE: error: CAUSE`.
#[derive(Debug)]
pub struct ReplayError(Cause);

#[derive(Debug)]
enum Cause {
    Build(keyq_kube::BuildError),
    Input(String, Fault),
    Output(io::Error),
}

impl ReplayError {
    /// The line of the recording that is at fault, if one is.
    pub fn line(&self) -> Option<usize> {
        if let Cause::Input(_, fault) = &self.0 { Some(fault.line) } else { None }
    }

    /// The failure to write, if that is what this is.
    pub(crate) fn into_output(self) -> Result<io::Error, Self> {
        if let Cause::Output(error) = self.0 { Ok(error) } else { Err(self) }
    }
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Build(error) => write!(f, "error: {}", Escaped(&error.to_string())),
            Cause::Input(name, Fault { line, message }) => {
                write!(f, "{}:{line}: error: {}", Escaped(name), Escaped(message))
            }
            Cause::Output(error) => write!(f, "error: cannot write an outcome: {error}"),
        }
    }
}

impl std::error::Error for ReplayError {}
