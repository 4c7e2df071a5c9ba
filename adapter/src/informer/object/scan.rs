//! A scanner that checks the whole JSON grammar and builds nothing.
//!
//! It does not recurse, so nesting has no limit. It leaves UTF-8 to whoever turns the bytes into text: that way a bad
//! byte spoils one object, not the list around it.

use std::{borrow::Cow, ops::Range};

use super::stops::{Window, next_stop};

/// Where the grammar was broken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Syntax {
    pub offset: usize,
    pub expected: &'static str,
    pub truncated: bool,
}

type Scan<T> = Result<T, Syntax>;

/// A position in some JSON.
pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// The next byte that is not white space. The scanner stops in front of it.
    #[inline]
    pub fn peek(&mut self) -> Scan<u8> {
        let (byte, at) = token(self.bytes, self.at).ok_or_else(|| cut_short(self.bytes))?;
        self.at = at;
        Ok(byte)
    }

    /// Passes over one value of any kind.
    #[inline]
    pub fn value(&mut self) -> Scan<Range<usize>> {
        let first = self.peek()?;
        let start = self.at;
        let end = if first == b'"' {
            string(self.bytes, start + 1, next_stop)
        } else {
            value(self.bytes, start)
        };
        self.at = end.map_err(|(at, expected)| self.fault(at, expected))?;
        Ok(start..self.at)
    }

    /// Enters a map, and says whether it has a first member.
    #[inline]
    pub fn enter_map(&mut self) -> Scan<bool> {
        self.expect(b'{', "`{`")?;
        Ok(!self.accept(b'}')?)
    }

    /// Reads a member's name and its colon.
    #[inline]
    pub fn name(&mut self) -> Scan<Cow<'a, [u8]>> {
        self.expect(b'"', NAME)?;
        let start = self.at;
        let plain = next_stop(self.bytes, start);
        let name = if self.bytes.get(plain) == Some(&b'"') {
            self.at = plain + 1;
            Cow::Borrowed(&self.bytes[start..plain])
        } else {
            self.at = string(self.bytes, plain, next_stop)
                .map_err(|(at, expected)| self.fault(at, expected))?;
            let text = String::from_utf8_lossy(&self.bytes[start..self.at - 1]);
            Cow::Owned(unescape(&text).into_owned().into_bytes())
        };
        self.expect(b':', "`:`")?;
        Ok(name)
    }

    /// After a member's value, says whether another member follows.
    #[inline]
    pub fn next_member(&mut self) -> Scan<bool> {
        if self.accept(b',')? { Ok(true) } else { self.expect(b'}', "`,` or `}`").map(|()| false) }
    }

    /// Enters a list, and says whether it has a first item.
    pub fn enter_list(&mut self) -> Scan<bool> {
        self.expect(b'[', "`[`")?;
        Ok(!self.accept(b']')?)
    }

    /// After an item, says whether another follows.
    pub fn next_item(&mut self) -> Scan<bool> {
        if self.accept(b',')? { Ok(true) } else { self.expect(b']', "`,` or `]`").map(|()| false) }
    }

    /// Checks that only white space is left.
    pub fn end(&self) -> Scan<()> {
        token(self.bytes, self.at).map_or(Ok(()), |(_, at)| Err(self.fault(at, "nothing more")))
    }

    #[inline]
    fn accept(&mut self, byte: u8) -> Scan<bool> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline]
    fn expect(&mut self, byte: u8, expected: &'static str) -> Scan<()> {
        if self.accept(byte)? { Ok(()) } else { Err(self.fault(self.at, expected)) }
    }

    #[cold]
    fn fault(&self, offset: usize, expected: &'static str) -> Syntax {
        if offset < self.bytes.len() {
            Syntax { offset, expected, truncated: false }
        } else {
            cut_short(self.bytes)
        }
    }
}

#[cold]
fn cut_short(bytes: &[u8]) -> Syntax {
    Syntax { offset: bytes.len(), expected: "more", truncated: true }
}

const NAME: &str = "a name in quotes";

/// The offset after what was scanned; or where it went wrong, and what should have been there.
type Step = Result<usize, (usize, &'static str)>;

#[inline(always)]
fn token(bytes: &[u8], mut at: usize) -> Option<(u8, usize)> {
    loop {
        let byte = *bytes.get(at)?;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
            return Some((byte, at));
        }
        at += 1;
    }
}

