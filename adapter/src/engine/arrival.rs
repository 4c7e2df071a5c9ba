//! An event between its watch and the queue.

use keyq::Priority;

use super::{Marks, Subject};
use crate::{Cause, Sentinels, object::Object};

/// One event for one primary, on its way to the queue.
pub(crate) struct Arrival<'a> {
    pub cause: Cause,
    pub sentinels: Sentinels,
    pub marks: Marks,
    pub lane: Priority,
    /// It takes no slot, and so is never shed.
    pub forced: bool,
    pub respects_backoff: bool,
    /// The version before an update that must not end a backoff if only its status differs.
    pub status_only_since: Option<&'a Object>,
    /// An item of its own.
    pub event: bool,
    /// It tells of no change, and so coalesces in any box.
    pub changeless: bool,
}

impl Arrival<'_> {
    #[inline]
    pub fn new(cause: Cause, sentinels: Sentinels) -> Self {
        let owed = cause != Cause::Update && sentinels.is_empty();
        Self {
            cause,
            sentinels,
            marks: if owed { Marks::of(cause) } else { Marks::default() },
            lane: Priority::Normal,
            forced: false,
            respects_backoff: false,
            status_only_since: None,
            event: false,
            changeless: false,
        }
    }

    pub fn detached(self) -> Arrival<'static> {
        let Self {
            cause, sentinels, marks, lane, forced, respects_backoff, event, changeless, ..
        } = self;
        Arrival {
            cause,
            sentinels,
            marks,
            lane,
            forced,
            respects_backoff,
            status_only_since: None,
            event,
            changeless,
        }
    }

    #[inline]
    pub fn subject<'a>(&'a self, key: &'a str) -> Subject<'a> {
        Subject::event(key, self.cause, &self.sentinels)
    }
}
