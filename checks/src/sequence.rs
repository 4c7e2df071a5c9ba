//! Scripts against the model, on a queue of plain numbers.

pub use keyq_spec::sequence::shrink;
use keyq_spec::sequence::{Failure, Log, check, compare_on};

use crate::script::{Script, Settings};
use crate::subject::Types;

/// Runs `script`, and returns what happened.
///
/// # Panics
/// If the queue and the model disagree, with the shortest script found that still shows it.
pub fn assert_agrees(script: &Script) -> Log {
    check(&Types::plain(), script)
        .unwrap_or_else(|failure| panic!("the queue left the model:\n{failure}\n"))
}

/// Runs `script` against a queue with `actual` settings, which differ only to show that checks fail.
pub fn compare(script: &Script, actual: Settings) -> Result<Log, Box<Failure>> {
    compare_on(&Types::plain(), script, actual)
}
