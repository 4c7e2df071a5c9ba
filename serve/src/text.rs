//! Users' text on its way to a log or a terminal.

use std::fmt::{self, Write};

/// Prints text from a user on one line, with nothing in it that a terminal would obey.
#[allow(clippy::exhaustive_structs)]
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            let unseen = matches!(
                c,
                '\u{a0}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
                    | '\u{2066}'..='\u{2069}' | '\u{feff}'
            );
            match c.is_control() || unseen {
                true => write!(f, "{}", c.escape_default()),
                false => f.write_char(c),
            }
        })
    }
}
