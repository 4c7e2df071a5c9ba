//! Real threads record their calls, and a search looks for an order in which the model agrees.
//!
//! The queue is not quite linearizable. [`overlap`] says what is allowed beyond that, and it allows
//! nothing for a call that overlaps no other.

mod order;
pub mod overlap;
mod plan;
mod record;
mod search;

use std::fmt;

use keyq::Stats;

pub use self::plan::Plan;
pub use self::search::{Grade, MOST_STATES};
use crate::script::{Answer, Op, Settings};

#[derive(Clone, Debug)]
pub struct Call {
    pub thread: usize,
    /// Ticks of one counter, taken before and after the call. A batch is listed as its single calls,
    /// which all have the same ticks.
    pub start: u64,
    pub end: u64,
    pub op: Op,
    pub answer: Answer,
}

impl Call {
    fn overlaps(&self, other: &Self) -> bool {
        self.start != other.start && self.start < other.end && other.start < self.end
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { thread, start, end, op, answer } = self;
        write!(f, "{start}..{end} thread {thread}: {op} -> {answer}")
    }
}

#[derive(Clone, Debug)]
pub struct History {
    pub settings: Settings,
    /// By start, and no more than 128.
    pub calls: Vec<Call>,
    /// The counters at the end.
    pub stats: Option<Stats>,
}

impl History {
    pub fn has_overlap(&self) -> bool {
        self.calls.windows(2).any(|pair| pair[0].overlaps(&pair[1]))
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.settings)?;
        self.calls.iter().try_for_each(|call| writeln!(f, "{call}"))?;
        self.stats.map_or(Ok(()), |stats| write!(f, "{stats:?}"))
    }
}

/// Runs `plan` on real threads and grades what they saw.
///
/// # Panics
/// With the history, if no order of its calls is allowed. The last line says what was wrong.
pub fn assert_allowed(plan: &Plan) -> (History, Grade) {
    let history = plan.record();
    let grade = history.grade();
    if let Grade::Wrong(how) = &grade {
        panic!("no order of these calls is allowed:\n{history}\n{how}\n");
    }
    (history, grade)
}
