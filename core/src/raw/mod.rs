//! The queue's protocol. The public types are a safe facade over this module.
//!
//! Each resource has one [`Entry`], found through the index. Its [`State`](state::State) word holds
//! some flags and an **inbox**: a stack of [`Node`]s from the slab, each an item or a message. A ready
//! resource has a **ticket**, the entry's address, in the FIFO of its lane.
//!
//! The commonest steps are one CAS on the state word, or none: an add that joins an item, an add to a
//! resource that is idle, queued or running, and the start and end of an item that has no node, or whose
//! node is all that the entry has. That **sole** node stays in the inbox. Limits, timing and a debounce
//! give every item a turn, and so does the end of work on an entry that is not in the idle cache.
//!
//! Every other step takes the entry's **turn** if that is free, and else **posts** a node. Whoever has
//! the [`Turn`](turn::Turn) applies the inbox in order, and then its own step, to the entry's private
//! part, as plain sequential code, and gives the turn up with a CAS that only succeeds on an empty
//! inbox. So nobody waits, and a thread that stalls in a turn delays that one resource.
//!
//! A poster must know its answer at once, so some flags are **promises**: `DIRTY`, the item's lane,
//! `TIMER` and `WAITING` describe the entry as it will be when the inbox has been applied. Posters set
//! them in the CAS that posts. The turn withdraws `DIRTY` or `TIMER` only with a CAS on an empty inbox.
//!
//! # Access rules
//! 1. An entry is freed only after it is `DEAD`, unlinked, and out of reach of every guard. It dies only
//!    in a turn that finds no item, running work, ticket, alarm or place in the idle cache. So each of
//!    those keeps its entry alive without a guard.
//! 2. An entry's private part and its listed nodes belong to whoever has the turn. A node belongs to
//!    its poster until the CAS that posts it, and a sole one to its `Work` from the CAS that ends that.
//! 3. The payload of a running item belongs to its `Work`. A turn may only clone it, under
//!    [`Node::peek`].
//! 4. An item is counted as made before the shutdown flag is read for the last time, and as gone only
//!    when it is. So once a thread has seen the flag and no pending item, there will be none.
//! 5. No user code runs in a turn, except `Clone` for the calls that look inside the queue.

mod add;
mod capacity;
mod ending;
mod entry;
mod extra;
mod finish;
mod idle;
mod inspect;
mod lanes;
mod lifetime;
mod node;
mod running;
mod settle;
mod state;
mod take;
mod timers;
mod turn;

use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};
use std::task::Waker;

use crossbeam_utils::CachePadded;

pub(crate) use self::add::Options;
use self::capacity::Slots;
use self::entry::Entry;
use self::extra::Extra;
use self::idle::IdleCache;
use self::lanes::Lanes;
pub(crate) use self::lifetime::Handles;
use self::node::Node;
pub(crate) use self::running::Running;
use crate::AsKey;
use crate::api::builder::Settings;
use crate::api::timing::Stopwatch;
use crate::parts::alarms::Alarms;
use crate::parts::epoch::{Collector, Guard};
use crate::parts::index::{self, Index};
use crate::parts::ptr::Ptr;
use crate::parts::slab::Slab;
use crate::parts::waiters::Waiters;
use crate::sync::{AtomicBool, AtomicPtr, AtomicU64, MODEL, Relaxed, SeqCst};

pub(crate) struct Core<K, P> {
    pub(crate) settings: Settings<K, P>,
    /// Whether items need no node for a capacity slot, a timestamp or a debounce.
    plain: bool,
    shut: AtomicBool,
    hasher: ahash::RandomState,
    itself: Weak<Self>,
    /// Work that has outlived the last handle, and is still running.
    orphans: AtomicU64,
    /// What the clock wakes. It rings the alarms.
    ringer: Waker,
    /// `P::clone`, once somebody has asked for a copy of a payload.
    cloner: AtomicPtr<()>,
    pub(crate) stopwatch: Option<Box<Stopwatch>>,

    index: Index<Entry<K, P>>,
    lanes: Lanes,
    slab: Slab<Node<P>>,
    extras: Slab<Extra<K, P>>,
    idle: IdleCache,
    last_event: CachePadded<AtomicU64>,
    slots: CachePadded<Slots>,
    alarms: CachePadded<Alarms<Ptr<Entry<K, P>>>>,
    /// Draws for jitter so far, and when the rate limit next has a token.
    draws: CachePadded<AtomicU64>,
    next_token: CachePadded<AtomicU64>,

