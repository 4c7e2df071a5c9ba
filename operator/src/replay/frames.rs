//! Cuts a stream into JSON objects, holding one at a time. A list's items come out one by one.
//!
//! Only brackets and strings are followed here; serde_json judges the syntax.

use std::io::{BufRead, ErrorKind, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::text::excerpt;

const MAX_EVENT_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 128;
/// A missing bracket would swallow the rest of the file, so a frame's syntax is checked at this
/// size and whenever it has doubled.
const FIRST_CHECK: usize = 64 << 10;

/// What is wrong with a recording, and on which line.
#[derive(Debug)]
pub(super) struct Fault {
    pub(super) line: usize,
    pub(super) message: String,
}

impl Fault {
    pub(super) fn unreadable(line: usize, error: &std::io::Error) -> Self {
        Self { line, message: format!("cannot read the recording: {error}") }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// An object at the top level, or an item of a list or array.
    Whole,
    /// The members of a list that come before its `items`.
    ListHead,
    /// Those that come after.
    ListTail,
}

#[derive(Clone, Copy)]
enum Within {
    Array { line: usize },
    List { line: usize },
}

pub(super) struct Frames<R> {
    input: R,
    line: usize,
    within: Option<Within>,
    /// The latest frame.
    pub(super) json: Vec<u8>,
    /// The line that it starts on.
    pub(super) start: usize,
}

impl<R: BufRead> Frames<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, line: 1, within: None, json: Vec::new(), start: 1 }
    }

    pub(super) fn next(&mut self) -> Result<Option<Part>, Fault> {
        self.json.clear();
        let mut in_comment = false;
        loop {
            let line = self.line;
            self.start = line;
            let Some(&byte) = fill(&mut self.input, line)?.first() else {
                return match self.within {
                    None => Ok(None),
                    Some(Within::Array { line: start } | Within::List { line: start }) => {
                        let message = format!(
                            "the recording is cut off in the list that starts on line {start}"
                        );
                        Err(Fault { line, message })
                    }
                };
            };
            self.input.consume(1);
            match (byte, self.within) {
                (b'\n', _) => (self.line, in_comment) = (line + 1, false),
                _ if in_comment => {}
                // Also the bytes of a byte-order mark, which joining two files leaves in the
                // middle, and DOS's end-of-file mark.
                (b' ' | b'\t' | b'\r' | b',' | 0xEF | 0xBB | 0xBF | 0x1A, _) => {}
                (b'#', _) => in_comment = true,
                (b'/', _) if fill(&mut self.input, line)?.starts_with(b"/") => in_comment = true,
                (b'{', _) => return self.rest_of_object(b"{", Part::Whole).map(Some),
                (b'[', None) => self.within = Some(Within::Array { line }),
                (b']', Some(Within::Array { .. })) => self.within = None,
                (b']', Some(Within::List { .. })) => {
                    let tail = self.rest_of_object(br#"{"items":[]"#, Part::ListTail)?;
                    self.within = None;
                    return Ok(Some(tail));
                }
                _ => return Err(self.not_an_object(byte)),
            }
        }
    }

    pub(super) fn is_in_array(&self) -> bool {
        self.within.is_some()
    }

    fn not_an_object(&mut self, first: u8) -> Fault {
        let mut found = vec![first];
        // The fault is known already; this only finds more of the line to show.
        let _ = self.input.by_ref().take(400).read_until(b'\n', &mut found);
        let message = format!(
            "expected a JSON object, but found `{}`; record with `kubectl get KIND --watch \
             --output-watch-events -o json`",
            excerpt(String::from_utf8_lossy(&found).trim_end())
        );
        Fault { line: self.line, message }
    }

    fn rest_of_object(&mut self, opening: &[u8], part: Part) -> Result<Part, Fault> {
        self.json.extend_from_slice(opening);
        let (mut depth, mut in_string, mut escaped) = (1, false, false);
        let mut next_check = FIRST_CHECK;
        let mut may_be_list = self.within.is_none();
        loop {
            let chunk = fill(&mut self.input, self.line)?;
            if chunk.is_empty() {
                self.check_so_far()?;
                let message = "the recording is cut off in the event that starts here".into();
                return Err(Fault { line: self.start, message });
            }
            let stop = chunk.iter().position(|&byte| {
                self.line += usize::from(byte == b'\n');
                match (in_string, byte) {
                    (true, b'\n') => return true,
                    (true, _) if escaped => escaped = false,
                    (true, b'\\') => escaped = true,
                    (_, b'"') => in_string = !in_string,
                    (false, b'{' | b'[') => {
                        depth += 1;
                        return depth > MAX_DEPTH || (may_be_list && depth == 2 && byte == b'[');
                    }
                    (false, b'}' | b']') => depth -= 1,
                    _ => {}
                }
                depth == 0
            });
            let taken = stop.map_or(chunk.len(), |at| at + 1);
            self.json.extend_from_slice(&chunk[..taken]);
            self.input.consume(taken);

            if self.json.len() > MAX_EVENT_BYTES {
                return Err(self.over(format_args!("{} MiB", MAX_EVENT_BYTES >> 20)));
            } else if depth > MAX_DEPTH {
                return Err(self.over(format_args!("{MAX_DEPTH} levels of nesting")));
            } else if depth == 0 {
                return Ok(part);
            } else if stop.is_some() && !in_string && self.ends_at_items() {
                if self.close_list_head() {
                    return Ok(Part::ListHead);
                }
                may_be_list = false;
            } else if (stop.is_some() && in_string) || self.json.len() >= next_check {
                self.check_so_far()?;
                next_check = self.json.len() * 2;
            }
        }
    }

    fn ends_at_items(&self) -> bool {
        let key = self.json[..self.json.len() - 1].trim_ascii_end().strip_suffix(b":");
        key.is_some_and(|key| key.trim_ascii_end().ends_with(br#""items""#))
    }

    /// As for kubectl, `items` makes a list. Here it does not if another kind has been named.
    fn close_list_head(&mut self) -> bool {
        #[derive(Deserialize)]
        struct Head {
            kind: Option<String>,
        }
        self.json.extend_from_slice(b"]}");
        let head = serde_json::from_slice::<Head>(&self.json);
        let is_list = head.is_ok_and(|head| head.kind.is_none_or(|kind| kind.ends_with("List")));
        match is_list {
            true => self.within = Some(Within::List { line: self.start }),
            false => self.json.truncate(self.json.len() - 2),
        }
        is_list
    }

    fn over(&self, limit: std::fmt::Arguments<'_>) -> Fault {
        self.check_so_far().err().unwrap_or_else(|| Fault {
            line: self.start,
            message: format!("this event is over the limit of {limit}"),
        })
    }

    fn check_so_far(&self) -> Result<(), Fault> {
        // A number that stops at its sign or point is unfinished, not invalid.
        let whole = self.json.iter().rposition(|byte| !b"0123456789+-.eE".contains(byte));
        match serde_json::from_slice::<IgnoredAny>(&self.json[..whole.map_or(0, |at| at + 1)]) {
            Err(error) if !error.is_eof() => Err(self.malformed(&error)),
            _ => Ok(()),
        }
    }

    /// Places an error that serde_json found in the latest frame.
    pub(super) fn malformed(&self, error: &serde_json::Error) -> Fault {
        let cause = cause(error);
        let below = error.line().saturating_sub(1);
        let text = self.json.split(|&byte| byte == b'\n').nth(below).unwrap_or_default();
        if below > 0 && error.column() <= 1 && text.starts_with(b"{") {
            let message = "the event that starts here is cut off: the next begins before it ends";
            return Fault { line: self.start, message: message.into() };
        }
        // Column 0 is the line break that ends the line above.
        let line = self.start + below - usize::from(below > 0 && error.column() == 0);
        let message = match (self.json.ends_with(b"\n") && cause.starts_with("control"), line) {
            (true, _) if line + 1 == self.line => "this line is cut off inside a string".into(),
            (_, line) if line == self.start => {
                format!("not valid JSON: {cause}, at column {}", error.column())
            }
            _ => {
                format!("not valid JSON: {cause}, in the event that starts on line {}", self.start)
            }
        };
        Fault { line, message }
    }
}

/// serde_json's message, without the position that it appends.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}

fn fill(input: &mut impl BufRead, line: usize) -> Result<&[u8], Fault> {
    let unreadable = |error| Fault::unreadable(line, &error);
    loop {
        match input.fill_buf() {
            Ok([]) => return Ok(&[]),
            // The bytes are buffered now, so asking again reads nothing.
            Ok(_) => return input.fill_buf().map_err(unreadable),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(unreadable(error)),
        }
    }
}
