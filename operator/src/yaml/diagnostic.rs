//! What the loader has to say about a file, and where.

use std::cell::RefCell;
use std::fmt;

use crate::text::{Escaped, nearest};

/// A position in a file. Both numbers start at 1; line 0 means the file as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// One error or warning about a configuration.
///
/// It prints as `FILE:LINE:COLUMN: error: MESSAGE`, with the suggestion, if any, on the same line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    file: String,
    place: Place,
    warning: bool,
    message: String,
    help: Option<String>,
}

impl Diagnostic {
    /// Whether this stops the configuration from loading. A warning does not.
    pub fn is_error(&self) -> bool {
        !self.warning
    }

    /// The line, counted from 1, unless the whole file is meant.
    pub fn line(&self) -> Option<usize> {
        (self.place.line > 0).then_some(self.place.line)
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How to put it right.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    /// The alternate form, `{:#}`, adds colour.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Escaped(&self.file))?;
        if self.place.line > 0 {
            write!(f, ":{}:{}", self.place.line, self.place.column)?;
        }
        let (word, colour) = match self.warning {
            true => ("warning", anstyle::AnsiColor::Yellow),
            false => ("error", anstyle::AnsiColor::Red),
        };
        let style = if f.alternate() { colour.on_default().bold() } else { anstyle::Style::new() };
        write!(f, ": {style}{word}{style:#}: {}", Escaped(&self.message))?;
        match &self.help {
            Some(help) => write!(f, "; {}", Escaped(help)),
            None => Ok(()),
        }
    }
}

/// Collects the diagnostics of one file while it is read.
pub(crate) struct Report {
    file: String,
    found: RefCell<Vec<Diagnostic>>,
}

impl Report {
    pub(crate) fn new(file: impl Into<String>) -> Self {
        Self { file: file.into(), found: RefCell::default() }
    }

    pub(crate) fn error(&self, place: Place, message: impl fmt::Display) -> Hint<'_> {
        self.push(place, false, message.to_string())
    }

    pub(crate) fn warn(&self, place: Place, message: impl fmt::Display) -> Hint<'_> {
        self.push(place, true, message.to_string())
    }

    fn push(&self, place: Place, warning: bool, message: String) -> Hint<'_> {
        let mut found = self.found.borrow_mut();
        found.push(Diagnostic { file: self.file.clone(), place, warning, message, help: None });
        Hint { report: self, index: found.len() - 1 }
    }

    /// Runs `read`, and makes warnings of its errors, each with `fate` added. Then there is no result.
    pub(crate) fn leniently<T>(&self, fate: &str, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.found.borrow().len();
        let mut result = read();
        for error in self.found.borrow_mut()[before..].iter_mut().filter(|one| one.is_error()) {
            (error.warning, result) = (true, None);
            error.message = format!("{}, {fate}", error.message);
        }
        result
    }

    /// Everything found, in file order. A fault inside an anchor is listed once, however often
    /// the anchor is used.
    pub(crate) fn finish(self) -> Vec<Diagnostic> {
        let mut found = self.found.into_inner();
        found.sort();
        found.dedup();
        found
    }
}

/// A diagnostic that has been recorded, and can still be given a suggestion.
pub(crate) struct Hint<'a> {
    report: &'a Report,
    index: usize,
}

impl Hint<'_> {
    pub(crate) fn help(self, help: impl fmt::Display) {
        self.report.found.borrow_mut()[self.index].help = Some(help.to_string());
    }

    /// Suggests the candidate that `word` may be a slip for, or else lists them.
    pub(crate) fn suggest<'c>(self, word: &str, candidates: impl IntoIterator<Item = &'c str>) {
        let candidates: Vec<_> = candidates.into_iter().collect();
        match nearest(word, candidates.iter().copied()) {
            Some(near) => self.help(format_args!("did you mean `{near}`?")),
            None if candidates.is_empty() => {}
            None => self.help(format_args!("expected one of: {}", candidates.join(", "))),
        }
    }
}
