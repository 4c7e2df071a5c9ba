//! The count of a group's runs, under a cap. It exists only while the group has a run.
//!
//! One word holds the count and says which of the group's tickets are parked. So the CAS that parks a
//! ticket sees the group at its cap, and the one that ends a run takes every parked ticket along.

use std::marker::PhantomData;

use super::Group;
use super::lines::GroupTicket;
use crate::Priority;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::parts::index::{Index, SHARDS};
use crate::parts::ptr::{Packed, Shared};
use crate::parts::record::{Owned, Record};
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed, store_shared};

/// The runs. At zero the word is dead, and its record is on its way out of the index.
const RUNS: u64 = (1 << 48) - 1;
/// One flag for each lane: its ticket is parked.
const PARKED_SHIFT: u32 = 48;
/// One flag for each lane: that ticket has lost the last few permits to the group's other lanes.
const STARVING_SHIFT: u32 = 51;

/// One of a group's runs.
#[must_use = "the group loses a run unless the permit is released"]
pub(in crate::raw) struct Permit(Group);

impl Permit {
    /// For a permit that is counted already.
    pub(super) fn of(group: Group) -> Self {
        Self(group)
    }
}

#[repr(align(16))]
struct Runs {
    word: AtomicU64,
    group: Group,
    /// Packed tickets, each of which counts only while its flag is set.
    parked: [AtomicU64; 3],
}

// SAFETY: it has no tail.
unsafe impl Record for Runs {}

pub(super) struct Permits<K, P> {
    cap: u64,
    /// A ticket that was parked this often in a row gets the next permit.
    patience: u16,
    index: Index<Runs>,
    tickets: PhantomData<GroupTicket<K, P>>,
}

impl<K, P> Permits<K, P> {
    pub(super) fn new(cap: usize, lane_share: u32) -> Self {
        let patience = u16::try_from(lane_share - 1).unwrap_or(u16::MAX);
        Self { cap: (cap as u64).min(RUNS), patience, index: Index::new(), tickets: PhantomData }
    }

    fn serves(group: Group) -> impl Fn(&Runs) -> bool {
        move |runs| runs.group.number == group.number && runs.word.load(Acquire) != 0
    }

    fn find<'g>(&'g self, group: Group, guard: &'g Guard<'_>) -> Option<Shared<'g, Runs>> {
        self.index.find(group.hash, Self::serves(group), guard)
    }

    pub(super) fn is_at_cap(&self, group: Group, guard: &Guard<'_>) -> bool {
        self.find(group, guard).is_some_and(|runs| runs.word.load(Acquire) & RUNS == self.cap)
    }

    /// Gets a permit for the group of `ticket`, or parks the ticket until [`Self::release`].
    pub(super) fn acquire_or_park(
        &self,
        mut ticket: GroupTicket<K, P>,
        guard: &Guard<'_>,
    ) -> Option<(GroupTicket<K, P>, Permit)> {
        let (group, lane) = (ticket.group(), ticket.lane() as u32);
        let parkings = ticket.parkings().replace(0).saturating_add(1);
        if let Some(permit) = ticket.take_permit() {
            return Some((ticket, permit));
        }
        let runs = loop {
            let Some(runs) = self.find(group, guard) else {
                let new = Runs { word: AtomicU64::new(1), group, parked: Default::default() };
                match self.index.insert(
                    group.hash,
                    Owned::new(new, &[]),
                    Self::serves(group),
                    guard,
                ) {
                    Ok(_) => break 1,
                    Err(_) => continue,
                }
            };
            let word = runs.word.load(Acquire);
            let change = |to| runs.word.compare_exchange(word, to, AcqRel, Relaxed).is_ok();
            if word & RUNS == self.cap {
                ticket.parkings().set(parkings);
                let packed = ticket.pack();
                store_shared(&runs.parked[lane as usize], packed);
                let starving = u64::from(parkings >= self.patience) << STARVING_SHIFT;
                if change(word | (1 << PARKED_SHIFT | starving) << lane) {
                    return None;
                }
                // SAFETY: the CAS failed to set the flag, so no other thread reads the packed ticket.
                ticket = unsafe { GroupTicket::unpack(packed) };
                ticket.parkings().set(0);
            } else if word != 0 && change(word + 1) {
                break (word & RUNS) + 1;
            }
        };
        if runs == self.cap {
            guard.count(Count::CapsReached);
        }
        Some((ticket, Permit(group)))
    }

    /// Ends a run. Returns the tickets that were parked, of which a starving one keeps the permit.
    pub(super) fn release(
        &self,
        permit: Permit,
        guard: &Guard<'_>,
    ) -> impl Iterator<Item = GroupTicket<K, P>> {
        let runs = self.find(permit.0, guard).expect("a permit keeps its group's count alive");
        let release = |word| Some((word & RUNS) - u64::from(word >> STARVING_SHIFT == 0));
        let (Ok(word) | Err(word)) = runs.word.fetch_update(AcqRel, Acquire, release);
        // SAFETY: that update cleared the flags of `word`.
        let mut tickets = unsafe { Self::unpark(&runs, word) };
        if let Some(starving) = tickets.get_mut((word >> STARVING_SHIFT).trailing_zeros() as usize)
        {
            *starving = starving.take().map(|ticket| ticket.with_permit(Some(permit)));
        } else {
            if word & RUNS == self.cap {
                guard.count(Count::CapsLeft);
            }
            if word & RUNS == 1 {
                // SAFETY: that update made the word zero, after which no thread changes it.
                unsafe { self.index.remove(runs.group.hash, runs, guard) };
            }
        }
        tickets.into_iter().rev().flatten()
    }

    /// Takes out every ticket that is parked, whatever its group.
    pub(super) fn unpark_all<'g>(
        &'g self,
        guard: &'g Guard<'g>,
    ) -> impl Iterator<Item = GroupTicket<K, P>> {
        let all = (0..SHARDS).flat_map(move |shard| self.index.records(shard, guard));
        // SAFETY: the update clears the flags that it returns.
        all.flat_map(|runs| unsafe { Self::unpark(&runs, runs.word.fetch_and(RUNS, AcqRel)) })
            .flatten()
    }

    /// The parked tickets, by lane.
    ///
    /// # Safety
    /// The caller's update of the word has just cleared the flags of `word`.
    unsafe fn unpark(runs: &Runs, word: u64) -> [Option<GroupTicket<K, P>>; 3] {
        [Priority::Low, Priority::Normal, Priority::High].map(|lane| {
            let parked = word >> PARKED_SHIFT >> lane as u32 & 1 == 1;
            // SAFETY: the flag was set after the ticket was stored, and a group has one ticket in a lane.
            parked.then(|| unsafe { GroupTicket::unpack(runs.parked[lane as usize].load(Relaxed)) })
        })
    }
}