/// `at` is inside the string, and `next_stop` is [`next_stop`] or its equal.
#[inline(always)]
fn string(bytes: &[u8], mut at: usize, mut next_stop: impl FnMut(&[u8], usize) -> usize) -> Step {
    loop {
        at = next_stop(bytes, at);
        match bytes.get(at) {
            Some(b'"') => return Ok(at + 1),
            Some(b'\\') => match bytes.get(at + 1) {
                Some(b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => at += 2,
                Some(b'u') => at = hex_digits(bytes, at + 2)?,
                _ => return Err((at + 1, "an escape")),
            },
            _ => return Err((at, "a closing quote")),
        }
    }
}

#[cold]
fn hex_digits(bytes: &[u8], at: usize) -> Step {
    let wrong = (at..at + 4).find(|&at| !bytes.get(at).is_some_and(u8::is_ascii_hexdigit));
    wrong.map_or(Ok(at + 4), |at| Err((at, "a hexadecimal digit")))
}

#[inline]
fn digits(bytes: &[u8], start: usize) -> Step {
    let mut at = start;
    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    if at > start { Ok(at) } else { Err((at, "a digit")) }
}

#[inline]
fn number(bytes: &[u8], mut at: usize) -> Step {
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(bytes, at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits(bytes, at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[inline(always)]
fn word(bytes: &[u8], at: usize, word: &'static str) -> Step {
    let rest = &bytes[at..];
    if rest.starts_with(word.as_bytes()) {
        return Ok(at + word.len());
    }
    Err((
        at + rest.iter().zip(word.bytes()).take_while(|&(&found, wanted)| found == wanted).count(),
        word,
    ))
}

fn value(bytes: &[u8], mut at: usize) -> Step {
    // One bit per open container, set for a map, under a leading 1. Every 63 levels the word moves to `outer`.
    let mut open = 1_u64;
    let mut outer = Vec::new();
    let mut named = false;
    let mut window = Window::EMPTY;
    macro_rules! next {
        () => {{
            match bytes.get(at) {
                Some(&byte) if byte > b' ' => byte,
                _ => {
                    std::hint::cold_path();
                    let byte;
                    (byte, at) = token(bytes, at).ok_or((bytes.len(), ""))?;
                    byte
                }
            }
        }};
    }
    loop {
        if named {
            if next!() != b'"' {
                return Err((at, NAME));
            }
            at = string(bytes, at + 1, |bytes, at| window.next_stop(bytes, at))?;
            if next!() != b':' {
                return Err((at, "`:`"));
            }
            at += 1;
        }
        let first = next!();
        if first == b'"' {
            at = string(bytes, at + 1, |bytes, at| window.next_stop(bytes, at))?;
        } else if first == b'{' || first == b'[' {
            at += 1;
            // In ASCII each closing bracket is two after its opening one.
            if next!() != first + 2 {
                if open >> 63 == 1 {
                    outer.push(std::mem::replace(&mut open, 1));
                }
                named = first == b'{';
                open = open << 1 | u64::from(named);
                continue;
            }
            at += 1;
        } else {
            at = match first {
                b'-' | b'0'..=b'9' => number(bytes, at)?,
                b't' => word(bytes, at, "true")?,
                b'f' => word(bytes, at, "false")?,
                b'n' => word(bytes, at, "null")?,
                _ => return Err((at, "a value")),
            };
        }
        loop {
            if open == 1 {
                match outer.pop() {
                    Some(word) => open = word,
                    None => return Ok(at),
                }
            }
            named = open & 1 == 1;
            let byte = next!();
            if byte == b',' {
                at += 1;
                break;
            }
            if byte != if named { b'}' } else { b']' } {
                return Err((at, if named { "`,` or `}`" } else { "`,` or `]`" }));
            }
            at += 1;
            open >>= 1;
        }
    }
}

/// The text of a checked string, given without its quotes. Half a surrogate pair becomes U+FFFD, as in Go.
#[inline]
pub(crate) fn unescape(raw: &str) -> Cow<'_, str> {
    if raw.as_bytes().contains(&b'\\') { Cow::Owned(unescape_all(raw)) } else { Cow::Borrowed(raw) }
}

fn unescape_all(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let unit = u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
                rest = &rest[6..];
                Some(unit)
            });
            text.extend(
                char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)),
            );
        } else {
            text.push(match rest.as_bytes()[1] {
                b'b' => '\u{8}',
                b'f' => '\u{c}',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                other => char::from(other),
            });
            rest = &rest[2..];
        }
    }
    text + rest
}
