//! One resource, and the only code that can free it or its nodes.
//!
//! This module's safe functions cannot be combined into a use after free, as long as every guard and value
//! passed to them comes from one queue, and that is still alive. It rests on three rules.
//!
//! 1. **An entry outlives its holds.** It is freed only after it is dead, unlinked, and out of reach of
//!    every guard. It dies only in a turn that finds no item and no **hold**. Each hold is a value that
//!    cannot be copied: a [`Ticket`], [`Running`] work, a [`CachePlace`], or an alarm's handle. The entry
//!    counts a hold as gone only in a call that consumes it.
//! 2. **A node has one owner.** That is an [`Item`] until it is posted, and then the entry. Only a [`Turn`]
//!    reaches the entry's private part and its listed nodes, and only a CAS on the state word makes one.
//! 3. **Running nodes are lent to their work.** A turn neither frees nor changes them until it has the
//!    `Running` back, and may only clone their payloads.

mod extra;
mod holds;
mod items;
mod message;
mod node;
mod running;
mod state;
mod turn;

use std::hash::Hasher;
use std::mem::{needs_drop, offset_of};
use std::ptr::NonNull;

use self::extra::Extra;
pub(super) use self::extra::Timer;
pub(super) use self::holds::{CachePlace, Ticket};
pub(super) use self::message::{Input, Message, PutBack};
use self::node::Node;
pub(super) use self::node::{Header, Item, Stack, Storage};
pub(crate) use self::running::Running;
pub(super) use self::state::State;
use self::state::StateWord;
pub(super) use self::turn::{Ended, Turn};
use super::capacity::KeySlots;
use crate::AsKey;
use crate::parts::index::Hash;
use crate::parts::ptr::Shared;
use crate::parts::record::{Owned, Record};
use crate::parts::slab::SlabBox;
use crate::sync::{MODEL, Pause, UnsafeCell, prefetch, prefetch_to_read, throttle};

/// The idle cache counts an entry as one place for each of this many bytes.
const PLACE_BYTES: usize = 192;

/// An entry that a guard keeps in memory. It may be dead.
pub(super) type EntryRef<'g, K, P> = Shared<'g, Entry<K, P>>;

#[repr(C, align(16))]
pub(crate) struct Entry<K, P> {
    private: UnsafeCell<Private<K, P>>,
    /// The key's hash, and in the bits that the index leaves unused, the entry's [`Size`].
    hash: Hash,
    pub(super) slots: KeySlots,
    word: StateWord,
    /// Last, so that its text can go on in the tail of the allocation.
    key: K,
}

/// What belongs to the turn.
struct Private<K, P> {
    /// The last node in a ring of the running nodes and then the pending ones.
    last: Option<NonNull<Node<P>>>,
    /// The pending coalescing item, which is in the ring.
    joinable: Option<NonNull<Node<P>>>,
    extra: Option<SlabBox<Extra<K, P>>>,
}

/// How much memory a key takes outside its entry, in seven bits: up to `Size::TAIL` the length of the tail
/// in words, and above that a count of places.
#[derive(Clone, Copy)]
struct Size(u32);

impl Size {
    const SHIFT: u32 = Hash::UNUSED.trailing_zeros();
    const TAIL: u32 = 31;
    /// A key this large or larger is never cached.
    const MOST: u32 = Hash::UNUSED >> Self::SHIFT;

    fn of<K>(key: &impl AsKey<K>, tail: &[u8], entry_bytes: usize) -> Self {
        if !tail.is_empty() || !needs_drop::<K>() {
            return Self(tail.len().div_ceil(8).min(Self::TAIL as usize) as u32);
        }
        // What a key feeds to a hasher is all that the queue can know of its size.
        let mut fed = ByteCount(0);
        key.feed(&mut fed);
        match (entry_bytes + fed.0).div_ceil(PLACE_BYTES) - entry_bytes.div_ceil(PLACE_BYTES) {
            0 => Self(0),
            more => Self(Self::TAIL + more.min((Self::MOST - Self::TAIL) as usize) as u32),
        }
    }
}

