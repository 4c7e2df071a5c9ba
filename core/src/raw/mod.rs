//! The queue's protocol. The public types are a facade over this module.
//!
//! Each resource has one [`Entry`], found through the index. Its state word holds some flags and an
//! **inbox**: a stack of nodes from the slab, each an item or a message. A ready resource has a
//! [`Ticket`], the entry's address, in its lane.
//!
//! The commonest steps are one CAS on the state word, or none: an add that joins an item, an add to a
//! resource that is idle, queued or running, and the start and end of two kinds of item. A **bare** item
//! carries nothing, and so has no node. A **sole** item's node is all that the entry has, and stays in the
//! inbox. Limits, timing and a debounce give every item a turn.
//!
//! Every other step takes the entry's [turn](entry::Turn) if that is free, and else **posts** a node.
//! Whoever has the turn applies the inbox in order, and then its own step, to the entry's private part, as
//! plain sequential code, and gives the turn up with a CAS that only succeeds on an empty inbox. So nobody
//! waits, and a thread that stalls in a turn delays that one resource. A turn, with what must be done
//! after it, is a [`Visit`](visit::Visit).
//!
//! A poster must know its answer at once, so the flags that decide it are **posted flags**: they describe
//! the entry as it will be when the inbox has been applied, and the CAS that posts sets them.
//!
//! # Rules
//! The three rules of memory stand in [`entry`], which keeps them by its types. Two more hold here.
//!
//! 4. An item is counted as made before the shutdown flag is read for the last time, and as gone only
//!    when it is. So once a thread has seen the flag and no pending item, there will be none.
//! 5. No user code runs in a turn, except `Clone` for the calls that look inside the queue.

#![deny(unsafe_code)]

mod add;
mod batch;
mod capacity;
mod compact;
mod ending;
#[allow(unsafe_code)]
mod entry;
mod finish;
mod gather;
mod groups;
mod idle;
mod inspect;
mod key_waiters;
mod lanes;
#[allow(unsafe_code)]
mod lifetime;
mod producers;
mod settle;
mod take;
mod time;
mod timers;
mod visit;

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};

use crossbeam_utils::CachePadded;

pub(crate) use self::add::Options;
use self::capacity::Slots;
pub(crate) use self::entry::Running;
use self::entry::{Entry, EntryRef, Storage, Ticket};
use self::groups::Groups;
use self::idle::IdleCache;
use self::lanes::Lanes;
pub(crate) use self::lifetime::{Handles, Started};
pub(crate) use self::producers::Producer;
use self::producers::Producers;
use self::time::Time;
use crate::AsKey;
use crate::api::builder::Settings;
use crate::api::timing::Stopwatch;
use crate::parts::epoch::{Collector, Guard};
use crate::parts::index::{Hash, Index};
use crate::parts::waiters::Waiters;
use crate::sync::{AtomicBool, AtomicU32, AtomicU64, MODEL, Relaxed, SeqCst};

pub(crate) struct Core<K, P> {
    pub(crate) settings: Settings<K, P>,
    /// Whether items need no node for a capacity slot, a timestamp or a debounce.
    plain: bool,
    /// Whether, beyond that, tickets go straight to their lanes and not through groups.
    direct: bool,
    shut: AtomicBool,
    hasher: ahash::RandomState,
    itself: Weak<Self>,
    /// Work that has outlived the last handle, and is still running.
    orphans: AtomicU64,
    time: Time,
    pub(crate) stopwatch: Option<Box<Stopwatch>>,

    index: Index<Entry<K, P>>,
    lanes: Lanes<Ticket<K, P>>,
    groups: Option<Box<Groups<K, P>>>,
    storage: Storage<K, P>,
    idle: IdleCache<K, P>,
    /// How many reminders have left the lanes. It wraps.
    reminders_drawn: AtomicU32,
    last_event: CachePadded<AtomicU64>,
    slots: CachePadded<Slots>,
    /// Draws for jitter so far, and when the rate limit next has a token.
    draws: CachePadded<AtomicU64>,
    next_token: CachePadded<AtomicU64>,

