//! What other threads ask of an entry's turn, and how they post it.

use super::node::{Header, Item, Storage};
use super::state::Posted;
use super::{CachePlace, Entry, EntryRef, Running, State, Ticket, Timer};
use crate::parts::alarms::Expired;
use crate::parts::epoch::Guard;
use crate::raw::key_waiters::Registration;

/// How running work goes back.
#[derive(Clone, Copy)]
pub(in crate::raw) struct PutBack {
    pub(in crate::raw) now: u64,
    pub(in crate::raw) until: u64,
    /// It is a deferral, and no failure.
    pub(in crate::raw) deferred: bool,
}

pub(in crate::raw) enum Message<K, P> {
    /// The work has ended for good.
    Done(Running<K, P>),
    PutBack(Running<K, P>, PutBack),
    /// Sets the timer, unless it is set earlier and is not to be replaced.
    SetTimer {
        timer: Timer,
        replace: bool,
        now: u64,
    },
    CancelTimer,
    /// The entry's alarm has expired at this time.
    Expired(Expired<Entry<K, P>>, u64),
    /// A ticket that could not be used. It goes back to its lane unless it is void.
    Ticket(Ticket<K, P>),
    ResetAttempts,
    /// The entry has lost its place in the idle cache.
    Evict(CachePlace<K, P>),
    /// A producer starts or stops waiting at this key.
    Producer(Box<Registration>),
    /// Asks for nothing but a turn, which frees an idle entry, and calls producers for free slots.
    Check,
}

/// What an inbox holds.
pub(in crate::raw) enum Input<K, P> {
    Item(Item<P>),
    Message(Message<K, P>),
}

impl<K, P> Message<K, P> {
    #[inline(always)]
    pub(super) fn posted(&self) -> Posted {
        match self {
            Self::PutBack(work, _) => Posted::PutBack((work.event_id() == 0).then(|| work.lane())),
            Self::SetTimer { .. } => Posted::Timer(true),
            Self::CancelTimer => Posted::Timer(false),
            _ => Posted::Nothing,
        }
    }
}

impl<P> Item<P> {
    #[inline(always)]
    pub(super) fn posted(&self) -> Posted {
        let Header { event_id, lane, .. } = self.header();
        if event_id == 0 { Posted::Item(lane) } else { Posted::Nothing }
    }
}

impl<K, P> Storage<K, P> {
    /// Tells an item from a message, whose node it frees.
    #[inline(always)]
    pub(super) fn open(&self, node: Item<P>, guard: &Guard<'_>) -> Input<K, P> {
        if node.0.is_message { Input::Message(self.unwrap(node, guard)) } else { Input::Item(node) }
    }

    /// A message needs a node only when it meets another thread's turn, so a box is cheap enough.
    fn wrap(&self, message: Message<K, P>, guard: &Guard<'_>) -> Item<P> {
        let event_id = Box::into_raw(Box::new(message)).expose_provenance() as u64;
        let mut node = self.item(Header { event_id, ..Header::default() }, None, guard);
        node.0.is_message = true;
        node
    }

    #[cold]
    fn unwrap(&self, node: Item<P>, guard: &Guard<'_>) -> Message<K, P> {
        debug_assert!(node.0.is_message);
        let raw = std::ptr::with_exposed_provenance_mut(node.header().event_id as usize);
        self.free(node, guard);
        // SAFETY: only `wrap` sets `is_message`, with the address of a box that its node owned.
        *unsafe { Box::from_raw(raw) }
    }
}

/// Each leaves something for the thread that has the turn in `state`, or gives it back.
impl<K, P> EntryRef<'_, K, P> {
    pub(in crate::raw) fn try_post_item(self, state: State, item: Item<P>) -> Result<(), Item<P>> {
        let posted = item.posted();
        item.publish(state, |node| self.word.post(state, node, posted))
    }

    #[cold]
    pub(in crate::raw) fn try_post(
        self,
        state: State,
        message: Message<K, P>,
        storage: &Storage<K, P>,
        guard: &Guard<'_>,
    ) -> Result<(), Message<K, P>> {
        let posted = message.posted();
        let published =
            storage.wrap(message, guard).publish(state, |node| self.word.post(state, node, posted));
        published.map_err(|node| storage.unwrap(node, guard))
    }
}
