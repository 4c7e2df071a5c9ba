//! An item that has started.

use super::entry::Entry;
use super::node::{Header, Node};
use crate::Priority;
use crate::parts::epoch::Guard;
use crate::parts::ptr::Ptr;
use crate::sync::Relaxed;

const SEAT_SHIFT: u32 = 48;
const MARKS_SHIFT: u32 = 56;

/// It keeps its entry and its node alive (rule 1), and is used only while its core is.
///
/// It is two words, so that it is passed in registers. The rest is in the node, whose note nobody
/// writes while it runs.
pub(crate) struct Running<K, P> {
    pub(super) entry: Ptr<Entry<K, P>>,
    /// The node's address or zero, the participant's number modulo 256, and the marks for what follows.
    word: u64,
}

// SAFETY: it shares the key and owns the payload (rule 3).
unsafe impl<K: Send + Sync, P: Send> Send for Running<K, P> {}
// SAFETY: `&self` gives out `&K` and `&P`, and otherwise only reads.
unsafe impl<K: Sync, P: Sync> Sync for Running<K, P> {}

impl<K, P> Running<K, P> {
    #[inline(always)]
    pub(super) fn new(
        entry: Ptr<Entry<K, P>>,
        node: Option<Ptr<Node<P>>>,
        guard: &Guard<'_>,
    ) -> Self {
        Self {
            entry,
            word: node.map_or(0, Ptr::bits) | u64::from(guard.number as u8) << SEAT_SHIFT,
        }
    }

    #[inline(always)]
    pub(super) fn node(&self) -> Option<&Node<P>> {
        // SAFETY: the entry keeps the node until a verdict consumes `self`.
        unsafe { Ptr::<Node<P>>::from_bits(self.word).map(|node| &*node.raw()) }
    }

    #[inline(always)]
    pub(super) fn note(&self) -> Header {
        self.node().map_or_else(Header::default, |node| node.note.get())
    }

    /// A participant that the worker has had lately, and so is unlikely to share. It exists already, so the last
    /// handle's mark reaches it.
    #[inline(always)]
    pub(crate) fn participant(&self) -> usize {
        usize::from((self.word >> SEAT_SHIFT) as u8)
    }

    #[inline(always)]
    pub(crate) fn key(&self) -> &K {
        &self.entry.key
    }

    #[inline(always)]
    pub(crate) fn payload(&self) -> Option<&P> {
        // SAFETY: this is the node's work.
        self.node().and_then(|node| unsafe { node.payload() })
    }

    #[inline(always)]
    pub(crate) fn event_id(&self) -> u64 {
        self.note().value
    }

    pub(crate) fn lane(&self) -> Priority {
        self.note().lane
    }

    pub(crate) fn marks(&self) -> u8 {
        self.note().marks
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.node().map_or(0, |node| node.attempts.load(Relaxed))
    }

    /// Adds marks for the retry or the requeue.
    pub(crate) fn mark(&mut self, marks: u8) {
        self.word |= u64::from(marks) << MARKS_SHIFT;
    }

    pub(super) fn new_marks(&self) -> u8 {
        (self.word >> MARKS_SHIFT) as u8
    }
}