    /// Sleepers that wait for work, for a slot, and for the queue to be idle.
    pub(crate) workers: CachePadded<Waiters>,
    pub(crate) producers: CachePadded<Waiters>,
    pub(crate) drainers: CachePadded<Waiters>,
    pub(crate) collector: Collector,
}

// SAFETY: by the access rules, a payload is used by one thread at a time, except under `Node::peek`,
// which asks for `P: Sync`. Keys are shared between threads and dropped on any of them.
unsafe impl<K: Send + Sync, P: Send> Send for Core<K, P> {}
// SAFETY: as above.
unsafe impl<K: Send + Sync, P: Send> Sync for Core<K, P> {}

impl<K: Send + Sync + 'static, P: Send + 'static> Core<K, P> {
    pub(crate) fn new(settings: Settings<K, P>) -> Arc<Self> {
        Arc::new_cyclic(|core: &Weak<Self>| Self {
            plain: !(settings.limits.on() || settings.timing || settings.debounce.is_some()),
            shut: AtomicBool::new(false),
            hasher: match MODEL {
                true => ahash::RandomState::with_seeds(1, 2, 3, 4),
                // Keys come from users, so each queue has a seed of its own.
                false => ahash::RandomState::new(),
            },
            itself: core.clone(),
            orphans: AtomicU64::new(0),
            ringer: timers::ringer(core.clone()),
            cloner: AtomicPtr::new(std::ptr::null_mut()),
            stopwatch: settings.timing.then(Box::default),
            index: Index::new(),
            lanes: Lanes::new(settings.lane_share),
            slab: Slab::new(),
            extras: Slab::new(),
            idle: IdleCache::new(settings.idle_entries),
            last_event: CachePadded::default(),
            slots: CachePadded::default(),
            alarms: CachePadded::new(Alarms::new()),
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
    fn hash(&self, key: &impl AsKey<K>) -> index::Hash {
        let mut hasher = self.hasher.build_hasher();
        key.feed(&mut hasher);
        index::Hash((hasher.finish() >> 32) as u32)
    }

    /// A number in `0.0..1.0` for jitter.
    pub(crate) fn draw(&self) -> f64 {
        (self.hasher.hash_one(self.draws.fetch_add(1, Relaxed)) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The entry of `key`, which was alive at some time during the call.
    #[inline(always)]
    fn find(
        &self,
        hash: index::Hash,
        key: &impl AsKey<K>,
        guard: &Guard<'_>,
    ) -> Option<Ptr<Entry<K, P>>> {
        self.index.find(
            hash,
            #[inline(always)]
            |entry| entry.serves(key),
            guard,
        )
    }

    /// The entry of `key`. A new one is idle: the caller gives it work or a turn, which frees it.
    #[inline(always)]
    fn find_or_insert(
        &self,
        hash: index::Hash,
        key: &impl AsKey<K>,
        guard: &Guard<'_>,
    ) -> Ptr<Entry<K, P>> {
        let near = self.index.glance(
            hash,
            #[inline(always)]
            |entry| entry.serves(key),
            guard,
        );
        near.unwrap_or_else(|| self.search_or_insert(hash, key, guard))
    }

    #[cold]
    #[inline(never)]
    fn search_or_insert(
        &self,
        hash: index::Hash,
        key: &impl AsKey<K>,
        guard: &Guard<'_>,
    ) -> Ptr<Entry<K, P>> {
        self.find(hash, key, guard).unwrap_or_else(|| {
            self.index.insert(
                hash,
                Entry::new(key.to_key(), hash),
                |entry| entry.serves(key),
                guard,
            )
        })
    }
}

impl<K, P> Drop for Core<K, P> {
    /// Drops the payloads. The index drops the keys, and the seats what was retired.
    fn drop(&mut self) {
        let guard = self.collector.pin();
        for shard in 0..index::SHARDS {
            self.index.for_each(shard, &guard, |entry| {
                let inbox = node::oldest_first(entry.state().inbox());
                for node in inbox.chain(std::iter::from_fn(|| entry.items.pop())) {
                    // SAFETY: nobody else is left, and the node has left its list.
                    unsafe { self.free(node, &guard) };
                }
                if let Some(extra) = entry.extra.replace(None) {
                    // SAFETY: the entry owned it.
                    unsafe { self.extras.free(extra, &guard) };
                }
            });
        }
        // SAFETY: no turn and no `Work` is left. So every node was in an inbox or a list, and every
        // ringing has been obeyed.
        unsafe {
            self.slab.release(&guard);
            self.extras.release(&guard);
            self.alarms.release(&guard);
        }
    }
}