    /// Sleepers that wait for work, for a slot, and for the queue to be idle.
    pub(crate) workers: CachePadded<Waiters>,
    producers: CachePadded<Producers>,
    pub(crate) drainers: CachePadded<Waiters>,
    pub(crate) collector: Collector,
}

impl<K: Send + Sync + 'static, P: Send + 'static> Core<K, P> {
    pub(crate) fn new(mut settings: Settings<K, P>) -> Arc<Self> {
        let plain = !(settings.limits.on() || settings.timing || settings.debounce.is_some());
        let groups = Groups::new(&mut settings);
        Arc::new_cyclic(|core: &Weak<Self>| Self {
            plain,
            direct: plain && groups.is_none(),
            shut: AtomicBool::new(false),
            hasher: match MODEL {
                true => ahash::RandomState::with_seeds(1, 2, 3, 4),
                // Keys come from users, so each queue has a seed of its own.
                false => ahash::RandomState::new(),
            },
            itself: core.clone(),
            orphans: AtomicU64::new(0),
            time: Time::new(settings.clock.take(), core.clone()),
            stopwatch: settings.timing.then(Box::default),
            index: Index::new(),
            lanes: Lanes::new(settings.lane_share),
            groups,
            storage: Storage::new(),
            idle: IdleCache::new(settings.idle_entries),
            reminders_drawn: AtomicU32::new(0),
            last_event: CachePadded::default(),
            slots: CachePadded::default(),
            draws: CachePadded::default(),
            next_token: CachePadded::default(),
            workers: CachePadded::default(),
            producers: CachePadded::default(),
            drainers: CachePadded::default(),
            collector: Collector::new(),
            settings,
        })
    }
}

impl<K, P> Core<K, P> {
    /// `SeqCst` costs nothing on a load here, and rule 4 needs it after the fence that follows counting.
    #[inline(always)]
    pub(crate) fn is_shut(&self) -> bool {
        self.shut.load(SeqCst)
    }

    #[inline(always)]
    fn hash(&self, key: &impl AsKey<K>) -> Hash {
        let mut hasher = self.hasher.build_hasher();
        key.feed(&mut hasher);
        Hash((hasher.finish() >> 32) as u32)
    }

    /// A number in `0.0..1.0` for jitter.
    fn random(&self) -> f64 {
        (self.hasher.hash_one(self.draws.fetch_add(1, Relaxed)) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The entry of `key`, which was alive at some time during the call.
    #[inline(always)]
    fn find<'g>(
        &'g self,
        hash: Hash,
        key: &impl AsKey<K>,
        guard: &'g Guard<'_>,
    ) -> Option<EntryRef<'g, K, P>> {
        self.index.find(
            hash,
            #[inline(always)]
            |entry| entry.serves(key),
            guard,
        )
    }

    /// The entry of `key`. A new one is idle: the caller gives it work or a turn, which frees it.
    #[inline(always)]
    fn find_or_insert<'g>(
        &'g self,
        hash: Hash,
        key: &impl AsKey<K>,
        guard: &'g Guard<'_>,
    ) -> EntryRef<'g, K, P> {
        let near = self.find_near_home(hash, key, guard);
        near.unwrap_or_else(|| self.search_or_insert(hash, key, guard))
    }

    /// As [`Self::find`], but it misses the few entries that are far from their place in the index.
    #[inline(always)]
    fn find_near_home<'g>(
        &'g self,
        hash: Hash,
        key: &impl AsKey<K>,
        guard: &'g Guard<'_>,
    ) -> Option<EntryRef<'g, K, P>> {
        self.index.find_near_home(
            hash,
            #[inline(always)]
            |entry| entry.serves(key),
            guard,
        )
    }

    #[cold]
    #[inline(never)]
    fn search_or_insert<'g>(
        &'g self,
        hash: Hash,
        key: &impl AsKey<K>,
        guard: &'g Guard<'_>,
    ) -> EntryRef<'g, K, P> {
        self.find(hash, key, guard).unwrap_or_else(|| {
            let (Ok(entry) | Err(entry)) =
                self.index.insert(hash, Entry::new(key, hash), |entry| entry.serves(key), guard);
            entry
        })
    }
}
