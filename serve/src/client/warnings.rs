//! The server's `Warning` headers, each logged once.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use http::{HeaderMap, header};
use tracing::warn;

/// A warning can name an object, so there may be any number. Past this many, all are forgotten.
const REMEMBERED: usize = 10_000;

static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);

/// An extension of a request that holds secrets. It takes them out of the server's warnings.
#[derive(Clone)]
pub struct Redact(Arc<dyn Fn(&str) -> String + Send + Sync>);

impl Redact {
    /// `hide` gives what may be logged of a warning.
    pub fn new(hide: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self(Arc::new(hide))
    }
}

pub(super) fn log(headers: &HeaderMap, redact: Option<&Redact>) {
    for value in headers.get_all(header::WARNING) {
        for warning in texts(&String::from_utf8_lossy(value.as_bytes())) {
            let is_new = SEEN.lock().unwrap_or_else(PoisonError::into_inner).insert(&warning);
            if is_new {
                let warning = redact.map(|redact| redact.0(&warning)).unwrap_or(warning);
                warn!(warning, "the API server warns");
            }
        }
    }
}

#[derive(Default)]
struct Seen {
    hasher: RandomState,
    hashes: HashSet<u64>,
}

impl Seen {
    fn insert(&mut self, warning: &str) -> bool {
        if self.hashes.len() == REMEMBERED {
            self.hashes.clear();
        }
        self.hashes.insert(self.hasher.hash_one(warning))
    }
}

/// The texts in `299 - "one", 299 - "two"`. Other codes are a cache's, and not the server's.
fn texts(header: &str) -> Vec<String> {
    let (mut texts, mut rest) = (Vec::new(), header);
    while let Some((before, quoted)) = rest.split_once('"') {
        let (mut text, mut characters) = (String::new(), quoted.chars());
        while let Some(character) = characters.next().filter(|&c| c != '"') {
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        if before.trim_start_matches([',', ' ']).starts_with("299 ") {
            texts.push(text);
        }
        rest = characters.as_str();
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_the_text_of_each_of_the_servers_warnings() {
        assert_eq!(texts(r#"299 - "unknown field \"a,b\"""#), [r#"unknown field "a,b""#]);
        assert_eq!(texts(r#"299 - "a" "a date", 110 cache "stale", 299 - "é"#), ["a", "é"]);
        assert!(texts("299").is_empty());
    }

    #[test]
    fn endless_different_warnings_take_bounded_room() {
        let mut seen = Seen::default();
        assert!(seen.insert("a") && !seen.insert("a"));
        assert!((0..3 * REMEMBERED).all(|n| seen.insert(&n.to_string())));
        assert!(seen.hashes.len() <= REMEMBERED);
    }
}