struct ByteCount(usize);

impl Hasher for ByteCount {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

// SAFETY: the size is part of `hash`, which is never written again.
unsafe impl<K, P> Record for Entry<K, P> {
    #[inline]
    fn tail_bytes(&self) -> usize {
        if self.size().0 <= Size::TAIL { self.size().0 as usize * 8 } else { 0 }
    }

    #[inline]
    fn bytes(&self) -> usize {
        let heap = self.size().0.saturating_sub(Size::TAIL) as usize * PLACE_BYTES;
        size_of::<Self>() + self.tail_bytes() + heap
    }
}

impl<K, P> Entry<K, P> {
    #[inline]
    pub(super) fn new(key: &impl AsKey<K>, hash: Hash) -> Owned<Self> {
        // SAFETY: the key is only moved until `Owned::new` has put the tail after the entry, and the
        // assertion shows that this is straight after the key.
        let (stored, tail) = unsafe { key.to_stored() };
        assert!(tail.is_empty() || offset_of!(Self, key) + size_of::<K>() == size_of::<Self>());
        let size = Size::of(key, tail, size_of::<Self>());
        let entry = Self {
            private: UnsafeCell::new(Private { last: None, joinable: None, extra: None }),
            hash: Hash(hash.0 & !Hash::UNUSED | size.0 << Size::SHIFT),
            slots: KeySlots::default(),
            word: StateWord::new(),
            key: stored,
        };
        Owned::new(entry, tail)
    }

    /// Starts to fetch the entry at `address`: its state to write, and its key only to read, so that other
    /// cores keep their copies of that. The last line is that of a tail of the usual length.
    #[inline(always)]
    pub(super) fn prefetch(address: u64) {
        prefetch(address + offset_of!(Self, word) as u64);
        Self::prefetch_key(address);
    }

    /// As [`Self::prefetch`], for a caller that may only read the state.
    #[inline(always)]
    pub(super) fn prefetch_to_read(entry: EntryRef<'_, K, P>) {
        prefetch_to_read(&entry.word);
        Self::prefetch_key(entry.pointer().addr().get() as u64);
    }

    #[inline(always)]
    fn prefetch_key(address: u64) {
        for offset in [size_of::<Self>() - 1, size_of::<Self>() + 31] {
            prefetch_to_read(std::ptr::without_provenance::<u8>(address as usize + offset));
        }
    }

    #[inline(always)]
    pub(super) fn key(&self) -> &K {
        &self.key
    }

    #[inline(always)]
    pub(super) fn hash(&self) -> Hash {
        self.hash
    }

    #[inline(always)]
    fn size(&self) -> Size {
        Size((self.hash.0 & Hash::UNUSED) >> Size::SHIFT)
    }

    /// How many places of the idle cache it takes. `None` if its key is too large to measure.
    #[inline]
    pub(super) fn places(&self) -> Option<usize> {
        let places = if MODEL { 1 } else { self.bytes().div_ceil(PLACE_BYTES) };
        (self.size().0 != Size::MOST).then_some(places)
    }

    #[inline(always)]
    pub(super) fn serves(&self, key: &impl AsKey<K>) -> bool {
        !self.state().is_dead() && key.matches(&self.key)
    }

    #[inline(always)]
    pub(super) fn state(&self) -> State {
        self.word.load()
    }

    /// The state, after a short and bounded wait for a taken turn to end.
    ///
    /// Posting at once would be correct, but many posters could then outrun the one turn.
    #[inline(always)]
    pub(super) fn state_after_pause(&self) -> State {
        let state = self.state();
        if state.is_in_turn() && !MODEL { self.pause() } else { state }
    }

    #[cold]
    fn pause(&self) -> State {
        let mut pause = Pause::default();
        while pause.spin() && self.state().is_in_turn() {}
        let state = self.state();
        if state.is_in_turn() && state.inbox() != 0 {
            throttle();
        }
        self.state()
    }
}
