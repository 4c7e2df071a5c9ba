//! What an add is told, and what it tells.

/// What became of an add. Where it was not accepted, its payload comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Added<P = ()> {
    /// It made a new item, or set a timer that was not set.
    Queued {
        /// The item's EventID: 0 unless it is an event.
        event_id: u64,
    },
    /// It joined the pending coalescing item, or the timer that was set.
    Coalesced,
    /// There was no slot for it.
    Refused(Option<P>),
    /// The queue is shut down.
    ShutDown(Option<P>),
}

impl<P> Added<P> {
    /// Whether the add was queued or coalesced.
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Queued { .. } | Self::Coalesced)
    }

    /// The payload of an add that was not accepted.
    ///
    /// ```
    /// let queue = keyq::Queue::<String, u32>::new();
    /// queue.shutdown();
    /// assert_eq!(queue.add_event("a", 7).into_payload(), Some(7));
    /// ```
    pub fn into_payload(self) -> Option<P> {
        match self {
            Self::Refused(payload) | Self::ShutDown(payload) => payload,
            Self::Queued { .. } | Self::Coalesced => None,
        }
    }
}

/// The lane in which an item waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "camelCase"))]
pub enum Priority {
    /// Served when the others are empty, and for its share.
    Low = 0,
    /// Served when the high lane is empty, and for its share.
    #[default]
    Normal = 1,
    /// Served first.
    High = 2,
}

impl Priority {
    /// Every lane, highest first.
    pub const ALL: [Self; 3] = [Self::High, Self::Normal, Self::Low];

    /// The lane in the two lowest bits.
    #[inline(always)]
    pub(crate) fn from_bits(bits: u64) -> Self {
        match bits & 3 {
            0 => Self::Low,
            1 => Self::Normal,
            _ => Self::High,
        }
    }
}

/// How full the queue is, for the judgement given to [`Offer::admit`](crate::Offer::admit).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pressure {
    /// The slots in use before this add.
    pub depth: usize,
    /// Whether the capacity or the limit per key is reached. If not, only the threshold is.
    ///
    /// A free slot that is meant for a waiting producer counts as taken here.
    pub at_limit: bool,
    /// Whether the limit per key is reached.
    pub key_at_limit: bool,
}
